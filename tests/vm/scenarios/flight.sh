# shellcheck shell=sh
# shellcheck disable=SC2016 # inner shells expand these
# The compositor is introduced before the lead-in, which can be 2.6 s long, and runs to the end.
flight() {
	label=$1 script=$2
	shift 2
	run "$label" gpusnoop record -o "$label.gsnoop" "$@" -- sh -c '
		compositor -n 100000 -u 20000 -s 1 -q 2 &
		trap "kill $!; exit" TERM
		sleep 3.5
		'"$script"'
		sleep 20 & wait $!'
}
flight latency 'game -n 1 -u 200000' --last 300ms --after 200ms --trigger 'latency>150ms' \
	-e default --unlock --require trigger
flight gap 'game -n 3 -p 5000; inference -n 2 -p 60000; game -n 2 -p 60000' \
	--last 300ms --trigger 'name=game gap>25ms' --source bpf-tracefs
flight fault 'game -n 3 -q 1 -F 1' --last 300ms --trigger fault
flight signal 'game -n 5; kill -USR1 $PPID' --last 300ms --after 100ms
run quiet gpusnoop record -o quiet.gsnoop --last 100ms --trigger fault --require trigger -- game -n 300
