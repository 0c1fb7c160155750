// SPDX-License-Identifier: GPL-2.0
/* Whole commands, from their start to their exit. */
#include <pthread.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <wordexp.h>

#include "bench.h"

#define DATA "/tmp/pctr-bench.data"
#define PERIOD 50021
#define SHORT 2000 /* samples; the long recording has ten times as many */
/* Perf at its quickest: no build ids, and no records for what is there already. */
#define LEAN_PERF "perf record -BN --no-bpf-event --synth=no"

static pid_t start_silently(char **words)
{
	posix_spawn_file_actions_t silence;
	pid_t child;

	posix_spawn_file_actions_init(&silence);
	posix_spawn_file_actions_addopen(&silence, STDOUT_FILENO, "/dev/null",
					 O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&silence, STDOUT_FILENO,
					 STDERR_FILENO);
	CHECK(!posix_spawnp(&child, *words, &silence, NULL, words, environ));
	posix_spawn_file_actions_destroy(&silence);
	return child;
}

static struct cost run(const char *command, int rounds)
{
	struct cost best = { 1e30, 0 }, start;
	wordexp_t words;

	CHECK(!wordexp(command, &words, WRDE_NOCMD));
	while (rounds--) {
		start = read_cost();
		join(start_silently(words.we_wordv));
		best = quieter(best, scaled_difference(read_cost(), start, 1));
	}
	wordfree(&words);
	return best;
}

static void compare(const char *name, const char *ours, const char *perfs,
		    const char *floor)
{
	struct cost cost = run(ours, 3);

	reset_module();
	PUT(PARAMETERS "driver", driver);
	report(name, cost,
	       perfs ? run(perfs, strstr(perfs, "record") ? 1 : 2) : NOTHING,
	       floor ? run(floor, 3) : NOTHING);
}

/* The difference between a long recording and a short one leaves out the start. */
static struct cost per_sample(const char *recorder, const char *options)
{
	struct cost added[2];

	for (int i = 0; i < 2; i++) {
		const char *workload = text("%s %lld", beside_us("split"),
					    (i ? 10LL : 1LL) * SHORT * PERIOD);

		unlink(DATA);
		added[i] = scaled_difference(
			run(text("%s %s -e instructions:u -c %d -o " DATA " %s",
				 recorder, options, PERIOD, workload),
			    1),
			run(workload, 1), 1);
	}
	return scaled_difference(added[1], added[0], 9 * SHORT);
}

static void *sleep_for_ever(void *unused)
{
	pause();
	return NULL;
}

static void many_threads(int count)
{
	const char *arguments;
	pthread_attr_t small;
	pid_t child = fork();

	if (!child) {
		pthread_attr_init(&small);
		pthread_attr_setstacksize(&small, 65536);
		for (pthread_t thread; --count;)
			CHECK(!pthread_create(&thread, &small, sleep_for_ever,
					      NULL));
		pause();
	}
	while (!strstr(get(text("/proc/%d/status", child)),
		       text("Threads:\t%d\n", count)))
		sleep_ms(10);
	arguments = strdup(text("stat -e " FOUR_EVENTS " -p %d true", child));
	compare(text("`stat -p` of %d thread%s", count, count > 1 ? "s" : ""),
		text("pctr %s", arguments), text("perf %s", arguments), NULL);
	arguments = strdup(
		text("stat --per-thread -e " FOUR_EVENTS " -p %d true", child));
	if (count > 1)
		compare(text("`stat -p --per-thread` of %d threads", count),
			text("pctr %s", arguments), text("perf %s", arguments),
			NULL);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

void bench_commands(void)
{
	struct cost ours;

	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 8192, 8192 });
	compare("`stat true`", "pctr stat true", "perf stat true", "true");
	compare("`stat -a true`", "pctr stat -a true", "perf stat -a true",
		"true");
	many_threads(1);
	many_threads(1000);
	compare("`record true`", "pctr record -o " DATA " true",
		"perf record -o " DATA " true", "true");
	ours = per_sample("pctr record", "");
	report("`record`, for each sample", ours, per_sample(LEAN_PERF, ""),
	       NOTHING);
	ours = per_sample("pctr record", "--call-graph fp");
	report("`record` with frame pointers, for each sample", ours,
	       per_sample(LEAN_PERF, "-g"), NOTHING);
	if (!is_shared())
		return;

	compare("`report` of 20,000 stacks", "pctr report -i " DATA,
		"perf report --stdio -g none -i " DATA, NULL);
	compare("`list`", "pctr list", "perf list", NULL);
	compare("`explain`", "pctr explain instructions", NULL, NULL);
	compare("`set`", "pctr set " FOUR_EVENTS, NULL, NULL);
	run("pctr set " FOUR_EVENTS, 1);
	compare("`show`", "pctr show", NULL, NULL);
	compare("`clear`", "pctr clear", NULL, NULL);
	compare("`apply`", "pctr apply /dev/null", NULL, NULL);
	compare("`top`, to its first frame", "pctr top -n 1 -I 10", NULL, NULL);
	compare("`doctor`", "pctr doctor", NULL, NULL);
	unlink(DATA);
	unlink(DATA ".old");
}
