# shellcheck shell=sh source=/dev/null
# Very many processes, among which every pid comes round again, and very many live contexts.
# The host reads the captures, which it does a hundred times as fast.
. /rig/scenarios/watching.sh

pid_max=$(cat /proc/sys/kernel/pid_max)
echo 4000 >/proc/sys/kernel/pid_max
watch churn-bpf gpusnoop record -o churn-bpf.gsnoop
watch churn-tracefs gpusnoop record -o churn-tracefs.gsnoop --source bpf-tracefs
run work compositor -P 10000 -n 1 -u 400 -q 1 -B
stop_watching churn-bpf churn-tracefs
echo "$pid_max" >/proc/sys/kernel/pid_max

watch crowd-bpf gpusnoop record -o crowd-bpf.gsnoop -e FRAG_ACTIVE --unlock -i 5ms
watch crowd-ftrace gpusnoop record -o crowd-ftrace.gsnoop --source ftrace
run work compositor -P 1000 -a -n 3 -u 1500 -q 1 -p 500000 -B
stop_watching crowd-ftrace crowd-bpf
