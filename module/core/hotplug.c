// SPDX-License-Identifier: GPL-2.0
/* Stops and starts each CPU's counters, for hotplug, suspend and reboot. */
#include <linux/cpu.h>
#include <linux/reboot.h>

#include "core/slot.h"

static enum cpuhp_state hotplug_state;
static bool suspended;

static void update(unsigned int cpu)
{
	bool live = pctr_cpu(cpu)->online && !suspended;

	if (live && !cpumask_test_cpu(cpu, &pctr_live_cpus))
		pctr_cpu_up(cpu);
	else if (!live && cpumask_test_cpu(cpu, &pctr_live_cpus))
		pctr_cpu_down(cpu);
}

/* Runs on the CPU, before any task can and after perf is ready there. */
static int cpu_came_online(unsigned int cpu)
{
	bool is_new = !cpumask_test_cpu(cpu, &pctr_known_cpus);

	mutex_lock(&pctr_lock);
	if (is_new) {
		pctr_hw_discover(per_cpu_ptr(&pctr_pmus, cpu));
		cpumask_set_cpu(cpu, &pctr_known_cpus);
		pctr_cpu_discovered(cpu);
	}
	pctr_cpu(cpu)->online = true;
	update(cpu);
	if (is_new)
		pctr_slots_inherit(cpu);
	mutex_unlock(&pctr_lock);
	return 0;
}

static int cpu_goes_offline(unsigned int cpu)
{
	mutex_lock(&pctr_lock);
	pctr_cpu(cpu)->online = false;
	update(cpu);
	mutex_unlock(&pctr_lock);
	return 0;
}

/*
 * Device callbacks run while user space is frozen and may sleep, and they
 * reach the boot CPU, which hotplug does not.
 */
static int set_suspended(bool value)
{
	unsigned int cpu;

	mutex_lock(&pctr_lock);
	suspended = value;
	for_each_cpu(cpu, &pctr_known_cpus)
		update(cpu);
	mutex_unlock(&pctr_lock);
	return 0;
}

int pctr_cpus_suspend(struct device *unused)
{
	return set_suspended(true);
}

int pctr_cpus_resume(struct device *unused)
{
	return set_suspended(false);
}

/* After a kexec, the next kernel would take counters that run for firmware's. */
static int before_reboot(struct notifier_block *block, unsigned long action,
			 void *unused)
{
	set_suspended(true);
	return NOTIFY_OK;
}

static struct notifier_block reboot_notifier = { .notifier_call =
							 before_reboot };

int pctr_hotplug_init(void)
{
	int state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "pctr:online",
				      cpu_came_online, cpu_goes_offline);

	if (state < 0)
		return state;
	hotplug_state = state;
	register_reboot_notifier(&reboot_notifier);
	return 0;
}

void pctr_hotplug_exit(void)
{
	unregister_reboot_notifier(&reboot_notifier);
	pctr_slots_clear();
	cpuhp_remove_state(hotplug_state);
}
