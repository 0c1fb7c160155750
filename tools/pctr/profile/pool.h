/* SPDX-License-Identifier: MIT */
/* Small things that are freed together. A profile has them by the 100,000. */
#ifndef PCTR_POOL_H
#define PCTR_POOL_H

#include <glib.h>

#define POOL_BLOCK_BYTES 65536

/* Starts as zeros. */
struct pool {
	GSList *blocks; /* newest first */
	size_t room; /* in the newest */
};

static inline void *pool_copy(struct pool *pool, const void *from, size_t size)
{
	size_t aligned = (size + 7) & ~(size_t)7;

	if (aligned > pool->room) {
		pool->blocks = g_slist_prepend(pool->blocks,
					       g_malloc(POOL_BLOCK_BYTES));
		pool->room = POOL_BLOCK_BYTES;
	}
	pool->room -= aligned;
	return memcpy((char *)pool->blocks->data + pool->room, from, size);
}

static inline void pool_clear(struct pool *pool)
{
	g_slist_free_full(pool->blocks, g_free);
	*pool = (struct pool){ 0 };
}

#endif
