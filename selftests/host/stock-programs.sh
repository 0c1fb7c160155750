#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "pctr record -g" on Debian's own programs, in the test machine, under each driver.
# report-stacks.sh compares the same unwinder with perf's, frame by frame.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"

need sqlite3 python3 xz-utils binutils libc6-dev
programs=(/usr/bin/{sqlite3,python3,xz,ld.gold})
archive=$(gcc -print-file-name=libc.a)
ldd "${programs[@]}" | grep -oP '\s\K/\S+' | sort -u |
	tar -chf programs.tar "${programs[@]}" /usr/lib/python3*/encodings -T - 2>/dev/null

cat >suite <<'SCRIPT'
tar -xf /pctr/programs.tar -C / && cd /tmp || exit
export PYTHONHOME=/usr
. /pctr/tap.sh

# Samples in the kernel have user stacks too. At least 99% reach the thread's first frame.
whole() {
	pctr record -g -e instructions -c 200000 "$@" >/dev/null &&
		pctr report --json | tr ',' '\n' | tr -d '":{[}' | awk '!($1 in of) { of[$1] = $2 }
			END { print of["cut_stacks"] " of " of["user_stacks"] " are cut"
				exit !(of["user_stacks"] > 300 && of["cut_stacks"] <= of["user_stacks"] / 100) }'
}

# Or sqlite3 would spend most of its time in the kernel, gathering entropy.
head -c 1 /dev/random >/dev/null
head -c 500000 /pctr/libc.a >text
for driver in direct shared; do
	use_driver $driver
	check sqlite.$driver whole sqlite3 :memory: 'create table t(a); with recursive c(x) as (select 1 union all
		select x + 1 from c where x < 30000) insert into t select hex(x * 7919 % 10007) from c; create index i on t(a)'
	check python.$driver whole python3 -S -c 'for i in range(15000): sorted(map(str, range(i, i + 10)))'
	check xz_with_threads.$driver whole /usr/bin/xz -1 -T2 --block-size=100k -c text
	check c++.$driver whole ld.gold -r --whole-archive /pctr/libc.a -z muldefs /pctr/libc.a -o linked.o
done
finish
SCRIPT
"$vm/run" -t 900 -f programs.tar -f "$archive" -f suite 'sh /pctr/suite'
