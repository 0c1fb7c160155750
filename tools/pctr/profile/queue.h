/* SPDX-License-Identifier: MIT */
/* Puts records in order of time. Each CPU's are so already, but not all together. */
#ifndef PCTR_QUEUE_H
#define PCTR_QUEUE_H

#include "perfdata.h"

/* Starts as zeros. */
struct queue {
	GArray *entries;
};

void queue_add(struct queue *queue, const struct perf_event_header *record,
	       uint64_t time);
/* Hands over the records up to the time @until. Each ends in a 0 byte more. */
void queue_flush(struct queue *queue, uint64_t until, record_sink *sink,
		 void *context);

#endif
