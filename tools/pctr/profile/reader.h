/* SPDX-License-Identifier: MIT */
/* Reads perf.data, pctr's or perf's. A bad file ends the program with a reason. */
#ifndef PCTR_READER_H
#define PCTR_READER_H

#include "perfdata.h"

struct recorded_event {
	struct perf_event_attr attr;
	char *name;
};

struct reader {
	const char *path;
	int fd;
	uint64_t size;
	struct timespec modified;
	struct file_header header;
	GArray *events; /* of struct recorded_event */
	GHashTable *ids; /* to an event's index, plus one */
	GHashTable *build_ids; /* from a path to a struct build_id */
	bool cut_short; /* its writer never closed it */
	uint64_t lost, throttled;
};

void reader_open(struct reader *reader, const char *path);
/* Records are in no order of time, so a reader goes over them twice. */
void reader_read_mappings(struct reader *reader, record_sink *sink,
			  void *context);
void reader_read_samples(struct reader *reader,
			 void (*visit)(const struct sample *, void *),
			 void *context);
void reader_close(struct reader *reader);

#endif
