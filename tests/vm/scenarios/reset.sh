# shellcheck shell=sh
# A GPU reset under running counters, for both things that hardware might then do with a dump.
for completes in Y N; do
	echo "$completes" >/sys/module/mali_model/parameters/dead_sample_completes
	observe "reset$completes" bpf default 'inference -n 20 -u 1000 -q 1; sleep 0.01
		game -n 1 -H 0; sleep 1.2; compositor -n 20 -u 1000 -q 1; sleep 0.01'
done

# A GPU that repeats its dump while idle has not been reset, whatever its absent cores' blocks hold.
load_gpu gpu_id=0x9091 shader_present=0x50005 repeats_when_idle=Y
run repeating gpusnoop stat -e JS0_ACTIVE --unlock --require counters --format jsonl -- \
	sh -c 'sleep 0.02; game -n 5 -u 1000 -q 1 -p 5000'
