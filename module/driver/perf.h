/* SPDX-License-Identifier: GPL-2.0 */
/* pctr's events as perf's kernel counters. */
#ifndef PCTR_PERF_H
#define PCTR_PERF_H

#include <linux/perf_event.h>

#include "why.h"

#define PCTR_NO_ROOM "perf has no free counter for this event"
#define PCTR_THROTTLED \
	"perf throttled it; raise kernel.perf_event_max_sample_rate"
#define PCTR_MISPLACED \
	"this kernel's perf may put the event on a counter that cannot count it; use the direct driver"

/* Whether perf has stopped @event for its rate. */
static inline bool pctr_perf_throttled(const struct perf_event *event)
{
	return event->hw.interrupts == U64_MAX;
}

int pctr_perf_type(unsigned int cpu, struct pctr_why *why);
struct perf_event_attr pctr_perf_attr(u32 type, const struct pctr_event *event);
struct perf_event *pctr_perf_create(struct perf_event_attr *attr, int cpu,
				    struct task_struct *task,
				    perf_overflow_handler_t handler,
				    void *context, struct pctr_why *why);
int pctr_perf_test(struct pctr_why *why);

#endif
