#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317,SC2016 # check() calls the functions; awk and sh -c expand the rest
# usage: metrics.sh [TEST]...
# Estimates and metrics, on the test machine. It is run with -m, under which time
# follows the instructions, so that a busy host cannot take the turns away.
here=$(dirname "$0")
# shellcheck source=selftests/lib/tap.sh
. "$here/tap.sh"

spin=$here/spin loop=40000000
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" && chmod 777 . || exit

# The event nN counts one Nth of the branches.
eight=$(for n in 1 2 4 8 16 32 64 128; do printf 'cpu/event=0xc4,cmask=%s,name=n%s/u,' $((n - 1)) $n; done)
eight=${eight%,}
estimate() { pctr stat --estimate -e "$eight" "$@"; }

# holds BRANCHES PERCENT: each estimate in the CSV "out" is that near, and its interval holds the truth.
holds() {
	awk -F, -v branches="$1" -v percent="$2" '{ print; truth = branches / substr($3, 2); split($NF, said, " ") }
		said[1] == "estimate:" && said[2] <= truth && truth <= said[4] && said[4] - said[2] < truth &&
		$1 > truth * (1 - percent / 100) && $1 < truth * (1 + percent / 100) && $5 > 10 && $5 < 60 { good++ }
		END { exit good != 8 }' out
}

phases_are_estimated() {
	truth=$(estimate -x, -o out "$here/phases" 1 50000000 200000000) && holds "$truth" 10 &&
		truth=$(estimate -a -x, -o out "$here/phases" 2 50000000 200000000) && holds "$truth" 10
}

# The work is in an orphan. It and the process are made after the first turn.
children_and_processes_are_estimated() {
	mkfifo "go$1" "done$1"
	work="sleep 0.01; ($spin $loop >done$1 &); cat done$1"
	estimate -x, -o out sh -c "$work" && holds $((loop / 4)) 3 || return
	sh -c "read -r _ <go$1; $spin $loop; echo >done$1" &
	estimate -x, -o out -p $! sh -c "echo >go$1; cat done$1" && holds $((loop / 4)) 3
}

a_member_gets_estimates() {
	chmod 666 /dev/pctr
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	"$here/known" member pctr stat --estimate -x, -e "$eight" "$spin" $loop 2>out && holds $((loop / 4)) 1
}

every_format_marks_them() {
	estimate -o out -e instructions:u "$spin" $loop && has 'Estimates for' <out &&
		[ "$(grep -cE ' n[0-9]+ .*\(estimate from [0-9]+%: [0-9,]+ to [0-9,]+\)' out)" = 8 ] &&
		grep -E ' 40,0[0-9,]+  instructions:u$' out &&
		estimate -j "$spin" $loop 2>&1 | grep -E '"n8", "count": [0-9]+, "estimate": \{"share": 0.[0-9]+, "low": [0-9]+, "high"' &&
		estimate -r 2 -x, --compare "$spin $loop" "$spin $loop" 2>&1 | grep '^n8,.*,estimate$' &&
		estimate -a -A -x, "$spin" $loop 2>&1 | grep '^CPU0,.*,n8,.*estimate: ' &&
		estimate -I 20 -x, -o out "$spin" $((loop * 2)) && cat out && [ "$(grep -c ',n8,.*estimate: ' out)" -ge 3 ] &&
		! grep -vE 'estimate: |<not counted>' out &&
		pctr stat --estimate -x, -e branches:u,instructions:u true 2>&1 | has ',100.00,'
}

the_two_events_of_a_ratio_stay_together() {
	pctr stat --estimate -x, -o out -e "branch-misses:u,$eight,branches:u" "$here/phases" 3 2000000 100000000 && cat out &&
		[ "$(awk -F, '$3 ~ /^branch/ { print $5 }' out | uniq | wc -l)" = 1 ]
}

too_many_or_too_short_is_an_error() {
	fails_with 1 '--estimate lets them take turns, and --rerun' pctr stat -e "$eight" true &&
		fails_with 1 '--estimate lets them' pctr stat -a -e "$eight" &&
		fails_with 1 'never had two turns' estimate true &&
		fails_with 1 'cannot take turns' estimate -p $$ --per-thread true &&
		fails_with 2 'choose --estimate or --rerun' estimate --rerun true
}

# Has awk work out, from the counts, each formula that "pctr explain" gives.
each_metric_equals_its_formula() {
	work="$spin 1000000"
	[ ! -e /sys/devices/cpu_atom ] || work="taskset -c 0 $work; taskset -c 1 $work"
	groups=$(pctr list metric | awk '$1 == "-M" { print $2 }' | xargs | tr ' ' ,)
	for group in $(echo "$groups" | tr , ' ') 'mine=max(-cycles / 4 + 1e3, min({cpu/event=0xc0/}, 7)) * (2 - .5) - branches'; do
		pctr stat --rerun -x';' -o out -M "$group" sh -c "$work" && pctr explain -M "$group" >formulas || return
		awk '
			function expand(text,   done, word) {
				while (match(text, /\{[^}]*\}|\$?[a-zA-Z][a-zA-Z0-9_.-]*/)) {
					word = substr(text, RSTART, RLENGTH)
					done = done substr(text, 1, RSTART - 1)
					text = substr(text, RSTART + RLENGTH)
					gsub(/[{}]/, "", word)
					done = done (word in term ? "(" expand(term[word]) ")" : (type word end) in count ? count[type word end] : word in count ? count[word] : word)
				}
				return done text
			}
			function finish() { if (name) printf "agrees(\"%s\", %s, %s)\n", name, value[name], expand(formula) }
			NR == FNR { split($0, field, ";"); words = split(field[7], word, " ")
				if (field[3]) count[field[3]] = field[1]; else value[word[words]] = field[6]; next }
			/^[^ ]/ { finish(); name = $1; sub(/,$/, "", name); type = name; sub(/[^\/]*$/, "", type); end = type ? "/" : "" }
			$1 == "formula" { formula = $0; sub(/ *formula */, "", formula) }
			$1 == "where" { key = $2; sub(/[^=]*= /, ""); term[key] = $0 }
			END { finish() }' out formulas
	done >checks
	awk "function max(a, b) { return a > b ? a : b }
		function min(a, b) { return a < b ? a : b }
		function agrees(name, ours, theirs) { checked++; if ((ours - theirs) * (ours - theirs) > theirs * theirs / 1e10) { print name, ours, theirs; wrong++ } }
		BEGIN { $(cat checks)
			print checked, \"metrics\"; exit wrong || checked < 25 }"
}

topdown_agrees_with_perf() {
	tar -xf "$here/newest-perf.tar" || return
	group=TopdownL1 prefix=tma_
	[ "$PCTR_CHIP" != zen5 ] || group=PipelineL1 prefix=
	echo 0 >/proc/sys/kernel/nmi_watchdog
	for cpu in $(seq 0 $(($(nproc) - 1))); do
		type=
		[ ! -e /sys/devices/cpu_atom ] || type=$([ "$cpu" = 0 ] && echo cpu_core || echo cpu_atom)
		taskset -c "$cpu" ./ld-linux* --library-path . ./perf stat ${type:+--cputype ${type#cpu_}} -x';' -o theirs -M $group "$spin" $((loop * 2)) &&
			taskset -c "$cpu" pctr stat --topdown -x';' -o ours "$spin" $((loop * 2)) || return
		for name in retiring bad-speculation frontend-bound backend-bound; do
			ours=$(grep -E "%  ${type:+$type/}$name(;|\$)" ours | cut -d';' -f6)
			theirs=$(grep -E " $prefix$(echo $name | tr - _)(;|\$)" theirs | cut -d';' -f6)
			echo "$type $name: $ours, and perf $theirs"
			awk "BEGIN { exit $ours > $theirs + 1 || $ours < $theirs - 1 }" || return
		done
	done
}

topdown_has_bars_and_a_command_that_works() {
	pctr stat --td-level 2 -o out sh -c "$spin $loop; :" && cat out &&
		grep -qE '^   backend-bound +[0-9.]+% \|#{20,} +\|  \(estimate: ' out && grep -qE '^      memory ' out &&
		has 'wait for data from memory' <out >/dev/null &&
		sh -c "$(sed -n 's/ To see where: //p' out)" && pctr report | has ' spin'
}

# So short a run has wide intervals, but no share lies outside 0 to 100.
a_metrics_interval_holds_its_exact_value() {
	pctr stat --rerun --topdown -x, -o exact "$here/phases" 4 2000000 16000000 &&
		pctr stat --topdown -x, -o out "$here/phases" 4 2000000 16000000 &&
		awk -F, '$3 { next } NR == FNR { exact[$7] = $6; next } { print; split($8, said, " ") }
			0 <= said[2] && said[2] <= exact[$7] && exact[$7] <= said[4] && said[4] <= 100 { good++ }
			END { exit good != 4 }' exact out
}

detail_adds_to_the_usual_events() {
	pctr stat -dd -j -o out "$spin" $loop && has '"event": "task-clock"' <out &&
		grep -qE '"l1d-miss-rate", "value": [0-9.]+, "unit": "%", "estimate": \{"low"' out && grep -q itlb-mpki out &&
		pctr stat -M 'ipc=instructions/cycles,none=cycles/(faults - faults)' true 2>&1 | has '<undefined>  none'
}

regions_and_top_take_a_group() {
	PCTR_METRICS=branch:u pctr stat --regions "$here/regions" cost 2>&1 | has 'branch-mpki:u' &&
		pctr stat --regions -j -M 'cpi=cycles:u/instructions:u' "$here/regions" once 2>&1 | has '"metric": "cpi", "value": 2.0' &&
		fails_with 1 'ask for fewer' pctr stat --regions -M topdown2 true || return
	"$spin" 99999999999 &
	pctr top -e cpu-clock -F 100 -n 5 -I 10 -M topdown,branch >out
	kill $!
	cat out
	grep -qE '^retiring +1[0-9]\.[0-9]+ %' out && grep -qE '^branch-distance +4\.[0-9]+ insn' out
}

# A hybrid's CPU 0 is a P-core, with more counters than its CPU 1.
passes_fit_each_core_type() {
	taskset -c 0 pctr stat --rerun -x, -o out -e "instructions:u,$(echo "$eight" | sed 's|cpu/|cpu_core/|g')" taskset -c 1 "$spin" $loop &&
		near "$(head -n 1 out | cut -d, -f1)" $loop 100
}

# each DRIVER TEST...
each() {
	driver=$1
	shift
	use_driver "$driver"
	for test; do
		! echo "${only:-$test}" | grep -qw "$test" || check "$test.$driver" "$test" "$driver"
	done
}

only=$*
each direct phases_are_estimated children_and_processes_are_estimated
each shared phases_are_estimated children_and_processes_are_estimated a_member_gets_estimates \
	every_format_marks_them the_two_events_of_a_ratio_stay_together too_many_or_too_short_is_an_error \
	each_metric_equals_its_formula topdown_has_bars_and_a_command_that_works \
	a_metrics_interval_holds_its_exact_value \
	detail_adds_to_the_usual_events regions_and_top_take_a_group topdown_agrees_with_perf
[ ! -e /sys/devices/cpu_atom ] || each shared passes_fit_each_core_type
finish
