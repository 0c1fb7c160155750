/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each user of a counter is a member of a group, and adds up what the counter
 * moves by while that group is scheduled in.
 * As in perf, a CPU's context lists the groups that are.
 */
#ifndef PCTR_GROUP_H
#define PCTR_GROUP_H

#include "driver/counter.h"
#include "driver/total.h"

#define PCTR_NO_SLOT U8_MAX

struct pctr_member {
	struct pctr_counter *counter;
	u64 start; /* the counter's reading when the total was last updated */
	struct pctr_total total;
	struct pctr_sampler *sampler; /* NULL if it only counts */
	struct pctr_checked what;
	u8 index; /* of its event in the set */
	bool cascaded; /* NetBurst: its partner has overflowed */
};

struct pctr_group {
	/* These change on the group's CPU, with interrupts off. */
	struct hlist_node in_context;
	u64 generation; /* of the context, when the members got their counters */
	u64 parts; /* under direct, those that these counters take */
	bool counting;
	bool stays; /* during a task switch: the next task is in it too */

	const struct pctr_driver *driver;
	void *owner;
	struct pctr_page *page; /* kept up to date for rdpmc, or NULL */
	bool of_tasks; /* it comes and goes with tasks, and is not the CPU's */
	bool stops_counters; /* they may not run on when it is scheduled out */
	unsigned int cpu;
	u8 slot; /* the name in sysfs of its one member, or PCTR_NO_SLOT */
	u64 pinned; /* under direct, the parts that this name stands for */

	/* Under pctr_lock; see scope/cpu.c. */
	struct list_head on_cpu;
	bool arriving, leaving;
	bool paused; /* it keeps its total, but has no counter */
	bool stopped; /* it keeps its counter too, but does not add up */
	struct pctr_group *successor; /* which takes its total over */

	unsigned int count;
	struct pctr_member member[];
};

/* A CPU's groups cannot count while any of these holds. */
enum pctr_freeze { PCTR_CPU_IS_DOWN = 1, PCTR_WIPE_IS_DUE = 2 };

struct pctr_context {
	struct hlist_head groups[2]; /* by of_tasks */
	/* Changes whenever a counter goes. No two CPUs ever have the same. */
	u64 generation;
	unsigned int frozen;
};

DECLARE_PER_CPU(struct pctr_context, pctr_contexts);

#define for_each_member_of(each, group)                                    \
	for (struct pctr_member *each = (group)->member,                   \
				*end__ = (group)->member + (group)->count; \
	     (each) != end__; (each)++)

/* Whether one counter can serve both. */
static inline bool pctr_can_share(const struct pctr_event *a,
				  const struct pctr_event *b)
{
	return !a->period && !b->period && !(a->flags & PCTR_CASCADE) &&
	       pctr_same_meaning(a, b);
}

struct pctr_group *pctr_group_create(unsigned int cpu, unsigned int room);
int pctr_group_add(struct pctr_group *group, const struct pctr_checked *what,
		   struct pctr_sink sink);
void pctr_group_free(struct pctr_group *group);
void pctr_group_spoil(struct pctr_group *group, const char *reason);

/* On the CPU itself, with interrupts off. */
void pctr_group_link(struct pctr_group *group);
void pctr_group_sched_in(struct pctr_group *group);
void pctr_group_sched_out(struct pctr_group *group);
void pctr_group_update(struct pctr_group *group);
void pctr_group_verify(struct pctr_group *group);
void pctr_groups_read(const void *owner, unsigned long slots);
void pctr_groups_start(void);
void pctr_groups_freeze(enum pctr_freeze reason);
void pctr_groups_thaw(enum pctr_freeze reason);
void pctr_groups_enter_guest(void);
void pctr_groups_unthrottle(void);
u64 pctr_groups_parts(void);
void pctr_groups_forget_counters(void);

void pctr_contexts_init(void);

#endif
