# shellcheck shell=sh
# What each tracer costs. /rig/extra/plan has a line for each measurement: its name, then a command.

# The process's switches, which on an idle machine are its wake-ups, and its memory.
look_at() {
	cat /proc/"$1"/task/*/status | awk '/^voluntary_ctxt/ { n += $2 } END { print "wakeups", n }'
	awk '/^Vm(HWM|RSS)/ { print $1, $2 }' "/proc/$1/status"
}

# idling SECONDS COMMAND...: looks before and after that long with no work, once it has settled.
idling() {
	seconds=$1
	shift
	"$@" >/dev/null &
	sleep 2
	contend
	sleep 3
	look_at $!
	sleep "$seconds"
	look_at $!
	kill $!
	wait $!
}

pinned() {
	gpusnoop pin --source "$1"
	shift
	"$@"
	gpusnoop pin --show --format jsonl
	gpusnoop unpin
}

mount -t bpf bpf /sys/fs/bpf
while read -r measurement command; do
	echo >/proc/gpu_truth
	before=$(/rig/extra/instructions)
	status=0
	eval "$command" >"$measurement.out" 2>"$measurement.err" </dev/null || status=$?
	echo $(($(/rig/extra/instructions) - before)) >"$measurement.instructions"
	echo $status >"$measurement.status"
done </rig/extra/plan
