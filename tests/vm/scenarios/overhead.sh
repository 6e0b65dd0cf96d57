# shellcheck shell=sh
# What each tracer costs. /rig/extra/plan has a line for each measurement: its name, then a command.

# Under -icount, the time that the CPU has not been idle is the number of instructions run.
# Those with which the model writes counter dumps are left out.
instructions() {
	awk -v model="$(cat /sys/module/mali_model/parameters/dumping_ns)" '/^now at/ { n = $3 }
		/_sleeptime/ { n -= $3 } END { printf "%.0f\n", n - model }' /proc/timer_list
}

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
	before=$(instructions)
	status=0
	eval "$command" >"$measurement.out" 2>"$measurement.err" </dev/null || status=$?
	echo $(($(instructions) - before)) >"$measurement.instructions"
	echo $status >"$measurement.status"
done </rig/extra/plan
