#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# From a function to its cause: callers, callees, threads, inlining, annotate and diff.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

need linux-perf binutils jq libxml2-utils bsdutils
loop=200000000
cat >work.c <<'PROGRAM'
#include <stdlib.h>
#define SPIN(n) __asm__ volatile("1: dec %0; jnz 1b" : "+r"(n))
static inline __attribute__((always_inline)) void inner(long n) {
	SPIN(n); /* <b>inner's</b> line */
}
static inline __attribute__((always_inline)) void outer(long n) {
	inner(n);
}
__attribute__((noipa)) void shared(long n) {
	outer(n * 3);
	SPIN(n);
}
__attribute__((noipa)) void first(long n) { shared(n); __asm__ volatile(""); }
__attribute__((noipa)) void second(long n) { shared(n); SPIN(n); }
int main(int argc, char **argv) { first(atol(argv[1])); second(atol(argv[2])); return 0; }
PROGRAM
compile work -O2 work.c
compile split -O2 -fno-omit-frame-pointer "$top/selftests/split.c"

record() { perf_record "$1" -e cpu-clock:u -c 200000 -m 2048 --call-graph dwarf,2048 "${@:2}"; }
record perf.data ./work 30000000 10000000
record other.data ./work 10000000 60000000
# sum PATTERN [FILE]: of the stacks that match, as perf unwinds them, innermost first.
sum() {
	perf script -i "${2:-perf.data}" --no-inline -F ip,sym | awk -v pattern="$1" '
		NF { stack = stack $2 ";"; next } { n += stack ~ pattern; stack = "" } END { print n * 200000 }'
}
is() { echo "got \"$1\", expected \"$2\"" && [[ $1 = "$2" && $1 != 0 ]]; }

callers_add_up() {
	pctr report --callers shared --json >out || return
	for caller in first second; do
		is "$(jq ".events[0].rows[0].callers[] | select(.symbol == \"$caller\").total" out)" \
			"$(sum "^shared;$caller;")" || return
	done
	pctr report --callers shared | grep -E '^ *[0-9.]+%      main$'
}

callees_add_up() {
	pctr report --callees second --json >out &&
		is "$(jq '.events[0].rows[0].total' out)" "$(sum 'second;')" &&
		is "$(jq '.events[0].rows[0].callees[] | select(.symbol == "shared").total' out)" "$(sum '^shared;second;')" &&
		fails_with 1 'no stack has' pctr report --callees nothing
}

threads_agree() {
	perf_record threads.data -e cpu-clock:u ./split $loop threads || return
	pctr report -i threads.data --json --sort thread | jq -r '.events[0].rows[] | "\(.samples) \(.thread)"' | sort >ours
	perf script -i threads.data -F tid | sort | uniq -c | awk '{ print $1, $2 }' | sort | diff - ours &&
		[[ $(wc -l <ours) = 3 ]] && read -r samples thread <ours &&
		is "$(pctr report -i threads.data --json --thread "$thread" | jq '[.events[0].rows[].samples] | add')" "$samples" &&
		fails_with 1 'no call stacks' pctr report -i threads.data --callers sixty
}

inlined_functions_are_in_stacks() {
	pctr report --folded | has ';first;shared;outer (inlined);inner (inlined) ' &&
		! pctr report --folded --no-inline | has inlined && ! pctr report | has inlined &&
		pctr report --inline --lines >out && grep -E 'inner \(inlined\) +\S*work.c:4$' out &&
		grep -E 'outer \(inlined\) +\S*work.c:7$' out && grep -E ' shared +\S*work.c:10$' out
}

perfs_options_are_accepted() {
	pctr report --stdio --no-children -n -g none >ours && ! has total <ours && sed -n 3p ours | has shared &&
		pctr report --no-children --call-graph=graph,0.5,caller | diff - ours &&
		pctr report --children -g --stdio | diff - <(pctr report --total)
}

rows_fit_the_terminal() {
	objcopy --redefine-sym "sixty=a_$(printf 'véry_%.0s' {1..30})long_name" split a-program-with-a-long-file-name &&
		perf_record long.data -e cpu-clock:u -g ./a-program-with-a-long-file-name $loop || return
	for command in report 'report --lines' 'report --callees main' annotate; do
		script -qec "stty cols 70 rows 24; pctr $command -i long.data" /dev/null </dev/null | tr -d '\r' | grep -v '^#' >out
		has % <out && [[ $(LC_ALL=C.UTF-8 wc -L <out) -le 70 ]] || return
	done
	pctr report -i long.data | has long_name
}

annotate_agrees_on_each_instruction() {
	pctr annotate --json shared | jq -r '.functions[0].instructions |
		(.[0].address) as $start | .[] | select(.samples > 0) | "\($start) \(.address) \(.samples)"' |
		while read -r start address samples; do printf 'shared+0x%x %s\n' $((address - start)) "$samples"; done | sort >ours
	perf script -G -F ip,sym,symoff | awk '$2 ~ /^shared/ { n[$2]++ } END { for (k in n) print k, n[k] }' | sort | diff - ours &&
		[[ -s ours ]]
}

annotate_shows_lines_and_code() {
	pctr annotate >out && sed -n 1p out | has '# shared in work' &&
		sed -n 3p out | has "work.c:4  SPIN(n); /* <b>inner's</b> line */" && sed -n 4p out | has work.c:11 &&
		grep -E '^ *[0-9.]+% +[0-9]+ +[0-9a-f]+:  (dec|jne) ' out &&
		fails_with 1 'no sample is in a function' pctr annotate nothing &&
		fails_with 1 'needs objdump' env PATH="$build/tools/bin" pctr annotate
}

annotate_leaves_an_edited_source_out() {
	touch -d tomorrow work.c && pctr annotate >out 2>errors && has 'has changed' <errors && ! has SPIN <out
}

diff_gives_both_sides() {
	pctr diff --json perf.data other.data | jq '.rows[] | select(.symbol == "second")' >out &&
		is "$(jq .before out)" "$(sum '^second;')" && is "$(jq .after out)" "$(sum '^second;' other.data)" &&
		jq -e '.change - (.after_percent - .before_percent) | fabs < 1e-6' out &&
		pctr diff perf.data other.data | grep -E '^ *[0-9.]+% +[0-9.]+% +\+[0-9.]+  second$' &&
		pctr diff --json perf.data perf.data | jq -e 'all(.rows[]; .change == 0)'
}

diff_refuses_other_events() {
	perf_record tasks.data -e task-clock:u ./split $loop &&
		fails_with 1 'no samples of cpu-clock' pctr diff perf.data tasks.data &&
		fails_with 2 'two recordings' pctr diff perf.data
}

fill_of() { xmllint --xpath "string(//*[@data-name='$1']/*[name()='rect']/@fill)" out.svg; }
diff_draws_growth_red() {
	pctr diff --flamegraph out.svg perf.data other.data && fill_of second | has 'hsl(4,85%' && fill_of first | has 'hsl(215,85%'
}

for test in callers_add_up callees_add_up threads_agree inlined_functions_are_in_stacks \
	perfs_options_are_accepted rows_fit_the_terminal annotate_agrees_on_each_instruction \
	annotate_shows_lines_and_code annotate_leaves_an_edited_source_out diff_gives_both_sides \
	diff_refuses_other_events diff_draws_growth_red; do
	check $test $test
done
finish
