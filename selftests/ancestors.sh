#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# The pctr command on P5, P6, K7, K8 and NetBurst, under their own names.
here=$(dirname "$0")
# shellcheck source=selftests/lib/tap.sh
. "$here/tap.sh"

loop=200000000 spin=$here/spin sys=/sys/class/pctr drivers='direct shared'
family=$(pctr explain tsc | sed -n '1s/.* //p')
case $family in
p5) name=P5_INSTRS_EX:u drivers=direct ;;
p6) name=p6-inst-retired,usr ;;
k7) name=k7-retired-instructions,usr ;;
k8) name=k8-fr-retired-x86-instructions,usr ;;
netburst) name=p4-instr-retired,mask=nbogusntag+nbogustag,usr drivers=direct ;;
*) echo "1..0 # SKIP $family is not one of the ancestors" && exit 4 ;;
esac

stat_counts() { near "$(pctr stat -x';' -e "$name" "$spin" $loop 2>&1 | cut -d';' -f1)" $loop; }
stat_counts_a_cpu() {
	near "$(pctr stat -C 1 -x';' -e "$name" taskset -c 1 "$spin" $loop 2>&1 | cut -d';' -f1)" $loop 200
}
perf_agrees() {
	near "$(perf stat -x, -e instructions:u "$spin" $loop 2>&1 | cut -d, -f1)" \
		"$(pctr stat -x, -e instructions:u "$spin" $loop 2>&1 | cut -d, -f1)"
}
record_samples() {
	pctr record -o /tmp/data -e "$name" -c 1000000 "$spin" $loop &&
		near "$(pctr report -i /tmp/data | awk '$NF == "spin" { print $2; exit }')" 200 50
}

the_1996_command_line_works() {
	pctr -s 1 cu 16 && has 'event=0x16,usr,clocks' <$sys/all/ctr1/config &&
		pctr -s 0 29 && pctr | has 'dc-misses (event=0x29,usr,os)' && pctr -l | grep -E '^ 04 ' &&
		fails_with 1 'no event 10' pctr -s 0 10 && fails_with 1 'cannot sample' pctr record -e "$name" true
}

mesi_and_any_agent_are_as_asked() {
	pctr -s 0 -f 29 -M -I && has 'event=0x29,umask=0x9,' <$sys/all/ctr0/config &&
		pctr -s 1 -f 70 -A && has 'event=0x70,umask=0x20,' <$sys/all/ctr1/config &&
		fails_with 1 'does not go with' pctr -s 0 -f 29 -M -A &&
		fails_with 1 'needs a unit mask' pctr -s 0 -f 29
}

for driver in $drivers; do
	use_driver "$driver"
	check "stat_counts.$driver" stat_counts
	[ "$family" = p5 ] || check "record_samples.$driver" record_samples
done
if [ "$drivers" != direct ]; then
	check stat_counts_a_cpu.shared stat_counts_a_cpu
	check perf_agrees perf_agrees
fi
use_driver direct
[ "$family" != p5 ] || check the_1996_command_line_works the_1996_command_line_works
[ "$family" != p6 ] || check mesi_and_any_agent_are_as_asked mesi_and_any_agent_are_as_asked
rmmod pctr
finish
