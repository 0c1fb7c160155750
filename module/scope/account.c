// SPDX-License-Identifier: GPL-2.0
/*
 * Each CPU has a list of open balances: those of the accounts that its current
 * task is in. When a task of other accounts comes, what the slots have counted
 * since the last charge goes to all on the list, and the list is made again.
 * So an account takes no counter, and a switch does not depend on their number.
 */
#include <linux/hashtable.h>
#include <linux/slab.h>
#include <trace/events/sched.h>

#include "compat/cgroup.h"
#include "scope/account.h"
#include "scope/follow.h"

/* Restarting a slot clears it in every account, with interrupts off. */
#define MAX_ACCOUNTS 4096

/* An account on one CPU. */
struct balance {
	struct hlist_node in_till;
	u64 value[PCTR_COUNTERS];
};

struct pctr_account {
	struct balance __percpu *balance;
	struct list_head list;
	/* It has one of these two. */
	struct cgroup *cgroup;
	struct process *process;
	struct hlist_node by_cgroup;
};

struct process {
	struct pctr_account *account;
	struct pctr_scope scope;
	struct pctr_follower follower;
};

/* What a CPU is charging. It changes there, with interrupts off. */
struct till {
	struct hlist_head open;
	u64 cgroup_id; /* the list suits any task of this cgroup; or 0 */
	u64 charged[PCTR_COUNTERS]; /* each slot's total at the last charge */
};

static DEFINE_PER_CPU(struct till, tills);

/* Taken before the hotplug lock. These change under it and pctr_lock. */
static DEFINE_MUTEX(accounts_lock);
static DEFINE_HASHTABLE(cgroup_accounts, ilog2(MAX_ACCOUNTS));
static LIST_HEAD(accounts);
static unsigned int account_count;

#define for_each_named_group(group)                                        \
	hlist_for_each_entry(group,                                        \
			     &this_cpu_ptr(&pctr_contexts)->groups[false], \
			     in_context)                                   \
		if ((group)->slot != PCTR_NO_SLOT)

static __always_inline void charge(struct till *till,
				   const struct pctr_group *group)
{
	u64 total = group->member->total.value;
	u64 events = total - till->charged[group->slot];
	struct balance *balance;

	till->charged[group->slot] = total;
	hlist_for_each_entry(balance, &till->open, in_till)
		WRITE_ONCE(balance->value[group->slot],
			   balance->value[group->slot] + events);
}

/* For a group that has just been scheduled out. */
void pctr_accounts_charge_group(const struct pctr_group *group)
{
	if (group->slot != PCTR_NO_SLOT)
		charge(this_cpu_ptr(&tills), group);
}

/* Charges as far as the slots have been read. */
void pctr_accounts_charge(void)
{
	struct till *till = this_cpu_ptr(&tills);
	struct pctr_group *group;

	if (hlist_empty(&till->open))
		return;
	for_each_named_group(group)
		charge(till, group);
}

static void read_and_charge(struct till *till)
{
	struct pctr_group *group;

	for_each_named_group(group) {
		pctr_group_update(group);
		charge(till, group);
	}
}

static const struct pctr_follower_ops process_ops = {
	.sync_here = pctr_accounts_sync
};

static void find_accounts(struct till *till, struct task_struct *task,
			  struct hlist_head *found)
{
	struct cgroup *cgroup = task_dfl_cgroup(task);
	struct pctr_account *account;
	struct pctr_watch *watch;

	till->cgroup_id = cgroup_id(cgroup);
	for (; cgroup; cgroup = cgroup_parent(cgroup))
		hash_for_each_possible_rcu(cgroup_accounts, account, by_cgroup,
					   (unsigned long)cgroup, true)
			if (account->cgroup == cgroup)
				hlist_add_head(
					&this_cpu_ptr(account->balance)->in_till,
					found);
	for_each_watch(watch, task) {
		if (watch->follower->ops != &process_ops)
			continue;
		account =
			container_of(watch->follower, struct process, follower)
				->account;
		hlist_add_head(&this_cpu_ptr(account->balance)->in_till, found);
		till->cgroup_id = 0;
	}
}

static void change_to(struct task_struct *task)
{
	struct till *till = this_cpu_ptr(&tills);
	bool was_charging = !hlist_empty(&till->open);
	HLIST_HEAD(found);

	if (was_charging)
		read_and_charge(till);
	INIT_HLIST_HEAD(&till->open);
	till->cgroup_id = 0;
	/* A CPU that is down would not hear that an account has gone. */
	if (this_cpu_read(pctr_contexts.frozen) & PCTR_CPU_IS_DOWN)
		return;
	find_accounts(till, task, &found);
	/* What was counted up to here is nobody's. */
	if (!was_charging && !hlist_empty(&found))
		read_and_charge(till);
	hlist_move_list(&found, &till->open);
}

/* The accounts of the current task, or the CPU's state, may have changed. */
void pctr_accounts_sync(void *unused)
{
	change_to(current);
}

static void on_switch(void *unused, SWITCH_ARGS)
{
	if (this_cpu_ptr(&tills)->cgroup_id !=
		    cgroup_id(task_dfl_cgroup(next)) ||
	    !hlist_empty(pctr_watch_bucket(next)))
		change_to(next);
}

bool pctr_accounts_exist(void)
{
	return READ_ONCE(account_count);
}

static struct pctr_probe switch_probe = { "sched_switch", on_switch };

static int add_account(struct pctr_account *account, struct pctr_why *why)
{
	int err;

	check_trace_callback_type_sched_switch(on_switch);

	account->balance = alloc_percpu(struct balance);
	if (!account->balance)
		return pctr_no_memory(why);
	mutex_lock(&accounts_lock);
	if (account_count == MAX_ACCOUNTS)
		err = pctr_refuse(why, -ENOSPC,
				  "there can be at most %u scopes",
				  MAX_ACCOUNTS);
	else
		err = account_count ? 0 :
				      pctr_probe_register(&switch_probe, why);
	if (!err) {
		mutex_lock(&pctr_lock);
		account_count++;
		list_add_tail(&account->list, &accounts);
		if (account->cgroup) {
			hash_add_rcu(cgroup_accounts, &account->by_cgroup,
				     (unsigned long)account->cgroup);
			on_each_cpu(pctr_accounts_sync, NULL, true);
		}
		mutex_unlock(&pctr_lock);
	}
	mutex_unlock(&accounts_lock);
	return err;
}

/* Also takes apart one that was only partly made. */
void pctr_account_destroy(struct pctr_account *account)
{
	if (account->process)
		pctr_unfollow(&account->process->follower);
	if (!list_empty(&account->list)) {
		mutex_lock(&accounts_lock);
		mutex_lock(&pctr_lock);
		account_count--;
		list_del(&account->list);
		hash_del_rcu(&account->by_cgroup);
		/* The table is read with interrupts off, so this waits for readers. */
		on_each_cpu(pctr_accounts_sync, NULL, true);
		mutex_unlock(&pctr_lock);
		if (!account_count)
			pctr_probe_unregister(&switch_probe);
		mutex_unlock(&accounts_lock);
	}
	kfree(account->process);
	free_percpu(account->balance);
	kfree(account);
}

static struct pctr_account *finish(struct pctr_account *account, int err)
{
	if (!err)
		return account;
	if (account)
		pctr_account_destroy(account);
	return ERR_PTR(err);
}

static struct pctr_account *create_account(void)
{
	struct pctr_account *account = kzalloc(sizeof(*account), GFP_KERNEL);

	if (account)
		INIT_LIST_HEAD(&account->list);
	return account;
}

/* The caller keeps its reference to @cgroup for as long as the account lasts. */
struct pctr_account *pctr_account_of_cgroup(struct cgroup *cgroup,
					    struct pctr_why *why)
{
	struct pctr_account *account = create_account();

	if (!account)
		return ERR_PTR(pctr_no_memory(why));
	account->cgroup = cgroup;
	return finish(account, add_account(account, why));
}

static int follow_process(struct pctr_account *account,
			  struct task_struct *task, struct pctr_why *why)
{
	struct process *process = kzalloc(sizeof(*process), GFP_KERNEL);

	if (!process)
		return pctr_no_memory(why);
	account->process = process;
	process->account = account;

	process->scope.flags = PCTR_OPEN_THREADS | PCTR_OPEN_INHERIT;
	process->scope.privileged = true;
	pctr_follower_init(&process->follower, &process->scope, &process_ops);
	process->follower.running = true;
	return add_account(account, why) ?:
		       pctr_follow(&process->follower, task, why);
}

/* With its threads and later children. The caller must be an administrator. */
struct pctr_account *pctr_account_of_process(struct pid *pid,
					     struct pctr_why *why)
{
	struct task_struct *task = get_pid_task(pid, PIDTYPE_TGID);
	struct pctr_account *account;
	int err;

	if (!task)
		return ERR_PTR(
			pctr_refuse(why, -ESRCH, "the process has exited"));
	account = create_account();
	err = account ? follow_process(account, task, why) :
			pctr_no_memory(why);
	put_task_struct(task);
	return finish(account, err);
}

bool pctr_account_has_ended(const struct pctr_account *account)
{
	if (account->process)
		return list_empty(&account->process->follower.watches);
	return cgroup_was_removed(account->cgroup);
}

/* Why a task's events are missing from it, or NULL. */
const char *pctr_account_lost(const struct pctr_account *account)
{
	return account->process ?
		       READ_ONCE(account->process->follower.health.inexact) :
		       NULL;
}

/* Gives a sum for each of @slots, up to each CPU's last charge; for those in @blank, 0. */
void pctr_account_sum(const struct pctr_account *account, unsigned long slots,
		      unsigned long blank, u64 *sums)
{
	unsigned int cpu, slot;

	memset(sums, 0, hweight_long(slots) * sizeof(*sums));
	for_each_cpu(cpu, &pctr_known_cpus) {
		const u64 *value = per_cpu_ptr(account->balance, cpu)->value;
		u64 *sum = sums;

		for_each_slot(slot, slots)
			*sum++ += blank & BIT(slot) ?
					  0 :
					  pctr_load_count(&value[slot]);
	}
}

static void zero(unsigned int cpu, unsigned int slot)
{
	struct pctr_account *account;

	list_for_each_entry(account, &accounts, list)
		per_cpu_ptr(account->balance, cpu)->value[slot] = 0;
}

/* @group is scheduled out, and its slot will start again from 0. */
void pctr_accounts_forget(const struct pctr_group *group)
{
	if (group->slot == PCTR_NO_SLOT)
		return;
	per_cpu(tills, group->cpu).charged[group->slot] = 0;
	zero(group->cpu, group->slot);
}

static void zero_here(void *slot)
{
	read_and_charge(this_cpu_ptr(&tills));
	zero(smp_processor_id(), *(unsigned int *)slot);
}

/* Starts the accounts' part of a slot again, while the slot counts on. */
void pctr_accounts_zero(const struct cpumask *cpus, unsigned int slot)
{
	unsigned int cpu;

	if (!account_count)
		return;
	for_each_cpu(cpu, cpus)
		if (!cpumask_test_cpu(cpu, &pctr_live_cpus))
			zero(cpu, slot);
	on_each_cpu_mask(cpus, zero_here, &slot, true);
}
