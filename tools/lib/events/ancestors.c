// SPDX-License-Identifier: MIT
/* Finds and lists the names that libpmc and L4 gave to events. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ancestors.h"

#define PREFIX_LENGTH 2

static const struct event_class {
	char prefix[PREFIX_LENGTH + 1];
	char pmu[sizeof("netburst")];
	enum pctr_core core;
	const char *table;
} classes[] = {
	{ "p5", "p5", PCTR_P5, pctr_p5_events },
	{ "p6", "p6", PCTR_P6, pctr_p6_events },
	{ "p4", "netburst", PCTR_NETBURST, pctr_p4_events },
	{ "k7", "k7", PCTR_K7, pctr_k7_events },
	{ "k8", "k8", PCTR_K8, pctr_k8_events },
};

static int plain(char letter)
{
	return letter && strchr("_. ", letter) ? '-' :
						 tolower((unsigned char)letter);
}

bool pctr_is_spelled(const char *a, const char *b, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (!a[i] || plain(a[i]) != plain(b[i]))
			return false;
	return true;
}

bool pctr_has_trait(const struct ancestor *ancestor, const char *trait)
{
	return strchr(ancestor->traits, *trait);
}

static const struct event_class *class_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		if (pctr_is_spelled(name, classes[i].prefix, PREFIX_LENGTH) &&
		    plain(name[PREFIX_LENGTH]) == '-')
			return &classes[i];
	return NULL;
}

bool pctr_is_libpmc(const char *spec)
{
	return class_of(spec) && spec[PREFIX_LENGTH] == '-';
}

static const char *next_field(const char **table)
{
	const char *field = *table;

	*table += strlen(field) + 1;
	return field;
}

static bool next_row(const char **table, struct ancestor *row)
{
	if (!**table)
		return false;
	row->code = strtoul(next_field(table), NULL, 0);
	row->name = next_field(table);
	row->description = next_field(table);
	row->keywords = next_field(table);
	row->umask = strtoul(next_field(table), NULL, 0);
	row->traits = next_field(table);
	return true;
}

static bool search(const char *table, const char *name, struct ancestor *row)
{
	size_t length = strlen(name);

	while (next_row(&table, row))
		if (pctr_is_spelled(name, row->name, length) &&
		    !row->name[length])
			return true;
	return false;
}

int pctr_find_row(const struct pmu *pmu, const char *name,
		  struct ancestor *found, struct pctr_event *event)
{
	const struct event_class *class = class_of(name);

	if (!class || !search(class->table, name + PREFIX_LENGTH + 1, found))
		return -ENOENT;
	if (class->core != pmu->core)
		return fail(-EOPNOTSUPP,
			    "%s is an event of %s, but the PMU is %s", name,
			    class->pmu, pmu->name);

	found->prefix = class->prefix;
	*event = (struct pctr_event){
		.code = found->code,
		.umask = found->umask,
		.flags = pctr_has_trait(found, NEEDS_EDGE) ? PCTR_EDGE : 0,
	};
	return 0;
}

int pctr_find_ancestor(const struct pmu *pmu, const char *name,
		       struct pctr_event *event)
{
	struct ancestor row;

	return pctr_find_row(pmu, name, &row, event);
}

static bool is_listed(const struct ancestor *row, bool l4)
{
	if (pctr_has_trait(row, L4_ONLY))
		return l4;
	return l4 ? pctr_has_trait(row, L4_TOO) :
		    !pctr_has_trait(row, UNLISTED);
}

static int list_class(const struct event_class *class, bool l4,
		      name_visitor *visit, void *context)
{
	char name[80];
	struct pctr_event_info info = { name, l4 ? "l4" : "libpmc", NULL };
	const char *table = class->table;
	struct ancestor row;
	int result = 0;

	while (!result && next_row(&table, &row)) {
		if (!is_listed(&row, l4))
			continue;
		snprintf(name, sizeof(name), "%s-%s", class->prefix, row.name);
		for (char *at = name; l4 && *at; at++)
			*at = (char)(*at == '-' ? '_' :
						  toupper((unsigned char)*at));
		info.description = row.description;
		result = visit(&info, context);
	}
	return result;
}

int pctr_list_ancestors(const struct pmu *pmu, name_visitor *visit,
			void *context)
{
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		int result;

		if (classes[i].core != pmu->core)
			continue;
		result = list_class(&classes[i], false, visit, context);
		return result ? result :
				list_class(&classes[i], true, visit, context);
	}
	return 0;
}
