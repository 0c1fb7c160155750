/* SPDX-License-Identifier: MIT */
/* top -M. Each frame counts, exactly, as many of the metrics as fit. */
#ifndef PCTR_LIVE_METRICS_H
#define PCTR_LIVE_METRICS_H

#include <glib.h>

#include "../workload.h"
#include "metrics/metrics.h"

struct live_metrics {
	struct metrics metrics;
	struct pctr_events *events;
	struct pctr_set *set;
	uint64_t in_set, counted; /* masks of events and of metrics */
	unsigned int next; /* the first metric that has to wait */
	char *shown[MAX_METRICS]; /* each one's latest value */
};

void live_metrics_start(struct live_metrics *live,
			const struct workload *workload);
/* Adds a line for each metric, and starts the next frame. */
void live_metrics_show(struct live_metrics *live,
		       const struct workload *workload, GPtrArray *lines,
		       uint64_t elapsed);

#endif
