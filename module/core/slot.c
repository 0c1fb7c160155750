// SPDX-License-Identifier: GPL-2.0
/* What a read or write of a slot means, on one CPU or on all. */
#include "core/slot.h"

static int resolve_name(const struct pctr_slot *slot,
			enum pctr_portable meaning, struct pctr_event *event,
			struct pctr_why *why)
{
	if (pctr_portable_event(pctr_pmu(slot->cpu)->core, meaning, event))
		return 0;
	return pctr_refuse(why, -EOPNOTSUPP, "cpu%u has no event of this name",
			   slot->cpu);
}

int pctr_slot_edit(struct pctr_address address, const struct pctr_edit *edit,
		   struct pctr_why *why)
{
	bool all = address.cpu == PCTR_ALL_CPUS;
	struct pctr_slot *slot;
	int err = 0;

	pctr_lock_to_start(PCTR_DRIVER_AUTO, edit->to.event.period);
	for_each_slot_at(slot, address) {
		struct pctr_settings next = slot->now;
		bool restart = pctr_edit_apply(edit, &next);

		if (!err && edit->named)
			err = resolve_name(slot, edit->meaning, &next.event,
					   why);
		err = err ?: pctr_slot_stage(slot, next, restart, all, why);
	}
	if (err)
		pctr_slots_abort();
	else
		err = pctr_slots_commit(why);
	/* The first CPU has this write and all that was staged before it. */
	if (!err && all)
		pctr_slot_remember(address.index,
				   pctr_next_slot(address, NULL)->now);
	mutex_unlock(&pctr_lock);
	return err;
}

/* A slot that a set holds reads as paused while that set is stopped. */
struct pctr_settings pctr_slot_now(const struct pctr_slot *slot)
{
	struct pctr_settings settings = slot->now;

	settings.paused |= slot->owner && slot->group->stopped;
	return settings;
}

/* Returns false if the CPUs differ in @field. */
bool pctr_slot_settings(struct pctr_address address, enum pctr_field field,
			struct pctr_settings *settings)
{
	struct pctr_slot *slot;
	bool same = true;

	mutex_lock(&pctr_lock);
	*settings = pctr_slot_now(pctr_next_slot(address, NULL));
	for_each_slot_at(slot, address) {
		struct pctr_settings own = pctr_slot_now(slot);

		same &= pctr_same_field(settings, &own, field);
	}
	mutex_unlock(&pctr_lock);
	return same;
}

static void lock_and_read(struct pctr_address address)
{
	mutex_lock(&pctr_lock);
	pctr_cpu_read(pctr_address_cpus(address), NULL, BIT(address.index));
}

static bool is_inexact(const struct pctr_slot *slot)
{
	return slot->group && READ_ONCE(slot->group->member->total.inexact);
}

static const char *state_of(const struct pctr_slot *slot, bool all)
{
	if (slot->owner)
		return "held";
	if (!slot->now.on)
		return "off";
	if (is_inexact(slot))
		return "inexact";
	/* A sum includes the CPUs that are offline, so they do not differ. */
	if (!all && !pctr_cpu(slot->cpu)->online)
		return "offline";
	return slot->now.paused ? "paused" : "running";
}

/* *@owner is 0 unless the state is "held". */
const char *pctr_slot_state(struct pctr_address address, pid_t *owner)
{
	const char *state = NULL;
	struct pctr_slot *slot;

	lock_and_read(address);
	for_each_slot_at(slot, address) {
		const char *own = state_of(slot, address.cpu == PCTR_ALL_CPUS);
		bool mixed = state &&
			     (strcmp(state, own) || *owner != slot->owner);

		state = mixed ? "mixed" : own;
		*owner = mixed ? 0 : slot->owner;
		if (!strcmp(own, "inexact")) {
			state = own;
			break;
		}
	}
	mutex_unlock(&pctr_lock);
	return state;
}

/* Adds to *@value what the slot had counted at the last pctr_cpu_read(). */
int pctr_slot_value(const struct pctr_slot *slot, u64 *value,
		    struct pctr_why *why)
{
	struct pctr_total total = { slot->offset };

	if (!slot->group)
		return pctr_refuse(why, -ENODATA, "the counter is off");
	pctr_total_add(&total, &slot->group->member->total);
	if (total.inexact)
		return pctr_refuse(why, -EIO, "on cpu%u, %s", slot->cpu,
				   total.inexact);
	*value += total.value;
	return 0;
}

/* Whether the slots of @address count the same, so that they can be added up. */
int pctr_slot_check_sum(struct pctr_address address, struct pctr_why *why)
{
	const struct pctr_slot *first = pctr_next_slot(address, NULL);
	struct pctr_slot *slot;

	for_each_slot_at(slot, address) {
		if (!pctr_same_settings(&first->now, &slot->now))
			return pctr_refuse(
				why, -EIO,
				"cpu%u and cpu%u have different settings",
				first->cpu, slot->cpu);
		if (slot->group && !slot->group->member->what.needs.portable)
			return pctr_refuse(
				why, -EIO,
				"this event differs between core types; use it on each CPU");
	}
	return 0;
}

static int read_value(struct pctr_address address, u64 *value,
		      struct pctr_why *why)
{
	struct pctr_slot *slot;
	int err;

	*value = 0;
	pctr_cpu_read(pctr_address_cpus(address), NULL, BIT(address.index));
	if (address.cpu != PCTR_ALL_CPUS)
		return pctr_slot_value(
			&pctr_cpu(address.cpu)->slot[address.index], value,
			why);
	err = pctr_slot_check_sum(address, why);
	for_each_slot_at(slot, address)
		err = err ?: pctr_slot_value(slot, value, why);
	return err;
}

int pctr_slot_get_value(struct pctr_address address, u64 *value,
			struct pctr_why *why)
{
	int err;

	mutex_lock(&pctr_lock);
	err = read_value(address, value, why);
	mutex_unlock(&pctr_lock);
	return err;
}

/* What @account has of the sum over all CPUs. If that is an error, so is this. */
int pctr_slot_get_share(const struct pctr_account *account, unsigned int index,
			u64 *value, struct pctr_why *why)
{
	struct pctr_total share = {};
	int err;

	mutex_lock(&pctr_lock);
	err = read_value((struct pctr_address){ PCTR_ALL_CPUS, index }, value,
			 why);
	pctr_account_sum(account, BIT(index), 0, value);
	mutex_unlock(&pctr_lock);
	pctr_total_spoil(&share, pctr_account_lost(account));
	return err ?: pctr_total_check(&share, why);
}

/* Reads every CPU at once, and says which slots add up. Those of sets are left out. */
void pctr_slots_read_sums(struct pctr_shares *sums)
{
	const struct pctr_cpu *first =
		pctr_cpu(cpumask_first(&pctr_known_cpus));
	struct pctr_slot *slot;
	struct pctr_why why;
	unsigned int index;

	pctr_cpu_read(&pctr_known_cpus, NULL, PCTR_ALL_SLOTS);
	for_each_slot(index, first->slots_on) {
		struct pctr_address all = { PCTR_ALL_CPUS, index };

		if (first->slot[index].owner || pctr_slot_check_sum(all, &why))
			continue;
		sums->counters |= BIT(index);
		sums->events[index] = first->slot[index].now.event;
		for_each_slot_at(slot, all)
			sums->inexact |= is_inexact(slot) << index;
	}
}

int pctr_slot_set_value(struct pctr_address address, u64 value,
			struct pctr_why *why)
{
	struct pctr_slot *slot;
	u64 sum = 0;
	int err = 0;

	if (address.cpu == PCTR_ALL_CPUS && value)
		return pctr_refuse(why, -EINVAL, "a sum can only be set to 0");

	lock_and_read(address);
	for_each_slot_at(slot, address) {
		if (!err && slot->owner)
			err = pctr_refuse(why, -EBUSY,
					  "process %d holds it on cpu%u",
					  slot->owner, slot->cpu);
		err = err ?: pctr_slot_value(slot, &sum, why);
	}
	for_each_slot_at(slot, address) {
		u64 own = 0;

		if (!err && !pctr_slot_value(slot, &own, why))
			slot->offset += value - own;
	}
	if (!err)
		pctr_accounts_zero(pctr_address_cpus(address), address.index);
	mutex_unlock(&pctr_lock);
	return err;
}

static void describe(const struct pctr_slot *slot, u8 bits,
		     struct pctr_state *state)
{
	const struct pctr_group *group = slot->group;
	struct pctr_total total = { slot->offset };

	pctr_total_add(&total, &group->member->total);
	state->cpu = slot->cpu;
	state->counter = slot->index;
	state->state =
		bits |
		(group->paused || group->stopped ? PCTR_STATE_PAUSED : 0) |
		(total.inexact ? PCTR_STATE_INEXACT : 0);
	state->owner = slot->owner;
	state->event = slot->now.event;
	state->value = total.inexact ? 0 : total.value;
}

/* *@count is the room in @states, and then how many slots are on. */
int pctr_slots_snapshot(struct pctr_state *states, u32 *count)
{
	unsigned int id, index, room = *count, found = 0;

	mutex_lock(&pctr_lock);
	pctr_cpu_read(&pctr_known_cpus, NULL, PCTR_ALL_SLOTS);
	for_each_cpu(id, &pctr_known_cpus) {
		const struct pctr_cpu *cpu = pctr_cpu(id);
		u8 bits = PCTR_STATE_ON |
			  (cpu->online ? 0 : PCTR_STATE_OFFLINE);

		for_each_slot(index, cpu->slots_on)
			if (found++ < room)
				describe(&cpu->slot[index], bits, states++);
	}
	mutex_unlock(&pctr_lock);
	*count = found;
	return found > room ? -ENOSPC : 0;
}
