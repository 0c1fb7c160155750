// SPDX-License-Identifier: MIT
#include "profile/flamegraph.h"
#include "profile/request.h"
#include "profile/text.h"

struct side {
	struct recording recording;
	unsigned int event;
	struct profile *profile;
};

static void add_sample(const struct sample *sample, void *context)
{
	struct side *side = context;

	if (sample->event == side->event)
		profile_add(side->profile, &side->recording.machine, sample);
}

/* Adds the first event that has this name and any samples. Returns its full name. */
static const char *add_side(struct side *side, const char *path,
			    const struct request *request, const char *event)
{
	struct recording *recording = &side->recording;

	recording_open(recording, path);
	request_check(request, recording);
	for (; side->event < recording->reader.events->len; side->event++) {
		if (recording_event_is(recording, side->event, event))
			recording_read_samples(recording, add_sample, side);
		if (side->profile->now.samples)
			return recording_event_name(recording, side->event);
	}
	recording_lacks(recording, event);
}

static void write_figures(GString *line, const struct profile *profile,
			  const struct row *row)
{
	if (row)
		g_string_printf(
			line, "%6.2f%% %6.2f%% %+7.2f",
			percent(row->before.self, profile->before.events),
			percent(row->now.self, profile->now.events),
			change_of(profile, row->before.self, row->now.self));
	else
		g_string_printf(line, "%7s %7s %7s", "before", "after",
				"change");
}

static void print_side(const char *label, const struct side *side,
		       const struct sums *sums)
{
	recording_print_gaps(&side->recording, stdout);
	printf("# %s: %s samples of %s, for %s events, in %s\n", label,
	       grouped(sums->samples),
	       recording_event_name(&side->recording, side->event),
	       grouped(sums->events),
	       printable(side->recording.reader.input.path));
}

static json_t *side_as_json(const struct side *side, const struct sums *sums)
{
	return recording_add_gaps(
		&side->recording,
		json_pack("{ss so so}", "event",
			  recording_event_name(&side->recording, side->event),
			  "samples", json_count(sums->samples), "count",
			  json_count(sums->events)));
}

static json_t *rows_as_json(const struct request *request,
			    const struct profile *profile,
			    const GPtrArray *rows)
{
	json_t *list = json_array();

	for (unsigned int n = 0; n < rows->len; n++) {
		const struct row *row = rows->pdata[n];
		json_t *item = json_pack(
			"{so so sf sf sf}", "before",
			json_count(row->before.self), "after",
			json_count(row->now.self), "before_percent",
			percent(row->before.self, profile->before.events),
			"after_percent",
			percent(row->now.self, profile->now.events), "change",
			change_of(profile, row->before.self, row->now.self));

		json_array_append_new(list,
				      add_columns_to_json(request, row, item));
	}
	return list;
}

static void print_difference(const struct request *request,
			     struct profile *profile, const struct side *before,
			     const struct side *after)
{
	g_autoptr(GPtrArray) rows = profile_rows(profile, BY_CHANGE);
	g_autofree char *title = g_strdup_printf(
		"%s: from %s to %s events",
		recording_event_name(&after->recording, after->event),
		grouped(profile->before.events), grouped(profile->now.events));

	if (request->format == TABLE) {
		print_side("before", before, &profile->before);
		print_side("after", after, &profile->now);
		print_rows(request, profile, rows, write_figures);
		return;
	}
	recording_print_gaps(&before->recording, NULL);
	recording_print_gaps(&after->recording, NULL);
	if (request->format == JSON)
		print_json(stdout,
			   json_pack("{so so so}", "before",
				     side_as_json(before, &profile->before),
				     "after",
				     side_as_json(after, &profile->now), "rows",
				     rows_as_json(request, profile, rows)));
	else if (!profile_tree(profile)->now.total)
		die("no sample is left after the filters");
	else if (!profile->before.stacks != !profile->now.stacks)
		die("only one of the recordings has call stacks");
	else
		write_flamegraph(request->svg, profile, title);
}

static int diff(int argc, char **argv)
{
	static const struct option names[] = {
		{ "event", required_argument, NULL, 'e' },
		{ "sort", required_argument, NULL, 's' },
		{ "process", required_argument, NULL, OPTION_FILTER + PROCESS },
		{ "object", required_argument, NULL, OPTION_FILTER + OBJECT },
		{ "symbol", required_argument, NULL, OPTION_FILTER + SYMBOL },
		{ "json", no_argument, NULL, OPTION_FORMAT + JSON },
		{ "flamegraph", required_argument, NULL,
		  OPTION_FORMAT + FLAMEGRAPH },
		{ NULL }
	};
	static struct request request;
	static struct profile profile;
	static struct side before = { .profile = &profile },
			   after = { .profile = &profile };
	const char *event;
	int option;

	while ((option = next_option(argc, argv, "e:s:", names)) != -1)
		request_option(&request, option);
	if (optind != argc && optind + 2 != argc)
		die_usage(
			"diff takes two recordings, or none for perf.data.old and perf.data");
	/* Two builds of a program often have two names, but the same functions. */
	if (!request.columns)
		request_add_columns(&request, "symbol");
	request.recipe.merges_processes =
		!(request.recipe.columns >> PROCESS & 1);
	request.recipe.shape = request.format == FLAMEGRAPH ? STACKS : OWN_ROWS;
	request.recipe.detail.inlined = request.format == FLAMEGRAPH;

	profile_init(&profile, &request.recipe);
	event = add_side(&before,
			 optind < argc ? argv[optind] : "perf.data.old",
			 &request, request.event);
	profile_make_baseline(&profile);
	add_side(&after, optind < argc ? argv[optind + 1] : "perf.data",
		 &request, request.event ? request.event : event);
	print_difference(&request, &profile, &before, &after);
	return 0;
}

const struct command diff_command = {
	"diff", diff,
	" [OPTIONS] [BEFORE AFTER]\n"
	"Shows how each function's share has changed between two recordings, by default\n"
	"perf.data.old and perf.data.\n"
	"  --sort COLUMNS      as for report; by default symbol\n"
	"  --process, --object, --symbol GLOB; -e EVENT\n"
	"                      show only these\n"
	"  --json\n"
	"  --flamegraph FILE   AFTER's stacks, coloured by the change\n"
};
