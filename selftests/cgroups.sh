#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317,SC2016 # check() calls the functions; awk expands the rest
# stat, record and top on cgroups.
here=$(realpath "$(dirname "$0")")
# shellcheck source=selftests/lib/tap.sh
. "$here/tap.sh"

loop=200000000 top=/sys/fs/cgroup/pctr-tests
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"; find $top -depth -type d -exec rmdir {} +' EXIT
cd "$scratch" || exit
# Until some controller is on, perf does not tell cgroups apart.
echo +pids >/sys/fs/cgroup/cgroup.subtree_control
odd=$(printf '=odd"\033')
mkdir -p $top/a/b/c $top/idle "$top/$odd"

# inside CGROUP COMMAND: a shell command that runs it there.
inside() { echo "sh -c 'echo 0 >$top/$1/cgroup.procs; exec $2'"; }
nested="$(inside a "$here/spin $loop") & $(inside a/b "$here/spin $loop") &
	$(inside a/b/c "$here/spin $((loop / 2))") & $here/spin $loop; wait"
# count_of FILE CGROUP [EVENT]
count_of() { awk -F, -v name="$2" -v event="${3:-instructions:u}" '$4 == name && $3 == event { print $1 }' "$1"; }

nested_cgroups_are_counted() {
	names=pctr-tests/a,pctr-tests/a/b,pctr-tests/a/b/c
	pctr stat -x, -o ours -e instructions:u --for-each-cgroup $names sh -c "$nested" &&
		near "$(count_of ours pctr-tests/a)" $((loop * 5 / 2)) && near "$(count_of ours pctr-tests/a/b)" $((loop * 3 / 2)) &&
		near "$(count_of ours pctr-tests/a/b/c)" $((loop / 2))
}

# Under perf, both count the same run.
they_agree_with_perf() {
	options='-x, -a -e instructions:u,page-faults,branches:u -G pctr-tests/a,pctr-tests/a/b,pctr-tests/a/b/c'
	# shellcheck disable=SC2086 # several words
	perf stat -o theirs $options pctr stat -o ours $options sh -c "$nested" && cat theirs ours &&
		[ "$(cut -d, -f3,4 ours)" = "$(grep '^[0-9]' theirs | cut -d, -f3,4)" ] || return
	while IFS=, read -r count _ event name _; do
		near "$count" "$(count_of theirs "$name" "$event")" || return
	done <ours
}

plain_stat_and_breakdowns_take_a_cgroup() {
	work=$(inside a "taskset -c 1 $here/spin $((loop / 4))")
	pctr stat -x, -o out -G $top/a/ sh -c "$work" && cat out && [ "$(grep -c ",$top/a/," out)" = 8 ] &&
		pctr stat -x, -o out -A -e instructions:u -G pctr-tests/a sh -c "$work" &&
		near "$(awk -F, '$1 == "CPU1" && $5 == "pctr-tests/a" { print $2 }' out)" $((loop / 4)) 200 &&
		pctr stat -x, -o out -C 0 -e instructions:u -G pctr-tests/a sh -c "$work" &&
		[ "$(count_of out pctr-tests/a)" -lt $((loop / 100)) ] &&
		pctr stat -x, -o out -e user_time,cpu-clock -G pctr-tests/a sh -c "$work" && cat out &&
		awk -F, '{ time[NR] = $1 } END { exit !(time[1] > time[2] * 3e5 && time[1] < time[2] * 2e6) }' out
}

patterns_match_and_names_stay_text() {
	pctr stat -x, -o out -e instructions:u --for-each-cgroup 'pctr-tests/[^/]*$' true && cat out &&
		[ "$(cut -d, -f4 out | tr '\n' ' ')" = '"pctr-tests/=odd""?" pctr-tests/a pctr-tests/idle ' ] &&
		pctr stat -j -e instructions:u --for-each-cgroup 'odd.*' true 2>&1 | grep -F '"cgroup": "pctr-tests/=odd\"\u001B"' &&
		pctr stat -e instructions:u --for-each-cgroup 'odd.*' true 2>&1 | has ' pctr-tests/=odd"? '
}

events_take_turns_in_cgroups() {
	many=branches:u$(for mask in 1 2 3 4 5 6 7 8; do printf ',r%s0000c0:u' $mask; done)
	fails_with 1 --estimate pctr stat -e "$many" -G pctr-tests/a true &&
		pctr stat --estimate -x, -o out -e "$many" --for-each-cgroup pctr-tests/a,pctr-tests/idle \
			sh -c "$(inside a "$here/spin $((loop * 10))")" && cat out &&
		near "$(count_of out pctr-tests/a branches:u)" $((loop * 10 / 4)) 50 &&
		[ "$(count_of out pctr-tests/idle branches:u)" = 0 ] && [ "$(grep -c 'estimate: ' out)" = 18 ]
}

two_programs="$(inside a/b "$here/split $((loop / 2))") & $here/spin $loop; wait"

only_the_cgroup_is_recorded() {
	pctr record -G pctr-tests/a,pctr-tests/idle -e instructions:u -c 200000 sh -c "$two_programs" &&
		pctr report --sort process,symbol >out && cat out && ! grep -w spin out &&
		near "$(awk '$NF == "sixty" { print $2 }' out)" 300 50
}

the_timer_samples_a_cgroup() {
	pctr record -G pctr-tests/a -e cpu-clock -F 1000 sh -c "$two_programs" &&
		pctr report --sort process,symbol >out && has sixty <out && ! grep -w spin out
}

top_shows_cgroups() {
	sh -c "exec $(inside a/b "$here/split 99999999999")" >/dev/null &
	until grep -q split /proc/$!/comm; do sleep 0.1; done
	pctr top -n 1 -I 300 -F 200 -G pctr-tests/idle >idle
	pctr top -n 1 -I 300 -F 200 -G pctr-tests --cgroups=2 >out
	kill $! && wait
	cat out
	has '0 samples' <idle && grep -q '^CGROUP .* IPC' out && grep -qE '^pctr-tests/a/b +[1-9]' out &&
		grep -qE '^pctr-tests/idle +0 ' out && ! grep a/b/c out && grep -q sixty out
}

bad_cgroups_get_one_line() {
	fails_with 1 'no cgroup "absent"' pctr stat -G absent true &&
		fails_with 1 'no cgroup "absent"' pctr record -G absent true &&
		fails_with 1 'no such cgroup v2' pctr stat -e instructions -G .. true &&
		fails_with 1 'no cgroup matches' pctr stat --for-each-cgroup 'absent.*' true &&
		fails_with 2 'no regular expression' pctr stat --for-each-cgroup '(' true &&
		fails_with 2 'more cgroups than' pctr stat -e cycles -G /,pctr-tests true &&
		fails_with 2 'choose -G or' pctr stat -G / --for-each-cgroup / true &&
		fails_with 2 'does not go with' pctr stat -G / -p 1 &&
		fails_with 2 'one event, or one cgroup' pctr record -e cycles,branches -G /,pctr-tests true &&
		fails_with 1 'went offline' pctr stat -e cs -G / sh -c 'cd /sys/devices/system/cpu/cpu1; echo 0 >online; echo 1 >online'
}

for driver in direct shared; do
	use_driver $driver
	for test in nested_cgroups_are_counted events_take_turns_in_cgroups only_the_cgroup_is_recorded top_shows_cgroups; do
		check $test.$driver $test
	done
done
for test in they_agree_with_perf plain_stat_and_breakdowns_take_a_cgroup patterns_match_and_names_stay_text \
	the_timer_samples_a_cgroup bad_cgroups_get_one_line; do
	check $test $test
done
finish
