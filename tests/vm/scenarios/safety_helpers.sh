# shellcheck shell=sh
# For the scenarios on signals, switches and privileges.
# shellcheck disable=SC2034 # those scenarios use it
journal=/run/gpusnoop
mkdir -p /run
printf '%s\n' root:x:0:0::/root:/bin/sh user:x:1000:1001::/home/user:/bin/sh >/etc/passwd
printf '%s\n' root:x:0: user:x:1001: render:x:105:other,user disk:x:6:other >/etc/group

# use SETTINGS WORK: the commands that print this driver's switches, and that give its GPU work.
use() {
	settings_command=$1
	work_command=$2
}
settings() { eval "$settings_command"; }
work() { eval "$work_command"; }

# start NAME COMMAND OPTION...: a gpusnoop in the background, once it is tracing.
start() {
	started=$1
	verb=$2
	shift 2
	echo "  $started" >/dev/console
	mkfifo "/tmp/$started.ready"
	gpusnoop "$verb" --ready-fd 3 "$@" 3>"/tmp/$started.ready" >"$started.out" 2>"$started.err" &
	echo $! >"/tmp/$started.pid"
	read -r _ <"/tmp/$started.ready"
	rm "/tmp/$started.ready"
	settings >"$started.during"
}

# stop NAME SIGNAL
stop() {
	read -r stopped <"/tmp/$1.pid"
	kill -s "$2" "$stopped"
	status=0
	wait "$stopped" || status=$?
	echo $status >"$1.status"
	settings >"$1.after"
}

# step NAME COMMAND...: as run, and keeps the settings afterwards.
step() {
	run "$@"
	settings >"$1.after"
}

# doctor NAME [OPTION...]: with no BTF, which takes long to read.
doctor() {
	checkup=$1
	shift
	step "$checkup" hiding_btf gpusnoop doctor --format jsonl --source ftrace "$@"
}

# endings DRIVER OPTION...: each signal in turn, and at last SIGKILL, whose leavings stay.
endings() {
	driver=$1
	shift
	settings >"$driver.before"
	for signal in INT TERM HUP; do
		if [ $signal = TERM ]; then
			start "$driver-$signal" stat --format jsonl "$@"
		else
			start "$driver-$signal" record -o "$driver-$signal.gsnoop" "$@"
		fi
		work
		stop "$driver-$signal" $signal
	done
	# A shell has its background jobs ignore SIGQUIT, so it comes from the command.
	# shellcheck disable=SC2016 # the inner shell expands this
	step "$driver-QUIT" gpusnoop stat "$@" -- sh -c 'kill -QUIT $PPID; exec sleep 60'
	# shellcheck disable=SC2016 # the inner shell expands this
	step "$driver-KILL" gpusnoop record -o /tmp/killed.gsnoop "$@" -- \
		sh -c 'ls -l /proc/self/fd; kill -KILL $PPID'
}

# recovery DRIVER: after endings.
recovery() {
	step "$1-next" gpusnoop stat --source ftrace -d 1ms
}
