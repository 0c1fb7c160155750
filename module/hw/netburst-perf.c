// SPDX-License-Identifier: GPL-2.0
/*
 * Perf writes a NetBurst counter twice, for erratum N15. Since Linux 6.1 the
 * second write of p4_pmu_set_period() has the period before the one that perf
 * accounts for, which makes its counts and so the shared driver's wrong. This
 * watches for two writes that differ, and repeats the first.
 *
 * Perf makes both with interrupts off, and an NMI leaves a counter alone
 * meanwhile. The direct driver's loads are not traced.
 */
#include <linux/percpu.h>
#include <asm/msr-trace.h>

#include "hw/family.h"

/* By counter, a write whose twin is still to come, or 0; perf never loads 0. */
static DEFINE_PER_CPU(u64[PCTR_NETBURST_COUNTERS], first_writes);

static void on_write_msr(void *unused, u32 msr, u64 value, int failed)
{
	u32 counter = msr - MSR_P4_BPU_PERFCTR0, cccr = msr - MSR_P4_BPU_CCCR0;
	u64 first;

	/* No pair spans one of these, so a lone write cannot put them out of step. */
	if (cccr < PCTR_NETBURST_COUNTERS)
		this_cpu_write(first_writes[cccr], 0);
	if (counter >= PCTR_NETBURST_COUNTERS)
		return;

	first = this_cpu_read(first_writes[counter]);
	this_cpu_write(first_writes[counter], first ? 0 : value);
	if (first && first != value)
		native_wrmsrq(msr, first);
}

/* This takes the hotplug lock, so it cannot wait until a driver is chosen. */
int pctr_hw_mend_perf(void)
{
	if (pctr_family != &pctr_netburst_family)
		return 0;
	return register_trace_write_msr(on_write_msr, NULL);
}

void pctr_hw_unmend_perf(void)
{
	if (pctr_family != &pctr_netburst_family)
		return;
	unregister_trace_write_msr(on_write_msr, NULL);
	tracepoint_synchronize_unregister();
}
