# shellcheck shell=bash
# Downloads Debian packages into the cache with an apt state of its own: no root, nothing installed.

export CACHE=${GPUSNOOP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/gpusnoop}

# The mirror that this machine's apt uses for the named release.
debian_mirror() {
	# shellcheck disable=SC2016 # apt expands the $(...) fields
	apt-get indextargets --format '$(CODENAME) $(REPO_URI)' | awk -v release="$1" '
		$1 == release && !found { print $2; found = 1 }
		END { exit !found }' || {
		echo "apt knows no mirror for Debian $1: run 'apt-get update' on Debian 12" >&2
		return 1
	}
}

# debian_open STATE_DIR SUITE ARCH: points debian_apt and debian_query at that suite.
debian_open() {
	local state=$1 suite=$2 arch=$3 main
	local key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

	main=$(debian_mirror bookworm)
	mkdir -p "$state"/{lists/partial,cache/archives/partial,empty}
	: >"$state/status"
	{
		echo "deb $key $main $suite main"
		case $suite in
		bookworm) echo "deb $key $(debian_mirror bookworm-security) bookworm-security main" ;;
		trixie) echo "deb $key $main trixie-backports main" ;;
		esac
	} >"$state/sources.list"
	DEBIAN_STATE=$state
	DEBIAN_OPTIONS=(
		-o "APT::Architecture=$arch" -o "APT::Architectures::=$arch"
		-o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status"
		-o "Dir::Cache=$state/cache" -o "Dir::Etc::SourceList=$state/sources.list"
		-o "Dir::Etc::SourceParts=$state/empty" -o "Dir::Etc::PreferencesParts=$state/empty"
		# Container images switch this cache off, and each query then parses the lists anew.
		-o Dir::Cache::pkgcache=pkgcache.bin -o Acquire::Languages=none
		-o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1 -o Acquire::Retries=3
	)
	debian_apt update
}

debian_apt() { apt-get -qq "${DEBIAN_OPTIONS[@]}" "$@"; }

debian_query() { apt-cache "${DEBIAN_OPTIONS[@]}" "$@"; }

debian_unpack_downloads() {
	local deb
	for deb in "$DEBIAN_STATE"/cache/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$1" --keep-directory-symlink
		rm "$deb"
	done
}

# debian_unpack DIR PACKAGE...: just those packages.
debian_unpack() {
	local into=$1
	shift
	(cd "$DEBIAN_STATE/cache/archives" && debian_apt download "$@")
	debian_unpack_downloads "$into"
}

# debian_unpack_with_dependencies DIR PACKAGE...
debian_unpack_with_dependencies() {
	local into=$1
	shift
	debian_apt install -y --download-only --no-install-recommends "$@"
	debian_unpack_downloads "$into"
}

# An empty tree with /usr merged, as Debian's packages expect.
debian_make_root() {
	local folder
	for folder in bin sbin lib lib64; do
		mkdir -p "$1/usr/$folder"
		ln -sfn "usr/$folder" "$1/$folder"
	done
	mkdir -p "$1"/{proc,sys,dev,tmp}
}
