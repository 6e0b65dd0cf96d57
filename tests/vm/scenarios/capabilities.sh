# shellcheck shell=sh
# A user with CAP_BPF and CAP_PERFMON, and no more.
holding() {
	capabilities=$1
	shift
	/usr/bin/setpriv --reuid 1000 --regid 1001 --groups 105 --inh-caps "$capabilities" \
		--ambient-caps "$capabilities" "$@"
}
capable() { holding +bpf,+perfmon "$@"; }
stat='gpusnoop stat --format jsonl'
doctor='gpusnoop doctor --format jsonl'
chgrp 105 /dev/dri/renderD128
chmod 660 /dev/dri/renderD128

# shellcheck disable=SC2086 # these are several words
{
	run half holding +bpf $stat --source bpf-tracefs -d 1ms
	run shut capable $stat --source bpf-tracefs -d 1ms
	run shut-doctor capable $doctor --source bpf-tracefs
	mount -o remount,gid=1001,mode=750 /sys/kernel/tracing
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	run paranoid capable $stat --source bpf-tracefs -d 1ms
	run paranoid-doctor capable $doctor --source bpf-tracefs
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	run module-btf capable $stat --source bpf -d 1ms
	run ftrace capable $stat --source ftrace -d 1ms
	run doctor capable $doctor --source bpf-tracefs
	run unlock capable $stat --source bpf-tracefs -e default --unlock -d 1ms
	run pin capable gpusnoop pin
	echo Y >/sys/module/panfrost/parameters/unstable_ioctls
	run own capable $stat -e default --as-caller -- game -n 9 -u 20000

	# panthor's own counts, which are read from each process's fdinfo.
	unload_gpu
	insmod /modules/sched_standin.ko gpus=panthor
	chmod 666 /dev/dri/renderD128
	echo 3 >/sys/class/drm/renderD128/device/profiling
	work='sched_workload -n 100000 -q 1 /dev/dri/renderD128 panthor-queue'
	$work &
	roots=$!
	run others capable $stat --source bpf-tracefs --by process -d 600ms -- $work
	kill $roots
	wait $roots || true
}
