/* SPDX-License-Identifier: GPL-2.0 */
/* Cgroups, on kernels with and without them. */
#ifndef PCTR_CGROUP_H
#define PCTR_CGROUP_H

#include <linux/cgroup.h>

#ifdef CONFIG_CGROUPS
#include <trace/events/cgroup.h>

#define PCTR_NO_CGROUP "there is no such cgroup v2, and v1 cannot be counted"

static inline bool cgroup_was_removed(const struct cgroup *cgroup)
{
	return !(READ_ONCE(cgroup->self.flags) & CSS_ONLINE);
}

/* Trades the reference to @last, or NULL, for one to the next that is within @depth. */
static inline struct cgroup *
cgroup_next_below(struct cgroup *top, struct cgroup *last, unsigned int depth)
{
	struct cgroup_subsys_state *css = last ? &last->self : &top->self;

	rcu_read_lock();
	do
		css = css_next_descendant_pre(css, &top->self);
	while (css && (css->cgroup->level - top->level > depth ||
		       !css_tryget_online(css)));
	rcu_read_unlock();
	if (last)
		cgroup_put(last);
	return css ? css->cgroup : NULL;
}

/* Returns the path from @top, which starts with a slash, in PATH_MAX bytes; or NULL. */
static inline const char *cgroup_path_below(struct cgroup *top,
					    struct cgroup *cgroup, char *buffer)
{
	unsigned int length =
		kernfs_path_from_node(cgroup->kn, top->kn, buffer, PATH_MAX);

	return length < PATH_MAX ? buffer : NULL;
}
#else
#define PCTR_NO_CGROUP "this kernel has no CONFIG_CGROUPS"
#define cgroup_get_from_fd(...) ERR_PTR(-ENOPKG)
#define task_dfl_cgroup(...) NULL
#define cgroup_id(...) 1
#define cgroup_parent(...) NULL
#define cgroup_get_from_path(...) ERR_PTR(-ENOPKG)
#define cgroup_was_removed(...) true
#define cgroup_next_below(...) NULL
#define cgroup_path_below(...) NULL
#define cgroup_get(...) ((void)0)
#define check_trace_callback_type_cgroup_mkdir(...)
#define check_trace_callback_type_cgroup_rmdir(...)
#define cgroup_put(...) ((void)0)
#define check_trace_callback_type_cgroup_attach_task(...)
#endif

#endif
