/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PCTR_STACK_H
#define PCTR_STACK_H

#include <linux/pctr.h>

struct pt_regs;

void pctr_stack_capture(struct pctr_sample *sample, struct pt_regs *regs);
void pctr_stack_hide_kernel(struct pctr_sample *sample);

#endif
