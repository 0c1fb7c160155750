/* SPDX-License-Identifier: MIT */
/*
 * Samples a workload through the module. What is mapped where, and which
 * process has which name, comes from a dummy perf event and from /proc.
 */
#ifndef PCTR_CAPTURE_H
#define PCTR_CAPTURE_H

#include "../workload.h"
#include "perfdata.h"

struct capture {
	struct workload workload;
	struct pctr_events *events;
	uint64_t period, frequency;
	bool stacks;
	unsigned int ring_kb;

	struct pctr_set *sets[MAX_PIDS];
	GArray *buffers; /* of the dummy events, one for each CPU */
	GArray *fds; /* to wait on */
	uint64_t lost_mappings;
};

#define CAPTURE_LETTERS "aC:c:e:F:gp:"

void capture_option(struct capture *capture, int option);
void capture_open(struct capture *capture);
void capture_run(struct capture *capture, bool running);
/* As workload_wait(), and also until there is something to drain. */
bool capture_wait(struct capture *capture, uint64_t deadline);
void capture_drain_mappings(struct capture *capture, record_sink *sink,
			    void *context);
void capture_drain_samples(struct capture *capture,
			   int (*visit)(const struct pctr_record *, void *),
			   void *context);

/* synthesize.c: records for what was there before the capture began. */
void synthesize(const struct capture *capture, record_sink *sink,
		void *context);

#endif
