# shellcheck shell=sh
# The manual's recipes for text, on the stand-ins for Utgard and i915.
# shellcheck source=tests/vm/scenarios/recipes_helpers.sh
. /rig/scenarios/recipes_helpers.sh
# shellcheck source=tests/vm/scenarios/stand_in_work.sh
. /rig/scenarios/stand_in_work.sh

mount -t debugfs debugfs /sys/kernel/debug
unload_gpu
insmod /modules/mali_utgard.ko
follow utgard 2 "$(work game 'draw 150 700 2 -') wait"
unload_gpu
insmod /modules/i915_low_level.ko
follow i915 2 "$(work game 'run 0 300 1 700 500 p') wait"
