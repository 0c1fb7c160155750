// SPDX-License-Identifier: MIT
/* The terms between an event's slashes, such as event=0xc0,cmask=1,inv. */
#include "events.h"

static const struct {
	char key[sizeof("complement")];
	uint32_t mask;
} flags[] = {
	{ "usr", PCTR_USR },	     { "os", PCTR_OS },
	{ "edge", PCTR_EDGE },	     { "inv", PCTR_INV },
	{ "any", PCTR_ANY_THREAD },  { "anythread", PCTR_ANY_THREAD },
	{ "complement", PCTR_INV },  { "clocks", PCTR_CLOCKS },
	{ "compare", PCTR_COMPARE }, { "cascade", PCTR_CASCADE },
	{ "tag", PCTR_TAG },	     { "replay", PCTR_REPLAY },
	{ "stack", PCTR_STACK },
};

bool pctr_is_flag_term(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (!strcasecmp(word, flags[i].key))
			return true;
	return false;
}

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
	/* The table's counters were those of another event. */
	if (IS(key, "event", "config"))
		event->counters = 0;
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

/* A term with no value has the value 1. */
int pctr_parse_terms(const struct pmu *pmu, struct named_event *to, char *terms,
		     bool needs_event)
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
	return needs_event ?
		       fail(-EINVAL,
			    "cpu/.../ needs an event's name, event= or config=") :
		       0;
}
