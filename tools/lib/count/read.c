// SPDX-License-Identifier: MIT
/* Totals and regions. Every instruction here is in the caller's measurement. */
#include <string.h>
#include <x86intrin.h>

#include "fence.h"
#include "perfpages.h"

#define CALIBRATION_ROUNDS 32

/* Returns false if the page may not be used just now. */
static inline_always bool read_page(const struct pctr_set *set,
				    uint64_t *totals)
{
	const volatile struct pctr_page *page = set->page;
	const struct pctr_page_counter *counter =
		(const struct pctr_page_counter *)page->counter;
	uint32_t sequence = page->sequence;
	unsigned int count = set->counted;
	uint64_t mask = page->mask;

	if (sequence & 1)
		return false;
	barrier();

	/* Unrolled, since the loop would add a third to the whole read. */
#pragma GCC unroll 16
	for (unsigned int i = 0; i < PCTR_MAX_EVENTS; i++) {
		totals[i] = ((read_pmc(counter[i].index) - counter[i].last) &
			     mask) +
			    counter[i].count;
		if (i + 1 == count)
			break;
	}
	barrier();
	return page->sequence == sequence;
}

/* Spreads the counted events out, and puts the TSC between them. */
static void add_tsc(const struct pctr_set *set, uint64_t *totals)
{
	uint64_t tsc = set->tsc + (set->running ? __rdtsc() : 0);
	unsigned int counted = set->counted;

	for (unsigned int i = set->count; i--;)
		totals[i] = set->tsc_events >> i & 1 ? tsc : totals[--counted];
}

static int read_device(struct pctr_set *set, unsigned long command,
		       struct pctr_values *values, uint64_t *totals)
{
	if (set->fd < 0)
		return 0;
	if (ioctl(set->fd, command, values))
		return pctr_ioctl_failed(set->fd);
	for (unsigned int i = 0; i < set->counted; i++)
		totals[i] = values->value[i]; /* NOLINT: the ioctl wrote it */
	for (uint32_t left = set->ibs_events, twin = set->counted; left;
	     left &= left - 1)
		totals[__builtin_ctz(left)] = values->value[twin++];
	return 0;
}

__attribute__((noinline)) static int
read_slowly(struct pctr_set *set, uint64_t *totals, struct marks *marks)
{
	bool own_thread = set->thread == pctr_this_thread;
	struct pctr_values values;
	int err = 0;

	values.switches = values.migrations = 0;
	if (set->perf) {
		err = pctr_perf_pages_read(set->perf, totals, own_thread);
		*marks = own_thread ? perf_marks(set->perf) :
				      (struct marks){ 0 };
	} else if (set->page && own_thread && read_page(set, totals)) {
		*marks = (struct marks){ set->page->switches,
					 set->page->migrations };
	} else {
		err = read_device(set, PCTR_IOC_READ, &values, totals);
		*marks = (struct marks){ values.switches, values.migrations };
	}
	if (!err && set->tsc_events)
		add_tsc(set, totals);
	return err;
}

/* A function of its own, so that the direct driver saves no registers. */
__attribute__((noinline)) static int totals_from_perf(struct pctr_set *set,
						      uint64_t *totals)
{
	return read_perf_pages(set->perf, totals) ?
		       0 :
		       read_slowly(set, totals, &set->unused_marks);
}

int pctr_totals(struct pctr_set *set, uint64_t *totals)
{
	if (__builtin_expect(set->page_reader == pctr_this_thread, 1)) {
		if (__builtin_expect(read_page(set, totals), 1))
			return 0;
	} else if (set->perf_reader == pctr_this_thread) {
		return totals_from_perf(set, totals);
	}
	return read_slowly(set, totals, &set->unused_marks);
}

int pctr_cpu_totals(struct pctr_set *set, unsigned int cpu, uint64_t *totals)
{
	struct pctr_values values = { .cpu = cpu };
	int err = set->perf ?
			  fail(-EOPNOTSUPP, "a set on tasks has only a sum") :
			  read_device(set, PCTR_IOC_READ_CPU, &values, totals);

	if (!err && set->tsc_events)
		add_tsc(set, totals);
	return err;
}

int pctr_part_totals(struct pctr_set *set, unsigned int parts, uint64_t *totals)
{
	if (set->perf || set->tsc_events || set->ibs_events)
		return fail(-EOPNOTSUPP, "this set has only a sum");
	return pctr_ioctl(set->fd, PCTR_IOC_READ_PARTS,
			  &(struct pctr_parts){ (uintptr_t)totals, parts });
}

static const char *region_failure(int err)
{
	if (err == -EALREADY)
		return "a region was begun twice, with no end in between";
	if (err == -EXDEV)
		return "the set counts another thread, the one that opened it; open one in this thread";
	if (err == -ENODATA || err == -EINPROGRESS)
		return "no region has both begun and ended";
	return NULL;
}

/* For an edge that the quick reads could not take. */
__attribute__((noinline)) static int
read_edge(struct pctr_set *set, uint64_t *totals, struct marks *marks)
{
	if (set->thread != NO_READER && set->thread != pctr_this_thread)
		return fail(-EXDEV, "%s", region_failure(-EXDEV));
	return read_slowly(set, totals, marks);
}

/* The marks are taken outside the counts, so that no switch falls between. */
int pctr_begin(struct pctr_set *set)
{
	bool quick = false;
	int err = 0;

	if (__builtin_expect(set->region_error == -EINPROGRESS, 0)) {
		set->region_error = -EALREADY;
		return fail(-EALREADY, "%s", region_failure(-EALREADY));
	}
	set->region_error = -EINPROGRESS;
	fence();
	if (set->page_reader == pctr_this_thread) {
		set->begin_marks = (struct marks){ set->page->switches,
						   set->page->migrations };
		quick = read_page(set, set->begin);
	} else if (set->perf_reader == pctr_this_thread) {
		/* Only the quick read adds what calibration has measured. */
		do {
			set->begin_marks = perf_marks(set->perf);
			quick = read_perf_pages(set->perf, set->begin);
		} while (!quick && pctr_perf_pages_aim(set->perf));
	}
	if (!quick && (err = read_edge(set, set->begin, &set->begin_marks)))
		set->region_error = err;
	fence();
	return err;
}

int pctr_end(struct pctr_set *set)
{
	int err = 0;

	fence();
	if (set->page_reader == pctr_this_thread && read_page(set, set->end))
		set->end_marks = (struct marks){ set->page->switches,
						 set->page->migrations };
	else if (set->perf_reader == pctr_this_thread &&
		 read_perf_pages(set->perf, set->end))
		set->end_marks = perf_marks(set->perf);
	else
		err = read_edge(set, set->end, &set->end_marks);
	fence();
	/* A second end makes the region longer. */
	if (set->region_error == -EINPROGRESS || !set->region_error)
		set->region_error = err;
	return err;
}

int pctr_read(struct pctr_set *set, uint64_t *counts)
{
	int err = set->region_error == -EINPROGRESS ? -ENODATA :
						      set->region_error;

	if (err)
		return region_failure(err) ?
			       fail(err, "%s", region_failure(err)) :
			       err;

	for (unsigned int i = 0; i < set->count; i++) {
		uint64_t count = set->end[i] - set->begin[i];

		counts[i] =
			count > set->overhead[i] ? count - set->overhead[i] : 0;
	}
	if (set->begin_marks.migrations != set->end_marks.migrations)
		return PCTR_SWITCHED | PCTR_MIGRATED;
	return set->begin_marks.switches != set->end_marks.switches ?
		       PCTR_SWITCHED :
		       0;
}

/* The quietest round is the one that nothing else got into. */
int pctr_calibrate(struct pctr_set *set)
{
	/* Through pointers, so that they are called as the user calls them. */
	int (*volatile begin)(struct pctr_set *) = pctr_begin;
	int (*volatile end)(struct pctr_set *) = pctr_end;
	uint64_t least[PCTR_MAX_EVENTS];

	if (!set->running)
		return fail(-EINVAL,
			    "a set that is stopped cannot be calibrated");
	set->region_error = -ENODATA;
	memset(least, 0xff, sizeof(least));
	for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
		begin(set);
		end(set);
		if (set->region_error)
			return set->region_error;
		for (unsigned int i = 0; i < set->count; i++)
			if (set->end[i] - set->begin[i] < least[i])
				least[i] = set->end[i] - set->begin[i];
	}
	memcpy(set->overhead, least, sizeof(least));
	set->region_error = -ENODATA;
	return 0;
}
