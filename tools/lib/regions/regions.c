// SPDX-License-Identifier: MIT
/*
 * Named regions. The usual begin and end always run the same instructions, so
 * calibration can tell what they add to a region and to those around it. Work
 * whose cost varies, such as finding a new name, is a detour that measures itself.
 */
#include <string.h>
#include <sys/resource.h>

#include "count/fence.h"
#include "count/perfpages.h"
#include "thread.h"

#define CALIBRATION_ROUNDS 8
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define out_of_line __attribute__((noinline))

/* Stands where no address of a name is kept. NULL could match the caller's. */
static const char no_name[] = "";

static void fail_to_read(void)
{
	pctr_regions_give_up("%s", pctr_error());
}

static out_of_line uint32_t slow_switch_mark(const struct pctr_set *set)
{
	struct rusage usage;

	if (set->page)
		return set->page->switches;
	if (set->perf)
		return perf_switches(set->perf);
	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* Changes whenever the thread is switched out. */
static inline_always uint32_t switch_mark(const struct thread *thread)
{
	return unlikely(!thread->pages) ? slow_switch_mark(thread->set) :
					  perf_switches(thread->pages);
}

/* Perf's pages are read in place, since a call would add a fifth to the cost. */
static inline_always void read_beginning(const struct thread *thread,
					 struct frame *frame)
{
	do {
		frame->switches = switch_mark(thread);
		fence();
		if (unlikely(!thread->pages))
			break;
		if (likely(read_perf_pages(thread->pages, frame->begin)))
			return fence();
	} while (pctr_perf_pages_aim(thread->pages));
	if (pctr_totals(thread->set, frame->begin))
		fail_to_read();
	fence();
}

static inline_always bool read_end(struct thread *thread)
{
	fence();
	if (unlikely(!thread->pages ||
		     !read_perf_pages(thread->pages, thread->end)) &&
	    pctr_totals(thread->set, thread->end))
		return fail_to_read(), false;
	fence();
	return true;
}

/* Returns false if the thread has given up. */
typedef bool detour_work(struct thread *thread, const char *name);

/* Does @work, and moves the beginning of each open region on by what that cost. */
static out_of_line bool detour(struct thread *thread, detour_work *work,
			       const char *name, enum overhead overhead)
{
	uint64_t before[PCTR_MAX_EVENTS], after[PCTR_MAX_EVENTS];

	if (thread->top == thread->frames)
		return work(thread, name);
	if (pctr_totals(thread->set, before))
		return fail_to_read(), false;
	if (!work(thread, name))
		return false;
	if (pctr_totals(thread->set, after))
		return fail_to_read(), false;
	for (size_t i = 0; i < thread->events; i++) {
		uint64_t cost =
			after[i] - before[i] + thread->overhead[overhead][i];

		/* All frames, so that this takes the same at any depth. */
#pragma GCC unroll 16
		for (size_t depth = 1; depth <= PCTR_MAX_REGION_DEPTH; depth++)
			thread->frames[depth].begin[i] += cost;
	}
	return true;
}

static inline struct known_name *slot_for(struct thread *thread,
					  const char *name)
{
	return &thread->known[(uintptr_t)name % KNOWN_NAMES];
}

static struct ledger_region *find_region(struct thread *thread,
					 const char *name)
{
	struct ledger *ledger = thread->ledger;
	struct ledger_region *region;

	for (unsigned int i = 0; i < ledger->regions; i++)
		if (!strcmp(ledger->region[i].name, name))
			return &ledger->region[i];
	if (ledger->regions == PCTR_MAX_REGIONS)
		return NULL;
	region = &ledger->region[ledger->regions++];
	memcpy(region->name, name, strlen(name));
	for (size_t i = 0; i < thread->events; i++)
		region->least[i] = INT64_MAX;
	return region;
}

/* Leaves the name's region in thread->found. */
static bool look_up(struct thread *thread, const char *name)
{
	if (!name || !*name ||
	    strnlen(name, PCTR_MAX_REGION_NAME + 1) > PCTR_MAX_REGION_NAME) {
		pctr_regions_give_up(
			"a region's name has from 1 to %d bytes, unlike \"%.70s\"",
			PCTR_MAX_REGION_NAME, name ?: "");
		return false;
	}
	thread->found =
		(struct known_name){ no_name, find_region(thread, name) };
	if (!thread->found.region) {
		pctr_regions_give_up(
			"\"%s\" is one more than the %d regions that a thread can have",
			name, PCTR_MAX_REGIONS);
		return false;
	}
	if (pctr_regions_is_constant(name)) {
		thread->found.name = name;
		*slot_for(thread, name) = thread->found;
	}
	return true;
}

/* Whether @name is that of the region which has just been taken off the stack. */
static bool compare_name(struct thread *thread, const char *name)
{
	const char *open = thread->top[1].known.region->name;

	if (name && !strcmp(name, open))
		return true;
	pctr_regions_give_up(
		"the region \"%.70s\" was ended while \"%s\" was the innermost",
		name ?: "", open);
	return false;
}

static out_of_line struct thread *start_thread(void);

static out_of_line void begin(const char *name)
{
	struct thread *thread = pctr_regions_thread;
	const struct known_name *known;
	struct frame *frame;

	if (unlikely(!thread) && !(thread = start_thread()))
		return;
	known = slot_for(thread, name);
	if (unlikely(known->name != name)) {
		if (!detour(thread, look_up, name, OF_LOOKUP))
			return;
		known = &thread->found;
	}
	if (unlikely(thread->top == &thread->frames[PCTR_MAX_REGION_DEPTH]))
		return pctr_regions_give_up(
			"\"%s\" is nested over %d deep; is a region not ended?",
			name, PCTR_MAX_REGION_DEPTH);
	frame = ++thread->top;
	frame->known = *known;
	frame->known.region->begun++;
	frame->ends = thread->ends;
	read_beginning(thread, frame);
}

static out_of_line void end_unbegun(const char *name)
{
	if (pctr_regions_end_is_inherited())
		return;
	if (!pctr_regions_thread)
		pctr_regions_start_thread();
	if (pctr_regions_thread)
		pctr_regions_give_up(
			"the region \"%.70s\" was ended but not begun",
			name ?: "");
}

static out_of_line void end(const char *name)
{
	struct thread *thread = pctr_regions_thread;

	struct ledger_region *region;
	struct frame *frame;
	int64_t nested;
	size_t i;

	if (unlikely(!thread || thread->top == thread->frames))
		return end_unbegun(name);
	if (!read_end(thread))
		return;
	frame = thread->top--;
	region = frame->known.region;
	region->disturbed += frame->switches != switch_mark(thread);
	region->calls++;
	nested = (int64_t)(thread->ends++ - frame->ends);
	i = thread->events;
	do {
		int64_t count =
			(int64_t)(thread->end[i - 1] - frame->begin[i - 1]) -
			nested * thread->overhead[OF_PAIR][i - 1];

		region->sum[i - 1] += count;
		region->least[i - 1] = count < region->least[i - 1] ?
					       count :
					       region->least[i - 1];
	} while (--i);
	if (unlikely(frame->known.name != name))
		detour(thread, compare_name, name, OF_COMPARISON);
}

out_of_line void pctr_region_begin(const char *name)
{
	if (unlikely(pctr_regions_wanted))
		begin(name);
}

out_of_line void pctr_region_end(const char *name)
{
	if (unlikely(pctr_regions_wanted))
		end(name);
}

static out_of_line void run_pair_in_region(const char *begun, const char *ended)
{
	pctr_region_begin("outer");
	pctr_region_begin(begun);
	pctr_region_end(ended);
	pctr_region_end("outer");
	__asm__ volatile(""); /* not a tail call */
}

/* Adds to @overhead the least that such a pair still adds to a region around it. */
static bool calibrate_pair(const char *begun, const char *ended,
			   enum overhead overhead)
{
	struct thread *thread = pctr_regions_thread;
	struct ledger_region *outer = find_region(thread, "outer");
	struct ledger_region *inner = find_region(thread, "inner");

	for (size_t i = 0; i < thread->events; i++)
		outer->least[i] = INT64_MAX;
	for (int round = 0; round < CALIBRATION_ROUNDS; round++)
		run_pair_in_region(begun, ended);
	if (!pctr_regions_thread)
		return false;
	for (size_t i = 0; i < thread->events; i++) {
		if (overhead == OF_PAIR)
			thread->ledger->overhead[i] = inner->least[i];
		thread->overhead[overhead][i] =
			outer->least[i] - thread->ledger->overhead[i];
	}
	return true;
}

static void forget_regions(struct thread *thread)
{
	struct ledger *ledger = thread->ledger;

	memset(ledger->region, 0, ledger->regions * sizeof(*ledger->region));
	ledger->regions = 0;
	memset(thread->known, 0, sizeof(thread->known));
	slot_for(thread, NULL)->name = no_name;
}

static struct thread *start_thread(void)
{
	static const char constant[] = "inner";
	char changeable[] = "inner";

	pctr_regions_start_thread();
	if (!pctr_regions_thread)
		return NULL;
	if (pctr_regions_thread->set->perf_reader == pctr_this_thread)
		pctr_regions_thread->pages = pctr_regions_thread->set->perf;
	if (!calibrate_pair(constant, constant, OF_PAIR) ||
	    !calibrate_pair(constant, changeable, OF_COMPARISON) ||
	    !calibrate_pair(changeable, changeable, OF_LOOKUP))
		return NULL;
	forget_regions(pctr_regions_thread);
	return pctr_regions_thread;
}
