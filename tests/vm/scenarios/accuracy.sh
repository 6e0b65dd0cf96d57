# shellcheck shell=sh
# Not a test: the runs behind `make accuracy`.
# shellcheck source=tests/vm/scenarios/mixes.sh
. /rig/scenarios/mixes.sh
for seed in 1 2 3; do
	for mix in steady noisy reversed frames alone lockstep lockstep_frames sixteen tiny clocked \
		interfering; do
		measure "$mix" "$seed"
	done
	measure lossy "$seed" --buffer 16K
done
