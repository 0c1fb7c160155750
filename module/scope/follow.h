/* SPDX-License-Identifier: GPL-2.0 */
/* Which tasks a scope follows, through fork, exec and exit. */
#ifndef PCTR_FOLLOW_H
#define PCTR_FOLLOW_H

#include <linux/hash.h>
#include <linux/tracepoint.h>

#include "scope/scope.h"

#define PCTR_WATCH_HASH_BITS 12

/* A follower has either sync_here(), or those after it. */
struct pctr_follower_ops {
	bool has_groups; /* which task.c schedules in and out */
	/* Its watch on the current task may have changed. Interrupts are off. */
	void (*sync_here)(void *follower);
	/* Gives a task perf's events, those that it lacks. It sleeps. */
	int (*equip)(struct pctr_follower *follower, struct task_struct *task,
		     struct pctr_why *why);
	/* Whether a child that has yet to run has inherited them all. */
	bool (*inherited)(struct pctr_follower *follower,
			  struct task_struct *child);
	/* Why the current task, which is exiting, was not counted whole; or NULL. */
	const char *(*lost_at_exit)(struct pctr_follower *follower);
};

struct pctr_follower {
	const struct pctr_follower_ops *ops;
	struct pctr_scope *scope;
	bool running;
	/* No value; it is spoilt if a task was lost, which spoils every total. */
	struct pctr_total health;
	struct mutex lock; /* for its operations that sleep */
	/* Under follow.c's lock. */
	struct list_head watches, unequipped;
	bool equipped; /* so that a child who lacks events comes too late */
	struct cpumask cpus; /* scratch, under @lock */
};

/* One task that one follower follows. */
struct pctr_watch {
	struct hlist_node in_table;
	struct task_struct *task; /* the watch goes before the task can */
	struct pctr_follower *follower;
	bool has_groups; /* its follower's, which a switch finds sooner here */
	bool awaits_exec;
	struct list_head in_follower;
	struct pctr_watch *next; /* before it is added, and after it is removed */
	struct rcu_head rcu;
};

extern struct hlist_head pctr_watches[1 << PCTR_WATCH_HASH_BITS];

static inline struct hlist_head *
pctr_watch_bucket(const struct task_struct *task)
{
	return &pctr_watches[hash_ptr(task, PCTR_WATCH_HASH_BITS)];
}

/* Under RCU, or with interrupts off. */
#define for_each_watch(watch, of)                                              \
	hlist_for_each_entry_rcu(watch, pctr_watch_bucket(of), in_table, true) \
		if ((watch)->task == (of))

/* Whether @task is on task_cpu(), or may be about to. */
static inline bool pctr_may_be_running(const struct task_struct *task)
{
	/* One that is about to sleep is off its queue before it is off its CPU. */
	return smp_load_acquire(&task->on_rq) || task_is_on_cpu(task);
}

void pctr_follower_init(struct pctr_follower *follower,
			struct pctr_scope *scope,
			const struct pctr_follower_ops *ops);
int pctr_follow(struct pctr_follower *follower, struct task_struct *task,
		struct pctr_why *why);
int pctr_follower_equip(struct pctr_follower *follower, bool running,
			struct pctr_why *why);
void pctr_follower_sync(struct pctr_follower *follower);
void pctr_unfollow(struct pctr_follower *follower);

struct pctr_probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint; /* while registered */
};

int pctr_probe_register(struct pctr_probe *probe);
void pctr_probe_unregister(struct pctr_probe *probe);
int pctr_follow_init(void);
void pctr_follow_exit(void);

#endif
