// SPDX-License-Identifier: GPL-2.0
/* OpenBSD's selectors, which are the hardware's own and are taken literally. */
#include "hw/family.h"

/* Pin control, interrupt enable and AnyThread. */
#define FORBIDDEN GENMASK(21, 19)
#define P5_EVENT GENMASK(5, 0)

static u32 if_set(u32 value, u32 bit, u32 result)
{
	return value & bit ? result : 0;
}

/* P6 has one enable bit for both counters, and the Pentium has none. */
static bool has_enable_bit(unsigned int slot)
{
	return pctr_family != &pctr_p5_family &&
	       (pctr_family != &pctr_p6_family || !slot);
}

int pctr_hw_from_selector(u32 selector, unsigned int slot,
			  struct pctr_event *event, bool *enabled,
			  struct pctr_why *why)
{
	bool p5 = pctr_family == &pctr_p5_family;

	if (pctr_family == &pctr_netburst_family)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"a NetBurst event does not fit in a selector");
	if (selector &
	    (p5 ? ~(P5_EVENT | P5CTR_K | P5CTR_U | P5CTR_C) : FORBIDDEN))
		return pctr_refuse(why, -EINVAL,
				   "the selector has reserved bits");

	*enabled = (selector & PCTR_EN) || !has_enable_bit(slot);
	if (p5) {
		event->code = selector & P5_EVENT;
		event->flags = if_set(selector, P5CTR_U, PCTR_USR) |
			       if_set(selector, P5CTR_K, PCTR_OS) |
			       if_set(selector, P5CTR_C, PCTR_CLOCKS);
		return 0;
	}
	event->code = selector & 0xff;
	event->umask = selector >> PCTR_UM_SHIFT & 0xff;
	event->cmask = selector >> PCTR_CM_SHIFT;
	event->flags = if_set(selector, PCTR_U, PCTR_USR) |
		       if_set(selector, PCTR_K, PCTR_OS) |
		       if_set(selector, PCTR_E, PCTR_EDGE) |
		       if_set(selector, PCTR_I, PCTR_INV);
	return 0;
}

u32 pctr_hw_to_selector(const struct pctr_event *event, unsigned int slot,
			bool enabled)
{
	bool p5 = pctr_family == &pctr_p5_family;

	if (pctr_family == &pctr_netburst_family)
		return 0;
	return pctr_family->raw_config(event) |
	       if_set(event->flags, PCTR_USR, p5 ? P5CTR_U : PCTR_U) |
	       if_set(event->flags, PCTR_OS, p5 ? P5CTR_K : PCTR_K) |
	       (enabled && has_enable_bit(slot) ? PCTR_EN : 0);
}
