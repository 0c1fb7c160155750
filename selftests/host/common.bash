# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the tests that run on the build machine, each in a scratch directory.
# shellcheck source=selftests/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../vm/lib.sh"

# shellcheck disable=SC2034 # used by the scripts that source this one
host=$top/selftests/host
[[ -e $build/tools/bin/pctr ]] || "$vm/build-userland"
PATH=$build/tools/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
# Pctr keeps its copies of files here, and the test machine stays where it is.
export PCTR_CACHE=$cache XDG_CACHE_HOME=$scratch/cache

# compile PROGRAM ARGUMENTS...
compile() {
	quietly gcc -std=gnu11 -g -D_GNU_SOURCE -I"$top/include/uapi" -I"$top/tools/lib" -o "$@"
}

# perf_record FILE ARGUMENTS...: with nothing left in ~/.debug, and no wait for BPF events.
perf_record() { perf record -q --no-buildid-cache --no-bpf-event -o "$@"; }

# Repeats a command until it succeeds, for up to two minutes.
eventually() {
	local end=$((SECONDS + 120))
	until "$@"; do
		((SECONDS < end)) || return
		sleep 0.2
	done
}

# sample_lines PROGRAM: what debugfs would show of three samples of split.c.
sample_lines() {
	local id comm='a\x20b' path=$PWD/${1// /\\x20} main sixty ten
	local head='type=sample cpu=0 ctr=ctr0 event=0xc0 period=1000 time=5 pid=7 tid=7'
	id=$(readelf -n "$1" | awk '/Build ID/ { print $3 }')
	read -r main sixty ten < <(for name in main sixty ten; do
		printf '%#x ' $((16#$(nm "$1" | awk -v name=$name '$3 == name { print $1 }') + 2))
	done; echo)
	for _ in 1 2; do
		echo "$head mode=usr ip=0x7002 stack=0x7002,0x7102 comm=$comm file=$path offset=$sixty id=$id" \
			"frames=0+$sixty,0+$main files=$id:$path"
	done
	echo "$head mode=os ip=0xffffffff81000000 sym=ksys_read stack=0xffffffff81000000,0x7202,0x7102" \
		"comm=$comm frames=ksys_read,0+$ten,0+$main files=$id:$path"
	echo 'type=lost cpu=0 time=6 count=7'
	echo 'type=throttle cpu=0 ctr=ctr0 time=7'
}
