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
	unsigned long allowed = matching->needs[event].counters &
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
	matching->holder[slot] = event;
	matching->slots[event] = slot;
	return true;
}

static bool takes_more(const struct pctr_needs *needs)
{
	return needs->paired || needs->shared_parts[0];
}

/* Takes the first counter on which the event finds every part that it needs. */
static bool seat_with_parts(const struct pctr_needs *needs, u64 *free,
			    u8 *result)
{
	unsigned int slot;

	for_each_slot(slot, needs->counters) {
		if (pctr_parts_of(needs, slot) & ~*free)
			continue;
		*free &= ~pctr_parts_of(needs, slot);
		*result = slot;
		return true;
	}
	return false;
}

/* Fills @slots from the parts in @free, or returns false. */
bool pctr_place(const struct pctr_needs *needs, unsigned int count, u64 free,
		u8 *slots)
{
	struct matching matching = { .needs = needs, .slots = slots };
	unsigned int larger = 0;

	/* Events that take more than a counter go first, the choosiest ahead. */
	for (unsigned int i = 0; i < count; i++)
		larger += takes_more(&needs[i]);
	for (unsigned int choices = 0; larger; choices++) {
		for (unsigned int i = 0; i < count; i++) {
			if (!takes_more(&needs[i]) ||
			    hweight_long(needs[i].counters) != choices)
				continue;
			if (!seat_with_parts(&needs[i], &free, &slots[i]))
				return false;
			larger--;
		}
	}

	matching.free = free & PCTR_ALL_SLOTS;
	for (unsigned int i = 0; i < count; i++) {
		matching.tried = 0;
		if (!takes_more(&needs[i]) && !seat(&matching, i))
			return false;
	}
	return true;
}
