/* SPDX-License-Identifier: MIT */
/*
 * The user's copies of the files that were sampled, so that a report has names
 * after the files have changed or gone. The least recently used make room.
 */
#ifndef PCTR_CACHE_H
#define PCTR_CACHE_H

#include <stdbool.h>

/* Returns a descriptor, or -1. */
int cache_open(const char *name);
/*
 * Starts to copy @fd, which the caller keeps. A copy that is there already
 * stays, unless the file @may_grow.
 */
void cache_add(const char *name, int fd, bool may_grow);
/* Waits for the copies. Returns NULL, or why one of them failed. */
const char *cache_finish(void);

#endif
