// SPDX-License-Identifier: GPL-2.0
/*
 * Top-down events. One pipeline of some width stands behind every vendor's
 * events, so that their formulas give shares that add up to all the slots.
 */
#include "pmu.h"

#define SELECT_MATCHED (0xffffULL | SELECT_QUALIFIERS | 0xfULL << 32)
#define CMASK(n) ((uint64_t)(n) << 24)

/* The first eight are in the order of IA32_PERF_METRICS. */
enum quantity {
	RETIRING,
	BAD_SPECULATION_UNDROPPED,
	FRONTEND_AND_DROPPED,
	BACKEND,
	HEAVY,
	MISPREDICTS,
	LATENCY_AND_DROPPED,
	MEMORY,

	SLOTS,
	BAD_SPECULATION,
	CLEARS,
	FRONTEND,
	LATENCY,
	BANDWIDTH,
	CORE,
	DROPPED,
	ISSUED,
	DISPATCHED,
	FUSED,
	CLEAR_COUNT,
	NOTHING,

	CYCLES,
	REF_CYCLES,
	RECOVERY_CYCLES,
	STARVED_CYCLES,
	STARVED_AND_DROPPED_CYCLES,
	STALL_CYCLES,
	MEMORY_STALL_CYCLES,
	LOAD_STALL_CYCLES,
	STORE_STALL_CYCLES,
	ONE_PORT_CYCLES,
	TWO_PORT_CYCLES,
};

/*
 * RETIRING, BAD_SPECULATION, FRONTEND and BACKEND add up to SLOTS. Golden Cove
 * books DROPPED slots to the front end, and its formulas move them back.
 */
static struct rate rate_of(enum quantity quantity, uint64_t width)
{
	const struct rate rates[] = {
		[SLOTS] = { 512 * width, 256 * width },

		[RETIRING] = { 320, 0 },
		[HEAVY] = { 96, 0 },
		[FUSED] = { 32, 0 },

		[BAD_SPECULATION] = { 0, 72 * width },
		[BAD_SPECULATION_UNDROPPED] = { 0, 70 * width },
		[MISPREDICTS] = { 0, 64 * width },
		[CLEARS] = { 0, 8 * width },
		[CLEAR_COUNT] = { 0, 2 },
		[DROPPED] = { 0, 2 * width },
		[RECOVERY_CYCLES] = { 0, 48 },
		[ISSUED] = { 320, 24 * width },
		[DISPATCHED] = { 320, 72 * width },

		[FRONTEND] = { 80 * width, 96 * width },
		[FRONTEND_AND_DROPPED] = { 80 * width, 98 * width },
		[LATENCY] = { 48 * width, 64 * width },
		[LATENCY_AND_DROPPED] = { 48 * width, 66 * width },
		[BANDWIDTH] = { 32 * width, 32 * width },
		[STARVED_CYCLES] = { 48, 64 },
		[STARVED_AND_DROPPED_CYCLES] = { 48, 66 },

		[BACKEND] = { 432 * width - 320, 88 * width },
		[MEMORY] = { 324 * width - 240, 66 * width },
		[CORE] = { 108 * width - 80, 22 * width },
		[STALL_CYCLES] = { 256, 64 },
		[MEMORY_STALL_CYCLES] = { 224, 56 },
		[LOAD_STALL_CYCLES] = { 192, 48 },
		[STORE_STALL_CYCLES] = { 16, 4 },
		[ONE_PORT_CYCLES] = { 48, 12 },
		[TWO_PORT_CYCLES] = { 64, 16 },

		[CYCLES] = RATE_CYCLES,
		[REF_CYCLES] = RATE_REF_CYCLES,
		[NOTHING] = RATE_NOTHING,
	};

	return rates[quantity];
}

struct pipeline {
	unsigned int width;
	struct {
		uint64_t select;
		enum quantity quantity;
		bool counter_0_only;
	} events[20];
};

/* clang-format off */
const struct pipeline pmu_skylake = { 4, {
	{ 0x02c2, RETIRING },			/* uops_retired.retire_slots */
	{ 0x04c2, FUSED },			/* uops_retired.macro_fused */
	{ 0x010e, ISSUED },			/* uops_issued.any */
	{ 0x010d, RECOVERY_CYCLES },		/* int_misc.recovery_cycles */
	{ 0x01c3 | CMASK(1) | SELECT_EDGE, CLEAR_COUNT }, /* machine_clears.count */
	{ 0x019c, FRONTEND },			/* idq_uops_not_delivered.core */
	{ 0x019c | CMASK(4), STARVED_CYCLES },
	{ 0x04a3 | CMASK(4), STALL_CYCLES },	/* cycle_activity.stalls_total */
	{ 0x14a3 | CMASK(20), MEMORY_STALL_CYCLES },
	{ 0x02a6, ONE_PORT_CYCLES },		/* exe_activity.1_ports_util */
	{ 0x04a6, TWO_PORT_CYCLES },
	{ 0x40a6, STORE_STALL_CYCLES },
	{ 0x023c, REF_CYCLES },			/* cpu_clk_unhalted.one_thread_active */
} };

const struct pipeline pmu_golden_cove = { 6, {
	{ 0x01a4, SLOTS },			/* topdown.slots_p */
	{ 0x02a4, BACKEND },
	{ 0x04a4, BAD_SPECULATION, true },
	{ 0x08a4, MISPREDICTS, true },
	{ 0x10a4, MEMORY },
	{ 0x02c2, RETIRING },			/* uops_retired.slots */
	{ 0x01c2, HEAVY },
	{ 0x01ae, ISSUED },			/* uops_issued.any */
	{ 0x01ad, RECOVERY_CYCLES },		/* int_misc.recovery_cycles */
	{ 0x10ad, DROPPED },			/* int_misc.uop_dropping */
	{ 0x01c3 | CMASK(1) | SELECT_EDGE, CLEAR_COUNT }, /* machine_clears.count */
	{ 0x019c, FRONTEND_AND_DROPPED },	/* idq_bubbles.core */
	{ 0x019c | CMASK(6), STARVED_AND_DROPPED_CYCLES },
	{ 0x02ec, CYCLES },			/* cpu_clk_unhalted.distributed */
} };

const struct pipeline pmu_gracemont = { 5, {
	{ 0x00c2, RETIRING },			/* topdown_retiring.all */
	{ 0x01c2, HEAVY },			/* uops_retired.ms */
	{ 0x0073, BAD_SPECULATION },		/* topdown_bad_speculation.all */
	{ 0x0473, MISPREDICTS },
	{ 0x0373, CLEARS },
	{ 0x0071, FRONTEND },			/* topdown_fe_bound.all */
	{ 0x7271, LATENCY },
	{ 0x8d71, BANDWIDTH },
	{ 0x0074, BACKEND },			/* topdown_be_bound.all */
	{ 0x0174, CORE },			/* .alloc_restrictions */
} };

const struct pipeline pmu_zen5 = { 8, {
	{ 0x00c1, RETIRING },			/* ex_ret_ops */
	{ 0x1000000c2, HEAVY },			/* ex_ret_ucode_ops */
	{ 0x07aa, DISPATCHED },			/* de_src_op_disp.all */
	{ 0x019f, CLEAR_COUNT },		/* bp_redirects.resync */
	{ 0x1000001a0, FRONTEND },		/* de_no_dispatch_per_slot.* */
	{ 0x1000001a0 | CMASK(8), STARVED_CYCLES },
	{ 0x100001ea0, BACKEND },
	{ 0x1000060a0, NOTHING },		/* .smt_contention */
	{ 0x02d6, STALL_CYCLES },		/* ex_no_retire.not_complete */
	{ 0xa2d6, LOAD_STALL_CYCLES },		/* .load_not_complete */
} };
/* clang-format on */

/* Returns whether @select names a top-down event, qualifiers and all. */
bool pmu_topdown_rate(const struct pmu *pmu, int index, uint64_t select,
		      struct rate *rate)
{
	const struct pipeline *pipeline = pmu->chip->pipeline;

	for (int i = 0; pipeline && pipeline->events[i].select; i++) {
		if (pipeline->events[i].select != (select & SELECT_MATCHED))
			continue;
		*rate = pipeline->events[i].counter_0_only && index ?
				RATE_NOTHING :
				rate_of(pipeline->events[i].quantity,
					pipeline->width);
		return true;
	}
	return false;
}

/* IA32_PERF_METRICS gathers while the slots counter runs, in the same modes. */
void pmu_metrics_decode(struct pmu *pmu)
{
	const struct rate *slots = pmu->counter[PMU_SLOTS].rate;
	bool enabled = pmu->global_control & GLOBAL_METRICS;

	for (int i = 0; i < PMU_METRICS; i++)
		for (int mode = 0; mode < PMU_MODES; mode++)
			pmu->metric[i].rate[mode] =
				enabled && slots[mode].instructions ?
					rate_of(i, pmu->chip->pipeline->width) :
					RATE_NOTHING;
}

/* Each byte is a share of the slots, in 255ths. The first four make a whole. */
uint64_t pmu_metrics_read(const struct pmu *pmu)
{
	uint64_t slots = *pmu->counter[PMU_SLOTS].value, value = 0, left = 255;

	for (int i = 0; slots && i < PMU_METRICS; i++) {
		uint64_t share =
			(pmu->metric[i].value * 255 + slots / 2) / slots;

		if (i == BACKEND && share)
			share = left;
		share = MIN(share, i <= BACKEND ? left : 255);
		left -= i <= BACKEND ? share : 0;
		value |= share << 8 * i;
	}
	return value;
}

void pmu_metrics_write(struct pmu *pmu, uint64_t value)
{
	for (int i = 0; i < PMU_METRICS; i++)
		pmu->metric[i].value = *pmu->counter[PMU_SLOTS].value *
				       (value >> 8 * i & 0xff) / 255;
}
