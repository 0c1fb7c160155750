/* SPDX-License-Identifier: GPL-2.0 */
/* How a vendor's file describes its PMUs to the rest of hw/. */
#ifndef PCTR_HW_FAMILY_H
#define PCTR_HW_FAMILY_H

#include "hw/hw.h"

#define PCTR_NETBURST_COUNTERS 18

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

#define ON_RANGE(first, last, counters)                    \
	{                                                  \
		first, last, 0, 0, counters, RULE_COUNTERS \
	}
#define ON(code, counters) ON_RANGE(code, code, counters)
#define ON_UMASK(code, umask, counters)                          \
	{                                                        \
		code, code, umask, 0xff, counters, RULE_COUNTERS \
	}

struct pctr_model {
	/* The first rule that matches decides. */
	const struct pctr_rule *rules;
	unsigned int quirks; /* the family's own */
};

struct pctr_family {
	/* Optional. Applies what the rules cannot express. */
	int (*refine)(const struct pctr_pmu *pmu,
		      const struct pctr_event *event, struct pctr_needs *needs,
		      struct pctr_why *why);
	/* Moves whenever the kernel runs, on every counter in @test_slots. */
	struct pctr_event test_event;
	unsigned long test_slots;

	/* Perf's raw config for @event. */
	u64 (*raw_config)(const struct pctr_event *event);
	/* Fills in @reg, which has its slot. Its select must not be 0. */
	void (*bind)(const struct pctr_pmu *pmu, const struct pctr_event *event,
		     struct pctr_reg *reg);
	/* Makes the registers say reg->select; 0 stops the counter. Any context. */
	void (*write)(struct pctr_claim *claim, struct pctr_reg *reg);
	/* Reads it back: 0 if the counter is stopped. Returns 0 or -EIO. */
	int (*read)(const struct pctr_claim *claim, const struct pctr_reg *reg,
		    u64 *select);
	/* Optional. Clears the overflow flags that are not in a global register. */
	void (*clear_overflows)(struct pctr_claim *claim, unsigned long slots);
	/* Optional. Undoes what write() leaves on for the sake of other counters. */
	void (*finish)(struct pctr_claim *claim);
};

/* selector.c: the layout that P6, K7 and all their successors share. */
void pctr_selector_bind(const struct pctr_pmu *pmu,
			const struct pctr_event *event, struct pctr_reg *reg);
void pctr_selector_write(struct pctr_claim *claim, struct pctr_reg *reg);
int pctr_selector_read(const struct pctr_claim *claim,
		       const struct pctr_reg *reg, u64 *select);
int pctr_selector_keep_foreign(struct pctr_claim *claim);

#define SELECTOR_FAMILY                                   \
	.test_event = { .code = 0xc0, .flags = PCTR_OS }, \
	.test_slots = GENMASK(PCTR_FIXED + 2, 0),         \
	.raw_config = pctr_selector_config

/* Every CPU of a machine is of one family. */
extern const struct pctr_family *pctr_family;
extern const struct pctr_family pctr_p5_family, pctr_p6_family,
	pctr_netburst_family;

void pctr_p5_discover(struct pctr_pmu *pmu);
void pctr_p6_discover(struct pctr_pmu *pmu);
void pctr_netburst_discover(struct pctr_pmu *pmu);
void pctr_intel_discover(struct pctr_pmu *pmu);
void pctr_amd_discover(struct pctr_pmu *pmu);

#endif
