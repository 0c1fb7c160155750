#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: run.sh [SUITE[:TEST,...]]...
# Runs the suites that lie beside this script, and prints nested TAP.
here=$(dirname "$0")
[ $# -gt 0 ] || set -- perf.sh count sample sysfs neighbours chips hotplug faults sets rights \
	exact harmless sharing limits scopes cgroups places precise openbsd command.sh stat.sh \
	regions.sh profile.sh cgroups.sh stress
number=0 status=0 result=$(mktemp)
trap 'rm -f "$result"' EXIT

echo 'TAP version 13'
echo "1..$#"
for suite; do
	number=$((number + 1))
	# shellcheck disable=SC2046 # the names of the tests are split on purpose
	{ "$here/${suite%%:*}" $(echo "$suite:" | cut -d: -f2 | tr , ' '); echo $? >"$result"; } 2>&1 |
		while IFS= read -r line; do printf '# %s\n' "$line"; done
	case $(cat "$result") in
	0) echo "ok $number $suite" ;;
	4) echo "ok $number $suite # SKIP" ;;
	*) echo "not ok $number $suite" && status=1 ;;
	esac
done
exit $status
