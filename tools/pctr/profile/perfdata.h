/* SPDX-License-Identifier: MIT */
/* The layout of perf.data, and the records of perf's that pctr uses. */
#ifndef PCTR_PERFDATA_H
#define PCTR_PERFDATA_H

#include <glib.h>
#include <linux/perf_event.h>

#include "../cli.h"

#define PERF_MAGIC "PERFILE2"
#define KERNEL_MAP "[kernel.kallsyms]"
#define KERNEL_PID UINT32_MAX

enum {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

enum {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_DIR_FORMAT = 24,
	/* Pctr's own, in JSON; see docs/profiling.md. Perf passes over it. */
	FEATURE_NOTES = 255,
	FEATURES
};

struct file_section {
	uint64_t offset, size;
};

/* A section for each feature bit that is set follows the data. */
struct file_header {
	char magic[8];
	uint64_t size, attr_size;
	struct file_section attrs, data, unused;
	uint64_t features[4];
};

struct build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t reserved[3];
	uint8_t bytes[20];
};

struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	char path[];
};

struct mmap2_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		};
		struct build_id
			build_id; /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
	};
	uint32_t protection, flags;
	char path[];
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char name[];
};

struct fork_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

struct throttle_record {
	struct perf_event_header header;
	uint64_t time, id, stream_id;
};

/* The user frames of the samples whose stacks end in this mark and the cookie. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
struct deferred_frames {
	uint64_t cookie, count, addresses[];
};

#define EVENT_UPDATE_NAME 2
struct event_update_record {
	struct perf_event_header header;
	uint64_t what, id;
	char name[];
};

/* An entry of FEATURE_BUILD_ID. */
#define BUILD_ID_HAS_SIZE (1 << 15)
struct build_id_record {
	struct perf_event_header header;
	uint32_t pid;
	uint8_t bytes[20], size, reserved[3];
	char path[];
};

/* In pctr's own files, this ends each record that is not a sample. */
#define SAMPLE_ID_TYPE                                          \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_IDENTIFIER)
struct sample_id {
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, reserved;
	uint64_t id; /* the event's index, plus one */
};

/* What whole stacks are unwound from. */
#define REGISTERS 17
struct user_stack {
	uint64_t regs[REGISTERS]; /* in DWARF's order */
	uint32_t known; /* a bit for each register */
	bool is_64bit;
	const uint8_t *bytes; /* from the stack pointer up */
	size_t size;
};

enum mode { IN_USER, IN_KERNEL, IN_GUEST, MODES };

/* A sample from any source. */
struct sample {
	unsigned int event;
	uint32_t pid, tid, cpu;
	enum mode mode;
	/* The ip is of the very instruction, and the stack from a little later. */
	bool precise;
	uint64_t ip, time, period;
	/*
	 * Innermost first, with perf's PERF_CONTEXT_* marks among them. The
	 * address after a mark is where code was interrupted; the others are
	 * return addresses. A stack that is known to be cut ends in CUT_MARK.
	 */
	const uint64_t *stack;
	size_t depth;
	const struct user_stack *user; /* or NULL */
};

/* To perf it is the start of no more frames. */
#define CUT_MARK ((uint64_t)PERF_CONTEXT_USER)

static inline bool is_mark(uint64_t address)
{
	return address >= (uint64_t)PERF_CONTEXT_MAX;
}

typedef void sample_sink(const struct sample *sample, void *context);

/* For caches with 2 to the power @bits entries. */
static inline size_t slot_of(uint64_t a, uint64_t b, unsigned int bits)
{
	const uint64_t golden = 0x9e3779b97f4a7c15;

	return (a * golden + b) * golden >> (64 - bits);
}

/* Addresses and marks in a stack. A deeper one is cut. */
#define MAX_CHAIN 1024

/* Takes a record that is not a sample, and its time. */
typedef void record_sink(const struct perf_event_header *record, uint64_t time,
			 void *context);

#endif
