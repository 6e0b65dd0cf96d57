# shellcheck shell=sh
# A map's reader is preempted in mid-read, over and over, so that the kernel skips classic programs.
mount -t debugfs none /sys/kernel/debug
echo full >/sys/kernel/debug/sched/preempt

for source in bpf bpf-tracefs; do
	# The reader starts after the game's first job and ends before its last, so that gaps show.
	# shellcheck disable=SC2016 # the inner shell expands this
	observe skips "$source" '' 'game -B -n 400 -u 1000 -j 30 -s 01 -q 3 &
		game=$!
		until [ "$(grep -c ^job /proc/gpu_truth)" -gt 10 ]; do sleep 0.002; done
		map_workload &
		reader=$!
		until [ "$(grep -c ^job /proc/gpu_truth)" -gt 200 ]; do sleep 0.02; done
		kill $reader
		wait $game
		compositor -B -n 20 -u 2000 -s 01 -q 3
		bpftool -j prog show >skips-'"$source.programs"
done
