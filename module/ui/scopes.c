// SPDX-License-Identifier: GPL-2.0
/* Makes, lists and removes the directories in /sys/class/pctr/scopes. */
#include <linux/ctype.h>
#include <linux/slab.h>

#include "compat/cgroup.h"
#include "scope/follow.h"
#include "ui/scopes.h"
#include "ui/ui.h"

#define MAX_NAME 63

/* Taken before the accounts' lock. No file of a scope takes it. */
static DEFINE_MUTEX(dirs_lock);
/* One that a depth made comes after its top. */
static LIST_HEAD(dirs);
static size_t dir_count, all_strings_size;
static struct device *parent; /* NULL while the module loads and unloads */

static struct pctr_scope_dir *find_dir(const char *name)
{
	struct pctr_scope_dir *dir;

	list_for_each_entry(dir, &dirs, list)
		if (!strcmp(kobject_name(&dir->kobj), name))
			return dir;
	return NULL;
}

static int join_strings(struct pctr_scope_dir *dir, const char *name)
{
	dir->name_size = strlen(name) + 1;
	dir->strings_size =
		ALIGN(dir->name_size + strlen(dir->target.text) + 1, 8);
	dir->strings = kzalloc(dir->strings_size, GFP_KERNEL);
	if (!dir->strings)
		return -ENOMEM;
	sprintf(dir->strings, "%s%c%s", name, '\0', dir->target.text);
	return 0;
}

/* Takes @target over, even if it fails. */
static struct pctr_scope_dir *
add_dir(const char *name, struct pctr_target *target, struct pctr_why *why)
{
	struct pctr_scope_dir *dir = kzalloc(sizeof(*dir), GFP_KERNEL);
	int err;

	if (!dir) {
		pctr_target_free(target);
		return ERR_PTR(pctr_no_memory(why));
	}
	kobject_init(&dir->kobj, &pctr_scope_type);
	xa_init(&dir->below);
	dir->target = *target;
	dir->account = target->pid ?
			       pctr_account_of_process(target->pid, why) :
			       pctr_account_of_cgroup(target->cgroup, why);
	err = PTR_ERR_OR_ZERO(dir->account);
	if (!err && (join_strings(dir, name) ||
		     kobject_add(&dir->kobj, &parent->kobj, "%s", name))) {
		pctr_account_destroy(dir->account);
		err = pctr_no_memory(why);
	}
	if (err) {
		kobject_put(&dir->kobj);
		return ERR_PTR(err);
	}
	list_add_tail(&dir->list, &dirs);
	dir_count++;
	all_strings_size += dir->strings_size;
	return dir;
}

static void remove_one(struct pctr_scope_dir *dir)
{
	if (dir->top)
		xa_erase(&dir->top->below, cgroup_id(dir->target.cgroup));
	xa_destroy(&dir->below);
	list_del(&dir->list);
	dir_count--;
	all_strings_size -= dir->strings_size;
	/* This waits for those who are reading its files. */
	kobject_del(&dir->kobj);
	pctr_account_destroy(dir->account);
	kobject_put(&dir->kobj);
}

static void remove_with_those_below(struct pctr_scope_dir *top)
{
	struct pctr_scope_dir *dir;
	unsigned long id;

	xa_for_each(&top->below, id, dir)
		remove_one(dir);
	remove_one(top);
}

/* "TOP:A:B" for the path /A/B. If that will not do, "TOP:#" and the cgroup's id. */
static char *name_below(const struct pctr_scope_dir *top, const char *path,
			u64 id)
{
	char *name =
		kasprintf(GFP_KERNEL, "%s%s", kobject_name(&top->kobj), path);
	size_t length = 0;

	if (!name)
		return NULL;
	strreplace(name, '/', ':');
	while (isascii(name[length]) && isgraph(name[length]) &&
	       name[length] != '#')
		length++;
	if (!name[length] && length <= NAME_MAX && !find_dir(name))
		return name;
	kfree(name);
	return kasprintf(GFP_KERNEL, "%s:#%llu", kobject_name(&top->kobj), id);
}

/* @buffer has PATH_MAX bytes. */
static int add_below(struct pctr_scope_dir *top, struct cgroup *cgroup,
		     char *buffer, struct pctr_why *why)
{
	const char *path =
		cgroup_path_below(top->target.cgroup, cgroup, buffer);
	bool at_root = !strcmp(top->target.text, "cgroup=/");
	struct pctr_target target = { .cgroup = cgroup };
	u64 id = cgroup_id(cgroup);
	struct pctr_scope_dir *dir;
	char *name;

	if (!path)
		return pctr_refuse(why, -ENAMETOOLONG,
				   "a cgroup's path is too long");
	name = name_below(top, path, id);
	target.text =
		kasprintf(GFP_KERNEL, "%s%s", top->target.text, path + at_root);
	cgroup_get(cgroup);
	if (!name || !target.text) {
		pctr_target_free(&target);
		dir = ERR_PTR(pctr_no_memory(why));
	} else {
		dir = add_dir(name, &target, why);
	}
	kfree(name);
	if (IS_ERR(dir))
		return PTR_ERR(dir);
	dir->top = top;
	if (!xa_insert(&top->below, id, dir, GFP_KERNEL))
		return 0;
	remove_one(dir);
	return pctr_no_memory(why);
}

/* Gives a scope to each cgroup within @top's depth that has none. */
static int fill(struct pctr_scope_dir *top, struct pctr_why *why)
{
	char *buffer = kmalloc(PATH_MAX, GFP_KERNEL);
	int err = buffer ? 0 : pctr_no_memory(why);
	struct cgroup *cgroup = NULL;

	while ((cgroup = cgroup_next_below(top->target.cgroup, cgroup,
					   top->target.depth)))
		if (!err && !xa_load(&top->below, cgroup_id(cgroup)))
			err = add_below(top, cgroup, buffer, why);
	kfree(buffer);
	return err;
}

static void follow_cgroups(struct work_struct *work)
{
	struct pctr_scope_dir *dir, *next;
	struct pctr_why why;

	mutex_lock(&dirs_lock);
	list_for_each_entry_safe(dir, next, &dirs, list)
		if (dir->top && pctr_account_has_ended(dir->account))
			remove_one(dir);
	list_for_each_entry(dir, &dirs, list) {
		if (!dir->target.depth)
			continue;
		WRITE_ONCE(dir->full, fill(dir, &why));
		if (dir->full)
			pctr_note_error(0, "scopes/%s: %s\n",
					kobject_name(&dir->kobj), why.text);
	}
	mutex_unlock(&dirs_lock);
}

static DECLARE_WORK(cgroups_work, follow_cgroups);

static void on_cgroups_change(void *unused, struct cgroup *cgroup,
			      const char *path)
{
	queue_work(system_dfl_wq, &cgroups_work);
}

static struct pctr_probe probes[] = {
	{ "cgroup_mkdir", on_cgroups_change },
	{ "cgroup_rmdir", on_cgroups_change },
};

/* The probes stay until the module goes: they cost only a change of cgroups. */
static int watch_cgroups(struct pctr_why *why)
{
	check_trace_callback_type_cgroup_mkdir(on_cgroups_change);
	check_trace_callback_type_cgroup_rmdir(on_cgroups_change);

	return pctr_probe_register(&probes[0], why) ?:
		       pctr_probe_register(&probes[1], why);
}

static int check_name(const char *name, struct pctr_why *why)
{
	size_t length = 0;

	while (name[length] && isascii(name[length]) &&
	       (isalnum(name[length]) ||
		(length && strchr("_-.@", name[length]))))
		length++;
	/* The driver core has entries of its own in the directory. */
	if (!strcmp(name, "uevent") || !strcmp(name, "subsystem"))
		return pctr_refuse(why, -EINVAL,
				   "sysfs keeps the name %s for itself", name);
	if (length && length <= MAX_NAME && !name[length])
		return 0;
	return pctr_refuse(
		why, -EINVAL,
		"a name is a letter or digit, and then up to %u of those or of _-.@",
		MAX_NAME - 1);
}

static int check_is_new(const char *name, const struct pctr_target *target,
			struct pctr_why *why)
{
	const struct pctr_scope_dir *dir = find_dir(name);

	if (!parent)
		return pctr_refuse(why, -ENODEV,
				   "pctr is loading or unloading");
	if (!dir)
		return 0;
	if (dir->target.pid == target->pid &&
	    dir->target.cgroup == target->cgroup &&
	    dir->target.depth == target->depth)
		return pctr_refuse(why, -EALREADY, "%s has this target already",
				   name);
	return pctr_refuse(why, -EEXIST, "the name %s is taken", name);
}

static int add_top(const char *name, struct pctr_target *target,
		   struct pctr_why *why)
{
	int err = check_is_new(name, target, why);
	struct pctr_scope_dir *dir;

	if (!err && target->cgroup)
		err = pctr_moves_watch(why);
	if (!err && target->depth)
		err = watch_cgroups(why);
	if (err) {
		pctr_target_free(target);
		return err;
	}
	dir = add_dir(name, target, why);
	if (IS_ERR(dir))
		return PTR_ERR(dir);
	err = dir->target.depth ? fill(dir, why) : 0;
	if (err)
		remove_with_those_below(dir);
	return err;
}

/* @text comes from pctr_clean_text(), and is cut up. */
int pctr_scope_new(char *text, struct pctr_why *why)
{
	const char *name = strsep(&text, " \t");
	struct pctr_target target = {};
	int err;

	if (!text || strchr(name, '='))
		return pctr_refuse(why, -EINVAL, PCTR_SCOPE_USAGE);
	err = check_name(name, why) ?: pctr_target_parse(&target, text, why);
	if (err) {
		pctr_target_free(&target);
		return err;
	}
	mutex_lock(&dirs_lock);
	err = add_top(name, &target, why);
	mutex_unlock(&dirs_lock);
	return err;
}

int pctr_scope_delete(char *name, struct pctr_why *why)
{
	struct pctr_scope_dir *dir;
	int err = 0;

	mutex_lock(&dirs_lock);
	dir = find_dir(name);
	if (!dir)
		err = pctr_refuse(why, -ENOENT, "no scope has this name");
	else if (dir->top)
		err = pctr_refuse(why, -EBUSY,
				  "it goes with its cgroup, or with %s",
				  kobject_name(&dir->top->kobj));
	else
		remove_with_those_below(dir);
	/* One that was full may have room now. */
	if (!err)
		queue_work(system_dfl_wq, &cgroups_work);
	mutex_unlock(&dirs_lock);
	return err;
}

/* Returns where the next record goes. */
static void *describe(const struct pctr_scope_dir *dir,
		      const struct pctr_shares *list, unsigned int values,
		      struct pctr_share *share)
{
	u16 name = struct_size(share, value, values);

	*share = (struct pctr_share){
		.size = name + dir->strings_size,
		.name = name,
		.target = name + dir->name_size,
		.state = pctr_scope_state(dir) |
			 (dir->top ? PCTR_SHARE_BELOW : 0),
		.depth = dir->target.depth,
	};
	pctr_account_sum(dir->account, list->counters,
			 share->state & PCTR_SHARE_INEXACT ? U32_MAX :
							     list->inexact,
			 share->value);
	memcpy((char *)share + name, dir->strings, dir->strings_size);
	return (char *)share + share->size;
}

/*
 * Returns every scope's record, to kvfree(), and fills in the rest of @list.
 * If list->size is too small, it becomes what is needed.
 */
struct pctr_share *pctr_scopes_snapshot(struct pctr_shares *list,
					struct pctr_why *why)
{
	struct pctr_share *shares, *share;
	struct pctr_scope_dir *dir;
	u32 room = list->size;
	unsigned int values;

	mutex_lock(&dirs_lock);
	mutex_lock(&pctr_lock);
	if (dir_count)
		pctr_slots_read_sums(list);
	values = hweight32(list->counters);
	list->size = dir_count * struct_size(share, value, values) +
		     all_strings_size;
	if (list->size > room)
		shares = ERR_PTR(pctr_refuse(
			why, -ENOSPC, "the scopes take %u bytes", list->size));
	else
		shares = kvmalloc(list->size, GFP_KERNEL) ?:
				 ERR_PTR(pctr_no_memory(why));
	share = shares;
	if (!IS_ERR(shares))
		list_for_each_entry(dir, &dirs, list)
			share = describe(dir, list, values, share);
	mutex_unlock(&pctr_lock);
	mutex_unlock(&dirs_lock);
	return shares;
}

/* Scopes go under @dev, and show the counters in @slots. */
void pctr_scopes_init(struct device *dev, unsigned long slots)
{
	pctr_scope_files_init(slots);
	mutex_lock(&dirs_lock);
	parent = dev;
	mutex_unlock(&dirs_lock);
}

void pctr_scopes_exit(void)
{
	mutex_lock(&dirs_lock);
	parent = NULL;
	while (!list_empty(&dirs))
		remove_one(list_last_entry(&dirs, struct pctr_scope_dir, list));
	for (unsigned int i = 0; i < ARRAY_SIZE(probes); i++)
		pctr_probe_unregister(&probes[i]);
	mutex_unlock(&dirs_lock);
	tracepoint_synchronize_unregister();
	cancel_work_sync(&cgroups_work);
}
