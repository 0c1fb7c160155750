#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# The unwinder, on the registers and stack bytes that perf's DWARF recordings have.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

need linux-perf binutils jq sqlite3 python3 xz-utils clang-format
loop=100000000 source=$top/selftests/shapes.c
compile shapes -O2 -fomit-frame-pointer "$source"
read -ra flags < <(pkg-config --cflags --libs glib-2.0 jansson libdw libelf libzstd)
mapfile -t objects < <(find "$build"/tools/obj/pctr/{profile,cgroups.o,cli.o,workload.o} -name '*.o' ! -name main.o)
compile report-places -I"$top/tools/pctr" "$host/report-places.c" "${objects[@]}" \
	"$build/tools/lib/libpctr.a" "${flags[@]}" -liberty

# With as much of each stack as "pctr record" copies.
record() { perf_record perf.data -e cpu-clock:u -c 1000000 -m 4096 --call-graph dwarf,61440 "$@"; }

# stacks_are PATTERN [SYMBOL]: every stack through leaf(), or SYMBOL, matches.
stacks_are() {
	pctr report --folded --no-inline --symbol "${2:-leaf}" | sed 's/^[^;]*;//; s/ [0-9]*$//' >stacks
	cut -c -300 stacks
	[[ -s stacks ]] && ! grep -vE "^$1\$" stacks >/dev/null
}
# Without its debug file, the C library's inner functions have no names.
libc='(;[^;]+){1,2}' main="_start$libc;main"
shape() { record ./shapes "$1" $loop && stacks_are "${@:2}"; }
built_with() { compile other -O2 -fomit-frame-pointer "$@" "$source" && record ./other plain $loop; }

static_programs() { built_with -static && stacks_are "$main;plain;leaf"; }
debug_frames() { built_with -fno-asynchronous-unwind-tables && stacks_are "$main;plain;leaf"; }
no_tables() { built_with -g0 -fno-asynchronous-unwind-tables && stacks_are '\[cut\];leaf'; }

plt_stubs() {
	compile stub -fomit-frame-pointer -fno-builtin -fno-pie -no-pie -fcf-protection=none \
		-Wl,-z,lazy "$@" "$host/stub.c" && record sh -c './stub; true' &&
		stacks_are "$main;labs@plt" labs@plt
}

thirty_two_bits() {
	cat >narrow.c <<'PROGRAM'
__attribute__((noipa)) void leaf(void) { for (volatile int i = 0; i < 30000000; i++); }
__attribute__((noipa)) void middle(void) { leaf(); __asm__ volatile(""); }
__asm__(".globl _start; .type _start, @function; _start: .cfi_startproc; .cfi_undefined eip;"
	"call middle; mov $1, %eax; xor %ebx, %ebx; int $0x80; .cfi_endproc; .size _start, . - _start");
PROGRAM
	compile narrow -m32 -O2 -fomit-frame-pointer -nostdlib -static narrow.c && record ./narrow &&
		stacks_are '_start;middle;leaf'
}

frame_pointers_stop_at_a_stray_address() {
	perf_record perf.data -e cpu-clock:u -c 1000000 -g ./shapes stray $loop &&
		stacks_are '\[cut\];stray' stray && pctr report | has 'user stacks are cut'
}

# As report-places prints them. Where perf loses its way, it ends with an address that has no code.
perfs_places() {
	perf script --no-inline --max-stack 1024 --ns -F time,ip,dso |
		awk '/^[^\t]/ { printf "%s%s", lines++ ? "\n" : "", $1 } /^\t/ && !/unknown|\[(stack|heap)\]|anon/ { printf " %s", $1 }'
}

# At least 99% are whole, and each has the frames that perf finds, as far as those go.
whole() {
	record -c 500000 "$@" >/dev/null && pctr report --json | jq -e '.events[0] | .rows = 0 | debug |
		.user_stacks > 100 and .cut_stacks <= .user_stacks / 100' && ./report-places perf.data >ours || return
	perfs_places | awk 'NR == FNR { ours[$1] = $0 " "; next } { frames += NF - 1 }
		index(ours[$1], $0 " ") != 1 { print "perf " $0; print "pctr " ours[$1]; bad++ }
		END { print frames " frames agree"; exit bad || frames < 3 * FNR || NR == FNR }' ours -
}

sqlite() {
	whole sqlite3 :memory: 'create table t(a); with recursive c(x) as (select 1 union all
		select x + 1 from c where x < 200000) insert into t select hex(randomblob(16)) from c;
		create index i on t(a)' &&
		pctr report --json | jq -e '.events[0].rows[] | select(.symbol == "sqlite3_step").total_percent > 90'
}

check plain shape plain "$main;plain;leaf"
check deep shape deep "$main;deep(;recurse){255}(;recurse){46};leaf"
check too_deep_is_cut shape too_deep '\[cut\](;recurse){7,8};leaf'
check realigned shape realigned "$main;realigned;leaf"
check signal_frames shape signalled "$main;signalled(;[^;]+){2,5};handler;leaf"
check threads shape threaded "[^;]*(clone|libc)[^;]*;[^;]+;thread;leaf"
check vdso shape clocks "$main;clocks(;.*)?" clocks
check jit_code_with_frame_pointers shape jit "$main;jit;\[perf-[0-9]+.map\];leaf"
check jit_code_without_is_cut shape frameless_jit '\[cut\];\[perf-[0-9]+.map\];leaf'
check plt_stubs.without_a_table plt_stubs -Wl,--no-ld-generated-unwind-info
for test in plt_stubs static_programs debug_frames no_tables thirty_two_bits \
	frame_pointers_stop_at_a_stray_address sqlite; do
	check $test $test
done
check python whole /usr/bin/python3 -c 'import json
for i in range(50000): json.loads(json.dumps([i] * 20))'
check xz_with_threads whole xz -1 -T2 --block-size=500k -c /usr/bin/python3
check c++ whole clang-format "$top"/{tools/pctr,module}/*/*.c
finish
