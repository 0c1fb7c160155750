// SPDX-License-Identifier: MIT
/* B against A: the ratio, its interval, and whether it passes the gate. */
#include <math.h>

#include "stat.h"

/*
 * Two builds that do the same differ by about this much, in every run alike: a
 * longer path, or data that lies elsewhere. Repeating cannot show it.
 */
#define LEAST_NOISE 0.001

enum verdict { NOISE, LESS, MORE, TOO_MUCH };

static const char *const verdicts[] = { "within the noise", "less", "more",
					"above the limit" };

struct change {
	const struct column *column;
	const struct series *a, *b;
	bool known; /* A can be told from 0 */
	double ratio, low, high;
	enum verdict verdict;
	bool filtered, estimated;
};

/* Half the 95% interval of a mean. A lone run is taken to vary as the others do. */
static double margin_of(const struct series *series, const struct series *other)
{
	const struct series *model = series->runs > 1 ? series : other;
	unsigned int runs = other->runs > 1 && other->runs < model->runs ?
				    other->runs :
				    model->runs;

	return student_t(runs - 1) * series_spread(model) * series->mean /
	       sqrt(series->runs);
}

/* Whether B is above @factor times A, with 95% confidence. */
static bool exceeds(const struct series *b, const struct series *a,
		    double factor)
{
	double of_a = factor * margin_of(a, b), of_b = margin_of(b, a);

	return b->mean - factor * a->mean > sqrt(of_a * of_a + of_b * of_b);
}

/* Many runs make any interval tiny, so a change must also outdo one run's spread. */
static enum verdict judge(const struct series *a, const struct series *b)
{
	double change = fabs(b->mean - a->mean);

	if (change <= LEAST_NOISE * a->mean || change <= series_deviation(a) ||
	    change <= series_deviation(b) || change <= series_margin(b))
		return NOISE;
	return exceeds(b, a, 1) ? MORE : exceeds(a, b, 1) ? LESS : NOISE;
}

/* The interval is Fieller's. */
static struct change change_of(const struct column *column,
			       const struct series *a, const struct series *b)
{
	struct change change = { column, a, b, .verdict = judge(a, b) };
	double of_a = margin_of(a, b), of_b = margin_of(b, a);
	double below = a->mean * a->mean - of_a * of_a, spread;

	change.known = below > 0;
	if (!change.known)
		return change;
	spread = sqrt(b->mean * b->mean * of_a * of_a + below * of_b * of_b);
	change.ratio = b->mean / a->mean;
	change.low = (a->mean * b->mean - spread) / below;
	change.high = (a->mean * b->mean + spread) / below;
	return change;
}

static const char *verdict_of(const struct change *change)
{
	return change->filtered ? FILTERED : verdicts[change->verdict];
}

static json_t *change_as_json(const struct change *change)
{
	return json_pack("{ss so so* so* ss so*}", "event",
			 change->column->name, "ratio",
			 change->known ? json_real(change->ratio) : json_null(),
			 "low", change->known ? json_real(change->low) : NULL,
			 "high", change->known ? json_real(change->high) : NULL,
			 "verdict", verdict_of(change), "estimate",
			 change->estimated ? json_true() : NULL);
}

static void print_csv_change(const struct job *job, const struct change *change)
{
	const double figures[] = { change->ratio, change->low, change->high };
	const char *comma = job->separator;

	print_csv_text(job, change->column->name);
	fprintf(job->out, "%s%s%s%s%s", comma,
		value_text(change->column, change->a, false), comma,
		value_text(change->column, change->b, false), comma);
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++) {
		if (change->known)
			fprintf(job->out, "%.6f", figures[i]);
		fputs(comma, job->out);
	}
	print_csv_text(job, verdict_of(change));
	if (change->estimated)
		fprintf(job->out, "%sestimate", comma);
	fputc('\n', job->out);
}

static void print_change(const struct job *job, const struct change *change,
			 json_t *rows)
{
	if (rows) {
		json_array_append_new(rows, change_as_json(change));
		return;
	}
	if (job->separator)
		return print_csv_change(job, change);
	fprintf(job->out, " %-18s %17s %17s", change->column->name,
		value_text(change->column, change->a, true),
		value_text(change->column, change->b, true));
	if (change->known)
		fprintf(job->out, "  %.4f  (%.4f to %.4f)", change->ratio,
			change->low, change->high);
	else
		fprintf(job->out, "  %-26s", "A is too near 0");
	fprintf(job->out, "  %s%s\n", verdict_of(change),
		change->estimated ? "  (estimate)" : "");
}

/* The events that were asked for; of the usual ones, the steadiest. */
static uint64_t gated_columns(const struct job *job)
{
	uint64_t counted = job->shown & all_columns(job);
	uint64_t usual = counted & job->from[HARDWARE] ?: counted;

	if (!job->gated)
		return 0;
	return counted & ~job->usual ?: usual & -usual;
}

static void print_heading(const struct job *job, const struct results *a,
			  const struct results *b)
{
	fputs("\n A: ", job->out);
	print_text(job->out, a->title);
	fputs("\n B: ", job->out);
	print_text(job->out, b->title);
	fprintf(job->out,
		"\n\n Means of %-9u %17s %17s  B/A     95%% interval\n",
		b->elapsed.runs, "A", "B");
}

int print_comparison(const struct job *job, const struct results *a,
		     const struct results *b)
{
	static const struct column elapsed = { "elapsed-ns", .scale = 1 };
	json_t *rows = job->json ? json_array() : NULL;
	struct change change;
	int status = 0;

	for_each_column(i, gated_columns(job))
		if (may_be_filtered(job, i))
			die("%s counted nothing and " FILTERED
			    ", so it cannot be a gate",
			    job->columns[i].name);
	if (!rows && !job->separator)
		print_heading(job, a, b);
	for_each_column(i, job->shown & all_columns(job)) {
		change = change_of(&job->columns[i], &a->counts[i],
				   &b->counts[i]);
		change.filtered = may_be_filtered(job, i);
		change.estimated = job->estimated & BIT(i);
		if (gated_columns(job) & BIT(i) && change.verdict == MORE &&
		    exceeds(change.b, change.a, 1 + job->fail_above)) {
			change.verdict = TOO_MUCH;
			status = EXIT_GATE;
		}
		print_change(job, &change, rows);
	}
	change = change_of(&elapsed, &a->elapsed, &b->elapsed);
	print_change(job, &change, rows);
	if (rows)
		print_json(job->out,
			   json_pack("{so so so so*}", "a",
				     results_as_json(job, a), "b",
				     results_as_json(job, b), "ratios", rows,
				     "passed",
				     job->gated ? json_boolean(!status) :
						  NULL));
	else if (!job->separator)
		print_missing(job);
	return status;
}
