// SPDX-License-Identifier: GPL-2.0
/*
 * Pentium 4 and its Xeons. An event is selected in the ESCR of its unit, and a
 * counter's CCCR picks an ESCR. Units and counters come in two sides, and a
 * counter reaches only the ESCRs of its own side. With hyper-threading each
 * thread gets one side, whose nine counters it calls ctr0 to ctr8.
 */
#include <linux/bitfield.h>
#include <asm/cpufeature.h>

#include "hw/family.h"

#define COUNTERS PCTR_NETBURST_COUNTERS
#define SECOND_SIDE 0x2cccc
/* Linux has found that this one's CCCR does not work. */
#define BROKEN_COUNTER 1

#define ESCR_T0_USR BIT(2)
#define ESCR_T0_OS BIT(3)
#define ESCR_T1_SHIFT 2 /* to the right */
#define ESCR_TAG_ENABLE BIT(4)
#define ESCR_TAG GENMASK(8, 5)
#define ESCR_MASK GENMASK(24, 9)
#define ESCR_EVENT GENMASK(30, 25)

#define CCCR_ENABLE BIT(12)
#define CCCR_ESCR GENMASK(15, 13)
#define CCCR_ACTIVE GENMASK(17, 16)
#define CCCR_COMPARE BIT(18)
#define CCCR_COMPLEMENT BIT(19)
#define CCCR_THRESHOLD GENMASK(23, 20)
#define CCCR_EDGE BIT(24)
#define CCCR_T0_INTERRUPT BIT(26)
#define CCCR_CASCADE BIT(30)
#define CCCR_OVERFLOW BIT(31)

/*
 * A reg's select is ESCR << 32 | CCCR, as perf's config is. The CCCR's low bits
 * are reserved, so they hold the replay metric, as there, and the unit.
 */
#define SELECT_REPLAY GENMASK(3, 0)
#define SELECT_UNIT GENMASK(7, 4)
#define SELECT_OURS (SELECT_REPLAY | SELECT_UNIT)

#define PEBS_UOP_TAG BIT(24)

enum unit {
	BPU,
	BSU,
	FSB,
	ITLB,
	MOB,
	PMH,
	MS,
	TBPU,
	TC,
	DAC,
	FIRM,
	SAAT,
	ALF,
	CRU01,
	CRU23,
	RAT,
	UNITS
};

#define BPU_COUNTERS 0x0000f
#define MS_COUNTERS 0x000f0
#define FLAME_COUNTERS 0x00f00
#define IQ_COUNTERS 0x3f000

/* clang-format off */
static const struct {
	u16 escr; /* the first side's; the second's follows it */
	u32 counters;
} units[UNITS] = {
	[BPU] = { MSR_P4_BPU_ESCR0, BPU_COUNTERS },
	[BSU] = { MSR_P4_BSU_ESCR0, BPU_COUNTERS },
	[FSB] = { MSR_P4_FSB_ESCR0, BPU_COUNTERS },
	[ITLB] = { MSR_P4_ITLB_ESCR0, BPU_COUNTERS },
	[MOB] = { MSR_P4_MOB_ESCR0, BPU_COUNTERS },
	[PMH] = { MSR_P4_PMH_ESCR0, BPU_COUNTERS },
	[MS] = { MSR_P4_MS_ESCR0, MS_COUNTERS },
	[TBPU] = { MSR_P4_TBPU_ESCR0, MS_COUNTERS },
	[TC] = { MSR_P4_TC_ESCR0, MS_COUNTERS },
	[DAC] = { MSR_P4_DAC_ESCR0, FLAME_COUNTERS },
	[FIRM] = { MSR_P4_FIRM_ESCR0, FLAME_COUNTERS },
	[SAAT] = { MSR_P4_SAAT_ESCR0, FLAME_COUNTERS },
	[ALF] = { MSR_P4_ALF_ESCR0, IQ_COUNTERS },
	[CRU01] = { MSR_P4_CRU_ESCR0, IQ_COUNTERS },
	[CRU23] = { MSR_P4_CRU_ESCR2, IQ_COUNTERS },
	[RAT] = { MSR_P4_RAT_ESCR0, IQ_COUNTERS },
};

enum trait {
	FIRST_SIDE_ONLY = BIT(0),
	SECOND_SIDE_ONLY = BIT(1),
	BOTH_THREADS = BIT(2), /* it cannot tell the hyper-threads apart */
	PRESCOTT = BIT(3), /* models 3, 4 and 6 */
	REPLAYS = BIT(4),
	NOT_IN_PERF = BIT(5),
};

/* In perf's order. An event with only one mask bit has it by default. */
static const struct netburst_event {
	u8 unit, event_select, escr_select, traits;
	u16 masks;
} events[] = {
	{ TC,    0x01, 1, BOTH_THREADS, 0x007f },	/* TC_deliver_mode */
	{ BPU,   0x03, 0, 0, 0x0001 },			/* BPU_fetch_request */
	{ ITLB,  0x18, 3, 0, 0x0007 },			/* ITLB_reference */
	{ DAC,   0x02, 5, 0, 0x000c },			/* memory_cancel */
	{ SAAT,  0x08, 2, 0, 0x0003 },			/* memory_complete */
	{ SAAT,  0x04, 2, 0, 0x0002 },			/* load_port_replay */
	{ SAAT,  0x05, 2, 0, 0x0002 },			/* store_port_replay */
	{ MOB,   0x03, 2, 0, 0x003a },			/* MOB_load_replay */
	{ PMH,   0x01, 4, BOTH_THREADS, 0x0003 },	/* page_walk_type */
	{ BSU,   0x0c, 7, 0, 0x073f },			/* BSQ_cache_reference */
	{ FSB,   0x03, 6, 0, 0xefff },			/* IOQ_allocation */
	{ FSB,   0x1a, 6, SECOND_SIDE_ONLY, 0xefff },	/* IOQ_active_entries */
	{ FSB,   0x17, 6, BOTH_THREADS, 0x003f },	/* FSB_data_activity */
	{ BSU,   0x05, 7, FIRST_SIDE_ONLY, 0x3fef },	/* BSQ_allocation */
	{ BSU,   0x06, 7, SECOND_SIDE_ONLY, 0x3fef },	/* BSQ_active_entries */
	{ FIRM,  0x34, 1, BOTH_THREADS, 0x8000 },	/* SSE_input_assist */
	{ FIRM,  0x08, 1, BOTH_THREADS, 0x8000 },	/* packed_SP_uop */
	{ FIRM,  0x0c, 1, BOTH_THREADS, 0x8000 },	/* packed_DP_uop */
	{ FIRM,  0x0a, 1, BOTH_THREADS, 0x8000 },	/* scalar_SP_uop */
	{ FIRM,  0x0e, 1, BOTH_THREADS, 0x8000 },	/* scalar_DP_uop */
	{ FIRM,  0x02, 1, BOTH_THREADS, 0x8000 },	/* 64bit_MMX_uop */
	{ FIRM,  0x1a, 1, BOTH_THREADS, 0x8000 },	/* 128bit_MMX_uop */
	{ FIRM,  0x04, 1, BOTH_THREADS, 0x8000 },	/* x87_FP_uop */
	{ TC,    0x06, 1, 0, 0x0010 },			/* TC_misc */
	{ FSB,   0x13, 6, 0, 0x0001 },			/* global_power_events */
	{ MS,    0x05, 0, 0, 0x0001 },			/* tc_ms_xfer */
	{ MS,    0x09, 0, 0, 0x0007 },			/* uop_queue_writes */
	{ TBPU,  0x05, 2, 0, 0x001e },			/* retired_mispred_branch_type */
	{ TBPU,  0x04, 2, 0, 0x001e },			/* retired_branch_type */
	{ ALF,   0x01, 1, 0, 0x0020 },			/* resource_stall */
	{ DAC,   0x05, 5, BOTH_THREADS, 0x0007 },	/* WC_Buffer */
	{ FSB,   0x16, 3, 0, 0xffff },			/* b2b_cycles */
	{ FSB,   0x08, 3, 0, 0xffff },			/* bnr */
	{ FSB,   0x06, 3, 0, 0xffff },			/* snoop */
	{ FSB,   0x04, 3, 0, 0xffff },			/* response */
	{ CRU23, 0x08, 5, 0, 0x0003 },			/* front_end_event */
	{ CRU23, 0x0c, 5, 0, 0x00ff },			/* execution_event */
	{ CRU23, 0x09, 5, REPLAYS, 0x0003 },		/* replay_event */
	{ CRU01, 0x02, 4, 0, 0x000f },			/* instr_retired */
	{ CRU01, 0x01, 4, 0, 0x0003 },			/* uops_retired */
	{ RAT,   0x02, 2, 0, 0x0006 },			/* uop_type */
	{ CRU23, 0x06, 5, 0, 0x000f },			/* branch_retired */
	{ CRU01, 0x03, 4, 0, 0x0001 },			/* mispred_branch_retired */
	{ CRU23, 0x03, 5, 0, 0x001f },			/* x87_assist */
	{ CRU23, 0x02, 5, 0, 0x0047 },			/* machine_clear */
	{ CRU01, 0x07, 4, PRESCOTT, 0x0003 },		/* instr_completed */
	{ FIRM,  0x2e, 1, BOTH_THREADS | NOT_IN_PERF, 0x0018 }, /* x87_SIMD_moves_uop */
};

/* IA32_PEBS_ENABLE and MSR_PEBS_MATRIX_VERT for each replay metric, from 1. */
static const struct {
	u32 enable, vertical;
} replays[] = {
	{ 0x00001, 0x01 },	/* first-level load misses */
	{ 0x00002, 0x01 },	/* second-level load misses */
	{ 0x00004, 0x01 },	/* DTLB load misses */
	{ 0x00004, 0x02 },	/* DTLB store misses */
	{ 0x00004, 0x03 },	/* both */
	{ 0x18000, 0x10 },	/* mispredicted branches */
	{ 0x00200, 0x01 },	/* MOB load replays */
	{ 0x00400, 0x01 },	/* split loads */
	{ 0x00400, 0x02 },	/* split stores */
};

static const u8 thread_counters[2][COUNTERS / 2] = {
	{ 0, 1, 4, 5, 8, 9, 12, 13, 16 },
	{ 2, 3, 6, 7, 10, 11, 14, 15, 17 },
};
/* clang-format on */

static const struct pctr_model netburst;

static unsigned int counter_of(const struct pctr_pmu *pmu, unsigned int slot)
{
	return pmu->threaded ? thread_counters[pmu->thread][slot] : slot;
}

static unsigned long slots_of(const struct pctr_pmu *pmu,
			      unsigned long counters)
{
	unsigned long slots = 0;
	unsigned int slot;

	for_each_slot(slot, pmu->counters)
		slots |= counters & BIT(counter_of(pmu, slot)) ? BIT(slot) : 0;
	return slots;
}

static u16 mask_of(const struct pctr_event *event)
{
	u16 masks = events[event->code].masks;

	return event->umask ?: is_power_of_2(masks) ? masks : 0;
}

static int check_qualifiers(const struct pctr_pmu *pmu,
			    const struct pctr_event *event,
			    struct pctr_why *why)
{
	const struct netburst_event *known = &events[event->code];
	unsigned int replay = FIELD_GET(PCTR_REPLAY, event->flags);
	u8 model = boot_cpu_data.x86_model;

	if (!(mask_of(event) & known->masks))
		return pctr_refuse(why, -EINVAL,
				   "event %u needs a umask with bits of %#x",
				   event->code, known->masks);
	if ((known->traits & PRESCOTT) && model != 3 && model != 4 &&
	    model != 6)
		return pctr_refuse(why, -EOPNOTSUPP,
				   "only models 3, 4 and 6 have this event");
	if (replay > ARRAY_SIZE(replays))
		return pctr_refuse(why, -ERANGE, "replay is from 1 to %zu",
				   ARRAY_SIZE(replays));
	if (!replay != !(known->traits & REPLAYS))
		return pctr_refuse(
			why, -EINVAL,
			"replay= goes with replay_event, which needs it");
	if (replay && pmu->thread)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"a core has one set of replay registers, which its first thread gets");
	if ((event->flags & PCTR_CASCADE) && pmu->threaded)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"a cascade's other counter is the other hyper-thread's");
	return 0;
}

static int netburst_refine(const struct pctr_pmu *pmu,
			   const struct pctr_event *event,
			   struct pctr_needs *needs, struct pctr_why *why)
{
	const struct netburst_event *known = &events[event->code];
	u32 counters = units[known->unit].counters;
	int err = check_qualifiers(pmu, event, why);

	if (known->traits & FIRST_SIDE_ONLY)
		counters &= ~SECOND_SIDE;
	if (known->traits & SECOND_SIDE_ONLY)
		counters &= SECOND_SIDE;
	/* Counters 16 and 17 have no partner of their own. */
	if (event->flags & PCTR_CASCADE)
		counters &= 0xffff;
	needs->counters = slots_of(pmu, counters);

	/* A thread has one side, so which it is makes no difference. */
	needs->second_side = pmu->threaded ? 0 : SECOND_SIDE;
	needs->shared_parts[0] = BIT(2 * known->unit);
	needs->shared_parts[1] = BIT(2 * known->unit + 1);
	/* Both sides' replay_event depend on the same two registers. */
	if (known->traits & REPLAYS) {
		needs->shared_parts[0] |= needs->shared_parts[1];
		needs->shared_parts[1] = needs->shared_parts[0];
	}

	needs->whole_cpus = (event->flags & PCTR_CASCADE) ||
			    (pmu->threaded && (known->traits & BOTH_THREADS));
	if (event->flags & (PCTR_CASCADE | PCTR_ACTIVE))
		needs->direct_only = "perf would drop cascade and active";
	if (known->traits & NOT_IN_PERF)
		needs->direct_only = "perf has no number for this event";
	return err;
}

/* Perf's config has the event's index where the ESCR has its selector. */
static u64 netburst_config(const struct pctr_event *event)
{
	static const u8 active[] = { [PCTR_ACTIVE_NONE] = 0,
				     [PCTR_ACTIVE_SINGLE] = 1,
				     [PCTR_ACTIVE_BOTH] = 2,
				     [PCTR_ACTIVE_ANY] = 3 };
	u32 flags = event->flags, tag = FIELD_GET(PCTR_TAG, flags);
	bool compare = event->cmask ||
		       (flags & (PCTR_COMPARE | PCTR_EDGE | PCTR_INV));
	u32 escr = FIELD_PREP(ESCR_EVENT, event->code) |
		   FIELD_PREP(ESCR_MASK, mask_of(event)) |
		   FIELD_PREP(ESCR_TAG, tag) | (tag ? ESCR_TAG_ENABLE : 0);
	u32 cccr =
		FIELD_PREP(CCCR_ACTIVE, active[FIELD_GET(PCTR_ACTIVE, flags)]) |
		FIELD_PREP(CCCR_THRESHOLD, event->cmask) |
		(compare ? CCCR_COMPARE : 0) |
		(flags & PCTR_INV ? CCCR_COMPLEMENT : 0) |
		(flags & PCTR_EDGE ? CCCR_EDGE : 0) |
		FIELD_PREP(SELECT_REPLAY, FIELD_GET(PCTR_REPLAY, flags));

	return (u64)escr << 32 | cccr;
}

static void netburst_bind(const struct pctr_pmu *pmu,
			  const struct pctr_event *event, struct pctr_reg *reg)
{
	const struct netburst_event *known = &events[event->code];
	u32 modes = (event->flags & PCTR_USR ? ESCR_T0_USR : 0) |
		    (event->flags & PCTR_OS ? ESCR_T0_OS : 0);
	u64 config = netburst_config(event);
	u32 escr = (config >> 32 & ~ESCR_EVENT) |
		   FIELD_PREP(ESCR_EVENT, known->event_select) |
		   modes >> (pmu->thread ? ESCR_T1_SHIFT : 0);
	u32 cccr = config | FIELD_PREP(CCCR_ESCR, known->escr_select) |
		   FIELD_PREP(SELECT_UNIT, known->unit) |
		   (event->flags & PCTR_CASCADE ? CCCR_CASCADE : CCCR_ENABLE) |
		   (event->period ? pmu->interrupt_bit : 0);

	reg->select = (u64)escr << 32 | cccr;
	reg->rdpmc = counter_of(pmu, reg->slot);
	reg->counter_msr = MSR_P4_BPU_PERFCTR0 + reg->rdpmc;
	reg->second_msr = reg->counter_msr;
}

static u32 cccr_msr(const struct pctr_reg *reg)
{
	return MSR_P4_BPU_CCCR0 + reg->rdpmc;
}

static u32 escr_msr(const struct pctr_reg *reg, u64 select)
{
	return units[FIELD_GET(SELECT_UNIT, select)].escr +
	       (SECOND_SIDE >> reg->rdpmc & 1);
}

static void write_replay(u64 select, bool on)
{
	unsigned int replay = FIELD_GET(SELECT_REPLAY, select);

	if (!replay)
		return;
	wrmsrq(MSR_IA32_PEBS_ENABLE,
	       on ? replays[replay - 1].enable | PEBS_UOP_TAG : 0);
	wrmsrq(MSR_P4_PEBS_MATRIX_VERT, on ? replays[replay - 1].vertical : 0);
}

/* An ESCR that was left on would go on tagging uops for other counters. */
static void netburst_write(struct pctr_claim *claim, struct pctr_reg *reg)
{
	u64 select = READ_ONCE(reg->select);

	if (!select) {
		WRITE_ONCE(claim->cascading[reg->slot], NULL);
		wrmsrq(cccr_msr(reg), 0);
		wrmsrq(escr_msr(reg, reg->written), 0);
		write_replay(reg->written, false);
		return;
	}
	reg->written = select & SELECT_OURS;
	write_replay(select, true);
	wrmsrq(escr_msr(reg, select), select >> 32);
	if (select & CCCR_CASCADE)
		WRITE_ONCE(claim->cascading[reg->slot], reg);
	/* An NMI may find the partner overflowed in between. */
	for (bool cascaded = !reg->cascaded;
	     cascaded != READ_ONCE(reg->cascaded);) {
		cascaded = !cascaded;
		wrmsrq(cccr_msr(reg), ((u32)select & ~SELECT_OURS) |
					      (cascaded ? CCCR_ENABLE : 0));
	}
}

static int netburst_read(const struct pctr_claim *claim,
			 const struct pctr_reg *reg, u64 *select)
{
	u64 ours = READ_ONCE(reg->select), cccr, escr;

	if (rdmsrq_safe(cccr_msr(reg), &cccr) ||
	    rdmsrq_safe(escr_msr(reg, ours), &escr))
		return -EIO;
	cccr &= cccr & CCCR_CASCADE ? ~(CCCR_OVERFLOW | CCCR_ENABLE) :
				      ~CCCR_OVERFLOW;
	*select = cccr & (CCCR_ENABLE | CCCR_CASCADE) ?
			  escr << 32 | cccr | (ours & SELECT_OURS) :
			  0;
	return 0;
}

/*
 * A cascade lasts only while the partner's flag is set, so the second counter
 * is enabled for good before that is cleared. An overflow may go unflagged.
 */
static void netburst_clear_overflows(struct pctr_claim *claim,
				     unsigned long slots)
{
	unsigned int slot;
	u64 cccr;

	for_each_slot(slot, slots) {
		unsigned int counter = counter_of(claim->pmu, slot);
		struct pctr_reg *waiting =
			counter < 16 ?
				READ_ONCE(claim->cascading[counter ^ 2]) :
				NULL;

		if (waiting && !waiting->cascaded &&
		    pctr_hw_read(counter) <= claim->pmu->mask >> 1) {
			WRITE_ONCE(waiting->cascaded, true);
			netburst_write(claim, waiting);
		}
		rdmsrq(MSR_P4_BPU_CCCR0 + counter, cccr);
		if (cccr & CCCR_OVERFLOW)
			wrmsrq(MSR_P4_BPU_CCCR0 + counter,
			       cccr & ~CCCR_OVERFLOW);
	}
}

const struct pctr_family pctr_netburst_family = {
	.refine = netburst_refine,
	/* Cycles: the event that ctr0 counts on either thread. */
	.test_event = { .code = 24, .flags = PCTR_OS },
	.test_slots = 0x1,
	.raw_config = netburst_config,
	.bind = netburst_bind,
	.write = netburst_write,
	.read = netburst_read,
	.clear_overflows = netburst_clear_overflows,
};

/* By the hardware, since a sibling that is offline now may come online later. */
static void find_thread(struct pctr_pmu *pmu)
{
	unsigned int ebx = cpuid_ebx(1), logical = ebx >> 16 & 0xff, cores = 1;

	if (boot_cpu_data.cpuid_level >= 4 && (cpuid_eax(4) & 0x1f))
		cores = (cpuid_eax(4) >> 26) + 1;
	pmu->threaded = boot_cpu_has(X86_FEATURE_HT) && logical > cores;
	pmu->thread = pmu->threaded && (ebx >> 24 & 1);
}

void pctr_netburst_discover(struct pctr_pmu *pmu)
{
	u64 value;

	if (rdmsrq_safe(MSR_IA32_MISC_ENABLE, &value) ||
	    !(value & MSR_IA32_MISC_ENABLE_EMON))
		return;
	find_thread(pmu);
	pmu->family = &pctr_netburst_family;
	pmu->model = &netburst;
	pmu->name = "netburst";
	/* Since Linux 6.1, p4_pmu_set_period() loads the period before. */
	pmu->direct_only = "perf miscounts on NetBurst";
	pmu->counters =
		GENMASK((pmu->threaded ? COUNTERS / 2 : COUNTERS) - 1, 0);
	pmu->withheld = slots_of(pmu, BIT(BROKEN_COUNTER));
	pmu->width = 40;
	/* It must not overflow between the two writes that load it. */
	pmu->min_period = 3000;
	pmu->max_code = ARRAY_SIZE(events) - 1;
	pmu->max_umask = U16_MAX;
	pmu->max_cmask = FIELD_MAX(CCCR_THRESHOLD);
	pmu->qualifiers |= PCTR_NETBURST_FLAGS;
	pmu->interrupt_bit = CCCR_T0_INTERRUPT << pmu->thread;
	pmu->masks_lvt = true;
	pmu->cannot_idle = true;
	/* The CCCRs lie outside the kernel's bitmap; the counters keep perf out. */
	pmu->select_msr = MSR_P4_BPU_CCCR0;
	pmu->counter_msr = MSR_P4_BPU_PERFCTR0;
	pmu->reserved = GENMASK(COUNTERS - 1, 0);
}
