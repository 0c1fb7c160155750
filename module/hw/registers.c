// SPDX-License-Identifier: GPL-2.0
/* Reserves, claims, programs and gives back a PMU of any family. */
#include <asm/nmi.h>
#include <asm/special_insns.h>

#include "hw/family.h"

/* Whether the address space that this CPU has loaded may use rdpmc. */
bool pctr_hw_user_rdpmc(void)
{
	return __read_cr4() & X86_CR4_PCE;
}

/*
 * Perf reserves every general counter, so holding one would do; all of them
 * keep out anyone else too. Full-width addresses are not in the bitmap.
 */
static void unreserve(const struct pctr_pmu *pmu, unsigned long slots)
{
	unsigned int slot;

	for_each_slot(slot, slots) {
		release_evntsel_nmi(pmu->select_msr + slot * pmu->stride);
		release_perfctr_nmi(pmu->reserved_counter_msr +
				    slot * pmu->stride);
	}
}

bool pctr_hw_reserve(const struct pctr_pmu *pmu)
{
	unsigned long held = 0;
	unsigned int slot;

	for_each_slot(slot, pmu->reserved) {
		u32 counter = pmu->reserved_counter_msr + slot * pmu->stride;

		if (!reserve_perfctr_nmi(counter))
			goto busy;
		if (!reserve_evntsel_nmi(pmu->select_msr +
					 slot * pmu->stride)) {
			release_perfctr_nmi(counter);
			goto busy;
		}
		held |= BIT(slot);
	}
	return true;

busy:
	unreserve(pmu, held);
	return false;
}

void pctr_hw_unreserve(const struct pctr_pmu *pmu)
{
	unreserve(pmu, pmu->reserved);
}

void pctr_hw_bind(const struct pctr_pmu *pmu, unsigned int slot,
		  const struct pctr_event *event, bool paired,
		  struct pctr_reg *reg)
{
	reg->slot = slot;
	reg->second_msr = 0;
	pmu->family->bind(pmu, event, reg);
	if (paired)
		reg->second_msr = reg->counter_msr + pmu->stride;
}

void pctr_hw_enable(struct pctr_claim *claim, struct pctr_reg *reg)
{
	claim->touched |= BIT(reg->slot);
	if (reg->second_msr > reg->counter_msr)
		claim->touched |= BIT(reg->slot + 1);
	claim->pmu->family->write(claim, reg);
}

/* By its own enable bit: perf and KVM may set every bit of global control. */
void pctr_hw_disable(struct pctr_claim *claim, struct pctr_reg *reg)
{
	/* Through reg, so that pctr_hw_silence() in an NMI cannot start it again. */
	WRITE_ONCE(reg->select, 0);
	claim->pmu->family->write(claim, reg);
}

/* The counter goes on counting, but raises no interrupt. NMI context. */
void pctr_hw_silence(struct pctr_claim *claim, struct pctr_reg *reg)
{
	WRITE_ONCE(reg->select, reg->select & ~claim->pmu->interrupt_bit);
	claim->pmu->family->write(claim, reg);
}

void pctr_hw_clear_overflows(struct pctr_claim *claim, unsigned long slots)
{
	if (claim->pmu->family->clear_overflows)
		claim->pmu->family->clear_overflows(claim, slots);
}

/* For pctr_hw_intact(), on families whose counters span registers. */
bool pctr_hw_reads_back(const struct pctr_claim *claim,
			const struct pctr_reg *reg)
{
	const struct pctr_pmu *pmu = claim->pmu;
	u64 value;

	/* The interrupt bit is left out, since an NMI may clear it. */
	return !pmu->family->read(claim, reg, &value) &&
	       !((value ^ READ_ONCE(reg->select)) & ~pmu->interrupt_bit);
}

/*
 * Where a counter that does not sample starts: high enough that anyone who
 * zeroes it sends it backwards, and is found out.
 */
u64 pctr_hw_origin(const struct pctr_pmu *pmu)
{
	return min(pmu->max_period, pmu->mask >> 2);
}

/* For reaching a counter's registers, whatever it counts. */
static struct pctr_reg bare_reg(const struct pctr_pmu *pmu, unsigned int slot)
{
	struct pctr_reg reg = {};

	pctr_hw_bind(pmu, slot, &pmu->family->test_event, false, &reg);
	return reg;
}

/* Finds the counters that nobody has left running. */
static int find_usable(struct pctr_claim *claim)
{
	const struct pctr_pmu *pmu = claim->pmu;
	unsigned int slot;
	u64 select;

	for_each_slot(slot, pmu->counters & ~pmu->withheld) {
		struct pctr_reg reg = bare_reg(pmu, slot);

		if (pmu->family->read(claim, &reg, &select))
			return -EIO;
		claim->usable |= select ? 0 : BIT(slot);
	}
	return pctr_selector_keep_foreign(claim);
}

/*
 * Runs @slots together, and returns those that counted. A hypervisor may show
 * counters that never move, or more than its host has free for it at once.
 */
static unsigned long test_counters(struct pctr_claim *claim,
				   unsigned long slots)
{
	u64 origin = pctr_hw_origin(claim->pmu), value;
	unsigned long counted = 0;
	struct pctr_reg reg;
	unsigned int slot;

	for_each_slot(slot, slots) {
		reg = bare_reg(claim->pmu, slot);
		if (wrmsrq_safe(reg.counter_msr, origin))
			slots &= ~BIT(slot);
		else
			pctr_hw_enable(claim, &reg);
	}
	/* A hypervisor may give an earlier counter's place to a later one. */
	for_each_slot(slot, slots) {
		u64 before;

		reg = bare_reg(claim->pmu, slot);
		if (rdmsrq_safe(reg.counter_msr, &before))
			continue;
		pctr_hw_test_loop();
		if (!rdmsrq_safe(reg.counter_msr, &value) &&
		    value >= before + PCTR_TEST_EVENTS)
			counted |= BIT(slot);
	}
	for_each_slot(slot, slots) {
		reg = bare_reg(claim->pmu, slot);
		pctr_hw_disable(claim, &reg);
	}
	return counted;
}

/*
 * Takes over a reserved PMU. Returns -EBUSY if firmware leaves too little of
 * it, and -EIO if it does not count; then it is as it was found.
 */
int pctr_hw_claim(struct pctr_claim *claim, const struct pctr_pmu *pmu)
{
	unsigned long tested;

	*claim = (struct pctr_claim){ .pmu = pmu };

	if (find_usable(claim))
		return -EIO;
	claim->global_bits = pctr_hw_global_bits(claim->usable);
	if (!(claim->usable & pmu->family->test_slots & PCTR_GENERAL_MASK) ||
	    (pmu->needs_scrub && (~claim->usable & pmu->counters & 0xf)))
		return -EBUSY;
	if (pmu->control_msr &&
	    (rdmsrq_safe(pmu->control_msr, &claim->found_control) ||
	     wrmsrq_safe(pmu->control_msr,
			 claim->found_control | claim->global_bits)))
		return -EIO;

	if (pmu->interrupt_bit)
		claim->found_lvt = apic->read(APIC_LVTPC);
	tested = claim->usable & pmu->family->test_slots;
	if (!boot_cpu_has(X86_FEATURE_HYPERVISOR))
		tested = BIT(__ffs(tested));
	claim->unbacked = tested & ~test_counters(claim, tested);
	claim->usable &= ~claim->unbacked;
	if (claim->unbacked == tested) {
		pctr_hw_unclaim(claim);
		return -EIO;
	}
	/* Perf sets this only at boot and while it has events. */
	if (pmu->interrupt_bit)
		apic->write(APIC_LVTPC, APIC_DM_NMI);
	return 0;
}

/* Every counter is stopped. */
void pctr_hw_unclaim(struct pctr_claim *claim)
{
	const struct pctr_pmu *pmu = claim->pmu;
	unsigned int slot;

	for_each_slot(slot, claim->touched)
		wrmsrq(bare_reg(pmu, slot).counter_msr, 0);
	if (pmu->family->finish)
		pmu->family->finish(claim);
	if (pmu->control_msr) {
		wrmsrq(pmu->ack_msr, claim->global_bits);
		wrmsrq(pmu->control_msr, claim->found_control);
	}
	if (pmu->interrupt_bit)
		apic->write(APIC_LVTPC, claim->found_lvt);
}
