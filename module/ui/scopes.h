/* SPDX-License-Identifier: GPL-2.0 */
/* In sysfs a scope is a directory that gives an account a name. */
#ifndef PCTR_SCOPES_H
#define PCTR_SCOPES_H

#include <linux/xarray.h>

#include "core/slot.h"

struct pctr_target {
	/* It has a reference to one of these two. */
	struct cgroup *cgroup;
	struct pid *pid;
	unsigned int depth; /* the levels of cgroups below that get scopes too */
	char *text;
};

struct pctr_scope_dir {
	struct kobject kobj;
	struct pctr_target target;
	struct pctr_account *account;
	/* Its name and its target's text, as a record of PCTR_IOC_SHARES ends. */
	char *strings;
	u16 name_size, strings_size;
	bool full; /* some cgroup within its depth has no scope */
	/* Under the lock in scopes.c. */
	struct list_head list;
	struct pctr_scope_dir *top; /* the one whose depth made it, or NULL */
	struct xarray below; /* those that its own depth made, by cgroup id */
};

/* scope-files.c. Releasing a directory frees it and its target. */
extern const struct kobj_type pctr_scope_type;

void pctr_scope_files_init(unsigned long slots);

/* PCTR_SHARE_* */
static inline u8 pctr_scope_state(const struct pctr_scope_dir *dir)
{
	return (pctr_account_lost(dir->account) ? PCTR_SHARE_INEXACT : 0) |
	       (pctr_account_has_ended(dir->account) ? PCTR_SHARE_ENDED : 0) |
	       (READ_ONCE(dir->full) ? PCTR_SHARE_FULL : 0);
}

/* target.c. After a failure too, the caller frees the target. */
int pctr_target_parse(struct pctr_target *target, char *text,
		      struct pctr_why *why);
void pctr_target_free(struct pctr_target *target);

#endif
