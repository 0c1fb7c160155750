// SPDX-License-Identifier: MIT
/* Goes over every name: to list them, to name a number, or to suggest one. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "events.h"

#define LONGEST_NAME 127

static int list(const struct pmu *pmu, name_visitor *visit, void *context)
{
	int result = pctr_list_aliases(pmu, visit, context);

	result = result ?: pctr_list_software(visit, context);
	result = result ?: pctr_list_ancestors(pmu, visit, context);
	return result ?: pctr_list_vendor(pmu, visit, context);
}

int pctr_list(const char *pmu_name, name_visitor *visit, void *context)
{
	const struct pmu *pmu = pctr_find_pmu(pmu_name);
	int result = pmu ? list(pmu, visit, context) : -EINVAL;

	if (pmu_name)
		return result;
	result = result ?: pctr_list_foreign(visit, context);
	return result ?: pctr_list_tracepoints(visit, context);
}

static int find_exactly(const struct pmu *pmu, const char *name,
			struct named_event *found)
{
	int err;

	err = pctr_find_alias(pmu, name, found);
	if (err == -ENOENT)
		err = pctr_find_software(name, found);
	if (err == -ENOENT)
		err = pctr_find_ancestor(pmu, name, &found->event);
	return err;
}

struct search {
	const struct pmu *pmu;
	const struct pctr_event *event;
	const char *typed;
	unsigned int distance;
	char name[LONGEST_NAME + 1];
};

static int match_number(const struct pctr_event_info *info, void *context)
{
	const uint32_t meaning =
		~(PCTR_MODIFIERS | PCTR_STACK | PCTR_FREQUENCY);
	struct search *search = context;
	const struct pctr_event *event = search->event;
	struct named_event found = { 0 };
	int err = find_exactly(search->pmu, info->name, &found);

	if (err == -ENOENT)
		err = pctr_find_vendor(search->pmu, info->name, &found.event);
	if (err || found.source.kind > PCTR_KIND_SOFTWARE ||
	    found.event.code != event->code ||
	    found.event.umask != event->umask ||
	    found.event.cmask != event->cmask ||
	    found.event.extra != event->extra ||
	    ((found.event.flags ^ event->flags) & meaning))
		return 0;
	snprintf(search->name, sizeof(search->name), "%s", info->name);
	return 1;
}

int pctr_name_of(const char *pmu_name, const struct pctr_event *event,
		 char *name, size_t size)
{
	struct search search = { .pmu = pctr_find_pmu(pmu_name),
				 .event = event };

	if (!search.pmu)
		return -EINVAL;
	if (list(search.pmu, match_number, &search) != 1)
		return fail(-ENOENT, "event %#x has no name with that mask",
			    event->code);
	snprintf(name, size, "%s", search.name);
	return 0;
}

static int fold(char letter)
{
	return strchr("-_.:", letter) ? '-' : tolower((unsigned char)letter);
}

static unsigned int least(unsigned int a, unsigned int b)
{
	return a < b ? a : b;
}

/* How many letters must be added, dropped or changed, if fewer than @limit. */
static unsigned int edit_distance(const char *a, const char *b,
				  unsigned int limit)
{
	unsigned int row[LONGEST_NAME + 1], length = strnlen(a, LONGEST_NAME);
	int folded[LONGEST_NAME];

	if (strlen(b) >= length + limit || strlen(b) + limit <= length)
		return limit;
	for (unsigned int i = 0; i < length; i++)
		folded[i] = fold(a[i]);
	for (unsigned int i = 0; i <= length; i++)
		row[i] = i;
	for (; *b; b++) {
		unsigned int diagonal = row[0]++;
		int letter = fold(*b);

		for (unsigned int i = 1; i <= length; i++) {
			unsigned int change =
				diagonal + (folded[i - 1] != letter);

			diagonal = row[i];
			row[i] = least(change, least(row[i], row[i - 1]) + 1);
		}
	}
	return row[length];
}

static int match_spelling(const struct pctr_event_info *info, void *context)
{
	struct search *search = context;
	unsigned int distance =
		edit_distance(search->typed, info->name, search->distance);

	if (distance < search->distance) {
		search->distance = distance;
		snprintf(search->name, sizeof(search->name), "%s", info->name);
	}
	return 0;
}

/* Tries every source of names but raw numbers, the quick ones first. */
int pctr_find_name(const struct pmu *pmu, const char *name,
		   struct named_event *found)
{
	struct search search = { .typed = name,
				 .distance = strlen(name) / 2 + 2 };
	int err = find_exactly(pmu, name, found);

	if (err == -ENOENT)
		err = pctr_find_tracepoint(name, found);
	if (err == -ENOENT)
		err = pctr_find_vendor(pmu, name, &found->event);
	if (err != -ENOENT || pctr_refuse_tracepoint(name))
		return err;

	if (strchr(name, '=') || !strcasecmp(name, "usr") ||
	    !strcasecmp(name, "os"))
		return fail(
			-ENOENT,
			"\"%.60s\" qualifies an event: write NAME/%.60s/, or give a libpmc spec an -e of its own",
			name, name);
	list(pmu, match_spelling, &search);
	if (strchr(name, ':'))
		pctr_list_tracepoints(match_spelling, &search);
	if (*search.name)
		return fail(-ENOENT,
			    "unknown event \"%.60s\"; did you mean \"%s\"?",
			    name, search.name);
	return fail(-ENOENT,
		    "unknown event \"%.60s\"; \"pctr list\" has the names",
		    name);
}
