// SPDX-License-Identifier: GPL-2.0
/* What a scope counts, from text: "cgroup=PATH [depth=N]" or "pid=PID". */
#include <linux/ctype.h>
#include <linux/slab.h>

#include "compat/cgroup.h"
#include "ui/scopes.h"
#include "ui/ui.h"

#define MAX_DEPTH 32
#define CGROUP_MOUNT "/sys/fs/cgroup"

static int parse_pid(struct pctr_target *target, const char *text,
		     struct pctr_why *why)
{
	u64 number;
	int err = pctr_parse_number(text, INT_MAX, &number, why);

	if (err)
		return err;
	target->pid = find_get_pid(number);
	if (!target->pid || !pid_has_task(target->pid, PIDTYPE_TGID))
		return pctr_refuse(why, -ESRCH, "there is no process %llu",
				   number);
	target->text = kasprintf(GFP_KERNEL, "pid=%llu", number);
	return target->text ? 0 : pctr_no_memory(why);
}

/* A path may hold spaces, so the depth is looked for at its end. */
static int cut_depth(struct pctr_target *target, char *path,
		     struct pctr_why *why)
{
	static const char key[] = "depth";
	char *value = strrchr(path, '='), *end = value;
	u64 depth;
	int err;

	while (end && end > path && isspace(end[-1]))
		end--;
	if (!end || end - path <= strlen(key))
		return 0;
	end -= strlen(key);
	if (!isspace(end[-1]) || strncasecmp(end, key, strlen(key)))
		return 0;
	err = pctr_parse_number(skip_spaces(value + 1), MAX_DEPTH, &depth, why);
	if (err)
		return err;
	target->depth = depth;
	*end = '\0';
	strim(path);
	return 0;
}

/* The path starts at the root of the writer's cgroup namespace. */
static int parse_cgroup(struct pctr_target *target, char *path,
			struct pctr_why *why)
{
	size_t length = str_has_prefix(path, CGROUP_MOUNT);
	int err = cut_depth(target, path, why);
	struct cgroup *cgroup;

	if (err)
		return err;
	if (length && (!path[length] || path[length] == '/'))
		path += length;
	path += strspn(path, "/");
	for (length = strlen(path); length && path[length - 1] == '/';)
		path[--length] = '\0';

	cgroup = cgroup_get_from_path(path);
	if (IS_ERR(cgroup))
		return pctr_refuse(why, PTR_ERR(cgroup), PCTR_NO_CGROUP);
	target->cgroup = cgroup;
	target->text = kasprintf(GFP_KERNEL, "cgroup=/%s", path);
	return target->text ? 0 : pctr_no_memory(why);
}

int pctr_target_parse(struct pctr_target *target, char *text,
		      struct pctr_why *why)
{
	const char *key = strim(strsep(&text, "="));

	text = text ? skip_spaces(text) : NULL;
	if (text && *text && !strcasecmp(key, "pid"))
		return parse_pid(target, text, why);
	if (text && *text && !strcasecmp(key, "cgroup"))
		return parse_cgroup(target, text, why);
	return pctr_refuse(why, -EINVAL, PCTR_SCOPE_USAGE);
}

void pctr_target_free(struct pctr_target *target)
{
	if (target->cgroup)
		cgroup_put(target->cgroup);
	put_pid(target->pid);
	kfree(target->text);
}
