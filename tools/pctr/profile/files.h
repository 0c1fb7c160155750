/* SPDX-License-Identifier: MIT */
/* Finds the file that has an object's code, or for JIT code its names. */
#ifndef PCTR_FILES_H
#define PCTR_FILES_H

#include "object.h"

/* Returns a descriptor that stays the object's, or -1 after a warning. */
int object_file(struct object *object);
/* A copy of KALLSYMS as the recorded kernel had it, or -1. The caller closes it. */
int kernel_symbols_file(const struct object *kernel);
/* Reads from @distance bytes after the place. Returns false if it cannot. */
bool read_code(struct place place, int distance, void *to, size_t size);
void object_drop_file(struct object *object);

/* Warns that an object's names are not shown. */
void distrust(const struct object *object, const char *why);
/* Drops those warnings. */
extern bool files_quiet;

/*
 * While recording: opens the file through the process @pid, in whatever
 * namespaces that has and before the file can go. Returns whether it is open.
 */
bool object_catch(struct object *object, uint32_t pid, uint64_t start,
		  uint64_t end);
/* Whether a caught file with no build id has been overwritten since. */
bool object_was_overwritten(struct object *object);
/* While recording: has a copy kept for later reports. */
void object_keep(struct object *object);

#endif
