/* SPDX-License-Identifier: GPL-2.0 */
/* The part of the PMU model that hooks.patch calls from QEMU. */
#ifndef PMU_HOOKS_H
#define PMU_HOOKS_H

enum pmu_mode { PMU_KERNEL, PMU_USER, PMU_MODES };

/* Translated code keeps these; every counter is derived from them. */
struct pmu_tally {
	uint64_t instructions;
	uint64_t branches;
};

struct pmu_hooks {
	struct pmu_tally tally[PMU_MODES];
	/* No overflow is due before a mode has run this many instructions. */
	uint64_t deadline[PMU_MODES];
	/* With @precise, the deadlines hold to the instruction, and this is the last one. */
	uint64_t ip, next_ip;
	bool precise; /* the chip has PEBS or IBS, and its interrupts skid */
	char *chip;
	struct pmu *state;
};

void pmu_reset(CPUArchState *env);
void pmu_cpuid(CPUArchState *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx,
	       uint32_t *edx);
bool pmu_msr(CPUArchState *env, bool write, uintptr_t retaddr);
void pmu_rdpmc(CPUArchState *env, uintptr_t retaddr);
void pmu_lvt_written(CPUArchState *env);
uint32_t *pmu_extended_lvt(CPUArchState *env, int entry);
void pmu_guest_entered_or_left(CPUArchState *env);

#endif
