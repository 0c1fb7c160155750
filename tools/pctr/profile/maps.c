// SPDX-License-Identifier: MIT
/* The tree is a treap: random priorities, highest on top, keep it shallow. */
#include "maps.h"

struct map *maps_hold(struct map *tree)
{
	if (tree)
		tree->references++;
	return tree;
}

void maps_drop(struct map *tree)
{
	if (!tree || --tree->references)
		return;
	maps_drop(tree->lower);
	maps_drop(tree->higher);
	tree->object->maps--;
	g_free(tree);
}

/* Takes over the references to the two subtrees. */
static struct map *new_node(struct map node, struct map *lower,
			    struct map *higher)
{
	node.lower = lower;
	node.higher = higher;
	node.references = 1;
	node.object->maps++;
	return g_memdup2(&node, sizeof(node));
}

static struct map *new_leaf(struct map node)
{
	node.priority = random();
	return new_node(node, NULL, NULL);
}

/* All that lies below @address. Its highest edge is of new nodes. */
static struct map *part_below(const struct map *tree, uint64_t address)
{
	struct map *part;

	while (tree && tree->start >= address)
		tree = tree->lower;
	if (!tree)
		return NULL;
	part = new_node(*tree, maps_hold(tree->lower),
			part_below(tree->higher, address));
	part->end = MIN(part->end, address);
	return part;
}

/* The mappings that start at @address or later. Its lowest edge is of new nodes. */
static struct map *part_from(const struct map *tree, uint64_t address)
{
	while (tree && tree->start < address)
		tree = tree->higher;
	return tree ? new_node(*tree, part_from(tree->lower, address),
			       maps_hold(tree->higher)) :
		      NULL;
}

/* Changes only the two edges that meet, which no other tree may share. */
static struct map *join(struct map *low, struct map *high)
{
	if (!low || !high)
		return low ? low : high;
	if (low->priority > high->priority) {
		low->higher = join(low->higher, high);
		return low;
	}
	high->lower = join(low, high->lower);
	return high;
}

struct map *maps_add(struct map *tree, struct map mapping)
{
	const struct map *last = maps_find(tree, mapping.end - 1);
	struct map *low;

	/* A JIT compiler makes the same pages executable again and again. */
	if (mapping.start >= mapping.end ||
	    (last && last->start <= mapping.start &&
	     last->object == mapping.object && last->bias == mapping.bias))
		return maps_hold(tree);

	low = join(part_below(tree, mapping.start), new_leaf(mapping));
	if (last && last->end > mapping.end) {
		struct map rest = *last;

		rest.start = mapping.end;
		low = join(low, new_leaf(rest));
	}
	return join(low, part_from(tree, mapping.end));
}
