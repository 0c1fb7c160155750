/* SPDX-License-Identifier: MIT */
/* Names for the addresses in a file, in the kernel or in JIT code. */
#ifndef PCTR_SYMBOLS_H
#define PCTR_SYMBOLS_H

#include "perfdata.h"

enum object_kind {
	FILE_OBJECT,
	VDSO_OBJECT,
	JIT_OBJECT,
	KERNEL_OBJECT,
	MODULE_OBJECT,
	NAMELESS_OBJECT
};

/* Its symbols are loaded when first asked for. */
struct object {
	enum object_kind kind;
	const char *path;
	const char *name; /* for showing */
	/* What it was when it was recorded; each may be 0. */
	struct build_id build_id;
	uint64_t inode;
	struct timespec recorded;

	bool loaded;
	GArray *symbols, *segments;
	GStringChunk *strings;
	uint64_t base; /* of the kernel or the module, on this boot */
	struct Dwfl *dwfl;
	struct Dwfl_Module *module;
};

/*
 * These take an offset into the file; for the kernel, one from the start of its
 * map; for JIT code, an address. Code with no name has the symbol NULL and the
 * line "?". Equal results are the same pointer.
 */
const char *object_symbol(struct object *object, uint64_t offset);
const char *object_line(struct object *object, uint64_t offset);
void object_free(void *object);

/* Valid UTF-8 with no control characters, interned. */
const char *printable(const char *text);
/* The columns of a terminal that such a text takes. */
long width_of(const char *text);
/* Drops the warnings about files that cannot be trusted. */
extern bool symbols_quiet;

#endif
