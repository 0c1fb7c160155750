// SPDX-License-Identifier: GPL-2.0
/*
 * Gives each task perf events of its own, which its children inherit. They take
 * nothing from the CPUs where no such task runs.
 *
 * Perf lets a module enable or disable an event, but not the inherited copies.
 * So the events run from open to close, and stopping the scope stops the adding
 * up. Nor can a module see such a copy evicted; so the events are not pinned,
 * and the total is exact if they ran for all of their time.
 */
#include <linux/slab.h>

#include "scope/follow.h"

#define LEFT_OUT "perf ran short of counters, and left an event out for a while"

/* One event on one task and its children: a perf event for each type of PMU. */
struct row {
	struct list_head list;
	struct perf_event *events[PCTR_CORE_TYPES];
	/* Its total is this, plus perf's count while the scope is running. */
	u64 offset;
	u32 part;
};

/* One of the scope's events. It is the context of its perf events. */
struct source {
	struct pctr_follower *follower;
	struct list_head rows;
	struct pctr_total health; /* no value */
	struct pctr_sampler __percpu *samplers;
	u64 period; /* the latest that any CPU chose */
	atomic_t births;
};

struct perf_scope {
	struct pctr_follower follower;
	struct source sources[];
};

/* In an NMI, or for a clock in a timer; a scope has only one of the two. */
static void overflow(struct perf_event *event, struct perf_sample_data *data,
		     struct pt_regs *regs)
{
	struct source *source = pctr_perf_context(event);
	struct pctr_sampler *sampler = this_cpu_ptr(source->samplers);
	enum pctr_perf_rate rate = pctr_perf_rate(event);
	bool goes_on = rate == PCTR_PERF_FINE && !pctr_sampling_is_throttled();
	u64 *period = pctr_perf_next_period(event);
	u64 events = pctr_perf_since_overflow(event);

	if (rate == PCTR_PERF_STOPPED)
		pctr_total_spoil(&source->health, PCTR_PERF_THROTTLED);
	if (!rcu_access_pointer(*sampler->sink.ring)) {
		pctr_total_spoil(&source->health,
				 "a task ran on a CPU that was added later");
	} else if (READ_ONCE(source->follower->running) && !goes_on) {
		pctr_sample_throttle(sampler);
	} else if (READ_ONCE(source->follower->running)) {
		/* Each task's event is at a period of its own. */
		if (sampler->interval)
			sampler->weight = events;
		sampler->throttled = false;
		goes_on = pctr_sample(sampler, regs);
		if (sampler->interval)
			WRITE_ONCE(source->period, sampler->period);
	}
	/* No timer could reach this copy to end a pause, so it only backs off. */
	*period = goes_on ? sampler->period : min(*period * 2, PCTR_NEVER);
}

/*
 * Returns how many of @source's events @task has, and starts them part of the
 * way into a period. Tasks that each began a whole one would get no sample until
 * they had run that long. Steps of the golden ratio spread the starts evenly.
 */
static unsigned int stagger(struct source *source, struct task_struct *task)
{
	u64 period = READ_ONCE(source->period);
	u32 part = atomic_inc_return(&source->births) * 0x9e3779b9U;

	return pctr_perf_task_events(task, source, period,
				     mul_u64_u32_shr(period, part, 32) + 1);
}

static void destroy_row(struct row *row)
{
	for (unsigned int type = 0; type < PCTR_CORE_TYPES; type++)
		pctr_perf_destroy(row->events[type]);
	kfree(row);
}

static struct perf_event_attr attr_of(const struct pctr_scope *scope,
				      unsigned int index, unsigned int type,
				      const struct source *source)
{
	const struct pctr_event *event = &scope->events[index].event;
	const struct pctr_pmu *pmu = scope->pmus.pmu[type];
	struct perf_event_attr attr =
		pctr_perf_attr(event, scope->pmus.type[type]);

	if (source && source->period)
		attr.sample_period = source->period;
	if (event->core_type && !pctr_counts_on(event, pmu)) {
		/* This one is there only for its time; see read_row(). */
		struct pctr_event filler = pctr_hw_test_event(pmu, 0);

		attr = pctr_perf_attr(&filler, scope->pmus.type[type]);
	}
	/* Switches and migrations happen in the kernel, whoever caused them. */
	if ((event->flags & PCTR_SOFTWARE) &&
	    (event->code == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	     event->code == PERF_COUNT_SW_CPU_MIGRATIONS))
		attr.exclude_kernel = 0;
	attr.inherit = source && (scope->flags & PCTR_OPEN_INHERIT);
	attr.enable_on_exec = source && (scope->flags & PCTR_OPEN_ON_EXEC);
	attr.disabled = attr.enable_on_exec;
	return attr;
}

/* Without a @source it is a trial, and only counts. The first type's comes last. */
static struct row *create_row(const struct pctr_scope *scope,
			      unsigned int index, struct task_struct *task,
			      struct source *source, bool disabled,
			      struct pctr_why *why)
{
	struct row *row = kzalloc(sizeof(*row), GFP_KERNEL_ACCOUNT);

	if (!row)
		return ERR_PTR(pctr_no_memory(why));
	for (unsigned int type = scope->pmus.count; type--;) {
		struct perf_event_attr attr =
			attr_of(scope, index, type, source);
		struct perf_event *event;

		attr.disabled |= disabled;
		event = pctr_perf_create(&attr, -1, task, overflow, source,
					 why);
		if (IS_ERR(event)) {
			destroy_row(row);
			return ERR_CAST(event);
		}
		row->events[type] = event;
	}
	return row;
}

/*
 * On a hybrid CPU each type's event runs while the task is on such a core. The
 * first was enabled last and is read first, so the others cover all its time.
 */
static u64 read_row(const struct pctr_scope *scope, unsigned int index,
		    const struct row *row, struct pctr_total *health)
{
	const struct pctr_event *event = &scope->events[index].event;
	u64 sum = 0, wanted = 0, had = 0, enabled, running;

	for (unsigned int type = 0; type < scope->pmus.count; type++) {
		u64 count = perf_event_read_value(row->events[type], &enabled,
						  &running);

		if (!event->core_type ||
		    pctr_counts_on(event, scope->pmus.pmu[type]))
			sum += count;
		had += running;
		wanted = type ? wanted : enabled;
	}
	if (had < wanted)
		pctr_total_spoil(health, LEFT_OUT);
	return sum;
}

static struct source *source_of(const struct pctr_scope *scope,
				unsigned int index)
{
	return &((struct perf_scope *)scope->state)->sources[index];
}

static u64 total_of(const struct pctr_scope *scope, unsigned int index,
		    const struct row *row)
{
	if (!scope->follower->running)
		return row->offset;
	return row->offset +
	       read_row(scope, index, row, &source_of(scope, index)->health);
}

static int equip(struct pctr_follower *follower, struct task_struct *task,
		 u32 part, struct pctr_why *why)
{
	const struct pctr_scope *scope = follower->scope;

	for (unsigned int i = 0; i < scope->count; i++) {
		struct source *source = source_of(scope, i);
		unsigned int has = pctr_perf_task_events(task, source, 0, 0);
		struct row *row;

		if (has == scope->pmus.count)
			continue;
		if (has)
			return pctr_refuse(
				why, -EAGAIN,
				"a task was being born meanwhile; try again");
		row = create_row(scope, i, task, source, false, why);
		if (IS_ERR(row))
			return PTR_ERR(row);
		row->part = part;
		list_add(&row->list, &source->rows);
		if (source->period && (scope->flags & PCTR_OPEN_THREADS))
			stagger(source, task);
	}
	return 0;
}

static bool inherited(struct pctr_follower *follower, struct task_struct *child)
{
	const struct pctr_scope *scope = follower->scope;
	bool all = true;

	for (unsigned int i = 0; i < scope->count; i++)
		all &= stagger(source_of(scope, i), child) == scope->pmus.count;
	return all;
}

/* Newer kernels forget how long a child's event had been waiting when the child exits. */
static const char *lost_at_exit(struct pctr_follower *follower)
{
	for (unsigned int i = 0; i < follower->scope->count; i++)
		if (pctr_perf_copies_missed(source_of(follower->scope, i)))
			return LEFT_OUT;
	return NULL;
}

static int perf_scope_run(struct pctr_scope *scope, bool running,
			  struct pctr_why *why)
{
	struct pctr_follower *follower = scope->follower;
	int err;

	mutex_lock(&follower->lock);
	err = pctr_follower_equip(follower, running, why);
	for (unsigned int i = 0;
	     i < scope->count && running != follower->running; i++) {
		struct source *source = source_of(scope, i);
		struct row *row;

		list_for_each_entry(row, &source->rows, list) {
			u64 count = read_row(scope, i, row, &source->health);

			row->offset += running ? -count : count;
		}
	}
	WRITE_ONCE(follower->running, running);
	mutex_unlock(&follower->lock);
	return running ? err ?: pctr_total_check(&follower->health, why) : 0;
}

static int perf_scope_read(struct pctr_scope *scope, unsigned int every_cpu,
			   struct pctr_total *totals, struct pctr_why *why)
{
	struct pctr_follower *follower = scope->follower;

	mutex_lock(&follower->lock);
	for (unsigned int i = 0; i < scope->count; i++) {
		struct row *row;

		totals[i] = follower->health;
		list_for_each_entry(row, &source_of(scope, i)->rows, list)
			totals[i].value += total_of(scope, i, row);
		pctr_total_add(&totals[i], &source_of(scope, i)->health);
	}
	mutex_unlock(&follower->lock);
	return 0;
}

static int perf_scope_read_parts(struct pctr_scope *scope, u32 parts,
				 u64 *values, struct pctr_why *why)
{
	struct pctr_follower *follower = scope->follower;
	int err = 0;

	mutex_lock(&follower->lock);
	for (unsigned int i = 0; i < scope->count && !err; i++) {
		struct row *row;

		list_for_each_entry(row, &source_of(scope, i)->rows, list)
			if (row->part < parts)
				values[row->part * scope->count + i] +=
					total_of(scope, i, row);
		err = pctr_total_check(&follower->health, why) ?:
			      pctr_total_check(&source_of(scope, i)->health,
					       why);
	}
	mutex_unlock(&follower->lock);
	return err;
}

static void destroy_rows(struct source *source)
{
	struct row *row, *next;

	list_for_each_entry_safe(row, next, &source->rows, list)
		destroy_row(row);
	INIT_LIST_HEAD(&source->rows);
}

static int check_placement(const struct pctr_scope *scope, unsigned int index,
			   struct pctr_why *why)
{
	/* Where an event of a task was put cannot be seen afterwards. */
	if (scope->events[index].needs.perf_misplaces)
		return pctr_refuse(why, -EOPNOTSUPP, PCTR_PERF_MISPLACED);
	return 0;
}

/* The new event starts disabled, so that the old one can make way for it. */
static int perf_scope_program(struct pctr_scope *scope, unsigned int index,
			      struct pctr_why *why)
{
	struct source *source = source_of(scope, index);
	int err = check_placement(scope, index, why);
	struct row *row =
		err ? ERR_PTR(err) :
		      create_row(scope, index, current, source, true, why);

	if (IS_ERR(row))
		return PTR_ERR(row);
	mutex_lock(&scope->follower->lock);
	destroy_rows(source);
	list_add(&row->list, &source->rows);
	for (unsigned int type = scope->pmus.count; type--;)
		perf_event_enable(row->events[type]);
	source->health = (struct pctr_total){};
	mutex_unlock(&scope->follower->lock);
	return 0;
}

static void perf_scope_close(struct pctr_scope *scope)
{
	pctr_unfollow(scope->follower);
	for (unsigned int i = 0; i < scope->count; i++) {
		destroy_rows(source_of(scope, i));
		free_percpu(source_of(scope, i)->samplers);
	}
	kfree(scope->state);
}

static const struct pctr_scope_ops perf_scope_ops = {
	.run = perf_scope_run,
	.read = perf_scope_read,
	.read_parts = perf_scope_read_parts,
	.program = perf_scope_program,
	.close = perf_scope_close,
};

static const struct pctr_follower_ops follower_ops = {
	.equip = equip,
	.inherited = inherited,
	.lost_at_exit = lost_at_exit,
};

/* For a thread that opens the event through perf itself. */
int pctr_perf_scope_vouch(const struct pctr_scope *scope, unsigned int index,
			  struct pctr_why *why)
{
	const struct pctr_needs *needs = &scope->events[index].needs;
	const struct pctr_pmu *pmu = pctr_first_pmu();
	int err = check_placement(scope, index, why);
	struct row *row;

	/* Only an event of the module's own shows whether perf agrees about extra=. */
	if (err || !pmu->has_extra ||
	    (!needs->shared_only && (pmu->model || needs->architectural)))
		return err;
	row = create_row(scope, index, current, NULL, true, why);
	if (!IS_ERR(row))
		destroy_row(row);
	return PTR_ERR_OR_ZERO(row);
}

/*
 * Under a hypervisor, sees that as many counters as the scope needs all count
 * at once. A proof holds for a second, and then the host may have changed.
 * Otherwise, and if @always, it sees that the PMU counts at all.
 */
int pctr_perf_scope_prove(const struct pctr_scope *scope, bool always,
			  struct pctr_why *why)
{
	static unsigned long proven_until;
	static unsigned int proven;
	bool all = boot_cpu_has(X86_FEATURE_HYPERVISOR) &&
		   (scope->count > READ_ONCE(proven) ||
		    time_after(jiffies, READ_ONCE(proven_until)));
	unsigned int cpu = raw_smp_processor_id();
	int err;

	if (!all && !always)
		return 0;
	if (!cpumask_test_cpu(cpu, &pctr_live_cpus))
		cpu = cpumask_first(&pctr_known_cpus);
	err = pctr_perf_prove(scope->events, all ? scope->count : 1, cpu, true,
			      why);
	if (all && !err) {
		WRITE_ONCE(proven, scope->count);
		WRITE_ONCE(proven_until, jiffies + HZ);
	}
	return err;
}

/* Tries the events on the caller, so that a shortage shows now and not at the end. */
static int check_room(const struct pctr_scope *scope, struct pctr_why *why)
{
	struct source trial = { .rows = LIST_HEAD_INIT(trial.rows) };
	int err = 0;

	for (unsigned int i = 0; i < scope->count && !err; i++) {
		struct row *row =
			create_row(scope, i, current, NULL, false, why);

		err = PTR_ERR_OR_ZERO(row);
		if (err)
			break;
		list_add(&row->list, &trial.rows);
		read_row(scope, i, row, &trial.health);
		if (trial.health.inexact)
			err = pctr_refuse(
				why, -ENOSPC,
				"perf has counters free for only %u of these %u events; the NMI watchdog takes one",
				i, scope->count);
	}
	destroy_rows(&trial);
	return err;
}

static int add_samplers(struct pctr_scope *scope, unsigned int index)
{
	struct source *source = source_of(scope, index);
	unsigned int cpu;

	source->samplers =
		alloc_percpu_gfp(struct pctr_sampler, GFP_KERNEL_ACCOUNT);
	if (!source->samplers)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		pctr_sampler_init(per_cpu_ptr(source->samplers, cpu), cpu,
				  &scope->events[index],
				  pctr_scope_sink(scope, cpu, index));
	source->period = raw_cpu_ptr(source->samplers)->period;
	return 0;
}

/* @task is the first that it will follow. */
int pctr_perf_scope_open(struct pctr_scope *scope, struct task_struct *task,
			 struct pctr_why *why)
{
	struct perf_scope *owner = kzalloc(
		struct_size(owner, sources, scope->count), GFP_KERNEL_ACCOUNT);
	bool software = scope->events[0].event.flags & PCTR_SOFTWARE;
	int err = 0;

	if (!owner)
		return pctr_no_memory(why);
	pctr_follower_init(&owner->follower, scope, &follower_ops);
	scope->state = owner;
	scope->ops = &perf_scope_ops;
	for (unsigned int i = 0; i < scope->count; i++) {
		owner->sources[i].follower = &owner->follower;
		INIT_LIST_HEAD(&owner->sources[i].rows);
		if (!err && scope->events[i].event.period &&
		    add_samplers(scope, i))
			err = pctr_no_memory(why);
		if (!err && !software)
			err = check_placement(scope, i, why);
	}
	if (err || software)
		return err;
	/* The caller's own events are not in another task's way. */
	if (task == current || !pctr_perf_task_events(current, NULL, 0, 0))
		err = check_room(scope, why);
	return err ?: pctr_perf_scope_prove(scope, true, why);
}
