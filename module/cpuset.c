// SPDX-License-Identifier: GPL-2.0
/* A set on CPUs. It holds counters of sysfs, the same ones on each CPU. */
#include <linux/slab.h>

#include "set.h"
#include "slot.h"

/* Under pctr_lock. */
struct cpu_set {
	unsigned long held;
	u8 slots[PCTR_MAX_EVENTS];
};

static void stage(struct pctr_set *set, unsigned int index, unsigned int slot,
		  const struct pctr_event *event, bool paused)
{
	struct pctr_counter *counter;

	for_each_counter(counter, &set->cpus, BIT(slot)) {
		counter->next = (struct pctr_settings){ *event, true, paused };
		counter->restart = true;
		counter->owner = counter->owner ?: task_tgid_nr(current);
		pctr_set_adopt(set, index, counter);
	}
}

static long cpu_set_run(struct pctr_set *set, bool running,
			struct pctr_why *why)
{
	struct cpu_set *state = set->state;
	struct pctr_counter *counter;
	int err;

	mutex_lock(&pctr_lock);
	for_each_counter(counter, &set->cpus, state->held)
		counter->next.paused = !running;
	err = pctr_commit(&set->cpus, state->held, why);
	mutex_unlock(&pctr_lock);
	return err;
}

static int add_values(const struct pctr_set *set, const struct pctr_cpu *cpu,
		      u64 *values, struct pctr_why *why)
{
	const struct cpu_set *state = set->state;

	for (unsigned int i = 0; i < set->count; i++) {
		u64 value;
		int err = pctr_counter_value(&cpu->counter[state->slots[i]],
					     &value, why);

		if (err)
			return err;
		values[i] += value;
	}
	return 0;
}

static int cpu_set_read(struct pctr_set *set, unsigned int cpu, u64 *values,
			struct pctr_why *why)
{
	const struct cpumask *cpus = &set->cpus;
	struct cpu_set *state = set->state;
	unsigned int id;
	int err = 0;

	if (cpu != PCTR_EVERY_CPU) {
		if (cpu >= nr_cpu_ids || !cpumask_test_cpu(cpu, cpus))
			return pctr_refuse(why, -EINVAL,
					   "the set is not on cpu%u", cpu);
		cpus = cpumask_of(cpu);
	}
	memset(values, 0, set->count * sizeof(*values));

	mutex_lock(&pctr_lock);
	pctr_refresh(cpus, state->held);
	for_each_cpu(id, cpus)
		err = err ?: add_values(set, pctr_cpu(id), values, why);
	mutex_unlock(&pctr_lock);
	return err;
}

/* The other events stay where they are, so that they miss nothing. */
static int move_event(struct pctr_set *set, unsigned int index,
		      const struct pctr_event *event,
		      const struct pctr_needs *needs, struct pctr_why *why)
{
	struct cpu_set *state = set->state;
	u8 old = state->slots[index], new = old;
	bool paused =
		pctr_cpu(cpumask_first(&set->cpus))->counter[old].now.paused;
	int err = 0;

	if (!(needs->counters & BIT(old)))
		err = pctr_set_place(needs, 1, pctr_set_free_parts(set), &new,
				     why);
	if (err)
		return err;

	stage(set, index, new, event, paused);
	err = pctr_commit(&set->cpus, BIT(new), why);
	if (new != old)
		pctr_slots_clear(&set->cpus, BIT(err ? new : old));
	if (err)
		return err;
	state->held ^= BIT(old) ^ BIT(new);
	state->slots[index] = new;
	set->events[index] = *event;
	set->needs[index] = *needs;
	return 0;
}

static int cpu_set_program(struct pctr_set *set, unsigned int index,
			   const struct pctr_event *event,
			   const struct pctr_needs *needs, struct pctr_why *why)
{
	int err;

	mutex_lock(&pctr_lock);
	err = move_event(set, index, event, needs, why);
	mutex_unlock(&pctr_lock);
	return err;
}

static void cpu_set_close(struct pctr_set *set)
{
	struct cpu_set *state = set->state;

	mutex_lock(&pctr_lock);
	pctr_slots_clear(&set->cpus, state->held);
	mutex_unlock(&pctr_lock);
	kfree(state);
}

static const struct pctr_set_ops cpu_set_ops = {
	.run = cpu_set_run,
	.read = cpu_set_read,
	.program = cpu_set_program,
	.close = cpu_set_close,
};

/* Called under pctr_lock. */
int pctr_cpu_set_open(struct pctr_set *set, struct pctr_why *why)
{
	struct cpu_set *state = kzalloc(sizeof(*state), GFP_KERNEL_ACCOUNT);
	int err;

	if (!state)
		return pctr_no_memory(why);
	set->state = state;
	set->ops = &cpu_set_ops;

	err = pctr_set_place(set->needs, set->count, pctr_set_free_parts(set),
			     state->slots, why);
	if (err)
		return err;
	for (unsigned int i = 0; i < set->count; i++) {
		stage(set, i, state->slots[i], &set->events[i], true);
		state->held |= BIT(state->slots[i]);
	}
	return pctr_commit(&set->cpus, state->held, why);
}
