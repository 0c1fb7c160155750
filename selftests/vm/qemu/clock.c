// SPDX-License-Identifier: GPL-2.0
/*
 * The APIC's TSC-deadline timer, on a TSC that counts nanoseconds. With it
 * Linux need not measure the APIC's clock, which a busy host can spoil.
 */
#include "pmu.h"
#include "hw/i386/apic_internal.h"
#include "qemu/timer.h"

#define LVT_TIMER_MODE (3 << 17)
#define LVT_TSC_DEADLINE (2 << 17)

static bool in_deadline_mode(struct pmu *pmu)
{
	return (*pmu_lvt(pmu, APIC_LVT_TIMER) & LVT_TIMER_MODE) ==
	       LVT_TSC_DEADLINE;
}

static void expire(void *opaque)
{
	struct pmu *pmu = opaque;

	pmu->tsc_deadline = 0;
	if (in_deadline_mode(pmu))
		pmu_interrupt(pmu, *pmu_lvt(pmu, APIC_LVT_TIMER));
}

void pmu_clock_reset(struct pmu *pmu)
{
	if (!pmu->timer)
		pmu->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, expire, pmu);
	timer_del(pmu->timer);
}

enum access pmu_clock_msr(struct pmu *pmu, uint32_t msr, bool write,
			  uint64_t *value)
{
	struct device_access access;

	if (msr != MSR_IA32_TSCDEADLINE)
		return NOT_PMU;
	if (!write) {
		*value = pmu->tsc_deadline;
		return DONE;
	}
	access = pmu_begin_device_access();
	pmu->tsc_deadline = in_deadline_mode(pmu) ? *value : 0;
	if (pmu->tsc_deadline)
		timer_mod(pmu->timer, MIN(pmu->tsc_deadline, INT64_MAX));
	else
		timer_del(pmu->timer);
	pmu_end_device_access(access);
	return DONE;
}
