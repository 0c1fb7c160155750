// SPDX-License-Identifier: GPL-2.0
/*
 * Finds, starts and stops the direct driver's counters. All of it runs on the
 * counter's CPU with interrupts off, and only an NMI can come in between.
 */
#include "driver/direct/direct.h"

/* Half the narrowest counter, 2^39, takes any real event longer than this. */
#define POLL_NS NSEC_PER_SEC

static u64 parts_of(const struct pctr_counter *counter)
{
	return pctr_parts_of(&counter->what.needs, counter->reg.slot);
}

static u64 first_load(const struct direct_cpu *direct,
		      const struct pctr_counter *counter)
{
	if (counter->sampler)
		return pctr_direct_load(counter, counter->sampler->left);
	return pctr_hw_origin(direct->claim.pmu);
}

static void start(struct direct_cpu *direct, unsigned int slot)
{
	struct pctr_counter *counter = &direct->counter[slot];
	struct pctr_sampler *sampler = counter->sampler;
	const struct pctr_pmu *pmu = direct->claim.pmu;

	pctr_hw_bind(pmu, slot, &counter->what.event,
		     counter->what.needs.paired, &counter->reg);
	pctr_hw_write(&counter->reg, first_load(direct, counter));
	direct->running |= BIT(slot);
	if (sampler) {
		sampler->throttled = false;
		/* A late NMI may have masked LVTPC while nothing was armed. */
		set_bit(slot, &direct->armed);
		pctr_hw_ack(&direct->claim, BIT(slot));
	}
	pctr_hw_enable(&direct->claim, &counter->reg);
}

static void stop(struct direct_cpu *direct, unsigned int slot)
{
	struct pctr_counter *counter = &direct->counter[slot];
	struct pctr_sampler *sampler = counter->sampler;
	u64 value;

	pctr_hw_disable(&direct->claim, &counter->reg);
	direct->running &= ~BIT(slot);
	if (!sampler)
		return;

	/* Until it is known whether an NMI is owed, the handler claims any. */
	WRITE_ONCE(direct->disarming, true);
	sampler->left = 0;
	if (test_and_clear_bit(slot, &direct->armed)) {
		value = pctr_hw_read(counter->reg.rdpmc);
		if (pctr_direct_overflowed(counter, value)) {
			pctr_sample_missed(sampler);
			pctr_nmi_owe(direct, 1);
		} else {
			/* Waiting a whole period instead would drop a sample. */
			sampler->left = max_t(u64, -value & counter->mask,
					      sampler->min_period);
		}
	}
	barrier();
	WRITE_ONCE(direct->disarming, false);
}

/* Stops the counters that take any of @parts and count for nobody. */
void pctr_direct_stop_unused(struct direct_cpu *direct, u64 parts)
{
	unsigned int slot;

	for_each_slot(slot, direct->running & ~pctr_groups_parts()) {
		if (!(parts_of(&direct->counter[slot]) & parts))
			continue;
		stop(direct, slot);
		pctr_groups_forget_counters();
	}
}

/* With resume(). The register is loaded anew, so the offset carries the reading on. */
static void suspend(struct direct_cpu *direct, unsigned int slot)
{
	struct pctr_counter *counter = &direct->counter[slot];

	stop(direct, slot);
	counter->offset += pctr_hw_read(counter->reg.rdpmc);
}

static void resume(struct direct_cpu *direct, unsigned int slot)
{
	direct->counter[slot].offset -=
		first_load(direct, &direct->counter[slot]);
	start(direct, slot);
}

void pctr_direct_unthrottle(struct pctr_counter *counter)
{
	suspend(this_direct(), counter->reg.slot);
	resume(this_direct(), counter->reg.slot);
}

/* Precedes a new event on a general counter; see pctr_hw_scrub(). */
static void scrub(struct direct_cpu *direct)
{
	unsigned long slots = direct->running & PCTR_GENERAL_MASK;
	unsigned int slot;

	for_each_slot(slot, slots)
		suspend(direct, slot);
	pctr_hw_scrub(&direct->claim);
	for_each_slot(slot, slots)
		resume(direct, slot);
}

/*
 * Joins each member that can to one of the counters in @joinable, and places
 * the others on the parts in @free. Returns how many those are, or -1.
 */
static int plan(struct direct_cpu *direct, struct pctr_group *group,
		unsigned long joinable, u64 free, struct pctr_wish *wishes)
{
	unsigned long allowed = group->pinned ? BIT(group->slot) :
						PCTR_ALL_SLOTS;
	unsigned int slot, count = 0;

	group->parts = 0;
	for_each_member_of(member, group) {
		const struct pctr_needs *needs = &member->what.needs;

		member->counter = NULL;
		for_each_slot(slot, joinable & allowed) {
			struct pctr_counter *counter = &direct->counter[slot];

			if (!counter->inexact &&
			    pctr_can_share(&counter->what.event,
					   &member->what.event))
				member->counter = counter;
		}
		if (member->counter)
			group->parts |= parts_of(member->counter);
		else
			wishes[count++] =
				(struct pctr_wish){ needs,
						    needs->counters & allowed };
	}
	free &= ~group->parts;
	/* A counter that runs for nobody may be wanted again at the next switch. */
	return pctr_place(wishes, count, free & ~(u64)direct->running) ||
			       pctr_place(wishes, count, free) ?
		       count :
		       -1;
}

const char *pctr_direct_bind(struct direct_cpu *direct,
			     struct pctr_group *group)
{
	struct pctr_wish wishes[PCTR_MAX_EVENTS] __uninitialized,
		*wish = wishes;
	u64 busy = pctr_groups_parts(), wanted = 0;
	u64 free = (direct->claim.usable | PCTR_SHARED_PARTS) & ~busy;
	int count = plan(direct, group, direct->running, free, wishes);

	/* An unused counter that was joined may be just where another must go. */
	if (count < 0)
		count = plan(direct, group, direct->running & busy, free,
			     wishes);
	if (count < 0)
		return "other users had taken the counters of a CPU";
	if (!count)
		return NULL;

	for (int i = 0; i < count; i++)
		wanted |= pctr_parts_of(wishes[i].needs, wishes[i].slot);
	pctr_direct_stop_unused(direct, wanted);
	if (direct->claim.pmu->needs_scrub && (wanted & PCTR_GENERAL_MASK))
		scrub(direct);
	group->parts |= wanted;
	for_each_member_of(member, group) {
		if (member->counter)
			continue;
		member->counter = &direct->counter[wish->slot];
		*member->counter = (struct pctr_counter){
			.mask = direct->claim.pmu->mask,
			.sampler = member->sampler,
			.what = member->what,
			.claim = &direct->claim,
			.reg.cascaded = member->cascaded,
		};
		start(direct, wish++->slot);
	}
	if (!hrtimer_is_queued(&direct->poll))
		hrtimer_start(&direct->poll, POLL_NS,
			      HRTIMER_MODE_REL_PINNED_HARD);
	return NULL;
}

/* Runs while any counter does, so that none wraps unseen or runs on for nobody. */
enum hrtimer_restart pctr_direct_poll(struct hrtimer *timer)
{
	struct direct_cpu *direct = this_direct();

	pctr_groups_read(NULL, 0);
	pctr_direct_stop_unused(direct, U64_MAX);
	if (!direct->running)
		return HRTIMER_NORESTART;
	hrtimer_forward_now(timer, POLL_NS);
	return HRTIMER_RESTART;
}
