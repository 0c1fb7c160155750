// SPDX-License-Identifier: GPL-2.0
/*
 * A set made of perf events: on tasks under the shared driver, and cpu-clock
 * anywhere.
 *
 * Perf lets a module enable or disable an event, but not the copies that
 * children inherit. So the events run from open to close, and stopping the set
 * stops the adding up. Nor can a module see such a copy evicted; so the events
 * are not pinned, and the total is exact if they ran for all of their time.
 */
#include <linux/slab.h>

#include "driver/driver.h"
#include "driver/perf.h"
#include "sample.h"
#include "set.h"

/* One task's or CPU's events, for each core type. */
struct target {
	struct list_head list;
	int cpu;
	struct perf_event *events[PCTR_MAX_EVENTS][PCTR_CORE_TYPES];
};

struct perf_set {
	struct pctr_set *set;
	struct mutex lock;
	struct list_head targets;
	bool running;
	const char *inexact;
	/* The total is offset, plus perf's count while the set is running. */
	u64 offset[PCTR_MAX_EVENTS];
	struct source {
		struct perf_set *owner;
		struct pctr_counter __percpu *counter;
	} sources[PCTR_MAX_EVENTS];
};

/* In an NMI, or for cpu-clock in a timer; a set has only one of the two. */
static void overflow(struct perf_event *event, struct perf_sample_data *data,
		     struct pt_regs *regs)
{
	struct source *source = event->overflow_handler_context;
	struct pctr_counter *counter = this_cpu_ptr(source->counter);
	struct perf_set *owner = source->owner;

	if (!pctr_set_ring(owner->set, counter->cpu)) {
		WRITE_ONCE(owner->inexact,
			   "a task ran on a CPU that was added later");
		return;
	}
	if (READ_ONCE(owner->running)) {
		pctr_template(counter)->period = data->period;
		pctr_log_sample(counter, regs, ktime_get_mono_fast_ns());
	}
	if (pctr_perf_throttled(event)) {
		pctr_log_throttle(counter);
		WRITE_ONCE(owner->inexact, PCTR_THROTTLED);
	}
}

static void destroy_events(struct perf_event **events)
{
	for (unsigned int type = 0; type < PCTR_CORE_TYPES; type++) {
		if (events[type])
			perf_event_release_kernel(events[type]);
		events[type] = NULL;
	}
}

/* The first type's event is made last; see read_events(). */
static int create_events(const struct pctr_set *set,
			 struct perf_event_attr *attr, int cpu,
			 struct task_struct *task, struct source *source,
			 struct perf_event **events, struct pctr_why *why)
{
	for (unsigned int type = set->types; type--;) {
		struct perf_event *event;

		attr->type = set->perf_types[type];
		event = pctr_perf_create(attr, cpu, task,
					 attr->sample_period ? overflow : NULL,
					 source, why);
		if (IS_ERR(event)) {
			destroy_events(events);
			return PTR_ERR(event);
		}
		events[type] = event;
	}
	return 0;
}

static struct perf_event_attr counting_attr(const struct pctr_event *event)
{
	struct perf_event_attr attr = pctr_perf_attr(0, event);

	static_assert(PERF_COUNT_SW_CPU_CLOCK == 0);
	attr.disabled = 0;
	return attr;
}

static struct perf_event_attr attr_of(const struct pctr_set *set,
				      const struct pctr_event *event)
{
	struct perf_event_attr attr = counting_attr(event);

	/* Switches and migrations happen in the kernel, whoever caused them. */
	if ((event->flags & PCTR_SOFTWARE) && !event->period &&
	    (event->code == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	     event->code == PERF_COUNT_SW_CPU_MIGRATIONS))
		attr.exclude_kernel = 0;
	attr.sample_period = event->period;
	attr.freq = !!(event->flags & PCTR_FREQUENCY);
	attr.inherit = !!(set->flags & PCTR_OPEN_INHERIT);
	attr.enable_on_exec = !!(set->flags & PCTR_OPEN_ON_EXEC);
	attr.disabled = attr.enable_on_exec;
	return attr;
}

static int add_target(struct perf_set *owner, int cpu, struct task_struct *task,
		      struct pctr_why *why)
{
	struct target *target = kzalloc(sizeof(*target), GFP_KERNEL_ACCOUNT);
	const struct pctr_set *set = owner->set;
	int err = 0;

	if (!target)
		return pctr_no_memory(why);
	target->cpu = cpu;
	list_add(&target->list, &owner->targets);
	for (unsigned int i = 0; i < set->count && !err; i++) {
		struct perf_event_attr attr = attr_of(set, &set->events[i]);

		err = create_events(set, &attr, cpu, task, &owner->sources[i],
				    target->events[i], why);
	}
	return err;
}

static int add_task(struct pctr_set *set, struct task_struct *task,
		    struct pctr_why *why)
{
	return add_target(set->state, -1, task, why);
}

/*
 * On a hybrid CPU each type's event runs while the task is on such a core. The
 * first was enabled last and is read first, so the others cover all its time.
 */
static u64 read_events(struct perf_set *owner, struct perf_event **events)
{
	u64 count = 0, wanted = 0, had = 0, enabled, running;

	for (unsigned int type = 0; type < PCTR_CORE_TYPES && events[type];
	     type++) {
		count +=
			perf_event_read_value(events[type], &enabled, &running);
		had += running;
		if (!type)
			wanted = enabled;
	}
	if (had < wanted)
		WRITE_ONCE(
			owner->inexact,
			"perf ran short of counters, and left an event out for a while");
	return count;
}

static u64 read_count(struct perf_set *owner, unsigned int index)
{
	struct target *target;
	u64 count = 0;

	list_for_each_entry(target, &owner->targets, list) {
		count += read_events(owner, target->events[index]);
		if (target->cpu >= 0 &&
		    READ_ONCE(target->events[index][0]->state) !=
			    PERF_EVENT_STATE_ACTIVE)
			WRITE_ONCE(owner->inexact, "a CPU went offline");
	}
	return count;
}

static int check_exact(const struct perf_set *owner, struct pctr_why *why)
{
	const char *inexact = READ_ONCE(owner->inexact);

	return inexact ? pctr_refuse(why, -EIO, "%s", inexact) : 0;
}

static long perf_set_run(struct pctr_set *set, bool running,
			 struct pctr_why *why)
{
	struct perf_set *owner = set->state;

	mutex_lock(&owner->lock);
	for (unsigned int i = 0; i < set->count && running != owner->running;
	     i++)
		owner->offset[i] += running ? -read_count(owner, i) :
					      read_count(owner, i);
	WRITE_ONCE(owner->running, running);
	mutex_unlock(&owner->lock);
	return running ? check_exact(owner, why) : 0;
}

static int perf_set_read(struct pctr_set *set, unsigned int cpu, u64 *values,
			 struct pctr_why *why)
{
	struct perf_set *owner = set->state;

	if (cpu != PCTR_EVERY_CPU)
		return pctr_refuse(why, -EOPNOTSUPP,
				   "cpu-clock has only a sum");
	mutex_lock(&owner->lock);
	for (unsigned int i = 0; i < set->count; i++)
		values[i] = owner->offset[i] +
			    (owner->running ? read_count(owner, i) : 0);
	mutex_unlock(&owner->lock);
	return check_exact(owner, why);
}

static int check_placement(const struct pctr_needs *needs, struct pctr_why *why)
{
	const struct pctr_pmu *pmu = &pctr_first_cpu()->pmu;

	/* Where an event of a task was put cannot be seen afterwards. */
	if (pmu->perf_misplaces && needs->counters != pmu->counters)
		return pctr_refuse(why, -EOPNOTSUPP, PCTR_MISPLACED);
	return 0;
}

/* The new event starts disabled, so that the old one can make way for it. */
static int perf_set_program(struct pctr_set *set, unsigned int index,
			    const struct pctr_event *event,
			    const struct pctr_needs *needs,
			    struct pctr_why *why)
{
	struct perf_event_attr attr = pctr_perf_attr(0, event);
	struct perf_event *events[PCTR_CORE_TYPES] = {};
	struct perf_set *owner = set->state;
	struct target *target =
		list_first_entry(&owner->targets, struct target, list);
	int err = check_placement(needs, why);

	err = err ?: create_events(set, &attr, -1, current, NULL, events, why);
	if (err)
		return err;
	mutex_lock(&owner->lock);
	destroy_events(target->events[index]);
	memcpy(target->events[index], events, sizeof(events));
	for (unsigned int type = set->types; type--;)
		perf_event_enable(events[type]);
	owner->offset[index] = 0;
	set->events[index] = *event;
	set->needs[index] = *needs;
	mutex_unlock(&owner->lock);
	return 0;
}

static void free_target(struct target *target)
{
	for (unsigned int i = 0; i < PCTR_MAX_EVENTS; i++)
		destroy_events(target->events[i]);
	kfree(target);
}

/* Releasing an event takes it and its copies off their CPUs. */
static void perf_set_close(struct pctr_set *set)
{
	struct perf_set *owner = set->state;
	struct target *target, *next;

	list_for_each_entry_safe(target, next, &owner->targets, list)
		free_target(target);
	for (unsigned int i = 0; i < set->count; i++)
		free_percpu(owner->sources[i].counter);
	kfree(owner);
}

static const struct pctr_set_ops perf_set_ops = {
	.run = perf_set_run,
	.read = perf_set_read,
	.program = perf_set_program,
	.close = perf_set_close,
};

static int find_types(struct pctr_set *set, struct pctr_why *why)
{
	unsigned int cpu, seen;
	u32 *types = set->perf_types;
	int type = 0;

	mutex_lock(&pctr_lock);
	for_each_cpu(cpu, &pctr_live_cpus) {
		type = pctr_perf_type(cpu, why);
		if (type < 0)
			break;
		for (seen = 0; seen < set->types && types[seen] != type; seen++)
			;
		if (seen == set->types && seen < PCTR_CORE_TYPES)
			types[set->types++] = type;
	}
	mutex_unlock(&pctr_lock);
	return min(type, 0);
}

/* Only an event of the module's own shows whether perf agrees about extra=. */
static noinline int check_extra(const struct pctr_set *set,
				const struct pctr_event *event,
				struct pctr_why *why)
{
	struct perf_event_attr attr = pctr_perf_attr(0, event);
	struct perf_event *events[PCTR_CORE_TYPES] = {};
	int err = create_events(set, &attr, -1, current, NULL, events, why);

	destroy_events(events);
	return err;
}

static int vouch_for_event(struct pctr_set *set, unsigned int index,
			   const struct pctr_event *event,
			   const struct pctr_needs *needs, struct pctr_why *why)
{
	const struct pctr_pmu *pmu = &pctr_first_cpu()->pmu;
	bool known = pmu->model || needs->architectural;
	int err = check_placement(needs, why);

	if (!err && pmu->has_extra && (needs->shared_only || !known))
		err = check_extra(set, event, why);
	return err;
}

static const struct pctr_set_ops vouching_ops = {
	.run = pctr_set_cannot_run,
	.read = pctr_set_cannot_read,
	.program = vouch_for_event,
};

/* For PCTR_OPEN_VIA_PERF. */
int pctr_perf_set_vouch(struct pctr_set *set, struct pctr_why *why)
{
	int err = find_types(set, why);

	set->ops = &vouching_ops;
	for (unsigned int i = 0; i < set->count && !err; i++)
		err = vouch_for_event(set, i, &set->events[i], &set->needs[i],
				      why);
	return err;
}

static bool current_has_perf_events(void)
{
	struct perf_event_context *context;
	bool has;

	rcu_read_lock();
	context = current_perf_context();
	has = context && READ_ONCE(context->nr_events);
	rcu_read_unlock();
	return has;
}

/* Tries the events on the caller, so that a shortage shows now and not at the end. */
static int check_room(struct perf_set *owner, struct pctr_why *why)
{
	const struct pctr_set *set = owner->set;
	struct target *trial;
	int err = 0;

	/* The caller's own events are not in another task's way. */
	if (set->task != current && current_has_perf_events())
		return 0;
	trial = kzalloc(sizeof(*trial), GFP_KERNEL);
	if (!trial)
		return pctr_no_memory(why);

	for (unsigned int i = 0; i < set->count && !err; i++) {
		struct perf_event_attr attr = counting_attr(&set->events[i]);

		err = create_events(set, &attr, -1, current, NULL,
				    trial->events[i], why);
		if (!err)
			read_events(owner, trial->events[i]);
		if (!err && owner->inexact)
			err = pctr_refuse(
				why, -ENOSPC,
				"perf has counters free for only %u of these %u events; the NMI watchdog takes one",
				i, set->count);
	}
	free_target(trial);
	return err;
}

static int add_sources(struct perf_set *owner, struct pctr_why *why)
{
	unsigned int cpu;

	for (unsigned int i = 0; i < owner->set->count; i++) {
		struct source *source = &owner->sources[i];

		if (!owner->set->events[i].period)
			continue;
		source->owner = owner;
		source->counter = alloc_percpu_gfp(struct pctr_counter,
						   GFP_KERNEL_ACCOUNT);
		if (!source->counter)
			return pctr_no_memory(why);
		for_each_possible_cpu(cpu)
			pctr_set_init_counter(owner->set, i, cpu,
					      per_cpu_ptr(source->counter,
							  cpu));
	}
	return 0;
}

int pctr_perf_set_open(struct pctr_set *set, struct pctr_why *why)
{
	struct perf_set *owner = kzalloc(sizeof(*owner), GFP_KERNEL_ACCOUNT);
	unsigned int cpu;
	int err;

	if (!owner)
		return pctr_no_memory(why);
	owner->set = set;
	owner->running = set->flags & PCTR_OPEN_ON_EXEC;
	mutex_init(&owner->lock);
	INIT_LIST_HEAD(&owner->targets);
	set->state = owner;
	set->ops = &perf_set_ops;

	err = add_sources(owner, why);
	if (set->events[0].flags & PCTR_CPU_CLOCK) {
		set->perf_types[set->types++] = PERF_TYPE_SOFTWARE;
	} else {
		for (unsigned int i = 0; i < set->count && !err; i++)
			err = check_placement(&set->needs[i], why);
		err = err ?: find_types(set, why);
		err = err ?: check_room(owner, why);
	}
	if (set->task)
		return err ?: pctr_set_each_task(set, add_task, why);
	for_each_cpu(cpu, &set->cpus)
		err = err ?: add_target(owner, cpu, NULL, why);
	return err;
}
