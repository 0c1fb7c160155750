// SPDX-License-Identifier: MIT
/* One run of the workload: its passes, its delay and its intervals. */
#include "stat.h"

/* Returns whether the workload goes on at @deadline, which is 0 for its end. */
static bool wait_until(struct job *job, struct counters *counters,
		       uint64_t deadline)
{
	for (;;) {
		uint64_t next = counters_attend(counters);

		if (!next || (deadline && deadline < next))
			next = deadline;
		if (!workload_wait(&job->workload, NULL, 0, next))
			return false;
		if (deadline && now_ns() >= deadline)
			return true;
	}
}

/* An interval or a part may lack an estimate, and says so. The whole may not. */
static void check_estimates(const struct job *job,
			    const struct reading *reading)
{
	for_each_column(i, job->estimated) {
		if (job->interval ? job->has_estimate & BIT(i) :
				    reading->estimates[i].share > 0)
			continue;
		die("%s never had two turns while the workload ran; %s",
		    job->columns[i].name,
		    job->interval ? "-I needs a longer interval" :
		    job->workload.on_cpus || job->workload.pid_count ?
				    "count for longer" :
				    "--rerun counts a short command exactly");
	}
}

static void print_interval(struct job *job, const char *title,
			   const struct reading *reading, uint64_t time)
{
	struct results results = new_results(job, title);

	add_reading(job, &results, reading);
	print_results(job, &results, time);
	job->has_printed = true;
	free(results.counts);
}

/* With -I it prints each interval, the last one too, which may be short. */
static void run_pass(struct job *job, struct counters *counters,
		     const char *title, struct reading *reading)
{
	uint64_t time = 0, start;
	bool goes_on = true;

	job->has_run = true;
	job->workload.usage = (struct rusage){ 0 };
	rewind_input(job);
	counters_start(counters);
	start = now_ns();
	workload_start(&job->workload);
	if (job->delay) {
		if (!wait_until(job, counters, start + job->delay))
			die("it ended before the delay did, so nothing was counted");
		counters_take(counters, reading);
		start = now_ns();
	}
	while (goes_on) {
		uint64_t interval = job->interval;

		goes_on = wait_until(job, counters,
				     interval ? start + (time / interval + 1) *
								interval :
						0);
		if (!goes_on)
			counters_stop(counters);
		counters_take(counters, reading);
		time += reading->elapsed;
		if (interval)
			print_interval(job, title, reading, time);
	}
	check_estimates(job, reading);
}

bool run_once(struct job *job, struct counters *counters,
	      struct results *results)
{
	const struct workload *workload = &job->workload;
	bool lone = job->runs == 1 && job->pass_count == 1;
	struct reading reading = {
		allocate(cell(job, job->rows, 0), sizeof(uint64_t)),
		allocate(job->estimated ? cell(job, job->rows, 0) : 0,
			 sizeof(struct estimate))
	};
	struct work work = { 0 };
	bool whole = true;

	for (unsigned int pass = 0; pass < job->pass_count && whole; pass++) {
		/* What needs no counter is counted once, in the last pass. */
		uint64_t others =
			pass + 1 == job->pass_count ? ~job->from[HARDWARE] : 0;

		if (!counters)
			must(counters_open(&counters, job,
					   job->passes[pass] |
						   (others & all_columns(job))));
		run_pass(job, counters, results->title, &reading);
		counters_close(counters);
		counters = NULL;

		/* A run that was cut short would drag a mean down. */
		whole = lone || !workload->interrupted;
		if (!lone && whole)
			check_run(job, results->title);
		if (job->pass_count > 1 && whole)
			check_work(job, &work, reading.counts[job->witness],
				   NULL);
	}
	if (whole) {
		add_reading(job, results, &reading);
		series_add(&results->user,
			   timeval_ns(workload->usage.ru_utime));
		series_add(&results->system,
			   timeval_ns(workload->usage.ru_stime));
	}
	free(reading.counts);
	free(reading.estimates);
	return whole;
}
