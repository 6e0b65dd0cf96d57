# shellcheck shell=sh
# The main job, by each installed copy alone.
rm /usr/bin/gpusnoop
cp -a /rig/extra/*/. /
for program in /usr/bin/gpusnoop /opt/gpusnoop/bin/gpusnoop; do
	run "$(echo $program | cut -d/ -f2)" $program stat -e default,read_bytes --unlock --format jsonl -- contend
done
