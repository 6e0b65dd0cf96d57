# shellcheck shell=sh
# shellcheck disable=SC2016 # inner shells expand these
run slow gpusnoop stat --fail-if 'name=game latency_ns.p99>16ms' -- game -n 10 -u 20000 -q 1
run fast gpusnoop stat -e default --unlock --require counters,no-loss --fail-if fault \
	--fail-if 'name=game latency_ns.p99>16ms' --fail-if 'type=job counters.JS0_ACTIVE<1' -- \
	game -n 10 -u 2000 -q 1
run faulty gpusnoop stat --fail-if fault -- sh -c 'game -n 4 -F 2; exit 7'
run passing-status gpusnoop stat --fail-if 'jobs>9' -- sh -c 'game -n 4; exit 7'
run absent gpusnoop stat --fail-if 'name=compositor jobs<1' -- game -n 3
run misspelt gpusnoop stat --fail-if 'engines.fragmnt.jobs>1' -- touch misspelt.ran
run misspelt-trigger gpusnoop record --last 1s --trigger 'latncy>1s' -o no.gsnoop -- touch misspelt.ran

silent='name=game gap_ns.max>100ms'
for source in bpf ftrace; do
	run "silent-$source" gpusnoop stat --source "$source" -d 600ms --fail-if "$silent" -- \
		sh -c 'game -n 500 -q 1 & sleep 0.2; kill -STOP $!; trap "kill -KILL $!" TERM; wait'
	run "exited-$source" gpusnoop stat --source "$source" --fail-if "$silent" -- \
		sh -c 'game -n 5 -q 1; sleep 0.3'
done

overflow='kill -STOP $PPID; game -n 200 -u 300; kill -CONT $PPID'
run lossy gpusnoop stat --buffer 16K --require no-loss -- sh -c "$overflow"
run lossy-record gpusnoop record -o lossy.gsnoop --buffer 16K --require no-loss -- sh -c "$overflow"

run ready sh -e /rig/extra/ready.sh
rm ready
run never-ready sh -c 'gpusnoop stat -e nonsense --ready-fd 3 3>&1'

# The manual's advice for runs that are to be alike.
set_clock() {
	for clock in /sys/class/devfreq/*; do
		hz=$(tr ' ' '\n' <"$clock/available_frequencies" | grep . | sort -n | "$1" -n 1)
		echo 0 >"$clock/min_freq"
		echo "$hz" >"$clock/max_freq"
		echo "$hz" >"$clock/min_freq"
	done
}
set_clock head
gpusnoop record -o slow-clock.gsnoop -- game -n 10
# While gpusnoop is loading its programs.
(sleep 0.2 && set_clock tail) &
run early-change gpusnoop stat -d 20ms --format jsonl
wait
gpusnoop record -o fast-clock.gsnoop -- game -n 10
run unlike gpusnoop diff slow-clock.gsnoop fast-clock.gsnoop --require alike
baseline='env LD_LIBRARY_PATH=/old game -n 20 -u 4000 -j 10'
run regressed /rig/extra/regression.sh game "$baseline" 'game -n 20 -u 4800 -j 10'
run unchanged /rig/extra/regression.sh game "$baseline" 'game -n 20 -u 4000 -j 10'
