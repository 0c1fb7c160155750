// SPDX-License-Identifier: GPL-2.0
/* Opens and closes sets: their rings, their driver and their kind of scope. */
#include <linux/log2.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "core/set.h"
#include "scope/follow.h"

#define TASK_FLAGS (PCTR_OPEN_THREADS | PCTR_OPEN_INHERIT | PCTR_OPEN_ON_EXEC)

static int create_rings(struct pctr_set *set, unsigned int kb, u32 flags,
			struct pctr_why *why)
{
	u32 spare = flags & PCTR_USER_STACK ?
			    PAGE_ALIGN(PCTR_MAX_USER_STACK_RECORD) :
			    PCTR_RING_SPARE;
	/* A ring must hold more than its longest record. */
	unsigned int least = flags & PCTR_USER_STACK ? 2 * spare / 1024 :
						       PCTR_RING_MIN_KB;
	unsigned int cpu;
	int err;

	kb = kb ?: PCTR_RING_DEFAULT_KB;
	if (kb < least || kb > PCTR_RING_MAX_KB)
		return pctr_refuse(why, -ERANGE, "a ring has from %u to %u KiB",
				   least, PCTR_RING_MAX_KB);
	kb = roundup_pow_of_two(kb);
	err = pctr_charge(&set->charge,
			  (unsigned long)PFN_UP(kb * 1024 + spare) *
				  cpumask_weight(&set->cpus),
			  why);
	if (err)
		return err;
	set->scope.rings = kcalloc(nr_cpu_ids, sizeof(*set->scope.rings),
				   GFP_KERNEL_ACCOUNT);
	if (!set->scope.rings)
		return pctr_no_memory(why);
	for_each_cpu(cpu, &set->cpus) {
		RCU_INIT_POINTER(set->scope.rings[cpu],
				 pctr_ring_create(cpu, kb, spare, &set->wait));
		if (!pctr_set_ring(set, cpu))
			return pctr_no_memory(why);
	}
	return 0;
}

/* Takes the events of @request, and makes the rings that they need. */
static int take_events(struct pctr_set *set, const struct pctr_open *request,
		       struct pctr_why *why)
{
	u32 any = 0, all = U32_MAX;
	bool samples = false;

	for (unsigned int i = 0; i < request->count; i++) {
		struct pctr_event event = request->events[i];
		int err = pctr_set_check_form(&event, why) ?:
				  pctr_set_check_event(set, event,
						       &set->scope.events[i],
						       why);

		if (err)
			return err;
		any |= event.flags;
		all &= event.flags;
		samples |= !!event.period;
	}
	if (any & ~all & PCTR_SOFTWARE)
		return pctr_refuse(
			why, -EINVAL,
			"software events such as cpu-clock cannot share a set with hardware events");
	if ((request->flags & PCTR_OPEN_VIA_PERF) &&
	    (samples || (any & (PCTR_SOFTWARE | PCTR_PRECISE))))
		return pctr_refuse(
			why, -EINVAL,
			"PCTR_OPEN_VIA_PERF is for hardware events that do not sample");
	return samples ? create_rings(set, request->ring_kb, any, why) :
			 pctr_charge(&set->charge, 0, why);
}

/* For a set on tasks: those of its events that every CPU counts already, or an error. */
static int find_room(const struct pctr_set *set, struct pctr_why *why)
{
	bool typed = pctr_scope_has_types(&set->scope);
	int shared = BIT(set->scope.count) - 1, last = -1;
	u8 slots[PCTR_MAX_EVENTS];
	unsigned int cpu;

	for_each_cpu(cpu, &pctr_known_cpus) {
		u8 type = typed ? pctr_pmu(cpu)->core_type : 0;
		int result;

		if (type == last)
			continue;
		result = pctr_set_place(set, BIT(set->scope.count) - 1, type,
					slots, why);
		if (result < 0)
			return result;
		shared &= result;
		last = type;
	}
	return shared;
}

/* Whether a set on tasks uses the CPUs' counters, which count @shared already. */
static bool joins_cpus(const struct pctr_scope *scope, unsigned long shared)
{
	/* Perf's kernel counters cannot be given a cgroup. */
	if (scope->flags & PCTR_OPEN_CGROUP)
		return true;
	/* A thread that counts itself may change to events that no CPU counts. */
	if (scope->thread == current)
		return false;
	/*
	 * Perf's events on a task would take a second counter for those. Starting
	 * the rest on every CPU needs the right to count whole CPUs.
	 */
	return shared == BIT(scope->count) - 1 ||
	       (shared && scope->privileged && !scope->rings);
}

/* Opens any scope but that of perf's per-task events, which must wait for the unlock. */
static int open_locked(struct pctr_set *set, enum pctr_driver_id wanted,
		       struct pctr_why *why)
{
	struct pctr_scope *scope = &set->scope;
	int shared, err = 0;

	/* These need no PMU, so they go with either driver or none. */
	if (scope->events[0].event.flags & PCTR_SOFTWARE) {
		scope->driver = &pctr_shared_driver;
		scope->pmus.count = 1;
		if (scope->flags & PCTR_OPEN_CGROUP)
			return pctr_task_scope_open(scope, why);
		return set->on_cpus ? pctr_cpu_set_open(set, why) : 0;
	}
	err = pctr_driver_get(wanted, 1, why);
	set->holds_driver = !err;
	scope->driver = pctr_driver;
	for (unsigned int i = 0; i < scope->count && !err; i++)
		err = pctr_check_driver(pctr_driver->id,
					&scope->events[i].needs, why);
	if (err || !scope->count)
		return err;
	if (set->on_cpus)
		return pctr_cpu_set_open(set, why);

	shared = find_room(set, why);
	if (shared < 0)
		return shared;
	if (scope->driver == &pctr_direct_driver || joins_cpus(scope, shared))
		return pctr_task_scope_open(scope, why);
	err = pctr_perf_find_pmus(&scope->pmus, why);
	if (scope->flags & PCTR_OPEN_VIA_PERF) {
		set->holds_driver = false;
		pctr_driver_put(1);
	}
	return err;
}

static int open_scope(struct pctr_set *set, struct task_struct *task,
		      enum pctr_driver_id wanted, struct pctr_why *why)
{
	struct pctr_scope *scope = &set->scope;
	int err;

	pctr_lock_to_start(wanted, scope->rings);
	err = open_locked(set, wanted, why);
	mutex_unlock(&pctr_lock);
	if (err || set->on_cpus)
		return err;

	/* The grant of rdpmc needs the hook too, for perf's zeroing of counters. */
	if (scope->ops || !scope->count) {
		err = pctr_switch_hook_get(why);
		set->holds_switch_hook = !err;
	} else if (!(scope->flags & PCTR_OPEN_VIA_PERF)) {
		err = pctr_perf_scope_open(scope, task, why);
	} else {
		for (unsigned int i = 0; i < scope->count && !err; i++)
			err = pctr_perf_scope_vouch(scope, i, why);
		err = err ?: pctr_perf_scope_prove(scope, false, why);
	}
	return err || !scope->ops || !task ?
		       err :
		       pctr_follow(scope->follower, task, why);
}

static int prepare_grant(struct pctr_set *set, struct pctr_why *why)
{
	if (!perfmon_capable())
		return pctr_refuse(why, -EPERM, "rdpmc needs CAP_PERFMON");
	if (pctr_first_pmu()->no_user_rdpmc)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"this CPU has no rdpmc that is safe for user space");
	set->scope.page = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	return set->scope.page ? 0 : pctr_no_memory(why);
}

/* For @task, or if that is NULL on @cpus, or if that is too on every CPU. */
struct pctr_set *pctr_set_open(const struct pctr_open *request,
			       struct task_struct *task,
			       const struct cpumask *cpus, struct pctr_why *why)
{
	u32 flags = request->flags & ~PCTR_OPEN_DIRECT;
	bool only_rdpmc = flags == PCTR_OPEN_RDPMC && task == current;
	bool via_perf = flags == PCTR_OPEN_VIA_PERF && task == current;
	bool direct = only_rdpmc || (request->flags & PCTR_OPEN_DIRECT);
	struct pid_namespace *pid_ns = task_active_pid_ns(current);
	struct pctr_set *set;
	int err;

	if (!request->count != only_rdpmc || request->count > PCTR_MAX_EVENTS)
		return ERR_PTR(pctr_refuse(why, -EINVAL,
					   "a set has from 1 to %u events",
					   PCTR_MAX_EVENTS));
	if (!only_rdpmc && !via_perf &&
	    (flags & ~(task ? TASK_FLAGS : PCTR_OPEN_CGROUP)))
		return ERR_PTR(
			pctr_refuse(why, -EINVAL, "unknown flags for a set"));
	set = kzalloc(sizeof(*set), GFP_KERNEL_ACCOUNT);
	if (!set)
		return ERR_PTR(pctr_no_memory(why));

	set->scope.count = request->count;
	set->scope.flags = flags;
	set->scope.privileged = pctr_has_perfmon();
	if (task && !(flags & (PCTR_OPEN_THREADS | PCTR_OPEN_INHERIT)))
		set->scope.thread = get_task_struct(task);
	if (pid_ns != &init_pid_ns)
		set->scope.pid_ns = get_pid_ns(pid_ns);
	set->on_cpus = !task && !flags;
	set->scope.only_cpus = cpus ? &set->cpus : NULL;
	cpumask_or(&set->cpus, cpus ?: cpu_present_mask,
		   cpus ?: &pctr_known_cpus);
	mutex_init(&set->lock);
	init_waitqueue_head(&set->wait);

	err = only_rdpmc ? prepare_grant(set, why) :
			   take_events(set, request, why);
	err = err   ?:
		      open_scope(set, task,
				 direct ? PCTR_DRIVER_DIRECT : PCTR_DRIVER_AUTO,
				 why);
	if (!err && flags == PCTR_OPEN_CGROUP)
		err = pctr_set_attach_cgroup(set, request->pid, why);
	if (!err)
		return set;
	pctr_set_close(set);
	return ERR_PTR(err);
}

/* Also takes apart a set that was only partly opened. */
void pctr_set_close(struct pctr_set *set)
{
	struct pctr_scope *scope = &set->scope;

	if (scope->ops)
		scope->ops->close(scope);
	if (set->holds_switch_hook)
		pctr_switch_hook_put();
	if (set->holds_driver) {
		mutex_lock(&pctr_lock);
		pctr_driver_put(1);
		mutex_unlock(&pctr_lock);
	}
	for (unsigned int cpu = 0; scope->rings && cpu < nr_cpu_ids; cpu++)
		pctr_ring_destroy(pctr_set_ring(set, cpu));
	kfree(scope->rings);
	pctr_uncharge(&set->charge);
	free_page((unsigned long)scope->page);
	if (scope->pid_ns)
		put_pid_ns(scope->pid_ns);
	if (scope->thread)
		put_task_struct(scope->thread);
	kfree(set);
}

int pctr_set_attach(struct pctr_set *set, struct task_struct *task,
		    struct pctr_why *why)
{
	if (set->on_cpus || set->scope.thread)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"only a set that follows threads or children takes more tasks");
	/* The descriptor may have been passed on, and with it the opener's rights. */
	if (set->scope.privileged && !perfmon_capable())
		return pctr_refuse(why, -EPERM,
				   "adding to this set needs CAP_PERFMON");
	return pctr_follow(set->scope.follower, task, why);
}

int pctr_set_attach_cgroup(struct pctr_set *set, int fd, struct pctr_why *why)
{
	return pctr_may_use_cpus(why)	     ?:
		       pctr_moves_watch(why) ?:
		       pctr_follow_cgroup(set->scope.follower, fd, why);
}

static int program_scope(struct pctr_set *set, unsigned int index,
			 struct pctr_why *why)
{
	struct pctr_scope *scope = &set->scope;
	int err = 0;

	if (!set->on_cpus && scope->driver == &pctr_direct_driver) {
		mutex_lock(&pctr_lock);
		err = min(find_room(set, why), 0);
		mutex_unlock(&pctr_lock);
	}
	if (!scope->ops)
		return pctr_perf_scope_vouch(scope, index, why);
	return err ?: scope->ops->program(scope, index, why);
}

int pctr_set_program(struct pctr_set *set, unsigned int index,
		     struct pctr_event event, struct pctr_why *why)
{
	struct pctr_scope *scope = &set->scope;
	struct pctr_checked other,
		*own = &scope->events[index % PCTR_MAX_EVENTS];
	int err;

	if (index >= scope->count)
		return pctr_refuse(why, -EINVAL, "the set has no event %u",
				   index);
	/* Others would count on, or stand still, while the event was changed. */
	if (!set->on_cpus && scope->thread != current)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"only a thread that counts just itself can change its events");
	if (scope->rings || event.period ||
	    ((event.flags | own->event.flags) & (PCTR_SOFTWARE | PCTR_PRECISE)))
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"only hardware events that do not sample can be changed");
	err = pctr_set_check_form(&event, why) ?:
		      pctr_set_check_event(set, event, &other, why);
	err = err ?: pctr_check_driver(scope->driver->id, &other.needs, why);
	if (err)
		return err;
	if (!set->on_cpus && (other.needs.paired != own->needs.paired ||
			      other.event.core_type != own->event.core_type))
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"an event that takes another number of counters, or core type, needs a new set");

	mutex_lock(&set->lock);
	swap(*own, other);
	err = program_scope(set, index, why);
	if (err)
		*own = other;
	mutex_unlock(&set->lock);
	return err;
}

int pctr_set_map_page(struct pctr_set *set, struct vm_area_struct *vma)
{
	if (!set->scope.page || set->scope.thread != current)
		return -ENODEV;
	return pctr_grant_rdpmc(vma, set->scope.page);
}
