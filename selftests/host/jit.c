// SPDX-License-Identifier: GPL-2.0
/*
 * usage: jit NAME
 * Runs a loop in anonymous memory, and names it as a JIT compiler would.
 * Prints the path of its map file, for the caller to remove.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* mov $100000000, %ecx; 1: dec %ecx; jnz 1b; ret */
static const char loop[] = "\xb9\x00\xe1\xf5\x05\xff\xc9\x75\xfc\xc3";

int main(int argc, char **argv)
{
	void *code = mmap(NULL, sizeof(loop),
			  PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "wx");
	if (code == MAP_FAILED || !map)
		return 1;
	fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof(loop),
		argv[1]);
	puts(path);
	((void (*)(void))memcpy(code, loop, sizeof(loop)))();
	return fclose(map) != 0;
}
