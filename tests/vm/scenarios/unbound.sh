# shellcheck shell=sh
# panfrost is unbound while its counters are read. It oopses as the node is closed.
echo 0 >/proc/sys/kernel/panic_on_oops
# shellcheck disable=SC2016 # the inner shell expands this
run unbound gpusnoop stat --source bpf-tracefs -e default --unlock --format jsonl -o unbound.jsonl -- sh -c '
	game -n 9
	sleep 1.5
	echo panfrost >/sys/bus/platform/drivers/panfrost/unbind
	sleep 1
	dmesg >unbound.before-close
	exit 7'
cat /sys/module/panfrost/parameters/unstable_ioctls >unbound.after
