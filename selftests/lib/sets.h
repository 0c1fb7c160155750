/* SPDX-License-Identifier: GPL-2.0 */
/* libpctr, for tests that expect it to work. */
#ifndef SELFTESTS_SETS_H
#define SELFTESTS_SETS_H

#include <libpctr.h>

#include "machine.h"

#define OK(call)                                             \
	do {                                                 \
		if ((call) < 0)                              \
			FAIL("%s: %s", #call, pctr_error()); \
	} while (0)

struct pctr_events *events_of(const char *spec);
struct pctr_set *open_on(const char *spec, int pid, unsigned int flags,
			 const char *cpus);
/* Opens and closes, and returns 0 or a negative errno. */
int try_open_on(const char *spec, int pid, unsigned int flags,
		const char *cpus);
/* Of the set's first event. */
uint64_t total_of(struct pctr_set *set);
/* Makes a few random calls on /dev/pctr, and returns how many it accepted. */
unsigned int fuzz_device(void);

#define TREE (PCTR_OPEN_THREADS | PCTR_OPEN_INHERIT)

/* A running set on the calling thread. */
struct pctr_set *open_self(const char *spec);
/* Whether such a set reads by rdpmc, which under direct it cannot on Nehalem. */
#define HAS_PAGE (!chip_is("nehalem") || strcmp(test_driver, "direct") != 0)
#define BEST_METHOD (HAS_PAGE ? "rdpmc" : "ioctl")
/* A child that spins on @cpu until it is killed. */
pid_t keep_busy(int cpu);

/* Runs @body in a child, as NOBODY, who stands for a member of the group pctr. */
void as_member(void (*body)(void));
/* Pins perf events to @cpu until one does not fit. Returns the last that did. */
int fill_pmu(int cpu);

#define ANY_PID (-1)

struct tally {
	uint64_t in_spin, samples, lost, periods, kernel, throttles;
	pid_t pid; /* or ANY_PID */
};

/* For pctr_drain(), on a set of @pid whose second event samples. */
int count_record(const struct pctr_record *record, void *tally);

#endif
