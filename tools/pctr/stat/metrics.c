// SPDX-License-Identifier: MIT
/* The values of -M's metrics, and top-down as bars. */
#include <math.h>

#include "stat.h"

#define BAR_WIDTH 40

static const struct {
	const char *share, *meaning;
} meanings[] = {
	{ "retiring",
	  "do useful work, so only fewer instructions would be much faster" },
	{ "bad-speculation",
	  "are thrown away, mostly after mispredicted branches" },
	{ "frontend-bound", "wait for instructions to be fetched and decoded" },
	{ "backend-bound",
	  "wait for data from memory, or for an execution unit" },
	{ "smt-contention", "go to the core's other thread" },
};

static bool is_topdown(const struct metric *metric)
{
	return !strncmp(metric->definition.group, "topdown", strlen("topdown"));
}

/* How far an estimate can fall and rise, as sums of squares. */
struct leeway {
	double down, up;
};

/* A move to where the formula is undefined leaves no bound on either side. */
static void add_move(struct leeway *leeway, double move)
{
	leeway->down += move >= 0 ? 0 : move * move;
	leeway->up += move <= 0 ? 0 : move * move;
}

static double as_share(double percent, double unknown)
{
	return isnan(percent) ? unknown :
	       percent < 0    ? 0 :
	       percent > 100  ? 100 :
				percent;
}

/* Each estimated event in turn is moved to both ends of its own interval. */
struct metric_value metric_value(const struct job *job,
				 const struct metric *metric,
				 const struct series *row)
{
	const struct formula *formula = &metric->formula;
	struct metric_value result = { .estimated = formula->events &
						    job->estimated };
	double counts[PCTR_MAX_LIST] = { 0 };
	struct leeway leeway = { 0 };

	for_each_column(i, formula->events) {
		counts[i] = job->columns[i].missing ||
					    is_unknown(job, &row[i], i) ?
				    NAN :
				    row[i].mean * job->columns[i].scale;
		result.filtered |= may_be_filtered(job, i);
	}
	result.value = pctr_formula_value(formula, counts);
	for_each_column(i, formula->events & job->estimated) {
		double count = counts[i], margin = series_margin(&row[i]);

		counts[i] = count + margin;
		add_move(&leeway,
			 pctr_formula_value(formula, counts) - result.value);
		counts[i] = count > margin ? count - margin : 0;
		add_move(&leeway,
			 pctr_formula_value(formula, counts) - result.value);
		counts[i] = count;
	}
	result.low = result.value - sqrt(leeway.down);
	result.high = result.value + sqrt(leeway.up);
	if (is_topdown(metric) && !isnan(result.value)) {
		result.low = as_share(result.low, 0);
		result.high = as_share(result.high, 100);
	}
	return result;
}

static json_t *json_number(double number)
{
	return isfinite(number) ? json_real(number) : json_null();
}

json_t *metric_as_json(const struct metric *metric, struct metric_value value)
{
	char name[METRIC_NAME_BYTES];

	pctr_metric_name(metric, name, sizeof(name));
	return json_pack(
		"{ss so ss so* so*}", "metric", name, "value",
		json_number(value.value), "unit", metric->definition.unit,
		"estimate",
		value.estimated ?
			json_pack("{so so}", "low", json_number(value.low),
				  "high", json_number(value.high)) :
			NULL,
		"may_be_filtered", value.filtered ? json_true() : NULL);
}

static void print_remarks(FILE *out, struct metric_value value)
{
	if (value.estimated && isfinite(value.high - value.low))
		fprintf(out, "  (estimate: %.2f to %.2f)", value.low,
			value.high);
	else if (value.estimated && !isnan(value.value))
		fputs("  (estimate, with no bound)", out);
	if (value.filtered)
		fputs("  (an event " FILTERED ")", out);
	fputc('\n', out);
}

void print_metric(FILE *out, const struct metric *metric,
		  struct metric_value value)
{
	const char *unit = metric->definition.unit;
	char name[METRIC_NAME_BYTES];

	pctr_metric_name(metric, name, sizeof(name));
	if (isnan(value.value))
		fprintf(out, "%20s  %s", "<undefined>", name);
	else
		fprintf(out, "%20.3f  %-*s%s", value.value, *unit ? 27 : 0,
			name, unit);
	print_remarks(out, value);
}

static bool in_same_chart(const struct metric *a, const struct metric *b)
{
	return is_topdown(a) && is_topdown(b) &&
	       !strcmp(a->scope.core_type, b->scope.core_type) &&
	       !strcmp(a->scope.modifiers, b->scope.modifiers);
}

static void print_bar(FILE *out, const char *label, int indent,
		      struct metric_value value)
{
	static const char full[BAR_WIDTH + 1] = { [0 ... BAR_WIDTH - 1] = '#' };
	double part = value.value > 100 ? 1 :
		      value.value > 0	? value.value / 100 :
					  0;

	fprintf(out, "%*s%-*s", indent, "", 30 - indent, label);
	if (isnan(value.value))
		fputs("<undefined>", out);
	else
		fprintf(out, "%5.1f%% |%-*.*s|", value.value, BAR_WIDTH,
			(int)(part * BAR_WIDTH + 0.5), full);
	print_remarks(out, value);
}

static void print_word(FILE *out, const char *word)
{
	bool plain =
		*word &&
		!word[strspn(
			word,
			"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:,=+")];

	fputs(plain ? " " : " '", out);
	for (; *word; word++)
		*word == '\'' ? (void)fputs("'\\''", out) :
				print_text(out, (char[]){ *word, '\0' });
	fputs(plain ? "" : "'", out);
}

static void print_advice(const struct job *job, const struct metric *largest,
			 double share)
{
	const struct workload *workload = &job->workload;
	char event[256];

	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++)
		if (!strcmp(meanings[i].share, largest->definition.name))
			fprintf(job->out,
				"\n The largest share, %.0f%% of the slots, %s.\n",
				share, meanings[i].meaning);
	pctr_scoped_event(&largest->scope, largest->definition.locator, event,
			  sizeof(event));
	fprintf(job->out, " To see where: pctr record -g -e %s", event);
	if (workload->on_cpus)
		fputs(workload->cpus ? " -C" : " -a", job->out);
	if (workload->cpus)
		print_word(job->out, workload->cpus);
	for (unsigned int i = 0; i < workload->pid_count; i++)
		fprintf(job->out, "%s%d", i ? "," : " -p ", workload->pids[i]);
	for (char **word = workload->command; word && *word; word++)
		print_word(job->out, *word);
	fputc('\n', job->out);
}

/* The second part of a name such as "retiring.heavy", if its first is @share. */
static const char *part_of(const struct metric *metric,
			   const struct metric *share)
{
	size_t length = strlen(share->definition.name);

	return in_same_chart(metric, share) &&
			       !strncmp(metric->definition.name,
					share->definition.name, length) &&
			       metric->definition.name[length] == '.' ?
		       metric->definition.name + length + 1 :
		       NULL;
}

/* Returns a mask of the metrics that it has shown. */
static uint64_t print_chart(const struct job *job, const struct metric *first,
			    const struct series *row)
{
	const struct metric *all = job->metrics.metric,
			    *end = all + job->metrics.count, *largest = NULL;
	double most = 0, sum = 0;
	uint64_t shown = 0;

	fprintf(job->out,
		"\n Top-down%s%s, as shares of the pipeline's slots:\n\n",
		*first->scope.core_type ? " on " : "", first->scope.core_type);
	for (const struct metric *share = all; share < end; share++) {
		struct metric_value value = metric_value(job, share, row);

		if (!in_same_chart(first, share) || !*share->definition.locator)
			continue;
		print_bar(job->out, share->definition.name, 3, value);
		shown |= BIT(share - all);
		sum += value.value;
		if (value.value > most) {
			most = value.value;
			largest = share;
		}
		for (const struct metric *part = all; part < end; part++) {
			if (!part_of(part, share))
				continue;
			print_bar(job->out, part_of(part, share), 6,
				  metric_value(job, part, row));
			shown |= BIT(part - all);
		}
	}
	/* With only some of the shares asked for, the largest may be another. */
	if (largest && most >= 100 - sum)
		print_advice(job, largest, most);
	return shown;
}

void print_metric_table(const struct job *job, const struct series *row)
{
	const struct metric *all = job->metrics.metric;
	uint64_t shown = 0;
	bool has_gap = false;

	for (unsigned int i = 0; i < job->metrics.count; i++)
		if (*all[i].definition.locator && !(shown & BIT(i)))
			shown |= print_chart(job, &all[i], row);
	for (unsigned int i = 0; i < job->metrics.count; i++) {
		if (shown & BIT(i))
			continue;
		fputs(has_gap ? "" : "\n", job->out);
		has_gap = true;
		print_metric(job->out, &all[i],
			     metric_value(job, &all[i], row));
	}
}
