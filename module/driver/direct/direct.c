// SPDX-License-Identifier: GPL-2.0
/*
 * The direct driver: it reserves the PMU against perf and programs the
 * registers itself. A CPU's PMU is claimed when something first counts there,
 * so CPUs that are not measured get no interrupt.
 */
#include <linux/smp.h>

#include "driver/direct/direct.h"

/* Perf has yet to zero, on this CPU, the counters that it once used. */
DEFINE_PER_CPU(bool, pctr_wipe_is_pending);

static bool is_claimed(int cpu, void *unused)
{
	return READ_ONCE(per_cpu_ptr(pctr_direct_cpus, cpu)->claimed);
}

static bool is_untried(int cpu, void *unused)
{
	return !is_claimed(cpu, NULL) &&
	       !READ_ONCE(per_cpu_ptr(pctr_direct_cpus, cpu)->claim_error);
}

static void claim_here(void *unused)
{
	const struct pctr_pmu *pmu = this_cpu_ptr(&pctr_pmus);
	struct direct_cpu *direct = this_direct();

	if (!is_untried(smp_processor_id(), NULL))
		return;
	direct->prompt_nmis = !pmu->late_nmis;
	direct->claim_error = pmu->family && !pmu->shared_only ?
				      pctr_hw_claim(&direct->claim, pmu) :
				      -EIO;
	WRITE_ONCE(direct->claimed, !direct->claim_error);
}

static void direct_claim(const struct cpumask *cpus)
{
	on_each_cpu_cond_mask(is_untried, claim_here, NULL, true, cpus);
}

static int check_claim(unsigned int cpu, struct pctr_why *why)
{
	int err = per_cpu_ptr(pctr_direct_cpus, cpu)->claim_error;

	if (!err)
		return 0;
	return pctr_refuse(why, err, "on cpu%u, %s", cpu,
			   err == -EIO ? PCTR_DEAD_PMU :
					 "firmware is using the PMU");
}

static void direct_cpu_down(void)
{
	struct direct_cpu *direct = this_direct();

	direct->claim_error = 0;
	if (!direct->claimed)
		return;
	pctr_direct_stop_unused(direct, U64_MAX);
	/* Its callback runs on this CPU with interrupts off, so not now. */
	hrtimer_try_to_cancel(&direct->poll);
	pctr_hw_unclaim(&direct->claim);
	WRITE_ONCE(direct->claimed, false);
}

static void unclaim_here(void *unused)
{
	direct_cpu_down();
}

/* The counters that can be had at all, as far as is known yet. */
unsigned long pctr_direct_usable(unsigned int cpu)
{
	if (is_claimed(cpu, NULL))
		return per_cpu_ptr(pctr_direct_cpus, cpu)->claim.usable;
	return pctr_pmu(cpu)->counters & ~pctr_pmu(cpu)->withheld;
}

static const char *direct_bind(struct pctr_group *group)
{
	claim_here(NULL);
	if (!this_direct()->claimed)
		return "a CPU's counters could not be programmed";
	return pctr_direct_bind(this_direct(), group);
}

static void direct_unbind(struct pctr_group *group)
{
	pctr_direct_stop_unused(this_direct(), group->parts);
	for_each_member_of(member, group)
		member->cascaded = member->counter->reg.cascaded;
}

/*
 * The first time that a CPU switches to a process with the right to use rdpmc,
 * perf zeroes the counters that it once used. So they are stopped just before
 * that switch, and started by the first interrupt after it.
 */
void pctr_direct_before_wipe(void)
{
	struct direct_cpu *direct = this_direct();

	pctr_groups_freeze(PCTR_WIPE_IS_DUE);
	pctr_direct_stop_unused(direct, U64_MAX);
	irq_work_queue(&direct->after_wipe);
}

static void after_wipe(struct irq_work *work)
{
	if (pctr_hw_user_rdpmc())
		this_cpu_write(pctr_wipe_is_pending, false);
	pctr_groups_thaw(PCTR_WIPE_IS_DUE);
}

/* Whether the event of a pinned group may have the counter of that name. */
static int check_counter(const struct pctr_group *group, struct pctr_why *why)
{
	const struct pctr_needs *needs = &group->member->what.needs;
	unsigned long allowed = needs->counters & PCTR_GENERAL_MASK;
	unsigned long wanted = group->pinned & PCTR_ALL_SLOTS;
	unsigned int cpu = group->cpu;

	if (pctr_check_driver(PCTR_DRIVER_DIRECT, needs, why))
		return -EOPNOTSUPP;
	if (!(needs->counters & BIT(group->slot)))
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"on cpu%u this event counts only on ctr%*pbl", cpu,
			PCTR_FIXED, &allowed);
	if (pctr_pmu(cpu)->withheld & wanted)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"an erratum makes this counter unusable (on Skylake, TSX's)");
	if (!is_claimed(cpu, NULL) || !(wanted & ~pctr_direct_usable(cpu)))
		return check_claim(cpu, why);
	return pctr_refuse(
		why, -EBUSY, "on cpu%u, %s", cpu,
		wanted & per_cpu_ptr(pctr_direct_cpus, cpu)->claim.unbacked ?
			PCTR_UNBACKED :
			"firmware is using this counter");
}

static bool remains(const struct pctr_group *group)
{
	return group->driver == &pctr_direct_driver && !group->leaving;
}

/* Whether @group can share the counter of a pinned one, or of one before it. */
static bool has_twin(const struct pctr_group *group, struct list_head *groups)
{
	const struct pctr_group *other;
	bool before = true;

	list_for_each_entry(other, groups, on_cpu) {
		before &= other != group;
		if (remains(other) && !other->paused &&
		    (before || other->pinned) &&
		    pctr_can_share(&other->member->what.event,
				   &group->member->what.event))
			return true;
	}
	return false;
}

static int direct_check(unsigned int cpu, struct list_head *groups,
			struct pctr_why *why)
{
	struct pctr_wish wishes[PCTR_COUNTERS + 1] __uninitialized;
	struct pctr_group *group;
	unsigned int count = 0;
	u64 taken = 0;

	list_for_each_entry(group, groups, on_cpu) {
		const struct pctr_needs *needs = &group->member->what.needs;
		u64 clash = taken & group->pinned;
		int err;

		if (!remains(group))
			continue;
		err = group->arriving && group->pinned ?
			      check_counter(group, why) :
			      0;
		if (err)
			return err;
		if (clash & PCTR_ALL_SLOTS)
			return pctr_refuse(
				why, -EBUSY,
				"on cpu%u, ctr%d's event takes ctr%d as well",
				cpu, ffs(clash) - 2, ffs(clash) - 1);
		if (clash)
			return pctr_refuse(
				why, -EBUSY,
				"on cpu%u, ctr%u's event and another need the same ESCR or replay register",
				cpu, group->slot);
		taken |= group->pinned;
		if (!group->pinned && !group->paused &&
		    count < ARRAY_SIZE(wishes) && !has_twin(group, groups))
			wishes[count++] =
				(struct pctr_wish){ needs, needs->counters };
	}
	if (!count ||
	    pctr_place(wishes, count,
		       (pctr_direct_usable(cpu) | PCTR_SHARED_PARTS) & ~taken))
		return 0;
	return pctr_refuse(
		why, -EBUSY,
		"on cpu%u, a set that shares a counter would be left without one",
		cpu);
}

static void expect_wipes(bool pending)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		WRITE_ONCE(per_cpu(pctr_wipe_is_pending, cpu), pending);
}

static void direct_release(void)
{
	unsigned int cpu;

	expect_wipes(false);
	on_each_cpu_cond_mask(is_claimed, unclaim_here, NULL, true,
			      &pctr_live_cpus);
	for_each_cpu(cpu, &pctr_known_cpus)
		per_cpu_ptr(pctr_direct_cpus, cpu)->claim_error = 0;
	pctr_nmi_put();
	pctr_hw_unreserve(pctr_first_pmu());
}

static int direct_acquire(struct pctr_why *why)
{
	static DEFINE_RATELIMIT_STATE(notices, 600 * HZ, 1);
	unsigned int cpu = raw_smp_processor_id();
	int err;

	if (IS_ENABLED(CONFIG_KVM) && !IS_ENABLED(CONFIG_TRACEPOINTS))
		return pctr_refuse(
			why, -ENOPKG,
			"this kernel has KVM but no tracepoints, so the direct driver would count guests unawares");
	if (!pctr_hw_reserve(pctr_first_pmu()))
		return pctr_refuse(
			why, -EBUSY,
			"perf holds the PMU, for a program, a KVM guest or the NMI watchdog");
	err = pctr_nmi_get();
	if (err) {
		pctr_hw_unreserve(pctr_first_pmu());
		return pctr_refuse(why, err, "the NMI handler was refused");
	}
	expect_wipes(true);
	/* One CPU now, so that a PMU that does not work is refused at once. */
	if (cpumask_test_cpu(cpu, &pctr_live_cpus))
		direct_claim(cpumask_of(cpu));
	err = check_claim(cpu, why);
	if (err) {
		direct_release();
		return err;
	}

	ratelimit_set_flags(&notices, RATELIMIT_MSG_ON_RELEASE);
	if (__ratelimit(&notices))
		pr_info("the direct driver holds the PMU, so perf's hardware events get EBUSY until every counter is off\n");
	return 0;
}

const struct pctr_driver pctr_direct_driver = {
	.name = "direct",
	.id = PCTR_DRIVER_DIRECT,
	.acquire = direct_acquire,
	.release = direct_release,
	.claim = direct_claim,
	.check = direct_check,
	.bind = direct_bind,
	.unbind = direct_unbind,
	.unthrottle = pctr_direct_unthrottle,
	.cpu_down = direct_cpu_down,
};

int pctr_direct_init(void)
{
	unsigned int cpu;

	pctr_direct_cpus = alloc_percpu(struct direct_cpu);
	if (!pctr_direct_cpus)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct direct_cpu *direct = per_cpu_ptr(pctr_direct_cpus, cpu);

		direct->after_wipe = IRQ_WORK_INIT_HARD(after_wipe);
		hrtimer_setup(&direct->poll, pctr_direct_poll, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
	}
	return 0;
}

void pctr_direct_exit(void)
{
	unsigned int cpu;

	pctr_nmi_exit();
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(pctr_direct_cpus, cpu)->after_wipe);
	free_percpu(pctr_direct_cpus);
}
