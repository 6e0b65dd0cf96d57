# shellcheck shell=sh
# --source ftrace on the stand-ins for the vendors' drivers.
# shellcheck source=tests/vm/scenarios/ftrace_helpers.sh
. /rig/scenarios/ftrace_helpers.sh
# shellcheck source=tests/vm/scenarios/kbase_helpers.sh
. /rig/scenarios/kbase_helpers.sh

for layout in oldest newest; do
	load_adreno $layout
	side_by_side kgsl-$layout adreno-contend
done

atoms='mali_workload name=game uid=1000 open slots=2 us=2000 depth=6 jobs=60 finish sleep=200000 &
mali_workload name=compositor open priority=1 us=600 depth=1 pause=2000 jobs=30 finish sleep=200000 &
wait'
for set in mali_kbase:50 midgard:16; do
	load_kbase "${set%:*}" "release=${set#*:}"
	side_by_side "${set%:*}" "$atoms"
done
load_kbase valhall_kbase csf=1 product=0xa802
echo 9000000 >/sys/module/mali_work/parameters/idle_us
side_by_side csf '
mali_workload name=game uid=1000 open us=6000 depth=1 pause=4000 jobs=40 finish sleep=200000 &
mali_workload name=browser uid=1000 open us=1500 depth=1 pause=9000 jobs=30 finish sleep=200000 &
wait'
