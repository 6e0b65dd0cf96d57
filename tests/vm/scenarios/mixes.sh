# shellcheck shell=sh
# Not a scenario: the workloads that attribution.sh and accuracy.sh share. Each takes a seed, and
# `measure` runs it in a shell of its own.
parameters=/sys/module/mali_model/parameters
devfreq=/sys/class/devfreq/panfrost

# measure MIX SEED [RECORD_OPTION...]: leaves a capture, with the driver's fdinfo as the output.
measure() {
	mix=$1 seed=$2
	shift 2
	sleep 0.2 # for the clock's governor to settle after the last mix
	echo 1 >/sys/bus/platform/devices/panfrost/profiling
	echo Y >$parameters/logs_progress
	run "$mix-$seed" with "${source:-bpf}" gpusnoop record -o "$mix-$seed.gsnoop" -e default \
		--unlock "$@" -- sh -e -c ". /rig/scenarios/mixes.sh; $mix $seed; wait"
	echo N >$parameters/logs_progress
}

# measure_skipping SEED: the kernel skips only classic programs, and this mix needs preemption.
measure_skipping() {
	[ -e /sys/kernel/debug/sched ] || mount -t debugfs none /sys/kernel/debug
	echo full >/sys/kernel/debug/sched/preempt
	(source=bpf-tracefs && measure skipping "$1")
	echo voluntary >/sys/kernel/debug/sched/preempt
}

# three SEED RATE_JITTER GAME_OPTIONS COMPOSITOR_OPTIONS INFERENCE_OPTIONS
# shellcheck disable=SC2086 # the options are words
three() {
	game -i -S "1$1" -n 900 -u 3000 -j 30 -r 20 -R "$2" -s 10 -q 3 $3 &
	compositor -i -S "2$1" -n 600 -u 400 -j 30 -r 300 -R "$2" -s 001 -q 1 -p 800 $4 &
	inference -i -S "3$1" -n 720 -u 1100 -j 30 -r 90 -R "$2" -s 110 -q 2 $5 &
}

steady() {
	three "$1" 0
}

noisy() {
	three "$1" 30 '-h 450' '-h 250' '-h 400'
}

# The long jobs count fastest.
reversed() {
	three "$1" 30 '-r 300 -h 300' '-r 90 -h 350' '-r 60 -h 200'
}

apart() {
	three "$1" 30 '-r 20 -h 450' '-r 900 -h 250' '-r 90 -h 400'
}

# Two processes draw at 60 Hz, and leave the GPU to the third in between.
frames() {
	game -i -S "1$1" -n 150 -u 7000 -j 30 -r 40 -R 30 -h 70 -s 0 -f 16667 &
	compositor -i -S "2$1" -n 150 -u 1500 -j 30 -r 300 -R 30 -h 90 -s 0 -f 16667 &
	inference -i -S "3$1" -n 600 -u 1100 -j 30 -r 90 -R 30 -h 250 -s 110 -q 1 -p 3500 &
}

alone() {
	game -i -S "$1" -n 600 -u 2000 -j 30 -r 90 -R 30 -q 1 -p 3000
}

# Each keeps a slot of its own full, so no sample shows one without the other.
lockstep() {
	game -i -S "1$1" -n 1000 -u 2000 -r 20 -R 30 -s 0 &
	inference -i -S "2$1" -n 1000 -u 2000 -r "${2:-90}" -R 30 -s 1 &
}

lockstep_apart() {
	lockstep "$1" 900
}

# Both start a job of the same length at each frame.
lockstep_frames() {
	game -i -S "1$1" -n 120 -u 5000 -r 20 -R 30 -s 0 -f 16667 &
	inference -i -S "2$1" -n 120 -u 5000 -r "${2:-90}" -R 30 -s 1 -f 16667 &
}

lockstep_frames_apart() {
	lockstep_frames "$1" 900
}

sixteen() {
	for i in $(seq 16); do
		game -i -S "$i$1" -n 300 -u $((300 + i * 7 % 16 * 80)) -j 30 -r $((20 * i)) -R 30 \
			-s $((i % 2)) -q 1 -p $((8000 + 130 * i)) &
	done
}

tiny() {
	game -i -S "1$1" -n 9000 -u 20 -j 30 -r 20 -R 30 -s 10 -q 2 &
	compositor -i -S "2$1" -n 3000 -u 20 -j 30 -r 300 -R 30 -s 001 -q 1 -p 100 &
	inference -i -S "3$1" -n 6000 -u 20 -j 30 -r 90 -R 30 -s 110 -q 2 &
}

# three_short SEED JOB_US
three_short() {
	game -i -S "1$1" -n 2000 -u "$2" -j 30 -r 20 -R 30 -s 10 -q 2 &
	compositor -i -S "2$1" -n 2000 -u "$2" -j 30 -r 900 -R 30 -s 001 -q 2 &
	inference -i -S "3$1" -n 2000 -u "$2" -j 30 -r 300 -R 30 -s 110 -q 2 &
}

tiny_apart() {
	three_short "$1" 20
}

tiniest() {
	three_short "$1" 5
}

short_apart() {
	three_short "$1" 150
}

# The clock goes between 200 and 800 MHz every 70 ms, and the rates with it.
clocked() {
	echo Y >$parameters/follows_clock
	noisy "$1"
	for _ in $(seq 15); do
		for hz in 200000000 800000000; do
			echo $hz >$devfreq/max_freq
			sleep 0.07
		done
	done
	wait
	echo N >$parameters/follows_clock
}

# The tracer is stopped for long enough to overflow a small ring.
lossy() {
	noisy "$1"
	sleep 0.7
	kill -STOP $PPID
	sleep 0.2
	kill -CONT $PPID
}

# A map's reader is preempted in mid-read over and over, so that the kernel skips programs.
skipping() {
	three "$1" 30 '-n 200' '-n 200' '-n 240'
	sleep 0.3
	map_workload &
	sleep 0.05
	kill $!
}

# While both slots run, fragment jobs keep 70% of their rate and the others 40%.
interfering() {
	echo "${2:-70,40}" >$parameters/overlap_percent
	noisy "$1"
	wait
	echo 100,100 >$parameters/overlap_percent
}

mildly_interfering() {
	interfering "$1" 100,90
}

# unevenly MIX SEED: each job counts 0.2 ms' worth at its start, and then ever more slowly.
unevenly() {
	echo Y >$parameters/fades
	echo 200 >$parameters/burst_us
	"$@"
	wait
	echo N >$parameters/fades
	echo 0 >$parameters/burst_us
}

uneven() {
	unevenly noisy "$1"
}

uneven_apart() {
	unevenly apart "$1"
}

uneven_frames() {
	unevenly frames "$1"
}
