/* SPDX-License-Identifier: GPL-2.0 */
/* What the direct driver's files share. */
#ifndef PCTR_DIRECT_H
#define PCTR_DIRECT_H

#include <linux/hrtimer.h>

#include "driver/driver.h"

/* Changed only on its own CPU, with interrupts off or in an NMI. */
struct direct_cpu {
	/* Counters that the NMI handler owns. It is their only writer. */
	unsigned long armed;
	struct pctr_claim claim;
	struct pctr_counter *running[PCTR_COUNTERS];
	unsigned long running_slots;
	/* NMIs that may still come for overflows already dealt with. */
	unsigned int owed;
	unsigned long owed_until;
	bool disarming;
	int claim_error;
	bool claimed;
	struct hrtimer poll;
};

DECLARE_PER_CPU(struct direct_cpu, pctr_direct_cpus);

/*
 * The count to load so that a counter overflows after @left events. One that
 * is too close, or already past, waits a whole period instead.
 */
static __always_inline u64 pctr_direct_load(const struct pctr_counter *counter,
					    s64 left)
{
	if (unlikely(left < (s64)counter->needs.min_period))
		left = counter->template.period;
	return -(left & -(s64)counter->needs.period_step);
}

static inline bool pctr_direct_before_overflow(const struct direct_cpu *direct,
					       const struct pctr_counter *counter)
{
	u64 mask = direct->claim.pmu->mask;

	return (pctr_hw_read(counter->direct.reg.rdpmc) & mask) > mask >> 1;
}

void pctr_nmi_owe(struct direct_cpu *direct, unsigned int count);
int pctr_nmi_get(void);
void pctr_nmi_put(void);
void pctr_nmi_exit(void);

#endif
