/* SPDX-License-Identifier: MIT */
/* A thread's own perf events, read without a system call. */
#ifndef LIBPCTR_PERFPAGES_H
#define LIBPCTR_PERFPAGES_H

#include <linux/perf_event.h>
#include <sched.h>

#include "set.h"

struct perf_counter {
	const volatile struct perf_event_mmap_page *page;
	int fd;
};

struct perf_pages {
	unsigned int count, types;
	uint64_t mask, sign; /* a counter's bits, and the highest of them */
	bool running;
	uint32_t type[PCTR_CORE_TYPES];
	struct perf_slot {
		/* The total is this, plus perf's count while running. */
		uint64_t offset;
		struct perf_counter of_type[PCTR_CORE_TYPES];
		unsigned int opened; /* how many of those are */
		uint64_t checked_at; /* see read_slot() */
	} slot[PCTR_MAX_EVENTS], *end;
};

struct perf_pages *pctr_perf_pages_open(const struct pctr_open *request);
bool pctr_perf_pages_move(struct perf_pages *pages);
int pctr_perf_pages_run(struct perf_pages *pages, bool running,
			bool own_thread);
int pctr_perf_pages_read(struct perf_pages *pages, uint64_t *totals,
			 bool own_thread);
int pctr_perf_pages_program(struct perf_pages *pages, unsigned int index,
			    const struct pctr_event *event);
void pctr_perf_pages_close(struct perf_pages *pages, bool mapped);

/* NOLINTBEGIN(*.NullDereference): a set with a perf_reader has pages. */
/* Fails if the event is not on a counter, or if the page changed meanwhile. */
static inline_always bool read_perf_counter(const struct perf_pages *pages,
					    const struct perf_counter *counter,
					    uint64_t *count)
{
	/* Not volatile, so that its loads can be operands; barriers order them. */
	const struct perf_event_mmap_page *page = (void *)counter->page;
	uint32_t lock = counter->page->lock;
	int32_t index;

	barrier();
	index = (int32_t)page->index - 1;
	if (index < 0)
		return false;
	*count = ((read_pmc(index) & pages->mask) ^ pages->sign) - pages->sign +
		 page->offset;
	barrier();
	return page->lock == lock;
}

/* The common case: the set's own thread, while it runs, on one core type. */
static inline_always bool read_perf_pages(const struct perf_pages *pages,
					  uint64_t *totals)
{
	const struct perf_slot *slot = pages->slot;
	uint64_t count;

	do {
		if (!read_perf_counter(pages, slot->of_type, &count))
			return false;
		*totals++ = count + slot->offset;
	} while (++slot != pages->end);
	return true;
}

/* Perf rewrites a page whenever its event goes on or off a counter. */
static inline_always struct marks perf_marks(const struct perf_pages *pages,
					     unsigned int types)
{
	struct marks marks = { 0, sched_getcpu() };

	while (types--)
		marks.switches += pages->slot[0].of_type[types].page->lock;
	return marks;
}
/* NOLINTEND(*.NullDereference) */

#endif
