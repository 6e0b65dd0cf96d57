# shellcheck shell=sh
# For the stand-ins that take their work as lines in /proc/gpu_work.

# work NAME LINE: prints a command that has a new process of that name do the line.
work() {
	echo "(printf $1 >/proc/self/comm; echo $2 >/proc/gpu_work) &"
}

# as_text NAME SCRIPT EVENTS...: leaves ftrace's text of the script in NAME.out.
as_text() {
	name=$1
	script=$2
	shift 2
	tracing=/sys/kernel/tracing
	echo mono >$tracing/trace_clock
	echo 1 >$tracing/options/record-tgid
	echo >$tracing/trace
	printf '%s\n' "$@" >$tracing/set_event
	run "$name" sh -c "$script; echo >$tracing/set_event; cat $tracing/trace"
}

# keep_formats: copies i915's format files into ./formats.
keep_formats() {
	mkdir formats
	for event in /sys/kernel/tracing/events/i915/i915_request_*/ \
		/sys/kernel/tracing/events/i915/intel_plane_*/; do
		cat "$event/format" >"formats/$(basename "$event")"
	done
}
