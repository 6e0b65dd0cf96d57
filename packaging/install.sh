#!/bin/sh
# install.sh install|uninstall PREFIX: installs BINARY, with the completions that HOST_BINARY
# writes. If it is static, STATIC_ROOT is the tree whose libraries are in it.
set -eu
umask 022
prefix=$2
program=$prefix/bin/gpusnoop
manual=$prefix/share/man/man1/gpusnoop.1
bash_completion=$prefix/share/bash-completion/completions/gpusnoop
zsh_completion=$prefix/share/zsh/site-functions/_gpusnoop
documents=$prefix/share/doc/gpusnoop

install_completion() {
	mkdir -p "${2%/*}"
	"$HOST_BINARY" generate "$1" >"$2"
}

install_static_notices() {
	mkdir -p "$1"
	: >"$1/sources.txt"
	for package in libc6-dev libbpf-dev libelf-dev libtraceevent-dev zlib1g-dev; do
		from=$STATIC_ROOT/usr/share/doc/$package
		if [ ! -e "$from/copyright" ]; then
			echo "warning: $from/copyright is missing: add that library's notice to $1" >&2
			continue
		fi
		install -m 644 "$from/copyright" "$1/${package%-dev}.txt"
		gzip -dc "$from/changelog.Debian.gz" |
			sed -n '1s/^\([^ ]*\) (\([^)]*\)).*/\1=\2/p' >>"$1/sources.txt"
	done
	# The notices only refer to it.
	install -m 644 /usr/share/common-licenses/LGPL-2.1 "$1/LGPL-2.1.txt"
}

if [ "$1" = uninstall ]; then
	rm -f "$program" "$manual" "$bash_completion" "$zsh_completion"
	rm -rf "$documents"
	exit
fi

install -D -m 755 "$BINARY" "$program"
install -D -m 644 docs/gpusnoop.1 "$manual"
install_completion bash "$bash_completion"
install_completion zsh "$zsh_completion"
# Laid out as in the source, so that their links hold. A page that is gone must not linger.
rm -rf "$documents"
for file in README.md LICENSE docs/* licenses/*; do
	install -D -m 644 "$file" "$documents/$file"
done
[ -z "$STATIC_ROOT" ] || install_static_notices "$documents/licenses/static"
