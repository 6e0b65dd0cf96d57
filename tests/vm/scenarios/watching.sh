# shellcheck shell=sh
# For scenarios in which several gpusnoops watch the same work.

# watch NAME COMMAND...: starts one in the background, and waits until it is tracing.
watch() {
	name=$1
	shift
	"$@" --ready-fd 3 3>"$name.ready" >"$name.out" 2>"$name.err" &
	echo $! >"$name.pid"
	until [ -s "$name.ready" ]; do
		kill -0 $!
		sleep 0.05
	done
}

signal() {
	kind=$1
	shift
	for reader; do
		kill "-$kind" "$(cat "$reader.pid")"
	done
}

# stop_watching NAME...: each gets the truth of the last `run work`.
stop_watching() {
	for name; do
		signal TERM "$name"
		status=0
		wait "$(cat "$name.pid")" || status=$?
		echo "$status" >"$name.status"
		cp work.truth "$name.truth"
	done
}
