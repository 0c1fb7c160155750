// SPDX-License-Identifier: MIT
// Named regions in C++. Run it with "pctr stat --regions"; alone, it measures nothing.
#include <libpctr.h>

static __attribute__((noinline)) void step()
{
	pctr_region region("step");

	__asm__ volatile(".rept 20; nop; .endr");
}

int main()
{
	pctr_region region("all");

	for (int i = 0; i < 1000; i++)
		step();
}
