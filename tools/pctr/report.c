// SPDX-License-Identifier: MIT
#include <errno.h>

#include "profile/profile.h"
#include "profile/reader.h"

#define WIDEST_COLUMN 40

enum format { TABLE, JSON, FOLDED, FLAMEGRAPH };

struct request {
	const char *input, *event, *svg;
	enum format format;
	struct recipe recipe;
	enum column order[COLUMNS];
	unsigned int columns;
	bool by_total;
};

/* The second name is perf's. */
static const char *const column_names[COLUMNS][2] = {
	[PROCESS] = { "process", "comm" }, [PID] = { "pid", "pid" },
	[CPU] = { "cpu", "cpu" },	   [OBJECT] = { "object", "dso" },
	[SYMBOL] = { "symbol", "sym" },	   [LINE] = { "line", "srcline" },
};

static void add_column(struct request *request, enum column column)
{
	if (!(request->recipe.columns >> column & 1))
		request->order[request->columns++] = column;
	request->recipe.columns |= 1U << column;
}

static void parse_sort(struct request *request, const char *list)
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
				"--sort takes process, pid, cpu, object, symbol and line, not \"%s\"",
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
	for (char *pid; column == PID && (pid = strsep(&text, ","));) {
		snprintf(number, sizeof(number), "%" PRIu64,
			 number_option("-p", pid, 0, INT32_MAX));
		add_filter(recipe, PID, number);
	}
	/* A C++ name may have commas, so these options are repeated instead. */
	if (column != CPU && column != PID)
		add_filter(recipe, column, text);
}

static void parse_options(struct request *request, int argc, char **argv)
{
	enum { FILTER = 256, FORMAT = 512 };
	static const struct option names[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "event", required_argument, NULL, 'e' },
		{ "sort", required_argument, NULL, 's' },
		{ "lines", no_argument, NULL, 'l' },
		{ "total", no_argument, NULL, 't' },
		{ "process", required_argument, NULL, FILTER + PROCESS },
		{ "pid", required_argument, NULL, 'p' },
		{ "cpu", required_argument, NULL, 'C' },
		{ "object", required_argument, NULL, FILTER + OBJECT },
		{ "symbol", required_argument, NULL, FILTER + SYMBOL },
		{ "json", no_argument, NULL, FORMAT + JSON },
		{ "folded", no_argument, NULL, FORMAT + FOLDED },
		{ "flamegraph", required_argument, NULL, FORMAT + FLAMEGRAPH },
		{ NULL }
	};
	bool lines = false;
	int option;

	while ((option = next_option(argc, argv, "C:e:i:p:s:", names)) != -1) {
		if (option >= FORMAT && request->format)
			die_usage(
				"choose one of --json, --folded and --flamegraph");
		if (option >= FORMAT) {
			request->format = option - FORMAT;
			request->svg = optarg;
		} else if (option >= FILTER || option == 'p' || option == 'C') {
			parse_filter(&request->recipe,
				     option == 'p' ? PID :
				     option == 'C' ? CPU :
						     option - FILTER,
				     optarg);
		} else if (option == 'i') {
			request->input = optarg;
		} else if (option == 'e') {
			request->event = optarg;
		} else if (option == 's') {
			parse_sort(request, optarg);
		}
		lines |= option == 'l';
		request->by_total |= option == 't';
	}
	no_more_operands(argc, argv);
	if (!request->columns)
		parse_sort(request, "process,object,symbol");
	if (lines)
		add_column(request, LINE);
	request->recipe.tree = request->format == FOLDED ||
			       request->format == FLAMEGRAPH;
}

static void print_cells(const struct request *request,
			const struct row_key *key, const long *widths)
{
	for (unsigned int i = 0; i < request->columns; i++) {
		const char *text = key ? row_text(key, request->order[i]) :
					 column_names[request->order[i]][0];

		fputs_unlocked("  ", stdout);
		fputs_unlocked(text, stdout);
		if (i + 1 == request->columns)
			break;
		for (long n = width_of(text); n < widths[i]; n++)
			putchar_unlocked(' ');
	}
	putchar_unlocked('\n');
}

/* The last column needs none. */
static void find_widths(const struct request *request, const GPtrArray *rows,
			long *widths)
{
	for (unsigned int i = 0; i + 1 < request->columns; i++)
		widths[i] = width_of(column_names[request->order[i]][0]);
	for (unsigned int n = 0; n < rows->len; n++) {
		for (unsigned int i = 0; i + 1 < request->columns; i++) {
			long width = width_of(
				row_text(rows->pdata[n], request->order[i]));

			widths[i] = CLAMP(width, widths[i], WIDEST_COLUMN);
		}
	}
}

static void print_table(const struct request *request,
			const struct profile *profile, const char *event)
{
	g_autoptr(GPtrArray) rows = profile_rows(profile, request->by_total);
	g_autoptr(GString) figures = g_string_new("");
	long widths[COLUMNS];

	find_widths(request, rows, widths);
	printf("# %s samples of %s, for %s events\n", grouped(profile->samples),
	       event, grouped(profile->events));
	printf("%7s%s %9s", "self", profile->has_stacks ? "   total" : "",
	       "samples");
	print_cells(request, NULL, widths);
	for (unsigned int n = 0; n < rows->len; n++) {
		const struct row *row = rows->pdata[n],
				 *above = n ? rows->pdata[n - 1] : NULL;

		/* Most rows of a long table have the figures of the one above. */
		if (!above || above->self != row->self ||
		    above->total != row->total ||
		    above->samples != row->samples) {
			g_string_printf(figures, "%6.2f%%",
					percent(row->self, profile->events));
			if (profile->has_stacks)
				g_string_append_printf(
					figures, " %6.2f%%",
					percent(row->total, profile->events));
			g_string_append_printf(figures, " %9" PRIu64,
					       row->samples);
		}
		fputs_unlocked(figures->str, stdout);
		print_cells(request, &row->key, widths);
	}
}

static json_t *profile_as_json(const struct request *request,
			       const struct profile *profile, const char *event)
{
	g_autoptr(GPtrArray) rows = profile_rows(profile, request->by_total);
	json_t *list = json_array();

	for (unsigned int n = 0; n < rows->len; n++) {
		const struct row *row = rows->pdata[n];
		json_t *item = json_pack("{so so so sf sf}", "samples",
					 json_count(row->samples), "self",
					 json_count(row->self), "total",
					 json_count(row->total), "self_percent",
					 percent(row->self, profile->events),
					 "total_percent",
					 percent(row->total, profile->events));

		for (unsigned int i = 0; i < request->columns; i++) {
			enum column column = request->order[i];
			const char *text = row_text(&row->key, column);

			json_object_set_new(
				item, column_names[column][0],
				column == PID || column == CPU ?
					json_integer(strtol(text, NULL, 10)) :
					json_string(text));
		}
		json_array_append_new(list, item);
	}
	return json_pack("{ss so so so}", "event", event, "samples",
			 json_count(profile->samples), "count",
			 json_count(profile->events), "rows", list);
}

/* The format has no escapes, so a semicolon in a name becomes a colon. */
static void print_folded(const struct node *node, GString *path)
{
	size_t length = path->len;

	if (node->parent) {
		g_string_append(path, node->name);
		g_strdelimit(path->str + length, ";", ':');
		if (node->samples)
			printf("%s %" PRIu64 "\n", path->str, node->self);
		g_string_append_c(path, ';');
	}
	for (unsigned int i = 0; node->children && i < node->children->len; i++)
		print_folded(node->children->pdata[i], path);
	g_string_truncate(path, length);
}

static void print_tree(const struct request *request, struct profile *profile,
		       const char *event)
{
	g_autofree char *title = g_strdup_printf("%s: %s samples", event,
						 grouped(profile->samples));
	const struct node *root = profile_tree(profile);
	g_autoptr(GString) path = g_string_new("");
	FILE *out;

	if (!root->children)
		die("no sample is left after the filters");
	if (request->format == FOLDED) {
		print_folded(root, path);
		return;
	}
	out = strcmp(request->svg, "-") != 0 ? fopen(request->svg, "we") :
					       stdout;
	if (out)
		write_flamegraph(out, root, title);
	if (!out || fflush(out) || ferror(out))
		die("%s: %s", request->svg, strerror(errno));
}

static void add_sample(const struct sample *sample, void *profiles)
{
	profile_add((struct profile *)profiles + sample->event, sample);
}

static void check_cpus(const struct request *request,
		       const struct reader *reader)
{
	if (!(request->recipe.columns >> CPU & 1) &&
	    !request->recipe.filters[CPU])
		return;
	for (unsigned int i = 0; i < reader->events->len; i++)
		if (g_array_index(reader->events, struct recorded_event, i)
			    .attr.sample_type &
		    PERF_SAMPLE_CPU)
			return;
	die("%s does not say which CPU a sample is from; perf does with --sample-cpu",
	    reader->path);
}

static void print_profiles(const struct request *request,
			   const struct reader *reader,
			   struct profile *profiles)
{
	json_t *json = json_array();
	unsigned int shown = 0;

	for (unsigned int i = 0; i < reader->events->len; i++) {
		const char *event = printable(
			g_array_index(reader->events, struct recorded_event, i)
				.name);

		if (!profiles[i].samples ||
		    (request->event && strcasecmp(event, request->event) != 0))
			continue;
		if (shown && request->format == TABLE)
			putchar('\n');
		if (shown && request->recipe.tree)
			note("left out %s; -e chooses the event", event);
		else if (request->recipe.tree)
			print_tree(request, &profiles[i], event);
		else if (request->format == JSON)
			json_array_append_new(
				json,
				profile_as_json(request, &profiles[i], event));
		else
			print_table(request, &profiles[i], event);
		shown++;
	}
	if (!shown)
		die("%s has no samples%s%s", reader->path,
		    request->event ? " of " : "",
		    request->event ? request->event : "");
	if (request->format == JSON)
		print_json(stdout,
			   json_pack("{sO so so}", "events", json, "lost",
				     json_count(reader->lost), "throttled",
				     json_count(reader->throttled)));
	json_decref(json);
}

static int report(int argc, char **argv)
{
	static struct request request = { .input = "perf.data" };
	struct profile *profiles;
	struct machine *machine;
	struct reader reader;

	parse_options(&request, argc, argv);
	reader_open(&reader, request.input);
	check_cpus(&request, &reader);
	machine = machine_new(reader.build_ids, &reader.modified,
			      request.recipe.columns >> LINE & 1 ? WITH_LINES :
			      request.recipe.tree		 ? NAMES_ONLY :
						    WITH_ADDRESSES);
	reader_read_mappings(&reader, machine_add, machine);
	machine_settle(machine);

	profiles = g_new(struct profile, reader.events->len);
	for (unsigned int i = 0; i < reader.events->len; i++)
		profile_init(&profiles[i], &request.recipe, machine);
	reader_read_samples(&reader, add_sample, profiles);

	if (reader.cut_short)
		note("%s was not closed by its recorder; this is what it had written",
		     reader.path);
	if (reader.lost || reader.throttled)
		note("%s samples were lost, and sampling was throttled %s times",
		     grouped(reader.lost), grouped(reader.throttled));
	print_profiles(&request, &reader, profiles);

	for (unsigned int i = 0; i < reader.events->len; i++)
		profile_clear(&profiles[i]);
	g_free(profiles);
	machine_free(machine);
	reader_close(&reader);
	return 0;
}

const struct command report_command = {
	"report", report,
	" [OPTIONS]\n"
	"Shows where the samples fell, in a recording of pctr's or of perf's.\n"
	"  -i FILE             by default perf.data\n"
	"  --sort COLUMNS      of process, pid, cpu, object, symbol and line\n"
	"  --lines             add source lines\n"
	"  --total             order by a function's share with all that it calls\n"
	"  --process, --object, --symbol GLOB; -p PIDS; -C CPUS; -e EVENT\n"
	"                      show only these\n"
	"  --json, --folded, --flamegraph FILE.svg\n"
};
