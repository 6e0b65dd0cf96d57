# shellcheck shell=sh
# kbase's counters: each table and interface, what goes wrong, and contending processes.
# shellcheck source=tests/vm/scenarios/kbase_helpers.sh
. /rig/scenarios/kbase_helpers.sh

# record NAME COUNTERS SCRIPT [OPTION...]: keeps a capture, and what the node counted meanwhile.
record() {
	capture=$1
	counters=$2
	script=$3
	shift 3
	echo >/proc/kbase_counted
	run "$capture" gpusnoop record -e "$counters" -o "$capture.gsnoop" "$@" -- sh -c "$script"
	cat /proc/kbase_counted >"$capture.counted"
}

# order ORDER: gives it to the node, and waits until the reads that it upsets are over.
cat >/usr/bin/order <<'END'
#!/bin/sh
dumps() { sed -n 's/^dumps //p' /proc/kbase_counted; }
echo "$1" >/proc/kbase_counted
until=$(($(dumps) + 4))
while [ "$(dumps)" -lt $until ]; do sleep 0.005; done
END
chmod +x /usr/bin/order

# measure GPU MODULE NODE_PARAMETER...
measure() {
	gpu=$1
	shift
	load_kbase "$@"
	run "$gpu-list" gpusnoop list --format jsonl
	record "$gpu" all 'echo round 1 >/proc/kbase_counted' -i 1s
}
measure T60x midgard release=16 product=0x6956 cores=0xf
measure T86x midgard release=16 product=0x860 cores=0xf bus_bits=128
measure G52 mali_kbase release=30 product=0x7402 cores=0x5
measure G78 mali_kbase release=44 product=0x9202 cores=0xb l2_slices=2
measure G610 valhall_kbase csf=1 release=38 product=0xa867 cores=0x50005 l2_slices=4 bus_bits=128
measure G715 valhall_kbase csf=1 release=38 product=0xb802 cores=0x15
measure G720 valhall_kbase csf=1 product=0xc810 cores=0x3
measure G725 valhall_kbase csf=1 product=0xd800 cores=0x3
measure G1-Ultra valhall_kbase csf=1 product=0xe000 cores=0x5 bus_bits=256
record default default 'echo round 1 >/proc/kbase_counted' -i 1s

for interface in vinstr:38 kinstr:50; do
	load_kbase mali_kbase "release=${interface#*:}"
	interface=${interface%:*}
	record "few-$interface" GPU_ACTIVE,FRAG_ACTIVE,EXEC_CORE_ACTIVE,read_bytes true
	record "flood-$interface" JS0_ACTIVE 'order "flood 2"'
	record "unfetched-$interface" JS0_ACTIVE 'order unfetched; order "round 1"'
done
record flagged JS0_ACTIVE 'order flagged; order "round 1"'
record protected JS0_ACTIVE 'order protected; order "round 1"'

load_kbase valhall_kbase csf=1 product=0xa867 denied=1
run denied-list gpusnoop list --format jsonl
run denied-counters gpusnoop stat -e default -- true
run denied-timing gpusnoop stat --format jsonl -- true
load_kbase mali_kbase product=0x9777
run unknown gpusnoop stat -e default -- true

# From here on the two clocks are apart, and drift further by 300 parts in a million.
adjtimex -q -t 11000
sleep 0.2
adjtimex -q -t 10003
work='mali_workload name=game uid=1000 open slot=0 us=2300 rate=7 depth=2 pause=3000 jobs=60 finish &
	mali_workload name=compositor uid=1001 open slot=0 us=700 rate=2 depth=1 pause=6000 jobs=50 finish &
	mali_workload name=inference uid=1002 open slot=1 us=3100 rate=11 depth=1 pause=5000 jobs=40 finish
	wait'
load_kbase mali_kbase release=38
record contend-vinstr default "$work"
load_kbase mali_kbase rival=1
record contend-kinstr default "$work"
load_kbase valhall_kbase csf=1
record contend-csf default "$work"
adjtimex -q -t 10000
