// SPDX-License-Identifier: GPL-2.0
/*
 * The direct driver: it reserves the PMU against perf and programs the
 * registers itself. Each operation is one round of cross-calls.
 */
#include <linux/smp.h>

#include "driver/direct.h"

DEFINE_PER_CPU(struct direct_cpu, pctr_direct_cpus);

static const struct pctr_pmu *reserved;

/* Starts what should run on this CPU and does not. No task set is on it. */
static void start_all(struct direct_cpu *direct)
{
	struct pctr_cpu *cpu = this_cpu_ptr(pctr_cpus);
	unsigned long starting = 0;
	unsigned int slot;

	direct->spare =
		direct->claimed ? direct->claim.usable | PCTR_SHARED_PARTS : 0;
	for_each_slot(slot, cpu->slots_on) {
		struct pctr_counter *counter = &cpu->counter[slot];
		u64 parts = pctr_parts_of(&counter->needs, slot);

		if (!counter->now.paused && (parts & ~direct->spare))
			counter->inexact =
				"the counter could not be programmed when the CPU came back";
		else if (!counter->now.paused)
			starting |= BIT(slot) & ~direct->running_slots;
		direct->spare &= ~parts;
	}

	direct->frozen = false;
	if (starting & PCTR_GENERAL_MASK)
		pctr_direct_scrub(direct);
	for_each_slot(slot, starting)
		pctr_direct_start(direct, &cpu->counter[slot]);
	pctr_lanes_enter_current(direct);
}

/*
 * The first time that a CPU switches to a process with the right to use rdpmc,
 * perf zeroes the counters that it once used. So they are stopped just before
 * that switch, and started by the first interrupt after it.
 */
void pctr_direct_freeze(struct direct_cpu *direct)
{
	pctr_direct_stop(direct, PCTR_ALL_SLOTS);
	pctr_direct_stop_idling(direct, PCTR_ALL_SLOTS);
	direct->frozen = true;
	irq_work_queue(&direct->thaw);
}

static void thaw(struct irq_work *work)
{
	struct direct_cpu *direct = this_direct();

	direct->wiped = pctr_hw_user_rdpmc();
	pctr_lanes_leave(direct);
	if (direct->frozen)
		start_all(direct);
	else
		pctr_lanes_enter_current(direct);
}

static void apply_here(void *slots)
{
	struct direct_cpu *direct = this_direct();
	struct pctr_cpu *cpu = this_cpu_ptr(pctr_cpus);
	unsigned int slot;

	pctr_lanes_leave(direct);
	for_each_slot(slot, (unsigned long)slots) {
		if (!pctr_counter_changes(&cpu->counter[slot]))
			continue;
		pctr_direct_stop(direct, BIT(slot));
		pctr_counter_adopt(&cpu->counter[slot]);
	}
	start_all(direct);
}

static int direct_apply(const struct cpumask *cpus, unsigned long slots,
			struct pctr_why *why)
{
	on_each_cpu_mask(cpus, apply_here, (void *)slots, true);
	return 0;
}

static void read_here(void *slots)
{
	pctr_direct_read(this_direct(), (unsigned long)slots);
}

static void direct_read(const struct cpumask *cpus, unsigned long slots)
{
	bool only_here;

	/* A cross-call to oneself costs more than the read. */
	local_irq_disable();
	only_here = cpumask_equal(cpus, cpumask_of(smp_processor_id()));
	if (only_here)
		read_here((void *)slots);
	local_irq_enable();
	if (!only_here)
		on_each_cpu_mask(cpus, read_here, (void *)slots, true);
}

static void direct_unthrottle(void)
{
	struct direct_cpu *direct = this_direct();
	unsigned int slot;

	for_each_slot(slot, direct->running_slots) {
		struct pctr_counter *counter = direct->running[slot];

		if (READ_ONCE(counter->throttled)) {
			pctr_direct_stop(direct, BIT(slot));
			pctr_direct_start(direct, counter);
		}
	}
}

static int check_counter(const struct pctr_cpu *cpu, unsigned int slot,
			 const struct pctr_needs *needs, struct pctr_why *why)
{
	const struct direct_cpu *direct =
		per_cpu_ptr(&pctr_direct_cpus, cpu->id);
	unsigned long allowed = needs->counters & PCTR_GENERAL_MASK;

	if (pctr_check_driver(PCTR_DRIVER_DIRECT, needs, why))
		return -EOPNOTSUPP;
	if (!(needs->counters & BIT(slot)))
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"on cpu%u this event counts only on ctr%*pbl", cpu->id,
			PCTR_FIXED, &allowed);
	if (cpu->pmu.withheld & BIT(slot))
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"an erratum makes this counter unusable (on Skylake, TSX's)");
	if (!cpumask_test_cpu(cpu->id, &pctr_live_cpus))
		return 0;
	if (direct->claim_error == -EIO)
		return pctr_refuse(why, -EIO, "on cpu%u, " PCTR_DEAD_PMU,
				   cpu->id);
	if (!direct->claimed || (pctr_parts_of(needs, slot) & PCTR_ALL_SLOTS &
				 ~direct->claim.usable))
		return pctr_refuse(why, -EBUSY,
				   "firmware is using this counter on cpu%u",
				   cpu->id);
	return 0;
}

static int direct_check(const struct pctr_cpu *cpu, unsigned long slots,
			struct pctr_why *why)
{
	u64 taken = 0;
	unsigned int slot;
	int err;

	for_each_slot(slot, cpu->pmu.counters) {
		const struct pctr_counter *counter = &cpu->counter[slot];
		struct pctr_needs needs = counter->needs;

		if (!counter->next.on)
			continue;
		if ((slots & BIT(slot)) && counter->restart) {
			err = pctr_hw_needs(&cpu->pmu, &counter->next.event,
					    &needs, why);
			err = err ?: check_counter(cpu, slot, &needs, why);
			if (err)
				return err;
		}
		if (taken & BIT(slot))
			return pctr_refuse(
				why, -EBUSY,
				"on cpu%u, ctr%u's event takes ctr%u as well",
				cpu->id, slot - 1, slot);
		if (taken & pctr_parts_of(&needs, slot))
			return pctr_refuse(
				why, -EBUSY,
				"on cpu%u, ctr%u's event and another need the same ESCR or replay register",
				cpu->id, slot);
		taken |= pctr_parts_of(&needs, slot);
	}
	return 0;
}

static unsigned long direct_usable(unsigned int cpu)
{
	const struct direct_cpu *direct = per_cpu_ptr(&pctr_direct_cpus, cpu);

	return direct->claimed ? direct->claim.usable : 0;
}

static void claim_here(void *unused)
{
	struct pctr_cpu *cpu = this_cpu_ptr(pctr_cpus);
	struct direct_cpu *direct = this_direct();

	pctr_direct_init_poll(direct);
	direct->thaw = IRQ_WORK_INIT_HARD(thaw);
	direct->wiped = false;
	direct->claim_error = cpu->pmu.family && !cpu->pmu.shared_only ?
				      pctr_hw_claim(&direct->claim, &cpu->pmu) :
				      -EIO;
	direct->claimed = !direct->claim_error;
	pctr_lanes_leave(direct);
	start_all(direct);
	if (direct->claimed && READ_ONCE(pctr_following))
		pctr_direct_keep_polling(direct);
}

static void unclaim_here(void *unused)
{
	struct direct_cpu *direct = this_direct();

	if (!direct->claimed)
		return;
	pctr_lanes_leave(direct);
	pctr_direct_stop(direct, PCTR_ALL_SLOTS);
	pctr_direct_stop_idling(direct, PCTR_ALL_SLOTS);
	/* Its callback runs on this CPU with interrupts off, so not now. */
	hrtimer_try_to_cancel(&direct->poll);
	pctr_hw_unclaim(&direct->claim);
	direct->claimed = false;
	direct->frozen = false;
	direct->spare = 0;
	pctr_lanes_enter_current(direct);
}

static void direct_cpus_up(const struct cpumask *cpus)
{
	on_each_cpu_mask(cpus, claim_here, NULL, true);
}

static void direct_cpus_down(const struct cpumask *cpus)
{
	unsigned int cpu;

	on_each_cpu_mask(cpus, unclaim_here, NULL, true);
	for_each_cpu(cpu, cpus)
		irq_work_sync(&per_cpu(pctr_direct_cpus, cpu).thaw);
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
					   err == -EIO ?
						   PCTR_DEAD_PMU :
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
		return pctr_refuse(
			why, -EBUSY,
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

const char *pctr_pmu_holder(void)
{
	lockdep_assert_held(&pctr_lock);

	if (pctr_driver)
		return pctr_driver == &pctr_direct_driver ? "pctr" : "perf";
	return "unknown";
}

static void direct_exit(void)
{
	pctr_follow_exit();
	pctr_nmi_exit();
}

const struct pctr_driver pctr_direct_driver = {
	.name = "direct",
	.id = PCTR_DRIVER_DIRECT,
	.acquire = direct_acquire,
	.release = direct_release,
	.cpus_up = direct_cpus_up,
	.cpus_down = direct_cpus_down,
	.check = direct_check,
	.usable = direct_usable,
	.apply = direct_apply,
	.read = direct_read,
	.follow = pctr_direct_set_open,
	.unthrottle = direct_unthrottle,
	.exit = direct_exit,
};
