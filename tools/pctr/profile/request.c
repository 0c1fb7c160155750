// SPDX-License-Identifier: MIT
#include "request.h"
#include "text.h"

/* For a column before the last, which a longer name only overruns when piped. */
#define WIDEST_COLUMN 40
#define NARROWEST_COLUMN 8

/* The second name is perf's. */
static const char *const column_names[COLUMNS][2] = {
	[PROCESS] = { "process", "comm" }, [PID] = { "pid", "pid" },
	[THREAD] = { "thread", "tid" },	   [CPU] = { "cpu", "cpu" },
	[OBJECT] = { "object", "dso" },	   [SYMBOL] = { "symbol", "sym" },
	[LINE] = { "line", "srcline" },
};

static bool is_number(enum column column)
{
	return column == PID || column == THREAD || column == CPU;
}

static void add_column(struct request *request, enum column column)
{
	if (!(request->recipe.columns >> column & 1))
		request->order[request->columns++] = column;
	request->recipe.columns |= 1U << column;
	request->recipe.detail.lines |= column == LINE;
}

void request_add_columns(struct request *request, const char *list)
{
	g_auto(GStrv) words = g_strsplit(list, ",", -1);

	for (char **word = words; *word; word++) {
		enum column column = 0;

		g_strstrip(*word);
		while (column < COLUMNS &&
		       strcasecmp(*word, column_names[column][0]) != 0 &&
		       strcasecmp(*word, column_names[column][1]) != 0)
			column++;
		if (column == COLUMNS)
			die_usage(
				"--sort takes process, pid, thread, cpu, object, symbol and line, not \"%s\"",
				*word);
		add_column(request, column);
	}
}

static void add_filter(struct recipe *recipe, enum column column,
		       const char *pattern)
{
	char ***list = &recipe->filters[column];
	unsigned int count = *list ? g_strv_length(*list) : 0;

	*list = g_renew(char *, *list, count + 2);
	(*list)[count] = g_strdup(pattern);
	(*list)[count + 1] = NULL;
}

static void parse_filter(struct recipe *recipe, enum column column, char *text)
{
	static uint16_t cpus[PCTR_MAX_CPUS];
	char number[24];

	for (int i = column == CPU ? must_parse(pctr_cpus(text, cpus)) : 0;
	     i--;) {
		snprintf(number, sizeof(number), "%u", cpus[i]);
		add_filter(recipe, CPU, number);
	}
	for (char *pid; column != CPU && is_number(column) &&
			(pid = strsep(&text, ","));) {
		snprintf(number, sizeof(number), "%" PRIu64,
			 number_option(column == PID ? "-p" : "--thread", pid,
				       0, INT32_MAX));
		add_filter(recipe, column, number);
	}
	/* A C++ name may have commas, so these options are repeated instead. */
	if (!is_number(column))
		add_filter(recipe, column, text);
}

void request_option(struct request *request, int option)
{
	if (option == 'e') {
		request->event = optarg;
	} else if (option == 's') {
		request_add_columns(request, optarg);
	} else if (option == 'p' || option == 'C') {
		parse_filter(&request->recipe, option == 'p' ? PID : CPU,
			     optarg);
	} else if (option >= OPTION_FORMAT) {
		if (request->format)
			die_usage("choose only one format");
		request->format = option - OPTION_FORMAT;
		request->svg = optarg;
	} else if (option >= OPTION_FILTER) {
		parse_filter(&request->recipe, option - OPTION_FILTER, optarg);
	}
}

void request_check(const struct request *request,
		   const struct recording *recording)
{
	const struct reader *reader = &recording->reader;
	uint64_t fields = 0;

	for (unsigned int i = 0; i < reader->events->len; i++)
		fields |= event_at(reader, i)->attr.sample_type;
	if (!(fields & PERF_SAMPLE_CPU) &&
	    (request->recipe.columns >> CPU & 1 ||
	     request->recipe.filters[CPU]))
		die("%s does not say which CPU a sample is from; perf does with --sample-cpu",
		    reader->input.path);
	if (!(fields & PERF_SAMPLE_CALLCHAIN) && request->recipe.focus)
		die("%s has no call stacks; record with -g",
		    reader->input.path);
}

/* In a terminal, the widest columns give way until all fit in @room. */
static void find_widths(const struct request *request, const GPtrArray *rows,
			long room, long *widths)
{
	bool is_piped = terminal_width() == LONG_MAX;

	for (unsigned int i = 0; i < request->columns; i++) {
		bool is_last = i + 1 == request->columns;

		widths[i] = width_of(column_names[request->order[i]][0]);
		for (unsigned int n = 0;
		     n < rows->len && !(is_last && is_piped); n++) {
			long width = width_of(
				row_text(rows->pdata[n], request->order[i]));

			widths[i] = CLAMP(width, widths[i],
					  is_piped ? WIDEST_COLUMN :
						     terminal_width());
		}
		room -= 2 + widths[i];
	}
	for (; room < 0; room++) {
		long most = 0, *widest = NULL;

		/* Symbols and lines say the most, so they get twice the room. */
		for (unsigned int i = 0; i < request->columns; i++) {
			long excess = widths[i] *
				      (request->order[i] < SYMBOL ? 2 : 1);

			if (widths[i] > NARROWEST_COLUMN && excess > most) {
				most = excess;
				widest = &widths[i];
			}
		}
		if (!widest)
			return;
		--*widest;
	}
}

static void print_line(const struct request *request, GString *line,
		       const struct row_key *key, const long *widths)
{
	size_t figures = line->len;

	for (unsigned int i = 0; i < request->columns; i++) {
		const char *text = key ? row_text(key, request->order[i]) :
					 column_names[request->order[i]][0];
		long width = widths[i];

		if (terminal_width() == LONG_MAX &&
		    strlen(text) > WIDEST_COLUMN)
			width = MAX(width, width_of(text));
		g_string_append_len(line, "  ", 2);
		if (i + 1 < request->columns)
			append_cell(line, text, width);
		else
			g_string_append(line, text);
	}
	print_fitted(line->str);
	g_string_truncate(line, figures);
}

void print_rows(const struct request *request, const struct profile *profile,
		const GPtrArray *rows, figures_writer *write_figures)
{
	g_autoptr(GString) line = g_string_new("");
	long widths[COLUMNS];

	write_figures(line, profile, NULL);
	find_widths(request, rows, terminal_width() - (long)line->len, widths);
	print_line(request, line, NULL, widths);
	for (unsigned int n = 0; n < rows->len; n++) {
		const struct row *row = rows->pdata[n],
				 *above = n ? rows->pdata[n - 1] : NULL;

		/* Most rows of a long table have the figures of the one above. */
		if (!above ||
		    memcmp(&above->now, &row->now, sizeof(row->now)) != 0 ||
		    above->before.self != row->before.self)
			write_figures(g_string_truncate(line, 0), profile, row);
		print_line(request, line, &row->key, widths);
	}
}

json_t *add_columns_to_json(const struct request *request,
			    const struct row *row, json_t *object)
{
	for (unsigned int i = 0; i < request->columns; i++) {
		enum column column = request->order[i];
		const char *text = row_text(&row->key, column);

		json_object_set_new(
			object, column_names[column][0],
			is_number(column) ?
				json_integer(strtol(text, NULL, 10)) :
				json_string(text));
	}
	return object;
}
