#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# pctr record, report and top, and perf's reading of the same files.
here=$(realpath "$(dirname "$0")")
# shellcheck source=selftests/lib/tap.sh
. "$here/tap.sh"

loop=200000000 split=$here/split
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

record() { pctr record -e instructions:u -c 200000 "$@"; }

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
	pctr report --folded | awk '{ print $1, $2 / 200000 }' | known >ours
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

a_replaced_binary_gives_no_names() {
	cp "$split" copy && record ./copy $((loop / 10)) && cp "$here/spin" copy &&
		pctr report 2>&1 | has 'copy has changed since it was recorded' &&
		pctr report 2>/dev/null | awk '$4 == "copy" { n++; bad += $5 !~ /^0x/ } END { exit bad || !n }'
}

files_are_private_and_old_ones_kept() {
	record "$split" 2000000 && cp perf.data first && record "$split" 2000000 &&
		cmp first perf.data.old && [ "$(stat -c %a perf.data)" = 600 ] && cp perf.data second &&
		fails_with 1 'cannot run' pctr record no-such-program && cmp second perf.data
}

stopped_by() {
	rm -f perf.data
	timeout -s "$1" 1.5 pctr record -e instructions:u -c 200000 "$split" 99999999999 >/dev/null 2>&1
	killall split
	pctr report 2>&1
}
ctrl_c_leaves_a_whole_file() { stopped_by INT >out && has sixty <out && ! grep 'not closed' out; }
sigkill_leaves_what_was_written() {
	stopped_by KILL >out && has sixty <out && has 'not closed' <out && perf script -F ip,sym | grep -q sixty
}

a_full_disk_leaves_what_was_written() {
	mkdir small && mount -t tmpfs -o size=400k tmpfs small || return
	fails_with 1 'No space left' pctr record -o small/data -e instructions:u -c 100000 -g "$split" $((loop * 6)) &&
		pctr report -i small/data | has sixty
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

top_prints_frames_when_piped() {
	"$split" 99999999999 >/dev/null &
	pctr top -n 2 -I 300 -F 500 >out
	kill $!
	has 'instructions/s' <out && grep -E '^ *[0-9.]+% +split +split +sixty' out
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
		threads_split_true a_frequency_splits_true cpus_and_old_processes_have_names; do
		check $test.$driver $test
	done
done
for test in perf_reads_the_same perf_reads_kernel_symbols a_replaced_binary_gives_no_names \
	files_are_private_and_old_ones_kept ctrl_c_leaves_a_whole_file sigkill_leaves_what_was_written \
	a_full_disk_leaves_what_was_written losses_are_in_the_file_and_the_closing_line \
	top_prints_frames_when_piped; do
	check $test $test
done
finish
