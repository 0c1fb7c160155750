/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * pctr: x86 performance counters.
 *
 * Every structure has the same layout for 32-bit and 64-bit callers.
 */
#ifndef _UAPI_LINUX_PCTR_H
#define _UAPI_LINUX_PCTR_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Counter N is ctrN; counter PCTR_FIXED + N is fixedN. */
#define PCTR_FIXED 20
#define PCTR_COUNTERS 28

/* With neither PCTR_USR nor PCTR_OS, an event counts in both modes. */
#define PCTR_USR 0x01
#define PCTR_OS 0x02
#define PCTR_EDGE 0x04
#define PCTR_INV 0x08
#define PCTR_STACK 0x10
/* In sets only: the period is a number of samples a second. */
#define PCTR_FREQUENCY 0x20
/*
 * In sets only: the code is one of perf's software events, which need no PMU.
 * A set has only these or none. CPUs take only code 0, cpu-clock.
 */
#define PCTR_SOFTWARE 0x40
#define PCTR_CPU_CLOCK PCTR_SOFTWARE
/* In sets only, with PCTR_STACK: samples end in a struct pctr_user_stack. */
#define PCTR_USER_STACK 0x80
/* Pentium: the clocks for which the event lasts, not its occurrences. */
#define PCTR_CLOCKS 0x100
/*
 * NetBurst. Its code is an index in perf's list of 46 events, or 46 for
 * x87_SIMD_moves_uop. umask is the event mask, cmask the threshold, and PCTR_INV
 * the complement bit. A threshold, edge or complement implies PCTR_COMPARE.
 */
#define PCTR_COMPARE 0x200
/* Waits for the overflow of the counter that it is paired with. */
#define PCTR_CASCADE 0x400
/* Intel, Nehalem to Skylake: both hyper-threads' events. It needs CAP_PERFMON. */
#define PCTR_ANY_THREAD 0x800
/* Tags the uops that match, for execution_event. 0 is no tag. */
#define PCTR_TAG_SHIFT 12
#define PCTR_TAG (0xf << PCTR_TAG_SHIFT)
/* Counts only while this many hyper-threads are active. */
#define PCTR_ACTIVE_SHIFT 16
#define PCTR_ACTIVE (0x3 << PCTR_ACTIVE_SHIFT)
enum pctr_active {
	PCTR_ACTIVE_ANY,
	PCTR_ACTIVE_SINGLE,
	PCTR_ACTIVE_BOTH,
	PCTR_ACTIVE_NONE,
};

/* What replay_event counts, from 1 to 9, numbered as perf's PEBS metrics. */
#define PCTR_REPLAY_SHIFT 20
#define PCTR_REPLAY (0xf << PCTR_REPLAY_SHIFT)

/* On a KVM host: count while a guest runs, or the host. Neither means the host. */
#define PCTR_GUEST 0x1000000
#define PCTR_HOST 0x2000000

/*
 * In sets under the shared driver: perf's precise_ip, from 0 to 3, through PEBS
 * or IBS. IBS stands still after each sample, so its total is of the rest.
 */
#define PCTR_PRECISE_SHIFT 26
#define PCTR_PRECISE (0x3 << PCTR_PRECISE_SHIFT)

/* Core types, as CPUID has them. It has no type of their own for the last. */
#define PCTR_P_CORE 0x40
#define PCTR_E_CORE 0x20
#define PCTR_LOW_POWER_CORE 0x21 /* Arrow Lake-H's older E-cores */

/* What a counter counts; the fields are those of the sysfs file "config". */
struct pctr_event {
	__aligned_u64 extra;
	__aligned_u64 period;
	__u32 flags;
	__u16 code;
	__u16 umask;
	__u8 cmask;
	/* If not 0, the only type of a hybrid's cores on which this counts. */
	__u8 core_type;
	/* If not 0, a bit for each general counter that can count it. */
	__u16 counters;
	__u8 reserved[4];
};

enum pctr_record_type {
	PCTR_RECORD_SAMPLE = 1,
	PCTR_RECORD_LOST,
	/* A bare header: this counter logs nothing for a while, but counts. */
	PCTR_RECORD_THROTTLE,
};

enum pctr_mode {
	PCTR_MODE_OS, /* the address is 0 if a user-mode event skidded into entry code */
	PCTR_MODE_USR,
	PCTR_MODE_GUEST, /* the address is 0 */
};

/* With PCTR_PRECISE, ORed into the mode: the ip is of the very instruction. */
#define PCTR_MODE_EXACT 0x80

/* Starts each record in a ring. Skip types that you do not know. */
struct pctr_record {
	__u16 type;
	__u16 size; /* of the whole record, a multiple of 8 */
	__u16 cpu;
	__u8 counter; /* in the ring of a set, the index of the event */
	__u8 mode;
	__aligned_u64 time; /* CLOCK_MONOTONIC, in ns */
};

#define PCTR_MAX_FRAMES 127
/* The pid and tid of a task outside the pid namespace of the set's opener. */
#define PCTR_PID_OUTSIDE 0xffffffffU

struct pctr_sample {
	struct pctr_record header;
	__aligned_u64 ip;
	__aligned_u64 period;
	__u32 pid;
	__u32 tid;
	__u16 code;
	__u16 umask;
	__u16 kernel_frames;
	__u16 user_frames;
	/*
	 * Kernel frames, then user frames; innermost first. They start at ip; or
	 * with PCTR_PRECISE, a little later, where the interrupt came.
	 */
	__extension__ __aligned_u64 stack[];
};

#define PCTR_MAX_USER_STACK (60 * 1024)

/* Follows a sample's frames, if header.size leaves room for it. */
struct pctr_user_stack {
	/* In DWARF's order. The ip is number 16, or in a 32-bit task number 8. */
	__aligned_u64 regs[17];
	__u32 size; /* of bytes, a multiple of 8 */
	__u32 is_64bit;
	/* From the stack pointer up. */
	__extension__ __u8 bytes[];
};

struct pctr_lost {
	struct pctr_record header;
	__aligned_u64 count;
};

/* Without PCTR_USER_STACK. */
#define PCTR_MAX_RECORD (sizeof(struct pctr_sample) + 8 * PCTR_MAX_FRAMES)

/*
 * /dev/pctr. A descriptor can hold one set of events, which it claims with
 * PCTR_IOC_OPEN and releases when it is closed. After a refusal,
 * PCTR_IOC_ERROR gives the reason. struct pctr_open and struct pctr_values grow
 * at their ends, and the module takes their size from the ioctl's number. A
 * longer request than it knows must end in zeros; a longer result does.
 */

#define PCTR_MAX_EVENTS 16

/* Follow the other threads of the process too. */
#define PCTR_OPEN_THREADS 0x1
/* Follow new threads and children. */
#define PCTR_OPEN_INHERIT 0x2
/* Each task starts to count at its next exec; PCTR_IOC_START is not needed. */
#define PCTR_OPEN_ON_EXEC 0x4
/*
 * A set of no events, whose page only lets the process use rdpmc on the
 * counters in sysfs. It insists on the direct driver, where ctrN is counter N.
 */
#define PCTR_OPEN_RDPMC 0x8
/*
 * For a thread that counts just itself, and will open the events through perf
 * if the driver is shared. Such a set then only checks events, here and in
 * PCTR_IOC_PROGRAM; it does not count, nor test that the PMU does.
 */
#define PCTR_OPEN_VIA_PERF 0x10
/* Insist on the direct driver. Taking the PMU for it needs CAP_PERFMON. */
#define PCTR_OPEN_DIRECT 0x20
/*
 * In place of a pid, the descriptor of a cgroup v2's directory: the set counts
 * the tasks in it and below it, on its CPUs. This needs CAP_PERFMON.
 */
#define PCTR_OPEN_CGROUP 0x40

/* For pctr_open.pid. */
#define PCTR_THIS_THREAD 0
#define PCTR_ON_CPUS (-1)

enum pctr_driver_id {
	PCTR_DRIVER_IDLE,
	PCTR_DRIVER_DIRECT,
	PCTR_DRIVER_SHARED,
};

#define PCTR_CORE_TYPES 3

/* The set is stopped until PCTR_IOC_START. */
struct pctr_open {
	__s32 pid;
	__u32 flags;
	/* On CPUs or a cgroup, a cpu_set_t; or 0 for all, later ones too. */
	__aligned_u64 cpus;
	__u32 cpus_size; /* in bytes */
	__u32 ring_kb; /* for each CPU, if an event has a period; 0 for 512 */
	__u32 count;
	__u32 driver; /* out */
	/* Out, for tasks under shared: perf's attr.type for each core type. */
	__u32 perf_types[PCTR_CORE_TYPES + 1];
	struct pctr_event events[PCTR_MAX_EVENTS];
};

struct pctr_values {
	/* In, for PCTR_IOC_READ_CPU only. */
	__u32 cpu;
	__u32 reserved;
	/* How often the calling thread has been switched out, and moved. */
	__u32 switches;
	__u32 migrations;
	/* Only as many as the set has are written. */
	__aligned_u64 value[PCTR_MAX_EVENTS];
};

#define PCTR_MAX_PARTS (1 << 20)

/*
 * Part 0 of a set is the task that it was opened on, and each PCTR_IOC_ATTACH
 * that succeeds makes the next. A new task is in its parent's part.
 */
struct pctr_parts {
	/* The address of an array: each event of part 0, then of part 1... */
	__aligned_u64 values;
	__u32 count; /* of parts */
	__u32 reserved;
};

/* That event's total restarts from 0. The others go on. */
struct pctr_program {
	__u32 index;
	__u32 reserved;
	struct pctr_event event;
};

/*
 * Mapped read-only at offset 0, by a thread that counts only itself under the
 * direct driver and has CAP_PERFMON; the mapping lets its process use rdpmc.
 * An event's total is count + ((rdpmc(index) - last) & mask), if sequence was
 * even before and is unchanged after. While it is odd, use PCTR_IOC_READ.
 */
struct pctr_page {
	__u32 sequence;
	__u32 reserved;
	__u32 switches;
	__u32 migrations;
	__aligned_u64 mask;
	struct pctr_page_counter {
		__aligned_u64 count;
		__aligned_u64 last;
		__u32 index;
		__u32 reserved;
	} counter[PCTR_MAX_EVENTS];
};

/*
 * A CPU's ring is mapped read-only at PCTR_RING_OFFSET(cpu), with a spare part
 * behind its size: PCTR_RING_SPARE, or more for PCTR_USER_STACK. A record begins
 * at its position modulo the size, and runs on into that part rather than wrap.
 */
#define PCTR_RING_OFFSET(cpu) (((__u64)(cpu) + 1) << 12)
#define PCTR_RING_SPARE 4096

struct pctr_ring_window {
	__u32 cpu;
	__u32 consumed; /* in: bytes read since the last call */
	__u32 size;
	__u32 position; /* of the oldest record */
	__u32 available; /* bytes from there */
	__u32 spare;
	/* Losses that came after every record, and that no record will tell. */
	__aligned_u64 lost;
	__aligned_u64 lost_time;
};

#define PCTR_EVERY_CPU 0xffff
#define PCTR_ANY_COUNTER 0xff

#define PCTR_STATE_ON 0x1
#define PCTR_STATE_PAUSED 0x2
#define PCTR_STATE_OFFLINE 0x4
#define PCTR_STATE_INEXACT 0x8 /* and the value is 0 */

/* One of the counters in sysfs. */
struct pctr_state {
	__u16 cpu;
	__u8 counter;
	__u8 state;
	__s32 owner; /* the process whose set holds it, or 0 */
	struct pctr_event event;
	__aligned_u64 value;
};

/* Turn off every counter that no entry names and no set holds. */
#define PCTR_APPLY_REPLACE 0x1
/* Only see whether each entry finds a counter. */
#define PCTR_APPLY_DRY_RUN 0x2

struct pctr_states {
	__aligned_u64 states; /* the address of an array */
	__u32 count;
	/* For PCTR_IOC_APPLY: flags, and the driver to insist on, if any. */
	__u16 flags;
	__u16 driver;
};

#define PCTR_SHARE_ENDED 0x1 /* its cgroup or its tasks have gone */
#define PCTR_SHARE_INEXACT 0x2 /* and its values are 0 */
#define PCTR_SHARE_FULL 0x4 /* some cgroup within its depth has no scope */
#define PCTR_SHARE_BELOW 0x8 /* another scope's depth made it */

/* One of the scopes in sysfs. The next record begins size bytes on. */
struct pctr_share {
	__u16 size;
	/*
	 * Where in the record two strings begin. The target is "cgroup=PATH" or
	 * "pid=PID", and a path may hold any byte but a newline.
	 */
	__u16 name, target;
	__u8 state;
	__u8 depth;
	/* One for each bit of pctr_shares.counters, from the lowest. */
	__extension__ __aligned_u64 value[];
};

struct pctr_shares {
	__aligned_u64 shares; /* the address of a buffer */
	__u32 size; /* in bytes */
	/* Out, if there are scopes: a bit for each counter that all/ adds up. */
	__u32 counters;
	__u32 inexact; /* those of them that have no values */
	__u32 reserved;
	struct pctr_event events[PCTR_COUNTERS];
};

struct pctr_error {
	char text[192];
};

#define PCTR_IOC_OPEN _IOWR('c', 0x40, struct pctr_open)
#define PCTR_IOC_START _IO('c', 0x41)
#define PCTR_IOC_STOP _IO('c', 0x42)
/* The sum over the set's tasks or CPUs. EIO if it cannot be exact. */
#define PCTR_IOC_READ _IOR('c', 0x43, struct pctr_values)
#define PCTR_IOC_READ_CPU _IOWR('c', 0x44, struct pctr_values)
/* For a set on CPUs, or one that counts only the calling thread. */
#define PCTR_IOC_PROGRAM _IOW('c', 0x45, struct pctr_program)
#define PCTR_IOC_RING _IOWR('c', 0x46, struct pctr_ring_window)
#define PCTR_IOC_ERROR _IOR('c', 0x47, struct pctr_error)
/*
 * Fills the array with every counter that is on, and sets count. ENOSPC if
 * count was too small. This and the next need CAP_PERFMON, and no set.
 */
#define PCTR_IOC_SNAPSHOT _IOWR('c', 0x48, struct pctr_states)
/*
 * Gives counters their event and their ON and PAUSED bits, all or none. One
 * whose meaning stays the same keeps its value. PCTR_ANY_COUNTER picks one that
 * counts the event already, or else a free one.
 */
#define PCTR_IOC_APPLY _IOW('c', 0x49, struct pctr_states)
/*
 * Adds the task with this pid to a set on tasks that was opened with
 * PCTR_OPEN_THREADS or PCTR_OPEN_INHERIT; or with PCTR_OPEN_CGROUP, a cgroup.
 */
#define PCTR_IOC_ATTACH _IOW('c', 0x4a, __s32)
/*
 * Fills the buffer with every scope, as of one moment on each CPU, and sets
 * size. ENOSPC if size was too small. This needs CAP_PERFMON, and no set.
 */
#define PCTR_IOC_SHARES _IOWR('c', 0x4b, struct pctr_shares)
/* EOPNOTSUPP if the set keeps only a sum: all do that use the CPUs' counters. */
#define PCTR_IOC_READ_PARTS _IOW('c', 0x4c, struct pctr_parts)

/*
 * OpenBSD's interface, which needs CAP_PERFMON and no set. PCIOCSn takes a
 * selector for all/ctrn, and 0 turns it off. PCIOCRD reads the calling CPU.
 */

#define PCTR_NUM 4

struct pctrst {
	__u32 pctr_fn[PCTR_NUM];
	__aligned_u64 pctr_tsc;
	__aligned_u64 pctr_hwc[PCTR_NUM];
};

/* A selector is the event number, ORed with these. */
#define PCTR_UM_SHIFT 8
#define PCTR_U (1 << 16)
#define PCTR_K (1 << 17)
#define PCTR_E (1 << 18)
#define PCTR_EN (1 << 22)
#define PCTR_I (1 << 23)
#define PCTR_CM_SHIFT 24

/* On the Pentium, with these instead. */
#define P5CTR_K (1 << 6)
#define P5CTR_U (1 << 7)
#define P5CTR_C (1 << 8)

#define PCIOCRD _IOR('c', 1, struct pctrst)
#define PCIOCS0 _IOW('c', 8, __u32)
#define PCIOCS1 _IOW('c', 9, __u32)
#define PCIOCS2 _IOW('c', 10, __u32)
#define PCIOCS3 _IOW('c', 11, __u32)

#endif /* _UAPI_LINUX_PCTR_H */
