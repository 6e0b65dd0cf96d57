# shellcheck shell=sh
# kgsl's counter ioctls, then its debugfs profiler.
load_adreno newest
run locked gpusnoop stat -e default -d 10ms
run untouched gpusnoop stat -d 10ms
run no-slot gpusnoop stat -e tse:1,tse:2,tse:3,tse:4,tse:5 --unlock -d 10ms
run no-group gpusnoop stat -e bv_sp:1 --unlock -d 10ms
run all gpusnoop stat -e all --unlock -d 10ms
run list gpusnoop stat -o /dev/null -e default --unlock -- gpusnoop list --format jsonl
run metrics gpusnoop record -e default,uche:5 --unlock -o metrics.gsnoop -- a-game context=8 jobs=3 finish
run list-after gpusnoop list
run estimates gpusnoop trace -e sp:0,uche:8 --unlock --format adreno-pipe -- adreno-contend
run recorded gpusnoop record -e sp:0,uche:8 --unlock -o recorded.gsnoop -- adreno-contend
run slumber gpusnoop stat -e sp:0 --unlock --format jsonl -- sh -c 'a-game context=8 jobs=10 finish sleep=5000
	a-inference context=8 us=20000 jobs=1 sleep=5000 slumber finish sleep=5000
	a-compositor context=8 jobs=10 finish sleep=5000'
echo 23 >/sys/module/standin/parameters/tear_every
run torn gpusnoop stat -e sp:0,uche:8 --unlock --format jsonl -- adreno-contend
for gpu in 'chip_id=0x03000620' 'chip_id=0x04030002' 'chip_id=0x05040001' 'chip_id=0x07000200' \
	'chip_id=0x07030001' 'model=Adreno840v2' 'chip_id=0x45000000'; do
	load_adreno newest "$gpu"
	run "${gpu#*=}" gpusnoop list --format jsonl
done
run unknown-default gpusnoop stat -e default --unlock -d 10ms
run unknown-raw gpusnoop stat -e SP:1 --unlock --format jsonl -- a-game context=8 jobs=3 finish

load_adreno newest hwsched=1 model=Adreno740v2
# The second burst outgrows the first, so a reset between them shows as no fall.
bursts() { echo "a-game context=8 jobs=3 finish sleep=$1 jobs=9 finish"; }
run long-interval gpusnoop stat -e sp:0 -i 2s --unlock --format jsonl -- sh -c "$(bursts 150000)"
run long-idle gpusnoop stat -e sp:0 --unlock --format jsonl -- sh -c "$(bursts 1700000)"
run stopped gpusnoop stat -e sp:0 --unlock --format jsonl -- \
	sh -c "kill -STOP \$PPID; $(bursts 150000); kill -CONT \$PPID"
run binning gpusnoop stat -e default --unlock --format jsonl -- a-game context=8 jobs=3 finish
load_adreno newest model=Adreno710v1 has_binning_pipe=0
run no-binning gpusnoop stat -e default --unlock --format jsonl -- a-game context=8 jobs=3 finish

mount -t debugfs none /sys/kernel/debug || true
profiling=/sys/kernel/debug/kgsl/kgsl-3d0/profiling
load_adreno oldest has_profiler=1 skip_every=7
printf 'gbif:1 cp:2 ' >$profiling/assignments
echo 1 >$profiling/enable
observe profiled bpf sp:0,uche:8 adreno-contend
run profiled-no-slot gpusnoop stat -e tse:1,tse:2,tse:3,tse:4,tse:5 --unlock -d 10ms
cat $profiling/enable $profiling/assignments >settings
run exact gpusnoop trace -e sp:0 --unlock --format adreno-pipe -- a-game api=5 context=8 jobs=20 finish
run sampled gpusnoop stat -e sp:0 --unlock --sampled --format jsonl -- a-game context=8 jobs=20 finish
echo 0 >/sys/module/standin/parameters/skip_every
echo 0 >$profiling/enable
printf 'cp:2 ' >$profiling/assignments # which also empties the pipe
echo 1 >$profiling/enable
run saved a-game api=5 context=8 jobs=20 finish
dd if=$profiling/pipe of=saved.txt bs=65536 count=3

load_adreno oldest has_profiler=1 skip_every=7 tick_bits=0 preempts=0 chip_id=0x03000620
observe ordered bpf sp:0,uche:8 'sleep 0.01; adreno-contend'
load_adreno newest has_profiler=1 hwsched=1
run silent gpusnoop stat -e sp:0 --unlock --format jsonl -- a-game context=8 jobs=20 finish
