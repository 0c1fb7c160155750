// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "compat/procfs.h"
#include "core/slot.h"
#include "scope/follow.h"
#include "ui/ui.h"

/* From the bottom layer up. Each is taken down before those that it needs. */
static const struct stage {
	int (*init)(void);
	void (*exit)(void);
} stages[] = {
	{ pctr_procfs_init, pctr_procfs_exit },
	{ pctr_direct_init, pctr_direct_exit },
	{ pctr_spaces_init, pctr_spaces_exit },
	{ pctr_follow_init, pctr_follow_exit },
	{ pctr_guests_init, pctr_guests_exit },
	{ pctr_moves_init, pctr_moves_exit },
	{ pctr_slots_init, pctr_slots_exit },
	{ pctr_hotplug_init, pctr_hotplug_exit },
	{ pctr_debugfs_init, pctr_debugfs_exit },
	{ pctr_sysfs_init, pctr_sysfs_exit },
	{ pctr_dev_init, pctr_dev_exit },
};

static void take_down(unsigned int count)
{
	pctr_switch_hook_exit();
	while (count--)
		if (stages[count].exit)
			stages[count].exit();
	pctr_sampling_reset();
}

static int __init pctr_init(void)
{
	pctr_sampling_init(pctr_groups_unthrottle);
	pctr_contexts_init();
	pctr_cpu_scope_init();
	for (unsigned int i = 0; i < ARRAY_SIZE(stages); i++) {
		int err = stages[i].init ? stages[i].init() : 0;

		if (err) {
			take_down(i);
			return err;
		}
	}
	if (!pctr_first_pmu()->family)
		pr_info("no counters: %s\n",
			boot_cpu_has(X86_FEATURE_HYPERVISOR) ?
				"this virtual machine has no PMU" :
				"this CPU has no PMU that pctr can drive");
	return 0;
}

static void __exit pctr_exit(void)
{
	take_down(ARRAY_SIZE(stages));
}

module_init(pctr_init);
module_exit(pctr_exit);
MODULE_DESCRIPTION("x86 performance counters");
MODULE_VERSION(PCTR_VERSION);
MODULE_LICENSE("GPL");
