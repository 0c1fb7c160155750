// SPDX-License-Identifier: GPL-2.0
/* Reading, stopping and changing counters; and following tasks. */
#include <machine/pctr.h>
#include <sys/wait.h>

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
	events->fd[3] = open_perf_event(2 + turn++ % 2, pid, cpu,
					events->grouped ? events->fd[0] : -1,
					false);
}

/* Under shared, pctr's cost includes a page for the new event. */
static struct cost perfs_change(struct perf_events *events)
{
	return COST(20, ({
			    change_perf_event(events, 0, -1);
			    if (!events->grouped)
				    munmap(map_perf_page(events->fd[3]), 4096);
		    }));
}

static void reopen_perf(void)
{
	struct perf_events events = open_perf(4, 0, -1, false);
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

static void run_perf(const struct perf_events *events, unsigned long command)
{
	for (int i = events->grouped ? 1 : events->count; i--;)
		ioctl(events->fd[i], command, 0);
}

/* The library would read pages instead. */
static struct cost read_by_ioctl(const char *spec)
{
	struct pctr_events *events = events_of(spec);
	struct pctr_open request = { .count = pctr_events_count(events) };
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

	perf = open_perf(1, 0, -1, false);
	report("Read 1 by `rdpmc`", mapped, perfs_mapped_read(&perf), NOTHING);
	report("Read 1 from sysfs, against perf's `read`", sysfs,
	       COST(REPEATS, read_perf(&perf)), floor);
	close_perf(&perf);
}

static void four_counters(void)
{
	struct pctr_events *others = events_of("branches:u,branch-misses:u");
	struct pctr_events *four = events_of(FOUR_EVENTS);
	struct cost mapped, region, by_ioctl, stop_start, program, reopen,
		floor, perfs_read, perfs_mapped;
	struct perf_events perf;
	struct pctr_set *set;
	int turn = 0;

	OK(pctr_open(&set, FOUR_EVENTS));
	mapped = COST(REPEATS, pctr_totals(set, values));
	region = COST(REPEATS, (pctr_begin(set), pctr_end(set)));
	stop_start = COST(REPEATS, (pctr_stop(set), pctr_start(set)));
	program = COST(20, OK(pctr_program(set, 3, others, turn++ % 2)));
	pctr_close(set);
	reopen = COST(5, reopen_pctr(four));
	by_ioctl = read_by_ioctl(FOUR_EVENTS);
	floor = empty_ioctl();

	perf = open_perf(4, 0, -1, false);
	perfs_read = COST(REPEATS, read_perf(&perf));
	perfs_mapped = perfs_mapped_read(&perf);
	report("Read 4 by `rdpmc`, against perf's pages", mapped, perfs_mapped,
	       NOTHING);
	report("Read 4 by `rdpmc`, against perf's `read`", mapped, perfs_read,
	       NOTHING);
	report("Begin and end a region of 4", region,
	       (struct cost){ 2 * perfs_mapped.work, 8 }, NOTHING);
	report("Read 4 by ioctl", by_ioctl, perfs_read, floor);
	report("Stop and start 4", stop_start,
	       COST(REPEATS, (run_perf(&perf, PERF_EVENT_IOC_DISABLE),
			      run_perf(&perf, PERF_EVENT_IOC_ENABLE))),
	       !strcmp(driver, "direct") ? (struct cost){ 2 * floor.work, 0 } :
					   NOTHING);
	report("Change one event of 4", program, perfs_change(&perf), NOTHING);
	close_perf(&perf);
	report("Parse 4 names",
	       COST(20, pctr_events_free(events_of(FOUR_EVENTS))), NOTHING,
	       NOTHING);
	report("Open and close 4, ready for `rdpmc`", reopen,
	       COST(5, reopen_perf()), NOTHING);
}

static void every_counter(void)
{
	struct cost mapped, by_ioctl = read_by_ioctl(all_events());
	struct perf_events perf;
	struct pctr_set *set;

	OK(pctr_open(&set, all_events()));
	mapped = COST(REPEATS, pctr_totals(set, values));
	pctr_close(set);

	perf = open_perf(all_counters(), 0, -1, false);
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

	perf = open_perf(4, -1, 0, false);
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

static int ping[2], pong[2];

static pid_t start_echo(void)
{
	pid_t child;
	char byte;

	CHECK(!pipe(ping) && !pipe(pong));
	child = fork();
	while (!child && read(ping[0], &byte, 1) == 1)
		write(pong[1], &byte, 1);
	return child;
}

/* There and back: each of the two tasks is switched out and in once. */
static struct cost round_trip(void)
{
	char byte = 0;

	return COST(REPEATS,
		    (write(ping[1], &byte, 1), read(pong[0], &byte, 1)));
}

static struct cost added(struct cost bare)
{
	return scaled_difference(round_trip(), bare, 1);
}

static void compare_switches(const char *name, struct cost bare,
			     const pid_t *tasks, int count)
{
	struct perf_events perf[2];
	struct pctr_set *sets[2];
	struct cost ours;

	for (int i = 0; i < count; i++) {
		sets[i] = open_on(FOUR_EVENTS, tasks[i], 0, NULL);
		OK(pctr_start(sets[i]));
	}
	ours = added(bare);
	for (int i = 0; i < count; i++)
		pctr_close(sets[i]);
	settle();
	for (int i = 0; i < count; i++)
		perf[i] = open_perf(4, tasks[i], -1, false);
	report(name, ours, added(bare), NOTHING);
	for (int i = 0; i < count; i++)
		close_perf(&perf[i]);
	settle();
}

void bench_switches(void)
{
	pid_t tasks[] = { getpid(), start_echo(), fork() };
	struct cost bare;

	while (!tasks[2])
		pause();
	unload_module();
	bare = round_trip();
	settle();
	report("Two switches, with the module idle", added(bare), NOTHING,
	       NOTHING);
	compare_switches("Two switches between tasks that nobody watches", bare,
			 tasks + 2, 1);
	compare_switches("Switch a task with 4 events out and in", bare, tasks,
			 1);
	compare_switches("A pipe round trip between two such tasks", bare,
			 tasks, 2);
	for (int i = 1; i < 3; i++) {
		kill(tasks[i], SIGKILL);
		waitpid(tasks[i], NULL, 0);
	}
}

static struct cost read_perf_everywhere(int events)
{
	int count = cpu_count();
	struct perf_events perf[count];
	struct cost cost;

	for (int cpu = 0; cpu < count; cpu++)
		perf[cpu] = open_perf(events, -1, cpu, false);
	cost = COST(20, for (int cpu = 0; cpu < count; cpu++)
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
	cost = COST(20, CHECK(!ioctl(pctr_fd(set), PCTR_IOC_SNAPSHOT, &list)));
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
	struct cost sum, each, floor = NOTHING;

	OK(pctr_start(set));
	sum = COST(20, OK(pctr_totals(set, values)));
	pctr_close(set);
	each = snapshot_with(open_on(all_events(), PCTR_ON_CPUS, 0, NULL),
			     all_counters() * cpu_count());
	/* A set on a task holds the driver, so that each CPU is asked in vain. */
	if (!strcmp(driver, "direct"))
		floor = snapshot_with(
			open_on("branches:u", PCTR_THIS_THREAD, 0, NULL), 0);
	settle();

	report(text("Sum 4 over %s", cpus), sum, read_perf_everywhere(4),
	       cpu_count() > 1 ? floor : NOTHING);
	report(text("Snapshot every counter of %s", cpus), each,
	       read_perf_everywhere(all_counters()), floor);
}
