// SPDX-License-Identifier: MIT
/* Counts and samples work whose events are known. */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "doctor.h"

#define LOOP_INSTRUCTIONS 20000000
#define SAMPLES 20
#define MIXED_BYTES (4 << 20)

static void run_loop(void)
{
	unsigned long rounds = LOOP_INSTRUCTIONS / 2;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
}

/* Gives each portable event something to count: misses of every kind. */
static void run_mixed_work(void)
{
	volatile char *memory = mmap(NULL, MIXED_BYTES, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint32_t state = 1;

	if (memory == MAP_FAILED)
		die("out of memory");
	for (int i = 0; i < 20000; i++) {
		state = state * 1664525 + 1013904223;
		if (state >> 31)
			memory[state % MIXED_BYTES]++;
	}
	munmap((void *)memory, MIXED_BYTES);
	usleep(100);
}

/* Counts @work with the events that @only picks. */
static int measure(const struct pctr_events *events, uint64_t only,
		   void (*work)(void), uint64_t *counts)
{
	struct pctr_set *set;
	int err = open_on_self(&set, events, only, 0) ?: pctr_start(set);

	if (!err) {
		pctr_begin(set);
		work();
		pctr_end(set);
		err = pctr_read(set, counts);
	}
	pctr_close(set);
	return err < 0 ? err : 0;
}

static void find_failure(const char *topic, int err)
{
	const char *advice =
		"free a counter, or see the module's driver parameter";

	if (err == -ENOPKG)
		advice =
			"only whole CPUs can be counted and sampled here, with -a";
	if (err == -EIO)
		advice = is_virtual() ?
				 "have the hypervisor pass the PMU through" :
				 "see the kernel's log";
	find(err == -ENOPKG ? WARNING : PROBLEM, topic, advice, "%s",
	     pctr_error());
}

static bool check_loop(const struct pctr_events *instructions, unsigned int cpu)
{
	uint64_t count = 0;
	int err = measure(instructions, 0, run_loop, &count);
	bool right = llabs((long long)count - LOOP_INSTRUCTIONS) <=
		     LOOP_INSTRUCTIONS / 1000;

	if (err)
		find_failure("counting", err);
	else
		find(right ? FINE : PROBLEM, "counting",
		     right ? NULL : "do not rely on this machine's counts",
		     "cpu%u counts %s instructions as %s", cpu,
		     grouped(LOOP_INSTRUCTIONS), grouped(count));
	return !err;
}

/* A hypervisor may offer more counters than its host has left for it. */
static void check_all_counters(unsigned int cpu)
{
	uint64_t counts[PCTR_MAX_EVENTS] = { 0 };
	struct pctr_events *events = NULL;
	unsigned int count, dead = 0;
	int err = -ENOSPC;

	must(pctr_events_parse(&events, "instructions:u", NULL));
	pctr_events_parse(&events, "cycles:u", NULL);
	if (has_fixed_counters(cpu))
		pctr_events_parse(&events, "ref-cycles:u", NULL);
	for (unsigned int left = general_counters(cpu); left; left--)
		add_filler(&events);
	for (count = pctr_events_count(events); count; count--) {
		err = measure(events, (1ULL << count) - 1, run_loop, counts);
		if (err != -ENOSPC && err != -EOPNOTSUPP)
			break;
	}
	pctr_events_free(events);
	if (err)
		return find_failure("counters", err);

	for (unsigned int i = 0; i < count; i++)
		dead += counts[i] < LOOP_INSTRUCTIONS / 1000;
	if (dead)
		find(PROBLEM, "counters",
		     is_virtual() ?
			     "turn the host's NMI watchdog off, or count fewer events at once" :
			     "count fewer events at once",
		     "of %u free counters on cpu%u, %u stand still when all run",
		     count, cpu, dead);
	else
		find(FINE, "counters", NULL, "%u count together on cpu%u",
		     count, cpu);
}

struct names {
	unsigned int core_type, counted;
	char silent[320];
};

static int try_name(const struct pctr_event_info *info, void *context)
{
	struct pctr_events *events = NULL;
	struct names *names = context;
	const struct pctr_event *event;
	size_t used = strlen(names->silent);
	unsigned int index = 0;
	uint64_t count = 0;
	int err;

	/* The portable names are listed first. */
	if (strcmp(info->source, "alias") != 0)
		return 1;
	pctr_events_parse(&events, info->name, NULL);
	/* On a hybrid, a name may have an event for each core type. */
	while ((event = pctr_events_get(events, index)) && event->core_type &&
	       event->core_type != names->core_type)
		index++;
	if (event && !(event->flags & PCTR_SOFTWARE)) {
		err = measure(events, 1ULL << index, run_mixed_work, &count);
		if (err)
			find(err == -EIO ? PROBLEM : WARNING, "events", NULL,
			     "%s: %s", info->name, pctr_error());
		else if (!count && is_virtual())
			snprintf(names->silent + used,
				 sizeof(names->silent) - used, "%s%s",
				 used ? ", " : "", info->name);
		else
			names->counted++;
	}
	pctr_events_free(events);
	return 0;
}

static void check_names(unsigned int cpu, unsigned int core_type)
{
	struct names names = { core_type };

	pctr_list(NULL, try_name, &names);
	find(FINE, "events", NULL, "%u portable names count on cpu%u",
	     names.counted, cpu);
	if (*names.silent)
		find(WARNING, "events",
		     "ask the host's owner which events it allows",
		     "these stay at 0, and may be filtered by the hypervisor: %s",
		     names.silent);
}

static int count_sample(const struct pctr_record *record, void *context)
{
	*(unsigned int *)context += record->type == PCTR_RECORD_SAMPLE;
	return 0;
}

static void check_sampling(unsigned int cpu)
{
	struct pctr_events *events = NULL;
	unsigned int samples = 0;
	struct pctr_set *set;
	bool right;
	int err;

	must(pctr_events_parse(&events, "instructions:u", NULL));
	pctr_events_get(events, 0)->period = LOOP_INSTRUCTIONS / SAMPLES;
	err = open_on_self(&set, events, 0, 0) ?: pctr_start(set);
	if (!err) {
		run_loop();
		err = pctr_stop(set) ?: pctr_drain(set, count_sample, &samples);
	}
	right = abs((int)samples - SAMPLES) <= 1;
	if (err == -EOPNOTSUPP)
		find(WARNING, "sampling",
		     "\"pctr record\" samples a timer instead", "%s",
		     pctr_error());
	else if (err)
		find_failure("sampling", err);
	else
		find(right ? FINE : PROBLEM, "sampling",
		     right ? NULL : "sample with \"pctr record -e cpu-clock\"",
		     "cpu%u takes %u samples, where %u are due", cpu, samples,
		     SAMPLES);
	pctr_close(set);
	pctr_events_free(events);
}

/* The module has a reason only while it has a set. */
static void name_driver(const struct pctr_events *instructions)
{
	struct pctr_set *set;
	int err = open_on_self(&set, instructions, 0, PCTR_OPEN_INHERIT);

	if (err)
		return find_failure("driver", err);
	find(FINE, "driver",
	     strcmp(pctr_driver(set), "direct") != 0 ?
		     "the direct one costs less: with kernel.nmi_watchdog=0, use --direct, or driver=direct for the module" :
		     NULL,
	     "%s, because %s", pctr_driver(set),
	     first_line(SYSFS "driver_reason"));
	pctr_close(set);
}

void check_each_core_type(bool with_figures)
{
	static uint16_t cpus[PCTR_MAX_CPUS];
	int count = must(pctr_cpus(NULL, cpus));
	struct pctr_events *instructions = NULL;
	bool seen[256] = { false }, counts = false;

	must(pctr_events_parse(&instructions, "instructions:u", NULL));
	for (int i = 0; i < count; i++) {
		unsigned long type =
			strtoul(first_line(SYSFS "cpu%u/core_type", cpus[i]),
				NULL, 0) %
			256;

		if (seen[type] || !move_to(cpus[i]))
			continue;
		seen[type] = true;
		if (!check_loop(instructions, cpus[i]))
			continue;
		counts = true;
		check_all_counters(cpus[i]);
		check_names(cpus[i], type);
		check_sampling(cpus[i]);
		if (with_figures)
			measure_silicon(cpus[i]);
	}
	if (counts)
		name_driver(instructions);
	pctr_events_free(instructions);
}
