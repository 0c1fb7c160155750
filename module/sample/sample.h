/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PCTR_SAMPLE_H
#define PCTR_SAMPLE_H

#include <linux/timekeeping.h>

#include "hw/hw.h"
#include "sample/ring.h"
#include "sample/space.h"

#define PCTR_MAX_USER_STACK_RECORD \
	(PCTR_MAX_RECORD + sizeof(struct pctr_user_stack) + PCTR_MAX_USER_STACK)

/* Where an event's samples go, and what they call it. */
struct pctr_sink {
	struct pctr_ring __rcu **ring;
	struct pid_namespace *pid_ns; /* NULL for the initial one */
	u8 label;
	bool origins; /* each sample ends in a struct pctr_origin */
};

/* Turns one event's overflows on one CPU into samples. Only that CPU uses it. */
struct pctr_sampler {
	struct pctr_sink sink;
	struct pctr_record header;
	u16 code, umask;
	u32 flags; /* the event's */
	u32 room; /* that its longest record takes */
	bool detailed; /* every sample needs pctr_sample_details() */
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
void pctr_sample_missed(struct pctr_sampler *sampler);
void pctr_sample_throttle(struct pctr_sampler *sampler);
bool pctr_sampling_is_throttled(void);
void pctr_sampling_reset(void);
void pctr_sampling_init(void (*unthrottle)(void));

struct pt_regs *pctr_saved_regs(const struct pt_regs *regs);
struct pt_regs *pctr_gather_regs(const struct pt_regs *regs,
				 struct pt_regs *spare);

void pctr_stack_capture(struct pctr_sample *sample, struct pt_regs *regs,
			u32 flags);
struct pt_regs *pctr_interrupted_regs(const struct pt_regs *precise);
void pctr_stack_hide_kernel(struct pctr_sample *sample);

/* For pctr_sample(). */
DECLARE_PER_CPU(int, pctr_samples_left);
void pctr_sample_details(const struct pctr_sampler *sampler,
			 struct pctr_sample *sample, struct pt_regs *regs);
void pctr_adapt_period(struct pctr_sampler *sampler, u64 now);
bool pctr_renew_budget(struct pctr_sampler *sampler, u64 now);

static inline struct pctr_ring *pctr_ring_of(const struct pctr_sampler *sampler)
{
	/* An interrupt handler is an RCU reader. */
	return rcu_dereference_raw(*sampler->sink.ring);
}

/* @mm is NULL if the sample has no user address. */
static __always_inline void pctr_note_origin(struct pctr_origin *origin,
					     struct mm_struct *mm)
{
	memcpy(origin->comm, current->comm, sizeof(origin->comm));
	if (mm)
		pctr_origin_note_space(origin, mm);
	else
		origin->space = 0;
}

/*
 * Logs an overflow. If this returns false the driver must stop the counter's
 * interrupts, but not its counting, until the pause is over.
 *
 * It is inline, as it is most of what pctr adds to an NMI.
 */
static __always_inline bool pctr_sample(struct pctr_sampler *sampler,
					struct pt_regs *regs)
{
	u64 now = ktime_get_mono_fast_ns();
	struct pctr_ring *ring = pctr_ring_of(sampler);

	if (likely(pctr_ring_reserve(ring, sampler->room))) {
		struct pctr_sample *sample = pctr_ring_at(ring, ring->head);

		sample->header = sampler->header;
		sample->header.time = now;
		sample->ip = regs->ip;
		sample->period = sampler->weight;
		sample->pid = current->tgid;
		sample->tid = current->pid;
		sample->code = sampler->code;
		sample->umask = sampler->umask;
		sample->kernel_frames = 0;
		sample->user_frames = 0;
		if (!user_mode(regs) || sampler->detailed)
			pctr_sample_details(sampler, sample, regs);
		else if (sampler->sink.origins)
			pctr_note_origin((void *)sample->stack, current->mm);
		ring->samples++;
		pctr_ring_commit(ring, sample->header.size);
	} else {
		pctr_ring_lose(ring, now);
	}
	if (sampler->interval)
		pctr_adapt_period(sampler, now);
	raw_cpu_dec(pctr_samples_left);
	return likely(raw_cpu_read(pctr_samples_left) > 0) ||
	       pctr_renew_budget(sampler, now);
}

#endif
