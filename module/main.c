// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "cpu.h"
#include "frontend.h"
#include "sample.h"

static int __init pctr_init(void)
{
	int err;

	pctr_sampling_init();
	err = pctr_cpus_init();
	if (err)
		return err;
	err = pctr_debugfs_init();
	if (err)
		goto err_debugfs;
	err = pctr_sysfs_init();
	if (err)
		goto err_sysfs;
	err = pctr_dev_init();
	if (err)
		goto err_dev;

	if (!pctr_first_cpu()->pmu.family)
		pr_info("no counters: %s\n",
			boot_cpu_has(X86_FEATURE_HYPERVISOR) ?
				"this virtual machine has no PMU" :
				"this CPU has no PMU that pctr can drive");
	return 0;

err_dev:
	pctr_sysfs_exit();
err_sysfs:
	pctr_debugfs_exit();
err_debugfs:
	pctr_cpus_exit();
	return err;
}

static void __exit pctr_exit(void)
{
	pctr_dev_exit();
	pctr_sysfs_exit();
	pctr_debugfs_exit();
	pctr_cpus_exit();
}

module_init(pctr_init);
module_exit(pctr_exit);
MODULE_DESCRIPTION("x86 performance counters");
MODULE_VERSION(PCTR_VERSION);
MODULE_LICENSE("GPL");
