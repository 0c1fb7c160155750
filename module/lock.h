/* SPDX-License-Identifier: GPL-2.0 */
/* docs/architecture.md has the whole lock order. */
#ifndef PCTR_LOCK_H
#define PCTR_LOCK_H

#include <linux/cpumask.h>
#include <linux/mutex.h>

/*
 * Guards the settings, the groups that are tied to CPUs and the choice of
 * driver. The hotplug callbacks take it. So while it is held each of
 * pctr_live_cpus stays up, and nothing may wait for the hotplug lock.
 */
extern struct mutex pctr_lock;
/* The CPUs that are online, unless the machine is suspending. */
extern struct cpumask pctr_live_cpus;

#endif
