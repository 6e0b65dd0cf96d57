# shellcheck shell=sh
# The main job: three processes on both slots.
for source in bpf bpf-tracefs; do
	run "stat-$source" with "$source" gpusnoop stat -e default --unlock --format jsonl -- sh -c "contend
		bpftool map dump name gs_contexts >stat-$source.contexts
		bpftool map dump name gs_stats >stat-$source.stats"
	observe jobs "$source" default contend
done
