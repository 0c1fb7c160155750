/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PCTR_APPLY_H
#define PCTR_APPLY_H

#include "why.h"

int pctr_apply(const struct pctr_states *list, struct pctr_state *states,
	       struct pctr_why *why);

#endif
