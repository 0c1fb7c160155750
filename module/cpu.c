// SPDX-License-Identifier: GPL-2.0
/* Each CPU's state and ring, through hotplug and suspend. */
#include <linux/cpu.h>
#include <linux/log2.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "cpu.h"
#include "driver/driver.h"
#include "ring.h"
#include "slot.h"

DEFINE_MUTEX(pctr_lock);
struct pctr_cpu __percpu *pctr_cpus;
DECLARE_WAIT_QUEUE_HEAD(pctr_samples_wait);
struct cpumask pctr_known_cpus, pctr_live_cpus;

static enum cpuhp_state hotplug_state;
static bool suspended;
static unsigned int ring_kb = PCTR_RING_DEFAULT_KB;

static int set_ring_kb(const char *text, const struct kernel_param *param)
{
	unsigned int kb;
	int err = kstrtouint(text, 0, &kb);

	if (err)
		return err;
	if (kb < PCTR_RING_MIN_KB || kb > PCTR_RING_MAX_KB)
		return -ERANGE;
	WRITE_ONCE(ring_kb, roundup_pow_of_two(kb));
	return 0;
}

static const struct kernel_param_ops ring_kb_ops = {
	.set = set_ring_kb,
	.get = param_get_uint,
};
module_param_cb(ring_kb, &ring_kb_ops, &ring_kb, 0644);
MODULE_PARM_DESC(ring_kb, "KiB in each new sample ring (4 to 262144)");

/* Those of @cpus that are counting. Valid until the next call. */
const struct cpumask *pctr_live(const struct cpumask *cpus)
{
	static struct cpumask live;

	lockdep_assert_held(&pctr_lock);
	cpumask_and(&live, cpus, &pctr_live_cpus);
	return &live;
}

static struct pctr_ring *new_ring(const struct pctr_cpu *cpu)
{
	return pctr_ring_create(cpu->id, READ_ONCE(ring_kb),
				&pctr_samples_wait);
}

int pctr_cpu_need_ring(struct pctr_cpu *cpu, struct pctr_why *why)
{
	if (pctr_cpu_ring(cpu))
		return 0;
	rcu_assign_pointer(cpu->ring, new_ring(cpu));
	cpu->ring_is_new = true;
	return pctr_cpu_ring(cpu) ? 0 : pctr_no_memory(why);
}

/* A commit that fails has logged nothing, so its ring can go at once. */
void pctr_cpu_settle_ring(struct pctr_cpu *cpu, bool keep)
{
	if (cpu->ring_is_new && !keep) {
		pctr_ring_destroy(pctr_cpu_ring(cpu));
		RCU_INIT_POINTER(cpu->ring, NULL);
	}
	cpu->ring_is_new = false;
}

static bool is_sampling(const struct pctr_cpu *cpu)
{
	unsigned int slot;

	for_each_slot(slot, cpu->slots_on)
		if (!cpu->counter[slot].owner &&
		    cpu->counter[slot].now.event.period)
			return true;
	return false;
}

/* Frees every ring; a CPU that is still sampling gets an empty one. */
int pctr_clear_samples(struct pctr_why *why)
{
	struct pctr_ring **rings =
		kcalloc(nr_cpu_ids, sizeof(*rings), GFP_KERNEL);
	bool in_use = false;
	unsigned int id;
	int err = 0;

	if (!rings)
		return pctr_no_memory(why);

	mutex_lock(&pctr_lock);
	for_each_cpu(id, &pctr_known_cpus) {
		if (!is_sampling(pctr_cpu(id)))
			continue;
		in_use = true;
		rings[id] = new_ring(pctr_cpu(id));
		if (!rings[id])
			err = pctr_no_memory(why);
	}
	for_each_cpu(id, &pctr_known_cpus)
		if (!err)
			rings[id] = rcu_replace_pointer(pctr_cpu(id)->ring,
							rings[id], true);
	mutex_unlock(&pctr_lock);

	/* An NMI is an RCU reader. */
	if (in_use)
		synchronize_rcu();
	for (id = 0; id < nr_cpu_ids; id++)
		pctr_ring_destroy(rings[id]);
	kfree(rings);
	/* Waiting readers must ask the new rings to wake them. */
	wake_up_interruptible(&pctr_samples_wait);
	return err;
}

static void set_live(const struct pctr_cpu *cpu)
{
	bool live = cpu->online && !suspended;

	if (live == cpumask_test_cpu(cpu->id, &pctr_live_cpus))
		return;
	if (live) {
		cpumask_set_cpu(cpu->id, &pctr_live_cpus);
		pctr_driver_cpus_up(cpumask_of(cpu->id));
	} else {
		pctr_driver_cpus_down(cpumask_of(cpu->id));
		cpumask_clear_cpu(cpu->id, &pctr_live_cpus);
	}
}

static void discover(struct pctr_cpu *cpu, unsigned int id)
{
	cpu->id = id;
	pctr_hw_discover(&cpu->pmu);
	for (unsigned int slot = 0; slot < PCTR_COUNTERS; slot++)
		pctr_counter_init(&cpu->counter[slot], id, slot, &cpu->ring);
}

/* Runs on the CPU, before any task can and after perf is ready there. */
static int cpu_came_online(unsigned int id)
{
	bool is_new = !cpumask_test_cpu(id, &pctr_known_cpus);
	struct pctr_cpu *cpu = pctr_cpu(id);

	if (is_new)
		discover(cpu, id);

	mutex_lock(&pctr_lock);
	cpumask_set_cpu(id, &pctr_known_cpus);
	cpu->online = true;
	set_live(cpu);
	if (is_new)
		pctr_slots_inherit(cpu);
	mutex_unlock(&pctr_lock);
	return 0;
}

static int cpu_goes_offline(unsigned int id)
{
	mutex_lock(&pctr_lock);
	pctr_cpu(id)->online = false;
	set_live(pctr_cpu(id));
	mutex_unlock(&pctr_lock);
	return 0;
}

/*
 * Device callbacks run while user space is frozen and may sleep, and they
 * reach the boot CPU, which hotplug does not.
 */
static int set_suspended(bool value)
{
	unsigned int id;

	mutex_lock(&pctr_lock);
	suspended = value;
	for_each_cpu(id, &pctr_known_cpus)
		set_live(pctr_cpu(id));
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

int pctr_cpus_init(void)
{
	int state;

	pctr_cpus = alloc_percpu(struct pctr_cpu);
	if (!pctr_cpus)
		return -ENOMEM;
	state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "pctr:online",
				  cpu_came_online, cpu_goes_offline);
	if (state < 0) {
		free_percpu(pctr_cpus);
		return state;
	}
	hotplug_state = state;
	return 0;
}

void pctr_cpus_exit(void)
{
	unsigned int id;

	mutex_lock(&pctr_lock);
	pctr_slots_clear(&pctr_known_cpus, PCTR_ALL_SLOTS);
	mutex_unlock(&pctr_lock);
	cpuhp_remove_state(hotplug_state);
	/* Their deferred work looks at the CPUs. */
	pctr_drivers_exit();
	for_each_cpu(id, &pctr_known_cpus)
		pctr_ring_destroy(rcu_dereference_raw(pctr_cpu(id)->ring));
	free_percpu(pctr_cpus);
}
