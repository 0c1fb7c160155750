#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317,SC2016 # check() calls the functions; pctr reads $NAME
# The metric groups of every processor, and formulas that are wrong.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

# Each processor or core type that groups.txt names, with each line that is for it.
lines() {
	awk '/^@/ { if (!heading) scopes = ""; scopes = scopes substr($0, 2) } { heading = /^@/ }
		/^[a-z]/ { for (i = split(scopes, scope, " "); i; i--) print scope[i], $1, $2 }' "$top/tools/lib/metrics/groups.txt"
}

# A misspelt event would leave its metric out in silence.
every_definition_is_in_use() {
	local scope wanted status=0
	for scope in $(lines | cut -d ' ' -f 1 | sort -u | grep -v '^any$\|/smt$'); do
		wanted=$(lines | awk -v scope="$scope" '$1 == scope && $2 ~ /:$/ { print $3 } $1 == scope && $2 == "operations" { print "flop" }')
		# groups.txt has no width for Nova Lake's pipeline, which that metric needs.
		[[ $scope != novalake/* ]] || wanted=$(grep -v latency <<<"$wanted")
		for name in $wanted; do
			pctr explain --pmu "${scope%/*}" -M "$name" | grep "^$([[ $scope = */* ]] && echo "${scope#*/}/")$name " >/dev/null ||
				{ echo "$scope lacks $name" && status=1; }
		done
	done
	return $status
}

topdown_is_on_each_recent_processor() {
	for pmu in skylake icelake sapphirerapids graniterapids alderlaken sierraforest zen4 zen5 zen6; do
		[[ $(pctr explain --pmu $pmu -M TopdownL1 | grep -c '^[a-z]') -ge 4 ]] || return
	done
	[[ $(pctr explain --pmu meteorlake -M topdown | grep -c '^cpu_') = 8 ]]
}

list_and_explain_know_them() {
	pctr list --pmu skylake metric | has '-M flops' && ! pctr list --pmu k8 metric | has topdown &&
		pctr explain --pmu zen5 frontend-bound | has '$slots = $width * cycles' &&
		pctr explain --pmu zen5 --json branch-mpki | has '"events": ["branch-misses", "instructions"]' &&
		pctr explain --pmu zen5 -M $' a = 1 *\r\n cycles , tlbs:u ' | has 'itlb-mpki:u'
}

refused() { fails_with "$1" "$2" pctr explain --pmu skylake -M "$3"; }
bad_formulas_get_one_line() {
	refused 2 'ends where it needs a number' 'a=cycles +' && refused 2 'needs ")"' 'a=(cycles' &&
		refused 2 'needs an operator at ")"' 'a=cycles)' && refused 2 'needs an operator at "cycles"' 'a=2 cycles' &&
		refused 2 'needs ","' 'a=max(cycles)' && refused 2 'needs "}"' 'a={cycles' &&
		refused 2 'a finite number' 'a=1e999 * cycles' && refused 2 'has no event' 'a=1 + 2' &&
		refused 2 'did you mean "cycles"' 'a=cyclez' && refused 2 'no metric or term $b' 'a=$b' &&
		refused 2 "metric's name" '=cycles' && refused 2 "metric's name" 'a"b=cycles' &&
		refused 2 'two metrics called a' 'a=cycles,a=branches' &&
		refused 2 'nests at most' "a=$(printf '(%.0s' {1..400})" &&
		refused 2 'at most 96 values' "a=cycles$(printf ' + 1%.0s' {1..60})" &&
		refused 2 'at most 511 bytes' "a=$(printf '%0600d' 0)" &&
		refused 2 'no metric or group "nothing"' nothing && refused 2 'no metric or group ""' 'tlb,' &&
		refused 2 'modifiers are' tlb:p &&
		fails_with 1 'no topdown metrics for this CPU' pctr explain --pmu haswell -M topdown
}

# Seeded strings of a formula's own pieces are taken, or refused in one line.
no_formula_crashes() {
	local pieces=('(' ')' '{' '}' '$' 'slots' 'cycles' 'max(' ',' '-' '/' '*' ' ' '1' '.' 'e' '=' ':u') text status
	RANDOM=1
	for _ in {1..300}; do
		text=a=
		for ((i = RANDOM % 9; i >= 0; i--)); do text+=${pieces[RANDOM % ${#pieces[@]}]}; done
		pctr explain --pmu skylake -M "$text" >/dev/null 2>said && status=0 || status=$?
		((status <= 2 && $(wc -l <said) == (status > 0))) || { echo "$text: $status" && return 1; }
	done
}

for test in every_definition_is_in_use topdown_is_on_each_recent_processor list_and_explain_know_them \
	bad_formulas_get_one_line no_formula_crashes; do
	check $test $test
done
finish
