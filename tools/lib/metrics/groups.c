// SPDX-License-Identifier: MIT
/* Reads groups.txt, which is compiled in as text and so costs nothing at start-up. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "metrics.h"

extern __attribute__((visibility("hidden"))) const char metric_groups[];
__asm__(".pushsection .rodata\n"
	"metric_groups:\n"
	".incbin \"lib/metrics/groups.txt\"\n"
	".byte 0\n"
	".popsection");

static bool has_smt(void)
{
	int fd = open("/sys/devices/system/cpu/smt/active",
		      O_RDONLY | O_CLOEXEC);
	char state = '0';

	if (fd < 0)
		return false;
	(void)!read(fd, &state, 1);
	close(fd);
	return state == '1';
}

static bool starts_with_word(const char *text, const char *word)
{
	size_t length = strlen(word);

	return !strncmp(text, word, length) && strchr(" \n", text[length]);
}

/* Whether the "@" line at @line names @scope. */
static bool names_scope(const char *line, const struct metric_scope *scope)
{
	const char *table = scope->table, *end = strchr(line, '\n');

	if (starts_with_word(line, "@ any"))
		return true;
	for (const char *at = line;
	     table &&
	     (at = memmem(at + 1, end - at - 1, table, strlen(table)));) {
		const char *rest = at + strlen(table);

		if (at[-1] != ' ')
			continue;
		if (*rest != '/' ? strchr(" \n", *rest) != NULL :
		    starts_with_word(rest, "/smt") ?
				   !scope->pmu && has_smt() :
				   starts_with_word(rest + 1, scope->core_type))
			return true;
	}
	return false;
}

/* Copies up to one of @ends, and returns what follows it and any spaces. */
static const char *take(const char *text, const char *ends, char *to,
			size_t size)
{
	size_t length = strcspn(text, ends);

	*(char *)mempcpy(to, text, length < size ? length : size - 1) = '\0';
	text += length + 1;
	return text + strspn(text, " ");
}

static const char *name_in(const char *line)
{
	size_t length = strcspn(line, ": ");

	return line[length] == ':' ? line + length + 2 : line;
}

static void read_definition(const char *line, struct definition *to)
{
	*to->group = *to->unit = *to->locator = '\0';
	if (name_in(line) != line)
		line = take(line, ":", to->group, sizeof(to->group));
	line = take(line, " ", to->name, sizeof(to->name));
	if (*line == '[')
		line = take(line + 1, "]", to->unit, sizeof(to->unit));
	if (*line == '<')
		line = take(line + 1, ">", to->locator, sizeof(to->locator));
	take(line + strlen("= "), "\n", to->formula, sizeof(to->formula));
}

/* The first definition for @scope after the one at @line, or from the start. */
static const char *next_line(const char *line, const struct metric_scope *scope)
{
	bool applies = line, in_heading = false;

	for (line = line ?: metric_groups; *(line = strchr(line, '\n') + 1);) {
		if (*line == '@')
			applies = (in_heading && applies) ||
				  names_scope(line, scope);
		else if (applies && *line != '#' && *line != '\n')
			return line;
		in_heading = *line == '@';
	}
	return NULL;
}

bool pctr_next_definition(const char **place, const struct metric_scope *scope,
			  struct definition *definition)
{
	*place = next_line(*place, scope);
	if (*place)
		read_definition(*place, definition);
	return *place;
}

bool pctr_find_definition(const char *name, const struct metric_scope *scope,
			  struct definition *definition)
{
	for (const char *line = NULL; (line = next_line(line, scope));) {
		if (!starts_with_word(name_in(line), name))
			continue;
		read_definition(line, definition);
		return true;
	}
	return false;
}
