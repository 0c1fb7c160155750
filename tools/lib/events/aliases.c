// SPDX-License-Identifier: MIT
/* Names that mean the same on every processor: portable ones, and perf's caches. */
#include <stdio.h>

#include "events.h"

static const char descriptions[PCTR_PORTABLES][44] = {
	[PCTR_CYCLES] = "Core clock cycles while not halted",
	[PCTR_REF_CYCLES] = "Cycles at a constant rate while not halted",
	[PCTR_INSTRUCTIONS] = "Instructions retired",
	[PCTR_BRANCHES] = "Branches retired, taken or not",
	[PCTR_BRANCH_MISSES] = "Mispredicted branches retired",
	[PCTR_CACHE_REFERENCES] = "Requests to the core's last cache",
	[PCTR_CACHE_MISSES] = "Misses in that cache",
	[PCTR_DC_MISSES] = "Misses in the first-level data cache",
	[PCTR_IC_MISSES] = "Misses in the instruction or trace cache",
	[PCTR_INTERRUPTS] = "Hardware interrupts taken",
};

/* Whether any of the processor's cores can count it. */
static bool has_portable(const struct pmu *pmu, enum pctr_portable meaning)
{
	struct pctr_event event = { 0 };
	bool has = pctr_portable_event(pmu->core, meaning, &event);

	for (unsigned int i = 0; i < pmu->core_types && !pmu->core_type; i++)
		has |= pctr_portable_event(
			pctr_pmu_of_type(pmu, pctr_core_types[i].id).core,
			meaning, &event);
	return has;
}

int pctr_list_aliases(const struct pmu *pmu, name_visitor *visit, void *context)
{
	int result = 0;

	for (size_t i = 0; *pctr_portable_names[i].name && !result; i++) {
		enum pctr_portable meaning = pctr_portable_names[i].meaning;
		char same[40];

		if (!has_portable(pmu, meaning))
			continue;
		snprintf(same, sizeof(same), "The same as %s",
			 pctr_portable_names[meaning].name);
		result = visit(
			&(struct pctr_event_info){
				pctr_portable_names[i].name, "alias",
				i == meaning ? descriptions[i] : same },
			context);
	}
	return result;
}

/* Perf's spellings of the parts of a cache event. Each row begins with its own. */
#define SPELLINGS 5
typedef char spellings[SPELLINGS][sizeof("speculative-read")];

static const spellings caches[] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "branches", "bpu", "btb", "bpc" },
	{ "node" },
};

static const spellings operations[] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};

static const spellings results[] = {
	{ "refs", "reference", "ops", "access" },
	{ "misses", "miss" },
};

/* Takes one of the spellings off *@text, with its hyphen. Returns its row, or -1. */
static int take(const char **text, const spellings *rows, int count)
{
	for (int i = 0; i < count * SPELLINGS; i++) {
		const char *word = rows[i / SPELLINGS][i % SPELLINGS];
		size_t length = strlen(word);
		const char *end;

		if (!length || strncasecmp(*text, word, length) != 0)
			continue;
		end = *text + length;
		if (*end && (*end != '-' || !end[1]))
			continue;
		*text = *end ? end + 1 : end;
		return i / SPELLINGS;
	}
	return -1;
}

bool pctr_generic_name(const char *name, char *usual)
{
	int cache, operation, result;

	if (IS(name, "slots", "bus-cycles", "stalled-cycles-frontend",
	       "stalled-cycles-backend", "idle-cycles-frontend",
	       "idle-cycles-backend")) {
		bool idle = !strncasecmp(name, "idle", strlen("idle"));

		snprintf(usual, NAME_BYTES, "%s%s", idle ? "stalled" : "",
			 name + (idle ? strlen("idle") : 0));
		return true;
	}

	cache = take(&name, caches, ARRAY_SIZE(caches));
	operation = take(&name, operations, ARRAY_SIZE(operations));
	result = take(&name, results, ARRAY_SIZE(results));
	if (operation < 0)
		operation = take(&name, operations, ARRAY_SIZE(operations));
	if (cache < 0 || *name)
		return false;
	operation = operation < 0 ? 0 : operation;
	/* LLC-loads, but LLC-load-misses. */
	snprintf(usual, NAME_BYTES, "%s-%s%s", caches[cache][0],
		 operations[operation][result != 1],
		 result == 1 ? "-misses" : "");
	return true;
}
