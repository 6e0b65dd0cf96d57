# shellcheck shell=sh
# A job manager under each set of events.
# shellcheck source=tests/vm/scenarios/kbase_helpers.sh
. /rig/scenarios/kbase_helpers.sh

contend='
mali_workload name=game uid=1000 open slots=2 us=2000 depth=6 jobs=30 kind=3 kind=4 jobs=30 finish &
mali_workload name=compositor open priority=1 us=600 depth=1 pause=2000 jobs=30 finish &
mali_workload name=inference uid=1001 open slot=1 slots=2 us=900 depth=3 jobs=40 finish &
wait'
mishaps='
mali_workload name=steady open us=700 depth=3 jobs=40 finish &
mali_workload name=faulty open us=700 depth=4 jobs=3 kind=1 kind=2 jobs=3 finish &
mali_workload name=quitter open slot=1 us=20000 depth=9 jobs=8 sleep=6000 close sleep=30000 &
wait'

for set in mali_kbase:50 pixel_kbase:32 exynos_kbase:26 bifrost_kbase_r20:20 midgard:16; do
	load_kbase "${set%:*}" "release=${set#*:}"
	set=${set%:*}
	keep_formats "$set"
	observe "$set" bpf "" "$contend"
	observe "$set" bpf-tracefs "" "$contend"
	as_text "$set" "$contend"
	observe "$set-mishaps" bpf-tracefs "" "$mishaps"

	mali_workload name=left open us=900 depth=4 jobs=4 ready=/tmp/busy jobs=9999 &
	left=$!
	mali_workload name=right open us=300 depth=4 jobs=9999 &
	wait_for_file /tmp/busy
	run "$set-midway" hiding_btf gpusnoop trace --format jsonl -d 60ms
	kill "$left" $!
	wait
	rm /tmp/busy
done

load_kbase mali_kbase
run gauges gpusnoop stat --format jsonl -- mali_workload name=game open khz=300000 \
	memory=5000000000 jobs=5 finish khz=700000 memory=8192 jobs=5 finish

mount -t bpf bpf /sys/fs/bpf
run pin gpusnoop pin
run pinned sh -c "$contend"
bpftool map dump name gs_contexts >pinned.contexts
bpftool map dump name gs_latency >pinned.latency
gpusnoop unpin
umount /sys/fs/bpf

unload_gpu
insmod /modules/kbase_node.ko
run no-events gpusnoop stat --source bpf-tracefs -d 10ms
