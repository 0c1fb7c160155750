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
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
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
	FEATURE_COMPRESSED = 27,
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

/* A sample from any source. */
struct sample {
	unsigned int event;
	uint32_t pid, tid, cpu;
	bool in_kernel;
	uint64_t ip, time, period;
	/* Innermost first, perhaps with perf's PERF_CONTEXT_* marks among them. */
	const uint64_t *stack;
	size_t depth;
};

/* Takes a record that is not a sample, and its time. */
typedef void record_sink(const struct perf_event_header *record, uint64_t time,
			 void *context);

#endif
