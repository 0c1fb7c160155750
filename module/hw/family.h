/* SPDX-License-Identifier: GPL-2.0 */
/* How a vendor's file describes its PMUs to the rest of hw/. */
#ifndef PCTR_HW_FAMILY_H
#define PCTR_HW_FAMILY_H

#include "hw/hw.h"

enum pctr_rule_kind {
	RULE_END,
	RULE_COUNTERS, /* counts only on the listed counters */
	RULE_PAIRED, /* the same, and takes the next counter too */
	RULE_SECOND_MSR,
	RULE_NEEDS_PEBS,
	RULE_LEAKS_TO_SIBLING,
	RULE_NODE_WIDE,
};

/* Matches events @first to @last whose unit mask has @umask in @umask_bits. */
struct pctr_rule {
	u16 first, last;
	u8 umask, umask_bits;
	u16 counters;
	enum pctr_rule_kind kind;
};

#define ON_RANGE(first, last, counters) \
	{ first, last, 0, 0, counters, RULE_COUNTERS }
#define ON(code, counters) ON_RANGE(code, code, counters)
#define ON_UMASK(code, umask, counters) \
	{ code, code, umask, 0xff, counters, RULE_COUNTERS }

struct pctr_model {
	/* The first rule that matches decides. */
	const struct pctr_rule *rules;
	unsigned int quirks; /* the family's own */
};

struct pctr_family {
	/* Applies what the rules cannot express. */
	int (*refine)(const struct pctr_pmu *pmu,
		      const struct pctr_event *event, struct pctr_needs *needs,
		      struct pctr_why *why);
	bool (*hosts_guests)(void);
};

void pctr_intel_discover(struct pctr_pmu *pmu);
void pctr_amd_discover(struct pctr_pmu *pmu);

#endif
