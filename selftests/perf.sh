#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Proves the PMU with Linux's own perf, without pctr.
here=$(dirname "$0")
# shellcheck source=selftests/lib/tap.sh
. "$here/tap.sh"

loop=200000000
data=$(mktemp)
trap 'rm -f "$data" "$data.old"' EXIT

# A hybrid CPU has a line for each core type.
total() { awk -F, -v event="$1" '$3 ~ event { sum += $1 } END { printf "%.0f", sum }' "$data"; }

# Linux's NetBurst driver loads each counter with the period before the right
# one. It is right only on a whole CPU, the second time it is asked.
perf_on() {
	cpu=$1 verb=$2
	shift 2
	if [ "${PCTR_CHIP-}" = netburst ]; then
		taskset -c "$cpu" perf "$verb" -C "$cpu" "$@" && taskset -c "$cpu" perf "$verb" -C "$cpu" "$@"
	else
		taskset -c "$cpu" perf "$verb" "$@"
	fi
}

stat_counts() {
	for event in instructions branches; do
		perf_on "$1" stat -x, --no-scale -o "$data" -e $event:u "$here/spin" $loop &&
			near "$(total $event)" $((loop / $([ $event = branches ] && echo 4 || echo 1))) || return
	done
}

record_samples() {
	perf_on "$1" record -q -o "$data" -BN --no-bpf-event --synth=no \
		-e instructions:u -c 2000000 "$here/spin" $loop &&
		near "$(perf report -i "$data" --stats | awk '/SAMPLE/ { print $3; exit }')" 100 50
}

is_refused() { perf stat -e instructions:u true 2>&1 | grep 'not supported'; }

case ${PCTR_CHIP-} in
*none | p5*)
	check perf_finds_no_pmu is_refused
	;;
*)
	check perf_stat_counts stat_counts 0
	check perf_record_samples record_samples 1
	[ "${PCTR_CHIP-}" != alderlake ] || check perf_stat_counts_on_e_cores stat_counts 1
	;;
esac
finish
