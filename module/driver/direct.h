/* SPDX-License-Identifier: GPL-2.0 */
/* What the direct driver's files share. */
#ifndef PCTR_DIRECT_H
#define PCTR_DIRECT_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>

#include "driver/driver.h"

struct pctr_lane;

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

	/* The task sets that follow the current task; see lane.c. */
	struct pctr_lane *lanes;
	/* The parts that sysfs and sets on CPUs leave to tasks. */
	u64 spare;
	/* Counters left running for the next task; select is 0 if none. */
	struct pctr_reg idling[PCTR_COUNTERS];
	u64 idling_plan; /* a lane's plan that they are known to suit, or 0 */
	/* Perf has zeroed the counters it once used, and will not again. */
	bool wiped;
	bool frozen;
	struct irq_work thaw;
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
		left = counter->period;
	return -(left & -(s64)counter->needs.period_step);
}

static inline bool
pctr_direct_before_overflow(const struct direct_cpu *direct,
			    const struct pctr_counter *counter)
{
	u64 mask = direct->claim.pmu->mask;

	return (pctr_hw_read(counter->direct.reg.rdpmc) & mask) > mask >> 1;
}

static inline struct direct_cpu *this_direct(void)
{
	return this_cpu_ptr(&pctr_direct_cpus);
}

#define PCTR_TAMPERED "someone else wrote to the PMU's registers"

/* running.c: one hardware counter of this CPU, with interrupts off. */
void pctr_direct_start(struct direct_cpu *direct, struct pctr_counter *counter);
void pctr_direct_stop(struct direct_cpu *direct, unsigned long slots);
void pctr_direct_read(struct direct_cpu *direct, unsigned long slots);
void pctr_direct_scrub(struct direct_cpu *direct);
void pctr_direct_stop_idling(struct direct_cpu *direct, unsigned long slots);
void pctr_direct_keep_polling(struct direct_cpu *direct);
void pctr_direct_init_poll(struct direct_cpu *direct);

/* direct.c */
void pctr_direct_freeze(struct direct_cpu *direct);

/* lane.c and follow.c */
extern bool pctr_following;
void pctr_lanes_leave(struct direct_cpu *direct);
void pctr_lanes_read(struct direct_cpu *direct);
void pctr_lanes_enter_current(struct direct_cpu *direct);
void pctr_follow_exit(void);

/* nmi.c */
void pctr_nmi_owe(struct direct_cpu *direct, unsigned int count);
int pctr_nmi_get(void);
void pctr_nmi_put(void);
void pctr_nmi_exit(void);

#endif
