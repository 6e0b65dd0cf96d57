# shellcheck shell=sh disable=SC2016 # inner shells expand what is in single quotes
# Runs on real panfrost that end badly, commands that will not end, and two runs with one file.
# shellcheck source=tests/vm/scenarios/safety_helpers.sh
. /rig/scenarios/safety_helpers.sh
use 'cat /sys/module/panfrost/parameters/unstable_ioctls' 'game -n 9'
quick='--source ftrace --buffer 64K'

# ending NAME COMMAND...: as step, and keeps which of the command's processes are left.
ending() {
	step "$@"
	pidof sleep game >"$1.left" || true
}

# The host's folder cannot hold a file with no name, so a draft has one there.
drafts=/host/drafts
mkdir $drafts
# shellcheck disable=SC2086
{
	for signal in USR1 SEGV 40; do
		ending "fatal-$signal" gpusnoop stat $quick -e default --unlock -- \
			sh -c "sleep 60 & kill -$signal \$PPID; wait"
	done
	ending fatal-draft gpusnoop record $quick --last 1m -o $drafts/quit -- \
		sh -c "ls $drafts; kill -QUIT \$PPID; exec sleep 60"
	ending no-memory gpusnoop record $quick -e default --unlock --last 1m -o $drafts/memory -- \
		sh -c 'prlimit --pid $PPID --as=1; exec game -n 20000'
	ls $drafts >drafts.left
	rm -r $drafts

	ending deaf gpusnoop stat $quick -d 300ms --format jsonl -- \
		sh -c 'trap "" TERM; game -n 10 -u 10000; sleep 60; :'
	ending deaf-child gpusnoop record $quick -d 300ms -o deaf-child.gsnoop -- \
		sh -c 'setsid sh -c "trap \"\" TERM; sleep 60; :" & wait'
	ending children gpusnoop stat $quick -d 300ms -- sh -c '(sleep 60 &); sleep 60; :'
	ending background gpusnoop stat $quick -- sh -c 'sleep 60 & kill -INT $PPID; wait'
	ending inherited sh -c "sleep 60 & exec gpusnoop stat $quick -d 100ms -- sleep 61"
	ending daemon gpusnoop stat $quick -- sh -c 'sleep 60 &'
	xargs kill <daemon.left

	run own-term gpusnoop record $quick -o own-term.gsnoop -- sh -c 'game -n 9; kill $$'
	run tidy-exit gpusnoop record $quick -d 300ms -o tidy-exit.gsnoop -- \
		sh -c 'trap "exit 1" TERM; game -n 9; sleep 60 & wait'

	start first record $quick -o first.gsnoop
	run second gpusnoop record $quick -o ./first.gsnoop -d 1ms
	work
	stop first TERM
	start removed record $quick -o removed.gsnoop
	wait_for_file removed.gsnoop
	rm removed.gsnoop
	stop removed TERM
	start moved record $quick -o moving.gsnoop
	work
	wait_for_file moving.gsnoop
	mv moving.gsnoop moved.gsnoop
	stop moved TERM

	run streamed gpusnoop record --source bpf-tracefs --buffer 16K -e default --unlock -o - -- \
		sh -c 'kill -STOP $PPID; game -n 200 -u 300 -s 01 -q 3; kill -CONT $PPID'
}
