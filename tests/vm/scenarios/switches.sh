# shellcheck shell=sh
# Signals and the journal, on real panfrost and on the stand-ins for kgsl and kbase.
# shellcheck source=tests/vm/scenarios/safety_helpers.sh
. /rig/scenarios/safety_helpers.sh
# shellcheck source=tests/vm/scenarios/kbase_helpers.sh
. /rig/scenarios/kbase_helpers.sh
switch=/sys/module/panfrost/parameters/unstable_ioctls

use "cat $switch" 'game -n 9'
abandon() {
	start "$1" stat --source ftrace -e default --unlock
	stop "$1" KILL
}
next() { step "$1" gpusnoop stat --source ftrace -d 1ms; }

endings panfrost --source bpf-tracefs -e default --unlock
stat -c '%a %u %F' $journal $journal/* >journal.modes
step as-user su user -c "ls $journal"
doctor offered
recovery panfrost
abandon before-undo
doctor undone --undo
abandon before-using
step using gpusnoop stat --source ftrace -e default -d 1ms

start flight record --source ftrace --last 1m -o flight.gsnoop -e default --unlock
work
stop flight HUP
start lines trace --source ftrace --format jsonl -e default --unlock
work
stop lines INT

abandon for-adoption
# Should a new kernel thread get the number first, that will do as well.
echo $((stopped - 1)) >/proc/sys/kernel/ns_last_pid
sleep 600 &
cat "/proc/$stopped/comm" >reused.comm
step adopted gpusnoop stat --source ftrace -e default --unlock -d 1ms
kill $!

# What the journal says no longer holds: after a reboot, a reload, or a change by hand.
abandon before-reboot
echo another-boot >/tmp/boot_id
step rebooted unshare -m sh -c 'mount --bind /tmp/boot_id /proc/sys/kernel/random/boot_id &&
	gpusnoop stat --source ftrace -e default --unlock -d 1ms'
echo N >$switch
abandon before-reload
load_gpu
echo Y >$switch
step reloaded gpusnoop stat --source ftrace -e default --unlock -d 1ms
echo N >$switch
abandon before-hand
echo N >$switch
next by-hand
ls -A $journal >journal.entries

# An entry that names a file which is no setting.
abandon before-forgery
echo precious >/tmp/victim
printf '%s\n' '/tmp/victim x' '/sys/../tmp/victim x' >>"$(echo $journal/*.switch)"
step forged gpusnoop stat --source ftrace -e default --unlock -d 1ms
cp /tmp/victim .

# As on Android; then with someone else's folder, or a link, in the journal's place.
rm -r /run
abandon android
ls /dev/gpusnoop >android.entries
next android-next
rm -r /dev/gpusnoop
mkdir -m 1777 /run
mkdir -m 700 /tmp/roots
su user -c "mkdir -m 700 $journal"
ln -s /tmp/roots /dev/gpusnoop
start planted stat --source ftrace -e default --unlock
ls -A $journal /tmp/roots >planted.entries
stop planted TERM
doctor no-journal
rm -r /run /dev/gpusnoop
mkdir /run

load_adreno newest
batches='a-game context=8 jobs=9 finish'
use 'cat /sys/class/kgsl/kgsl-3d0/perfcounter' "$batches"
endings kgsl --source ftrace -e sp:0 --unlock
recovery kgsl

start first stat --source ftrace -e sp:0 --unlock
start second stat --source ftrace -e sp:0 --format jsonl --require counters
stop first TERM
work
stop second TERM
start dying stat --source ftrace -e sp:0 --unlock
start surviving stat --source ftrace -e sp:0 --format jsonl --require counters
stop dying KILL
doctor in-use --undo
work
stop surviving TERM

mount -t debugfs none /sys/kernel/debug
profiling=/sys/kernel/debug/kgsl/kgsl-3d0/profiling
load_adreno oldest has_profiler=1
use "cat $profiling/enable $profiling/assignments" "$batches"
printf 'gbif:1 sp:0 cp:2 ' >$profiling/assignments
endings profiler --source ftrace -e sp:0,uche:8 --unlock
recovery profiler
start owner stat --source ftrace -e sp:0 --unlock
step rival gpusnoop stat --source ftrace -e uche:8 --unlock -d 1ms
stop owner TERM
umount /sys/kernel/debug

load_kbase mali_kbase release=35 product=0x7402 cores=0x5
use : 'echo round 1 >/proc/kbase_counted'
endings kbase --source ftrace -e default
