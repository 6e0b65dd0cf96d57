# shellcheck shell=sh
# Signals and the journal, on the stand-ins for Utgard and msm, and with a borrowed trace buffer.
# shellcheck source=tests/vm/scenarios/safety_helpers.sh
. /rig/scenarios/safety_helpers.sh
# shellcheck source=tests/vm/scenarios/ftrace_helpers.sh
. /rig/scenarios/ftrace_helpers.sh
# shellcheck source=tests/vm/scenarios/sched_helpers.sh
. /rig/scenarios/sched_helpers.sh

use trace_settings :
echo 128 >$tracing/buffer_size_kb
echo 'sched:sched_process_exec' >$tracing/set_event
settings >loan.before
for signal in INT TERM HUP QUIT KILL; do
	step "loan-$signal" as_on_linux_3_4 gpusnoop stat --source ftrace --unlock --format jsonl -- \
		sh -c "game -n 9; kill -$signal \$PPID; [ $signal = KILL ] || exec sleep 60"
done
doctor loan-doctor
echo >$tracing/set_event
# Whoever can read tracefs can lock its folders.
exec 8<$tracing/instances
/usr/bin/flock 8
step locked-out gpusnoop stat --source ftrace --format jsonl -- game -n 9 8<&-
exec 8<&-

unload_gpu
insmod /modules/mali_utgard.ko
mount -t debugfs debugfs /sys/kernel/debug
mali=/sys/kernel/debug/mali
use "cat $mali/profiling/*/counter_src? $mali/l2/*/counter_src? $mali/userspace_settings/*" \
	'echo draw 9 500 1 - >/proc/gpu_work'
echo 9 >$mali/profiling/pp/counter_src0
endings utgard --source ftrace -e default,EGL_BLIT_TIME --unlock
recovery utgard
start owner stat --source ftrace -e default --unlock
step rival gpusnoop stat --source ftrace -e default --unlock -d 1ms
stop owner KILL
echo 7 >$mali/profiling/gp/counter_src0 # as another tool might
doctor retaken --undo
cat $mali/profiling/gp/counter_src0 $mali/profiling/pp/counter_src0 >retaken.slots
umount /sys/kernel/debug

load_gpus msm
insmod /modules/msm_events.ko
use : 'sched_workload -n 9 /dev/dri/renderD128 ring0'
endings msm --source ftrace -e default
step msm-again gpusnoop stat --source ftrace -e default --require counters -d 10ms
