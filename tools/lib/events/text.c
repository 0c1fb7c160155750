// SPDX-License-Identifier: MIT
/* The words of an event's spelling: numbers, labels and KEY=VALUE terms. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "events.h"

char *pctr_trim(char *text)
{
	char *end;

	while (isspace((unsigned char)*text))
		text++;
	for (end = text + strlen(text);
	     end > text && isspace((unsigned char)end[-1]);)
		*--end = '\0';
	return text;
}

bool pctr_is_word(const char *text, const char *punctuation)
{
	const char *at = text;

	while (isalnum((unsigned char)*at) || (*at && strchr(punctuation, *at)))
		at++;
	return at != text && !*at;
}

bool pctr_is_one_of(const char *word, const char *const *words)
{
	while (*words && strcasecmp(word, *words) != 0)
		words++;
	return *words;
}

int pctr_parse_number(const char *key, const char *text, uint64_t max,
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

int pctr_parse_raw(const char *text, uint64_t *raw)
{
	const char *digits = text + (strncasecmp(text, "r0x", 3) ? 1 : 3);

	if (tolower((unsigned char)*text) != 'r' || !*digits ||
	    digits[strspn(digits, "0123456789abcdefABCDEF")])
		return -ENOENT;
	if (strlen(digits) > 16)
		return fail(-ERANGE, "a raw event has at most 16 digits");
	*raw = strtoull(digits, NULL, 16);
	return 0;
}

bool pctr_next_term(char **rest, char **key, char **value)
{
	while ((*value = strsep(rest, ","))) {
		*key = pctr_trim(strsep(value, "="));
		if (*value)
			*value = pctr_trim(*value);
		if (**key || *value)
			return true;
	}
	return false;
}

int pctr_set_label(struct named_event *to, const char *label)
{
	/* So that it is plain text in a terminal and in a spreadsheet. */
	if (!label || !isalnum((unsigned char)*label) ||
	    !pctr_is_word(label, "_.:-"))
		return fail(
			-EINVAL,
			"a name is letters and digits, with \"_.:-\" among them");
	snprintf(to->name, sizeof(to->name), "%s", label);
	return 0;
}
