// SPDX-License-Identifier: GPL-2.0
/*
 * Changes counters all together or not at all, and reads their totals.
 *
 * Lock order: the CPU hotplug lock, pctr_lock, then perf's own locks. The
 * hotplug callbacks take pctr_lock, so while it is held every CPU in
 * pctr_live_cpus stays up, and nothing may wait for the hotplug lock.
 */
#include "cpu.h"
#include "driver/driver.h"

/* Short enough for a rare event; a frequent one soon lengthens it. */
#define FIRST_PERIOD 4096

void pctr_counter_init(struct pctr_counter *counter, unsigned int cpu,
		       unsigned int slot, struct pctr_ring __rcu **ring)
{
	counter->cpu = cpu;
	counter->slot = slot;
	counter->label = slot;
	counter->ring = ring;
	counter->pid_ns = NULL;
	counter->now = pctr_settings_default(slot);
	counter->next = counter->now;
}

static int check_period(const struct pctr_pmu *pmu, u64 period, u32 min,
			u32 step, struct pctr_why *why)
{
	if (period && (period < min || period > pmu->max_period))
		return pctr_refuse(why, -ERANGE,
				   "the period must be 0, or from %u to %llu",
				   min, pmu->max_period);
	if (period & (step - 1))
		return pctr_refuse(
			why, -ERANGE,
			"this event's period must be a multiple of %u", step);
	return 0;
}

int pctr_check_event(const struct pctr_pmu *pmu, const struct pctr_event *event,
		     struct pctr_needs *needs, struct pctr_why *why)
{
	int err = pctr_hw_needs(pmu, event, needs, why);

	if (err || (event->flags & PCTR_FREQUENCY))
		return err;
	return check_period(pmu, event->period, needs->min_period,
			    needs->period_step, why);
}

/* What holds under any driver. Sets *@prefer_shared if only shared will do. */
static int check_next(const struct pctr_counter *counter, bool *prefer_shared,
		      struct pctr_why *why)
{
	const struct pctr_pmu *pmu = &pctr_cpu(counter->cpu)->pmu;
	const struct pctr_event *event = &counter->next.event;
	struct pctr_event own = pctr_settings_default(counter->slot).event;
	struct pctr_needs needs;
	int err;

	/* Any counter may be off, even one that the CPU does not have. */
	if (!counter->next.on && !memcmp(event, &own, sizeof(own)))
		return 0;

	own.flags = event->flags & PCTR_MODES;
	if (pctr_is_fixed(counter->slot) && !pctr_same_meaning(event, &own))
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"this counter counts only event %#x with umask %#x, and takes no cmask, edge, inv or extra",
			own.code, own.umask);
	if (!counter->next.on)
		return pctr_hw_check_fields(pmu, event, why) ?:
			       check_period(pmu, event->period, pmu->min_period,
					    1, why);

	err = pctr_check_event(pmu, event, &needs, why);
	if (err)
		return err;
	if (!pctr_is_fixed(counter->slot) &&
	    !(needs.counters & PCTR_GENERAL_MASK))
		return pctr_refuse(why, -EOPNOTSUPP,
				   "only %s counts this event",
				   pctr_slot_name(__ffs(needs.counters)).text);
	*prefer_shared |= !!needs.shared_only;
	return 0;
}

/* Derives what a sample needs from the current settings. */
void pctr_counter_prepare(struct pctr_counter *counter)
{
	const struct pctr_event *event = &counter->now.event;

	counter->period = event->flags & PCTR_FREQUENCY ? FIRST_PERIOD :
							  event->period;
	counter->plain = !(event->flags & (PCTR_STACK | PCTR_FREQUENCY)) &&
			 !counter->pid_ns;
	*pctr_template(counter) = (struct pctr_sample){
		.header.type = PCTR_RECORD_SAMPLE,
		.header.size = sizeof(struct pctr_sample),
		.header.mode = PCTR_MODE_USR,
		.header.cpu = counter->cpu,
		.header.counter = counter->label,
		.period = counter->period,
		.code = event->code,
		.umask = event->umask,
	};
}

/* Makes the staged settings current. The driver has the counter stopped. */
void pctr_counter_adopt(struct pctr_counter *counter)
{
	const struct pctr_event *event = &counter->next.event;
	struct pctr_why unused;

	if (counter->restart || event->period != counter->now.event.period)
		counter->left = 0;
	if (counter->restart) {
		counter->count = 0;
		counter->total = 0;
		counter->offset = 0;
		counter->inexact = NULL;
		counter->direct.reg.cascaded = false;
		/* pctr_commit() has seen this succeed. */
		if (counter->next.on)
			pctr_hw_needs(&pctr_cpu(counter->cpu)->pmu, event,
				      &counter->needs, &unused);
	}
	counter->now = counter->next;
	counter->restart = false;
	__assign_bit(counter->slot, &pctr_cpu(counter->cpu)->slots_on,
		     counter->now.on);
	counter->selector = 0;
	if (counter->now.on)
		counter->selector = pctr_hw_to_selector(event, counter->slot,
							!counter->now.paused);
	pctr_counter_prepare(counter);
}

static int apply(const struct cpumask *cpus, unsigned long slots,
		 struct pctr_why *why)
{
	struct pctr_counter *counter;
	unsigned int cpu;
	int err;

	for_each_cpu(cpu, cpus) {
		err = pctr_driver->check ?
			      pctr_driver->check(pctr_cpu(cpu), slots, why) :
			      0;
		if (err)
			return err;
	}
	for_each_counter(counter, cpus, slots) {
		if (!counter->next.on || !counter->next.event.period ||
		    counter->owner)
			continue;
		err = pctr_cpu_need_ring(pctr_cpu(counter->cpu), why);
		if (err)
			return err;
	}
	return pctr_driver->apply(pctr_live(cpus), slots, why);
}

void pctr_unstage(const struct cpumask *cpus, unsigned long slots)
{
	struct pctr_counter *counter;

	for_each_counter(counter, cpus, slots) {
		counter->next = counter->now;
		counter->restart = false;
	}
}

/*
 * Gives every counter of @slots on @cpus its staged settings, or none of them.
 * Each counter that is on holds a reference to the driver.
 */
int pctr_commit(const struct cpumask *cpus, unsigned long slots,
		struct pctr_why *why)
{
	unsigned int on_before = 0, on_after = 0, cpu;
	bool prefer_shared = false, held = false;
	struct pctr_counter *counter;
	int err = 0;

	lockdep_assert_held(&pctr_lock);

	for_each_counter(counter, cpus, slots) {
		on_before += counter->now.on;
		on_after += counter->next.on;
		err = err ?: check_next(counter, &prefer_shared, why);
	}
	if (!err && on_after) {
		err = pctr_driver_get(on_after, prefer_shared, why);
		held = !err;
	}
	if (!err && (on_before || on_after))
		err = apply(cpus, slots, why);

	if (err)
		pctr_unstage(cpus, slots);
	/* These are off, or on CPUs that the driver could not reach. */
	for_each_counter(counter, cpus, slots)
		if (pctr_counter_changes(counter))
			pctr_counter_adopt(counter);
	for_each_cpu(cpu, cpus)
		pctr_cpu_settle_ring(pctr_cpu(cpu), !err);

	pctr_driver_put(err ? held * on_after : on_before);
	return err;
}

/* Brings each total, and whether it is exact, up to date. */
void pctr_refresh(const struct cpumask *cpus, unsigned long slots)
{
	lockdep_assert_held(&pctr_lock);

	if (pctr_driver)
		pctr_driver->read(cpus, slots);
}
