#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# Named regions, through "pctr stat --regions".
here=$(dirname "$0")
# shellcheck source=selftests/lib/tap.sh
. "$here/tap.sh"

program=$here/regions four=instructions:u,cycles:u,branches:u,branch-misses:u
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" && chmod 777 . || exit

regions() { pctr stat --regions -e instructions:u "$@"; }
# reads REGION CALLS INSTRUCTIONS: in the file "out". Only a disturbed call may count more.
reads() {
	grep -o "\"region\": \"$1\", [^]]*" out | tr -c '0-9a-z\n' ' ' | awk -v calls="$2" -v each="$3" '
		{ print; for (i = 1; i < NF; i++) if (!($i in of)) of[$i] = $(i + 1) }
		END { exit !(of["calls"] == calls && of["least"] == each && of["sum"] >= calls * each &&
			of["sum"] <= calls * each + of["disturbed"] * 300) }'
}
all_are_exact() { reads first 8 20 && reads inner 160 20 && reads built 160 20 && reads middle 160 25 && reads outer 160 55; }

twenty_instructions_read_twenty_with_no_system_call() {
	# A move between core types does take one, so on a hybrid CPU the threads stay put.
	[ "$(cat /sys/class/pctr/cpu0/core_type)" = 0x0 ] || set -- taskset -c 1
	regions -j -o out "$@" "$program" silent-threads && all_are_exact &&
		[ "$(grep -o '"tid": [0-9]*' out | sort -u | wc -l)" = 8 ]
}

a_first_call_is_exact_too() { regions -j -o out "$program" once && reads outer 1 55 && reads once 1 20; }

a_pair_costs_little() {
	on=$(pctr stat --regions -e $four -o out "$program" cost) && off=$("$program" cost) &&
		echo "on $on, off $off" && [ "$on" -le 350 ] && [ "$off" -le 10 ]
}

a_member_has_regions() {
	chmod 666 /dev/pctr
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	"$here/known" member pctr stat --regions -j "$program" threads 2>out && all_are_exact && has cycles:u <out >/dev/null
}

a_child_has_regions_of_its_own() {
	regions -j -o out "$program" fork && reads both 3 20 && reads child 1 20 && has '"region": "around", "calls": 1,' <out
}

a_buffer_can_hold_many_names() { regions -j -o out "$program" names 256 && reads name0 1 20 && reads name255 1 20; }

a_switch_disturbs_a_call() {
	regions "$program" sleep 2>&1 | grep -E 'sleeps, in regions-[0-9]+: 50 calls, [1-9] disturbed'
}

the_table_has_threads_and_names_stay_text() {
	[ "$(regions --per-thread "$program" threads 2>&1 | grep -c '^ inner, in')" = 9 ] &&
		odd=$(printf 'a\033[1m\377"') && regions "$program" "+$odd" "-$odd" 2>&1 | has ' a?[1m' &&
		regions -j "$program" "+$odd" "-$odd" 2>&1 | grep -F '"region": "a\u001B[1m?\""'
}

the_environment_alone_asks_for_them() {
	mkdir saved && PCTR_REGIONS=saved PCTR_EVENTS=instructions:u "$program" once &&
		PCTR_REGIONS=saved pctr stat --regions -j -o out && reads inner 1 20 &&
		PCTR_EVENTS=branches:u pctr stat --regions "$program" once 2>&1 | has ' 0  branches:u' &&
		head -c 100 saved/* >saved/thread-cut &&
		fails_with 1 'does not hold' env PCTR_REGIONS=saved pctr stat --regions &&
		PCTR_REGIONS=absent "$program" once 2>&1 | has 'has no room' &&
		TMPDIR=$scratch regions "$program" once && ! ls -d pctr-*
}

mistakes_get_one_line() {
	# shellcheck disable=SC2046 # one word for each region
	fails_with 1 '"a" was begun but not ended' regions "$program" +a +b -b &&
		fails_with 1 '"a" was ended but not begun' regions "$program" -a &&
		fails_with 1 '"a" was ended but not begun' regions "$program" +a -a -a &&
		fails_with 1 '"a" was ended while "b" was the innermost' regions "$program" +a +b -a -b &&
		fails_with 1 'nested over 64 deep' regions "$program" $(yes +a | head -n 65) &&
		fails_with 1 'one more than the 256' regions "$program" names 257 &&
		fails_with 1 'from 1 to 63 bytes' regions "$program" "+$(printf %064d 0)" &&
		fails_with 1 'from 1 to 63 bytes' regions "$program" null &&
		fails_with 1 'no region was measured' regions true &&
		fails_with 2 'did you mean' env PCTR_EVENTS=instrucions pctr stat --regions true &&
		fails_with 2 'needs a command' pctr stat --regions &&
		fails_with 2 'goes only with' regions -r 2 true
}

without_the_module_the_calls_do_nothing() {
	rmmod pctr
	mkdir unloaded && [ -z "$(PCTR_REGIONS=unloaded "$program" threads 2>&1)" ] &&
		cost=$(PCTR_REGIONS=unloaded "$program" cost) && echo "$cost" && [ "$cost" -le 10 ] &&
		fails_with 1 'module is not loaded' env PCTR_REGIONS=unloaded pctr stat --regions
}

for driver in direct shared; do
	use_driver $driver
	for test in twenty_instructions_read_twenty_with_no_system_call a_first_call_is_exact_too \
		a_pair_costs_little a_child_has_regions_of_its_own a_switch_disturbs_a_call; do
		check $test.$driver $test
	done
done
for test in a_member_has_regions a_buffer_can_hold_many_names the_table_has_threads_and_names_stay_text \
	the_environment_alone_asks_for_them mistakes_get_one_line without_the_module_the_calls_do_nothing; do
	check $test $test
done
finish
