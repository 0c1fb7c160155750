// SPDX-License-Identifier: GPL-2.0
/* Selectors, counters and global control, as Intel and AMD both lay them out. */
#include <asm/nmi.h>
#include <asm/perf_event.h>
#include <asm/special_insns.h>

#include "hw/family.h"

#define SELECT_EN ARCH_PERFMON_EVENTSEL_ENABLE
#define SELECT_INT ARCH_PERFMON_EVENTSEL_INT
#define SELECT_OS ARCH_PERFMON_EVENTSEL_OS
#define SELECT_USR ARCH_PERFMON_EVENTSEL_USR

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

/* The selector bits that say what to count; perf's raw config is the same. */
u64 pctr_hw_raw_config(const struct pctr_event *event)
{
	return (event->code & 0xff) | (u64)(event->code >> 8) << 32 |
	       event->umask << 8 | (u64)event->cmask << 24 |
	       (event->flags & PCTR_EDGE ? ARCH_PERFMON_EVENTSEL_EDGE : 0) |
	       (event->flags & PCTR_INV ? ARCH_PERFMON_EVENTSEL_INV : 0);
}

/* Whether the address space that this CPU has loaded may use rdpmc. */
bool pctr_hw_user_rdpmc(void)
{
	return __read_cr4() & X86_CR4_PCE;
}

/* Who on this CPU may write the PMU without reserving it, or NULL. */
const char *pctr_hw_rival(const struct pctr_pmu *pmu)
{
	if (pmu->family->hosts_guests())
		return "the machine is set up to host guests";
	if (pctr_hw_user_rdpmc())
		return "perf grants rdpmc, and zeroes counters when it does";
	return NULL;
}

/*
 * Perf reserves every general counter, so holding one would do; all of them
 * keep out anyone else too. Full-width addresses are not in the bitmap.
 */
static void unreserve(const struct pctr_pmu *pmu, unsigned long slots)
{
	unsigned int slot;

	for_each_slot(slot, slots) {
		release_evntsel_nmi(select_msr(pmu, slot));
		release_perfctr_nmi(pmu->reserved_counter_msr +
				    slot * pmu->stride);
	}
}

bool pctr_hw_reserve(const struct pctr_pmu *pmu)
{
	unsigned long held = 0;
	unsigned int slot;

	for_each_slot(slot, pmu->counters & PCTR_GENERAL_MASK) {
		u32 counter = pmu->reserved_counter_msr + slot * pmu->stride;

		if (!reserve_perfctr_nmi(counter))
			goto busy;
		if (!reserve_evntsel_nmi(select_msr(pmu, slot))) {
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
	unreserve(pmu, pmu->counters & PCTR_GENERAL_MASK);
}

void pctr_hw_bind(const struct pctr_pmu *pmu, unsigned int slot,
		  const struct pctr_event *event, bool paired,
		  struct pctr_reg *reg)
{
	reg->select = pctr_hw_raw_config(event) | SELECT_EN |
		      (event->flags & PCTR_USR ? SELECT_USR : 0) |
		      (event->flags & PCTR_OS ? SELECT_OS : 0) |
		      (event->period ? SELECT_INT : 0);
	reg->counter_msr = counter_msr(pmu, slot);
	reg->rdpmc = pctr_is_fixed(slot) ? RDPMC_FIXED | (slot - PCTR_FIXED) :
					   slot;
	reg->pair_msr = paired ? counter_msr(pmu, slot + 1) : 0;
	reg->slot = slot;
}

static u8 fixed_bits(u64 select)
{
	return (select & SELECT_OS ? FIXED_OS : 0) |
	       (select & SELECT_USR ? FIXED_USR : 0) |
	       (select & SELECT_INT ? FIXED_INT : 0);
}

static u64 fixed_control(const struct pctr_claim *claim)
{
	u64 control = 0;

	for (unsigned int i = 0; i < PCTR_FIXED_COUNTERS; i++)
		control |= (u64)READ_ONCE(claim->fixed_control[i])
			   << i * FIXED_BITS;
	return control;
}

static void write_select(struct pctr_claim *claim, unsigned int slot,
			 u64 select)
{
	u64 control;

	if (!pctr_is_fixed(slot)) {
		wrmsrq(select_msr(claim->pmu, slot), select);
		return;
	}
	WRITE_ONCE(claim->fixed_control[slot - PCTR_FIXED], fixed_bits(select));
	/* An NMI may silence another fixed counter in between. */
	do {
		control = fixed_control(claim);
		wrmsrq(MSR_CORE_PERF_FIXED_CTR_CTRL, control);
	} while (control != fixed_control(claim));
}

void pctr_hw_enable(struct pctr_claim *claim, const struct pctr_reg *reg)
{
	claim->touched |= BIT(reg->slot);
	if (reg->pair_msr) {
		claim->touched |= BIT(reg->slot + 1);
		write_select(claim, reg->slot + 1,
			     pctr_hw_raw_config(&merge_event) | SELECT_EN);
	}
	write_select(claim, reg->slot, reg->select);
}

/* By its own enable bit: perf and KVM may set every bit of global control. */
void pctr_hw_disable(struct pctr_claim *claim, struct pctr_reg *reg)
{
	/* So that pctr_hw_silence() in an NMI cannot start it again. */
	WRITE_ONCE(reg->select, 0);
	write_select(claim, reg->slot, 0);
	if (reg->pair_msr)
		write_select(claim, reg->slot + 1, 0);
}

/* The counter goes on counting, but raises no interrupt. NMI context. */
void pctr_hw_silence(struct pctr_claim *claim, struct pctr_reg *reg)
{
	WRITE_ONCE(reg->select, reg->select & ~SELECT_INT);
	write_select(claim, reg->slot, reg->select);
}

/* Whether the registers still say what pctr_hw_enable() wrote. */
bool pctr_hw_intact(const struct pctr_claim *claim, const struct pctr_reg *reg)
{
	const struct pctr_pmu *pmu = claim->pmu;
	u64 value;

	if (pmu->control_msr) {
		rdmsrq(pmu->control_msr, value);
		if (!(value & pctr_hw_global_bits(BIT(reg->slot))))
			return false;
	}
	/* The interrupt bit is left out, since an NMI may clear it. */
	if (!pctr_is_fixed(reg->slot)) {
		rdmsrq(select_msr(pmu, reg->slot), value);
		return !((value ^ READ_ONCE(reg->select)) & ~SELECT_INT);
	}
	rdmsrq(MSR_CORE_PERF_FIXED_CTR_CTRL, value);
	value >>= (reg->slot - PCTR_FIXED) * FIXED_BITS;
	return !((value ^ fixed_bits(READ_ONCE(reg->select))) &
		 (FIXED_OS | FIXED_USR));
}

/*
 * Where a counter that does not sample starts: high enough that anyone who
 * zeroes it sends it backwards, and is found out.
 */
u64 pctr_hw_origin(const struct pctr_pmu *pmu)
{
	return min(pmu->max_period, pmu->mask >> 2);
}

/* Finds the counters that nobody has left running. */
static int find_usable(struct pctr_claim *claim)
{
	const struct pctr_pmu *pmu = claim->pmu;
	unsigned int slot;
	u64 value;

	for_each_slot(slot, pmu->counters & ~pmu->withheld) {
		if (pctr_is_fixed(slot)) {
			unsigned int i = slot - PCTR_FIXED;

			if (rdmsrq_safe(MSR_CORE_PERF_FIXED_CTR_CTRL, &value))
				return -EIO;
			value = value >> i * FIXED_BITS & 0xf;
			if (value & (FIXED_OS | FIXED_USR)) {
				claim->fixed_control[i] = value;
				continue;
			}
		} else {
			if (rdmsrq_safe(select_msr(pmu, slot), &value))
				return -EIO;
			if (value & SELECT_EN)
				continue;
		}
		claim->usable |= BIT(slot);
	}
	return 0;
}

/* Hypervisors advertise PMUs that read as zero, or that never move. */
static bool counts(struct pctr_claim *claim)
{
	unsigned int slot = __ffs(claim->usable);
	u64 origin = pctr_hw_origin(claim->pmu), value;
	struct pctr_event event;
	struct pctr_reg reg;

	pctr_hw_test_event(&event);
	pctr_hw_bind(claim->pmu, slot, &event, false, &reg);
	if (wrmsrq_safe(reg.counter_msr, origin))
		return false;
	pctr_hw_enable(claim, &reg);
	for (unsigned int i = 0; i < 16; i++)
		cpu_relax();
	pctr_hw_disable(claim, &reg);
	return !rdmsrq_safe(reg.counter_msr, &value) && value > origin;
}

/*
 * Takes over a reserved PMU. Returns -EBUSY if firmware leaves too little of
 * it, and -EIO if it does not count; then it is as it was found.
 */
int pctr_hw_claim(struct pctr_claim *claim, const struct pctr_pmu *pmu)
{
	*claim = (struct pctr_claim){ .pmu = pmu };

	if (find_usable(claim))
		return -EIO;
	if (!(claim->usable & PCTR_GENERAL_MASK) ||
	    (pmu->needs_scrub && (~claim->usable & pmu->counters & 0xf)))
		return -EBUSY;
	if (pmu->control_msr &&
	    (rdmsrq_safe(pmu->control_msr, &claim->found_control) ||
	     wrmsrq_safe(pmu->control_msr,
			 claim->found_control |
				 pctr_hw_global_bits(claim->usable))))
		return -EIO;

	claim->found_lvt = apic->read(APIC_LVTPC);
	if (!counts(claim)) {
		pctr_hw_unclaim(claim);
		return -EIO;
	}
	/* Perf sets this only at boot and while it has events. */
	apic->write(APIC_LVTPC, APIC_DM_NMI);
	return 0;
}

void pctr_hw_unclaim(struct pctr_claim *claim)
{
	const struct pctr_pmu *pmu = claim->pmu;
	unsigned int slot;

	for_each_slot(slot, claim->touched) {
		write_select(claim, slot, 0);
		wrmsrq(counter_msr(pmu, slot), 0);
	}
	if (pmu->control_msr) {
		wrmsrq(pmu->ack_msr, pctr_hw_global_bits(claim->usable));
		wrmsrq(pmu->control_msr, claim->found_control);
	}
	apic->write(APIC_LVTPC, claim->found_lvt);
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
		write_select(claim, slot,
			     codes[slot] | SELECT_USR | SELECT_OS | SELECT_EN);
	}
	for_each_slot(slot, slots)
		write_select(claim, slot, 0);
}
