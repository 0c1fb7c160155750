/* SPDX-License-Identifier: MIT */
#ifndef LIBPCTR_FENCE_H
#define LIBPCTR_FENCE_H

/*
 * Neither rdpmc nor rdtsc waits for the instructions before it, or holds back
 * those after it. Without a fence on each side, a region's edges would move.
 */
static inline __attribute__((always_inline)) void fence(void)
{
#ifndef __x86_64__
	if (!__builtin_cpu_supports("sse2")) {
		__asm__ volatile("xor %%eax, %%eax; cpuid" ::
					 : "eax", "ebx", "ecx", "edx",
					   "memory");
		return;
	}
#endif
	__asm__ volatile("lfence" ::: "memory");
}

#endif
