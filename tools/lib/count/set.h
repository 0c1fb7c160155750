/* SPDX-License-Identifier: MIT */
#ifndef LIBPCTR_SET_H
#define LIBPCTR_SET_H

#include <sys/ioctl.h>

#include "events/events.h"

/* Tells a region that was disturbed from one that was not. */
struct marks {
	uint32_t switches, migrations;
};

struct pctr_set {
	/* Equals pctr_this_thread where the quick reads may be used. */
	uintptr_t page_reader, perf_reader;
	const volatile struct pctr_page *page;
	unsigned int counted; /* the events that are not "tsc" */
	unsigned int count;
	int fd;
	uintptr_t thread; /* the one that it counts, if only that */
	int process; /* the one that has its pages */
	enum pctr_driver_id driver;
	struct perf_pages *perf; /* if set, it counts, and fd only checks */
	struct rings *rings;

	/* Bit N is set if event N is "tsc". */
	uint32_t tsc_events;
	bool running;
	uint8_t precision[PCTR_MAX_EVENTS];
	/* Bit N is set if IBS samples event N, and one more event has its total. */
	uint32_t ibs_events;
	uint64_t tsc; /* the total, less the TSC itself while running */

	int region_error; /* -EINPROGRESS between begin and end */
	struct marks begin_marks, end_marks, unused_marks;
	uint64_t begin[PCTR_MAX_EVENTS], end[PCTR_MAX_EVENTS];
	uint64_t overhead[PCTR_MAX_EVENTS];
	char names[][sizeof(((struct named_event *)0)->name) + 2];
};

/* Unique to a thread that has opened a set; 0 in others, and after a fork. */
extern __thread __attribute__((tls_model("initial-exec")))
uintptr_t pctr_this_thread;

#define NO_READER UINTPTR_MAX
#define PAGE_BYTES 4096
#define barrier() __asm__ volatile("" ::: "memory")
#define inline_always inline __attribute__((always_inline))

static inline uint64_t read_pmc(uint32_t index)
{
	return __builtin_ia32_rdpmc((int)index);
}

/* device.c */
int pctr_open_device(void);
int pctr_ioctl_failed(int fd);
int pctr_call_once(unsigned long command, void *argument);
int pctr_present_cpus(uint16_t *cpus);

static inline int pctr_ioctl(int fd, unsigned long command, void *argument)
{
	return ioctl(fd, command, argument) ? pctr_ioctl_failed(fd) : 0;
}

/* rings.c */
int pctr_rings_map(struct pctr_set *set);
void pctr_rings_unmap(struct pctr_set *set);

#endif
