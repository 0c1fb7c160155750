/* SPDX-License-Identifier: GPL-2.0 */
/* A set is what a descriptor of /dev/pctr owns: events, a scope and perhaps rings. */
#ifndef PCTR_SET_H
#define PCTR_SET_H

#include "core/slot.h"

/* What a set costs its user. */
struct pctr_charge {
	struct list_head list;
	const struct cred *cred; /* NULL while nothing is charged */
	unsigned long pages;
};

struct pctr_set {
	/* Without ops it counts nothing: it only checks events, or grants rdpmc. */
	struct pctr_scope scope;
	bool on_cpus;
	bool running; /* on CPUs, under pctr_lock */
	bool holds_driver, holds_switch_hook;
	struct pctr_charge charge;
	struct mutex
		lock; /* for the rings' consumer, and for changing an event */
	struct wait_queue_head wait;
	struct cpumask cpus; /* those that it may meet */
};

/* Whether its counters are tied to CPUs under either driver. */
static inline bool pctr_set_is_wide(const struct pctr_set *set)
{
	return set->on_cpus || (set->scope.flags & PCTR_OPEN_CGROUP);
}

static inline struct pctr_ring *pctr_set_ring(const struct pctr_set *set,
					      unsigned int cpu)
{
	if (!set->scope.rings || cpu >= nr_cpu_ids)
		return NULL;
	/* They last as long as the set. */
	return rcu_dereference_raw(set->scope.rings[cpu]);
}

/* set.c */
struct pctr_set *pctr_set_open(const struct pctr_open *request,
			       struct task_struct *task,
			       const struct cpumask *cpus,
			       struct pctr_why *why);
void pctr_set_close(struct pctr_set *set);
int pctr_set_attach(struct pctr_set *set, struct task_struct *task,
		    struct pctr_why *why);
int pctr_set_attach_cgroup(struct pctr_set *set, int fd, struct pctr_why *why);
int pctr_set_program(struct pctr_set *set, unsigned int index,
		     struct pctr_event event, struct pctr_why *why);
int pctr_set_map_page(struct pctr_set *set, struct vm_area_struct *vma);

/* events.c. The last needs pctr_lock. */
int pctr_set_check_form(struct pctr_event *event, struct pctr_why *why);
int pctr_set_check_event(const struct pctr_set *set, struct pctr_event event,
			 struct pctr_checked *checked, struct pctr_why *why);
int pctr_set_place(const struct pctr_set *set, unsigned long which,
		   u8 core_type, u8 *slots, struct pctr_why *why);

/* cpu-set.c, under pctr_lock. */
int pctr_cpu_set_open(struct pctr_set *set, struct pctr_why *why);

/* rights.c */
bool pctr_has_perfmon(void);
int pctr_may_use_cpus(struct pctr_why *why);
int pctr_may_count(const struct pctr_event *event, struct pctr_why *why);
int pctr_charge(struct pctr_charge *charge, unsigned long ring_pages,
		struct pctr_why *why);
void pctr_uncharge(struct pctr_charge *charge);

#endif
