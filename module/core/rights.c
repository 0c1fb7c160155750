// SPDX-License-Identifier: GPL-2.0
/* Who may count what, and how much of the machine one user's sets may take. */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/security.h>

#include "compat/procfs.h"
#include "core/set.h"

#define MAX_SETS_PER_USER 1024

static DEFINE_MUTEX(charges_lock);
static LIST_HEAD(charges);

/* As perfmon_capable(), for a caller who may well lack it: nothing is audited. */
bool pctr_has_perfmon(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
	       ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

int pctr_may_use_cpus(struct pctr_why *why)
{
	if (perfmon_capable())
		return 0;
	return pctr_refuse(why, -EPERM,
			   "measuring whole CPUs needs CAP_PERFMON");
}

int pctr_may_count(const struct pctr_event *event, struct pctr_why *why)
{
	if ((event->flags & PCTR_ANY_THREAD) && !perfmon_capable())
		return pctr_refuse(
			why, -EACCES,
			"counting the other hyper-thread needs CAP_PERFMON");
	if (!(event->flags & PCTR_OS))
		return 0;
	if (!perfmon_capable())
		return pctr_refuse(why, -EPERM,
				   "counting in kernel mode needs CAP_PERFMON");
	if (event->period && security_locked_down(LOCKDOWN_PERF))
		return pctr_refuse(why, -EPERM,
				   "lockdown forbids sampling in kernel mode");
	return 0;
}

/* As for perf's rings: an allowance for each CPU, and then RLIMIT_MEMLOCK. */
static unsigned long lockable_pages(void)
{
	unsigned long kb = max(pctr_kernel_sysctl("perf_event_mlock_kb"), 0);

	return kb / (PAGE_SIZE / 1024) * num_present_cpus() +
	       (rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT);
}

/* Counts a set, and its rings, against the caller's limits. */
int pctr_charge(struct pctr_charge *charge, unsigned long ring_pages,
		struct pctr_why *why)
{
	struct user_struct *user = current_user();
	bool any_number = pctr_has_perfmon();
	unsigned long limit = 0, sets = 0;
	struct pctr_charge *other;
	int err = 0;

	if (ring_pages && !ns_capable_noaudit(&init_user_ns, CAP_IPC_LOCK)) {
		charge->pages = ring_pages;
		limit = lockable_pages();
	}
	if (any_number && !charge->pages)
		return 0;

	mutex_lock(&charges_lock);
	list_for_each_entry(other, &charges, list)
		sets += other->cred->user == user;
	if (sets >= MAX_SETS_PER_USER && !any_number) {
		err = pctr_refuse(
			why, -EDQUOT,
			"without CAP_PERFMON, a user can have at most %u sets",
			MAX_SETS_PER_USER);
	} else if (charge->pages &&
		   atomic_long_read(&user->locked_vm) + charge->pages > limit) {
		err = pctr_refuse(
			why, -EDQUOT,
			"%lu KiB of rings would pass your limit of %lu KiB, which is kernel.perf_event_mlock_kb for each CPU plus ulimit -l",
			ring_pages * (PAGE_SIZE / 1024),
			limit * (PAGE_SIZE / 1024));
	} else {
		atomic_long_add(charge->pages, &user->locked_vm);
		charge->cred = get_current_cred();
		list_add(&charge->list, &charges);
	}
	mutex_unlock(&charges_lock);
	return err;
}

void pctr_uncharge(struct pctr_charge *charge)
{
	if (!charge->cred)
		return;
	mutex_lock(&charges_lock);
	list_del(&charge->list);
	mutex_unlock(&charges_lock);
	atomic_long_sub(charge->pages, &charge->cred->user->locked_vm);
	put_cred(charge->cred);
}
