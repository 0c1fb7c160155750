#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# A kernel with one CPU, and no debugfs, cgroups or tracepoints; see vm/configs/lean.
here=$(realpath "$(dirname "$0")")
# shellcheck source=selftests/lib/tap.sh
. "$here/tap.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
sys=/sys/class/pctr loop=200000000

# refused TEXT FILE VALUE
refused() { ! echo "$3" >"$sys/$2" && has "$1" <$sys/last_error; }

sysfs_counts() {
	echo event=0xc0,usr >$sys/all/ctr0/config && "$here/spin" $loop &&
		near "$(cat $sys/all/ctr0/value)" $loop 200 && pctr show | has instructions && pctr clear
}

stat_counts_cpus() {
	pctr stat -a -x, -o out -e instructions:u "$here/spin" $loop && near "$(cut -d, -f1 out)" $loop 200
}

record_samples_cpus() {
	pctr record -a -g -e instructions:u -c 1000000 "$here/split" $loop && pctr report | has sixty
}

what_is_missing_is_named() {
	fails_with 1 CONFIG_TRACEPOINTS pctr stat true && fails_with 1 CONFIG_TRACEPOINTS pctr record true &&
		fails_with 1 'cgroup v2 is not mounted' pctr stat -G / true &&
		refused CONFIG_TRACEPOINTS new_scope 'a pid=1' && refused CONFIG_ new_scope 'a cgroup=/' &&
		[ ! -e $sys/scopes/a ] && refused CONFIG_DEBUG_FS cpu0/ctr0/config event=0xc0,period=1000000
}

# Doctor's loop is a region of its own thread, which perf follows.
a_thread_counts_itself() {
	pctr doctor >out
	grep -E '^ok +counting' out && grep -E '^ok +events' out && ! grep -E '^warning +events' out &&
		has 'only whole CPUs' <out
}

for driver in direct shared; do
	use_driver $driver
	for test in sysfs_counts stat_counts_cpus record_samples_cpus what_is_missing_is_named; do
		check $test.$driver $test
	done
done
check a_thread_counts_itself a_thread_counts_itself
check the_module_unloads rmmod pctr
finish
