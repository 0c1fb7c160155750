// SPDX-License-Identifier: MIT
/* FreeBSD's way to spell an event: class-event,qualifier,qualifier=value. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ancestors.h"

#define IN(core) (1 << PCTR_##core)
#define SELECTORS (IN(P6) | IN(K7) | IN(K8))
#define EVERYWHERE (SELECTORS | IN(P5) | IN(NETBURST))

#define CACHE_STATES 0x0f
#define DRDY_OWN_AND_OTHER 0x06
#define DBSY_OWN_AND_OTHER 0x30

enum kind {
	FLAG,
	THRESHOLD,
	KEYWORDS,
	LETTERS,
	ACTIVE,
	BUS_TYPE,
	TAG,
	PRECISE
};

/* clang-format off */
static const struct qualifier {
	char key[11];
	uint8_t kind;
	uint16_t families;
	uint16_t value; /* the flag, or the highest number */
	bool accumulates;
} qualifiers[] = {
	{ "os",         FLAG,      EVERYWHERE,               PCTR_OS,      false },
	{ "usr",        FLAG,      EVERYWHERE,               PCTR_USR,     false },
	{ "edge",       FLAG,      SELECTORS | IN(NETBURST), PCTR_EDGE,    false },
	{ "inv",        FLAG,      SELECTORS,                PCTR_INV,     false },
	{ "complement", FLAG,      IN(NETBURST),             PCTR_INV,     false },
	{ "cascade",    FLAG,      IN(NETBURST),             PCTR_CASCADE, false },
	{ "count",      THRESHOLD, IN(K7) | IN(K8),          255,          false },
	{ "cmask",      THRESHOLD, IN(P6),                   255,          false },
	{ "threshold",  THRESHOLD, IN(NETBURST),             15,           false },
	{ "mask",       KEYWORDS,  IN(K8) | IN(NETBURST),    0,            true },
	{ "umask",      KEYWORDS,  IN(P6),                   0,            false },
	{ "unitmask",   LETTERS,   IN(K7),                   0,            false },
	{ "active",     ACTIVE,    IN(NETBURST),             0,            false },
	{ "busreqtype", BUS_TYPE,  IN(NETBURST),             31,           false },
	{ "tag",        TAG,       IN(NETBURST),             15,           false },
	{ "precise",    PRECISE,   IN(NETBURST),             0,            false },
};
/* clang-format on */

struct parser {
	enum pctr_core core;
	struct ancestor row;
	struct pctr_event *event;
	const char *name;
	unsigned int seen; /* a bit for each of the qualifiers */
	unsigned int keywords; /* how many were given */
	unsigned int umask, bus_type;
};

/* Cuts the next item off *@rest, without the spaces round it. */
static char *cut(char **rest, const char *separator)
{
	char *item = strsep(rest, separator);
	size_t length;

	if (!item)
		return NULL;
	item += strspn(item, " \t\n");
	length = strlen(item);
	while (length && isspace((unsigned char)item[length - 1]))
		item[--length] = '\0';
	return item;
}

/* The value of @word in a list such as "m=8 e=4", or -1. */
static long value_of(const char *list, const char *word)
{
	size_t length = strlen(word);

	while (*list) {
		size_t keyword = strcspn(list, "=");
		char *end;
		long value = strtol(list + keyword + 1, &end, 16);

		if (keyword == length && pctr_is_spelled(word, list, length))
			return value;
		list = end + strspn(end, " ");
	}
	return -1;
}

static int add_keyword(struct parser *parser, const char *word)
{
	long value = value_of(parser->row.keywords, word);

	if (!*word)
		return fail(-EINVAL, "a mask has an empty keyword");
	if (value < 0)
		return fail(-EINVAL,
			    "\"%.40s\" is not a mask of %s, which has %s", word,
			    parser->name, parser->row.keywords);
	if (parser->keywords++ && pctr_has_trait(&parser->row, ONE_KEYWORD))
		return fail(-EINVAL, "%s takes only one mask keyword",
			    parser->name);
	parser->umask |= value;
	return 0;
}

/* On the K7 each keyword is a letter, and needs no "+" after it. */
static int add_keywords(struct parser *parser, char *words, bool letters)
{
	const char *word;
	int err = 0;

	if (!*parser->row.keywords)
		return fail(-EINVAL, "%s takes no mask", parser->name);
	while (!err && (word = cut(&words, "+"))) {
		for (; letters && !err && strlen(word) > 1; word++)
			err = add_keyword(parser, (char[]){ *word, '\0' });
		err = err ? err : add_keyword(parser, word);
	}
	return err;
}

static int set_active(struct pctr_event *event, const char *word)
{
	long active = value_of("any=0 single=1 both=2 none=3", word);

	if (active < 0)
		return fail(-EINVAL,
			    "active=%.40s is not any, single, both or none",
			    word);
	event->flags |= active << PCTR_ACTIVE_SHIFT;
	return 0;
}

static int set_number(struct parser *parser, const struct qualifier *qualifier,
		      const char *text)
{
	struct pctr_event *event = parser->event;
	char *end;
	unsigned long number = strtoul(text, &end, 0);

	if (*end || !isdigit((unsigned char)*text))
		return fail(-EINVAL, "%s takes a number, not \"%.40s\"",
			    qualifier->key, text);
	if (number > qualifier->value)
		return fail(-ERANGE, "%s is at most %u", qualifier->key,
			    qualifier->value);

	if (qualifier->kind == THRESHOLD) {
		event->cmask = number;
		/* Any other threshold implies the comparison. */
		if (parser->core == PCTR_NETBURST && !number)
			event->flags |= PCTR_COMPARE;
	} else if (qualifier->kind == BUS_TYPE) {
		if (!pctr_has_trait(&parser->row, TAKES_BUSREQTYPE))
			return fail(
				-EOPNOTSUPP,
				"%s has no busreqtype; only the IOQ events do",
				parser->name);
		parser->bus_type = number;
	} else {
		if (!pctr_has_trait(&parser->row, TAKES_TAG))
			return fail(
				-EOPNOTSUPP,
				"%s cannot tag; only the x87, MMX and SSE uop events can",
				parser->name);
		event->flags |= number << PCTR_TAG_SHIFT;
	}
	return 0;
}

static int apply(struct parser *parser, const struct qualifier *qualifier,
		 char *value)
{
	if (qualifier->kind == PRECISE)
		return fail(
			-EOPNOTSUPP,
			"precise needs NetBurst's PEBS, which pctr does not use");
	if (qualifier->kind == FLAG) {
		parser->event->flags |= qualifier->value;
		return value ? fail(-EINVAL, "%s takes no value",
				    qualifier->key) :
			       0;
	}
	if (!value || !*value)
		return fail(-EINVAL, "%s needs a value", qualifier->key);
	if (qualifier->kind == KEYWORDS || qualifier->kind == LETTERS)
		return add_keywords(parser, value, qualifier->kind == LETTERS);
	if (qualifier->kind == ACTIVE)
		return set_active(parser->event, value);
	return set_number(parser, qualifier, value);
}

static int refuse_qualifier(const struct parser *parser, const char *key,
			    int err)
{
	char known[ARRAY_SIZE(qualifiers) * sizeof(qualifiers->key)] = "";
	int length = 0;

	if (pctr_is_libpmc(key))
		return fail(
			err,
			"a libpmc spec is one event; give \"%.70s\" separately",
			key);
	for (size_t i = 0; i < ARRAY_SIZE(qualifiers); i++)
		if ((qualifiers[i].families & 1 << parser->core) &&
		    qualifiers[i].kind != PRECISE)
			length += snprintf(known + length,
					   sizeof(known) - length, " %s",
					   qualifiers[i].key);
	return fail(err, "%s has no qualifier \"%.40s\"; it has%s",
		    parser->row.prefix, key, known);
}

static int parse_qualifier(struct parser *parser, char *text)
{
	const char *key = cut(&text, "=");

	if (!*key)
		return fail(-EINVAL, "a qualifier of %s is empty",
			    parser->name);
	for (size_t i = 0; i < ARRAY_SIZE(qualifiers); i++) {
		const struct qualifier *qualifier = &qualifiers[i];

		if (strcasecmp(key, qualifier->key) != 0)
			continue;
		if (!(qualifier->families & 1 << parser->core))
			return refuse_qualifier(parser, key, -EOPNOTSUPP);
		if ((parser->seen & 1U << i) && !qualifier->accumulates)
			return fail(-EINVAL, "%s is repeated", qualifier->key);
		parser->seen |= 1U << i;
		return apply(parser, qualifier, cut(&text, ""));
	}
	return refuse_qualifier(parser, key, -EINVAL);
}

static int finish_mask(const struct parser *parser)
{
	unsigned int umask = parser->keywords ? parser->umask :
						parser->row.umask;

	if (pctr_has_trait(&parser->row, OWN_OR_OTHER) &&
	    (!(~umask & DRDY_OWN_AND_OTHER) || !(~umask & DBSY_OWN_AND_OTHER)))
		return fail(-EINVAL,
			    "%s cannot count a signal's own and other together",
			    parser->name);
	if (pctr_has_trait(&parser->row, NEEDS_STATE) && parser->keywords &&
	    !(umask & CACHE_STATES))
		umask |= CACHE_STATES;
	parser->event->umask = umask | parser->bus_type;
	return 0;
}

int pctr_parse_libpmc(const struct pmu *pmu, const char *spec,
		      struct pctr_event *event)
{
	struct parser parser = { .core = pmu->core, .event = event };
	char text[PCTR_MAX_SPEC + 1], *rest = text;
	int err;

	snprintf(text, sizeof(text), "%s", spec);
	parser.name = cut(&rest, ",");
	err = pctr_find_row(pmu, parser.name, &parser.row, event);
	if (err == -ENOENT)
		return pctr_refuse_name(pmu, parser.name);
	while (!err && rest)
		err = parse_qualifier(&parser, cut(&rest, ","));
	return err ? err : finish_mask(&parser);
}
