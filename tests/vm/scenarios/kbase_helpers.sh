# shellcheck shell=sh
# load_kbase EVENT_SET [NODE_PARAMETER...]: the kbase stand-in, with one of its sets of events.
load_kbase() {
	unload_gpu
	event_set=$1
	shift
	insmod /modules/kbase_node.ko "$@"
	insmod /modules/mali_work.ko
	insmod "/modules/$event_set.ko"
}

# as_text NAME SCRIPT: traces a script with ftrace alone, into NAME-text.txt.
as_text() {
	echo mono >/sys/kernel/tracing/trace_clock
	for events in mali gpu_mem power/gpu_work_period power/gpu_frequency; do
		[ ! -d "/sys/kernel/tracing/events/$events" ] ||
			echo 1 >"/sys/kernel/tracing/events/$events/enable"
	done
	echo begin >/sys/kernel/tracing/trace_marker
	run "$1-text" sh -c "$2"
	echo >/sys/kernel/tracing/set_event
	cat /sys/kernel/tracing/trace >"$1-text.txt"
	echo >/sys/kernel/tracing/trace
}

keep_formats() {
	mkdir "$1"
	for event in /sys/kernel/tracing/events/mali/*/ /sys/kernel/tracing/events/*/gpu_*/; do
		[ ! -e "$event/format" ] || cat "$event/format" >"$1/$(basename "$event")"
	done
}
