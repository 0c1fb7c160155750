// SPDX-License-Identifier: GPL-2.0
/*
 * The direct driver: it reserves the PMU against perf and programs the
 * registers itself. Each operation is one round of cross-calls.
 */
#include <linux/smp.h>

#include "driver/direct.h"
#include "sample.h"

/* Half the narrowest counter, 2^39, takes any real event longer than this. */
#define POLL_NS NSEC_PER_SEC
/* No interrupt comes this many events after its overflow. */
#define MAX_SKID BIT(24)

#define TAMPERED "someone else wrote to the PMU's registers"

DEFINE_PER_CPU(struct direct_cpu, pctr_direct_cpus);

static const struct pctr_pmu *reserved;

static struct direct_cpu *this_direct(void)
{
	return this_cpu_ptr(&pctr_direct_cpus);
}

/* Adds to the count of a counter that the NMI handler does not own. */
static void fold(struct direct_cpu *direct, struct pctr_counter *counter)
{
	u64 mask = direct->claim.pmu->mask;
	u64 now = pctr_hw_read(counter->direct.reg.rdpmc) & mask;
	u64 events = (now - counter->direct.last) & mask;

	if (events > mask >> 1)
		counter->inexact = TAMPERED;
	counter->count += events;
	counter->direct.last = now;
}

/* Reads a running counter, and checks that it is still ours. */
static u64 current_total(struct direct_cpu *direct, struct pctr_counter *counter)
{
	u64 mask = direct->claim.pmu->mask, count, last, now;

	if (!pctr_hw_intact(&direct->claim, &counter->direct.reg))
		counter->inexact = TAMPERED;
	if (!test_bit(counter->direct.reg.slot, &direct->armed)) {
		fold(direct, counter);
		return counter->count;
	}

	/* An NMI that reloads the counter always raises its count. */
	do {
		count = READ_ONCE(counter->count);
		last = READ_ONCE(counter->direct.last);
		now = pctr_hw_read(counter->direct.reg.rdpmc) & mask;
		barrier();
	} while (count != READ_ONCE(counter->count));
	if (now > MAX_SKID && now < last)
		counter->inexact = TAMPERED;
	return count + ((now - last) & mask);
}

static enum hrtimer_restart poll_counters(struct hrtimer *timer)
{
	struct direct_cpu *direct = this_direct();
	unsigned int slot;

	if (!direct->running_slots)
		return HRTIMER_NORESTART;
	for_each_slot(slot, direct->running_slots)
		current_total(direct, direct->running[slot]);
	hrtimer_forward_now(timer, POLL_NS);
	return HRTIMER_RESTART;
}

static void start(struct direct_cpu *direct, struct pctr_counter *counter)
{
	const struct pctr_pmu *pmu = direct->claim.pmu;
	struct pctr_reg *reg = &counter->direct.reg;
	unsigned int slot = counter->slot;
	bool samples = counter->now.event.period;

	pctr_hw_bind(pmu, slot, &counter->now.event, counter->needs.paired, reg);
	counter->direct.last =
		samples ? pctr_direct_load(counter, counter->left) & pmu->mask :
			  pctr_hw_origin(pmu);
	counter->throttled = false;
	pctr_hw_write(reg, counter->direct.last);
	direct->running[slot] = counter;
	direct->running_slots |= BIT(slot);
	if (samples) {
		/* A late NMI may have masked LVTPC while nothing was armed. */
		set_bit(slot, &direct->armed);
		pctr_hw_ack(pmu, BIT(slot));
	}
	pctr_hw_enable(&direct->claim, reg);

	if (!hrtimer_is_queued(&direct->poll))
		hrtimer_start(&direct->poll, POLL_NS,
			      HRTIMER_MODE_REL_PINNED_HARD);
}

static void stop(struct direct_cpu *direct, struct pctr_counter *counter)
{
	unsigned int slot = counter->slot;
	bool was_armed;

	current_total(direct, counter);
	pctr_hw_disable(&direct->claim, &counter->direct.reg);

	/* Until it is known whether an NMI is owed, the handler claims any. */
	WRITE_ONCE(direct->disarming, true);
	was_armed = test_and_clear_bit(slot, &direct->armed);
	fold(direct, counter);
	counter->left = 0;
	if (was_armed && pctr_direct_before_overflow(direct, counter)) {
		counter->left = -counter->direct.last & direct->claim.pmu->mask;
	} else if (was_armed) {
		pctr_overflow_missed(counter);
		pctr_nmi_owe(direct, 1);
	}
	barrier();
	WRITE_ONCE(direct->disarming, false);

	direct->running_slots &= ~BIT(slot);
}

static void stop_slots(struct direct_cpu *direct, unsigned long slots)
{
	unsigned int slot;

	for_each_slot(slot, slots & direct->running_slots) {
		struct pctr_counter *counter = direct->running[slot];

		stop(direct, counter);
		counter->total = counter->count;
	}
}

static unsigned long slots_of(const struct pctr_needs *needs, unsigned int slot)
{
	return (needs->paired ? 3UL : 1UL) << slot;
}

/* Starts those of @slots that should run. They are stopped. */
static void start_slots(struct direct_cpu *direct, unsigned long slots)
{
	struct pctr_cpu *cpu = this_cpu_ptr(pctr_cpus);
	unsigned int slot;

	if (direct->claimed && cpu->pmu.needs_scrub && (slots & PCTR_GENERAL_MASK)) {
		slots |= direct->running_slots & PCTR_GENERAL_MASK;
		stop_slots(direct, slots);
		pctr_hw_scrub(&direct->claim);
	}
	for_each_slot(slot, slots) {
		struct pctr_counter *counter = &cpu->counter[slot];

		if (!pctr_counter_runs(counter))
			continue;
		if (direct->claimed &&
		    !(slots_of(&counter->needs, slot) & ~direct->claim.usable))
			start(direct, counter);
		else
			counter->inexact = "the counter could not be programmed when the CPU came back";
	}
}

static void apply_here(void *argument)
{
	unsigned long slots = (unsigned long)argument;
	struct direct_cpu *direct = this_direct();
	struct pctr_cpu *cpu = this_cpu_ptr(pctr_cpus);
	unsigned int slot;

	stop_slots(direct, slots);
	for_each_slot(slot, slots)
		pctr_counter_adopt(&cpu->counter[slot]);
	start_slots(direct, slots);
}

static int direct_apply(const struct cpumask *cpus, unsigned long slots,
			struct pctr_why *why)
{
	on_each_cpu_mask(cpus, apply_here, (void *)slots, true);
	return 0;
}

static void read_here(void *slots)
{
	struct direct_cpu *direct = this_direct();
	unsigned int slot;

	for_each_slot(slot, (unsigned long)slots & direct->running_slots)
		direct->running[slot]->total =
			current_total(direct, direct->running[slot]);
}

static void direct_read(const struct cpumask *cpus, unsigned long slots)
{
	on_each_cpu_mask(cpus, read_here, (void *)slots, true);
}

static void direct_unthrottle(void)
{
	struct direct_cpu *direct = this_direct();
	unsigned int slot;

	for_each_slot(slot, direct->running_slots) {
		struct pctr_counter *counter = direct->running[slot];

		if (READ_ONCE(counter->throttled)) {
			stop(direct, counter);
			start(direct, counter);
		}
	}
}

static int check_counter(const struct pctr_cpu *cpu, unsigned int slot,
			 const struct pctr_needs *needs, struct pctr_why *why)
{
	const struct direct_cpu *direct = per_cpu_ptr(&pctr_direct_cpus, cpu->id);
	const char *shared_only = needs->shared_only ?: cpu->pmu.shared_only;
	unsigned long allowed = needs->counters & PCTR_GENERAL_MASK;

	if (shared_only)
		return pctr_refuse(why, -EOPNOTSUPP,
				   "%s, so only the shared driver can count it",
				   shared_only);
	if (!(needs->counters & BIT(slot)))
		return pctr_refuse(why, -EOPNOTSUPP,
				   "on cpu%u this event counts only on ctr%*pbl",
				   cpu->id, PCTR_FIXED, &allowed);
	if (cpu->pmu.withheld & BIT(slot))
		return pctr_refuse(why, -EOPNOTSUPP,
				   "TSX's microcode uses this counter");
	if (!cpumask_test_cpu(cpu->id, &pctr_live_cpus))
		return 0;
	if (direct->claim_error == -EIO)
		return pctr_refuse(why, -EIO, "on cpu%u, " PCTR_DEAD_PMU, cpu->id);
	if (!direct->claimed || (slots_of(needs, slot) & ~direct->claim.usable))
		return pctr_refuse(why, -EBUSY,
				   "firmware is using this counter on cpu%u",
				   cpu->id);
	return 0;
}

static int direct_check(const struct pctr_cpu *cpu, unsigned long slots,
			struct pctr_why *why)
{
	unsigned long taken = 0;
	unsigned int slot;
	int err;

	for_each_slot(slot, cpu->pmu.counters) {
		const struct pctr_counter *counter = &cpu->counter[slot];
		struct pctr_needs needs = counter->needs;

		if (!counter->next.on)
			continue;
		if ((slots & BIT(slot)) && counter->restart) {
			err = pctr_hw_needs(&cpu->pmu, &counter->next.event, &needs, why) ?:
				      check_counter(cpu, slot, &needs, why);
			if (err)
				return err;
		}
		if (taken & BIT(slot))
			return pctr_refuse(why, -EBUSY,
					   "on cpu%u, ctr%u's event takes ctr%u as well",
					   cpu->id, slot - 1, slot);
		taken |= slots_of(&needs, slot);
	}
	return 0;
}

static void claim_here(void *unused)
{
	struct pctr_cpu *cpu = this_cpu_ptr(pctr_cpus);
	struct direct_cpu *direct = this_direct();

	hrtimer_setup(&direct->poll, poll_counters, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	direct->claim_error = cpu->pmu.family && !cpu->pmu.shared_only ?
				      pctr_hw_claim(&direct->claim, &cpu->pmu) :
				      -EIO;
	direct->claimed = !direct->claim_error;
	start_slots(direct, cpu->pmu.counters);
}

static void unclaim_here(void *unused)
{
	struct direct_cpu *direct = this_direct();

	if (!direct->claimed)
		return;
	stop_slots(direct, direct->running_slots);
	/* Its callback runs on this CPU with interrupts off, so not now. */
	hrtimer_try_to_cancel(&direct->poll);
	pctr_hw_unclaim(&direct->claim);
	direct->claimed = false;
}

static void direct_cpus_up(const struct cpumask *cpus)
{
	on_each_cpu_mask(cpus, claim_here, NULL, true);
}

static void direct_cpus_down(const struct cpumask *cpus)
{
	on_each_cpu_mask(cpus, unclaim_here, NULL, true);
}

static void direct_release(void)
{
	pctr_nmi_put();
	pctr_hw_unreserve(reserved);
}

static int check_claims(struct pctr_why *why)
{
	unsigned int cpu;

	for_each_cpu(cpu, &pctr_live_cpus) {
		int err = per_cpu(pctr_direct_cpus, cpu).claim_error;

		if (err)
			return pctr_refuse(why, err, "on cpu%u, %s", cpu,
					   err == -EIO ? PCTR_DEAD_PMU :
							 "firmware is using the PMU");
	}
	return 0;
}

static int direct_acquire(struct pctr_why *why)
{
	static DEFINE_RATELIMIT_STATE(notices, 600 * HZ, 1);
	const struct pctr_pmu *pmu = &pctr_first_cpu()->pmu;
	int err;

	if (!pmu->family)
		return pctr_refuse(why, -EOPNOTSUPP, "this CPU has no PMU");
	if (pmu->shared_only)
		return pctr_refuse(why, -EOPNOTSUPP, "%s", pmu->shared_only);
	if (!pctr_hw_reserve(pmu))
		return pctr_refuse(why, -EBUSY,
				   "perf holds the PMU, most often for the NMI watchdog (sysctl kernel.nmi_watchdog=0 frees it)");
	reserved = pmu;

	err = pctr_nmi_get();
	if (err) {
		pctr_hw_unreserve(pmu);
		return pctr_refuse(why, err, "the NMI handler was refused");
	}
	direct_cpus_up(&pctr_live_cpus);
	err = check_claims(why);
	if (err) {
		direct_cpus_down(&pctr_live_cpus);
		direct_release();
		return err;
	}

	ratelimit_set_flags(&notices, RATELIMIT_MSG_ON_RELEASE);
	if (__ratelimit(&notices))
		pr_info("holding the PMU, so perf's hardware events get EBUSY until every counter is off; the parameter driver=shared shares it\n");
	return 0;
}

static void find_rival(void *rival)
{
	const struct pctr_pmu *pmu = &this_cpu_ptr(pctr_cpus)->pmu;
	const char *found = pmu->family ? pctr_hw_rival(pmu) : NULL;

	if (found)
		WRITE_ONCE(*(const char **)rival, found);
}

/* Who might write the PMU in spite of a reservation, or NULL. */
const char *pctr_direct_rival(void)
{
	const char *rival = NULL;

	on_each_cpu_mask(&pctr_live_cpus, find_rival, &rival, true);
	return rival;
}

const struct pctr_driver pctr_direct_driver = {
	.name = "direct",
	.acquire = direct_acquire,
	.release = direct_release,
	.cpus_up = direct_cpus_up,
	.cpus_down = direct_cpus_down,
	.check = direct_check,
	.apply = direct_apply,
	.read = direct_read,
	.unthrottle = direct_unthrottle,
	.exit = pctr_nmi_exit,
};
