# shellcheck shell=sh
# top in batches.
run windows gpusnoop top --refresh 100ms -e JS0_ACTIVE,L2_EXT_READ_BEATS --unlock --format jsonl -- contend 2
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
run measured gpusnoop top --refresh 100ms -e SP_BUSY_CYCLES --unlock --format jsonl -- adreno-contend
