// SPDX-License-Identifier: GPL-2.0
/* Chooses a driver when the first counter starts, and drops it with the last. */
#include <linux/capability.h>
#include <linux/moduleparam.h>
#include <linux/sysfs.h>

#include "driver/driver.h"
#include "sample.h"

#define AUTO PCTR_DRIVER_IDLE

/* By enum pctr_driver_id. */
static const char *const choices[] = { "auto", "direct", "shared" };

const struct pctr_driver *pctr_driver;

/* All under pctr_lock. */
static enum pctr_driver_id choice;
static unsigned int users;
static const char *reason;

static int set_choice(const char *text, const struct kernel_param *param)
{
	int wanted = sysfs_match_string(choices, text), err = 0;

	if (wanted < 0)
		return wanted;
	mutex_lock(&pctr_lock);
	if (pctr_driver && wanted != choice)
		err = -EBUSY;
	else
		choice = wanted;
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

static int acquire(const struct pctr_driver *driver, struct pctr_why *why)
{
	int err = driver->acquire(why);

	if (!err)
		pctr_driver = driver;
	return err;
}

/* Acquires the direct driver, or returns 0 with none if it is to be shared. */
static int choose(enum pctr_driver_id wanted, bool prefer_shared,
		  struct pctr_why *why)
{
	if (cpumask_empty(&pctr_live_cpus))
		return pctr_refuse(why, -EBUSY, "the machine is suspending");

	if (wanted != AUTO) {
		reason = wanted == choice ? "the driver parameter asks for it" :
					    "its first user asked for it";
		return wanted == PCTR_DRIVER_DIRECT ?
			       acquire(&pctr_direct_driver, why) :
			       0;
	}

	if (pctr_first_cpu()->pmu.direct_only) {
		reason = pctr_first_cpu()->pmu.direct_only;
		return acquire(&pctr_direct_driver, why);
	}
	reason = "that is the default";
	return 0;
}

static int get(enum pctr_driver_id wanted, unsigned int references,
	       bool prefer_shared, struct pctr_why *why)
{
	int err = pctr_driver ? 0 : choose(wanted, prefer_shared, why);

	lockdep_assert_held(&pctr_lock);

	if (!err && !pctr_driver)
		err = acquire(&pctr_shared_driver, why);
	if (!err)
		users += references;
	return err;
}

int pctr_driver_get(unsigned int references, bool prefer_shared,
		    struct pctr_why *why)
{
	return get(choice, references, prefer_shared, why);
}

/* The same for one reference, but it leaves an idle shared driver idle. */
int pctr_driver_get_unless_shared(bool prefer_shared, struct pctr_why *why)
{
	int err = pctr_driver ? 0 : choose(choice, prefer_shared, why);

	users += !!pctr_driver;
	return err;
}

/* Takes one reference to that driver, if it is in use or may be chosen. */
int pctr_driver_insist(enum pctr_driver_id wanted, struct pctr_why *why)
{
	enum pctr_driver_id other = pctr_driver ? pctr_driver->id : choice;

	if (other != AUTO && other != wanted)
		return pctr_refuse(why, -EBUSY,
				   "the %s driver is wanted, but %s %s",
				   choices[wanted],
				   pctr_driver ? "counters are on under" :
						 "the driver parameter says",
				   choices[other]);
	return get(wanted, 1, false, why);
}

void pctr_driver_put(unsigned int references)
{
	lockdep_assert_held(&pctr_lock);

	users -= references;
	if (users || !pctr_driver)
		return;
	pctr_driver_cpus_down(&pctr_live_cpus);
	if (pctr_driver->release)
		pctr_driver->release();
	pctr_driver = NULL;
}

void pctr_driver_cpus_up(const struct cpumask *cpus)
{
	if (pctr_driver)
		pctr_driver->cpus_up(cpus);
}

void pctr_driver_cpus_down(const struct cpumask *cpus)
{
	unsigned int cpu;

	if (!pctr_driver)
		return;
	pctr_driver->cpus_down(cpus);
	for_each_cpu(cpu, cpus)
		pctr_sampling_quiesce(cpu);
}

int pctr_check_driver(enum pctr_driver_id driver,
		      const struct pctr_needs *needs, struct pctr_why *why)
{
	bool direct = driver == PCTR_DRIVER_DIRECT;
	const char *objection = direct ? needs->shared_only :
					 needs->direct_only;

	if (!objection)
		return 0;
	return pctr_refuse(why, -EOPNOTSUPP,
			   "%s, so only the %s driver can count it", objection,
			   direct ? "shared" : "direct");
}

/* Why the driver in use was chosen. */
const char *pctr_driver_reason(void)
{
	lockdep_assert_held(&pctr_lock);
	return pctr_driver ? reason : "no counter is on";
}

void pctr_drivers_exit(void)
{
	pctr_direct_driver.exit();
	pctr_shared_driver.exit();
}
