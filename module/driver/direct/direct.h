/* SPDX-License-Identifier: GPL-2.0 */
/* What the direct driver's files share. */
#ifndef PCTR_DIRECT_H
#define PCTR_DIRECT_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>

#include "driver/driver.h"

/* Changed only on its own CPU, with interrupts off or in an NMI. */
struct direct_cpu {
	/* Counters that the NMI handler owns. It is their only writer. */
	unsigned long armed;
	unsigned long running;
	struct pctr_claim claim;
	bool claimed;
	int claim_error;
	/* How many overflows an NMI surely stands for. */
	unsigned int prompt_nmis;
	/* NMIs that may still come for overflows already dealt with. */
	unsigned int owed;
	unsigned long owed_until;
	bool disarming;
	struct hrtimer poll;
	struct irq_work after_wipe;
	struct pctr_counter counter[PCTR_COUNTERS];
};

extern struct direct_cpu __percpu *pctr_direct_cpus;

static inline struct direct_cpu *this_direct(void)
{
	return this_cpu_ptr(pctr_direct_cpus);
}

/*
 * What to load so that a counter overflows after @left events. One that is too
 * close, or already past, waits a whole period instead.
 */
static inline u64 pctr_direct_load(const struct pctr_counter *counter, s64 left)
{
	const struct pctr_sampler *sampler = counter->sampler;

	if (unlikely(left < (s64)sampler->min_period))
		left = sampler->period;
	return -(left & -(s64)sampler->period_step) & counter->mask;
}

/* A sampling counter is loaded with its top bit set, and an overflow clears it. */
static inline bool pctr_direct_overflowed(const struct pctr_counter *counter,
					  u64 value)
{
	return (value & counter->mask) <= counter->mask >> 1;
}

/* counter.c */
const char *pctr_direct_bind(struct direct_cpu *direct,
			     struct pctr_group *group);
void pctr_direct_stop_unused(struct direct_cpu *direct, u64 parts);
void pctr_direct_unthrottle(struct pctr_counter *counter);
enum hrtimer_restart pctr_direct_poll(struct hrtimer *timer);

/* nmi.c */
void pctr_nmi_owe(struct direct_cpu *direct, unsigned int count);
int pctr_nmi_get(void);
void pctr_nmi_put(void);
void pctr_nmi_exit(void);

#endif
