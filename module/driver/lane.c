// SPDX-License-Identifier: GPL-2.0
/*
 * Puts task sets on and off this CPU's spare counters, at each switch and so
 * under the runqueue lock.
 *
 * A light set leaves its counters running when its task leaves. If the next
 * watched task wants the same events, the switch reads them and writes nothing.
 */
#include "driver/taskset.h"
#include "place.h"

static atomic64_t plans;

static noinline bool plan(struct direct_cpu *direct, struct pctr_lane *lane,
			  u64 spare)
{
	const struct pctr_set *set = lane->owner->set;
	u8 slots[PCTR_MAX_EVENTS];

	lane->planned_for = 0;
	if (!pctr_place(set->needs, set->count, spare, slots))
		return false;

	lane->parts = 0;
	for (unsigned int i = 0; i < set->count; i++) {
		pctr_hw_bind(direct->claim.pmu, slots[i], &set->events[i],
			     false, &lane->regs[i]);
		lane->page->counter[i].index = lane->regs[i].rdpmc;
		lane->parts |= pctr_parts_of(&set->needs[i], slots[i]);
	}
	lane->page->mask = direct->claim.pmu->mask;
	lane->planned_for = spare;
	lane->plan = atomic64_inc_return(&plans);
	return true;
}

static noinline void set_idling(struct direct_cpu *direct,
				const struct pctr_lane *lane)
{
	for (unsigned int i = 0; i < lane->owner->count; i++) {
		const struct pctr_reg *reg = &lane->regs[i];

		if (direct->idling[reg->slot].select == reg->select)
			continue;
		direct->idling[reg->slot] = *reg;
		pctr_hw_write(reg, pctr_hw_origin(direct->claim.pmu));
		pctr_hw_enable(&direct->claim, &direct->idling[reg->slot]);
	}
	direct->idling_plan = lane->plan;
}

static noinline void start_heavy(struct direct_cpu *direct,
				 struct pctr_lane *lane)
{
	if (lane->parts & PCTR_GENERAL_MASK)
		pctr_direct_scrub(direct);
	for (unsigned int i = 0; i < lane->owner->count; i++) {
		lane->counters[i].slot = lane->regs[i].slot;
		pctr_direct_start(direct, &lane->counters[i]);
	}
	lane->counting = true;
}

/* @task, which @owner watches, is about to run here. */
void pctr_lane_enter(struct direct_cpu *direct, struct task_set *owner,
		     struct task_struct *task, bool may_count)
{
	unsigned int cpu = smp_processor_id();
	struct pctr_lane *lane = owner->only_lane ?: owner->lanes[cpu];
	u64 spare = direct->spare;

	if (unlikely(!lane)) {
		owner->inexact = "a task ran on a CPU that was added later";
		return;
	}
	for (const struct pctr_lane *other = direct->lanes; other;
	     other = other->next)
		if (other->placed)
			spare &= ~other->parts;
	lane->next = direct->lanes;
	direct->lanes = lane;
	/* Pairs with task_set_run(): one side sees the other's store. */
	xchg(&lane->on_cpu, cpu);
	if (!may_count || !READ_ONCE(owner->running) ||
	    unlikely(direct->frozen))
		return;

	if (unlikely(spare != lane->planned_for || !spare) &&
	    !plan(direct, lane, spare)) {
		owner->inexact =
			"a task ran on a CPU where other users had taken the counters";
		return;
	}
	lane->placed = true;
	if (unlikely(owner->heavy)) {
		start_heavy(direct, lane);
		return;
	}
	if (direct->idling_plan != lane->plan)
		set_idling(direct, lane);
	pctr_lane_resume(lane, owner->count);
	lane->page->switches = task->nvcsw + task->nivcsw;
	lane->page->migrations = task->se.nr_migrations;
	pctr_lane_publish(lane, !owner->inexact);
}

/* Restarts event @index of a light lane that is placed, on the same counter. */
void pctr_lane_rebind(struct direct_cpu *direct, struct pctr_lane *lane,
		      unsigned int index)
{
	struct pctr_reg *reg = &lane->regs[index];

	pctr_hw_bind(direct->claim.pmu, reg->slot,
		     &lane->owner->set->events[index], false, reg);
	lane->plan = atomic64_inc_return(&plans);
	set_idling(direct, lane);
	lane->page->counter[index].count = 0;
	lane->page->counter[index].last = pctr_hw_read(reg->rdpmc);
	pctr_lane_publish(lane, lane->counting && !lane->owner->inexact);
}

/* The current task is about to stop running here. */
void pctr_lanes_leave(struct direct_cpu *direct)
{
	struct pctr_lane *lane, *next;

	for (lane = direct->lanes; lane; lane = next) {
		if (lane->counting && unlikely(lane->counters))
			pctr_direct_stop(direct, lane->parts);
		else if (lane->counting)
			pctr_lane_fold(lane, lane->owner->count);
		lane->page->sequence |= 1;
		lane->placed = false;
		lane->counting = false;
		next = lane->next;
		/* A reader that sees it gone must see its totals. */
		smp_store_release(&lane->on_cpu, -1);
	}
	direct->lanes = NULL;
}

/* Brings the totals of this CPU's lanes up to date. */
void pctr_lanes_read(struct direct_cpu *direct)
{
	for (struct pctr_lane *lane = direct->lanes; lane; lane = lane->next) {
		struct task_set *owner = lane->owner;
		unsigned long allowed;

		if (!lane->counting)
			continue;
		if (owner->heavy) {
			pctr_direct_read(direct, lane->parts);
			continue;
		}
		pctr_lane_fold(lane, owner->count);
		allowed = pctr_hw_allowed(&direct->claim);
		for (unsigned int i = 0; i < owner->count; i++)
			if (!pctr_hw_intact(&direct->claim, &lane->regs[i],
					    allowed))
				owner->inexact = PCTR_TAMPERED;
		pctr_lane_publish(lane, !owner->inexact);
	}
}
