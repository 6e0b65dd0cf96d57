# shellcheck shell=sh
# What the scenarios of pin, top and doctor share.
PATH=$PATH:/rig/extra

as_nobody() {
	echo 'nobody:x:65534:65534::/tmp:/bin/sh' >/etc/passwd
	su nobody -c "$*"
}

# eventually COMMAND...: until it succeeds, for at most half a minute.
eventually() {
	tries=0
	until "$@"; do
		tries=$((tries + 1))
		[ "$tries" -lt 150 ] || return 1
		sleep 0.2
	done
}
