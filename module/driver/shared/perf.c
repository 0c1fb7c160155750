// SPDX-License-Identifier: GPL-2.0
/* Every use of perf's kernel counters that reaches past its exported calls. */
#include <asm/perf_event.h>

#include "compat/procfs.h"
#include "driver/driver.h"
#include "driver/shared/perf.h"

/* On a hybrid CPU, once found. Under pctr_lock. */
static DEFINE_PER_CPU(u32, perf_types);
/* At how many interrupts in a tick to stop sampling, before perf stops the event. */
static unsigned int throttle_limit = UINT_MAX;

/* Under RCU. */
#define for_each_task_event(event, task)                                      \
	for (unsigned int i__ = 0; i__ < TASK_PERF_CONTEXTS; i__++)           \
		for (struct perf_event_context *events__ =                    \
			     task_perf_context(task, i__);                    \
		     events__; events__ = NULL)                               \
			list_for_each_entry_rcu(event, &events__->event_list, \
						event_entry)

/* An enabled event that only counts. */
struct perf_event_attr pctr_perf_attr(const struct pctr_event *event, u32 type)
{
	unsigned int precise = pctr_get(PCTR_PRECISE, event->flags);
	bool software = event->flags & PCTR_SOFTWARE;
	bool ibs = precise && pctr_first_pmu()->has_ibs;

	return (struct perf_event_attr){
		.type = software ? PERF_TYPE_SOFTWARE : type,
		.size = sizeof(struct perf_event_attr),
		.config = pctr_hw_raw_config(event),
		.config1 = event->extra,
		.precise_ip = precise,
		/* Perf takes a precise event only with a period. */
		.sample_period = precise ? PCTR_NEVER : 0,
		/* Otherwise PEBS would gather records, and pass the overflow handler by. */
		.wakeup_events = !!precise,
		.exclude_user = !(event->flags & PCTR_USR),
		.exclude_kernel = !(event->flags & PCTR_OS),
		.exclude_guest = !software && !ibs &&
				 !(event->flags & PCTR_GUEST),
		.exclude_host = (event->flags & (PCTR_GUEST | PCTR_HOST)) ==
				PCTR_GUEST,
	};
}

static int explain(int err, struct pctr_why *why)
{
	switch (err) {
	case -ENOMEM:
		return pctr_no_memory(why);
	case -ESRCH:
		return pctr_refuse(why, err, "the task has exited");
	case -EBUSY:
		return pctr_refuse(why, err,
				   "a driver other than perf holds the PMU");
	case -ENOENT:
	case -ENODEV:
		return pctr_refuse(why, -EIO,
				   "perf has no driver for it: " PCTR_DEAD_PMU);
	default:
		return pctr_refuse(why, -EOPNOTSUPP,
				   "perf refuses this event (%pe)",
				   ERR_PTR(err));
	}
}

/*
 * Perf checks few rights for a kernel counter, so the callers have. A CPU's
 * events are made under pctr_lock, and again in the hotplug callback; so they
 * must be of a kind whose creation does not take the hotplug lock.
 */
struct perf_event *pctr_perf_create(struct perf_event_attr *attr, int cpu,
				    struct task_struct *task,
				    perf_overflow_handler_t handler,
				    void *context, struct pctr_why *why)
{
	struct perf_event *event;

	if (task)
		lockdep_assert_not_held(&pctr_lock);
	event = perf_event_create_kernel_counter(attr, cpu, task, handler,
						 context);
	if (attr->precise_ip &&
	    (event == ERR_PTR(-EINVAL) || event == ERR_PTR(-EOPNOTSUPP) ||
	     event == ERR_PTR(-ENOENT)))
		return ERR_PTR(pctr_refuse(
			why, -EOPNOTSUPP,
			"this kernel's perf cannot make this event so precise%s",
			task && pctr_first_pmu()->has_ibs ?
				"; on tasks, IBS needs Linux 6.2" :
				""));
	if (IS_ERR(event))
		return ERR_PTR(explain(PTR_ERR(event), why));
	if (attr->type == PERF_TYPE_SOFTWARE ||
	    !event->hw.extra_reg.reg == !attr->config1)
		return event;

	/* Perf would ignore extra=, or count with a filter that matches nothing. */
	perf_event_release_kernel(event);
	return ERR_PTR(pctr_refuse(why, -EOPNOTSUPP, "this event %s extra=",
				   attr->config1 ? "takes no" : "needs"));
}

/* This also takes the copies that children inherited off their CPUs. */
void pctr_perf_destroy(struct perf_event *event)
{
	if (!IS_ERR_OR_NULL(event))
		perf_event_release_kernel(event);
}

/*
 * The attr.type of @cpu's PMU, or a negative errno. PERF_TYPE_RAW reaches only
 * the big cores of a hybrid CPU, but a generic event finds its way to any.
 */
int pctr_perf_type(unsigned int cpu, struct pctr_why *why)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
		.exclude_guest = 1,
	};
	u32 *type = per_cpu_ptr(&perf_types, cpu);
	struct perf_event *event;

	if (!pctr_pmu(cpu)->core_type || *type)
		return *type ?: PERF_TYPE_RAW;
	lockdep_assert_held(&pctr_lock);
	event = pctr_perf_create(&attr, cpu, NULL, NULL, NULL, why);
	if (IS_ERR(event))
		return PTR_ERR(event);
	*type = event->pmu->type;
	perf_event_release_kernel(event);
	return *type;
}

/* Under pctr_lock. */
int pctr_perf_find_pmus(struct pctr_perf_pmus *pmus, struct pctr_why *why)
{
	unsigned int cpu, i;

	for_each_cpu(cpu, &pctr_known_cpus) {
		int type = pctr_perf_type(cpu, why);

		if (type < 0 && cpumask_test_cpu(cpu, &pctr_live_cpus))
			return type;
		for (i = 0; i < pmus->count && pmus->type[i] != type; i++)
			;
		if (type < 0 || i < pmus->count || i == PCTR_CORE_TYPES)
			continue;
		pmus->pmu[i] = pctr_pmu(cpu);
		pmus->type[pmus->count++] = type;
	}
	return 0;
}

/*
 * The bit of the hardware counter that @event is on, or 0. Perf creates an event
 * that does not fit without complaint, and evicts one without telling.
 */
unsigned long pctr_perf_counter(const struct perf_event *event)
{
	unsigned int index = READ_ONCE(event->hw.idx);

	if (READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE)
		return 0;
	if (event->attr.type == PERF_TYPE_SOFTWARE)
		return PCTR_ALL_SLOTS;
	if (index >= INTEL_PMC_IDX_FIXED)
		index += PCTR_FIXED - INTEL_PMC_IDX_FIXED;
	return BIT(min(index, PCTR_COUNTERS - 1U));
}

/* The bits of @event's register, or 0 if pctr_perf_read() must leave it to perf. */
u64 pctr_perf_rdpmc_mask(const struct pctr_event *event, unsigned int cpu)
{
	/* Event 0 includes top-down's, whose registers perf resets as it reads them. */
	if (!event->code || (event->flags & (PCTR_SOFTWARE | PCTR_PRECISE)) ||
	    cpu_feature_enabled(X86_FEATURE_XENPV))
		return 0;
	return pctr_pmu(cpu)->mask;
}

/* As perf_event_read_local(), which is not exported. */
u64 pctr_perf_read_here(struct perf_event *event, const char **inexact)
{
	if (likely(event->state == PERF_EVENT_STATE_ACTIVE))
		event->pmu->read(event);
	else
		*inexact = "perf gave the counter to another event";
	return local64_read(&event->count);
}

/*
 * As perf_event_period(), which sleeps; but the first period is only @left long.
 * Returns what was left of the old one. An event that perf has stopped stays so.
 */
u64 pctr_perf_restart_here(struct perf_event *event, u64 period, u64 left)
{
	s64 was_left;

	event->hw.sample_period = period;
	if (event->state != PERF_EVENT_STATE_ACTIVE ||
	    event->hw.interrupts == U64_MAX)
		return 0;
	/* PEBS is switched on again only with the whole PMU. */
	if (event->attr.precise_ip)
		event->pmu->pmu_disable(event->pmu);
	event->pmu->stop(event, PERF_EF_UPDATE);
	was_left = local64_xchg(&event->hw.period_left, left);
	event->pmu->start(event, PERF_EF_RELOAD);
	if (event->attr.precise_ip)
		event->pmu->pmu_enable(event->pmu);
	return max_t(s64, was_left, 1);
}

struct trial {
	struct perf_event *events[PCTR_MAX_EVENTS];
	unsigned int count, placed, counted;
};

static void run_trial(void *argument)
{
	struct trial *trial = argument;
	const char *unplaced;
	u64 start;

	for (unsigned int i = 0; i < trial->count; i++) {
		unplaced = NULL;
		start = pctr_perf_read_here(trial->events[i], &unplaced);
		pctr_hw_test_loop();
		trial->counted +=
			pctr_perf_read_here(trial->events[i], &unplaced) -
				start >=
			PCTR_TEST_EVENTS;
		trial->placed += !unplaced;
	}
}

/*
 * Runs events that are sure to count in the place of @events, beside all that
 * run already: on @cpu, or on the caller, who is on a CPU like it. Returns -EIO
 * if none counts, and -ENOSPC if a hypervisor has no counter behind some.
 */
int pctr_perf_prove(const struct pctr_checked *events, unsigned int count,
		    unsigned int cpu, bool on_task, struct pctr_why *why)
{
	int type = pctr_perf_type(cpu, why), err = min(type, 0);
	struct trial trial = {};

	while (!err && trial.count < count) {
		struct pctr_event test = pctr_hw_test_event(
			pctr_pmu(cpu), events[trial.count].needs.counters);
		struct perf_event_attr attr = pctr_perf_attr(&test, type);

		attr.pinned = !on_task;
		trial.events[trial.count] = pctr_perf_create(
			&attr, on_task ? -1 : cpu, on_task ? current : NULL,
			NULL, NULL, why);
		err = PTR_ERR_OR_ZERO(trial.events[trial.count++]);
	}
	if (!err) {
		unsigned int here = get_cpu();

		smp_call_function_single(on_task ? here : cpu, run_trial,
					 &trial, true);
		put_cpu();
	}
	while (trial.count)
		pctr_perf_destroy(trial.events[--trial.count]);

	/* With no counter to spare, the real events are refused in their turn. */
	if (err || trial.counted >= trial.placed)
		return err;
	if (!trial.counted)
		return pctr_refuse(why, -EIO, PCTR_DEAD_PMU);
	return pctr_refuse(
		why, -ENOSPC,
		"only %u of these %u events can count: " PCTR_UNBACKED,
		trial.counted, count);
}

/*
 * Counts the events of @task that have @context, or for NULL any. With a
 * @period, they next overflow after @phase events, as if that far into it.
 */
unsigned int pctr_perf_task_events(struct task_struct *task, void *context,
				   u64 period, u64 phase)
{
	struct perf_event *event;
	unsigned int count = 0;

	rcu_read_lock();
	for_each_task_event(event, task) {
		if (context && pctr_perf_context(event) != context)
			continue;
		count++;
		if (!period)
			continue;
		event->hw.sample_period = period;
		event->hw.freq_count_stamp = phase - period;
		local64_set(&event->hw.period_left, phase);
	}
	rcu_read_unlock();
	return count;
}

/*
 * Whether the current task's inherited events with @context, one for each type
 * of PMU, have between them left out any of its time. Interrupts are off.
 */
bool pctr_perf_copies_missed(void *context)
{
	bool enabled = false, active = false;
	u64 waited = 0, others_ran = 0;
	struct perf_event *event;

	rcu_read_lock();
	for_each_task_event(event, current) {
		if (pctr_perf_context(event) != context || !event->parent ||
		    event->state < PERF_EVENT_STATE_INACTIVE)
			continue;
		enabled = true;
		if (event->state == PERF_EVENT_STATE_ACTIVE) {
			active = true;
			waited = event->total_time_enabled -
				 event->total_time_running;
		} else {
			others_ran += event->total_time_running;
		}
	}
	rcu_read_unlock();
	return enabled && (!active || others_ran < waited);
}

/* pctr steers frequencies itself, so perf's two stamps for that are free. */
u64 pctr_perf_since_overflow(struct perf_event *event)
{
	u64 before = event->hw.freq_count_stamp;

	event->hw.freq_count_stamp = local64_read(&event->count);
	return event->hw.freq_count_stamp - before;
}

/*
 * Perf stops an event that passes kernel.perf_event_max_sample_rate, which
 * leaves a gap in its count. So the caller is told to stop sampling just before.
 */
enum pctr_perf_rate pctr_perf_rate(struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;
	unsigned long tick = jiffies;

	if (unlikely(hw->interrupts == U64_MAX))
		return PCTR_PERF_STOPPED;
	/* The limit is for each tick, which an idle or isolated CPU does not take. */
	if (hw->freq_time_stamp != tick) {
		hw->freq_time_stamp = tick;
		hw->interrupts = 1;
	}
	return hw->interrupts < READ_ONCE(throttle_limit) ? PCTR_PERF_FINE :
							    PCTR_PERF_AT_LIMIT;
}

void pctr_perf_learn_rate(void)
{
	int rate = pctr_kernel_sysctl("perf_event_max_sample_rate");
	int in_a_tick = DIV_ROUND_UP(rate, HZ);
	/*
	 * A new period takes effect only after one more overflow, and a task's
	 * event needs several more to back off.
	 */
	int margin = max(2, in_a_tick / 16);

	/* Under 4 there is no room to stop in time, and perf must do it. */
	WRITE_ONCE(throttle_limit,
		   in_a_tick > 3 ? in_a_tick - margin : UINT_MAX);
}
