/* SPDX-License-Identifier: GPL-2.0 */
/* The interfaces to user space. They come after the CPUs, and go first. */
#ifndef PCTR_FRONTEND_H
#define PCTR_FRONTEND_H

int pctr_sysfs_init(void);
void pctr_sysfs_exit(void);
int pctr_debugfs_init(void);
void pctr_debugfs_exit(void);
int pctr_dev_init(void);
void pctr_dev_exit(void);

#endif
