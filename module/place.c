// SPDX-License-Identifier: GPL-2.0
/* Gives each event of a set a counter that it may use. Any context. */
#include "place.h"

struct matching {
	const struct pctr_needs *needs;
	u8 *slots;
	unsigned long free, taken, tried;
	u8 holder[PCTR_COUNTERS];
};

/* Finds @event a counter, moving others if need be, one frame for each. */
static bool seat(struct matching *matching, unsigned int event)
{
	unsigned long allowed = matching->needs[event].counters & matching->free;
	unsigned long empty = allowed & ~matching->taken;
	unsigned int slot;

	if (empty) {
		/* Fixed counters first, as they suit nothing else. */
		slot = __ffs(empty & ~PCTR_GENERAL_MASK ?: empty);
		goto found;
	}
	for_each_slot(slot, allowed)
		if (!__test_and_set_bit(slot, &matching->tried) &&
		    seat(matching, matching->holder[slot]))
			goto found;
	return false;

found:
	matching->taken |= BIT(slot);
	matching->holder[slot] = event;
	matching->slots[event] = slot;
	return true;
}

/* Fills @slots from the counters in @free, if there is any way to. */
bool pctr_place(const struct pctr_needs *needs, unsigned int count,
		unsigned long free, u8 *slots)
{
	struct matching matching = { .needs = needs, .slots = slots };

	/* Where there are pairs, every other event can use any counter. */
	for (unsigned int i = 0; i < count; i++) {
		unsigned long pairs = needs[i].counters & free & free >> 1;

		if (!needs[i].paired)
			continue;
		if (!pairs)
			return false;
		slots[i] = __ffs(pairs);
		free &= ~(3UL << slots[i]);
	}

	matching.free = free;
	for (unsigned int i = 0; i < count; i++) {
		matching.tried = 0;
		if (!needs[i].paired && !seat(&matching, i))
			return false;
	}
	return true;
}
