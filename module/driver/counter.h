/* SPDX-License-Identifier: GPL-2.0 */
/* A counter is one event on one CPU, from a driver. It may have many users. */
#ifndef PCTR_COUNTER_H
#define PCTR_COUNTER_H

#include "driver/shared/perf.h"
#include "sample/sample.h"

#define PCTR_TAMPERED "someone else wrote to the PMU's registers"

struct pctr_counter {
	u64 mask; /* its reading wraps at this, and never goes back */
	const char *inexact; /* why its readings cannot be trusted, or NULL */
	struct pctr_sampler *sampler; /* then it has only one user */
	struct pctr_checked what;

	/* Under shared. */
	struct perf_event *event;
	u64 rdpmc_mask; /* the register's, or 0 if only perf can read it */
	unsigned int users;
	bool waiting; /* for the hardware counter of one that is leaving */
	bool unbacked; /* it waits since the one that it got did not count */

	/* Under direct, the reading is the register plus the offset. */
	u64 offset;
	struct pctr_reg reg;
	const struct pctr_claim *claim;
};

/*
 * On its CPU, with interrupts off. This is inline for both drivers, since a call
 * for each counter would add a third to a task switch.
 */
static __always_inline u64 pctr_counter_read(struct pctr_counter *counter)
{
	u64 offset, value;

	if (counter->event)
		return pctr_perf_read(counter->event, counter->rdpmc_mask,
				      &counter->inexact);
	/* An NMI that reloads the register always changes the offset. */
	do {
		offset = READ_ONCE(counter->offset);
		value = pctr_hw_read(counter->reg.rdpmc);
	} while (unlikely(offset != READ_ONCE(counter->offset)));
	return value + offset;
}

/*
 * Marks a counter that does not count its event. *@allowed starts as 0, and
 * saves reading global control again for the next.
 */
static __always_inline void pctr_counter_verify(struct pctr_counter *counter,
						unsigned long *allowed)
{
	if (counter->event) {
		if (unlikely(pctr_perf_misplaced(counter->event,
						 &counter->what.needs)))
			counter->inexact = PCTR_PERF_MISPLACED;
		return;
	}
	*allowed = *allowed ?: pctr_hw_allowed(counter->claim);
	if (unlikely(!pctr_hw_intact(counter->claim, &counter->reg, *allowed)))
		counter->inexact = PCTR_TAMPERED;
}

#endif
