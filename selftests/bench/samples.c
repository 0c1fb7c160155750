// SPDX-License-Identifier: GPL-2.0
/* What a sample costs, from the overflow to the return from its NMI. */
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "bench.h"

/* Perf would throttle deep stacks at a shorter period. */
#define PERIOD 75011
#define SAMPLES 500
#define PERF_PAGES 2048

__attribute__((noinline)) static void spin_below(int depth)
{
	if (depth)
		spin_below(depth - 1);
	else
		spin((uint64_t)PERIOD * SAMPLES);
	__asm__ volatile("");
}

static struct cost per_sample(int depth, int counters, struct cost bare)
{
	return scaled_difference(COST(1, spin_below(depth)), bare,
				 SAMPLES * counters);
}

/* Perf records the least that is of use: ip, tid and time. Nothing wakes. */
static struct cost perfs_sample(int depth, bool stack, int counters,
				struct cost bare)
{
	size_t size = (1 + PERF_PAGES) * 4096;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.config = 0xc0,
		.sample_period = PERIOD,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME |
			       (stack ? PERF_SAMPLE_CALLCHAIN : 0),
		.exclude_kernel = 1,
		.exclude_guest = 1,
		.disabled = 1,
		.watermark = 1,
		.wakeup_watermark = size
	};
	struct cost cost;
	void *maps[2];
	int fds[2];

	for (int i = 0; i < counters; i++) {
		fds[i] = perf_open(&attr, -1, 0, i ? fds[0] : -1);
		maps[i] = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
			       fds[i], 0);
		CHECK(maps[i] != MAP_FAILED);
		attr.disabled = 0;
	}
	CHECK(!ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0));
	cost = per_sample(depth, counters, bare);
	CHECK(((struct perf_event_mmap_page *)maps[0])->data_head >=
	      5 * 32 * (SAMPLES - 1));
	for (int i = 0; i < counters; i++) {
		munmap(maps[i], size);
		close(fds[i]);
	}
	return cost;
}

static void compare(const char *name, int depth, bool stack, int counters)
{
	struct cost bare = COST(1, spin_below(depth)), ours;
	const char *event =
		text("instructions/period=%d,stack=%d/u", PERIOD, stack);
	struct pctr_target target = {
		sizeof(target), PCTR_ON_CPUS, 0, "0", PERF_PAGES * 4, 0
	};
	struct pctr_set *set;

	OK(pctr_open_on(&set,
			events_of(counters == 1 ? event :
						  text("%s,%s", event, event)),
			&target));
	OK(pctr_start(set));
	ours = per_sample(depth, counters, bare);
	pctr_close(set);
	sleep_ms(300);
	report(name, ours, perfs_sample(depth, stack, counters, bare), NOTHING);
}

static struct cost drain(const char *file)
{
	static char buffer[1 << 16];
	int fd = open(file, O_RDONLY | O_NONBLOCK);
	struct cost best = { 1e30, 0 }, start;

	for (int round = 0; round < 3; round++) {
		spin_below(0);
		start = read_cost();
		while (read(fd, buffer, sizeof(buffer)) > 0)
			;
		best = quieter(best,
			       scaled_difference(read_cost(), start, SAMPLES));
	}
	close(fd);
	return best;
}

static int ignore(const struct pctr_record *record, void *count)
{
	++*(int *)count;
	return 0;
}

static void through_sysfs(void)
{
	struct cost bare = COST(1, spin_below(0)), sample, binary, lines;

	PUT("cpu0/ctr0/config", text("0xc0,usr,period=%d", PERIOD));
	sample = per_sample(0, 1, bare);
	EQUAL(stat_of("lost") + stat_of("throttled"), 0);
	WITHIN(stat_of("samples"), 5 * SAMPLES, 5);
	PUT("clear_samples", "1");
	binary = drain(DEBUGFS "cpu0/ring");
	lines = drain(DEBUGFS "samples_pipe");
	settle();
	report("One sample, to debugfs", sample,
	       perfs_sample(0, false, 1, bare), NOTHING);
	report("Reading it from `cpuN/ring`", binary, NOTHING, NOTHING);
	report("Reading it from `samples_pipe`", lines, NOTHING, NOTHING);
}

static void through_the_library(void)
{
	struct pctr_set *set = open_on(text("instructions/period=%d/u", PERIOD),
				       PCTR_THIS_THREAD, 0, NULL);
	struct cost start;
	int count = 0;

	OK(pctr_start(set));
	spin_below(0);
	start = read_cost();
	OK(pctr_drain(set, ignore, &count));
	report("Reading it with `pctr_drain`",
	       scaled_difference(read_cost(), start, count), NOTHING, NOTHING);
	pctr_close(set);
}

void bench_samples(void)
{
	through_sysfs();
	through_the_library();
	compare("One sample with a short stack", 0, true, 1);
	compare("One sample with 100 frames", 100, true, 1);
	compare("Each of two samples raised together", 0, false, 2);
}
