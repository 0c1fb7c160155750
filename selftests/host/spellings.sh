#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# Perf's spellings of events, and what is said about those that are not known.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

need jq
explained() { pctr explain --json --pmu "$1" "$2" | jq -r ".[] | $3"; }
# means PMU CONFIG SPEC...
means() {
	for spec in "${@:3}"; do
		diff <(explained "$1" "$spec" .config) <(echo "$2") || { echo "$spec" && return 1; }
	done
}
# becomes PMU SPEC "NAME CONFIG"...
becomes() { diff <(explained "$1" "$2" '"\(.event) \(.config)"') <(printf '%s\n' "${@:3}"); }
# refused STATUS PMU SPEC TEXT
refused() { fails_with "$1" "$4" pctr explain --pmu "$2" "$3"; }

the_table_wins_over_libpfm() {
	means sapphire event=0xa4,umask=0x4,usr,os topdown.bad_spec_slots TOPDOWN:BAD_SPEC_SLOTS \
		cpu/topdown.bad_spec_slots/ &&
		refused 1 sapphire spr::TOPDOWN:BAD_SPEC_SLOTS disagree &&
		refused 1 sapphire TOPDOWN:BAD_SPEC_SLOTS:c=1 disagree
}

libpfms_spellings_still_work() {
	means skylake event=0xc0,cmask=2,usr,inv INST_RETIRED:ANY_P:c=2:i:u skl::INST_RETIRED.ANY_P:c=2:i:u &&
		means skylake event=0x3c,usr,os UNHALTED_CORE_CYCLES &&
		means zen2 event=0xc0,usr,os RETIRED_INSTRUCTIONS ex_ret_instr
}

names_between_slashes() {
	means skylake event=0xd1,umask=0x8,cmask=1,usr cpu/mem_load_retired.l1_miss,cmask=1/u \
		'CPU/ r8d1 , cmask=1/:u' cpu/r0x10008d1/u mem_load_retired.l1_miss/cmask=1/u \
		'{cpu/event=0xd1,umask=8,cmask=1/}:u' &&
		means skylake event=0x3c,usr,os,anythread cpu_clk_unhalted.thread_any cpu/event=0x3c,any=1/ r20003c &&
		means skylake event=0xc0,usr,os,edge cpu/edge,event=0xc0/ &&
		means pantherlake event=0xc4,umask=0x151,usr,os cpu_core/r100000051c4/
}

generic_names_and_their_aliases() {
	means skylake event=0x51,umask=0x1,usr,os L1-dcache-load-misses l1d-miss L1-data-read-misses \
		l1-d-misses-loads cpu/L1-dcache-load-misses/ &&
		means skylake event=0xd0,umask=0x82,usr,os dTLB-stores Data-TLB-write d-tlb-store-refs &&
		means skylake event=0xb7,umask=0x1,extra=0x3fc0010001,usr,os LLC-loads LLC L2-read-access &&
		means zen2 event=0x5a,umask=0xff,usr,os L1-dcache-prefetches l1d-speculative-load &&
		means zen2 event=0xa9,usr,os stalled-cycles-frontend idle-cycles-frontend &&
		means sandybridge event=0xb1,umask=0x1,cmask=1,usr,os,inv stalled-cycles-backend &&
		means icelake event=0x0,umask=0x4,usr,os slots cpu/slots/ topdown.slots &&
		means haswell event=0x3c,umask=0x1,usr,os bus-cycles
}

each_core_type_has_its_own_encoding() {
	becomes alderlake dTLB-load-misses:u 'cpu_core/dTLB-load-misses/u event=0x12,umask=0xe,usr' \
		'cpu_atom/dTLB-load-misses/u event=0x8,umask=0xe,usr' &&
		becomes alderlake topdown_retiring.all/cmask=2/k \
			'cpu_atom/topdown_retiring.all,cmask=2/k event=0xc2,cmask=2,os' &&
		pctr list --pmu alderlake dTLB-load-misses | has 'cpu_core/event=0x12,umask=0xe/ cpu_atom/event=0x8,umask=0xe/' &&
		becomes alderlake slots 'cpu_core/slots/ event=0x0,umask=0x4,usr,os' &&
		becomes alderlake cycles,cpu_atom/cycles/ {cycles,cpu_atom/cycles/}' event=0x3c,usr,os' &&
		becomes arrowlake inst_retired.any cpu_{core,atom,lowpower}'/inst_retired.any/ event=0xc0,usr,os'
}

what_a_cpu_lacks_is_one_line() {
	refused 1 zen5 LLC-load-misses 'this CPU (zen5) has no event for "LLC-load-misses"' &&
		refused 1 skylake stalled-cycles-backend 'has no event for' &&
		refused 1 skylake slots 'has no event for' &&
		refused 1 p6 dTLB-load-misses 'has no event for' &&
		refused 1 zen2 mem_load_retired.l1_miss 'has no event for' &&
		refused 1 alderlake cpu_atom/slots/ '(alderlake, cpu_atom) has no event for' &&
		refused 1 alderlake cpu_lowpower/cycles/ 'has no cpu_lowpower' &&
		refused 1 skylake cpu_core/cycles/ 'not a hybrid' &&
		refused 1 sapphire cpu/event=0x3c,any/ 'no such qualifier' &&
		refused 1 zen2 r100000000c0 'bit 40' &&
		refused 1 alderlake inst_retired.any:pppp 'the modifiers are' &&
		refused 1 skylake cycles:D 'the modifiers are'
}

slips_get_a_suggestion() {
	for pair in instrucions=instructions cycle=cycles cache_misses=cache-misses \
		dTLB-laod-misses=dTLB-load-misses page-fault=page-faults taskclock=task-clock \
		mem_load_retierd.l1_miss=mem_load_retired.l1_miss; do
		refused 2 skylake "${pair%=*}" "did you mean \"${pair#*=}\"" || return
	done
}

other_events_get_none() {
	for name in mem_load_retired.l5_miss mem_load_retired.l1_hitm uops_dispatched_port.port_9 \
		L3-load-misses sTLB-load-misses xc-misses dtlb_store_misses.walk_completed_8k \
		idq.dsb_uops_miss branch-hits; do
		refused 2 skylake $name '"pctr list" has the names' || return
	done
}

a_cpu_without_a_table_is_told() {
	pctr list --pmu intel 2>&1 >/dev/null | has 'no table' && [[ -z $(pctr list --pmu zen5 2>&1 >/dev/null) ]]
}

for test in the_table_wins_over_libpfm libpfms_spellings_still_work names_between_slashes \
	generic_names_and_their_aliases each_core_type_has_its_own_encoding what_a_cpu_lacks_is_one_line \
	slips_get_a_suggestion other_events_get_none a_cpu_without_a_table_is_told; do
	check $test $test
done
finish
