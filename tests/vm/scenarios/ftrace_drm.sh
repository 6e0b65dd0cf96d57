# shellcheck shell=sh
# --source ftrace on the stand-ins for i915 and for the scheduler's other drivers.
# shellcheck source=tests/vm/scenarios/ftrace_helpers.sh
. /rig/scenarios/ftrace_helpers.sh
# shellcheck source=tests/vm/scenarios/stand_in_work.sh
. /rig/scenarios/stand_in_work.sh
# shellcheck source=tests/vm/scenarios/sched_helpers.sh
. /rig/scenarios/sched_helpers.sh

for build in stock low_level; do
	unload_gpu
	insmod "/modules/i915_$build.ko"
	side_by_side "i915_$build" "echo flip >/proc/gpu_work
		$(work game 'run 0 10 3 2000 500 ps') $(work compositor 'run 0 20 1 700 3000 ph') wait"
done

load_gpus lima,msm,panthor
insmod /modules/msm_events.ko
# One job at a time, or bpf-tracefs would miss the ends that interrupt its other programs.
side_by_side boards 'sched_workload -q 1 /dev/dri/renderD128 gp
	sched_workload -q 1 /dev/dri/renderD129 ring1
	sched_workload -q 1 /dev/dri/renderD130 panthor-queue'
