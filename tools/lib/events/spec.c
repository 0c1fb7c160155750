// SPDX-License-Identifier: MIT
/* Event lists, spelled as in perf. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "events.h"

static int set_bits(struct pctr_event *event, const char *key,
		    const char *value, uint32_t mask)
{
	unsigned int shift = __builtin_ctz(mask);
	uint64_t number;
	int err = pctr_parse_number(key, value, mask >> shift, &number);

	event->flags = (event->flags & ~mask) | (number << shift & mask);
	return err;
}

static int parse_flag_term(struct pctr_event *event, const char *key,
			   const char *value)
{
	static const char *const active[] = { "any", "single", "both", "none" };
	static const struct {
		const char *key;
		uint32_t mask;
	} flags[] = {
		{ "usr", PCTR_USR },	     { "os", PCTR_OS },
		{ "edge", PCTR_EDGE },	     { "inv", PCTR_INV },
		{ "complement", PCTR_INV },  { "clocks", PCTR_CLOCKS },
		{ "compare", PCTR_COMPARE }, { "cascade", PCTR_CASCADE },
		{ "tag", PCTR_TAG },	     { "replay", PCTR_REPLAY },
		{ "stack", PCTR_STACK },
	};

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (!strcasecmp(key, flags[i].key))
			return set_bits(event, flags[i].key, value,
					flags[i].mask);
	if (strcasecmp(key, "active") != 0)
		return fail(-EINVAL,
			    "\"%.40s\" is not a term that pctr can honour",
			    key);
	for (uint32_t i = 0; i < ARRAY_SIZE(active); i++) {
		if (strcasecmp(value, active[i]) != 0)
			continue;
		event->flags = (event->flags & ~PCTR_ACTIVE) |
			       i << PCTR_ACTIVE_SHIFT;
		return 0;
	}
	return fail(-EINVAL, "active is any, single, both or none");
}

static int parse_term(const struct pmu *pmu, struct named_event *to,
		      const char *key, const char *value)
{
	struct pctr_event *event = &to->event;
	uint64_t number = 0;
	int err;

	if (IS(key, "name"))
		return pctr_set_label(to, value);
	if (to->source.kind != PCTR_KIND_HARDWARE &&
	    (to->source.kind != PCTR_KIND_SOFTWARE ||
	     !IS(key, "period", "freq", "stack", "usr", "os")))
		return fail(-EINVAL, "\"%.60s\" takes no term \"%.40s\"",
			    to->name, key);
	if (IS(key, "event")) {
		err = pctr_parse_number(key, value, UINT16_MAX, &number);
		event->code = number;
	} else if (IS(key, "umask")) {
		err = pctr_parse_number(key, value, UINT16_MAX, &number);
		event->umask = number;
	} else if (IS(key, "cmask", "threshold")) {
		err = pctr_parse_number(key, value, UINT8_MAX, &number);
		event->cmask = number;
	} else if (IS(key, "period", "freq")) {
		err = pctr_parse_number(key, value, UINT64_MAX, &number);
		event->period = number;
		event->flags &= ~PCTR_FREQUENCY;
		event->flags |= IS(key, "freq") ? PCTR_FREQUENCY : 0;
	} else if (IS(key, "extra", "config1", "offcore_rsp", "frontend")) {
		err = pctr_parse_number(key, value, UINT64_MAX, &number);
		event->extra = number;
	} else if (IS(key, "config")) {
		err = pctr_parse_number(key, value, UINT64_MAX, &number);
		err = err ? err : pctr_decode_raw(pmu, number, event);
	} else {
		err = parse_flag_term(event, key, value);
	}
	return err;
}

/* The part between two slashes. A term with no value has the value 1. */
static int parse_terms(const struct pmu *pmu, struct named_event *to,
		       char *terms, bool needs_event)
{
	const char *seen[32] = { NULL };
	size_t count = 0;
	char *key, *value;

	while (pctr_next_term(&terms, &key, &value)) {
		int err;

		if (pctr_is_one_of(key, seen))
			return fail(-EINVAL, "%s is given twice", key);
		if (IS(key, "config") && count)
			return fail(-EINVAL, "config must be the first term");
		err = parse_term(pmu, to, key, value ?: "1");
		if (err)
			return err;
		/* There are fewer terms than this has room for. */
		seen[count++] = key;
		needs_event &= !IS(key, "event", "config");
	}
	return needs_event ? fail(-EINVAL, "cpu/.../ needs event= or config=") :
			     0;
}

static bool is_modifiers(const char *text)
{
	return *text && !text[strspn(text, "ukUKGH")];
}

static int refuse_modifiers(const char *text)
{
	return fail(-EOPNOTSUPP,
		    "the modifiers are u, k, G and H, not \"%.20s\"", text);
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
			 (strchr(letters, 'H') ? PCTR_HOST : 0);
		start[start[-1] == ':' ? -1 : 0] = '\0';
	}
}

static int parse_name(const struct pmu *pmu, struct named_event *to, char *name)
{
	char *colon = strchr(name, ':');
	uint64_t raw;
	int err;

	if (!*name)
		return fail(-EINVAL, "an event has no name");
	err = pctr_parse_raw(name, &raw);
	if (err != -ENOENT)
		return err ?: pctr_decode_raw(pmu, raw, &to->event);

	/* After an alias, a colon can only bring one of perf's other modifiers. */
	if (colon) {
		struct named_event alias = { 0 };
		bool is_alias;

		*colon = '\0';
		is_alias = !pctr_find_alias(pmu, name, &alias) ||
			   !pctr_find_software(name, &alias);
		*colon = ':';
		if (is_alias)
			return refuse_modifiers(colon[1] ? colon + 1 : ":");
	}
	return pctr_find_name(pmu, name, to);
}

/* NAME, NAME/TERMS/, cpu/TERMS/ or another PMU's PMU/TERMS/. */
static int parse_event(const struct pmu *pmu, struct named_event *to,
		       char *text)
{
	char *name = pctr_trim(strsep(&text, "/")), *terms = strsep(&text, "/");
	int err;

	if (!terms)
		return parse_name(pmu, to, name);
	if (!text)
		return fail(-EINVAL,
			    "\"%.60s/\" is not closed with a second slash",
			    name);
	if (*pctr_trim(text))
		return refuse_modifiers(text + (*text == ':' && text[1]));
	if (IS(name, "cpu"))
		return parse_terms(pmu, to, terms, true);

	err = pctr_find_foreign(name, terms, to);
	if (err != -ENODEV)
		return err;
	err = parse_name(pmu, to, name);
	if (err == -ENOENT && !strchr(terms, '='))
		return fail(err, "this machine has no PMU or event \"%.60s\"",
			    name);
	return err ?: parse_terms(pmu, to, terms, false);
}

static int set_modifiers(struct named_event *to, uint32_t modifiers)
{
	if (modifiers && to->source.kind == PCTR_KIND_TSC)
		return fail(-EOPNOTSUPP, "tsc takes no modifier");
	if (modifiers & PCTR_MODES)
		to->event.flags &= ~PCTR_MODES;
	to->event.flags |= modifiers;
	to->source.modifiers = to->event.flags & PCTR_MODIFIERS;
	return 0;
}

static int add_event(const struct pmu *pmu, struct pctr_events *list,
		     char *text)
{
	struct named_event *to = &list->entry[list->count];
	uint32_t modifiers;
	int err;

	if (list->count == PCTR_MAX_LIST)
		return fail(-E2BIG, "a list has at most %d events",
			    PCTR_MAX_LIST);
	*to = (struct named_event){ .source.scale = 1 };
	list->count++;
	snprintf(to->name, sizeof(to->name), "%s", text);
	for (char *at = to->name; *at; at++)
		if (isspace((unsigned char)*at))
			*at = ' ';
	modifiers = cut_modifiers(text);
	if (pctr_is_libpmc(text) && strchr(text, ',') && !strpbrk(text, "/:"))
		err = pctr_parse_libpmc(pmu, text, &to->event);
	else
		err = parse_event(pmu, to, text);

	if (!err && to->source.kind == PCTR_KIND_HARDWARE)
		err = pctr_check_family(pmu, &to->event);
	return err ?: set_modifiers(to, modifiers);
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
	const struct pmu *pmu = pctr_find_pmu(pmu_name);
	struct pctr_events *list = *events;
	unsigned int before = list ? list->count : 0;
	char text[PCTR_MAX_SPEC + 1];
	int err;

	if (!pmu)
		return -EINVAL;
	if (strnlen(spec, sizeof(text)) > PCTR_MAX_SPEC)
		return fail(-E2BIG, "an event list has at most %d bytes",
			    PCTR_MAX_SPEC);
	list = list ? list : malloc(sizeof(*list));
	if (!list)
		return fail(-ENOMEM, "out of memory");

	list->count = before;
	snprintf(text, sizeof(text), "%s", spec);
	err = add_events(pmu, list, pctr_trim(text));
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
