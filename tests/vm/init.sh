#!/bin/sh
# The guest's first process: runs each scenario in a folder of its own, then hands the folders back.
/bin/busybox --install -s /bin
export PATH=/usr/bin:/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t tracefs tracefs /sys/kernel/tracing
mount -t tmpfs tmpfs /results
while read -r module; do
	insmod "$module"
done </modules/order
cut -d' ' -f1 /proc/modules >/modules/stock
mount -t 9p -o trans=virtio,msize=262144 host /host

read -r plan </rig/plan
for scenario in $plan; do
	echo "scenario $scenario"
	mkdir "/results/$scenario"
	cd "/results/$scenario" || continue
	dmesg -c >>/results/boot.log
	sh -e -c ". /rig/scenario.sh; [ ! -e /modules/panfrost.ko ] || load_gpu;
		 . /rig/scenarios/$scenario.sh" >scenario.log 2>&1
	echo $? >scenario.status
	dmesg -c >kernel.log
done

cp -r /results/. /host
touch /host/finished
umount /host
poweroff -f
