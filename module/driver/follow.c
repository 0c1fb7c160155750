// SPDX-License-Identifier: GPL-2.0
/*
 * Which tasks each set watches, through switch, fork, exec and exit.
 *
 * The probes find a task's watches under RCU. Only the switch probe, which has
 * interrupts off, goes on to the set without watches_lock; so once its watches
 * are gone and every CPU has taken a cross-call, a set can be freed.
 */
#include <linux/binfmts.h>
#include <linux/hash.h>
#include <linux/slab.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "driver/taskset.h"

#define HASH_BITS_USED 12
/* How long the probes outstay the last set, for the sake of the next. */
#define LINGER_MS 100

struct watch {
	struct hlist_node in_table;
	struct task_struct *task; /* the watch goes before the task can */
	struct task_set *owner;
	bool awaits_exec;
	struct list_head in_set; /* or among the spare ones */
	struct rcu_head rcu;
};

bool pctr_following;

static struct hlist_head *table;
static DEFINE_RAW_SPINLOCK(watches_lock);

/* The fork probe cannot allocate on PREEMPT_RT, so it takes from these. */
static LIST_HEAD(spare_watches);
static unsigned int spare_count;

/* Taken before the hotplug lock, which registering a probe takes. */
static DEFINE_MUTEX(probes_lock);
static unsigned int probes_users;

static struct hlist_head *bucket_of(const struct task_struct *task)
{
	return &table[hash_ptr(task, HASH_BITS_USED)];
}

#define for_each_watch(watch, of)                                      \
	hlist_for_each_entry_rcu(watch, bucket_of(of), in_table, true) \
		if ((watch)->task == (of))

static __always_inline void enter_lanes(struct direct_cpu *direct,
					struct task_struct *task)
{
	struct watch *watch;

	for_each_watch(watch, task)
		pctr_lane_enter(direct, watch->owner, task,
				!watch->awaits_exec);
}

void pctr_lanes_enter_current(struct direct_cpu *direct)
{
	/* Pairs with register_probes(), for the table. */
	if (smp_load_acquire(&pctr_following))
		enter_lanes(direct, current);
}

/* Acts as if the current task were switched out and in. Interrupts are off. */
void pctr_resync_here(void *unused)
{
	struct direct_cpu *direct = this_direct();

	pctr_lanes_leave(direct);
	pctr_lanes_enter_current(direct);
}

static __always_inline bool about_to_wipe(const struct direct_cpu *direct,
					  const struct task_struct *next)
{
	return !direct->wiped && next->mm &&
	       atomic_read(&next->mm->context.perf_rdpmc_allowed);
}

static noinline void switch_lanes(struct direct_cpu *direct,
				  struct task_struct *next)
{
	if (direct->lanes)
		pctr_lanes_leave(direct);
	if (unlikely(about_to_wipe(direct, next)) && direct->claimed)
		pctr_direct_freeze(direct);
	enter_lanes(direct, next);
}

/* Every switch of the machine pays for this, so it saves no registers. */
static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	struct direct_cpu *direct = this_direct();

	if (direct->lanes || !hlist_empty(bucket_of(next)) ||
	    about_to_wipe(direct, next))
		switch_lanes(direct, next);
}

static unsigned int spares_wanted(void)
{
	return 256 + 32 * num_online_cpus();
}

static bool add_spares(void)
{
	while (READ_ONCE(spare_count) < spares_wanted()) {
		struct watch *watch = kmalloc(sizeof(*watch), GFP_KERNEL);

		if (!watch)
			return false;
		raw_spin_lock_irq(&watches_lock);
		list_add(&watch->in_set, &spare_watches);
		spare_count++;
		raw_spin_unlock_irq(&watches_lock);
	}
	return true;
}

static void refill_spares(struct work_struct *work)
{
	add_spares();
}

static DECLARE_WORK(refill_work, refill_spares);

static void add_watch(struct watch *watch, struct task_set *owner,
		      struct task_struct *task, bool awaits_exec)
{
	lockdep_assert_held(&watches_lock);

	watch->task = task;
	watch->owner = owner;
	watch->awaits_exec = awaits_exec;
	list_add(&watch->in_set, &owner->watches);
	hlist_add_head_rcu(&watch->in_table, bucket_of(task));
}

static void remove_watch(struct watch *watch, struct list_head *removed)
{
	lockdep_assert_held(&watches_lock);

	hlist_del_rcu(&watch->in_table);
	list_move(&watch->in_set, removed);
}

static void free_watches(struct list_head *removed)
{
	struct watch *watch, *next;

	list_for_each_entry_safe(watch, next, removed, in_set)
		kfree_rcu(watch, rcu);
}

static bool is_watched(const struct task_struct *task,
		       const struct task_set *by)
{
	struct watch *watch;
	bool found = false;

	rcu_read_lock();
	for_each_watch(watch, task)
		found |= !by || watch->owner == by;
	rcu_read_unlock();
	return found;
}

/* This comes before the new task can run, and for io_uring's workers too. */
static void on_new_task(void *unused, NEWTASK_ARGS)
{
	struct watch *parent, *child;
	unsigned long flags;

	pctr_grant_not_inherited(task);
	if (!is_watched(current, NULL))
		return;

	raw_spin_lock_irqsave(&watches_lock, flags);
	for_each_watch(parent, current) {
		if (!(parent->owner->set->flags & PCTR_OPEN_INHERIT) ||
		    is_watched(task, parent->owner))
			continue;
		child = list_first_entry_or_null(&spare_watches, struct watch,
						 in_set);
		if (!child) {
			parent->owner->inexact =
				"tasks were made faster than they could be followed";
			continue;
		}
		list_del(&child->in_set);
		spare_count--;
		add_watch(child, parent->owner, task, parent->awaits_exec);
	}
	raw_spin_unlock_irqrestore(&watches_lock, flags);

	if (READ_ONCE(spare_count) < spares_wanted() * 3 / 4)
		queue_work(system_highpri_wq, &refill_work);
}

/* Lets the current task's sets count, or ends them for it. */
static void update_current(bool detach)
{
	struct watch *watch;
	unsigned long flags;
	LIST_HEAD(removed);

	raw_spin_lock_irqsave(&watches_lock, flags);
	for_each_watch(watch, current) {
		watch->awaits_exec = false;
		if (detach)
			remove_watch(watch, &removed);
	}
	raw_spin_unlock(&watches_lock);
	pctr_resync_here(NULL);
	local_irq_restore(flags);
	free_watches(&removed);
}

static void on_exec(void *unused, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *program)
{
	if (is_watched(task, NULL))
		update_current(program->secureexec || !task_is_dumpable(task));
}

static void on_exit(void *unused, PROCESS_EXIT_ARGS)
{
	/* Pairs with pctr_follow_task(): PF_EXITING before the look-up. */
	smp_mb();
	if (is_watched(task, NULL))
		update_current(true);
}

int pctr_follow_task(struct pctr_set *set, struct task_struct *task,
		     struct pctr_why *why)
{
	struct watch *watch = kmalloc(sizeof(*watch), GFP_KERNEL_ACCOUNT);
	LIST_HEAD(removed);
	int err = 0;

	if (!watch)
		return pctr_no_memory(why);

	raw_spin_lock_irq(&watches_lock);
	if (is_watched(task, set->state)) {
		/* It was just born to a thread that is watched. */
		list_add(&watch->in_set, &removed);
	} else {
		add_watch(watch, set->state, task,
			  set->flags & PCTR_OPEN_ON_EXEC);
		/* Pairs with on_exit(): the watch before PF_EXITING. */
		smp_mb();
		if (READ_ONCE(task->flags) & PF_EXITING) {
			remove_watch(watch, &removed);
			err = -ESRCH;
		}
	}
	raw_spin_unlock_irq(&watches_lock);
	free_watches(&removed);
	return err;
}

/* Afterwards no CPU uses @owner. */
void pctr_unfollow(struct task_set *owner)
{
	LIST_HEAD(removed);

	/* One at a time, so that a set of many tasks keeps no interrupt out. */
	raw_spin_lock_irq(&watches_lock);
	while (!list_empty(&owner->watches)) {
		remove_watch(list_first_entry(&owner->watches, struct watch,
					      in_set),
			     &removed);
		raw_spin_unlock_irq(&watches_lock);
		raw_spin_lock_irq(&watches_lock);
	}
	raw_spin_unlock_irq(&watches_lock);
	on_each_cpu(pctr_resync_here, NULL, true);
	free_watches(&removed);
}

/* In this order, so that no watch is made that could miss its task's exit. */
static struct probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint; /* while registered */
} probes[] = {
	{ "sched_process_exit", on_exit },
	{ "sched_process_exec", on_exec },
	{ "task_newtask", on_new_task },
	{ "sched_switch", on_switch },
};

static void find_tracepoint(struct tracepoint *tracepoint, void *argument)
{
	struct probe *probe = argument;

	if (!strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

static void unregister_probes(void)
{
	struct watch *watch, *next;

	WRITE_ONCE(pctr_following, false);
	for (struct probe *probe = probes; probe < probes + ARRAY_SIZE(probes);
	     probe++) {
		if (probe->tracepoint)
			tracepoint_probe_unregister(probe->tracepoint,
						    probe->function, NULL);
		probe->tracepoint = NULL;
	}
	tracepoint_synchronize_unregister();
	/* For those who look at the table from an interrupt. */
	synchronize_rcu();

	cancel_work_sync(&refill_work);
	list_for_each_entry_safe(watch, next, &spare_watches, in_set)
		kfree(watch);
	INIT_LIST_HEAD(&spare_watches);
	spare_count = 0;
	kvfree(table);
	table = NULL;
}

static int register_probes(struct pctr_why *why)
{
	int err = 0;

	check_trace_callback_type_sched_process_exit(on_exit);
	check_trace_callback_type_sched_process_exec(on_exec);
	check_trace_callback_type_task_newtask(on_new_task);
	check_trace_callback_type_sched_switch(on_switch);

	table = kvcalloc(BIT(HASH_BITS_USED), sizeof(*table), GFP_KERNEL);
	if (!table)
		return pctr_no_memory(why);
	for (struct probe *probe = probes;
	     !err && probe < probes + ARRAY_SIZE(probes); probe++) {
		for_each_kernel_tracepoint(find_tracepoint, probe);
		err = probe->tracepoint ?
			      tracepoint_probe_register(probe->tracepoint,
							probe->function, NULL) :
			      -EOPNOTSUPP;
		if (err)
			probe->tracepoint = NULL;
	}
	if (err) {
		unregister_probes();
		return pctr_refuse(
			why, err, "the scheduler's tracepoints cannot be used");
	}
	/* Pairs with pctr_lanes_enter_current(). */
	smp_store_release(&pctr_following, true);
	return 0;
}

static void unregister_when_unused(struct work_struct *work)
{
	mutex_lock(&probes_lock);
	if (table && !probes_users)
		unregister_probes();
	mutex_unlock(&probes_lock);
}

static DECLARE_DELAYED_WORK(unregister_work, unregister_when_unused);

static void start_polling_here(void *unused)
{
	if (this_direct()->claimed)
		pctr_direct_keep_polling(this_direct());
}

int pctr_follow_get(struct pctr_why *why)
{
	int err;

	mutex_lock(&probes_lock);
	err = table ? 0 : register_probes(why);
	if (!err && !add_spares())
		err = pctr_no_memory(why);
	if (!err && !probes_users++)
		on_each_cpu(start_polling_here, NULL, true);
	if (err)
		schedule_delayed_work(&unregister_work, 0);
	mutex_unlock(&probes_lock);
	return err;
}

static void stop_idling_here(void *unused)
{
	pctr_direct_stop_idling(this_direct(), PCTR_ALL_SLOTS);
}

/* Unregistering waits for RCU, which the closer of a set should not have to. */
void pctr_follow_put(void)
{
	mutex_lock(&probes_lock);
	if (!--probes_users) {
		on_each_cpu(stop_idling_here, NULL, true);
		schedule_delayed_work(&unregister_work,
				      msecs_to_jiffies(LINGER_MS));
	}
	mutex_unlock(&probes_lock);
}

void pctr_follow_exit(void)
{
	cancel_delayed_work_sync(&unregister_work);
	unregister_when_unused(NULL);
}
