// SPDX-License-Identifier: MIT
/*
 * Says why a name was not found. It suggests another only for a slip of the
 * fingers: dTLB is one letter from iTLB, and l2_miss from l3_miss.
 */
#include <ctype.h>
#include <stdio.h>

#include "events.h"

#define MOST_SLIPS 2
#define SHORTEST_MISTYPED_WORD 4

/* Lower case, with a hyphen for each kind of separator. */
static void fold(const char *name, char *folded)
{
	snprintf(folded, NAME_BYTES, "%s", name);
	for (char *at = folded; *at; at++)
		*at = (char)(strchr("_.: ", *at) ? '-' :
						   tolower((unsigned char)*at));
}

/* Whether adding, dropping, changing or swapping @slips letters turns @a into @b. */
static bool is_within(const char *a, const char *b, unsigned int slips)
{
	while (*a && *a == *b)
		a++, b++;
	if (!*a || !*b)
		return strlen(a) + strlen(b) <= slips;
	if (!slips--)
		return false;
	return is_within(a + 1, b, slips) || is_within(a, b + 1, slips) ||
	       is_within(a + 1, b + 1, slips) ||
	       (a[0] == b[1] && a[1] == b[0] && is_within(a + 2, b + 2, slips));
}

static void keep_only(const char *text, int (*wanted)(int), char *kept)
{
	for (; *text; text++)
		if (wanted((unsigned char)*text))
			*kept++ = *text;
	*kept = '\0';
}

static bool agree_in(const char *a, const char *b, int (*wanted)(int))
{
	char of_a[NAME_BYTES], of_b[NAME_BYTES];

	keep_only(a, wanted, of_a);
	keep_only(b, wanted, of_b);
	return !strcmp(of_a, of_b);
}

static bool is_plural_of(const char *plural, const char *word)
{
	size_t length = strlen(word);

	return !strncmp(plural, word, length) && IS(plural + length, "s", "es");
}

/* A word that some event has, or that is too short to tell, was meant as typed. */
static bool means_the_same(char *typed, char *known)
{
	if (agree_in(typed, known, isalnum))
		return true;
	if (!agree_in(typed, known, isdigit))
		return false;
	while (typed && known) {
		const char *ours = strsep(&typed, "-"),
			   *theirs = strsep(&known, "-");

		if (strcmp(ours, theirs) != 0 && !is_plural_of(ours, theirs) &&
		    !is_plural_of(theirs, ours) &&
		    (strlen(ours) < SHORTEST_MISTYPED_WORD ||
		     pctr_tables_have_word(ours)))
			return false;
	}
	return !typed && !known;
}

struct search {
	char typed[NAME_BYTES], best[NAME_BYTES];
	unsigned int slips;
	bool tie;
};

static int consider(const struct pctr_event_info *info, void *context)
{
	struct search *search = context;
	char typed[NAME_BYTES], known[NAME_BYTES], best[NAME_BYTES];
	unsigned int slips = 0;

	fold(info->name, known);
	fold(search->best, best);
	if (!strcmp(known, best) ||
	    !is_within(search->typed, known, search->slips))
		return 0;
	while (!is_within(search->typed, known, slips))
		slips++;
	memcpy(typed, search->typed, sizeof(typed));
	if (!means_the_same(typed, known))
		return 0;
	search->tie = *best && slips == search->slips;
	search->slips = slips;
	snprintf(search->best, sizeof(search->best), "%s", info->name);
	return 0;
}

static bool is_another_cpus(const char *name)
{
	for (unsigned int i = 0; pctr_table_at(i); i++)
		if (pctr_table_has(pctr_table_at(i), name))
			return true;
	return pctr_is_generic(name);
}

int pctr_refuse_name(const struct pmu *pmu, const char *name)
{
	struct search search = { .slips = MOST_SLIPS };
	bool one_type = pmu->core_types && pmu->core_type;

	if (is_another_cpus(name))
		return fail(-EOPNOTSUPP,
			    "this CPU (%s%s%s) has no event for \"%.100s\"",
			    pmu->name, one_type ? ", " : "",
			    one_type ? pctr_core_type_name(pmu->core_type) : "",
			    name);
	if (strchr(name, '=') ? !strchr(name, ':') : IS(name, "usr", "os"))
		return fail(
			-ENOENT,
			"\"%.60s\" qualifies an event: write NAME/%.60s/, or give a libpmc spec an -e of its own",
			name, name);

	fold(name, search.typed);
	pctr_list_names(pmu, consider, &search);
	if (strchr(name, ':'))
		pctr_list_tracepoints(consider, &search);
	if (*search.best && !search.tie)
		return fail(-ENOENT,
			    "unknown event \"%.100s\"; did you mean \"%s\"?",
			    name, search.best);
	return pctr_refuse_tracepoint(name) ?:
					      fail(-ENOENT,
						   "unknown event \"%.100s\"; \"pctr list\" has the names",
						   name);
}
