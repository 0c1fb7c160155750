// SPDX-License-Identifier: GPL-2.0
/*
 * Charges tasks at each switch, under either driver. The scope has a group on
 * each CPU, which is scheduled in while one of its tasks runs there. Under
 * direct the group finds counters as it goes. Under shared it has references to
 * counters that run on the CPU anyway.
 */
#include <linux/slab.h>
#include <trace/events/sched.h>

#include "scope/follow.h"

/* Registering the probe interrupts every CPU, so it stays a while for the next user. */
#define LINGER HZ

struct task_scope {
	struct rcu_head rcu;
	struct pctr_follower follower;
	bool skips_cpus;
	/* A thread that can use rdpmc has just one group, which goes where it goes. */
	struct pctr_group *roaming;
	unsigned int count;
	struct pctr_group *groups[];
};

static struct task_scope *owner_of(struct pctr_follower *follower)
{
	return container_of(follower, struct task_scope, follower);
}

static __always_inline struct pctr_group *group_here(struct task_scope *owner)
{
	return owner->roaming ?: owner->groups[smp_processor_id()];
}

/* The group that counts here while @watch's task runs, if any. */
static __always_inline struct pctr_group *
group_for(const struct pctr_watch *watch)
{
	struct pctr_follower *follower = watch->follower;
	struct pctr_group *group;

	if (!watch->has_groups || watch->awaits_exec ||
	    !READ_ONCE(follower->running))
		return NULL;
	group = group_here(owner_of(follower));
	if (unlikely(!group) && !owner_of(follower)->skips_cpus)
		pctr_total_spoil(&follower->health,
				 "a task ran on a CPU that was added later");
	return group;
}

static __always_inline void sched_in(struct pctr_group *group,
				     struct task_struct *task)
{
	if (!hlist_unhashed(&group->in_context))
		return;
	if (group->page) {
		WRITE_ONCE(group->cpu, smp_processor_id());
		group->page->switches = task->nvcsw + task->nivcsw;
		group->page->migrations = task->se.nr_migrations;
	}
	pctr_group_sched_in(group);
}

/* When the next task is in the same scope, the group stays and reads nothing. */
static __always_inline void sched_out_others(struct hlist_head *groups,
					     struct task_struct *next)
{
	struct pctr_group *group;
	struct pctr_watch *watch;
	struct hlist_node *later;

	for_each_watch_over(watch, next) {
		group = group_for(watch);
		if (group && !hlist_unhashed(&group->in_context))
			group->stays = true;
	}
	hlist_for_each_entry_safe(group, later, groups, in_context) {
		if (group->stays)
			group->stays = false;
		else
			pctr_group_sched_out(group);
	}
}

static __always_inline bool is_about_to_wipe(const struct task_struct *next)
{
	return this_cpu_read(pctr_wipe_is_pending) && next->mm &&
	       atomic_read(&next->mm->context.perf_rdpmc_allowed);
}

static __always_inline void sched_in_all(struct task_struct *next)
{
	struct pctr_group *group;
	struct pctr_watch *watch;

	for_each_watch_over(watch, next) {
		group = group_for(watch);
		if (group)
			sched_in(group, next);
	}
}

static noinline void switch_groups(struct hlist_head *groups,
				   struct task_struct *next)
{
	if (!hlist_empty(groups))
		sched_out_others(groups, next);
	if (unlikely(is_about_to_wipe(next)))
		pctr_direct_before_wipe();
	sched_in_all(next);
}

/* The current task may have changed its cgroup. Interrupts are off. */
void pctr_task_scopes_sync(void)
{
	sched_out_others(&this_cpu_ptr(&pctr_contexts)->groups[true], current);
	sched_in_all(current);
}

/* Every switch of the machine pays for this, under the runqueue lock. */
static void on_switch(void *unused, SWITCH_ARGS)
{
	struct hlist_head *groups = &this_cpu_ptr(&pctr_contexts)->groups[true];

	if (!hlist_empty(groups) || !hlist_empty(pctr_watch_bucket(next)) ||
	    READ_ONCE(pctr_cgroup_watches) || is_about_to_wipe(next))
		switch_groups(groups, next);
}

static struct pctr_probe switch_probe = { "sched_switch", on_switch };
/* Taken before the hotplug lock. */
static DEFINE_MUTEX(switch_probe_lock);
static unsigned int switch_probe_users;

static void unregister_when_unused(struct work_struct *work)
{
	mutex_lock(&switch_probe_lock);
	if (!switch_probe_users)
		pctr_probe_unregister(&switch_probe);
	mutex_unlock(&switch_probe_lock);
}

static DECLARE_DELAYED_WORK(unregister_work, unregister_when_unused);

int pctr_switch_hook_get(struct pctr_why *why)
{
	int err;

	check_trace_callback_type_sched_switch(on_switch);

	mutex_lock(&switch_probe_lock);
	err = pctr_probe_register(&switch_probe, why);
	switch_probe_users += !err;
	mutex_unlock(&switch_probe_lock);
	return err;
}

void pctr_switch_hook_put(void)
{
	mutex_lock(&switch_probe_lock);
	if (!--switch_probe_users)
		mod_delayed_work(system_dfl_wq, &unregister_work, LINGER);
	mutex_unlock(&switch_probe_lock);
}

/* pctr_follow_exit() then waits for the probe to finish. */
void pctr_switch_hook_exit(void)
{
	cancel_delayed_work_sync(&unregister_work);
	unregister_when_unused(NULL);
}

static bool is_on(const struct pctr_group *group, unsigned int cpu)
{
	/* A roaming group says where it is before it is linked there. */
	return group && READ_ONCE(group->in_context.pprev) &&
	       READ_ONCE(group->cpu) == cpu;
}

static void sync_here(void *follower)
{
	struct pctr_group *group = NULL;
	struct pctr_watch *watch;

	for_each_watch_over(watch, current)
		if (watch->follower == follower)
			group = group_for(watch);
	if (group) {
		sched_in(group, current);
		return;
	}
	group = group_here(owner_of(follower));
	if (is_on(group, smp_processor_id()))
		pctr_group_sched_out(group);
}

static int task_scope_run(struct pctr_scope *scope, bool running,
			  struct pctr_why *why)
{
	struct pctr_follower *follower = scope->follower;

	if (scope->thread == current) {
		local_irq_disable();
		WRITE_ONCE(follower->running, running);
		sync_here(follower);
		local_irq_enable();
	} else {
		mutex_lock(&follower->lock);
		WRITE_ONCE(follower->running, running);
		pctr_follower_sync(follower);
		mutex_unlock(&follower->lock);
	}
	return running ? pctr_total_check(&follower->health, why) : 0;
}

static bool counts_on(int cpu, void *argument)
{
	struct task_scope *owner = argument;
	const struct pctr_group *group = owner->roaming ?: owner->groups[cpu];

	/* Pairs with the release when it stops: then its totals are final. */
	return group && smp_load_acquire(&group->counting) &&
	       READ_ONCE(group->cpu) == cpu;
}

static void read_here(void *owner)
{
	pctr_groups_read(owner, 0);
}

static int task_scope_read(struct pctr_scope *scope, unsigned int cpu,
			   struct pctr_total *totals, struct pctr_why *why)
{
	struct task_scope *owner = scope->state;
	unsigned int elsewhere = 0;

	/* Here the counters are not verified, as they are not by rdpmc; the poll does. */
	local_irq_disable();
	for (unsigned int i = 0; i < owner->count; i++) {
		struct pctr_group *group = owner->groups[i];

		if (is_on(group, smp_processor_id()))
			pctr_group_update(group);
		else if (group)
			/* As in counts_on(). */
			elsewhere += smp_load_acquire(&group->counting);
	}
	local_irq_enable();
	if (elsewhere)
		on_each_cpu_cond(counts_on, read_here, owner, true);

	for (unsigned int i = 0; i < scope->count; i++)
		totals[i] = owner->follower.health;
	for (unsigned int i = 0; i < owner->count; i++)
		if (owner->groups[i] && (cpu == PCTR_EVERY_CPU || cpu == i))
			for_each_member_of(member, owner->groups[i])
				pctr_total_add(&totals[member->index],
					       &member->total);
	return 0;
}

/* The caller is the scope's only task, so no other CPU has a group scheduled in. */
static int task_scope_program(struct pctr_scope *scope, unsigned int index,
			      struct pctr_why *why)
{
	struct task_scope *owner = scope->state;
	struct pctr_group *group;

	if (scope->driver != &pctr_direct_driver)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"only the thread that opened this set could have changed its events");
	local_irq_disable();
	group = group_here(owner);
	if (is_on(group, smp_processor_id()))
		pctr_group_sched_out(group);
	for (unsigned int i = 0; i < owner->count; i++) {
		group = owner->groups[i];
		if (!group)
			continue;
		group->generation = 0;
		for_each_member_of(member, group)
			if (member->index == index)
				*member = (struct pctr_member){
					.what = scope->events[index],
					.index = index
				};
	}
	sync_here(&owner->follower);
	local_irq_enable();
	return 0;
}

static void free_scope(struct task_scope *owner)
{
	for (unsigned int i = 0; i < owner->count; i++)
		pctr_group_free(owner->groups[i]);
	kfree_rcu(owner, rcu);
}

static void task_scope_close(struct pctr_scope *scope)
{
	struct task_scope *owner = scope->state;

	pctr_unfollow(&owner->follower);
	if (scope->driver->put) {
		mutex_lock(&pctr_lock);
		while (owner->count)
			pctr_cpu_leave(owner->groups[--owner->count], NULL);
		pctr_cpu_commit(NULL, NULL);
		mutex_unlock(&pctr_lock);
	}
	free_scope(owner);
}

static const struct pctr_scope_ops task_scope_ops = {
	.run = task_scope_run,
	.read = task_scope_read,
	.program = task_scope_program,
	.close = task_scope_close,
};

static const struct pctr_follower_ops follower_ops = { .has_groups = true,
						       .sync_here = sync_here };

/* Whether the counters may run on, and be read by rdpmc, between a task's turns. */
static bool can_idle(const struct pctr_scope *scope)
{
	bool can = scope->driver != &pctr_direct_driver ||
		   !pctr_first_pmu()->cannot_idle;

	for (unsigned int i = 0; i < scope->count; i++)
		can &= !scope->events[i].needs.paired &&
		       !scope->events[i].event.period;
	return can;
}

static int add_group(struct task_scope *owner, unsigned int cpu)
{
	const struct pctr_scope *scope = owner->follower.scope;
	struct pctr_group *group = pctr_group_create(cpu, scope->count);

	owner->groups[cpu] = group;
	if (!group)
		return -ENOMEM;
	group->driver = scope->driver;
	group->owner = owner;
	group->of_tasks = true;
	group->stops_counters = !can_idle(scope);
	group->page = scope->page;
	for (unsigned int i = 0; i < scope->count; i++)
		if (pctr_counts_on(&scope->events[i].event, pctr_pmu(cpu)) &&
		    pctr_group_add(group, &scope->events[i],
				   pctr_scope_sink(scope, cpu, i)))
			return -ENOMEM;
	return 0;
}

/* Under pctr_lock. Before it follows a task, the caller gets the switch hook. */
int pctr_task_scope_open(struct pctr_scope *scope, struct pctr_why *why)
{
	bool typed = pctr_scope_has_types(scope);
	bool roams = scope->driver == &pctr_direct_driver && scope->thread &&
		     can_idle(scope) && !typed;
	unsigned int cpu, count = roams ? 1 : nr_cpu_ids;
	struct task_scope *owner =
		kzalloc(struct_size(owner, groups, count), GFP_KERNEL_ACCOUNT);
	int err = 0;

	if (!owner)
		return pctr_no_memory(why);
	owner->count = count;
	owner->skips_cpus = scope->only_cpus;
	pctr_follower_init(&owner->follower, scope, &follower_ops);
	if (roams) {
		scope->page = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
		err = scope->page ? add_group(owner, 0) : -ENOMEM;
		owner->roaming = owner->groups[0];
		if (scope->page)
			scope->page->sequence = 1;
	} else {
		for_each_cpu(cpu, scope->only_cpus ?:
					  typed	   ? &pctr_known_cpus :
						     cpu_present_mask)
			if (!scope->rings ||
			    rcu_access_pointer(scope->rings[cpu]))
				err = err ?: add_group(owner, cpu);
	}
	if (err) {
		err = pctr_no_memory(why);
	} else if (scope->driver->get) {
		for (cpu = 0; cpu < count; cpu++)
			if (owner->groups[cpu])
				pctr_cpu_arrive(owner->groups[cpu]);
		err = pctr_cpu_commit(scope->driver, why);
		owner->count = err ? 0 : count;
	}
	if (err) {
		free_scope(owner);
		return err;
	}
	scope->state = owner;
	scope->ops = &task_scope_ops;
	return 0;
}
