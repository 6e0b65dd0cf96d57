# shellcheck shell=sh source=/dev/null disable=SC2016 # inner shells expand what is in single quotes
# What a run depends on goes away: its reader, the driver, and for a time the whole machine.
. /rig/scenarios/watching.sh
driver=/sys/bus/platform/drivers/panfrost

# into NAME READER ARGUMENT...: also keeps when the reader left, when gpusnoop did, and what it left.
into() {
	name=$1 reader=$2
	shift 2
	{
		status=0
		gpusnoop "$@" 2>"$name.err" || status=$?
		echo "$status" >"$name.status"
		cut -d' ' -f1 /proc/uptime >"$name.ended"
	} | {
		$reader >"$name.out"
		cut -d' ' -f1 /proc/uptime >"$name.closed"
	}
	sleep 0.1
	cat /sys/module/panfrost/parameters/unstable_ioctls >"$name.left"
	pidof game sleep >>"$name.left" || true
}
counters='-e default --unlock'
# shellcheck disable=SC2086
{
	into pipe-trace 'head -n 3' trace $counters -- game -n 1000000
	into pipe-idle 'head -n 2' trace $counters -- sh -c 'game -n 1; exec sleep 30'
	into pipe-stat 'sleep 2' stat -d 30s
	into pipe-record 'head -c 20000' record -o - $counters -- game -n 1000000
	into pipe-flight 'sleep 2' record -o - --last 1s -d 30s
	run held gpusnoop stat $counters --format jsonl -- sh -c 'game -n 10; ! rmmod panfrost'
}

lose_the_driver() {
	game -n 20 -s 01
	echo panfrost >$driver/unbind
	sleep 0.3
	echo panfrost >$driver/bind
	inference -n 20 -s 01
	rmmod panfrost
	sleep 0.3
	insmod /modules/panfrost.ko
	compositor -n 20 -s 01
	echo panfrost >$driver/unbind
	sleep 0.3
}

# The RTC keeps the host's time. If its alarm comes too soon, the count makes the attempt fail.
suspend_to_ram() {
	count=$(cat /sys/power/wakeup_count)
	echo 0 >/sys/class/rtc/rtc0/wakealarm
	echo +5 >/sys/class/rtc/rtc0/wakealarm
	echo "$count" >/sys/power/wakeup_count && echo mem >/sys/power/state
}

# The game keeps its context through the suspend, which panfrost allows only while it is idle.
sleep_between_jobs() {
	game -n 2 -q 1 -u 20000 -p 1000000 &
	sleep 0.5
	cut -d' ' -f1 /proc/uptime
	suspend_to_ram || suspend_to_ram || suspend_to_ram
	cut -d' ' -f1 /proc/uptime
	wait $!
	inference -n 10 -u 20000 -p 400000
}

upheave() {
	sleep_between_jobs
	lose_the_driver
}

# The host's folder would not survive the suspend.
umount /host
rmmod 9pnet_virtio
for source in bpf bpf-tracefs ftrace; do
	watch "upheaval-$source" gpusnoop trace --format jsonl --source $source
done
watch upheaval-record gpusnoop record -o upheaval.gsnoop
run work upheave
stop_watching upheaval-record upheaval-bpf upheaval-bpf-tracefs upheaval-ftrace
insmod /modules/9pnet_virtio.ko
mount -t 9p -o trans=virtio,msize=262144 host /host
