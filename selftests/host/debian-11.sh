#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Builds the tools with Debian 11's compiler and libraries, and runs them there.
# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

out=$build/debian-11
pctr() { in_kernel_root 5.10 "$out/bin/pctr" "$@"; }
knows_event_names() { pctr explain --pmu skylake INST_RETIRED.ANY_P | has 0xc0; }
reads_a_recording() { pctr report -i "$top/selftests/host/stored/0.1.0.data" | has %; }

"$vm/fetch-kernel" 5.10
check builds_with_no_warning in_kernel_root 5.10 make -s -C "$top/tools" O="$out" CFLAGS='-O2 -Werror'
check knows_event_names knows_event_names
check reads_a_recording reads_a_recording
finish
