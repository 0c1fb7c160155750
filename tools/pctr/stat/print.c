// SPDX-License-Identifier: MIT
/* stat's results as a table, as CSV in perf's columns, or as JSON. */
#include <cpuid.h>
#include <ctype.h>
#include <math.h>

#include "stat.h"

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
	for (unsigned int i = 0; i < job->count; i++)
		job->has_counted |= reading->counts[i] ? BIT(i) : 0;
}

/* A hypervisor takes an event that it forbids, and then counts nothing. */
bool may_be_filtered(const struct job *job, unsigned int column)
{
	bool slept = job->clock >= 0 && !job->columns[job->clock].missing &&
		     !(job->has_counted & BIT(job->clock));

	return job->from[HARDWARE] & ~job->has_counted & BIT(column) &&
	       !slept && is_virtual();
}

static const struct series *series_of(const struct job *job,
				      const struct line *line)
{
	return &line->results->counts[cell(job, line->row, line->column)];
}

static struct derived derived_of(const struct job *job, const struct line *line)
{
	if (may_be_filtered(job, line->column))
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

void print_text(FILE *out, const char *text)
{
	for (; *text; text++)
		fputc(isprint((unsigned char)*text) ? *text : '?', out);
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

static void print_csv_start(const struct job *job, const struct line *line)
{
	const char *comma = job->separator;

	if (line->time)
		fprintf(job->out, "%.9f%s", (double)line->time / NS_PER_SEC,
			comma);
	if (line->row) {
		print_csv_text(job, job->parts[line->row - 1].label);
		fputs(comma, job->out);
	}
	if (job->breakdown > PER_CPU)
		fprintf(job->out, "%u%s", job->parts[line->row - 1].cpus,
			comma);
}

/* What perf has no column for comes after its last. */
static void print_csv_line(const struct job *job, const struct line *line)
{
	const struct column *column = &job->columns[line->column];
	const struct series *series = series_of(job, line);
	struct derived derived = { 0, NULL };
	const char *comma = job->separator;
	FILE *out = job->out;

	if (!column->missing)
		derived = derived_of(job, line);
	print_csv_start(job, line);
	fputs(column->missing ? "<not counted>" :
				value_text(column, series, false),
	      out);
	print_csv_field(job, column->unit ?: "");
	print_csv_field(job, column->name);
	/* Perf's column is the error of the mean. */
	if (series->runs > 1)
		fprintf(out, "%s%.2f%%", comma,
			100 * series_spread(series) / sqrt(series->runs));
	fprintf(out, "%s%" PRIu64 "%s%s%s", comma,
		column->missing ? 0 : series_count(&line->results->elapsed),
		comma, column->missing ? "0.00" : "100.00", comma);
	if (derived.unit)
		fprintf(out, "%.3f", derived.value);
	print_csv_field(job, derived.unit ?: "");
	if (column->missing)
		print_csv_field(job, column->missing);
	else if (may_be_filtered(job, line->column))
		print_csv_field(job, FILTERED);
	else if (column->whole_machine)
		print_csv_field(job, WHOLE_MACHINE);
	fputc('\n', out);
}

static void print_table_line(const struct job *job, const struct line *line)
{
	const struct column *column = &job->columns[line->column];
	const struct series *series = series_of(job, line);
	struct derived derived = derived_of(job, line);
	const char *value = value_text(column, series, true);
	FILE *out = job->out;

	if (line->time)
		fprintf(out, "%12.3f", (double)line->time / NS_PER_SEC);
	if (job->breakdown)
		fprintf(out, " %-*s", job->breakdown == PER_THREAD ? 24 : 10,
			line->row ? job->parts[line->row - 1].label : "total");
	if (column->unit)
		fprintf(out, "%*s %s", 19 - (int)strnlen(column->unit, 16),
			value, column->unit);
	else
		fprintf(out, "%20s", value);
	fprintf(out, "  %-*s", derived.unit || series->runs > 1 ? 22 : 0,
		column->name);
	if (series->runs > 1)
		fprintf(out, " +- %5.2f%%", 100 * series_spread(series));
	if (derived.unit)
		fprintf(out, "  # %7.2f%s%s", derived.value,
			*derived.unit == '%' ? "" : " ", derived.unit);
	if (may_be_filtered(job, line->column))
		fputs("  (" FILTERED ")", out);
	if (column->whole_machine)
		fputs("  (" WHOLE_MACHINE ")", out);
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

static void print_row(const struct job *job, struct line line)
{
	for_each_column(i, job->shown) {
		line.column = i;
		print_line(job, &line);
	}
}

/* As in perf, threads and CPUs are listed event by event, and the others in turn. */
static void print_lines(const struct job *job, struct line line)
{
	for_each_column(i, job->breakdown > PER_CPU ? 0 : job->shown) {
		line.column = i;
		for (line.row = 1; line.row < job->rows; line.row++)
			print_line(job, &line);
	}
	for (line.row = 1; line.row < job->rows && job->breakdown > PER_CPU;
	     line.row++)
		print_row(job, line);
	line.row = 0;
	if (!job->breakdown || !job->separator)
		print_row(job, line);
}

static json_t *json_deviation(const struct series *series)
{
	return series->runs > 1 ? json_real(series_deviation(series)) : NULL;
}

static json_t *line_as_json(const struct job *job, const struct line *line)
{
	const struct column *column = &job->columns[line->column];
	const struct series *series = series_of(job, line);
	struct derived derived = derived_of(job, line);

	return json_pack(
		"{ss so so* so* ss* so* ss* so* so*}", "event", column->name,
		"count", json_count(series_count(series)), "deviation",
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
	json_t *events = json_array();

	for_each_column(i, job->shown & all_columns(job))
		if (!is_lacking(job, row, i))
			json_array_append_new(
				events,
				line_as_json(job, &(struct line){ results, row,
								  i }));
	return json_pack("{so}", "events", events);
}

static json_t *part_as_json(const struct job *job,
			    const struct results *results, unsigned int row)
{
	const struct part *part = &job->parts[row - 1];
	json_t *json = json_pack("{so}", "part", json_text(part->label));

	if (job->breakdown == PER_THREAD)
		json_object_set_new(json, "tid", json_integer(part->id));
	else
		json_object_set_new(json, "cpus", json_integer(part->cpus));
	json_object_update_new(json, row_as_json(job, results, row));
	return json;
}

/* Such as "GenuineIntel-6-5E", which is how Linux's tables name a processor. */
const char *cpu_model(void)
{
	unsigned int vendor[3], signature, family, unused;
	static char name[32];

	__cpuid(0, unused, vendor[0], vendor[2], vendor[1]);
	__cpuid(1, signature, unused, unused, unused);
	family = signature >> 8 & 0xf;
	family += family == 0xf ? signature >> 20 & 0xff : 0;
	snprintf(name, sizeof(name), "%.12s-%u-%X", (char *)vendor, family,
		 (signature >> 4 & 0xf) | (signature >> 12 & 0xf0));
	return name;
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
	fputs("\n Counts for ", job->out);
	print_text(job->out, results->title);
	if (results->elapsed.runs > 1)
		fprintf(job->out, ", mean of %u runs", results->elapsed.runs);
	if (job->pass_count > 1)
		fprintf(job->out, ", in %u passes", job->pass_count);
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
