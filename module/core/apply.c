// SPDX-License-Identifier: GPL-2.0
/* PCTR_IOC_APPLY: many slots, changed in one commit. */
#include <linux/slab.h>

#include "core/slot.h"

struct batch {
	struct pctr_state *states, *end;
	bool replace, direct;
	/* The entries of one CPU that are being placed. */
	struct pctr_state *placing[PCTR_COUNTERS];
	struct pctr_checked checked[PCTR_COUNTERS];
	struct pctr_wish wishes[PCTR_COUNTERS];
	struct {
		unsigned long named; /* the slots that entries have taken */
		u64 parts; /* and all that their events take */
	} cpu[];
};

#define for_each_entry(state, batch)                     \
	for (struct pctr_state *state = (batch)->states; \
	     (state) != (batch)->end; (state)++)

static struct pctr_address address_of(const struct pctr_state *state)
{
	return (struct pctr_address){ state->cpu == PCTR_EVERY_CPU ?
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

static bool counts(const struct pctr_slot *slot, const struct pctr_event *event)
{
	return slot->now.on && !slot->owner &&
	       pctr_same_meaning(&slot->now.event, event);
}

/* Stages @state, which names its slot. A total goes on if it can. */
static int stage(struct batch *batch, const struct pctr_state *state,
		 struct pctr_why *why)
{
	struct pctr_address address = address_of(state);
	struct pctr_settings settings = settings_of(state);
	struct pctr_slot *slot;

	for_each_slot_at(slot, address) {
		bool goes_on = settings.on && counts(slot, &settings.event) &&
			       !slot->group->member->total.inexact;
		int err;

		if (__test_and_set_bit(slot->index,
				       &batch->cpu[slot->cpu].named))
			return pctr_refuse(why, -EINVAL,
					   "cpu%u/%s is given two events",
					   slot->cpu,
					   pctr_slot_name(slot->index).text);
		slot->next_group = slot->group;
		err = pctr_slot_stage(slot, settings, !goes_on,
				      address.cpu == PCTR_ALL_CPUS, why);
		if (err)
			return err;
		batch->cpu[slot->cpu].parts |=
			settings.on ?
				pctr_parts_of(
					&slot->next_group->member->what.needs,
					slot->index) :
				BIT(slot->index);
	}
	return 0;
}

/* Stages an entry for any slot on one that counts its event already, if there is one. */
static int keep(struct batch *batch, struct pctr_state *state,
		struct pctr_why *why)
{
	unsigned long same = PCTR_ALL_SLOTS;
	unsigned int cpu, index;

	for_each_cpu(cpu, pctr_address_cpus(address_of(state)))
		for_each_slot(index, same)
			if ((batch->cpu[cpu].named & BIT(index)) ||
			    !counts(&pctr_cpu(cpu)->slot[index], &state->event))
				same &= ~BIT(index);
	if (!same)
		return 0;
	state->counter = __ffs(same);
	return stage(batch, state, why);
}

static u64 free_parts(const struct batch *batch, unsigned int cpu)
{
	unsigned long usable = batch->direct ? pctr_direct_usable(cpu) :
					       pctr_pmu(cpu)->counters;

	return (usable | PCTR_SHARED_PARTS) & ~batch->cpu[cpu].parts &
	       ~pctr_slots_taken(cpu, batch->replace);
}

/* Under shared a slot is only a name, so any general one will do at a pinch. */
static int make_wish(struct batch *batch, unsigned int i, bool pinch,
		     struct pctr_why *why)
{
	static const struct pctr_needs one_name;
	const struct pctr_state *state = batch->placing[i];
	struct pctr_needs *needs = &batch->checked[i].needs;
	struct pctr_wish *wish = &batch->wishes[i];
	unsigned int cpu;

	*wish = (struct pctr_wish){ pinch ? &one_name : needs, PCTR_ALL_SLOTS };
	for_each_cpu(cpu, pctr_address_cpus(address_of(state))) {
		int err = pctr_hw_check(pctr_pmu(cpu), state->event,
					&batch->checked[i], why);

		if (err)
			return err;
		if (pinch && (needs->counters & PCTR_GENERAL_MASK))
			needs->counters |= PCTR_GENERAL_MASK;
		wish->counters &= needs->counters & free_parts(batch, cpu);
	}
	return 0;
}

/* Places together the entries for @cpu and for every CPU that have no slot yet. */
static int place(struct batch *batch, unsigned int cpu, struct pctr_why *why)
{
	unsigned int count = 0;
	bool fits = false;
	int err = 0;

	for_each_entry(state, batch) {
		if (state->counter != PCTR_ANY_COUNTER ||
		    (state->cpu != cpu && state->cpu != PCTR_EVERY_CPU))
			continue;
		if (count == PCTR_COUNTERS)
			goto full;
		batch->placing[count++] = state;
	}
	for (int pinch = 0; pinch <= !batch->direct && !fits && !err; pinch++) {
		for (unsigned int i = 0; i < count && !err; i++)
			err = make_wish(batch, i, pinch, why);
		fits = !err &&
		       pctr_place(batch->wishes, count, free_parts(batch, cpu));
	}
	for (unsigned int i = 0; i < count && fits && !err; i++) {
		batch->placing[i]->counter = batch->wishes[i].slot;
		err = stage(batch, batch->placing[i], why);
	}
	if (err || fits)
		return err;
full:
	return pctr_refuse(why, -ENOSPC, "no counter is free for event %#x",
			   batch->placing[count - 1]->event.code);
}

static int stage_all(struct batch *batch, struct pctr_why *why)
{
	unsigned int cpu, index;
	int err = 0;

	for_each_entry(state, batch) {
		err = err ?: check_form(state, why);
		if (!err && state->counter != PCTR_ANY_COUNTER)
			err = stage(batch, state, why);
	}
	for_each_entry(state, batch)
		if (!err && state->counter == PCTR_ANY_COUNTER)
			err = keep(batch, state, why);
	/* CPUs with entries of their own come first, as they have the least room. */
	for_each_entry(state, batch)
		if (!err && state->counter == PCTR_ANY_COUNTER &&
		    state->cpu != PCTR_EVERY_CPU)
			err = place(batch, state->cpu, why);
	err = err ?: place(batch, cpumask_first(&pctr_known_cpus), why);

	for_each_cpu(cpu, &pctr_known_cpus) {
		for_each_slot(index,
			      batch->replace ? pctr_pmu(cpu)->counters : 0) {
			struct pctr_slot *slot = &pctr_cpu(cpu)->slot[index];

			if (!err && !slot->owner &&
			    !(batch->cpu[cpu].named & BIT(index)))
				err = pctr_slot_stage(
					slot, pctr_settings_default(index),
					true, false, why);
		}
	}
	return err;
}

static int apply(struct batch *batch, enum pctr_driver_id driver, bool dry_run,
		 struct pctr_why *why)
{
	int err = driver ? pctr_driver_get(driver, 1, why) : 0;

	if (err)
		return err;
	batch->direct = pctr_driver_expected(driver) == PCTR_DRIVER_DIRECT;
	/* A total that has become inexact starts afresh. */
	pctr_cpu_read(&pctr_known_cpus, NULL, PCTR_ALL_SLOTS);
	err = stage_all(batch, why);
	if (err || dry_run)
		pctr_slots_abort();
	else
		err = pctr_slots_commit(why);
	pctr_driver_put(!!driver);

	for_each_entry(state, batch)
		if (!err && !dry_run && state->cpu == PCTR_EVERY_CPU)
			pctr_slot_remember(state->counter, settings_of(state));
	return err;
}

/* @states is the kernel's copy of the array in @list. */
int pctr_apply(const struct pctr_states *list, struct pctr_state *states,
	       struct pctr_why *why)
{
	struct batch *batch =
		kvzalloc(struct_size(batch, cpu, nr_cpu_ids), GFP_KERNEL);
	enum pctr_driver_id driver = list->count ? list->driver :
						   PCTR_DRIVER_AUTO;
	bool samples = false;
	int err;

	if (!batch)
		return pctr_no_memory(why);
	batch->states = states;
	batch->end = states + list->count;
	batch->replace = list->flags & PCTR_APPLY_REPLACE;
	for_each_entry(state, batch)
		samples |= !!state->event.period;
	pctr_lock_to_start(driver, samples);
	err = apply(batch, driver, list->flags & PCTR_APPLY_DRY_RUN, why);
	mutex_unlock(&pctr_lock);
	kvfree(batch);
	return err;
}
