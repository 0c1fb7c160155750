// SPDX-License-Identifier: MIT
/* Event lists, spelled as in perf. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "events.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define NAME_LETTERS HEX_DIGITS "ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ_.:-"

static char *trim(char *text)
{
	char *end;

	while (isspace((unsigned char)*text))
		text++;
	for (end = text + strlen(text);
	     end > text && isspace((unsigned char)end[-1]);)
		*--end = '\0';
	return text;
}

static int parse_number(const char *key, const char *text, uint64_t max,
			uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, 0);
	if (!isdigit((unsigned char)*text) || *end)
		return fail(-EINVAL, "%s=%.40s is not a number", key, text);
	if (errno || *number > max)
		return fail(-ERANGE, "%s=%.40s is above the limit of %llu", key,
			    text, (unsigned long long)max);
	return 0;
}

static int set_bits(struct pctr_event *event, const char *key,
		    const char *value, uint32_t mask)
{
	unsigned int shift = __builtin_ctz(mask);
	uint64_t number;
	int err = parse_number(key, value, mask >> shift, &number);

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

static bool is_one_of(const char *word, const char *const *words)
{
	while (*words && strcasecmp(word, *words) != 0)
		words++;
	return *words;
}

#define IS(word, ...) \
	is_one_of(word, (const char *const[]){ __VA_ARGS__, NULL })

static int parse_term(const struct pmu *pmu, struct named_event *to,
		      const char *key, const char *value)
{
	struct pctr_event *event = &to->event;
	uint64_t number = 0;
	int err;

	if (IS(key, "name")) {
		/* So that it is plain text in a terminal and in a spreadsheet. */
		if (!isalnum((unsigned char)*value) ||
		    value[strspn(value, NAME_LETTERS)])
			return fail(
				-EINVAL,
				"a name is letters and digits, with \"_.:-\" among them");
		snprintf(to->name, sizeof(to->name), "%s", value);
		return 0;
	}
	if (IS(key, "event")) {
		err = parse_number(key, value, UINT16_MAX, &number);
		event->code = number;
	} else if (IS(key, "umask")) {
		err = parse_number(key, value, UINT16_MAX, &number);
		event->umask = number;
	} else if (IS(key, "cmask", "threshold")) {
		err = parse_number(key, value, UINT8_MAX, &number);
		event->cmask = number;
	} else if (IS(key, "period", "freq")) {
		err = parse_number(key, value, UINT64_MAX, &number);
		event->period = number;
		event->flags &= ~PCTR_FREQUENCY;
		event->flags |= IS(key, "freq") ? PCTR_FREQUENCY : 0;
	} else if (IS(key, "extra", "config1", "offcore_rsp", "frontend")) {
		err = parse_number(key, value, UINT64_MAX, &number);
		event->extra = number;
	} else if (IS(key, "config")) {
		err = parse_number(key, value, UINT64_MAX, &number);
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
	char *value;

	while ((value = strsep(&terms, ","))) {
		const char *key = trim(strsep(&value, "="));
		int err;

		if (!*key && !value)
			continue;
		if (is_one_of(key, seen))
			return fail(-EINVAL, "%s is given twice", key);
		if (IS(key, "config") && count)
			return fail(-EINVAL, "config must be the first term");
		err = parse_term(pmu, to, key, value ? trim(value) : "1");
		if (err)
			return err;
		/* There are fewer terms than this has room for. */
		seen[count++] = key;
		needs_event &= !IS(key, "event", "config");
	}
	return needs_event ? fail(-EINVAL, "cpu/.../ needs event= or config=") :
			     0;
}

static bool is_modes(const char *text)
{
	return *text && !text[strspn(text, "ukUK")];
}

static int parse_modes(struct named_event *to, const char *text)
{
	if (!*text)
		return 0;
	if (!is_modes(text))
		return fail(-EOPNOTSUPP,
			    "the modifiers are u and k, not \"%.20s\"", text);
	to->event.flags &= ~PCTR_MODES;
	to->event.flags |= (strpbrk(text, "uU") ? PCTR_USR : 0) |
			   (strpbrk(text, "kK") ? PCTR_OS : 0);
	return 0;
}

static int parse_name(const struct pmu *pmu, struct named_event *to, char *name)
{
	const char *digits = name + 1 + (strncasecmp(name, "r0x", 3) ? 0 : 2);
	struct named_event found = { 0 };
	char *colon = strchr(name, ':');
	int err;

	if (!*name)
		return fail(-EINVAL, "an event has no name");
	if (tolower((unsigned char)*name) == 'r' && *digits &&
	    !digits[strspn(digits, HEX_DIGITS)]) {
		if (strlen(digits) > 16)
			return fail(-ERANGE,
				    "a raw event has at most 16 digits");
		return pctr_decode_raw(pmu, strtoull(digits, NULL, 16),
				       &to->event);
	}

	/* After an alias, a colon can only bring one of perf's other modifiers. */
	if (colon) {
		*colon = '\0';
		err = pctr_find_alias(pmu, name, &found);
		*colon = ':';
		if (!err && !is_modes(colon + 1))
			return parse_modes(to, *(colon + 1) ? colon + 1 : ":");
	}
	err = pctr_find_name(pmu, name, &found);
	to->event = found.event;
	to->is_tsc = found.is_tsc;
	return err;
}

/* One event: NAME[:MODES], NAME/TERMS/[MODES] or cpu/TERMS/[MODES]. */
static int parse_event(const struct pmu *pmu, struct named_event *to,
		       char *text)
{
	char *name = trim(strsep(&text, "/")), *terms = strsep(&text, "/");
	char *colon = strrchr(name, ':');
	const char *modes = "";
	bool bare = terms && IS(name, "cpu");
	int err;

	if (terms && !text)
		return fail(-EINVAL,
			    "\"%.60s/\" is not closed with a second slash",
			    name);
	if (terms) {
		modes = trim(text);
		modes += *modes == ':';
	} else if (colon && is_modes(trim(colon + 1))) {
		*colon = '\0';
		modes = trim(colon + 1);
	}

	err = bare ? 0 : parse_name(pmu, to, trim(name));
	if (!err && terms)
		err = parse_terms(pmu, to, terms, bare);
	return err ? err : parse_modes(to, modes);
}

static int add_event(const struct pmu *pmu, struct pctr_events *list,
		     char *text)
{
	struct named_event *to = &list->entry[list->count];
	int err;

	if (list->count == PCTR_MAX_LIST)
		return fail(-E2BIG, "a list has at most %d events",
			    PCTR_MAX_LIST);
	*to = (struct named_event){ 0 };
	snprintf(to->name, sizeof(to->name), "%s", text);
	for (char *at = to->name; *at; at++)
		if (isspace((unsigned char)*at))
			*at = ' ';
	if (pctr_is_libpmc(text) && strchr(text, ',') && !strpbrk(text, "/:"))
		err = pctr_parse_libpmc(pmu, text, &to->event);
	else
		err = parse_event(pmu, to, text);

	if (!err && to->is_tsc &&
	    memcmp(&to->event, &(struct pctr_event){ 0 }, sizeof(to->event)) !=
		    0)
		err = fail(-EOPNOTSUPP, "tsc takes no modifier and no term");
	if (!err && !to->is_tsc)
		err = pctr_check_family(pmu, &to->event);
	list->count += !err;
	return err;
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
	return trim(item);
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
		err = add_event(pmu, list, text);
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
				     add_event(pmu, list, item);
	}
	return err;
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
	err = add_events(pmu, list, trim(text));
	if (!err)
		*events = list;
	else if (*events)
		list->count = before;
	else
		free(list);
	return err;
}

void pctr_events_free(struct pctr_events *events)
{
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
	if (index >= pctr_events_count(events) || events->entry[index].is_tsc)
		return NULL;
	return &events->entry[index].event;
}
