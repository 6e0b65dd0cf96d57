# shellcheck shell=sh
# The static 32-bit binary, on the Utgard stand-in and a kernel that has no BTF.
# shellcheck source=tests/vm/scenarios/stand_in_work.sh
. /rig/scenarios/stand_in_work.sh

insmod /modules/mali_utgard.ko
mount -t debugfs debugfs /sys/kernel/debug
mix="$(work game 'draw 10 2000 6 hs') $(work launcher 'draw 15 700 2 s1') wait"
for source in bpf-tracefs ftrace; do
	run $source gpusnoop record --source $source -e default -o $source.gsnoop -- sh -c "$mix"
	gpusnoop report $source.gsnoop --by job --format jsonl >$source.jsonl
done
gpusnoop report /rig/extra/version1.gsnoop --by job --format jsonl >version1.jsonl
