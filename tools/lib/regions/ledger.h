/* SPDX-License-Identifier: MIT */
/*
 * Each thread keeps its regions' totals in a file that it has mapped, so they
 * outlast it however it ends. "pctr stat --regions" reads the files. The layout
 * is the same for 32-bit and 64-bit programs.
 */
#ifndef LIBPCTR_LEDGER_H
#define LIBPCTR_LEDGER_H

#include "libpctr.h"

#define LEDGER_DIRECTORY "PCTR_REGIONS" /* variables of the environment */
#define LEDGER_EVENTS "PCTR_EVENTS"
#define LEDGER_METRICS "PCTR_METRICS"
#define LEDGER_PREFIX "thread-"
#define LEDGER_MAGIC 0x3167657272746370 /* "pctrreg1" */

struct ledger_region {
	char name[PCTR_MAX_REGION_NAME + 1];
	uint64_t begun, calls;
	/* For each event. They still include the ledger's overhead, once a call. */
	int64_t sum[PCTR_MAX_EVENTS], least[PCTR_MAX_EVENTS];
	uint64_t disturbed;
};

struct ledger {
	uint64_t magic;
	uint32_t pid, tid;
	uint32_t events, regions;
	char thread[16];
	char error[320]; /* why the thread stopped measuring, if it did */
	char event[PCTR_MAX_EVENTS][136];
	int64_t overhead[PCTR_MAX_EVENTS]; /* what an empty region counts */
	struct ledger_region region[PCTR_MAX_REGIONS];
};

/* A file may end after the last region that is in use. */
#define LEDGER_SIZE(regions)               \
	(offsetof(struct ledger, region) + \
	 (regions) * sizeof(struct ledger_region))

/* open.c. Either list may be "". Even after a failure, pctr_close() is due. */
int pctr_regions_open(struct pctr_set **set, const char *events,
		      const char *metrics);

#endif
