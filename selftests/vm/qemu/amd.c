// SPDX-License-Identifier: GPL-2.0
/* AMD's four legacy counters, its six core counters, and PerfMonV2. */
#include "pmu.h"

/* Bit 21 is reserved; 32 to 35 extend the event, 40 and 41 pick guest or host. */
#define SELECT_VALID (0xffdfffffULL | 0xfULL << 32 | 3ULL << 40)
#define SELECT_GUEST BIT_ULL(40)
#define SELECT_HOST BIT_ULL(41)
#define EVENT_FLOPS 0x003
#define EVENT_MERGE 0xfff

static void amd_reset(struct pmu *pmu)
{
	pmu->global_control = pmu->chip->general;
	pmu_ibs_reset(pmu);
	if (pmu->chip->version == 2)
		pmu->env->cpuid_xlevel = 0x80000022;
}

static void amd_cpuid(struct pmu *pmu, uint32_t leaf, uint32_t subleaf,
		      struct cpuid *out)
{
	pmu_ibs_cpuid(pmu, leaf, out);
	if (leaf == 0x80000001 && (pmu->chip->quirks & CORE_COUNTERS))
		out->ecx |= CPUID_EXT3_PERFCORE;
	if (leaf == 0x80000022 && pmu->chip->version == 2)
		*out = (struct cpuid){ 1, ctpop32(pmu->chip->general) };
}

static enum access counter_msr(struct pmu *pmu, int index, bool is_select,
			       bool write, uint64_t *value)
{
	struct counter *counter = &pmu->counter[index];

	if (!(pmu->chip->general >> index & 1))
		return REFUSED;
	if (is_select)
		return pmu_register(&counter->select,
				    pmu->chip->family < 0x10 ?
					    (uint32_t)SELECT_VALID :
					    SELECT_VALID,
				    write, value);
	/* A write drops the bits above the counter's width, and does not fault. */
	*value &= pmu_width_mask(pmu);
	return pmu_register(counter->value, pmu_width_mask(pmu), write, value);
}

static enum access amd_msr(struct pmu *pmu, uint32_t msr, bool write,
			   uint64_t *value)
{
	const struct chip *chip = pmu->chip;

	switch (msr) {
	case 0xc0010000 ... 0xc0010007: /* four selectors, then four counters */
		return counter_msr(pmu, msr & 3, !(msr & 4), write, value);
	case 0xc0010200 ... 0xc001020b: /* selector and counter in turn */
		if (!(chip->quirks & CORE_COUNTERS))
			return REFUSED;
		return counter_msr(pmu, (msr & 0xf) / 2, !(msr & 1), write,
				   value);
	case 0xc0000300: /* PerfCntrGlobalStatus */
		*value = pmu->global_status;
		return write || chip->version < 2 ? REFUSED : DONE;
	case 0xc0000301: /* PerfCntrGlobalCtl */
		if (chip->version < 2)
			return REFUSED;
		return pmu_register(&pmu->global_control, chip->general, write,
				    value);
	case 0xc0000302: /* PerfCntrGlobalStatusClr */
		if (chip->version < 2)
			return REFUSED;
		/* Linux writes ones to the reserved bits, and silicon lets it. */
		return pmu_status_clear(pmu, UINT64_MAX, write, value);
	}
	return pmu_ibs_msr(pmu, msr, write, value);
}

static int amd_rdpmc(struct pmu *pmu, uint32_t ecx)
{
	return ecx < PMU_FIXED ? ecx : -1;
}

static unsigned int event_of(uint64_t select)
{
	return (select & 0xff) | (select >> 32 & 0xf) << 8;
}

static struct rate amd_rate(const struct pmu *pmu, int index)
{
	const struct counter *counter = &pmu->counter[index];
	unsigned int event = event_of(counter->select);

	switch (event) {
	case 0x076:
		return RATE_CYCLES;
	case 0x0c0:
		return RATE_INSTRUCTIONS;
	case 0x0c2:
		return RATE_BRANCHES;
	case 0x0c3:
		return RATE_BRANCH_MISSES;
	case EVENT_MERGE:
		return RATE_NOTHING;
	case EVENT_FLOPS:
		/* 20 an instruction, of which a lone counter can add only 15. */
		if (pmu->chip->quirks & MERGE_EVENT)
			return (struct rate){ (counter->merged ? 20 : 15) *
					      256 };
		break;
	}
	return pmu_other_rate(pmu, event, counter->select >> 8 & 0xff);
}

/* With either bit set, a counter counts only while SVM is on. */
static bool counts_here(const struct pmu *pmu, uint64_t select)
{
	bool in_guest = pmu->env->hflags & HF_GUEST_MASK;

	if (!(select & (SELECT_GUEST | SELECT_HOST)))
		return true;
	return pmu->svm_enabled &&
	       (select & (in_guest ? SELECT_GUEST : SELECT_HOST));
}

static void amd_decode(struct pmu *pmu)
{
	for_each_counter(i, (uint64_t)pmu->chip->general) {
		struct counter *counter = &pmu->counter[i];
		uint64_t select = counter->select, next = counter[1].select;

		counter->merged = (pmu->chip->quirks & MERGE_EVENT) &&
				  i % 2 == 0 && (next & SELECT_EN) &&
				  event_of(next) == EVENT_MERGE;
		if (!(pmu->global_control >> i & 1) ||
		    !counts_here(pmu, select))
			select &= ~SELECT_EN;
		pmu_program(pmu, i, event_of(select), select, amd_rate(pmu, i));
	}
}

const struct vendor pmu_amd = {
	.id = CPUID_VENDOR_AMD,
	.reset = amd_reset,
	.cpuid = amd_cpuid,
	.msr = amd_msr,
	.rdpmc = amd_rdpmc,
	.decode = amd_decode,
};
