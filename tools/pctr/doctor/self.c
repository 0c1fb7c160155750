// SPDX-License-Identifier: MIT
#include <sched.h>

#include "doctor.h"

bool move_to(unsigned int cpu)
{
	cpu_set_t only[PCTR_MAX_CPUS / CPU_SETSIZE] = { 0 };

	CPU_SET_S(cpu, sizeof(only), only);
	return !sched_setaffinity(0, sizeof(only), only);
}

int open_on_self(struct pctr_set **set, const struct pctr_events *events,
		 uint64_t only, unsigned int flags)
{
	return pctr_open_on(
		set, events,
		&(struct pctr_target){ .size = sizeof(struct pctr_target),
				       .flags = flags,
				       .only = only });
}

/*
 * Appends an event that any general counter takes and no fixed one, and that
 * counts all the time: the cycles in which fewer than so many instructions end.
 * No two are the same, or they could share a counter.
 */
int add_filler(struct pctr_events **events)
{
	char spec[48];

	snprintf(spec, sizeof(spec), "instructions/cmask=%u,inv/u",
		 16 + pctr_events_count(*events));
	return pctr_events_parse(events, spec, NULL);
}

unsigned int general_counters(unsigned int cpu)
{
	return strtoul(first_line(SYSFS "cpu%u/counters", cpu), NULL, 10);
}

bool has_fixed_counters(unsigned int cpu)
{
	return *first_line(SYSFS "cpu%u/fixed1/state", cpu);
}
