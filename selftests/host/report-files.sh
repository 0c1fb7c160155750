#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# pctr report on each form that perf's recordings take, and on files that are elsewhere.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

need linux-perf binutils jq libdebuginfod1 "${build_packages[@]}"
loop=100000000
compile split -O2 -fno-omit-frame-pointer "$top/selftests/split.c"
compile shapes -O2 "$top/selftests/shapes.c"
read -ra flags < <(pkg-config --cflags --libs glib-2.0 libzstd)
compile report-rewrite -I"$top/tools/pctr" "$host/report-rewrite.c" "${flags[@]}"
export HOME=$scratch DEBUGINFOD_URLS=''

record() { perf_record "$1" -e cpu-clock:u -c 200000 "${@:2}" ./split $loop fork; }

# Each event's sum for each of the three functions.
agrees() {
	pctr report -i "$1" --json --sort symbol --symbol sixty --symbol thirty --symbol ten |
		jq -r '.events[] | .event as $e | .rows[] | "\($e): \(.symbol) \(.self)"' | sort >ours
	perf script -i "${2:-$1}" -G -F event,period,ip,sym | awk '$NF ~ /^(sixty|thirty|ten)$/ { n[$2 " " $NF] += $1 }
		END { for (k in n) printf "%s %.0f\n", k, n[k] }' | sort >theirs
	cat ours && [[ -s ours ]] && diff ours theirs
}
file_agrees() { record perf.data "$@" && agrees perf.data; }
pipe_agrees() { record - "$@" | tee piped | pctr report -i - | has sixty && agrees piped; }
counts_agree() {
	perf_record perf.data -e '{cpu-clock,task-clock}:uS' -c 200000 ./split $loop &&
		agrees perf.data && has task-clock <ours
}
a_directory_agrees() {
	record threads --threads "$@" && agrees threads && fails_with 1 'name its directory' pctr report -i threads/data
}

a_cut_pipe_has_a_gap() {
	record - >piped && head -c $(($(stat -c %s piped) * 3 / 4 | 1)) piped | pctr report -i - --json |
		jq -e '.events[0].samples > 0 and (.gaps[0] | test("not closed"))'
}

# These need a newer perf or a PMU, so a plain recording is rewritten to have them.
rewritten() {
	record - -g >plain && ./report-rewrite "$1" <plain >rewritten && ! cmp -s plain rewritten &&
		pctr report -i plain --folded --object split >theirs && has all_three <theirs &&
		pctr report -i rewritten --folded --object split | diff - theirs
}
perf_agrees_on_branches() { rewritten branches && agrees rewritten; }

# A guest's addresses mean nothing in the host's files.
guest_samples_are_marked() {
	record - >plain && ./report-rewrite guest <plain >perf.data &&
		pctr report --sort object,symbol | grep -E '^100.00% +[0-9]+ +\[guest\] +\[guest\]$'
}

broken_compression_is_refused() {
	record - >plain && ./report-rewrite broken <plain >perf.data && fails_with 1 'cannot be unpacked' pctr report
}

# The limit is of CPU time. It takes a tenth of that, and a search of every mapping several times more.
many_mappings_are_not_all_searched() {
	perf_record perf.data -m 4096 -e cpu-clock:u -c 20000 -g ./shapes maps 30000 flips 250000 &&
		(ulimit -t 2 && pctr report) | has leaf
}

perfs_own_copy_has_names() {
	cp split gone && perf record -q -o perf.data --no-bpf-event -e cpu-clock:u ./gone $loop && rm gone && pctr report | has sixty
}

# The client takes a directory in place of a server.
debuginfod_has_names() {
	local place url=file://$scratch/served
	compile program -O2 -fno-inline "$top/selftests/split.c" && strip -o stripped program &&
		perf_record perf.data -e cpu-clock:u ./stripped $loop && ! pctr report | has sixty || return
	place=served/buildid/$(readelf -n stripped | awk '/Build ID/ { print $3 }')
	mkdir -p "$place" && mv program "$place/debuginfo" &&
		DEBUGINFOD_URLS=$url pctr report --lines | has split.c: && mv stripped "$place/executable" &&
		DEBUGINFOD_URLS=$url pctr report | has sixty
}

check compressed file_agrees -z -g
check piped pipe_agrees
check piped.two_events_with_stacks pipe_agrees -e task-clock:u --call-graph dwarf
check piped.compressed pipe_agrees -z
check more_fields file_agrees -d -W -R --intr-regs --sample-cpu --call-graph dwarf
check a_directory_agrees.compressed a_directory_agrees -z
for form in compressed2 deferred lbr; do
	check $form rewritten $form
done
for test in counts_agree a_directory_agrees a_cut_pipe_has_a_gap perf_agrees_on_branches \
	broken_compression_is_refused many_mappings_are_not_all_searched \
	guest_samples_are_marked perfs_own_copy_has_names debuginfod_has_names; do
	check $test $test
done
finish
