/* SPDX-License-Identifier: MIT */
/* A thread that measures named regions. regions.c measures; thread.c sets up. */
#ifndef LIBPCTR_REGIONS_THREAD_H
#define LIBPCTR_REGIONS_THREAD_H

#include <stdbool.h>

#include "ledger.h"

#define KNOWN_NAMES 1024

/* A name by its address, which is kept only if the text there cannot change. */
struct known_name {
	const char *name;
	struct ledger_region *region;
};

/* A region that has begun and not ended. */
struct frame {
	struct known_name known;
	uint32_t switches;
	uint64_t ends; /* the thread's, at the beginning */
	uint64_t begin[PCTR_MAX_EVENTS];
};

/* What the library's own work adds to the regions around it. */
enum overhead { OF_PAIR, OF_LOOKUP, OF_COMPARISON, OVERHEADS };

struct thread {
	struct frame *top;
	struct pctr_set *set;
	struct perf_pages *pages; /* if the set has them */
	size_t events;
	uint64_t ends; /* how many regions have ended */
	uint64_t end[PCTR_MAX_EVENTS];
	int64_t overhead[OVERHEADS][PCTR_MAX_EVENTS];
	struct known_name known[KNOWN_NAMES], found;
	/* The first is no region; it is the top while none is open. */
	struct frame frames[1 + PCTR_MAX_REGION_DEPTH];
	struct ledger *ledger;
	char path[];
};

/* Whether anybody asked for regions. */
extern __attribute__((visibility("hidden"))) bool pctr_regions_wanted;
extern __thread __attribute__((
	tls_model("initial-exec"))) struct thread *pctr_regions_thread;

/* Sets pctr_regions_thread, unless this thread cannot measure or has given up. */
void pctr_regions_start_thread(void);
/* Leaves the reason in the ledger, and makes the thread's later calls do nothing. */
__attribute__((format(printf, 1, 2), cold)) void
pctr_regions_give_up(const char *format, ...);
/* Whether this end is of a region that was open when the process was forked. */
bool pctr_regions_end_is_inherited(void);
bool pctr_regions_is_constant(const char *name);

#endif
