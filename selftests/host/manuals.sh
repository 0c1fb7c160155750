#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# The manual pages name every option, function, ioctl, file and parameter.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

man=$top/tools/man

# names_all FILE: it has each word of the input, of which there is at least one.
names_all() {
	local word found=0 status=0
	while read -r word; do
		found=1
		grep -qE -- "(^|[^[:alnum:]-])$word([^[:alnum:]-]|$)" "$1" && continue
		echo "not there: $word"
		status=1
	done
	((found)) && return $status
}

# The options that a subcommand's source hands to getopt.
options() {
	local source=$top/tools/pctr/$1.c
	[[ $1 != stat ]] || source=$top/tools/pctr/stat/options.c
	[[ $1 != doctor ]] || source=$top/tools/pctr/doctor/doctor.c
	grep -oP '\{ "\K[a-z-]+(?=", (no|required)_argument)' "$source" | sed 's/^/--/'
	tr -d '\n' <"$source" | grep -oP 'next_option\(\s*argc,\s*argv,\s*"\K[^"]*' |
		grep -o '[a-zA-Z]' | sed 's/^/-/'
}

# Its own section, and those of the subcommands that it refers to.
has_options() {
	local also=$1
	[[ $1 != record ]] || also='record|stat'
	[[ $1 != top ]] || also='top|record|stat'
	awk -v names="^($also)$" '/^#/ { on = $2 ~ names } on' "$man/pctr.1.scd" >section
	names_all section < <(options "$1")
}

has_functions() { names_all "$man/libpctr.3.scd" < <(grep -oP 'pctr_\w+' "$top/tools/lib/libpctr.map"); }
has_ioctls() { names_all "$man/pctr.4.scd" < <(grep -oP 'define \KPCTR_IOC_\w+' "$top/include/uapi/linux/pctr.h"); }
has_parameters() { names_all "$man/pctr.4.scd" < <(grep -rhoP 'module_param_cb\(\K\w+' "$top/module"); }
has_files() { names_all "$man/pctr.4.scd" < <(grep -oP '^(static|FIELD).*_ATTR\w*\(\K\w+' -h "$top"/module/ui/{sysfs,scope-files}.c); }

for command in show list explain set clear apply stat record report annotate diff top doctor; do
	check "options_of_$command" has_options $command
done
for test in has_functions has_ioctls has_parameters has_files; do
	check $test $test
done
finish
