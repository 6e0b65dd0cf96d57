# shellcheck shell=sh
# The manual's recipes for phones, on the stand-ins for kgsl and kbase.
# shellcheck source=tests/vm/scenarios/recipes_helpers.sh
. /rig/scenarios/recipes_helpers.sh
# shellcheck source=tests/vm/scenarios/kbase_helpers.sh
. /rig/scenarios/kbase_helpers.sh

mkdir -p /dev/pts /data/local/tmp android/build/arm64
mount -t devpts none /dev/pts
cp /usr/bin/gpusnoop android/build/arm64
ln -s adreno_workload /usr/bin/com.example.game
ln -sf adreno_workload /usr/bin/game

load_adreno newest
follow android 9 'com.example.game context=8 jobs=300 finish sleep=500000'
rm -r android/build
run streamed adb exec-out su -c 'gpusnoop record -d 1s -o -'
follow adreno 2 'game context=8 jobs=300 finish'
load_kbase mali_kbase release=50
follow kbase 2 'mali_workload name=game open us=1000 depth=2 jobs=300 finish'
