// SPDX-License-Identifier: GPL-2.0
/*
 * The shared driver: each counter is a pinned perf event. Perf creates an event
 * that does not fit without complaint, and evicts one without telling, so its
 * state is checked at each start and each read.
 */
#include <linux/workqueue.h>

#include "driver/driver.h"
#include "driver/perf.h"
#include "sample.h"

/*
 * Every event samples, since perf can then change its period without a gap in
 * the count. With this period it never does.
 */
#define NEVER BIT_ULL(62)

static void overflow(struct perf_event *event, struct perf_sample_data *data,
		     struct pt_regs *regs)
{
	struct pctr_counter *counter = event->overflow_handler_context;

	/*
	 * Perf throttles by stopping the count. pctr's own budget does not, so
	 * it takes the place of perf's wherever it gets there first.
	 */
	if (pctr_perf_throttled(event))
		WRITE_ONCE(counter->inexact, PCTR_THROTTLED);
	else
		event->hw.interrupts = 0;

	if (event->attr.sample_period != NEVER)
		event->hw.sample_period =
			pctr_overflow(counter, regs) ? counter->period : NEVER;
}

static bool is_placed(const struct perf_event *event)
{
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ACTIVE;
}

static bool is_misplaced(const struct pctr_counter *counter,
			 const struct perf_event *event,
			 const struct pctr_event *wanted)
{
	const struct pctr_pmu *pmu = &pctr_cpu(counter->cpu)->pmu;
	struct pctr_needs needs;
	struct pctr_why why;

	return pmu->perf_misplaces && is_placed(event) &&
	       !pctr_hw_needs(pmu, wanted, &needs, &why) &&
	       !(needs.counters & BIT(READ_ONCE(event->hw.idx)));
}

static struct perf_event *create(struct pctr_counter *counter,
				 struct pctr_why *why)
{
	const struct pctr_pmu *pmu = &pctr_cpu(counter->cpu)->pmu;
	struct perf_event_attr attr;
	struct pctr_needs needs;
	int type, err = pctr_hw_needs(pmu, &counter->next.event, &needs, why);

	err = err ?: pctr_check_driver(PCTR_DRIVER_SHARED, &needs, why);
	type = err ?: pctr_perf_type(counter->cpu, why);
	if (type < 0)
		return ERR_PTR(type);
	attr = pctr_perf_attr(type, &counter->next.event);
	attr.pinned = 1;
	attr.sample_period = NEVER;
	return pctr_perf_create(&attr, counter->cpu, NULL, overflow, counter,
				why);
}

static bool place(struct perf_event *event)
{
	perf_event_enable(event);
	return is_placed(event);
}

/* This also waits for an overflow handler that is running. */
static void set_period(struct pctr_counter *counter, u64 period)
{
	struct perf_event *event = counter->shared.event;

	if (event->attr.sample_period == (period ?: NEVER) &&
	    !counter->throttled)
		return;
	WRITE_ONCE(counter->throttled, false);
	perf_event_period(event, period ?: NEVER);
}

static void read_counter(struct pctr_counter *counter)
{
	struct perf_event *event = counter->shared.event;
	u64 enabled, running;

	if (!event)
		return;
	counter->total = counter->count +
			 perf_event_read_value(event, &enabled, &running);
	if (!is_placed(event))
		WRITE_ONCE(counter->inexact,
			   "perf gave the counter to another event");
	if (is_misplaced(counter, event, &counter->now.event))
		WRITE_ONCE(counter->inexact, PCTR_MISPLACED);
}

static void shared_read(const struct cpumask *cpus, unsigned long slots)
{
	struct pctr_counter *counter;

	for_each_counter(counter, cpus, slots)
		read_counter(counter);
}

static void destroy(struct perf_event **event)
{
	if (*event)
		perf_event_release_kernel(*event);
	*event = NULL;
}

/*
 * A counter that is not running has no event. Perf places pinned events by
 * age, so an old one that was enabled again would evict somebody else's.
 */
static void stop(struct pctr_counter *counter)
{
	if (!counter->shared.event)
		return;
	if (!counter->restart) {
		read_counter(counter);
		counter->count +=
			perf_event_pause(counter->shared.event, false);
		counter->total = counter->count;
	}
	destroy(&counter->shared.event);
	counter->throttled = false;
}

static bool needs_new_event(const struct pctr_counter *counter)
{
	return counter->next.on &&
	       (counter->restart ||
		(counter->now.paused && !counter->next.paused));
}

static bool is_waiting(const struct pctr_counter *counter)
{
	return counter->shared.next && !is_placed(counter->shared.next);
}

/*
 * Brings new events onto the PMU beside the old, which lose nothing if the
 * commit then fails. Only on a full PMU must an old event make way first.
 */
static int prepare(const struct cpumask *cpus, unsigned long slots,
		   struct pctr_why *why)
{
	struct pctr_counter *counter;

	for_each_counter(counter, cpus, slots) {
		struct perf_event *event;

		if (!needs_new_event(counter))
			continue;
		event = create(counter, why);
		if (IS_ERR(event))
			return PTR_ERR(event);
		counter->shared.next = event;
		/* Then it was made only to see perf accept it. */
		if (counter->next.paused)
			destroy(&counter->shared.next);
	}
	for_each_counter(counter, cpus, slots)
		if (is_waiting(counter) && !place(counter->shared.next) &&
		    !counter->shared.event)
			goto full;
	for_each_counter(counter, cpus, slots) {
		if (!is_waiting(counter))
			continue;
		perf_event_disable(counter->shared.event);
		if (!place(counter->shared.next))
			goto full;
	}
	for_each_counter(counter, cpus, slots)
		if (counter->shared.next &&
		    is_misplaced(counter, counter->shared.next,
				 &counter->next.event))
			return pctr_refuse(why, -EOPNOTSUPP, PCTR_MISPLACED);
	return 0;

full:
	return pctr_refuse(why, -EBUSY, "on cpu%u, " PCTR_NO_ROOM,
			   counter->cpu);
}

static void roll_back(struct pctr_counter *counter)
{
	struct perf_event *event = counter->shared.event;

	destroy(&counter->shared.next);
	if (event && READ_ONCE(event->state) == PERF_EVENT_STATE_OFF)
		counter->inexact =
			"it gave way to a write that was then refused";
}

static void finish(struct pctr_counter *counter)
{
	const struct pctr_settings *next = &counter->next;

	if (!pctr_counter_changes(counter))
		return;
	/* One way or the other, the overflow handler must not see the change. */
	if (counter->restart || !next->on || next->paused)
		stop(counter);
	else if (counter->shared.event)
		set_period(counter, 0);

	pctr_counter_adopt(counter);
	if (counter->shared.next)
		swap(counter->shared.event, counter->shared.next);
	if (counter->shared.event)
		set_period(counter, counter->period);
}

static int shared_apply(const struct cpumask *cpus, unsigned long slots,
			struct pctr_why *why)
{
	int err = prepare(cpus, slots, why);
	struct pctr_counter *counter;

	for_each_counter(counter, cpus, slots) {
		if (err)
			roll_back(counter);
		else
			finish(counter);
	}
	return err;
}

/* Perf drops the events of a CPU that goes offline, so they are made anew. */
static void shared_cpus_up(const struct cpumask *cpus)
{
	struct pctr_counter *counter;
	struct pctr_why why;

	for_each_counter(counter, cpus, PCTR_ALL_SLOTS) {
		struct perf_event *event;

		if (!pctr_counter_runs(counter))
			continue;
		event = create(counter, &why);
		if (!IS_ERR(event)) {
			counter->shared.event = event;
			set_period(counter, counter->period);
		}
		if (IS_ERR(event) || !place(event))
			counter->inexact =
				"perf had no counter for it when the CPU came back";
	}
}

static void shared_cpus_down(const struct cpumask *cpus)
{
	struct pctr_counter *counter;

	for_each_counter(counter, cpus, PCTR_ALL_SLOTS)
		stop(counter);
}

static void restore_periods(struct work_struct *work)
{
	struct pctr_counter *counter;

	mutex_lock(&pctr_lock);
	for_each_counter(counter, &pctr_live_cpus, PCTR_ALL_SLOTS)
		if (counter->shared.event && READ_ONCE(counter->throttled))
			set_period(counter, counter->period);
	mutex_unlock(&pctr_lock);
}

static DECLARE_WORK(unthrottle_work, restore_periods);

/* perf_event_period() sleeps. */
static void shared_unthrottle(void)
{
	schedule_work(&unthrottle_work);
}

static void shared_exit(void)
{
	cancel_work_sync(&unthrottle_work);
}

const struct pctr_driver pctr_shared_driver = {
	.name = "shared",
	.id = PCTR_DRIVER_SHARED,
	.follow = pctr_perf_set_open,
	.acquire = pctr_perf_test,
	.cpus_up = shared_cpus_up,
	.cpus_down = shared_cpus_down,
	.apply = shared_apply,
	.read = shared_read,
	.unthrottle = shared_unthrottle,
	.exit = shared_exit,
};
