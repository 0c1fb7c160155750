// SPDX-License-Identifier: GPL-2.0
/* Intel's architectural performance monitoring, from version 2. */
#include <asm/cpufeature.h>
#include <asm/perf_event.h>

#include "hw/family.h"

#define LEAF_PERFMON 0x0a
#define LEAF_TOPOLOGY 0x0b
#define LEAF_HYBRID 0x1a
#define LEAF_PERFMON_EXT 0x23
#define PERFMON_NO_ANY_THREAD BIT(15)
#define LEAF7_1_PERFMON_EXT BIT(8)
#define PERFMON_EXT_COUNTERS BIT(1)
#define PERFMON_EXT_UMASK2 BIT(0)
#define MODEL_ARROW_LAKE_H 0xc5
#define HYBRID_CRESTMONT 0x20000002
#define CAP_FULL_WIDTH_WRITES BIT_ULL(13)

enum intel_quirk {
	SCRUB = BIT(0), /* AAK100, AAP53, BD53 */
	FLOOR_32 = BIT(1), /* HSW143, and the like on Nehalem */
	PRECISE_FLOOR_128 = BIT(2), /* HSW11, BDM11 */
	PRECISE_STEP_64 = BIT(3), /* BDM55 */
	HIDDEN_COUNTERS = BIT(4), /* a hybrid's CPUID shows the E-core's */
};

#define SECOND_MSR(code, umask)                                  \
	{                                                        \
		code, code, umask, 0xff, 0xffff, RULE_SECOND_MSR \
	}
#define OFFCORE(code)                                     \
	{                                                 \
		code, code, 0, 0, 0xffff, RULE_SECOND_MSR \
	}
#define LOAD_LATENCY(code, umask)                                \
	{                                                        \
		code, code, umask, 0xff, 0xffff, RULE_NEEDS_PEBS \
	}
/* Errata BJ122, BV98 and HSD29. */
#define MEMORY_UOPS_LEAK                                     \
	{                                                    \
		0xd0, 0xd3, 0, 0, 0xf, RULE_LEAKS_TO_SIBLING \
	}

/* clang-format off */
static const struct pctr_rule core2_rules[] = {
	ON(0x10, 0x1), ON_RANGE(0x11, 0x13, 0x2), ON(0x14, 0x1), ON(0x18, 0x1),
	ON(0x19, 0x2), ON(0xa1, 0x1), ON(0xc9, 0x1), ON(0xcb, 0x1),
	{}
};

static const struct pctr_rule nehalem_rules[] = {
	OFFCORE(0xb7), LOAD_LATENCY(0x0b, 0x10),
	ON_RANGE(0x40, 0x43, 0x3), ON(0x48, 0x3), ON(0x4e, 0x3), ON(0x51, 0x3),
	ON(0x63, 0x3),
	{}
};

static const struct pctr_rule westmere_rules[] = {
	OFFCORE(0xb7), OFFCORE(0xbb), LOAD_LATENCY(0x0b, 0x10),
	ON(0x51, 0x3), ON(0x60, 0x1), ON(0x63, 0x3), ON(0xb3, 0x1),
	{}
};

/* What every big core from Sandy Bridge to Tiger Lake has. */
#define BRIDGE_RULES OFFCORE(0xb7), OFFCORE(0xbb), LOAD_LATENCY(0xcd, 0x01)

static const struct pctr_rule sandy_bridge_rules[] = {
	BRIDGE_RULES, MEMORY_UOPS_LEAK,
	ON(0x48, 0x4), ON_UMASK(0xa3, 0x02, 0x4), ON_UMASK(0xa3, 0x06, 0x4),
	ON(0xa3, 0xf), ON_UMASK(0xc0, 0x01, 0x2), ON(0xcd, 0x8),
	{}
};

static const struct pctr_rule ivy_bridge_rules[] = {
	BRIDGE_RULES, MEMORY_UOPS_LEAK,
	ON_UMASK(0x48, 0x01, 0x4), ON_UMASK(0x79, 0x02, 0xf),
	ON_UMASK(0x9c, 0x01, 0xf), ON_UMASK(0xa3, 0x08, 0x4),
	ON_UMASK(0xa3, 0x0c, 0x4), ON(0xa3, 0xf), ON_UMASK(0xc0, 0x01, 0x2),
	ON(0xcd, 0x8),
	{}
};

static const struct pctr_rule haswell_rules[] = {
	BRIDGE_RULES, MEMORY_UOPS_LEAK,
	ON_UMASK(0x48, 0x01, 0x4), ON_UMASK(0xa3, 0x04, 0xf),
	ON_UMASK(0xa3, 0x08, 0x4), ON_UMASK(0xa3, 0x0c, 0x4),
	ON_UMASK(0xc0, 0x01, 0x2), ON(0xcd, 0x8),
	{}
};

static const struct pctr_rule broadwell_rules[] = {
	BRIDGE_RULES,
	ON_UMASK(0x48, 0x01, 0x4), { 0xa3, 0xa3, 0x08, 0x08, 0x4, RULE_COUNTERS },
	ON_UMASK(0xc0, 0x01, 0x2), ON(0xcd, 0xf), ON_RANGE(0xd0, 0xd2, 0xf),
	{}
};

static const struct pctr_rule skylake_rules[] = {
	BRIDGE_RULES, SECOND_MSR(0xc6, 0x01),
	ON_UMASK(0xc0, 0x01, 0x2), ON(0xc6, 0xf), ON(0xcd, 0xf),
	ON_RANGE(0xd0, 0xd2, 0xf),
	{}
};

static const struct pctr_rule ice_lake_rules[] = {
	BRIDGE_RULES, SECOND_MSR(0xc6, 0x01),
	ON_RANGE(0x03, 0x0a, 0xf), ON_RANGE(0x1f, 0x28, 0xf), ON(0x32, 0xf),
	ON_RANGE(0x48, 0x56, 0xf), ON_RANGE(0x60, 0x8b, 0xf),
	ON_UMASK(0xa3, 0x04, 0xff), ON_UMASK(0xa3, 0x10, 0xff),
	ON_UMASK(0xa3, 0x14, 0xff), ON(0xa3, 0xf), ON_RANGE(0xa8, 0xb0, 0xf),
	ON_RANGE(0xb7, 0xbd, 0xf), ON_UMASK(0xc0, 0x01, 0),
	ON_RANGE(0xd0, 0xe6, 0xf), ON_RANGE(0xef, 0xf4, 0xf),
	{}
};

static const struct pctr_rule golden_cove_rules[] = {
	OFFCORE(0x2a), OFFCORE(0x2b), LOAD_LATENCY(0xcd, 0x01),
	SECOND_MSR(0xad, 0x40), SECOND_MSR(0xc2, 0x04), SECOND_MSR(0xc6, 0x01),
	ON(0x2e, 0xff), ON(0x3c, 0xff), ON_RANGE(0x01, 0x8f, 0xf),
	ON_UMASK(0xa3, 0x04, 0xff), ON_UMASK(0xa3, 0x10, 0xff), ON(0xa3, 0xf),
	ON_UMASK(0xa4, 0x04, 0x1), ON_UMASK(0xa4, 0x08, 0x1),
	ON_UMASK(0xcd, 0x02, 0x1), ON(0xce, 0x1), ON_RANGE(0xd0, 0xdf, 0xf),
	{}
};

static const struct pctr_rule gracemont_rules[] = {
	OFFCORE(0xb7), LOAD_LATENCY(0xd0, 0x05),
	{}
};

static const struct pctr_model models[PCTR_CORES] = {
	[PCTR_CORE2] = { core2_rules },
	[PCTR_NEHALEM] = { nehalem_rules, SCRUB | FLOOR_32 },
	[PCTR_WESTMERE] = { westmere_rules, SCRUB },
	[PCTR_SANDY_BRIDGE] = { sandy_bridge_rules },
	[PCTR_IVY_BRIDGE] = { ivy_bridge_rules },
	[PCTR_HASWELL] = { haswell_rules, FLOOR_32 | PRECISE_FLOOR_128 },
	[PCTR_BROADWELL] = { broadwell_rules, PRECISE_FLOOR_128 | PRECISE_STEP_64 },
	[PCTR_SKYLAKE] = { skylake_rules },
	[PCTR_ICE_LAKE] = { ice_lake_rules },
	[PCTR_GOLDEN_COVE] = { golden_cove_rules, HIDDEN_COUNTERS },
	[PCTR_GRACEMONT] = { gracemont_rules },
};
/* clang-format on */

/* The architectural events, in the order of CPUID's bits: umask, code. */
static const u16 architectural_events[] = { 0x003c, 0x00c0, 0x013c, 0x4f2e,
					    0x412e, 0x00c4, 0x00c5 };

static int intel_refine(const struct pctr_pmu *pmu,
			const struct pctr_event *event,
			struct pctr_needs *needs, struct pctr_why *why)
{
	unsigned int quirks = models[pmu->core].quirks;
	u32 id = event->umask << 8 | event->code;

	/* Where the vendor's table contradicts the rules, perf follows the rules. */
	if (event->counters & needs->counters)
		needs->counters &= event->counters | ~PCTR_GENERAL_MASK;
	/* Event 0 only names fixed counters; a general one would read zero. */
	if (!event->code)
		needs->counters &= ~PCTR_GENERAL_MASK;
	needs->architectural = id == 0x0300;

	for (unsigned int i = 0; i < ARRAY_SIZE(architectural_events); i++) {
		if (id != architectural_events[i])
			continue;
		needs->architectural = true;
		if (pmu->absent_events & BIT(i))
			needs->counters &= ~PCTR_GENERAL_MASK;
	}
	needs->portable |= needs->architectural;

	/* INST_RETIRED.PREC_DIST */
	if (id == 0x01c0 && (quirks & PRECISE_FLOOR_128))
		needs->min_period = 128;
	if (id == 0x01c0 && (quirks & PRECISE_STEP_64))
		needs->period_step = 64;
	return 0;
}

static const struct pctr_family intel_family = {
	.refine = intel_refine,
	SELECTOR_FAMILY,
	.bind = pctr_selector_bind,
	.write = pctr_selector_write,
	.read = pctr_selector_read,
};

static u8 find_core_type(void)
{
	if (!boot_cpu_has(X86_FEATURE_HYBRID_CPU))
		return 0;
	if (boot_cpu_data.x86 == 6 &&
	    boot_cpu_data.x86_model == MODEL_ARROW_LAKE_H &&
	    cpuid_eax(LEAF_HYBRID) == HYBRID_CRESTMONT)
		return PCTR_LOW_POWER_CORE;
	return cpuid_eax(LEAF_HYBRID) >> 24;
}

static bool has_leaf_perfmon_ext(void)
{
	u32 eax, ebx, ecx, edx;

	if (boot_cpu_data.cpuid_level < LEAF_PERFMON_EXT)
		return false;
	cpuid_count(7, 1, &eax, &ebx, &ecx, &edx);
	return eax & LEAF7_1_PERFMON_EXT;
}

static unsigned long low_bits(unsigned int count)
{
	return BIT(min(count, 31U)) - 1;
}

static unsigned long find_counters(const struct pctr_pmu *pmu,
				   unsigned int quirks)
{
	unsigned long general, fixed;
	union cpuid10_eax perfmon;
	union cpuid10_edx more;
	u32 eax, ebx, ecx, edx;

	cpuid(LEAF_PERFMON, &perfmon.full, &ebx, &ecx, &more.full);
	general = low_bits(perfmon.split.num_counters);
	fixed = low_bits(more.split.num_counters_fixed);
	if (perfmon.split.version_id >= 5)
		fixed |= ecx;
	/* Early Core 2 parts have three fixed counters, and report none. */
	else if (!boot_cpu_has(X86_FEATURE_HYPERVISOR))
		fixed |= low_bits(3);

	/* Some firmware shows the P-core's own counters after all. */
	if ((quirks & HIDDEN_COUNTERS) && pmu->core_type &&
	    general == low_bits(6) && fixed == low_bits(3)) {
		general = low_bits(8);
		fixed = low_bits(4);
	}

	if (has_leaf_perfmon_ext() &&
	    (cpuid_eax(LEAF_PERFMON_EXT) & PERFMON_EXT_COUNTERS)) {
		cpuid_count(LEAF_PERFMON_EXT, 1, &eax, &ebx, &ecx, &edx);
		general = eax;
		fixed = ebx;
	}
	return (general & PCTR_GENERAL_MASK) |
	       (fixed & low_bits(PCTR_FIXED_COUNTERS)) << PCTR_FIXED;
}

static bool has_full_width_writes(void)
{
	u64 capabilities;

	return boot_cpu_has(X86_FEATURE_PDCM) &&
	       !rdmsrq_safe(MSR_IA32_PERF_CAPABILITIES, &capabilities) &&
	       (capabilities & CAP_FULL_WIDTH_WRITES);
}

void pctr_intel_discover(struct pctr_pmu *pmu)
{
	static const char *const names[] = { "intel-v1", "intel-v2", "intel-v3",
					     "intel-v4", "intel-v5", "intel-v6",
					     "intel" };
	unsigned int version, quirks;
	union cpuid10_eax perfmon;

	if (boot_cpu_data.cpuid_level < LEAF_PERFMON)
		return;
	perfmon.full = cpuid_eax(LEAF_PERFMON);
	version = perfmon.split.version_id;
	if (!version || !perfmon.split.num_counters ||
	    perfmon.split.bit_width < 32 || perfmon.split.bit_width > 64)
		return;

	pmu->family = &intel_family;
	pmu->name = names[min_t(size_t, version, ARRAY_SIZE(names)) - 1];
	pmu->core_type = find_core_type();
	pmu->core = pctr_intel_core(boot_cpu_data.x86, boot_cpu_data.x86_model,
				    pmu->core_type);
	pmu->model = models[pmu->core].rules ? &models[pmu->core] : NULL;
	quirks = models[pmu->core].quirks;
	if (version < 3 || (cpuid_edx(LEAF_PERFMON) & PERFMON_NO_ANY_THREAD))
		pmu->limits.qualifiers &= ~PCTR_ANY_THREAD;
	/* A kernel that does not know the upper byte would drop it in silence. */
	if (ARCH_PERFMON_EVENTSEL_UMASK2 == 0 || !has_leaf_perfmon_ext() ||
	    !(cpuid_ebx(LEAF_PERFMON_EXT) & PERFMON_EXT_UMASK2))
		pmu->limits.umask = U8_MAX;

	pmu->counters = find_counters(pmu, quirks);
	pmu->width = perfmon.split.bit_width;
	pmu->has_extra = true;
	pmu->max_precise = boot_cpu_has(X86_FEATURE_PEBS) ? 3 : 0;
	pmu->absent_events = cpuid_ebx(LEAF_PERFMON) |
			     ~low_bits(perfmon.split.mask_length);
	pmu->threaded = boot_cpu_data.cpuid_level < LEAF_TOPOLOGY ||
			(cpuid_ebx(LEAF_TOPOLOGY) & 0xffff) != 1;

	pmu->select_msr = MSR_ARCH_PERFMON_EVENTSEL0;
	pmu->reserved_counter_msr = MSR_ARCH_PERFMON_PERFCTR0;
	pmu->counter_msr = MSR_IA32_PMC0;
	pmu->control_msr = MSR_CORE_PERF_GLOBAL_CTRL;
	pmu->ack_msr = MSR_CORE_PERF_GLOBAL_OVF_CTRL;
	pmu->masks_lvt = true;
	if (!has_full_width_writes()) {
		/* These writes take 32 bits and extend the sign. */
		pmu->counter_msr = MSR_ARCH_PERFMON_PERFCTR0;
		pmu->max_period = S32_MAX;
	}

	pmu->needs_scrub = quirks & SCRUB;
	if (quirks & FLOOR_32)
		pmu->min_period = 32;
	/* Counter 3 is right only while every transaction is made to abort. */
	if (boot_cpu_has(X86_FEATURE_TSX_FORCE_ABORT) &&
	    !boot_cpu_has(X86_FEATURE_RTM_ALWAYS_ABORT))
		pmu->withheld = BIT(3);

	if (version == 1) {
		pmu->counters &= PCTR_GENERAL_MASK;
		pmu->shared_only = "perfmon v1 has no global registers";
	}
	if (version >= 6)
		pmu->shared_only =
			"on perfmon v6 a reservation does not keep perf out";
}
