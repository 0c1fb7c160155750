/* SPDX-License-Identifier: GPL-2.0 */
/* pctr's events as perf's kernel counters. Only this and perf.c look inside one. */
#ifndef PCTR_PERF_H
#define PCTR_PERF_H

#include <linux/perf_event.h>

#include "hw/hw.h"

#define PCTR_PERF_THROTTLED \
	"perf throttled it; use a longer period, or raise kernel.perf_event_max_sample_rate"
#define PCTR_PERF_MISPLACED \
	"this kernel's perf may put the event on a counter that cannot count it; use the direct driver"
/* A period that never ends. */
#define PCTR_NEVER BIT_ULL(62)

/* The types of PMU that a task can meet: one, or on a hybrid one for each core type. */
struct pctr_perf_pmus {
	unsigned int count;
	u32 type[PCTR_CORE_TYPES + 1];
	const struct pctr_pmu *pmu[PCTR_CORE_TYPES];
};

/* These sleep. For an event on a task they take the hotplug lock. */
struct perf_event_attr pctr_perf_attr(const struct pctr_event *event, u32 type);
struct perf_event *pctr_perf_create(struct perf_event_attr *attr, int cpu,
				    struct task_struct *task,
				    perf_overflow_handler_t handler,
				    void *context, struct pctr_why *why);
void pctr_perf_destroy(struct perf_event *event);
int pctr_perf_type(unsigned int cpu, struct pctr_why *why);
int pctr_perf_find_pmus(struct pctr_perf_pmus *pmus, struct pctr_why *why);
int pctr_perf_prove(const struct pctr_checked *events, unsigned int count,
		    unsigned int cpu, bool on_task, struct pctr_why *why);
void pctr_perf_learn_rate(void);

/* Any context. */
unsigned long pctr_perf_counter(const struct perf_event *event);
unsigned int pctr_perf_task_events(struct task_struct *task, void *context,
				   u64 period, u64 phase);
bool pctr_perf_copies_missed(void *context);
u64 pctr_perf_rdpmc_mask(const struct pctr_event *event, unsigned int cpu);

static inline bool pctr_perf_misplaced(const struct perf_event *event,
				       const struct pctr_needs *needs)
{
	return needs->perf_misplaces &&
	       (pctr_perf_counter(event) & ~needs->counters);
}

/* On the event's CPU, with interrupts off. */
u64 pctr_perf_read_here(struct perf_event *event, const char **inexact);
u64 pctr_perf_restart_here(struct perf_event *event, u64 period, u64 left);

/*
 * With a @mask, this does what a program does with perf's mapped page: it adds
 * what the register has moved by to the count. Asking perf costs three times that.
 */
static __always_inline u64 pctr_perf_read(struct perf_event *event, u64 mask,
					  const char **inexact)
{
	u64 count, moved;

	if (unlikely(!mask || event->state != PERF_EVENT_STATE_ACTIVE ||
		     event->hw.state))
		return pctr_perf_read_here(event, inexact);
	/* Perf's NMI handler may add to the count, and reload the register. */
	do {
		count = local64_read(&event->count);
		moved = pctr_hw_read(event->hw.event_base_rdpmc) -
			local64_read(&event->hw.prev_count);
	} while (unlikely(count != local64_read(&event->count)));
	return count + (moved & mask);
}

/* In the event's overflow handler. */
enum pctr_perf_rate { PCTR_PERF_FINE, PCTR_PERF_AT_LIMIT, PCTR_PERF_STOPPED };

enum pctr_perf_rate pctr_perf_rate(struct perf_event *event);
u64 pctr_perf_since_overflow(struct perf_event *event);

static inline void *pctr_perf_context(const struct perf_event *event)
{
	return event->overflow_handler_context;
}

/* The period after the one that perf has just loaded. */
static inline u64 *pctr_perf_next_period(struct perf_event *event)
{
	return &event->hw.sample_period;
}

#endif
