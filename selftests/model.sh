#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Proves the test machine's clock, RAPL and top-down events with Linux's own
# drivers, without pctr.
here=$(dirname "$0")
# shellcheck source=selftests/lib/tap.sh
. "$here/tap.sh"

loop=40000000

frequencies_are_given() {
	dmesg | has 'TSC deadline timer available' >/dev/null &&
		dmesg | grep 'tsc: Detected 1000.000 MHz'
}

# perf ends its line with the time for which the event ran, in nanoseconds.
draws_watts() {
	packages=$(sort -u /sys/devices/system/cpu/cpu*/topology/physical_package_id | wc -l)
	near "$(perf stat -x, -a -e "power/$1/" sleep 1 2>&1 |
		awk -F, -v n="$packages" '{ printf "%.0f", 1e12 * $1 * n / $4 }')" $(($2 * packages * 1000)) 10
}

# holds CPU EVENTS CONDITION: the events' counts are $1, $2, ... in awk's condition.
holds() {
	taskset -c "$1" perf stat -x, -e "{$2}:u" "$here/spin" $loop 2>&1 | cut -d, -f1 | xargs |
		awk "function same(a, b) { return b > 0 && a > 0.99 * b && a < 1.01 * b }
			{ print; ok = $3 } END { exit !ok }"
}

# shellcheck disable=SC2016 # awk expands them
golden_cove() {
	check metrics_make_a_whole holds 0 \
		"$1/slots/,$1/topdown-retiring/,$1/topdown-bad-spec/,$1/topdown-fe-bound/,$1/topdown-be-bound/" \
		"same(\$2 + \$3 + \$4 + \$5, \$1) && same(\$1, 13.5 * $loop)"
	check metrics_agree_with_events holds 0 \
		"$1/slots/,$1/topdown-be-bound/,$1/topdown-mem-bound/,$1/r02a4/,$1/r10a4/" \
		'same($2, $4) && same($3, $5)'
	check events_make_a_whole holds 0 "$1/r01a4/,$1/r02c2/,$1/r04a4/,$1/r019c/,$1/r10ad/,$1/r02a4/" \
		'same($2 + $3 + $4 - $5 + $6, $1)'
}

check frequencies_are_given frequencies_are_given
insmod /modules/rapl.ko
# The groups below need every counter.
echo 0 >/proc/sys/kernel/nmi_watchdog
check the_package_draws_its_power draws_watts energy-pkg 40
# shellcheck disable=SC2016 # awk expands them
case $PCTR_CHIP in
skylake)
	check the_cores_draw_their_power draws_watts energy-cores 25
	check events_give_the_same_shares holds 0 r003c,r02c2,r010e,r010d,r019c \
		'same(($3 - $2 + 4 * $4) / (4 * $1), 1 / 32) && same($5 / (4 * $1), 13 / 72)'
	;;
sapphire)
	check the_memory_draws_its_power draws_watts energy-ram 5
	golden_cove cpu
	;;
alderlake)
	golden_cove cpu_core
	check e_cores_make_a_whole holds 1 cpu_atom/r003c/,cpu_atom/r00c2/,cpu_atom/r0073/,cpu_atom/r0071/,cpu_atom/r0074/ \
		'same($2 + $3 + $4 + $5, 5 * $1)'
	;;
zen5)
	check events_make_a_whole holds 0 r0076,r07aa,r1000001a0,r100001ea0,r1000060a0 \
		'same($2 + $3 + $4 + $5, 8 * $1)'
	;;
esac
rmmod rapl
echo 1 >/proc/sys/kernel/nmi_watchdog
finish
