// SPDX-License-Identifier: MIT
#include <fnmatch.h>

#include "cli.h"
#include "metrics/metrics.h"

#define NO_TABLE \
	"there is no table of this CPU's events; vendors' names work only if libpfm4 has them"

struct listing {
	const char *pattern;
	json_t *json;
	unsigned int found;
};

static bool matches(const char *pattern, const struct pctr_event_info *info)
{
	if (strpbrk(pattern, "*?["))
		return !fnmatch(pattern, info->name, FNM_CASEFOLD);
	return strcasestr(info->name, pattern) ||
	       strcasestr(info->description, pattern);
}

static int print_name(const struct pctr_event_info *info, void *context)
{
	struct listing *listing = context;

	if (!matches(listing->pattern, info))
		return 0;
	listing->found++;
	if (listing->json)
		json_array_append_new(
			listing->json,
			json_pack("{ss ss so?}", "name", info->name, "source",
				  info->source, "description",
				  json_string(info->description)));
	else if (!strcmp(info->source, "metrics"))
		printf("-M %-41s %s\n", info->name, info->description);
	else
		printf("%-44s %s\n", info->name, info->description);
	return 0;
}

static int list(int argc, char **argv)
{
	static const struct option names[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "pmu", required_argument, NULL, 'p' },
		{ "pmus", no_argument, NULL, 'P' },
		{ NULL }
	};
	struct listing listing = { "", NULL, 0 };
	const char *pmu = NULL;
	bool has_table;
	int option;

	while ((option = next_option(argc, argv, "", names)) != -1) {
		if (option == 'j') {
			listing.json = json_array();
		} else if (option == 'p') {
			pmu = optarg;
		} else {
			for (unsigned int i = 0; pctr_known_pmu(i); i++)
				puts(pctr_known_pmu(i));
			return 0;
		}
	}
	if (optind < argc)
		listing.pattern = argv[optind++];
	no_more_operands(argc, argv);

	/* Or libpfm would read every tracepoint as it starts, for nothing. */
	setenv("LIBPFM_DISABLED_PMUS", "perf", 0);
	must_parse(pctr_list(pmu, print_name, &listing));
	pctr_list_metric_groups(pmu, print_name, &listing);
	has_table = pctr_event_table(pmu);
	if (!listing.json && !listing.found)
		die("no event matches \"%s\"%s%s", listing.pattern,
		    has_table ? "" : "; ", has_table ? "" : NO_TABLE);
	if (listing.json)
		print_json(stdout, listing.json);
	fflush(stdout);
	if (!has_table)
		note(NO_TABLE);
	return 0;
}

const struct command list_command = {
	"list", list,
	" [--pmu NAME] [--json] [PATTERN]\n"
	"Lists the events whose name or description has PATTERN, which may be a glob.\n"
	"  --pmu NAME   those of another processor\n"
	"  --pmus       list the NAMEs\n"
};
