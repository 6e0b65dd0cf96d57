# shellcheck shell=sh
# shellcheck disable=SC2016 # inner shells expand these
for source in bpf bpf-tracefs; do
	run "size-$source" with "$source" gpusnoop record -o "size-$source.gsnoop" -- contend 3
	# As a game at 60 frames a second: few jobs to a chunk, each with a dependency.
	run "frames-$source" with "$source" gpusnoop record -o "frames-$source.gsnoop" -- \
		game -n 1500 -u 8000 -j 10 -s 10 -q 2 -c
done
run packed gpusnoop record -z -e default --unlock -o packed.gsnoop -- contend
run nested gpusnoop record -o nested.gsnoop -- gpusnoop stat --format jsonl -- contend

run killed gpusnoop record -o killed.gsnoop -- sh -c 'game -n 1250 -u 2000; kill -KILL $PPID'

mkdir small
mount -t tmpfs -o size=16k none small
run full gpusnoop record -o small/full.gsnoop -- game -n 1000000 -u 2000
cp small/full.gsnoop .
umount small

echo precious >kept.gsnoop
run kept-counter gpusnoop record -o kept.gsnoop -e nonsense -- true
run kept-command gpusnoop record -o kept.gsnoop -- ./absent

run merged sh -c 'gpusnoop record -e default --unlock -o - -- sh -c "echo out; echo err >&2; game -n 9" 2>&1 | cat'
run apart gpusnoop record -o - -- sh -c 'echo out; game -n 9'

mkdir owned
chown 2000:2001 owned
run su gpusnoop record -o owned/su.gsnoop -d 10ms
run sudo env SUDO_UID=1000 SUDO_GID=1001 gpusnoop record -o owned/sudo.gsnoop -d 10ms
stat -c '%u %g %a' owned/su.gsnoop owned/sudo.gsnoop >owners

mkdir -p /dev/pts
mount -t devpts none /dev/pts
run terminal script -q -c 'gpusnoop record -o terminal.gsnoop -d 1200ms' /dev/null
run binary-to-terminal script -q -c 'gpusnoop record -o - -d 10ms' /dev/null
