// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "profile/flamegraph.h"
#include "profile/request.h"
#include "profile/text.h"

/* In a tree of callers or callees, smaller branches are added up. */
#define LEAST_PERCENT 0.5

struct report {
	struct request request;
	const char *input;
	enum order order;
	struct recording recording;
	struct profile *profiles; /* one for each event */
};

enum {
	OPTION_CALLERS = OPTION_OWN,
	OPTION_CALLEES,
	OPTION_INLINE,
	OPTION_NO_INLINE,
	OPTION_NO_CHILDREN,
	OPTION_LINES,
	OPTION_TOTAL,
	OPTION_IGNORED,
};

static void set_focus(struct recipe *recipe, enum shape shape)
{
	if (recipe->focus)
		die_usage("choose one of --callers and --callees, once");
	recipe->focus = optarg;
	recipe->shape = shape;
}

static void parse_options(struct report *report, int argc, char **argv)
{
	static const struct option names[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "event", required_argument, NULL, 'e' },
		{ "sort", required_argument, NULL, 's' },
		{ "lines", no_argument, NULL, OPTION_LINES },
		{ "total", no_argument, NULL, OPTION_TOTAL },
		{ "children", no_argument, NULL, OPTION_TOTAL },
		{ "no-children", no_argument, NULL, OPTION_NO_CHILDREN },
		{ "callers", required_argument, NULL, OPTION_CALLERS },
		{ "callees", required_argument, NULL, OPTION_CALLEES },
		{ "inline", no_argument, NULL, OPTION_INLINE },
		{ "no-inline", no_argument, NULL, OPTION_NO_INLINE },
		{ "process", required_argument, NULL, OPTION_FILTER + PROCESS },
		{ "pid", required_argument, NULL, 'p' },
		{ "thread", required_argument, NULL, OPTION_FILTER + THREAD },
		{ "cpu", required_argument, NULL, 'C' },
		{ "object", required_argument, NULL, OPTION_FILTER + OBJECT },
		{ "symbol", required_argument, NULL, OPTION_FILTER + SYMBOL },
		{ "json", no_argument, NULL, OPTION_FORMAT + JSON },
		{ "folded", no_argument, NULL, OPTION_FORMAT + FOLDED },
		{ "flamegraph", required_argument, NULL,
		  OPTION_FORMAT + FLAMEGRAPH },
		{ "stdio", no_argument, NULL, OPTION_IGNORED },
		{ "show-nr-samples", no_argument, NULL, 'n' },
		{ "call-graph", optional_argument, NULL, 'g' },
		{ NULL }
	};
	struct request *request = &report->request;
	struct recipe *recipe = &request->recipe;
	bool lines = false, children = true;
	int option, inlined = 0;

	while ((option = next_option(argc, argv, "+C:e:g::i:np:s:", names)) !=
	       -1) {
		if (option == 'i')
			report->input = optarg;
		/* As in perf, its value may be the next word. */
		else if (option == 'g' && !optarg && optind < argc &&
			 *argv[optind] != '-')
			optind++;
		else if (option == OPTION_CALLERS || option == OPTION_CALLEES)
			set_focus(recipe,
				  option == OPTION_CALLERS ? CALLERS : CALLEES);
		else if (option == OPTION_INLINE || option == OPTION_NO_INLINE)
			inlined = option;
		else if (option == OPTION_TOTAL)
			report->order = BY_TOTAL;
		else if (option < OPTION_OWN)
			request_option(request, option);
		lines |= option == OPTION_LINES;
		children &= option != OPTION_NO_CHILDREN;
	}
	no_more_operands(argc, argv);
	if (!request->columns)
		request_add_columns(request, "process,object,symbol");
	if (lines)
		request_add_columns(request, "line");
	if (!recipe->focus)
		recipe->shape = request->format >= FOLDED ? STACKS :
				children		  ? ROWS :
							    OWN_ROWS;
	recipe->detail.addresses = recipe->shape < STACKS;
	recipe->detail.inlined = inlined ? inlined == OPTION_INLINE :
					   recipe->shape >= STACKS;
}

static bool has_totals(const struct profile *profile)
{
	return profile->now.stacks || (profile->recipe->shape == ROWS &&
				       profile->recipe->detail.inlined);
}

static void write_figures(GString *line, const struct profile *profile,
			  const struct row *row)
{
	if (!row) {
		g_string_append_printf(line, "%7s%s %9s", "self",
				       has_totals(profile) ? "   total" : "",
				       "samples");
		return;
	}
	g_string_append_printf(line, "%6.2f%%",
			       percent(row->now.self, profile->now.events));
	if (has_totals(profile))
		g_string_append_printf(line, " %6.2f%%",
				       percent(row->now.total,
					       profile->now.events));
	g_string_append_printf(line, " %9" PRIu64, row->now.samples);
}

static void print_branches(const struct profile *profile,
			   const struct node *node, int depth)
{
	g_autoptr(GString) line = g_string_new("");
	uint64_t others = 0;

	for (unsigned int i = 0; node->children && i < node->children->len;
	     i++) {
		const struct node *child = node->children->pdata[i];

		if (percent(child->now.total, profile->root.now.total) <
		    LEAST_PERCENT) {
			others += child->now.total;
			continue;
		}
		/* Deep stacks would leave no room for names. */
		g_string_printf(line, "%6.2f%%  %*s%s",
				percent(child->now.total, profile->now.events),
				(int)MIN(depth, terminal_width() / 2), "",
				child->name);
		print_fitted(line->str);
		print_branches(profile, child, depth + 2);
	}
	if (percent(others, profile->root.now.total) < LEAST_PERCENT)
		return;
	g_string_printf(line, "%6.2f%%  %*s[others]",
			percent(others, profile->now.events),
			(int)MIN(depth, terminal_width() / 2), "");
	print_fitted(line->str);
}

static void print_table(const struct report *report, unsigned int event)
{
	const struct profile *profile = &report->profiles[event];
	const struct sums *sums = &profile->now;
	g_autoptr(GPtrArray) rows = profile_rows(profile, report->order);
	uint64_t total;

	printf("# %s samples of %s, for %s", grouped(sums->samples),
	       recording_event_name(&report->recording, event),
	       grouped(sums->events));
	if (recording_total(&report->recording, event, &total))
		printf(" of %s", grouped(total));
	printf(" events; %s\n", precision_text(sums->precise, sums->samples));
	if (sums->cut_stacks)
		printf("# %s of %s user stacks are cut (%.2f%%)\n",
		       grouped(sums->cut_stacks), grouped(sums->user_stacks),
		       percent(sums->cut_stacks, sums->user_stacks));
	if (!profile->recipe->focus) {
		print_rows(&report->request, profile, rows, write_figures);
		return;
	}
	printf("%7s  symbol, and below it its %s\n", "total",
	       profile->recipe->shape == CALLERS ? "callers" : "callees");
	print_branches(profile, &profile->root, 0);
}

static json_t *weight_as_json(const struct profile *profile,
			      struct weight weight)
{
	return json_pack("{so so so sf sf}", "samples",
			 json_count(weight.samples), "self",
			 json_count(weight.self), "total",
			 json_count(weight.total), "self_percent",
			 percent(weight.self, profile->now.events),
			 "total_percent",
			 percent(weight.total, profile->now.events));
}

static json_t *branches_as_json(const struct profile *profile,
				const struct node *node)
{
	json_t *list = json_array();

	for (unsigned int i = 0; node->children && i < node->children->len;
	     i++) {
		const struct node *child = node->children->pdata[i];

		json_array_append_new(
			list,
			json_pack(
				"{ss so sf so}", "symbol", child->name, "total",
				json_count(child->now.total), "total_percent",
				percent(child->now.total, profile->now.events),
				profile->recipe->shape == CALLERS ? "callers" :
								    "callees",
				branches_as_json(profile, child)));
	}
	return list;
}

static json_t *profile_as_json(const struct report *report, unsigned int event)
{
	const struct profile *profile = &report->profiles[event];
	g_autoptr(GPtrArray) rows = profile_rows(profile, report->order);
	json_t *list = branches_as_json(profile, &profile->root);
	uint64_t total;
	bool known = recording_total(&report->recording, event, &total);

	for (unsigned int n = 0; n < rows->len; n++) {
		const struct row *row = rows->pdata[n];

		json_array_append_new(
			list,
			add_columns_to_json(&report->request, row,
					    weight_as_json(profile, row->now)));
	}
	return json_pack("{ss so so so so? so so so}", "event",
			 recording_event_name(&report->recording, event),
			 "samples", json_count(profile->now.samples),
			 "precise_samples", json_count(profile->now.precise),
			 "count", json_count(profile->now.events), "counted",
			 known ? json_count(total) : NULL, "user_stacks",
			 json_count(profile->now.user_stacks), "cut_stacks",
			 json_count(profile->now.cut_stacks), "rows", list);
}

/* The format has no escapes, so a semicolon in a name becomes a colon. */
static void print_folded(const struct node *node, GString *path)
{
	size_t length = path->len;

	if (node->parent) {
		g_string_append(path, node->name);
		g_strdelimit(path->str + length, ";", ':');
		if (node->now.samples)
			printf("%s %" PRIu64 "\n", path->str, node->now.self);
		g_string_append_c(path, ';');
	}
	for (unsigned int i = 0; node->children && i < node->children->len; i++)
		print_folded(node->children->pdata[i], path);
	g_string_truncate(path, length);
}

static void print_stacks(const struct report *report, unsigned int event)
{
	const struct profile *profile = &report->profiles[event];
	g_autoptr(GString) text = g_string_new("");

	if (report->request.format == FOLDED) {
		print_folded(&profile->root, text);
		return;
	}
	g_string_printf(text, "%s: %s samples%s",
			recording_event_name(&report->recording, event),
			grouped(profile->now.samples),
			report->recording.gaps->len ? ", with gaps" : "");
	write_flamegraph(report->request.svg, profile, text->str);
}

static void print_profiles(struct report *report)
{
	const struct recording *recording = &report->recording;
	const struct request *request = &report->request;
	json_t *events = json_array();
	unsigned int shown = 0;

	for (unsigned int i = 0; i < recording->reader.events->len; i++) {
		struct profile *profile = &report->profiles[i];

		if (!profile->now.samples ||
		    !recording_event_is(recording, i, request->event))
			continue;
		if (shown && request->format >= FOLDED) {
			note("left out %s; -e chooses the event",
			     recording_event_name(recording, i));
			continue;
		}
		if (!profile_tree(profile)->children && request->recipe.focus &&
		    !shown)
			die("no stack has the symbol \"%s\"",
			    request->recipe.focus);
		if (!profile->root.children && request->format >= FOLDED)
			die("no sample is left after the filters");

		/* A table that is saved must carry its gaps, and whoever saves it must hear. */
		if (!shown && request->format == TABLE)
			recording_print_gaps(recording, stdout);
		if (!shown &&
		    (request->format != TABLE || !isatty(STDOUT_FILENO)))
			recording_print_gaps(recording, NULL);
		if (shown++ && request->format == TABLE)
			putchar('\n');
		if (request->format == TABLE)
			print_table(report, i);
		else if (request->format == JSON)
			json_array_append_new(events,
					      profile_as_json(report, i));
		else
			print_stacks(report, i);
	}
	if (!shown)
		recording_lacks(recording, request->event);
	if (request->format == JSON)
		print_json(stdout,
			   recording_add_gaps(recording,
					      json_pack("{sO}", "events",
							events)));
	json_decref(events);
}

static void add_sample(const struct sample *sample, void *context)
{
	struct report *report = context;

	profile_add(&report->profiles[sample->event],
		    &report->recording.machine, sample);
}

static int report_main(int argc, char **argv)
{
	static struct report report = { .input = "perf.data" };
	struct reader *reader = &report.recording.reader;

	parse_options(&report, argc, argv);
	recording_open(&report.recording, report.input);
	request_check(&report.request, &report.recording);
	report.profiles = g_new(struct profile, reader->events->len);
	for (unsigned int i = 0; i < reader->events->len; i++)
		profile_init(&report.profiles[i], &report.request.recipe);
	recording_read_samples(&report.recording, add_sample, &report);
	print_profiles(&report);
	return 0;
}

const struct command report_command = {
	"report", report_main,
	" [OPTIONS]\n"
	"Shows where the samples fell, in a recording of pctr's or perf's, or a copy of debugfs's.\n"
	"  -i FILE             by default perf.data; - for standard input\n"
	"  --sort COLUMNS      of process, pid, thread, cpu, object, symbol and line\n"
	"  --lines             add source lines\n"
	"  --total             order by a function's share with all that it calls\n"
	"  --no-children       leave that share out, which is quicker\n"
	"  --callers SYMBOL, --callees SYMBOL\n"
	"                      a tree of who calls it, or of what it calls\n"
	"  --inline, --no-inline\n"
	"                      show inlined functions; by default, only in stacks\n"
	"  --process, --object, --symbol GLOB; -p PIDS; --thread TIDS; -C CPUS; -e EVENT\n"
	"                      show only these\n"
	"  --json, --folded, --flamegraph FILE.svg\n"
};
