// SPDX-License-Identifier: GPL-2.0
/* Which PMU a CPU has, and which of its counters can count an event. */
#include <asm/processor.h>

#include "hw/family.h"

#define INTEL_BRANCHES 0xc4

const struct pctr_family *pctr_family;
struct cpumask pctr_known_cpus;
DEFINE_PER_CPU(struct pctr_pmu, pctr_pmus);

/* Events that name the fixed counters, as perf spells them: umask, code. */
static const u16 fixed_events[PCTR_FIXED_COUNTERS] = {
	0x00c0, /* instructions */
	0x003c, /* core cycles */
	0x0300, /* reference cycles */
	0x0400, /* top-down slots */
	0x0073, /* top-down bad speculation */
	0x019c, /* top-down front-end bound */
	0x02c2, /* top-down retiring */
	0x0800,
};

static enum pctr_core find_core(const struct cpuinfo_x86 *cpu)
{
	if (cpu->x86_vendor == X86_VENDOR_INTEL)
		return pctr_intel_core(cpu->x86, cpu->x86_model, 0);
	if (cpu->x86_vendor == X86_VENDOR_AMD ||
	    cpu->x86_vendor == X86_VENDOR_HYGON)
		return pctr_amd_core(cpu->x86, cpu->x86_model);
	return PCTR_NO_CORE;
}

void pctr_hw_discover(struct pctr_pmu *pmu)
{
	enum pctr_core core = find_core(&boot_cpu_data);

	*pmu = (struct pctr_pmu){ .core = core,
				  .limits = pctr_limits_of(core),
				  .min_period = 2,
				  .interrupt_bit = SELECT_INT,
				  .stride = 1 };
	if (core == PCTR_P5)
		pctr_p5_discover(pmu);
	else if (core == PCTR_P6)
		pctr_p6_discover(pmu);
	else if (core == PCTR_NETBURST)
		pctr_netburst_discover(pmu);
	else if (pctr_is_architectural(core))
		pctr_intel_discover(pmu);
	else if (core != PCTR_NO_CORE)
		pctr_amd_discover(pmu);
	if (!pmu->family) {
		*pmu = (struct pctr_pmu){ .name = "none" };
		return;
	}

	pctr_family = pmu->family;
	if (!boot_cpu_has(X86_FEATURE_APIC))
		pmu->interrupt_bit = 0;
	if (!pmu->interrupt_bit)
		pmu->min_period = 0;
	pmu->reserved = pmu->reserved ?: pmu->counters & PCTR_GENERAL_MASK;
	if (!pmu->reserved_counter_msr)
		pmu->reserved_counter_msr = pmu->counter_msr;
	pmu->cannot_idle |= pmu->needs_scrub || pmu->no_user_rdpmc;
	pmu->mask = GENMASK_ULL(pmu->width - 1, 0);
	/* A sampling counter shows its overflow by clearing its top bit. */
	if (!pmu->max_period)
		pmu->max_period = pmu->mask >> 1;
	if (cpu_feature_enabled(X86_FEATURE_XENPV))
		pmu->shared_only = "Xen stands between this kernel and the PMU";
	if (!pmu->model && !pmu->shared_only)
		pmu->shared_only = "pctr does not know this CPU model's rules";
}

void pctr_hw_fixed_event(unsigned int slot, struct pctr_event *event)
{
	event->code = fixed_events[slot - PCTR_FIXED] & 0xff;
	event->umask = fixed_events[slot - PCTR_FIXED] >> 8;
}

/* An event that any working PMU counts, on a counter like one of @counters. */
struct pctr_event pctr_hw_test_event(const struct pctr_pmu *pmu,
				     unsigned long counters)
{
	unsigned long fixed = counters & GENMASK(PCTR_FIXED + 2, PCTR_FIXED);
	struct pctr_event event = pmu->family->test_event;

	if (fixed)
		pctr_hw_fixed_event(__ffs(fixed), &event);
	else if (pmu->counters & ~PCTR_GENERAL_MASK)
		event.code = INTEL_BRANCHES; /* no fixed counter takes them */
	return event;
}

void pctr_hw_test_loop(void)
{
	for (unsigned int i = 0; i < 2 * PCTR_TEST_EVENTS; i++)
		cpu_relax();
}

u64 pctr_hw_raw_config(const struct pctr_event *event)
{
	return event->flags & PCTR_SOFTWARE ? event->code :
					      pctr_family->raw_config(event);
}

static const struct pctr_rule *find_rule(const struct pctr_pmu *pmu,
					 const struct pctr_event *event)
{
	const struct pctr_rule *rule = pmu->model ? pmu->model->rules : NULL;

	for (; rule && rule->kind != RULE_END; rule++)
		if (event->code >= rule->first && event->code <= rule->last &&
		    (event->umask & rule->umask_bits) == rule->umask)
			return rule;
	return NULL;
}

static int apply_rule(const struct pctr_pmu *pmu,
		      const struct pctr_event *event,
		      const struct pctr_rule *rule, struct pctr_needs *needs,
		      struct pctr_why *why)
{
	needs->counters &= rule->counters;

	switch (rule->kind) {
	case RULE_PAIRED:
		needs->paired = true;
		break;
	case RULE_SECOND_MSR:
		needs->shared_only = "the event needs a second MSR";
		break;
	case RULE_NEEDS_PEBS:
		if (event->flags & PCTR_PRECISE)
			break;
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"the event counts only under PEBS, in a set with :p");
	case RULE_LEAKS_TO_SIBLING:
		if (pmu->threaded)
			needs->shared_only =
				"the event corrupts the other hyper-thread's counters";
		break;
	case RULE_NODE_WIDE:
		needs->shared_only =
			"northbridge events are shared by a node's cores";
		break;
	default:
		break;
	}
	return 0;
}

static unsigned long fixed_counters_for(const struct pctr_pmu *pmu,
					const struct pctr_event *event)
{
	unsigned int slot;

	if (event->cmask || event->extra || (event->flags & PCTR_QUALIFIERS))
		return 0;
	for_each_slot(slot, pmu->counters & ~PCTR_GENERAL_MASK)
		if (fixed_events[slot - PCTR_FIXED] ==
		    (event->umask << 8 | event->code))
			return BIT(slot);
	return 0;
}

/* Events that mean the same are then equal, and can share a counter. */
struct pctr_event pctr_hw_canonical(const struct pctr_pmu *pmu,
				    struct pctr_event event)
{
	/* Intel's tables name the first two fixed counters by a unit mask. */
	if ((pmu->counters & ~PCTR_GENERAL_MASK) && !event.code &&
	    (event.umask == 1 || event.umask == 2))
		pctr_hw_fixed_event(PCTR_FIXED + event.umask - 1, &event);
	if (!(event.flags & PCTR_GUEST))
		event.flags &= ~PCTR_HOST;
	return event;
}

static int check_period(const struct pctr_pmu *pmu,
			const struct pctr_event *event, u32 min, u32 step,
			struct pctr_why *why)
{
	if (!event->period || (event->flags & PCTR_FREQUENCY))
		return 0;
	if (event->period < min || event->period > pmu->max_period)
		return pctr_refuse(why, -ERANGE,
				   "the period must be 0, or from %u to %llu",
				   min, pmu->max_period);
	if (event->period & (step - 1))
		return pctr_refuse(
			why, -ERANGE,
			"this event's period must be a multiple of %u", step);
	return 0;
}

/* What holds for each field by itself, and so for staged settings too. */
int pctr_hw_check_fields(const struct pctr_pmu *pmu,
			 const struct pctr_event *event, struct pctr_why *why)
{
	static const u8 zeros[sizeof(event->reserved)];

	if (!pmu->family)
		return pctr_refuse(why, -EOPNOTSUPP, "this CPU has no PMU");
	if (memcmp(event->reserved, zeros, sizeof(zeros)))
		return pctr_refuse(why, -EINVAL, "a reserved field is not 0");
	if (event->core_type && event->core_type != pmu->core_type)
		return pctr_refuse(why, -EOPNOTSUPP,
				   "the event is that of another core type");
	if (event->code > pmu->limits.code)
		return pctr_refuse(why, -ERANGE,
				   "event numbers end at %#x on this CPU",
				   pmu->limits.code);
	if (event->umask > pmu->limits.umask)
		return pctr_refuse(why, -ERANGE,
				   "umask has a limit of %u on this CPU",
				   pmu->limits.umask);
	if (event->cmask > pmu->limits.cmask)
		return pctr_refuse(why, -ERANGE,
				   "cmask has a limit of %u on this CPU",
				   pmu->limits.cmask);
	if (event->flags & PCTR_QUALIFIERS & ~pmu->limits.qualifiers)
		return pctr_refuse(why, -EOPNOTSUPP,
				   "this PMU (%s) has no such flag", pmu->name);
	if (pctr_get(PCTR_PRECISE, event->flags) > pmu->max_precise)
		return pctr_refuse(
			why, -EOPNOTSUPP, "%s",
			pmu->max_precise ?
				"IBS is precise up to :pp" :
				"a precise event needs PEBS or IBS, which this CPU lacks or a hypervisor hides");
	if (event->extra && !pmu->has_extra)
		return pctr_refuse(why, -EOPNOTSUPP,
				   "this PMU (%s) takes no extra=", pmu->name);
	if (event->period && !pmu->interrupt_bit)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"this PMU has no overflow interrupt, so it cannot sample");
	return check_period(pmu, event, pmu->min_period, 1, why);
}

static int find_needs(const struct pctr_pmu *pmu,
		      const struct pctr_event *event, struct pctr_needs *needs,
		      struct pctr_why *why)
{
	const struct pctr_rule *rule = find_rule(pmu, event);
	int err;

	*needs = (struct pctr_needs){
		.counters = pmu->counters & PCTR_GENERAL_MASK,
		.min_period = pmu->min_period,
		.period_step = 1,
		.portable = !pmu->core_type,
	};
	err = pctr_hw_check_fields(pmu, event, why);
	if (!err && rule)
		err = apply_rule(pmu, event, rule, needs, why);
	if (err)
		return err;
	if (event->extra)
		needs->shared_only = "extra= needs a second MSR";
	if (event->flags & PCTR_PRECISE)
		needs->shared_only = "a precise event needs perf's PEBS or IBS";
	if ((event->flags & (PCTR_GUEST | PCTR_HOST)) == PCTR_GUEST)
		needs->shared_only = "only perf hears when a guest runs";
	needs->counters |= fixed_counters_for(pmu, event);
	err = pmu->family->refine ?
		      pmu->family->refine(pmu, event, needs, why) :
		      0;
	if (err)
		return err;

	needs->perf_misplaces = pmu->perf_misplaces &&
				needs->counters != pmu->counters;
	if (!needs->counters)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"no counter of this CPU counts event %#x with umask %#x",
			event->code, event->umask);
	return 0;
}

/* The one check that an event gets. The layers above pass on its result. */
int pctr_hw_check(const struct pctr_pmu *pmu, struct pctr_event event,
		  struct pctr_checked *checked, struct pctr_why *why)
{
	struct pctr_needs *needs = &checked->needs;

	checked->event = pctr_hw_canonical(pmu, event);
	return find_needs(pmu, &checked->event, needs, why) ?:
		       check_period(pmu, &event, needs->min_period,
				    needs->period_step, why);
}
