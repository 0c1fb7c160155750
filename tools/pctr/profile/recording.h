/* SPDX-License-Identifier: MIT */
/* A recording as report, annotate and diff see it: samples, names and gaps. */
#ifndef PCTR_RECORDING_H
#define PCTR_RECORDING_H

#include "lines.h"

struct recording {
	struct reader reader;
	struct machine machine;
	struct lines *lines; /* or NULL for perf.data */
	/* Sentences, on what is missing from it. */
	GPtrArray *gaps;
};

/* Reads all but the samples. It stays open until the program ends. */
void recording_open(struct recording *recording, const char *path);
void recording_read_samples(struct recording *recording, sample_sink *sink,
			    void *context);
/* Printable. */
const char *recording_event_name(const struct recording *recording,
				 unsigned int event);
/* Whether the event has this name, or @name is NULL. */
bool recording_event_is(const struct recording *recording, unsigned int event,
			const char *name);
/* How often it happened, sampled or not. Returns false if that is not known. */
bool recording_total(const struct recording *recording, unsigned int event,
		     uint64_t *total);
/* Prints the gaps, to @out as comments or if that is NULL as warnings. */
void recording_print_gaps(const struct recording *recording, FILE *out);
/* Adds "lost", "throttled" and "gaps" to @object, and returns it. */
json_t *recording_add_gaps(const struct recording *recording, json_t *object);
_Noreturn void recording_lacks(const struct recording *recording,
			       const char *event);

#endif
