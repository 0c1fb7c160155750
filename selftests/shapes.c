// SPDX-License-Identifier: GPL-2.0
/*
 * usage: shapes SHAPE COUNT [SHAPE COUNT]...
 * Workloads that are hard on a profiler. It is built without frame pointers. Most
 * run COUNT instructions in leaf(), under the callers that the shape is named for.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define FUNCTION __attribute__((noipa, optimize("no-optimize-sibling-calls")))

static long count;

FUNCTION static void leaf(void)
{
	long rounds = count / 2;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
}

FUNCTION static void plain(void)
{
	leaf();
}

static bool leaves_holes;

FUNCTION static void recurse(int depth, size_t frame_bytes)
{
	volatile char frame[frame_bytes];

	/* Perf's copy of a stack ends at a page that was never touched. */
	for (size_t at = 0; at < (leaves_holes ? 1 : frame_bytes); at += PAGE)
		frame[at] = 0;
	if (depth + frame[0])
		recurse(depth - 1, frame_bytes);
	else
		leaf();
}

FUNCTION static void deep(void)
{
	recurse(300, 1);
}

/* Most pages of its frames are never touched. */
FUNCTION static void sparse(void)
{
	leaves_holes = true;
	recurse(2, 4 * PAGE);
	leaves_holes = false;
}

/* More than any sample copies. */
FUNCTION static void too_deep(void)
{
	recurse(20, 2 * PAGE);
}

/* Its table finds the frame through memory. */
FUNCTION static void realigned(void)
{
	__attribute__((aligned(128))) volatile char frame[128] = { 0 };
	volatile char more[count % 7 + 1];

	more[0] = frame[0];
	leaf();
	frame[0] = more[0];
}

FUNCTION static void handler(int number)
{
	leaf();
}

FUNCTION static void signalled(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
}

FUNCTION static void *thread(void *unused)
{
	leaf();
	return NULL;
}

FUNCTION static void threaded(void)
{
	pthread_t other;

	pthread_create(&other, NULL, thread, NULL);
	pthread_join(other, NULL);
}

/* Through the PLT into the vDSO. */
FUNCTION static void clocks(void)
{
	struct timespec now;

	for (long i = 0; i < count / 100; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

/* Runs @code, which calls its argument, and names it as a JIT compiler would. */
static inline __attribute__((always_inline)) void run_jit(const char *code,
							  size_t size)
{
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void (*volatile function)(void (*)(void)) = memcpy(page, code, size);
	char path[32];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = getenv("JIT_MAP") ? fopen(path, "wx") : NULL;
	if (map) {
		fprintf(map, "%lx %zx compiled\n", (unsigned long)page, size);
		fclose(map);
	}
	function(leaf);
}

FUNCTION static void jit(void)
{
	/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
	run_jit("\x55\x48\x89\xe5\xff\xd7\x5d\xc3", 8);
}

/* To follow the frame pointer from the JIT code would leave this function out. */
FUNCTION static void keeps_a_frame(void)
{
	void *volatile frame = __builtin_frame_address(0);

	/* push %rax; call *%rdi; pop %rax; ret */
	run_jit("\x50\xff\xd7\x58\xc3", 5);
	(void)frame;
}

FUNCTION static void frameless_jit(void)
{
	keeps_a_frame();
}

/* The frame pointer leads to a "return address" where there is no code. */
FUNCTION static void stray(void)
{
	/* Not a plain array, which would lie below the stack pointer. */
	unsigned long frame[2 + (count & 1)];
	long rounds = count / 2;

	frame[0] = 0;
	frame[1] = (unsigned long)&count;
#ifdef __x86_64__
	__asm__ volatile("xchg %1, %%rbp; 1: dec %0; jnz 1b; xchg %1, %%rbp"
			 : "+a"(rounds)
			 : "d"(frame)
			 : "memory");
#else
	__asm__ volatile("" : : "a"(rounds), "d"(frame));
#endif
}

FUNCTION static void by_call(char *page)
{
	madvise(page, PAGE, MADV_DONTNEED);
}

FUNCTION static void by_fault(volatile char *page)
{
	*page = 1;
}

/* Enters the kernel COUNT times from each of two places, in turn. */
FUNCTION static void entries(void)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	/* The first call may fault, in the dynamic linker. */
	madvise(page, PAGE, MADV_DONTNEED);
	for (long i = 0; i < count; i++) {
		by_call(page);
		by_fault(page);
		/* Rounds of one length could keep step with the sampling period. */
		for (volatile long left = random() % 1024; left; left--)
			;
	}
}

/* Makes COUNT mappings, each of which is a record for the profiler. */
static void maps(void)
{
	int fd = open("/proc/self/exe", O_RDONLY);

	for (long i = 0; i < count; i++)
		mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
}

/* Patches a page COUNT times, as a JIT compiler that never has one both ways. */
static void flips(void)
{
	char *page =
		mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	long left = count;

	for (count = 4000; left--; leaf()) {
		mprotect(page, PAGE, PROT_READ | PROT_WRITE);
		*page = '\xc3';
		mprotect(page, PAGE, PROT_READ | PROT_EXEC);
	}
}

static void *idle(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static void idle_threads(void)
{
	pthread_attr_t small;
	pthread_t other;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 16 * PAGE);
	for (long i = 0; i < count; i++)
		if (pthread_create(&other, &small, idle, NULL))
			exit(EXIT_FAILURE);
}

/* Prints its pid, and waits for a line on the descriptor COUNT. */
static void await(void)
{
	char letter;

	printf("%d\n", getpid());
	fflush(stdout);
	if (read((int)count, &letter, 1) != 1)
		exit(EXIT_FAILURE);
}

#define SHAPE(name)         \
	{                   \
#name, name \
	}

static const struct shape {
	const char *name;
	void (*run)(void);
} shapes[] = { SHAPE(plain),	 SHAPE(deep),
	       SHAPE(sparse),	 SHAPE(too_deep),
	       SHAPE(realigned), SHAPE(signalled),
	       SHAPE(threaded),	 SHAPE(clocks),
	       SHAPE(jit),	 SHAPE(frameless_jit),
	       SHAPE(stray),	 SHAPE(maps),
	       SHAPE(flips),	 SHAPE(idle_threads),
	       SHAPE(await),	 SHAPE(entries),
	       { NULL } };

int main(int argc, char **argv)
{
	for (argv++; argv[0] && argv[1]; argv += 2) {
		const struct shape *shape = shapes;

		while (shape->name && strcmp(shape->name, argv[0]) != 0)
			shape++;
		if (!shape->name)
			return EXIT_FAILURE;
		count = atol(argv[1]);
		shape->run();
	}
	return EXIT_SUCCESS;
}
