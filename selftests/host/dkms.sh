#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Installs through DKMS, over an earlier version, for kernels that are not
# running, in a scratch root: Debian's, or the one that $1 names.
# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

installs_and_removes() {
	local release headers
	release=$(<"$cache/kernel/$1/release")
	headers=$(in_kernel_root "$1" realpath "/lib/modules/$release/build")
	local mounts=(--tmpfs /var/lib/dkms --tmpfs /usr/src --tmpfs /usr/lib/modules) tree
	# The scratch mounts leave the cached root as it was.
	for tree in "$cache/kernel/$1"/root/usr/src/linux-{headers,source}-*; do
		[[ ! -d $tree ]] || mounts+=(--ro-bind "$tree" "/usr/src/${tree##*/}")
	done
	in_kernel_root "$1" "${mounts[@]}" sh -exc "
		mkdir /lib/modules/$release
		ln -s $headers /lib/modules/$release/build
		make -C '$top' install-source VERSION=0.0.1
		sed -i '/^PACKAGE_VERSION=/s/=.*/=0.0.1/' /usr/src/pctr-0.0.1/dkms.conf
		dkms add pctr/0.0.1
		make -C '$top' dkms-install KERNEL=$release || { cat /var/lib/dkms/pctr/*/build/make.log; false; }
		if ls -d /var/lib/dkms/pctr/* /usr/src/pctr-* | grep -F 0.0.1; then false; fi
		modinfo -F vermagic /lib/modules/$release/updates/dkms/pctr.ko* | grep -F $release
		make -C '$top' dkms-remove
		! find /lib/modules /usr/src/ /var/lib/dkms -name 'linux-source-*' -prune -o -name 'pctr*' -print | grep ."
}

takes_the_tarball() {
	in_kernel_root newest --tmpfs /var/lib/dkms --tmpfs /usr/src sh -exc "
		make -C '$top' dist TARBALL=/tmp/pctr.tar.gz
		dkms add /tmp/pctr.tar.gz
		cd /var/lib/dkms/pctr/*/source
		for part in Kbuild include module; do diff -r -x '*.o' -x '.*' '$top'/\$part \$part; done"
}

if (($#)); then
	"$vm/fetch-kernel" "$1"
	check "dkms_on_$1" installs_and_removes "$1"
	finish
	exit
fi
"$vm/fetch-kernel" 6.1
"$vm/fetch-kernel" newest
check dkms_takes_the_tarball takes_the_tarball
check dkms_on_6.1 installs_and_removes 6.1
check dkms_on_the_newest_kernel installs_and_removes newest
finish
