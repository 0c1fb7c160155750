// SPDX-License-Identifier: MIT
/*
 * Under the shared driver the module has no page to offer, but perf has one for
 * each event that a thread opens itself. The events are pinned, so one that is
 * evicted stays so and is seen. They run from open to close; stopping the set
 * stops the adding up.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "perfpages.h"

#define NOT_AIMED UINT64_MAX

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
		slot->here = slot->of_type[type].page = page;
		if (!page->cap_user_rdpmc)
			return false;
		pages->sign = 1ULL << (page->pmc_width - 1);
		pages->mask = 2 * pages->sign - 1;
	}
	pages->time_away = NOT_AIMED;
	return true;
}

void pctr_perf_pages_close(struct perf_pages *pages, bool mapped)
{
	for (unsigned int i = pages ? pages->count : 0; i--;)
		close_slot(&pages->slot[i], mapped);
	free(pages);
}

/* By system call, which alone tells an evicted event from another core type's. */
static int ask_perf(const struct perf_pages *pages,
		    const struct perf_slot *slot, uint64_t *total)
{
	uint64_t count;

	*total = slot->offset;
	for (unsigned int type = 0; type < pages->types; type++) {
		if (read(slot->of_type[type].fd, &count, sizeof(count)) !=
		    sizeof(count))
			return fail(-EIO,
				    "perf gave the counter to another event");
		*total += count;
	}
	return 0;
}

static bool is_placed(const struct perf_pages *pages,
		      const struct perf_slot *slot)
{
	uint64_t unused;

	/* NOLINTNEXTLINE(*.NullDereference): the slot is mapped. */
	return (pages->types == 1 && slot->here->index) ||
	       !ask_perf(pages, slot, &unused);
}

/* Returns whether the event is on a counter. A page that is not has its count. */
static bool aim_slot(const struct perf_pages *pages, struct perf_slot *slot)
{
	slot->base = slot->offset - pages->sign;
	for (unsigned int type = 0; type < pages->types; type++)
		if (slot->of_type[type].page->index)
			slot->here = slot->of_type[type].page;
	for (unsigned int type = 0; type < pages->types; type++)
		if (slot->of_type[type].page != slot->here)
			slot->base += slot->of_type[type].page->offset;
	return slot->here->index;
}

/* For the set's own thread. Returns whether read_perf_pages() is worth another try. */
bool pctr_perf_pages_aim(struct perf_pages *pages)
{
	const volatile void *before = pages->slot[0].here;
	bool moved;
	uint64_t away;

	/* Taken before the rest, so that a move from here on fails the next read. */
	aim_slot(pages, pages->slot);
	away = time_away(pages);
	moved = away != pages->time_away || before != pages->slot[0].here;
	pages->time_away = NOT_AIMED;
	for (struct perf_slot *slot = pages->slot; slot != pages->end; slot++)
		if (!aim_slot(pages, slot) ||
		    (moved && !is_placed(pages, slot)))
			return false;
	pages->time_away = away;
	return true;
}

/* What the totals are if the set runs. */
static int read_running(struct perf_pages *pages, uint64_t *totals,
			bool own_thread)
{
	int err = 0;

	for (; own_thread; own_thread = pctr_perf_pages_aim(pages))
		if (read_perf_pages(pages, totals))
			return 0;
	for (unsigned int i = 0; i < pages->count && !err; i++)
		err = ask_perf(pages, &pages->slot[i], &totals[i]);
	return err;
}

int pctr_perf_pages_read(struct perf_pages *pages, uint64_t *totals,
			 bool own_thread)
{
	if (pages->running)
		return read_running(pages, totals, own_thread);
	for (unsigned int i = 0; i < pages->count; i++)
		totals[i] = pages->slot[i].offset;
	return 0;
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
	uint64_t first[PCTR_MAX_EVENTS], second[PCTR_MAX_EVENTS];

	return !read_running(pages, first, true) &&
	       !read_running(pages, second, true) &&
	       memcmp(first, second, pages->count * sizeof(*first)) != 0;
}

int pctr_perf_pages_run(struct perf_pages *pages, bool running, bool own_thread)
{
	uint64_t totals[PCTR_MAX_EVENTS];
	int err;

	if (running == pages->running)
		return 0;
	err = read_running(pages, totals, own_thread);
	if (err)
		return err;
	for (unsigned int i = 0; i < pages->count; i++) {
		struct perf_slot *slot = &pages->slot[i];
		/* NOLINTNEXTLINE(*.UndefinedBinaryOperatorResult): @end is at @count. */
		uint64_t count = totals[i] - slot->offset;

		slot->offset += running ? -count : count;
		slot->base += running ? -count : count;
	}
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
