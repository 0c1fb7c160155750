/* SPDX-License-Identifier: GPL-2.0 */
/* Events that a descriptor of /dev/pctr owns, on CPUs or on tasks. */
#ifndef PCTR_SET_H
#define PCTR_SET_H

#include <linux/sched.h>
#include <linux/uaccess.h>
#include <linux/wait.h>

#include "cpu.h"

struct pctr_set;

/* Each kind of set does its own locking. */
struct pctr_set_ops {
	/* The type is an ioctl's, to spare it a return. */
	long (*run)(struct pctr_set *set, bool running, struct pctr_why *why);
	/* @cpu is PCTR_EVERY_CPU for the sum. */
	int (*read)(struct pctr_set *set, unsigned int cpu, u64 *values,
		    struct pctr_why *why);
	int (*program)(struct pctr_set *set, unsigned int index,
		       const struct pctr_event *event,
		       const struct pctr_needs *needs, struct pctr_why *why);
	/* Optional. Maps the set's struct pctr_page. */
	int (*map_page)(struct pctr_set *set, struct vm_area_struct *vma);
	/* Optional. Afterwards nothing logs to the set's rings. */
	void (*close)(struct pctr_set *set);
};

struct pctr_set {
	const struct pctr_set_ops *ops;
	void *state; /* for the ops */
	unsigned int count;
	u32 flags;
	bool samples;
	bool holds_driver, direct;
	enum pctr_driver_id driver;
	/* The task that was named, or NULL for a set on @cpus. */
	struct task_struct *task;
	/* If not NULL, that task may read its totals from @page. */
	struct task_struct *page_reader;
	struct pctr_page *page;
	/* Changed by program() alone. */
	struct pctr_event events[PCTR_MAX_EVENTS];
	struct pctr_needs needs[PCTR_MAX_EVENTS];
	u32 perf_types[PCTR_CORE_TYPES + 1];
	unsigned int types; /* how many of those there are */

	int (*attach)(struct pctr_set *set, struct task_struct *task,
		      struct pctr_why *why);
	struct pid_namespace *pid_ns;
	struct pctr_ring __rcu **rings; /* by CPU; some may be NULL */
	struct mutex rings_lock; /* for their consumer */
	struct wait_queue_head wait;
	struct cpumask cpus;
};

static inline bool pctr_set_is_one_thread(const struct pctr_set *set)
{
	return set->task &&
	       !(set->flags & (PCTR_OPEN_THREADS | PCTR_OPEN_INHERIT));
}

static inline struct pctr_ring *pctr_set_ring(const struct pctr_set *set,
					      unsigned int cpu)
{
	if (!set->samples || cpu >= nr_cpu_ids)
		return NULL;
	/* They last as long as the set. */
	return rcu_dereference_raw(set->rings[cpu]);
}

/*
 * PCTR_IOC_READ for the page's reader, if its counters run and nothing is
 * amiss. Interrupts are off so that no switch can make a value show, even for a
 * moment, what another task has counted.
 */
static __always_inline bool pctr_set_read_page(const struct pctr_set *set,
					       struct pctr_values __user *to)
{
	const struct pctr_page *page = set->page;
	const struct pctr_page_counter *counter = page->counter;
	u64 __user *value = to->value;
	u64 __user *end = value + set->count;
	u64 mask;

	local_irq_disable();
	pagefault_disable();
	mask = page->mask;
	if (unlikely(page->sequence & 1) ||
	    unlikely(!user_write_access_begin(to, sizeof(*to))))
		goto give_up;
	unsafe_put_user(page->switches, &to->switches, end_access);
	unsafe_put_user(page->migrations, &to->migrations, end_access);
	do {
		u64 events = pctr_hw_rdpmc(counter->index) - counter->last;

		events &= mask;
		if (unlikely(events > mask >> 1))
			goto end_access;
		unsafe_put_user(counter->count + events, value, end_access);
		counter++;
	} while (++value != end);
	user_write_access_end();
	pagefault_enable();
	local_irq_enable();
	return true;

end_access:
	user_write_access_end();
give_up:
	pagefault_enable();
	local_irq_enable();
	return false;
}

struct pctr_set *pctr_set_open(const struct pctr_open *request,
			       struct task_struct *task,
			       const struct cpumask *cpus,
			       struct pctr_why *why);
int pctr_set_attach(struct pctr_set *set, struct task_struct *task,
		    struct pctr_why *why);
void pctr_set_close(struct pctr_set *set);
int pctr_set_program(struct pctr_set *set, unsigned int index,
		     struct pctr_event *event, struct pctr_why *why);

/* For the kinds of set. */
long pctr_set_cannot_run(struct pctr_set *set, bool running,
			 struct pctr_why *why);
int pctr_set_cannot_read(struct pctr_set *set, unsigned int cpu, u64 *values,
			 struct pctr_why *why);
int pctr_cpu_set_open(struct pctr_set *set, struct pctr_why *why);
void pctr_set_adopt(const struct pctr_set *set, unsigned int index,
		    struct pctr_counter *counter);
void pctr_set_init_counter(const struct pctr_set *set, unsigned int index,
			   unsigned int cpu, struct pctr_counter *counter);
u64 pctr_set_free_parts(const struct pctr_set *set);
int pctr_set_place(const struct pctr_needs *needs, unsigned int count, u64 free,
		   u8 *slots, struct pctr_why *why);
int pctr_set_each_task(struct pctr_set *set,
		       int (*attach)(struct pctr_set *set,
				     struct task_struct *task,
				     struct pctr_why *why),
		       struct pctr_why *why);
int pctr_may_watch(struct task_struct *task, struct pctr_why *why);

#endif
