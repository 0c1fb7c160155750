/* SPDX-License-Identifier: MIT */
/* A function's instructions, from the installed objdump. */
#ifndef PCTR_DISASSEMBLY_H
#define PCTR_DISASSEMBLY_H

#include "symbols.h"

struct instruction {
	uint64_t offset; /* from the function's start */
	const char *text; /* printable */
};

/* Returns an array of them in order, which is empty if the code cannot be had. */
GArray *disassemble(struct object *object, struct function function);

#endif
