// SPDX-License-Identifier: MIT
/* Opens a pass's events wherever each is counted, and reads them as one table. */
#include "stat.h"

struct counters {
	struct job *job;
	uint64_t mask;
	struct sets hardware, software;
	struct turns *turns; /* in place of the hardware set */
	struct perf_counters *perf;
	/* Totals, row after row: as last taken, and room for the next. */
	uint64_t *before, *now;
	uint64_t time;
};

static int open_all(struct counters *counters)
{
	struct job *job = counters->job;
	int err = job->estimated ?
			  turns_open(&counters->turns, job) :
			  sets_open(&counters->hardware, job,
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
	turns_close(counters->turns);
	counters->perf = NULL;
	counters->turns = NULL;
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
	must(sets_run(&counters->software, true));
	must(sets_run(&counters->hardware, true));
	if (counters->turns)
		turns_start(counters->turns);
	counters->time = now_ns();
	read_clocks(counters, counters->before);
	perf_read(counters->perf, counters->job, counters->before);
}

uint64_t counters_attend(struct counters *counters)
{
	if (!counters->turns)
		return 0;
	if (now_ns() >= turns_deadline(counters->turns))
		turns_change(counters->turns);
	return turns_deadline(counters->turns);
}

void counters_stop(struct counters *counters)
{
	must(sets_run(&counters->hardware, false));
	must(sets_run(&counters->software, false));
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
	must(sets_read(&counters->hardware, job, now));
	must(sets_read(&counters->software, job, now));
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
	if (counters->turns)
		turns_take(counters->turns, reading);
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
