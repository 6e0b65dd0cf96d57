# shellcheck shell=sh
# The accounting maps, with no gpusnoop running.
# shellcheck source=tests/vm/scenarios/daily_use.sh
. /rig/scenarios/daily_use.sh
pins=/sys/fs/bpf/gpusnoop

keep_maps() {
	bpftool map dump pinned $pins/gs_contexts >"$1.contexts"
	bpftool map dump pinned $pins/gs_latency >"$1.latency"
}

no_programs() {
	! { bpftool prog show && bpftool map show; } | grep -q 'name gs_'
}

run unmounted gpusnoop pin
mkdir -p /tmp/elsewhere
mount -t bpf bpf /tmp/elsewhere
run elsewhere sh -c 'gpusnoop pin --source bpf-tracefs && ls /tmp/elsewhere/gpusnoop && gpusnoop unpin'
umount /tmp/elsewhere

mount -t bpf bpf /sys/fs/bpf
run nobody as_nobody gpusnoop pin
run nothing gpusnoop pin --show
run linkless refusing links gpusnoop pin --source bpf-tracefs
ls /sys/fs/bpf >linkless.left
run linkless-btf refusing links sh -c 'gpusnoop pin && game -n 7 && gpusnoop pin --show --format jsonl'
gpusnoop unpin

for source in bpf bpf-tracefs; do
	eventually no_programs
	with $source gpusnoop pin 2>"alone-$source.said" &
	with $source gpusnoop pin 2>"alone-$source.said-too"
	wait $!
	run "alone-$source" contend
	keep_maps "alone-$source"
	pidof gpusnoop >"alone-$source.running" || true
	bpftool map dump name gs_stats >"alone-$source.stats"
	for format in table jsonl csv; do
		gpusnoop pin --show --format $format -o "alone-$source.$format"
	done

	run "twice-$source" gpusnoop pin
	run "traced-$source" with $source gpusnoop trace --format jsonl -- \
		inference -n 40 -u 1500 -j 60 -s 01 -q 3
	run "after-$source" game -n 9
	keep_maps "after-$source"

	run "unpin-$source" gpusnoop unpin
	ls /sys/fs/bpf >"unpin-$source.left"
	run "detached-$source" eventually no_programs
done
run unpin-again gpusnoop unpin

# One context dies, one sleeps for longer than the limit, and one works now and then.
hiding_btf gpusnoop pin
game -n 3
compositor -n 2 -p 700000000 &
sleeper=$!
inference -n 100 -p 200000000 &
steady=$!
sleep 550
game -n 20 -p 20000
keep_maps young
sleep 100
game -n 20 -p 20000
keep_maps old
sleep 60
keep_maps woken
kill $sleeper $steady
gpusnoop unpin

hiding_btf gpusnoop pin
run recipes contend
for recipe in /rig/extra/recipe-*; do
	case $recipe in
	*outstanding) inference -n 6 -u 400000 -q 6 & ;;
	*second) inference -n 100 -u 20000 & ;;
	esac
	sleep 0.1
	run "${recipe##*/}" sh -e -o pipefail "$recipe"
	wait
done
gpusnoop unpin

load_adreno newest
for source in bpf bpf-tracefs; do
	with $source gpusnoop pin
	run "adreno-$source" with $source gpusnoop stat --format jsonl -- adreno-contend
	keep_maps "adreno-$source"
	gpusnoop unpin
done
eventually no_programs
eventually unload_gpu
umount /sys/fs/bpf
