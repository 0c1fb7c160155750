// SPDX-License-Identifier: GPL-2.0
/*
 * Programs whose events are known, for the tests of "pctr stat".
 *
 *	known faults N		touches N new pages
 *	known switches N	sleeps N times
 *	known moves N		changes its CPU N times
 *	known calls N		calls getppid() N times
 *	known threads N		once its input has a line, thread K of 3 runs K * N
 *				instructions and exits; the process lasts to its end
 *	known member COMMAND...	runs it without root
 */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "lib/machine.h"

#define THREADS 3

static pthread_barrier_t ready;
static uint64_t number;

static void fault(void)
{
	volatile char *pages = mmap(NULL, number * 4096 + 1, PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(pages != MAP_FAILED);
	madvise((void *)pages, number * 4096, MADV_NOHUGEPAGE);
	while (number--)
		pages[number * 4096] = 1;
}

static void *work(void *share)
{
	static const char *const names[THREADS] = { "one", "=\"two\",\033",
						    "\xff" };

	prctl(PR_SET_NAME, names[(uintptr_t)share - 1]);
	pthread_barrier_wait(&ready);
	pthread_barrier_wait(&ready);
	spin((uintptr_t)share * number);
	return NULL;
}

static void run_threads(void)
{
	pthread_t threads[THREADS];

	pthread_barrier_init(&ready, NULL, THREADS + 1);
	for (uintptr_t i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, work,
				      (void *)(i + 1)));
	pthread_barrier_wait(&ready);
	dprintf(STDOUT_FILENO, "ready\n");
	getchar();
	pthread_barrier_wait(&ready);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	dprintf(STDOUT_FILENO, "done\n");
	getchar();
}

int main(int argc, char **argv)
{
	CHECK(argc > 2);
	number = strtoull(argv[2], NULL, 0);
	if (!strcmp(argv[1], "member")) {
		become(NOBODY, NOBODY);
		CHECK(!execvp(argv[2], argv + 2));
	} else if (!strcmp(argv[1], "faults")) {
		fault();
	} else if (!strcmp(argv[1], "switches")) {
		while (number--)
			sleep_ms(2);
	} else if (!strcmp(argv[1], "moves")) {
		while (number--)
			pin((int)(number % 2));
	} else if (!strcmp(argv[1], "calls")) {
		while (number--)
			getppid();
	} else {
		CHECK(!strcmp(argv[1], "threads"));
		run_threads();
	}
	return 0;
}
