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
	uint64_t time_away; /* of the first slot, when the slots were last aimed */
	struct perf_slot {
		/* The total is this, plus perf's count while running. */
		uint64_t offset;
		/* Aimed at the core type that the thread is on; only it uses these. */
		const volatile struct perf_event_mmap_page *here;
		uint64_t base; /* the offset and the other types' counts, less the sign */
		struct perf_counter of_type[PCTR_CORE_TYPES];
		unsigned int opened; /* how many of those are */
	} slot[PCTR_MAX_EVENTS], *end;
};

struct perf_pages *pctr_perf_pages_open(const struct pctr_open *request);
bool pctr_perf_pages_aim(struct perf_pages *pages);
bool pctr_perf_pages_move(struct perf_pages *pages);
int pctr_perf_pages_run(struct perf_pages *pages, bool running,
			bool own_thread);
int pctr_perf_pages_read(struct perf_pages *pages, uint64_t *totals,
			 bool own_thread);
int pctr_perf_pages_program(struct perf_pages *pages, unsigned int index,
			    const struct pctr_event *event);
void pctr_perf_pages_close(struct perf_pages *pages, bool mapped);

/* NOLINTBEGIN(*.NullDereference): a set with a perf_reader has pages. */
/* On a hybrid CPU, this grows whenever the thread has been on another core type. */
static inline_always uint64_t time_away(const struct perf_pages *pages)
{
	const struct perf_event_mmap_page *page = (void *)pages->slot[0].here;

	return page->time_enabled - page->time_running;
}

/*
 * For the set's own thread. Fails if an event is not on a counter, if a page
 * changed meanwhile, or if the slots have to be aimed again.
 */
static inline_always bool read_perf_pages(const struct perf_pages *pages,
					  uint64_t *totals)
{
	const struct perf_slot *slot = pages->slot;

	do {
		/* Not volatile, so that its loads can be operands; barriers order them. */
		const struct perf_event_mmap_page *page = (void *)slot->here;
		uint32_t lock = slot->here->lock;
		int32_t index;

		barrier();
		index = (int32_t)page->index - 1;
		if (index < 0)
			return false;
		*totals++ = ((read_pmc(index) & pages->mask) ^ pages->sign) +
			    page->offset + slot->base;
		barrier();
		if (page->lock != lock)
			return false;
	} while (++slot != pages->end);
	return time_away(pages) == pages->time_away;
}

/* Perf rewrites a page whenever its event goes on or off a counter. */
static inline_always uint32_t perf_switches(const struct perf_pages *pages)
{
	return pages->slot[0].here->lock + pages->time_away;
}

static inline_always struct marks perf_marks(const struct perf_pages *pages)
{
	uint32_t cpu = sched_getcpu();

	return (struct marks){ perf_switches(pages), cpu };
}
/* NOLINTEND(*.NullDereference) */

#endif
