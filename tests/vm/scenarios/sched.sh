# shellcheck shell=sh
# Drivers on the DRM scheduler, several at once, under both sources and as text.
# shellcheck source=tests/vm/scenarios/sched_helpers.sh
. /rig/scenarios/sched_helpers.sh
tracing=/sys/kernel/tracing
ln -sf sched_workload /usr/bin/s-game
ln -sf sched_workload /usr/bin/s-other
node=/dev/dri/renderD

# pair NUMBER 'RING...' 'RING...': two processes on a node, in the background.
pair() {
	echo "s-game -q 12 $node$1 $2 & s-other -q 2 -u 1700 -r 5 $node$1 $3 &"
}

everywhere() {
	observe "$1" bpf '' "$2 wait"
	observe "$1" bpf-tracefs '' "$2 wait"
	echo >$tracing/trace
	echo 'gpu_scheduler:* dma_fence:* drm_msm_gpu:*' >$tracing/set_event
	run "$1-text" sh -c "$2 wait"
	echo >$tracing/set_event
	cat $tracing/trace >"$1.txt"
	run "$1-list" gpusnoop list --format jsonl
}

echo 4096 >$tracing/buffer_size_kb
echo 1 >$tracing/options/record-tgid
echo 0 >$tracing/options/hash-ptr

load_gpus lima,msm-display,msm,panthor,amdgpu,xe
insmod /modules/msm_events.ko
keep_msm_formats
everywhere boards "$(pair 128 'gp pp' 'gp pp') $(pair 130 ring1 ring1)
	$(pair 131 'panthor-vm-bind panthor-queue' panthor-queue)
	$(pair 132 'sdma0 gfx_0.0.0' gfx_0.0.0) s-game -n 8 ${node}132 comp_1.0.0 &
	$(pair 133 'bcs3 rcs17' rcs17)"
observe preempted bpf '' "$(pair 130 ring1 ring0) wait"
for source in bpf bpf-tracefs; do
	observe fault "$source" '' "s-game -n 6 -q 1 -f 3 ${node}128 gp pp"
done

observe counters bpf default "$(pair 130 ring0 ring0) wait"
run idle-counters gpusnoop stat -e SP_BUSY_CYCLES -i 100us --format jsonl -- \
	sh -c "sleep 0.3; s-game -n 4 ${node}130 ring0"
run too-many gpusnoop stat -e vsc:0,vsc:1,vsc:2 -- true
run two-readers gpusnoop stat -e default -- gpusnoop stat -e default -- true
echo 0 >/sys/module/sched_standin/parameters/counters
run no-counters gpusnoop stat -e default -- true

# panthor's own counts, also of a process that was at work before the trace.
echo 3 >/sys/class/drm/renderD131/device/profiling
observe profiled bpf '' "s-game -l 400 ${node}131 panthor-queue &
	s-other -l 400 -u 1700 ${node}131 panthor-queue; wait"
s-game -n 100000 -q 1 ${node}131 panthor-queue &
running=$!
until grep -qs 'drm-engine-panthor:.[0-9]\{10\}' /proc/$running/fdinfo/*; do
	sleep 0.1
done
run midway gpusnoop stat -d 500ms --by process --format jsonl
kill $running
wait $running || true
run closed gpusnoop stat --format jsonl -- s-game -n 300 ${node}131 panthor-queue

load_gpus v3d,etnaviv,unheard-of
insmod /modules/msm_events.ko
everywhere others "$(pair 128 'v3d_cpu v3d_bin v3d_render' 'v3d_bin v3d_render')
	$(pair 129 '38008000.gpu 38000000.gpu' 38000000.gpu) $(pair 130 main main)"

load_gpus lima,second-lima
for source in bpf bpf-tracefs; do
	observe twins "$source" '' "$(pair 128 'gp pp' pp) $(pair 129 gp gp) wait"
done

load_gpus old-msm
insmod /modules/msm_events.ko
for source in bpf bpf-tracefs; do
	observe old-msm "$source" '' "$(pair 128 ring0 ring0) wait"
done

load_gpus msm-display
run display gpusnoop list
