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
 *	print.c		a table, CSV or JSON; ratios.c finds what stands beside a count
 *	counters.c	the counts, from the module, perf.c and clocks.c
 *	parts.c		the threads or CPUs of a breakdown
 *	series.c	means and intervals
 */
#ifndef PCTR_STAT_H
#define PCTR_STAT_H

#include "../workload.h"
#include "series.h"

#define EXIT_GATE 3
#define FILTERED "may be filtered by the hypervisor"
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

enum breakdown { WHOLE, PER_THREAD, PER_CPU, PER_CORE, PER_SOCKET };

/* Row 0 of every table is the total, and row N + 1 is part N. */
struct part {
	char label[48];
	int id; /* what parts are sorted by; a thread's number */
	unsigned int cpus;
	uint64_t lacks; /* the columns that are counted on none of them */
};

struct job {
	struct workload workload;
	struct pctr_events *events;
	char *spec; /* each -e, joined */
	uint64_t interval, delay; /* ns */
	unsigned int runs;
	bool regions, rerun, compare, gated, json;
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
	uint64_t every_mode; /* those that no modifier can narrow */
	/* The hardware events of each run of the command. */
	uint64_t passes[PCTR_MAX_LIST];
	unsigned int pass_count;
	int witness; /* the column that shows how much work a run did, or -1 */
	int clock; /* the column of time on a CPU, or -1 */
	const char *driver;
	bool has_run, has_printed;

	/* Without a breakdown, the threads that perf has to count one by one. */
	struct part *parts;
	unsigned int part_count, rows;
	/* For a workload on CPUs: each of them, and its row. */
	uint16_t *cpus;
	unsigned int *row_of_cpu, cpu_count;
};

/* What one run or interval counted, row after row. */
struct reading {
	uint64_t *counts;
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

/* Those that are counted. */
static inline uint64_t all_columns(const struct job *job)
{
	uint64_t all = 0;

	for (enum source source = 0; source < SOURCES; source++)
		all |= job->from[source];
	return all;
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
bool may_be_filtered(const struct job *job, unsigned int column);
const char *value_text(const struct column *column, const struct series *series,
		       bool with_commas);
void print_csv_text(const struct job *job, const char *text);
void print_text(FILE *out, const char *text);
void print_missing(const struct job *job);
const char *cpu_model(void);

/* ratios.c */
struct derived {
	double value;
	const char *unit; /* NULL if there is nothing to show */
};

bool is_named(const struct column *column, const char *aliases);
void find_ratios(struct job *job);
struct derived derive(const struct job *job, const struct series *row,
		      const struct series *elapsed, unsigned int column);

/* counters.c */
int counters_open(struct counters **counters, struct job *job, uint64_t mask);
void counters_start(struct counters *counters);
void counters_stop(struct counters *counters);
/* Gives its columns' counts since the start, or since the last call. */
void counters_take(struct counters *counters, struct reading *reading);
void counters_close(struct counters *counters);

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
int topology(unsigned int cpu, const char *file);
bool has_new_threads(const struct job *job);
/* The number of a CPU that has come online since, or -1. */
int new_cpu(const struct job *job);
/* Leaves one of the usual events out, and dies for any other. */
void give_up(struct job *job, uint64_t columns, const char *reason);

#endif
