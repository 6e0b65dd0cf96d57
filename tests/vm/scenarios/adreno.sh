# shellcheck shell=sh
# Every layout of the kgsl stand-in, under each dispatcher that goes with it.
measure() {
	variant=$1 compute=$2
	shift 2
	load_adreno "$@"
	for source in bpf bpf-tracefs; do
		observe "$variant" "$source" SP_BUSY_CYCLES,uche:8 "adreno-contend $compute"
	done
	mkdir "$variant"
	for event in /sys/kernel/tracing/events/kgsl/*/; do
		cat "$event/format" >"$variant/$(basename "$event")"
	done
	echo 1 >/sys/kernel/tracing/options/record-tgid
	echo 'kgsl:*' >/sys/kernel/tracing/set_event
	run "$variant-text" adreno-contend "$compute"
	echo >/sys/kernel/tracing/set_event
	cat /sys/kernel/tracing/trace >"$variant-text.txt"
	echo >/sys/kernel/tracing/trace
}
measure software 12 newest
measure hwsched 16 newest hwsched=1 chip_id=0x43050a01 model=Adreno740v2
measure oldest 12 oldest chip_id=0x05040001
measure vendor 12 vendor chip_id=0x05040001

load_adreno newest
many='for round in 1 2 3 4 5 6 7 8; do adreno-contend; done'
run size gpusnoop record -o size.gsnoop -- sh -c "$many"
run packed gpusnoop record -z -o packed.gsnoop -- sh -c "$many"
