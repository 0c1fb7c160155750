// SPDX-License-Identifier: GPL-2.0
/* AMD's instruction-based sampling of ops. Each instruction is one op. */
#include "pmu.h"
#include "hw/i386/apic_internal.h"

#define CONTROL_ENABLE BIT_ULL(17)
#define CONTROL_VALID BIT_ULL(18)
#define CONTROL_COUNT_OPS BIT_ULL(19)
#define CONTROL_LIMIT_HIGH (0x7fULL << 20)
#define COUNT_SHIFT 32
#define CONTROL_COUNT (0x7ffffffULL << COUNT_SHIFT)
#define CONTROL_BITS (0xffff | 7 << 17 | CONTROL_LIMIT_HIGH | CONTROL_COUNT)

#define IBS_LVT 0
#define LVT_OFFSET_VALID BIT(8)
/* Ops can be sampled; their count can be of ops, is wide, and can be written. */
#define IBS_FEATURES (BIT(0) | BIT(2) | BIT(3) | BIT(4) | BIT(6) | BIT(7))

uint32_t *pmu_extended_lvt(CPUX86State *env, int entry)
{
	return &env->pmu.state->ibs.lvt[entry];
}

void pmu_ibs_reset(struct pmu *pmu)
{
	for (int i = 0; i < ARRAY_SIZE(pmu->ibs.lvt); i++)
		pmu->ibs.lvt[i] = APIC_LVT_MASKED;
	if (pmu->env->pmu.precise)
		pmu->env->cpuid_xlevel =
			MAX(pmu->env->cpuid_xlevel, 0x8000001b);
}

void pmu_ibs_cpuid(struct pmu *pmu, uint32_t leaf, struct cpuid *out)
{
	if (leaf == 0x80000001 && pmu->env->pmu.precise)
		out->ecx |= CPUID_EXT3_IBS | CPUID_EXT3_EXTAPIC;
	if (leaf == 0x8000001b && pmu->env->pmu.precise)
		*out = (struct cpuid){ IBS_FEATURES };
}

enum access pmu_ibs_msr(struct pmu *pmu, uint32_t msr, bool write,
			uint64_t *value)
{
	uint64_t nothing = 0;

	if (!pmu->env->pmu.precise)
		return NOT_PMU;
	switch (msr) {
	case 0xc0011030 ... 0xc0011032: /* fetches are never sampled */
	case 0xc0011035 ... 0xc0011039: /* an op's data */
		return pmu_register(&nothing, 0, write, value);
	case 0xc0011033: /* IbsOpCtl */
		return pmu_register(&pmu->ibs.control, CONTROL_BITS, write,
				    value);
	case 0xc0011034: /* IbsOpRip */
		return pmu_register(&pmu->ibs.ip, UINT64_MAX, write, value);
	case 0xc001103a: /* IbsCtl, as firmware leaves it */
		*value = LVT_OFFSET_VALID | IBS_LVT;
		return write ? REFUSED : DONE;
	}
	return NOT_PMU;
}

/* It stands still from each sample until software has cleared that. */
static struct rate rate_of(uint64_t control)
{
	if ((control & (CONTROL_ENABLE | CONTROL_VALID)) != CONTROL_ENABLE)
		return RATE_NOTHING;
	return control & CONTROL_COUNT_OPS ? RATE_INSTRUCTIONS : RATE_CYCLES;
}

static uint64_t events_to_go(uint64_t control)
{
	uint64_t limit = (control & 0xffff) << 4 |
			 (control & CONTROL_LIMIT_HIGH);
	uint64_t count = (control & CONTROL_COUNT) >> COUNT_SHIFT;

	return limit > count ? limit - count : 1;
}

void pmu_ibs_advance(struct pmu *pmu, bool halting)
{
	struct rate rate = rate_of(pmu->ibs.control),
		    rates[PMU_MODES] = { rate, rate };
	uint64_t events = rate.instructions ? pmu_new_events(pmu, rates) : 0;

	if (events < events_to_go(pmu->ibs.control)) {
		pmu->ibs.control += events << COUNT_SHIFT;
	} else {
		pmu->ibs.control = (pmu->ibs.control & ~CONTROL_COUNT) |
				   CONTROL_VALID;
		pmu->gauge[METER_RAISED_AT] = pmu->ibs.ip = pmu->env->pmu.ip;
		pmu->gauge[METER_OVERFLOWS]++;
		pmu->ibs.in_flight = pmu_instructions(pmu) + PMU_SKID;
	}
	if (pmu->ibs.in_flight &&
	    (halting || pmu->ibs.in_flight <= pmu_instructions(pmu))) {
		pmu->ibs.in_flight = 0;
		pmu_interrupt(pmu, pmu->ibs.lvt[IBS_LVT]);
	}
}

uint64_t pmu_ibs_distance(const struct pmu *pmu)
{
	struct rate rate = rate_of(pmu->ibs.control);

	if (pmu->ibs.in_flight)
		return pmu->ibs.in_flight - pmu_instructions(pmu);
	if (!rate.instructions)
		return UINT32_MAX;
	return (events_to_go(pmu->ibs.control) - 1) * 256 /
	       (rate.instructions + rate.branches);
}
