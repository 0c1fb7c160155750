# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# TAP for shell tests: "check NAME COMMAND...", and "finish" at the end.
checks=0 failures=0
echo 'TAP version 13'

check() {
	name=$1 checks=$((checks + 1))
	shift
	if output=$("$@" 2>&1); then
		echo "ok $checks $name"
	else
		echo "$output" | sed 's/^/# /'
		echo "not ok $checks $name"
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
