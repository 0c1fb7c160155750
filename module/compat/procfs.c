// SPDX-License-Identifier: GPL-2.0
/*
 * What the kernel exports to no module, but tells anyone who asks procfs. The
 * mount is the module's own, so a caller's mounts cannot forge the answer.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mount.h>
#include <linux/pid_namespace.h>

#include "compat/procfs.h"

static struct vfsmount *procfs;
static struct pid_namespace *procfs_ns; /* the mount holds it */

static struct file *open_file(const char *path)
{
	if (!procfs)
		return ERR_PTR(-ENOENT);
	return file_open_root_mnt(procfs, path, O_RDONLY, 0);
}

/* The number in /proc/sys/kernel/@name, or a negative errno. */
int pctr_kernel_sysctl(const char *name)
{
	char path[64], text[16] = "";
	struct file *file;
	loff_t position = 0;
	int value;

	snprintf(path, sizeof(path), "sys/kernel/%s", name);
	file = open_file(path);
	if (IS_ERR(file))
		return PTR_ERR(file);
	kernel_read(file, text, sizeof(text) - 1, &position);
	fput(file);
	return kstrtoint(text, 10, &value) ?: value;
}

/* Opening "maps" runs ptrace's check, with its hook for security modules. */
bool pctr_may_ptrace(struct task_struct *task)
{
	struct file *file;
	char path[24];

	snprintf(path, sizeof(path), "%d/maps",
		 task_pid_nr_ns(task, procfs_ns));
	file = open_file(path);
	if (IS_ERR(file))
		return false;
	fput(file);
	/* Without an mm nothing was checked, or the number was another task's. */
	return READ_ONCE(task->mm) && !(task->flags & PF_KTHREAD);
}

int pctr_procfs_init(void)
{
	struct file_system_type *type = get_fs_type("proc");

	procfs_ns = task_active_pid_ns(current);
	procfs = type ? kern_mount(type) : NULL;
	return PTR_ERR_OR_ZERO(procfs);
}

void pctr_procfs_exit(void)
{
	kern_unmount(procfs);
}
