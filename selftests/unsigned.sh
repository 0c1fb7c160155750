#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# A module that the kernel rejects, as under Secure Boot. Lockdown cannot be
# undone, so this runs last, and only in the test machine.
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/tap.sh"

[ -n "${PCTR_CHIP-}" ] || { echo '1..0 # SKIP needs the test machine' && exit 4; }

doctor_names_the_key() {
	[ ! -d /sys/class/pctr ] || rmmod pctr
	pctr doctor | has 'dkms status' && echo integrity >/sys/kernel/security/lockdown &&
		! insmod "$PCTR_MODULE" && pctr doctor | has 'mokutil --import'
}

check doctor_names_the_key doctor_names_the_key
finish
