/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PCTR_COUNTER_H
#define PCTR_COUNTER_H

#include <linux/cpumask.h>

#include "settings.h"

struct pctr_ring;
struct pid_namespace;
struct perf_event;

/*
 * One counter on one CPU. pctr_lock guards it; a cross-call made under that
 * lock acts for its holder. Marked fields also change on the counter's own
 * CPU, in a timer (T) or in an NMI (N).
 */
struct pctr_counter {
	u64 count; /* events up to the last fold; T, N */
	struct {
		u64 last; /* the register at the last fold; T, N */
		/* Below this overshoot, a reload needs no pctr_direct_load(). */
		u64 slack;
		struct pctr_reg reg;
	} direct;
	struct {
		struct perf_event *event;
		struct perf_event *next; /* during a commit */
	} shared;
	u64 left; /* while stopped: events to the next sample, or 0; T */
	struct pctr_needs needs;
	struct pctr_ring __rcu **ring;
	struct pid_namespace *pid_ns; /* for samples; NULL for the initial one */
	bool plain; /* a sample needs no stack, namespace or new period */
	u64 period; /* the next one to load; N */
	u64 sampled_at; /* with PCTR_FREQUENCY; N */
	bool throttled; /* T, N */
	const char *inexact; /* why the total is wrong, or NULL; T, N */

	u64 total; /* as the driver last read it */
	u64 offset; /* from a write to "value" */
	struct pctr_settings now;
	u32 selector; /* those settings as OpenBSD's */
	pid_t owner; /* whose descriptor holds it, or 0 */
	unsigned int cpu;
	u8 slot;
	u8 label; /* what its records call it */

	/* Staged for pctr_commit(). Between commits, next equals now. */
	struct pctr_settings next;
	bool restart;

	/* What its samples have in common, and the period under way. */
	u64 template[sizeof(struct pctr_sample) / sizeof(u64)];
};

/* A member cannot be a struct that ends in a flexible array. */
static inline struct pctr_sample *pctr_template(struct pctr_counter *counter)
{
	return (struct pctr_sample *)counter->template;
}

static inline bool pctr_counter_runs(const struct pctr_counter *counter)
{
	return counter->now.on && !counter->now.paused;
}

static inline bool pctr_counter_changes(const struct pctr_counter *counter)
{
	return counter->restart ||
	       !pctr_same_settings(&counter->now, &counter->next);
}

/* The total goes on if it is exact and its meaning stays the same. */
static inline void pctr_counter_stage(struct pctr_counter *counter,
				      struct pctr_settings next)
{
	counter->next = next;
	counter->restart = counter->now.on != next.on || counter->inexact ||
			   !pctr_same_meaning(&counter->now.event, &next.event);
}

/* The parts that are not free because of this counter, even if only staged. */
static inline u64 pctr_counter_occupies(const struct pctr_counter *counter)
{
	struct pctr_settings unused = pctr_settings_default(counter->slot);

	if (counter->now.on)
		return pctr_parts_of(&counter->needs, counter->slot);
	return pctr_same_settings(&counter->now, &unused) ? 0 :
							    BIT(counter->slot);
}

/* As of the last pctr_refresh(). */
static __always_inline int
pctr_counter_value(const struct pctr_counter *counter, u64 *value,
		   struct pctr_why *why)
{
	const char *inexact = READ_ONCE(counter->inexact);

	if (unlikely(!counter->now.on))
		return pctr_refuse(why, -ENODATA, "the counter is off");
	if (unlikely(inexact))
		return pctr_refuse(why, -EIO, "on cpu%u, %s", counter->cpu,
				   inexact);
	*value = counter->total + counter->offset;
	return 0;
}

void pctr_counter_init(struct pctr_counter *counter, unsigned int cpu,
		       unsigned int slot, struct pctr_ring __rcu **ring);
int pctr_check_event(const struct pctr_pmu *pmu, const struct pctr_event *event,
		     struct pctr_needs *needs, struct pctr_why *why);
void pctr_counter_prepare(struct pctr_counter *counter);
void pctr_counter_adopt(struct pctr_counter *counter);
int pctr_commit(const struct cpumask *cpus, unsigned long slots,
		struct pctr_why *why);
void pctr_unstage(const struct cpumask *cpus, unsigned long slots);
void pctr_refresh(const struct cpumask *cpus, unsigned long slots);

#endif
