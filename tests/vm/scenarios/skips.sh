# shellcheck shell=sh
# A map's reader is preempted in mid-read, over and over, so that the kernel skips classic programs.
mount -t debugfs none /sys/kernel/debug
echo full >/sys/kernel/debug/sched/preempt

for source in bpf bpf-tracefs; do
	# The reader starts after their first jobs and ends before their last, so that gaps show.
	# shellcheck disable=SC2016 # the inner shell expands this
	observe skips "$source" '' 'game -B -n 400 -u 1000 -j 30 -s 01 -q 3 &
		game=$!
		inference -B -n 200 -u 700 -j 30 -s 011 -q 2 &
		inference=$!
		until [ "$(grep -c ^job /proc/gpu_truth)" -gt 40 ]; do sleep 0.002; done
		map_workload &
		reader=$!
		until [ "$(grep -c ^job /proc/gpu_truth)" -gt 200 ]; do sleep 0.02; done
		kill $reader
		wait $game $inference
		compositor -B -n 20 -u 2000 -s 01 -q 3
		bpftool -j prog show >skips-'"$source.programs"
done
