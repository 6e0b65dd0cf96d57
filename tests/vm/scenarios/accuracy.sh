# shellcheck shell=sh
# Not a test: the runs behind `make accuracy`.
# shellcheck source=tests/vm/scenarios/mixes.sh
. /rig/scenarios/mixes.sh
seeds=$(cat /rig/extra/seeds)
for seed in $seeds; do
	for mix in steady noisy reversed frames alone lockstep lockstep_frames sixteen tiny clocked \
		interfering mildly_interfering apart short_apart tiny_apart tiniest lockstep_apart \
		lockstep_frames_apart uneven uneven_apart uneven_frames; do
		measure "$mix" "$seed"
	done
	measure lossy "$seed" --buffer 16K
	measure_skipping "$seed"
done
