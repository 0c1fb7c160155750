// SPDX-License-Identifier: GPL-2.0
/* What pctr must not do to the NMI watchdog, to perf and to other users. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "lib/harness.h"
#include "lib/sets.h"

#define THRESHOLD "/proc/sys/kernel/watchdog_thresh"

static void check_watchdog_fires(void)
{
	uint64_t before = interrupts_of("PMI", -1),
		 end = now_ns() + 60000000000;

	while (interrupts_of("PMI", -1) == before) {
		CHECK(now_ns() < end);
		spin(LOOP);
	}
}

TEST(perf_and_the_watchdog_start_beside_the_default, AUTO | EMULATED)
{
	int perf;

	PUT("all/ctr0/config", "0xc0,usr");
	SAME_TEXT(get("cpu0/driver"), "shared");
	perf = perf_count(PERF_COUNT_HW_INSTRUCTIONS, 0);
	spin(LOOP);
	NEAR(perf_value(perf), LOOP);
	NEAR(get_number("cpu0/ctr0/value"), LOOP);
	PUT(THRESHOLD, "1");
	set_watchdog(true);
	check_watchdog_fires();
	PUT(THRESHOLD, "10");
}

/* Each write takes the watchdog's counters away for a moment. */
TEST_IF(the_watchdog_outlives_changes_during_opens, AUTO | EMULATED,
	chip_is("skylake"))
{
	set_watchdog(true);
	if (!fork()) {
		pin(1);
		for (;;) {
			EQUAL(try_open_on("instructions", PCTR_THIS_THREAD, 0,
					  NULL),
			      0);
			EQUAL(try_open_on("instructions", PCTR_ON_CPUS,
					  PCTR_OPEN_DIRECT, NULL),
			      -EBUSY);
			SAME_TEXT(get("holder"), "perf");
		}
	}
	/* If it had died once, perf would not hold the PMU after that write. */
	for (int i = 0; i < 1000; i++)
		PUT(THRESHOLD, i % 2 ? "1" : "2");
	check_watchdog_fires();
	PUT(THRESHOLD, "10");
	EQUAL(waitpid(-1, NULL, WNOHANG), 0);
}

static void try_direct(void)
{
	EQUAL(try_open_on("instructions:u", PCTR_THIS_THREAD, PCTR_OPEN_DIRECT,
			  NULL),
	      -EPERM);
}

TEST_IF(direct_is_the_administrators_choice, AUTO | EMULATED, has_direct())
{
	struct pctr_set *set = open_on("instructions:u", PCTR_THIS_THREAD,
				       PCTR_OPEN_DIRECT, NULL);

	SAME_TEXT(pctr_driver(set), "direct");
	SAME_TEXT(get("holder"), "pctr");
	/* It now reads as on, though it got no counter. */
	set_watchdog(true);
	pctr_close(set);
	EQUAL(try_open_on("instructions:u", PCTR_THIS_THREAD, PCTR_OPEN_DIRECT,
			  NULL),
	      -EBUSY);
	CONTAINS(pctr_error(), "sysctl kernel.nmi_watchdog=0");
	set_watchdog(false);
	as_member(try_direct);
	PUT("cpu0/ctr0/event", "0xc0");
	EQUAL(try_open_on("instructions:u", PCTR_THIS_THREAD, PCTR_OPEN_DIRECT,
			  NULL),
	      -EBUSY);
	CONTAINS(pctr_error(), "counters are on under shared");
}

static uint64_t disturbances(void)
{
	return interrupts_of("CAL", 2) + interrupts_of("IWI", 2) +
	       interrupts_of("NMI", 2);
}

/* Perf and pctr each keep their hook in the scheduler for a second. */
static uint64_t disturbances_of(const char *tool)
{
	uint64_t before = disturbances();

	EQUAL(system(text(
		      "for i in $(seq 20); do %s stat -e instructions:u true 2>/dev/null || exit; done",
		      tool)),
	      0);
	sleep_ms(1500);
	return disturbances() - before;
}

TEST_IF(an_isolated_cpu_is_left_alone, BOTH | EMULATED,
	!!strstr(get("/proc/cmdline"), "isolcpus=2"))
{
	struct pctr_set *sets[2];
	uint64_t ours, perfs;
	char *timers;

	keep_busy(2);
	sleep_ms(1500);
	perfs = disturbances_of("perf");
	ours = disturbances_of("pctr");
	printf("# %" PRIu64 " interrupts, and %" PRIu64 " under perf\n", ours,
	       perfs);
	BETWEEN(ours, 0, perfs);

	sets[0] = open_on("instructions:u", PCTR_THIS_THREAD, PCTR_OPEN_INHERIT,
			  NULL);
	sets[1] = open_on("branches:u", PCTR_ON_CPUS, 0, "0");
	for (int i = 0; i < 2; i++)
		OK(pctr_start(sets[i]));
	timers = slurp("/proc/timer_list");
	EQUAL(!!strstr(timers, "pctr"), under_direct());
	CHECK(!strstr(strstr(timers, "cpu: 2"), "pctr"));
}

TEST(the_administrators_sample_rate_holds, SHARED | EMULATED)
{
	const char *limit = "/proc/sys/kernel/perf_event_max_sample_rate";
	char *percent =
		strdup(get("/proc/sys/kernel/perf_cpu_time_max_percent"));
	uint64_t start = now_ns();

	PUT("/proc/sys/kernel/perf_cpu_time_max_percent", "99");
	PUT(limit, "5000");
	PUT("cpu0/ctr0/config", "event=0xc0,usr,period=2000");
	spin(2 * LOOP);
	PUT("cpu0/ctr0/enable", "0");
	PUT(limit, "100000");
	PUT("/proc/sys/kernel/perf_cpu_time_max_percent", percent);
	BETWEEN(stat_of("samples") + stat_of("lost"), 10,
		50 + (now_ns() - start) / 200000);
	NEAR(get_number("cpu0/ctr0/value"), 2 * LOOP);
}

/* The child of a process with perf's pages keeps the right, with pctr or without. */
TEST(perfs_grant_of_rdpmc_is_perfs_business, SHARED)
{
	struct perf_event_attr attr = { .config = PERF_COUNT_HW_INSTRUCTIONS };
	pid_t child;

	PUT(PARAMETERS "driver", "auto");
	CHECK(mmap(NULL, 4096, PROT_READ, MAP_SHARED,
		   perf_open(&attr, 0, -1, -1), 0) != MAP_FAILED);
	open_on("instructions:u", PCTR_THIS_THREAD, PCTR_OPEN_INHERIT, NULL);
	child = fork();
	if (!child)
		_exit((int)(__builtin_ia32_rdpmc(0) & 0));
	join(child);
}

TEST(a_refused_write_stops_nothing, SHARED)
{
	const char *branches = strdup(text("event=%u,usr", branches_event()));

	/* On cpu0 the old event would have to make way; cpu1 has none to. */
	PUT("cpu0/ctr0/config", branches);
	fill_pmu(0);
	fill_pmu(1);
	spin(LOOP);
	REFUSED("all/ctr0/config", text("%s,cmask=1", branches), EBUSY,
		"on cpu1");
	spin(LOOP);
	NEAR(get_number("cpu0/ctr0/value"), LOOP / 2);
}

TEST_IF(nor_does_one_that_no_counter_suits, SHARED, has_fixed_counters())
{
	PUT("cpu0/ctr0/config", "0xc0,usr");
	fill_pmu(0);
	spin(LOOP);
	/* Instructions are on a fixed counter, which is of no use to branches. */
	REFUSED("cpu0/ctr0/config", text("event=%u,usr", branches_event()),
		EBUSY, "no free counter");
	spin(LOOP);
	NEAR(get_number("cpu0/ctr0/value"), 2 * LOOP);
}

TEST(a_failed_open_holds_no_slot, SHARED)
{
	fill_pmu(1);
	EQUAL(try_open_on("branches:u", PCTR_ON_CPUS, 0, NULL), -ENOSPC);
	SAME_TEXT(get("all/ctr0/state"), "off");
	SAME_TEXT(get("cpu0/driver"), "idle");
}
