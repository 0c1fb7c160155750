// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a watch for each task that each follower follows. The probes on fork,
 * exec and exit stay for as long as the module does: they cost a look-up, and
 * registering one interrupts every CPU.
 */
#include <linux/binfmts.h>
#include <linux/slab.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "compat/procfs.h"
#include "scope/follow.h"

/* Each costs a switch and a fork of the task some work, and its children memory. */
#define MAX_WATCHES_PER_TASK 64
/* On PREEMPT_RT a probe cannot allocate, and takes from this many spares. */
#define SPARES (IS_ENABLED(CONFIG_PREEMPT_RT) ? 4096 : 0)

struct hlist_head pctr_watches[1 << PCTR_WATCH_HASH_BITS];
unsigned int pctr_cgroup_watches;

static DEFINE_RAW_SPINLOCK(watches_lock);
static struct pctr_watch *spares;
static unsigned int spare_count;

static void push(struct pctr_watch **stack, struct pctr_watch *watch)
{
	watch->next = *stack;
	*stack = watch;
}

static struct pctr_watch *pop(struct pctr_watch **stack)
{
	struct pctr_watch *watch = *stack;

	if (watch)
		*stack = watch->next;
	return watch;
}

static void free_watches(struct pctr_watch **stack)
{
	struct pctr_watch *watch;

	while ((watch = pop(stack)))
		kfree_rcu(watch, rcu);
}

static void add_spares(struct work_struct *work)
{
	struct pctr_watch *watch;

	while (READ_ONCE(spare_count) + 1 <= SPARES &&
	       (watch = kmalloc(sizeof(*watch), GFP_KERNEL))) {
		raw_spin_lock_irq(&watches_lock);
		push(&spares, watch);
		spare_count++;
		raw_spin_unlock_irq(&watches_lock);
	}
}

static DECLARE_WORK(spares_work, add_spares);

static struct pctr_watch *allocate_in_probe(void)
{
	struct pctr_watch *watch;
	unsigned long flags;

	if (!SPARES)
		return kmalloc(sizeof(*watch),
			       GFP_ATOMIC | __GFP_ACCOUNT | __GFP_NOWARN);
	raw_spin_lock_irqsave(&watches_lock, flags);
	watch = pop(&spares);
	spare_count -= !!watch;
	raw_spin_unlock_irqrestore(&watches_lock, flags);
	/* Unbound, since a real-time parent may keep this CPU to itself. */
	queue_work(system_dfl_wq, &spares_work);
	return watch;
}

/* How many watches @task has: of @follower, or for NULL of anyone. */
static unsigned int count_watches(const struct task_struct *task,
				  const struct pctr_follower *follower)
{
	struct pctr_watch *watch;
	unsigned int count = 0;

	rcu_read_lock();
	for_each_watch(watch, task)
		count += !follower || watch->follower == follower;
	rcu_read_unlock();
	return count;
}

static bool follows_cgroups(const struct pctr_follower *follower)
{
	return follower->scope->flags & PCTR_OPEN_CGROUP;
}

static void add_watch(struct pctr_watch *watch, struct pctr_follower *follower,
		      void *subject, bool awaits_exec, bool equipped)
{
	lockdep_assert_held(&watches_lock);

	pctr_cgroup_watches += follows_cgroups(follower);
	watch->subject = subject;
	watch->follower = follower;
	watch->has_groups = follower->ops->has_groups;
	watch->awaits_exec = awaits_exec;
	list_add_rcu(&watch->in_follower,
		     equipped ? &follower->watches : &follower->unequipped);
	hlist_add_head_rcu(&watch->in_table, pctr_watch_bucket(subject));
}

static void remove_watch(struct pctr_watch *watch, struct pctr_watch **removed)
{
	lockdep_assert_held(&watches_lock);

	hlist_del_rcu(&watch->in_table);
	list_del_rcu(&watch->in_follower);
	push(removed, watch);
	if (follows_cgroups(watch->follower)) {
		pctr_cgroup_watches--;
		cgroup_put(watch->cgroup);
	}
}

static void inherit(const struct pctr_watch *parent, struct pctr_watch *watch,
		    struct task_struct *child)
{
	struct pctr_follower *follower = parent->follower;
	bool equipped = !follower->ops->inherited ||
			follower->ops->inherited(follower, child);

	if (!watch) {
		pctr_total_spoil(&follower->health,
				 "there was no memory to follow a new task");
		return;
	}
	/* Perf copied the parent's events before they were all there. */
	if (!equipped && follower->equipped)
		pctr_total_spoil(
			&follower->health,
			"a task was being born as counting began; try again");
	watch->part = parent->part;
	add_watch(watch, follower, child, parent->awaits_exec, equipped);
}

/* This comes before the new task can run, and for io_uring's workers too. */
static void on_new_task(void *unused, NEWTASK_ARGS)
{
	struct pctr_watch *stock = NULL, *watch;
	unsigned int wanted, stocked = 0;
	unsigned long flags;
	bool known;

	pctr_grant_not_inherited(task);
	/* Pairs with follow_threads(): the thread list before the look-up. */
	smp_mb();
	wanted = count_watches(current, NULL);
	if (!wanted)
		return;
	for (;;) {
		for (; stocked < wanted; stocked++) {
			watch = allocate_in_probe();
			if (watch)
				push(&stock, watch);
		}
		raw_spin_lock_irqsave(&watches_lock, flags);
		wanted = count_watches(current, NULL);
		if (wanted <= stocked)
			break;
		raw_spin_unlock_irqrestore(&watches_lock, flags);
	}

	/* An attach may have found a new thread already. */
	known = count_watches(task, NULL);
	for_each_watch(watch, current)
		if ((watch->follower->scope->flags & PCTR_OPEN_INHERIT) &&
		    !(known && count_watches(task, watch->follower)))
			inherit(watch, pop(&stock), task);
	raw_spin_unlock_irqrestore(&watches_lock, flags);
	free_watches(&stock);
}

/* Why @follower cannot go on after the exec of @program, or NULL. */
static const char *lost_at_exec(const struct pctr_follower *follower,
				const struct linux_binprm *program)
{
	bool dumpable = task_is_dumpable(current);

	/* Perf has taken its events off the task, whoever owns them. */
	if (follower->ops->equip && !dumpable)
		return "a set-id or unreadable program was run, which perf does not count; root can with the direct driver";
	if (!follower->ops->equip && !follower->scope->privileged &&
	    (program->secureexec || !dumpable))
		return "a set-id or unreadable program was run, and counting that needs CAP_PERFMON";
	return NULL;
}

/* At the exec of @program, or for NULL at the exit. */
static void update_current(const struct linux_binprm *program)
{
	struct pctr_watch *watch, *removed = NULL;
	unsigned long flags;

	if (!count_watches(current, NULL))
		return;
	raw_spin_lock_irqsave(&watches_lock, flags);
	for_each_watch(watch, current) {
		struct pctr_follower *follower = watch->follower;
		const char *lost = NULL;

		if (program)
			lost = lost_at_exec(follower, program);
		else if (follower->ops->lost_at_exit)
			lost = follower->ops->lost_at_exit(follower);
		watch->awaits_exec = false;
		pctr_total_spoil(&follower->health, lost);
		if (lost || !program)
			remove_watch(watch, &removed);
		if (follower->ops->sync_here)
			follower->ops->sync_here(follower);
	}
	raw_spin_unlock_irqrestore(&watches_lock, flags);
	free_watches(&removed);
}

static void on_exec(void *unused, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *program)
{
	update_current(program);
}

static void on_exit(void *unused, PROCESS_EXIT_ARGS)
{
	/* Pairs with follow_one(): PF_EXITING before the look-up. */
	smp_mb();
	update_current(NULL);
}

static int check_rights(const struct pctr_follower *follower,
			struct task_struct *task, struct pctr_why *why)
{
	if (follower->scope->privileged)
		return 0;
	if (count_watches(task, NULL) >= MAX_WATCHES_PER_TASK)
		return pctr_refuse(
			why, -EDQUOT,
			"without CAP_PERFMON, a task can be in at most %u sets",
			MAX_WATCHES_PER_TASK);
	if (same_thread_group(task, current) || pctr_may_ptrace(task))
		return 0;
	if (READ_ONCE(task->flags) & PF_EXITING)
		return -ESRCH;
	return pctr_refuse(
		why, -EPERM,
		"task %d is not yours; measuring it needs CAP_PERFMON",
		task_pid_vnr(task));
}

/* Returns -ESRCH, without a reason, for a task that has exited. */
static int follow_one(struct pctr_follower *follower, struct task_struct *task,
		      struct pctr_why *why)
{
	struct rw_semaphore *exec_lock = &task->signal->exec_update_lock;
	u64 exec_id = READ_ONCE(task->self_exec_id);
	int err = check_rights(follower, task, why);
	struct pctr_watch *watch, *unused = NULL;

	if (err)
		return err;
	watch = kmalloc(sizeof(*watch), GFP_KERNEL_ACCOUNT);
	if (!watch)
		return pctr_no_memory(why);
	if (down_read_killable(exec_lock)) {
		kfree(watch);
		return pctr_refuse(why, -EINTR, "killed");
	}
	raw_spin_lock_irq(&watches_lock);
	/* An exec must not raise its privilege between the check and the watch. */
	if (!follower->scope->privileged && exec_id != task->self_exec_id)
		err = pctr_refuse(
			why, -EAGAIN,
			"the task ran a new program meanwhile; try again");
	if (err || count_watches(task, follower)) {
		push(&unused, watch);
	} else {
		watch->part = follower->parts;
		add_watch(watch, follower, task,
			  follower->scope->flags & PCTR_OPEN_ON_EXEC,
			  !follower->ops->equip);
		/* Pairs with on_exit() and on_new_task(): the watch before the looks. */
		smp_mb();
		if (READ_ONCE(task->flags) & PF_EXITING) {
			remove_watch(watch, &unused);
			err = -ESRCH;
		}
	}
	raw_spin_unlock_irq(&watches_lock);
	up_read(exec_lock);
	free_watches(&unused);
	return err;
}

/* Takes references to up to @room of the live threads that have no watch. */
static unsigned int find_threads(struct pctr_follower *follower,
				 struct task_struct *task,
				 struct task_struct **threads,
				 unsigned int room)
{
	struct task_struct *thread;
	unsigned int count = 0;

	rcu_read_lock();
	for_each_thread(task, thread)
		if (count < room && !(READ_ONCE(thread->flags) & PF_EXITING) &&
		    !count_watches(thread, follower))
			threads[count++] = get_task_struct(thread);
	rcu_read_unlock();
	return count;
}

/*
 * A new thread is either in the list before its parent has a watch, and is found
 * by the next pass, or inherits that watch.
 */
static int follow_threads(struct pctr_follower *follower,
			  struct task_struct *task, struct pctr_why *why)
{
	unsigned int room = get_nr_threads(task) + 8, count, followed = 0;
	struct task_struct **threads =
		kvcalloc(room, sizeof(*threads), GFP_KERNEL_ACCOUNT);
	int err = threads ? 0 : pctr_no_memory(why);

	while (!err && (count = find_threads(follower, task, threads, room))) {
		for (unsigned int i = 0; i < count; i++) {
			err = err ?: follow_one(follower, threads[i], why);
			followed += !err;
			err = err == -ESRCH ? 0 : err;
			put_task_struct(threads[i]);
		}
		if (!(follower->scope->flags & PCTR_OPEN_INHERIT) &&
		    count < room)
			break;
	}
	kvfree(threads);
	if (err && followed)
		pctr_total_spoil(&follower->health,
				 "a process was only partly attached");
	return err ?: followed || count_watches(task, follower) ? 0 : -ESRCH;
}

static int equip(struct pctr_follower *follower, struct task_struct *task,
		 u32 part, struct pctr_why *why)
{
	struct rw_semaphore *exec_lock = &task->signal->exec_update_lock;
	int err = 0;

	if (down_read_killable(exec_lock))
		return pctr_refuse(why, -EINTR, "killed");
	/* The probe on exec may not have heard yet that it raised its privilege. */
	if (follower->scope->privileged || same_thread_group(task, current) ||
	    task_is_dumpable(task))
		err = follower->ops->equip(follower, task, part, why);
	else if (!(READ_ONCE(task->flags) & PF_EXITING))
		err = pctr_refuse(why, -EPERM, "task %d is yours no longer",
				  task_pid_vnr(task));
	up_read(exec_lock);
	return err == -ESRCH ? 0 : err;
}

/*
 * Gives perf's events to each task that lacks them. If the follower will be
 * @running, one that turns up without them after this makes it inexact.
 */
int pctr_follower_equip(struct pctr_follower *follower, bool running,
			struct pctr_why *why)
{
	struct pctr_watch *watch;
	int err = 0;

	raw_spin_lock_irq(&watches_lock);
	follower->equipped = false;
	while (!err && (watch = list_first_entry_or_null(&follower->unequipped,
							 struct pctr_watch,
							 in_follower))) {
		struct task_struct *task = get_task_struct(watch->task);
		u32 part = watch->part;

		list_move(&watch->in_follower, &follower->watches);
		raw_spin_unlock_irq(&watches_lock);
		err = equip(follower, task, part, why);
		put_task_struct(task);
		raw_spin_lock_irq(&watches_lock);
	}
	follower->equipped = running;
	raw_spin_unlock_irq(&watches_lock);
	if (err)
		pctr_total_spoil(&follower->health,
				 "a task could not be given its events");
	return err;
}

/* Adds the CPUs where @watch's tasks may be running to its follower's. */
static void note_cpus(const struct pctr_watch *watch)
{
	struct pctr_follower *follower = watch->follower;

	if (follows_cgroups(follower))
		cpumask_copy(&follower->cpus,
			     follower->scope->only_cpus ?: cpu_possible_mask);
	else if (pctr_may_be_running(watch->task))
		__cpumask_set_cpu(task_cpu(watch->task), &follower->cpus);
}

/* Calls sync_here() wherever a followed task runs, and on no other CPU. */
void pctr_follower_sync(struct pctr_follower *follower)
{
	struct pctr_watch *watch;

	lockdep_assert_held(&follower->lock);

	/* Pairs with the scheduler's barrier: a task that is not seen sees the change. */
	smp_mb();
	rcu_read_lock();
	list_for_each_entry_rcu(watch, &follower->watches, in_follower)
		note_cpus(watch);
	rcu_read_unlock();
	on_each_cpu_mask(&follower->cpus, follower->ops->sync_here, follower,
			 true);
	cpumask_clear(&follower->cpus);
}

/* Follows @task, and with PCTR_OPEN_THREADS its threads, if the caller may. */
int pctr_follow(struct pctr_follower *follower, struct task_struct *task,
		struct pctr_why *why)
{
	int err;

	if (!IS_ENABLED(CONFIG_TRACEPOINTS))
		return pctr_refuse(why, -ENOPKG, PCTR_NO_TRACEPOINTS);
	add_spares(NULL);
	mutex_lock(&follower->lock);
	WRITE_ONCE(follower->equipped, false);
	err = follower->scope->flags & PCTR_OPEN_THREADS ?
		      follow_threads(follower, task, why) :
		      follow_one(follower, task, why);
	if (follower->ops->equip)
		err = pctr_follower_equip(follower, follower->running, why) ?:
									      err;
	else if (follower->running)
		pctr_follower_sync(follower);
	follower->parts += !err;
	mutex_unlock(&follower->lock);
	return err == -ESRCH ? pctr_refuse(why, err, "the task has exited") :
			       err;
}

/* Follows whichever tasks are in the cgroup that @fd is open on, or below it. */
int pctr_follow_cgroup(struct pctr_follower *follower, int fd,
		       struct pctr_why *why)
{
	struct cgroup *cgroup = cgroup_get_from_fd(fd);
	struct pctr_watch *watch;

	if (IS_ERR(cgroup))
		return pctr_refuse(why, PTR_ERR(cgroup), PCTR_NO_CGROUP);
	watch = kmalloc(sizeof(*watch), GFP_KERNEL_ACCOUNT);
	if (!watch) {
		cgroup_put(cgroup);
		return pctr_no_memory(why);
	}
	mutex_lock(&follower->lock);
	raw_spin_lock_irq(&watches_lock);
	add_watch(watch, follower, cgroup, false, true);
	raw_spin_unlock_irq(&watches_lock);
	if (follower->running)
		pctr_follower_sync(follower);
	mutex_unlock(&follower->lock);
	return 0;
}

/* Afterwards no CPU counts for @follower. One that never did may look at it, under RCU. */
void pctr_unfollow(struct pctr_follower *follower)
{
	struct pctr_watch *watch, *removed = NULL;

	/* One at a time, so that a set of many tasks keeps no interrupt out. */
	do {
		raw_spin_lock_irq(&watches_lock);
		list_splice_init(&follower->unequipped, &follower->watches);
		watch = list_first_entry_or_null(
			&follower->watches, struct pctr_watch, in_follower);
		if (watch) {
			/* Without its watch the task may exit, and RCU keeps it. */
			rcu_read_lock();
			remove_watch(watch, &removed);
			/* As in pctr_follower_sync(). */
			smp_mb();
			note_cpus(watch);
			rcu_read_unlock();
		}
		raw_spin_unlock_irq(&watches_lock);
	} while (watch);
	/* This also waits for a switch that found one of the watches. */
	if (follower->ops->sync_here)
		on_each_cpu_mask(&follower->cpus, follower->ops->sync_here,
				 follower, true);
	free_watches(&removed);
}

void pctr_follower_init(struct pctr_follower *follower,
			struct pctr_scope *scope,
			const struct pctr_follower_ops *ops)
{
	follower->ops = ops;
	follower->scope = scope;
	follower->running = scope->flags & PCTR_OPEN_ON_EXEC;
	mutex_init(&follower->lock);
	INIT_LIST_HEAD(&follower->watches);
	INIT_LIST_HEAD(&follower->unequipped);
	scope->follower = follower;
}

static struct pctr_probe probes[] = {
	{ "sched_process_exit", on_exit },
	{ "sched_process_exec", on_exec },
	{ "task_newtask", on_new_task },
};

int pctr_follow_init(void)
{
	struct pctr_why why;
	int err = 0;

	check_trace_callback_type_sched_process_exit(on_exit);
	check_trace_callback_type_sched_process_exec(on_exec);
	check_trace_callback_type_task_newtask(on_new_task);

	if (!IS_ENABLED(CONFIG_TRACEPOINTS))
		return 0;
	for (unsigned int i = 0; i < ARRAY_SIZE(probes) && !err; i++)
		err = pctr_probe_register(&probes[i], &why);
	if (err)
		pctr_follow_exit();
	return err;
}

void pctr_follow_exit(void)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(probes); i++)
		pctr_probe_unregister(&probes[i]);
	tracepoint_synchronize_unregister();
	cancel_work_sync(&spares_work);
	while (spares)
		kfree(pop(&spares));
}
