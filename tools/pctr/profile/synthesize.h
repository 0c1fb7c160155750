/* SPDX-License-Identifier: MIT */
/* Makes records, from /proc, of what the side-band did not see happen. */
#ifndef PCTR_SYNTHESIZE_H
#define PCTR_SYNTHESIZE_H

#include "perfdata.h"

struct synthesizer {
	record_sink *sink;
	void *context;
	uint64_t time; /* that the records get; 0 is before every sample */
	GHashTable *build_ids; /* by device, inode and path; starts as NULL */
};

void synthesize_kernel(struct synthesizer *to);
/* Its threads' names and its mappings. Returns false if it has ended. */
bool synthesize_process(struct synthesizer *to, uint32_t pid);
void synthesize_name(const struct synthesizer *to, uint32_t pid, uint32_t tid,
		     const char *name);
void synthesizer_clear(struct synthesizer *to);

#endif
