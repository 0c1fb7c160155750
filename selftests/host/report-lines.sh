#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# pctr report on saved lines of debugfs "samples": clean, as editors save them, and wrong.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

need binutils jq
compile 'my split' -O2 "$top/selftests/split.c"
sample_lines 'my split' >clean

folds_to() { pctr report -i "$1" --folded | sort | diff - <(printf '%s\n' "${@:2}"); }
is_whole() { folds_to "$1" 'a b;main;sixty 2000' 'a b;main;ten;ksys_read 1000'; }
saved_with() { sed "$1" clean >saved && is_whole saved; }
refused() { sed "$2" clean >wrong && fails_with 1 "$1" pctr report -i wrong; }

losses_are_kept() { pctr report -i clean --json | jq -e '.lost == 7 and .throttled == 1'; }

a_cut_line_is_left_out_and_told() {
	head -n 2 clean | head -c -20 >short &&
		pctr report -i short --json | jq -e '.events[0].samples == 1 and (.gaps | length) == 1'
}

lines_of_0_2_0_have_their_kernel_symbols() {
	sed 's/ comm=.*//' clean >old && pctr report -i old --sort symbol | grep -E '33.33% .* ksys_read'
}

another_build_gives_no_names() {
	sed -E 's/[0-9a-f]{40}/0123456789012345678901234567890123456789/g' clean >other &&
		pctr report -i other >out && has 'my split' <out && ! has sixty <out
}

check clean is_whole clean
check crlf saved_with 's/$/\r/'
check byte_order_mark saved_with '1s/^/\xef\xbb\xbf/'
check blank_lines saved_with G
check tabs saved_with 's/ /\t/g'
check later_keys_and_types saved_with 's/ pid=/ new=1&/; 2a type=new'
check no_pid refused 'wrong:2: it has no pid=' '2s/ pid=[0-9]*//'
check bad_number refused '"1e3" in period=' '1s/period=1000/period=1e3/'
check bad_file refused 'files= has no file 5' '1s/frames=0/frames=5/'
check other_text refused 'wrong:2: it has no type=' '1a hello'
for test in losses_are_kept a_cut_line_is_left_out_and_told lines_of_0_2_0_have_their_kernel_symbols \
	another_build_gives_no_names; do
	check $test $test
done
finish
