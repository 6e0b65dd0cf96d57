# shellcheck shell=sh
# shellcheck disable=SC2016 # inner shells expand these
switch=/sys/module/panfrost/parameters/unstable_ioctls
printf 'root:x:0:0::/:/bin/sh\nuser:x:1000:1000::/:/bin/sh\n' >/etc/passwd

run not-root su user -c '/usr/bin/gpusnoop stat -d 10ms'
run no-tracefs unshare -m sh -c 'mount -t tmpfs none /sys/kernel; gpusnoop stat -d 10ms'
run no-btf hiding_btf gpusnoop stat --source bpf -d 10ms
run forced-tracefs gpusnoop stat --source bpf-tracefs --format jsonl -- game -n 3
run no-counter gpusnoop stat -e gpu_activ -- true
run locked gpusnoop stat -e default -- touch ran-while-locked
run busy gpusnoop stat -e default --unlock -- gpusnoop stat -e default -d 10ms
cat $switch >switch-after-run
run signalled gpusnoop stat -e default --unlock --format jsonl -- sh -c 'game -n 5; kill $PPID; exec sleep 9'
cat $switch >switch-after-signal
run closed-pipe sh -c 'set -o pipefail; gpusnoop trace -e default --unlock -- game -n 1000000 | head -n 3'
cat $switch >switch-after-pipe
run status gpusnoop stat --format jsonl -- sh -c 'echo from-command; exit 7'
run no-command gpusnoop stat -- ./absent
run duration gpusnoop stat -d 200ms --format jsonl -- game -n 1000000
run bare gpusnoop stat -d 50ms --format jsonl
run brief gpusnoop stat --format jsonl -- /usr/bin/game -n 1 -u 1 -t worker
run table gpusnoop stat -e default --unlock --bounds -- contend
run trace-table gpusnoop trace -e default --unlock --name compositor -- contend
run csv gpusnoop stat -e js0_active -e Frag_Active --unlock --by process --format csv -o stat.csv -- contend
run list gpusnoop list
rmmod panfrost mali_model
run no-gpu gpusnoop stat -d 10ms
