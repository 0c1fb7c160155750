// SPDX-License-Identifier: MIT
/* Events that take no counter: the kernel's software events, and clocks. */
#include <linux/perf_event.h>
#include <string.h>
#include <strings.h>

#include "events.h"

#define SOFTWARE(code) PCTR_KIND_SOFTWARE, PERF_COUNT_SW_##code

/* clang-format off */
static const struct {
	char name[sizeof("context-switches")];
	uint8_t kind, code;
	char description[54];
} events[] = {
	{ "tsc", PCTR_KIND_TSC, 0, "Time-stamp counter ticks while the set runs" },
	{ "cpu-clock", SOFTWARE(CPU_CLOCK), "Time on a CPU, from a timer" },
	{ "task-clock", SOFTWARE(TASK_CLOCK), "Time on a CPU, as the scheduler accounts it" },
	{ "page-faults", SOFTWARE(PAGE_FAULTS), "Page faults" },
	{ "minor-faults", SOFTWARE(PAGE_FAULTS_MIN), "Page faults that were served from memory" },
	{ "major-faults", SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that waited for storage" },
	{ "context-switches", SOFTWARE(CONTEXT_SWITCHES), "Times that a task left its CPU" },
	{ "cgroup-switches", SOFTWARE(CGROUP_SWITCHES), "Context switches to another cgroup" },
	{ "cpu-migrations", SOFTWARE(CPU_MIGRATIONS), "Times that a task moved to another CPU" },
	{ "alignment-faults", SOFTWARE(ALIGNMENT_FAULTS), "Unaligned accesses that the kernel fixed; none on x86" },
	{ "emulation-faults", SOFTWARE(EMULATION_FAULTS), "Instructions that the kernel emulated; none on x86" },
	{ "faults", SOFTWARE(PAGE_FAULTS), "The same as page-faults" },
	{ "cs", SOFTWARE(CONTEXT_SWITCHES), "The same as context-switches" },
	{ "migrations", SOFTWARE(CPU_MIGRATIONS), "The same as cpu-migrations" },
	{ "duration_time", PCTR_KIND_DURATION, 0, "Time on the wall clock" },
	{ "user_time", PCTR_KIND_USER_TIME, 0, "CPU time in user mode" },
	{ "system_time", PCTR_KIND_SYSTEM_TIME, 0, "CPU time in the kernel" },
};
/* clang-format on */

int pctr_find_software(const char *name, struct named_event *found)
{
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct pctr_source *source = &found->source;

		if (strcasecmp(name, events[i].name) != 0)
			continue;
		source->kind = events[i].kind;
		if (source->kind != PCTR_KIND_SOFTWARE) {
			if (source->kind != PCTR_KIND_TSC)
				memcpy(source->unit, "ns", sizeof("ns"));
			return 0;
		}
		found->event.flags = PCTR_SOFTWARE;
		found->event.code = events[i].code;
		if (events[i].code <= PERF_COUNT_SW_TASK_CLOCK) {
			memcpy(source->unit, "msec", sizeof("msec"));
			source->scale = 1e-6;
		}
		return 0;
	}
	return -ENOENT;
}

int pctr_list_software(name_visitor *visit, void *context)
{
	int result = 0;

	for (size_t i = 0; i < ARRAY_SIZE(events) && !result; i++)
		result = visit(
			&(struct pctr_event_info){ events[i].name, "software",
						   events[i].description },
			context);
	return result;
}
