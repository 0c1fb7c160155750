// SPDX-License-Identifier: GPL-2.0
/*
 * A real machine lowers perf's greatest sample rate by itself when NMIs are
 * slow, and stops a counter that exceeds it. Other suites run with that off.
 */
#include "lib/harness.h"

#define MAX_RATE "/proc/sys/kernel/perf_event_max_sample_rate"
#define CPU_SHARE "/proc/sys/kernel/perf_cpu_time_max_percent"
#define PERIOD 20000

static char *rate_before, *share_before;

static void restore(void)
{
	put(MAX_RATE, rate_before);
	put(CPU_SHARE, share_before);
}

static void have_perf_lower_its_rate(void)
{
	struct perf_event_attr attr = { .config = PERF_COUNT_HW_INSTRUCTIONS,
					.sample_period = PERIOD,
					.exclude_kernel = 1 };
	uint64_t end = now_ns() + 60000000000;
	int perf;

	rate_before = strdup(get(MAX_RATE));
	share_before = strdup(get(CPU_SHARE));
	atexit(restore);
	PUT(CPU_SHARE, "1");
	perf = perf_open(&attr, -1, 0, -1);
	CHECK(perf >= 0);
	while (get_number(MAX_RATE) > 5000 && now_ns() < end)
		spin(LOOP / 10);
	close(perf);
	BETWEEN(get_number(MAX_RATE), 1, 5000);
}

TEST(a_lowered_rate_hides_no_events, SHARED | EMULATED)
{
	have_perf_lower_its_rate();
	PUT("cpu0/ctr0/config", "event=0xc0,usr");
	PUT("cpu0/ctr1/config", text("event=0xc0,usr,period=%d", PERIOD));
	spin(LOOP);
	NEAR(get_number("cpu0/ctr0/value"), LOOP);
	if (!read_error("cpu0/ctr1/value"))
		NEAR(get_number("cpu0/ctr1/value"), LOOP);
	if (!stat_of("throttled"))
		NEAR(stat_of("samples") + stat_of("lost"), LOOP / PERIOD);
}
