# shellcheck shell=sh
# doctor on a healthy machine, and with one thing wrong at a time. This must be a guest's last
# scenario, as lockdown cannot be lifted.
# shellcheck source=tests/vm/scenarios/daily_use.sh
. /rig/scenarios/daily_use.sh
switch=/sys/module/panfrost/parameters/unstable_ioctls
doctor='gpusnoop doctor --format jsonl'

# after NAME SETUP [OPTIONS]: with that done to a private copy of the mounts.
after() {
	run "$1" unshare -m sh -c "$2 && exec $doctor ${3:-}"
}

run bare sh -c "$doctor --source bpf-tracefs"
mount -t securityfs securityfs /sys/kernel/security
mount -t bpf bpf /sys/fs/bpf
run healthy sh -c "$doctor"
cat $switch >healthy.switch
dmesg >healthy.dmesg
run table gpusnoop doctor --source bpf-tracefs
run unlocked sh -c "$doctor --unlock --source bpf-tracefs"
cat $switch >unlocked.switch
dmesg >unlocked.dmesg
run nobody as_nobody "$doctor"
after no-btf 'mount -t tmpfs none /sys/kernel/btf'
after no-tracefs 'umount /sys/kernel/tracing && mount -t tmpfs none /sys/kernel/btf'
after no-events 'mount -t tmpfs none /sys/kernel/tracing/events/gpu_scheduler &&
	mount -t tmpfs none /sys/kernel/btf' '--source bpf-tracefs'
run no-bpf refusing bpf sh -c "$doctor"
run no-links hiding_btf refusing links sh -c "$doctor"

run bundle hiding_btf gpusnoop doctor --bundle bundle.tar -- game -n 25
cat /sys/kernel/tracing/events/gpu_scheduler/drm_run_job/format >bundle.format

load_adreno newest
run adreno sh -c "$doctor --source bpf-tracefs"
cat /sys/class/kgsl/kgsl-3d0/perfcounter >adreno.switch
unload_gpu
insmod /modules/kbase_node.ko
run silent-kbase hiding_btf sh -c "$doctor"
unload_gpu
insmod /modules/mali_work.ko
insmod /modules/periods_only.ko
run periods hiding_btf sh -c "$doctor"
unload_gpu
run unwritable gpusnoop doctor --bundle /nowhere/bundle.tar
after silent-gpu 'mount -t tmpfs none /sys/class/drm && mkdir -p /sys/class/drm/renderD128/device &&
	ln -s ../../bus/platform/drivers/pvrsrvkm /sys/class/drm/renderD128/device/driver'
run no-gpu sh -c "$doctor --bundle no-gpu.tar"

load_gpu
for mode in integrity confidentiality; do
	echo $mode >/sys/kernel/security/lockdown
	run $mode sh -c "$doctor --source bpf-tracefs"
done
