// SPDX-License-Identifier: MIT
/*
 * Under the shared driver the module has no page to offer, but perf has one for
 * each event that a thread opens itself. The events are pinned, so one that is
 * evicted stays so and is seen. They run from open to close; stopping the set
 * stops the adding up.
 */
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "set.h"

#define PAGE_BYTES 4096

struct perf_counter {
	const volatile struct perf_event_mmap_page *page;
	int fd;
};

struct perf_pages {
	unsigned int count, types, shift;
	bool running;
	uint32_t type[PCTR_CORE_TYPES];
	struct perf_slot {
		/* The total is this, plus perf's count while running. */
		uint64_t offset;
		struct perf_counter of_type[PCTR_CORE_TYPES];
	} slot[PCTR_MAX_EVENTS], *end;
};

static void close_slot(struct perf_slot *slot, bool mapped)
{
	for (unsigned int type = 0; type < PCTR_CORE_TYPES; type++) {
		const struct perf_counter *counter = &slot->of_type[type];

		if (counter->page && mapped)
			munmap((void *)counter->page, PAGE_BYTES);
		if (counter->page)
			close(counter->fd);
	}
}

static bool open_slot(struct perf_pages *pages, const struct pctr_event *event,
		      struct perf_slot *slot)
{
	uint32_t modes = event->flags & PCTR_MODES ? event->flags : PCTR_MODES;
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config = pctr_perf_config(event),
					.config1 = event->extra,
					.exclude_user = !(modes & PCTR_USR),
					.exclude_kernel = !(modes & PCTR_OS),
					.pinned = 1,
					.disabled = 1 };

	for (unsigned int type = 0; type < pages->types; type++) {
		struct perf_event_mmap_page *page;
		int fd;

		attr.type = pages->type[type];
		fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1,
				  PERF_FLAG_FD_CLOEXEC);
		if (fd < 0)
			return false;
		page = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, fd, 0);
		if (page == MAP_FAILED) {
			close(fd);
			return false;
		}
		slot->of_type[type] = (struct perf_counter){ page, fd };
		if (!page->cap_user_rdpmc)
			return false;
		pages->shift = 64 - page->pmc_width;
	}
	return true;
}

/* NULL if perf will not let this thread do it. */
struct perf_pages *pctr_perf_pages_open(const struct pctr_open *request)
{
	struct perf_pages *pages = calloc(1, sizeof(*pages));

	if (!pages)
		return NULL;
	for (; pages->types < PCTR_CORE_TYPES &&
	       request->perf_types[pages->types];
	     pages->types++)
		pages->type[pages->types] = request->perf_types[pages->types];
	while (pages->count < request->count) {
		unsigned int i = pages->count++;

		if (!open_slot(pages, &request->events[i], &pages->slot[i])) {
			pctr_perf_pages_close(pages, true);
			return NULL;
		}
	}
	pages->end = pages->slot + pages->count;
	return pages;
}

void pctr_perf_pages_close(struct perf_pages *pages, bool mapped)
{
	for (unsigned int i = 0; pages && i < pages->count; i++)
		close_slot(&pages->slot[i], mapped);
	free(pages);
}

/* Returns whether the event is on a counter. If not, its page has its count. */
static inline bool read_page(const volatile struct perf_event_mmap_page *page,
			     unsigned int shift, uint64_t *count)
{
	uint32_t lock, index;

	do {
		lock = page->lock;
		index = page->index;
		*count = page->offset;
		if (index)
			*count += (int64_t)(read_pmc(index - 1) << shift) >>
				  shift;
	} while (page->lock != lock);
	return index;
}

static int read_slot(const struct perf_pages *pages,
		     const struct perf_slot *slot, bool own_thread,
		     uint64_t *total)
{
	bool placed = false;
	uint64_t count;

	*total = 0;
	for (unsigned int type = 0; own_thread && type < pages->types; type++) {
		placed |= read_page(slot->of_type[type].page, pages->shift,
				    &count);
		*total += count;
	}
	if (placed)
		return 0;

	*total = 0;
	for (unsigned int type = 0; type < pages->types; type++) {
		if (read(slot->of_type[type].fd, &count, sizeof(count)) !=
		    sizeof(count))
			return fail(-EIO,
				    "perf gave the counter to another event");
		*total += count;
	}
	return 0;
}

int pctr_perf_pages_read(struct perf_pages *pages, uint64_t *totals,
			 bool own_thread)
{
	for (unsigned int i = 0; i < pages->count; i++) {
		int err = pages->running ? read_slot(pages, &pages->slot[i],
						     own_thread, &totals[i]) :
					   0;

		if (err)
			return err;
		totals[i] = pages->slot[i].offset +
			    (pages->running ? totals[i] : 0);
	}
	return 0;
}

/* The common case: the set's own thread, while it runs, on one core type. */
int pctr_perf_pages_quick(struct perf_pages *pages, uint64_t *totals)
{
	const struct perf_slot *slot = pages->slot;
	unsigned int shift = pages->shift;
	uint64_t *total = totals;

	if (pages->types > 1)
		return pctr_perf_pages_read(pages, totals, true);
	do {
		const volatile struct perf_event_mmap_page *page =
			slot->of_type[0].page;
		uint32_t lock = page->lock, index = page->index;

		if (!index)
			return pctr_perf_pages_read(pages, totals, true);
		*total++ = ((int64_t)(read_pmc(index - 1) << shift) >> shift) +
			   page->offset + slot->offset;
		if (page->lock != lock)
			return pctr_perf_pages_read(pages, totals, true);
	} while (++slot != pages->end);
	return 0;
}

/* Perf rewrites a page whenever its event goes on or off a counter. */
struct marks pctr_perf_pages_marks(const struct perf_pages *pages)
{
	struct marks marks = { 0, sched_getcpu() };

	for (unsigned int type = 0; type < pages->types; type++)
		marks.switches += pages->slot[0].of_type[type].page->lock;
	return marks;
}

static int enable_slot(const struct perf_pages *pages,
		       const struct perf_slot *slot)
{
	uint64_t unused;

	for (unsigned int type = 0; type < pages->types; type++)
		ioctl(slot->of_type[type].fd, PERF_EVENT_IOC_ENABLE, 0);
	if (read_slot(pages, slot, false, &unused))
		return fail(-ENOSPC,
			    "perf has no free counter for these events");
	return 0;
}

int pctr_perf_pages_enable(struct perf_pages *pages)
{
	int err = 0;

	for (unsigned int i = 0; i < pages->count && !err; i++)
		err = enable_slot(pages, &pages->slot[i]);
	return err;
}

int pctr_perf_pages_run(struct perf_pages *pages, bool running, bool own_thread)
{
	uint64_t counts[PCTR_MAX_EVENTS];

	if (running == pages->running)
		return 0;
	for (unsigned int i = 0; i < pages->count; i++) {
		int err = read_slot(pages, &pages->slot[i], own_thread,
				    &counts[i]);

		if (err)
			return err;
	}
	for (unsigned int i = 0; i < pages->count; i++)
		pages->slot[i].offset += running ? -counts[i] : counts[i];
	pages->running = running;
	return 0;
}

int pctr_perf_pages_program(struct perf_pages *pages, unsigned int index,
			    const struct pctr_event *event)
{
	struct perf_slot slot = { 0 };

	if (!open_slot(pages, event, &slot)) {
		int err = -errno;

		close_slot(&slot, true);
		return fail(err == -EACCES ? -EPERM : -EOPNOTSUPP,
			    "perf refuses this event");
	}
	close_slot(&pages->slot[index], true);
	pages->slot[index] = slot;
	return enable_slot(pages, &slot);
}
