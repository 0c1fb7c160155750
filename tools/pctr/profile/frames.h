/* SPDX-License-Identifier: MIT */
/* What is shown for a place in the code. */
#ifndef PCTR_FRAMES_H
#define PCTR_FRAMES_H

#include "object.h"
#include "pool.h"

/* Whose a sample is. A member that a profile does not use is 0. */
struct owner {
	const char *process;
	uint32_t pid, tid, cpu;
};

/* The texts are interned. */
struct frame {
	const char *object, *symbol;
	const char *line; /* NULL unless lines were asked for */
	struct frame *inlined_into; /* or NULL */
	bool in_kernel;

	/* What the profile made of it for its last owner; here, to spare a lookup. */
	bool wanted, in_focus;
	struct owner owner;
	struct row *row;
};

struct detail {
	/* Without addresses, all the nameless code of an object is one "[object]". */
	bool addresses, lines, inlined;
};

#define FRAME_CACHE_BITS 16

struct frames {
	struct detail detail;
	GHashTable *all;
	struct pool *pool;
	/* By object, so that each new process finds what the last one left. */
	struct cached_frame {
		struct place place;
		struct frame *frame;
	} cache[1 << FRAME_CACHE_BITS];
};

/* A frame is quickest beside its row, so they come from one @pool. */
struct frames *frames_new(struct detail detail, struct pool *pool);
void frames_free(struct frames *frames);
struct frame *frames_resolve(struct frames *frames, struct place place,
			     enum mode mode);

/* The innermost frame there. Equal frames are the same pointer. */
static inline struct frame *frame_at(struct frames *frames, struct place place,
				     enum mode mode)
{
	struct cached_frame *cached = &frames->cache[slot_of(
		(uintptr_t)place.object, place.offset, FRAME_CACHE_BITS)];

	if (!place.object)
		return frames_resolve(frames, place, mode);
	if (cached->place.object != place.object ||
	    cached->place.offset != place.offset)
		*cached = (struct cached_frame){
			place, frames_resolve(frames, place, mode)
		};
	return cached->frame;
}

#endif
