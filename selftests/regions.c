// SPDX-License-Identifier: GPL-2.0
/* usage: regions CASE. Programs with named regions, for regions.sh. */
#include <libpctr.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "lib/machine.h"

#define THREADS 8
#define CALLS 20
#define NOPS(count) __asm__ volatile(".rept " #count "; nop; .endr")
/* Keeps the last end from becoming a jump, with the function's exit before it. */
#define STAY() __asm__ volatile("")

static __attribute__((noinline)) void twenty(const char *name)
{
	pctr_region_begin(name);
	NOPS(20);
	pctr_region_end(name);
	STAY();
}

/* Volatile, so that the compiler puts no instruction of its own in a region. */
static const char *volatile outer = "outer", *volatile middle = "middle",
			    *volatile inner = "inner";

/* "outer" has 7 + 20 + 5 + 20 + 3 instructions. */
static __attribute__((noinline)) void nest(const char *volatile built)
{
	pctr_region_begin(outer);
	NOPS(7);
	pctr_region_begin(inner);
	NOPS(20);
	pctr_region_end(inner);
	pctr_region_begin(middle);
	NOPS(5);
	pctr_region_begin(built);
	NOPS(20);
	pctr_region_end(built);
	pctr_region_end(middle);
	NOPS(3);
	pctr_region_end(outer);
	STAY();
}

/* Kills the process if this thread makes a system call other than exit. */
static void forbid_system_calls(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};

	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		     &(struct sock_fprog){ ARRAY_SIZE(filter), filter }));
}

static void *work(void *silently)
{
	char built[] = "built";

	twenty("first");
	if (silently)
		forbid_system_calls();
	for (int call = 0; call < CALLS; call++)
		nest(built);
	if (silently)
		syscall(SYS_exit, 0);
	return NULL;
}

static void run_threads(bool silently)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, work,
				      silently ? threads : NULL));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void run_fork(void)
{
	pid_t child;

	twenty("both");
	pctr_region_begin("around");
	child = fork();
	/* An instruction that faults, to copy a page, is counted again. */
	twenty("faults");
	twenty("both");
	pctr_region_end("around");
	if (child)
		return join(child);
	twenty("child");
	_exit(0);
}

static void reuse_a_buffer(int names)
{
	char name[16];

	for (int i = 0; i < names; i++) {
		snprintf(name, sizeof(name), "name%d", i);
		twenty(name);
	}
}

static void sleep_once(void)
{
	for (int call = 0; call < 50; call++) {
		pctr_region_begin("sleeps");
		if (call == 7)
			sleep_ms(2);
		pctr_region_end("sleeps");
	}
}

/* Prints the user instructions of a pair of calls, less the loop's two. */
static void meter_a_pair(void)
{
	uint64_t start;

	twenty("pair");
	start = meter(METER_USER_INSTRUCTIONS);
	for (int left = 1000; left; left--) {
		pctr_region_begin("pair");
		pctr_region_end("pair");
	}
	printf("%d\n",
	       (int)((meter(METER_USER_INSTRUCTIONS) - start) / 1000) - 2);
}

int main(int argc, char **argv)
{
	const char *name = argv[1];

	CHECK(argc > 1);
	if (!strcmp(name, "threads") || !strcmp(name, "silent-threads"))
		run_threads(*name == 's');
	else if (!strcmp(name, "once"))
		nest(name);
	else if (!strcmp(name, "fork"))
		run_fork();
	else if (!strcmp(name, "names"))
		reuse_a_buffer(atoi(argv[2]));
	else if (!strcmp(name, "sleep"))
		sleep_once();
	else if (!strcmp(name, "cost"))
		meter_a_pair();
	else if (!strcmp(name, "null"))
		twenty(NULL);
	/* Otherwise each argument is +NAME to begin, or -NAME to end. */
	for (; *++argv && strchr("+-", **argv);)
		(**argv == '+' ? pctr_region_begin :
				 pctr_region_end)(*argv + 1);
	return 0;
}
