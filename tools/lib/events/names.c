// SPDX-License-Identifier: MIT
/* Asks each source of names in turn: to find one, to list all, or to name a number. */
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "events.h"

/* Those that need no table, and on a hybrid no core type. */
static int find_built_in(const struct pmu *pmu, const char *name,
			 struct named_event *found)
{
	int err;

	if (pctr_portable_event(pmu->core, pctr_portable_named(name),
				&found->event))
		return 0;
	err = pctr_find_software(name, found);
	return err == -ENOENT ? pctr_find_ancestor(pmu, name, &found->event) :
				err;
}

bool pctr_is_generic(const char *name)
{
	char usual[NAME_BYTES];

	return pctr_portable_named(name) != PCTR_PORTABLES ||
	       pctr_generic_name(name, usual);
}

static bool same_numbers(const struct pctr_event *a, const struct pctr_event *b)
{
	return a->code == b->code && a->umask == b->umask &&
	       a->cmask == b->cmask && a->extra == b->extra &&
	       !((a->flags ^ b->flags) & (PCTR_QUALIFIERS | PCTR_SOFTWARE));
}

/*
 * A name of the table may come in libpfm's dress, as spr::EVENT:MASK:c=1. What
 * libpfm makes of that is right only if it agrees about the bare name.
 */
static int check_against_table(const struct pmu *pmu, const char *name,
			       struct pctr_event *event)
{
	const char *prefix_end = strstr(name, "::");
	struct pctr_event ours, theirs = { 0 };
	char bare[NAME_BYTES], *end;

	snprintf(bare, sizeof(bare), "%s", prefix_end ? prefix_end + 2 : name);
	end = strpbrk(bare, ":.");
	end = end ? strpbrk(end + 1, ":.") : NULL;
	if (end)
		*end = '\0';
	if (!pctr_table_has(pmu->table, bare))
		return 0;
	if (pctr_find_in_table(pmu, bare, &ours) ||
	    pctr_find_vendor(pmu, bare, &theirs) ||
	    !same_numbers(&ours, &theirs))
		return fail(
			-EOPNOTSUPP,
			"libpfm4 and Linux disagree about %.80s; write it bare, or as NAME/TERMS/",
			bare);
	event->counters = ours.counters;
	return 0;
}

static int find_vendors(const struct pmu *pmu, const char *name,
			struct pctr_event *event)
{
	char usual[NAME_BYTES];
	int err;

	if (pctr_generic_name(name, usual))
		name = usual;
	/* libpfm takes long to start, so it is spared what is not its own. */
	if (pctr_table_has(pmu->table, name) || pctr_is_generic(name))
		return pctr_find_in_table(pmu, name, event);
	err = pctr_find_vendor(pmu, name, event);
	return err ?: check_against_table(pmu, name, event);
}

int pctr_find_name(const struct pmu *pmu, const char *name,
		   struct named_event *found)
{
	int err = find_built_in(pmu, name, found);

	if (err == -ENOENT && !pctr_table_has(pmu->table, name))
		err = pctr_find_tracepoint(name, found);
	if (err != -ENOENT)
		return err;
	if (pmu->core_types && !pmu->core_type)
		return NEEDS_CORE_TYPE;
	return find_vendors(pmu, name, &found->event);
}

/* Listing */

struct listing {
	const struct pmu *pmu;
	name_visitor *visit;
	void *context;
	void *descriptions; /* a tree of libpfm's */
	struct row last;
};

/* A node is a name, and after its end a description. */
static int compare_names(const void *a, const void *b)
{
	return strcasecmp(a, b);
}

static int keep_description(const struct pctr_event_info *info, void *tree)
{
	char *node, **kept;

	if (asprintf(&node, "%s%c%s", info->name, 0, info->description) < 0)
		return 1;
	kept = tsearch(node, tree, compare_names);
	if (!kept || *kept != node)
		free(node);
	return 0;
}

/* libpfm also lists half of an offcore event, and load latency, which needs PEBS. */
static int list_if_countable(const struct pctr_event_info *info, void *context)
{
	const struct listing *listing = context;
	struct pctr_event event = { 0 };
	bool offcore;

	if (pctr_find_vendor(listing->pmu, info->name, &event) ||
	    pctr_check_limits(listing->pmu, &event))
		return 0;
	offcore = event.code == 0xb7 || event.code == 0xbb;
	return event.extra && !offcore ? 0 :
					 listing->visit(info, listing->context);
}

/* The tables have only numbers, so those stand in where libpfm has no words. */
static void describe(const struct pmu *pmu, const struct row *row, char *text)
{
	struct pctr_event event = row->event;
	int length = 0;

	snprintf(text, NAME_BYTES, "event=%#x,umask=%#x", event.code,
		 event.umask);
	for (unsigned int i = 0; i < pmu->core_types; i++) {
		struct pmu type = pctr_pmu_of_type(pmu, pctr_core_types[i].id);

		if (!pctr_find_in_table(&type, row->name, &event))
			length += snprintf(text + length, NAME_BYTES - length,
					   "%s%s/event=%#x,umask=%#x/",
					   length ? " " : "",
					   pctr_core_types[i].name, event.code,
					   event.umask);
	}
}

static int list_row(const struct row *row, void *context)
{
	struct listing *listing = context;
	char **node = tfind(row->name, &listing->descriptions, compare_names);
	char numbers[NAME_BYTES];
	/* No vendor's name has a hyphen. */
	bool generic = strchr(row->name, '-') || IS(row->name, "slots");

	/* A name is listed once, and not if it counts only with a term added. */
	if (!strcmp(row->name, listing->last.name) ||
	    IS(row->name, "offcore_response"))
		return 0;
	listing->last = *row;
	if (!node)
		describe(listing->pmu, row, numbers);
	return listing->visit(
		&(struct pctr_event_info){
			row->name, generic ? "perf" : "vendor",
			node ? *node + strlen(*node) + 1 : numbers },
		listing->context);
}

int pctr_list_names(const struct pmu *pmu, name_visitor *visit, void *context)
{
	struct listing listing = { pmu, visit, context };
	int result = pctr_list_aliases(pmu, visit, context);

	result = result ?: pctr_list_software(visit, context);
	result = result ?: pctr_list_ancestors(pmu, visit, context);
	if (result)
		return result;
	if (pctr_has_vendor_table(pmu))
		pctr_list_vendor(pmu, keep_description, &listing.descriptions);
	else
		result = pctr_list_vendor(pmu, list_if_countable, &listing);
	result = result ?: pctr_walk_table(pmu, list_row, &listing);
	tdestroy(listing.descriptions, free);
	return result;
}

int pctr_list(const char *pmu_name, name_visitor *visit, void *context)
{
	struct pmu pmu;
	int result = pctr_find_pmu(pmu_name, &pmu);

	result = result ?: pctr_list_names(&pmu, visit, context);
	if (pmu_name)
		return result;
	result = result ?: pctr_list_foreign(visit, context);
	return result ?: pctr_list_tracepoints(visit, context);
}

/* Naming a number */

struct search {
	struct pmu pmu;
	const struct pctr_event *event;
	char *name;
	size_t size;
};

static int match_name(const struct pctr_event_info *info, void *context)
{
	struct search *search = context;
	struct named_event found = { 0 };

	if (pctr_find_name(&search->pmu, info->name, &found) ||
	    found.source.kind > PCTR_KIND_SOFTWARE ||
	    !same_numbers(&found.event, search->event))
		return 0;
	snprintf(search->name, search->size, "%s", info->name);
	return 1;
}

static int match_row(const struct row *row, void *context)
{
	struct search *search = context;

	return same_numbers(&row->event, search->event) &&
	       match_name(&(struct pctr_event_info){ row->name }, search);
}

/* Monitoring keeps series under these names, so libpfm's come before the table's. */
int pctr_name_of(const char *pmu_name, const struct pctr_event *event,
		 char *name, size_t size)
{
	struct search search = { .event = event, .name = name, .size = size };
	struct pmu *pmu = &search.pmu;
	int err = pctr_find_pmu(pmu_name, pmu);

	if (err)
		return err;
	if (pmu->core_types && event->core_type)
		*pmu = pctr_pmu_of_type(pmu, event->core_type);
	if (pctr_list_aliases(pmu, match_name, &search) ||
	    pctr_list_software(match_name, &search) ||
	    pctr_list_ancestors(pmu, match_name, &search) ||
	    pctr_list_vendor(pmu, match_name, &search) > 0 ||
	    pctr_walk_table(pmu, match_row, &search))
		return 0;
	return fail(-ENOENT, "event %#x has no name with that mask",
		    event->code);
}
