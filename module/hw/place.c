// SPDX-License-Identifier: GPL-2.0
/* Gives each of several events a counter that it may use. Any context. */
#include "hw/hw.h"

struct matching {
	struct pctr_wish *wishes;
	unsigned long free, taken, tried;
	u8 holder[PCTR_COUNTERS];
};

/* Finds wish @index a counter, moving others if need be, one frame for each. */
static bool seat(struct matching *matching, unsigned int index)
{
	unsigned long allowed = matching->wishes[index].counters &
				matching->free;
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
	matching->holder[slot] = index;
	matching->wishes[index].slot = slot;
	return true;
}

static bool takes_more(const struct pctr_wish *wish)
{
	return wish->needs->paired || wish->needs->shared_parts[0];
}

/* Takes the first counter on which the event finds every part that it needs. */
static bool seat_with_parts(struct pctr_wish *wish, u64 *free)
{
	for_each_slot(wish->slot, wish->counters) {
		if (pctr_parts_of(wish->needs, wish->slot) & ~*free)
			continue;
		*free &= ~pctr_parts_of(wish->needs, wish->slot);
		return true;
	}
	return false;
}

/* Gives each wish a slot from the parts in @free, or returns false. */
bool pctr_place(struct pctr_wish *wishes, unsigned int count, u64 free)
{
	struct matching matching = { .wishes = wishes };
	unsigned int larger = 0;

	/* Events that take more than a counter go first, the choosiest ahead. */
	for (unsigned int i = 0; i < count; i++)
		larger += takes_more(&wishes[i]);
	for (unsigned int choices = 0; larger; choices++) {
		for (unsigned int i = 0; i < count; i++) {
			if (!takes_more(&wishes[i]) ||
			    hweight32(wishes[i].counters) != choices)
				continue;
			if (!seat_with_parts(&wishes[i], &free))
				return false;
			larger--;
		}
	}

	matching.free = free & PCTR_ALL_SLOTS;
	for (unsigned int i = 0; i < count; i++) {
		matching.tried = 0;
		if (!takes_more(&wishes[i]) && !seat(&matching, i))
			return false;
	}
	return true;
}
