/* SPDX-License-Identifier: MIT */
/* Something that holds code: a file, the kernel, or a process's JIT code. */
#ifndef PCTR_OBJECT_H
#define PCTR_OBJECT_H

#include "perfdata.h"

enum object_kind {
	FILE_OBJECT,
	VDSO_OBJECT,
	JIT_OBJECT,
	KERNEL_OBJECT,
	MODULE_OBJECT,
	NAMELESS_OBJECT
};

/* What a recording says of all its objects. Any member may be 0. */
struct provenance {
	GHashTable *build_ids; /* from a path to a struct build_id */
	struct timespec ended;
	/* Names the copies that were kept of objects with no build id. */
	const char *recording_id;
};

struct object {
	/* These tell objects apart. */
	enum object_kind kind;
	const char *path;
	struct build_id build_id;
	/* With no build id: a file's inode, JIT code's pid, a vDSO's word size. */
	uint64_t number, generation;

	const char *name; /* a short one */
	const char *shown_name; /* the same, printable, once it has been shown */
	const struct provenance *provenance;
	uint32_t pid; /* of a process that mapped it */
	unsigned int maps; /* how many refer to it */

	/* Each of these is loaded when first needed, by the file named. */
	struct source *source; /* files.c */
	struct symbols *symbols; /* symbols.c */
	struct tables *tables; /* cfi.c */
};

/*
 * The offset is into the file; for the kernel, from the start of its map; for
 * JIT code, the address.
 */
struct place {
	struct object *object;
	uint64_t offset;
};

#endif
