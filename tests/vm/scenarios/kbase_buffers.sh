# shellcheck shell=sh
# The node's answers when it is shaped as the real driver was for each recording.
save() {
	mkdir -p "$1"
	recording=$1
	shift
	unload_gpu
	insmod /modules/kbase_node.ko padded=1 "$@"
	requests=/rig/extra/${recording%/*}/setup-request
	(cd "$recording" &&
		kbase_buffers_workload "${recording#*/}" "$requests.bin" "$requests-partial.bin" >version)
}
save r44p1-jm/vinstr release=44 cores=0x7fff
save r44p1-jm/kinstr release=44 cores=0x7fff
save r50p0-jm/kinstr cores=0x7fff
save r50p0-csf/kinstr csf=1 cores=0x3ff
