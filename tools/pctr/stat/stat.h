/* SPDX-License-Identifier: MIT */
/*
 * "pctr stat". Calls go down this list:
 *
 *	stat.c		the command, and its repeated runs
 *	options.c	what was asked for
 *	regions.c	--regions, which the command counts itself
 *	plan.c		which events are counted, and which of them together
 *	run.c		one run, with its delay and intervals
 *	sameness.c	whether runs are alike enough to be combined
 *	compare.c	B against A, and the gate; baseline.c reads a saved A
 *	print.c		a table, CSV or JSON
 *	metrics.c	the values of formulas, and top-down's bars
 *	ratios.c	what stands beside a count
 *	counters.c	the counts, from turns.c, sets.c, perf.c and clocks.c
 *	turns.c		events that take turns; estimate.c scales them
 *	sets.c		the module's sets; family.c finds the tasks for a late one
 *	parts.c		the threads, CPUs or cgroups of a breakdown
 *	series.c	means and intervals
 */
#ifndef PCTR_STAT_H
#define PCTR_STAT_H

#include <dirent.h>

#include "../workload.h"
#include "estimate.h"
#include "metrics/metrics.h"
#include "series.h"

#define EXIT_GATE 3

#define BIT(n) (1ULL << (n))
#define for_each_column(i, mask)         \
	for (uint64_t left_ = (mask), i; \
	     left_ && (i = __builtin_ctzll(left_), true); left_ &= left_ - 1)

/* Who counts an event. The first two are sets of the module's. */
enum source {
	HARDWARE,
	SOFTWARE,
	PERF,
	TSC,
	DURATION,
	USER_TIME,
	SYSTEM_TIME,
	SOURCES
};

/* One event of the job's list, at the same index. */
struct column {
	char name[160];
	const char *unit; /* of the count times scale; NULL for a plain count */
	double scale;
	char *missing; /* why one of the usual events is left out */
	const struct ratio *ratio; /* to the column "whole", or NULL */
	unsigned int whole;
	bool whole_machine; /* although the workload is tasks */
};

/* With cgroups, each of them is broken down. */
enum breakdown { WHOLE, PER_THREAD, PER_CGROUP, PER_CPU, PER_CORE, PER_SOCKET };

/* Row 0 of every table is the total, and row N + 1 is part N. */
struct part {
	char label[48];
	const struct cgroup *cgroup; /* or NULL */
	int id; /* what parts are sorted by; a thread's number */
	unsigned int cpus;
	uint64_t lacks; /* the columns that are counted on none of them */
};

struct job {
	struct workload workload;
	struct pctr_events *events;
	struct metrics metrics;
	char *spec, *metric_spec; /* each -e and each -M, joined */
	char *cgroup_spec,
		*each_cgroup_spec; /* each -G and each --for-each-cgroup */
	unsigned int detail; /* how many -d */
	uint64_t interval, delay; /* ns */
	unsigned int runs;
	bool regions, estimate, rerun, compare, gated, json;
	double tolerance, fail_above;
	enum breakdown breakdown;
	const char *separator; /* for CSV, or NULL */
	const char *output, *baseline;
	FILE *out;

	struct column columns[PCTR_MAX_LIST];
	unsigned int count;
	/* Masks of columns. */
	uint64_t from[SOURCES];
	uint64_t usual; /* not asked for by name, and so may be left out */
	char *lacking; /* why some of those are not even in the list */
	uint64_t shown;
	uint64_t has_counted; /* seen above 0 */
	uint64_t has_estimate;
	uint64_t every_mode; /* those that no modifier can narrow */
	/* The hardware events of each run of the command. */
	uint64_t passes[PCTR_MAX_LIST];
	unsigned int pass_count;
	/* If they take turns instead: those of each, and two columns of instructions. */
	uint64_t turns[PCTR_MAX_LIST], estimated;
	unsigned int turn_count, steady, in_turn;
	int witness; /* the column that shows how much work a run did, or -1 */
	int clock; /* the column of time on a CPU, or -1 */
	const char *driver;
	bool has_run, has_printed;

	/* Without a breakdown, the threads that perf has to count one by one. */
	struct part *parts;
	unsigned int part_count, rows;
	/* For a workload on CPUs: each of them, and its row in the first cgroup. */
	uint16_t *cpus;
	unsigned int *row_of_cpu, cpu_count, rows_per_cgroup;
	int cgroup_width; /* of the longest name */
};

/* What one run or interval counted, row after row. */
struct reading {
	uint64_t *counts;
	struct estimate *estimates; /* for the estimated columns */
	uint64_t elapsed; /* ns */
};

struct results {
	const char *title;
	struct series *counts; /* row after row */
	struct series elapsed, user, system; /* ns */
};

static inline size_t cell(const struct job *job, unsigned int row,
			  unsigned int column)
{
	return (size_t)row * job->count + column;
}

static inline unsigned int row_of(const struct job *job, unsigned int cgroup,
				  unsigned int cpu)
{
	return cgroup * job->rows_per_cgroup + job->row_of_cpu[cpu];
}

/* Those that are counted. */
static inline uint64_t all_columns(const struct job *job)
{
	uint64_t all = 0;

	for (enum source source = 0; source < SOURCES; source++)
		all |= job->from[source];
	return all;
}

/* Whether an event had too few turns in an interval, or in one part. */
static inline bool is_unknown(const struct job *job,
			      const struct series *series, unsigned int column)
{
	return job->estimated & BIT(column) && series->share <= 0;
}

/* options.c */
void parse_options(struct job *job, int argc, char **argv);

/* regions.c. Returns the exit status. */
int measure_regions(struct job *job);

/* plan.c. Returns the counters if one pass takes them all, or else NULL. */
struct counters *make_plan(struct job *job);

/* run.c. Uses and closes @counters, if given. Returns whether it ran whole. */
bool run_once(struct job *job, struct counters *counters,
	      struct results *results);

/* sameness.c */
struct work {
	uint64_t least, most;
	unsigned int runs;
};

void prepare_input(struct job *job);
void rewind_input(const struct job *job);
void check_run(const struct job *job, const char *title);
void check_work(const struct job *job, struct work *work, uint64_t count,
		const char *of);

/* compare.c. Returns the exit status. */
int print_comparison(const struct job *job, const struct results *a,
		     const struct results *b);

/* baseline.c */
void read_baseline(const struct job *job, struct results *results);

/* print.c */
struct results new_results(const struct job *job, const char *title);
void add_reading(struct job *job, struct results *results,
		 const struct reading *reading);
/* @time is since the start, for an interval, or 0 for the whole. */
void print_results(const struct job *job, const struct results *results,
		   uint64_t time);
json_t *results_as_json(const struct job *job, const struct results *results);

const char *value_text(const struct column *column, const struct series *series,
		       bool with_commas);
void print_csv_text(const struct job *job, const char *text);

void print_missing(const struct job *job);

/* metrics.c */
struct metric_value {
	double value; /* NAN if it is not known */
	double low, high; /* of an estimate; not finite if there is no bound */
	bool estimated, filtered;
};

struct metric_value metric_value(const struct job *job,
				 const struct metric *metric,
				 const struct series *row);
json_t *metric_as_json(const struct metric *metric, struct metric_value value);
void print_metric(FILE *out, const struct metric *metric,
		  struct metric_value value);
/* All of one row's, with top-down as bars. */
void print_metric_table(const struct job *job, const struct series *row);

/* ratios.c */
struct derived {
	double value;
	const char *unit; /* NULL if there is nothing to show */
};

bool may_be_filtered(const struct job *job, unsigned int column);
bool is_named(const struct column *column, const char *aliases);
void find_ratios(struct job *job);
struct derived derive(const struct job *job, const struct series *row,
		      const struct series *elapsed, unsigned int column);

/* counters.c */
int counters_open(struct counters **counters, struct job *job, uint64_t mask);
void counters_start(struct counters *counters);
/* Returns when it must be called again, or 0 for never. */
uint64_t counters_attend(struct counters *counters);
void counters_stop(struct counters *counters);
/* Gives its columns' counts since the start, or since the last call. */
void counters_take(struct counters *counters, struct reading *reading);
void counters_close(struct counters *counters);

/* turns.c. Even after a failure, turns_close() is due. */
struct turns;
int turns_open(struct turns **turns, struct job *job);
void turns_start(struct turns *turns);
uint64_t turns_deadline(const struct turns *turns);
void turns_change(struct turns *turns);
void turns_take(struct turns *turns, struct reading *reading);
void turns_close(struct turns *turns);

/* sets.c. Even after a failure, sets_close() is due. */
/* The module's events of one source: a set for each cgroup or lone thread, or just one. */
struct sets {
	uint64_t mask;
	struct pctr_set **set;
	unsigned int count;
	/* If the last set keeps the remaining threads apart: the row of each part. */
	unsigned int *row_of_part, parts;
};

struct family;
int sets_open(struct sets *sets, struct job *job, uint64_t mask);
int sets_open_on_family(struct sets *sets, struct job *job, uint64_t mask,
			struct family *family);
int sets_run(const struct sets *sets, bool running);
/* Adds to @totals. */
int sets_read(const struct sets *sets, const struct job *job, uint64_t *totals);
void sets_close(struct sets *sets);

/* family.c. *@set is NULL if no member is left. */
struct family *family_create(const struct workload *workload);
int family_open(struct family *family, struct pctr_set **set,
		const struct pctr_events *events, struct pctr_target target);
void family_free(struct family *family);

/* perf.c */
struct perf_counters *perf_open(struct job *job, uint64_t mask);
/* Adds to @totals. */
void perf_read(const struct perf_counters *counters, struct job *job,
	       uint64_t *totals);
void perf_close(struct perf_counters *counters);

/* clocks.c. The total so far of TSC, DURATION, USER_TIME or SYSTEM_TIME. */
uint64_t read_clock(const struct job *job, enum source source,
		    unsigned int row);
uint64_t timeval_ns(struct timeval time);

/* parts.c */
void find_parts(struct job *job);
DIR *open_threads(pid_t pid);
/* Returns 0 after the last. */
pid_t next_thread(DIR *threads);
int topology(unsigned int cpu, const char *file);
bool has_new_threads(const struct job *job);
/* The number of a CPU that has come online since, or -1. */
int new_cpu(const struct job *job);
/* Leaves one of the usual events out, and dies for any other. */
void give_up(struct job *job, uint64_t columns, const char *reason);

#endif
