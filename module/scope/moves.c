// SPDX-License-Identifier: GPL-2.0
/*
 * A task that is moved to another cgroup as it runs may not switch for long, so
 * its CPU is told. From its first use the probe stays until the module goes.
 */
#include "scope/account.h"
#include "scope/follow.h"

static DEFINE_PER_CPU(call_single_data_t, calls);
static DEFINE_MUTEX(probe_lock); /* taken before the hotplug lock */

static void sync_here(void *unused)
{
	pctr_accounts_sync(NULL);
	pctr_task_scopes_sync();
}

static void tell_cpu_of(struct task_struct *task)
{
	unsigned int cpu;

	if (!pctr_may_be_running(task))
		return;
	/* If this is refused as busy, the call has yet to be made. */
	cpu = task_cpu(task);
	smp_call_function_single_async(cpu, per_cpu_ptr(&calls, cpu));
}

/* This cannot wait. */
static void on_move(void *unused, struct cgroup *to, const char *path,
		    struct task_struct *task, bool with_threads)
{
	struct task_struct *thread;

	/* Pairs with the scheduler's barrier: a task that is not seen sees the move. */
	smp_mb();
	if (!pctr_accounts_exist() && !READ_ONCE(pctr_cgroup_watches))
		return;
	rcu_read_lock();
	if (with_threads) {
		for_each_thread(task, thread)
			tell_cpu_of(thread);
	} else {
		tell_cpu_of(task);
	}
	rcu_read_unlock();
}

static struct pctr_probe probe = { "cgroup_attach_task", on_move };

int pctr_moves_watch(struct pctr_why *why)
{
	int err;

	check_trace_callback_type_cgroup_attach_task(on_move);

	if (!IS_ENABLED(CONFIG_CGROUPS))
		return pctr_refuse(why, -ENOPKG, PCTR_NO_CGROUP);
	mutex_lock(&probe_lock);
	err = pctr_probe_register(&probe, why);
	mutex_unlock(&probe_lock);
	return err;
}

int pctr_moves_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(calls, cpu).func = sync_here;
	return 0;
}

/* Waits for the probe, and for the calls that it made. */
void pctr_moves_exit(void)
{
	pctr_probe_unregister(&probe);
	tracepoint_synchronize_unregister();
	kick_all_cpus_sync();
}
