/* SPDX-License-Identifier: GPL-2.0 */
/* pctr beside perf, doing the same work in the same boot. */
#ifndef BENCH_H
#define BENCH_H

#include "../lib/module.h"
#include "../lib/sets.h"

#define FOUR_EVENTS "instructions:u,cycles:u,branches:u,branch-misses:u"

/* On the test machine, from the meter. Elsewhere TSC cycles, and no operations. */
struct cost {
	double work, operations;
};

extern const char *driver;

static inline bool is_shared(void)
{
	return !strcmp(driver, "shared");
}

struct cost read_cost(void);
struct cost scaled_difference(struct cost more, struct cost less,
			      double divisor);
struct cost quieter(struct cost a, struct cost b);

/* What one run of @code costs: the quietest of five rounds, less the loop's own. */
#define COST(repeats, code)                                                    \
	({                                                                     \
		struct cost best_ = { 1e30, 0 }, start_;                       \
                                                                               \
		for (int round_ = 0; round_ < 5; round_++) {                   \
			start_ = read_cost();                                  \
			for (int i_ = (repeats); i_; i_--) {                   \
				code;                                          \
				__asm__ volatile("" ::: "memory");             \
			}                                                      \
			best_ = quieter(best_,                                 \
					scaled_difference(read_cost(), start_, \
							  repeats));           \
		}                                                              \
		best_.work -= is_emulated() ? 2 : 0;                           \
		best_;                                                         \
	})

#define NOTHING ((struct cost){ 0, 0 })

/* Prints a row. Perf's cost and the floor may be NOTHING. */
void report(const char *name, struct cost ours, struct cost perfs,
	    struct cost floor);
/* Turns everything off, and lets what was put off until later happen. */
void settle(void);

/* FOUR_EVENTS, and as many more as there are counters. */
int all_counters(void);
const char *all_events(void);

/* Perf's events for the first @count of those. */
struct perf_events {
	int count, fd[PCTR_MAX_EVENTS];
};

/* Perf's best method is a group. "perf stat" does not use one unless asked. */
enum { INHERITED = 1, UNGROUPED = 2 };

struct perf_event_attr perf_event_at(int index);
struct perf_events open_perf(int count, pid_t pid, int cpu, unsigned int how);
int open_perf_event(int index, pid_t pid, int cpu, int group, bool inherit);
void read_perf(const struct perf_events *events);
void close_perf(struct perf_events *events);

/* Starts counters in sysfs, as pctr.conf would, for sets to share. */
void count_everywhere(const char *spec);

/* A real-time child that answers each byte, and what one exchange with it costs. */
pid_t start_echo(void);
struct cost round_trip(void);

void bench_samples(void);
void bench_cgroups(void);
void bench_reads(void);
void bench_switches(void);
void bench_all_cpus(void);
void bench_commands(void);

#endif
