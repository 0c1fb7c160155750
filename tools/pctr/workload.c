// SPDX-License-Identifier: MIT
#include <errno.h>
#include <spawn.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

static void add_pid(struct workload *workload, const char *text)
{
	pid_t pid = (pid_t)number_option("-p", text, 1, INT32_MAX);

	for (unsigned int i = 0; i < workload->pid_count; i++)
		if (workload->pids[i] == pid)
			return;
	if (workload->pid_count == MAX_PIDS)
		die_usage("-p takes at most %d processes", MAX_PIDS);
	workload->pids[workload->pid_count++] = pid;
}

bool workload_option(struct workload *workload, int option)
{
	static uint16_t cpus[PCTR_MAX_CPUS];

	if (option == 'p') {
		/* pidof puts spaces between them, and pgrep newlines. */
		for (char *rest = optarg, *pid; (pid = strsep(&rest, ", \n"));)
			if (*pid || !workload->pid_count)
				add_pid(workload, pid);
	} else if (option == 'C') {
		must_parse(pctr_cpus(optarg, cpus));
		workload->cpus = optarg;
	}
	workload->on_cpus |= option == 'a' || option == 'C';
	workload->direct |= option == OPTION_DIRECT;
	return option == 'p' || option == 'a' || option == 'C' ||
	       option == OPTION_DIRECT;
}

void workload_operands(struct workload *workload, int argc, char **argv)
{
	if (workload->on_cpus && workload->pid_count)
		die_usage("-p does not go with -a or -C");
	if (optind < argc)
		workload->command = argv + optind;
	else if (!workload->on_cpus && !workload->pid_count)
		die_usage("%s needs a command to run, or -p, -a or -C",
			  argv[0]);
}

unsigned int workload_sets(const struct workload *workload)
{
	return workload->pid_count ? workload->pid_count : 1;
}

/* For a command, the set is on this process, which never reaches an exec. */
struct pctr_target workload_target(const struct workload *workload,
				   unsigned int set)
{
	struct pctr_target target = { .size = sizeof(target),
				      .cpus = workload->cpus };

	if (workload->on_cpus) {
		target.pid = PCTR_ON_CPUS;
	} else if (workload->pid_count) {
		target.pid = workload->pids[set];
		target.flags = PCTR_OPEN_THREADS | PCTR_OPEN_INHERIT;
	} else {
		target.flags = PCTR_OPEN_INHERIT | PCTR_OPEN_ON_EXEC;
	}
	target.flags |= workload->direct ? PCTR_OPEN_DIRECT : 0;
	return target;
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
	for (unsigned int i = 0; i < workload->pid_count; i++) {
		workload->waits[1 + i] =
			(struct pollfd){ pidfd_open(workload->pids[i], 0),
					 POLLIN, 0 };
		if (workload->waits[1 + i].fd < 0 && errno != ESRCH)
			die("%d is a thread; -p takes a process",
			    workload->pids[i]);
	}
	workload->has_signals = true;
}

void workload_start(struct workload *workload)
{
	posix_spawnattr_t attributes;
	int error;

	if (!workload->has_signals)
		take_signals(workload);
	if (!workload->command)
		return;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &workload->old_mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	error = posix_spawnp(&workload->child, workload->command[0], NULL,
			     &attributes, workload->command, environ);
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
	if (!workload->child || waitpid(workload->child, &status, WNOHANG) <= 0)
		return true;
	workload->status = WIFEXITED(status) ? WEXITSTATUS(status) :
					       128 + WTERMSIG(status);
	workload->child = 0;
	return false;
}

static bool any_process_lives(const struct workload *workload)
{
	for (unsigned int i = 1; i <= workload->pid_count; i++)
		if (workload->waits[i].fd >= 0)
			return true;
	return false;
}

bool workload_wait(struct workload *workload, const int *fds,
		   unsigned int count, uint64_t deadline)
{
	unsigned int own = 1 + workload->pid_count;
	bool watches_pids = workload->pid_count && !workload->command;
	uint64_t now = deadline ? now_ns() : 0,
		 left = deadline > now ? deadline - now : 0;
	struct timespec timeout = { (time_t)(left / NS_PER_SEC),
				    (long)(left % NS_PER_SEC) };
	struct pollfd all[own + count];

	if (watches_pids && !any_process_lives(workload))
		return false;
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
