#!/bin/sh
# dist.sh VERSION FOLDER: writes the last commit's source there, with its revision.
set -eu
name=gpusnoop-$1
if [ ! -e .git ]; then
	echo "make dist needs a git checkout, and this is not one: pass on the tarball that it came from" >&2
	exit 1
fi
git diff --quiet HEAD || echo "warning: changes that are not committed are left out" >&2
mkdir -p "$2/dist"
git describe --always >"$2/dist/REVISION"
git archive --prefix="$name/" --add-file="$2/dist/REVISION" -o "$2/$name.tar.gz" HEAD
echo "$2/$name.tar.gz"
