// SPDX-License-Identifier: GPL-2.0
/*
 * Turns an overflow into a sample, and keeps samples from taking over a CPU.
 * This runs in NMI context: no locks, no allocation, no wake-ups.
 */
#include <linux/moduleparam.h>
#include <linux/sched.h>

#include "driver/driver.h"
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
	int *left; /* this CPU's pctr_samples_left */
	bool throttled;
	bool unanswered; /* @work is queued and has not run */
	u64 since;
	u64 pause;
	struct irq_work work;
	struct hrtimer timer;
};

DEFINE_PER_CPU(int, pctr_samples_left);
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
	WRITE_ONCE(*budget->left, READ_ONCE(max_rate) / WINDOWS_PER_SEC);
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

void pctr_log_throttle(struct pctr_counter *counter)
{
	struct pctr_ring *ring = pctr_ring_of(counter);
	struct pctr_record *record;

	ring->throttled++;
	if (!pctr_ring_reserve(ring, sizeof(*record)))
		return;
	record = pctr_ring_at(ring, ring->head);
	*record = pctr_template(counter)->header;
	record->type = PCTR_RECORD_THROTTLE;
	record->mode = 0;
	record->size = sizeof(*record);
	record->time = ktime_get_mono_fast_ns();
	pctr_ring_commit(ring, sizeof(*record));
}

bool pctr_budget_spent(struct pctr_counter *counter, u64 now)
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

	*budget->left = 0;
	if (!counter->throttled)
		pctr_log_throttle(counter);
	WRITE_ONCE(counter->throttled, true);
	return false;
}

/*
 * Steers towards the event's frequency. The driver has loaded the next period
 * already, so this chooses the one after it.
 */
static void adapt_period(struct pctr_counter *counter, u64 now)
{
	u64 ended = pctr_template(counter)->period;
	u64 elapsed = now - counter->sampled_at;
	u64 wanted = div_u64(NSEC_PER_SEC, counter->now.event.period);
	u64 ideal = div64_u64(ended * wanted, elapsed ?: 1);

	/* A long gap may be a sleep, so the period falls slowly. */
	ideal = clamp(ideal, ended / 2, ended * 32);
	if (ideal < 2 * ended)
		ideal = (3 * counter->period + ideal) / 4;
	counter->sampled_at = now;
	pctr_template(counter)->period = counter->period;
	counter->period = clamp_t(u64, ideal, 128, S32_MAX) &
			  -(u64)counter->needs.period_step;
}

/* The rarer parts of a sample. Returns its size. @regs may be NULL. */
u32 pctr_finish_sample(struct pctr_counter *counter, struct pctr_sample *sample,
		       struct pt_regs *regs)
{
	if (counter->pid_ns) {
		sample->pid = task_tgid_nr_ns(current, counter->pid_ns);
		sample->tid = task_pid_nr_ns(current, counter->pid_ns);
	}
	if (regs && (counter->now.event.flags & PCTR_STACK))
		pctr_stack_capture(sample, regs);
	return sample->header.size;
}

/* Logs a sample outside the budget, for perf's events that perf throttles. */
void pctr_log_sample(struct pctr_counter *counter, struct pt_regs *regs,
		     u64 now)
{
	__pctr_log_sample(counter, regs, now, false);
}

/* Logs an overflow of a counter that has more to it than a fixed period. */
void pctr_log_overflow(struct pctr_counter *counter, struct pt_regs *regs,
		       u64 now)
{
	pctr_log_sample(counter, regs, now);
	if (counter->now.event.flags & PCTR_FREQUENCY)
		adapt_period(counter, now);
}

/* @counter overflowed, and was stopped before its interrupt came. */
void pctr_overflow_missed(struct pctr_counter *counter)
{
	pctr_ring_lose(pctr_ring_of(counter), ktime_get_mono_fast_ns());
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

		budget->left = per_cpu_ptr(&pctr_samples_left, cpu);
		budget->work = IRQ_WORK_INIT_HARD(answer);
		hrtimer_setup(&budget->timer, end_throttle, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
		refill(budget, 0);
	}
}
