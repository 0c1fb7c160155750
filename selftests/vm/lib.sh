# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the test machine's scripts: paths, packages and Debian's archive.
set -euo pipefail

vm=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
top=$(realpath "$vm/../..")
# shellcheck disable=SC2034 # used by the scripts that source this one
build=$top/build
cache=${PCTR_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pctr}
mkdir -p "$cache"
sudo=()
((EUID == 0)) || sudo=(sudo)

say() { echo "==> $*" >&2; }
die() { echo "${0##*/}: $*" >&2; exit 1; }

# Holds a named lock until the script ends.
lock() {
	local fd
	exec {fd}>"$cache/$1.lock"
	flock "$fd"
}

# Runs a noisy command, and shows its output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) && return
	tail -n 60 <<<"$output" >&2
	die "failed: $*"
}

# Installs whichever of the named packages this machine lacks.
need() {
	local package missing=()
	for package; do
		[[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>&1) = installed ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	say "Installing ${missing[*]}"
	quietly flock "$cache/need.lock" "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
		sh -c 'apt-get update; apt-get install -y --no-install-recommends "$@"' sh "${missing[@]}"
}

# mirror LABEL: the archive, if any, that this machine's apt uses under that label.
mirror() {
	# A new machine has no package lists, and apt shows no archive without them.
	apt-get indextargets | grep -c . >/dev/null || quietly "${sudo[@]}" apt-get update
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sort -u | sed -n 1p
}

main_mirror() {
	echo "${DEBIAN_MIRROR:-$(mirror Debian)}" | grep . ||
		die "apt knows no archive of Debian's; set DEBIAN_MIRROR"
}

# open_suite SUITE [ARCHITECTURE]
# Sets $apt to an apt-get that sees one suite and an empty machine. Each call
# locks for itself, so the caller may go on to run scripts that open the suite.
open_suite() {
	local suite=$1 arch=${2:-amd64} main security
	local state=$cache/apt/$suite-$arch
	local key="[arch=$arch signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"

	need debian-archive-keyring
	main=$(main_mirror)
	security=${DEBIAN_SECURITY_MIRROR:-$(mirror Debian-Security)}
	# debootstrap lists no security archive. Mirrors keep it beside the main one.
	security=${security:-${main%/}-security}
	mkdir -p "$state"/{lists,archives}/partial
	{
		echo "deb $key $main ${suite%-backports} main"
		echo "deb $key $security ${suite%-backports}-security main"
		case $suite in
		*-backports) echo "deb $key $main $suite main" ;;
		*) echo "deb-src $key $main $suite main" ;;
		esac
	} | flock "$state.lock" tee "$state/sources.list" >/dev/null
	apt=(flock "$state.lock" apt-get
		-o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null
		-o "Dir::State::Lists=$state/lists" -o Dir::State::status=/dev/null
		-o "Dir::Cache=$state" -o Debug::NoLocking=1 -o APT::Install-Recommends=0
		-o "APT::Architecture=$arch" -o "APT::Architectures=$arch")
	[[ $suite != *-backports ]] || apt+=(-t "$suite")
	quietly "${apt[@]}" update
}

# Debian counts these as essential, so no package depends on them.
# shellcheck disable=SC2034
base_tools=(bash dash coreutils diffutils findutils grep gzip mawk sed tar util-linux xz-utils)

# What building tools/ takes, and what the guest runs besides.
# shellcheck disable=SC2034
build_packages=(gcc make libc6-dev pkgconf libpfm4-dev libjansson-dev libglib2.0-dev libdw-dev
	libiberty-dev libncurses-dev libzstd-dev)
# shellcheck disable=SC2034
guest_packages=(busybox-static linux-perf libpfm4 ncurses-base)

# Unpacks packages and all that they depend on into a directory.
unpack() {
	local root=$1 debs=$1.debs
	shift
	mkdir -p "$debs/partial" "$root"/usr/{bin,sbin,lib,lib64}
	ln -sf usr/{bin,sbin,lib,lib64} "$root"
	quietly "${apt[@]}" -o "Dir::Cache::Archives=$debs" install -y --download-only "$@"
	# shellcheck disable=SC2016 # the inner shell expands them
	find "$debs" -name '*.deb' -print0 | xargs -0 -n 1 -P "$(nproc)" sh -c \
		'dpkg-deb --fsys-tarfile "$2" | tar -x --keep-directory-symlink -C "$1"' sh "$root"
	rm -r "$debs"
	ln -sf mawk "$root/usr/bin/awk"
	ln -sf gcc "$root/usr/bin/cc"
}

# For every guest. An unknown NMI or a warning stops it, so neither can scroll by.
# The model's TSC counts nanoseconds.
# shellcheck disable=SC2034
kernel_options="console=ttyS0 loglevel=5 panic=-1 panic_on_warn=1 oops=panic unknown_nmi_panic \
tsc=reliable tsc_early_khz=1000000 no_timer_check cryptomgr.notests"

# Prints a directory as an initramfs.
archive() { (cd "$1" && find . | cpio -o -H newc -R 0:0 --quiet); }

# Runs a command among a kernel's own headers and compiler; see fetch-kernel.
in_kernel_root() {
	local root=$cache/kernel/$1/root
	shift
	bwrap --bind "$root" / --dev /dev --proc /proc --tmpfs /tmp --bind "$top" "$top" \
		--clearenv --setenv PATH /usr/sbin:/usr/bin --setenv KBUILD_BUILD_USER pctr \
		"$@"
}
