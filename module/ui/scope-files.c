// SPDX-License-Identifier: GPL-2.0
/* The files in the directory of a scope. */
#include <linux/slab.h>

#include "ui/scopes.h"
#include "ui/ui.h"

/* The directory of one counter. All scopes show the same ones. */
static struct counter_files {
	struct pctr_name name;
	struct attribute_group group;
	struct attribute *attrs[3];
	struct kobj_attribute value, state;
} counter_files[PCTR_COUNTERS];
static const struct attribute_group *groups[PCTR_COUNTERS + 2];

static struct pctr_scope_dir *dir_of(struct kobject *kobj)
{
	return container_of(kobj, struct pctr_scope_dir, kobj);
}

static ssize_t value_show(struct kobject *kobj, struct kobj_attribute *attr,
			  char *page)
{
	struct counter_files *files =
		container_of(attr, struct counter_files, value);
	struct pctr_why why;
	u64 value;
	int err = pctr_slot_get_share(dir_of(kobj)->account,
				      files - counter_files, &value, &why);

	if (err && err != -ENODATA)
		pctr_note_error(err, "scopes/%s/%s/value: %s\n",
				kobject_name(kobj), files->name.text, why.text);
	return err ?: sysfs_emit(page, "%llu\n", value);
}

static ssize_t counter_state_show(struct kobject *kobj,
				  struct kobj_attribute *attr, char *page)
{
	struct pctr_address all = {
		PCTR_ALL_CPUS,
		container_of(attr, struct counter_files, state) - counter_files
	};
	pid_t owner;
	const char *state = pctr_slot_state(all, &owner);

	if (strcmp(state, "off") && pctr_account_lost(dir_of(kobj)->account))
		return sysfs_emit(page, "inexact\n");
	return pctr_state_format(state, owner, page);
}

static ssize_t state_show(struct kobject *kobj, struct kobj_attribute *attr,
			  char *page)
{
	u8 state = pctr_scope_state(dir_of(kobj));

	if (state & PCTR_SHARE_INEXACT)
		return sysfs_emit(page, "inexact\n");
	if (state & PCTR_SHARE_ENDED)
		return sysfs_emit(page, "ended\n");
	return sysfs_emit(page, "%s\n",
			  state & PCTR_SHARE_FULL ? "full" : "running");
}

static ssize_t target_show(struct kobject *kobj, struct kobj_attribute *attr,
			   char *page)
{
	const struct pctr_target *target = &dir_of(kobj)->target;
	int length = sysfs_emit(page, "%*pEhp", (int)strlen(target->text),
				target->text);

	if (target->depth)
		length +=
			sysfs_emit_at(page, length, " depth=%u", target->depth);
	return length + sysfs_emit_at(page, length, "\n");
}

static struct kobj_attribute state_attr = __ATTR_RO_MODE(state, 0400);
static struct kobj_attribute target_attr = __ATTR_RO(target);
static struct attribute *scope_attrs[] = { &state_attr.attr, &target_attr.attr,
					   NULL };
static const struct attribute_group scope_group = { .attrs = scope_attrs };

static void release_dir(struct kobject *kobj)
{
	pctr_target_free(&dir_of(kobj)->target);
	kfree(dir_of(kobj)->strings);
	kfree(dir_of(kobj));
}

const struct kobj_type pctr_scope_type = {
	.release = release_dir,
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = groups,
};

/* Each scope will show the counters in @slots. */
void pctr_scope_files_init(unsigned long slots)
{
	const struct attribute_group **next = groups;
	unsigned int slot;

	*next++ = &scope_group;
	for_each_slot(slot, slots) {
		struct counter_files *files = &counter_files[slot];

		*files = (struct counter_files){
			.name = pctr_slot_name(slot),
			.group = { .name = files->name.text,
				   .attrs = files->attrs },
			.attrs = { &files->value.attr, &files->state.attr },
			.value = __ATTR_RO_MODE(value, 0400),
			.state = __ATTR(state, 0400, counter_state_show, NULL),
		};
		*next++ = &files->group;
	}
}
