// SPDX-License-Identifier: GPL-2.0
/* How the model reaches QEMU's APIC and clock from inside an instruction. */
#include "pmu.h"
#include "hw/i386/apic.h"
#include "hw/i386/apic_internal.h"
#include "qemu/main-loop.h"

/* Devices need the big lock, and -icount aborts outside an I/O instruction. */
struct device_access pmu_begin_device_access(void)
{
	struct device_access before = { qemu_mutex_iothread_locked() };

	if (!before.locked)
		qemu_mutex_lock_iothread();
	if (current_cpu) {
		before.can_do_io = current_cpu->can_do_io;
		current_cpu->can_do_io = true;
	}
	return before;
}

void pmu_end_device_access(struct device_access before)
{
	if (current_cpu)
		current_cpu->can_do_io = before.can_do_io;
	if (!before.locked)
		qemu_mutex_unlock_iothread();
}

static APICCommonState *apic_of(struct pmu *pmu)
{
	return APIC_COMMON(env_archcpu(pmu->env)->apic_state);
}

uint32_t *pmu_lvt(struct pmu *pmu, int entry)
{
	return &apic_of(pmu)->lvt[entry];
}

/* An interrupt that meets a masked entry is lost. */
void pmu_interrupt(struct pmu *pmu, uint32_t lvt)
{
	struct device_access access;

	if (lvt & APIC_LVT_MASKED)
		return;
	access = pmu_begin_device_access();
	switch (lvt >> 8 & 7) {
	case APIC_DM_NMI:
		cpu_interrupt(env_cpu(pmu->env), CPU_INTERRUPT_NMI);
		break;
	case APIC_DM_FIXED:
		apic_deliver_irq(apic_of(pmu)->id, 0, APIC_DM_FIXED, lvt & 0xff,
				 APIC_TRIGGER_EDGE);
		break;
	}
	pmu_end_device_access(access);
}
