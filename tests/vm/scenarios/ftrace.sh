# shellcheck shell=sh
# --source ftrace on real panfrost, beside someone else's tracing.
# shellcheck source=tests/vm/scenarios/ftrace_helpers.sh
. /rig/scenarios/ftrace_helpers.sh

echo 128 >$tracing/buffer_size_kb
echo 0 >$tracing/options/overwrite
echo 'sched:sched_process_exec' >$tracing/set_event
echo "someone else's" >$tracing/trace_marker
trace_settings >before.settings

side_by_side panfrost 'contend; game -n 20 -u 2000 -s 10 -q 2 -c'
run chosen /rig/extra/refusing bpf gpusnoop stat -e default --unlock --format jsonl -- contend
run brief gpusnoop stat --source ftrace --format jsonl -- game -n 2 -u 100 -t RenderThread
run small gpusnoop trace --source ftrace --buffer 16K --format jsonl -- contend
cat $tracing/trace >theirs.txt

# kill_in_mid_run COMMAND...
kill_in_mid_run() {
	# shellcheck disable=SC2016 # the inner shell expands this
	"$@" -- sh -c 'kill -9 $PPID' || true
}
kill_in_mid_run gpusnoop stat --source ftrace
trace_settings >crashed.settings
gpusnoop stat -- true >/dev/null
trace_settings >next.settings

run locked as_on_linux_3_4 gpusnoop stat --source ftrace -- true
run borrowed as_on_linux_3_4 gpusnoop trace --source ftrace --unlock --format jsonl -- contend
trace_settings >returned.settings
kill_in_mid_run as_on_linux_3_4 gpusnoop stat --source ftrace --unlock
trace_settings >kept.settings
gpusnoop stat -- true >/dev/null
trace_settings >recovered.settings
echo >$tracing/set_event
