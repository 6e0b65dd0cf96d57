# shellcheck shell=sh
# A capture from another architecture.
run jobs gpusnoop report /rig/extra/version1.gsnoop --by job --format jsonl
