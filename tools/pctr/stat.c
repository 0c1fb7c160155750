// SPDX-License-Identifier: MIT
#include <errno.h>
#include <unistd.h>

#include "stat.h"
#include "workload.h"

#define MAX_RUNS 100000
#define COMPARE_RUNS 10

struct job {
	struct workload workload;
	struct pctr_events *events;
	struct report report;
	uint64_t interval;
	unsigned int runs;
	bool rerun, compare;
	/* Which events are counted in each run of the command. */
	uint64_t passes[PCTR_MAX_LIST];
	struct pctr_set *sets[MAX_PIDS];
};

static void close_sets(struct job *job)
{
	for (unsigned int i = 0; i < MAX_PIDS && job->sets[i]; i++) {
		pctr_close(job->sets[i]);
		job->sets[i] = NULL;
	}
}

static int open_sets(struct job *job, uint64_t pass)
{
	int err = 0;

	for (unsigned int i = 0; i < workload_sets(&job->workload) && !err;
	     i++) {
		struct pctr_target target = workload_target(&job->workload, i);

		target.only = pass;
		err = pctr_open_on(&job->sets[i], job->events, &target);
	}
	if (err)
		close_sets(job);
	return err;
}

static bool fits(struct job *job, uint64_t pass)
{
	int err = open_sets(job, pass);

	close_sets(job);
	/* A single event that does not fit never will. */
	if (err != -ENOSPC || !(pass & (pass - 1)))
		must(err);
	return !err;
}

/* Puts each event in the first pass that has room for it. */
static void plan_passes(struct job *job)
{
	for (unsigned int i = 0; i < job->report.count; i++) {
		unsigned int pass = 0;

		while (!fits(job, job->passes[pass] | 1ULL << i))
			pass++;
		job->passes[pass] |= 1ULL << i;
		if (pass == job->report.passes)
			job->report.passes++;
	}
}

/* Opens as many of the usual events as this CPU has, and has room for. */
static void open_default_events(struct job *job)
{
	static const char *const usual[] = { "instructions", "cycles",
					     "branches", "branch-misses" };
	int err = -ENOSPC;

	for (size_t wanted = ARRAY_SIZE(usual);
	     wanted && (err == -ENOSPC || err == -EOPNOTSUPP); wanted--) {
		pctr_events_free(job->events);
		job->events = NULL;
		for (size_t i = 0; i < wanted; i++)
			pctr_events_parse(&job->events, usual[i], NULL);
		err = job->events ? open_sets(job, 0) : -ENOENT;
	}
	must(err);
}

/* Leaves the sets open if there is just one pass. */
static void prepare(struct job *job)
{
	int err = 0;

	if (job->events)
		err = open_sets(job, 0);
	else
		open_default_events(job);
	job->report.count = pctr_events_count(job->events);

	if (err == -ENOSPC && job->rerun) {
		plan_passes(job);
		return;
	}
	if (err == -ENOSPC && job->workload.command && job->report.count > 1)
		die("%s; --rerun runs the command once more for the rest",
		    pctr_error());
	must(err);
	job->passes[job->report.passes++] = UINT64_MAX >>
					    (64 - job->report.count);
}

static void read_sets(struct job *job, uint64_t pass, uint64_t *totals)
{
	uint64_t values[PCTR_MAX_EVENTS];

	for (unsigned int set = 0; set < workload_sets(&job->workload); set++) {
		unsigned int next = 0;

		must(pctr_totals(job->sets[set], values));
		for (unsigned int i = 0; i < job->report.count; i++) {
			if (!(pass >> i & 1))
				continue;
			/* The TSC is the same clock for every set. */
			totals[i] = (set && pctr_events_get(job->events, i) ?
					     totals[i] :
					     0) +
				    values[next];
			snprintf(job->report.names[i],
				 sizeof(*job->report.names), "%s",
				 pctr_name(job->sets[set], next++));
		}
	}
	job->report.driver = pctr_driver(job->sets[0]);
}

/* Prints each interval, the last one too, which may be short. */
static void watch(struct job *job, uint64_t start)
{
	uint64_t before[PCTR_MAX_LIST] = { 0 }, totals[PCTR_MAX_LIST] = { 0 };
	uint64_t last = start, deadline = start + job->interval;
	bool goes_on = true;

	while (goes_on) {
		struct results results = { 0 };
		uint64_t now;

		goes_on = workload_wait(&job->workload, NULL, 0, deadline);
		now = now_ns();
		if (goes_on && now < deadline)
			continue;
		read_sets(job, job->passes[0], totals);
		for (unsigned int i = 0; i < job->report.count; i++)
			series_add(&results.events[i], totals[i] - before[i]);
		series_add(&results.elapsed, now - last);
		print_results(&job->report, &results, now - start);
		memcpy(before, totals, sizeof(before));
		last = now;
		deadline +=
			((now > deadline ? now - deadline : 0) / job->interval +
			 1) *
			job->interval;
	}
}

/* Returns how long it took. */
static uint64_t run_pass(struct job *job, uint64_t pass, uint64_t *totals)
{
	unsigned int sets = workload_sets(&job->workload);
	uint64_t start, elapsed;

	if (!job->sets[0])
		must(open_sets(job, pass));
	for (unsigned int i = 0; i < sets; i++)
		must(pctr_start(job->sets[i]));
	start = now_ns();
	workload_start(&job->workload);
	if (job->interval)
		watch(job, start);
	else
		while (workload_wait(&job->workload, NULL, 0, 0))
			;
	elapsed = now_ns() - start;

	for (unsigned int i = 0; i < sets; i++)
		must(pctr_stop(job->sets[i]));
	read_sets(job, pass, totals);
	close_sets(job);
	return elapsed;
}

/* A run that was cut short would drag a mean down, so only a lone one is kept. */
static int run_once(struct job *job, struct results *results)
{
	uint64_t totals[PCTR_MAX_LIST] = { 0 }, elapsed = 0;
	bool lone = job->runs == 1 && job->report.passes == 1;
	int status = 0;

	for (unsigned int pass = 0;
	     pass < job->report.passes && !job->workload.interrupted; pass++) {
		elapsed += run_pass(job, job->passes[pass], totals) /
			   job->report.passes;
		status = status ? status : job->workload.status;
	}
	if (job->workload.interrupted && !lone)
		return status ? status : 128 + SIGINT;
	for (unsigned int i = 0; i < job->report.count; i++)
		series_add(&results->events[i], totals[i]);
	series_add(&results->elapsed, elapsed);
	return status;
}

static void show_progress(const struct job *job, unsigned int run)
{
	if (job->runs < 2 || !isatty(STDERR_FILENO))
		return;
	if (run < job->runs)
		fprintf(stderr, "\r\033[Krun %u of %u\r", run + 1, job->runs);
	else
		fputs("\r\033[K", stderr);
}

static int measure(struct job *job)
{
	struct results results = { .title = job->workload.on_cpus ?
						    "CPUs" :
						    "processes" };
	int status = 0;

	if (!job->workload.on_cpus && !job->workload.pid_count)
		results.title = job->workload.command[0];
	for (unsigned int run = 0;
	     run < job->runs && !job->workload.interrupted; run++) {
		int result;

		show_progress(job, run);
		result = run_once(job, &results);
		status = result ? result : status;
	}
	show_progress(job, job->runs);
	if (!job->interval && results.elapsed.runs)
		print_results(&job->report, &results, 0);
	return status;
}

/* In the order ABBA, so that a drift in the machine favours neither. */
static int compare(struct job *job, char **commands)
{
	struct results results[2] = { { .title = commands[0] },
				      { .title = commands[1] } };
	char *shell[] = { "/bin/sh", "-c", NULL, NULL };
	int status = 0;

	job->workload.command = shell;
	for (unsigned int turn = 0; turn < 2 * job->runs && !status; turn++) {
		unsigned int which = (turn + 1) / 2 % 2;

		show_progress(job, turn / 2);
		shell[2] = commands[which];
		status = run_once(job, &results[which]);
	}
	show_progress(job, job->runs);
	job->workload.command = NULL;
	if (status && !job->workload.interrupted)
		note("\"%s\" exited with %d, so there is nothing to compare",
		     shell[2], status);
	else if (results[0].elapsed.runs > 1 && results[1].elapsed.runs > 1)
		print_comparison(&job->report, &results[0], &results[1]);
	return status;
}

static const char *parse_options(struct job *job, int argc, char **argv)
{
	static const struct option names[] = {
		{ "all-cpus", no_argument, NULL, 'a' },
		{ "compare", no_argument, NULL, 'K' },
		{ "cpu", required_argument, NULL, 'C' },
		{ "direct", no_argument, NULL, OPTION_DIRECT },
		{ "event", required_argument, NULL, 'e' },
		{ "json", no_argument, NULL, 'j' },
		{ "output", required_argument, NULL, 'o' },
		{ "pid", required_argument, NULL, 'p' },
		{ "repeat", required_argument, NULL, 'r' },
		{ "rerun", no_argument, NULL, 'R' },
		{ NULL }
	};
	const char *path = NULL;
	int option;

	while ((option = next_option(argc, argv, "+aC:e:I:jo:p:r:x:", names)) !=
	       -1) {
		if (option == 'e')
			must_parse(
				pctr_events_parse(&job->events, optarg, NULL));
		else if (option == 'I')
			job->interval =
				number_option("-I", optarg, 1, 86400000) *
				NS_PER_MS;
		else if (option == 'r')
			job->runs = number_option("-r", optarg, 1, MAX_RUNS);
		else if (option == 'x')
			job->report.separator =
				strcmp(optarg, "\\t") != 0 ? optarg : "\t";
		else if (option == 'o')
			path = optarg;
		else
			workload_option(&job->workload, option);
		job->report.json |= option == 'j';
		job->rerun |= option == 'R';
		job->compare |= option == 'K';
	}
	workload_operands(&job->workload, argc, argv);
	if (!job->runs)
		job->runs = job->compare ? COMPARE_RUNS : 1;
	return path;
}

static void check_options(struct job *job, int operands)
{
	if (job->compare && (operands != 2 || job->runs < 2))
		die_usage(
			"--compare takes two commands, each in quotes, and at least two runs");
	if ((job->runs > 1 || job->rerun) &&
	    (!job->workload.command || job->interval))
		die_usage(
			"-r, --rerun and --compare need a command, and do not go with -I");
	if (job->report.separator &&
	    (job->report.json || !*job->report.separator))
		die_usage("-x needs a separator, and does not go with --json");
	for (unsigned int i = 0; i < pctr_events_count(job->events); i++)
		if (pctr_events_get(job->events, i) &&
		    pctr_events_get(job->events, i)->period)
			die_usage(
				"stat only counts; \"pctr record\" takes a period");
}

static int stat_main(int argc, char **argv)
{
	static struct job job;
	const char *path = parse_options(&job, argc, argv);
	int status;

	check_options(&job, argc - optind);
	prepare(&job);
	job.report.out = path ? fopen(path, "we") : fdopen(STDERR_FILENO, "w");
	if (!job.report.out)
		die("%s: %s", path ? path : "stderr", strerror(errno));

	status = job.compare ? compare(&job, argv + optind) : measure(&job);
	if (fflush(job.report.out) || ferror(job.report.out))
		die("cannot write the results: %s", strerror(errno));
	return status;
}

const struct command stat_command = {
	"stat", stat_main,
	" [OPTIONS] [COMMAND...]\n"
	"Counts events, exactly, in a command and all that it starts.\n"
	"  -e EVENTS      such as instructions:u,cycles; see \"pctr list\"\n"
	"  -p PIDS        these processes instead, until they end or COMMAND does\n"
	"  -a, -C CPUS    all CPUs instead, or these\n"
	"  -I MS          print each interval\n"
	"  -r N           run N times; print the mean and the standard deviation\n"
	"  --compare A B  run two shell commands in turn, and print B/A\n"
	"  --rerun        if the events do not fit together, run again for the rest\n"
	"  --direct       take the PMU from perf, and drive it directly\n"
	"  -x SEP, --json, -o FILE\n"
};
