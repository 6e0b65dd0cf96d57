# shellcheck shell=sh
# Phones take CPUs offline, the first among them. This must be a guest's last scenario.
echo 0 >/sys/devices/system/cpu/cpu0/online
run first gpusnoop stat --source bpf-tracefs --format jsonl -- game -n 10
