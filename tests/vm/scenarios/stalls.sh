# shellcheck shell=sh
# One CPU stops in the middle of a BPF program, while the reader goes on with the other.

# stalled NAME SOURCE WORKLOAD MODULE_PARAMETER...
stalled() {
	label=$1-$2 chosen=$2 workload=$3
	shift 3
	insmod /modules/stall.ko "$@"
	run "$label" with "$chosen" taskset 1 gpusnoop stat --format jsonl -- sh -c "taskset 2 $workload
		bpftool map dump name gs_contexts >$label.contexts
		bpftool map dump name gs_stats >$label.stats"
	cat /sys/module/stall/parameters/stalls >"$label.stalls"
	rmmod stall
}

for source in bpf bpf-tracefs; do
	# A record that has its place in the ring holds up those behind it too.
	for helper in reserve submit; do
		stalled "$helper" "$source" contend "helper=bpf_ringbuf_$helper" stall_ms=150 period_calls=97
	done
	# By then the driver has counted the jobs ahead, which can end meanwhile.
	stalled clock "$source" contend helper=bpf_ktime_get_ns stall_ms=3 period_calls=7
	stalled long "$source" 'game -B -n 20 -u 1000 -s 0 -q 1' task=game stall_ms=2000 period_calls=10 most_stalls=1
done
