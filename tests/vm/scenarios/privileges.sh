# shellcheck shell=sh
# shellcheck disable=SC2016 # inner shells expand these
# What root must not be tricked into, what CMD gets, and tracing with capabilities alone.
# shellcheck source=tests/vm/scenarios/safety_helpers.sh
. /rig/scenarios/safety_helpers.sh
as_user() { su user -c "$1"; }
through_sudo() { env SUDO_UID=1000 SUDO_GID=1001 SUDO_USER=user HOME=/root "$@"; }
brief='--source ftrace -d 1ms'

mkdir -p /tmp/guarded /run/user/1000 /home/user
chown 1000:1001 /run/user/1000 /home/user
echo precious >/tmp/guarded/file
chmod 1777 /tmp
echo 0 >/proc/sys/fs/protected_symlinks
as_user 'ln -s guarded/file /tmp/link && ln -s guarded/new /tmp/dangling &&
	ln -s guarded /tmp/folder && mkdir /tmp/theirs && ln -s /tmp/guarded/file /tmp/theirs/link &&
	ln -s /dev/null /tmp/device && mkfifo /tmp/pipe && touch /tmp/plain &&
	ln -s /home/user/kept /tmp/homeward && ln -s /tmp/guarded/sudo /tmp/callers'
# shellcheck disable=SC2086 # these are several words
{
	for trap in link dangling folder/file theirs/link device pipe; do
		run "trap-${trap%/*}" gpusnoop record $brief -o "/tmp/$trap"
	done
	run trap-stat gpusnoop stat $brief -o /tmp/link
	run trap-flight gpusnoop record $brief --last 1s -o /tmp/link
	run trap-bundle hiding_btf gpusnoop doctor $brief -o /dev/null --bundle /tmp/link
	ls -A /tmp/guarded >guarded.entries
	cat /tmp/guarded/file >guarded.text
	umask 0
	run plain gpusnoop record $brief -o /tmp/plain
	run homeward gpusnoop record $brief -o /tmp/homeward
	run callers through_sudo gpusnoop record $brief -o /tmp/callers
	run flight through_sudo gpusnoop record $brief --last 1s -o /tmp/flight
	run bundle hiding_btf env SUDO_UID=1000 SUDO_GID=1001 gpusnoop doctor $brief --bundle /tmp/bundle
	run given through_sudo gpusnoop record --source ftrace -o /tmp/sudo -- game -n 9
}
stat -c '%n %u %a' /tmp/plain /home/user/kept /tmp/guarded/sudo /tmp/flight /tmp/bundle /tmp/sudo \
	>owners
run read-back as_user '/usr/bin/gpusnoop report /tmp/sudo --format jsonl'

pins=/sys/fs/bpf/gpusnoop
mount -t bpf bpf /sys/fs/bpf
as_user "ln -s /tmp/guarded $pins"
run pin-link gpusnoop pin
run unpin-link gpusnoop unpin
as_user "rm $pins && mkdir -p $pins/links && ln -s / $pins/links/0 && ln -s / $pins/gs_contexts"
run pin-folder gpusnoop pin
as_user "rm -r $pins && mkdir ${pins}_draft"
run pin-draft hiding_btf gpusnoop pin
rmdir ${pins}_draft
# Anyone can lock bpffs.
exec 8</sys/fs/bpf
/usr/bin/flock 8
run pin hiding_btf timeout 60 gpusnoop pin 8<&-
exec 8<&-
find $pins -exec stat -c '%u %a' {} + | sort -u >pins.modes
umask 022
mkdir -p /root
chmod 700 /root

# Its own name, as a path and a comm, and its thread's.
hostile=$(printf '=",\033[1m\302\233\342\200\256\377')
ln -s /usr/bin/workload "/tmp/guarded/$hostile"
PATH=$PATH:/tmp/guarded
run hostile-record gpusnoop record --source bpf-tracefs -o hostile.gsnoop -- \
	"$hostile" -n 9 -u 20000 -t "$(printf '\t@\r\033]0;x\007')"
"$hostile" -n 3
run hostile-pins gpusnoop pin --show
run hostile-pins-csv gpusnoop pin --show --format csv
run hostile-pins-jsonl gpusnoop pin --show --format jsonl
gpusnoop unpin
run hostile-trace gpusnoop trace --source ftrace --fail-if 'jobs>0' -- "$hostile" -n 9 -u 40000
run hostile-top gpusnoop top --source ftrace --refresh 100ms -- "$hostile" -n 9 -u 40000
"$hostile" -n 100000 -u 20000 &
mkdir -p /dev/pts
mount -t devpts none /dev/pts
run hostile-screen env TERM=xterm /usr/bin/script -q -c \
	'stty rows 24 cols 100; gpusnoop top --source ftrace --refresh 100ms -d 1s' /dev/null
kill $!
wait $! || true
run hostile-error gpusnoop stat --source ftrace -- "/absent/$hostile"
run hostile-doctor hiding_btf gpusnoop doctor --source ftrace --bundle /tmp/bundle -- "/absent/$hostile"

looks='ls -l /proc/self/fd; grep -E "^(Sig(Blk|Ign)|[UG]id|Groups|Cap(Prm|Eff))" /proc/self/status; env'
run untraced sh -c "$looks" 7>/tmp/inherited
run traced through_sudo gpusnoop record -e default --unlock -o /tmp/traced --ready-fd 4 -- \
	sh -c "$looks" 4>/tmp/ready 7>/tmp/inherited
run as-caller through_sudo gpusnoop record --source ftrace --as-caller -o /tmp/as-caller -- \
	sh -c "$looks"
run caller-denied through_sudo gpusnoop stat --source ftrace --as-caller -- /root/absent
run no-caller gpusnoop stat --as-caller -- true
run closed-streams sh -c 'gpusnoop record --source ftrace -e default --unlock -o closed.gsnoop \
	-- game -n 9 <&- >&- 2>&-'
