// SPDX-License-Identifier: MIT
/* All of it counts the calling thread alone, in user mode. */
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#include "doctor.h"

#define SLED 1024 /* one-byte instructions, before the only branch of a loop */
#define SKID_PERIOD 503
#define SAMPLES 101
#define SAMPLE_PERIOD (SKID_PERIOD * SLED)
#define REGIONS 1001
#define REGION_INSTRUCTIONS 20
#define ROUNDS 5
#define REPEATS 200
#define EVENTS 2
#define PERF_BUFFER (33 * 4096)

#define TEXT(number) #number
#define NOPS(count) ".rept " TEXT(count) "; nop; .endr;"

extern const char sled_start[], sled_branch[];

/* NOLINTNEXTLINE(clang-diagnostic-unknown-attributes) */
__attribute__((noinline, noclone)) static void run_sled(void)
{
	unsigned long rounds = SKID_PERIOD * SAMPLES;

	__asm__ volatile(
		"sled_start:" NOPS(SLED) "dec %0; sled_branch: jnz sled_start"
		: "+r"(rounds)
		:
		: "cc");
}

struct numbers {
	uint64_t value[REGIONS];
	unsigned int count;
};

static int by_value(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void find_spread(const char *topic, unsigned int cpu, const char *what,
			struct numbers *numbers)
{
	const uint64_t *value = numbers->value;
	unsigned int count = numbers->count;

	if (!count)
		return find(WARNING, topic, NULL,
			    "cpu%u, %s: nothing was measured", cpu, what);
	qsort(numbers->value, count, sizeof(*value), by_value);
	find(FINE, topic, NULL,
	     "cpu%u, %s: least %s, median %s, 99%% up to %s, of %u", cpu, what,
	     grouped(value[0]), grouped(value[count / 2]),
	     grouped(value[count * 99 / 100]), count);
}

/* Returns NULL, having said why, if it cannot be had. */
static struct pctr_set *start(const char *topic, const char *spec,
			      uint64_t period)
{
	struct pctr_events *events = NULL;
	struct pctr_set *set = NULL;
	int err = pctr_events_parse(&events, spec, NULL);

	if (!err)
		pctr_events_get(events, 0)->period = period;
	err = err ?: open_on_self(&set, events, 0, 0) ?: pctr_start(set);
	pctr_events_free(events);
	if (!err)
		return set;
	find(WARNING, topic, NULL, "%s: %s", spec, pctr_error());
	pctr_close(set);
	return NULL;
}

static int note_skid(const struct pctr_record *record, void *context)
{
	uintptr_t ip = ((const struct pctr_sample *)record)->ip;
	struct numbers *skids = context;

	if (record->type == PCTR_RECORD_SAMPLE && skids->count < REGIONS &&
	    ip >= (uintptr_t)sled_start && ip <= (uintptr_t)sled_branch)
		skids->value[skids->count++] =
			ip == (uintptr_t)sled_branch ?
				0 :
				ip - (uintptr_t)sled_start + 1;
	return 0;
}

static void measure_skid(unsigned int cpu, bool precise)
{
	struct pctr_set *set = start(
		"skid", precise ? "branches:uP" : "branches:u", SKID_PERIOD);
	struct numbers skids = { .count = 0 };

	if (set && precise && !pctr_precision(set, 0)) {
		find(FINE, "skid", NULL,
		     "cpu%u has no precise samples of branches", cpu);
	} else if (set) {
		run_sled();
		pctr_stop(set);
		pctr_drain(set, note_skid, &skids);
		find_spread(
			"skid", cpu,
			precise ?
				"instructions from a branch to its precise sample" :
				"instructions from a branch to its sample",
			&skids);
	}
	pctr_close(set);
}

static void measure_noise(unsigned int cpu)
{
	/* Called as pctr_calibrate() calls them. */
	int (*volatile begin)(struct pctr_set *) = pctr_begin;
	int (*volatile end)(struct pctr_set *) = pctr_end;
	struct pctr_set *set = start("noise", "instructions:u,cycles:u", 0);
	struct numbers instructions = { .count = 0 }, cycles = { .count = 0 };
	uint64_t counts[EVENTS];

	if (!set)
		return;
	pctr_calibrate(set);
	for (int i = 0; i < REGIONS; i++) {
		begin(set);
		__asm__ volatile(NOPS(REGION_INSTRUCTIONS));
		end(set);
		if (pctr_read(set, counts))
			continue;
		instructions.value[instructions.count++] = counts[0];
		cycles.value[cycles.count++] = counts[1];
	}
	pctr_close(set);
	find_spread("noise", cpu, "instructions in a region of 20",
		    &instructions);
	find_spread("noise", cpu, "its cycles", &cycles);
}

/* In TSC cycles, for one run of @code in the quietest round. */
#define COST(repeats, code)                                       \
	({                                                        \
		uint64_t least_ = UINT64_MAX, took_;              \
                                                                  \
		for (int round_ = 0; round_ < ROUNDS; round_++) { \
			took_ = __rdtsc();                        \
			for (int i_ = 0; i_ < (repeats); i_++)    \
				code;                             \
			took_ = __rdtsc() - took_;                \
			least_ = took_ < least_ ? took_ : least_; \
		}                                                 \
		least_ / (repeats);                               \
	})

enum operation { READ, STOP_AND_START, SAMPLE, OPERATIONS };

static bool costs_of_pctr(uint64_t *costs)
{
	struct pctr_set *set = start("cost", "instructions:u,cycles:u", 0);
	uint64_t totals[EVENTS];

	if (!set)
		return false;
	costs[READ] = COST(REPEATS, pctr_totals(set, totals));
	costs[STOP_AND_START] =
		COST(REPEATS, (pctr_stop(set), pctr_start(set)));
	pctr_close(set);
	set = start("cost", "instructions:u", SAMPLE_PERIOD);
	costs[SAMPLE] = COST(1, run_sled());
	pctr_close(set);
	return set;
}

static int open_perf(uint64_t event, uint64_t period, int group)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config = event,
					.sample_period = period,
					.sample_type = PERF_SAMPLE_IP |
						       PERF_SAMPLE_TID |
						       PERF_SAMPLE_TIME,
					.read_format = PERF_FORMAT_GROUP,
					.exclude_kernel = 1,
					.exclude_guest = 1 };

	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, group,
			    PERF_FLAG_FD_CLOEXEC);
}

/* Returns 0 or an errno. */
static int costs_of_perf(uint64_t *costs)
{
	int leader = open_perf(PERF_COUNT_HW_INSTRUCTIONS, 0, -1);
	int second = leader < 0 ?
			     -1 :
			     open_perf(PERF_COUNT_HW_CPU_CYCLES, 0, leader);
	int error = second < 0 ? errno : 0;
	uint64_t values[1 + EVENTS];
	void *buffer;

	costs[READ] =
		COST(REPEATS, (void)!read(leader, values, sizeof(values)));
	costs[STOP_AND_START] =
		COST(REPEATS, (ioctl(leader, PERF_EVENT_IOC_DISABLE, 0),
			       ioctl(leader, PERF_EVENT_IOC_ENABLE, 0)));
	close(second);
	close(leader);
	if (error)
		return error;

	leader = open_perf(PERF_COUNT_HW_INSTRUCTIONS, SAMPLE_PERIOD, -1);
	buffer = leader < 0 ? MAP_FAILED :
			      mmap(NULL, PERF_BUFFER, PROT_READ, MAP_SHARED,
				   leader, 0);
	error = buffer == MAP_FAILED ? errno : 0;
	costs[SAMPLE] = COST(1, run_sled());
	munmap(buffer, PERF_BUFFER);
	close(leader);
	return error;
}

static void measure_costs(unsigned int cpu)
{
	static const char *const names[OPERATIONS] = { "read 2 events",
						       "stop and start them",
						       "take a sample" };
	uint64_t ours[OPERATIONS], perfs[OPERATIONS],
		bare = COST(1, run_sled());
	int error;

	if (!costs_of_pctr(ours))
		return;
	error = costs_of_perf(perfs);
	if (error)
		find(WARNING, "cost", NULL, "perf cannot be measured: %s",
		     strerror(error));
	ours[SAMPLE] = ours[SAMPLE] > bare ? (ours[SAMPLE] - bare) / SAMPLES :
					     0;
	perfs[SAMPLE] = !error && perfs[SAMPLE] > bare ?
				(perfs[SAMPLE] - bare) / SAMPLES :
				0;
	for (enum operation i = 0; i < OPERATIONS; i++)
		find(FINE, "cost", NULL, "cpu%u, TSC cycles to %s: %s%s%s", cpu,
		     names[i], grouped(ours[i]),
		     error ? "" : ", and under perf ",
		     error ? "" : grouped(perfs[i]));
}

void measure_silicon(unsigned int cpu)
{
	measure_skid(cpu, false);
	measure_skid(cpu, true);
	measure_noise(cpu);
	measure_costs(cpu);
}
