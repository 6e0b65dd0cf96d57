# shellcheck shell=sh
# Debian's own i915 module. It has no GPU to bind to, so sysfs is made to show one.
# shellcheck source=tests/vm/scenarios/stand_in_work.sh
. /rig/scenarios/stand_in_work.sh

unload_gpu
while read -r module; do
	grep -q "^$(echo "$module" | tr - _) " /proc/modules || insmod "/rig/extra/$module.ko"
done </rig/extra/order
keep_formats

mount -t tmpfs none /sys/class/drm
mkdir -p /sys/class/drm/renderD128/device/drm/card0/engine/rcs0
ln -s /sys/bus/pci/drivers/i915 /sys/class/drm/renderD128/device/driver
for source in bpf bpf-tracefs; do
	run "attach-$source" with $source gpusnoop stat --format jsonl -- sh -c "
		bpftool -j perf list >attach-$source.attached
		bpftool prog dump xlated name gs_i915_sema >attach-$source.semaphores"
done
umount /sys/class/drm
