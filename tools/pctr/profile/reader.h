/* SPDX-License-Identifier: MIT */
/* Reads perf.data, pctr's or perf's. A bad file ends the program with a reason. */
#ifndef PCTR_READER_H
#define PCTR_READER_H

#include "input.h"

struct recorded_event {
	struct perf_event_attr attr;
	char *name;
};

struct reader {
	struct input input;
	GArray *events; /* of struct recorded_event */
	GHashTable *ids; /* to an event's index, plus one */
	GHashTable *build_ids; /* from a path to a struct build_id */
	GHashTable *deferred; /* from a cookie to its RECORD_CALLCHAIN_DEFERRED */
	json_t *notes; /* or NULL */
	bool is_text; /* it is lines from debugfs, which lines.c reads */
	bool is_foreign; /* it is not from an x86 machine */
	bool cut_short; /* its writer never closed it */
	uint64_t lost, throttled;
};

void reader_open(struct reader *reader, const char *path);
/*
 * Reads all but the samples, and hands over the records of processes and
 * mappings in order of time. Only then is a piped recording's header known.
 */
void reader_read_mappings(struct reader *reader, record_sink *sink,
			  void *context);

static inline struct recorded_event *event_at(const struct reader *reader,
					      unsigned int index)
{
	return &g_array_index(reader->events, struct recorded_event, index);
}

/* The index of the event with this id. */
unsigned int event_of(const struct reader *reader, uint64_t id);

#endif
