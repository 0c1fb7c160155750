// SPDX-License-Identifier: GPL-2.0
/* Whether a set's events are well formed, suit its CPUs, and fit there together. */
#include "core/set.h"

#define EVENT_FLAGS                                                           \
	(PCTR_SLOT_FLAGS | PCTR_FREQUENCY | PCTR_SOFTWARE | PCTR_USER_STACK | \
	 PCTR_PRECISE)
#define MAX_FREQUENCY 100000
/* Perf would quietly raise a shorter one. */
#define MIN_CLOCK_PERIOD 10000

static int check_software(struct pctr_event *event, struct pctr_why *why)
{
	if (event->code > PERF_COUNT_SW_CGROUP_SWITCHES || event->umask ||
	    event->cmask || event->extra || event->core_type ||
	    (event->flags & (PCTR_QUALIFIERS | PCTR_PRECISE)))
		return pctr_refuse(
			why, -EINVAL,
			"a software event is one of perf's, and takes no qualifier");
	if (event->period && event->code > PERF_COUNT_SW_TASK_CLOCK)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"of the software events, only the clocks sample");
	if (event->flags & PCTR_FREQUENCY)
		event->period = div_u64(NSEC_PER_SEC, event->period);
	event->flags &= ~PCTR_FREQUENCY;
	if (event->period &&
	    (event->period < MIN_CLOCK_PERIOD || event->period >= PCTR_NEVER))
		return pctr_refuse(why, -ERANGE,
				   "cpu-clock's period must be at least %u ns",
				   MIN_CLOCK_PERIOD);
	return 0;
}

/* What holds on any PMU. It also gives an event with no mode both. */
int pctr_set_check_form(struct pctr_event *event, struct pctr_why *why)
{
	if ((event->flags & ~EVENT_FLAGS) ||
	    (event->flags & (PCTR_STACK | PCTR_USER_STACK)) == PCTR_USER_STACK)
		return pctr_refuse(why, -EINVAL, "unknown flags in an event");
	if (!(event->flags & PCTR_MODES))
		event->flags |= PCTR_MODES;
	if ((event->flags & PCTR_FREQUENCY) &&
	    (!event->period || event->period > MAX_FREQUENCY))
		return pctr_refuse(why, -ERANGE,
				   "the frequency must be from 1 to %u",
				   MAX_FREQUENCY);
	return (event->flags & PCTR_SOFTWARE ? check_software(event, why) : 0) ?:
		       pctr_may_count(event, why);
}

/* Finds what @event needs on every CPU where the set may count it. */
int pctr_set_check_event(const struct pctr_set *set, struct pctr_event event,
			 struct pctr_checked *checked, struct pctr_why *why)
{
	const struct pctr_pmu *first = NULL;
	struct pctr_checked other;
	bool mixed = false;
	unsigned int cpu;

	if (event.flags & PCTR_SOFTWARE) {
		*checked = (struct pctr_checked){
			event, { .period_step = 1, .portable = true }
		};
		/* The others would take the hotplug lock; see pctr_perf_create(). */
		if (pctr_set_is_wide(set) &&
		    event.code != PERF_COUNT_SW_CPU_CLOCK)
			return pctr_refuse(
				why, -EOPNOTSUPP,
				"of the software events, only cpu-clock counts on CPUs and cgroups");
		return 0;
	}
	/* A PMU is constant, and CPUs are only ever added to the known ones. */
	for_each_cpu_and(cpu, &set->cpus, &pctr_known_cpus) {
		const struct pctr_pmu *pmu = pctr_pmu(cpu);
		int err;

		/* CPUs differ only in their core types, and in NetBurst's threads. */
		if (!pctr_counts_on(&event, pmu) ||
		    (first && first->core_type == pmu->core_type &&
		     first->thread == pmu->thread))
			continue;
		err = pctr_hw_check(pmu, event, first ? &other : checked, why);
		if (err)
			return err;
		checked->needs.counters &= first ? other.needs.counters : ~0UL;
		mixed |= first && first->core_type != pmu->core_type;
		first = first ?: pmu;
	}
	if (!first)
		return pctr_refuse(why, -EOPNOTSUPP,
				   "the event is that of another core type");
	if (!set->on_cpus && checked->needs.whole_cpus)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"this event can be counted only on whole CPUs");
	if ((mixed || !set->on_cpus) && !checked->needs.portable &&
	    !event.core_type)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"event %#x differs between core types; name one, or count it on CPUs of one type",
			event.code);
	return 0;
}

/*
 * Finds room for the events in @which, on the set's CPUs of @core_type or for 0
 * on all. Gives each a slot, or PCTR_NO_SLOT. Returns those that need no counter
 * of their own, since all of these CPUs count them already, or an error.
 */
int pctr_set_place(const struct pctr_set *set, unsigned long which,
		   u8 core_type, u8 *slots, struct pctr_why *why)
{
	const struct pctr_scope *scope = &set->scope;
	bool direct = scope->driver == &pctr_direct_driver, named;
	struct pctr_wish wishes[PCTR_MAX_EVENTS] __uninitialized;
	static const struct pctr_needs filler = { .counters =
							  PCTR_GENERAL_MASK };
	unsigned long shared = which, foreign = 0, usable = PCTR_ALL_SLOTS;
	unsigned int cpu, i, count = 0;
	u64 free = U64_MAX;

	lockdep_assert_held(&pctr_lock);

	for_each_cpu_and(cpu, &set->cpus, &pctr_known_cpus) {
		const struct pctr_pmu *pmu = pctr_pmu(cpu);

		if (core_type && pmu->core_type != core_type)
			continue;
		usable &= direct ? pctr_direct_usable(cpu) : pmu->counters;
		free &= set->on_cpus ? ~pctr_slots_taken(cpu, false) :
				       ~pctr_cpu_pinned(cpu);
		for_each_slot(i, shared)
			if (!pctr_counts_on(&scope->events[i].event, pmu))
				foreign |= BIT(i);
			else if (!pctr_cpu_counts(cpu, &scope->events[i].event))
				shared &= ~BIT(i);
	}
	free &= usable | PCTR_SHARED_PARTS;
	for_each_slot(i, which & ~shared)
		wishes[count++] =
			(struct pctr_wish){ &scope->events[i].needs,
					    scope->events[i].needs.counters };
	/* On a task, perf's event for another core type has a stand-in here. */
	for_each_slot(i,
		      count && !direct && !set->on_cpus ? foreign & shared : 0)
		wishes[count++] =
			(struct pctr_wish){ &filler, filler.counters };
	named = pctr_place(wishes, count, free);
	/* Under shared a slot is only a name, and the event can do without one. */
	if (!direct)
		free = usable | PCTR_SHARED_PARTS;
	if (!named && !pctr_place(wishes, count, free))
		return pctr_refuse(
			why, -ENOSPC,
			"these events do not fit on the %u general and %u fixed counters that are free",
			hweight32(free & PCTR_GENERAL_MASK),
			hweight32(free & PCTR_ALL_SLOTS & ~PCTR_GENERAL_MASK));
	count = 0;
	for_each_slot(i, which)
		slots[i] = named && !(shared & BIT(i)) ? wishes[count++].slot :
							 PCTR_NO_SLOT;
	return shared;
}
