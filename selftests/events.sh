#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# usage: events.sh [TEST]...
# Counts events by name, on the test machine: there each has a steady rate of its
# own, and counts nothing on a counter that it may not use.
here=$(dirname "$0")
# shellcheck source=selftests/lib/tap.sh
. "$here/tap.sh"

spin=$here/spin loop=1000000
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The names that take a counter.
listed() { pctr list --json | tr '{' '\n' | awk -F '"' '$8 ~ /^(alias|perf|vendor)$/ { print $4 }'; }
# A hybrid's CPU 0 is a P-core, and its CPU 1 an E-core.
work="$spin $loop"
[ ! -e /sys/devices/cpu_atom ] || work="$work; taskset -c 1 $work"
taskset -p 1 $$ >/dev/null

# counts EVENTS: prints each count and its name.
counts() {
	pctr stat --rerun -x ';' -o "$scratch/counts" -e "$1" sh -c "$work" &&
		cut -d ';' -f 1,3 "$scratch/counts"
}

# No second hyper-thread contends for slots here.
all_that_is_listed_counts() {
	listed | sed 's/$/:u/' | xargs -n 30 | tr ' ' , >"$scratch/lists"
	while read -r list; do
		counts "$list" || { echo "$list" >&2 && return 1; }
	done <"$scratch/lists" >"$scratch/all"
	echo "$(wc -l <"$scratch/all") counts of $(listed | wc -l) names"
	[ "$(wc -l <"$scratch/all")" -ge "$(listed | wc -l)" ] && [ -s "$scratch/all" ] &&
		! grep -vE '^[1-9][0-9]*;|^0;.*smt_contention' "$scratch/all"
}

# Two at a time fit on any counters, so perf never has to take turns.
a_spread_counts_as_in_perf() {
	tar -xf "$here/newest-perf.tar" -C "$scratch" || return
	step=$(($(listed | wc -l) / ${PCTR_SPREAD:-10}))
	{ listed | awk "NR % $step == 0" && listed | grep -E '^(dTLB-load-misses|LLC-loads|stalled-cycles-frontend)$'; } |
		grep -vxE '(dc|ic)-misses|interrupts|unhalted-cycles|branch-mispredicts' |
		sed 's/$/:u/' | xargs -n 2 | tr ' ' , >"$scratch/lists"
	while read -r list; do
		counts "$list" >"$scratch/ours" &&
			"$scratch/ld-linux-x86-64.so.2" --library-path "$scratch" "$scratch/perf" stat --no-scale -x ';' \
				-o "$scratch/perf.out" -e "$list" sh -c "$work" || return
		grep '^[0-9<]' "$scratch/perf.out" | cut -d ';' -f 1,3 >"$scratch/theirs"
		[ "$(wc -l <"$scratch/ours")" = "$(wc -l <"$scratch/theirs")" ] || { cat "$scratch/ours" "$scratch/theirs" && return 1; }
		while IFS=';' read -r count name; do
			echo "$name"
			near "$count" "$(grep -iF ";$name" "$scratch/theirs" | cut -d ';' -f 1)" 200 || return
		done <"$scratch/ours"
	done <"$scratch/lists"
}

[ $# -gt 0 ] || set -- all_that_is_listed_counts a_spread_counts_as_in_perf
for test; do
	use_driver shared
	echo 0 >/proc/sys/kernel/nmi_watchdog
	check "$test" "$test"
done
finish
