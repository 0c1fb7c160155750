// SPDX-License-Identifier: GPL-2.0
/* OpenBSD's ioctls, on the first counters of sysfs. */
#include <linux/uaccess.h>
#include <asm/tsc.h>

#include "core/set.h"
#include "ui/ui.h"

static int read_counters(unsigned int cpu, struct pctrst *state,
			 struct pctr_why *why)
{
	const struct pctr_slot *slot = pctr_cpu(cpu)->slot;
	int err = 0;

	pctr_cpu_read(cpumask_of(cpu), NULL, GENMASK(PCTR_NUM - 1, 0));
	for (unsigned int i = 0; i < PCTR_NUM && !err; i++, slot++) {
		if (!slot->group)
			continue;
		state->pctr_fn[i] = slot->selector;
		err = pctr_slot_value(slot, &state->pctr_hwc[i], why);
	}
	return err;
}

int pctr_openbsd_read(struct pctrst __user *to, struct pctr_why *why)
{
	struct pctrst state = {};
	int err = pctr_may_use_cpus(why);
	unsigned int cpu;

	if (err)
		return err;
	mutex_lock(&pctr_lock);
	cpu = get_cpu();
	state.pctr_tsc = rdtsc_ordered();
	put_cpu();
	/* A task can run on a CPU a moment before the module has seen it. */
	if (cpumask_test_cpu(cpu, &pctr_known_cpus))
		err = read_counters(cpu, &state, why);
	mutex_unlock(&pctr_lock);
	if (!err && copy_to_user(to, &state, sizeof(state)))
		err = pctr_bad_address(why);
	return err;
}

/* The checks come in OpenBSD's order, with its errors. */
int pctr_openbsd_select(unsigned int index, const u32 __user *from,
			bool writable, struct pctr_why *why)
{
	struct pctr_edit edit = { PCTR_SELECTOR, pctr_settings_default(index) };
	const struct pctr_pmu *pmu = pctr_first_pmu();
	bool enabled = true;
	u32 selector;
	int err;

	if (!pmu->family)
		return pctr_refuse(why, -ENODEV, "this CPU has no PMU");
	if (!(pmu->counters & BIT(index)))
		return pctr_refuse(why, -EINVAL, "this CPU has no ctr%u",
				   index);
	if (!writable)
		return pctr_refuse(why, -EPERM, "the descriptor is read-only");
	err = pctr_may_use_cpus(why);
	if (!err && get_user(selector, from))
		err = pctr_bad_address(why);
	if (!err && selector)
		err = pctr_hw_from_selector(selector, index, &edit.to.event,
					    &enabled, why);
	if (err)
		return err;

	edit.to.on = selector;
	edit.to.paused = !enabled;
	return pctr_slot_edit((struct pctr_address){ PCTR_ALL_CPUS, index },
			      &edit, why);
}
