/* SPDX-License-Identifier: MIT */
/* What the tools use that the headers of Linux 5.10 lack. */
#pragma GCC system_header
#include_next <linux/perf_event.h>

#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
/* In perf_event_attr, build_id is the first of the bits that were reserved. */
#define build_id __reserved_1
#endif

/* The headers have these as enumerators, which cannot be tested for. */
#define PERF_COUNT_SW_CGROUP_SWITCHES 11
#define PERF_FORMAT_LOST (1U << 4)
