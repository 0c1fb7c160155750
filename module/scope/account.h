/* SPDX-License-Identifier: GPL-2.0 */
/* An account is the part of each slot's total that a cgroup or a process ran up. */
#ifndef PCTR_ACCOUNT_H
#define PCTR_ACCOUNT_H

#include "driver/group.h"

struct pctr_account;

/* These take the hotplug lock, and then pctr_lock. */
struct pctr_account *pctr_account_of_cgroup(struct cgroup *cgroup,
					    struct pctr_why *why);
struct pctr_account *pctr_account_of_process(struct pid *pid,
					     struct pctr_why *why);
void pctr_account_destroy(struct pctr_account *account);

bool pctr_accounts_exist(void);
bool pctr_account_has_ended(const struct pctr_account *account);
const char *pctr_account_lost(const struct pctr_account *account);

/* Under pctr_lock. */
void pctr_account_sum(const struct pctr_account *account, unsigned long slots,
		      unsigned long blank, u64 *sums);
void pctr_accounts_zero(const struct cpumask *cpus, unsigned int slot);
void pctr_accounts_forget(const struct pctr_group *group);

/* On the CPU itself, with interrupts off. */
void pctr_accounts_charge_group(const struct pctr_group *group);
void pctr_accounts_charge(void);
void pctr_accounts_sync(void *unused);

#endif
