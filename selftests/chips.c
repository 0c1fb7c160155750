// SPDX-License-Identifier: GPL-2.0
/* What is particular to each processor: counters, restrictions and errata. */
#include "lib/harness.h"
#include "lib/sets.h"

#define CTR "cpu0/ctr0/"

static char *summary(int cpu)
{
	char *dir = strdup(text("cpu%d", cpu)), *names = "";
	struct counters all = counters_of(dir, "");

	for (unsigned int i = 0; i < all.count; i++)
		names = text("%s%c%s", names, *all.name[i],
			     strpbrk(all.name[i], "0123456789"));
	return text("%s %s %s %s %s", get(text("%s/pmu", dir)),
		    get(text("%s/counters", dir)), get(text("%s/width", dir)),
		    get(text("%s/min_period", dir)), names);
}

TEST(discovery_finds_each_cpus_counters, AUTO | EMULATED)
{
	static const char *const expected[][3] = {
		{ "core2", "intel-v2 2 40 2 c0c1f0f1f2" },
		{ "nehalem haswell", "intel-v3 4 48 32 c0c1c2c3f0f1f2" },
		{ "broadwell", "intel-v3 4 48 2 c0c1c2c3f0f1f2" },
		{ "skylake skylake-tsx", "intel-v4 4 48 2 c0c1c2c3f0f1f2" },
		{ "sapphire", "intel-v5 8 48 2 c0c1c2c3c4c5c6c7f0f1f2f3" },
		{ "alderlake", "intel-v5 8 48 2 c0c1c2c3c4c5c6c7f0f1f2f3",
		  "intel-v5 6 48 2 c0c1c2c3c4c5f0f1f2" },
		{ "perfmon6", "intel-v6 6 48 2 c0c1c2c3c5c6f0f1f2f4f5f6" },
		{ "k10", "amd-legacy 4 48 2 c0c1c2c3" },
		{ "bulldozer zen2", "amd-core 6 48 2 c0c1c2c3c4c5" },
		{ "zen5", "amd-v2 6 48 2 c0c1c2c3c4c5" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		if (!chip_is(expected[i][0]))
			continue;
		SAME_TEXT(summary(0), expected[i][1]);
		SAME_TEXT(summary(1), expected[i][2] ?: expected[i][1]);
		EQUAL(counters_of("all", "").count,
		      counters_of("cpu1", "").count);
		return;
	}
	FAIL("this chip is not in the table");
}

/* The model counts nothing on a counter that an event may not use. */
TEST(each_event_counts_or_is_refused_on_each_counter, DIRECT | EMULATED)
{
	struct counters all = counters_of("cpu0", "ctr");
	unsigned int counted = 0;

	PUT("cpu1/ctr0/event", "0xc0");
	for (unsigned int i = 0; i < all.count; i++) {
		int config = open(text("/sys/class/pctr/cpu0/%s/config",
				       all.name[i]),
				  O_WRONLY);
		int value =
			open(text("/sys/class/pctr/cpu0/%s/value", all.name[i]),
			     O_RDONLY);
		char line[32];

		for (unsigned int event = 0; event < 256; event++) {
			if (pwrite(config, line, sprintf(line, "%u,usr", event),
				   0) < 0) {
				EQUAL(errno, EOPNOTSUPP);
				continue;
			}
			spin(400);
			CHECK(pread(value, line, sizeof(line), 0) > 0);
			if (*line == '0')
				FAIL("event %#x reads 0 on %s", event,
				     all.name[i]);
			counted++;
		}
		PUT(text("cpu0/%s/event", all.name[i]), "off");
	}
	BETWEEN(counted, all.count * 256 / 3, all.count * 256);
}

TEST_IF(a_refusal_names_the_right_counters, DIRECT,
	chip_is("core2 sapphire bulldozer"))
{
	if (chip_is("core2"))
		REFUSED(CTR "event", "0x12", EOPNOTSUPP, "only on ctr1");
	if (chip_is("sapphire"))
		REFUSED("cpu0/ctr4/event", "0xd1", EOPNOTSUPP,
			"only on ctr0-3");
	if (chip_is("bulldozer"))
		REFUSED(CTR "event", "0x01", EOPNOTSUPP, "only on ctr3-5");
}

TEST_IF(perf_places_a_restricted_event, SHARED, chip_is("core2 bulldozer"))
{
	int error = put(CTR "event", chip_is("core2") ? "0x12" : "0x01");

	/* Debian's perf forgets family 15h's rules, and would read 0. */
	if (error && chip_is("bulldozer"))
		CONTAINS(get("last_error"), "cannot count it");
	else
		CHECK(get_number(CTR "value") > 0);
}

TEST_IF(amd_events_have_twelve_bits, BOTH, chip_is("k10 zen2 zen5"))
{
	PUT(CTR "config", "event=0x1c0,usr");
	spin(LOOP);
	/* The model's rate for it; event 0xc0 would count every instruction. */
	NEAR(get_number(CTR "value"), LOOP / 256 * (8 + 0x1c0 * 7 % 120));
}

TEST_IF(zen_pairs_counters_for_flops, BOTH, chip_is("zen2 zen5"))
{
	PUT(CTR "config", "event=3,usr,period=20000000");
	spin(LOOP);
	NEAR(get_number(CTR "value"), 20LL * LOOP);
	WITHIN(stat_of("samples"), 100, 1);
	REFUSED(CTR "event", "0xfff", EOPNOTSUPP, "no counter");
	if (!under_direct())
		return;
	REFUSED("cpu0/ctr1/event", "0xc0", EBUSY, "takes ctr1 as well");
	REFUSED("cpu0/ctr3/event", "3", EOPNOTSUPP, "only on ctr0,2,4");
	PUT("cpu0/ctr3/event", "0xc0");
	REFUSED("cpu0/ctr2/event", "3", EBUSY, "takes ctr3 as well");
	PUT(CTR "event", "0xc0");
	PUT("cpu0/ctr1/event", "0xc0");
}

TEST_IF(period_floors_hold, BOTH, chip_is("core2 nehalem haswell broadwell"))
{
	if (chip_is("nehalem haswell")) {
		REFUSED(CTR "period", "31", ERANGE, "from 32");
		PUT(CTR "period", "32");
	}
	if (chip_is("haswell broadwell")) {
		REFUSED("cpu0/ctr1/config", "0xc0,umask=1,period=64", ERANGE,
			"from 128");
		PUT("cpu0/ctr1/config", "0xc0,umask=1,usr,period=128");
	}
	if (chip_is("broadwell"))
		REFUSED("cpu0/ctr1/period", "1000", ERANGE, "multiple of 64");
	if (chip_is("core2 nehalem")) {
		REFUSED(CTR "period", "2147483648", ERANGE, "to 2147483647");
		PUT(CTR "config", "0xc0,usr,period=2147483647");
		spin(LOOP);
		NEAR(get_number(CTR "value"), LOOP);
	}
}

/* Unless the erratum is worked around, the model counts cycles here. */
TEST_IF(nehalem_changes_events_cleanly, BOTH, chip_is("nehalem"))
{
	PUT("cpu0/ctr1/config", "event=0xc0,usr");
	PUT(CTR "config", "event=0xc0,usr");
	spin(LOOP / 2);
	PUT(CTR "config", "event=0xc4,usr");
	spin(LOOP);
	NEAR(get_number(CTR "value"), LOOP / 4);
	NEAR(get_number("cpu0/ctr1/value"), LOOP / 2 * 3);
}

TEST_IF(tsx_withholds_counter_3, DIRECT, chip_is("skylake-tsx"))
{
	REFUSED("cpu0/ctr3/event", "0xc0", EOPNOTSUPP, "TSX");
}

static bool has_siblings(void)
{
	return get_number("/sys/devices/system/cpu/smt/active");
}

TEST_IF(events_that_leak_to_a_sibling_are_left_to_perf, DIRECT,
	chip_is("haswell"))
{
	if (has_siblings())
		REFUSED(CTR "event", "0xd1", EOPNOTSUPP, "hyper-thread");
	else
		PUT(CTR "event", "0xd1");
}

TEST_IF(northbridge_events_are_left_to_perf, DIRECT, chip_is("k10"))
{
	REFUSED(CTR "event", "0xe0", EOPNOTSUPP, "northbridge");
}

static const char *offcore(void)
{
	return chip_is("skylake") ? "event=0xb7,umask=1,usr" :
				    "event=0x2a,umask=1,usr";
}

#define HAS_OFFCORE chip_is("skylake sapphire")

TEST_IF(direct_refuses_a_second_msr, DIRECT, HAS_OFFCORE)
{
	REFUSED(CTR "config", offcore(), EOPNOTSUPP, "second MSR");
	REFUSED(CTR "config", text("%s,extra=1", offcore()), EOPNOTSUPP,
		"shared driver");
}

/* The model's rate for these events follows their second register. */
TEST_IF(a_second_msr_works_through_perf, SHARED | AUTO, HAS_OFFCORE)
{
	PUT(CTR "config", text("%s,extra=0x10001", offcore()));
	SAME_TEXT(get("cpu0/driver"), "shared");
	CONTAINS(get(CTR "config"), "extra=0x10001");
	PUT("cpu0/ctr1/config", "event=0xc6,umask=1,usr,extra=0x11");
	spin(LOOP);
	NEAR(get_number(CTR "value"), LOOP / 256 * (16 + 0x10001 % 101));
	NEAR(get_number("cpu0/ctr1/value"), LOOP / 256 * (16 + 0x11));
	REFUSED(CTR "config", offcore(), EOPNOTSUPP, "needs extra=");
	REFUSED(CTR "config", text("%s,extra=%llu", offcore(), 1ULL << 50),
		EOPNOTSUPP, "perf refuses");
	REFUSED(CTR "config", "event=0xcd,umask=1,extra=3", EOPNOTSUPP, "PEBS");
}

TEST_IF(and_through_a_threads_own_perf_events, SHARED | AUTO, HAS_OFFCORE)
{
	const char *bare = strdup(text("cpu/%s/", offcore()));
	struct pctr_set *set =
		open_self(text("cpu/%s,extra=0x10001/", offcore()));

	SAME_TEXT(pctr_method(set), "rdpmc");
	spin(LOOP);
	NEAR(total_of(set), LOOP / 256 * (16 + 0x10001 % 101));
	EQUAL(pctr_program(set, 0, events_of(bare), 0), -EOPNOTSUPP);
	EQUAL(try_open_on(bare, PCTR_THIS_THREAD, 0, NULL), -EOPNOTSUPP);
	CONTAINS(pctr_error(), "needs extra=");
	EQUAL(try_open_on("instructions/extra=1/", PCTR_THIS_THREAD, 0, NULL),
	      -EOPNOTSUPP);
	CONTAINS(pctr_error(), "takes no extra=");
}

TEST_IF(all_takes_only_common_events_on_a_hybrid, BOTH, chip_is("alderlake"))
{
	REFUSED("all/ctr0/event", "0xd1", EOPNOTSUPP, "core types");
	PUT("cpu0/ctr0/event", "0xd1");
	PUT("cpu1/ctr0/event", "0xd1");
	CHECK(get_number("cpu1/ctr0/value") > 0);
	EQUAL(read_error("all/ctr0/value"), EIO);
	PUT("all/ctr0/config", "event=0x2e,umask=0x41");
	PUT("all/fixed2/event", "on");
	CHECK(get_number("all/ctr0/value") > 0);
}

TEST_IF(a_cpu_newer_than_pctr_goes_to_shared, AUTO, chip_is("perfmon6"))
{
	PUT(CTR "event", "0xc0");
	SAME_TEXT(get("cpu0/driver"), "shared");
	PUT(CTR "event", "off");
	PUT(PARAMETERS "driver", "direct");
	REFUSED(CTR "event", "0xc0", EOPNOTSUPP, "perfmon v6");
}
