/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Task sets under the direct driver. follow.c tracks which tasks a set
 * watches; when one is switched in, lane.c puts the set on that CPU's spare
 * counters.
 */
#ifndef PCTR_TASKSET_H
#define PCTR_TASKSET_H

#include "driver/direct.h"
#include "set.h"

/* A set's place on a CPU. Changed on that CPU, with interrupts off. */
struct pctr_lane {
	struct task_set *owner;
	struct pctr_lane *next; /* on the same CPU */
	struct pctr_page *page;
	/* For a heavy set, a whole counter for each event. */
	struct pctr_counter *counters;
	int on_cpu; /* -1 while none of the set's tasks runs here */
	bool placed; /* it has hardware counters */
	bool counting;
	u64 planned_for; /* the spare parts that @regs assume */
	u64 plan; /* names this content of @regs, and is never 0 */
	u64 parts;
	struct pctr_reg regs[PCTR_MAX_EVENTS];
};

struct task_set {
	struct pctr_set *set;
	unsigned int count;
	bool running;
	/* Its counters must be started and stopped at each switch. */
	bool heavy;
	const char *inexact;
	/* A light set on one thread has one lane, which goes where that goes. */
	struct pctr_lane *only_lane;
	struct list_head watches; /* under follow.c's lock */
	struct pctr_lane *lanes[]; /* by CPU, without an only_lane */
};

void pctr_lane_enter(struct direct_cpu *direct, struct task_set *owner,
		     struct task_struct *task, bool may_count);
void pctr_lane_rebind(struct direct_cpu *direct, struct pctr_lane *lane,
		      unsigned int index);

/* Odd while user space must not use rdpmc. Only its own thread reads it. */
static __always_inline void pctr_lane_publish(struct pctr_lane *lane,
					      bool usable)
{
	WRITE_ONCE(lane->page->sequence,
		   (lane->page->sequence | 1) + 2 - usable);
}

/* Counts from now, on a light lane that is placed. */
static __always_inline void pctr_lane_resume(struct pctr_lane *lane,
					     unsigned int count)
{
	struct pctr_page_counter *counter = lane->page->counter;

	do {
		counter->last = pctr_hw_rdpmc(counter->index);
		counter++;
	} while (--count);
	lane->counting = true;
}

/* Adds up what a light lane has counted. */
static __always_inline void pctr_lane_fold(struct pctr_lane *lane,
					   unsigned int count)
{
	struct pctr_page_counter *counter = lane->page->counter;
	u64 mask = lane->page->mask, all = 0;

	do {
		u64 now = pctr_hw_rdpmc(counter->index);
		u64 events = (now - counter->last) & mask;

		counter->last = now;
		counter->count += events;
		all |= events;
		counter++;
	} while (--count);
	if (unlikely(all > mask >> 1))
		lane->owner->inexact = PCTR_TAMPERED;
}

int pctr_follow_get(struct pctr_why *why);
void pctr_follow_put(void);
int pctr_follow_task(struct pctr_set *set, struct task_struct *task,
		     struct pctr_why *why);
void pctr_unfollow(struct task_set *owner);
void pctr_resync_here(void *unused);

int pctr_grant_rdpmc(struct vm_area_struct *vma, struct pctr_page *page);
void pctr_grant_not_inherited(struct task_struct *child);

#endif
