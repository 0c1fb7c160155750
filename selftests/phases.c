// SPDX-License-Identifier: GPL-2.0
/*
 * usage: phases SEED PHASE TOTAL
 * Runs phases of about PHASE instructions each, until there have been TOTAL. In
 * each, a branch is one in 2, 4, 8 or 32. Prints how many branches the loops had.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define LOOP(length, rounds)                                \
	__asm__ volatile("1: .rept " #length                \
			 " - 2; nop; .endr; dec %0; jnz 1b" \
			 : "+r"(rounds)                     \
			 :                                  \
			 : "cc")

/* Returns its branches. */
static uint64_t run_phase(unsigned int kind, uint64_t instructions)
{
	static const unsigned int lengths[] = { 2, 4, 8, 32 };
	unsigned long branches = instructions / lengths[kind] + 1,
		      rounds = branches;

	if (kind == 0)
		LOOP(2, rounds);
	else if (kind == 1)
		LOOP(4, rounds);
	else if (kind == 2)
		LOOP(8, rounds);
	else
		LOOP(32, rounds);
	return branches;
}

int main(int argc, char **argv)
{
	uint64_t phase, total, branches = 0;
	unsigned int kind = 0;

	if (argc != 4)
		return 2;
	srand48(atol(argv[1]));
	phase = strtoull(argv[2], NULL, 0);
	total = strtoull(argv[3], NULL, 0);
	for (uint64_t done = 0, length; done < total; done += length) {
		length = (uint64_t)((double)phase * (0.5 + drand48()));
		kind = (kind + 1 + lrand48() % 3) % 4;
		branches += run_phase(kind, length);
	}
	printf("%" PRIu64 "\n", branches);
	return 0;
}
