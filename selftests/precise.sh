#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# The commands and precise samples, on a machine whose interrupts skid; see "run -P".
here=$(realpath "$(dirname "$0")")
# shellcheck source=selftests/lib/tap.sh
. "$here/tap.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

branches_land_on_the_branch() {
	pctr record -o ours -e branches:upp -c 50021 "$here/split" 10000000 &&
		pctr record -o skidding -e branches:u -c 50021 "$here/split" 10000000 &&
		perf record -o theirs -e branches:upp -c 50021 "$here/split" 10000000 || return
	for file in ours theirs skidding; do
		perf script -i $file -F ip,sym,symoff | awk '/sixty/ { print $2 }' | sort -u >$file.places
		echo "$file: $(cat $file.places)"
	done
	[ "$(wc -l <ours.places)" = 1 ] && cmp ours.places theirs.places && ! grep -Fxf ours.places skidding.places &&
		pctr report -i ours | has 'events; precise' && pctr report -i theirs | has 'events; precise' &&
		pctr report -i skidding | has 'events; not precise' && perf evlist -v -i ours | has 'precise_ip: 2'
}

samples_are_precise_by_default() {
	pctr record "$here/split" 100000000 && pctr report >out && cat out &&
		grep -qE 'of cycles, .* events; (99\.[0-9]% )?precise' out && grep -q sixty out &&
		pctr report --json | grep -E '"precise_samples": [1-9]'
}

# Each stack is unwound from where the interrupt came, in user and in kernel mode.
precise_samples_have_whole_stacks() {
	pctr record -g -c 100000 "$here/shapes" plain 9000000 deep 9000000 clocks 900000 &&
		pctr report --folded --no-inline >out && grep -q ';main;plain;leaf ' out &&
		! grep -E '\[cut\].*;(leaf|recurse|clocks)|leaf;leaf|perf_(ibs|event)_nmi_handler' out &&
		pctr record -g -c 100000 dd if=/dev/urandom of=/dev/null bs=1M count=2 &&
		pctr report --folded | grep 'ksys_read;.*chacha'
}

# Each round has about 9 instructions that skid into the system call's entry code, whose
# last caller was by_fault(). That function has only 2 of its own.
a_skid_into_the_kernel_is_not_charged_to_the_last_entry() {
	rounds=20000
	pctr record -g -e instructions:u -c 5003 "$here/shapes" entries $rounds &&
		pctr report --folded --no-inline | awk -v rounds=$rounds '
			/;by_fault / { stale += $NF } /^shapes;\[cut\];\[unknown\] / { nowhere += $NF }
			END { print stale / rounds, nowhere / rounds; exit stale > 4 * rounds || nowhere < 5 * rounds }'
}

doctor_measures_the_skid() {
	pctr doctor --report >out && cat out && grep -qE 'to its sample: least [1-9]' out &&
		grep -qE 'to its precise sample: least 0, median 0, 99% up to 0,|no precise samples of branches' out
}

direct_is_not_precise() {
	use_driver direct
	pctr record "$here/split" 20000000 && pctr report | has 'not precise' &&
		fails_with 1 'only the shared driver' pctr record -e cycles:pp true
}

use_driver shared
# IBS samples only cycles and ops.
! grep -q GenuineIntel /proc/cpuinfo || check branches_land_on_the_branch branches_land_on_the_branch
for test in samples_are_precise_by_default precise_samples_have_whole_stacks doctor_measures_the_skid \
	a_skid_into_the_kernel_is_not_charged_to_the_last_entry direct_is_not_precise; do
	check $test $test
done
finish
