// SPDX-License-Identifier: GPL-2.0
/* Sets on cgroups. */
#include <sched.h>

#include "lib/harness.h"
#include "lib/sets.h"

#define PERIOD 200000

static int cgroup_fd(const char *path)
{
	return open(text(CGROUPS "%s", path), O_RDONLY);
}

static struct pctr_set *count_in(const char *path, const char *spec,
				 const char *cpus)
{
	struct pctr_set *set;
	int fd;

	make_cgroup(path);
	fd = cgroup_fd(path);
	set = open_on(spec, fd, PCTR_OPEN_CGROUP, cpus);
	close(fd);
	OK(pctr_start(set));
	return set;
}

TEST(sets_on_nested_cgroups_share_their_counters, BOTH)
{
	struct pctr_set *outer = count_in("/a", "instructions:u", NULL),
			*inner = count_in("/a/b", "instructions:u", NULL),
			*second_cpu = count_in("/a", "instructions:u", "1"),
			*others[20];
	uint64_t on_one;

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		others[i] = count_in(text("/%zu", i), "instructions:u", NULL);
	keep_busy(0);
	keep_busy(1);
	join(spin_in("/a", 0, LOOP / 4));
	join(spin_in("/a/b", 1, LOOP / 2));
	NEAR(total_of(outer), 3 * LOOP / 4);
	NEAR(total_of(inner), LOOP / 2);
	NEAR(total_of(second_cpu), LOOP / 2);
	OK(pctr_cpu_totals(outer, 0, &on_one));
	NEAR(on_one, LOOP / 4);
	EQUAL(pctr_cpu_totals(second_cpu, 0, &on_one), -EINVAL);
	EQUAL(total_of(others[19]), 0);

	/* It outlasts its cgroup, and a CPU's absence. */
	CHECK(!rmdir(CGROUPS "/a/b"));
	set_online(1, false);
	set_online(1, true);
	join(spin_in("/a", 1, LOOP / 4));
	NEAR(total_of(inner), LOOP / 2);
	NEAR(total_of(outer), LOOP);
}

TEST(a_set_counts_a_task_only_while_it_is_in_a_cgroup, BOTH)
{
	struct pctr_set *set = count_in("/a", "instructions:u", NULL);

	make_cgroup("/b");
	make_cgroup("/c");
	OK(pctr_attach(set, cgroup_fd("/b")));
	/* A real-time task gives up its CPU only to sleep. */
	CHECK(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	for (const char *name = "acbc"; *name; name++) {
		move_to_cgroup(0, text("/%c", *name));
		spin(LOOP / 4);
	}
	NEAR(total_of(set), LOOP / 2);
	OK(pctr_stop(set));
	move_to_cgroup(0, "/a");
	spin(LOOP / 4);
	NEAR(total_of(set), LOOP / 2);
}

TEST(turns_shorter_than_a_period_are_sampled, BOTH)
{
	struct pctr_set *set = count_in(
		"/a", text("branches:u,instructions/period=%d/u", PERIOD),
		NULL);
	struct tally tally = {};
	int there[2], back[2];
	char byte;

	CHECK(!pipe(there) && !pipe(back));
	tally.pid = fork();
	if (!tally.pid)
		move_to_cgroup(0, "/a");
	for (int turn = 0; turn < 2000; turn++) {
		spin(PERIOD / 10);
		CHECK(write(tally.pid ? there[1] : back[1], "", 1) == 1);
		CHECK(read(tally.pid ? back[0] : there[0], &byte, 1) == 1);
	}
	if (!tally.pid)
		_exit(0);
	join(tally.pid);
	OK(pctr_drain(set, count_record, &tally));
	WITHIN(tally.samples + tally.lost, 200, 5);
}

static void open_as_member(void)
{
	EQUAL(try_open_on("instructions:u", cgroup_fd("/"), PCTR_OPEN_CGROUP,
			  NULL),
	      -EPERM);
}

TEST(only_root_counts_a_cgroup_and_only_a_real_one, AUTO)
{
	make_cgroup("/");
	as_member(open_as_member);
	CHECK(try_open_on("instructions", open("/tmp", O_RDONLY),
			  PCTR_OPEN_CGROUP, NULL));
	CONTAINS(pctr_error(), "no such cgroup v2");
	EQUAL(try_open_on("instructions", -1, PCTR_OPEN_CGROUP, NULL), -EBADF);
	EQUAL(try_open_on("instructions", cgroup_fd("/"),
			  PCTR_OPEN_CGROUP | TREE, NULL),
	      -EINVAL);
	EQUAL(try_open_on("page-faults", cgroup_fd("/"), PCTR_OPEN_CGROUP,
			  NULL),
	      -EOPNOTSUPP);
	SAME_TEXT(get("cpu0/driver"), "idle");
}
