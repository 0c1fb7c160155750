// SPDX-License-Identifier: GPL-2.0
/*
 * Intel's precise events: Skylake's records, and from Ice Lake adaptive ones.
 * A record is of the instruction whose event made the counter overflow.
 */
#include "pmu.h"

#define MISC_ENABLE_NO_BTS BIT_ULL(11)
#define LOAD_LATENCY_ENABLES (0xfULL << 32 | BIT_ULL(63))
#define ADAPTIVE_GENERAL_COUNTERS 8

/* The words of the debug store's management area. */
enum {
	BUFFER_INDEX = 5,
	BUFFER_END,
	BUFFER_THRESHOLD,
	COUNTER_RESET,
	AREA_WORDS = COUNTER_RESET + 12
};

enum { GROUP_MEMORY = 1, GROUP_REGISTERS = 2 };

struct record {
	uint64_t word[32];
	unsigned int count;
};

static bool is_adaptive(const struct pmu *pmu)
{
	return pmu->chip->version >= 5;
}

void pmu_pebs_cpuid(struct pmu *pmu, uint32_t leaf, struct cpuid *out)
{
	if (leaf == 1 && pmu->env->pmu.precise) {
		out->ecx |= CPUID_EXT_DTES64;
		out->edx |= CPUID_DTS;
	}
}

/* Records come after their instruction, have all registers, and are of format 3 or 4. */
uint64_t pmu_pebs_capabilities(const struct pmu *pmu)
{
	if (!pmu->env->pmu.precise)
		return 0;
	return BIT(6) | BIT(7) | (is_adaptive(pmu) ? 4 << 8 | BIT(14) : 3 << 8);
}

enum access pmu_pebs_msr(struct pmu *pmu, uint32_t msr, bool write,
			 uint64_t *value)
{
	uint64_t others = is_adaptive(pmu) ?
				  (uint64_t)pmu->chip->fixed << PMU_FIXED :
				  LOAD_LATENCY_ENABLES;

	if (!pmu->env->pmu.precise)
		return NOT_PMU;
	switch (msr) {
	case 0x1a0: /* IA32_MISC_ENABLE */
		pmu->env->msr_ia32_misc_enable |= MISC_ENABLE_NO_BTS;
		return NOT_PMU;
	case 0x3f1: /* IA32_PEBS_ENABLE */
		if (pmu_register(&pmu->pebs.written,
				 pmu->chip->general | others, write,
				 value) == REFUSED)
			return REFUSED;
		pmu->pebs.enable = is_adaptive(pmu) ?
					   pmu->pebs.written :
					   (uint32_t)pmu->pebs.written;
		return DONE;
	case 0x3f2: /* MSR_PEBS_DATA_CFG */
		if (!is_adaptive(pmu))
			return REFUSED;
		return pmu_register(&pmu->pebs.groups,
				    GROUP_MEMORY | GROUP_REGISTERS, write,
				    value);
	case 0x600: /* IA32_DS_AREA */
		return pmu_register(&pmu->pebs.area, UINT64_MAX, write, value);
	}
	return NOT_PMU;
}

static void add(struct record *record, uint64_t word)
{
	record->word[record->count++] = word;
}

/* @order has the first eight registers. The ip is already the next instruction's. */
static void add_registers(struct record *record, CPUX86State *env,
			  const int *order)
{
	add(record, env->eflags);
	add(record, env->pmu.next_ip);
	for (int i = 0; i < CPU_NB_REGS; i++)
		add(record, env->regs[i < 8 ? order[i] : i]);
}

static void fill_fixed(struct record *record, struct pmu *pmu, int index)
{
	static const int order[] = { R_EAX, R_EBX, R_ECX, R_EDX,
				     R_ESI, R_EDI, R_EBP, R_ESP };

	add_registers(record, pmu->env, order);
	add(record, BIT_ULL(index));
	record->count += 3; /* a load's address, source and latency */
	add(record, pmu->env->pmu.ip);
	record->count++; /* of transactions */
	add(record, cpu_get_tsc(pmu->env));
}

static void fill_adaptive(struct record *record, struct pmu *pmu, int index)
{
	static const int order[] = { R_EAX, R_ECX, R_EDX, R_EBX,
				     R_ESP, R_EBP, R_ESI, R_EDI };
	bool adapts = index < PMU_FIXED ?
			      pmu->counter[index].select >> 34 & 1 :
			      pmu->fixed_control >>
					      (32 + 4 * (index - PMU_FIXED)) &
				      1;
	uint64_t groups = adapts ? pmu->pebs.groups : 0;

	record->count = 1;
	add(record, pmu->env->pmu.ip);
	add(record, BIT_ULL(index));
	add(record, cpu_get_tsc(pmu->env));
	record->count += groups & GROUP_MEMORY ? 4 : 0;
	if (groups & GROUP_REGISTERS)
		add_registers(record, pmu->env, order);
	record->word[0] = groups | (uint64_t)record->count * sizeof(uint64_t)
					   << 48;
}

/* The debug store is at a linear address, and silicon must never fault on it. */
static void copy(struct pmu *pmu, uint64_t address, void *data, size_t size,
		 bool write)
{
	if (cpu_memory_rw_debug(env_cpu(pmu->env), address, data, size, write))
		cpu_abort(env_cpu(pmu->env), "the debug store is not mapped");
}

bool pmu_pebs_record(struct pmu *pmu, int index)
{
	int reset = index < PMU_FIXED ?
			    index :
			    index - PMU_FIXED + ADAPTIVE_GENERAL_COUNTERS;
	struct device_access access = pmu_begin_device_access();
	uint64_t area[AREA_WORDS], size;
	struct record record = { 0 };

	copy(pmu, pmu->pebs.area, area, sizeof(area), false);
	(is_adaptive(pmu) ? fill_adaptive : fill_fixed)(&record, pmu, index);
	size = record.count * sizeof(uint64_t);
	if (area[BUFFER_INDEX] + size <= area[BUFFER_END]) {
		copy(pmu, area[BUFFER_INDEX], record.word, size, true);
		area[BUFFER_INDEX] += size;
		copy(pmu, pmu->pebs.area + BUFFER_INDEX * sizeof(*area),
		     &area[BUFFER_INDEX], sizeof(*area), true);
		pmu->gauge[METER_RAISED_AT] = pmu->env->pmu.ip;
	}
	pmu_end_device_access(access);

	/* What the instruction added beyond the overflow is kept. */
	*pmu->counter[index].value =
		(*pmu->counter[index].value + area[COUNTER_RESET + reset]) &
		pmu_width_mask(pmu);
	if (area[BUFFER_INDEX] < area[BUFFER_THRESHOLD])
		return false;
	pmu->global_status |= GLOBAL_PEBS;
	return true;
}
