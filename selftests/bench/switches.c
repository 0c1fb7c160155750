// SPDX-License-Identifier: GPL-2.0
/* What following tasks adds to a context switch. */
#include <sched.h>
#include <sys/wait.h>

#include "bench.h"

static int ping[2], pong[2];

/* The fair class's own work varies by more than what is measured here. */
pid_t start_echo(void)
{
	pid_t child;
	char byte;

	CHECK(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	CHECK(!pipe(ping) && !pipe(pong));
	child = fork();
	while (!child && read(ping[0], &byte, 1) == 1)
		write(pong[1], &byte, 1);
	return child;
}

/* There and back: each of the two tasks is switched out and in once. */
struct cost round_trip(void)
{
	char byte = 0;

	/* Few enough that some round has no timer tick in it. */
	return COST(100, (write(ping[1], &byte, 1), read(pong[0], &byte, 1)));
}

/* Who is watched, of the two that take turns. */
enum watched { NEITHER, ONE, BOTH_APART, PARENT_AND_CHILD };
enum watcher { NOBODY_AT_ALL, PCTR, PERF, PERF_UNGROUPED };

static void watch(enum watcher watcher, pid_t task)
{
	if (watcher == PCTR)
		OK(pctr_start(
			open_on(FOUR_EVENTS, task, PCTR_OPEN_INHERIT, NULL)));
	else if (watcher != NOBODY_AT_ALL)
		open_perf(4, task, -1,
			  INHERITED |
				  (watcher == PERF_UNGROUPED ? UNGROUPED : 0));
}

static void tell(int *channel, const void *data, size_t size)
{
	EQUAL(write(channel[1], data, size), size);
}

static void hear(int *channel, void *data, size_t size)
{
	EQUAL(read(channel[0], data, size), size);
}

static int orders[2], answers[2], results[2];

static void take_turns(void)
{
	struct cost cost;
	pid_t echo;

	hear(orders, &(char){ 0 }, 1);
	echo = start_echo();
	tell(answers, &echo, sizeof(echo));
	hear(orders, &(char){ 0 }, 1);
	cost = round_trip();
	kill(echo, SIGKILL);
	waitpid(echo, NULL, 0);
	tell(results, &cost, sizeof(cost));
	_exit(0);
}

/* In new tasks, since one that has ever had a perf event costs perf more. */
static struct cost measure(enum watcher watcher, enum watched watched)
{
	pid_t child = fork(), first, echo;
	struct cost cost;

	if (child) {
		join(child);
		hear(results, &cost, sizeof(cost));
		return cost;
	}
	first = fork();
	if (!first)
		take_turns();
	if (watched == PARENT_AND_CHILD)
		watch(watcher, first);
	tell(orders, "", 1);
	hear(answers, &echo, sizeof(echo));
	if (watched == BOTH_APART)
		watch(watcher, first);
	if (watched != PARENT_AND_CHILD)
		watch(watcher, watched == NEITHER ? 0 : echo);
	tell(orders, "", 1);
	join(first);
	_exit(0);
}

static struct cost added(enum watcher watcher, enum watched watched,
			 struct cost bare)
{
	struct cost cost =
		scaled_difference(measure(watcher, watched), bare, 1);

	settle();
	return cost;
}

static void compare(const char *name, enum watched watched, struct cost bare)
{
	struct cost ours = added(PCTR, watched, bare),
		    perfs = added(PERF, watched, bare);

	report(name, ours, perfs, NOTHING);
	if (watched == ONE)
		report(text("%s, against ungrouped perf", name), ours,
		       added(PERF_UNGROUPED, watched, bare), NOTHING);
	count_everywhere(FOUR_EVENTS);
	report(text("%s, on counters that already run", name),
	       added(PCTR, watched, bare), perfs, NOTHING);
}

void bench_switches(void)
{
	struct cost bare;

	CHECK(!pipe(orders) && !pipe(answers) && !pipe(results));
	unload_module();
	bare = measure(NOBODY_AT_ALL, NEITHER);
	settle();
	report("Two switches, with the module idle",
	       added(NOBODY_AT_ALL, NEITHER, bare), NOTHING, NOTHING);
	compare("Switches between tasks that nobody watches", NEITHER, bare);
	compare("Switches between a watched task and a stranger", ONE, bare);
	compare("Switches between two watched tasks", BOTH_APART, bare);
	compare("Switches between a watched task and its child",
		PARENT_AND_CHILD, bare);
}
