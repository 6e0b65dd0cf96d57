# shellcheck shell=sh
# Not a test: how the files in tests/replay/fixtures were made.
tracing=/sys/kernel/tracing
work='game -n 16 -u 6000 -j 30 -r 2 -s 10 -q 3 -c &
	compositor -n 9 -u 400 -j 30 -r 30 -s 001 -q 1 -p 8000 &
	inference -n 12 -u 2200 -j 30 -r 9 -s 110 -q 2; wait'
echo 1 >$tracing/options/record-tgid
echo 0 >$tracing/options/hash-ptr
echo 'gpu_scheduler:* dma_fence:dma_fence_init dma_fence:dma_fence_signaled' >$tracing/set_event
run text sh -c "$work"
echo >$tracing/set_event
cat $tracing/trace >text.txt
sleep 0.2
observe capture bpf default "$work; $work"
