// SPDX-License-Identifier: GPL-2.0
/*
 * Turns an overflow into a sample, and keeps samples from taking over a CPU.
 * This runs in NMI context: no locks, no allocation, no wake-ups.
 */
#include <linux/moduleparam.h>
#include <linux/sched.h>
#include <linux/timekeeping.h>

#include "driver/driver.h"
#include "ring.h"
#include "sample.h"
#include "stack.h"

#define WINDOWS_PER_SEC 100
#define WINDOW_NS (NSEC_PER_SEC / WINDOWS_PER_SEC)

/*
 * A CPU may take one window's worth of samples, and then gets more only if a
 * window has passed and it has taken an ordinary interrupt meanwhile. The
 * second test catches a machine too slow to reach the rate.
 */
struct budget {
	int left;
	bool throttled;
	bool unanswered; /* @work is queued and has not run */
	u64 since;
	u64 pause;
	struct irq_work work;
	struct hrtimer timer;
};

static DEFINE_PER_CPU(struct budget, budgets);
static unsigned int max_rate = 50000;

static int set_max_rate(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1000, 1000000);
}

static const struct kernel_param_ops max_rate_ops = {
	.set = set_max_rate,
	.get = param_get_uint,
};
module_param_cb(max_rate, &max_rate_ops, &max_rate, 0644);
MODULE_PARM_DESC(max_rate, "Samples a second on each CPU (1000 to 1000000)");

static void refill(struct budget *budget, u64 now)
{
	budget->since = now;
	WRITE_ONCE(budget->left, READ_ONCE(max_rate) / WINDOWS_PER_SEC);
}

static enum hrtimer_restart end_throttle(struct hrtimer *timer)
{
	struct budget *budget = container_of(timer, struct budget, timer);

	refill(budget, ktime_get_mono_fast_ns());
	WRITE_ONCE(budget->throttled, false);
	/* pctr_sampling_quiesce() waits for this before the driver goes. */
	pctr_driver->unthrottle();
	return HRTIMER_NORESTART;
}

static void answer(struct irq_work *work)
{
	struct budget *budget = container_of(work, struct budget, work);

	WRITE_ONCE(budget->unanswered, false);
	if (READ_ONCE(budget->throttled) && !hrtimer_is_queued(&budget->timer))
		hrtimer_start(&budget->timer, budget->pause,
			      HRTIMER_MODE_REL_PINNED_HARD);
}

static void log_throttle(struct pctr_counter *counter, struct pctr_ring *ring,
			 u64 now)
{
	struct pctr_record *record = pctr_ring_reserve(ring, sizeof(*record));

	ring->throttled++;
	if (!record)
		return;
	*record = counter->template.header;
	record->type = PCTR_RECORD_THROTTLE;
	record->size = sizeof(*record);
	record->time = now;
	pctr_ring_commit(ring, sizeof(*record));
}

static noinline bool budget_spent(struct pctr_counter *counter,
				  struct pctr_ring *ring, u64 now)
{
	struct budget *budget = this_cpu_ptr(&budgets);
	u64 elapsed = now - budget->since;

	if (!budget->throttled) {
		budget->throttled = elapsed < WINDOW_NS || budget->unanswered;
		/* Samples then take at most half of the CPU. */
		budget->pause = clamp_t(u64, elapsed, WINDOW_NS, NSEC_PER_SEC);
		budget->unanswered = true;
		irq_work_queue(&budget->work);
	}
	if (!budget->throttled) {
		refill(budget, now);
		return true;
	}

	budget->left = 0;
	if (!counter->throttled)
		log_throttle(counter, ring, now);
	WRITE_ONCE(counter->throttled, true);
	return false;
}

static __always_inline void log_sample(struct pctr_counter *counter,
				       struct pctr_ring *ring,
				       struct pt_regs *regs, u64 now,
				       bool with_stack)
{
	struct pctr_sample *sample = pctr_ring_reserve(
		ring, with_stack ? PCTR_MAX_RECORD : sizeof(*sample));

	if (unlikely(!sample)) {
		pctr_ring_lose(ring, now);
		return;
	}
	*sample = counter->template;
	sample->header.mode = user_mode(regs) ? PCTR_MODE_USR : PCTR_MODE_OS;
	sample->header.time = now;
	sample->ip = regs->ip;
	sample->pid = current->tgid;
	sample->tid = current->pid;
	if (with_stack)
		pctr_stack_capture(sample, regs);
	ring->samples++;
	pctr_ring_commit(ring, with_stack ? sample->header.size : sizeof(*sample));
}

/*
 * Logs an overflow of @counter. If this returns false the driver must stop
 * its interrupts, but not its counting, until its unthrottle() is called.
 */
bool pctr_overflow(struct pctr_counter *counter, struct pt_regs *regs)
{
	struct pctr_ring *ring = rcu_dereference_raw(*counter->ring);
	u64 now = ktime_get_mono_fast_ns();

	if (counter->now.event.flags & PCTR_STACK)
		log_sample(counter, ring, regs, now, true);
	else
		log_sample(counter, ring, regs, now, false);

	return likely(raw_cpu_dec_return(budgets.left) > 0) ||
	       budget_spent(counter, ring, now);
}

/* @counter overflowed, and was stopped before its interrupt came. */
void pctr_overflow_missed(struct pctr_counter *counter)
{
	pctr_ring_lose(rcu_dereference_raw(*counter->ring),
		       ktime_get_mono_fast_ns());
}

/* Called once nothing on @cpu can overflow any more. */
void pctr_sampling_quiesce(unsigned int cpu)
{
	struct budget *budget = per_cpu_ptr(&budgets, cpu);

	irq_work_sync(&budget->work);
	hrtimer_cancel(&budget->timer);
	budget->throttled = false;
	refill(budget, 0);
}

void pctr_sampling_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct budget *budget = per_cpu_ptr(&budgets, cpu);

		budget->work = IRQ_WORK_INIT_HARD(answer);
		hrtimer_setup(&budget->timer, end_throttle, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
		refill(budget, 0);
	}
}
