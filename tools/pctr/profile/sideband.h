/* SPDX-License-Identifier: MIT */
/*
 * The side-band: perf's records of forks, names and mappings. They come from
 * its dummy event, which takes no counter, through a buffer for each CPU.
 */
#ifndef PCTR_SIDEBAND_H
#define PCTR_SIDEBAND_H

#include "../workload.h"
#include "queue.h"

struct sideband {
	GArray *buffers; /* by CPU */
	GArray *fds; /* to wait on */
	/* It has every process's records, whatever the workload. */
	bool on_cpus;
	int uevents;
	uint64_t time_asleep;
	struct queue queue;

	/* The last time before which records may have been missed. */
	uint64_t blind_until;
	bool overflowed, cpu_came_online;
};

void sideband_open(struct sideband *sideband, const struct workload *workload);
/* Hands over, in order, the records up to now. Returns that time. */
uint64_t sideband_drain(struct sideband *sideband, record_sink *sink,
			void *context);
/* Looks for CPUs that have come online, and for descriptors to wait on no more. */
void sideband_tend(struct sideband *sideband);

#endif
