// SPDX-License-Identifier: GPL-2.0
/*
 * The Pentium: two counters, and one control register with a half for each.
 * An overflow only drives a pin, so it cannot sample.
 */
#include <asm/cpufeature.h>

#include "hw/family.h"

#define MSR_CESR 0x11
#define MSR_CTR0 0x12
#define HALF_BITS 16
/* Not the hardware's: it tells a selector of neither mode from a stopped one. */
#define SELECTED BIT(HALF_BITS)
#define LAST_EVENT 0x29
#define LAST_MMX_EVENT 0x3b

static const struct pctr_rule p5_rules[] = { ON_RANGE(0x10, 0x11, 0),
					     ON_RANGE(0x20, 0x21, 0),
					     {} };
static const struct pctr_model p5 = { p5_rules };

static void p5_bind(const struct pctr_pmu *pmu, const struct pctr_event *event,
		    struct pctr_reg *reg)
{
	reg->select = SELECTED | pctr_p5_config(event) |
		      pctr_selector_modes(true, event->flags);
	reg->counter_msr = MSR_CTR0 + reg->slot;
	reg->rdpmc = pmu->no_user_rdpmc ? PCTR_READ_BY_MSR | reg->counter_msr :
					  reg->slot;
}

/* No NMI writes it, so the other half can simply be read and kept. */
static void p5_write(struct pctr_claim *claim, struct pctr_reg *reg)
{
	unsigned int shift = reg->slot * HALF_BITS;
	u64 control;

	claim->control[reg->slot] = !!reg->select;
	rdmsrq(MSR_CESR, control);
	wrmsrq(MSR_CESR, (control & ~(0xffffULL << shift)) |
				 (reg->select & 0xffff) << shift);
}

static int p5_read(const struct pctr_claim *claim, const struct pctr_reg *reg,
		   u64 *select)
{
	u64 control;

	if (rdmsrq_safe(MSR_CESR, &control))
		return -EIO;
	control = control >> reg->slot * HALF_BITS & 0xffff;
	*select = claim->control[reg->slot] || (control & (P5CTR_U | P5CTR_K)) ?
			  SELECTED | control :
			  0;
	return 0;
}

const struct pctr_family pctr_p5_family = {
	.test_event = { .code = 0x16, .flags = PCTR_OS },
	.test_slots = PCTR_GENERAL_MASK,
	.raw_config = pctr_p5_config,
	.bind = p5_bind,
	.write = p5_write,
	.read = p5_read,
};

void pctr_p5_discover(struct pctr_pmu *pmu)
{
	bool mmx = boot_cpu_has(X86_FEATURE_MMX);
	u64 control;

	/* Quark is of family 5 too, and has no counters. */
	if (!IS_ENABLED(CONFIG_X86_32) || !boot_cpu_has(X86_FEATURE_MSR) ||
	    boot_cpu_data.x86_model > 8 || rdmsrq_safe(MSR_CESR, &control))
		return;

	pmu->family = &pctr_p5_family;
	pmu->model = &p5;
	pmu->name = "p5";
	pmu->direct_only = "perf has no driver for the Pentium";
	pmu->counters = 0x3;
	pmu->width = 40;
	pmu->limits.code = mmx ? LAST_MMX_EVENT : LAST_EVENT;
	pmu->interrupt_bit = 0;
	pmu->no_user_rdpmc = !mmx;
	pmu->select_msr = MSR_CESR;
	pmu->counter_msr = MSR_CTR0;
	/* The kernel's bitmap has one bit for all of this family's registers. */
	pmu->reserved = 0x1;
}
