// SPDX-License-Identifier: MIT
/* stat's results as a table, as CSV in perf's columns, or as JSON. */
#include <limits.h>
#include <math.h>

#include "stat.h"

#define NOT_COUNTED "<not counted>"
#define WHOLE_MACHINE "of the whole machine"

/* One event of one row. */
struct line {
	const struct results *results;
	unsigned int row, column;
	uint64_t time;
};

struct results new_results(const struct job *job, const char *title)
{
	return (struct results){ title, allocate(cell(job, job->rows, 0),
						 sizeof(struct series)) };
}

void add_reading(struct job *job, struct results *results,
		 const struct reading *reading)
{
	for (size_t at = 0; at < cell(job, job->rows, 0); at++)
		series_add(&results->counts[at], reading->counts[at]);
	series_add(&results->elapsed, reading->elapsed);
	for_each_column(i, job->estimated) {
		for (size_t at = i; at < cell(job, job->rows, 0);
		     at += job->count)
			series_add_margin(&results->counts[at],
					  reading->estimates[at].margin,
					  reading->estimates[at].share);
		job->has_estimate |= reading->estimates[i].share > 0 ? BIT(i) :
								       0;
	}
	for (unsigned int i = 0; i < job->count; i++)
		job->has_counted |= reading->counts[i] ? BIT(i) : 0;
}

static const struct series *series_of(const struct job *job,
				      const struct line *line)
{
	return &line->results->counts[cell(job, line->row, line->column)];
}

/* Why the line has no count, or NULL. */
static const char *why_unknown(const struct job *job, const struct line *line)
{
	if (is_unknown(job, series_of(job, line), line->column))
		return "it had too few turns";
	return job->columns[line->column].missing;
}

struct interval {
	uint64_t low, high;
};

static struct interval interval_of(const struct series *series)
{
	uint64_t count = series_count(series),
		 margin = (uint64_t)(series_margin(series) + 0.5);

	return (struct interval){ count > margin ? count - margin : 0,
				  count + margin };
}

static struct derived derived_of(const struct job *job, const struct line *line)
{
	if (why_unknown(job, line) || may_be_filtered(job, line->column))
		return (struct derived){ 0, NULL };
	return derive(job, &line->results->counts[cell(job, line->row, 0)],
		      &line->results->elapsed, line->column);
}

/* Valid for the next call too. */
const char *value_text(const struct column *column, const struct series *series,
		       bool with_commas)
{
	static char buffers[2][48];
	static unsigned int next;
	char *text = buffers[next++ % 2];

	if (column->scale != 1)
		snprintf(text, sizeof(*buffers), "%.2f",
			 series->mean * column->scale);
	else if (with_commas)
		return grouped(series_count(series));
	else
		snprintf(text, sizeof(*buffers), "%" PRIu64,
			 series_count(series));
	return text;
}

/* A spreadsheet would take some first characters for a formula's. */
void print_csv_text(const struct job *job, const char *text)
{
	bool quoted = strstr(text, job->separator) || strchr(text, '"');

	if (quoted)
		fputc('"', job->out);
	if (*text && strchr("=+-@", *text))
		fputc('\'', job->out);
	if (!quoted) {
		fputs(text, job->out);
		return;
	}
	for (; *text; fputc(*text++, job->out))
		if (*text == '"')
			fputc('"', job->out);
	fputc('"', job->out);
}

static void print_csv_field(const struct job *job, const char *text)
{
	fputs(job->separator, job->out);
	print_csv_text(job, text);
}

/* Printable, and valid until the next call; or NULL if there are no cgroups. */
static const char *cgroup_of(const struct job *job, const struct line *line)
{
	static char name[PATH_MAX];

	if (!job->workload.cgroups.count)
		return NULL;
	snprintf(name, sizeof(name), "%s",
		 job->parts[line->row - 1].cgroup->name);
	return defuse(name);
}

static void print_csv_start(const struct job *job, const struct line *line)
{
	const char *comma = job->separator;

	if (line->time)
		fprintf(job->out, "%.9f%s", (double)line->time / NS_PER_SEC,
			comma);
	if (line->row && job->breakdown != PER_CGROUP) {
		print_csv_text(job, job->parts[line->row - 1].label);
		fputs(comma, job->out);
	}
	if (job->breakdown > PER_CPU)
		fprintf(job->out, "%u%s", job->parts[line->row - 1].cpus,
			comma);
}

/* Returns how many there are. */
static size_t remarks_on(const struct job *job, const struct line *line,
			 const char **remarks)
{
	const struct series *series = series_of(job, line);
	static char estimate[128];
	size_t count = 0;

	remarks[0] = why_unknown(job, line);
	if (remarks[0])
		return 1;
	if (job->estimated & BIT(line->column)) {
		struct interval interval = interval_of(series);

		if (job->separator)
			snprintf(estimate, sizeof(estimate),
				 "estimate: %" PRIu64 " to %" PRIu64,
				 interval.low, interval.high);
		else
			snprintf(estimate, sizeof(estimate),
				 "estimate from %.0f%%: %s to %s",
				 100 * series->share, grouped(interval.low),
				 grouped(interval.high));
		remarks[count++] = estimate;
	}
	if (may_be_filtered(job, line->column))
		remarks[count++] = FILTERED;
	else if (job->columns[line->column].whole_machine)
		remarks[count++] = WHOLE_MACHINE;
	return count;
}

/* What perf has no column for comes after its last. */
static void print_csv_line(const struct job *job, const struct line *line)
{
	const struct column *column = &job->columns[line->column];
	const struct series *series = series_of(job, line);
	struct derived derived = derived_of(job, line);
	const char *comma = job->separator, *remarks[2];
	double share = why_unknown(job, line)		  ? 0 :
		       job->estimated & BIT(line->column) ? series->share :
							    1;
	FILE *out = job->out;

	print_csv_start(job, line);
	fputs(share > 0 ? value_text(column, series, false) : NOT_COUNTED, out);
	print_csv_field(job, column->unit ?: "");
	print_csv_field(job, column->name);
	if (cgroup_of(job, line))
		print_csv_field(job, cgroup_of(job, line));
	/* Perf's column is the error of the mean. */
	if (series->runs > 1)
		fprintf(out, "%s%.2f%%", comma,
			100 * series_spread(series) / sqrt(series->runs));
	fprintf(out, "%s%.0f%s%.2f%s", comma,
		share * line->results->elapsed.mean, comma, 100 * share, comma);
	if (derived.unit)
		fprintf(out, "%.3f", derived.value);
	print_csv_field(job, derived.unit ?: "");
	for (size_t i = 0, count = remarks_on(job, line, remarks); i < count;
	     i++)
		print_csv_field(job, remarks[i]);
	fputc('\n', out);
}

/* As "%*s" after @gap. With a line for each thread, printf() is a fifth of the run. */
static void print_padded(FILE *out, const char *gap, int width,
			 const char *text)
{
	int spaces = abs(width) - (int)strlen(text);

	fputs_unlocked(gap, out);
	while (width > 0 && spaces-- > 0)
		putc_unlocked(' ', out);
	fputs_unlocked(text, out);
	while (spaces-- > 0)
		putc_unlocked(' ', out);
}

static void print_table_start(const struct job *job, const struct line *line)
{
	if (line->time)
		fprintf(job->out, "%12.3f", (double)line->time / NS_PER_SEC);
	if (cgroup_of(job, line))
		print_padded(job->out, " ", -job->cgroup_width,
			     cgroup_of(job, line));
	if (job->breakdown && job->breakdown != PER_CGROUP)
		print_padded(
			job->out, " ", job->breakdown == PER_THREAD ? -24 : -10,
			line->row ? job->parts[line->row - 1].label : "total");
}

static void print_table_line(const struct job *job, const struct line *line)
{
	const struct column *column = &job->columns[line->column];
	const struct series *series = series_of(job, line);
	struct derived derived = derived_of(job, line);
	const char *remarks[2];
	const char *value = why_unknown(job, line) ?
				    NOT_COUNTED :
				    value_text(column, series, true);
	size_t count = remarks_on(job, line, remarks);
	FILE *out = job->out;

	print_table_start(job, line);
	if (column->unit)
		fprintf(out, "%*s %s", 19 - (int)strnlen(column->unit, 16),
			value, column->unit);
	else
		print_padded(out, "", 20, value);
	print_padded(out, "  ",
		     derived.unit || count || series->runs > 1 ? -22 : 0,
		     column->name);
	if (series->runs > 1)
		fprintf(out, " +- %5.2f%%", 100 * series_spread(series));
	if (derived.unit)
		fprintf(out, "  # %7.2f%s%s", derived.value,
			*derived.unit == '%' ? "" : " ", derived.unit);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "  (%s)", remarks[i]);
	fputc('\n', out);
}

static bool is_lacking(const struct job *job, unsigned int row,
		       unsigned int column)
{
	return row && job->parts[row - 1].lacks & BIT(column);
}

static void print_line(const struct job *job, const struct line *line)
{
	if (is_lacking(job, line->row, line->column))
		return;
	if (job->separator)
		print_csv_line(job, line);
	else if (!job->columns[line->column].missing)
		print_table_line(job, line);
}

/* As in perf, a metric has only the last two columns. */
static void print_csv_metric(const struct job *job, const struct line *line,
			     const struct metric *metric,
			     struct metric_value value)
{
	const char *unit = metric->definition.unit;
	char name[METRIC_NAME_BYTES], text[METRIC_NAME_BYTES + 32];

	print_csv_start(job, line);
	fprintf(job->out, "%s%s", job->separator, job->separator);
	if (cgroup_of(job, line))
		print_csv_field(job, cgroup_of(job, line));
	for (int column = line->results->elapsed.runs > 1 ? 4 : 3; column;
	     column--)
		fputs(job->separator, job->out);
	if (!isnan(value.value))
		fprintf(job->out, "%.6g", value.value);
	pctr_metric_name(metric, name, sizeof(name));
	snprintf(text, sizeof(text), "%s%s%s", unit, *unit ? "  " : "", name);
	print_csv_field(job, text);
	snprintf(text, sizeof(text), "estimate: %.6g to %.6g", value.low,
		 value.high);
	if (value.estimated)
		print_csv_field(job, !isfinite(value.high - value.low) ?
					     "estimate" :
					     text);
	if (value.filtered)
		print_csv_field(job, FILTERED);
	fputc('\n', job->out);
}

static void print_metrics(const struct job *job, const struct line *line)
{
	const struct series *row =
		&line->results->counts[cell(job, line->row, 0)];

	if (!job->separator && !line->time && !line->row)
		return print_metric_table(job, row);
	for (unsigned int i = 0; i < job->metrics.count; i++) {
		const struct metric *metric = &job->metrics.metric[i];

		if (line->row &&
		    job->parts[line->row - 1].lacks & metric->formula.events)
			continue;
		if (job->separator) {
			print_csv_metric(job, line, metric,
					 metric_value(job, metric, row));
			continue;
		}
		print_table_start(job, line);
		print_metric(job->out, metric, metric_value(job, metric, row));
	}
}

static void print_row(const struct job *job, struct line line)
{
	for_each_column(i, job->shown) {
		line.column = i;
		print_line(job, &line);
	}
	print_metrics(job, &line);
}

/* As in perf, threads and CPUs are listed event by event, and the others in turn. */
static void print_lines(const struct job *job, struct line line)
{
	bool in_turn = job->breakdown > PER_CPU || job->breakdown == PER_CGROUP;

	for_each_column(i, in_turn ? 0 : job->shown) {
		line.column = i;
		for (line.row = 1; line.row < job->rows; line.row++)
			print_line(job, &line);
	}
	for (line.row = 1; line.row < job->rows; line.row++) {
		if (in_turn)
			print_row(job, line);
		else
			print_metrics(job, &line);
	}
	line.row = 0;
	/* Cgroups may hold each other, so they have no total. */
	if (!job->breakdown ||
	    (!job->separator && !job->workload.cgroups.count))
		print_row(job, line);
}

static json_t *json_deviation(const struct series *series)
{
	return series->runs > 1 ? json_real(series_deviation(series)) : NULL;
}

static json_t *estimate_as_json(const struct job *job, const struct line *line)
{
	const struct series *series = series_of(job, line);
	struct interval interval = interval_of(series);

	if (!(job->estimated & BIT(line->column)))
		return NULL;
	if (series->share <= 0)
		return json_pack("{sf}", "share", 0.0);
	return json_pack("{sf so so}", "share", series->share, "low",
			 json_count(interval.low), "high",
			 json_count(interval.high));
}

static json_t *line_as_json(const struct job *job, const struct line *line)
{
	const struct column *column = &job->columns[line->column];
	const struct series *series = series_of(job, line);
	struct derived derived = derived_of(job, line);

	return json_pack(
		"{ss so so* so* so* ss* so* ss* so* so*}", "event",
		column->name, "count",
		why_unknown(job, line) ? json_null() :
					 json_count(series_count(series)),
		"estimate", estimate_as_json(job, line), "deviation",
		json_deviation(series), "value",
		column->unit ? json_real(series->mean * column->scale) : NULL,
		"unit", column->unit, "metric",
		derived.unit ? json_real(derived.value) : NULL, "metric_unit",
		derived.unit, "may_be_filtered",
		may_be_filtered(job, line->column) ? json_true() : NULL,
		"whole_machine", column->whole_machine ? json_true() : NULL);
}

static json_t *row_as_json(const struct job *job, const struct results *results,
			   unsigned int row)
{
	json_t *events = json_array(),
	       *metrics = job->metrics.count ? json_array() : NULL;

	for (unsigned int i = 0; i < job->metrics.count; i++) {
		const struct metric *metric = &job->metrics.metric[i];

		if (!row ||
		    !(job->parts[row - 1].lacks & metric->formula.events))
			json_array_append_new(
				metrics,
				metric_as_json(
					metric,
					metric_value(job, metric,
						     &results->counts[cell(
							     job, row, 0)])));
	}
	for_each_column(i, job->shown & all_columns(job))
		if (!is_lacking(job, row, i))
			json_array_append_new(
				events,
				line_as_json(job, &(struct line){ results, row,
								  i }));
	return json_pack("{so so*}", "events", events, "metrics", metrics);
}

static json_t *part_as_json(const struct job *job,
			    const struct results *results, unsigned int row)
{
	const struct part *part = &job->parts[row - 1];
	json_t *json =
		json_pack("{so* so*}", "cgroup",
			  part->cgroup ? json_text(part->cgroup->name) : NULL,
			  "part", *part->label ? json_text(part->label) : NULL);

	if (job->breakdown == PER_THREAD)
		json_object_set_new(json, "tid", json_integer(part->id));
	else
		json_object_set_new(json, "cpus", json_integer(part->cpus));
	json_object_update_new(json, row_as_json(job, results, row));
	return json;
}

json_t *results_as_json(const struct job *job, const struct results *results)
{
	json_t *parts = job->breakdown ? json_array() : NULL, *missing = NULL;
	json_t *json = json_pack(
		"{so* ss ss si si so so*}", "target", json_text(results->title),
		"cpu", cpu_model(), "driver", job->driver, "runs",
		results->elapsed.runs, "passes", job->pass_count, "elapsed_ns",
		json_count(series_count(&results->elapsed)),
		"elapsed_deviation", json_deviation(&results->elapsed));

	if (!job->workload.cgroups.count)
		json_object_update_new(json, row_as_json(job, results, 0));
	for (unsigned int row = 1; row < job->rows; row++)
		json_array_append_new(parts, part_as_json(job, results, row));
	for_each_column(i, job->shown & ~all_columns(job)) {
		missing = missing ?: json_array();
		json_array_append_new(missing,
				      json_pack("{ss ss}", "event",
						job->columns[i].name, "reason",
						job->columns[i].missing));
	}
	json_object_update_new(json, json_pack("{so* so*}", "parts", parts,
					       "missing", missing));
	return json;
}

static void print_heading(const struct job *job, const struct results *results)
{
	fputs(job->estimated ? "\n Estimates for " : "\n Counts for ",
	      job->out);
	print_text(job->out, results->title);
	if (results->elapsed.runs > 1)
		fprintf(job->out, ", mean of %u runs", results->elapsed.runs);
	if (job->pass_count > 1)
		fprintf(job->out, ", in %u passes", job->pass_count);
	if (job->estimated)
		fprintf(job->out, ", with 95%% intervals");
	if (job->from[HARDWARE])
		fprintf(job->out, " (%s driver)", job->driver);
	fputs(":\n\n", job->out);
}

static void print_seconds(FILE *out, const struct series *series,
			  const char *name)
{
	fprintf(out, "%20.6f  seconds %-*s", series->mean / NS_PER_SEC,
		series->runs > 1 ? 14 : 0, name);
	if (series->runs > 1)
		fprintf(out, " +- %5.2f%%", 100 * series_spread(series));
	fputc('\n', out);
}

/* Neighbours that are missing for the same reason share a line. */
void print_missing(const struct job *job)
{
	const char *reason = NULL;

	for_each_column(i, job->shown & ~all_columns(job)) {
		const struct column *column = &job->columns[i];
		bool same = reason && !strcmp(reason, column->missing);

		if (reason && !same)
			fprintf(job->out, ": %s.\n", reason);
		fprintf(job->out, "%s%s",
			same ? ", " : " Not counted: ", column->name);
		reason = column->missing;
	}
	if (reason)
		fprintf(job->out, ": %s.\n\n", reason);
	if (job->lacking)
		fprintf(job->out, " Not counted: %s.\n\n", job->lacking);
}

static void print_footing(const struct job *job, const struct results *results)
{
	fputc('\n', job->out);
	print_seconds(job->out, &results->elapsed, "elapsed");
	/* They are those of the command's whole life. */
	if (!job->workload.on_cpus && !job->workload.pid_count && !job->delay &&
	    !job->workload.child) {
		print_seconds(job->out, &results->user, "user");
		print_seconds(job->out, &results->system, "sys");
	}
	fputc('\n', job->out);
}

void print_results(const struct job *job, const struct results *results,
		   uint64_t time)
{
	bool table = !job->separator && !job->json;

	if (job->json) {
		json_t *json = results_as_json(job, results);

		if (time)
			json_object_set_new(json, "time_ns", json_count(time));
		print_json(job->out, json);
	}
	if (table && !time)
		print_heading(job, results);
	if (!job->json)
		print_lines(job,
			    (struct line){ .results = results, .time = time });
	if (table && !time)
		print_footing(job, results);
	if (table && (!time || !job->has_printed))
		print_missing(job);
	fflush(job->out);
}
