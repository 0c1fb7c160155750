// SPDX-License-Identifier: MIT
/* Event lists, spelled as in perf. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "events.h"

static unsigned int count_of(const char *text, char letter)
{
	unsigned int count = 0;

	while (*text)
		count += *text++ == letter;
	return count;
}

static bool is_modifiers(const char *text)
{
	return *text && !text[strspn(text, "ukUKGHpP")] &&
	       count_of(text, 'p') <= 3;
}

static int refuse_modifiers(const char *text)
{
	return fail(-EOPNOTSUPP,
		    "the modifiers are u, k, G, H, p and P, not \"%.20s\"",
		    text);
}

/* Cuts the modifiers off an event's end; a group's follow its member's own. */
static uint32_t cut_modifiers(char *text)
{
	uint32_t flags = 0;

	for (;;) {
		char *start = text + strlen(text), *letters;

		while (start > text && !strchr(":/", start[-1]))
			start--;
		letters = pctr_trim(start);
		if (start == text || !is_modifiers(letters))
			return flags;
		flags |= (strpbrk(letters, "uU") ? PCTR_USR : 0) |
			 (strpbrk(letters, "kK") ? PCTR_OS : 0) |
			 (strchr(letters, 'G') ? PCTR_GUEST : 0) |
			 (strchr(letters, 'H') ? PCTR_HOST : 0) |
			 (strchr(letters, 'P') ?
				  PCTR_PRECISE | PCTR_PRECISE_AT_MOST :
				  0) |
			 count_of(letters, 'p') << PCTR_PRECISE_SHIFT;
		start[start[-1] == ':' ? -1 : 0] = '\0';
	}
}

/* An event's text, in its parts. */
struct spelling {
	char text[PCTR_MAX_SPEC + 1];
	char *name; /* NULL in cpu/event=0xc0/ */
	char *terms; /* NULL without slashes */
	bool names_pmu; /* it begins with cpu/, or with a core type */
};

/* NAME, NAME/TERMS/, cpu/TERMS/ or cpu/NAME,TERMS/, without the modifiers. */
static int split(const char *text, struct spelling *parts)
{
	char *rest = parts->text, first[NAME_BYTES];

	snprintf(parts->text, sizeof(parts->text), "%s", text);
	parts->name = pctr_trim(strsep(&rest, "/"));
	parts->terms = strsep(&rest, "/");
	parts->names_pmu = parts->terms && (IS(parts->name, "cpu") ||
					    pctr_core_type_named(text));
	if (parts->terms && !rest)
		return fail(-EINVAL,
			    "\"%.60s/\" is not closed with a second slash",
			    parts->name);
	if (rest && *pctr_trim(rest))
		return refuse_modifiers(rest + (*rest == ':' && rest[1]));
	if (!parts->names_pmu)
		return 0;

	snprintf(first, sizeof(first), "%.*s", (int)strcspn(parts->terms, ","),
		 parts->terms);
	parts->name = NULL;
	if (pctr_is_word(pctr_trim(first), "_.:-") &&
	    !pctr_is_flag_term(pctr_trim(first)))
		parts->name = pctr_trim(strsep(&parts->terms, ","));
	return 0;
}

static int parse_name(const struct pmu *pmu, struct named_event *to,
		      const char *name)
{
	uint64_t raw;
	int err;

	if (!*name)
		return fail(-EINVAL, "an event has no name");
	err = pctr_parse_raw(name, &raw);
	if (err != -ENOENT)
		return err ?: pctr_decode_raw(pmu, raw, &to->event);
	return pctr_find_name(pmu, name, to);
}

/* Gives no reason with -ENOENT or NEEDS_CORE_TYPE, which only a name can cause. */
static int parse_parts(const struct pmu *pmu, struct named_event *to,
		       const struct spelling *parts)
{
	char terms[PCTR_MAX_SPEC + 1];
	int err = parts->name ? parse_name(pmu, to, parts->name) : 0;

	snprintf(terms, sizeof(terms), "%s", parts->terms ?: "");
	err = err ?: pctr_parse_terms(pmu, to, terms, !parts->name);
	if (err || to->source.kind != PCTR_KIND_HARDWARE)
		return err;
	to->event.core_type = pmu->core_types ? pmu->core_type : 0;
	return pctr_check_limits(pmu, &to->event);
}

static int refuse_name(const struct pmu *pmu, const struct spelling *parts)
{
	char *colon = strrchr(parts->name, ':');
	struct named_event found = { 0 };
	bool is_known;

	if (parts->terms && !parts->names_pmu && !strchr(parts->terms, '=') &&
	    !pctr_is_generic(parts->name))
		return fail(-ENOENT,
			    "this machine has no PMU or event \"%.60s\"",
			    parts->name);
	if (!colon || colon[strspn(colon, ":ukhIGHpPSDWebR")])
		return pctr_refuse_name(pmu, parts->name);

	/* It may be an event with one of perf's other modifiers. */
	*colon = '\0';
	is_known = pctr_table_has(pmu->table, parts->name) ||
		   pctr_is_generic(parts->name) ||
		   !parse_name(pmu, &found, parts->name);
	pctr_free_foreign(&found.source);
	*colon = ':';
	return is_known ? refuse_modifiers(colon[1] ? colon + 1 : ":") :
			  pctr_refuse_name(pmu, parts->name);
}

static int set_modifiers(struct named_event *to, uint32_t modifiers)
{
	if (modifiers && to->source.kind == PCTR_KIND_TSC)
		return fail(-EOPNOTSUPP, "tsc takes no modifier");
	/* As in perf, a clock is as precise as it can be. */
	if (to->source.kind != PCTR_KIND_HARDWARE &&
	    (modifiers & PCTR_PRECISE_AT_MOST))
		modifiers &= ~(PCTR_PRECISE | PCTR_PRECISE_AT_MOST);
	if (to->source.kind != PCTR_KIND_HARDWARE && (modifiers & PCTR_PRECISE))
		return fail(-EOPNOTSUPP,
			    "only a hardware event can be precise");
	if (modifiers & PCTR_PRECISE)
		to->event.flags &= ~PCTR_PRECISE;
	if (modifiers & PCTR_MODES)
		to->event.flags &= ~PCTR_MODES;
	to->event.flags |= modifiers;
	to->source.modifiers = to->event.flags & PCTR_MODIFIERS;
	return 0;
}

/* Returns the list's next entry, or NULL and a reason. */
static struct named_event *add_entry(struct pctr_events *list, const char *name)
{
	struct named_event *to = &list->entry[list->count];

	if (list->count == PCTR_MAX_LIST)
		return fail(NULL, "a list has at most %d events",
			    PCTR_MAX_LIST);
	list->count++;
	*to = (struct named_event){ .source.scale = 1 };
	snprintf(to->name, sizeof(to->name), "%s", name);
	for (char *at = to->name; *at; at++)
		if (isspace((unsigned char)*at))
			*at = ' ';
	return to;
}

/* Adds an entry for each core type that has the name, and calls it as perf does. */
static int add_each_type(const struct pmu *hybrid, struct pctr_events *list,
			 const struct spelling *parts, const char *modifiers)
{
	unsigned int before = list->count;

	for (unsigned int i = 0; i < hybrid->core_types; i++) {
		struct pmu pmu =
			pctr_pmu_of_type(hybrid, pctr_core_types[i].id);
		struct named_event *to;
		char name[NAME_BYTES];
		int err;

		snprintf(name, sizeof(name), "%s/%s%s%s/%s",
			 pctr_core_types[i].name, parts->name,
			 parts->terms ? "," : "", parts->terms ?: "",
			 modifiers + (*modifiers == ':'));
		to = add_entry(list, name);
		if (!to)
			return -E2BIG;
		err = parse_parts(&pmu, to, parts);
		list->count -= !!err;
		/* One type's count alone would pass for the whole. */
		if (err && err != -ENOENT)
			return err;
	}
	list->has_twins |= list->count > before + 1;
	return list->count > before ? 0 : -ENOENT;
}

static int add_event(const struct pmu *whole, struct pctr_events *list,
		     const char *text)
{
	uint8_t core_type = pctr_core_type_named(text);
	unsigned int first = list->count;
	struct named_event *to = add_entry(list, text);
	char bare[PCTR_MAX_SPEC + 1];
	struct pmu pmu = *whole;
	struct spelling parts;
	uint32_t modifiers;
	int err;

	if (!to)
		return -E2BIG;
	if (pctr_is_libpmc(text) && strchr(text, ',') && !strpbrk(text, "/:"))
		return pctr_parse_libpmc(&pmu, text, &to->event)   ?:
			       pctr_check_limits(&pmu, &to->event) ?:
			       set_modifiers(to, 0);
	if (core_type &&
	    (!pmu.core_types || !pctr_has_core_type(&pmu, core_type)))
		return fail(-EOPNOTSUPP, "this CPU (%s) has no %s%s", pmu.name,
			    pctr_core_type_name(core_type),
			    pmu.core_types ?
				    "" :
				    "; it is not a hybrid, so write cpu/.../");
	if (core_type)
		pmu = pctr_pmu_of_type(whole, core_type);

	snprintf(bare, sizeof(bare), "%s", text);
	modifiers = cut_modifiers(bare);
	err = split(bare, &parts);
	if (err)
		return err;
	err = parts.terms && !parts.names_pmu ?
		      pctr_find_foreign(parts.name, parts.terms, to) :
		      -ENODEV;
	if (err == -ENODEV) {
		err = parse_parts(&pmu, to, &parts);
		if (err == NEEDS_CORE_TYPE) {
			list->count = first;
			err = add_each_type(&pmu, list, &parts,
					    text + strlen(bare));
		}
		if (err == -ENOENT && parts.name)
			return refuse_name(&pmu, &parts);
	}
	for (unsigned int i = first; i < list->count && !err; i++)
		err = set_modifiers(&list->entry[i], modifiers);
	return err;
}

struct wildcard {
	const struct pmu *pmu;
	struct pctr_events *list;
	const char *pattern, *modifiers;
};

static int add_if_matching(const struct pctr_event_info *info, void *context)
{
	const struct wildcard *wildcard = context;
	char text[PCTR_MAX_SPEC + 1];

	if (fnmatch(wildcard->pattern, info->name, 0))
		return 0;
	snprintf(text, sizeof(text), "%s%s", info->name, wildcard->modifiers);
	return add_event(wildcard->pmu, wildcard->list, text);
}

/* An event, or a pattern of tracepoints such as sched:sched_wak*. */
static int add_item(const struct pmu *pmu, struct pctr_events *list, char *text)
{
	char pattern[PCTR_MAX_SPEC + 1];
	struct wildcard wildcard = { pmu, list, pattern };
	unsigned int before = list->count;
	int err;

	if (!strpbrk(text, "*?") || !strchr(text, ':') || strchr(text, '/'))
		return add_event(pmu, list, text);
	snprintf(pattern, sizeof(pattern), "%s", text);
	cut_modifiers(pattern);
	wildcard.modifiers = text + strlen(pattern);
	err = pctr_list_tracepoints(add_if_matching, &wildcard);
	if (err || list->count > before)
		return err;
	return pctr_refuse_tracepoint(pattern) ?:
		       fail(-ENOENT, "no tracepoint matches \"%.60s\"",
			    pattern);
}

/* Cuts at the first comma that is outside slashes and braces. */
static char *next_item(char **rest)
{
	char *item = *rest, *at;
	bool in_terms = false, in_group = false;

	for (at = item; *at && (*at != ',' || in_terms || in_group); at++) {
		in_terms ^= *at == '/';
		in_group = *at == '{' || (in_group && *at != '}');
	}
	*rest = *at ? at + 1 : NULL;
	*at = '\0';
	return pctr_trim(item);
}

/* A set's events always count together, so a group only shares its modifiers. */
static int add_group(const struct pmu *pmu, struct pctr_events *list,
		     char *members)
{
	char *modes = strrchr(members, '}');
	int err = 0;

	if (!modes || strchr(members, '{'))
		return fail(-EINVAL,
			    "a group is {event,event} with nothing nested");
	*modes++ = '\0';
	while (members && !err) {
		char *member = next_item(&members), text[PCTR_MAX_SPEC + 1];

		snprintf(text, sizeof(text), "%s%s", member, modes);
		err = add_item(pmu, list, text);
	}
	return err;
}

static int add_events(const struct pmu *pmu, struct pctr_events *list,
		      char *text)
{
	int err = 0;

	/* Slashes and colons are perf's spelling, in which commas part events. */
	if (pctr_is_libpmc(text) && !strpbrk(text, "/:"))
		return add_event(pmu, list, text);
	while (text && !err) {
		char *item = next_item(&text);

		err = *item == '{' ? add_group(pmu, list, item + 1) :
				     add_item(pmu, list, item);
	}
	return err;
}

static void shorten(struct pctr_events *list, unsigned int count)
{
	while (list->count > count)
		pctr_free_foreign(&list->entry[--list->count].source);
}

int pctr_events_parse(struct pctr_events **events, const char *spec,
		      const char *pmu_name)
{
	struct pctr_events *list = *events;
	unsigned int before = list ? list->count : 0;
	char text[PCTR_MAX_SPEC + 1];
	struct pmu pmu;
	int err = pctr_find_pmu(pmu_name, &pmu);

	if (err)
		return err;
	if (strnlen(spec, sizeof(text)) > PCTR_MAX_SPEC)
		return fail(-E2BIG, "an event list has at most %d bytes",
			    PCTR_MAX_SPEC);
	list = list ? list : malloc(sizeof(*list));
	if (!list)
		return fail(-ENOMEM, "out of memory");

	list->count = before;
	list->has_twins = before && list->has_twins;
	snprintf(text, sizeof(text), "%s", spec);
	err = add_events(&pmu, list, pctr_trim(text));
	if (!err)
		*events = list;
	else if (*events)
		shorten(list, before);
	else
		pctr_events_free(list);
	return err;
}

void pctr_events_free(struct pctr_events *events)
{
	if (events)
		shorten(events, 0);
	free(events);
}

unsigned int pctr_events_count(const struct pctr_events *events)
{
	return events ? events->count : 0;
}

const char *pctr_events_name(const struct pctr_events *events,
			     unsigned int index)
{
	return index < pctr_events_count(events) ? events->entry[index].name :
						   NULL;
}

struct pctr_event *pctr_events_get(struct pctr_events *events,
				   unsigned int index)
{
	if (index >= pctr_events_count(events) ||
	    events->entry[index].source.kind > PCTR_KIND_SOFTWARE)
		return NULL;
	return &events->entry[index].event;
}

const struct pctr_source *pctr_events_source(const struct pctr_events *events,
					     unsigned int index)
{
	return index < pctr_events_count(events) ?
		       &events->entry[index].source :
		       NULL;
}

int pctr_check_for_set(const struct named_event *entry)
{
	if (entry->source.kind <= PCTR_KIND_TSC)
		return 0;
	return fail(-EOPNOTSUPP,
		    "a set cannot count \"%s\"; only \"pctr stat\" does",
		    entry->name);
}
