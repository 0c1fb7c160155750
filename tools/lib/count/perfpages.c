// SPDX-License-Identifier: MIT
/*
 * Under the shared driver the module has no page to offer, but perf has one for
 * each event that a thread opens itself. The events are pinned, so one that is
 * evicted stays so and is seen. They run from open to close; stopping the set
 * stops the adding up.
 */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "perfpages.h"

static void close_slot(struct perf_slot *slot, bool mapped)
{
	for (unsigned int type = 0; type < slot->opened; type++) {
		const struct perf_counter *counter = &slot->of_type[type];

		if (counter->page && mapped)
			munmap((void *)counter->page, PAGE_BYTES);
		close(counter->fd);
	}
}

static bool open_slot(const struct perf_pages *pages,
		      const struct pctr_event *event, struct perf_slot *slot)
{
	uint32_t modes = event->flags & PCTR_MODES ? event->flags : PCTR_MODES;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = pctr_perf_config(event),
		.config1 = event->extra,
		.exclude_user = !(modes & PCTR_USR),
		.exclude_kernel = !(modes & PCTR_OS),
		.exclude_guest = !(event->flags & PCTR_GUEST),
		.exclude_host = (event->flags & (PCTR_GUEST | PCTR_HOST)) ==
				PCTR_GUEST,
		.pinned = 1
	};

	for (; slot->opened < pages->types; slot->opened++) {
		int *fd = &slot->of_type[slot->opened].fd;

		attr.type = pages->type[slot->opened];
		*fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1,
				   PERF_FLAG_FD_CLOEXEC);
		if (*fd < 0)
			return false;
	}
	return true;
}

static bool map_slot(struct perf_pages *pages, struct perf_slot *slot)
{
	for (unsigned int type = 0; type < pages->types; type++) {
		struct perf_event_mmap_page *page =
			mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED,
			     slot->of_type[type].fd, 0);

		if (page == MAP_FAILED)
			return false;
		slot->of_type[type].page = page;
		if (!page->cap_user_rdpmc)
			return false;
		pages->sign = 1ULL << (page->pmc_width - 1);
		pages->mask = 2 * pages->sign - 1;
	}
	return true;
}

void pctr_perf_pages_close(struct perf_pages *pages, bool mapped)
{
	for (unsigned int i = pages ? pages->count : 0; i--;)
		close_slot(&pages->slot[i], mapped);
	free(pages);
}

/* Returns whether the event is on a counter. If not, its page has its count. */
static bool read_page(const struct perf_pages *pages,
		      const struct perf_counter *counter, uint64_t *count)
{
	while (!read_perf_counter(pages, counter, count)) {
		uint32_t lock = counter->page->lock;

		*count = counter->page->offset;
		if (!counter->page->index && counter->page->lock == lock)
			return false;
	}
	return true;
}

/*
 * On a hybrid CPU, an event that is on no counter may be only another type's, or
 * may have been evicted. Only read() tells. That is asked whenever the thread has
 * been on another type, which shows in how long the event here has waited.
 */
static int read_slot(const struct perf_pages *pages, struct perf_slot *slot,
		     bool own_thread, uint64_t *total)
{
	uint64_t waited = 0;
	bool placed = false;
	uint64_t count;

	*total = 0;
	for (unsigned int type = 0; own_thread && type < pages->types; type++) {
		const struct perf_counter *counter = &slot->of_type[type];

		if (read_page(pages, counter, &count)) {
			placed = true;
			waited += (counter->page->time_enabled -
				   counter->page->time_running) *
					  PCTR_CORE_TYPES +
				  type;
		}
		*total += count;
	}
	if (placed && (pages->types == 1 || waited == slot->checked_at))
		return 0;

	*total = placed ? *total : 0;
	for (unsigned int type = 0; type < pages->types; type++) {
		if (read(slot->of_type[type].fd, &count, sizeof(count)) !=
		    sizeof(count))
			return fail(-EIO,
				    "perf gave the counter to another event");
		*total += placed ? 0 : count;
	}
	slot->checked_at = placed ? waited : UINT64_MAX;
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

static bool is_placed(const struct perf_pages *pages, struct perf_slot *slot)
{
	uint64_t unused;

	return !read_slot(pages, slot, true, &unused);
}

/* NULL if perf will not let this thread do it, or has too few counters. */
struct perf_pages *pctr_perf_pages_open(const struct pctr_open *request)
{
	struct perf_pages *pages;

	/* The module knows which of perf's PMUs is which core type's. */
	for (unsigned int i = 0; i < request->count; i++)
		if (request->events[i].core_type)
			return NULL;
	pages = calloc(1, sizeof(*pages));
	if (!pages)
		return NULL;
	for (; pages->types < PCTR_CORE_TYPES &&
	       request->perf_types[pages->types];
	     pages->types++)
		pages->type[pages->types] = request->perf_types[pages->types];
	pages->count = request->count;
	pages->end = pages->slot + pages->count;
	for (unsigned int i = 0; i < pages->count; i++)
		if (!open_slot(pages, &request->events[i], &pages->slot[i]))
			goto give_up;
	/* Only now, since each new event has perf rewrite the pages of the others. */
	for (struct perf_slot *slot = pages->slot; slot != pages->end; slot++)
		if (!map_slot(pages, slot) || !is_placed(pages, slot))
			goto give_up;
	return pages;

give_up:
	pctr_perf_pages_close(pages, true);
	return NULL;
}

/* Whether some event is seen to count, which shows that the PMU is not dead. */
bool pctr_perf_pages_move(struct perf_pages *pages)
{
	for (struct perf_slot *slot = pages->slot; slot != pages->end; slot++) {
		uint64_t first, second;

		if (!read_slot(pages, slot, true, &first) &&
		    !read_slot(pages, slot, true, &second) && first != second)
			return true;
	}
	return false;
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

	if (!open_slot(pages, event, &slot) || !map_slot(pages, &slot)) {
		int err = -errno;

		close_slot(&slot, true);
		return fail(err == -EACCES ? -EPERM : -EOPNOTSUPP,
			    "perf refuses this event");
	}
	close_slot(&pages->slot[index], true);
	pages->slot[index] = slot;
	if (is_placed(pages, &slot))
		return 0;

	/* On a full PMU it has waited for the old event's counter. */
	for (unsigned int type = 0; type < pages->types; type++)
		ioctl(slot.of_type[type].fd, PERF_EVENT_IOC_ENABLE, 0);
	return is_placed(pages, &slot) ?
		       0 :
		       fail(-ENOSPC, "perf has no free counter for this event");
}
