// SPDX-License-Identifier: GPL-2.0
/* Event selectors as P6 laid them out, and Intel's fixed counters beside them. */
#include "hw/family.h"

/* Each fixed counter has four bits of IA32_FIXED_CTR_CTRL. */
#define FIXED_BITS 4
#define FIXED_OS 0x1
#define FIXED_USR 0x2
#define FIXED_INT 0x8
#define RDPMC_FIXED BIT(30)

static const struct pctr_event merge_event = { .code = 0xfff };

static u32 select_msr(const struct pctr_pmu *pmu, unsigned int slot)
{
	return pmu->select_msr + slot * pmu->stride;
}

static u32 counter_msr(const struct pctr_pmu *pmu, unsigned int slot)
{
	if (pctr_is_fixed(slot))
		return MSR_CORE_PERF_FIXED_CTR0 + slot - PCTR_FIXED;
	return pmu->counter_msr + slot * pmu->stride;
}

static u8 fixed_bits(u64 select)
{
	return (select & PCTR_K ? FIXED_OS : 0) |
	       (select & PCTR_U ? FIXED_USR : 0) |
	       (select & SELECT_INT ? FIXED_INT : 0);
}

void pctr_selector_bind(const struct pctr_pmu *pmu,
			const struct pctr_event *event, struct pctr_reg *reg)
{
	unsigned int slot = reg->slot;
	bool fixed = pctr_is_fixed(slot);

	/* A fixed counter has no event to select, but the same other bits. */
	reg->select = (fixed ? 0 : pctr_selector_config(event)) | PCTR_EN |
		      pctr_selector_modes(false, event->flags) |
		      (event->period ? SELECT_INT : 0);
	reg->counter_msr = counter_msr(pmu, slot);
	reg->rdpmc = fixed ? RDPMC_FIXED | (slot - PCTR_FIXED) : slot;

	/* The interrupt bit is left out, since an NMI may clear it. */
	if (fixed) {
		unsigned int shift = (slot - PCTR_FIXED) * FIXED_BITS;

		reg->check_msr = MSR_CORE_PERF_FIXED_CTR_CTRL;
		reg->check_mask = (u64)(FIXED_OS | FIXED_USR) << shift;
		reg->check_value = (u64)fixed_bits(reg->select) << shift;
	} else {
		reg->check_msr = select_msr(pmu, slot);
		reg->check_mask = ~SELECT_INT;
		reg->check_value = reg->select;
	}
	reg->check_value &= reg->check_mask;
}

static u64 fixed_control(const struct pctr_claim *claim)
{
	u64 control = 0;

	for (unsigned int i = 0; i < PCTR_FIXED_COUNTERS; i++)
		control |= (u64)READ_ONCE(claim->control[i]) << i * FIXED_BITS;
	return control;
}

void pctr_selector_write(struct pctr_claim *claim, struct pctr_reg *reg)
{
	u64 select = READ_ONCE(reg->select), control;
	unsigned int slot = reg->slot;

	if (pctr_is_fixed(slot)) {
		WRITE_ONCE(claim->control[slot - PCTR_FIXED],
			   fixed_bits(select));
		/* An NMI may silence another fixed counter in between. */
		do {
			control = fixed_control(claim);
			wrmsrq(MSR_CORE_PERF_FIXED_CTR_CTRL, control);
		} while (control != fixed_control(claim));
		return;
	}

	/* The second of a pair is on for as long as the first, and longer. */
	if (reg->second_msr && select)
		wrmsrq(select_msr(claim->pmu, slot + 1),
		       pctr_selector_config(&merge_event) | PCTR_EN);
	wrmsrq(select_msr(claim->pmu, slot), select);
	if (reg->second_msr && !select)
		wrmsrq(select_msr(claim->pmu, slot + 1), 0);
}

int pctr_selector_read(const struct pctr_claim *claim,
		       const struct pctr_reg *reg, u64 *select)
{
	u64 bits;

	if (!pctr_is_fixed(reg->slot)) {
		if (rdmsrq_safe(select_msr(claim->pmu, reg->slot), &bits))
			return -EIO;
		*select = bits & PCTR_EN ? bits : 0;
		return 0;
	}
	if (rdmsrq_safe(MSR_CORE_PERF_FIXED_CTR_CTRL, &bits))
		return -EIO;
	bits >>= (reg->slot - PCTR_FIXED) * FIXED_BITS;
	*select = (bits & FIXED_OS ? PCTR_K | PCTR_EN : 0) |
		  (bits & FIXED_USR ? PCTR_U | PCTR_EN : 0);
	return 0;
}

/* Keeps the fixed counters that firmware runs in every write of their register. */
int pctr_selector_keep_foreign(struct pctr_claim *claim)
{
	unsigned int slot;
	u64 bits;

	for_each_slot(slot, claim->pmu->counters & ~claim->usable &
				    ~PCTR_GENERAL_MASK) {
		if (rdmsrq_safe(MSR_CORE_PERF_FIXED_CTR_CTRL, &bits))
			return -EIO;
		claim->control[slot - PCTR_FIXED] =
			bits >> (slot - PCTR_FIXED) * FIXED_BITS & 0xf;
	}
	return 0;
}

/*
 * On Nehalem and Westmere (errata AAK100, AAP53, BD53) a counter that is given
 * a new event may count cycles or nothing, unless these events ran first. All
 * general counters must be stopped; their values are lost.
 */
void pctr_hw_scrub(struct pctr_claim *claim)
{
	static const u8 codes[] = { 0xb5, 0xd2, 0xb1, 0xb1 };
	unsigned long slots = claim->usable & GENMASK(ARRAY_SIZE(codes) - 1, 0);
	unsigned int slot;

	claim->touched |= slots;
	for_each_slot(slot, slots) {
		wrmsrq(counter_msr(claim->pmu, slot), 0);
		wrmsrq(select_msr(claim->pmu, slot),
		       codes[slot] | PCTR_U | PCTR_K | PCTR_EN);
	}
	for_each_slot(slot, slots)
		wrmsrq(select_msr(claim->pmu, slot), 0);
}
