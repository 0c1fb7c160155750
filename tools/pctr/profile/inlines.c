// SPDX-License-Identifier: MIT
/* Libdw would walk a compilation unit for each address, so each is indexed once. */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <glib.h>

#include "inlines.h"

#define MAX_NESTING 256

struct inlines {
	Dwfl_Module *module;
	GHashTable *units; /* to an array of struct range, by start */
};

struct range {
	Dwarf_Addr start, end;
	Dwarf_Die call;
	int enclosing; /* an index, or -1 */
};

struct inlines *inlines_new(Dwfl_Module *module)
{
	struct inlines inlines = {
		module, g_hash_table_new_full(NULL, NULL, NULL,
					      (GDestroyNotify)g_array_unref)
	};

	return g_memdup2(&inlines, sizeof(inlines));
}

void inlines_free(struct inlines *inlines)
{
	g_hash_table_destroy(inlines->units);
	g_free(inlines);
}

static void add_ranges(GArray *ranges, Dwarf_Die *parent, int nesting)
{
	struct range range;
	Dwarf_Addr base;

	if (nesting == MAX_NESTING || dwarf_child(parent, &range.call))
		return;
	do {
		bool inlined = dwarf_tag(&range.call) ==
			       DW_TAG_inlined_subroutine;

		for (ptrdiff_t at = 0;
		     inlined &&
		     (at = dwarf_ranges(&range.call, at, &base, &range.start,
					&range.end)) > 0;)
			if (range.start < range.end)
				g_array_append_val(ranges, range);
		add_ranges(ranges, &range.call, nesting + 1);
	} while (!dwarf_siblingof(&range.call, &range.call));
}

static int by_start(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* The index, from @last outwards, of the first range that has @address; or -1. */
static int range_around(const GArray *ranges, int last, Dwarf_Addr address)
{
	while (last >= 0 &&
	       g_array_index(ranges, struct range, last).end <= address)
		last = g_array_index(ranges, struct range, last).enclosing;
	return last;
}

static GArray *ranges_of(struct inlines *inlines, Dwarf_Die *unit)
{
	GArray *ranges = g_hash_table_lookup(inlines->units, unit->addr);

	if (ranges)
		return ranges;
	ranges = g_array_new(false, false, sizeof(struct range));
	add_ranges(ranges, unit, 0);
	/* The sort is stable, so a caller stays before what it calls. */
	g_array_sort(ranges, by_start);
	for (int i = 0; i < (int)ranges->len; i++) {
		struct range *range = &g_array_index(ranges, struct range, i);

		range->enclosing = range_around(ranges, i - 1, range->start);
	}
	g_hash_table_insert(inlines->units, unit->addr, ranges);
	return ranges;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
	return number;
}

static struct inlined describe(Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	struct inlined inlined = {
		dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name,
						      &attribute)),
		{ .number = (int)number_of(call, DW_AT_call_line) }
	};
	Dwarf_Files *files;

	/* In C, a linkage name is only an alias such as __GI_strlen. */
	if (!inlined.name || !(g_str_has_prefix(inlined.name, "_Z") ||
			       g_str_has_prefix(inlined.name, "_R")))
		inlined.name = dwarf_diename(call);
	if (!inlined.name)
		inlined.name = "?";
	if (!dwarf_getsrcfiles(unit, &files, NULL))
		inlined.called_from.file = dwarf_filesrc(
			files, number_of(call, DW_AT_call_file), NULL, NULL);
	return inlined;
}

unsigned int inlines_find(struct inlines *inlines, uint64_t address,
			  struct inlined *calls)
{
	Dwarf_Addr bias;
	Dwarf_Die *unit = dwfl_module_addrdie(inlines->module, address, &bias);
	const GArray *ranges = unit ? ranges_of(inlines, unit) : NULL;
	unsigned int count = 0;
	int low = 0;

	if (!ranges)
		return 0;
	address -= bias;
	for (int high = (int)ranges->len; low < high;) {
		int middle = low + (high - low) / 2;

		if (g_array_index(ranges, struct range, middle).start <=
		    address)
			low = middle + 1;
		else
			high = middle;
	}
	for (int i = low - 1; count < MAX_INLINED &&
			      (i = range_around(ranges, i, address)) >= 0;) {
		struct range *range = &g_array_index(ranges, struct range, i);

		calls[count++] = describe(unit, &range->call);
		i = range->enclosing;
	}
	return count;
}
