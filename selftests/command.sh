#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# The pctr command, as a user meets it.
here=$(dirname "$0")
# shellcheck source=selftests/lib/tap.sh
. "$here/tap.sh"

loop=100000000 spin=$here/spin sys=/sys/class/pctr
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# count OPTIONS...: the first count of a stat.
count() { pctr stat -x, "$@" 2>&1 | awk -F, 'NR == 1 { print $1 }'; }
forks="taskset -c 0 $spin $((loop * 3)) & taskset -c 1 $spin $((loop * 3)); $spin $((loop * 4)); wait"

stat_follows_forks_among_neighbours() {
	taskset -c 0 "$spin" 99999999999 >/dev/null &
	neighbour=$!
	ours=$(count -e instructions:u sh -c "$forks")
	theirs=$(perf stat -x, --no-scale -e instructions:u sh -c "$forks" 2>&1 |
		awk -F, '{ sum += $1 } END { printf "%.0f", sum }')
	kill $neighbour
	near "$ours" $((loop * 10)) && near "$ours" "$theirs"
}

several_stats_are_each_right() {
	for n in 1 2 3; do
		count -e instructions:u,branches:u "$spin" $((loop * n)) >"$scratch/$n" &
	done
	wait
	for n in 1 2 3; do near "$(cat "$scratch/$n")" $((loop * n)) || return; done
}

stat_of_cpus_and_processes() {
	near "$(count -C 1 -e instructions:u taskset -c 1 "$spin" $((loop * 3)))" $((loop * 3)) 200 &&
		near "$(count -a -e instructions:u "$spin" $((loop * 3)))" $((loop * 3)) 200 || return
	mkfifo "$scratch/go"
	(read -r _ <"$scratch/go" && exec "$spin" $((loop * 2))) &
	target=$!
	near "$(count -p $target -e instructions:u sh -c \
		"echo >$scratch/go; while grep -q 'State:.[RSD]' /proc/$target/status; do sleep 0.1; done 2>/dev/null")" $((loop * 2))
	status=$?
	rm "$scratch/go"
	return $status
}

intervals_add_up() {
	pctr stat -x, -I 20 -e instructions:u -o "$scratch/out" "$spin" $((loop * 2)) &&
		[ "$(wc -l <"$scratch/out")" -gt 1 ] &&
		near "$(awk -F, '{ sum += $2 } END { printf "%.0f", sum }' "$scratch/out")" $((loop * 2))
}

rerun_makes_exact_passes() {
	many=branches:u,branches:u,branches:u,branches:u,branches:u,branches:u,branches:u,branches:u,branches:u
	fails_with 1 '--rerun' pctr stat -e $many true &&
		pctr stat --rerun -x, -o "$scratch/out" -e $many,instructions:u "$spin" $loop &&
		[ "$(wc -l <"$scratch/out")" = 10 ] || return
	while IFS=, read -r value _ name _; do
		near "$value" $((loop / $([ "$name" = branches:u ] && echo 4 || echo 1))) || return
	done <"$scratch/out"
}

stat_formats() {
	derived='insn per cycle'
	# Only three counters count cycles there, and this kernel's perf forgets it.
	[ "${PCTR_CHIP-}.$1" != bulldozer.shared ] || derived='use the direct driver'
	pctr stat -e instructions:u,cycles:u "$spin" 4000000 2>&1 | has "$derived" &&
		pctr stat true 2>&1 | has "($1 driver)" &&
		pctr stat -r 3 -x';' -e branches:u true 2>&1 | grep -E '^[0-9]+;;branches:u;[0-9.]+%;[0-9]+;100.00;;$' &&
		pctr stat -x, -e cpu/event=0xc0,umask=0/u true 2>&1 | has ',"cpu/event=0xc0,umask=0/u",' &&
		pctr stat --json -e tsc,INSTRUCTIONS:U true 2>&1 | has '"event": "INSTRUCTIONS:U", "count": '
}

compare_brackets_the_ratio() {
	pctr stat --compare -r 3 -x, -e instructions:u "$spin 50000000" "$spin 100000000" 2>&1 |
		awk -F, '{ print } NR == 1 { good = $4 > 1.99 && $4 < 2.01 && $5 <= $4 && $6 >= $4 && $6 < 2.1 } END { exit !good }'
}

the_commands_status_is_passed_on() {
	pctr stat sh -c 'exit 7'
	[ $? = 7 ] || return
	pctr stat sh -c 'kill -9 $$'
	[ $? = 137 ]
}

set_show_and_clear() {
	pctr set -C 1 --counter ctr1 branches:u && pctr set instructions:u &&
		taskset -c 1 "$spin" $loop || return
	near "$(cat $sys/cpu1/ctr1/value)" $((loop / 4)) 100 &&
		pctr | grep -E '^1 +ctr1 +running +25,[0-9,]+ +branches \(event=0xc[24],usr\)' &&
		pctr show --json | has '"cpu": 1, "counter": "ctr1", "state": "running", "event": "branches"' &&
		pctr show --prometheus | has 'pctr_events_total{cpu="1",counter="ctr1",event="branches",config="event=0xc' &&
		timeout 1 pctr show -I 100 | has '/s' &&
		pctr clear -C 1 ctr1 && has off <$sys/cpu1/ctr1/state && has "$1" <$sys/cpu0/driver &&
		pctr clear && has idle <$sys/cpu0/driver
}

for driver in direct shared; do
	use_driver $driver
	[ "${PCTR_CHIP-}$driver" != perfmon6direct ] || continue
	for test in stat_follows_forks_among_neighbours several_stats_are_each_right \
		stat_of_cpus_and_processes intervals_add_up rerun_makes_exact_passes stat_formats \
		set_show_and_clear; do
		check $test.$driver $test $driver
	done
done

scopes_come_from_the_file_and_stay_text() {
	top=/sys/fs/cgroup/pctr-tests odd=$(printf 'a"\\\033[2J\377')
	mkdir -p "$top/web" "$top/$odd" "$top/q\""
	printf 'all = instructions:u, cycles:u\nCGroup  t\t= "/pctr-tests depth=1"\r\n' >"$scratch/conf"
	pctr apply "$scratch/conf" || return
	sh -c 'echo 0 >$0/web/cgroup.procs; exec "$@"' $top "$spin" $loop
	echo 'cgroup new = /
cgroup bad = /absent' >"$scratch/bad"
	fails_with 1 "$scratch/bad:2: there is no such cgroup" pctr apply "$scratch/bad" && [ ! -e $sys/scopes/new ] &&
		echo 'cgroup new = /
cgroup new = /pctr-tests' >"$scratch/bad" &&
		fails_with 1 "$scratch/bad:2: line 1 has this name" pctr apply "$scratch/bad" && [ ! -e $sys/scopes/new ] &&
		pctr apply "$scratch/conf" &&
		pctr show | grep -E ' 100,[0-9,]+ .* [0-9]\.[0-9]+ +running +t:web \(cgroup=/pctr-tests/web\)' &&
		! pctr show | grep "$(printf '\033')" &&
		pctr show --json | has '"name": "t:web", "target": "cgroup=/pctr-tests/web"' &&
		pctr show --prometheus >"$scratch/metrics" &&
		grep -F '{scope="t:q\"",' "$scratch/metrics" &&
		grep -F 'cgroup="/pctr-tests/a\"\\?[2J?",' "$scratch/metrics" &&
		near "$(awk '/_total.scope="t:web".*"instructions/ { print $2 }' "$scratch/metrics")" $loop 100 &&
		echo 'cgroup t = /pctr-tests/web' | pctr apply - && has web <$sys/scopes/t/target &&
		[ ! -e $sys/scopes/t:web ] && pctr apply - </dev/null && [ ! -e $sys/scopes/t ]
}

check scopes_come_from_the_file_and_stay_text scopes_come_from_the_file_and_stay_text

apply_is_all_or_nothing_and_keeps_totals() {
	echo auto >/sys/module/pctr/parameters/driver
	printf '\357\273\277# boot\r\nALL\t= instructions:u\r\ncpus 1 = "branches:u" # one' >"$scratch/conf"
	pctr apply "$scratch/conf" && has shared <$sys/cpu0/driver && taskset -c 1 "$spin" $loop || return
	before=$(pctr show | awk '/ctr|fixed/ { print $1, $2, $5 }')
	echo 'all = instructions:u
cpu 0 = branches,branches,branches,branches,branches,branches,branches,branches,branches' >"$scratch/bad"
	fails_with 1 "$scratch/bad:2: no counter is free" pctr apply "$scratch/bad" &&
		[ "$(pctr show | awk '/ctr|fixed/ { print $1, $2, $5 }')" = "$before" ] &&
		echo 'all = branch-misses, instructions:u' | pctr apply - &&
		pctr show | grep -E '^1 .* 1[0-9][0-9],[0-9]{3},[0-9]{3} +instructions ' &&
		! pctr show | grep ' branches ' &&
		echo 'driver = direct' >"$scratch/conf" && pctr apply "$scratch/conf" && has idle <$sys/cpu0/driver
}

mistakes_get_one_line() {
	echo 0 >/sys/devices/system/cpu/cpu1/online
	fails_with 1 'cpu1 is offline' pctr stat -C 1 true
	offline=$?
	echo 1 >/sys/devices/system/cpu/cpu1/online
	[ $offline = 0 ] &&
		fails_with 2 'did you mean "instructions"' pctr stat -e instrucions true &&
		fails_with 2 'not a list of CPUs' pctr stat -C 1-0 true &&
		fails_with 1 'the last CPU is' pctr stat -C 999 true &&
		fails_with 2 'needs a command' pctr stat &&
		fails_with 1 'cannot run "no-such-program"' pctr stat no-such-program &&
		fails_with 1 'no process 999999' pctr stat -p 999999 &&
		fails_with 2 'no option -Z' pctr stat -Z true &&
		fails_with 1 'cannot be tsc' pctr set tsc &&
		fails_with 2 'no command "stats"' pctr stats
}

vendor_names_count() {
	case $(pctr explain instructions) in
	*'on skylake'*) name=inst_retired.any_p ;;
	*'on core2'*) name=INST_RETIRED:ANY_P ;;
	*'on sapphire'*) name=INST_RETIRED.ANY_P ;;
	*'on k10'* | *'on zen2'*) name=RETIRED_INSTRUCTIONS ;;
	*'on zen5'*) name=ex_ret_instr ;;
	*'on alderlake'*) name=cpu_atom/inst_retired.any_p/ ;;
	*) name=$(pctr list | grep -iE -m 1 '^(inst_retired.any_p|ex_ret_instr|retired_instructions) ' | cut -d ' ' -f 1) ;;
	esac
	near "$(count -e "$name:u" -C 1 taskset -c 1 "$spin" $loop)" $loop 200
}

openbsds_command_lines_work() {
	pctr -s 1 -f c0 -u && has 'event=0xc0,usr' <$sys/all/ctr1/config &&
		pctr -s 0 k c0 && has 'event=0xc0,os' <$sys/all/ctr0/config &&
		pctr -s 0 -f c0 -t 2 -e -i && has 'event=0xc0,cmask=2,usr,os,edge,inv' <$sys/all/ctr0/config &&
		pctr -l | grep -E '^ c0 +00 +instructions' &&
		fails_with 1 'no event ff' pctr -s 0 -f ff &&
		fails_with 1 'not expected' pctr -s 0 -f c0 stray &&
		fails_with 1 'up to 255' pctr -s 0 -f c0 -t 256 &&
		pctr -s 0 && pctr -s 1 && has idle <$sys/cpu0/driver
}

doctor_names_the_driver_and_the_watchdog() {
	pctr doctor | has 'can be trusted' && pctr doctor | has 'left to perf' || return
	pctr set --direct instructions && pctr doctor | has 'pctr holds the PMU' &&
		echo 1 >/proc/sys/kernel/nmi_watchdog && pctr clear &&
		pctr doctor | has 'reads as on, but has no counter' || return
	echo 0 >/proc/sys/kernel/nmi_watchdog && echo 1 >/proc/sys/kernel/nmi_watchdog &&
		pctr doctor --json | has 'shared, because'
}

without_the_module() {
	rmmod pctr
	fails_with 1 'module is not loaded' pctr stat true && fails_with 1 'module is not loaded' pctr &&
		pctr doctor | has 'problem  module' && pctr explain cycles:u | has 'config'
}

use_driver direct
for test in compare_brackets_the_ratio the_commands_status_is_passed_on \
	apply_is_all_or_nothing_and_keeps_totals mistakes_get_one_line vendor_names_count \
	openbsds_command_lines_work doctor_names_the_driver_and_the_watchdog without_the_module; do
	check $test $test
done
finish
