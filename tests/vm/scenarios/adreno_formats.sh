# shellcheck shell=sh
# Real devices' format files, laid over tracepoints that record bytes packed by those files.
load_adreno newest
insmod /modules/blank.ko
for device in /rig/extra/formats/*; do
	fake=/tmp/$(basename "$device")
	cp -r "$device" "$fake"
	for format in "$fake"/events/kgsl/*/format; do
		number=$(cat "$(dirname "$format")/blank")
		sed -i "s/^ID: .*/ID: $(cat "/sys/kernel/tracing/events/blank/blank$number/id")/" "$format"
	done
	run "$(basename "$device")" hiding_btf sh -c "mount --bind $fake /sys/kernel/tracing
		gpusnoop trace --format jsonl -- sh -c 'for record in $fake/records/*; do
			cat \$record >/proc/blank; sleep 0.01; done'"
done
