// SPDX-License-Identifier: GPL-2.0
/* Reading, stopping and changing counters. */
#include <machine/pctr.h>

#include "bench.h"

#define REPEATS 500

static uint64_t values[PCTR_MAX_EVENTS];

/* As perf_event.h describes it, without the times that multiplexing would need. */
__attribute__((noipa)) static void
read_perfs_pages(struct perf_event_mmap_page *volatile *pages, int count,
		 uint64_t *totals)
{
	for (int i = 0; i < count; i++) {
		const volatile struct perf_event_mmap_page *page = pages[i];
		uint32_t lock, index;
		int64_t total;

		do {
			lock = page->lock;
			index = page->index;
			total = page->offset;
			if (page->cap_user_rdpmc && index) {
				unsigned int shift = 64 - page->pmc_width;

				total += (int64_t)(rdpmc((int)index - 1)
						   << shift) >>
					 shift;
			}
		} while (page->lock != lock);
		totals[i] = total;
	}
}

/* It is touched, as the library's pages are when it has opened a set. */
static struct perf_event_mmap_page *map_perf_page(int fd)
{
	struct perf_event_mmap_page *page =
		mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0);

	CHECK(page != MAP_FAILED && page->index);
	return page;
}

static struct cost perfs_mapped_read(const struct perf_events *events)
{
	struct perf_event_mmap_page *pages[PCTR_MAX_EVENTS];
	struct cost cost;

	for (int i = 0; i < events->count; i++)
		pages[i] = map_perf_page(events->fd[i]);
	cost = COST(REPEATS, read_perfs_pages(pages, events->count, values));
	for (int i = 0; i < events->count; i++)
		munmap(pages[i], 4096);
	return cost;
}

/* Turns the last of four events from one kind into another, and back. */
static void change_perf_event(struct perf_events *events, pid_t pid, int cpu)
{
	static int turn;

	close(events->fd[3]);
	events->fd[3] =
		open_perf_event(2 + turn++ % 2, pid, cpu, events->fd[0], false);
}

/* Like pctr, it is then ready for rdpmc. */
static struct cost perfs_change(struct perf_events *events)
{
	struct cost cost;
	void *pages[4];

	for (int i = 0; i < 4; i++)
		pages[i] = map_perf_page(events->fd[i]);
	cost = COST(20, ({
			    munmap(pages[3], 4096);
			    change_perf_event(events, 0, -1);
			    pages[3] = map_perf_page(events->fd[3]);
		    }));
	for (int i = 0; i < 4; i++)
		munmap(pages[i], 4096);
	return cost;
}

static void reopen_perf(void)
{
	struct perf_events events = open_perf(4, 0, -1, 0);
	void *pages[4];

	for (int i = 0; i < 4; i++)
		pages[i] = map_perf_page(events.fd[i]);
	for (int i = 0; i < 4; i++)
		munmap(pages[i], 4096);
	close_perf(&events);
}

/* Perf is given numbers, so the names are parsed beforehand. */
static void reopen_pctr(const struct pctr_events *events)
{
	struct pctr_target target = { .size = sizeof(target) };
	struct pctr_set *set;

	OK(pctr_open_on(&set, events, &target));
	OK(pctr_start(set));
	pctr_close(set);
}

static struct cost empty_ioctl(void)
{
	int fd = open("/dev/null", O_RDONLY);
	struct cost cost = COST(REPEATS, ioctl(fd, PCTR_IOC_READ, values));

	close(fd);
	return cost;
}

/* The library would read pages instead. */
static struct cost read_by_ioctl(const char *spec, unsigned int flags)
{
	struct pctr_events *events = events_of(spec);
	struct pctr_open request = { .flags = flags,
				     .count = pctr_events_count(events) };
	int fd = open(_PATH_PCTR, O_RDWR);
	struct pctr_values result;
	struct cost cost;

	for (unsigned int i = 0; i < request.count; i++)
		request.events[i] = *pctr_events_get(events, i);
	CHECK(!ioctl(fd, PCTR_IOC_OPEN, &request) &&
	      !ioctl(fd, PCTR_IOC_START) && !ioctl(fd, PCTR_IOC_READ, &result));
	cost = COST(REPEATS, ioctl(fd, PCTR_IOC_READ, &result));
	close(fd);
	return cost;
}

static void one_counter(void)
{
	struct cost mapped, sysfs, floor;
	struct perf_events perf;
	struct pctr_set *set;
	int value, width;
	char line[32];

	OK(pctr_open(&set, "instructions:u"));
	mapped = COST(REPEATS, pctr_totals(set, values));
	pctr_close(set);
	PUT("cpu0/ctr0/config", "0xc0,usr");
	value = open("/sys/class/pctr/cpu0/ctr0/value", O_RDONLY);
	width = open("/sys/class/pctr/cpu0/width", O_RDONLY);
	sysfs = COST(REPEATS, pread(value, line, sizeof(line), 0));
	floor = COST(REPEATS, pread(width, line, sizeof(line), 0));
	close(value);
	close(width);
	settle();

	perf = open_perf(1, 0, -1, 0);
	report("Read 1 by `rdpmc`", mapped, perfs_mapped_read(&perf), NOTHING);
	report("Read 1 from sysfs, against perf's `read`", sysfs,
	       COST(REPEATS, read_perf(&perf)), floor);
	close_perf(&perf);
}

static void four_counters(void)
{
	struct pctr_events *others = events_of("branches:u,branch-misses:u");
	struct pctr_events *four = events_of(FOUR_EVENTS);
	struct cost mapped, region, by_ioctl, joined, stop_start, program,
		reopen, floor, perfs_read, perfs_mapped;
	struct perf_events perf;
	struct pctr_set *set;
	int turn = 0;

	OK(pctr_open(&set, FOUR_EVENTS));
	mapped = COST(REPEATS, pctr_totals(set, values));
	region = COST(REPEATS, (pctr_begin(set), pctr_end(set)));
	stop_start = COST(REPEATS, (pctr_stop(set), pctr_start(set)));
	program = COST(20, OK(pctr_program(set, 3, others, turn++ % 2)));
	pctr_close(set);
	reopen = COST(100, reopen_pctr(four));
	by_ioctl = read_by_ioctl(FOUR_EVENTS, 0);
	count_everywhere(FOUR_EVENTS);
	joined = read_by_ioctl(FOUR_EVENTS, PCTR_OPEN_INHERIT);
	settle();
	floor = empty_ioctl();

	perf = open_perf(4, 0, -1, 0);
	perfs_read = COST(REPEATS, read_perf(&perf));
	perfs_mapped = perfs_mapped_read(&perf);
	report("Read 4 by `rdpmc`, against perf's pages", mapped, perfs_mapped,
	       NOTHING);
	report("Read 4 by `rdpmc`, against perf's `read`", mapped, perfs_read,
	       NOTHING);
	report("Begin and end a region of 4", region,
	       (struct cost){ 2 * perfs_mapped.work,
			      2 * perfs_mapped.operations },
	       NOTHING);
	report("Read 4 by ioctl", by_ioctl, perfs_read, floor);
	report("Read 4 by ioctl, on counters that already run", joined,
	       perfs_read, floor);
	report("Stop and start 4", stop_start,
	       COST(REPEATS, (ioctl(perf.fd[0], PERF_EVENT_IOC_DISABLE, 0),
			      ioctl(perf.fd[0], PERF_EVENT_IOC_ENABLE, 0))),
	       !is_shared() ? (struct cost){ 2 * floor.work, 0 } : NOTHING);
	report("Change one event of 4", program, perfs_change(&perf), NOTHING);
	close_perf(&perf);
	report("Parse 4 names",
	       COST(20, pctr_events_free(events_of(FOUR_EVENTS))), NOTHING,
	       NOTHING);
	report("Open and close 4, ready for `rdpmc`", reopen,
	       COST(100, reopen_perf()), NOTHING);
}

static void every_counter(void)
{
	struct cost mapped, by_ioctl = read_by_ioctl(all_events(), 0);
	struct perf_events perf;
	struct pctr_set *set;

	OK(pctr_open(&set, all_events()));
	mapped = COST(REPEATS, pctr_totals(set, values));
	pctr_close(set);

	perf = open_perf(all_counters(), 0, -1, 0);
	report("Read every counter by `rdpmc`", mapped,
	       perfs_mapped_read(&perf), NOTHING);
	report("Read every counter by ioctl", by_ioctl,
	       COST(REPEATS, read_perf(&perf)), empty_ioctl());
	close_perf(&perf);
}

static void openbsds(void)
{
	u_int selectors[] = { 0xc0 | PCTR_U | PCTR_EN,
			      branches_event() | PCTR_U | PCTR_EN };
	int fd = open(_PATH_PCTR, O_RDWR), turn = 0;
	struct cost reading, selecting;
	struct perf_events perf;
	struct pctrst state;

	CHECK(!ioctl(fd, PCIOCS0, selectors) &&
	      !ioctl(fd, PCIOCS1, selectors) &&
	      !ioctl(fd, PCIOCS2, selectors) && !ioctl(fd, PCIOCS3, selectors));
	reading = COST(REPEATS, ioctl(fd, PCIOCRD, &state));
	selecting = COST(20, ioctl(fd, PCIOCS3, &selectors[++turn % 2]));
	close(fd);
	settle();

	perf = open_perf(4, -1, 0, 0);
	report("Read 4 by `PCIOCRD`", reading, COST(REPEATS, read_perf(&perf)),
	       empty_ioctl());
	report("Change one by `PCIOCS3`", selecting,
	       COST(20, change_perf_event(&perf, -1, 0)), NOTHING);
	close_perf(&perf);
}

void bench_reads(void)
{
	one_counter();
	four_counters();
	every_counter();
	openbsds();
}
