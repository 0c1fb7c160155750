/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PCTR_PROCFS_H
#define PCTR_PROCFS_H

/* These sleep, and take locks that come before the hotplug lock. */
int pctr_kernel_sysctl(const char *name);
bool pctr_may_ptrace(struct task_struct *task);

int pctr_procfs_init(void);
void pctr_procfs_exit(void);

#endif
