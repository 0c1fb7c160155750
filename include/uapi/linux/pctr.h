/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * pctr: x86 performance counters.
 *
 * Every structure has the same layout for 32-bit and 64-bit callers.
 */
#ifndef _UAPI_LINUX_PCTR_H
#define _UAPI_LINUX_PCTR_H

#include <linux/types.h>

/* Counter N is ctrN; counter PCTR_FIXED + N is fixedN. */
#define PCTR_FIXED 16
#define PCTR_COUNTERS 24

/* With neither PCTR_USR nor PCTR_OS, an event counts in both modes. */
#define PCTR_USR 0x01
#define PCTR_OS 0x02
#define PCTR_EDGE 0x04
#define PCTR_INV 0x08
#define PCTR_STACK 0x10

/* What a counter counts; the fields are those of the sysfs file "config". */
struct pctr_event {
	__aligned_u64 extra;
	__aligned_u64 period;
	__u16 code;
	__u8 umask;
	__u8 cmask;
	__u32 flags;
};

enum pctr_record_type {
	PCTR_RECORD_SAMPLE = 1,
	PCTR_RECORD_LOST,
	/* A bare header: this counter logs nothing for a while, but counts. */
	PCTR_RECORD_THROTTLE,
};

enum pctr_mode {
	PCTR_MODE_OS,
	PCTR_MODE_USR,
};

/* Starts each record in a ring. Skip types that you do not know. */
struct pctr_record {
	__u16 type;
	__u16 size; /* of the whole record, a multiple of 8 */
	__u16 cpu;
	__u8 counter;
	__u8 mode;
	__aligned_u64 time; /* CLOCK_MONOTONIC, in ns */
};

#define PCTR_MAX_FRAMES 127

struct pctr_sample {
	struct pctr_record header;
	__aligned_u64 ip;
	__aligned_u64 period;
	__u32 pid;
	__u32 tid;
	__u16 code;
	__u8 umask;
	__u8 reserved;
	__u16 kernel_frames;
	__u16 user_frames;
	/* Kernel frames, then user frames; innermost first, starting at ip. */
	__aligned_u64 stack[];
};

struct pctr_lost {
	struct pctr_record header;
	__aligned_u64 count;
};

#define PCTR_MAX_RECORD (sizeof(struct pctr_sample) + 8 * PCTR_MAX_FRAMES)

#endif /* _UAPI_LINUX_PCTR_H */
