// SPDX-License-Identifier: GPL-2.0
/* A counter's settings as text. */
#include <linux/ctype.h>
#include <linux/log2.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "ui/ui.h"

#define SEPARATORS ", \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Shows the start of a user's text, escaped. */
#define QUOTE "\"%*pEhp\""
#define quoted(text) (int)strnlen(text, 24), (text)

static const struct {
	const char *word;
	u32 flag; /* with more than one bit, it has a value */
	u32 openbsd_bit;
} flag_words[] = {
	{ "usr", PCTR_USR, PCTR_U },	  { "os", PCTR_OS, PCTR_K },
	{ "edge", PCTR_EDGE, PCTR_E },	  { "inv", PCTR_INV, PCTR_I },
	{ "clocks", PCTR_CLOCKS },	  { "compare", PCTR_COMPARE },
	{ "cascade", PCTR_CASCADE },	  { "tag", PCTR_TAG },
	{ "active", PCTR_ACTIVE },	  { "replay", PCTR_REPLAY },
	{ "guest", PCTR_GUEST },	  { "host", PCTR_HOST },
	{ "anythread", PCTR_ANY_THREAD },
};

/* By enum pctr_active. */
static const char *const active_words[] = { "any", "single", "both", "none" };

static const struct {
	const char *key;
	u64 max;
} numbers[] = {
	[PCTR_EVENT] = { "event", U16_MAX },
	[PCTR_UMASK] = { "umask", U16_MAX },
	[PCTR_CMASK] = { "cmask", U8_MAX },
	[PCTR_PERIOD] = { "period", U64_MAX },
	[PCTR_STACKS] = { "stack", 1 },
	[PCTR_EXTRA] = { "extra", U64_MAX },
	[PCTR_ENABLE] = { "enable", 1 },
};

/* Returns a write as a string to kfree(), without its outer white space. */
char *pctr_clean_text(const char *text, size_t size, struct pctr_why *why)
{
	char *copy;

	/* sysfs would pass on the rest of a longer one as a write of its own. */
	if (size >= PAGE_SIZE)
		return ERR_PTR(pctr_refuse(why, -EINVAL,
					   "the text is longer than %lu bytes",
					   PAGE_SIZE - 1));
	if (strnlen(text, size) + 1 < size)
		return ERR_PTR(
			pctr_refuse(why, -EINVAL, "the text holds a NUL byte"));
	copy = kstrdup(
		skip_spaces(text + str_has_prefix(text, BYTE_ORDER_MARK)),
		GFP_KERNEL);
	return copy ? strim(copy) : ERR_PTR(pctr_no_memory(why));
}

int pctr_parse_number(const char *text, u64 max, u64 *number,
		      struct pctr_why *why)
{
	int err = kstrtou64(text, 0, number);

	if (err == -EINVAL)
		return pctr_refuse(why, err,
				   QUOTE " is not a number such as 192 or 0xc0",
				   quoted(text));
	if (err || *number > max)
		return pctr_refuse(why, -ERANGE,
				   QUOTE " is above the limit of %llu",
				   quoted(text), max);
	return 0;
}

static int parse_event_name(struct pctr_edit *edit, const char *text,
			    struct pctr_why *why)
{
	edit->meaning = pctr_portable_named(text);
	edit->named = true;
	if (edit->meaning < PCTR_PORTABLES)
		return 0;
	return pctr_refuse(
		why, -EINVAL,
		QUOTE
		" is not a number such as 192 or 0xc0, nor a portable name such as cycles",
		quoted(text));
}

static int parse_field(struct pctr_edit *edit, enum pctr_field field,
		       unsigned int slot, const char *text,
		       struct pctr_why *why)
{
	u64 number = pctr_field_get(&edit->to, field);
	int err = 0;

	if (field != PCTR_EVENT || !isalpha(*text))
		err = pctr_parse_number(text, numbers[field].max, &number, why);
	else if (!strcasecmp(text, "off"))
		return 0;
	else if (!pctr_is_fixed(slot) || strcasecmp(text, "on"))
		err = parse_event_name(edit, text, why);
	if (!err)
		pctr_field_set(&edit->to, field, number);
	return err;
}

/* Its index in flag_words[], or -1. */
static int find_flag(const char *word)
{
	if (!strcasecmp(word, "complement"))
		word = "inv";
	for (int i = 0; i < ARRAY_SIZE(flag_words); i++)
		if (!strcasecmp(word, flag_words[i].word))
			return i;
	return -1;
}

static int not_a_flag(const char *word, struct pctr_why *why)
{
	return pctr_refuse(why, -EINVAL,
			   QUOTE " is not a flag such as usr, os, edge or inv",
			   quoted(word));
}

static int parse_openbsd_bits(const char *word, u32 *flags,
			      struct pctr_why *why)
{
	u64 bits;

	if (kstrtou64(word, 0, &bits))
		return not_a_flag(word, why);
	for (unsigned int i = 0; i < ARRAY_SIZE(flag_words); i++) {
		*flags |= bits & flag_words[i].openbsd_bit ?
				  flag_words[i].flag :
				  0;
		bits &= ~(u64)flag_words[i].openbsd_bit;
	}
	return bits ? not_a_flag(word, why) : 0;
}

static int parse_flag(unsigned int index, const char *value, u32 *flags,
		      struct pctr_why *why)
{
	u32 mask = flag_words[index].flag, shift = __ffs(mask);
	const char *word = flag_words[index].word;
	u64 number = 1;
	int err = 0;

	if (is_power_of_2(mask) != !value)
		return pctr_refuse(why, -EINVAL, "%s %s value", word,
				   value ? "takes no" : "needs a");
	if (value && (*flags & mask))
		return pctr_refuse(why, -EINVAL, "%s is given twice", word);

	if (mask == PCTR_ACTIVE) {
		for (number = 0; strcasecmp(value, active_words[number]);)
			if (++number == ARRAY_SIZE(active_words))
				return pctr_refuse(
					why, -EINVAL,
					"active is any, single, both or none");
	} else if (value) {
		err = pctr_parse_number(value, mask >> shift, &number, why);
	}
	*flags |= number << shift & mask;
	return err;
}

/* Cuts off the next word, and its value if "=" follows. */
static char *next_word(char **rest, char **value)
{
	char *word = *rest + strspn(*rest, SEPARATORS);
	char *end = word + strcspn(word, SEPARATORS "=");
	char *after = skip_spaces(end);

	*value = NULL;
	if (!*word)
		return NULL;
	if (*after == '=') {
		*value = skip_spaces(after + 1);
		*end = '\0';
		end = *value + strcspn(*value, SEPARATORS);
	}
	*rest = end + !!*end;
	*end = '\0';
	return word;
}

static int parse_key(struct pctr_edit *edit, unsigned int slot, const char *key,
		     const char *value, unsigned long *seen,
		     struct pctr_why *why)
{
	for (unsigned int field = 0; field < PCTR_ENABLE; field++) {
		if (strcasecmp(key, numbers[field].key))
			continue;
		if (__test_and_set_bit(field, seen))
			return pctr_refuse(why, -EINVAL, "%s is given twice",
					   numbers[field].key);
		return parse_field(edit, field, slot, value, why);
	}
	return pctr_refuse(
		why, -EINVAL,
		QUOTE
		" is not a key; there are event, umask, cmask, period, stack and extra",
		quoted(key));
}

static int parse_words(struct pctr_edit *edit, unsigned int slot, char *text,
		       struct pctr_why *why)
{
	bool keys = edit->field == PCTR_CONFIG;
	unsigned long seen = 0;
	char *word, *value;
	u32 flags = 0;
	int err = 0;

	while (!err && (word = next_word(&text, &value))) {
		int flag = find_flag(word);

		if (flag >= 0)
			err = parse_flag(flag, value, &flags, why);
		else if (value && keys)
			err = parse_key(edit, slot, word, value, &seen, why);
		else if (keys && !strcasecmp(word, "stack"))
			err = parse_key(edit, slot, word, "1", &seen, why);
		else if (keys &&
			 (!strcasecmp(word, "off") || !strcasecmp(word, "on") ||
			  pctr_portable_named(word) < PCTR_PORTABLES ||
			  (isdigit(*word) && !seen && !flags)))
			err = parse_key(edit, slot, "event", word, &seen, why);
		else if (keys || value)
			err = not_a_flag(word, why);
		else
			err = parse_openbsd_bits(word, &flags, why);
	}
	if (!err && edit->named &&
	    ((seen & BIT(PCTR_UMASK)) || (flags & PCTR_REPLAY)))
		return pctr_refuse(why, -EINVAL,
				   "a name sets umask and replay itself");
	/* An empty variable in a script must not turn a counter off. */
	if (!err && keys && !seen && !flags)
		return pctr_refuse(why, -EINVAL, "the config is empty");
	pctr_field_set(&edit->to, PCTR_FLAGS, flags);
	return err;
}

/* @text comes from pctr_clean_text(), and is cut up. */
int pctr_edit_parse(struct pctr_edit *edit, enum pctr_field field,
		    unsigned int slot, char *text, struct pctr_why *why)
{
	*edit = (struct pctr_edit){ field, pctr_settings_default(slot) };
	if (field == PCTR_FLAGS || field == PCTR_CONFIG)
		return parse_words(edit, slot, text, why);
	return parse_field(edit, field, slot, text, why);
}

static int format_field(const struct pctr_settings *settings,
			enum pctr_field field, char separator, char *page,
			int at)
{
	u64 number = pctr_field_get(settings, field);

	if (field == PCTR_EVENT && !settings->on)
		return at + sysfs_emit_at(page, at, "off%c", separator);
	if (field == PCTR_EVENT || field == PCTR_UMASK || field == PCTR_EXTRA)
		return at +
		       sysfs_emit_at(page, at, "0x%llx%c", number, separator);
	if (field != PCTR_FLAGS)
		return at +
		       sysfs_emit_at(page, at, "%llu%c", number, separator);

	/* Only OpenBSD's ioctls can ask for neither mode. */
	if (!(number & PCTR_MODES))
		at += sysfs_emit_at(page, at, "nowhere%c", separator);
	for (unsigned int i = 0; i < ARRAY_SIZE(flag_words); i++) {
		u32 mask = flag_words[i].flag,
		    value = (number & mask) >> __ffs(mask);

		if (!value)
			continue;
		at += sysfs_emit_at(page, at, "%s", flag_words[i].word);
		if (mask == PCTR_ACTIVE)
			at += sysfs_emit_at(page, at, "=%s",
					    active_words[value]);
		else if (!is_power_of_2(mask))
			at += sysfs_emit_at(page, at, "=%u", value);
		at += sysfs_emit_at(page, at, "%c", separator);
	}
	return at;
}

static int format_config(const struct pctr_settings *settings, char *page)
{
	static const enum pctr_field order[] = {
		PCTR_EVENT, PCTR_UMASK,	 PCTR_CMASK,  PCTR_EXTRA,
		PCTR_FLAGS, PCTR_PERIOD, PCTR_STACKS,
	};
	int at = 0;

	for (unsigned int i = 0; i < ARRAY_SIZE(order); i++) {
		enum pctr_field field = order[i];

		if (field != PCTR_EVENT && field != PCTR_FLAGS &&
		    !pctr_field_get(settings, field))
			continue;
		if (field != PCTR_FLAGS)
			at += sysfs_emit_at(page, at,
					    "%s=", numbers[field].key);
		at = format_field(settings, field, ',', page, at);
	}
	return at;
}

/* Writes one line to a sysfs page, and returns its length. */
int pctr_settings_format(const struct pctr_settings *settings,
			 enum pctr_field field, char *page)
{
	int length = field == PCTR_CONFIG ?
			     format_config(settings, page) :
			     format_field(settings, field, ' ', page, 0);

	page[length - 1] = '\n';
	return length;
}

int pctr_state_format(const char *state, pid_t owner, char *page)
{
	return owner ? sysfs_emit(page, "%s %d\n", state, owner) :
		       sysfs_emit(page, "%s\n", state);
}
