// SPDX-License-Identifier: GPL-2.0
/* A scope has the share of all/ that its cgroup or its process ran up. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/harness.h"
#include "lib/sets.h"

#define INSTRUCTIONS "instructions,usr"

static uint64_t share_of(const char *scope)
{
	return get_number(text("scopes/%s/ctr0/value", scope));
}

/* A cgroup, and a scope with the last part of its path as the name. */
static void make_scope(const char *path)
{
	make_cgroup(path);
	PUT("new_scope",
	    text("%s cgroup=" OUR_CGROUP "%s", strrchr(path, '/') + 1, path));
}

static int perf_on_cgroup(const char *path, int cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config = PERF_COUNT_HW_INSTRUCTIONS,
					.exclude_kernel = 1 };
	int cgroup = open(text(CGROUPS "%s", path), O_RDONLY);
	int perf = (int)syscall(SYS_perf_event_open, &attr, cgroup, cpu, -1,
				PERF_FLAG_PID_CGROUP);

	CHECK(perf >= 0);
	return perf;
}

TEST(nested_cgroups_add_up_beside_busy_neighbours, BOTH)
{
	int perf[2] = {};
	pid_t children[4];

	make_scope("/a");
	make_scope("/a/b");
	make_scope("/a/b/c");
	make_scope("/a/d");
	make_cgroup("/a/b/unwatched");
	PUT("new_scope", "root cgroup=/");
	PUT("all/ctr0/config", INSTRUCTIONS);
	if (!under_direct()) {
		/* Until some controller is on, perf does not tell cgroups apart. */
		PUT("/sys/fs/cgroup/cgroup.subtree_control", "+pids");
		for (int cpu = 0; cpu < 2; cpu++)
			perf[cpu] = perf_on_cgroup("/a/b", cpu);
	}
	keep_busy(0);
	keep_busy(1);
	children[0] = spin_in("/a", 0, LOOP / 4);
	children[1] = spin_in("/a/b/unwatched", 1, LOOP / 2);
	children[2] = spin_in("/a/b/c", 0, LOOP / 4);
	children[3] = spin_in("/a/d", 1, LOOP / 2);
	for (int i = 0; i < 4; i++) {
		uint64_t siblings = share_of("b") + share_of("d");

		CHECK(siblings <= share_of("a"));
		join(children[i]);
	}
	NEAR(share_of("c"), LOOP / 4);
	NEAR(share_of("b"), 3 * LOOP / 4);
	NEAR(share_of("d"), LOOP / 2);
	NEAR(share_of("a"), 3 * LOOP / 2);
	if (!under_direct())
		NEAR(share_of("b"), perf_value(perf[0]) + perf_value(perf[1]));

	PUT("all/ctr0/enable", "0");
	SAME_TEXT(get("scopes/root/ctr0/state"), "paused");
	EQUAL(share_of("root"), get_number("all/ctr0/value"));
}

static struct {
	atomic_int asked, done;
} * steps;

/* Spins once each time that it is asked, and never sleeps. */
static void *spin_when_asked(void *unused)
{
	pin(1);

	for (int step = 1;; step++) {
		steps->done = step;
		while (steps->asked < step)
			;
		spin(LOOP / 4);
	}
	return NULL;
}

static void take_step(int step)
{
	steps->asked = step;
	while (steps->done <= step)
		sleep_ms(5);
}

TEST(a_thread_that_moves_as_it_runs_pays_each_cgroup, BOTH)
{
	uint64_t both;
	pid_t child;

	steps = mmap(NULL, sizeof(*steps), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	make_scope("/both");
	make_scope("/both/a");
	make_scope("/both/b");
	PUT("all/ctr0/config", INSTRUCTIONS);
	child = fork();
	if (!child) {
		pthread_t thread;

		CHECK(!pthread_create(&thread, NULL, spin_when_asked, NULL));
		pause();
	}
	take_step(0);
	move_to_cgroup(child, "/both/a");
	take_step(1);
	move_to_cgroup(child, "/both/b");
	take_step(2);
	move_to_cgroup(child, "/");
	both = share_of("both");
	take_step(3);
	CHECK(share_of("a") >= LOOP / 4 && share_of("b") >= LOOP / 4);
	EQUAL(share_of("a") + share_of("b"), both);
}

TEST(a_removed_cgroup_keeps_its_total_and_so_does_its_parent, BOTH)
{
	PUT("all/ctr0/config", INSTRUCTIONS);
	make_scope("/a");
	make_scope("/a/b");
	join(spin_in("/a/b", 1, LOOP / 2));
	SAME_TEXT(get("scopes/b/state"), "running");
	CHECK(!rmdir(CGROUPS "/a/b"));
	SAME_TEXT(get("scopes/b/state"), "ended");

	/* The same path is now another cgroup. */
	make_cgroup("/a/b");
	join(spin_in("/a/b", 0, LOOP / 2));
	NEAR(share_of("b"), LOOP / 2);
	PUT("delete_scope", "b");
	EQUAL(read_error("scopes/b/target"), ENOENT);
	NEAR(share_of("a"), LOOP);
}

static void wait_for(const char *file, int error)
{
	for (int tries = 0; read_error(file) != error; tries++) {
		CHECK(tries < 2000);
		sleep_ms(10);
	}
}

TEST(those_within_a_depth_come_and_go_by_themselves, BOTH)
{
	PUT("all/ctr0/config", INSTRUCTIONS);
	make_scope("/early");
	PUT("new_scope", "top cgroup=" OUR_CGROUP " Depth = 2");
	SAME_TEXT(get("scopes/top/target"), "cgroup=" OUR_CGROUP " depth=2");
	SAME_TEXT(get("scopes/top:early/target"),
		  "cgroup=" OUR_CGROUP "/early");
	make_cgroup("/a");
	make_cgroup("/a/b");
	make_cgroup("/a/b/c");
	wait_for("scopes/top:a:b/target", 0);
	join(spin_in("/a/b/c", 1, LOOP / 2));
	NEAR(share_of("top:a:b"), LOOP / 2);
	EQUAL(read_error("scopes/top:a:b:c/target"), ENOENT);
	REFUSED("delete_scope", "top:a", EBUSY, "with top");

	/* Its name would be that of /a/b. */
	struct stat twin;

	make_cgroup("/a:b");
	CHECK(!stat(CGROUPS "/a:b", &twin));
	wait_for(text("scopes/top:#%llu/target",
		      (unsigned long long)twin.st_ino),
		 0);

	CHECK(!rmdir(CGROUPS "/a/b/c") && !rmdir(CGROUPS "/a/b"));
	wait_for("scopes/top:a:b/target", ENOENT);
	NEAR(share_of("top:a"), LOOP / 2);
	NEAR(share_of("top"), LOOP / 2);
	PUT("delete_scope", "top");
	EQUAL(read_error("scopes/top:a/target"), ENOENT);
	EQUAL(read_error("scopes/early/target"), 0);
}

TEST(a_scope_starts_again_when_its_counter_does, BOTH)
{
	static const struct {
		const char *file, *content;
		int quarters;
	} writes[] = {
		{ "period", "9000000", 1 }, { "period", "0", 2 },
		{ "enable", "0", 2 },	    { "enable", "1", 3 },
		{ "value", "0", 1 },	    { "enable", "0", 1 },
		{ "event", "0xc0", 1 },	    { "event", "instructions", 1 },
	};

	PUT("all/ctr0/config", INSTRUCTIONS);
	make_cgroup("/a");
	move_to_cgroup(0, "/a");
	/* It counts from its creation. */
	spin(LOOP / 4);
	make_scope("/a");
	for (size_t i = 0; i < ARRAY_SIZE(writes); i++) {
		PUT(text("all/ctr0/%s", writes[i].file), writes[i].content);
		spin(LOOP / 4);
		WITHIN(share_of("a"), writes[i].quarters * (LOOP / 4),
		       LOOP / 2000);
	}
	PUT("cpu1/ctr0/event", "cycles");
	EQUAL(read_error("scopes/a/ctr0/value"), EIO);
	CONTAINS(get("last_error"), "different settings");
	PUT("all/ctr0/event", "off");
	EQUAL(read_error("scopes/a/ctr0/value"), ENODATA);
	SAME_TEXT(get("scopes/a/ctr0/state"), "off");
}

TEST(scopes_outlive_hotplug, BOTH)
{
	PUT("new_scope", "gone cgroup=/");
	PUT("all/ctr0/config", INSTRUCTIONS);
	set_online(1, false);
	PUT("delete_scope", "gone");
	make_scope("/a");
	for (int round = 1; round <= 2; round++) {
		set_online(1, true);
		join(spin_in("/a", 1, LOOP / 2));
		set_online(1, false);
		NEAR(share_of("a"), round * (LOOP / 2));
	}
	PUT("all/ctr0/value", "0");
	EQUAL(share_of("a"), 0);
}

static void *spin_a_half(void *gate)
{
	char go;

	CHECK(read(*(int *)gate, &go, 1) == 1);
	spin(LOOP / 2);
	return NULL;
}

TEST(a_process_counts_with_its_threads_and_later_children, BOTH)
{
	int gate[2], ready[2];
	pid_t child;
	char go;

	PUT("all/ctr0/config", INSTRUCTIONS);
	make_cgroup("/");
	CHECK(!pipe(gate) && !pipe(ready));
	child = fork();
	if (!child) {
		pthread_t thread;

		unpin();
		spin(LOOP / 4);
		CHECK(!pthread_create(&thread, NULL, spin_a_half, gate));
		CHECK(write(ready[1], "", 1) == 1);
		spin_a_half(gate);
		pthread_join(thread, NULL);
		join(spin_in("/", 1, LOOP / 2));
		_exit(0);
	}
	keep_busy(0);
	keep_busy(1);
	CHECK(read(ready[0], &go, 1) == 1);
	PUT("new_scope", text("db pid=%d", child));
	PUT("new_scope", text("twin pid=%d", child));
	SAME_TEXT(get("scopes/db/target"), text("pid=%d", child));
	SAME_TEXT(get("scopes/db/state"), "running");
	CHECK(write(gate[1], "go", 2) == 2);
	join(child);
	NEAR(share_of("db"), 3 * LOOP / 2);
	NEAR(share_of("twin"), 3 * LOOP / 2);
	SAME_TEXT(get("scopes/db/state"), "ended");
}

TEST(a_target_may_be_typed_in_several_ways, AUTO)
{
	static const char *const lines[] = {
		"web cgroup=/pctr-tests/a b\n",
		"  web\tcgroup = pctr-tests/a b \r\n",
		"web CGROUP=/sys/fs/cgroup/pctr-tests/a b",
		"\xef\xbb\xbfweb  cgroup=//pctr-tests/a b"
	};

	make_cgroup("/a b");
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		PUT("new_scope", lines[i]);
		SAME_TEXT(get("scopes/web/target"), "cgroup=/pctr-tests/a b");
		PUT("delete_scope", " web\n");
	}
	make_cgroup("/\033[2J");
	PUT("new_scope", "odd cgroup=/pctr-tests/\033[2J");
	SAME_TEXT(get("scopes/odd/target"), "cgroup=/pctr-tests/\\x1b[2J");
}

TEST(bad_scopes_are_refused_with_the_reason, AUTO)
{
	static const struct {
		const char *line;
		int error;
		const char *reason;
	} bad[] = {
		{ "\n", EINVAL, "NAME cgroup=PATH" },
		{ "x", EINVAL, "NAME cgroup=PATH" },
		{ "cgroup=/ x", EINVAL, "NAME cgroup=PATH" },
		{ "x cgroup=", EINVAL, "NAME cgroup=PATH" },
		{ "x uid=0", EINVAL, "NAME cgroup=PATH" },
		{ ".. cgroup=/", EINVAL, "a name is" },
		{ "x/y cgroup=/", EINVAL, "a name is" },
		{ "a cgroup=/", EEXIST, "name a is taken" },
		{ "uevent cgroup=/", EINVAL, "for itself" },
		{ "a cgroup=/pctr-tests/a", EALREADY, "already" },
		{ "x cgroup=/ depth=33", ERANGE, "limit of 32" },
		{ "x:y cgroup=/", EINVAL, "a name is" },

		{ "x cgroup=/absent", ENOENT, "v1" },
		{ "x cgroup=/pctr-tests/a/cgroup.procs", ENOTDIR,
		  "no such cgroup" },
		{ "x pid=0", ESRCH, "no process 0" },
		{ "x pid=4194305", ESRCH, "no process" },
		{ "x pid=1 pid=2", EINVAL, "not a number" },
	};

	make_scope("/a");
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		REFUSED("new_scope", bad[i].line, bad[i].error, bad[i].reason);
		EQUAL(read_error("scopes/x/target"), ENOENT);
	}
	REFUSED("new_scope", text("%064d cgroup=/", 0), EINVAL, "a name is");
	REFUSED("delete_scope", "uevent", ENOENT, "no scope");
	SAME_TEXT(get("scopes/a/target"), "cgroup=/pctr-tests/a");

	PUT("all/ctr0/config", INSTRUCTIONS);
	become(NOBODY, NOBODY);
	EQUAL(read_error("scopes/a/ctr0/value"), EACCES);
	EQUAL(put("new_scope", "x cgroup=/"), EACCES);
	EQUAL(put("delete_scope", "a"), EACCES);
}

TEST_IF(the_limit_on_scopes_holds, AUTO, getenv("PCTR_MANY_SCOPES"))
{
	PUT("all/ctr0/config", INSTRUCTIONS);
	PUT("new_scope", "spare cgroup=/");
	for (int i = 0; i < 4094; i++)
		make_cgroup(text("/%d", i));
	PUT("new_scope", "top cgroup=" OUR_CGROUP " depth=1");
	REFUSED("new_scope", "root cgroup=/", ENOSPC, "4096");
	join(spin_in("/4093", 1, LOOP / 2));
	NEAR(share_of("top:4093"), LOOP / 2);
	EQUAL(share_of("top:0"), 0);
	make_cgroup("/more");
	while (strcmp(get("scopes/top/state"), "full") != 0)
		sleep_ms(10);
	PUT("delete_scope", "spare");
	wait_for("scopes/top:more/target", 0);
	make_cgroup("/last");
	CHECK(!rmdir(CGROUPS "/0"));
	wait_for("scopes/top:last/target", 0);
	unload_module();
}

TEST(events_have_portable_names, BOTH)
{
	PUT("all/ctr0/event", "Instructions\n");
	SAME_TEXT(get("all/ctr0/event"), "0xc0");
	PUT("all/ctr1/config", "branches,usr");
	SAME_TEXT(get("all/ctr1/config"),
		  text("event=%#x,usr", branches_event()));
	spin(LOOP);
	NEAR(get_number("all/ctr1/value"), LOOP / 4);

	/* A name replaces the unit mask too, and keeps the flags. */
	PUT("all/ctr1/config", "off,umask=1,usr");
	PUT("all/ctr1/event", "instructions");
	SAME_TEXT(get("all/ctr1/config"), "event=0xc0,usr");
	REFUSED("all/ctr1/event", "instrutions", EINVAL, "portable name");
	REFUSED("all/ctr1/config", "event=cycles,umask=1", EINVAL, "umask");
	REFUSED("all/ctr1/config", "cycles,branches", EINVAL, "twice");
	SAME_TEXT(get("all/ctr1/config"), "event=0xc0,usr");
}
