/* SPDX-License-Identifier: MIT */
/*
 * An address space, as a search tree of mappings. A tree never changes: adding
 * to it gives a new one that shares most of its nodes. So keeping a process's
 * history, or copying it at a fork, costs little. NULL is the empty tree.
 */
#ifndef PCTR_MAPS_H
#define PCTR_MAPS_H

#include "object.h"

struct map {
	uint64_t start, end;
	uint64_t bias; /* an address, less its offset in the object */
	struct object *object;
	struct map *lower, *higher;
	uint32_t priority, references;
};

/* The new mapping hides what it overlaps. The caller drops the result. */
struct map *maps_add(struct map *tree, struct map mapping);
struct map *maps_hold(struct map *tree);
void maps_drop(struct map *tree);

static inline const struct map *maps_find(const struct map *tree,
					  uint64_t address)
{
	while (tree && (address < tree->start || address >= tree->end))
		tree = address < tree->start ? tree->lower : tree->higher;
	return tree;
}

#endif
