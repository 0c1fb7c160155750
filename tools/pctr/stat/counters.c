// SPDX-License-Identifier: MIT
/* Opens a pass's events wherever each is counted, and reads them as one table. */
#include <errno.h>

#include "stat.h"

/* The module's events of one source: a set for each thread, or else just one. */
struct sets {
	uint64_t mask;
	struct pctr_set **set;
	unsigned int count;
};

struct counters {
	struct job *job;
	uint64_t mask;
	struct sets hardware, software;
	struct perf_counters *perf;
	/* Totals, row after row: as last taken, and room for the next. */
	uint64_t *before, *now;
	uint64_t time;
};

static void sets_close(struct sets *sets)
{
	while (sets->count)
		pctr_close(sets->set[--sets->count]);
	free(sets->set);
	*sets = (struct sets){ 0 };
}

static int open_thread(const struct job *job, struct pctr_set **set,
		       struct pctr_target target, pid_t thread)
{
	int err;

	target.pid = thread;
	target.flags &= ~PCTR_OPEN_THREADS;
	err = pctr_open_on(set, job->events, &target);
	/* One that has ended since it was listed has nothing more to count. */
	return err == -ESRCH && !job->workload.threads ? 0 : err;
}

static int sets_open(struct sets *sets, struct job *job, uint64_t mask)
{
	struct pctr_target target = workload_target(&job->workload, 0);
	bool per_thread = job->breakdown == PER_THREAD;
	int err = 0;

	if (!mask)
		return 0;
	target.only = sets->mask = mask;
	sets->count = per_thread ? job->rows - 1 : 1;
	sets->set = allocate(sets->count, sizeof(struct pctr_set *));
	if (!per_thread)
		return workload_open(&job->workload, sets->set, job->events,
				     &target);
	for (unsigned int i = 0; i < sets->count && !err; i++)
		err = open_thread(job, &sets->set[i], target, job->parts[i].id);
	return err;
}

static void sets_run(const struct sets *sets, bool running)
{
	for (unsigned int i = 0; i < sets->count; i++)
		if (sets->set[i])
			must(running ? pctr_start(sets->set[i]) :
				       pctr_stop(sets->set[i]));
}

static void add_values(uint64_t *row, uint64_t mask, const uint64_t *values)
{
	for_each_column(i, mask)
		row[i] += *values++;
}

static void sets_read(const struct sets *sets, const struct job *job,
		      uint64_t *totals)
{
	uint64_t values[PCTR_MAX_EVENTS];

	for (unsigned int i = 0; i < sets->count && job->breakdown < PER_CPU;
	     i++) {
		if (!sets->set[i])
			continue;
		must(pctr_totals(sets->set[i], values));
		add_values(totals + cell(job, job->breakdown ? i + 1 : 0, 0),
			   sets->mask, values);
	}
	for (unsigned int i = 0;
	     i < job->cpu_count && sets->count && job->breakdown; i++) {
		must(pctr_cpu_totals(sets->set[0], job->cpus[i], values));
		add_values(totals + cell(job, job->row_of_cpu[i], 0),
			   sets->mask, values);
	}
}

/* A set adds ":u" to the events that the caller may count only in user mode. */
static void take_names(const struct sets *sets, struct job *job)
{
	unsigned int first = 0, next = 0;

	while (first < sets->count && !sets->set[first])
		first++;
	if (first == sets->count)
		return;
	for_each_column(i, sets->mask) {
		const char *name = pctr_name(sets->set[first], next++);

		if (!(job->every_mode & BIT(i)))
			stpncpy(job->columns[i].name, name,
				sizeof(job->columns[i].name) - 1);
	}
	if (sets->mask & job->from[HARDWARE])
		job->driver = pctr_driver(sets->set[first]);
}

static int open_all(struct counters *counters)
{
	struct job *job = counters->job;
	int err = sets_open(&counters->hardware, job,
			    counters->mask & job->from[HARDWARE]);

	err = err   ?:
		      sets_open(&counters->software, job,
				counters->mask & job->from[SOFTWARE]);
	if (!err)
		counters->perf =
			perf_open(job, counters->mask & job->from[PERF]);
	return err;
}

static void close_all(struct counters *counters)
{
	sets_close(&counters->hardware);
	sets_close(&counters->software);
	perf_close(counters->perf);
	counters->perf = NULL;
}

int counters_open(struct counters **result, struct job *job, uint64_t mask)
{
	struct counters *counters = allocate(1, sizeof(*counters));
	int err;

	*counters = (struct counters){ .job = job, .mask = mask };
	err = open_all(counters);
	/* It is not known whether such a thread has inherited the events. */
	for (int attempt = 1; !err && has_new_threads(job); attempt++) {
		if (job->breakdown && job->has_run)
			die("the process has other threads than in the first run");
		if (attempt == ATTACH_ATTEMPTS)
			die("the process makes threads too fast for them to be counted one by one");
		close_all(counters);
		find_parts(job);
		err = open_all(counters);
	}
	if (err) {
		counters_close(counters);
		return err;
	}
	take_names(&counters->hardware, job);
	take_names(&counters->software, job);
	counters->before = allocate(cell(job, job->rows, 0), sizeof(uint64_t));
	counters->now = allocate(cell(job, job->rows, 0), sizeof(uint64_t));
	*result = counters;
	return 0;
}

/* The time that passes is the same for every row; all else adds up. */
static uint64_t summed_columns(const struct job *job)
{
	return ~(job->from[TSC] | job->from[DURATION]);
}

static void read_clocks(const struct counters *counters, uint64_t *totals)
{
	const struct job *job = counters->job;

	for (enum source source = TSC; source < SOURCES; source++) {
		for_each_column(i, job->from[source] & counters->mask) {
			bool summed = summed_columns(job) & BIT(i);

			for (unsigned int row = summed && job->breakdown;
			     row < job->rows; row++)
				totals[cell(job, row, i)] =
					summed || !row ?
						read_clock(job, source, row) :
						totals[i];
		}
	}
}

void counters_start(struct counters *counters)
{
	sets_run(&counters->software, true);
	sets_run(&counters->hardware, true);
	counters->time = now_ns();
	read_clocks(counters, counters->before);
	perf_read(counters->perf, counters->job, counters->before);
}

void counters_stop(struct counters *counters)
{
	sets_run(&counters->hardware, false);
	sets_run(&counters->software, false);
}

/* The module's total follows a new CPU; nothing that is read CPU by CPU does. */
static void check_cpus(const struct counters *counters)
{
	struct job *job = counters->job;
	uint64_t by_cpu = job->breakdown ?
				  summed_columns(job) :
				  job->from[PERF] | job->from[USER_TIME] |
					  job->from[SYSTEM_TIME];
	int cpu = by_cpu & counters->mask ? new_cpu(job) : -1;
	char reason[80];

	if (cpu < 0)
		return;
	snprintf(reason, sizeof(reason),
		 "cpu%d came online, and was not counted; -C names the CPUs",
		 cpu);
	if (job->breakdown)
		die("%s", reason);
	give_up(job, by_cpu & counters->mask, reason);
}

void counters_take(struct counters *counters, struct reading *reading)
{
	struct job *job = counters->job;
	uint64_t *now = counters->now, time = now_ns();

	memset(now, 0, cell(job, job->rows, 0) * sizeof(*now));
	read_clocks(counters, now);
	perf_read(counters->perf, job, now);
	sets_read(&counters->hardware, job, now);
	sets_read(&counters->software, job, now);
	check_cpus(counters);

	for_each_column(i, counters->mask) {
		uint64_t sum = 0;

		for (unsigned int row = 0; row < job->rows; row++) {
			size_t at = cell(job, row, i);

			reading->counts[at] = now[at] - counters->before[at];
			sum += reading->counts[at];
		}
		if (summed_columns(job) & BIT(i))
			reading->counts[i] = sum;
	}
	reading->elapsed = time - counters->time;
	counters->time = time;
	counters->now = counters->before;
	counters->before = now;
}

void counters_close(struct counters *counters)
{
	close_all(counters);
	free(counters->before);
	free(counters->now);
	free(counters);
}
