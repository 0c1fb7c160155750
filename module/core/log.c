// SPDX-License-Identifier: GPL-2.0
/* Each CPU's ring for the samples of its slots, which debugfs reads. */
#include <linux/log2.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "core/slot.h"

struct pctr_cpu __percpu *pctr_cpus;
DECLARE_WAIT_QUEUE_HEAD(pctr_samples_wait);

/* Twice a set's, as each sample has its origin too. */
static unsigned int ring_kb = 2 * PCTR_RING_DEFAULT_KB;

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

static struct pctr_ring *new_ring(unsigned int cpu)
{
	return pctr_ring_create(cpu, READ_ONCE(ring_kb), PCTR_RING_SPARE,
				&pctr_samples_wait);
}

int pctr_cpu_need_ring(unsigned int cpu, struct pctr_why *why)
{
	if (!IS_ENABLED(CONFIG_DEBUG_FS))
		return pctr_refuse(
			why, -ENOPKG,
			"this kernel has no CONFIG_DEBUG_FS to show the samples; use \"pctr record\"");
	if (pctr_cpu_ring(cpu))
		return 0;
	rcu_assign_pointer(pctr_cpu(cpu)->ring, new_ring(cpu));
	pctr_cpu(cpu)->ring_is_new = true;
	return pctr_cpu_ring(cpu) ? 0 : pctr_no_memory(why);
}

/* A commit that fails has logged nothing, so its ring can go at once. */
void pctr_cpu_settle_ring(unsigned int cpu, bool keep)
{
	if (pctr_cpu(cpu)->ring_is_new && !keep)
		pctr_ring_destroy(
			rcu_replace_pointer(pctr_cpu(cpu)->ring, NULL, true));
	pctr_cpu(cpu)->ring_is_new = false;
}

static bool is_sampling(const struct pctr_cpu *cpu)
{
	unsigned int index;

	for_each_slot(index, cpu->slots_on)
		if (!cpu->slot[index].owner &&
		    cpu->slot[index].now.event.period)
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

	pctr_spaces_forget();
	mutex_lock(&pctr_lock);
	for_each_cpu(id, &pctr_known_cpus) {
		if (!is_sampling(pctr_cpu(id)))
			continue;
		in_use = true;
		rings[id] = new_ring(id);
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
