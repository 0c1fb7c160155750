// SPDX-License-Identifier: GPL-2.0
/*
 * Changes slots all together or not at all. Each change gives a slot that is on
 * a new group, and each such slot holds a reference to the driver.
 */
#include "core/slot.h"

static LIST_HEAD(staged);
/* What was written through all/, for CPUs that have yet to come online. */
static struct pctr_settings written_to_all[PCTR_COUNTERS];
static unsigned long was_written_to_all;

/* Fills in @what, if the slot will be on. */
static int check(const struct pctr_slot *slot, const struct pctr_settings *next,
		 struct pctr_checked *what, struct pctr_why *why)
{
	const struct pctr_pmu *pmu = pctr_pmu(slot->cpu);
	struct pctr_event own = pctr_settings_default(slot->index).event;
	struct pctr_event event = pctr_hw_canonical(pmu, next->event);
	int err;

	/* Any slot may be off, even one that the CPU does not have. */
	if (!next->on && !memcmp(&next->event, &own, sizeof(own)))
		return 0;
	if (next->on && !(pmu->counters & BIT(slot->index)))
		return pctr_refuse(why, -EOPNOTSUPP,
				   "cpu%u has no such counter", slot->cpu);
	own.flags = event.flags & (PCTR_MODES | PCTR_GUEST | PCTR_HOST);
	if (pctr_is_fixed(slot->index) && !pctr_same_meaning(&event, &own))
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"this counter counts only event %#x with umask %#x, and takes no cmask, edge, inv or extra",
			own.code, own.umask);
	if (!next->on)
		return pctr_hw_check_fields(pmu, &event, why);

	err = pctr_hw_check(pmu, event, what, why);
	if (!err && !pctr_is_fixed(slot->index) &&
	    !(what->needs.counters & PCTR_GENERAL_MASK))
		return pctr_refuse(
			why, -EOPNOTSUPP, "only %s counts this event",
			pctr_slot_name(__ffs(what->needs.counters)).text);
	return err;
}

/*
 * Checks @next and stages it. With @restart the total starts again from 0, and
 * with @summed the write is to all CPUs. After a failure the caller aborts.
 */
int pctr_slot_stage(struct pctr_slot *slot, struct pctr_settings next,
		    bool restart, bool summed, struct pctr_why *why)
{
	struct pctr_sink sink = { &pctr_cpu(slot->cpu)->ring, NULL, slot->index,
				  true };
	struct pctr_group *group = NULL;
	struct pctr_checked what;
	int err;

	lockdep_assert_held(&pctr_lock);

	if (slot->owner)
		return pctr_refuse(why, -EBUSY, "process %d holds it on cpu%u",
				   slot->owner, slot->cpu);
	err = check(slot, &next, &what, why);
	if (err)
		return err;
	if (summed && next.on && !what.needs.portable)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"this event differs between core types; use it on each CPU");
	if (!restart && pctr_same_settings(&slot->now, &next))
		return 0;

	if (next.on) {
		group = pctr_group_create(slot->cpu, 1);
		if (!group)
			return pctr_no_memory(why);
		group->slot = slot->index;
		group->paused = next.paused;
		pctr_cpu_arrive(group);
		if (pctr_group_add(group, &what, sink))
			return pctr_no_memory(why);
	}
	pctr_cpu_leave(slot->group, restart ? NULL : group);
	slot->next = next;
	slot->next_group = group;
	slot->restart = restart;
	list_add_tail(&slot->staged, &staged);
	return 0;
}

static void adopt(struct pctr_slot *slot, struct pctr_settings settings,
		  struct pctr_group *group)
{
	slot->now = settings;
	slot->group = group;
	slot->selector = settings.on ? pctr_hw_to_selector(&settings.event,
							   slot->index,
							   !settings.paused) :
				       0;
	__assign_bit(slot->index, &pctr_cpu(slot->cpu)->slots_on, settings.on);
}

static void unstage(bool committed)
{
	struct pctr_slot *slot;

	list_for_each_entry(slot, &staged, staged) {
		pctr_cpu_settle_ring(slot->cpu, committed);
		if (committed)
			adopt(slot, slot->next, slot->next_group);
		if (committed && slot->restart)
			slot->offset = 0;
	}
	INIT_LIST_HEAD(&staged);
}

void pctr_slots_abort(void)
{
	pctr_cpu_abort();
	unstage(false);
}

/* If it only turns slots off, it cannot fail. */
int pctr_slots_commit(struct pctr_why *why)
{
	unsigned int on_before = 0, on_after = 0;
	struct pctr_slot *slot;
	int err = 0;

	list_for_each_entry(slot, &staged, staged) {
		on_before += slot->now.on;
		on_after += slot->next.on;
		if (!err && slot->next.on && slot->next.event.period)
			err = pctr_cpu_need_ring(slot->cpu, why);
	}
	if (!err && on_after)
		err = pctr_driver_get(PCTR_DRIVER_AUTO, on_after, why);
	if (err) {
		pctr_slots_abort();
		return err;
	}
	err = pctr_cpu_commit(on_after ? pctr_driver : NULL, why);
	unstage(!err);
	pctr_driver_put(err ? on_after : on_before);
	return err;
}

void pctr_slot_remember(unsigned int index, struct pctr_settings settings)
{
	written_to_all[index] = settings;
	was_written_to_all |= BIT(index);
}

static bool still_in_force(unsigned int index)
{
	struct pctr_address all = { PCTR_ALL_CPUS, index };
	struct pctr_slot *slot;

	for_each_slot_at(slot, all)
		if (!slot->owner &&
		    pctr_same_settings(&slot->now, &written_to_all[index]))
			return true;
	return false;
}

/*
 * Gives a CPU that is online for the first time what all/ was given. Where
 * that fails the CPU's slot stays off, which makes the sum an error.
 */
void pctr_slots_inherit(unsigned int cpu)
{
	struct pctr_why why;
	unsigned int index;

	for_each_slot(index, was_written_to_all & pctr_pmu(cpu)->counters) {
		if (!still_in_force(index))
			continue;
		if (pctr_slot_stage(&pctr_cpu(cpu)->slot[index],
				    written_to_all[index], true, true, &why))
			pctr_slots_abort();
		else if (!pctr_slots_commit(&why))
			continue;
		pr_notice("cpu%u/%s stays off: %s\n", cpu,
			  pctr_slot_name(index).text, why.text);
	}
}

/*
 * The parts that slots take, even with settings that wait for "event". Those of
 * groups that are leaving are free, and if @replacing all but the sets' are.
 */
u64 pctr_slots_taken(unsigned int cpu, bool replacing)
{
	unsigned int index;
	u64 parts = 0;

	for_each_slot(index, pctr_pmu(cpu)->counters) {
		const struct pctr_slot *slot = &pctr_cpu(cpu)->slot[index];
		struct pctr_settings unused = pctr_settings_default(index);

		if ((replacing && !slot->owner) ||
		    (slot->group && slot->group->leaving))
			continue;
		if (slot->group)
			parts |= pctr_parts_of(&slot->group->member->what.needs,
					       index);
		else if (!pctr_same_settings(&slot->now, &unused))
			parts |= BIT(index);
	}
	return parts;
}

static void reset(unsigned int cpu, unsigned int index)
{
	pctr_cpu(cpu)->slot[index] = (struct pctr_slot){
		.now = pctr_settings_default(index), .cpu = cpu, .index = index
	};
	__clear_bit(index, &pctr_cpu(cpu)->slots_on);
}

/* Shows a set's group, if any, in the slot that it names, which is then "held". */
void pctr_slot_lend(struct pctr_group *group)
{
	struct pctr_slot *slot;

	if (!group || group->slot == PCTR_NO_SLOT)
		return;
	slot = &pctr_cpu(group->cpu)->slot[group->slot];
	adopt(slot, (struct pctr_settings){ group->member->what.event, true },
	      group);
	slot->owner = task_tgid_nr(current);
}

void pctr_slot_take_back(struct pctr_group *group)
{
	if (group && group->slot != PCTR_NO_SLOT)
		reset(group->cpu, group->slot);
}

int pctr_slots_init(void)
{
	unsigned int cpu, index;

	pctr_cpus = alloc_percpu(struct pctr_cpu);
	if (!pctr_cpus)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		for_each_slot(index, PCTR_ALL_SLOTS)
			reset(cpu, index);
	return 0;
}

void pctr_slots_clear(void)
{
	unsigned int cpu, index;
	struct pctr_why why;

	mutex_lock(&pctr_lock);
	for_each_cpu(cpu, &pctr_known_cpus)
		for_each_slot(index, pctr_cpu(cpu)->slots_on)
			pctr_slot_stage(&pctr_cpu(cpu)->slot[index],
					pctr_settings_default(index), true,
					false, &why);
	WARN_ON_ONCE(pctr_slots_commit(&why));
	mutex_unlock(&pctr_lock);
}

void pctr_slots_exit(void)
{
	unsigned int cpu;

	for_each_cpu(cpu, &pctr_known_cpus)
		pctr_ring_destroy(rcu_dereference_raw(pctr_cpu(cpu)->ring));
	free_percpu(pctr_cpus);
}
