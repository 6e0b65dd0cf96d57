# shellcheck shell=sh
# The stand-in for the Mali-400's driver.
# shellcheck source=tests/vm/scenarios/stand_in_work.sh
. /rig/scenarios/stand_in_work.sh

unload_gpu
insmod /modules/mali_utgard.ko
mali=/sys/kernel/debug/mali
mix="$(work game 'draw 10 2000 6 hs') $(work launcher 'draw 15 700 2 s1')
	$(work quiet 'draw 5 900 1 -') $(work profiler 'draw 5 500 4 o') wait"

settings() {
	cat $mali/profiling/*/counter_src? $mali/l2/*/counter_src? $mali/userspace_settings/* | xargs
}

run no-debugfs gpusnoop stat -e default -- true
mount -t debugfs debugfs /sys/kernel/debug
settings >before.settings
for source in bpf bpf-tracefs; do
	observe mix $source default,FP2_ACTIVE_CYCLES "$mix"
	run software-$source with $source gpusnoop stat --unlock --format jsonl --samples \
		-e EGL_BLIT_TIME,GLES_UPLOAD_TEXTURE_TIME,GLES_LOOP_LINES_COUNT -- sh -c "$mix"
done
run unreported gpusnoop stat --unlock --format jsonl -e EGL_BLIT_TIME -d 10ms
run caches gpusnoop stat --format jsonl -e L2_MASTER_WORDS_READ -- sh -c "$mix"
as_text mix-text "$mix" 'mali:*'
run list gpusnoop list
run locked gpusnoop stat -e VP_ACTIVE_CYCLES,EGL_BLIT_TIME -- true
run third gpusnoop stat -e default,VP_BUS_WORDS_READ -- true
settings >after.settings

echo 9 >$mali/profiling/pp/counter_src0
run taken gpusnoop stat -e default -- true
run borrowed gpusnoop stat -e default --unlock -- true
settings >borrowed.settings
umount /sys/kernel/debug
