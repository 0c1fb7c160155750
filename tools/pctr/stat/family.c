// SPDX-License-Identifier: MIT
/*
 * The processes that a set has come to follow, as /proc shows them. A set that
 * is opened later has to be attached to each.
 */
#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stat.h"

struct pids {
	pid_t *pid;
	size_t count;
};

struct family {
	const struct workload *workload;
	struct pids members;
	struct pids
		older; /* children from before the counting, which are no members */
	long newest; /* the machine's newest task, at the last look */
};

static bool has(const struct pids *pids, pid_t pid)
{
	for (size_t i = 0; i < pids->count; i++)
		if (pids->pid[i] == pid)
			return true;
	return false;
}

static void add(struct pids *pids, pid_t pid)
{
	pids->pid = reallocarray(pids->pid, pids->count + 1, sizeof(pid));
	if (!pids->pid)
		die("out of memory");
	pids->pid[pids->count++] = pid;
}

static void add_children(const struct family *family, struct pids *to,
			 pid_t parent)
{
	DIR *threads = open_threads(parent);
	char path[64];
	pid_t child;

	if (!threads)
		return;
	for (pid_t thread; (thread = next_thread(threads));) {
		FILE *children;

		snprintf(path, sizeof(path), "/proc/%d/task/%d/children",
			 parent, thread);
		children = fopen(path, "re");
		if (!children)
			continue;
		while (fscanf(children, "%d", &child) == 1)
			if (!has(&family->members, child) &&
			    !has(&family->older, child))
				add(to, child);
		fclose(children);
	}
	closedir(threads);
}

struct family *family_create(const struct workload *workload)
{
	struct family *family = allocate(1, sizeof(*family));

	family->workload = workload;
	for (unsigned int i = 0; i < workload->pid_count; i++)
		add(&family->members, workload->pids[i]);
	for (unsigned int i = 0; i < workload->pid_count; i++)
		add_children(family, &family->older, workload->pids[i]);
	if (workload->pid_count)
		return family;
	/* A command's orphans then become children of this process, and can be found. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	add_children(family, &family->older, getpid());
	return family;
}

static void find_members(struct family *family)
{
	const char *last_field = strrchr(first_line("/proc/loadavg"), ' ');
	long newest = last_field ? strtol(last_field, NULL, 10) : 0;

	if (family->workload->threads || (newest && newest == family->newest))
		return;
	family->newest = newest;
	if (!family->workload->pid_count)
		add_children(family, &family->members, getpid());
	for (size_t i = 0; i < family->members.count; i++)
		add_children(family, &family->members, family->members.pid[i]);
}

int family_open(struct family *family, struct pctr_set **set,
		const struct pctr_events *events, struct pctr_target target)
{
	struct pids *members = &family->members;

	find_members(family);
	*set = NULL;
	target.flags &= ~PCTR_OPEN_ON_EXEC;
	target.flags |= family->workload->threads ? 0 : PCTR_OPEN_THREADS;
	for (size_t i = members->count; i--;) {
		int err;

		target.pid = members->pid[i];
		err = *set ? pctr_attach(*set, target.pid) :
			     pctr_open_on(set, events, &target);
		/* A turn that misses a task is noticed by what it counts. */
		if (err && err != -ESRCH && err != -EAGAIN)
			return err;
		if (err != -ESRCH)
			continue;
		if (target.pid != family->workload->child)
			waitpid(target.pid, NULL, WNOHANG);
		members->pid[i] = members->pid[--members->count];
	}
	return 0;
}

void family_free(struct family *family)
{
	if (!family)
		return;
	free(family->members.pid);
	free(family->older.pid);
	free(family);
}
