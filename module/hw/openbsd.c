// SPDX-License-Identifier: GPL-2.0
/* OpenBSD's selectors, which are the hardware's own and are taken literally. */
#include "hw/family.h"

/* Pin control, interrupt enable and AnyThread. */
#define FORBIDDEN GENMASK(21, 19)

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
	pctr_decode_selector(p5, selector, event);
	return 0;
}

u32 pctr_hw_to_selector(const struct pctr_event *event, unsigned int slot,
			bool enabled)
{
	bool p5 = pctr_family == &pctr_p5_family;

	if (pctr_family == &pctr_netburst_family)
		return 0;
	return pctr_family->raw_config(event) |
	       pctr_selector_modes(p5, event->flags) |
	       (enabled && has_enable_bit(slot) ? PCTR_EN : 0);
}
