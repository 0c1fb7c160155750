// SPDX-License-Identifier: MIT
#include <errno.h>
#include <spawn.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define THREAD_POLL_NS (20 * NS_PER_MS)

static void add_pid(struct workload *workload, const char *text)
{
	const char *option = workload->threads ? "-t" : "-p";
	pid_t pid = (pid_t)number_option(option, text, 1, INT32_MAX);

	for (unsigned int i = 0; i < workload->pid_count; i++)
		if (workload->pids[i] == pid)
			return;
	if (workload->pid_count == MAX_PIDS)
		die_usage("%s takes at most %d numbers", option, MAX_PIDS);
	workload->pids[workload->pid_count++] = pid;
}

bool workload_option(struct workload *workload, int option)
{
	static uint16_t cpus[PCTR_MAX_CPUS];

	if (option == 'p' || option == 't') {
		if (workload->pid_count && workload->threads != (option == 't'))
			die_usage("-p does not go with -t");
		workload->threads = option == 't';
		/* pidof puts spaces between them, and pgrep newlines. */
		for (char *rest = optarg, *pid; (pid = strsep(&rest, ", \n"));)
			if (*pid || !workload->pid_count)
				add_pid(workload, pid);
	} else if (option == 'C') {
		must_parse(pctr_cpus(optarg, cpus));
		workload->cpus = optarg;
	} else if (option == 'G') {
		for (char *rest = optarg, *name; (name = strsep(&rest, ","));)
			if (cgroups_add(&workload->cgroups, name)->fd < 0)
				die_usage(
					"-G takes cgroups such as system.slice, and / for all");
	}
	workload->on_cpus |= option == 'a' || option == 'C' || option == 'G';
	workload->direct |= option == OPTION_DIRECT;
	return option == 'p' || option == 't' || option == 'a' ||
	       option == 'C' || option == 'G' || option == OPTION_DIRECT;
}

void workload_operands(struct workload *workload, int argc, char **argv)
{
	if (workload->on_cpus && workload->pid_count)
		die_usage("-%c does not go with -a, -C or cgroups",
			  workload->threads ? 't' : 'p');
	if (optind < argc)
		workload->command = argv + optind;
	else if (!workload->on_cpus && !workload->pid_count)
		die_usage("%s needs a command to run, or -p, -a, -C or -G",
			  argv[0]);
}

/* For a command, the set is on this process, which never reaches an exec. */
struct pctr_target workload_target(const struct workload *workload)
{
	struct pctr_target target = { .size = sizeof(target),
				      .cpus = workload->cpus };

	if (workload->on_cpus) {
		target.pid = PCTR_ON_CPUS;
	} else if (workload->pid_count) {
		target.pid = workload->pids[0];
		target.flags = PCTR_OPEN_INHERIT |
			       (workload->threads ? 0 : PCTR_OPEN_THREADS);
	} else {
		target.flags = PCTR_OPEN_INHERIT | PCTR_OPEN_ON_EXEC;
	}
	target.flags |= workload->direct ? PCTR_OPEN_DIRECT : 0;
	return workload->cgroups.count ?
		       cgroup_target(workload->cgroups.list, target) :
		       target;
}

int workload_open(const struct workload *workload, struct pctr_set **set,
		  const struct pctr_events *events,
		  const struct pctr_target *target)
{
	int err, attempts = ATTACH_ATTEMPTS;

	/* A process that makes a thread meanwhile is left half attached. */
	do {
		err = pctr_open_on(set, events, target);
		if (err)
			return err;
		for (unsigned int i = 1; i < workload->pid_count && !err; i++)
			err = pctr_attach(*set, workload->pids[i]);
		for (unsigned int i = 1; i < workload->cgroups.count && !err;
		     i++)
			err = pctr_attach(*set, workload->cgroups.list[i].fd);
		if (err) {
			pctr_close(*set);
			*set = NULL;
		}
	} while (err == -EAGAIN && --attempts);
	return err;
}

/* Only from Linux 6.9 can a thread have a pidfd, so threads are polled. */
static unsigned int own_waits(const struct workload *workload)
{
	return 1 + (workload->threads ? 0 : workload->pid_count);
}

static void take_signals(struct workload *workload)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	/* If it is ignored, children vanish with their status. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &workload->old_mask);
	workload->waits[0] =
		(struct pollfd){ signalfd(-1, &signals, SFD_CLOEXEC), POLLIN,
				 0 };
	if (workload->waits[0].fd < 0)
		die("signalfd: %s", strerror(errno));
	for (unsigned int i = 0; i < own_waits(workload) - 1; i++) {
		workload->waits[1 + i] =
			(struct pollfd){ pidfd_open(workload->pids[i], 0),
					 POLLIN, 0 };
		if (workload->waits[1 + i].fd < 0 && errno != ESRCH)
			die("%d is a thread; -p takes a process",
			    workload->pids[i]);
	}
	workload->has_signals = true;
}

void workload_raise_file_limit(struct workload *workload)
{
	struct rlimit *old = &workload->old_file_limit;

	if (old->rlim_max || !getrlimit(RLIMIT_NOFILE, old))
		setrlimit(RLIMIT_NOFILE,
			  &(struct rlimit){ old->rlim_max, old->rlim_max });
}

void workload_start(struct workload *workload)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int error;

	if (!workload->has_signals)
		take_signals(workload);
	if (!workload->command)
		return;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &workload->old_mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	if (workload->input != STDIN_FILENO)
		posix_spawn_file_actions_adddup2(&actions, workload->input,
						 STDIN_FILENO);
	if (workload->old_file_limit.rlim_max)
		setrlimit(RLIMIT_NOFILE, &workload->old_file_limit);
	error = posix_spawnp(&workload->child, workload->command[0], &actions,
			     &attributes, workload->command, environ);
	if (workload->old_file_limit.rlim_max)
		workload_raise_file_limit(workload);
	posix_spawn_file_actions_destroy(&actions);
	if (error)
		die("cannot run \"%s\": %s", workload->command[0],
		    strerror(error));
}

/* Returns whether the workload goes on. */
static bool take_signal(struct workload *workload)
{
	struct signalfd_siginfo info;
	int status;

	if (read(workload->waits[0].fd, &info, sizeof(info)) != sizeof(info))
		return true;
	if (info.ssi_signo != SIGCHLD) {
		/* The terminal tells the command itself. A second signal ends the wait. */
		if (workload->child && info.ssi_code != SI_KERNEL)
			kill(workload->child, (int)info.ssi_signo);
		if (workload->child && !workload->interrupted)
			return workload->interrupted = true;
		workload->status = workload->child ? 128 + (int)info.ssi_signo :
						     0;
		workload->interrupted = true;
		return false;
	}
	if (!workload->child ||
	    wait4(workload->child, &status, WNOHANG, &workload->usage) <= 0)
		return true;
	workload->status = WIFEXITED(status) ? WEXITSTATUS(status) :
					       128 + WTERMSIG(status);
	workload->child = 0;
	return false;
}

static bool thread_lives(pid_t thread)
{
	const char *name_end =
		strrchr(first_line("/proc/%d/stat", thread), ')');

	return name_end && name_end[2] != 'Z';
}

static bool any_task_lives(const struct workload *workload)
{
	for (unsigned int i = 0; i < workload->pid_count; i++)
		if (workload->threads ? thread_lives(workload->pids[i]) :
					workload->waits[1 + i].fd >= 0)
			return true;
	return false;
}

bool workload_wait(struct workload *workload, const int *fds,
		   unsigned int count, uint64_t deadline)
{
	unsigned int own = own_waits(workload);
	bool watches_pids = workload->pid_count && !workload->command;
	uint64_t now = now_ns(), left;
	struct pollfd all[own + count];
	struct timespec timeout;

	if (watches_pids && !any_task_lives(workload))
		return false;
	if (watches_pids && workload->threads &&
	    (!deadline || deadline > now + THREAD_POLL_NS))
		deadline = now + THREAD_POLL_NS;
	left = deadline > now ? deadline - now : 0;
	timeout = (struct timespec){ (time_t)(left / NS_PER_SEC),
				     (long)(left % NS_PER_SEC) };
	memcpy(all, workload->waits, own * sizeof(*all));
	for (unsigned int i = 0; i < count; i++)
		all[own + i] = (struct pollfd){ fds[i], POLLIN, 0 };
	if (ppoll(all, own + count, deadline ? &timeout : NULL, NULL) <= 0)
		return true;

	for (unsigned int i = 1; i < own; i++) {
		if (!all[i].revents)
			continue;
		close(all[i].fd);
		workload->waits[i].fd = -1;
	}
	return !all[0].revents || take_signal(workload);
}
