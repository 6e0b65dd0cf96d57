# shellcheck shell=sh
# Every dump layout, and a GPU from each counter table.
measure() {
	gpu=$1
	shift
	load_gpu "$@"
	run "$gpu-list" gpusnoop list --format jsonl
	run "$gpu" gpusnoop stat -e all,default,fragment_utilisation --unlock --per-core --format jsonl -- \
		game -n 6 -s 01 -q 1
}
measure T60x gpu_id=0x6956 shader_present=0xf
measure T62x gpu_id=0x620 shader_present=0x3f l2_present=0x11
measure T72x gpu_id=0x720 shader_present=0x3
measure T76x gpu_id=0x750 shader_present=0xf
measure T82x gpu_id=0x820 shader_present=0x7
measure T86x gpu_id=0x860 shader_present=0xf
measure G31 gpu_id=0x7093 shader_present=0x1
measure G72 gpu_id=0x6221 shader_present=0x7 l2_slices=2
measure G57 gpu_id=0x9091 shader_present=0x50005 l2_slices=2
