#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# pctr record, report and top, and perf's reading of the same files.
here=$(realpath "$(dirname "$0")")
# shellcheck source=selftests/lib/tap.sh
. "$here/tap.sh"

loop=200000000 split=$here/split shapes=$here/shapes
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
export XDG_CACHE_HOME="$scratch/cache"
cache=$XDG_CACHE_HOME/pctr/objects

record() { pctr record -e instructions:u -c 200000 "$@"; }

# once_kept FILE: a command that waits for the recorder to have seen it sampled.
once_kept() {
	echo "until md5sum $cache/* 2>/dev/null | grep -q $(md5sum <"$1" | cut -d ' ' -f 1); do sleep 0.05; done"
}

# Within one point of 60, 30 and 10.
splits_true() {
	pctr report --sort symbol "$@" | awk '{ print }
		$NF == "sixty" { good += $1 + 0 > 59 && $1 + 0 < 61 }
		$NF == "thirty" { good += $1 + 0 > 29 && $1 + 0 < 31 }
		$NF == "ten" { good += $1 + 0 > 9 && $1 + 0 < 11 }
		END { exit good != 3 }'
}

a_pie_splits_true() { record "$split" $loop && splits_true; }
a_library_splits_true() { record "$split" $loop "$split.so" && splits_true --object split.so; }
fork_and_exec_split_true() { record "$split" $((loop / 2)) fork && splits_true; }
threads_split_true() { record "$split" $loop threads && splits_true; }
a_frequency_splits_true() { pctr record -e instructions:u "$split" $((loop * 4)) && splits_true; }

cpus_and_old_processes_have_names() {
	# The second round to end began after the recording did.
	two_rounds='for _ in 1 2; do : >ended; until [ -s ended ]; do sleep 0.05; done; done'
	sh -c "while :; do $split 20000000; echo >ended; done" >/dev/null &
	pctr record -a -e instructions:u -c 500000 -o cpus sh -c "$two_rounds" &&
		pctr record -p $! -e instructions:u -c 500000 -o pid sh -c "$two_rounds"
	status=$?
	kill $!
	[ $status = 0 ] && pctr report -i cpus | grep -E 'split +split +sixty' &&
		pctr report -i pid --sort cpu,symbol | has sixty
}

# "stack samples" for each stack, from either tool.
perfs_stacks() {
	perf script -F comm,ip,sym 2>errors | awk '
		/^[^\t]/ { comm = $1; stack = ""; next }
		/^\t/ { stack = ";" $2 stack; next }
		{ count[comm stack]++ } END { for (s in count) print s, count[s] }'
}
known() { grep -E 'sixty|thirty|ten ' | grep -v 'asm_\|__irqentry' | sed 's/;.*;main;/;main;/' | sort; }

perf_reads_the_same() {
	record -g "$split" $loop fork || return
	perfs_stacks | known >theirs
	pctr report --folded --no-inline | awk '{ print $1, $2 / 200000 }' | known >ours
	cat errors ours
	[ ! -s errors ] && [ -s ours ] && diff ours theirs &&
		perf report --stdio --no-children -g none -n --sort sym 2>errors | awk '$NF == "sixty" { print $2 }' >theirs &&
		[ ! -s errors ] && pctr report --sort symbol | awk '$NF == "sixty" { print $3 }' | diff - theirs &&
		perf evlist | has instructions:u
}

perf_reads_kernel_symbols() {
	pctr record -e instructions,branches -c 300000 dd if=/dev/urandom of=/dev/null bs=1M count=8 || return
	perf report --stdio -n --sort sym 2>errors | awk '/^ / { print $2, $NF }' | head -n 2 >theirs
	pctr report --sort symbol -e instructions | awk 'NR > 2 { print $2, $3 }' | head -n 2 >ours
	cat errors ours
	[ ! -s errors ] && grep -q chacha ours && diff ours theirs
}

# The command replaces its program, and deletes the next one, while it is recorded.
changed_files_keep_their_names() {
	rm -rf "$cache" && cp "$split" copy && cp "$shapes" gone &&
		record sh -c "./copy 20000000; $(once_kept copy); cp $here/spin copy
			./gone plain 20000000; $(once_kept gone); rm gone" &&
		pctr report 2>&1 >out | diff - /dev/null && grep ' copy  *sixty' out && grep ' gone  *leaf' out
}

a_replaced_binary_that_was_not_kept_gives_no_names() {
	cp "$split" copy && record ./copy $((loop / 10)) && cp "$here/spin" copy && rm -r "$cache" &&
		pctr report 2>&1 | has 'copy has changed since it was recorded' &&
		pctr report 2>/dev/null | awk '$4 == "copy" { n++; bad += $5 !~ /^0x/ } END { exit bad || !n }'
}

the_cache_is_bounded() {
	rm -rf "$cache" && mkdir -p "$cache" && truncate -s 600M "$cache/older" "$cache/newer" &&
		touch -t 200001010000 "$cache/older" && record "$split" 2000000 &&
		[ ! -e "$cache/older" ] && rm "$cache/newer"
}

# Its program and its JIT map are in a mount namespace that is gone by the report.
a_container_has_names() {
	mkdir -p /app && rm -rf began go "$cache" && mkfifo began go || return
	JIT_MAP=1 unshare -pfm sh -c "mount -t tmpfs app /app; mount -t tmpfs tmp /tmp; cp $shapes /app/server
		exec /app/server await 0 jit 20000000 await 0" >began <go &
	exec 3<began 4>go && read -r _ <&3 &&
		record -g -p "$(pidof server)" sh -c "echo >&4; read -r _ <&3; $(once_kept "$shapes"); echo >&4" && wait $! &&
		pctr report --folded | has ';compiled;leaf ' && pctr report | grep ' server  *leaf'
}

files_are_private_and_old_ones_kept() {
	record "$split" 2000000 && cp perf.data first && record "$split" 2000000 &&
		cmp first perf.data.old && [ "$(stat -c %a perf.data)" = 600 ] && cp perf.data second &&
		fails_with 1 'cannot run' pctr record no-such-program && cmp second perf.data
}

stopped_by() {
	rm -f perf.data
	record sh -c "$split 99999999999 & until pctr report | grep -q sixty; do sleep 0.2; done
		kill -$1 \$PPID; wait" >/dev/null 2>&1
	killall split
	pctr report 2>&1
}
ctrl_c_leaves_a_whole_file() { stopped_by INT >out && has sixty <out && ! grep 'not closed' out; }
sigkill_leaves_what_was_written() {
	stopped_by KILL >out && has sixty <out && has 'not closed' <out && perf script -F ip,sym | grep -q sixty
}

a_full_disk_leaves_what_was_written() {
	mkdir small && mount -t tmpfs -o size=100k tmpfs small || return
	fails_with 1 'No space left' pctr record -o small/data -e instructions:u -c 100000 -g "$split" $((loop * 2)) &&
		pctr report -i small/data >out && has 'samples of instructions:u' <out && grep ' split  *split  *sixty' out
	status=$?
	umount small
	return $status
}

losses_are_in_the_file_and_the_closing_line() {
	# The command stops the recorder, so that the ring fills.
	record --ring-kb 4 sh -c "kill -STOP \$PPID; $split $loop; kill -CONT \$PPID" 2>&1 |
		grep -E '\([1-9][0-9,]* lost' && pctr report 2>&1 | has 'samples were lost' &&
		perf report --stats | has ' LOST events'
}

gaps() { pctr report --json 2>/dev/null | grep -o '"gaps":.*'; }
# samples_in SYMBOL
samples_in() { pctr report --no-children --sort symbol 2>/dev/null | awk -v name="$1" '$NF == name { print $2 }'; }

# The process has ended by the time that the recorder goes on.
lost_mappings_are_a_gap() {
	record taskset 1 sh -c "kill -STOP \$PPID; $shapes maps 3000; $split 20000000; kill -CONT \$PPID" 2>&1 |
		has 'mappings filled up' && pctr report 2>/dev/null | has 'mappings filled up' &&
		gaps | has 'mappings filled up'
}

lost_mappings_are_read_again() {
	rm -rf go "$cache" && mkfifo go &&
		record taskset 1 sh -c "kill -STOP \$PPID; $shapes maps 3000
			$shapes plain 20000000 await 3 3<>go | { read -r _; kill -CONT \$PPID; $(once_kept "$shapes"); echo >go; }" &&
		near "$(samples_in leaf)" 100 50
}

a_cpu_that_returns_has_names() {
	online=/sys/devices/system/cpu/cpu1/online
	record -a sh -c "echo 0 >$online; echo 1 >$online; taskset 2 $shapes plain $loop" &&
		near "$(samples_in leaf)" 1000 100
}

tasks_outside_the_pid_namespace_are_marked() {
	"$split" 99999999999 >/dev/null &
	unshare -pfm --mount-proc pctr record -a -e instructions:u -c 200000 "$shapes" plain 20000000 &&
		fails_with 1 'another pid namespace' unshare -pf pctr record -a true
	status=$?
	kill $!
	[ $status = 0 ] && pctr report --sort process >out && has '[outside]' <out && ! has swapper <out &&
		near "$(samples_in leaf)" 100 50
}

the_first_samples_have_the_commands_name() {
	# By frequency, the first period is the shortest that there is.
	pctr record "$split" 2000000 && pctr report --sort process >out &&
		has split <out && ! grep ' :[0-9]' out
}

the_total_is_in_the_file() {
	pctr record -e instructions:u -c 7000000 "$here/spin" 20000000 2>&1 | grep ' for 20,0[0-9][0-9],[0-9]* instructions:u' &&
		pctr report | grep '^# 2 samples of instructions:u, for 14,000,000 of 20,0' &&
		near "$(pctr report --json | sed 's/.*"counted": \([0-9]*\).*/\1/')" 20000000 200
}

# Under shared, counters that are set on a CPU push a task's out.
counters_that_are_taken_are_a_gap() {
	pctr record -e branches:u -c 100000 taskset 1 sh -c "$here/spin 2000000
		for mask in $(seq -s ' ' 10 30); do pctr set -C 0 r\${mask}c5 || break; done
		$here/spin 20000000; pctr clear" 2>errors
	[ $? = 1 ] && has 'has a gap: samples are missing' <errors &&
		pctr report 2>/dev/null | has 'samples are missing' && gaps | has 'samples are missing' &&
		pctr report --json 2>/dev/null | has '"counted": null'
}

many_processes_share_one_set() {
	pids=$(for _ in $(seq 20); do sleep 100 >/dev/null 2>&1 & echo $!; done)
	# shellcheck disable=SC2016 # the command's shell expands it
	record -p "$pids" sh -c 'ls -l /proc/$PPID/fd' >out
	status=$?
	# shellcheck disable=SC2086 # it is a list
	kill $pids
	[ $status = 0 ] && [ "$(grep -c /dev/pctr out)" = 1 ]
}

a_thousand_threads_take_few_files() {
	rm -f began go && mkfifo began go || return
	"$shapes" idle_threads 1000 await 0 plain 20000000 await 0 >began <go &
	# shellcheck disable=SC3045 # every shell here has it
	exec 3<began 4>go && read -r _ <&3 && ulimit -n 1024 &&
		record -p $! sh -c 'echo >&4; read -r _ <&3; echo >&4' && near "$(samples_in leaf)" 100 50
}

frame_pointers_stop_at_a_stray_address() {
	record --call-graph fp "$shapes" stray 20000000 2>&1 | grep -E ' (9[0-9]|100)\.[0-9]*% of user stacks cut' &&
		pctr report --folded | has 'shapes;[cut];stray ' && ! perfs_stacks | grep 'unknown.*stray'
}

# stacks_are PATTERN: every stack through leaf() matches, in user mode.
stacks_are() {
	pctr report --folded --no-inline --symbol leaf | sed 's/^[^;]*;//; s/ [0-9]*$//; s/;leaf;.*/;leaf/' >stacks
	cut -c -200 stacks
	[ -s stacks ] && ! grep -vE "^($1);leaf\$" stacks >/dev/null
}
main='_start(;[^;]+){2};main'

stacks_are_whole_without_frame_pointers() {
	# In both modes, so that some samples are of page faults and system calls.
	pctr record -g -e instructions -c 100000 "$shapes" plain 9000000 signalled 9000000 threaded 9000000 \
		realigned 9000000 deep 9000000 sparse 9000000 clocks 900000 &&
		stacks_are "$main;(plain|realigned|signalled;.*;handler|(deep|sparse)(;recurse)+)|[^;]+;[^;]+;thread" &&
		[ "$(wc -l <stacks)" -ge 6 ] && ! pctr report --folded --symbol clocks | grep -F '[cut]'
}

# Until entry code has saved a task's registers, the kernel holds those of its last entry.
entry_code_has_its_own_caller() {
	pctr record -g -e instructions -c 30011 "$shapes" entries 20000 &&
		pctr report --folded --no-inline | awk '
			/;by_fault;.*entry_SYSCALL|;by_call;.*asm_exc_page_fault/ { print; wrong++ }
			/;entries;by_fault;.*(error_entry|sync_regs) / { faults += $NF }
			/;entries;by_call;[^;]*;(entry_SYSCALL[^;]*|syscall_return_via_sysret) / { calls += $NF }
			/\[cut\]/ { cut += $NF } { all += $NF }
			END { print faults, calls, cut, all; exit wrong || !faults || !calls || cut > all / 100 }'
}

a_cut_stack_is_marked_and_counted() {
	record -g "$shapes" plain 20000000 too_deep 20000000 2>&1 | grep -E ' (49|50)\.[0-9]*% of user stacks cut' &&
		stacks_are "$main;plain|\[cut\](;recurse)+" && perfs_stacks >theirs && [ ! -s errors ] &&
		grep 'shapes;_start;.*;main;plain;leaf' theirs && grep -E 'shapes(;recurse)+;leaf' theirs
}

# The rings that root gets would pass this limit on locked memory.
a_member_gets_whole_stacks() {
	chmod 666 /dev/pctr && chmod 777 . && rm -rf perf.data perf.data.old "$XDG_CACHE_HOME" &&
		echo 2 >/proc/sys/kernel/perf_event_paranoid || return
	# shellcheck disable=SC3045 # every shell here has it
	ulimit -l 2048 && "$here/known" member pctr record -g -e instructions -c 200000 "$shapes" plain 20000000 &&
		stacks_are "$main;plain"
}

top_unwinds() {
	"$shapes" plain 99999999999 &
	pctr top -g -n 2 -I 500 -F 500 -e instructions:u -p $! >out
	kill $!
	grep -E '^ +0.00% +(99|100)\.[0-9]+% +shapes +shapes +plain' out
}

top_prints_frames_when_piped() {
	"$split" 99999999999 >/dev/null &
	pctr top -n 2 -I 300 -F 500 >out
	kill $!
	has 'instructions/s' <out && grep -E '^ *[0-9.]+% +split +split +sixty' out
}

debugfs=/sys/kernel/debug/pctr

debugfs_samples_are_reported() {
	pctr clear --samples && echo instructions,usr,period=200000,stack >/sys/class/pctr/all/ctr0/config &&
		"$split" $loop "$split.so" && pctr clear && cp $debugfs/samples saved || return
	splits_true -i saved && splits_true -i $debugfs/samples && sort saved | splits_true -i - &&
		pctr report -i saved | grep -E ' split +split.so +sixty' &&
		pctr report -i saved --folded | grep -E '^split;.*main;all_three;sixty ' &&
		pctr report -i saved --flamegraph out.svg && grep -q all_three out.svg &&
		pctr clear --samples && echo instructions,os,period=200000,stack >/sys/class/pctr/all/ctr0/config &&
		dd if=/dev/urandom of=/dev/null bs=1M count=2 && pctr clear &&
		timeout -s INT 3 pctr report -i $debugfs/samples_pipe --folded | grep -E '^dd;.*ksys_read;.*chacha'
}

the_timer_stands_in() {
	pctr record "$split" $((loop * 4)) 2>&1 | has 'sampling cpu-clock through the shared driver' &&
		pctr report | has 'samples of cpu-clock' && pctr report | has sixty &&
		fails_with 1 'no PMU' pctr record -e cycles true && pctr doctor | has 'virtual machine has no PMU'
}

case ${PCTR_CHIP-} in
*none)
	insmod "$PCTR_MODULE"
	check the_timer_stands_in the_timer_stands_in
	finish
	exit
	;;
esac

for driver in shared direct; do
	use_driver $driver
	for test in a_pie_splits_true a_library_splits_true fork_and_exec_split_true \
		threads_split_true a_frequency_splits_true cpus_and_old_processes_have_names \
		stacks_are_whole_without_frame_pointers entry_code_has_its_own_caller \
		the_first_samples_have_the_commands_name; do
		check $test.$driver $test
	done
	[ $driver != shared ] || check counters_that_are_taken_are_a_gap counters_that_are_taken_are_a_gap
done
for test in perf_reads_the_same perf_reads_kernel_symbols changed_files_keep_their_names \
	a_replaced_binary_that_was_not_kept_gives_no_names the_cache_is_bounded a_container_has_names \
	lost_mappings_are_a_gap lost_mappings_are_read_again a_cpu_that_returns_has_names \
	tasks_outside_the_pid_namespace_are_marked \
	the_total_is_in_the_file many_processes_share_one_set a_thousand_threads_take_few_files \
	frame_pointers_stop_at_a_stray_address a_cut_stack_is_marked_and_counted top_unwinds \
	a_member_gets_whole_stacks \
	files_are_private_and_old_ones_kept ctrl_c_leaves_a_whole_file sigkill_leaves_what_was_written \
	a_full_disk_leaves_what_was_written losses_are_in_the_file_and_the_closing_line \
	top_prints_frames_when_piped debugfs_samples_are_reported; do
	check $test $test
done
finish
