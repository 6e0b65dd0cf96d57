#!/bin/sh
# Prints a bpftool that can make skeletons. On Ubuntu the one in PATH is a wrapper that fails
# unless the running kernel is Ubuntu's own, but any kernel's real bpftool will do.
for candidate in bpftool /usr/sbin/bpftool /usr/local/sbin/bpftool /usr/lib/linux-tools/*/bpftool \
	/usr/lib/linux-tools-*/bpftool; do
	if "$candidate" gen help 2>&1 | grep -q skeleton; then
		echo "$candidate"
		exit 0
	fi
done
exit 1
