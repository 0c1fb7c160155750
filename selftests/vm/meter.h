/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the test machine offers its guests, through two spare CPUID leaves:
 * a meter that nothing can program, and hardware faults on demand.
 */
#ifndef PCTR_VM_METER_H
#define PCTR_VM_METER_H

/* ECX picks a gauge of the calling CPU. EDX:EAX is its value, EBX the leaf. */
#define METER_LEAF 0x4d455452

enum meter_gauge {
	METER_INSTRUCTIONS,
	METER_USER_INSTRUCTIONS,
	METER_PMU_OPERATIONS, /* rdmsr, wrmsr, rdpmc and LVTPC writes */
	METER_OVERFLOWS, /* those of counters that asked for an interrupt */
	METER_REFUSED_MSRS, /* PMU accesses that raised #GP */
	METER_RAISED_AT, /* with PEBS or IBS: the address of the latest sample's cause */
	/* These two are of all CPUs together. */
	METER_MACHINE_INSTRUCTIONS,
	METER_MACHINE_PMU_OPERATIONS,
	METER_GAUGES
};

/* ECX picks a fault, EBX is its argument. */
#define FAULT_LEAF 0x4641554c

enum machine_fault {
	/* Machine-wide, until called with 0. */
	FAULT_LATE_NMI, /* overflow interrupts come EBX instructions late */
	FAULT_FROZEN, /* registers hold their values but nothing counts */
	FAULT_READS_ZERO, /* registers ignore writes and read 0 */
	/* Once, on the calling CPU. */
	FAULT_FOREIGN_NMI, /* an NMI that no counter raised */
	FAULT_FIRMWARE, /* counter 0 gets the selector in EBX */
};

/*
 * This event counts 2^(width - 24) for each instruction, so a counter wraps
 * after METER_WRAP_INSTRUCTIONS.
 */
#define METER_FAST_EVENT 0x9e
#define METER_FAST_P5_EVENT 0x26 /* and on NetBurst, x87_assist */
#define METER_WRAP_INSTRUCTIONS (1 << 24)

/* The steady power of each RAPL domain. All but the last are per package. */
#define METER_PLATFORM_WATTS 60
#define METER_PACKAGE_WATTS 40
#define METER_CORES_WATTS 25
#define METER_MEMORY_WATTS 5
#define METER_GRAPHICS_WATTS 2
#define METER_ONE_CORE_WATTS 10

#endif
