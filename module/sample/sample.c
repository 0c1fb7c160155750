// SPDX-License-Identifier: GPL-2.0
/*
 * Turns an overflow into a sample, and keeps samples from taking over a CPU.
 * This runs in NMI context: no locks, no allocation, no wake-ups.
 */
#include <linux/moduleparam.h>
#include <linux/sched/task_stack.h>

#include "sample/sample.h"

#define WINDOWS_PER_SEC 100
#define WINDOW_NS (NSEC_PER_SEC / WINDOWS_PER_SEC)
/* For a frequency: short enough for a rare event; a frequent one soon lengthens it. */
#define FIRST_PERIOD 4096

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
static void (*unthrottle_counters)(void);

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

static void end_throttle(void *argument)
{
	struct budget *budget = argument;

	refill(budget, ktime_get_mono_fast_ns());
	WRITE_ONCE(budget->throttled, false);
	unthrottle_counters();
}

static enum hrtimer_restart pause_is_over(struct hrtimer *timer)
{
	end_throttle(container_of(timer, struct budget, timer));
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

/* Begins a pause on this CPU, unless one is under way, and logs the gap. */
void pctr_sample_throttle(struct pctr_sampler *sampler)
{
	struct budget *budget = this_cpu_ptr(&budgets);
	struct pctr_ring *ring = pctr_ring_of(sampler);
	u64 now = ktime_get_mono_fast_ns();
	struct pctr_record *record;

	if (!budget->throttled) {
		/* As long as the budget lasted, so samples take at most half the CPU. */
		budget->pause = *budget->left > 0 ?
					WINDOW_NS :
					clamp_t(u64, now - budget->since,
						WINDOW_NS, NSEC_PER_SEC);
		budget->throttled = true;
		irq_work_queue(&budget->work);
	}
	*budget->left = 0;
	if (sampler->throttled)
		return;
	WRITE_ONCE(sampler->throttled, true);
	ring->throttled++;
	if (!pctr_ring_reserve(ring, sizeof(*record)))
		return;
	record = pctr_ring_at(ring, ring->head);
	*record = (struct pctr_record){ PCTR_RECORD_THROTTLE,
					sizeof(*record),
					ring->cpu,
					sampler->sink.label,
					0,
					now };
	pctr_ring_commit(ring, sizeof(*record));
}

bool pctr_sampling_is_throttled(void)
{
	return this_cpu_read(budgets.throttled);
}

bool pctr_renew_budget(struct pctr_sampler *sampler, u64 now)
{
	struct budget *budget = this_cpu_ptr(&budgets);

	if (budget->throttled || budget->unanswered ||
	    now - budget->since < WINDOW_NS) {
		pctr_sample_throttle(sampler);
		return false;
	}
	budget->unanswered = true;
	irq_work_queue(&budget->work);
	refill(budget, now);
	return true;
}

static void set_period(struct pctr_sampler *sampler, u64 period)
{
	sampler->period =
		clamp_t(u64, period, max(128U, sampler->min_period), S32_MAX) &
		-(u64)sampler->period_step;
}

/*
 * Steers towards the event's frequency. The driver has loaded the next period
 * already, so this chooses the one after it.
 */
void pctr_adapt_period(struct pctr_sampler *sampler, u64 now)
{
	u64 ended = min_t(u64, sampler->weight, S32_MAX);
	u64 ideal = div64_u64(ended * sampler->interval,
			      now - sampler->sampled_at ?: 1);

	/* A long gap may be a sleep, so the period falls slowly. */
	ideal = clamp(ideal, ended / 2, ended * 32);
	if (ideal < 2 * ended)
		ideal = (3 * sampler->period + ideal) / 4;
	sampler->sampled_at = now;
	sampler->weight = sampler->period;
	set_period(sampler, ideal);
}

/*
 * Returns the registers that the sample's reader may see, if any.
 *
 * The interrupt of a user-mode event can slip into the kernel, whose addresses
 * its reader may have no right to. It is charged to where the task came in, or
 * to nowhere: in entry code that frame is not yet whole, and on a 32-bit kernel
 * the NMI's own frame may lie over it.
 */
static struct pt_regs *visible(const struct pctr_sampler *sampler,
			       struct pt_regs *regs)
{
	if (!regs || user_mode(regs))
		return regs;
	if (current->flags & PF_VCPU)
		return NULL;
	if (sampler->flags & PCTR_OS)
		return regs;
	regs = pctr_saved_regs(regs);
	if (!regs || !user_mode(regs) || regs->ip >= TASK_SIZE_MAX)
		return NULL;
	return regs;
}

/* The parts of a sample that most do without. */
void pctr_sample_details(const struct pctr_sampler *sampler,
			 struct pctr_sample *sample, struct pt_regs *given)
{
	struct pid_namespace *ns = sampler->sink.pid_ns;
	struct pt_regs *regs = visible(sampler, given);

	sample->ip = regs ? regs->ip : 0;
	if (!regs || !user_mode(regs))
		sample->header.mode = current->flags & PF_VCPU ?
					      PCTR_MODE_GUEST :
					      PCTR_MODE_OS;
	if (ns && sample->tid) {
		sample->pid = task_tgid_nr_ns(current, ns) ?: PCTR_PID_OUTSIDE;
		sample->tid = task_pid_nr_ns(current, ns) ?: PCTR_PID_OUTSIDE;
	}
	if (sampler->flags & PCTR_PRECISE) {
		if (regs == given && (regs->flags & PERF_EFLAGS_EXACT))
			sample->header.mode |= PCTR_MODE_EXACT;
		/* The stack has moved on since that ip. */
		if (sampler->flags & PCTR_STACK)
			regs = visible(sampler, pctr_interrupted_regs(given));
	}
	if (regs && (sampler->flags & PCTR_STACK))
		pctr_stack_capture(sample, regs, sampler->flags);
	/* During an exec the registers are the old program's, and the files the new one's. */
	if (sampler->sink.origins)
		pctr_note_origin((struct pctr_origin *)((char *)sample +
							sample->header.size) -
					 1,
				 (sample->header.mode == PCTR_MODE_USR ||
				  sample->user_frames) &&
						 !current->in_execve ?
					 current->mm :
					 NULL);
}

/* The counter overflowed, and was stopped before its interrupt came. */
void pctr_sample_missed(struct pctr_sampler *sampler)
{
	pctr_ring_lose(pctr_ring_of(sampler), ktime_get_mono_fast_ns());
}

void pctr_sampler_init(struct pctr_sampler *sampler, unsigned int cpu,
		       const struct pctr_checked *what, struct pctr_sink sink)
{
	const struct pctr_event *event = &what->event;

	*sampler = (struct pctr_sampler){
		.sink = sink,
		.header = { PCTR_RECORD_SAMPLE, sizeof(struct pctr_sample), cpu,
			    sink.label, PCTR_MODE_USR },
		.code = event->code,
		.umask = event->umask,
		.flags = event->flags,
		.room = event->flags & PCTR_USER_STACK ?
				PCTR_MAX_USER_STACK_RECORD :
			event->flags & PCTR_STACK ? PCTR_MAX_RECORD :
						    sizeof(struct pctr_sample),
		.detailed = sink.pid_ns ||
			    (event->flags & (PCTR_STACK | PCTR_PRECISE)),
		.period = event->period,
		.min_period = what->needs.min_period,
		.period_step = what->needs.period_step,
	};
	if (sink.origins) {
		sampler->header.size += sizeof(struct pctr_origin);
		sampler->room += sizeof(struct pctr_origin);
	}
	if (event->flags & PCTR_FREQUENCY) {
		sampler->interval = div_u64(NSEC_PER_SEC, event->period);
		set_period(sampler, FIRST_PERIOD);
	}
	sampler->weight = sampler->period;
}

/* Ends every pause, so that the next user does not pay for the last. */
void pctr_sampling_reset(void)
{
	unsigned int cpu;

	for_each_cpu(cpu, &pctr_known_cpus) {
		struct budget *budget = per_cpu_ptr(&budgets, cpu);

		irq_work_sync(&budget->work);
		if (hrtimer_cancel(&budget->timer) &&
		    smp_call_function_single(cpu, end_throttle, budget, true))
			budget->throttled = false;
		/* As if long ago, so that it is renewed at whatever the rate is by then. */
		refill(budget, 0);
	}
}

/* @unthrottle is called on a CPU whose pause is over, in hard interrupt context. */
void pctr_sampling_init(void (*unthrottle)(void))
{
	unsigned int cpu;

	unthrottle_counters = unthrottle;
	for_each_possible_cpu(cpu) {
		struct budget *budget = per_cpu_ptr(&budgets, cpu);

		budget->left = per_cpu_ptr(&pctr_samples_left, cpu);
		budget->work = IRQ_WORK_INIT_HARD(answer);
		hrtimer_setup(&budget->timer, pause_is_over, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
		refill(budget, 0);
	}
}
