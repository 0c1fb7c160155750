/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PCTR_OPENBSD_H
#define PCTR_OPENBSD_H

#include "why.h"

int pctr_openbsd_read(struct pctrst __user *to, struct pctr_why *why);
int pctr_openbsd_select(unsigned int slot, const u32 __user *from,
			bool writable, struct pctr_why *why);

#endif
