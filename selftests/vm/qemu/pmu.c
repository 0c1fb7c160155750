// SPDX-License-Identifier: GPL-2.0
/* Counting, overflow, the meter and the faults: what all vendors share. */
#include "pmu.h"
#include "exec/helper-proto.h"
#include "hw/i386/apic_internal.h"
#include "qemu/error-report.h"
#include "tcg/helper-tcg.h"

static uint32_t faults[FAULT_FOREIGN_NMI];

static uint32_t fault(enum machine_fault which)
{
	return qatomic_read(&faults[which]);
}

uint64_t pmu_width_mask(const struct pmu *pmu)
{
	return BIT_ULL(pmu->chip->width) - 1;
}

static uint64_t all_counters(const struct pmu *pmu)
{
	return pmu->chip->general | (uint64_t)pmu->chip->fixed << PMU_FIXED;
}

uint64_t pmu_instructions(const struct pmu *pmu)
{
	const struct pmu_tally *tally = pmu->env->pmu.tally;

	return tally[PMU_KERNEL].instructions + tally[PMU_USER].instructions;
}

/* Any event with no meaning here has a rate of its own, below 1. */
struct rate pmu_other_rate(const struct pmu *pmu, unsigned int event,
			   unsigned int umask)
{
	if (event == METER_FAST_EVENT)
		return (struct rate){ 256 * (BIT_ULL(pmu->chip->width) /
					     METER_WRAP_INSTRUCTIONS) };
	return (struct rate){ 8 + (event * 7 + umask * 13) % 120 };
}

static bool is_allowed(const struct pmu *pmu, int index, unsigned int event)
{
	const struct restriction *rule = pmu->chip->restrictions;

	for (; index < PMU_FIXED && rule && rule->last; rule++)
		if (event >= rule->first && event <= rule->last)
			return rule->counters >> index & 1;
	return true;
}

/* A counter mask, edge and inversion each thin the count by their own share. */
static uint64_t qualify(uint64_t rate, uint64_t select)
{
	unsigned int cmask = select >> 24 & 0xff;

	if (cmask)
		rate /= cmask + 1;
	if (cmask && (select & SELECT_INV))
		rate = rate * 3 / 4;
	return select & SELECT_EDGE ? rate / 4 : rate;
}

void pmu_program(struct pmu *pmu, int index, unsigned int event,
		 uint64_t select, struct rate rate)
{
	struct counter *counter = &pmu->counter[index];

	if (pmu_topdown_rate(pmu, index, select, &rate))
		select &= ~SELECT_QUALIFIERS;
	if (!(select & SELECT_EN) || !is_allowed(pmu, index, event))
		rate = RATE_NOTHING;
	rate.instructions = qualify(rate.instructions, select);
	rate.branches = qualify(rate.branches, select);
	counter->rate[PMU_USER] = select & SELECT_USR ? rate : RATE_NOTHING;
	counter->rate[PMU_KERNEL] = select & SELECT_OS ? rate : RATE_NOTHING;
	counter->interrupts = select & SELECT_INT;
}

enum access pmu_register(uint64_t *reg, uint64_t valid, bool write,
			 uint64_t *value)
{
	if (!write)
		*value = *reg;
	else if (*value & ~valid)
		return REFUSED;
	else if (!fault(FAULT_READS_ZERO))
		*reg = *value;
	return DONE;
}

enum access pmu_status_clear(struct pmu *pmu, uint64_t valid, bool write,
			     uint64_t *value)
{
	uint64_t bits = 0;
	enum access result = pmu_register(&bits, valid, write, value);

	pmu->global_status &= ~bits;
	return result;
}

static void deliver(struct pmu *pmu)
{
	uint32_t *lvt = pmu_lvt(pmu, APIC_LVT_PERFORM);

	pmu_interrupt(pmu, *lvt);
	if (pmu->chip->vendor->masks_lvt)
		*lvt |= APIC_LVT_MASKED;
}

static void send_interrupt(struct pmu *pmu, int index)
{
	pmu->gauge[METER_OVERFLOWS]++;
	if (!pmu->in_flight[index])
		pmu->in_flight[index] = pmu_instructions(pmu) +
					fault(FAULT_LATE_NMI) +
					(pmu->env->pmu.precise ? PMU_SKID : 0);
}

static void overflow(struct pmu *pmu, int index)
{
	struct counter *counter = &pmu->counter[index];

	if (pmu->pebs.enable >> index & 1) {
		if (pmu_pebs_record(pmu, index))
			send_interrupt(pmu, index);
		return;
	}
	if (counter->merged) {
		*counter[1].value = (*counter[1].value + 1) & 0xffff;
		if (*counter[1].value)
			return;
	}
	if (!(pmu->chip->quirks & UNFLAGGED_OVERFLOWS) ||
	    pmu->gauge[METER_OVERFLOWS] % 4 != 3)
		pmu->global_status |= BIT_ULL(index);
	if (counter->interrupts)
		send_interrupt(pmu, index);
}

static uint64_t events_at(const struct rate *rate, const struct pmu_tally *at)
{
	return ((__uint128_t)rate->instructions * at->instructions +
		(__uint128_t)rate->branches * at->branches) >>
	       8;
}

/* The events since the last advance(), at one rate for each mode. */
uint64_t pmu_new_events(const struct pmu *pmu, const struct rate *rate)
{
	uint64_t events = 0;

	for (int m = 0; m < PMU_MODES && !fault(FAULT_FROZEN); m++)
		events += events_at(&rate[m], &pmu->env->pmu.tally[m]) -
			  events_at(&rate[m], &pmu->seen[m]);
	return events;
}

/* Brings the counters up to the tallies, and sends what interrupts are due. */
static void advance(struct pmu *pmu, bool halting)
{
	const struct pmu_tally *tally = pmu->env->pmu.tally;
	uint64_t status = pmu->global_status;
	bool due = false;

	for_each_counter(i, all_counters(pmu)) {
		struct counter *counter = &pmu->counter[i];
		uint64_t events = pmu_new_events(pmu, counter->rate);

		/* A counter that stands still here may be a sibling's. */
		if (events) {
			uint64_t sum = *counter->value + events;

			*counter->value = sum & pmu_width_mask(pmu);
			if (sum > pmu_width_mask(pmu))
				overflow(pmu, i);
		}

		if (pmu->in_flight[i] &&
		    (halting || pmu->in_flight[i] <= pmu_instructions(pmu))) {
			pmu->in_flight[i] = 0;
			due = true;
		}
	}
	for (int i = 0; i < PMU_METRICS && pmu_has_metrics(pmu); i++)
		pmu->metric[i].value +=
			pmu_new_events(pmu, pmu->metric[i].rate);
	pmu_ibs_advance(pmu, halting);
	memcpy(pmu->seen, tally, sizeof(pmu->seen));
	/* On NetBurst an overflow can start another counter. */
	if (pmu->global_status != status)
		pmu->chip->vendor->decode(pmu);
	if (due)
		deliver(pmu);
}

/* Each mode gets half the distance, since both may run before the next look. */
static void set_deadlines(struct pmu *pmu)
{
	for (int mode = 0; mode < PMU_MODES; mode++) {
		uint64_t distance = pmu_ibs_distance(pmu);

		for_each_counter(i, all_counters(pmu)) {
			const struct counter *counter = &pmu->counter[i];
			uint64_t room = pmu_width_mask(pmu) - *counter->value;
			uint64_t most = counter->rate[mode].instructions +
					counter->rate[mode].branches;

			if (most)
				distance = MIN(distance, room * 256 / most);
			if (pmu->in_flight[i])
				distance = MIN(distance,
					       pmu->in_flight[i] -
						       pmu_instructions(pmu));
		}
		pmu->env->pmu.deadline[mode] =
			pmu->seen[mode].instructions + distance / 2 + 1;
	}
}

static void reprogram(struct pmu *pmu)
{
	pmu->chip->vendor->decode(pmu);
	set_deadlines(pmu);
}

void helper_pmu_poll(CPUX86State *env, uint32_t halting)
{
	advance(env->pmu.state, halting);
	set_deadlines(env->pmu.state);
}

void pmu_guest_entered_or_left(CPUX86State *env)
{
	advance(env->pmu.state, false);
	reprogram(env->pmu.state);
}

static G_NORETURN void refuse(struct pmu *pmu, uintptr_t retaddr)
{
	pmu->gauge[METER_REFUSED_MSRS]++;
	raise_exception_ra(pmu->env, EXCP0D_GPF, retaddr);
}

static void return_value(CPUX86State *env, uint64_t value)
{
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
}

static void return_pmu_value(struct pmu *pmu, uint64_t value)
{
	return_value(pmu->env, fault(FAULT_READS_ZERO) ? 0 : value);
}

bool pmu_msr(CPUX86State *env, bool write, uintptr_t retaddr)
{
	struct pmu *pmu = env->pmu.state;
	uint64_t value = (uint32_t)env->regs[R_EAX] | env->regs[R_EDX] << 32;
	uint32_t msr = env->regs[R_ECX];
	enum access result;

	/* These are not the PMU's, so the meter and the faults pass them by. */
	result = pmu_clock_msr(pmu, msr, write, &value) ?:
			 pmu_energy_msr(pmu, msr, write, &value);
	if (result == REFUSED)
		raise_exception_ra(env, EXCP0D_GPF, retaddr);
	if (result == DONE && !write)
		return_value(env, value);
	if (result == DONE)
		return true;

	advance(pmu, false);
	if (msr == MSR_EFER && write && !(env->hflags & HF_GUEST_MASK)) {
		pmu->svm_enabled = value & MSR_EFER_SVME;
		reprogram(pmu);
	}
	result = pmu->chip->vendor->msr(pmu, msr, write, &value);
	if (result == NOT_PMU)
		return false;
	if (result == REFUSED)
		refuse(pmu, retaddr);
	pmu->gauge[METER_PMU_OPERATIONS]++;
	if (write)
		reprogram(pmu);
	else
		return_pmu_value(pmu, value);
	return true;
}

void pmu_rdpmc(CPUX86State *env, uintptr_t retaddr)
{
	struct pmu *pmu = env->pmu.state;
	int index = pmu->chip->vendor->rdpmc(pmu, env->regs[R_ECX]);
	bool metrics = (uint32_t)env->regs[R_ECX] == BIT(29) &&
		       pmu_has_metrics(pmu);
	const struct counter *counter;

	if (!metrics && (index < 0 || index >= PMU_COUNTERS ||
			 !(all_counters(pmu) >> index & 1)))
		refuse(pmu, retaddr);
	advance(pmu, false);
	pmu->gauge[METER_PMU_OPERATIONS]++;
	if (metrics) {
		return_pmu_value(pmu, pmu_metrics_read(pmu));
		return;
	}
	counter = &pmu->counter[index];
	return_pmu_value(
		pmu, *counter->value |
			     (counter->merged ? *counter[1].value << 48 : 0));
}

void pmu_lvt_written(CPUX86State *env)
{
	struct pmu *pmu = env->pmu.state;

	pmu->gauge[METER_PMU_OPERATIONS]++;
	if (!(pmu->chip->quirks & LEVEL_INTERRUPT))
		return;
	for_each_counter(i, pmu->global_status) {
		if (pmu->counter[i].interrupts && !pmu->in_flight[i])
			deliver(pmu);
	}
}

static uint64_t read_gauge(struct pmu *pmu, uint32_t gauge)
{
	uint64_t sum = 0;
	CPUState *cpu;

	advance(pmu, false);
	if (gauge == METER_MACHINE_INSTRUCTIONS ||
	    gauge == METER_MACHINE_PMU_OPERATIONS) {
		CPU_FOREACH(cpu) {
			const struct pmu *other = X86_CPU(cpu)->env.pmu.state;

			sum += gauge == METER_MACHINE_INSTRUCTIONS ?
				       pmu_instructions(other) :
				       other->gauge[METER_PMU_OPERATIONS];
		}
		return sum;
	}
	if (gauge == METER_INSTRUCTIONS)
		return pmu_instructions(pmu);
	if (gauge == METER_USER_INSTRUCTIONS)
		return pmu->env->pmu.tally[PMU_USER].instructions;
	return gauge < METER_GAUGES ? pmu->gauge[gauge] : 0;
}

static void inject(struct pmu *pmu, uint32_t which, uint32_t argument)
{
	advance(pmu, false);
	if (which < ARRAY_SIZE(faults))
		qatomic_set(&faults[which], argument);
	if (which == FAULT_FOREIGN_NMI)
		pmu_interrupt(pmu, APIC_DM_NMI << 8);
	if (which == FAULT_FIRMWARE) {
		pmu->counter[0].select = argument;
		pmu->global_control |= 1;
	}
	reprogram(pmu);
}

void pmu_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx,
	       uint32_t *edx)
{
	struct pmu *pmu = env->pmu.state;
	uint32_t leaf = env->regs[R_EAX], subleaf = env->regs[R_ECX];
	struct cpuid out = { *eax, *ebx, *ecx, *edx };
	uint64_t value;

	if (leaf == 1)
		out.ecx |= CPUID_EXT_TSC_DEADLINE_TIMER;
	switch (leaf) {
	case METER_LEAF:
		value = read_gauge(pmu, subleaf);
		out = (struct cpuid){ value, METER_LEAF, 0, value >> 32 };
		break;
	case FAULT_LEAF:
		inject(pmu, subleaf, env->regs[R_EBX]);
		break;
	case 0x80000007: /* without an invariant TSC, time stamps cost extra */
		out.edx |= CPUID_APM_INVTSC;
		out.edx |= pmu->package->quirks & RAPL_AMD ? BIT(14) : 0;
		break;
	default:
		if (pmu->chip->vendor->cpuid)
			pmu->chip->vendor->cpuid(pmu, leaf, subleaf, &out);
	}
	*eax = out.eax;
	*ebx = out.ebx;
	*ecx = out.ecx;
	*edx = out.edx;
}

static struct pmu *create(CPUX86State *env)
{
	const struct chip *chip = pmu_find_chip(env->pmu.chip);
	Object *cpu = OBJECT(env_cpu(env));
	struct pmu *pmu = g_new0(struct pmu, 1);

	if (!chip) {
		error_report("pmu-chip must name a chip in chips.c");
		exit(1);
	}
	object_property_set_str(cpu, "vendor", chip->vendor->id, NULL);
	object_property_set_int(cpu, "family", chip->family, NULL);
	object_property_set_int(cpu, "model", chip->model, NULL);
	pmu->env = env;
	pmu->package = chip;
	pmu->chip = chip->small_core && env_cpu(env)->cpu_index % 2 ?
			    chip->small_core :
			    chip;
	return pmu;
}

void pmu_reset(CPUX86State *env)
{
	struct pmu *pmu = env->pmu.state ?: create(env);

	env->pmu.state = pmu;
	memset(&pmu->volatile_state, 0,
	       sizeof(*pmu) - offsetof(struct pmu, volatile_state));
	memcpy(pmu->seen, env->pmu.tally, sizeof(pmu->seen));
	for (int i = 0; i < PMU_COUNTERS; i++)
		pmu->counter[i].value = &pmu->counter[i].own_value;
	pmu_clock_reset(pmu);
	if (pmu->chip->vendor->reset)
		pmu->chip->vendor->reset(pmu);
	reprogram(pmu);
}
