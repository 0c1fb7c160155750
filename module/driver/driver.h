/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PCTR_DRIVER_H
#define PCTR_DRIVER_H

#include "cpu.h"

struct pctr_set;

/*
 * A way of making counters count. Everything but the last three is called under
 * pctr_lock. @cpus are live, except for read().
 */
struct pctr_driver {
	const char *name;
	enum pctr_driver_id id;
	/* Takes the PMUs of pctr_live_cpus. */
	int (*acquire)(struct pctr_why *why);
	/* Optional. Follows cpus_down() of every live CPU. */
	void (*release)(void);
	/* Starts what is on, or makes it inexact. */
	void (*cpus_up)(const struct cpumask *cpus);
	/* Stops what is on, and leaves its total up to date. */
	void (*cpus_down)(const struct cpumask *cpus);
	/* Optional. Whether the staged settings suit; @cpu may be offline. */
	int (*check)(const struct pctr_cpu *cpu, unsigned long slots,
		     struct pctr_why *why);
	/* Optional. The counters of a live CPU that can be had at all. */
	unsigned long (*usable)(unsigned int cpu);
	/* Calls pctr_counter_adopt() on every counter, or fails and on none. */
	int (*apply)(const struct cpumask *cpus, unsigned long slots,
		     struct pctr_why *why);
	/* Updates the total and the exactness of each counter. */
	void (*read)(const struct cpumask *cpus, unsigned long slots);
	/* Opens a set on tasks. The caller holds a reference, not the lock. */
	int (*follow)(struct pctr_set *set, struct pctr_why *why);
	/* Lets this CPU's throttled counters sample. Hard interrupt context. */
	void (*unthrottle)(void);
	/* Waits for deferred work, without pctr_lock. */
	void (*exit)(void);
};

extern const struct pctr_driver pctr_direct_driver, pctr_shared_driver;

/* The driver in use, or NULL while no counter is on. */
extern const struct pctr_driver *pctr_driver;

int pctr_driver_get(unsigned int references, bool prefer_shared,
		    struct pctr_why *why);
int pctr_driver_get_unless_shared(bool prefer_shared, struct pctr_why *why);
int pctr_driver_insist(enum pctr_driver_id wanted, struct pctr_why *why);
void pctr_driver_put(unsigned int references);
void pctr_driver_cpus_up(const struct cpumask *cpus);
void pctr_driver_cpus_down(const struct cpumask *cpus);
void pctr_drivers_exit(void);
const char *pctr_driver_reason(void);
const char *pctr_pmu_holder(void);
int pctr_direct_set_open(struct pctr_set *set, struct pctr_why *why);
int pctr_grant_set_open(struct pctr_set *set, struct pctr_why *why);
int pctr_check_driver(enum pctr_driver_id driver,
		      const struct pctr_needs *needs, struct pctr_why *why);
int pctr_perf_set_open(struct pctr_set *set, struct pctr_why *why);
int pctr_perf_set_vouch(struct pctr_set *set, struct pctr_why *why);

#define PCTR_DEAD_PMU \
	"the PMU is advertised but does not count, as in a VM that was not given one"

#endif
