# shellcheck shell=sh
# The i915 stand-in: as on a stock kernel, with the low-level tracepoints, and with those under GuC.
# shellcheck source=tests/vm/scenarios/stand_in_work.sh
. /rig/scenarios/stand_in_work.sh

load_i915() {
	unload_gpu
	build=$1
	shift
	insmod "/modules/i915_$build.ko" "$@"
}

# The watcher is over before the others start, as it needs a long request to wait for.
mix="echo flip >/proc/gpu_work
	$(work watcher watch) $(work slow 'run 0 1 1 50000 0 p') wait
	$(work game 'run 0 10 3 2000 500 ps') $(work compositor 'run 0 20 1 700 3000 ph')
	$(work lazy 'run 0 5 4 1000 500 -') $(work video 'run 2 10 2 1500 500 pv')
	$(work mover 'run 1 3 1 1000 500 k') wait
	echo flip >/proc/gpu_work"

for kind in stock low_level guc; do
	for source in bpf bpf-tracefs text; do
		if [ $kind-$source = guc-bpf-tracefs ]; then
			continue # the programs are those of low_level
		elif [ $kind = guc ]; then
			load_i915 low_level guc=1
		else
			load_i915 $kind
		fi
		if [ $source = text ]; then
			as_text $kind-text "$mix" 'i915:*' 'dma_fence:*'
		else
			observe $kind $source default "$mix"
		fi
	done
done

load_i915 stock
keep_formats
run table gpusnoop stat -- sh -c "$mix"
run doctor gpusnoop doctor
