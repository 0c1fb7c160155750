/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PCTR_DRIVER_H
#define PCTR_DRIVER_H

#include "cpu.h"

/*
 * A way of making counters count. Everything but unthrottle() is called under
 * pctr_lock, and @cpus are always live.
 */
struct pctr_driver {
	const char *name;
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
	/* Calls pctr_counter_adopt() on every counter, or fails and on none. */
	int (*apply)(const struct cpumask *cpus, unsigned long slots,
		     struct pctr_why *why);
	/* Updates the total and the exactness of each counter. */
	void (*read)(const struct cpumask *cpus, unsigned long slots);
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
void pctr_driver_put(unsigned int references);
void pctr_driver_cpus_up(const struct cpumask *cpus);
void pctr_driver_cpus_down(const struct cpumask *cpus);
void pctr_drivers_exit(void);
const char *pctr_driver_reason(void);
const char *pctr_direct_rival(void);

#define PCTR_DEAD_PMU \
	"the PMU is advertised but does not count, as in a VM that was not given one"

#endif
