// SPDX-License-Identifier: GPL-2.0
/* What every kind of set has in common: checks, rights, rings and a driver. */
#include <linux/cred.h>
#include <linux/log2.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "driver/driver.h"
#include "place.h"
#include "ring.h"
#include "set.h"

#define EVENT_FLAGS (PCTR_SLOT_FLAGS | PCTR_FREQUENCY | PCTR_SOFTWARE)
#define OPEN_FLAGS (PCTR_OPEN_THREADS | PCTR_OPEN_INHERIT | PCTR_OPEN_ON_EXEC)
#define MAX_FREQUENCY 100000
/* Perf would quietly raise a shorter one. */
#define MIN_CLOCK_PERIOD 10000

static bool is_callers_own(struct task_struct *task)
{
	const struct cred *mine = current_cred(), *theirs;
	bool same;

	rcu_read_lock();
	theirs = __task_cred(task);
	same = uid_eq(mine->uid, theirs->uid) &&
	       uid_eq(mine->uid, theirs->euid) &&
	       uid_eq(mine->uid, theirs->suid) &&
	       gid_eq(mine->gid, theirs->gid) &&
	       gid_eq(mine->gid, theirs->egid) &&
	       gid_eq(mine->gid, theirs->sgid) &&
	       mine->user_ns == theirs->user_ns &&
	       cap_issubset(theirs->cap_permitted, mine->cap_permitted);
	rcu_read_unlock();
	/* Pairs with commit_creds(), which clears dumpable first. */
	smp_rmb();
	return same && task_is_dumpable(task);
}

/* The rule of ptrace, whose own check is not exported. */
int pctr_may_watch(struct task_struct *task, struct pctr_why *why)
{
	if (same_thread_group(task, current) || is_callers_own(task) ||
	    perfmon_capable())
		return 0;
	return pctr_refuse(
		why, -EPERM,
		"task %d is not yours; measuring it needs CAP_PERFMON",
		task_pid_vnr(task));
}

static int check_rights(const struct pctr_event *event, struct pctr_why *why)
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

/* Also gives an event with no mode both. */
static int check_form(struct pctr_event *event, struct pctr_why *why)
{
	bool frequency = event->flags & PCTR_FREQUENCY;

	if (event->flags & ~EVENT_FLAGS)
		return pctr_refuse(why, -EINVAL, "unknown flags in an event");
	if (!(event->flags & PCTR_MODES))
		event->flags |= PCTR_MODES;
	if (frequency && (!event->period || event->period > MAX_FREQUENCY))
		return pctr_refuse(why, -ERANGE,
				   "the frequency must be from 1 to %u",
				   MAX_FREQUENCY);
	if (!(event->flags & PCTR_CPU_CLOCK))
		return check_rights(event, why);

	if (event->umask || event->cmask || event->extra ||
	    (event->flags & PCTR_QUALIFIERS))
		return pctr_refuse(why, -EINVAL,
				   "cpu-clock takes no qualifier");
	if (!frequency && event->period &&
	    (event->period < MIN_CLOCK_PERIOD || event->period > S64_MAX))
		return pctr_refuse(why, -ERANGE,
				   "cpu-clock's period must be at least %u ns",
				   MIN_CLOCK_PERIOD);
	return check_rights(event, why);
}

static const struct cpumask *cpus_of(const struct pctr_set *set)
{
	return set->task ? &pctr_known_cpus : &set->cpus;
}

/* What @event needs on every CPU that the set may meet. */
static int find_needs(const struct pctr_set *set,
		      const struct pctr_event *event, struct pctr_needs *needs,
		      struct pctr_why *why)
{
	const struct pctr_pmu *first =
		&pctr_cpu(cpumask_first(cpus_of(set)))->pmu;
	int err = pctr_check_event(first, event, needs, why);
	bool hybrid = set->task && first->core_type;
	struct pctr_needs other;
	unsigned int cpu;

	if (!err && set->task && needs->whole_cpus)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"this event can be counted only on whole CPUs");
	/* CPUs differ only in their core types, and in NetBurst's threads. */
	if (err || !(first->core_type || needs->shared_parts[0]))
		return err;
	for_each_cpu(cpu, cpus_of(set)) {
		const struct pctr_pmu *pmu = &pctr_cpu(cpu)->pmu;

		err = pctr_check_event(pmu, event, &other, why);
		if (err)
			return err;
		needs->counters &= other.counters;
		hybrid |= pmu->core_type != first->core_type;
	}
	if (hybrid && !needs->portable)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"event %#x differs between core types; count it on CPUs of one type",
			event->code);
	return 0;
}

/*
 * The parts that are free on all of the set's CPUs. A set on CPUs would
 * overwrite staged settings, so for it those count as in use.
 */
u64 pctr_set_free_parts(const struct pctr_set *set)
{
	u64 free = U64_MAX;
	unsigned int id, slot;

	lockdep_assert_held(&pctr_lock);

	for_each_cpu(id, cpus_of(set)) {
		const struct pctr_cpu *cpu = pctr_cpu(id);

		free &= cpu->pmu.counters | PCTR_SHARED_PARTS;
		if (pctr_driver && pctr_driver->usable &&
		    cpumask_test_cpu(id, &pctr_live_cpus))
			free &= pctr_driver->usable(id) | PCTR_SHARED_PARTS;
		for_each_slot(slot, cpu->pmu.counters) {
			const struct pctr_counter *counter =
				&cpu->counter[slot];

			if (counter->now.on || !set->task)
				free &= ~pctr_counter_occupies(counter);
		}
	}
	return free;
}

int pctr_set_place(const struct pctr_needs *needs, unsigned int count, u64 free,
		   u8 *slots, struct pctr_why *why)
{
	if (pctr_place(needs, count, free, slots))
		return 0;
	return pctr_refuse(
		why, -ENOSPC,
		"these events do not fit on the %u general and %u fixed counters that are free",
		hweight32(free & PCTR_GENERAL_MASK),
		hweight32(free & PCTR_ALL_SLOTS & ~PCTR_GENERAL_MASK));
}

/* The operations of a set that only checks events, or only grants rdpmc. */
long pctr_set_cannot_run(struct pctr_set *set, bool running,
			 struct pctr_why *why)
{
	return pctr_refuse(why, -EOPNOTSUPP, "this set counts nothing");
}

int pctr_set_cannot_read(struct pctr_set *set, unsigned int cpu, u64 *values,
			 struct pctr_why *why)
{
	return pctr_set_cannot_run(set, false, why);
}

/* Makes @counter log to the set's ring as its event @index. */
void pctr_set_adopt(const struct pctr_set *set, unsigned int index,
		    struct pctr_counter *counter)
{
	counter->label = index;
	counter->pid_ns = set->pid_ns == &init_pid_ns ? NULL : set->pid_ns;
	if (set->samples)
		counter->ring = &set->rings[counter->cpu];
}

/* For a counter that is the set's own, and none of those in sysfs. */
void pctr_set_init_counter(const struct pctr_set *set, unsigned int index,
			   unsigned int cpu, struct pctr_counter *counter)
{
	*counter = (struct pctr_counter){
		.cpu = cpu,
		.needs = set->needs[index],
		.now = { .event = set->events[index], .on = true },
	};
	pctr_set_adopt(set, index, counter);
	pctr_counter_prepare(counter);
}

/* Returns how many threads @task's process has, and up to @room of them. */
static unsigned int get_threads(struct task_struct *task,
				struct task_struct **threads, unsigned int room)
{
	struct task_struct *thread;
	unsigned int count = 0;

	rcu_read_lock();
	if (pid_alive(task))
		for_each_thread(task, thread)
			if (count++ < room)
				*threads++ = get_task_struct(thread);
	rcu_read_unlock();
	return count;
}

/* New threads are added at the end of the list, so the last one tells. */
static bool has_new_threads(struct task_struct *task,
			    struct task_struct **known, unsigned int count)
{
	struct task_struct *thread, *last = NULL;

	rcu_read_lock();
	if (pid_alive(task))
		for_each_thread(task, thread)
			last = thread;
	rcu_read_unlock();
	while (count--)
		if (known[count] == last)
			return false;
	return last;
}

static int attach_threads(struct pctr_set *set,
			  int (*attach)(struct pctr_set *set,
					struct task_struct *task,
					struct pctr_why *why),
			  struct pctr_why *why)
{
	unsigned int room = get_nr_threads(set->task) + 8, count;
	struct task_struct **threads;
	int err = -ESRCH;

	threads = kvcalloc(room, sizeof(*threads), GFP_KERNEL_ACCOUNT);
	if (!threads)
		return pctr_no_memory(why);
	count = min(room, get_threads(set->task, threads, room));

	for (unsigned int i = 0; i < count && (!err || err == -ESRCH); i++) {
		int result = pctr_may_watch(threads[i], why);

		result = result ?: attach(set, threads[i], why);
		/* One that has exited meanwhile has nothing more to count. */
		if (result != -ESRCH)
			err = result;
	}
	/* It is not known whether such a thread has inherited the events. */
	if (!err && has_new_threads(set->task, threads, count))
		err = pctr_refuse(
			why, -EAGAIN,
			"the process made a thread meanwhile; try again");

	while (count--)
		put_task_struct(threads[count]);
	kvfree(threads);
	return err;
}

/* Calls @attach on each task that the set starts with, if the caller may. */
int pctr_set_each_task(struct pctr_set *set,
		       int (*attach)(struct pctr_set *set,
				     struct task_struct *task,
				     struct pctr_why *why),
		       struct pctr_why *why)
{
	struct rw_semaphore *exec_lock = &set->task->signal->exec_update_lock;
	/* An exec must not raise its privilege between the check and the attach. */
	int err = down_read_killable(exec_lock);

	if (err)
		return pctr_refuse(why, err, "killed");
	set->attach = attach;
	if (set->flags & PCTR_OPEN_THREADS)
		err = attach_threads(set, attach, why);
	else
		err = pctr_may_watch(set->task, why) ?:
			      attach(set, set->task, why);
	up_read(exec_lock);
	if (err == -ESRCH)
		return pctr_refuse(why, err, "the task has exited");
	return err;
}

static int create_rings(struct pctr_set *set, unsigned int kb,
			struct pctr_why *why)
{
	unsigned int limit = perfmon_capable() ? PCTR_RING_MAX_KB :
						 2 * PCTR_RING_DEFAULT_KB;
	unsigned int cpu;

	kb = kb ?: PCTR_RING_DEFAULT_KB;
	if (kb < PCTR_RING_MIN_KB || kb > limit)
		return pctr_refuse(why, -ERANGE, "a ring has from %u to %u KiB",
				   PCTR_RING_MIN_KB, limit);
	set->rings =
		kcalloc(nr_cpu_ids, sizeof(*set->rings), GFP_KERNEL_ACCOUNT);
	if (!set->rings)
		return pctr_no_memory(why);

	for_each_cpu(cpu, set->task ? cpu_present_mask : &set->cpus) {
		RCU_INIT_POINTER(set->rings[cpu],
				 pctr_ring_create(cpu, roundup_pow_of_two(kb),
						  &set->wait));
		if (!pctr_set_ring(set, cpu))
			return pctr_no_memory(why);
	}
	return 0;
}

static int get_driver(struct pctr_set *set, struct pctr_why *why)
{
	bool prefer_shared = false;
	u8 slots[PCTR_MAX_EVENTS];
	int err = 0;

	if (!set->task && !cpumask_subset(&set->cpus, &pctr_live_cpus))
		return pctr_refuse(why, -ENODEV, "a CPU went offline");
	for (unsigned int i = 0; i < set->count && !err; i++) {
		err = find_needs(set, &set->events[i], &set->needs[i], why);
		prefer_shared |= !!set->needs[i].shared_only;
	}
	if (err)
		return err;
	if (set->direct)
		err = pctr_driver_insist(PCTR_DRIVER_DIRECT, why);
	else if (set->flags & PCTR_OPEN_VIA_PERF)
		err = pctr_driver_get_unless_shared(prefer_shared, why);
	else
		err = pctr_driver_get(1, prefer_shared, why);
	if (err)
		return err;

	set->holds_driver = pctr_driver;
	set->driver = pctr_driver ? pctr_driver->id : PCTR_DRIVER_SHARED;
	for (unsigned int i = 0; i < set->count && !err; i++)
		err = pctr_check_driver(set->driver, &set->needs[i], why);
	if (err)
		return err;
	return pctr_set_place(set->needs, set->count, pctr_set_free_parts(set),
			      slots, why);
}

static int start_up(struct pctr_set *set, u32 ring_kb, struct pctr_why *why)
{
	unsigned int clocks = 0;
	int err = 0;

	for (unsigned int i = 0; i < set->count && !err; i++) {
		err = check_form(&set->events[i], why);
		clocks += !!(set->events[i].flags & PCTR_CPU_CLOCK);
		set->samples |= !!set->events[i].period;
	}
	if (!err && clocks && clocks != set->count)
		err = pctr_refuse(
			why, -EINVAL,
			"cpu-clock cannot share a set with hardware events");
	if (!err && (set->flags & PCTR_OPEN_VIA_PERF) &&
	    (clocks || set->samples))
		err = pctr_refuse(
			why, -EINVAL,
			"PCTR_OPEN_VIA_PERF is for hardware events that do not sample");
	if (!err && set->samples)
		err = create_rings(set, ring_kb, why);
	if (err)
		return err;

	/* A timer needs no PMU, so it goes with either driver or none. */
	if (clocks) {
		set->driver = PCTR_DRIVER_SHARED;
		return pctr_perf_set_open(set, why);
	}

	mutex_lock(&pctr_lock);
	err = get_driver(set, why);
	if (!err && !set->task)
		err = pctr_cpu_set_open(set, why);
	mutex_unlock(&pctr_lock);
	if (err || !set->task)
		return err;
	if (set->driver == PCTR_DRIVER_SHARED &&
	    (set->flags & PCTR_OPEN_VIA_PERF))
		return pctr_perf_set_vouch(set, why);
	/* Following tasks patches the kernel, which takes the hotplug lock. */
	return pctr_driver->follow(set, why);
}

/* For @task, or if that is NULL for @cpus. */
struct pctr_set *pctr_set_open(const struct pctr_open *request,
			       struct task_struct *task,
			       const struct cpumask *cpus, struct pctr_why *why)
{
	u32 flags = request->flags & ~PCTR_OPEN_DIRECT;
	bool only_rdpmc = flags == PCTR_OPEN_RDPMC && task == current;
	bool via_perf = flags == PCTR_OPEN_VIA_PERF && task == current;
	struct pctr_set *set;
	int err;

	if (!request->count != only_rdpmc || request->count > PCTR_MAX_EVENTS)
		return ERR_PTR(pctr_refuse(why, -EINVAL,
					   "a set has from 1 to %u events",
					   PCTR_MAX_EVENTS));
	if (!only_rdpmc && !via_perf && (flags & ~(task ? OPEN_FLAGS : 0)))
		return ERR_PTR(
			pctr_refuse(why, -EINVAL, "unknown flags for a set"));
	set = kzalloc(sizeof(*set), GFP_KERNEL_ACCOUNT);
	if (!set)
		return ERR_PTR(pctr_no_memory(why));

	set->count = request->count;
	set->flags = flags;
	set->direct = request->flags & PCTR_OPEN_DIRECT;
	memcpy(set->events, request->events, sizeof(set->events));
	if (task)
		set->task = get_task_struct(task);
	else
		cpumask_copy(&set->cpus, cpus);
	set->pid_ns = get_pid_ns(task_active_pid_ns(current));
	mutex_init(&set->rings_lock);
	init_waitqueue_head(&set->wait);

	err = only_rdpmc ? pctr_grant_set_open(set, why) :
			   start_up(set, request->ring_kb, why);
	if (!err)
		return set;
	pctr_set_close(set);
	return ERR_PTR(err);
}

/* Also takes apart a set that was only partly opened. */
void pctr_set_close(struct pctr_set *set)
{
	if (set->ops && set->ops->close)
		set->ops->close(set);
	if (set->holds_driver) {
		mutex_lock(&pctr_lock);
		pctr_driver_put(1);
		mutex_unlock(&pctr_lock);
	}
	for (unsigned int cpu = 0; set->rings && cpu < nr_cpu_ids; cpu++)
		pctr_ring_destroy(pctr_set_ring(set, cpu));
	kfree(set->rings);
	put_pid_ns(set->pid_ns);
	if (set->task)
		put_task_struct(set->task);
	kfree(set);
}

int pctr_set_program(struct pctr_set *set, unsigned int index,
		     struct pctr_event *event, struct pctr_why *why)
{
	struct pctr_needs needs;
	int err;

	if (index >= set->count)
		return pctr_refuse(why, -EINVAL, "the set has no event %u",
				   index);
	/* Others would count on, or stand still, while the event was changed. */
	if (set->task && (set->task != current || !pctr_set_is_one_thread(set)))
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"only a thread that counts just itself can change its events");
	if (set->samples || event->period ||
	    ((event->flags | set->events[index].flags) & PCTR_CPU_CLOCK))
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"only hardware events that do not sample can be changed");

	/* A PMU is constant, and CPUs are only ever added to the known ones. */
	err = check_form(event, why) ?: find_needs(set, event, &needs, why);
	err = err ?: pctr_check_driver(set->driver, &needs, why);
	if (!err && (needs.paired != set->needs[index].paired ||
		     (!set->task && needs.shared_parts[0])))
		err = pctr_refuse(
			why, -EOPNOTSUPP,
			"an event that takes more than one counter needs a new set");
	return err ?: set->ops->program(set, index, event, &needs, why);
}

int pctr_set_attach(struct pctr_set *set, struct task_struct *task,
		    struct pctr_why *why)
{
	struct task_struct *first = set->task;
	int err;

	if (!first || pctr_set_is_one_thread(set))
		return pctr_refuse(why, -EOPNOTSUPP,
				   "this set takes no more tasks");
	mutex_lock(&set->rings_lock);
	set->task = task;
	err = pctr_set_each_task(set, set->attach, why);
	set->task = first;
	mutex_unlock(&set->rings_lock);
	return err;
}
