// SPDX-License-Identifier: MIT
/*
 * Linux's event tables, which are compiled in as text and searched in place, so
 * that they cost nothing at start-up. A line has five columns, between tabs:
 *
 *	name		lines are sorted by it, in lower case
 *	unit		"cpu", or on a hybrid the core type, as perf names it
 *	config		perf's raw config, in hexadecimal like the next two
 *	extra		the value of the second MSR
 *	counters	those that can count it, 0 for any, or "pebs" if only under PEBS
 */
#include <cpuid.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"

#define INTEL_MODEL(...)
#define TABLE(name, has_vendor_names)                                 \
	extern const char name##_lines[], name##_end[];               \
	__asm__(".pushsection .rodata\n" #name "_lines:\n"            \
		".incbin \"lib/events/tables/" #name ".tsv\"\n" #name \
		"_end:\n"                                             \
		".byte 0\n"                                           \
		".popsection");
#pragma GCC visibility push(hidden)
#include "tables/index.h"
#pragma GCC visibility pop
#undef TABLE

#define TABLE(name, has_vendor_names) \
	{ #name, has_vendor_names, name##_lines, name##_end },
static const struct table tables[] = {
#include "tables/index.h"
};
#undef TABLE
#undef INTEL_MODEL

#define TABLE(...)
#define INTEL_MODEL(table, ...) { #table, __VA_ARGS__ },
static const struct {
	char table[sizeof(tables->name)];
	uint8_t family, model, first_stepping, last_stepping;
} intel_models[] = {
#include "tables/index.h"
};

const struct table *pctr_table_at(unsigned int index)
{
	return index < ARRAY_SIZE(tables) ? &tables[index] : NULL;
}

const struct table *pctr_table_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		if (!strcasecmp(name, tables[i].name))
			return &tables[i];
	return NULL;
}

const struct table *pctr_table_of(struct signature cpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(intel_models); i++)
		if (cpu.family == intel_models[i].family &&
		    cpu.model == intel_models[i].model &&
		    cpu.stepping >= intel_models[i].first_stepping &&
		    cpu.stepping <= intel_models[i].last_stepping)
			return pctr_table_named(intel_models[i].table);
	return NULL;
}

struct signature pctr_signature_of(const struct table *table)
{
	for (size_t i = 0; i < ARRAY_SIZE(intel_models); i++)
		if (!strcmp(table->name, intel_models[i].table))
			return (struct signature){ intel_models[i].family,
						   intel_models[i].model };
	return (struct signature){ 0 };
}

static const char *next_line(const char *line)
{
	return strchr(line, '\n') + 1;
}

/* libpfm writes a colon for the dot. */
static int compare(const char *name, const char *line)
{
	for (; *name && *line != '\t'; name++, line++) {
		int letter = *name == ':' ? '.' : tolower((unsigned char)*name);

		if (letter != tolower(*line))
			return letter - tolower(*line);
	}
	return *name ? 1 : -(*line != '\t');
}

/* The first line that has @name, or NULL. */
static const char *search(const struct table *table, const char *name)
{
	const char *low = table->lines, *high = table->end;

	while (low < high) {
		const char *line = low + (high - low) / 2;

		while (line > low && line[-1] != '\n')
			line--;
		if (compare(name, line) > 0)
			low = next_line(line);
		else
			high = line;
	}
	return low < table->end && !compare(name, low) ? low : NULL;
}

bool pctr_table_has(const struct table *table, const char *name)
{
	return table && search(table, name);
}

static void read_row(const char *line, struct row *row)
{
	size_t length = strcspn(line, "\t");
	const char *unit = line + length + 1;
	char *at;

	*row = (struct row){ .core_type = pctr_core_type_named(unit) };
	memcpy(row->name, line, length < NAME_BYTES ? length : NAME_BYTES - 1);
	pctr_decode_selector(false, strtoull(strchr(unit, '\t'), &at, 16),
			     &row->event);
	row->event.extra = strtoull(at, &at, 16);
	row->event.flags |= at[1] == 'p' ? 1 << PCTR_PRECISE_SHIFT : 0;
	row->event.counters = strtoul(at, NULL, 16);
}

int pctr_find_in_table(const struct pmu *pmu, const char *name,
		       struct pctr_event *event)
{
	const char *line = pmu->table ? search(pmu->table, name) : NULL;

	for (; line && *line && !compare(name, line); line = next_line(line)) {
		struct row row;

		read_row(line, &row);
		if (row.core_type && row.core_type != pmu->core_type)
			continue;
		*event = row.event;
		return 0;
	}
	return -ENOENT;
}

/* CPUID's debug store, which a hypervisor shows only if it has PEBS to give. */
static bool host_has_pebs(void)
{
	unsigned int edx, unused;

	__cpuid(1, unused, unused, unused, edx);
	return edx >> 21 & 1;
}

int pctr_walk_table(const struct pmu *pmu,
		    int (*visit)(const struct row *row, void *context),
		    void *context)
{
	const char *line = pmu->table ? pmu->table->lines : "";
	bool has_pebs = !pmu->is_host || host_has_pebs();
	int result = 0;

	for (; *line && !result; line = next_line(line)) {
		struct row row;

		read_row(line, &row);
		if ((!(row.event.flags & PCTR_PRECISE) || has_pebs) &&
		    (!row.core_type || pctr_has_core_type(pmu, row.core_type)))
			result = visit(&row, context);
	}
	return result;
}

bool pctr_tables_have_word(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const char *at = tables[i].lines; (at = strstr(at, word));
		     at++)
			if ((at == tables[i].lines || !isalnum(at[-1])) &&
			    !isalnum(at[strlen(word)]))
				return true;
	return false;
}
