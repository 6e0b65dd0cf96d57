# shellcheck shell=sh
tracing=/sys/kernel/tracing

# side_by_side NAME SCRIPT: one run of a script, as BPF saw it and as ftrace did.
side_by_side() {
	run "$1" gpusnoop record --source ftrace -o "$1-ftrace.gsnoop" -- \
		gpusnoop record --source bpf-tracefs -o "$1-bpf.gsnoop" -- sh -c "$2; sleep 0.3"
}

# as_on_linux_3_4 COMMAND...: with no instances, and no trace clock that is ours.
as_on_linux_3_4() {
	rm -rf /tmp/old
	mkdir -p /tmp/old/events /tmp/old/per_cpu /tmp/old/options
	unshare -m sh -ec "
		for file in trace tracing_on current_tracer buffer_size_kb set_event; do
			touch /tmp/old/\$file
		done
		for file in trace tracing_on current_tracer buffer_size_kb set_event events per_cpu options; do
			mount --bind $tracing/\$file /tmp/old/\$file
		done
		mount --rbind /tmp/old $tracing
		exec \"\$@\"" sh "$@"
}

trace_settings() {
	cat $tracing/tracing_on $tracing/current_tracer $tracing/trace_clock $tracing/buffer_size_kb \
		$tracing/options/overwrite $tracing/set_event
	ls $tracing/instances
}
