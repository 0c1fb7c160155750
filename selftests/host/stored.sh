#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# Files that earlier releases wrote or took, kept in stored/, still open whole.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

need jq

# The test machine's "pctr record -g -e instructions:u,branches:u -c 1000000 split 20000000".
recording_opens() {
	pctr report -i "$1" --json --sort process,object |
		jq -r '.events[] | .event as $event | .rows[] | "\($event) \(.process) \(.object) \(.self) \(.total)"' |
		diff - <(printf '%s\n' \
			'instructions:u split split 20000000 20000000' 'instructions:u split libc.so.6 0 20000000' \
			'branches:u split split 10000000 10000000' 'branches:u split libc.so.6 0 10000000')
}

conf_opens() { pctr apply --check "$1" | diff - "$1.expected"; }

for file in "$host"/stored/*.data; do
	check "${file##*/}" recording_opens "$file"
done
for file in "$host"/stored/*.conf; do
	check "${file##*/}" conf_opens "$file"
done
finish
