// SPDX-License-Identifier: GPL-2.0
/* PCTR_IOC_APPLY: many of the counters in sysfs, changed in one commit. */
#include <linux/slab.h>

#include "apply.h"
#include "driver/driver.h"
#include "slot.h"

struct batch {
	struct pctr_state *states;
	u32 count;
	bool replace, dry_run;
	u64 *named; /* by CPU, the parts that entries have taken */
};

static struct pctr_slot slot_of(const struct pctr_state *state)
{
	return (struct pctr_slot){ state->cpu == PCTR_EVERY_CPU ?
					   PCTR_ALL_CPUS :
					   state->cpu,
				   state->counter };
}

static struct pctr_settings settings_of(const struct pctr_state *state)
{
	if (!(state->state & PCTR_STATE_ON))
		return pctr_settings_default(state->counter);
	return (struct pctr_settings){ state->event, true,
				       state->state & PCTR_STATE_PAUSED };
}

static int check_form(struct pctr_state *state, struct pctr_why *why)
{
	bool any = state->counter == PCTR_ANY_COUNTER &&
		   (state->state & PCTR_STATE_ON);

	if (state->cpu != PCTR_EVERY_CPU &&
	    (state->cpu >= nr_cpu_ids ||
	     !cpumask_test_cpu(state->cpu, &pctr_known_cpus)))
		return pctr_refuse(why, -ENODEV, "cpu%u has never been online",
				   state->cpu);
	if ((state->counter >= PCTR_COUNTERS && !any) ||
	    (state->event.flags & ~PCTR_SLOT_FLAGS) ||
	    (state->state & ~(PCTR_STATE_ON | PCTR_STATE_PAUSED)))
		return pctr_refuse(why, -EINVAL,
				   "unknown counter, flags or state");
	if (!(state->event.flags & PCTR_MODES))
		state->event.flags |= PCTR_MODES;
	return 0;
}

/* Stages @state, which names its counter. */
static int stage(struct batch *batch, const struct pctr_state *state,
		 struct pctr_why *why)
{
	struct pctr_settings settings = settings_of(state);
	struct pctr_slot slot = slot_of(state);
	struct pctr_counter *counter;
	struct pctr_needs needs = {};
	int err;

	for_each_counter_of(counter, slot) {
		if (batch->named[counter->cpu] & BIT(slot.index))
			return pctr_refuse(why, -EINVAL,
					   "cpu%u/%s is given two events",
					   counter->cpu,
					   pctr_slot_name(slot.index).text);
		err = pctr_slot_check(slot, counter, &settings, why);
		if (!err && settings.on)
			err = pctr_hw_needs(&pctr_cpu(counter->cpu)->pmu,
					    &state->event, &needs, why);
		if (err)
			return err;
		pctr_counter_stage(counter, settings);
		batch->named[counter->cpu] |= pctr_parts_of(&needs, slot.index);
	}
	return 0;
}

struct options {
	unsigned long same; /* those that count the event already */
	unsigned long free;
};

static int find_options(const struct batch *batch,
			const struct pctr_state *state, struct options *options,
			struct pctr_why *why)
{
	struct pctr_needs needs;
	unsigned int id, slot;

	*options = (struct options){ PCTR_ALL_SLOTS, PCTR_ALL_SLOTS };
	for_each_cpu(id, pctr_slot_cpus(slot_of(state))) {
		const struct pctr_cpu *cpu = pctr_cpu(id);
		u64 free = ((cpu->pmu.counters & ~cpu->pmu.withheld) |
			    PCTR_SHARED_PARTS) &
			   ~batch->named[id];
		int err = pctr_hw_needs(&cpu->pmu, &state->event, &needs, why);

		if (err)
			return err;
		options->same &= free;
		for_each_slot(slot, cpu->pmu.counters) {
			const struct pctr_counter *counter =
				&cpu->counter[slot];

			if (counter->owner || !counter->now.on ||
			    !pctr_same_meaning(&counter->now.event,
					       &state->event))
				options->same &= ~BIT(slot);
			if (counter->owner || !batch->replace)
				free &= ~pctr_counter_occupies(counter);
		}
		options->free &= needs.counters;
		for_each_slot(slot, needs.counters)
			if (pctr_parts_of(&needs, slot) & ~free)
				options->free &= ~BIT(slot);
	}
	return 0;
}

/*
 * Stages the entries for any counter: first, with @choices 0, those that keep
 * theirs; then those with the fewest to choose from.
 */
static int place(struct batch *batch, unsigned int choices,
		 struct pctr_why *why)
{
	for (struct pctr_state *state = batch->states;
	     state < batch->states + batch->count; state++) {
		struct options options;
		unsigned long from;
		int err;

		if (state->counter != PCTR_ANY_COUNTER)
			continue;
		err = find_options(batch, state, &options, why);
		if (err)
			return err;
		from = choices ? options.free : options.same;
		if (choices && !from)
			return pctr_refuse(why, -ENOSPC,
					   "no counter is free for event %#x",
					   state->event.code);
		if (!from || (choices && hweight_long(from) > choices))
			continue;
		state->counter = __ffs(from & ~PCTR_GENERAL_MASK ?: from);
		err = stage(batch, state, why);
		if (err)
			return err;
	}
	return 0;
}

static int stage_all(struct batch *batch, struct pctr_why *why)
{
	struct pctr_counter *counter;
	int err = 0;

	for_each_counter(counter, &pctr_known_cpus, PCTR_ALL_SLOTS)
		if (batch->replace && !counter->owner)
			pctr_counter_stage(
				counter, pctr_settings_default(counter->slot));
	for (u32 i = 0; i < batch->count && !err; i++) {
		err = check_form(&batch->states[i], why);
		if (!err && batch->states[i].counter != PCTR_ANY_COUNTER)
			err = stage(batch, &batch->states[i], why);
	}
	for (unsigned int choices = 0; choices <= PCTR_COUNTERS && !err;
	     choices++)
		err = place(batch, choices, why);
	return err;
}

static int apply(struct batch *batch, enum pctr_driver_id driver,
		 struct pctr_why *why)
{
	int err = driver ? pctr_driver_insist(driver, why) : 0;

	if (err)
		return err;
	/* A counter that has become inexact starts afresh. */
	pctr_refresh(&pctr_known_cpus, PCTR_ALL_SLOTS);
	err = stage_all(batch, why);
	if (err || batch->dry_run)
		pctr_unstage(&pctr_known_cpus, PCTR_ALL_SLOTS);
	else
		err = pctr_commit(&pctr_known_cpus, PCTR_ALL_SLOTS, why);
	pctr_driver_put(!!driver);

	for (u32 i = 0; i < batch->count && !err; i++)
		if (batch->states[i].cpu == PCTR_EVERY_CPU && !batch->dry_run)
			pctr_slot_remember(batch->states[i].counter,
					   settings_of(&batch->states[i]));
	return err;
}

/* @states is the kernel's copy of the array in @list. */
int pctr_apply(const struct pctr_states *list, struct pctr_state *states,
	       struct pctr_why *why)
{
	struct batch batch = {
		.states = states,
		.count = list->count,
		.replace = list->flags & PCTR_APPLY_REPLACE,
		.dry_run = list->flags & PCTR_APPLY_DRY_RUN,
		.named = kcalloc(nr_cpu_ids, sizeof(*batch.named), GFP_KERNEL),
	};
	int err;

	if (!batch.named)
		return pctr_no_memory(why);
	mutex_lock(&pctr_lock);
	err = apply(&batch, list->count ? list->driver : 0, why);
	mutex_unlock(&pctr_lock);
	kfree(batch.named);
	return err;
}
