// SPDX-License-Identifier: GPL-2.0
/*
 * The operations of a task set under the direct driver. They take no lock: a
 * lane changes only on its own CPU with interrupts off. A thread that counts
 * just itself is on that CPU already, and has paths of its own.
 */
#include <linux/slab.h>

#include "driver/taskset.h"

#define for_each_lane(lane, cpu, owner)                                  \
	for ((cpu) = 0; (cpu) < ((owner)->only_lane ? 1 : nr_cpu_ids);   \
	     (cpu)++)                                                    \
		for ((lane) = (owner)->only_lane ?: (owner)->lanes[cpu]; \
		     (lane); (lane) = NULL)

static bool runs_on(int cpu, void *argument)
{
	const struct task_set *owner = argument;
	const struct pctr_lane *lane = owner->only_lane ?: owner->lanes[cpu];

	/* Pairs with pctr_lanes_leave(). */
	return lane && smp_load_acquire(&lane->on_cpu) == cpu;
}

static int check_exact(const struct task_set *owner, struct pctr_why *why)
{
	const char *inexact = READ_ONCE(owner->inexact);

	return unlikely(inexact) ? pctr_refuse(why, -EIO, "%s", inexact) : 0;
}

static noinline long run_anywhere(struct task_set *owner, bool running,
				  struct pctr_why *why)
{
	/* Pairs with pctr_lane_enter(): one side sees the other's store. */
	smp_store_mb(owner->running, running);
	on_each_cpu_cond(runs_on, pctr_resync_here, owner, true);
	return running ? check_exact(owner, why) : 0;
}

static long task_set_run(struct pctr_set *set, bool running,
			 struct pctr_why *why)
{
	struct task_set *owner = set->state;
	struct pctr_lane *lane = owner->only_lane;

	if (set->page_reader != current)
		return run_anywhere(owner, running, why);

	local_irq_disable();
	if (unlikely(!lane->placed || owner->inexact)) {
		local_irq_enable();
		return run_anywhere(owner, running, why);
	}
	if (lane->counting)
		pctr_lane_fold(lane, owner->count);
	else if (running)
		pctr_lane_resume(lane, owner->count);
	lane->counting = running;
	WRITE_ONCE(owner->running, running);
	pctr_lane_publish(lane, running);
	local_irq_enable();
	return 0;
}

static void read_here(void *unused)
{
	pctr_lanes_read(this_direct());
}

/* A 32-bit kernel loads a total in two halves. */
static u64 load_total(const u64 *total)
{
	u64 value;

	do
		value = READ_ONCE(*total);
	while (BITS_PER_LONG < 64 && value != READ_ONCE(*total));
	return value;
}

/* A thread that counts just itself mostly gets by with pctr_set_read_page(). */
static int task_set_read(struct pctr_set *set, unsigned int every_cpu,
			 u64 *values, struct pctr_why *why)
{
	struct task_set *owner = set->state;
	struct pctr_lane *lane;
	unsigned int cpu;

	on_each_cpu_cond(runs_on, read_here, owner, true);
	memset(values, 0, owner->count * sizeof(*values));
	for_each_lane(lane, cpu, owner) {
		for (unsigned int i = 0; i < owner->count; i++) {
			values[i] += load_total(
				owner->heavy ? &lane->counters[i].total :
					       &lane->page->counter[i].count);
			if (owner->heavy &&
			    READ_ONCE(lane->counters[i].inexact))
				WRITE_ONCE(owner->inexact, PCTR_TAMPERED);
		}
	}
	return check_exact(owner, why);
}

/* Places every event afresh. Interrupts are off. */
static noinline int replace_event(struct pctr_set *set, unsigned int index,
				  const struct pctr_event *event,
				  const struct pctr_needs *needs,
				  struct pctr_why *why)
{
	struct pctr_needs before = set->needs[index];
	struct direct_cpu *direct = this_direct();
	struct task_set *owner = set->state;
	u8 slots[PCTR_MAX_EVENTS];
	struct pctr_lane *lane;
	unsigned int cpu;
	int err;

	pctr_lanes_leave(direct);
	set->needs[index] = *needs;
	err = pctr_set_place(set->needs, set->count, direct->spare, slots, why);
	if (err) {
		set->needs[index] = before;
		goto out;
	}

	set->events[index] = *event;
	for_each_lane(lane, cpu, owner) {
		lane->planned_for = 0;
		lane->page->counter[index].count = 0;
		if (owner->heavy)
			pctr_set_init_counter(set, index, cpu,
					      &lane->counters[index]);
	}
out:
	pctr_lanes_enter_current(direct);
	return err;
}

/* The caller is the only task of the set, so no other CPU has a lane on. */
static int task_set_program(struct pctr_set *set, unsigned int index,
			    const struct pctr_event *event,
			    const struct pctr_needs *needs,
			    struct pctr_why *why)
{
	struct task_set *owner = set->state;
	struct pctr_lane *lane = owner->only_lane;
	int err = 0;

	local_irq_disable();
	if (lane && lane->placed &&
	    (needs->counters & BIT(lane->regs[index].slot))) {
		set->events[index] = *event;
		set->needs[index] = *needs;
		pctr_lane_rebind(this_direct(), lane, index);
	} else {
		err = replace_event(set, index, event, needs, why);
	}
	local_irq_enable();
	return err ?: check_exact(owner, why);
}

static int task_set_map_page(struct pctr_set *set, struct vm_area_struct *vma)
{
	if (set->page_reader != current)
		return -ENODEV;
	return pctr_grant_rdpmc(vma, set->page);
}

static void free_lane(struct task_set *owner, struct pctr_lane *lane)
{
	if (lane == owner->only_lane)
		free_page((unsigned long)lane->page);
	else
		kfree(lane->page);
	kfree(lane->counters);
	kfree(lane);
}

static void task_set_close(struct pctr_set *set)
{
	struct task_set *owner = set->state;
	struct pctr_lane *lane;
	unsigned int cpu;

	pctr_unfollow(owner);
	for_each_lane(lane, cpu, owner)
		free_lane(owner, lane);
	kfree(owner);
	pctr_follow_put();
}

static const struct pctr_set_ops task_set_ops = {
	.run = task_set_run,
	.read = task_set_read,
	.program = task_set_program,
	.map_page = task_set_map_page,
	.close = task_set_close,
};

static bool add_lane(struct task_set *owner, struct pctr_lane **where,
		     unsigned int cpu)
{
	struct pctr_lane *lane = kzalloc(sizeof(*lane), GFP_KERNEL_ACCOUNT);

	*where = lane;
	if (!lane)
		return false;
	lane->owner = owner;
	lane->on_cpu = -1;
	/* A page that may be mapped must hold nothing else. */
	if (lane == owner->only_lane)
		lane->page = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	else
		lane->page = kzalloc(sizeof(*lane->page), GFP_KERNEL_ACCOUNT);
	if (!lane->page)
		return false;
	lane->page->sequence = 1;
	if (!owner->heavy)
		return true;

	lane->counters = kcalloc(owner->count, sizeof(*lane->counters),
				 GFP_KERNEL_ACCOUNT);
	for (unsigned int i = 0; lane->counters && i < owner->count; i++)
		pctr_set_init_counter(owner->set, i, cpu, &lane->counters[i]);
	return lane->counters;
}

static bool add_lanes(struct task_set *owner)
{
	const struct pctr_set *set = owner->set;
	unsigned int cpu;

	owner->heavy = set->samples || pctr_first_cpu()->pmu.cannot_idle;
	for (unsigned int i = 0; i < set->count; i++)
		owner->heavy |= set->needs[i].paired;

	if (!owner->heavy && pctr_set_is_one_thread(set))
		return add_lane(owner, &owner->only_lane, 0);
	for_each_present_cpu(cpu)
		if ((!set->samples || pctr_set_ring(set, cpu)) &&
		    !add_lane(owner, &owner->lanes[cpu], cpu))
			return false;
	return true;
}

int pctr_direct_set_open(struct pctr_set *set, struct pctr_why *why)
{
	struct task_set *owner = kzalloc(struct_size(owner, lanes, nr_cpu_ids),
					 GFP_KERNEL_ACCOUNT);
	int err = owner ? pctr_follow_get(why) : pctr_no_memory(why);

	if (err) {
		kfree(owner);
		return err;
	}
	owner->set = set;
	owner->count = set->count;
	owner->running = set->flags & PCTR_OPEN_ON_EXEC;
	INIT_LIST_HEAD(&owner->watches);
	set->state = owner;
	set->ops = &task_set_ops;

	if (!add_lanes(owner))
		return pctr_no_memory(why);
	if (owner->only_lane) {
		set->page = owner->only_lane->page;
		set->page_reader = set->task;
	}
	err = pctr_set_each_task(set, pctr_follow_task, why);
	/* A task that is running now has to enter its lane. */
	if (!err)
		on_each_cpu(pctr_resync_here, NULL, true);
	return err;
}
