// SPDX-License-Identifier: GPL-2.0
/* The direct driver's NMI handler, and how long it stays registered. */
#include <linux/log2.h>
#include <linux/workqueue.h>
#include <asm/nmi.h>

#include "driver/direct.h"
#include "sample.h"

/* Handlers are unregistered by name, and perf's is "PMI". */
#define HANDLER_NAME "pctr"
/* An overflow's interrupt may come late, above all on AMD; none this late. */
#define LATE_NMI_MS 100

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
	pctr_hw_silence(&direct->claim, &counter->direct.reg);
	clear_bit(counter->direct.reg.slot, &direct->armed);
	/* It may have overflowed again since it was loaded. */
	if (!pctr_direct_before_overflow(direct, counter)) {
		pctr_overflow_missed(counter);
		pctr_nmi_owe(direct, 1);
	}
}

/* Reloads @counter and logs its sample, if it has overflowed. */
static __always_inline bool service(struct direct_cpu *direct,
				    struct pctr_counter *counter,
				    struct pt_regs *regs)
{
	u64 mask = direct->claim.pmu->mask, load;
	u64 past = pctr_hw_read(counter->direct.reg.rdpmc) & mask;

	if (likely(past < counter->direct.slack)) {
		load = past - counter->period;
	} else {
		/* It was loaded with its top bit set. */
		if (past > mask >> 1)
			return false;
		load = pctr_direct_load(counter, counter->period - past);
	}
	load &= mask;
	pctr_hw_write(&counter->direct.reg, load);
	counter->count += (past - counter->direct.last) & mask;
	counter->direct.last = load;

	if (unlikely(!pctr_overflow(counter, regs)))
		throttle(direct, counter);
	return true;
}

static noinline int service_all(struct direct_cpu *direct, unsigned long armed,
				struct pt_regs *regs)
{
	unsigned int slot, handled = 0;

	if (armed)
		pctr_hw_ack(&direct->claim, armed);
	for_each_slot(slot, armed)
		handled += service(direct, direct->running[slot], regs);
	if (!handled)
		return claim_stray(direct);
	if (handled > 1)
		pctr_nmi_owe(direct, handled - 1);
	return handled;
}

/*
 * The counters keep running throughout, which saves two writes of global
 * control. So the interrupt is acknowledged first: an overflow before that is
 * seen by service(), and one after it raises a new NMI.
 */
static notrace int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	struct direct_cpu *direct = this_cpu_ptr(&pctr_direct_cpus);
	unsigned long armed = READ_ONCE(direct->armed);
	struct pctr_counter *counter;

	/* One sampling counter is the rule, and the loop costs it a tenth. */
	if (unlikely(!is_power_of_2(armed)))
		return service_all(direct, armed, regs);
	counter = direct->running[__ffs(armed)];
	pctr_hw_ack(&direct->claim, armed);
	return service(direct, counter, regs) ? NMI_HANDLED :
						claim_stray(direct);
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
		struct direct_cpu *direct = per_cpu_ptr(&pctr_direct_cpus, cpu);

		while (READ_ONCE(direct->owed) &&
		       !time_after(jiffies, direct->owed_until))
			schedule_timeout_uninterruptible(1);
	}
	/* This waits for handlers that are running. */
	unregister_nmi_handler(NMI_LOCAL, HANDLER_NAME);
}
