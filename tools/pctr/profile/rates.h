/* SPDX-License-Identifier: MIT */
/* top's table of events a second: for each CPU or cgroup, or for its processes. */
#ifndef PCTR_RATES_H
#define PCTR_RATES_H

#include <glib.h>

#include "../workload.h"

struct rates {
	unsigned int depth; /* if not 0, the rows are cgroups, down to here */
	struct pctr_events *events;
	struct pctr_set
		*set; /* on the whole workload; or NULL, for this reason */
	char *why_not;
	GPtrArray *rows;
};

void rates_open(struct rates *rates, const struct workload *workload);
/* Adds a heading and up to @room rows, for the @seconds since the last call. */
void rates_show(struct rates *rates, const struct workload *workload,
		GPtrArray *lines, double seconds, int room);

#endif
