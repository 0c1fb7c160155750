// SPDX-License-Identifier: GPL-2.0
/* Reads the fields of Linux's JSON from tables.sh, an event to a line. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "encoding.h"
#include "libpctr.h"

#define LOAD_LATENCY_MSR 0x3f6

/* clang-format off */
enum column {
	TABLE, UNIT, NAME, CODE, UMASK, CMASK, EDGE, INV, ANY, MSR, EXTRA, COUNTERS, COLUMNS
};
/* clang-format on */

static char table[32];
static unsigned int names, accepted, wrong, tests, failed;

static struct pctr_event wanted_event(char **field)
{
	/* Fixed counters by their unit masks, as the kernel's constraints have them. */
	static const unsigned int fixed[] = { 0,      0x00c0, 0x003c, 0x0300,
					      0x0400, 0x0073, 0x019c, 0x02c2 };
	struct pctr_event event = {
		.code = strtoul(field[CODE], NULL, 0),
		.umask = strtoul(field[UMASK], NULL, 0),
		.cmask = strtoul(field[CMASK], NULL, 0),
		.extra = strtoull(field[EXTRA], NULL, 0),
		.flags = atoi(field[EDGE]) * PCTR_EDGE |
			 atoi(field[INV]) * PCTR_INV |
			 atoi(field[ANY]) * PCTR_ANY_THREAD,
		.core_type = !strcmp(field[UNIT], "cpu")      ? 0 :
			     !strcmp(field[UNIT], "cpu_core") ? 0x40 :
			     !strcmp(field[UNIT], "cpu_atom") ? 0x20 :
								0x21,
	};

	if (!strncmp(field[COUNTERS], "Fixed", 5)) {
		event.code = fixed[event.umask] & 0xff;
		event.umask = fixed[event.umask] >> 8;
		return event;
	}
	for (char *rest = field[COUNTERS], *n;
	     *field[COUNTERS] != '-' && (n = strsep(&rest, ","));)
		event.counters |= 1 << atoi(n);
	return event;
}

/* "Any counter" may stand for only one list of a core type: its longest. */
static bool counters_agree(const struct pctr_event *got,
			   const struct pctr_event *wanted)
{
	static uint16_t any[UINT8_MAX];
	uint16_t *all = &any[wanted->core_type];

	if (!names)
		memset(any, 0, sizeof(any));
	if (got->counters || !wanted->counters)
		return got->counters == wanted->counters;
	*all = *all ?: wanted->counters;
	return *all == wanted->counters && (*all & 0xf) == 0xf;
}

static void compare(char **field)
{
	struct pctr_event wanted = wanted_event(field), *got;
	struct pctr_events *events = NULL;
	char spec[256];
	bool right;
	int err;

	snprintf(spec, sizeof(spec), wanted.core_type ? "%s/%s/" : "%.0s%s",
		 field[UNIT], field[NAME]);
	err = pctr_events_parse(&events, spec, table);
	got = pctr_events_get(events, 0);
	/* These count nothing without PEBS, whose counters perf chooses. */
	if (strtoul(field[MSR], NULL, 0) == LOAD_LATENCY_MSR) {
		wanted.flags |= 1 << PCTR_PRECISE_SHIFT;
		wanted.counters = 0;
	}
	right = pctr_events_count(events) == 1 && counters_agree(got, &wanted);
	wanted.counters = got ? got->counters : 0;
	right = right && !memcmp(got, &wanted, sizeof(wanted));
	if (!right)
		printf("# %s: %s\n", spec, err ? pctr_error() : "differs");
	names++;
	accepted += !err;
	wrong += !right;
	pctr_events_free(events);
}

static void end_table(void)
{
	if (!names)
		return;
	printf("%sok %u %s: %u of %u names (%.1f%%)\n", wrong ? "not " : "",
	       ++tests, table, accepted, names, 100.0 * accepted / names);
	failed += !!wrong;
	names = accepted = wrong = 0;
}

/* Either side of each boundary in Linux's arch/x86/kernel/cpu/amd.c. */
static void test_zen_models(void)
{
	static const unsigned int zen5[] = { 0x00, 0x2f, 0x40, 0x4f,
					     0x60, 0x7f, 0xd0, 0xd7 },
				  zen6[] = { 0x50, 0x5f, 0x80, 0xaf,
					     0xc0, 0xcf, 0xd8, 0xef };
	bool right = true;

	for (size_t i = 0; i < sizeof(zen5) / sizeof(*zen5); i++)
		right &= pctr_amd_core(0x1a, zen5[i]) == PCTR_ZEN5 &&
			 pctr_amd_core(0x1a, zen6[i]) == PCTR_ZEN6;
	printf("%sok %u Zen 6 is not taken for Zen 5\n", right ? "" : "not ",
	       ++tests);
	failed += !right;
}

static int parse_listed(const struct pctr_event_info *info, void *pmu)
{
	struct pctr_events *events = NULL;

	names++;
	if (pctr_events_parse(&events, info->name, pmu)) {
		printf("# %s on %s: %s\n", info->name, (char *)pmu,
		       pctr_error());
		wrong++;
	}
	pctr_events_free(events);
	return 0;
}

static void test_lists(void)
{
	for (unsigned int i = 0; pctr_known_pmu(i); i++)
		wrong += !!pctr_list(pctr_known_pmu(i), parse_listed,
				     (void *)pctr_known_pmu(i));
	printf("%sok %u each of %u listed names parses\n",
	       wrong || !names ? "not " : "", ++tests, names);
	failed += wrong || !names;
}

int main(void)
{
	char line[1024], *field[COLUMNS];

	while (fgets(line, sizeof(line), stdin)) {
		char *rest = line;

		for (int i = 0; i < COLUMNS; i++)
			field[i] = strsep(&rest, "\t\n");
		if (strcmp(field[TABLE], table) != 0)
			end_table();
		snprintf(table, sizeof(table), "%s", field[TABLE]);
		compare(field);
	}
	end_table();
	if (!tests)
		puts("Bail out! The JSON has no events");
	failed += !tests;
	test_zen_models();
	test_lists();
	printf("1..%u\n", tests);
	return failed != 0;
}
