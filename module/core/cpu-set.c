// SPDX-License-Identifier: GPL-2.0
/*
 * A set on CPUs: a group for each event on each. An event that needs a counter
 * of its own holds a slot, the same one on each CPU.
 */
#include <linux/slab.h>

#include "core/set.h"

static struct pctr_set *set_of(struct pctr_scope *scope)
{
	return container_of(scope, struct pctr_set, scope);
}

/* Under pctr_lock. The groups of a change under way follow all the present ones. */
static struct pctr_group **group_at(const struct pctr_scope *scope,
				    unsigned int cpu, unsigned int index,
				    bool next)
{
	return (struct pctr_group **)scope->state +
	       (next * nr_cpu_ids + cpu) * scope->count + index;
}

static int arrive(struct pctr_scope *scope, unsigned int cpu,
		  unsigned int index, u8 slot, struct pctr_why *why)
{
	struct pctr_group *group = pctr_group_create(cpu, 1);

	if (!group)
		return pctr_no_memory(why);
	group->owner = scope;
	group->slot = slot;
	group->stopped = !set_of(scope)->running;
	pctr_cpu_arrive(group);
	*group_at(scope, cpu, index, true) = group;
	if (pctr_group_add(group, &scope->events[index],
			   pctr_scope_sink(scope, cpu, index)))
		return pctr_no_memory(why);
	return 0;
}

static int arrive_all(struct pctr_set *set, unsigned long which,
		      struct pctr_why *why)
{
	struct pctr_scope *scope = &set->scope;
	bool software = scope->events[0].event.flags & PCTR_SOFTWARE;
	bool typed = pctr_scope_has_types(scope);
	u8 slots[PCTR_MAX_EVENTS];
	int err = 0, placed_for = -1;
	unsigned int cpu, i;

	memset(slots, PCTR_NO_SLOT, sizeof(slots));
	for_each_cpu(cpu, &set->cpus) {
		u8 type = typed ? pctr_pmu(cpu)->core_type : 0;

		if (typed && !type)
			memset(slots, PCTR_NO_SLOT, sizeof(slots));
		else if (!err && !software && type != placed_for)
			err = min(pctr_set_place(set, which, type, slots, why),
				  0);
		placed_for = type;
		for_each_slot(i, which)
			if (!err && pctr_counts_on(&scope->events[i].event,
						   pctr_pmu(cpu)))
				err = arrive(scope, cpu, i, slots[i], why);
	}
	return err;
}

/* Takes the events in @which off the CPUs, and if @again gives them new groups. */
static int replace(struct pctr_set *set, unsigned long which, bool again,
		   struct pctr_why *why)
{
	struct pctr_scope *scope = &set->scope;
	unsigned int cpu, i;
	int err;

	for_each_cpu(cpu, &set->cpus) {
		for_each_slot(i, which) {
			pctr_cpu_leave(*group_at(scope, cpu, i, false), NULL);
			*group_at(scope, cpu, i, true) = NULL;
		}
	}
	err = again ? arrive_all(set, which, why) : 0;
	if (err) {
		pctr_cpu_abort();
		return err;
	}

	for_each_cpu(cpu, &set->cpus)
		for_each_slot(i, which)
			pctr_slot_take_back(*group_at(scope, cpu, i, false));
	err = pctr_cpu_commit(again ? scope->driver : NULL, why);
	for_each_cpu(cpu, &set->cpus) {
		for_each_slot(i, which) {
			if (!err)
				*group_at(scope, cpu, i, false) =
					*group_at(scope, cpu, i, true);
			pctr_slot_lend(*group_at(scope, cpu, i, false));
		}
	}
	/* To a set, a PMU that others have filled is a lack of room like any other. */
	return err == -EBUSY ? -ENOSPC : err;
}

static int cpu_set_run(struct pctr_scope *scope, bool running,
		       struct pctr_why *why)
{
	mutex_lock(&pctr_lock);
	set_of(scope)->running = running;
	pctr_cpu_run(&set_of(scope)->cpus, scope, running);
	mutex_unlock(&pctr_lock);
	return 0;
}

static int cpu_set_read(struct pctr_scope *scope, unsigned int cpu,
			struct pctr_total *totals, struct pctr_why *why)
{
	const struct cpumask *cpus = &set_of(scope)->cpus;
	struct pctr_total health = {};

	if (cpu != PCTR_EVERY_CPU)
		cpus = cpumask_of(cpu);
	else if (!scope->only_cpus && !cpumask_subset(&pctr_known_cpus, cpus))
		health.inexact = "a CPU was added to the machine meanwhile";
	for (unsigned int i = 0; i < scope->count; i++)
		totals[i] = health;

	mutex_lock(&pctr_lock);
	pctr_cpu_read(cpus, scope, 0);
	for_each_cpu(cpu, cpus) {
		struct pctr_group **groups = group_at(scope, cpu, 0, false);

		for (unsigned int i = 0; i < scope->count; i++)
			if (groups[i])
				pctr_total_add(&totals[i],
					       &groups[i]->member->total);
	}
	mutex_unlock(&pctr_lock);
	return 0;
}

/* The other events stay where they are, so that they miss nothing. */
static int cpu_set_program(struct pctr_scope *scope, unsigned int index,
			   struct pctr_why *why)
{
	int err;

	mutex_lock(&pctr_lock);
	err = replace(set_of(scope), BIT(index), true, why);
	mutex_unlock(&pctr_lock);
	return err;
}

static void cpu_set_close(struct pctr_scope *scope)
{
	mutex_lock(&pctr_lock);
	replace(set_of(scope), BIT(scope->count) - 1, false, NULL);
	mutex_unlock(&pctr_lock);
	kvfree(scope->state);
}

static const struct pctr_scope_ops cpu_set_ops = {
	.run = cpu_set_run,
	.read = cpu_set_read,
	.program = cpu_set_program,
	.close = cpu_set_close,
};

int pctr_cpu_set_open(struct pctr_set *set, struct pctr_why *why)
{
	static struct cpumask live;
	struct pctr_scope *scope = &set->scope;

	scope->state = kvcalloc(2 * nr_cpu_ids * scope->count,
				sizeof(struct pctr_group *),
				GFP_KERNEL_ACCOUNT);
	if (!scope->state)
		return pctr_no_memory(why);
	scope->ops = &cpu_set_ops;
	/* Only then is it known which counters firmware uses. */
	if (scope->driver->claim &&
	    cpumask_and(&live, &set->cpus, &pctr_live_cpus))
		scope->driver->claim(&live);
	return replace(set, BIT(scope->count) - 1, true, why);
}
