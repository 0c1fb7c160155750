// SPDX-License-Identifier: GPL-2.0
/* Totals are right, whatever is done to a counter while it runs. */
#include "lib/harness.h"

#define VALUE "cpu0/ctr0/value"

static int64_t growth(const char *path, uint64_t instructions)
{
	uint64_t before = get_number(path);

	spin(instructions);
	return (int64_t)(get_number(path) - before);
}

static void spin_on_each_cpu(void)
{
	int cpus = cpu_count();

	for (int cpu = 0; cpu < cpus; cpu++) {
		pin(cpu);
		spin(LOOP / cpus);
	}
}

TEST(one_echo_counts_a_loop, BOTH)
{
	PUT("cpu0/ctr0/flags", "usr\n");
	SAME_TEXT(get("cpu0/driver"), "idle");
	PUT("cpu0/ctr0/event", "0xc0\n");
	spin(LOOP);
	NEAR(get_number(VALUE), LOOP);
	SAME_TEXT(get("cpu0/ctr0/state"), "running");
	SAME_TEXT(get("cpu0/driver"), test_driver);
	EQUAL(read_error("cpu1/ctr0/value"), ENODATA);
}

TEST(all_sums_the_cpus, BOTH)
{
	PUT("all/ctr0/config", "event=0xc0,usr");
	spin_on_each_cpu();
	NEAR(get_number("all/ctr0/value"), LOOP);
	NEAR(get_number("cpu1/ctr0/value") + LOOP, LOOP / cpu_count() + LOOP);
	PUT("all/ctr0/value", "0");
	BETWEEN(get_number("all/ctr0/value"), 0, LOOP / 1000);
}

TEST(sampling_leaves_the_total_exact, BOTH)
{
	PUT("cpu0/ctr0/config", "event=0xc0,usr,period=100003");
	spin(LOOP);
	NEAR(get_number(VALUE), LOOP);
	PUT("all/ctr0/config", "event=0xc0,usr,period=100003");
	spin_on_each_cpu();
	NEAR(get_number("all/ctr0/value"), LOOP);
	CHECK(stat_of("samples") > 0);
}

TEST(each_counter_counts, BOTH)
{
	for (int cpu = 0; cpu < 2; cpu++) {
		struct counters all = counters_of(text("cpu%d", cpu), "ctr");

		pin(cpu);
		for (unsigned int i = 0; i < all.count; i++) {
			const char *dir = text("cpu%d/%s", cpu, all.name[i]);

			if (i == 3 && chip_is("skylake-tsx") && under_direct())
				continue;
			PUT(text("%s/config", dir), "event=0xc0,usr");
			NEAR(growth(text("%s/value", dir), LOOP / 5), LOOP / 5);
			PUT(text("%s/event", dir), "off");
		}
	}
}

TEST(branches_count_true, BOTH)
{
	PUT("cpu0/ctr0/config", text("event=%u,usr", branches_event()));
	NEAR(growth(VALUE, LOOP), LOOP / 4);
}

/* Silicon does not take the same number of cycles twice. */
static void check_cycles(const char *counter, const char *event)
{
	int perf = perf_count(PERF_COUNT_HW_CPU_CYCLES, 0);
	int64_t expected;

	CHECK(perf >= 0);
	spin(LOOP);
	expected = (int64_t)perf_value(perf);
	close(perf);
	PUT(text("cpu0/%s/config", counter), text("event=%s,usr", event));
	WITHIN(growth(text("cpu0/%s/value", counter), LOOP), expected,
	       expected / (is_emulated() ? 1000 : 4));
}

TEST(cycles_agree_with_perf, BOTH)
{
	check_cycles("ctr0", text("%u", cycles_event()));
}

TEST_IF(fixed_counters_count, BOTH, has_fixed_counters())
{
	check_cycles("fixed1", "on");
	PUT("cpu0/fixed0/config", "event=0xc0,usr");
	NEAR(growth("cpu0/fixed0/value", LOOP), LOOP);
	PUT("cpu0/fixed2/flags", "usr");
	PUT("cpu0/fixed2/event", "on");
	/* The model's reference clock ticks three times an instruction. */
	if (is_emulated())
		NEAR(growth("cpu0/fixed2/value", LOOP), 3 * LOOP);
	else
		CHECK(growth("cpu0/fixed2/value", LOOP) > LOOP / 100);
}

TEST(modes_split_the_instructions, BOTH | EMULATED)
{
	uint64_t all, user, os, both;

	PUT("cpu0/ctr0/config", "event=0xc0,os");
	PUT("cpu0/ctr1/event", "0xc0");
	os = get_number(VALUE);
	both = get_number("cpu0/ctr1/value");
	all = meter(METER_INSTRUCTIONS);
	user = meter(METER_USER_INSTRUCTIONS);
	while (meter(METER_INSTRUCTIONS) - all < LOOP)
		spin_in_kernel(1);
	spin(LOOP);
	all = meter(METER_INSTRUCTIONS) - all;
	user = meter(METER_USER_INSTRUCTIONS) - user;
	NEAR(get_number(VALUE) - os, all - user);
	NEAR(get_number("cpu0/ctr1/value") - both, all);
}

TEST(a_pause_keeps_the_value, BOTH)
{
	PUT("cpu0/ctr0/config", "event=0xc0,usr");
	spin(LOOP / 2);
	PUT("cpu0/ctr0/enable", "0");
	SAME_TEXT(get("cpu0/ctr0/state"), "paused");
	EQUAL(growth(VALUE, LOOP / 10), 0);
	PUT("cpu0/ctr0/enable", "1");
	spin(LOOP / 2);
	NEAR(get_number(VALUE), LOOP);

	PUT("cpu0/ctr0/enable", "0");
	PUT("cpu0/ctr0/event", "0xc0");
	SAME_TEXT(get("cpu0/ctr0/state"), "running");
}

TEST(the_value_can_be_set, BOTH)
{
	PUT("cpu0/ctr0/config", "event=0xc0,usr");
	spin(LOOP / 10);
	PUT(VALUE, "1000000000000");
	spin(LOOP);
	NEAR(get_number(VALUE) - 1000000000000, LOOP);
	PUT("cpu0/ctr0/enable", "0");
	PUT(VALUE, "18446744073709551615");
	SAME_TEXT(get(VALUE), "18446744073709551615");
}

TEST(a_new_meaning_restarts_the_value, BOTH)
{
	static const char *const changes[][2] = { { "event", "0xc0" },
						  { "flags", "usr edge" },
						  { "cmask", "1" },
						  { "config", "0xc0,usr" } };

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		PUT("cpu0/ctr0/config", "event=0xc0,usr");
		PUT(VALUE, "1000000000000");
		PUT(text("cpu0/ctr0/%s", changes[i][0]), changes[i][1]);
		BETWEEN(get_number(VALUE), 0, LOOP / 100);
	}
}

TEST(other_changes_keep_the_value, BOTH)
{
	static const char *const changes[][2] = { { "period", "500000" },
						  { "stack", "1" },
						  { "period", "0" },
						  { "umask", "0" },
						  { "flags", "usr" } };

	PUT("cpu0/ctr0/config", "event=0xc0,usr");
	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		spin(LOOP / ARRAY_SIZE(changes));
		PUT(text("cpu0/ctr0/%s", changes[i][0]), changes[i][1]);
	}
	NEAR(get_number(VALUE), LOOP);
}

/* The model thins a count by its own share for each qualifier. */
TEST(qualifiers_reach_the_hardware, BOTH | EMULATED)
{
	PUT("cpu0/ctr0/config", "event=0xc0,usr,cmask=1");
	NEAR(growth(VALUE, LOOP / 2), LOOP / 4);
	PUT("cpu0/ctr0/flags", "usr,inv");
	NEAR(growth(VALUE, LOOP / 2), LOOP / 16 * 3);
	PUT("cpu0/ctr0/config", "event=0xc0,usr,edge");
	NEAR(growth(VALUE, LOOP / 2), LOOP / 8);
}

static void run_on_cpu1(uint64_t instructions)
{
	pin(1);
	spin(instructions);
	pin(0);
}

/*
 * Both counters start and are read while CPU 1 runs no user code, so the fast
 * event must be an exact multiple of the instructions.
 */
TEST(totals_survive_wraps_unread, BOTH | EMULATED)
{
	uint64_t wrap = 1ULL << get_number("cpu1/width");
	uint64_t weight = wrap / METER_WRAP_INSTRUCTIONS;

	PUT("cpu1/ctr0/config", text("event=%u,usr", METER_FAST_EVENT));
	PUT("cpu1/ctr1/config", "event=0xc0,usr");
	for (int step = 0; step < 7; step++) {
		/* As much as a second can hold, and then that second. */
		run_on_cpu1(METER_WRAP_INSTRUCTIONS * 7 / 16);
		sleep_ms(under_direct() ? 1100 : 0);
	}
	CHECK(get_number("cpu1/ctr0/value") > 3 * wrap);
	EQUAL(get_number("cpu1/ctr0/value"),
	      weight * get_number("cpu1/ctr1/value"));
}

TEST(totals_cross_31_and_32_bits, BOTH | EMULATED)
{
	uint64_t weight =
		(1ULL << get_number("cpu1/width")) / METER_WRAP_INSTRUCTIONS;

	PUT("cpu1/ctr0/config", text("event=%u,usr", METER_FAST_EVENT));
	PUT("cpu1/ctr1/config", "event=0xc0,usr");
	while (get_number("cpu1/ctr0/value") < 1ULL << 33) {
		run_on_cpu1(4 + (1ULL << 29) / weight);
		EQUAL(get_number("cpu1/ctr0/value"),
		      weight * get_number("cpu1/ctr1/value"));
	}
}

TEST(without_a_pmu_there_are_no_counters, AUTO | NO_PMU)
{
	unload_module();
	load_module("");
	SAME_TEXT(get("cpu0/pmu"), "none");
	SAME_TEXT(get("cpu0/counters"), "0");
	EQUAL(counters_of("cpu0", "").count + counters_of("all", "").count, 0);
	EQUAL(system("dmesg | grep -q 'pctr: no counters: '"), 0);
	EQUAL(stat_of("samples"), 0);
}
