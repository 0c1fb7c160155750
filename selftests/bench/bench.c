// SPDX-License-Identifier: GPL-2.0
/* usage: bench [samples | reads | switches | cpus | commands]... */
#include <x86intrin.h>

#include "bench.h"

const char *driver;

static bool emulated;

struct cost read_cost(void)
{
	if (!emulated)
		return (struct cost){ (double)__rdtsc(), 0 };
	return (struct cost){ (double)meter(METER_MACHINE_INSTRUCTIONS),
			      (double)meter(METER_MACHINE_PMU_OPERATIONS) };
}

struct cost scaled_difference(struct cost more, struct cost less,
			      double divisor)
{
	return (struct cost){ (more.work - less.work) / divisor,
			      (more.operations - less.operations) / divisor };
}

struct cost quieter(struct cost a, struct cost b)
{
	return a.work < b.work ? a : b;
}

void report(const char *name, struct cost ours, struct cost perfs,
	    struct cost floor)
{
	printf("row\t%s\t%s\t%.0f\t%.1f\t%.0f\t%.1f\t%.0f\n", driver, name,
	       ours.work, ours.operations, perfs.work, perfs.operations,
	       floor.work);
}

void settle(void)
{
	reset_module();
	PUT(PARAMETERS "driver", driver);
	/* As on a stock machine, unless the direct driver forbids it. */
	set_watchdog(is_shared());
	/* Perf keeps its hook in the scheduler for a second after its last event. */
	sleep_ms(1500);
}

static const struct event {
	const char *name;
	uint64_t perfs;
} known[] = { { "instructions", PERF_COUNT_HW_INSTRUCTIONS },
	      { "cycles", PERF_COUNT_HW_CPU_CYCLES },
	      { "branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	      { "branch-misses", PERF_COUNT_HW_BRANCH_MISSES },
	      { "ref-cycles", PERF_COUNT_HW_REF_CPU_CYCLES } };

static bool fixed_counters;

/* Branches fill whatever counters the others leave. */
static const struct event *event_at(int index)
{
	return &known[index < 4 + fixed_counters ? index : 2];
}

int all_counters(void)
{
	return (int)get_number("cpu0/counters") + 3 * fixed_counters -
	       has_watchdog();
}

const char *all_events(void)
{
	const char *list = FOUR_EVENTS;

	for (int i = 4; i < all_counters(); i++)
		list = text("%s,%s:u", list, event_at(i)->name);
	return list;
}

struct perf_event_attr perf_event_at(int index)
{
	return (struct perf_event_attr){ .size = sizeof(struct perf_event_attr),
					 .type = PERF_TYPE_HARDWARE,
					 .config = event_at(index)->perfs,
					 .exclude_kernel = 1,
					 .exclude_guest = 1,
					 .read_format = PERF_FORMAT_GROUP };
}

int open_perf_event(int index, pid_t pid, int cpu, int group, bool inherit)
{
	struct perf_event_attr attr = perf_event_at(index);
	int fd;

	attr.inherit = inherit;
	fd = perf_open(&attr, pid, cpu, group);
	CHECK(fd >= 0);
	return fd;
}

struct perf_events open_perf(int count, pid_t pid, int cpu, unsigned int how)
{
	struct perf_events events = { .count = count };

	for (int i = 0; i < count; i++)
		events.fd[i] = open_perf_event(
			i, pid, cpu,
			i && !(how & UNGROUPED) ? events.fd[0] : -1,
			how & INHERITED);
	return events;
}

void read_perf(const struct perf_events *events)
{
	uint64_t values[1 + PCTR_MAX_EVENTS];

	CHECK(read(events->fd[0], values, sizeof(values)) > 0);
}

void count_everywhere(const char *spec)
{
	EQUAL(system(text("pctr set %s", spec)), 0);
}

void close_perf(struct perf_events *events)
{
	while (events->count)
		close(events->fd[--events->count]);
}

int main(int argc, char **argv)
{
	static const char *const drivers[] = { "shared", "direct" };
	static const struct {
		const char *name;
		void (*run)(void);
	} parts[] = {
		{ "samples", bench_samples },	{ "reads", bench_reads },
		{ "switches", bench_switches }, { "cgroups", bench_cgroups },
		{ "cpus", bench_all_cpus },	{ "commands", bench_commands }
	};
	bool watchdog = has_watchdog();

	setlinebuf(stdout);
	emulated = is_emulated();
	pin(0);
	/* The kernel's default, which the test machine turns off. */
	if (emulated)
		PUT("/proc/sys/kernel/perf_cpu_time_max_percent", "25");

	for (size_t d = 0; d < ARRAY_SIZE(drivers); d++) {
		driver = drivers[d];
		for (size_t p = 0; p < ARRAY_SIZE(parts); p++) {
			bool wanted = argc == 1;

			for (int i = 1; i < argc; i++)
				wanted |= !strcmp(argv[i], parts[p].name);
			if (!wanted)
				continue;
			settle();
			fixed_counters = has_fixed_counters();
			parts[p].run();
		}
	}
	reset_module();
	set_watchdog(watchdog);
	return 0;
}
