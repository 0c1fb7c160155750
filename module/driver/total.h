/* SPDX-License-Identifier: GPL-2.0 */
/* "Exact or an error": every count in the module is one of these. */
#ifndef PCTR_TOTAL_H
#define PCTR_TOTAL_H

#include "why.h"

struct pctr_total {
	u64 value;
	const char *inexact; /* the first reason why it is wrong, or NULL */
};

/* Any context. A NULL @reason changes nothing. */
static inline void pctr_total_spoil(struct pctr_total *total,
				    const char *reason)
{
	if (unlikely(reason) && !READ_ONCE(total->inexact))
		WRITE_ONCE(total->inexact, reason);
}

/* Another CPU may be adding to it, and a 32-bit kernel loads it in two halves. */
static inline u64 pctr_load_count(const u64 *count)
{
	u64 value;

	do
		value = READ_ONCE(*count);
	while (BITS_PER_LONG < 64 && value != READ_ONCE(*count));
	return value;
}

static inline void pctr_total_add(struct pctr_total *sum,
				  const struct pctr_total *part)
{
	sum->value += pctr_load_count(&part->value);
	pctr_total_spoil(sum, READ_ONCE(part->inexact));
}

static inline int pctr_total_check(const struct pctr_total *total,
				   struct pctr_why *why)
{
	const char *inexact = READ_ONCE(total->inexact);

	return unlikely(inexact) ? pctr_refuse(why, -EIO, "%s", inexact) : 0;
}

#endif
