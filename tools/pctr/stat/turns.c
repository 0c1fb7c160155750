// SPDX-License-Identifier: MIT
/*
 * --estimate. One set counts instructions throughout. Beside it each turn opens
 * a set of its own, since under the shared driver a stopped set keeps its counters.
 * Their lengths are random, so that no rhythm of the program's can match them.
 */
#include "stat.h"

/* Turns grow with the run, which keeps the error's share and cuts the cost. */
#define SHORTEST_TURN NS_PER_MS
#define LONGEST_TURN (20 * NS_PER_MS)
#define TURNS_OF_A_RUN 2000
/* Of the work during the turns, what they may fail to see. */
#define MOST_MISSED 0.02
#define MOST_SPOILT 20 /* turns in a row */
#define FEW_INSTRUCTIONS 1000000

struct turns {
	struct job *job;
	struct family *family; /* NULL on CPUs */
	struct sets steady, turn;
	unsigned int whose, spoilt;
	bool failed; /* to start */
	uint64_t start, deadline, least_change; /* ns */
	/* Tables of all rows. The first two have the steady set's totals. */
	uint64_t *at_change, *at_take, *now;
	struct estimator *estimators;
	/* The steady total as the turn began; in all turns, its growth and the part missed. */
	uint64_t at_turn, during, missed;
};

/* Leaves the totals in turns->now, with their sum in row 0. */
static int read_rows(struct turns *turns, const struct sets *sets)
{
	const struct job *job = turns->job;
	int err;

	memset(turns->now, 0, cell(job, job->rows, 0) * sizeof(*turns->now));
	err = sets_read(sets, job, turns->now);
	for (unsigned int row = 1; row < job->rows; row++)
		for_each_column(i, sets->mask)
			turns->now[i] += turns->now[cell(job, row, i)];
	return err;
}

static uint64_t mask_of_turn(const struct turns *turns)
{
	return turns->job->turns[turns->whose] & ~BIT(turns->job->steady);
}

int turns_open(struct turns **result, struct job *job)
{
	struct turns *turns = allocate(1, sizeof(*turns));
	size_t cells = cell(job, job->rows, 0);
	int err;

	*result = turns;
	*turns = (struct turns){ .job = job,
				 .least_change = UINT64_MAX,
				 .at_change = allocate(cells, sizeof(uint64_t)),
				 .at_take = allocate(cells, sizeof(uint64_t)),
				 .now = allocate(cells, sizeof(uint64_t)),
				 .estimators = allocate(
					 cells, sizeof(struct estimator)) };
	srand48((long)now_ns());
	err = sets_open(&turns->steady, job, BIT(job->steady));
	if (!job->workload.on_cpus)
		turns->family = family_create(&job->workload);
	return err ?: sets_open(&turns->turn, job, mask_of_turn(turns));
}

static void begin_turn(struct turns *turns, uint64_t least)
{
	uint64_t now, length;

	turns->failed = sets_run(&turns->turn, true);
	must(read_rows(turns, &turns->steady));
	turns->at_turn = turns->now[turns->job->steady];
	now = now_ns();
	length = (now - turns->start) / TURNS_OF_A_RUN;
	length = length < SHORTEST_TURN ? SHORTEST_TURN :
		 length > LONGEST_TURN	? LONGEST_TURN :
					  length;
	length = length > least ? length : least;
	turns->deadline = now + (uint64_t)((double)length * (0.5 + drand48()));
}

void turns_start(struct turns *turns)
{
	turns->start = now_ns();
	must(sets_run(&turns->steady, true));
	begin_turn(turns, 0);
}

/* Tells the estimators of the work since the last call, and returns the steady total. */
static uint64_t add_work(struct turns *turns)
{
	const struct job *job = turns->job;
	const uint64_t *totals = turns->now;

	must(read_rows(turns, &turns->steady));
	for (unsigned int row = 0; row < job->rows; row++) {
		size_t at = cell(job, row, job->steady);

		for_each_column(i, job->estimated)
			estimator_add_work(
				&turns->estimators[cell(job, row, i)],
				totals[at] - turns->at_change[at]);
		turns->at_change[at] = totals[at];
	}
	return totals[job->steady];
}

static void end_turn(struct turns *turns)
{
	const struct job *job = turns->job;
	uint64_t during = add_work(turns) - turns->at_turn;
	const uint64_t *counts = turns->now;

	if (!turns->turn.mask)
		return;
	/* A set that opens while a task is being born is spoilt. That turn is taken again. */
	if (turns->failed || sets_run(&turns->turn, false) ||
	    read_rows(turns, &turns->turn)) {
		if (++turns->spoilt == MOST_SPOILT)
			die("%s", pctr_error());
		return sets_close(&turns->turn);
	}
	turns->spoilt = 0;
	turns->during += during;
	if (during > counts[job->in_turn])
		turns->missed += during - counts[job->in_turn];
	for (unsigned int row = 0; row < job->rows; row++)
		for_each_column(i, turns->turn.mask & job->estimated)
			estimator_add_turn(
				&turns->estimators[cell(job, row, i)],
				counts[cell(job, row, job->in_turn)],
				counts[cell(job, row, i)], job->turn_count);
	sets_close(&turns->turn);
	turns->whose = (turns->whose + 1) % job->turn_count;
}

uint64_t turns_deadline(const struct turns *turns)
{
	return turns->deadline;
}

void turns_change(struct turns *turns)
{
	uint64_t start = now_ns(), cost;
	struct job *job = turns->job;

	end_turn(turns);
	must(turns->family ?
		     sets_open_on_family(&turns->turn, job, mask_of_turn(turns),
					 turns->family) :
		     sets_open(&turns->turn, job, mask_of_turn(turns)));
	/* With many threads or CPUs a change is slow, and should not take most of the time. */
	cost = now_ns() - start;
	turns->least_change = cost < turns->least_change ? cost :
							   turns->least_change;
	begin_turn(turns, turns->least_change);
}

void turns_take(struct turns *turns, struct reading *reading)
{
	const struct job *job = turns->job;
	double missed;

	end_turn(turns);
	missed = turns->missed ? (double)turns->missed / (double)turns->during :
				 0;
	for (unsigned int row = 0; row < job->rows; row++) {
		size_t at = cell(job, row, job->steady);

		reading->counts[at] = turns->at_change[at] - turns->at_take[at];
		turns->at_take[at] = turns->at_change[at];
		for_each_column(i, job->estimated) {
			struct estimate *estimate =
				&reading->estimates[cell(job, row, i)];

			*estimate = estimator_take(
				&turns->estimators[cell(job, row, i)]);
			estimate->margin += missed * (double)estimate->count;
			reading->counts[cell(job, row, i)] = estimate->count;
		}
	}
	if (missed > MOST_MISSED && turns->missed > FEW_INSTRUCTIONS)
		die("%.0f%% of the work was in tasks that the turns could not find, so there is no estimate",
		    100 * missed);
	turns->during = turns->missed = turns->deadline = 0;
}

void turns_close(struct turns *turns)
{
	if (!turns)
		return;
	sets_close(&turns->turn);
	sets_close(&turns->steady);
	family_free(turns->family);
	free(turns->at_change);
	free(turns->at_take);
	free(turns->now);
	free(turns->estimators);
	free(turns);
}
