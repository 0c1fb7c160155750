// SPDX-License-Identifier: GPL-2.0
/* AMD's four legacy counters, its six core counters, and PerfMonV2. */
#include <asm/cpufeature.h>
#include <asm/hypervisor.h>
#include <asm/perf_event.h>

#include "hw/family.h"

#define EVENT_MERGE 0xfff
#define EVENT_CYCLES 0x076
#define EVENT_OPS 0x0c1
#define IBS_MIN_PERIOD 0x90
#define IBS_PERIOD_STEP 0x10
#define FAMILY_ZEN 0x17

/* clang-format off */
#define NORTHBRIDGE(page) { (page) + 0xe0, (page) + 0xff, 0, 0, 0xf, RULE_NODE_WIDE }

static const struct pctr_rule legacy_rules[] = {
	NORTHBRIDGE(0x000), NORTHBRIDGE(0x100), NORTHBRIDGE(0x400),
	{}
};

/* Exceptions to bulldozer_units[], from the family 15h BKDG. */
static const struct pctr_rule bulldozer_rules[] = {
	ON(0x003, 0x08), ON(0x00b, 0x08), ON(0x00d, 0x08), ON(0x023, 0x07),
	ON(0x02d, 0x08), ON(0x02e, 0x09), ON(0x031, 0x07), ON(0x043, 0x07),
	ON_RANGE(0x045, 0x046, 0x07), ON_RANGE(0x054, 0x055, 0x07),
	ON(0x08f, 0x01), ON_RANGE(0x187, 0x188, 0x01), ON(0x1c0, 0x38),
	{}
};

/* Bits 4 to 7 of an event name a unit, which is wired to these counters. */
static const u8 bulldozer_units[16] = {
	[0x0 ... 0x1] = 0x38, /* floating point */
	[0x2 ... 0x5] = 0x3f, /* load, store and data cache */
	[0x6 ... 0x9] = 0x07, /* L2, instruction cache and decode */
	[0xc] = 0x3f, /* execution */
	[0xd] = 0x07, /* decode */
};

static const struct pctr_rule zen_rules[] = {
	/* More FLOPs retire in a cycle than one counter can add. */
	{ 0x003, 0x003, 0, 0, 0x15, RULE_PAIRED },
	ON(EVENT_MERGE, 0),
	{}
};
/* clang-format on */

static const struct pctr_model legacy = { legacy_rules };
static const struct pctr_model bulldozer = { bulldozer_rules };
static const struct pctr_model zen = { zen_rules };

static unsigned long bulldozer_counters(const struct pctr_event *event)
{
	bool several = hweight8(event->umask) > 1;

	switch (event->code) {
	case 0x000:
		if ((event->umask & 0x0f) && (event->umask & 0xf0))
			return 0x08;
		break;
	case 0x004:
		if (several)
			return 0x08;
		break;
	case 0x031:
		if (several)
			return 0;
		break;
	case 0x0db ... 0x0df:
	case 0x1d6:
	case 0x1d8:
		return 0x3f;
	}
	return bulldozer_units[event->code >> 4 & 0xf];
}

static int refine_for_ibs(const struct pctr_event *event,
			  struct pctr_needs *needs, struct pctr_why *why)
{
	if ((event->code != EVENT_CYCLES && event->code != EVENT_OPS) ||
	    event->umask || event->cmask || (event->flags & PCTR_QUALIFIERS))
		return pctr_refuse(why, -EOPNOTSUPP,
				   "IBS samples only cycles and retired ops");
	if ((event->flags & (PCTR_MODES | PCTR_GUEST)) != PCTR_MODES)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"IBS samples user and kernel mode alike, so it takes no u, k or G, and needs CAP_PERFMON");
	needs->min_period = IBS_MIN_PERIOD;
	needs->period_step = IBS_PERIOD_STEP;
	return 0;
}

static int amd_refine(const struct pctr_pmu *pmu,
		      const struct pctr_event *event, struct pctr_needs *needs,
		      struct pctr_why *why)
{
	if (event->flags & PCTR_PRECISE)
		return refine_for_ibs(event, needs, why);
	if (pmu->model == &bulldozer)
		needs->counters &= bulldozer_counters(event);
	return 0;
}

static const struct pctr_family amd_family = {
	.refine = amd_refine,
	SELECTOR_FAMILY,
	.bind = pctr_selector_bind,
	.write = pctr_selector_write,
	.read = pctr_selector_read,
};

static const struct pctr_model *find_model(enum pctr_core core,
					   bool core_counters)
{
	if (boot_cpu_data.x86 >= FAMILY_ZEN)
		return core <= PCTR_ZEN5 ? &zen : NULL;
	if (core == PCTR_BULLDOZER && core_counters)
		return &bulldozer;
	return &legacy;
}

void pctr_amd_discover(struct pctr_pmu *pmu)
{
	bool core_counters = boot_cpu_has(X86_FEATURE_PERFCTR_CORE);
	unsigned int count = AMD64_NUM_COUNTERS;
	u64 value;

	pmu->name = "amd-legacy";
	pmu->select_msr = MSR_K7_EVNTSEL0;
	pmu->counter_msr = MSR_K7_PERFCTR0;
	if (core_counters) {
		count = AMD64_NUM_COUNTERS_CORE;
		pmu->name = "amd-core";
		pmu->select_msr = MSR_F15H_PERF_CTL;
		pmu->counter_msr = MSR_F15H_PERF_CTR;
		pmu->stride = 2;
	}
	if (core_counters && boot_cpu_has(X86_FEATURE_PERFMON_V2)) {
		count = cpuid_ebx(EXT_PERFMON_DEBUG_FEATURES) & 0xf;
		pmu->name = "amd-v2";
		pmu->control_msr = MSR_AMD64_PERF_CNTR_GLOBAL_CTL;
		pmu->ack_msr = MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR;
	}
	/* CPUID does not list the legacy counters, and a guest may lack them. */
	if (!count || rdmsrq_safe(pmu->select_msr, &value))
		return;

	pmu->family = &amd_family;
	pmu->model = find_model(pmu->core, core_counters);
	/* Without BRS built in, perf takes family 19h's rules for every CPU. */
	pmu->perf_misplaces = pmu->model == &bulldozer &&
			      !IS_ENABLED(CONFIG_PERF_EVENTS_AMD_BRS);
	pmu->counters = BIT(count) - 1;
	pmu->width = 48;
	pmu->late_nmis = true;
	pmu->has_ibs = boot_cpu_has(X86_FEATURE_IBS);
	pmu->max_precise = pmu->has_ibs ? 2 : 0;
	/* KVM before Linux 6.9 masks it for every vendor. */
	pmu->masks_lvt = hypervisor_is_type(X86_HYPER_KVM);
}
