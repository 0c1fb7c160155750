// SPDX-License-Identifier: GPL-2.0
/* Intel's architectural performance monitoring, versions 2 to 6. */
#include "pmu.h"

#define SELECT_ANY_THREAD BIT_ULL(21)
#define SELECT_ADAPTIVE BIT_ULL(34)
#define STATUS_OTHER_BITS (0x1fULL << 59 | 3ULL << 54 | BIT_ULL(58))

static uint64_t global_bits(const struct pmu *pmu)
{
	return pmu->chip->general | (uint64_t)pmu->chip->fixed << PMU_FIXED;
}

static uint64_t control_bits(const struct pmu *pmu)
{
	return global_bits(pmu) | (pmu_has_metrics(pmu) ? GLOBAL_METRICS : 0);
}

static bool has_any_thread(const struct pmu *pmu)
{
	return pmu->chip->version == 3 || pmu->chip->version == 4;
}

static bool has_adaptive_pebs(const struct pmu *pmu)
{
	return pmu_pebs_capabilities(pmu) & BIT(14);
}

static bool is_gracemont(const struct pmu *pmu)
{
	return pmu->chip != pmu->package;
}

static void intel_reset(struct pmu *pmu)
{
	pmu->global_control = pmu->chip->general;
	pmu->env->cpuid_level = pmu->package->quirks & LEAF_23 ? 0x23 :
				pmu->package->small_core       ? 0x1a :
								 0xd;
}

/* Leaf 0xa names only the counters that every core has, up to the first gap. */
static struct cpuid leaf_a(const struct pmu *pmu)
{
	const struct chip *chip = pmu->package->small_core ?: pmu->package;
	struct cpuid out = { 0 };

	if (!chip->version)
		return out;
	out.eax = chip->version | cto32(chip->general) << 8 |
		  chip->width << 16 | 7 << 24;
	out.edx = cto32(chip->fixed) | chip->width << 5;
	if (chip->version >= 5) {
		out.ecx = BIT(cto32(chip->fixed)) - 1;
		out.edx |= BIT(15); /* no AnyThread */
	}
	return out;
}

static void intel_cpuid(struct pmu *pmu, uint32_t leaf, uint32_t subleaf,
			struct cpuid *out)
{
	const struct chip *chip = pmu->chip;
	bool hybrid = pmu->package->small_core;

	pmu_pebs_cpuid(pmu, leaf, out);
	if (leaf == 1 && chip->version)
		out->ecx |= CPUID_EXT_PDCM;
	if (leaf == 7 && subleaf == 0) {
		out->eax = 1;
		out->edx |= hybrid << 15;
		out->edx |= chip->quirks & TSX_FORCE_ABORT ? BIT(13) : 0;
	}
	if (leaf == 7 && subleaf == 1 && (chip->quirks & LEAF_23))
		out->eax |= BIT(8);
	if (leaf == 0xa)
		*out = leaf_a(pmu);
	if (leaf == 0x1a && hybrid)
		out->eax = (chip == pmu->package ? 0x40 : 0x20) << 24 | 1;
	if (leaf == 0x23 && (chip->quirks & LEAF_23) && subleaf == 0)
		*out = (struct cpuid){ 3 };
	if (leaf == 0x23 && (chip->quirks & LEAF_23) && subleaf == 1)
		*out = (struct cpuid){ chip->general, chip->fixed };
}

static enum access counter_msr(struct pmu *pmu, int index, bool write,
			       uint64_t *value)
{
	if (index >= PMU_COUNTERS || !(global_bits(pmu) >> index & 1))
		return REFUSED;
	return pmu_register(pmu->counter[index].value, pmu_width_mask(pmu),
			    write, value);
}

static enum access select_msr(struct pmu *pmu, int index, bool write,
			      uint64_t *value)
{
	uint64_t valid = UINT32_MAX |
			 (has_adaptive_pebs(pmu) ? SELECT_ADAPTIVE : 0);

	if (!(pmu->chip->general >> index & 1))
		return REFUSED;
	if (!has_any_thread(pmu))
		valid &= ~SELECT_ANY_THREAD;
	return pmu_register(&pmu->counter[index].select, valid, write, value);
}

static uint64_t fixed_control_bits(const struct pmu *pmu)
{
	uint64_t valid = 0;

	for_each_counter(i, (uint64_t)pmu->chip->fixed)
		valid |= (has_any_thread(pmu) ? 0xfULL : 0xbULL) << 4 * i |
			 (uint64_t)has_adaptive_pebs(pmu) << (32 + 4 * i);
	return valid;
}

/* Version 6 gives each counter four addresses: general ones, then fixed. */
static enum access alias_msr(struct pmu *pmu, uint32_t offset, bool write,
			     uint64_t *value)
{
	int index = offset / 4;

	if (pmu->chip->version >= 6 && offset % 4 == 0)
		return counter_msr(pmu, index, write, value);
	if (pmu->chip->version >= 6 && offset % 4 == 1 && index < PMU_FIXED)
		return select_msr(pmu, index, write, value);
	return REFUSED;
}

static enum access second_msr(struct pmu *pmu, uint64_t *reg, uint64_t valid,
			      bool write, uint64_t *value)
{
	if (pmu->chip->version < 3)
		return REFUSED;
	return pmu_register(reg, valid, write, value);
}

static enum access intel_msr(struct pmu *pmu, uint32_t msr, bool write,
			     uint64_t *value)
{
	const struct chip *chip = pmu->chip;
	uint64_t capabilities = chip->quirks & FULL_WIDTH_WRITES ? BIT(13) : 0;

	if (pmu_has_metrics(pmu))
		capabilities |= BIT(15);
	capabilities |= pmu_pebs_capabilities(pmu);

	switch (msr) {
	case 0xc1 ... 0xca: /* IA32_PMCx: writes extend the sign of bit 31 */
		*value = (int32_t)*value & pmu_width_mask(pmu);
		return counter_msr(pmu, msr - 0xc1, write, value);
	case 0x4c1 ... 0x4ca: /* IA32_A_PMCx */
		if (!(chip->quirks & FULL_WIDTH_WRITES))
			return REFUSED;
		return counter_msr(pmu, msr - 0x4c1, write, value);
	case 0x309 ... 0x30c: /* IA32_FIXED_CTRx */
		return counter_msr(pmu, PMU_FIXED + msr - 0x309, write, value);
	case 0x186 ... 0x18f: /* IA32_PERFEVTSELx */
		return select_msr(pmu, msr - 0x186, write, value);
	case 0x1900 ... 0x19ff:
		return alias_msr(pmu, msr - 0x1900, write, value);
	case 0x1a6 ... 0x1a7: /* MSR_OFFCORE_RSP_x */
		return second_msr(pmu, &pmu->offcore[msr - 0x1a6],
				  is_gracemont(pmu) ? 0x8003f03fffffffff :
						      BIT_ULL(38) - 1,
				  write, value);
	case 0x3f6: /* MSR_PEBS_LD_LAT */
		return second_msr(pmu, &pmu->load_latency, 0xffff, write,
				  value);
	case 0x3f7: /* MSR_PEBS_FRONTEND */
		return second_msr(pmu, &pmu->frontend, 0x7fff1f, write, value);
	case 0x10f: /* MSR_TSX_FORCE_ABORT */
		if (!(chip->quirks & TSX_FORCE_ABORT))
			return REFUSED;
		return pmu_register(&pmu->tsx_force_abort, 1, write, value);
	case 0x329: /* IA32_PERF_METRICS */
		if (!pmu_has_metrics(pmu))
			return REFUSED;
		if (write)
			pmu_metrics_write(pmu, *value);
		*value = pmu_metrics_read(pmu);
		return DONE;
	case 0x345:
	case 0x38d ... 0x390:
		break;
	default:
		return pmu_pebs_msr(pmu, msr, write, value);
	}

	if (!chip->version)
		return REFUSED;
	switch (msr) {
	case 0x345: /* IA32_PERF_CAPABILITIES */
		*value = capabilities;
		return write ? REFUSED : DONE;
	case 0x38d: /* IA32_FIXED_CTR_CTRL */
		return pmu_register(&pmu->fixed_control,
				    fixed_control_bits(pmu), write, value);
	case 0x38e: /* IA32_PERF_GLOBAL_STATUS */
		*value = pmu->global_status;
		return write ? REFUSED : DONE;
	case 0x38f: /* IA32_PERF_GLOBAL_CTRL */
		return pmu_register(&pmu->global_control, control_bits(pmu),
				    write, value);
	default: /* IA32_PERF_GLOBAL_OVF_CTRL */
		return pmu_status_clear(pmu,
					control_bits(pmu) | STATUS_OTHER_BITS,
					write, value);
	}
}

static int intel_rdpmc(struct pmu *pmu, uint32_t ecx)
{
	if ((ecx & ~BIT(30)) >= PMU_FIXED)
		return -1;
	return ecx & BIT(30) ? PMU_FIXED + (ecx & ~BIT(30)) : ecx;
}

/* With its second register clear, such an event matches nothing. */
static struct rate filtered_rate(uint64_t filter)
{
	return (struct rate){ filter ? 16 + filter % 101 : 0 };
}

static struct rate general_rate(const struct pmu *pmu, uint64_t select)
{
	bool golden_cove = pmu->chip->fixed & BIT(3);

	switch (select & 0xffff) {
	case 0x003c:
		return RATE_CYCLES;
	case 0x013c:
		return RATE_REF_CYCLES;
	case 0x00c0:
	case 0x01c0:
		return RATE_INSTRUCTIONS;
	case 0x00c4:
		return RATE_BRANCHES;
	case 0x00c5:
		return RATE_BRANCH_MISSES;
	case 0x01b7:
		return filtered_rate(pmu->offcore[0]);
	case 0x01bb:
		return filtered_rate(pmu->offcore[1]);
	case 0x012a:
	case 0x012b:
		if (golden_cove)
			return filtered_rate(pmu->offcore[select & 1]);
		break;
	case 0x01c6:
		if (pmu->chip->version >= 4)
			return filtered_rate(pmu->frontend);
		break;
	}
	if (!(select & 0xff))
		return RATE_NOTHING;
	return pmu_other_rate(pmu, select & 0xff, select >> 8 & 0xff);
}

static struct rate fixed_rate(const struct pmu *pmu, int index)
{
	static const uint16_t same_as[] = { 0x00c0, 0x003c, 0x013c, 0x01a4,
					    0x0073, 0x019c, 0x02c2, 0 };
	struct rate rate = general_rate(pmu, same_as[index]);

	pmu_topdown_rate(pmu, PMU_FIXED + index, same_as[index], &rate);
	return rate;
}

/*
 * On Nehalem, a counter that goes from one event to another may count cycles
 * instead, unless three particular events ran in between. Here it always does.
 */
static void track_stale_events(struct pmu *pmu)
{
	static const uint64_t scrub[] = { 0x4300b5, 0x4300d2, 0x4300b1 };
	bool scrubbing = (pmu->global_control & 7) == 7;

	for (int i = 0; i < ARRAY_SIZE(scrub); i++)
		scrubbing &= pmu->counter[i].select == scrub[i];

	for_each_counter(i, (uint64_t)pmu->chip->general) {
		struct counter *counter = &pmu->counter[i];
		unsigned int event = counter->select & 0xffff;

		if (scrubbing) {
			counter->last_event = 0;
			counter->stale = false;
		} else if ((counter->select & SELECT_EN) &&
			   counter->select != scrub[MIN(i, 2)]) {
			counter->stale |= counter->last_event &&
					  counter->last_event != event;
			counter->last_event = event;
		}
	}
}

static void intel_decode(struct pmu *pmu)
{
	unsigned int quirks = pmu->chip->quirks;

	if (quirks & STALE_EVENTS)
		track_stale_events(pmu);

	for_each_counter(i, global_bits(pmu)) {
		uint64_t select = pmu->counter[i].select;
		struct rate rate = general_rate(pmu, select);

		if (i >= PMU_FIXED) {
			uint64_t bits = pmu->fixed_control >>
					4 * (i - PMU_FIXED);

			select = SELECT_EN | (bits & 1 ? SELECT_OS : 0) |
				 (bits & 2 ? SELECT_USR : 0) |
				 (bits & 8 ? SELECT_INT : 0);
			rate = fixed_rate(pmu, i - PMU_FIXED);
		}
		/* No cycle retires ten instructions, so all have fewer. */
		if ((select & 0xff) == 0xc0 && (select & SELECT_INV) &&
		    (select >> 24 & 0xff) >= 10) {
			select &= ~SELECT_QUALIFIERS;
			rate = RATE_CYCLES;
		}
		/* Loads are timed only under PEBS. */
		if ((select & 0xffff) ==
			    (is_gracemont(pmu) ? 0x05d0 : 0x01cd) &&
		    !(pmu->pebs.enable >> i & 1))
			rate = RATE_NOTHING;
		if (pmu->counter[i].stale)
			rate = RATE_CYCLES;
		if (i == 3 && (quirks & TSX_FORCE_ABORT) &&
		    !pmu->tsx_force_abort)
			rate = RATE_NOTHING;
		if (!(pmu->global_control >> i & 1))
			select &= ~SELECT_EN;
		pmu_program(pmu, i, select & 0xff, select, rate);
	}
	if (pmu_has_metrics(pmu))
		pmu_metrics_decode(pmu);
}

const struct vendor pmu_intel = {
	.id = CPUID_VENDOR_INTEL,
	.masks_lvt = true,
	.reset = intel_reset,
	.cpuid = intel_cpuid,
	.msr = intel_msr,
	.rdpmc = intel_rdpmc,
	.decode = intel_decode,
};
