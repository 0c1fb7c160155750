// SPDX-License-Identifier: GPL-2.0
/* The Pentium 4: 18 counters and their ESCRs, which hyper-threads share. */
#include "pmu.h"

#define COUNTERS 18
#define FIRST_ESCR 0x3a0
#define LAST_ESCR 0x3e1

#define CCCR_VALID 0xcffff000
#define CCCR_ENABLE BIT(12)
#define CCCR_COMPARE BIT(18)
#define CCCR_CASCADE BIT(30)
#define CCCR_OVERFLOW BIT(31)
#define ESCR_TAG_ENABLE BIT(4)
#define PEBS_UOP_TAG BIT(24)

struct core {
	uint64_t value[COUNTERS], written_at[COUNTERS], cccr[COUNTERS];
	uint64_t escr[LAST_ESCR - FIRST_ESCR + 1];
	uint64_t pebs_enable, matrix_vertical;
};

/* By a CCCR's ESCR select, for each group's first side; 0 is unconnected. */
static const uint16_t wiring[4][8] = {
	{ 0x3b2, 0x3b4, 0x3aa, 0x3b6, 0x3ac, 0x3c8, 0x3a2, 0x3a0 }, /* BPU */
	{ 0x3c0, 0x3c4, 0x3c2 }, /* MS */
	{ 0x3a6, 0x3a4, 0x3ae, 0x3b0, 0, 0x3a8 }, /* FLAME */
	{ 0x3ba, 0x3ca, 0x3bc, 0x3be, 0x3b8, 0x3cc, 0x3e0 }, /* IQ */
};

enum {
	FSB = 0x3a2,
	BSU = 0x3a0,
	FIRM = 0x3a4,
	ITLB = 0x3b6,
	TBPU = 0x3c2,
	CRU0 = 0x3b8,
	CRU2 = 0x3cc
};

static bool is_threaded(const struct pmu *pmu)
{
	return env_cpu(pmu->env)->nr_threads > 1;
}

static unsigned int thread_of(const struct pmu *pmu)
{
	return is_threaded(pmu) && env_cpu(pmu->env)->cpu_index % 2;
}

static struct core *core_of(const struct pmu *pmu)
{
	static struct core cores[256];

	return &cores[env_cpu(pmu->env)->cpu_index - thread_of(pmu)];
}

static void netburst_reset(struct pmu *pmu)
{
	pmu->env->cpuid_level = 5;
	/* One thread's INIT leaves the core's registers alone. */
	if (!thread_of(pmu))
		memset(core_of(pmu), 0, sizeof(struct core));
	for (int i = 0; i < COUNTERS; i++)
		pmu->counter[i].value = &core_of(pmu)->value[i];
}

/*
 * Erratum N15 loses a write to a running counter, unless one came just before.
 * Intel gives no distance; Linux updates an event's page between its two.
 */
static enum access counter_msr(struct pmu *pmu, int i, bool write,
			       uint64_t *value)
{
	uint64_t now = pmu->env->pmu.tally[PMU_KERNEL].instructions +
		       pmu->env->pmu.tally[PMU_USER].instructions;
	struct core *core = core_of(pmu);
	bool lost = write && (core->cccr[i] & CCCR_ENABLE) &&
		    now - core->written_at[i] > 1000;

	if (write)
		core->written_at[i] = now;
	return pmu_register(lost ? &(uint64_t){ 0 } : &core->value[i],
			    pmu_width_mask(pmu), write, value);
}

/* The overflow flag is this model's status bit. */
static enum access cccr_msr(struct pmu *pmu, int i, bool write, uint64_t *value)
{
	uint64_t cccr = core_of(pmu)->cccr[i] |
			(pmu->global_status >> i & 1 ? CCCR_OVERFLOW : 0);
	enum access result = pmu_register(&cccr, CCCR_VALID, write, value);

	if (write) {
		core_of(pmu)->cccr[i] = cccr & ~CCCR_OVERFLOW;
		pmu->global_status = deposit64(pmu->global_status, i, 1,
					       !!(cccr & CCCR_OVERFLOW));
	}
	return result;
}

static enum access netburst_msr(struct pmu *pmu, uint32_t msr, bool write,
				uint64_t *value)
{
	struct core *core = core_of(pmu);

	switch (msr) {
	case 0x1a0: /* IA32_MISC_ENABLE: there are counters, but no BTS or PEBS */
		if (write)
			return NOT_PMU;
		*value = pmu->env->msr_ia32_misc_enable | BIT(7) | BIT(11) |
			 BIT(12);
		return DONE;
	case 0x300 ... 0x311:
		return counter_msr(pmu, msr - 0x300, write, value);
	case 0x360 ... 0x371:
		return cccr_msr(pmu, msr - 0x360, write, value);
	case FIRST_ESCR ... LAST_ESCR:
		return pmu_register(&core->escr[msr - FIRST_ESCR], 0x7fffffff,
				    write, value);
	case 0x3f1:
		return pmu_register(&core->pebs_enable, 0x0701ffff, write,
				    value);
	case 0x3f2:
		return pmu_register(&core->matrix_vertical, 0x13, write, value);
	case 0xc1 ... 0xc2:
	case 0x186 ... 0x187:
		return REFUSED;
	}
	return NOT_PMU;
}

static int netburst_rdpmc(struct pmu *pmu, uint32_t ecx)
{
	return ecx < COUNTERS ? ecx : -1;
}

/* Uops that a floating-point ESCR tags with one of the four bits in @mask. */
static struct rate tagged_rate(const struct pmu *pmu, unsigned int mask)
{
	for (int side = 0; side < 2; side++) {
		uint64_t escr = core_of(pmu)->escr[FIRM + side - FIRST_ESCR];

		if ((escr & ESCR_TAG_ENABLE) && (escr >> 5 & mask & 0xf))
			return pmu_other_rate(pmu, escr >> 25, 0);
	}
	return RATE_NOTHING;
}

static struct rate event_rate(const struct pmu *pmu, unsigned int unit,
			      unsigned int side, uint64_t escr)
{
	const struct core *core = core_of(pmu);
	unsigned int event = escr >> 25, mask = escr >> 9 & 0xffff;

#define EVENT(unit, event) ((unit) << 8 | (event))
	switch (mask ? EVENT(unit, event) : 0) {
	case 0:
		return RATE_NOTHING;
	case EVENT(FSB, 0x13):
		return RATE_CYCLES;
	case EVENT(CRU0, 0x02):
		return mask & 1 ? RATE_INSTRUCTIONS : RATE_BRANCH_MISSES;
	case EVENT(CRU0, 0x03):
		return RATE_BRANCH_MISSES;
	case EVENT(CRU2, 0x06):
	case EVENT(TBPU, 0x04):
		return RATE_BRANCHES;
	case EVENT(CRU2, 0x03):
		return pmu_other_rate(pmu, METER_FAST_EVENT, 0);
	case EVENT(CRU2, 0x0c):
		return tagged_rate(pmu, mask);
	case EVENT(CRU2, 0x09):
		if (!(core->pebs_enable & PEBS_UOP_TAG))
			return RATE_NOTHING;
		return (struct rate){ (core->pebs_enable & 0xffff) % 31 +
				      8 * core->matrix_vertical };
	case EVENT(FSB, 0x1a): /* these three are wired to one side */
	case EVENT(BSU, 0x06):
		return side ? pmu_other_rate(pmu, event, 0) : RATE_NOTHING;
	case EVENT(BSU, 0x05):
		return side ? RATE_NOTHING : pmu_other_rate(pmu, event, 0);
	}
	return pmu_other_rate(pmu, event, 0);
}

/* A sibling counts as active whenever it exists. */
static bool is_counting(const struct pmu *pmu, int i)
{
	uint64_t cccr = core_of(pmu)->cccr[i];
	unsigned int active = cccr >> 16 & 3;
	bool cascaded = (cccr & CCCR_CASCADE) && i < 16 &&
			(pmu->global_status >> (i ^ 2) & 1);

	return i != 1 && ((cccr & CCCR_ENABLE) || cascaded) &&
	       (active == 3 || active == 1 + is_threaded(pmu));
}

static void netburst_decode(struct pmu *pmu)
{
	const struct core *core = core_of(pmu);
	unsigned int thread = thread_of(pmu);

	for (int i = 0; i < COUNTERS; i++) {
		unsigned int side = i < 16 ? i >> 1 & 1 : i & 1;
		uint64_t cccr = core->cccr[i], select = 0, escr;
		unsigned int unit = wiring[MIN(i / 4, 3)][cccr >> 13 & 7];

		/* The manual gives four bus events the ITLB's select, and the FSB's ESCR. */
		if (unit == ITLB && !core->escr[unit + side - FIRST_ESCR])
			unit = FSB;
		escr = unit ? core->escr[unit + side - FIRST_ESCR] : 0;

		select |= is_counting(pmu, i) ? SELECT_EN : 0;
		select |= escr >> (thread ? 0 : 2) & 1 ? SELECT_USR : 0;
		select |= escr >> (thread ? 1 : 3) & 1 ? SELECT_OS : 0;
		select |= cccr >> (26 + thread) & 1 ? SELECT_INT : 0;
		if (cccr & CCCR_COMPARE)
			select |= (cccr >> 20 & 0xf) << 24 |
				  (cccr >> 19 & 1 ? SELECT_INV : 0) |
				  (cccr >> 24 & 1 ? SELECT_EDGE : 0);
		pmu_program(pmu, i, 0, select,
			    event_rate(pmu, unit, side, escr));
	}
}

const struct vendor pmu_netburst = {
	.id = CPUID_VENDOR_INTEL,
	.masks_lvt = true,
	.reset = netburst_reset,
	.msr = netburst_msr,
	.rdpmc = netburst_rdpmc,
	.decode = netburst_decode,
};
