// SPDX-License-Identifier: GPL-2.0
/*
 * usage: split INSTRUCTIONS [threads | fork | LIBRARY]
 * Spends 60%, 30% and 10% of its instructions in three functions.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The store makes it set up a frame, as a leaf otherwise would not. */
#define SHARE(name, tenths)                                           \
	__attribute__((noipa)) static void *name(void *instructions)  \
	{                                                             \
		unsigned long rounds =                                \
			(unsigned long)instructions / 20 * (tenths);  \
		void *volatile frame = __builtin_frame_address(0);    \
                                                                      \
		__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds)); \
		return frame;                                         \
	}

SHARE(sixty, 6)
SHARE(thirty, 3)
SHARE(ten, 1)

__attribute__((noipa)) int all_three(void *instructions)
{
	return !sixty(instructions) + !thirty(instructions) +
	       !ten(instructions);
}

static int in_threads(void *instructions)
{
	pthread_t first, second;

	return pthread_create(&first, NULL, sixty, instructions) ||
	       pthread_create(&second, NULL, thirty, instructions) ||
	       !ten(instructions) || pthread_join(first, NULL) ||
	       pthread_join(second, NULL);
}

/* Half in a child as it is, and half in that child after an exec. */
static int in_a_child(char **argv, void *instructions)
{
	int status;

	if (!fork() && !all_three(instructions))
		_exit(execl("/proc/self/exe", argv[0], argv[1], NULL));
	return wait(&status) < 0 || status;
}

int main(int argc, char **argv)
{
	void *instructions = (void *)strtoul(argv[1], NULL, 0), *library;

	if (argc == 2)
		return all_three(instructions) != 0;
	if (!strcmp(argv[2], "threads"))
		return in_threads(instructions);
	if (!strcmp(argv[2], "fork"))
		return in_a_child(argv, instructions);
	library = dlopen(argv[2], RTLD_NOW | RTLD_DEEPBIND);
	return !library ||
	       ((int (*)(void *))dlsym(library, "all_three"))(instructions);
}
