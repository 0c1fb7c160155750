// SPDX-License-Identifier: MIT
/*
 * Counts the instructions and cycles of a loop.
 *	cc region.c $(pkg-config --cflags --libs libpctr)
 */
#include <inttypes.h>
#include <libpctr.h>
#include <stdio.h>

static void work(void)
{
	for (unsigned int i = 0; i < 1000000; i++)
		__asm__ volatile("");
}

int main(void)
{
	struct pctr_set *set = NULL;
	uint64_t counts[2];
	int result = pctr_open(&set, "instructions:u,cycles:u");

	if (result >= 0) {
		pctr_begin(set);
		work();
		pctr_end(set);
		result = pctr_read(set, counts);
		pctr_close(set);
	}
	if (result < 0) {
		fprintf(stderr, "region: %s\n", pctr_error());
		return 1;
	}
	printf("%" PRIu64 " instructions, %" PRIu64 " cycles%s\n", counts[0],
	       counts[1], result & PCTR_SWITCHED ? " (switched out)" : "");
	return 0;
}
