// SPDX-License-Identifier: GPL-2.0
/*
 * usage: fuzz-report-maps ROUNDS
 * Adds random mappings to trees that share their nodes, beside plain arrays.
 */
#include "profile/maps.h"
#include "random.h"

#define ADDRESSES 200
#define SPACES 8

static struct space {
	struct map *tree;
	struct place places[ADDRESSES];
} spaces[SPACES];

static bool agrees(const struct space *space)
{
	for (uint64_t address = 0; address < ADDRESSES; address++) {
		const struct map *map = maps_find(space->tree, address);
		struct place place = space->places[address];

		if (map ? map->object != place.object ||
				    address - map->bias != place.offset :
			  place.object != NULL)
			return false;
	}
	return true;
}

int main(int argc, char **argv)
{
	static struct object objects[3];

	seed_random();
	for (long round = atol(argv[1]); round--;) {
		struct space next = below(100) ? PICK(spaces) :
						 (struct space){ 0 },
			     *to = &PICK(spaces);
		struct map map = { below(ADDRESSES), .bias = below(2),
				   .object = &PICK(objects) };

		map.end = map.start + below(below(8) ? 8 : ADDRESSES);
		next.tree = maps_add(next.tree, map);
		for (uint64_t at = map.start; at < MIN(map.end, ADDRESSES);
		     at++)
			next.places[at] =
				(struct place){ map.object, at - map.bias };
		maps_drop(to->tree);
		*to = next;
		if (!agrees(to) || !agrees(&PICK(spaces)))
			return EXIT_FAILURE;
	}
	for (unsigned int i = 0; i < SPACES; i++)
		maps_drop(spaces[i].tree);
	return objects[0].maps || objects[1].maps || objects[2].maps;
}
