/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a PMU is and how its registers are reached. Functions that touch a
 * register run on the PMU's own CPU with interrupts off.
 */
#ifndef PCTR_HW_H
#define PCTR_HW_H

#include <linux/bits.h>
#include <linux/cpumask.h>
#include <linux/pctr.h>
#include <linux/percpu.h>
#include <asm/apic.h>

#include "encoding.h"
#include "why.h"

#define PCTR_ALL_SLOTS GENMASK(PCTR_COUNTERS - 1, 0)
#define PCTR_GENERAL_MASK GENMASK(PCTR_FIXED - 1, 0)
#define PCTR_FIXED_COUNTERS (PCTR_COUNTERS - PCTR_FIXED)

#define PCTR_MEANING_FLAGS \
	(PCTR_MODES | PCTR_QUALIFIERS | PCTR_GUEST | PCTR_HOST)

/*
 * "Parts" are what events compete for: a bit for each counter and, from bit 32,
 * one for each register that NetBurst's counters share.
 */
#define PCTR_SHARED_PARTS GENMASK_ULL(63, 32)

/* Visits each bit of a one-word mask, more cheaply than for_each_set_bit(). */
#define for_each_slot(slot, mask)                            \
	for (unsigned long rest__ = PCTR_ALL_SLOTS & (mask); \
	     rest__ && ((slot) = __ffs(rest__), true); rest__ &= rest__ - 1)

struct pctr_family;
struct pctr_model;

/* One CPU's PMU. Constant after discovery. */
struct pctr_pmu {
	const char *name;
	const struct pctr_family *family; /* NULL without a PMU */
	const struct pctr_model *model;
	enum pctr_core core;
	/* Why the direct driver must keep off this PMU, or NULL. */
	const char *shared_only;
	const char *direct_only; /* or why perf cannot drive it */
	unsigned long counters;
	unsigned long withheld; /* from the direct driver, by an erratum */
	u64 mask; /* of a counter's bits */
	u64 max_period;
	u32 min_period;
	u32 select_msr, counter_msr, stride;
	/* The counters to reserve, and the first as the kernel's bitmap knows it. */
	u32 reserved, reserved_counter_msr;
	u64 interrupt_bit; /* of a selector; 0 if the PMU cannot interrupt */
	u32 control_msr, ack_msr; /* 0 without global registers */
	u32 absent_events; /* CPUID's list of missing architectural events */
	struct pctr_limits limits;
	u8 width;
	u8 max_precise; /* that the CPU may have; perf knows better */
	bool has_ibs;
	u8 core_type; /* 0 unless the CPU is hybrid */
	bool threaded; /* the core has a second hyper-thread */
	u8 thread; /* NetBurst: which of the two this is */
	bool cannot_idle; /* a task's counters must stop when it leaves */
	bool no_user_rdpmc;
	bool has_extra;
	bool masks_lvt; /* delivering an interrupt masks LVTPC */
	bool late_nmis; /* an NMI may follow an overflow that was dealt with */
	bool perf_misplaces; /* perf ignores which counters an event may use */
	bool needs_scrub; /* see pctr_hw_scrub() */
};

/* What an event asks of a PMU. */
struct pctr_needs {
	const char *shared_only; /* why the direct driver cannot count it */
	unsigned long counters; /* those that count it correctly */
	/* The shared parts that it takes: [1] on second_side, [0] elsewhere. */
	u32 shared_parts[2], second_side;
	u32 min_period;
	u32 period_step; /* a power of two */
	bool paired; /* it takes the next counter too */
	bool whole_cpus; /* it cannot follow a task */
	bool architectural; /* one of the events that Intel's CPUID lists */
	bool perf_misplaces; /* perf may put it on a counter that cannot count it */
	bool portable; /* it means the same on every core type */
};

/* An event that a PMU has accepted, in its one canonical spelling. */
struct pctr_checked {
	struct pctr_event event;
	struct pctr_needs needs;
};

/* An event that is looking for a counter; see pctr_place(). */
struct pctr_wish {
	const struct pctr_needs *needs;
	u32 counters; /* those that it may have */
	u8 slot; /* the one that it got */
};

/* An event bound to one hardware counter. */
struct pctr_reg {
	u64 select;
	u32 counter_msr;
	u32 rdpmc;
	/* Written after the counter: its pair, or on NetBurst itself again. */
	u32 second_msr;
	/* If not 0, this register alone shows whether @select is in force. */
	u32 check_msr;
	u64 check_mask, check_value;
	bool cascaded; /* NetBurst: its partner has overflowed */
	u8 written; /* NetBurst: which other registers it has set */
	u8 slot;
};

/* A PMU while the direct driver holds it. */
struct pctr_claim {
	const struct pctr_pmu *pmu;
	unsigned long usable; /* not withheld, unbacked or left on by firmware */
	/* A hypervisor shows these, but they stand still. */
	unsigned long unbacked;
	unsigned long touched;
	u64 global_bits; /* those of @usable */
	u64 found_control;
	u32 found_lvt;
	/* Each counter's share of a control register that serves several. */
	u16 control[PCTR_FIXED_COUNTERS];
	struct pctr_reg *cascading[PCTR_FIXED];
};

/* The CPUs that have been online, and so have their PMU described. */
extern struct cpumask pctr_known_cpus;
DECLARE_PER_CPU(struct pctr_pmu, pctr_pmus);

static inline const struct pctr_pmu *pctr_pmu(unsigned int cpu)
{
	return per_cpu_ptr(&pctr_pmus, cpu);
}

static inline const struct pctr_pmu *pctr_first_pmu(void)
{
	return pctr_pmu(cpumask_first(&pctr_known_cpus));
}

/* Whether counts of @a and @b may be added up. */
static inline bool pctr_same_meaning(const struct pctr_event *a,
				     const struct pctr_event *b)
{
	return a->code == b->code && a->umask == b->umask &&
	       a->cmask == b->cmask && a->extra == b->extra &&
	       !((a->flags ^ b->flags) &
		 (PCTR_MEANING_FLAGS | PCTR_SOFTWARE | PCTR_PRECISE));
}

void pctr_hw_discover(struct pctr_pmu *pmu);
struct pctr_event pctr_hw_canonical(const struct pctr_pmu *pmu,
				    struct pctr_event event);
int pctr_hw_check_fields(const struct pctr_pmu *pmu,
			 const struct pctr_event *event, struct pctr_why *why);
int pctr_hw_check(const struct pctr_pmu *pmu, struct pctr_event event,
		  struct pctr_checked *checked, struct pctr_why *why);
bool pctr_place(struct pctr_wish *wishes, unsigned int count, u64 free);
void pctr_hw_fixed_event(unsigned int slot, struct pctr_event *event);
struct pctr_event pctr_hw_test_event(const struct pctr_pmu *pmu,
				     unsigned long counters);
void pctr_hw_test_loop(void);
/* That loop adds at least this to a test event. A hypervisor's pretence adds less. */
#define PCTR_TEST_EVENTS 64
u64 pctr_hw_raw_config(const struct pctr_event *event);
int pctr_hw_from_selector(u32 selector, unsigned int slot,
			  struct pctr_event *event, bool *enabled,
			  struct pctr_why *why);
u32 pctr_hw_to_selector(const struct pctr_event *event, unsigned int slot,
			bool enabled);
bool pctr_hw_user_rdpmc(void);

bool pctr_hw_reserve(const struct pctr_pmu *pmu);
void pctr_hw_unreserve(const struct pctr_pmu *pmu);
int pctr_hw_claim(struct pctr_claim *claim, const struct pctr_pmu *pmu);
void pctr_hw_unclaim(struct pctr_claim *claim);

void pctr_hw_bind(const struct pctr_pmu *pmu, unsigned int slot,
		  const struct pctr_event *event, bool paired,
		  struct pctr_reg *reg);
void pctr_hw_enable(struct pctr_claim *claim, struct pctr_reg *reg);
void pctr_hw_disable(struct pctr_claim *claim, struct pctr_reg *reg);
void pctr_hw_silence(struct pctr_claim *claim, struct pctr_reg *reg);
bool pctr_hw_reads_back(const struct pctr_claim *claim,
			const struct pctr_reg *reg);
u64 pctr_hw_origin(const struct pctr_pmu *pmu);
void pctr_hw_scrub(struct pctr_claim *claim);
void pctr_hw_clear_overflows(struct pctr_claim *claim, unsigned long slots);

static inline bool pctr_is_fixed(unsigned int slot)
{
	return slot >= PCTR_FIXED;
}

/* The parts that an event takes on counter @slot. */
static inline u64 pctr_parts_of(const struct pctr_needs *needs,
				unsigned int slot)
{
	return (needs->paired ? 3ULL : 1ULL) << slot |
	       (u64)needs->shared_parts[needs->second_side >> slot & 1] << 32;
}

/* Marks an index that is really an MSR, for Pentiums without rdpmc. */
#define PCTR_READ_BY_MSR BIT(29)

/*
 * The hot paths skip paravirt calls, which only Xen PV needs, and there the
 * direct driver is refused. Bits above the PMU's width are undefined.
 */
static __always_inline u64 pctr_hw_read(u32 index)
{
	unsigned long low, high;

	if (IS_ENABLED(CONFIG_X86_32) && (index & PCTR_READ_BY_MSR))
		return native_rdmsrq(index & ~PCTR_READ_BY_MSR);
	asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
	return low | (u64)high << 32;
}

static __always_inline void pctr_hw_write(const struct pctr_reg *reg, u64 value)
{
	native_wrmsrq(reg->counter_msr, value);
	/*
	 * NetBurst may drop a single write to a running counter. A pair
	 * overflows only when its upper 16 bits do.
	 */
	if (unlikely(reg->second_msr))
		native_wrmsrq(reg->second_msr,
			      reg->second_msr == reg->counter_msr ? value :
								    0xffff);
}

/* Fixed counters start at bit 32 of the global registers. */
static __always_inline u64 pctr_hw_global_bits(unsigned long slots)
{
	return (slots & PCTR_GENERAL_MASK) | (u64)(slots >> PCTR_FIXED) << 32;
}

/* The counters that global control lets count. */
static __always_inline unsigned long
pctr_hw_allowed(const struct pctr_claim *claim)
{
	u64 bits;

	if (!claim->pmu->control_msr)
		return PCTR_ALL_SLOTS;
	bits = native_rdmsrq(claim->pmu->control_msr);
	return (bits & PCTR_GENERAL_MASK) | bits >> 32 << PCTR_FIXED;
}

/*
 * Whether the registers still say what pctr_hw_enable() wrote. @allowed is
 * from pctr_hw_allowed().
 */
static __always_inline bool pctr_hw_intact(const struct pctr_claim *claim,
					   const struct pctr_reg *reg,
					   unsigned long allowed)
{
	if (unlikely(!(allowed & BIT(reg->slot))))
		return false;
	if (unlikely(!reg->check_msr))
		return pctr_hw_reads_back(claim, reg);
	return (native_rdmsrq(reg->check_msr) & reg->check_mask) ==
	       reg->check_value;
}

/*
 * Lets @slots interrupt again. The status goes first: NetBurst, and Haswell and
 * later, raise a spurious NMI if LVTPC is unmasked while it is set.
 */
static __always_inline void pctr_hw_ack(struct pctr_claim *claim,
					unsigned long slots)
{
	const struct pctr_pmu *pmu = claim->pmu;

	if (likely(pmu->ack_msr))
		native_wrmsrq(pmu->ack_msr, claim->global_bits);
	else if (pmu->masks_lvt)
		pctr_hw_clear_overflows(claim, slots);
	if (pmu->masks_lvt)
		apic->write(APIC_LVTPC, APIC_DM_NMI);
}

#endif
