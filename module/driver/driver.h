/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PCTR_DRIVER_H
#define PCTR_DRIVER_H

#include "driver/group.h"
#include "lock.h"

#define PCTR_DEAD_PMU \
	"the PMU is advertised but does not count, as in a VM that was not given one"
#define PCTR_UNBACKED \
	"the hypervisor shows more counters than its host has free"

/*
 * A source of counters. @groups is the list of all that are tied to a CPU,
 * under any driver, and those of a change under way are marked as arriving or
 * leaving. A driver may leave out what it does not need.
 */
struct pctr_driver {
	const char *name;
	enum pctr_driver_id id;

	/* These sleep, under pctr_lock. */
	int (*acquire)(struct pctr_why *why);
	void (*release)(void);
	/* Makes ready the PMUs of these live CPUs. */
	void (*claim)(const struct cpumask *cpus);
	/* Gives each member of a live CPU's group a reference to a counter. */
	int (*get)(struct pctr_group *group, struct list_head *groups,
		   struct pctr_why *why);
	void (*put)(struct pctr_group *group);
	/* Whether those that arrive fit, once those that leave have gone. */
	int (*check)(unsigned int cpu, struct list_head *groups,
		     struct pctr_why *why);
	/* After check() has passed on every CPU, so there is no way back. */
	void (*make_way)(struct list_head *groups);

	/* These run on the CPU, with interrupts off. */
	/* Has a counter running for each member, or returns why not. */
	const char *(*bind)(struct pctr_group *group);
	/* For a group that stops its counters, when it has stopped counting. */
	void (*unbind)(struct pctr_group *group);
	/* Turns the interrupts of a sampling counter on again. */
	void (*unthrottle)(struct pctr_counter *counter);
	/* The CPU goes offline, or to sleep. */
	void (*cpu_down)(void);
};

extern const struct pctr_driver pctr_direct_driver, pctr_shared_driver;

/* choice.c. The driver in use is NULL while nobody has a reference to it. */
extern const struct pctr_driver *pctr_driver;

#define PCTR_DRIVER_AUTO PCTR_DRIVER_IDLE

void pctr_lock_to_start(enum pctr_driver_id wanted, bool samples);
enum pctr_driver_id pctr_driver_expected(enum pctr_driver_id wanted);
int pctr_driver_get(enum pctr_driver_id wanted, unsigned int references,
		    struct pctr_why *why);
void pctr_driver_put(unsigned int references);
const char *pctr_driver_reason(void);
const char *pctr_pmu_holder(void);

static inline int pctr_check_driver(enum pctr_driver_id driver,
				    const struct pctr_needs *needs,
				    struct pctr_why *why)
{
	if (driver != PCTR_DRIVER_DIRECT || !needs->shared_only)
		return 0;
	return pctr_refuse(why, -EOPNOTSUPP,
			   "%s, so only the shared driver can count it",
			   needs->shared_only);
}

/* What the layers above need of the direct driver, beyond its operations. */
DECLARE_PER_CPU(bool, pctr_wipe_is_pending);

unsigned long pctr_direct_usable(unsigned int cpu);
void pctr_direct_before_wipe(void);
int pctr_direct_init(void);
void pctr_direct_exit(void);
int pctr_grant_rdpmc(struct vm_area_struct *vma, struct pctr_page *page);
void pctr_grant_not_inherited(struct task_struct *child);

#ifdef CONFIG_TRACEPOINTS
int pctr_guests_init(void);
void pctr_guests_exit(void);
#else
#define pctr_guests_init NULL
#define pctr_guests_exit NULL
#endif

#endif
