/* SPDX-License-Identifier: MIT */
/* What stat and record measure: a command, processes, CPUs or cgroups, and until when. */
#ifndef PCTR_WORKLOAD_H
#define PCTR_WORKLOAD_H

#include <poll.h>
#include <signal.h>
#include <sys/resource.h>

#include "cgroups.h"

#define MAX_PIDS 64
#define ATTACH_ATTEMPTS 20

struct workload {
	char **command; /* or NULL */
	pid_t pids[MAX_PIDS];
	unsigned int pid_count;
	bool threads; /* the pids are of threads, as with -t */
	bool on_cpus, direct;
	const char *cpus;
	struct cgroups cgroups; /* on those CPUs; none for all that runs there */
	int input; /* the command's standard input */

	pid_t child;
	int status; /* the command's, as a shell would give it */
	struct rusage usage; /* the command's, once it has ended */
	bool interrupted;
	bool has_signals;
	sigset_t old_mask;
	struct rlimit old_file_limit; /* 0 unless it was raised */
	/* A signalfd, then a pidfd for each process that is alive. */
	struct pollfd waits[1 + MAX_PIDS];
};

/* Takes -a, -C, -G, -p, -t and --direct. Returns whether it was one of those. */
bool workload_option(struct workload *workload, int option);
void workload_operands(struct workload *workload, int argc, char **argv);

struct pctr_target workload_target(const struct workload *workload);
/* Opens one set on all of it. @target is from workload_target(). */
int workload_open(const struct workload *workload, struct pctr_set **set,
		  const struct pctr_events *events,
		  const struct pctr_target *target);

/* For this process only; the command gets the limit that there was. */
void workload_raise_file_limit(struct workload *workload);

void workload_start(struct workload *workload);
/*
 * Waits until the workload ends, one of @fds is readable, or @deadline comes
 * (0 for none). Returns whether the workload goes on.
 */
bool workload_wait(struct workload *workload, const int *fds,
		   unsigned int count, uint64_t deadline);

#endif
