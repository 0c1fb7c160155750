// SPDX-License-Identifier: GPL-2.0
/* The direct driver's NMI handler, and how long it stays registered. */
#include <linux/workqueue.h>
#include <asm/nmi.h>

#include "driver/direct/direct.h"

/* Handlers are unregistered by name, and perf's is "PMI". */
#define HANDLER_NAME "pctr"
/* An overflow's interrupt may come late, above all on AMD; none this late. */
#define LATE_NMI_MS 100

struct direct_cpu __percpu *pctr_direct_cpus;

/* Under pctr_lock. */
static bool registered, wanted;
static unsigned long unwanted_since;

/*
 * NMIs merge, so only some of those owed will come. Claiming them for a short
 * while only, and no more than could be in flight, lets foreign NMIs through.
 */
void pctr_nmi_owe(struct direct_cpu *direct, unsigned int count)
{
	if (time_after(jiffies, direct->owed_until))
		direct->owed = 0;
	direct->owed = min_t(unsigned int, direct->owed + count,
			     hweight_long(direct->claim.usable));
	direct->owed_until = jiffies + msecs_to_jiffies(LATE_NMI_MS);
}

static noinline int claim_stray(struct direct_cpu *direct)
{
	if (READ_ONCE(direct->disarming))
		return NMI_HANDLED;
	if (!direct->owed || time_after(jiffies, direct->owed_until))
		return NMI_DONE;
	direct->owed--;
	return NMI_HANDLED;
}

static noinline void throttle(struct direct_cpu *direct,
			      struct pctr_counter *counter)
{
	pctr_hw_silence(&direct->claim, &counter->reg);
	clear_bit(counter->reg.slot, &direct->armed);
	/* It may have overflowed again since it was loaded. */
	if (pctr_direct_overflowed(counter, pctr_hw_read(counter->reg.rdpmc))) {
		pctr_sample_missed(counter->sampler);
		pctr_nmi_owe(direct, 1);
	}
}

/*
 * Reloads @counter and logs its sample, if it has overflowed.
 *
 * Intel's manual asks for the selector's enable bit to be cleared around the
 * write. Linux has never cleared it to reload a counter, on any Intel CPU; the
 * cost of not doing so is the events between the read and the write.
 */
static bool service(struct direct_cpu *direct, struct pctr_counter *counter,
		    struct pt_regs *regs)
{
	struct pctr_sampler *sampler = counter->sampler;
	u64 offset = counter->offset, load;
	u64 past = pctr_hw_read(counter->reg.rdpmc) & counter->mask;

	if (!pctr_direct_overflowed(counter, past))
		return false;
	load = pctr_direct_load(counter, sampler->period - past);
	WRITE_ONCE(counter->offset, offset + past - load);
	pctr_hw_write(&counter->reg, load);
	if (unlikely(!pctr_sample(sampler, regs)))
		throttle(direct, counter);
	return true;
}

/*
 * The counters keep running throughout, which saves two writes of global
 * control. So the interrupt is acknowledged first: an overflow before that is
 * seen by service(), and one after it raises a new NMI.
 */
static notrace int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	struct direct_cpu *direct = this_direct();
	unsigned long armed = READ_ONCE(direct->armed);
	unsigned int slot, handled = 0;

	if (armed)
		pctr_hw_ack(&direct->claim, armed);
	for_each_slot(slot, armed)
		handled += service(direct, &direct->counter[slot], regs);
	if (unlikely(!handled))
		return claim_stray(direct);
	/* On AMD, this NMI may have been another's, and even the first's be late. */
	if (unlikely(handled > direct->prompt_nmis))
		pctr_nmi_owe(direct, handled - direct->prompt_nmis);
	return handled;
}

static void unregister_when_quiet(struct work_struct *work);
static DECLARE_DELAYED_WORK(unregister_work, unregister_when_quiet);

static void unregister_when_quiet(struct work_struct *work)
{
	mutex_lock(&pctr_lock);
	if (registered && !wanted &&
	    time_after_eq(jiffies,
			  unwanted_since + msecs_to_jiffies(LATE_NMI_MS))) {
		unregister_nmi_handler(NMI_LOCAL, HANDLER_NAME);
		registered = false;
	}
	mutex_unlock(&pctr_lock);
}

int pctr_nmi_get(void)
{
	int err = 0;

	/* Ahead of perf's, which clears all status while Intel PT traces. */
	if (!registered)
		err = register_nmi_handler(NMI_LOCAL, handle_nmi,
					   NMI_FLAG_FIRST, HANDLER_NAME);
	registered = !err;
	wanted = !err;
	return err;
}

/* The handler stays for late NMIs, and then costs other NMIs nothing. */
void pctr_nmi_put(void)
{
	wanted = false;
	unwanted_since = jiffies;
	cancel_delayed_work(&unregister_work);
	schedule_delayed_work(&unregister_work, msecs_to_jiffies(LATE_NMI_MS));
}

void pctr_nmi_exit(void)
{
	unsigned int cpu;

	cancel_delayed_work_sync(&unregister_work);
	if (!registered)
		return;
	for_each_possible_cpu(cpu) {
		struct direct_cpu *direct = per_cpu_ptr(pctr_direct_cpus, cpu);

		while (READ_ONCE(direct->owed) &&
		       !time_after(jiffies, direct->owed_until))
			schedule_timeout_uninterruptible(1);
	}
	/* This waits for handlers that are running. */
	unregister_nmi_handler(NMI_LOCAL, HANDLER_NAME);
}
