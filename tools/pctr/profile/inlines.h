/* SPDX-License-Identifier: MIT */
/* The functions that a compiler has inlined at an address, from DWARF. */
#ifndef PCTR_INLINES_H
#define PCTR_INLINES_H

#include <stdint.h>

#define MAX_INLINED 64

struct Dwfl_Module;

struct source_line {
	const char *file; /* NULL if it is not known */
	const char *directory; /* that a relative name starts from, or NULL */
	int number;
};

struct inlined {
	const char *name; /* mangled */
	struct source_line called_from;
};

struct inlines *inlines_new(struct Dwfl_Module *module);
void inlines_free(struct inlines *inlines);
/* Fills up to MAX_INLINED @calls, innermost first, and returns how many. */
unsigned int inlines_find(struct inlines *inlines, uint64_t address,
			  struct inlined *calls);

#endif
