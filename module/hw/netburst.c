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

/*
 * A reg's select is ESCR << 32 | CCCR, as perf's config is. The CCCR's low bits
 * are reserved, so they hold the replay metric, as there, and the unit.
 */
#define SELECT_UNIT GENMASK(7, 4)
#define SELECT_OURS (CCCR_REPLAY | SELECT_UNIT)

#define PEBS_UOP_TAG BIT(24)

#define BPU_COUNTERS 0x0000f
#define MS_COUNTERS 0x000f0
#define FLAME_COUNTERS 0x00f00
#define IQ_COUNTERS 0x3f000

/* clang-format off */
static const struct {
	u16 escr; /* the first side's; the second's follows it */
	u32 counters;
} units[NB_UNITS] = {
	[NB_BPU] = { MSR_P4_BPU_ESCR0, BPU_COUNTERS },
	[NB_BSU] = { MSR_P4_BSU_ESCR0, BPU_COUNTERS },
	[NB_FSB] = { MSR_P4_FSB_ESCR0, BPU_COUNTERS },
	[NB_ITLB] = { MSR_P4_ITLB_ESCR0, BPU_COUNTERS },
	[NB_MOB] = { MSR_P4_MOB_ESCR0, BPU_COUNTERS },
	[NB_PMH] = { MSR_P4_PMH_ESCR0, BPU_COUNTERS },
	[NB_MS] = { MSR_P4_MS_ESCR0, MS_COUNTERS },
	[NB_TBPU] = { MSR_P4_TBPU_ESCR0, MS_COUNTERS },
	[NB_TC] = { MSR_P4_TC_ESCR0, MS_COUNTERS },
	[NB_DAC] = { MSR_P4_DAC_ESCR0, FLAME_COUNTERS },
	[NB_FIRM] = { MSR_P4_FIRM_ESCR0, FLAME_COUNTERS },
	[NB_SAAT] = { MSR_P4_SAAT_ESCR0, FLAME_COUNTERS },
	[NB_ALF] = { MSR_P4_ALF_ESCR0, IQ_COUNTERS },
	[NB_CRU01] = { MSR_P4_CRU_ESCR0, IQ_COUNTERS },
	[NB_CRU23] = { MSR_P4_CRU_ESCR2, IQ_COUNTERS },
	[NB_RAT] = { MSR_P4_RAT_ESCR0, IQ_COUNTERS },
};

/* IA32_PEBS_ENABLE and MSR_PEBS_MATRIX_VERT for each replay metric, from 1. */
static const struct {
	u32 enable, vertical;
} replays[PCTR_NETBURST_REPLAYS] = {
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

static int check_qualifiers(const struct pctr_pmu *pmu,
			    const struct pctr_event *event,
			    struct pctr_why *why)
{
	const struct pctr_netburst_event *known =
		&pctr_netburst_events[event->code];
	unsigned int replay = FIELD_GET(PCTR_REPLAY, event->flags);
	u8 model = boot_cpu_data.x86_model;

	if (!(pctr_netburst_mask(event) & known->masks))
		return pctr_refuse(why, -EINVAL,
				   "event %u needs a umask with bits of %#x",
				   event->code, known->masks);
	if ((known->traits & NB_PRESCOTT) && model != 3 && model != 4 &&
	    model != 6)
		return pctr_refuse(why, -EOPNOTSUPP,
				   "only models 3, 4 and 6 have this event");
	if (replay > ARRAY_SIZE(replays))
		return pctr_refuse(why, -ERANGE, "replay is from 1 to %zu",
				   ARRAY_SIZE(replays));
	if (!replay != !(known->traits & NB_REPLAYS))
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
	const struct pctr_netburst_event *known =
		&pctr_netburst_events[event->code];
	u32 counters = units[known->unit].counters;
	int err = check_qualifiers(pmu, event, why);

	if (known->traits & NB_FIRST_SIDE_ONLY)
		counters &= ~SECOND_SIDE;
	if (known->traits & NB_SECOND_SIDE_ONLY)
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
	if (known->traits & NB_REPLAYS) {
		needs->shared_parts[0] |= needs->shared_parts[1];
		needs->shared_parts[1] = needs->shared_parts[0];
	}

	needs->whole_cpus =
		(event->flags & PCTR_CASCADE) ||
		(pmu->threaded && (known->traits & NB_BOTH_THREADS));
	return err;
}

static void netburst_bind(const struct pctr_pmu *pmu,
			  const struct pctr_event *event, struct pctr_reg *reg)
{
	reg->select = pctr_netburst_registers(event, pmu->thread) |
		      FIELD_PREP(SELECT_UNIT,
				 pctr_netburst_events[event->code].unit) |
		      pctr_if(!(event->flags & PCTR_CASCADE), CCCR_ENABLE);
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
	unsigned int replay = FIELD_GET(CCCR_REPLAY, select);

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
	.raw_config = pctr_netburst_config,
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
	pmu->interrupt_bit = CCCR_INTERRUPT << pmu->thread;
	pmu->masks_lvt = true;
	pmu->cannot_idle = true;
	/* The CCCRs lie outside the kernel's bitmap; the counters keep perf out. */
	pmu->select_msr = MSR_P4_BPU_CCCR0;
	pmu->counter_msr = MSR_P4_BPU_PERFCTR0;
	pmu->reserved = GENMASK(COUNTERS - 1, 0);
}
