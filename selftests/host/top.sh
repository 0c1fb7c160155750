#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# Types at "pctr top" in a guest whose console is in tmux, and reads the screen.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

need tmux
# Whatever has to be built first must not count against the time limits.
"$vm/build-qemu" >/dev/null
[[ -e $build/6.12/pctr.ko ]] || "$vm/build-module" 6.12

terminal() { tmux -f /dev/null -S "$scratch/tmux" "$@"; }
terminal new-session -d -x 80 -y 24 "'$vm/run'; echo \"the guest ended with \$?\"; read -r _"
trap 'terminal kill-server; rm -rf "$scratch"' EXIT

enter() { terminal send-keys -l "$1" && terminal send-keys Enter; }
is_shown() { terminal capture-pane -p >screen && grep -qE -- "$1" screen; }
# Leaves the screen that matched in a file.
shows() { eventually is_shown "$1" || { cat screen; false; }; }
is_full_screen() { [[ $(terminal display -p '#{alternate_on}') = 1 ]]; }
# The shell is back, on the old screen and with a cursor.
has_quit() {
	shows "^$1 gave 0" && ! is_full_screen && [[ $(terminal display -p '#{cursor_flag}') = 1 ]]
}

draws_before_the_first_interval_ends() {
	# shellcheck disable=SC2016 # the guest expands it
	enter 'pctr top -I 1000000 -e instructions:u; echo first gave $?' && shows '^pctr top: sampling' &&
		is_full_screen
}

ctrl_c_quits() { terminal send-keys C-c && has_quit first; }

shows_the_hottest_function_and_each_cpu() {
	# shellcheck disable=SC2016 # the guest expands them
	enter 'odd=$(printf "\033[2J-and-a-very-long-name"); cp /pctr/split "$odd"; clear' &&
		enter '(split 1500000000; "./$odd" 999999999999) & pctr top -I 300 -F 300 -e instructions:u; echo second gave $?' &&
		shows '^ *[5-9][0-9]\.[0-9]{2}% +split +split +sixty' && cat screen &&
		grep -E '^CPU +instructions/s +cycles/s.* IPC$' screen &&
		grep -E '^0 +[0-9,]+ ' screen && grep -E '^1 +[0-9,]+ ' screen &&
		grep -E '^[01] +[0-9]+(,[0-9]{3}){2,} ' screen
}

follows_a_new_process_whose_name_stays_text() {
	shows '% +\?\[2J-and-a-very \?\[2J-and-a-very-lon~ sixty$' && grep '^pctr top: ' screen &&
		[[ $(awk '/ share / { print index($0, "symbol") } /~ sixty/ { print index($0, "sixty") }' screen | uniq | wc -l) = 1 ]]
}

q_quits() { terminal send-keys q && has_quit second; }
the_kernel_is_content() { enter 'exit 0' && shows 'the guest ended with 0'; }

shows '/sys/class/pctr #'
enter 'cd; clear'
for test in draws_before_the_first_interval_ends ctrl_c_quits shows_the_hottest_function_and_each_cpu \
	follows_a_new_process_whose_name_stays_text q_quits the_kernel_is_content; do
	check $test $test
	# Each goes on from where the last left the terminal.
	((failures == 0)) || break
done
finish
