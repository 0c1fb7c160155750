// SPDX-License-Identifier: GPL-2.0
/*
 * The shared driver: each counter is a pinned perf event on a CPU, and lasts
 * while any member has a reference to it. All of them have a period, so that one
 * can begin or cease to sample without a gap in its count.
 */
#include <linux/slab.h>

#include "driver/driver.h"
#include "driver/shared/perf.h"

/* The hardware counters of a CPU that have been seen to count. Under pctr_lock. */
static DEFINE_PER_CPU(unsigned long, proven);
static bool any_proven;

static void overflow(struct perf_event *event, struct perf_sample_data *data,
		     struct pt_regs *regs)
{
	struct pctr_counter *counter = pctr_perf_context(event);
	struct pctr_sampler *sampler = READ_ONCE(counter->sampler);
	enum pctr_perf_rate rate = pctr_perf_rate(event);
	bool goes_on = sampler && !sampler->throttled &&
		       pctr_sample(sampler, regs);

	if (unlikely(rate != PCTR_PERF_FINE)) {
		if (rate == PCTR_PERF_STOPPED)
			counter->inexact = PCTR_PERF_THROTTLED;
		if (sampler)
			pctr_sample_throttle(sampler);
		goes_on = false;
	}
	*pctr_perf_next_period(event) = goes_on ? sampler->period : PCTR_NEVER;
}

static void shared_unthrottle(struct pctr_counter *counter)
{
	struct pctr_sampler *sampler = counter->sampler;

	sampler->throttled = false;
	pctr_perf_restart_here(counter->event, sampler->period,
			       min(sampler->left, sampler->period) ?:
				       sampler->period);
	sampler->left = 0;
}

static const char *shared_bind(struct pctr_group *group)
{
	for_each_member_of(member, group) {
		if (!member->counter)
			return "perf had no counter for it when a CPU came online";
		if (!member->sampler)
			continue;
		WRITE_ONCE(member->counter->sampler, member->sampler);
		shared_unthrottle(member->counter);
	}
	return NULL;
}

/* Short turns of a cgroup would get no sample if each began a whole period. */
static void shared_unbind(struct pctr_group *group)
{
	for_each_member_of(member, group) {
		if (!member->sampler)
			continue;
		WRITE_ONCE(member->counter->sampler, NULL);
		member->sampler->left = pctr_perf_restart_here(
			member->counter->event, PCTR_NEVER, PCTR_NEVER);
	}
}

/* The counter of a CPU's own group, if that is one of this driver's. */
static struct pctr_counter *counter_of(const struct pctr_group *group)
{
	return group->driver == &pctr_shared_driver && !group->of_tasks ?
		       group->member->counter :
		       NULL;
}

/* Whether @member of @group may use the counter that @user has. */
static bool may_join(const struct pctr_group *group,
		     const struct pctr_member *member,
		     const struct pctr_group *other,
		     const struct pctr_member *user)
{
	const struct pctr_counter *counter = user->counter;

	if (!counter || counter->inexact ||
	    !((counter->waiting && other->arriving) ||
	      pctr_perf_counter(counter->event)))
		return false;
	/* A change of period keeps the counter, unless others depend on it. */
	if (other->successor == group && counter->users == 1)
		return true;
	return pctr_can_share(&user->what.event, &member->what.event) &&
	       !(other->successor && other->successor->member->sampler);
}

static struct pctr_counter *find(const struct pctr_group *group,
				 const struct pctr_member *member,
				 struct list_head *groups)
{
	struct pctr_group *other;

	list_for_each_entry(other, groups, on_cpu)
		for_each_member_of(user, other)
			if (other->driver == &pctr_shared_driver &&
			    may_join(group, member, other, user))
				return user->counter;
	return NULL;
}

/*
 * Puts a new counter on the PMU, or leaves it waiting. A hardware counter that
 * may be dead, or that a hypervisor may have nothing behind, is tried first.
 */
static int place(struct pctr_counter *counter, unsigned int cpu,
		 struct pctr_why *why)
{
	unsigned long placed = pctr_perf_counter(counter->event);
	int err;

	counter->waiting = !placed;
	if (!(placed & ~per_cpu(proven, cpu)) ||
	    (counter->what.event.flags & PCTR_SOFTWARE) ||
	    (any_proven && !boot_cpu_has(X86_FEATURE_HYPERVISOR)))
		return 0;
	perf_event_disable(counter->event);
	err = pctr_perf_prove(&counter->what, 1, cpu, false, why);
	if (err == -EIO && any_proven) {
		counter->waiting = true;
		counter->unbacked = true;
		return 0;
	}
	if (err)
		return err;
	any_proven = true;
	per_cpu(proven, cpu) |= placed;
	perf_event_enable(counter->event);
	return 0;
}

static void put_counter(struct pctr_counter *counter)
{
	if (!counter || --counter->users)
		return;
	pctr_perf_destroy(counter->event);
	kfree(counter);
}

static int create(struct pctr_member *member, unsigned int cpu,
		  struct pctr_why *why)
{
	int type = member->what.event.flags & PCTR_SOFTWARE ?
			   0 :
			   pctr_perf_type(cpu, why);
	struct perf_event_attr attr = pctr_perf_attr(&member->what.event, type);
	struct pctr_counter *counter;
	int err;

	if (type < 0)
		return type;
	counter = kmalloc(sizeof(*counter), GFP_KERNEL);
	if (!counter)
		return pctr_no_memory(why);
	*counter = (struct pctr_counter){ .mask = U64_MAX,
					  .what = member->what,
					  .users = 1 };
	counter->rdpmc_mask = pctr_perf_rdpmc_mask(&member->what.event, cpu);
	attr.pinned = 1;
	attr.sample_period = PCTR_NEVER;
	counter->event =
		pctr_perf_create(&attr, cpu, NULL, overflow, counter, why);
	err = PTR_ERR_OR_ZERO(counter->event) ?: place(counter, cpu, why);
	if (!err && pctr_perf_misplaced(counter->event, &counter->what.needs))
		err = pctr_refuse(why, -EOPNOTSUPP, PCTR_PERF_MISPLACED);
	if (err)
		put_counter(counter);
	else
		member->counter = counter;
	return err;
}

static int shared_get(struct pctr_group *group, struct list_head *groups,
		      struct pctr_why *why)
{
	int err = 0;

	for_each_member_of(member, group) {
		member->counter = find(group, member, groups);
		if (member->counter)
			member->counter->users++;
		else
			err = err ?: create(member, group->cpu, why);
		/* Nothing is leaving that could make way for a group of tasks. */
		if (!err && group->of_tasks && member->counter->waiting)
			err = pctr_refuse(
				why, -ENOSPC, "on cpu%u, %s", group->cpu,
				member->counter->unbacked ?
					PCTR_UNBACKED :
					"perf has too few counters free; the NMI watchdog takes one");
	}
	return err;
}

static void shared_put(struct pctr_group *group)
{
	for_each_member_of(member, group) {
		put_counter(member->counter);
		member->counter = NULL;
	}
}

/* Whether nobody will miss what the counter of @group counts from now on. */
static bool can_make_way(const struct pctr_group *group)
{
	return counter_of(group) && group->leaving && !group->successor &&
	       counter_of(group)->users == 1;
}

static bool is_waiting(const struct pctr_group *group)
{
	return counter_of(group) && group->arriving &&
	       counter_of(group)->waiting;
}

/*
 * New counters have started beside the old, which lose nothing if the change is
 * refused. On a full PMU they must fit exactly where the old ones are.
 */
static int shared_check(unsigned int cpu, struct list_head *groups,
			struct pctr_why *why)
{
	struct pctr_wish wishes[PCTR_COUNTERS + 1] __uninitialized;
	unsigned int count = 0;
	struct pctr_group *group;
	bool unbacked = false;
	u64 free = 0;

	list_for_each_entry(group, groups, on_cpu) {
		const struct pctr_needs *needs = &group->member->what.needs;
		unsigned long placed =
			counter_of(group) ?
				pctr_perf_counter(counter_of(group)->event) :
				0;

		if (can_make_way(group) && placed)
			free |= pctr_parts_of(needs, __ffs(placed));
		if (!is_waiting(group) || count == ARRAY_SIZE(wishes))
			continue;
		wishes[count++] = (struct pctr_wish){ needs, needs->counters };
		unbacked |= counter_of(group)->unbacked;
	}
	if (pctr_place(wishes, count, free))
		return 0;
	return pctr_refuse(why, -EBUSY, "on cpu%u, %s", cpu,
			   unbacked ?
				   PCTR_UNBACKED :
				   "perf has no free counter for this event");
}

/* If another user of perf gets in between, the new counter reads as evicted. */
static void shared_make_way(struct list_head *groups)
{
	struct pctr_group *group, *old;

	list_for_each_entry(group, groups, on_cpu) {
		if (!is_waiting(group))
			continue;
		list_for_each_entry(old, groups, on_cpu)
			if (can_make_way(old))
				perf_event_disable(counter_of(old)->event);
		counter_of(group)->waiting = false;
		perf_event_enable(counter_of(group)->event);
	}
}

/* A host's counters come and go, so the next user has them tried again. */
static void shared_release(void)
{
	unsigned int cpu;

	any_proven = false;
	for_each_cpu(cpu, &pctr_known_cpus)
		per_cpu(proven, cpu) = 0;
}

const struct pctr_driver pctr_shared_driver = {
	.name = "shared",
	.id = PCTR_DRIVER_SHARED,
	.release = shared_release,
	.get = shared_get,
	.put = shared_put,
	.check = shared_check,
	.make_way = shared_make_way,
	.bind = shared_bind,
	.unbind = shared_unbind,
	.unthrottle = shared_unthrottle,
};
