/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PCTR_SAMPLE_H
#define PCTR_SAMPLE_H

#include "counter.h"

struct pt_regs;

bool pctr_overflow(struct pctr_counter *counter, struct pt_regs *regs);
void pctr_log_sample(struct pctr_counter *counter, struct pt_regs *regs,
		     u64 now);
void pctr_log_throttle(struct pctr_counter *counter);
void pctr_overflow_missed(struct pctr_counter *counter);
void pctr_sampling_quiesce(unsigned int cpu);
void pctr_sampling_init(void);

#endif
