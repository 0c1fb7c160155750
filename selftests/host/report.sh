#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# pctr report, on files that perf wrote. It must be able to sample cpu-clock here.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

need linux-perf binutils jq libxml2-utils
loop=200000000 period=200000 source=$top/selftests/split.c
compile split -O2 -fno-omit-frame-pointer "$source"
compile split.so -O2 -fno-omit-frame-pointer -fPIC -shared "$source"
compile fixed -O2 -fno-omit-frame-pointer -no-pie "$source"
compile jit "$host/jit.c"

record() { perf_record perf.data -e cpu-clock:u -c $period "$@"; }
# rows FILTER OPTIONS...: what jq makes of each row of the first event.
rows() { pctr report --json "${@:2}" | jq -r ".events[0].rows[] | $1"; }
same() { cat ours && [[ -s ours ]] && diff <(sort ours) <(sort theirs); }

# The two write an address with no name differently, and perf names only some PLT
# stubs and takes others for _init, so all those are added up.
by_name() { awk '{ sub(/^((0x)?0[0-9a-fx]*|.*@plt|_init)$/, "?", $4); n[$2 " " $3 " " $4] += $1 } END { for (k in n) print n[k], k }'; }
agrees() {
	rows 'select(.samples > 0) | "\(.samples) \(.process) \(.object) \(.symbol)"' | by_name >ours
	perf report --stdio --no-children -g none -F sample,comm,dso,sym |
		awk '/^ +[0-9]/ { print $1, $2, $3, $5 }' | by_name >theirs
	same
}

functions_agree() {
	record "$@" sh -c "./split $loop fork; ./fixed $loop threads; ./split $loop ./split.so" &&
		agrees && has 'split split.so sixty' <ours && has 'fixed fixed thirty' <ours
}

# Perf falls back to user mode for a user who may not sample the kernel.
real_programs_agree() {
	perf_record perf.data -e cpu-clock -F 5000 sh -c "ls -lR /usr/include | sort | gzip | md5sum" &&
		agrees && has libc.so <ours
}

plt_stubs_have_names() {
	compile stub -fno-builtin -fno-pie -no-pie -fcf-protection=none -Wl,-z,lazy "$host/stub.c" &&
		record sh -c './stub; true' && rows .symbol | has labs@plt
}

assembly_labels_have_names() {
	cat >labels.s <<'PROGRAM'
	.globl _start
_start:	mov $30000000, %ecx
untyped: loop untyped
	.type function, @function
function: mov $30000000, %ecx
within:	loop within
	mov $60, %eax
	xor %edi, %edi
	syscall
	.size function, . - function
PROGRAM
	compile labels -nostdlib -static labels.s && record ./labels && rows .symbol >ours &&
		has untyped <ours && has function <ours && ! has within <ours
}

stacks_agree() {
	record -g ./split $loop fork || return
	perf script -F comm,ip,sym | awk -v period=$period '
		/^[^\t]/ { comm = $1; stack = ""; next }
		/^\t/ { stack = ";" $2 stack; next }
		{ count[comm stack] += period } END { for (s in count) print s, count[s] }' |
		grep -o ';main;all_three.*' | totals >theirs
	pctr report --folded --no-inline | grep -o ';main;all_three.*' | totals >ours
	same
}
totals() { awk '{ n[$1] += $2 } END { for (k in n) print k, n[k] }'; }

totals_agree() {
	record -g ./split $loop || return
	perf report --stdio -g none --sort sym | awk '$NF ~ /^(main|all_three|sixty)$/ { print $1 + 0, $NF }' >theirs
	pctr report --sort symbol | awk '$NF ~ /^(main|all_three|sixty)$/ { print $2 + 0, $NF }' >ours
	same
}

events_and_cpus_agree() {
	record -e task-clock:u --sample-cpu ./split $loop threads || return
	perf script -F event,cpu | tr -d '[]' | awk '{ print $2 ($1 + 0), 1 }' | totals >theirs
	pctr report --json --sort cpu | jq -r '.events[] | .event as $e | .rows[] | "\($e):\(.cpu) \(.samples)"' >ours
	same && has task-clock <ours
}

losses_agree() {
	# The command stops the recorder, so that the ring fills.
	record -m 1 sh -c "kill -STOP \$PPID; ./split $((loop * 3)); kill -CONT \$PPID; ./split $loop" || return
	perf script --show-lost-events -F ip | awk '/PERF_RECORD_LOST/ { n += $NF } END { print n }' >theirs
	pctr report --json | jq .lost >ours
	same
}

refuses_what_is_no_recording() {
	: >empty &&
		fails_with 1 'not a perf.data file' pctr report -i empty &&
		fails_with 1 'not a perf.data file' pctr report -i split &&
		fails_with 1 'not a regular file' pctr report -i /dev/zero &&
		fails_with 1 'not a perf.data file' pctr report -i <(yes) &&
		fails_with 1 'No such file' pctr report -i missing
}

sixty_has_its_line() {
	rows '"\(.symbol) \(.line)"' --lines | has "sixty $source:$(sed -n '/^SHARE(sixty/=' "$source")"
}
lines() { record ./split $loop && sixty_has_its_line; }

separate_debug_files() {
	objcopy --only-keep-debug split bare.debug &&
		objcopy --strip-all --add-gnu-debuglink=bare.debug split bare &&
		record ./bare $loop && sixty_has_its_line || return
	# The debug file of another build must give no names.
	objcopy --only-keep-debug fixed bare.debug
	rows .symbol --object bare >ours && has 0x <ours && ! grep -v '^0x' ours
}

nameless_code_is_one_frame() {
	strip -o stripped split && record -g ./stripped $loop && pctr report --folded >out &&
		has ';[stripped];[stripped] ' <out && ! grep 0x out
}

# renamed PROGRAM SIXTY THIRTY TEN: records split under other names.
renamed() {
	objcopy --redefine-sym "sixty=$2" --redefine-sym "thirty=$3" --redefine-sym "ten=$4" split "$1" &&
		record -g "./$1" $loop
}

# shellcheck disable=SC2016 # Rust's dollars
demangling() {
	renamed mangled _ZN5shape3BoxIiE4areaEv \
		'_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE' \
		_RNvNtCs1234_7mycrate5inner4work &&
		rows .symbol >ours && grep -Fx 'shape::Box<int>::area' ours &&
		grep -Fx 'core::ptr::drop_in_place<u8>' ours && grep -Fx mycrate::inner::work ours
}

jit_maps() {
	local map
	map=$(record ./jit 'LazyCompile:*fib app.js:3') || return
	rows .symbol >ours
	rm "$map"
	grep -Fx 'LazyCompile:*fib app.js:3' ours && rows .symbol | sed -n 1p | grep '^0x'
}

markup='</text>]]><script>"a'\''&amp;\%s'
record_odd_names() { renamed $'p<"&;\n\e[2J\xff' "$markup" $'a;b\nc 1\e]0;d\a\xc2\x9b' $'\xff\xc0é\xe2\x80\xae'; }
shown=('p<"&;??[2J�' "$markup" 'a;b?c 1?]0;d???' '��é???')

# Valid UTF-8, with no control character but the newline.
is_text() { iconv -f UTF-8 -t UTF-8 "$1" >/dev/null && ! LC_ALL=C grep -P '[\x00-\x09\x0b-\x1f\x7f]|\xc2[\x80-\x9f]' "$1"; }
# has_names FILE GREP_OPTIONS NAMES...
has_names() { for name in "${@:3}"; do grep -m 1 "$2" -- "$name" "$1" || return; done; }

odd_names_in_a_table() { pctr report >out && is_text out && has_names out -F "${shown[@]}"; }
odd_names_in_json() { rows '.process, .symbol' >out && is_text out && has_names out -Fx "${shown[@]}"; }
odd_names_folded() {
	pctr report --folded >out && is_text out && ! grep -vE ' [0-9]+$' out &&
		sed 's/ [0-9]*$//' out | tr ';' '\n' >frames && has_names frames -Fx "${shown[@]//;/:}"
}
odd_names_in_svg() {
	pctr report --flamegraph out.svg && [[ $(xmllint --xpath 'count(//*[name() = "script"])' out.svg) = 1 ]] || return
	for ((i = $(grep -c 'class="frame"' out.svg); i; i--)); do
		xmllint --xpath "string((//@data-name)[$i])" out.svg
	done >out
	is_text out && has_names out -Fx "${shown[@]}"
}

check functions_agree functions_agree
check functions_agree.with_build_ids_in_maps functions_agree --buildid-mmap -d
for test in real_programs_agree plt_stubs_have_names assembly_labels_have_names stacks_agree \
	totals_agree events_and_cpus_agree losses_agree; do
	check $test $test
done
for test in refuses_what_is_no_recording lines separate_debug_files \
	nameless_code_is_one_frame demangling jit_maps; do
	check $test $test
done
record_odd_names
for test in odd_names_in_a_table odd_names_in_json odd_names_folded odd_names_in_svg; do
	check $test $test
done
finish
