#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# Tracepoints and other PMUs' events, from made-up copies of sysfs and tracefs.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

need bubblewrap
put() { mkdir -p "$(dirname "$1")" && printf '%s\n' "${@:2}" >"$1"; }

put pmus/power/type 20
put pmus/power/cpumask 0,8
put pmus/power/format/event config:0-7
put pmus/power/events/energy-pkg event=0x02
put pmus/power/events/energy-pkg.scale 2.3283064365386962890625e-10
put pmus/power/events/energy-pkg.unit Joules
put pmus/msr/type 9
put pmus/msr/format/event config:0-63
put pmus/msr/events/smi event=0x04
for box in 0 1; do
	put pmus/uncore_imc_$box/type $((30 + box))
	put pmus/uncore_imc_$box/cpumask 0
	put pmus/uncore_imc_$box/format/event config:0-7,32-35
	put pmus/uncore_imc_$box/format/umask config:8-15
	put pmus/uncore_imc_$box/format/edge config:18
	put pmus/uncore_imc_$box/format/node config1:4-5
	put pmus/uncore_imc_$box/events/reads event=0x04,umask=0x03
	put pmus/uncore_imc_$box/events/remote 'event=0x05,node=?'
done
put pmus/uncore_imc_free_running_0/type 40
put tracing/available_events sched:sched_switch sched:sched_waking sched:sched_wakeup
put tracing/events/sched/sched_switch/id 300
put tracing/events/sched/sched_waking/id 301
put tracing/events/sched/sched_wakeup/id 302
mkdir unmounted

pctr() {
	bwrap --dev-bind / / --bind pmus /sys/bus/event_source/devices \
		--bind "${tracing:-tracing}" /sys/kernel/tracing pctr "$@"
}

# means SPEC LINE...: what "explain" says of it, without the headings.
means() { diff <(pctr explain "$1" | sed -n 's/^  [a-z]* *//p') <(printf '%s\n' "${@:2}"); }
refused() { fails_with 2 "$2" pctr explain "$1"; }

names_have_their_units_and_cpus() {
	means Power/Energy-Pkg/ 'type=20,config=0x2 on CPUs 0,8' '2.328306437e-10 Joules' &&
		means msr/smi/,msr/r7/u,msr/config=0x10,name=x/ type=9,config=0x{4,7,10}
}

boxes_are_summed() {
	means uncore_imc/reads/ type=3{0,1}',config=0x304 on CPUs 0' &&
		means imc/reads,umask=0xc,edge/ type=3{0,1}',config=0x40c04 on CPUs 0' &&
		means uncore_imc_1/event=0x1a5,node=2/ 'type=31,config=0x1000000a5,config1=0x20 on CPUs 0' &&
		means imc_0/remote,node=1/ 'type=30,config=0x5,config1=0x10 on CPUs 0'
}

tracepoints_and_their_patterns() {
	means sched:sched_switch:k type=2,config=0x12c &&
		means '{sched:sched_wak*}:k' type=2,config=0x12{d,e} &&
		pctr explain 'sched:*up:k' | has 'sched:sched_wakeup:k, on'
}

mistakes_get_one_line() {
	refused cstate_core/c6-residency/ 'no PMU or event "cstate_core"' &&
		refused power/energy-gpu/ 'power has no event "energy-gpu"' &&
		refused power/energy-pkg.unit/ 'has no event' &&
		refused power/umask=1/ 'power has no term "umask"' &&
		refused power/event=256/ 'does not fit in config:0-7' &&
		refused power// 'needs an event' &&
		refused imc/remote/ 'remote needs node=' &&
		refused sched:sched_swich 'did you mean "sched:sched_switch"' &&
		refused 'irq:*' 'no tracepoint matches' &&
		tracing=unmounted refused sched:sched_switch 'mount -t tracefs' &&
		refused page-faults/umask=1/ 'takes no term "umask"' &&
		fails_with 1 'only a hardware event' pctr explain task-clock:p
}

all_that_is_listed_parses() {
	pctr list --json | grep -oP '"name": "\K[^"]*(?=", "source": "(pmu|tracepoint)")' >listed
	diff listed <(printf '%s\n' msr/smi/ power/energy-pkg/ uncore_imc/reads/ && cat tracing/available_events) &&
		pctr explain "$(paste -sd, listed)"
}

for test in names_have_their_units_and_cpus boxes_are_summed tracepoints_and_their_patterns \
	mistakes_get_one_line all_that_is_listed_parses; do
	check $test $test
done
finish
