// SPDX-License-Identifier: GPL-2.0
/* What a read or write of a sysfs counter means, on one CPU or on all. */
#include <linux/sysfs.h>

#include "slot.h"

/* What was written through all/, for CPUs that have yet to come online. */
static struct pctr_settings written_to_all[PCTR_COUNTERS];
static unsigned long was_written_to_all;

void pctr_slot_remember(unsigned int slot, struct pctr_settings settings)
{
	written_to_all[slot] = settings;
	was_written_to_all |= BIT(slot);
}

static int check_unowned(const struct pctr_counter *counter,
			 struct pctr_why *why)
{
	if (counter->owner)
		return pctr_refuse(why, -EBUSY, "process %d holds it on cpu%u",
				   counter->owner, counter->cpu);
	return 0;
}

static int check_present(const struct pctr_counter *counter,
			 const struct pctr_settings *settings,
			 struct pctr_why *why)
{
	if (settings->on &&
	    !(pctr_cpu(counter->cpu)->pmu.counters & BIT(counter->slot)))
		return pctr_refuse(why, -EOPNOTSUPP,
				   "cpu%u has no such counter", counter->cpu);
	return 0;
}

/* Whether @settings on @counter can be part of a sum over all CPUs. */
static int check_summable(const struct pctr_counter *counter,
			  const struct pctr_settings *settings,
			  struct pctr_why *why)
{
	const struct pctr_pmu *pmu = &pctr_cpu(counter->cpu)->pmu;
	struct pctr_needs needs;

	if (check_present(counter, settings, why))
		return -EOPNOTSUPP;
	if (settings->on && pmu->core_type &&
	    !pctr_hw_needs(pmu, &settings->event, &needs, why) &&
	    !needs.portable)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"this event differs between core types; use it on each CPU");
	return 0;
}

/* Whether @counter, which is one of @slot's, may be given @settings. */
int pctr_slot_check(struct pctr_slot slot, const struct pctr_counter *counter,
		    const struct pctr_settings *settings, struct pctr_why *why)
{
	if (check_unowned(counter, why))
		return -EBUSY;
	if (slot.cpu == PCTR_ALL_CPUS)
		return check_summable(counter, settings, why);
	return check_present(counter, settings, why);
}

static int edit_locked(struct pctr_slot slot, const struct pctr_edit *edit,
		       struct pctr_why *why)
{
	bool all = slot.cpu == PCTR_ALL_CPUS;
	struct pctr_counter *counter;
	int err;

	for_each_counter_of(counter, slot) {
		struct pctr_settings next = counter->now;

		pctr_edit_apply(edit, &next);
		err = pctr_slot_check(slot, counter, &next, why);
		if (err)
			return err;
	}
	for_each_counter_of(counter, slot)
		counter->restart = pctr_edit_apply(edit, &counter->next);
	err = pctr_commit(pctr_slot_cpus(slot), BIT(slot.index), why);
	if (err || !all)
		return err;

	/* The first CPU has this write and all that was staged before it. */
	pctr_slot_remember(slot.index,
			   pctr_first_cpu()->counter[slot.index].now);
	return 0;
}

int pctr_slot_edit(struct pctr_slot slot, const struct pctr_edit *edit,
		   struct pctr_why *why)
{
	int err;

	mutex_lock(&pctr_lock);
	err = edit_locked(slot, edit, why);
	mutex_unlock(&pctr_lock);
	return err;
}

static bool still_in_force(unsigned int slot)
{
	struct pctr_counter *counter;

	for_each_counter(counter, &pctr_known_cpus, BIT(slot))
		if (!counter->owner &&
		    pctr_same_settings(&counter->now, &written_to_all[slot]))
			return true;
	return false;
}

/*
 * Gives a CPU that is online for the first time what all/ was given. Where
 * that fails the CPU's counter stays off, which makes the sum an error.
 */
void pctr_slots_inherit(struct pctr_cpu *cpu)
{
	struct pctr_why why;
	unsigned int slot;

	for_each_slot(slot, was_written_to_all & cpu->pmu.counters) {
		struct pctr_counter *counter = &cpu->counter[slot];

		if (!still_in_force(slot) ||
		    check_summable(counter, &written_to_all[slot], &why))
			continue;
		counter->next = written_to_all[slot];
		counter->restart = true;
		if (pctr_commit(cpumask_of(cpu->id), BIT(slot), &why))
			pr_notice("cpu%u/%s stays off: %s\n", cpu->id,
				  pctr_slot_name(slot).text, why.text);
	}
}

/* Turning counters off cannot fail. */
void pctr_slots_clear(const struct cpumask *cpus, unsigned long slots)
{
	struct pctr_counter *counter;
	struct pctr_why why;

	for_each_counter(counter, cpus, slots) {
		counter->next = pctr_settings_default(counter->slot);
		counter->restart = true;
		counter->owner = 0;
	}
	WARN_ON_ONCE(pctr_commit(cpus, slots, &why));

	/* A set may have had them log elsewhere. */
	for_each_counter(counter, cpus, slots)
		pctr_counter_init(counter, counter->cpu, counter->slot,
				  &pctr_cpu(counter->cpu)->ring);
}

int pctr_slot_show(struct pctr_slot slot, enum pctr_field field, char *page)
{
	struct pctr_counter *counter, *first = NULL;
	bool mixed = false;
	int length;

	mutex_lock(&pctr_lock);
	for_each_counter_of(counter, slot) {
		first = first ?: counter;
		mixed |= !pctr_same_field(&first->now, &counter->now, field);
	}
	length = mixed ? sysfs_emit(page, "mixed\n") :
			 pctr_settings_format(&first->now, field, page);
	mutex_unlock(&pctr_lock);
	return length;
}

static const char *state_of(const struct pctr_counter *counter, bool all)
{
	if (counter->owner)
		return "held";
	if (!counter->now.on)
		return "off";
	if (READ_ONCE(counter->inexact))
		return "inexact";
	/* A sum includes the CPUs that are offline, so they do not differ. */
	if (!all && !pctr_cpu(counter->cpu)->online)
		return "offline";
	return counter->now.paused ? "paused" : "running";
}

int pctr_slot_show_state(struct pctr_slot slot, char *page)
{
	struct pctr_counter *counter;
	const char *state = NULL;
	bool mixed = false;
	pid_t owner = 0;

	mutex_lock(&pctr_lock);
	pctr_refresh(pctr_slot_cpus(slot), BIT(slot.index));
	for_each_counter_of(counter, slot) {
		const char *own = state_of(counter, slot.cpu == PCTR_ALL_CPUS);

		mixed |= state &&
			 (strcmp(state, own) || owner != counter->owner);
		state = own;
		owner = counter->owner;
		if (!strcmp(own, "inexact")) {
			mixed = false;
			break;
		}
	}
	mutex_unlock(&pctr_lock);

	if (owner && !mixed)
		return sysfs_emit(page, "%s %d\n", state, owner);
	return sysfs_emit(page, "%s\n", mixed ? "mixed" : state);
}

static noinline int sum(unsigned int slot, u64 *total, struct pctr_why *why)
{
	const struct pctr_counter *first = &pctr_first_cpu()->counter[slot];
	struct pctr_counter *counter;
	u64 value;
	int err;

	*total = 0;
	for_each_counter(counter, &pctr_known_cpus, BIT(slot)) {
		if (!pctr_same_settings(&first->now, &counter->now))
			return pctr_refuse(
				why, -EIO,
				"cpu%u and cpu%u have different settings",
				first->cpu, counter->cpu);
		if (check_summable(counter, &counter->now, why))
			return -EIO;
	}
	for_each_counter(counter, &pctr_known_cpus, BIT(slot)) {
		err = pctr_counter_value(counter, &value, why);
		if (err)
			return err;
		*total += value;
	}
	return 0;
}

int pctr_slot_get_value(struct pctr_slot slot, u64 *value, struct pctr_why *why)
{
	int err;

	mutex_lock(&pctr_lock);
	pctr_refresh(pctr_slot_cpus(slot), BIT(slot.index));
	if (slot.cpu == PCTR_ALL_CPUS)
		err = sum(slot.index, value, why);
	else
		err = pctr_counter_value(
			&pctr_cpu(slot.cpu)->counter[slot.index], value, why);
	mutex_unlock(&pctr_lock);
	return err;
}

int pctr_slot_set_value(struct pctr_slot slot, u64 value, struct pctr_why *why)
{
	struct pctr_counter *counter;
	int err = 0;
	u64 unused;

	if (slot.cpu == PCTR_ALL_CPUS && value)
		return pctr_refuse(why, -EINVAL, "a sum can only be set to 0");

	mutex_lock(&pctr_lock);
	pctr_refresh(pctr_slot_cpus(slot), BIT(slot.index));
	for_each_counter_of(counter, slot) {
		err = err ?: check_unowned(counter, why);
		err = err ?: pctr_counter_value(counter, &unused, why);
	}
	for_each_counter_of(counter, slot)
		if (!err)
			counter->offset = value - counter->total;
	mutex_unlock(&pctr_lock);
	return err;
}

static void describe(const struct pctr_counter *counter, u8 bits,
		     struct pctr_state *state)
{
	state->cpu = counter->cpu;
	state->counter = counter->slot;
	state->state = bits | counter->now.paused * PCTR_STATE_PAUSED;
	state->owner = counter->owner;
	state->event = counter->now.event;
	state->value = counter->total + counter->offset;
	if (unlikely(READ_ONCE(counter->inexact))) {
		state->state |= PCTR_STATE_INEXACT;
		state->value = 0;
	}
}

/* *@count is the room in @states, and then how many counters are on. */
int pctr_slots_snapshot(struct pctr_state *states, u32 *count)
{
	unsigned int id, slot, room = *count, found = 0;

	mutex_lock(&pctr_lock);
	pctr_refresh(&pctr_known_cpus, PCTR_ALL_SLOTS);
	for_each_cpu(id, &pctr_known_cpus) {
		const struct pctr_cpu *cpu = pctr_cpu(id);
		u8 bits = PCTR_STATE_ON |
			  (cpu->online ? 0 : PCTR_STATE_OFFLINE);

		for_each_slot(slot, cpu->slots_on)
			if (found++ < room)
				describe(&cpu->counter[slot], bits, states++);
	}
	mutex_unlock(&pctr_lock);
	*count = found;
	return found > room ? -ENOSPC : 0;
}
