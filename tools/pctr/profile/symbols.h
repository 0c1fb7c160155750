/* SPDX-License-Identifier: MIT */
/* Names for the addresses in a file, in the kernel or in JIT code. */
#ifndef PCTR_SYMBOLS_H
#define PCTR_SYMBOLS_H

#include "inlines.h"
#include "object.h"

struct function {
	const char *name; /* printable and interned; NULL if the code has none */
	uint64_t offset; /* of its start */
	uint64_t address, size; /* as its file or list has them */
};

struct function function_at(struct place place);
struct source_line source_line_at(struct place place);
/* As inlines_find(). */
unsigned int inlined_at(struct place place, struct inlined *calls);
/* For a JIT compiler that is still running. Returns whether there are new names. */
bool object_reread_symbols(struct object *object);
/* In place of its own, symbols of @size bytes from offset 0. The names must last. */
void object_name_symbols(struct object *object, const char *const *names,
			 unsigned int size);
void object_drop_symbols(struct object *object);

#endif
