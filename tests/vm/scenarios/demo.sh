# shellcheck shell=sh
run demo gpusnoop stat -e default --unlock -- contend
