// SPDX-License-Identifier: GPL-2.0
/* What following tasks adds to a context switch. */
#include <sched.h>
#include <sys/wait.h>

#include "bench.h"

static int ping[2], pong[2];

static pid_t start_echo(void)
{
	pid_t child;
	char byte;

	CHECK(!pipe(ping) && !pipe(pong));
	child = fork();
	while (!child && read(ping[0], &byte, 1) == 1)
		write(pong[1], &byte, 1);
	return child;
}

/* There and back: each of the two tasks is switched out and in once. */
static struct cost round_trip(void)
{
	char byte = 0;

	/* Few enough that some round has no timer tick in it. */
	return COST(100, (write(ping[1], &byte, 1), read(pong[0], &byte, 1)));
}

static struct cost added(struct cost bare)
{
	return scaled_difference(round_trip(), bare, 1);
}

static void compare_switches(const char *name, struct cost bare,
			     const pid_t *tasks, int count)
{
	struct perf_events perf[2];
	struct pctr_set *sets[2];
	struct cost ours;

	for (int i = 0; i < count; i++) {
		sets[i] = open_on(FOUR_EVENTS, tasks[i], 0, NULL);
		OK(pctr_start(sets[i]));
	}
	ours = added(bare);
	for (int i = 0; i < count; i++)
		pctr_close(sets[i]);
	settle();
	for (int i = 0; i < count; i++)
		perf[i] = open_perf(4, tasks[i], -1, false);
	report(name, ours, added(bare), NOTHING);
	for (int i = 0; i < count; i++)
		close_perf(&perf[i]);
	settle();
}

static void measure_switches(void)
{
	pid_t tasks[] = { getpid(), start_echo(), fork() };
	struct cost bare;

	while (!tasks[2])
		pause();
	/* The fair class's own work varies by more than what is measured here. */
	for (int i = 0; i < 2; i++)
		CHECK(!sched_setscheduler(tasks[i], SCHED_FIFO,
					  &(struct sched_param){ 1 }));
	unload_module();
	bare = round_trip();
	settle();
	report("Two switches, with the module idle", added(bare), NOTHING,
	       NOTHING);
	compare_switches("Two switches between tasks that nobody watches", bare,
			 tasks + 2, 1);
	compare_switches("Switch a task with 4 events out and in", bare, tasks,
			 1);
	compare_switches("A pipe round trip between two such tasks", bare,
			 tasks, 2);
	for (int i = 1; i < 3; i++) {
		kill(tasks[i], SIGKILL);
		waitpid(tasks[i], NULL, 0);
	}
}

/* In a new task, since one that has ever had a perf event costs perf more. */
void bench_switches(void)
{
	pid_t child = fork();

	if (!child) {
		measure_switches();
		exit(0);
	}
	join(child);
}
