/* SPDX-License-Identifier: GPL-2.0 */
/* The fuzzers' random numbers, which PCTR_SEED repeats. */
#ifndef HOST_RANDOM_H
#define HOST_RANDOM_H

#include <stdio.h>
#include <stdlib.h>

#define PICK(array) ((array)[below(sizeof(array) / sizeof(*(array)))])

static inline void seed_random(void)
{
	const char *seed = getenv("PCTR_SEED") ? getenv("PCTR_SEED") : "1";

	printf("PCTR_SEED=%s\n", seed);
	srandom(strtoul(seed, NULL, 0));
}

static inline size_t below(size_t limit)
{
	return limit ? random() % limit : 0;
}

#endif
