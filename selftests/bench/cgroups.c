// SPDX-License-Identifier: GPL-2.0
/* Counting each of many cgroups. */
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "bench.h"

#define MANY 1000

static const char *cgroup_name(int index)
{
	return text("/%d", index);
}

/* Returns the leader of a group of FOUR_EVENTS. */
static int perf_on_cgroup(int index, int cpu)
{
	int cgroup = open(text(CGROUPS "%s", cgroup_name(index)), O_RDONLY);
	int leader = -1;

	for (int i = 0; i < 4; i++) {
		struct perf_event_attr attr = perf_event_at(i);
		int fd = (int)syscall(SYS_perf_event_open, &attr, cgroup, cpu,
				      leader, PERF_FLAG_PID_CGROUP);

		CHECK(fd >= 0);
		leader = i ? leader : fd;
	}
	close(cgroup);
	return leader;
}

static struct cost switch_between_two(void)
{
	pid_t echo = start_echo();
	struct cost cost;

	move_to_cgroup(echo, cgroup_name(0));
	move_to_cgroup(0, cgroup_name(1));
	cost = round_trip();
	kill(echo, SIGKILL);
	waitpid(echo, NULL, 0);
	return cost;
}

struct costs {
	struct cost switches, read;
};

static struct costs of_nobody(int count)
{
	return (struct costs){ switch_between_two() };
}

static struct costs of_pctr(int count)
{
	static char buffer[MANY * 512];
	struct pctr_shares list = { (uintptr_t)buffer };
	int device = open("/dev/pctr", O_RDONLY);

	count_everywhere(FOUR_EVENTS);
	for (int i = 0; i < count; i++)
		PUT("new_scope",
		    text("%d cgroup=" OUR_CGROUP "%s", i, cgroup_name(i)));
	return (struct costs){
		switch_between_two(),
		COST(1, (list.size = sizeof(buffer),
			 ({ CHECK(!ioctl(device, PCTR_IOC_SHARES, &list)); })))
	};
}

static void read_all(const int *leaders, int count)
{
	uint64_t values[8];

	for (int i = 0; i < count; i++)
		CHECK(read(leaders[i], values, sizeof(values)) > 0);
}

static struct costs of_perf(int count)
{
	int cpus = cpu_count(), *leaders = calloc(count * cpus, sizeof(int));

	CHECK(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 1 << 20, 1 << 20 }));
	for (int i = 0; i < count * cpus; i++)
		leaders[i] = perf_on_cgroup(i / cpus, i % cpus);
	return (struct costs){ switch_between_two(),
			       COST(1, read_all(leaders, count * cpus)) };
}

static struct costs in_child(struct costs (*measure)(int count), int count)
{
	struct costs costs;
	int result[2];
	pid_t child;

	CHECK(!pipe(result));
	child = fork();
	if (!child) {
		costs = measure(count);
		_exit(write(result[1], &costs, sizeof(costs)) < 0);
	}
	join(child);
	EQUAL(read(result[0], &costs, sizeof(costs)), sizeof(costs));
	close(result[0]);
	close(result[1]);
	settle();
	return costs;
}

void bench_cgroups(void)
{
	static const int counts[] = { 2, MANY };
	struct cost bare;

	/* Until some controller is on, perf does not tell cgroups apart. */
	PUT("/sys/fs/cgroup/cgroup.subtree_control", "+pids");
	for (int i = 0; i < MANY; i++)
		make_cgroup(cgroup_name(i));
	bare = in_child(of_nobody, 0).switches;
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		struct costs ours = in_child(of_pctr, counts[i]),
			     perfs = in_child(of_perf, counts[i]);

		report(text("Switches between two of %d counted cgroups",
			    counts[i]),
		       scaled_difference(ours.switches, bare, 1),
		       scaled_difference(perfs.switches, bare, 1), NOTHING);
		report(text("Read %d cgroups", counts[i]), ours.read,
		       perfs.read, NOTHING);
	}
	remove_cgroups();
}
