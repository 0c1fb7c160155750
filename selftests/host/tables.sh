#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every name in Linux's JSON, against what libpctr makes of it. If this fails
# because Debian has a newer Linux, run "make tables".
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"

need jq
json=$("$vm/fetch-perf" source)/tools/perf/pmu-events/arch/x86
compile tables -I"$top/include" "$host/tables.c" "$build/tools/lib/libpctr.a"

older='bonnell|silvermont|knights|nehalem|westmere|bridge,|town,'
sed 1d "$json/mapfile.csv" | grep -vE "$older" | while IFS=, read -r _ _ table _; do
	# shellcheck disable=SC2016 # jq expands it
	find "$json/$table" -name '*.json' ! -name '*metric*' ! -name 'uncore*' -print0 |
		xargs -0 jq -r --arg table "$table" '.[] | select(.EventName) | .Unit //= "cpu" |
		select(.Unit | startswith("cpu")) |
		[$table, .Unit, .EventName] + ([.EventCode, .UMask, .CounterMask, .EdgeDetect, .Invert,
		.AnyThread, .MSRIndex, .MSRValue, .Counter // "-"] | map(. // "0")) | @tsv'
done | ./tables
