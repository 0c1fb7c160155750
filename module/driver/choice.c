// SPDX-License-Identifier: GPL-2.0
/* Chooses a driver when the first counter starts, and drops it with the last. */
#include <linux/capability.h>
#include <linux/moduleparam.h>
#include <linux/sysfs.h>

#include "compat/procfs.h"
#include "driver/driver.h"
#include "driver/shared/perf.h"

/* By enum pctr_driver_id. */
static const char *const choices[] = { "auto", "direct", "shared" };

const struct pctr_driver *pctr_driver;

/* All under pctr_lock. */
static enum pctr_driver_id choice;
static unsigned int users;
static const char *reason;
static bool watchdog_is_on; /* as of pctr_lock_to_start() */

static int set_choice(const char *text, const struct kernel_param *param)
{
	int wanted = sysfs_match_string(choices, text), err = 0;

	if (wanted < 0)
		return wanted;
	mutex_lock(&pctr_lock);
	if (pctr_driver && wanted != choice)
		err = -EBUSY;
	else
		WRITE_ONCE(choice, wanted);
	mutex_unlock(&pctr_lock);
	return err;
}

static int get_choice(char *page, const struct kernel_param *param)
{
	return sysfs_emit(page, "%s\n", choices[READ_ONCE(choice)]);
}

static const struct kernel_param_ops choice_ops = {
	.set = set_choice,
	.get = get_choice,
};
module_param_cb(driver, &choice_ops, NULL, 0644);
MODULE_PARM_DESC(driver, "auto, direct or shared; can be changed while idle");

/*
 * The driver that pctr_driver_get() would give. Direct is never a guess: a hold
 * on the PMU's reservation, however short, makes perf's own users fail, and the
 * NMI watchdog and KVM do so in silence.
 */
enum pctr_driver_id pctr_driver_expected(enum pctr_driver_id wanted)
{
	const struct pctr_driver *in_use = READ_ONCE(pctr_driver);

	if (in_use)
		return in_use->id;
	return wanted				     ?:
		       READ_ONCE(choice)	     ?:
		       pctr_first_pmu()->direct_only ? PCTR_DRIVER_DIRECT :
						       PCTR_DRIVER_SHARED;
}

/* Takes pctr_lock, after reading the sysctls that cannot be read under it. */
void pctr_lock_to_start(enum pctr_driver_id wanted, bool samples)
{
	bool direct = pctr_driver_expected(wanted) == PCTR_DRIVER_DIRECT;
	bool watchdog = direct && !READ_ONCE(pctr_driver) &&
			pctr_kernel_sysctl("nmi_watchdog") > 0;

	if (samples && !direct)
		pctr_perf_learn_rate();
	mutex_lock(&pctr_lock);
	watchdog_is_on = watchdog;
}

static int acquire(enum pctr_driver_id wanted, struct pctr_why *why)
{
	bool direct = pctr_driver_expected(wanted) == PCTR_DRIVER_DIRECT;
	const struct pctr_driver *driver = direct ? &pctr_direct_driver :
						    &pctr_shared_driver;
	const struct pctr_pmu *pmu = pctr_first_pmu();
	int err;

	if (cpumask_empty(&pctr_live_cpus))
		return pctr_refuse(why, -EBUSY, "the machine is suspending");
	if (!pmu->family)
		return pctr_refuse(why, -EOPNOTSUPP, "this CPU has no PMU");
	if (direct ? pmu->shared_only : pmu->direct_only)
		return pctr_refuse(why, -EOPNOTSUPP, "%s; use the %s driver",
				   direct ? pmu->shared_only : pmu->direct_only,
				   direct ? "shared" : "direct");
	if (direct && choice != PCTR_DRIVER_DIRECT && !perfmon_capable())
		return pctr_refuse(
			why, -EPERM,
			"taking the PMU for the direct driver needs CAP_PERFMON");
	/* Even if it has no counter just now, as while its threshold changes. */
	if (direct && watchdog_is_on)
		return pctr_refuse(
			why, -EBUSY,
			"the direct driver would stop the NMI watchdog; turn that off first (sysctl kernel.nmi_watchdog=0)");
	err = driver->acquire ? driver->acquire(why) : 0;
	if (err)
		return err;
	reason = choice		  ? "the driver parameter asks for it" :
		 wanted		  ? "its first user asked for it" :
		 pmu->direct_only ?:
				    "that is the default";
	WRITE_ONCE(pctr_driver, driver);
	return 0;
}

/* The caller took the lock with pctr_lock_to_start(). */
int pctr_driver_get(enum pctr_driver_id wanted, unsigned int references,
		    struct pctr_why *why)
{
	enum pctr_driver_id other = pctr_driver ? pctr_driver->id : choice;
	int err;

	lockdep_assert_held(&pctr_lock);

	if (wanted && other && other != wanted)
		return pctr_refuse(why, -EBUSY,
				   "the %s driver is wanted, but %s %s",
				   choices[wanted],
				   pctr_driver ? "counters are on under" :
						 "the driver parameter says",
				   choices[other]);
	err = pctr_driver ? 0 : acquire(wanted, why);
	if (!err)
		users += references;
	return err;
}

void pctr_driver_put(unsigned int references)
{
	lockdep_assert_held(&pctr_lock);

	users -= references;
	if (users || !pctr_driver)
		return;
	pctr_driver->release();
	pctr_sampling_reset();
	WRITE_ONCE(pctr_driver, NULL);
}

/* Why the driver in use was chosen. */
const char *pctr_driver_reason(void)
{
	return READ_ONCE(pctr_driver) ? READ_ONCE(reason) : "no counter is on";
}

/* The only way to know more would be to try the reservation. */
const char *pctr_pmu_holder(void)
{
	const struct pctr_driver *in_use = READ_ONCE(pctr_driver);

	if (in_use == &pctr_direct_driver)
		return "pctr";
	return in_use || pctr_kernel_sysctl("nmi_watchdog") > 0 ? "perf" :
								  "unknown";
}
