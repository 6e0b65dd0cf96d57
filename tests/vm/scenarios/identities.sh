# shellcheck shell=sh source=/dev/null disable=SC2016 # inner shells expand what is in single quotes
# Pids that mean another process by the time that they are looked up, or in the place where they are.
. /rig/scenarios/watching.sh

for source in bpf bpf-tracefs ftrace; do
	watch "outside-$source" gpusnoop trace --format jsonl --source $source
done
watch outside-second-ftrace gpusnoop trace --format jsonl --source ftrace
readers='outside-bpf outside-bpf-tracefs outside-ftrace outside-second-ftrace'

reuse_a_pid() {
	echo 4999 >/proc/sys/kernel/ns_last_pid
	game -n 4 -p 100000 -t render
	sleep 1.5
	# shellcheck disable=SC2086
	signal STOP $readers
	echo 4999 >/proc/sys/kernel/ns_last_pid
	inference -n 3 -t render
	sleep 0.05
	echo 4999 >/proc/sys/kernel/ns_last_pid
	sleep 1 &
	echo $! >impostor.pid
	# shellcheck disable=SC2086
	signal CONT $readers
	wait $!
}

# Each is pid 1 in a namespace of its own. The host's /proc tells it its other pid.
run_in_containers() {
	for program in compositor inference; do
		unshare -pf sh -c 'read -r pid rest </proc/self/stat; echo "$pid" >"$0.pid"
			exec "$0" -n 5 -p 100000' $program
	done
}

all_the_work() {
	reuse_a_pid
	run_in_containers
}
run work all_the_work
# shellcheck disable=SC2086
stop_watching $readers

# Inside, another process has the number that the game has outside.
game -n 1000000 -p 20000 &
game=$!
echo $game >game.pid
for source in bpf bpf-tracefs ftrace; do
	run "inside-$source" unshare -pf --mount-proc sh -c '
		echo $(($1 - 1)) >/proc/sys/kernel/ns_last_pid
		sleep 60 &
		echo $! >"inside-$2.impostor"
		gpusnoop trace --format jsonl --source "$2" -- inference -n 3 -s 1 -p 100000' sh $game $source
done
run inside-with-hosts-proc unshare -pf gpusnoop trace --format jsonl --source bpf-tracefs -d 300ms
run inside-stat-p unshare -pf --mount-proc gpusnoop stat -p $game -d 100ms
run inside-top-p unshare -pf --mount-proc gpusnoop top -p $game -n 1
kill $game
wait $game || true
