// SPDX-License-Identifier: MIT
/* Opens, changes and closes sets. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <x86intrin.h>

#include "perfpages.h"

#define OPEN_ATTEMPTS 20

__thread uintptr_t pctr_this_thread;

static void forget_thread(void)
{
	pctr_this_thread = 0;
}

/* A child has its parent's sets, but neither their pages nor their thread. */
static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_thread);
}

static uintptr_t this_thread(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	static atomic_uintptr_t threads;

	pthread_once(&once, watch_forks);
	if (!pctr_this_thread)
		pctr_this_thread = ++threads;
	return pctr_this_thread;
}

/* Precision is of samples, and of load latency, which is all that has PEBS and extra=. */
static struct pctr_event for_counting(struct pctr_event event)
{
	if (!event.period && !event.extra)
		event.flags &= ~(PCTR_PRECISE | PCTR_PRECISE_AT_MOST);
	return event;
}

static int pick_events(struct pctr_set *set, struct pctr_open *request,
		       const struct pctr_events *events, uint64_t only)
{
	for (unsigned int i = 0; i < pctr_events_count(events); i++) {
		const struct named_event *entry = &events->entry[i];

		if (only && !(only >> i & 1))
			continue;
		if (set->count == PCTR_MAX_EVENTS)
			return fail(-ENOSPC, "a set has at most %d events",
				    PCTR_MAX_EVENTS);
		if (pctr_check_for_set(entry))
			return -EOPNOTSUPP;
		if (entry->source.kind == PCTR_KIND_TSC)
			set->tsc_events |= 1U << set->count;
		else
			request->events[set->counted++] =
				for_counting(entry->event);
		memcpy(set->names[set->count++], entry->name,
		       sizeof(entry->name));
	}
	request->count = set->counted;
	return set->count ? 0 : fail(-EINVAL, "there are no events");
}

static void name_as_user_only(char *name)
{
	size_t length = strlen(name);

	if (!length || name[length - 1] != '/')
		name[length++] = ':';
	memcpy(name + length, "u", sizeof("u"));
}

/* Returns whether any event had left its modes open. */
static bool narrow_to_user(struct pctr_set *set, struct pctr_open *request)
{
	struct pctr_event *event = request->events;
	bool changed = false;

	for (unsigned int i = 0; i < set->count; i++) {
		if (set->tsc_events >> i & 1)
			continue;
		if (!(event->flags & PCTR_MODES)) {
			event->flags |= PCTR_USR;
			name_as_user_only(set->names[i]);
			changed = true;
		}
		event++;
	}
	return changed;
}

/* Returns whether any event with ":P" had some precision left to give up. */
static bool lower_precision(struct pctr_open *request)
{
	bool changed = false;

	for (unsigned int i = 0; i < request->count; i++) {
		struct pctr_event *event = &request->events[i];
		/* Load latency counts only under PEBS. */
		unsigned int least = event->extra && (event->code == 0xcd ||
						      event->code == 0xd0);

		if (!(event->flags & PCTR_PRECISE_AT_MOST) ||
		    pctr_get(PCTR_PRECISE, event->flags) <= least)
			continue;
		event->flags -= 1 << PCTR_PRECISE_SHIFT;
		changed = true;
	}
	return changed;
}

/* IBS does not count while it takes a sample, so a plain counter goes beside it. */
static int ask_module(struct pctr_set *set, struct pctr_open *request)
{
	struct pctr_open asked = *request;
	int err;

	set->ibs_events = 0;
	for (unsigned int i = 0; i < request->count; i++) {
		struct pctr_event *event = &asked.events[i];

		event->flags &= ~PCTR_PRECISE_AT_MOST;
		set->precision[i] = pctr_get(PCTR_PRECISE, event->flags);
		if (!set->precision[i] ||
		    pctr_is_architectural(pctr_this_pmu()->core))
			continue;
		if (asked.count == PCTR_MAX_EVENTS)
			return fail(-ENOSPC, "a set has at most %d events",
				    PCTR_MAX_EVENTS);
		set->ibs_events |= 1U << i;
		asked.events[asked.count++] =
			(struct pctr_event){ .code = event->code,
					     .flags = event->flags &
						      PCTR_MODIFIERS };
	}
	err = pctr_ioctl(set->fd, PCTR_IOC_OPEN, &asked);
	set->driver = request->driver = asked.driver;
	memcpy(request->perf_types, asked.perf_types, sizeof(asked.perf_types));
	return err;
}

static int claim(struct pctr_set *set, struct pctr_open *request)
{
	int err, attempts = OPEN_ATTEMPTS;

	set->fd = pctr_open_device();
	if (set->fd < 0)
		return set->fd;
	do
		err = ask_module(set, request);
	while ((err == -EAGAIN && --attempts) ||
	       (err == -EPERM && narrow_to_user(set, request)) ||
	       ((err == -EOPNOTSUPP || err == -ENOSPC || err == -ERANGE) &&
		lower_precision(request)));
	return err;
}

static int claim_cpus(struct pctr_set *set, struct pctr_open request,
		      const char *list)
{
	uint64_t mask[PCTR_MAX_CPUS / 64] = { 0 };
	uint16_t cpus[PCTR_MAX_CPUS];
	int count = pctr_cpus(list, cpus);

	if (count < 0)
		return count;
	while (count--)
		mask[cpus[count] / 64] |= 1ULL << cpus[count] % 64;
	request.cpus = (uintptr_t)mask;
	request.cpus_size = sizeof(mask);
	return claim(set, &request);
}

/* Has the module see, with a set that is closed again, that the PMU counts. */
static int test_pmu(const struct pctr_event *event)
{
	struct pctr_open request = { .count = 1, .events = { *event } };
	int err = pctr_call_once(PCTR_IOC_OPEN, &request);

	/* Its own events may have every counter; and following it comes after the test. */
	return err == -ENOSPC || err == -ENOPKG ? 0 : err;
}

/* Where neither kind of page can be had, the ioctl does the same work. */
static int open_on_this_thread(struct pctr_set *set, struct pctr_open *request)
{
	void *page;
	int err;

	set->thread = this_thread();
	set->process = getpid();
	request->flags |= PCTR_OPEN_VIA_PERF;
	err = claim(set, request);
	if (err)
		return err;
	if (set->driver == PCTR_DRIVER_DIRECT) {
		page = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, set->fd,
			    0);
		set->page = page == MAP_FAILED ? NULL : page;
		return 0;
	}

	set->perf = pctr_perf_pages_open(request);
	if (set->perf)
		return pctr_perf_pages_move(set->perf) ?
			       0 :
			       test_pmu(request->events);
	close(set->fd);
	request->flags &= ~PCTR_OPEN_VIA_PERF;
	return claim(set, request);
}

static bool samples(const struct pctr_open *request)
{
	for (unsigned int i = 0; i < request->count; i++)
		if (request->events[i].period)
			return true;
	return false;
}

static bool is_plain(const struct pctr_open *request)
{
	for (unsigned int i = 0; i < request->count; i++)
		if (request->events[i].flags & (PCTR_SOFTWARE | PCTR_PRECISE))
			return false;
	return !samples(request);
}

static int open_set(struct pctr_set *set, const struct pctr_events *events,
		    const struct pctr_target *target)
{
	struct pctr_open request = { .pid = target->pid,
				     .flags = target->flags,
				     .ring_kb = target->ring_kb };
	int err = pick_events(set, &request, events, target->only);

	if (err || !set->counted)
		return err;
	if (set->tsc_events && samples(&request))
		return fail(-EOPNOTSUPP, "tsc cannot be in a set that samples");
	if (target->pid == PCTR_THIS_THREAD &&
	    !(target->flags & ~PCTR_OPEN_DIRECT) && is_plain(&request))
		return open_on_this_thread(set, &request);
	if (target->flags & PCTR_OPEN_VIA_PERF)
		return fail(-EINVAL, "unknown flags for a set");
	if ((target->pid == PCTR_ON_CPUS ||
	     (target->flags & PCTR_OPEN_CGROUP)) &&
	    target->cpus)
		err = claim_cpus(set, request, target->cpus);
	else
		err = claim(set, &request);
	return !err && samples(&request) ? pctr_rings_map(set) : err;
}

int pctr_open_on(struct pctr_set **result, const struct pctr_events *events,
		 const struct pctr_target *target)
{
	struct pctr_set *set;
	int err;

	*result = NULL;
	if (target->size != sizeof(*target))
		return fail(
			-EINVAL,
			"the size of the target is not sizeof(struct pctr_target)");
	set = calloc(1, sizeof(*set) + pctr_events_count(events) *
					       sizeof(*set->names));
	if (!set)
		return fail(-ENOMEM, "out of memory");
	set->fd = -1;
	set->thread = set->page_reader = set->perf_reader = NO_READER;
	set->region_error = -ENODATA;

	err = open_set(set, events, target);
	if (err)
		pctr_close(set);
	else
		*result = set;
	return err;
}

int pctr_open(struct pctr_set **set, const char *spec)
{
	struct pctr_events *events = NULL;
	int err = pctr_events_parse(&events, spec, NULL);

	*set = NULL;
	/* The caller has room for one count for each name that it gave. */
	if (!err && events->has_twins)
		err = fail(
			-EINVAL,
			"this CPU's core types count a name apart; write cpu_core/NAME/,cpu_atom/NAME/");
	if (!err)
		err = pctr_open_on(
			set, events,
			&(struct pctr_target){
				.size = sizeof(struct pctr_target) });
	pctr_events_free(events);
	if (!err)
		err = pctr_start(*set);
	if (err) {
		pctr_close(*set);
		*set = NULL;
	}
	return err;
}

void pctr_close(struct pctr_set *set)
{
	/* In a child, something else may be mapped where the pages were. */
	bool mapped = set && set->process == getpid();

	if (!set)
		return;
	if (set->page && mapped)
		munmap((void *)set->page, PAGE_BYTES);
	pctr_perf_pages_close(set->perf, mapped);
	pctr_rings_unmap(set);
	if (set->fd >= 0)
		close(set->fd);
	free(set);
}

int pctr_attach(struct pctr_set *set, int pid)
{
	return set->fd < 0 ? 0 : pctr_ioctl(set->fd, PCTR_IOC_ATTACH, &pid);
}

static inline int run(struct pctr_set *set, bool running)
{
	int err = 0;

	if (set->perf)
		err = pctr_perf_pages_run(set->perf, running,
					  set->thread == pctr_this_thread);
	else if (set->fd >= 0)
		err = pctr_ioctl(set->fd,
				 running ? PCTR_IOC_START : PCTR_IOC_STOP,
				 NULL);
	if (err)
		return err;

	if (set->tsc_events && running != set->running)
		set->tsc += running ? -__rdtsc() : __rdtsc();
	else if (set->page && !set->tsc_events)
		set->page_reader = set->thread;
	else if (set->perf && !set->tsc_events)
		set->perf_reader = running ? set->thread : NO_READER;
	set->running = running;
	return 0;
}

int pctr_start(struct pctr_set *set)
{
	return run(set, true);
}

int pctr_stop(struct pctr_set *set)
{
	return run(set, false);
}

static int program(struct pctr_set *set, struct pctr_program *request)
{
	int err = pctr_ioctl(set->fd, PCTR_IOC_PROGRAM, request);

	if (err || !set->perf)
		return err;
	return pctr_perf_pages_program(set->perf, request->index,
				       &request->event);
}

int pctr_program(struct pctr_set *set, unsigned int index,
		 const struct pctr_events *events, unsigned int which)
{
	const struct named_event *entry;
	struct pctr_program request;
	bool narrowed;
	int err;

	if (index >= set->count || which >= pctr_events_count(events))
		return fail(-EINVAL, "there is no such event");
	entry = &events->entry[which];
	if (pctr_check_for_set(entry))
		return -EOPNOTSUPP;
	if (entry->source.kind == PCTR_KIND_TSC || set->tsc_events >> index & 1)
		return fail(-EOPNOTSUPP,
			    "tsc cannot replace an event, or be replaced");

	request = (struct pctr_program){
		.index = index - __builtin_popcount(set->tsc_events &
						    ((1U << index) - 1)),
		.event = for_counting(entry->event),
	};
	err = program(set, &request);
	narrowed = err == -EPERM && !(request.event.flags & PCTR_MODES);
	if (narrowed) {
		request.event.flags |= PCTR_USR;
		err = program(set, &request);
	}
	if (err)
		return err;

	memcpy(set->names[index], entry->name, sizeof(entry->name));
	if (narrowed)
		name_as_user_only(set->names[index]);
	/* Neither a region under way nor the calibration holds for the new event. */
	set->overhead[index] = 0;
	set->region_error = -ENODATA;
	return 0;
}

unsigned int pctr_count(const struct pctr_set *set)
{
	return set->count;
}

const char *pctr_name(const struct pctr_set *set, unsigned int index)
{
	return index < set->count ? set->names[index] : NULL;
}

unsigned int pctr_precision(const struct pctr_set *set, unsigned int index)
{
	return index < set->count && !set->tsc_events ? set->precision[index] :
							0;
}

const char *pctr_driver(const struct pctr_set *set)
{
	static const char *const names[] = { "none", "direct", "shared" };

	return names[set->driver];
}

const char *pctr_method(const struct pctr_set *set)
{
	return set->page || set->perf ? "rdpmc" : "ioctl";
}

int pctr_fd(const struct pctr_set *set)
{
	return set->fd;
}
