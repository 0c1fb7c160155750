// SPDX-License-Identifier: GPL-2.0
/*
 * The groups that are tied to a CPU: its own, which have one member each, and
 * those of tasks that share its counters. A change marks groups as arriving or
 * leaving, and is then committed on all CPUs or on none, in one round of
 * cross-calls.
 */
#include <linux/smp.h>

#include "scope/account.h"
#include "scope/scope.h"

/* Under pctr_lock. A cross-call made under that lock acts for its holder. */
static DEFINE_PER_CPU(struct list_head, tied_groups);
static struct cpumask changing;

#define groups_of(cpu) per_cpu_ptr(&tied_groups, cpu)
#define for_each_tied(group, cpu) \
	list_for_each_entry(group, groups_of(cpu), on_cpu)

static bool is_live(unsigned int cpu)
{
	return cpumask_test_cpu(cpu, &pctr_live_cpus);
}

/* Whether @group is scheduled in for as long as its CPU is live. */
static bool runs(const struct pctr_group *group)
{
	return !group->of_tasks && !group->paused && !group->stopped;
}

/* From now on @group is freed by a commit or an abort. */
void pctr_cpu_arrive(struct pctr_group *group)
{
	lockdep_assert_held(&pctr_lock);

	group->arriving = true;
	group->stops_counters |= !group->of_tasks;
	list_add_tail(&group->on_cpu, groups_of(group->cpu));
	cpumask_set_cpu(group->cpu, &changing);
}

/* @group may be NULL. A group of tasks must be scheduled out already. */
void pctr_cpu_leave(struct pctr_group *group, struct pctr_group *successor)
{
	if (!group)
		return;
	group->leaving = true;
	group->successor = successor;
	cpumask_set_cpu(group->cpu, &changing);
}

static void end_change(bool committed)
{
	struct pctr_group *group, *next;
	unsigned int cpu;

	for_each_cpu(cpu, &changing) {
		list_for_each_entry_safe(group, next, groups_of(cpu), on_cpu) {
			bool goes = committed ? group->leaving :
						group->arriving;

			group->arriving = false;
			group->leaving = false;
			group->successor = NULL;
			if (!goes)
				continue;
			if (group->driver && group->driver->put)
				group->driver->put(group);
			list_del(&group->on_cpu);
			pctr_group_free(group);
		}
	}
	cpumask_clear(&changing);
}

void pctr_cpu_abort(void)
{
	end_change(false);
}

static void take_off(struct pctr_group *group)
{
	if (hlist_unhashed(&group->in_context))
		return;
	pctr_group_verify(group);
	pctr_group_sched_out(group);
	pctr_accounts_charge_group(group);
}

static void hand_over(const struct pctr_member *from, struct pctr_member *to)
{
	to->total = from->total;
	to->cascaded = from->cascaded;
	if (to->sampler && to->what.event.period == from->what.event.period)
		to->sampler->left = from->sampler->left;
}

static void hand_over_totals(unsigned int cpu)
{
	struct pctr_group *group;

	for_each_tied(group, cpu)
		if (group->successor)
			hand_over(group->member, group->successor->member);
		else if (group->leaving)
			pctr_accounts_forget(group);
}

/* Has just those of this CPU's own groups scheduled in that should be. */
static void update_here(void *unused)
{
	unsigned int cpu = smp_processor_id();
	struct pctr_group *group;

	for_each_tied(group, cpu)
		if (!group->of_tasks &&
		    (group->leaving || !runs(group) || !is_live(cpu)))
			take_off(group);
	hand_over_totals(cpu);
	for_each_tied(group, cpu)
		if (runs(group) && !group->leaving && is_live(cpu) &&
		    hlist_unhashed(&group->in_context))
			pctr_group_link(group);
	pctr_groups_start();
}

static bool must_interrupt(int cpu, void *unused)
{
	struct pctr_group *group;

	for_each_tied(group, cpu)
		if ((group->arriving || group->leaving) && runs(group))
			return is_live(cpu);
	return false;
}

static int get_counters(struct pctr_group *group, struct pctr_why *why)
{
	if (!group->driver->get || group->paused || !is_live(group->cpu))
		return 0;
	return group->driver->get(group, groups_of(group->cpu), why);
}

static int prepare(const struct pctr_driver *driver, unsigned int cpu,
		   struct pctr_why *why)
{
	struct pctr_group *group;
	int err = 0;

	for_each_tied(group, cpu) {
		if (!group->arriving || err)
			continue;
		group->driver = driver;
		if (driver == &pctr_direct_driver &&
		    group->slot != PCTR_NO_SLOT)
			group->pinned = pctr_parts_of(
				&group->member->what.needs, group->slot);
		err = get_counters(group, why);
	}
	return err ?: driver->check(cpu, groups_of(cpu), why);
}

/* Those that arrive get @driver. If none does it is NULL, and this cannot fail. */
int pctr_cpu_commit(const struct pctr_driver *driver, struct pctr_why *why)
{
	static struct cpumask live;
	unsigned int cpu;
	int err = 0;

	lockdep_assert_held(&pctr_lock);

	if (driver && driver->claim &&
	    cpumask_and(&live, &changing, &pctr_live_cpus))
		driver->claim(&live);
	for_each_cpu(cpu, &changing)
		err = err || !driver ? err : prepare(driver, cpu, why);
	if (err) {
		end_change(false);
		return err;
	}

	for_each_cpu(cpu, &changing) {
		if (driver && driver->make_way)
			driver->make_way(groups_of(cpu));
		if (!must_interrupt(cpu, NULL))
			hand_over_totals(cpu);
	}
	on_each_cpu_cond_mask(must_interrupt, update_here, NULL, true,
			      &changing);
	end_change(true);
	return 0;
}

static bool has_groups(int cpu, void *unused)
{
	return !list_empty(groups_of(cpu)) && is_live(cpu);
}

void pctr_cpu_run(const struct cpumask *cpus, const void *owner, bool running)
{
	struct pctr_group *group;
	unsigned int cpu;

	for_each_cpu(cpu, cpus)
		for_each_tied(group, cpu)
			if (group->owner == owner)
				group->stopped = !running;
	on_each_cpu_cond_mask(has_groups, update_here, NULL, true, cpus);
}

struct reading {
	const void *owner;
	unsigned long slots;
};

static void read_here(void *argument)
{
	const struct reading *reading = argument;

	pctr_groups_read(reading->owner, reading->slots);
	pctr_accounts_charge();
}

/* Brings up to date the totals of @owner's groups, or of those named in @slots. */
void pctr_cpu_read(const struct cpumask *cpus, const void *owner,
		   unsigned long slots)
{
	struct reading reading = { owner, slots };
	bool only_here;

	lockdep_assert_held(&pctr_lock);

	/* A cross-call to oneself would add a third to the whole read. */
	local_irq_disable();
	only_here = cpumask_equal(cpus, cpumask_of(smp_processor_id()));
	if (only_here)
		read_here(&reading);
	local_irq_enable();
	if (!only_here)
		on_each_cpu_cond_mask(has_groups, read_here, &reading, true,
				      cpus);
}

/* Whether @cpu has a counter of its own that @event could share. */
bool pctr_cpu_counts(unsigned int cpu, const struct pctr_event *event)
{
	struct pctr_group *group;

	for_each_tied(group, cpu) {
		const struct pctr_member *member = group->member;

		if (group->of_tasks || group->paused || group->leaving ||
		    group->arriving || member->total.inexact ||
		    !pctr_can_share(&member->what.event, event))
			continue;
		if (group->driver == &pctr_direct_driver || !is_live(cpu) ||
		    (member->counter &&
		     pctr_perf_counter(member->counter->event)))
			return true;
	}
	return false;
}

/* The parts that tasks cannot have there, under direct. */
u64 pctr_cpu_pinned(unsigned int cpu)
{
	struct pctr_group *group;
	u64 parts = 0;

	for_each_tied(group, cpu)
		parts |= group->pinned;
	return parts;
}

/* Groups that were made before their CPU was first online are checked now. */
void pctr_cpu_discovered(unsigned int cpu)
{
	const struct pctr_pmu *pmu = pctr_pmu(cpu);
	struct pctr_group *group;
	struct pctr_why why;

	/* Finding this later would need the right to make a CPU's events. */
	pctr_perf_type(cpu, &why);
	for_each_tied(group, cpu) {
		for_each_member_of(member, group) {
			struct pctr_event event = member->what.event;

			if (event.flags & PCTR_SOFTWARE)
				continue;
			if (!pctr_hw_check(pmu, event, &member->what, &why) &&
			    (member->what.needs.portable || event.core_type))
				continue;
			group->paused = true;
			if (group->of_tasks || pctr_counts_on(&event, pmu))
				pctr_group_spoil(
					group,
					"a CPU of another type came online");
		}
	}
}

static void up_here(void *unused)
{
	update_here(NULL);
	pctr_groups_thaw(PCTR_CPU_IS_DOWN);
	pctr_accounts_sync(NULL);
}

/* A group that gets no counter is made inexact when it is scheduled in. */
void pctr_cpu_up(unsigned int cpu)
{
	struct pctr_group *group;
	struct pctr_why why;

	cpumask_set_cpu(cpu, &pctr_live_cpus);
	for_each_tied(group, cpu)
		get_counters(group, &why);
	smp_call_function_single(cpu, up_here, NULL, true);
}

static void down_here(void *unused)
{
	update_here(NULL);
	pctr_groups_freeze(PCTR_CPU_IS_DOWN);
	pctr_accounts_sync(NULL);
	if (pctr_driver && pctr_driver->cpu_down)
		pctr_driver->cpu_down();
}

/* Perf would drop the events of a CPU that goes offline for good. */
void pctr_cpu_down(unsigned int cpu)
{
	struct pctr_group *group;

	cpumask_clear_cpu(cpu, &pctr_live_cpus);
	smp_call_function_single(cpu, down_here, NULL, true);
	for_each_tied(group, cpu)
		if (group->driver->put)
			group->driver->put(group);
}

void pctr_cpu_scope_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		INIT_LIST_HEAD(groups_of(cpu));
}
