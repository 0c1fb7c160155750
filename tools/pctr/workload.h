/* SPDX-License-Identifier: MIT */
/* What stat and record measure: a command, processes or CPUs, and until when. */
#ifndef PCTR_WORKLOAD_H
#define PCTR_WORKLOAD_H

#include <poll.h>
#include <signal.h>

#include "cli.h"

#define MAX_PIDS 64

struct workload {
	char **command; /* or NULL */
	pid_t pids[MAX_PIDS];
	unsigned int pid_count;
	bool on_cpus, direct;
	const char *cpus;

	pid_t child;
	int status; /* the command's, as a shell would give it */
	bool interrupted;
	bool has_signals;
	sigset_t old_mask;
	/* A signalfd, then a pidfd for each process that is alive. */
	struct pollfd waits[1 + MAX_PIDS];
};

/* Takes -a, -C, -p and --direct. Returns whether it was one of those. */
bool workload_option(struct workload *workload, int option);
void workload_operands(struct workload *workload, int argc, char **argv);

/* A workload needs one set for each process, or else just one. */
unsigned int workload_sets(const struct workload *workload);
struct pctr_target workload_target(const struct workload *workload,
				   unsigned int set);

void workload_start(struct workload *workload);
/*
 * Waits until the workload ends, one of @fds is readable, or @deadline comes
 * (0 for none). Returns whether the workload goes on.
 */
bool workload_wait(struct workload *workload, const int *fds,
		   unsigned int count, uint64_t deadline);

#endif
