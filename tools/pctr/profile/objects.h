/* SPDX-License-Identifier: MIT */
/* The table of a machine's objects. */
#ifndef PCTR_OBJECTS_H
#define PCTR_OBJECTS_H

#include "object.h"

GHashTable *objects_new(void);
/* Returns the one that is like @wanted, which is added if it is new. */
struct object *objects_find(GHashTable *objects, struct object wanted);
/* Drops those that nothing maps, once they are many. Returns whether it did. */
bool objects_prune(GHashTable *objects);

#endif
