/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PCTR_CPU_H
#define PCTR_CPU_H

#include <linux/mutex.h>
#include <linux/percpu.h>

#include "counter.h"

/* Filled in when its CPU is first online. */
struct pctr_cpu {
	struct pctr_pmu pmu;
	unsigned int id;
	bool online;
	u32 perf_type; /* on a hybrid CPU, once pctr_perf_type() has found it */
	/* The samples of this CPU's sysfs counters. */
	struct pctr_ring __rcu *ring;
	bool ring_is_new; /* allocated by the commit under way */
	unsigned long slots_on;
	struct pctr_counter counter[PCTR_COUNTERS];
};

/* Guards the CPUs, their counters, the choice of driver and ring consumers. */
extern struct mutex pctr_lock;
/* The CPUs that have been online, and those of them that are counting. */
extern struct cpumask pctr_known_cpus, pctr_live_cpus;

extern struct pctr_cpu __percpu *pctr_cpus;

static inline struct pctr_cpu *pctr_cpu(unsigned int id)
{
	return per_cpu_ptr(pctr_cpus, id);
}

static inline struct pctr_cpu *pctr_first_cpu(void)
{
	return pctr_cpu(cpumask_first(&pctr_known_cpus));
}

static inline struct pctr_ring *pctr_cpu_ring(const struct pctr_cpu *cpu)
{
	return rcu_dereference_protected(cpu->ring,
					 lockdep_is_held(&pctr_lock));
}

/* The counter of @slots on @cpus that follows @counter, or the first. */
static inline struct pctr_counter *
pctr_next_counter(const struct pctr_counter *counter,
		  const struct cpumask *cpus, unsigned long slots)
{
	unsigned long later = counter ? slots & (~1UL << counter->slot) : 0;
	unsigned int cpu;

	if (later)
		return &pctr_cpu(counter->cpu)->counter[__ffs(later)];
	cpu = cpumask_next(counter ? counter->cpu : -1, cpus);
	if (cpu >= nr_cpu_ids || !slots)
		return NULL;
	return &pctr_cpu(cpu)->counter[__ffs(slots)];
}

#define for_each_counter(counter, cpus, slots) \
	for ((counter) = NULL;                 \
	     ((counter) = pctr_next_counter(counter, cpus, slots));)

const struct cpumask *pctr_live(const struct cpumask *cpus);
int pctr_cpu_need_ring(struct pctr_cpu *cpu, struct pctr_why *why);
void pctr_cpu_settle_ring(struct pctr_cpu *cpu, bool keep);
int pctr_clear_samples(struct pctr_why *why);
/* Woken when any CPU's ring has something to read. */
extern struct wait_queue_head pctr_samples_wait;

int pctr_cpus_suspend(struct device *unused);
int pctr_cpus_resume(struct device *unused);
int pctr_cpus_init(void);
void pctr_cpus_exit(void);

#endif
