/* SPDX-License-Identifier: MIT */
/* Call stacks: makes one from a copy of the stack's bytes, and walks one. */
#ifndef PCTR_UNWIND_H
#define PCTR_UNWIND_H

#include "machine.h"

/*
 * Replaces the user frames of a sample that has a copy of its user stack. The
 * sample then points to @chain, which has room for MAX_CHAIN.
 */
void unwind(const struct view *view, struct sample *sample, uint64_t *chain);

/* Goes over the places of a sample, from its ip outwards. */
struct walk {
	const struct view *view;
	const struct sample *sample;
	size_t next; /* in the sample's stack */
	enum mode mode;
	bool is_return;
	struct place place;
	/* At the end: whether the stack is cut. Only its first @next are good. */
	bool cut;
};

/* The first place is the ip's, which a stack may repeat or leave out. */
static inline struct walk walk_start(const struct view *view,
				     const struct sample *sample)
{
	struct walk walk = { view, sample, .mode = sample->mode,
			     .place =
				     place_of(view, sample->mode, sample->ip) };
	size_t first = sample->depth && is_mark(sample->stack[0]);

	if (first < sample->depth && sample->stack[first] == sample->ip) {
		walk.next = first + 1;
		walk.is_return = true;
	}
	return walk;
}

static inline bool walk_on(struct walk *walk)
{
	const struct sample *sample = walk->sample;

	for (; walk->next < sample->depth; walk->next++) {
		uint64_t address = sample->stack[walk->next];

		if (is_mark(address)) {
			walk->mode = address == (uint64_t)PERF_CONTEXT_USER ?
					     IN_USER :
				     address == (uint64_t)PERF_CONTEXT_KERNEL ?
					     IN_KERNEL :
					     IN_GUEST;
			walk->is_return = false;
			walk->cut = address == CUT_MARK &&
				    walk->next + 1 == sample->depth;
			if (walk->cut)
				break;
			continue;
		}
		/* A call may be the last instruction of its function, or of its line. */
		walk->place = place_of(walk->view, walk->mode,
				       address - walk->is_return);
		/* Code that keeps no frame pointer leaves any number in its place. */
		walk->cut = walk->mode == IN_USER && walk->is_return &&
			    !walk->place.object;
		if (walk->cut)
			break;
		walk->is_return = true;
		walk->next++;
		return true;
	}
	return false;
}

#endif
