# shellcheck shell=sh
# Newer kernels refuse to bind to a GPU that they do not know.
load_gpu gpu_id=0x7777
run counters gpusnoop stat -e default --unlock -- true
run timing gpusnoop stat --format jsonl -- game -n 5
run list gpusnoop list
