// SPDX-License-Identifier: GPL-2.0
/* Reading every CPU at once. */
#include <sys/ioctl.h>

#include "bench.h"

/* A CPU that was just busy still ticks, and is cheaper to wake than one at rest. */
#define AT_REST(repeats, code) (sleep_ms(500), COST(repeats, code))

static struct cost read_perf_everywhere(int events)
{
	int count = cpu_count();
	struct perf_events perf[count];
	struct cost cost;

	for (int cpu = 0; cpu < count; cpu++)
		perf[cpu] = open_perf(events, -1, cpu, 0);
	cost = AT_REST(20, for (int cpu = 0; cpu < count; cpu++)
				   read_perf(&perf[cpu]));
	for (int cpu = 0; cpu < count; cpu++)
		close_perf(&perf[cpu]);
	return cost;
}

static struct cost snapshot_with(struct pctr_set *set, unsigned int room)
{
	struct pctr_state *states = calloc(room + 1, sizeof(*states));
	struct pctr_states list = { (uintptr_t)states, room };
	struct cost cost;

	OK(pctr_start(set));
	cost = AT_REST(20,
		       CHECK(!ioctl(pctr_fd(set), PCTR_IOC_SNAPSHOT, &list)));
	EQUAL(list.count, room);
	pctr_close(set);
	free(states);
	return cost;
}

void bench_all_cpus(void)
{
	struct pctr_set *set = open_on(FOUR_EVENTS, PCTR_ON_CPUS, 0, NULL);
	const char *cpus = strdup(
		text("%d CPU%s", cpu_count(), cpu_count() > 1 ? "s" : ""));
	struct cost sum, each;
	uint64_t values[4];

	OK(pctr_start(set));
	sum = AT_REST(20, OK(pctr_totals(set, values)));
	pctr_close(set);
	each = snapshot_with(open_on(all_events(), PCTR_ON_CPUS, 0, NULL),
			     all_counters() * cpu_count());
	settle();

	report(text("Sum 4 over %s", cpus), sum, read_perf_everywhere(4),
	       NOTHING);
	report(text("Snapshot every counter of %s", cpus), each,
	       read_perf_everywhere(all_counters()), NOTHING);
}
