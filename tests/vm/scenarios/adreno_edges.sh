# shellcheck shell=sh
# kgsl's sequences that do not pair up, and its numbers that wrap.
for hwsched in 0 1; do
	load_adreno newest hwsched=$hwsched
	observe "unpaired$hwsched" bpf-tracefs '' 'a-game context=8 marker jobs=1 marker finish sync=3000 jobs=2 finish
		a-compositor context=8 us=5000 depth=20 jobs=10 destroy sleep=50000
		a-inference context=8 jobs=1 finish fault finish'
	observe "dependent$hwsched" bpf '' 'a-game context=8 us=9000 jobs=2 context=8 after=2 us=500 depth=9 jobs=2 finish'
	observe "reused$hwsched" bpf '' 'a-game context=8 jobs=3 finish destroy api=2 context=4 jobs=4 finish
		a-compositor context=8 timestamp=0xfffffffc jobs=2 sync=500 jobs=4 stride=128 jobs=3 finish'
done
load_adreno oldest tick_bits=32
observe ticks32 bpf '' 'a-game ticks=0xfffe0000 context=8 jobs=20 finish ticks=1000 jobs=20 finish'
load_adreno newest
observe suspend bpf '' 'a-game context=8 jobs=20 finish ticks=0x7000000000000 jobs=20 finish sleep=3000000 jobs=20 finish'
load_adreno oldest tick_bits=0 preempts=0 chip_id=0x03000620
observe no-ticks bpf '' adreno-contend

load_adreno newest
echo >/proc/gpu_truth
a-game context=8 us=30000 depth=3 jobs=100000 &
early=$!
sleep 0.1
gpusnoop trace --format jsonl -- a-compositor context=1 jobs=5 finish sleep=200000 >attach.out
kill "$early"
sleep 0.2
cat /proc/gpu_truth >attach.truth

rmmod kgsl_newest
run no-tracepoints gpusnoop stat -d 10ms
