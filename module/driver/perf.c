// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/sched/task.h>

#include "driver/driver.h"
#include "driver/perf.h"

static struct perf_event *explain(struct perf_event *event,
				  struct pctr_why *why)
{
	int err = PTR_ERR_OR_ZERO(event);

	switch (err) {
	case 0:
		return event;
	case -ENOMEM:
		return ERR_PTR(pctr_no_memory(why));
	case -ESRCH:
		return ERR_PTR(pctr_refuse(why, err, "the task has exited"));
	case -EBUSY:
		return ERR_PTR(pctr_refuse(
			why, err, "a driver other than perf holds the PMU"));
	case -ENOENT:
	case -ENODEV:
		return ERR_PTR(pctr_refuse(
			why, -EIO,
			"perf has no driver for it: " PCTR_DEAD_PMU));
	default:
		return ERR_PTR(pctr_refuse(why, -EOPNOTSUPP,
					   "perf refuses this event (%pe)",
					   event));
	}
}

/*
 * The attr.type of @cpu's PMU, or a negative errno. PERF_TYPE_RAW reaches only
 * the big cores of a hybrid CPU, but a generic event finds its way to any.
 */
int pctr_perf_type(unsigned int cpu, struct pctr_why *why)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
	};
	u32 *type = &pctr_cpu(cpu)->perf_type;
	struct perf_event *event;

	lockdep_assert_held(&pctr_lock);

	if (!pctr_cpu(cpu)->pmu.core_type)
		return PERF_TYPE_RAW;
	if (*type)
		return *type;
	event = pctr_perf_create(&attr, cpu, NULL, NULL, NULL, why);
	if (IS_ERR(event))
		return PTR_ERR(event);
	*type = event->pmu->type;
	perf_event_release_kernel(event);
	return *type;
}

/* A disabled event that only counts. */
struct perf_event_attr pctr_perf_attr(u32 type, const struct pctr_event *event)
{
	return (struct perf_event_attr){
		.type = type,
		.size = sizeof(struct perf_event_attr),
		.config = pctr_hw_raw_config(event),
		.config1 = event->extra,
		.exclude_user = !(event->flags & PCTR_USR),
		.exclude_kernel = !(event->flags & PCTR_OS),
		.disabled = 1,
	};
}

/*
 * The front ends have checked the caller's rights. Perf adds just one check,
 * for events on a CPU, which the caller need not pass for pctr's own tests.
 */
struct perf_event *pctr_perf_create(struct perf_event_attr *attr, int cpu,
				    struct task_struct *task,
				    perf_overflow_handler_t handler,
				    void *context, struct pctr_why *why)
{
	const struct cred *caller = override_creds(
		task ? current_cred() : rcu_dereference_raw(init_task.cred));
	struct perf_event *event = perf_event_create_kernel_counter(
		attr, cpu, task, handler, context);

	revert_creds(caller);
	event = explain(event, why);
	if (IS_ERR(event) || attr->type == PERF_TYPE_SOFTWARE ||
	    !event->hw.extra_reg.reg == !attr->config1)
		return event;

	/* Perf would ignore extra=, or count with a filter that matches nothing. */
	perf_event_release_kernel(event);
	return ERR_PTR(pctr_refuse(why, -EOPNOTSUPP, "this event %s extra=",
				   attr->config1 ? "takes no" : "needs"));
}

/* Whether perf has a PMU that counts. Reading a counter runs kernel code. */
int pctr_perf_test(struct pctr_why *why)
{
	unsigned int cpu = cpumask_first(&pctr_live_cpus);
	int type = pctr_perf_type(cpu, why);
	struct perf_event_attr attr;
	struct perf_event *event;
	struct pctr_event test;
	u64 first, enabled, running;
	bool dead;

	if (type < 0)
		return type;
	if (!pctr_cpu(cpu)->pmu.family)
		return pctr_refuse(why, -EOPNOTSUPP, "this CPU has no PMU");
	if (pctr_cpu(cpu)->pmu.direct_only)
		return pctr_refuse(why, -EOPNOTSUPP,
				   "%s; use the direct driver",
				   pctr_cpu(cpu)->pmu.direct_only);
	pctr_hw_test_event(&test);
	attr = pctr_perf_attr(type, &test);
	attr.disabled = 0;
	event = pctr_perf_create(&attr, cpu, NULL, NULL, NULL, why);
	if (IS_ERR(event))
		return PTR_ERR(event);
	first = perf_event_read_value(event, &enabled, &running);
	/* With no counter to spare, the real event is refused in its turn. */
	dead = running &&
	       perf_event_read_value(event, &enabled, &running) == first;
	perf_event_release_kernel(event);
	return dead ? pctr_refuse(why, -EIO, PCTR_DEAD_PMU) : 0;
}
