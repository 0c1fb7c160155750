// SPDX-License-Identifier: MIT
/* stat's results as a table, as CSV in perf's columns, or as JSON. */
#include <ctype.h>
#include <math.h>

#include "stat.h"

void series_add(struct series *series, uint64_t value)
{
	double step = (double)value - series->mean;

	series->last = value;
	series->mean += step / ++series->runs;
	series->squares += step * ((double)value - series->mean);
}

/* One run's count is kept whole, which a double could not. */
static uint64_t count_of(const struct series *series)
{
	return series->runs == 1 ? series->last :
				   (uint64_t)(series->mean + 0.5);
}

static double deviation(const struct series *series)
{
	return series->runs > 1 ? sqrt(series->squares / (series->runs - 1)) :
				  0;
}

static double relative(double part, const struct series *series)
{
	return series->mean > 0 ? part / series->mean : 0;
}

static double relative_error(const struct series *series)
{
	return relative(deviation(series) / sqrt(series->runs), series);
}

struct metric {
	double value;
	const char *unit; /* NULL if there is none */
};

/* The modifiers of @name if it is one of @aliases, or NULL. */
static const char *modes_if(const char *name, const char *aliases)
{
	size_t length = strcspn(name, ":");
	char word[40];

	snprintf(word, sizeof(word), " %.*s ", (int)length, name);
	return length < sizeof(word) - 3 && strcasestr(aliases, word) ?
		       name + length :
		       NULL;
}

static struct metric derive(const struct report *report,
			    const struct results *results, unsigned int index)
{
	static const struct {
		const char *part, *whole, *unit;
		double scale;
	} ratios[] = {
		{ " instructions ", " cycles cpu-cycles unhalted-cycles ",
		  "insn per cycle", 1 },
		{ " branch-misses branch-mispredicts ",
		  " branches branch-instructions ", "% of all branches", 100 },
		{ " cache-misses ", " cache-references ", "% of all cache refs",
		  100 },
		{ " dc-misses ic-misses ", " instructions ", "per 1000 insn",
		  1000 },
	};

	for (size_t r = 0; r < ARRAY_SIZE(ratios); r++) {
		const char *modes =
			modes_if(report->names[index], ratios[r].part);

		for (unsigned int i = 0; modes && i < report->count; i++) {
			const char *other =
				modes_if(report->names[i], ratios[r].whole);

			if (other && !strcasecmp(modes, other) &&
			    results->events[i].mean > 0)
				return (struct metric){
					ratios[r].scale *
						results->events[index].mean /
						results->events[i].mean,
					ratios[r].unit
				};
		}
	}
	return (struct metric){ 0, NULL };
}

static void print_title(FILE *out, const char *title)
{
	for (; *title; title++)
		fputc(isprint((unsigned char)*title) ? *title : '?', out);
}

/* Names have no quotes in them, but may have the separator. */
static void print_csv_name(const struct report *report, const char *name)
{
	fprintf(report->out, strstr(name, report->separator) ? "\"%s\"" : "%s",
		name);
}

static void print_csv_row(const struct report *report,
			  const struct results *results, unsigned int i,
			  uint64_t time)
{
	const struct series *series = &results->events[i];
	struct metric metric = derive(report, results, i);
	const char *comma = report->separator;
	FILE *out = report->out;

	if (time)
		fprintf(out, "%.9f%s", (double)time / NS_PER_SEC, comma);
	fprintf(out, "%" PRIu64 "%s%s", count_of(series), comma, comma);
	print_csv_name(report, report->names[i]);
	/* Perf's column is the error of the mean. */
	if (series->runs > 1)
		fprintf(out, "%s%.2f%%", comma, 100 * relative_error(series));
	fprintf(out, "%s%" PRIu64 "%s100.00%s", comma,
		count_of(&results->elapsed), comma, comma);
	if (metric.unit)
		fprintf(out, "%.2f", metric.value);
	fputs(comma, out);
	print_csv_name(report, metric.unit ? metric.unit : "");
	fputc('\n', out);
}

static void print_table_row(const struct report *report,
			    const struct results *results, unsigned int i,
			    uint64_t time)
{
	const struct series *series = &results->events[i];
	struct metric metric = derive(report, results, i);
	FILE *out = report->out;

	if (time)
		fprintf(out, "%12.3f", (double)time / NS_PER_SEC);
	fprintf(out, "%20s  %-*s", grouped(count_of(series)),
		metric.unit || series->runs > 1 ? 22 : 0, report->names[i]);
	if (series->runs > 1)
		fprintf(out, " +- %5.2f%%",
			100 * relative(deviation(series), series));
	if (metric.unit)
		fprintf(out, "  # %.2f%s%s", metric.value,
			*metric.unit == '%' ? "" : " ", metric.unit);
	fputc('\n', out);
}

static json_t *json_deviation(const struct series *series)
{
	return series->runs > 1 ? json_real(deviation(series)) : NULL;
}

static json_t *results_as_json(const struct report *report,
			       const struct results *results)
{
	json_t *events = json_array();

	for (unsigned int i = 0; i < report->count; i++) {
		struct metric metric = derive(report, results, i);

		json_array_append_new(
			events,
			json_pack("{ss so so* so* ss*}", "event",
				  report->names[i], "count",
				  json_count(count_of(&results->events[i])),
				  "deviation",
				  json_deviation(&results->events[i]), "metric",
				  metric.unit ? json_real(metric.value) : NULL,
				  "metric_unit", metric.unit));
	}
	return json_pack("{so* ss si si so so* so}", "target",
			 json_string(results->title), "driver", report->driver,
			 "runs", results->elapsed.runs, "passes",
			 report->passes, "elapsed_ns",
			 json_count(count_of(&results->elapsed)),
			 "elapsed_deviation", json_deviation(&results->elapsed),
			 "events", events);
}

void print_results(const struct report *report, const struct results *results,
		   uint64_t time)
{
	bool whole_table = !report->separator && !report->json && !time;
	FILE *out = report->out;

	if (report->json) {
		json_t *json = results_as_json(report, results);

		if (time)
			json_object_set_new(json, "time_ns", json_count(time));
		print_json(out, json);
	}
	if (whole_table) {
		fputs("\n Counts for ", out);
		print_title(out, results->title);
		if (results->elapsed.runs > 1)
			fprintf(out, ", mean of %u runs",
				results->elapsed.runs);
		if (report->passes > 1)
			fprintf(out, ", in %u passes", report->passes);
		fprintf(out, " (%s driver):\n\n", report->driver);
	}
	for (unsigned int i = 0; i < report->count && !report->json; i++)
		(report->separator ? print_csv_row :
				     print_table_row)(report, results, i, time);
	if (whole_table) {
		fprintf(out, "\n%20.6f  seconds elapsed",
			results->elapsed.mean / NS_PER_SEC);
		if (results->elapsed.runs > 1)
			fprintf(out, "%7s +- %5.2f%%", "",
				100 * relative(deviation(&results->elapsed),
					       &results->elapsed));
		fputs("\n\n", out);
	}
	fflush(out);
}

/* Student's t for a two-sided 95% interval; past the table, within 0.2%. */
static double student_t(unsigned int freedom)
{
	static const double table[] = { 12.706, 4.303, 3.182, 2.776, 2.571,
					2.447,	2.365, 2.306, 2.262, 2.228 };

	if (freedom <= ARRAY_SIZE(table))
		return table[freedom - 1];
	return 1.960 + 2.372 / freedom + 2.82 / freedom / freedom;
}

struct ratio {
	bool known; /* A can be told from 0 */
	double value, low, high;
};

/* Fieller's interval for B/A, with the freedom of the shorter series. */
static struct ratio ratio_of(const struct series *a, const struct series *b)
{
	double t = student_t((a->runs < b->runs ? a->runs : b->runs) - 1);
	double error_a = t * deviation(a) / sqrt(a->runs),
	       error_b = t * deviation(b) / sqrt(b->runs);
	double below = a->mean * a->mean - error_a * error_a, spread;

	if (below <= 0)
		return (struct ratio){ false };
	spread = sqrt(b->mean * b->mean * error_a * error_a +
		      below * error_b * error_b);
	return (struct ratio){ true, b->mean / a->mean,
			       (a->mean * b->mean - spread) / below,
			       (a->mean * b->mean + spread) / below };
}

static void compare_row(const struct report *report, const char *name,
			const struct series *a, const struct series *b,
			json_t *rows)
{
	struct ratio ratio = ratio_of(a, b);
	const char *comma = report->separator;
	FILE *out = report->out;

	if (rows) {
		json_array_append_new(
			rows,
			ratio.known ?
				json_pack("{ss sf sf sf}", "event", name,
					  "ratio", ratio.value, "low",
					  ratio.low, "high", ratio.high) :
				json_pack("{ss sn}", "event", name, "ratio"));
	} else if (comma) {
		print_csv_name(report, name);
		fprintf(out, "%s%" PRIu64 "%s%" PRIu64, comma, count_of(a),
			comma, count_of(b));
		if (ratio.known)
			fprintf(out, "%s%.6f%s%.6f%s%.6f\n", comma, ratio.value,
				comma, ratio.low, comma, ratio.high);
		else
			fprintf(out, "%s%s%s\n", comma, comma, comma);
	} else {
		fprintf(out, " %-18s %17s %17s", name, grouped(count_of(a)),
			grouped(count_of(b)));
		if (ratio.known)
			fprintf(out, "  %.4f  (%.4f to %.4f)%s\n", ratio.value,
				ratio.low, ratio.high,
				ratio.low <= 1 && ratio.high >= 1 ?
					"  no clear change" :
					"");
		else
			fputs("  A is too near 0\n", out);
	}
}

void print_comparison(const struct report *report, const struct results *a,
		      const struct results *b)
{
	json_t *rows = report->json ? json_array() : NULL;
	FILE *out = report->out;

	if (!rows && !report->separator) {
		fputs("\n A: ", out);
		print_title(out, a->title);
		fputs("\n B: ", out);
		print_title(out, b->title);
		fprintf(out,
			"\n\n Means of %-9u %17s %17s  B/A     95%% interval\n",
			b->elapsed.runs, "A", "B");
	}
	for (unsigned int i = 0; i < report->count; i++)
		compare_row(report, report->names[i], &a->events[i],
			    &b->events[i], rows);
	compare_row(report, "elapsed-ns", &a->elapsed, &b->elapsed, rows);
	if (rows)
		print_json(out, json_pack("{so so so}", "a",
					  results_as_json(report, a), "b",
					  results_as_json(report, b), "ratios",
					  rows));
}
