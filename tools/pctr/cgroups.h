/* SPDX-License-Identifier: MIT */
/* Cgroups by name: a path from the root of cgroup v2, as perf takes it. */
#ifndef PCTR_CGROUPS_H
#define PCTR_CGROUPS_H

#include "cli.h"

#define MAX_CGROUPS 4096

struct cgroup {
	char *name; /* as typed; "" stands for whole CPUs */
	int fd; /* its directory, or -1 */
	uint64_t id;
	uint64_t lacks; /* for stat: the events that are not counted in it */
};

struct cgroups {
	struct cgroup *list;
	unsigned int count;
};

/* Returns the cgroup, which may have been in the list already. */
struct cgroup *cgroups_add(struct cgroups *cgroups, const char *name);
/* @patterns is a list of names or regular expressions, and is cut up. */
void cgroups_add_matching(struct cgroups *cgroups, char *patterns);
/* @top, and those up to @depth levels below it. */
void cgroups_add_tree(struct cgroups *cgroups, const char *top,
		      unsigned int depth);
void cgroups_clear(struct cgroups *cgroups);
/* Points @target, which is on CPUs, at the cgroup. */
struct pctr_target cgroup_target(const struct cgroup *cgroup,
				 struct pctr_target target);

#endif
