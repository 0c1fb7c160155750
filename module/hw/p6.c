// SPDX-License-Identifier: GPL-2.0
/*
 * Pentium Pro to Pentium M. The first selector's enable bit is that of both
 * counters, so it stays on, and a counter stops by counting in no mode.
 */
#include "hw/family.h"

#define SELECT_MODES (PCTR_U | PCTR_K)
#define PENTIUM_PRO 1

static const struct pctr_rule p6_rules[] = { ON(0x10, 0x1),
					     ON_RANGE(0x11, 0x13, 0x2),
					     ON(0x14, 0x1),
					     ON(0xc1, 0x1),
					     {} };

static const struct pctr_model p6 = { p6_rules };

static void p6_bind(const struct pctr_pmu *pmu, const struct pctr_event *event,
		    struct pctr_reg *reg)
{
	pctr_selector_bind(pmu, event, reg);
	/* The second counter depends on both selectors. */
	reg->check_msr = 0;
}

/* The test of the PMU has set the enable bit before anything else runs. */
static void p6_write(struct pctr_claim *claim, struct pctr_reg *reg)
{
	u64 select = READ_ONCE(reg->select);

	claim->control[reg->slot] = !!select;
	wrmsrq(MSR_P6_EVNTSEL0 + reg->slot,
	       reg->slot ? select & ~PCTR_EN : select | PCTR_EN);
}

static int p6_read(const struct pctr_claim *claim, const struct pctr_reg *reg,
		   u64 *select)
{
	u64 first;

	if (rdmsrq_safe(MSR_P6_EVNTSEL0, &first) ||
	    rdmsrq_safe(MSR_P6_EVNTSEL0 + reg->slot, select))
		return -EIO;
	if ((first & PCTR_EN) &&
	    (claim->control[reg->slot] || (*select & SELECT_MODES)))
		*select |= PCTR_EN;
	else
		*select = 0;
	return 0;
}

static void p6_finish(struct pctr_claim *claim)
{
	if (claim->usable == claim->pmu->counters)
		wrmsrq(MSR_P6_EVNTSEL0, 0);
}

const struct pctr_family pctr_p6_family = {
	SELECTOR_FAMILY, .bind = p6_bind,     .write = p6_write,
	.read = p6_read, .finish = p6_finish,
};

void pctr_p6_discover(struct pctr_pmu *pmu)
{
	u64 select;

	if (rdmsrq_safe(MSR_P6_EVNTSEL0, &select))
		return;
	pmu->family = &pctr_p6_family;
	pmu->model = &p6;
	pmu->name = "p6";
	pmu->counters = 0x3;
	pmu->width = 40;
	/* A write takes 32 bits and extends the sign. */
	pmu->max_period = S32_MAX;
	pmu->select_msr = MSR_P6_EVNTSEL0;
	pmu->counter_msr = MSR_P6_PERFCTR0;
	/* The Pentium M does; unmasking does the others no harm. */
	pmu->masks_lvt = true;
	/* Erratum 26: rdpmc in user mode can hang the early Pentium Pro. */
	pmu->no_user_rdpmc = boot_cpu_data.x86_model == PENTIUM_PRO &&
			     boot_cpu_data.x86_stepping < 9;
}
