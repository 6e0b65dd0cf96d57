# shellcheck shell=sh
# For the scenarios on the scheduler's stand-in.

# load_gpus KIND,... [STAND_IN_PARAMETER...]: their nodes are renderD128 and upward.
load_gpus() {
	unload_gpu
	kinds=$1
	shift
	insmod /modules/sched_standin.ko "gpus=$kinds" "$@"
}

keep_msm_formats() {
	for event in submit submit_flush submit_retired freq_change; do
		cat "/sys/kernel/tracing/events/drm_msm_gpu/msm_gpu_$event/format" >"$event.format"
	done
}
