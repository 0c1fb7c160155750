// SPDX-License-Identifier: GPL-2.0
/*
 * Starts, stops and reads the direct driver's counters, and polls them so that
 * none wraps unseen. All of it runs on the counter's CPU with interrupts off,
 * and only an NMI can come in between.
 */
#include "driver/direct.h"
#include "sample.h"

/* Half the narrowest counter, 2^39, takes any real event longer than this. */
#define POLL_NS NSEC_PER_SEC
/* No interrupt comes this many events after its overflow. */
#define MAX_SKID BIT(24)

/* Adds to the count of a counter that the NMI handler does not own. */
static __always_inline void fold(struct pctr_counter *counter, u64 mask)
{
	u64 now = pctr_hw_read(counter->direct.reg.rdpmc) & mask;
	u64 events = (now - counter->direct.last) & mask;

	if (unlikely(events > mask >> 1))
		counter->inexact = PCTR_TAMPERED;
	counter->count += events;
	counter->direct.last = now;
	WRITE_ONCE(counter->total, counter->count);
}

static void read_armed(struct pctr_counter *counter, u64 mask)
{
	u64 count, last, now;

	/* An NMI that reloads the counter always raises its count. */
	do {
		count = READ_ONCE(counter->count);
		last = READ_ONCE(counter->direct.last);
		now = pctr_hw_read(counter->direct.reg.rdpmc) & mask;
		barrier();
	} while (count != READ_ONCE(counter->count));
	if (now > MAX_SKID && now < last)
		counter->inexact = PCTR_TAMPERED;
	WRITE_ONCE(counter->total, count + ((now - last) & mask));
}

/* Updates each total, and checks that the counter is still ours. */
void pctr_direct_read(struct direct_cpu *direct, unsigned long slots)
{
	unsigned long allowed;
	unsigned int slot;
	u64 mask;

	slots &= direct->running_slots;
	if (!slots)
		return;
	allowed = pctr_hw_allowed(&direct->claim);
	mask = direct->claim.pmu->mask;
	for_each_slot(slot, slots) {
		struct pctr_counter *counter = direct->running[slot];

		if (unlikely(!pctr_hw_intact(&direct->claim,
					     &counter->direct.reg, allowed)))
			counter->inexact = PCTR_TAMPERED;
		if (unlikely(READ_ONCE(direct->armed) & BIT(slot)))
			read_armed(counter, mask);
		else
			fold(counter, mask);
	}
}

static enum hrtimer_restart poll_counters(struct hrtimer *timer)
{
	struct direct_cpu *direct = this_direct();

	if (!direct->running_slots && !READ_ONCE(pctr_following))
		return HRTIMER_NORESTART;
	pctr_direct_read(direct, PCTR_ALL_SLOTS);
	pctr_lanes_read(direct);
	hrtimer_forward_now(timer, POLL_NS);
	return HRTIMER_RESTART;
}

void pctr_direct_init_poll(struct direct_cpu *direct)
{
	hrtimer_setup(&direct->poll, poll_counters, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
}

/* While tasks are followed it never lapses, so a switch need not start it. */
void pctr_direct_keep_polling(struct direct_cpu *direct)
{
	if (!hrtimer_is_queued(&direct->poll))
		hrtimer_start(&direct->poll, POLL_NS,
			      HRTIMER_MODE_REL_PINNED_HARD);
}

void pctr_direct_stop_idling(struct direct_cpu *direct, unsigned long slots)
{
	unsigned int slot;

	direct->idling_plan = 0;
	for_each_slot(slot, slots & PCTR_ALL_SLOTS)
		if (direct->idling[slot].select)
			pctr_hw_disable(&direct->claim, &direct->idling[slot]);
}

void pctr_direct_start(struct direct_cpu *direct, struct pctr_counter *counter)
{
	const struct pctr_pmu *pmu = direct->claim.pmu;
	struct pctr_reg *reg = &counter->direct.reg;
	unsigned int slot = counter->slot;

	pctr_direct_stop_idling(direct, pctr_parts_of(&counter->needs, slot));
	pctr_hw_bind(pmu, slot, &counter->now.event, counter->needs.paired,
		     reg);
	counter->direct.last =
		counter->period ?
			pctr_direct_load(counter, counter->left) & pmu->mask :
			pctr_hw_origin(pmu);
	counter->throttled = false;
	pctr_hw_write(reg, counter->direct.last);
	direct->running[slot] = counter;
	direct->running_slots |= BIT(slot);
	if (counter->period) {
		counter->direct.slack = 0;
		if (counter->plain && counter->needs.period_step == 1)
			counter->direct.slack =
				counter->period - counter->needs.min_period;
		/* A late NMI may have masked LVTPC while nothing was armed. */
		set_bit(slot, &direct->armed);
		pctr_hw_ack(&direct->claim, BIT(slot));
	}
	pctr_hw_enable(&direct->claim, reg);
	pctr_direct_keep_polling(direct);
}

static void stop(struct direct_cpu *direct, struct pctr_counter *counter)
{
	u64 mask = direct->claim.pmu->mask;
	bool was_armed;

	if (!pctr_hw_intact(&direct->claim, &counter->direct.reg,
			    pctr_hw_allowed(&direct->claim)))
		counter->inexact = PCTR_TAMPERED;
	pctr_hw_disable(&direct->claim, &counter->direct.reg);

	/* Until it is known whether an NMI is owed, the handler claims any. */
	WRITE_ONCE(direct->disarming, true);
	was_armed = test_and_clear_bit(counter->slot, &direct->armed);
	fold(counter, mask);
	counter->left = 0;
	if (was_armed && counter->direct.last > mask >> 1) {
		/* Waiting a whole period instead would drop a sample. */
		counter->left = max_t(u64, -counter->direct.last & mask,
				      counter->needs.min_period);
	} else if (was_armed) {
		pctr_overflow_missed(counter);
		pctr_nmi_owe(direct, 1);
	}
	barrier();
	WRITE_ONCE(direct->disarming, false);
	direct->running_slots &= ~BIT(counter->slot);
}

void pctr_direct_stop(struct direct_cpu *direct, unsigned long slots)
{
	unsigned int slot;

	for_each_slot(slot, slots & direct->running_slots)
		stop(direct, direct->running[slot]);
}

/* Precedes a new event on a general counter; see pctr_hw_scrub(). */
void pctr_direct_scrub(struct direct_cpu *direct)
{
	unsigned long slots = direct->running_slots & PCTR_GENERAL_MASK;
	unsigned int slot;

	if (!direct->claim.pmu->needs_scrub)
		return;
	pctr_direct_stop(direct, slots);
	pctr_hw_scrub(&direct->claim);
	for_each_slot(slot, slots)
		pctr_direct_start(direct, direct->running[slot]);
}
