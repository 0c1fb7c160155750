// SPDX-License-Identifier: GPL-2.0
/* Whose tasks a member of the group may count, and how much they may take. */
#include <linux/capability.h>
#include <linux/landlock.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "lib/harness.h"
#include "lib/sets.h"

#define MEMLOCK_KB 8192
#define RING_KB (512 + 4)

/* A child that has run @prepare, and then waits. */
static pid_t start_child(void (*prepare)(void))
{
	int ready[2];
	pid_t child;

	CHECK(!pipe(ready));
	child = fork();
	if (!child) {
		if (prepare)
			prepare();
		close(ready[1]);
		for (;;)
			pause();
	}
	close(ready[1]);
	CHECK(!read(ready[0], &(char){ 0 }, 1));
	close(ready[0]);
	return child;
}

static int try_attach(pid_t pid)
{
	return try_open_on("instructions:u", pid, TREE, NULL);
}

static void fill_memory_with_rings(void)
{
	uint64_t limit =
		MEMLOCK_KB +
		cpu_count() *
			get_number("/proc/sys/kernel/perf_event_mlock_kb");
	const char *spec = "cpu-clock/period=1000000/u";
	struct pctr_set *last = NULL;
	pid_t child;

	CHECK(!setrlimit(RLIMIT_MEMLOCK,
			 &(struct rlimit){ MEMLOCK_KB * 1024,
					   MEMLOCK_KB * 1024 }));
	for (uint64_t sets = limit / (RING_KB * cpu_count()); sets; sets--)
		last = open_on(spec, PCTR_THIS_THREAD, 0, NULL);
	EQUAL(try_open_on(spec, PCTR_THIS_THREAD, 0, NULL), -EDQUOT);
	CONTAINS(pctr_error(), "ulimit -l");
	/* The limit is the user's, so a new process gains nothing. */
	child = fork();
	if (!child)
		exit(try_open_on(spec, PCTR_THIS_THREAD, 0, NULL) != -EDQUOT);
	join(child);
	pctr_close(last);
	EQUAL(try_open_on(spec, PCTR_THIS_THREAD, 0, NULL), 0);
}

TEST(rings_are_charged_as_locked_memory, AUTO | EMULATED)
{
	as_member(fill_memory_with_rings);
}

static void open_too_many(void)
{
	pid_t task = 0;

	for (int sets = 0; sets < 1024; sets++) {
		if (sets % 64 == 0 && task) {
			EQUAL(try_attach(task), -EDQUOT);
			CONTAINS(pctr_error(), "at most 64 sets");
		}
		task = sets % 64 ? task : start_child(NULL);
		open_on("instructions:u", task, TREE, NULL);
	}
	EQUAL(try_attach(start_child(NULL)), -EDQUOT);
	CONTAINS(pctr_error(), "at most 1024 sets");
}

TEST(sets_are_limited_for_each_task_and_user, BOTH | EMULATED)
{
	CHECK(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 4096, 4096 }));
	PUT("all/ctr0/config", "0xc0,usr");
	as_member(open_too_many);
}

/* The fewest instructions that a sleep has taken, with @sets more sets on this thread. */
static uint64_t cost_of_a_switch(int sets)
{
	uint64_t least = UINT64_MAX;

	while (sets--)
		OK(pctr_start(open_on("instructions:u", PCTR_THIS_THREAD,
				      PCTR_OPEN_INHERIT, NULL)));
	for (int round = 0; round < 20; round++) {
		uint64_t cost = meter(METER_INSTRUCTIONS);

		sleep_ms(1);
		cost = meter(METER_INSTRUCTIONS) - cost;
		least = cost < least ? cost : least;
	}
	return least;
}

TEST(a_switch_costs_in_proportion_to_its_sets, BOTH | EMULATED)
{
	uint64_t some;

	PUT("all/ctr0/config", "0xc0,usr");
	some = cost_of_a_switch(200);
	BETWEEN(cost_of_a_switch(600), some, 5 * some);
}

static void *exit_at_once(void *unused)
{
	return NULL;
}

static void *churn(void *unused)
{
	for (pthread_t thread;;)
		if (!pthread_create(&thread, NULL, exit_at_once, NULL))
			pthread_join(thread, NULL);
	return NULL;
}

static void attach_to_own_processes(void)
{
	pthread_t thread;
	pid_t child = fork();

	if (!child) {
		unpin();
		for (int i = 0; i < 2; i++)
			CHECK(!pthread_create(&thread, NULL, churn, NULL));
		syscall(SYS_exit, 0);
	}
	while (!strstr(get(text("/proc/%d/status", child)), "zombie"))
		sleep_ms(1);
	for (int round = 0; round < 30; round++)
		OK(try_attach(child));
}

TEST(threads_that_have_exited_are_no_obstacle, BOTH | EMULATED)
{
	as_member(attach_to_own_processes);
}

static void stop_being_dumpable(void)
{
	prctl(PR_SET_DUMPABLE, 0);
}

static void keep_a_capability(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2] = {
		{ .permitted = 1 << CAP_NET_RAW }
	};

	prctl(PR_SET_KEEPCAPS, 1);
	become(NOBODY, NOBODY);
	CHECK(!syscall(SYS_capset, &header, sets));
	prctl(PR_SET_DUMPABLE, 1);
}

static pid_t more_capable;

static void meet_ptraces_rules(void)
{
	struct landlock_ruleset_attr rules = { LANDLOCK_ACCESS_FS_MAKE_FIFO };
	pid_t plain = start_child(NULL), child;
	long ruleset;

	OK(try_attach(plain));
	EQUAL(try_attach(start_child(stop_being_dumpable)), -EPERM);
	EQUAL(try_attach(more_capable), -EPERM);
	EQUAL(try_attach(2), -EPERM);

	/* Capabilities in a namespace of one's own are worth nothing outside. */
	child = fork();
	if (!child) {
		CHECK(!unshare(CLONE_NEWUSER));
		EQUAL(try_attach(plain), -EPERM);
		EQUAL(try_open_on("instructions:k", PCTR_THIS_THREAD, 0, NULL),
		      -EPERM);
		EQUAL(try_open_on("instructions:u", PCTR_ON_CPUS, 0, NULL),
		      -EPERM);
		exit(0);
	}
	join(child);

	/* From Linux 5.13, Landlock lets a sandbox trace only what is inside it. */
	if (kernel_is("5.10"))
		return;
	ruleset =
		syscall(SYS_landlock_create_ruleset, &rules, sizeof(rules), 0);
	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK(!syscall(SYS_landlock_restrict_self, ruleset, 0));
	EQUAL(try_attach(plain), -EPERM);
	OK(try_attach(start_child(NULL)));
}

TEST(the_rules_are_those_of_ptrace, BOTH | EMULATED)
{
	more_capable = start_child(keep_a_capability);
	as_member(meet_ptraces_rules);
}
