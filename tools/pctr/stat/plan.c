// SPDX-License-Identifier: MIT
/* Which events are counted, by whom, and which of them together. */
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>

#include "stat.h"

/* What any type of a hybrid's cores has room for. */
#define FEWEST_COUNTERS 4

static enum source describe_software(struct job *job, unsigned int index)
{
	unsigned int code = pctr_events_get(job->events, index)->code;
	bool clock = code == PERF_COUNT_SW_CPU_CLOCK ||
		     code == PERF_COUNT_SW_TASK_CLOCK;
	char *name = job->columns[index].name;

	if (clock)
		job->clock = (int)index;
	/* The kernel counts these whatever the mode, so the name claims none. */
	if (clock || code == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	    code == PERF_COUNT_SW_CPU_MIGRATIONS) {
		job->every_mode |= BIT(index);
		name[strcspn(name, ":")] = '\0';
	}
	if (job->workload.cgroups.count && code == PERF_COUNT_SW_CPU_CLOCK)
		return SOFTWARE;
	/* On CPUs the module has only a sum of cpu-clock, but needs no root for it. */
	if (job->workload.on_cpus &&
	    (code != PERF_COUNT_SW_CPU_CLOCK || job->breakdown ||
	     job->usual & BIT(index)))
		return PERF;
	return SOFTWARE;
}

static enum source describe(struct job *job, unsigned int index)
{
	static const enum source sources[] = {
		[PCTR_KIND_HARDWARE] = HARDWARE,
		[PCTR_KIND_TSC] = TSC,
		[PCTR_KIND_DURATION] = DURATION,
		[PCTR_KIND_USER_TIME] = USER_TIME,
		[PCTR_KIND_SYSTEM_TIME] = SYSTEM_TIME,
		[PCTR_KIND_PERF] = PERF,
	};
	const struct pctr_source *source =
		pctr_events_source(job->events, index);
	const struct pctr_event *event = pctr_events_get(job->events, index);
	struct column *column = &job->columns[index];

	if (event && event->period)
		die_usage("stat only counts; \"pctr record\" takes a period");
	*column = (struct column){ .unit = *source->unit ? source->unit : NULL,
				   .scale = source->scale };
	stpncpy(column->name, pctr_events_name(job->events, index),
		sizeof(column->name) - 1);
	return source->kind == PCTR_KIND_SOFTWARE ?
		       describe_software(job, index) :
		       sources[source->kind];
}

/* Gives a column to each event that has none yet, and returns their mask. */
static uint64_t add_columns(struct job *job)
{
	uint64_t added = 0;

	for (; job->count < pctr_events_count(job->events); job->count++) {
		job->from[describe(job, job->count)] |= BIT(job->count);
		added |= BIT(job->count);
	}
	return added;
}

/* Returns its mask, which is 0 if this CPU has no such event. */
static uint64_t add_event(struct job *job, const char *name)
{
	pctr_events_parse(&job->events, name, NULL);
	return add_columns(job);
}

static void add_usual_events(struct job *job)
{
	static const char *const hardware[] = { "instructions", "cycles",
						"branches", "branch-misses" };

	job->usual = UINT64_MAX;
	add_event(job, job->workload.on_cpus ? "cpu-clock" : "task-clock");
	add_event(job, "context-switches,cpu-migrations,page-faults");
	for (size_t i = 0; i < ARRAY_SIZE(hardware); i++)
		if (!add_event(job, hardware[i]) && !job->lacking)
			job->lacking = strdup(pctr_error());
	job->usual = all_columns(job);
}

/* Perf's room is tried where the opener runs, and a hybrid's core types differ in it. */
static int try_each_core_type(struct job *job, uint64_t mask)
{
	static const char *const types[] = { "core", "atom", "lowpower" };
	cpu_set_t allowed[PCTR_MAX_CPUS / CPU_SETSIZE],
		one[PCTR_MAX_CPUS / CPU_SETSIZE];
	static uint16_t cpus[PCTR_MAX_CPUS];
	int err = 0;

	if (sched_getaffinity(0, sizeof(allowed), allowed))
		return 0;
	for (size_t type = 0; type < ARRAY_SIZE(types) && !err; type++) {
		const char *list =
			first_line("/sys/devices/cpu_%s/cpus", types[type]);
		int count = *list ? pctr_cpus(list, cpus) : 0;
		struct sets trial = { 0 };

		if (count <= 0)
			continue;
		CPU_ZERO_S(sizeof(one), one);
		while (count--)
			CPU_SET_S(cpus[count], sizeof(one), one);
		if (sched_setaffinity(0, sizeof(one), one))
			continue;
		err = sets_open(&trial, job, mask);
		sets_close(&trial);
		sched_setaffinity(0, sizeof(allowed), allowed);
	}
	return err;
}

static int open_if_room(struct counters **counters, struct job *job,
			uint64_t mask)
{
	uint64_t hardware = mask & job->from[HARDWARE];
	bool crowded = __builtin_popcountll(hardware) > FEWEST_COUNTERS;

	/* There are fewer second MSRs than counters. */
	for_each_column(i, hardware)
		crowded |= pctr_events_get(job->events, i)->extra != 0;
	return (crowded && !job->workload.on_cpus ? try_each_core_type(job, hardware) : 0) ?:
		       counters_open(counters, job, mask);
}

/* Drops the usual hardware events, last first, until the others can be opened. */
static int open_what_there_is(struct job *job, struct counters **counters)
{
	for (;;) {
		uint64_t spare = job->usual & job->from[HARDWARE];
		int err = open_if_room(counters, job, all_columns(job));
		bool has_remedy = job->estimate || job->rerun;

		if (!spare ||
		    (err != -EOPNOTSUPP && (err != -ENOSPC || has_remedy)))
			return err;
		give_up(job, BIT(63 - __builtin_clzll(spare)), pctr_error());
	}
}

/* Returns 0 or -ENOSPC. */
static int try_together(struct job *job, uint64_t mask)
{
	struct counters *counters;
	int err = open_if_room(&counters, job, mask);

	if (!err)
		counters_close(counters);
	return err == -ENOSPC ? err : must(err);
}

/* Puts @events in the first pass that has room for them all. */
static bool place(struct job *job, uint64_t events, uint64_t in_every_pass)
{
	for (unsigned int pass = 0; pass < job->pass_count; pass++)
		if (!(events & ~job->passes[pass]))
			return true;
	for (unsigned int pass = 0;
	     pass <= job->pass_count && pass < PCTR_MAX_LIST; pass++) {
		uint64_t mask = job->passes[pass] | in_every_pass | events;

		if (try_together(job, mask))
			continue;
		job->passes[pass] = mask;
		job->pass_count += pass == job->pass_count;
		return true;
	}
	return false;
}

static void plan_passes(struct job *job, uint64_t in_every_pass)
{
	uint64_t placed = in_every_pass;

	/* The events of a metric or a ratio go together, where they can. */
	for (unsigned int i = 0; i < job->metrics.count; i++) {
		uint64_t events = job->metrics.metric[i].formula.events &
				  job->from[HARDWARE];

		if (events & ~in_every_pass &&
		    place(job, events, in_every_pass))
			placed |= events;
	}
	for_each_column(i, job->from[HARDWARE]) {
		uint64_t pair = BIT(i) | BIT(job->columns[i].whole);

		if (job->columns[i].ratio && !(pair & ~job->from[HARDWARE]) &&
		    place(job, pair, in_every_pass))
			placed |= pair;
	}
	for_each_column(i, job->from[HARDWARE] & ~placed)
		if (!place(job, BIT(i), in_every_pass))
			die("%s: %s", job->columns[i].name, pctr_error());
}

static int find_column(const struct job *job, const char *name)
{
	for_each_column(i, all_columns(job))
		if (!strcasecmp(pctr_events_name(job->events, i), name))
			return (int)i;
	return -1;
}

/* Returns the column of @name, hidden if it is new, or -1 if it cannot count. */
static int add_witness(struct job *job, const char *name, uint64_t beside)
{
	struct counters *counters;
	int column = find_column(job, name);
	uint64_t added = column < 0 ? add_event(job, name) : 0;

	if (!added)
		return column;
	if (!open_if_room(&counters, job, beside | added)) {
		counters_close(counters);
		return __builtin_ctzll(added);
	}
	for (enum source source = 0; source < SOURCES; source++)
		job->from[source] &= ~added;
	return -1;
}

/* User instructions vary least between runs that do the same. */
static void find_witness(struct job *job, uint64_t beside)
{
	job->witness = add_witness(job, "instructions:u", beside);
	for_each_column(i, beside)
		if (job->witness < 0 &&
		    is_named(&job->columns[i],
			     "instructions branches branch-instructions"))
			job->witness = (int)i;
	if (job->witness < 0 && job->pass_count)
		job->witness = add_witness(job, "page-faults", 0);
}

static void plan_turns(struct job *job)
{
	const char *work = "instructions:u";
	uint64_t in_turn;

	for_each_column(i, job->from[HARDWARE])
		if ((pctr_events_get(job->events, i)->flags &
		     (PCTR_USR | PCTR_OS)) != PCTR_USR)
			work = "instructions";
	if (job->breakdown == PER_THREAD)
		die("%s; with --per-thread they cannot take turns",
		    pctr_error());
	job->witness = add_witness(job, work, 0);
	in_turn = job->witness < 0 ? 0 : add_event(job, work);
	if (!in_turn)
		die("an estimate has to count instructions too, and cannot: %s",
		    pctr_error());
	job->steady = job->witness;
	job->in_turn = __builtin_ctzll(in_turn);
	plan_passes(job, BIT(job->steady) | in_turn);

	memcpy(job->turns, job->passes, sizeof(job->turns));
	job->turn_count = job->pass_count;
	job->estimated = job->from[HARDWARE] & ~BIT(job->steady) & ~in_turn;
	job->passes[0] = job->from[HARDWARE];
	job->pass_count = 1;
	if (job->workload.on_cpus || job->workload.pid_count)
		job->witness = -1;
}

static void plan_reruns(struct job *job)
{
	find_witness(job, 0);
	if (job->witness < 0)
		die("--rerun has to count instructions in each pass, and cannot: %s",
		    pctr_error());
	plan_passes(job, BIT(job->witness));
}

static _Noreturn void refuse_too_many(const struct job *job)
{
	if (__builtin_popcountll(job->from[HARDWARE]) < 2)
		die("%s", pctr_error());
	die("%s; --estimate lets them take turns%s", pctr_error(),
	    job->workload.command && !job->interval ?
		    ", and --rerun runs the command again for the rest" :
		    "");
}

struct counters *make_plan(struct job *job)
{
	const struct workload *workload = &job->workload;
	struct counters *counters = NULL;
	int err;

	job->witness = job->clock = -1;
	job->driver = "none";
	if (!add_columns(job) && (!job->metric_spec || job->detail))
		add_usual_events(job);
	if (job->metric_spec)
		must_parse(pctr_metrics_parse(&job->metrics, &job->events,
					      job->metric_spec, NULL));
	add_columns(job);
	find_parts(job);
	job->shown = all_columns(job);
	find_ratios(job);

	err = open_what_there_is(job, &counters);
	if (err == -ENOSPC) {
		if (job->rerun)
			plan_reruns(job);
		else if (job->estimate)
			plan_turns(job);
		else
			refuse_too_many(job);
		return NULL;
	}
	must(err);
	job->pass_count = 1;
	/* On CPUs or other processes, the command only says for how long. */
	if (job->runs > 1 && !workload->on_cpus && !workload->pid_count) {
		counters_close(counters);
		counters = NULL;
		find_witness(job, job->from[HARDWARE]);
	}
	job->passes[0] = job->from[HARDWARE];
	return counters;
}
