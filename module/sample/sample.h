/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PCTR_SAMPLE_H
#define PCTR_SAMPLE_H

#include "hw/hw.h"
#include "sample/ring.h"

#define PCTR_MAX_USER_STACK_RECORD \
	(PCTR_MAX_RECORD + sizeof(struct pctr_user_stack) + PCTR_MAX_USER_STACK)

/* Where an event's samples go, and what they call it. */
struct pctr_sink {
	struct pctr_ring __rcu **ring;
	struct pid_namespace *pid_ns; /* NULL for the initial one */
	u8 label;
};

/* Turns one event's overflows on one CPU into samples. Only that CPU uses it. */
struct pctr_sampler {
	struct pctr_sink sink;
	struct pctr_record header;
	u16 code, umask;
	u32 flags; /* the event's */
	u32 room; /* that its longest record takes */
	bool throttled;
	u64 weight; /* the period under way, which the next sample stands for */
	u64 period; /* the next one to load */
	u64 left; /* while stopped: events to the next sample, or 0 */
	u32 min_period, period_step;
	/* With PCTR_FREQUENCY: the ns wanted between samples, and the last one's time. */
	u32 interval;
	u64 sampled_at;
};

void pctr_sampler_init(struct pctr_sampler *sampler, unsigned int cpu,
		       const struct pctr_checked *what, struct pctr_sink sink);
bool pctr_sample(struct pctr_sampler *sampler, struct pt_regs *regs);
void pctr_sample_missed(struct pctr_sampler *sampler);
void pctr_sample_throttle(struct pctr_sampler *sampler);
bool pctr_sampling_is_throttled(void);
void pctr_sampling_reset(void);
void pctr_sampling_init(void (*unthrottle)(void));

void pctr_stack_capture(struct pctr_sample *sample, struct pt_regs *regs,
			u32 flags);
void pctr_stack_hide_kernel(struct pctr_sample *sample);

#endif
