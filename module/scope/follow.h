/* SPDX-License-Identifier: GPL-2.0 */
/* Which tasks a scope follows, through fork, exec and exit. */
#ifndef PCTR_FOLLOW_H
#define PCTR_FOLLOW_H

#include <linux/hash.h>
#include <linux/tracepoint.h>

#include "compat/cgroup.h"
#include "scope/scope.h"

#define PCTR_WATCH_HASH_BITS 12
#define PCTR_NO_TRACEPOINTS \
	"this kernel has no CONFIG_TRACEPOINTS, so pctr cannot follow tasks"

/* A follower has either sync_here(), or those after it. */
struct pctr_follower_ops {
	bool has_groups; /* which task.c schedules in and out */
	/* Its watch on the current task may have changed. Interrupts are off. */
	void (*sync_here)(void *follower);
	/* Gives a task perf's events, those that it lacks. It sleeps. */
	int (*equip)(struct pctr_follower *follower, struct task_struct *task,
		     u32 part, struct pctr_why *why);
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
	u32 parts; /* how often pctr_follow() has succeeded */
	/* Under follow.c's lock. */
	struct list_head watches, unequipped;
	bool equipped; /* so that a child who lacks events comes too late */
	struct cpumask cpus; /* scratch, under @lock */
};

/* One task, or one cgroup, that one follower follows. */
struct pctr_watch {
	struct hlist_node in_table;
	union {
		void *subject;
		struct task_struct *task; /* the watch goes before the task can */
		struct cgroup *cgroup; /* it has a reference */
	};
	struct pctr_follower *follower;
	bool has_groups; /* its follower's, which a switch finds sooner here */
	bool awaits_exec;
	u32 part; /* the pctr_follow() that found it, or its ancestor */
	struct list_head in_follower;
	struct pctr_watch *next; /* before it is added, and after it is removed */
	struct rcu_head rcu;
};

extern struct hlist_head pctr_watches[1 << PCTR_WATCH_HASH_BITS];

extern unsigned int pctr_cgroup_watches;

static inline struct hlist_head *pctr_watch_bucket(const void *subject)
{
	return &pctr_watches[hash_ptr(subject, PCTR_WATCH_HASH_BITS)];
}

/* After @task itself come its cgroup and those above that, if any is watched. */
static inline void *pctr_next_subject(struct task_struct *task, void *subject)
{
	if (likely(!READ_ONCE(pctr_cgroup_watches)))
		return NULL;
	return subject == task ? task_dfl_cgroup(task) : cgroup_parent(subject);
}

/* These two need RCU, or interrupts off. */
#define for_each_watch(watch, of)                                              \
	hlist_for_each_entry_rcu(watch, pctr_watch_bucket(of), in_table, true) \
		if ((watch)->subject == (of))

#define for_each_watch_over(watch, task)                     \
	for (void *subject__ = (task); subject__;            \
	     subject__ = pctr_next_subject(task, subject__)) \
		for_each_watch(watch, subject__)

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
int pctr_follow_cgroup(struct pctr_follower *follower, int fd,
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

int pctr_probe_register(struct pctr_probe *probe, struct pctr_why *why);
void pctr_probe_unregister(struct pctr_probe *probe);
int pctr_follow_init(void);
void pctr_follow_exit(void);

/* moves.c. The first takes the hotplug lock. */
int pctr_moves_watch(struct pctr_why *why);
int pctr_moves_init(void);
void pctr_moves_exit(void);

#endif
