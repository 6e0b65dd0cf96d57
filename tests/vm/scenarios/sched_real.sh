# shellcheck shell=sh
# Debian's own msm, lima and panthor, which find no hardware: the stand-in gives them nodes.
# shellcheck source=tests/vm/scenarios/sched_helpers.sh
. /rig/scenarios/sched_helpers.sh
load_gpus msm,lima,panthor
while read -r module; do
	grep -q "^$(echo "$module" | tr - _) " /proc/modules || insmod "/rig/extra/$module.ko"
done </rig/extra/order
cut -d' ' -f1 /proc/modules >modules.txt
keep_msm_formats
# Each of its tracepoints that has a program on it holds the module.
cat /sys/module/msm/refcnt >before.txt
for source in bpf bpf-tracefs; do
	run "$source" with "$source" gpusnoop stat --format jsonl -- \
		sh -c "cat /sys/module/msm/refcnt >$source.txt"
done
