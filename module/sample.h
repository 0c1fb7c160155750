/* SPDX-License-Identifier: GPL-2.0 */
/* The common case of a sample is inline, as it is most of what an NMI costs. */
#ifndef PCTR_SAMPLE_H
#define PCTR_SAMPLE_H

#include <linux/sched/task_stack.h>
#include <linux/timekeeping.h>

#include "counter.h"
#include "ring.h"

void pctr_log_sample(struct pctr_counter *counter, struct pt_regs *regs,
		     u64 now);
void pctr_log_throttle(struct pctr_counter *counter);
void pctr_overflow_missed(struct pctr_counter *counter);
void pctr_sampling_quiesce(unsigned int cpu);
void pctr_sampling_init(void);

/* For the functions below. */
DECLARE_PER_CPU(int, pctr_samples_left);
bool pctr_budget_spent(struct pctr_counter *counter, u64 now);
void pctr_log_overflow(struct pctr_counter *counter, struct pt_regs *regs,
		       u64 now);
u32 pctr_finish_sample(struct pctr_counter *counter, struct pctr_sample *sample,
		       struct pt_regs *regs);

static inline struct pctr_ring *pctr_ring_of(const struct pctr_counter *counter)
{
	/* An interrupt handler is an RCU reader. */
	return rcu_dereference_raw(*counter->ring);
}

/*
 * The interrupt of a user-mode event can slip into the kernel, whose addresses
 * its reader may have no right to. It is charged to where the task came in, or
 * with NULL to nowhere: in entry code that frame is not yet whole, and on a
 * 32-bit kernel the NMI's own frame may lie over it.
 */
static __always_inline struct pt_regs *
pctr_regs_to_show(const struct pctr_counter *counter, struct pt_regs *regs)
{
	if (counter->now.event.flags & PCTR_OS)
		return regs;
	regs = task_pt_regs(current);
	return user_mode(regs) && regs->ip < TASK_SIZE_MAX ? regs : NULL;
}

static __always_inline void __pctr_log_sample(struct pctr_counter *counter,
					      struct pt_regs *regs, u64 now,
					      bool plain)
{
	struct pctr_ring *ring = pctr_ring_of(counter);
	const struct pctr_sample *template = pctr_template(counter);
	bool stack = !plain && (counter->now.event.flags & PCTR_STACK);
	struct pctr_sample *sample;

	if (unlikely(!pctr_ring_reserve(ring, stack ? PCTR_MAX_RECORD :
						      sizeof(*sample)))) {
		pctr_ring_lose(ring, now);
		return;
	}
	sample = pctr_ring_at(ring, ring->head);
	/* The narrow fields are copied as the two words that they fill. */
	*(u64 *)&sample->header.type = *(const u64 *)&template->header.type;
	*(u64 *)&sample->code = *(const u64 *)&template->code;
	sample->header.time = now;
	sample->period = template->period;
	sample->pid = current->tgid;
	sample->tid = current->pid;
	if (likely(user_mode(regs))) {
		sample->ip = regs->ip;
	} else {
		regs = pctr_regs_to_show(counter, regs);
		sample->ip = regs ? regs->ip : 0;
		if (!regs || !user_mode(regs))
			sample->header.mode = PCTR_MODE_OS;
	}
	ring->samples++;
	pctr_ring_commit(ring,
			 plain ? sizeof(*sample) :
				 pctr_finish_sample(counter, sample, regs));
}

/*
 * Logs an overflow of @counter. If this returns false the driver must stop
 * its interrupts, but not its counting, until its unthrottle() is called.
 */
static __always_inline bool pctr_overflow(struct pctr_counter *counter,
					  struct pt_regs *regs)
{
	u64 now = ktime_get_mono_fast_ns();

	if (likely(counter->plain))
		__pctr_log_sample(counter, regs, now, true);
	else
		pctr_log_overflow(counter, regs, now);

	raw_cpu_dec(pctr_samples_left);
	return likely(raw_cpu_read(pctr_samples_left) > 0) ||
	       pctr_budget_spent(counter, now);
}

#endif
