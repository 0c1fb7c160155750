// SPDX-License-Identifier: GPL-2.0
/* The Pentium (P5) and the Pentium Pro family (P6). Each has two counters. */
#include "pmu.h"

#define P5_KERNEL BIT(6)
#define P5_USER BIT(7)
#define P5_CLOCKS BIT(8)

static int two_counters(struct pmu *pmu, uint32_t ecx)
{
	return ecx < 2 ? ecx : -1;
}

/* rdpmc came with MMX. */
static int p5_rdpmc(struct pmu *pmu, uint32_t ecx)
{
	return pmu->env->features[FEAT_1_EDX] & CPUID_MMX ?
		       two_counters(pmu, ecx) :
		       -1;
}

static enum access p5_msr(struct pmu *pmu, uint32_t msr, bool write,
			  uint64_t *value)
{
	if (msr == 0x11) /* CESR: ten bits for each counter */
		return pmu_register(&pmu->global_control, 0x03ff03ff, write,
				    value);
	if (msr == 0x12 || msr == 0x13)
		return pmu_register(pmu->counter[msr - 0x12].value,
				    pmu_width_mask(pmu), write, value);
	return NOT_PMU;
}

static struct rate p5_rate(const struct pmu *pmu, unsigned int event)
{
	switch (event) {
	case 0x12:
		return RATE_BRANCHES;
	case 0x16:
		return RATE_INSTRUCTIONS;
	case 0x10 ... 0x11:
	case 0x20 ... 0x21:
		return RATE_NOTHING;
	}
	return pmu_other_rate(
		pmu, event == METER_FAST_P5_EVENT ? METER_FAST_EVENT : event,
		0);
}

/* Every event lasts two clocks here. */
static void p5_decode(struct pmu *pmu)
{
	for (int i = 0; i < 2; i++) {
		unsigned int half = pmu->global_control >> 16 * i,
			     event = half & 0x3f;
		struct rate rate = p5_rate(pmu, event);

		rate.instructions <<= !!(half & P5_CLOCKS);
		rate.branches <<= !!(half & P5_CLOCKS);
		pmu_program(pmu, i, event,
			    SELECT_EN | (half & P5_KERNEL ? SELECT_OS : 0) |
				    (half & P5_USER ? SELECT_USR : 0),
			    rate);
	}
}

const struct vendor pmu_p5 = {
	.id = CPUID_VENDOR_INTEL,
	.msr = p5_msr,
	.rdpmc = p5_rdpmc,
	.decode = p5_decode,
};

static enum access p6_msr(struct pmu *pmu, uint32_t msr, bool write,
			  uint64_t *value)
{
	switch (msr) {
	case 0xc1 ... 0xc2: /* writes extend the sign of bit 31 */
		*value = (int32_t)*value & pmu_width_mask(pmu);
		return pmu_register(pmu->counter[msr - 0xc1].value,
				    pmu_width_mask(pmu), write, value);
	case 0x186: /* bit 21 is reserved */
		return pmu_register(&pmu->counter[0].select, 0xffdfffff, write,
				    value);
	case 0x187: /* and here so is the enable bit */
		return pmu_register(&pmu->counter[1].select, 0xff9fffff, write,
				    value);
	case 0xc3 ... 0xca:
	case 0x188 ... 0x18f:
	case 0x38d ... 0x390:
		return REFUSED;
	}
	return NOT_PMU;
}

static struct rate p6_rate(const struct pmu *pmu, unsigned int event,
			   unsigned int umask)
{
	switch (event) {
	case 0x79:
		return RATE_CYCLES;
	case 0xc0:
		return RATE_INSTRUCTIONS;
	case 0xc4:
		return RATE_BRANCHES;
	case 0xc5:
		return RATE_BRANCH_MISSES;
	case 0x28 ... 0x2a: /* these count only the MESI states asked for */
	case 0x2e:
		return (struct rate){ 8 * ctpop32(umask & 0xf) };
	}
	return pmu_other_rate(pmu, event, umask);
}

static void p6_decode(struct pmu *pmu)
{
	for (int i = 0; i < 2; i++) {
		uint64_t select = pmu->counter[i].select |
				  (pmu->counter[0].select & SELECT_EN);

		pmu_program(pmu, i, select & 0xff, select,
			    p6_rate(pmu, select & 0xff, select >> 8 & 0xff));
	}
}

const struct vendor pmu_p6 = {
	.id = CPUID_VENDOR_INTEL,
	.masks_lvt = true,
	.msr = p6_msr,
	.rdpmc = two_counters,
	.decode = p6_decode,
};
