#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317,SC2016 # check() calls the functions; awk and sh -c expand the rest
# usage: stat.sh [TEST]...
# What "pctr stat" counts besides hardware totals, and when it refuses to combine runs.
here=$(dirname "$0")
# shellcheck source=selftests/lib/tap.sh
. "$here/tap.sh"

loop=20000000 spin=$here/spin known=$here/known
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

# The test machine's events with this mask stay at 0, as a filtered one does.
silent=cpu/event=0x2a,cmask=255/u
# More than any chip has counters for.
many=branches:u$(for mask in 1 2 3 4 5 6 7 8; do printf ',cpu/event=0xc0,cmask=%s/u' $mask; done)

# count TOOL OPTIONS...: the first count.
count() {
	tool=$1
	shift
	$tool stat -x, "$@" 2>&1 | awk -F, 'NR == 1 { printf "%.0f", $1 }'
}
# holds CONDITION: about the CSV on the input, where count[EVENT] is the first column.
holds() {
	awk -F, "function near(a, b, part) { return a >= b * (1 - part) && a <= b * (1 + part) }
		{ print; count[\$3] = \$1; unit[\$3] = \$2; ratio[\$3] = \$6; kind[\$3] = \$7 } END { exit !($1) }"
}

each_pass_gets_the_same_input() {
	head -c 30000 /dev/urandom >big
	pctr stat --rerun -x';' -o out -e "$many,branches:u" gzip -c <big >packed &&
		[ "$(gzip -dc packed | wc -c)" -ge 60000 ] &&
		near "$(tail -n 1 out | cut -d';' -f1)" "$(count pctr -e branches:u sh -c 'exec gzip -c <big >/dev/null')" 20 &&
		printf 'first\nrest\n' >lines &&
		[ "$({ read -r _ && pctr stat -r 3 -o out cat; } <lines | xargs)" = 'rest rest rest' ]
}

a_pipe_is_refused_only_if_it_is_read() {
	echo text | fails_with 1 'reads its input' pctr stat -r 2 cat &&
		echo text | fails_with 1 'reads its input' pctr stat --rerun -e "$many" sh -c 'read x; :' &&
		echo text | fails_with 1 '"read x" reads its input' pctr stat --compare true 'read x' &&
		echo text | { pctr stat -r 2 true && has text; } &&
		echo text | pctr stat -o out cat | has text
}

runs_must_succeed() {
	second_fails='test ! -e ran && : >ran || exit 5'
	for options in '-r 3' "--rerun -e $many"; do
		rm -f ran
		# shellcheck disable=SC2086 # several words
		fails_with 5 'exited with 5' pctr stat $options sh -c "$second_fails" || return
	done
	fails_with 3 'exited with 3' pctr stat --compare true 'exit 3' &&
		fails_with 1 'exited with 3' pctr stat --fail-above 1 --compare true 'exit 3'
}

runs_must_do_the_same_work() {
	cached="test -e ran || $spin $loop; : >ran"
	rm -f ran && fails_with 1 'passes did different work' pctr stat --rerun -e "$many" sh -c "$cached" &&
		rm ran && fails_with 1 'runs of "sh" did different work' pctr stat -r 3 -e cycles sh -c "$cached" &&
		rm ran && fails_with 1 'did different work' pctr stat -e task-clock --compare true "$cached" &&
		rm ran && pctr stat -r 2 --tolerance 1000000 sh -c "$cached"
}

a_silent_event_is_flagged() {
	flag='may be filtered by the hypervisor'
	pctr stat -e $silent true 2>&1 | has "($flag)" &&
		pctr stat -x';' -e $silent true 2>&1 | has ";100.00;;;$flag" &&
		pctr stat -j -e $silent true 2>&1 | has '"may_be_filtered": true' &&
		pctr stat -r 2 -e $silent --compare true true 2>&1 | has "$flag" &&
		fails_with 1 'cannot be a gate' pctr stat -r 2 -e $silent --fail-above 1 --compare true true &&
		! pctr stat true 2>&1 | has "$flag"
}

# added TOOL EVENT MODE: what 200 more of a known program's steps add.
added() { echo $(($(count "$1" -e "$2" taskset -c 0 "$known" "$3" 202) - $(count "$1" -e "$2" taskset -c 0 "$known" "$3" 2))); }

software_events_agree_with_perf() {
	for pair in page-faults:faults minor-faults:faults context-switches:switches cpu-migrations:moves; do
		near "$(added pctr "${pair%:*}" "${pair#*:}")" 200 20 &&
			near "$(added perf "${pair%:*}" "${pair#*:}")" 200 20 || return
	done
	# Under perf, both count the same run.
	perf stat -x, -e task-clock -o theirs pctr stat -x, -e task-clock -o ours "$spin" $((loop * 20)) &&
		cat ours theirs | awk -F, '/task-clock/ { print; time[n++] = $1 } END { exit !(time[0] < time[1] && time[0] > time[1] / 2) }'
}

a_member_gets_software_events() {
	chmod 666 /dev/pctr
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	"$known" member pctr stat -x, sh -c "$known faults 1000; $known switches 20" 2>&1 |
		holds 'count["page-faults:u"] > 1000 && count["context-switches"] >= 20 && count["task-clock"] > 0 &&
			count["instructions:u"] > 0 && kind["cycles:u"] != "GHz"' &&
		fails_with 1 'only root may' "$known" member pctr stat -e power/energy-pkg/ true
}

plain_stat_has_perfs_lines() {
	pctr stat -x, "$spin" $loop 2>&1 | holds 'unit["task-clock"] == "msec" && kind["task-clock"] == "CPUs utilized" &&
		ratio["task-clock"] > 0 && ratio["task-clock"] <= 1 && kind["page-faults"] ~ /sec$/ &&
		kind["cycles"] == "GHz" && near(ratio["cycles"], count["cycles"] / count["task-clock"] / 1e6, 0.02) &&
		near(ratio["instructions"], count["instructions"] / count["cycles"], 0.01) &&
		kind["branch-misses"] == "% of all branches" && ("cpu-migrations" in count)' &&
		pctr stat true 2>&1 | has 'seconds sys' &&
		pctr stat -x, -a sleep 0.2 2>&1 | holds "near(ratio[\"cpu-clock\"], $(nproc), 0.2) && count[\"context-switches\"] > 0" &&
		pctr stat -j -e cpu-clock,cycles true 2>&1 | grep -E '"count": [0-9]{5,}, "value": [0-9.]+, "unit": "msec"'
}

times_are_counted() {
	times=duration_time,user_time,system_time,task-clock
	pctr stat -x, -e $times,instructions sh -c "$spin $((loop * 10)); sleep 0.2" 2>&1 |
		holds 'unit["user_time"] == "ns" && count["duration_time"] > 2e8 + count["user_time"] * 0.9 &&
			near(count["user_time"] + count["system_time"], count["task-clock"] * 1e6, 0.3)' || return
	"$spin" 99999999999 >/dev/null &
	pctr stat -x, -e $times -p $! sleep 0.5 2>&1 | holds 'near(count["user_time"] + count["system_time"], count["task-clock"] * 1e6, 0.3)' &&
		pctr stat -x, -e $times -a sleep 0.5 2>&1 | holds 'count["user_time"] > 1e8 && count["user_time"] < 2 * count["duration_time"]'
	status=$?
	kill $!
	return $status
}

tracepoints_and_other_pmus_count() {
	call=syscalls:sys_enter_getppid
	[ -d /sys/kernel/tracing/events ] || mount -t tracefs none /sys/kernel/tracing
	pctr stat -x, -e $call,instructions:u,msr/tsc/,task-clock sh -c "$known calls 70; $known calls 7" 2>&1 |
		holds "count[\"$call\"] == 78 && near(count[\"msr/tsc/\"], count[\"task-clock\"] * 1e6, 0.2)" &&
		pctr stat -x, -a -A -e $call taskset -c 1 "$known" calls 50 2>&1 | has 'CPU1,50,' &&
		fails_with 1 'perf cannot count it here' pctr stat -e msr/tsc/u true
}

energy_is_counted_once_for_each_package() {
	packages=$(sort -u /sys/devices/system/cpu/cpu*/topology/physical_package_id | wc -l)
	watts="unit[\"power/energy-pkg/\"] == \"Joules\" && near(count[\"power/energy-pkg/\"] * 1e9 / count[\"duration_time\"]"
	pctr stat -x, -a -e power/energy-pkg/,duration_time sleep 0.5 2>&1 | holds "$watts, 40 * $packages, 0.1)" &&
		pctr stat -x, -C 1 -e power/energy-pkg/,duration_time sleep 0.5 2>&1 | holds "$watts, 40, 0.1)" &&
		pctr stat -e power/energy-pkg/ true 2>&1 | has '(of the whole machine)' &&
		[ "$(pctr stat -x, -a -A -e power/energy-pkg/ true 2>&1 | wc -l)" = "$packages" ]
}

# The JSON's first count is the total, and the others are the parts'.
parts_add_up() {
	grep -o '"count": [0-9]*' | awk '{ print } NR == 1 { total = $2 } NR > 1 { sum += $2 } END { exit !(NR > 1 && sum == total) }'
}

cpus_are_broken_down() {
	work="taskset -c 0 $spin $loop; taskset -c 1 $spin $((loop * 3))"
	pctr stat -x, -a -A -e instructions:u,cpu-clock -o out sh -c "$work" && cat out &&
		near "$(awk -F, '$1 == "CPU0" && $4 == "instructions:u" { print $2 }' out)" $loop 50 &&
		near "$(awk -F, '$1 == "CPU1" && $4 == "instructions:u" { print $2 }' out)" $((loop * 3)) 50 || return
	for option in -A --per-core --per-socket; do
		columns=$([ $option = -A ] && echo 1 || echo 1,2)
		pctr stat -j -a $option -e instructions:u -o out sh -c "$work" && parts_add_up <out &&
			near "$(grep -o '"count": [0-9]*' out | awk 'NR == 1 { print $2 }')" $((loop * 4)) 50 &&
			[ "$(pctr stat -x, -a $option -e cs,faults true 2>&1 | cut -d, -f "$columns")" = \
				"$(perf stat -x, -a $option -e cs,faults true 2>&1 | cut -d, -f "$columns")" ] || return
	done
}

# The threads of $target wait for $release, which lasts until they have worked and exited.
start_threads() {
	rm -f to from && mkfifo to from
	"$known" threads $loop <>to 1<>from &
	target=$!
	read -r _ <from
}
release='echo >to; read -r _ <from'

threads_are_broken_down_and_kept() {
	start_threads
	pctr stat -x, -p $target --per-thread -e instructions:u,task-clock -o out sh -c "$release"
	echo >to
	cat out
	near "$(awk -F, '/^one-.*instructions/ { print $2 }' out)" $loop &&
		near "$(awk -F, '/^"\047=""two"",\?-.*instructions/ { print $3 }' out)" $((loop * 2)) &&
		[ "$(wc -l <out)" = 8 ] || return
	start_threads
	pctr stat -j -p $target --per-thread -e instructions:u -o out sh -c "$release"
	echo >to
	has '"part": "?-' <out && parts_add_up <out
}

threads_and_several_processes_are_counted() {
	start_threads
	pctr stat -x, -e instructions:u -o out -t "$(grep -l one /proc/$target/task/*/comm | cut -d/ -f5)" &
	# It has started once it polls.
	until grep -q poll /proc/$!/wchan || ! kill -0 $!; do sleep 0.1; done
	sh -c "$release; echo >to"
	wait
	near "$(cut -d, -f1 out)" $loop || return
	sleep 1000 >/dev/null &
	idle=$!
	start_threads
	counted=$(count pctr -e instructions:u -p $idle,$target sh -c "$release")
	echo >to
	kill $idle
	near "$counted" $((loop * 6))
}

a_delay_leaves_the_start_out() {
	near "$(count pctr -D 1500 -e instructions:u sh -c "$spin 1000000; sleep 1.5; exec $spin $loop")" $loop 200 &&
		fails_with 1 'ended before the delay' pctr stat -D 60000 true
}

a_new_cpu_is_not_left_out_in_silence() {
	online=/sys/devices/system/cpu/cpu1/online
	for options in '-e cs' '-A -e instructions'; do
		echo 0 >$online
		# shellcheck disable=SC2086 # several words
		fails_with 1 'cpu1 came online' pctr stat -a $options sh -c "echo 1 >$online" || return
	done
	fails_with 1 'went offline' pctr stat -a -e cs sh -c "echo 0 >$online; echo 1 >$online"
}

gate() { pctr stat -r 3 -e instructions:u "$@"; }
exits() {
	expected=$1
	shift
	"$@" 2>out
	status=$?
	cat out
	[ $status = "$expected" ]
}

the_gate_fails_growth_only() {
	a="$spin 2000000"
	exits 3 gate --fail-above 5% --compare "$a" "$spin 2400000" && has 'above the limit' <out &&
		exits 0 gate --fail-above 30 --compare "$a" "$spin 2400000" && has ' more' <out &&
		exits 0 gate --fail-above 0 -j --compare "$spin 2400000" "$a" && has '"verdict": "less"' <out &&
		exits 0 gate --fail-above 0 -x, --compare "$a" "$spin 2001000" &&
		awk -F, 'NR == 1 { exit !($5 > 1 && $7 == "within the noise") }' out &&
		exits 3 pctr stat -r 2 --fail-above 5 --compare "$a" "$spin 14000000"
}

a_baseline_is_compared() {
	for runs in 1 3; do
		pctr stat -r $runs -j -o base -e instructions:u "$spin" 2000000 &&
			exits 0 gate --baseline base --fail-above 1 "$spin" 2000000 &&
			exits 3 gate --baseline base --fail-above 1 -j "$spin" 2100000 && has '"passed": false' <out || return
	done
	{ printf '\357\273\277' && sed 's/, /,\r\n/g' base; } >edited && exits 0 gate --baseline edited "$spin" 2000000
}

bad_baselines_and_thresholds_get_one_line() {
	pctr stat -r 2 -j -o base -e instructions:u true &&
		sed 's/"cpu": "[^"]*"/"cpu": "CentaurHauls-6-F"/' base >foreign &&
		sed 's/"count": /&-/' base >negative && head -c 50 base >short && echo '[]' >list &&
		fails_with 1 'from another CPU: CentaurHauls-6-F' gate --baseline foreign true &&
		fails_with 1 'of other events: it lacks cycles' gate -e cycles --baseline base true &&
		fails_with 1 'it has instructions:u' pctr stat -e cycles --baseline base true &&
		fails_with 1 'no proper name, count' gate --baseline negative true &&
		fails_with 1 'short:1:' gate --baseline short true &&
		fails_with 1 'is no baseline' gate --baseline list true &&
		fails_with 1 'over 1 MiB' gate --baseline /dev/zero true &&
		fails_with 1 'No such file' gate --baseline absent true &&
		fails_with 2 'overwrite the baseline' gate --baseline base -o ./base true && [ -s base ] &&
		fails_with 2 'needs --compare or --baseline' pctr stat --fail-above 1 true || return
	for threshold in '' -1 nan 1e3 5%% 1.2.3 . 2,5; do
		fails_with 2 'takes a percentage' gate --fail-above "$threshold" --compare true true || return
	done
	fails_with 2 'needs -p or -t' pctr stat --per-thread true && fails_with 2 'need -a or -C' pctr stat -A true &&
		fails_with 2 'does not go with -t' pctr stat -p 1 -t 1
}

doctor_tries_counters_names_and_sampling() {
	pctr doctor >out && cat out && grep -qE '^ok +counters +([4-9]|1[0-9]) count together' out &&
		grep -qE '^ok +events +([7-9]|[1-9][0-9]) portable names' out && grep -qE '^ok +sampling' out &&
		has '--direct' <out && ! has 'reads as on' <out
}

doctor_writes_a_report_that_names_nobody() {
	hostname secret-host && mkdir -p secret-place || return
	perf stat -e branches -o /dev/null pctr doctor --report secret-place/report && cat secret-place/report &&
		! grep -E 'secret|process [0-9]' secret-place/report && grep -q "$(uname -r)" secret-place/report &&
		grep -q 'in a region of 20: least 20, median 20,' secret-place/report &&
		[ "$(grep -cE 'TSC cycles to .*: [0-9,]+, and under perf [0-9,]+' secret-place/report)" = 3 ] &&
		fails_with 1 'No such file' pctr doctor --report=absent/report
}

doctor_finds_a_dead_watchdog_beside_a_shared_counter() {
	watchdog=/proc/sys/kernel/nmi_watchdog
	echo 0 >$watchdog && echo direct >/sys/module/pctr/parameters/driver && pctr set instructions &&
		echo 1 >$watchdog && pctr doctor | has 'reads as on, but has no counter' && pctr clear &&
		echo shared >/sys/module/pctr/parameters/driver && pctr set instructions,branches &&
		pctr doctor >out
	pctr clear && echo 0 >$watchdog && echo 1 >$watchdog && has 'reads as on, but has no counter' <out &&
		pctr set instructions,branches && pctr doctor >out && pctr clear &&
		has 'can be trusted' <out && ! has 'reads as on' <out
}

without_a_pmu_the_software_lines_remain() {
	pctr stat "$known" faults 100 2>&1 | has 'Not counted: instructions, cycles, branches, branch-misses: this CPU has no PMU' &&
		pctr stat -x, "$known" faults 100 2>&1 | holds 'count["page-faults"] > 100 && count["cycles"] == "<not counted>"' &&
		pctr stat -j true 2>&1 | has '"missing": [{"event": "instructions", "reason": "this CPU has no PMU"}' &&
		fails_with 1 'no PMU' pctr stat -e cycles,task-clock true && rm -f ran &&
		fails_with 1 'did different work' pctr stat -r 2 sh -c "test -e ran || $known faults 1000; : >ran"
}

# each DRIVER TEST...
each() {
	driver=$1
	shift
	use_driver "$driver"
	for test; do
		! echo "${only:-$test}" | grep -qw "$test" || check "$test.$driver" "$test"
	done
}

only=$*
if [ "${PCTR_CHIP-}" = none ]; then
	each shared without_a_pmu_the_software_lines_remain software_events_agree_with_perf
	finish
	exit
fi
grep -qw rapl /proc/modules || insmod /modules/rapl.ko
each direct each_pass_gets_the_same_input runs_must_do_the_same_work cpus_are_broken_down \
	threads_are_broken_down_and_kept threads_and_several_processes_are_counted
each shared a_pipe_is_refused_only_if_it_is_read runs_must_succeed a_silent_event_is_flagged \
	software_events_agree_with_perf a_member_gets_software_events plain_stat_has_perfs_lines \
	times_are_counted tracepoints_and_other_pmus_count energy_is_counted_once_for_each_package \
	cpus_are_broken_down threads_are_broken_down_and_kept threads_and_several_processes_are_counted \
	a_delay_leaves_the_start_out the_gate_fails_growth_only a_baseline_is_compared \
	bad_baselines_and_thresholds_get_one_line doctor_tries_counters_names_and_sampling \
	doctor_writes_a_report_that_names_nobody \
	doctor_finds_a_dead_watchdog_beside_a_shared_counter a_new_cpu_is_not_left_out_in_silence
finish
