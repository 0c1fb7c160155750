// SPDX-License-Identifier: MIT
#include <errno.h>
#include <unistd.h>

#include "stat.h"

static void show_progress(const struct job *job, unsigned int run)
{
	if (job->runs < 2 || !isatty(STDERR_FILENO))
		return;
	if (run < job->runs)
		fprintf(stderr, "\r\033[Krun %u of %u\r", run + 1, job->runs);
	else
		fputs("\r\033[K", stderr);
}

/* One command's runs. */
struct side {
	struct results results;
	struct work work;
};

static void add_run(struct job *job, struct counters *counters,
		    struct side *side)
{
	struct results *results = &side->results;

	if (run_once(job, counters, results) && job->witness >= 0)
		check_work(job, &side->work, results->counts[job->witness].last,
			   results->title);
}

static int exit_status(const struct job *job, const struct results *results)
{
	bool cut_short = results->elapsed.runs < job->runs;

	return job->workload.status ?: cut_short ? 128 + SIGINT : 0;
}

static int measure(struct job *job, struct counters *counters,
		   const struct results *baseline)
{
	const struct workload *workload = &job->workload;
	const char *title = workload->cgroups.count ? "cgroups" :
			    workload->on_cpus	    ? "CPUs" :
			    workload->threads	    ? "threads" :
			    workload->pid_count	    ? "processes" :
						      workload->command[0];
	struct side side = { new_results(job, title) };
	int status;

	for (unsigned int run = 0; run < job->runs && !workload->interrupted;
	     run++) {
		show_progress(job, run);
		add_run(job, run ? NULL : counters, &side);
	}
	show_progress(job, job->runs);
	status = exit_status(job, &side.results);
	if (job->baseline && !status)
		status = print_comparison(job, baseline, &side.results);
	else if (!job->baseline && !job->interval && side.results.elapsed.runs)
		print_results(job, &side.results, 0);
	free(side.results.counts);
	return status;
}

/* In the order ABBA, so that a drift in the machine favours neither. */
static int compare(struct job *job, struct counters *counters)
{
	static char *shell[] = { "/bin/sh", "-c", NULL, NULL };
	char **commands = job->workload.command;
	struct side sides[] = { { new_results(job, commands[0]) },
				{ new_results(job, commands[1]) } };
	const struct results *a = &sides[0].results, *b = &sides[1].results;
	int status = 0;

	job->workload.command = shell;
	for (unsigned int turn = 0;
	     turn < 2 * job->runs && !job->workload.interrupted; turn++) {
		unsigned int which = (turn + 1) / 2 % 2;

		show_progress(job, turn / 2);
		shell[2] = commands[which];
		add_run(job, turn ? NULL : counters, &sides[which]);
	}
	show_progress(job, job->runs);
	if (a->elapsed.runs > 1 && b->elapsed.runs > 1)
		status = print_comparison(job, a, b);
	status = exit_status(job, a) ?: exit_status(job, b) ?: status;
	free(a->counts);
	free(b->counts);
	return status;
}

static void open_output(struct job *job)
{
	job->out = job->output ? fopen(job->output, "we") :
				 fdopen(STDERR_FILENO, "w");
	if (!job->out)
		die("%s: %s", job->output ?: "stderr", strerror(errno));
}

static int count_events(struct job *job)
{
	static struct results baseline;
	struct counters *counters;

	if (job->workload.on_cpus || job->workload.pid_count)
		workload_raise_file_limit(&job->workload);
	counters = make_plan(job);
	if (job->baseline)
		read_baseline(job, &baseline);
	if (job->runs > 1 || job->pass_count > 1)
		prepare_input(job);
	open_output(job);
	return job->compare ? compare(job, counters) :
			      measure(job, counters, &baseline);
}

static int stat_main(int argc, char **argv)
{
	static struct job job;
	int status;

	parse_options(&job, argc, argv);
	if (job.regions)
		open_output(&job);
	status = job.regions ? measure_regions(&job) : count_events(&job);
	if (fflush(job.out) || ferror(job.out))
		die("cannot write the results: %s", strerror(errno));
	return status;
}

const struct command stat_command = {
	"stat", stat_main,
	" [OPTIONS] [COMMAND...]\n"
	"Counts events, exactly, in a command and all that it starts.\n"
	"  -e EVENTS         such as instructions:u,cycles; see \"pctr list\"\n"
	"  -M METRICS        groups such as branch, cache, tlb and flops, or NAME=FORMULA\n"
	"  -d, -dd           the usual events, with the metrics of caches; of TLBs too\n"
	"  --topdown         where the pipeline's slots go; --td-level 2 divides each share\n"
	"  -p PIDS, -t TIDS  these processes or threads instead, until they end or COMMAND does\n"
	"  -a, -C CPUS       all CPUs instead, or these\n"
	"  -G CGROUP         this cgroup, and those below it; a list has one for each event\n"
	"  --for-each-cgroup NAMES\n"
	"                    each of these, which may be regular expressions\n"
	"  --per-thread, -A, --per-core, --per-socket\n"
	"                    a line for each thread, CPU, core or socket\n"
	"  -I MS             print each interval\n"
	"  -D MS             leave out this much of the start\n"
	"  -r N              run N times; print the mean and the standard deviation\n"
	"  --compare A B     run two shell commands in turn, and print B/A\n"
	"  --baseline FILE   the same for COMMAND, with A from an earlier --json\n"
	"  --fail-above PCT  exit with 3 if B is surely more than this above A\n"
	"  --rerun           if the events do not fit together, run again for the rest\n"
	"  --estimate        or let them take turns, and print estimates with intervals\n"
	"  --tolerance PCT   by how much the work of runs or passes may differ\n"
	"  --regions         the named regions that COMMAND marks with libpctr\n"
	"  --direct          take the PMU from perf, and drive it directly\n"
	"  -x SEP, --json, -o FILE\n"
};
