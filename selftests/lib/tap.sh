# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# TAP for shell tests: "check NAME COMMAND...", and "finish" at the end.
checks=0 failures=0
echo 'TAP version 13'

check() {
	check_name=$1 checks=$((checks + 1))
	shift
	if output=$("$@" 2>&1); then
		echo "ok $checks $check_name"
	else
		echo "$output" | sed 's/^/# /'
		echo "not ok $checks $check_name"
		failures=$((failures + 1))
	fi
}

# near ACTUAL EXPECTED [PARTS]: within one part in 1000, or in PARTS.
near() {
	echo "got $1, expected $2"
	margin=$(($2 / ${3:-1000}))
	[ "$1" -ge $(($2 - margin)) ] && [ "$1" -le $(($2 + margin)) ]
}

finish() {
	echo "1..$checks"
	[ "$failures" = 0 ]
}

# fails_with STATUS TEXT COMMAND...: it exits so, with one line that has TEXT.
fails_with() {
	expected=$1 part=$2
	shift 2
	said=$("$@" 2>&1) && status=0 || status=$?
	echo "$*: status $status: $said"
	[ "$status" = "$expected" ] && [ "$(echo "$said" | wc -l)" = 1 ] && echo "$said" | grep -qF -- "$part"
}

# has TEXT: prints its input, which must have TEXT.
has() { awk -v text="$1" '{ print } index($0, text) { found = 1 } END { exit !found }'; }

# Loads the module afresh, with that driver. The NMI watchdog is on only for shared.
use_driver() {
	[ ! -d /sys/class/pctr ] || rmmod pctr
	{ [ "$1" = shared ] && echo 1 || echo 0; } 2>/dev/null >/proc/sys/kernel/nmi_watchdog
	insmod "$PCTR_MODULE" "driver=$([ "$1" = direct ] && echo direct || echo auto)"
}
