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
