# shellcheck shell=sh
# top in batches.
# shellcheck source=tests/vm/scenarios/kbase_helpers.sh
. /rig/scenarios/kbase_helpers.sh

run windows hiding_btf gpusnoop top --refresh 100ms -e JS0_ACTIVE,L2_EXT_READ_BEATS --unlock --format jsonl -- contend 2
run long hiding_btf gpusnoop top --refresh 100ms --by process --format csv -- inference -n 3 -u 350000 -s 1 -q 1
run idle hiding_btf gpusnoop top -n 3 --refresh 200ms --format jsonl

game -n 1000000 -u 20000 -s 01 -q 1 &
game=$!
compositor -n 1000000 -u 400 -q 1 -p 50000 &
compositor=$!
run table hiding_btf gpusnoop -n 2 --refresh 500ms --name game
run piped sh -c 'gpusnoop --refresh 200ms | head -n 1'
kill $game $compositor

# shellcheck disable=SC2016 # the inner shell expands this
run lost hiding_btf gpusnoop top --refresh 200ms --buffer 16K --format jsonl -- sh -c 'sleep 0.7
	kill -STOP $PPID
	game -n 300 -u 2000
	kill -CONT $PPID
	sleep 0.7
	compositor -n 10'

load_adreno newest
run measured hiding_btf gpusnoop top --refresh 100ms -e SP_BUSY_CYCLES --unlock --format jsonl -- adreno-contend

# A CSF GPU. Nothing leaves its slot, so the driver tells of the work only twice a second.
load_kbase valhall_kbase csf=1 product=0xa802
echo 9000000 >/sys/module/mali_work/parameters/idle_us
run csf gpusnoop top --refresh 100ms --format jsonl -- sh -c '
	mali_workload name=game open us=4000 depth=1 pause=4000 jobs=50 finish sleep=400000 \
		us=6000 pause=2000 jobs=50 finish sleep=300000'

load_kbase mali_kbase
run memory hiding_btf gpusnoop top --refresh 100ms --by process -- mali_workload open \
	khz=300000 memory=3000000 jobs=5 finish sleep=350000 memory=1000000 sleep=300000

unload_gpu
insmod /modules/mali_work.ko summaries=1
insmod /modules/periods_only.ko
run periods hiding_btf gpusnoop top -- mali_workload name=game uid=1000 open us=4000 jobs=50 finish
