/* SPDX-License-Identifier: GPL-2.0 */
/* A scope says who is charged for events: CPUs, tasks or cgroups. */
#ifndef PCTR_SCOPE_H
#define PCTR_SCOPE_H

#include "driver/driver.h"
#include "driver/shared/perf.h"

struct pctr_scope;

/* Each kind of scope does its own locking. */
struct pctr_scope_ops {
	int (*run)(struct pctr_scope *scope, bool running,
		   struct pctr_why *why);
	/* Fills in @totals. @cpu is PCTR_EVERY_CPU, except on CPUs and cgroups. */
	int (*read)(struct pctr_scope *scope, unsigned int cpu,
		    struct pctr_total *totals, struct pctr_why *why);
	/* Adds to @values, part after part. NULL if only the sum is kept. */
	int (*read_parts)(struct pctr_scope *scope, u32 parts, u64 *values,
			  struct pctr_why *why);
	/* Event @index has been replaced; its total restarts. */
	int (*program)(struct pctr_scope *scope, unsigned int index,
		       struct pctr_why *why);
	/* Afterwards nothing logs to the rings. */
	void (*close)(struct pctr_scope *scope);
};

struct pctr_scope {
	const struct pctr_scope_ops *ops;
	void *state; /* for the ops */
	const struct pctr_driver *driver;
	unsigned int count;
	u32 flags; /* PCTR_OPEN_* */
	bool privileged; /* its opener had CAP_PERFMON */
	struct pctr_follower *follower; /* NULL on CPUs */
	struct task_struct *thread; /* if it follows this one alone */
	const struct cpumask *only_cpus; /* if it is not on them all */
	struct pctr_page *page; /* with which that thread can use rdpmc */
	struct pctr_ring __rcu **rings; /* by CPU, if any event samples */
	struct pid_namespace *pid_ns; /* NULL for the initial one */
	struct pctr_perf_pmus pmus; /* for tasks, through perf */
	struct pctr_checked events[PCTR_MAX_EVENTS];
};

static inline struct pctr_sink pctr_scope_sink(const struct pctr_scope *scope,
					       unsigned int cpu,
					       unsigned int index)
{
	return (struct pctr_sink){ scope->rings ? &scope->rings[cpu] : NULL,
				   scope->pid_ns, index };
}

/* A PMU that has never been online has no type yet, and is checked when it is. */
static inline bool pctr_counts_on(const struct pctr_event *event,
				  const struct pctr_pmu *pmu)
{
	return !event->core_type || !pmu->core_type ||
	       event->core_type == pmu->core_type;
}

static inline bool pctr_scope_has_types(const struct pctr_scope *scope)
{
	for (unsigned int i = 0; i < scope->count; i++)
		if (scope->events[i].event.core_type)
			return true;
	return false;
}

/* cpu.c: groups that are tied to a CPU. All under pctr_lock. */
void pctr_cpu_arrive(struct pctr_group *group);
void pctr_cpu_leave(struct pctr_group *group, struct pctr_group *successor);
int pctr_cpu_commit(const struct pctr_driver *driver, struct pctr_why *why);
void pctr_cpu_abort(void);
void pctr_cpu_run(const struct cpumask *cpus, const void *owner, bool running);
void pctr_cpu_read(const struct cpumask *cpus, const void *owner,
		   unsigned long slots);
bool pctr_cpu_counts(unsigned int cpu, const struct pctr_event *event);
u64 pctr_cpu_pinned(unsigned int cpu);
void pctr_cpu_discovered(unsigned int cpu);
void pctr_cpu_up(unsigned int cpu);
void pctr_cpu_down(unsigned int cpu);
void pctr_cpu_scope_init(void);

/* task.c: tasks and cgroups, charged at each switch. */
int pctr_task_scope_open(struct pctr_scope *scope, struct pctr_why *why);
void pctr_task_scopes_sync(void);
int pctr_switch_hook_get(struct pctr_why *why);
void pctr_switch_hook_put(void);
void pctr_switch_hook_exit(void);

/* perf-task.c: tasks, each with perf events of its own. */
int pctr_perf_scope_open(struct pctr_scope *scope, struct task_struct *task,
			 struct pctr_why *why);
int pctr_perf_scope_vouch(const struct pctr_scope *scope, unsigned int index,
			  struct pctr_why *why);
int pctr_perf_scope_prove(const struct pctr_scope *scope, bool always,
			  struct pctr_why *why);

#endif
