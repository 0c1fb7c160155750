#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Event names, against libpfm4 and the ancestors' numbers.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"

compile names "$host/names.c" "$build/tools/lib/libpctr.a" -lpfm
./names
