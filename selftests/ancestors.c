// SPDX-License-Identifier: GPL-2.0
/* P5, P6, K7, K8 and NetBurst, whose events are reached here by name. */
#include "lib/harness.h"
#include "lib/sets.h"

#define PERIOD 400000

static bool is_family(const char *pmu)
{
	return !strcmp(pctr_host_pmu(), pmu);
}

static bool is_threaded(void)
{
	return get_number("cpu0/counters") == 9;
}

static char *config_of(const char *spec)
{
	char *config = text(" ");

	OK(pctr_config_of(pctr_events_get(events_of(spec), 0), config, 256));
	return config;
}

/* NetBurst's counters for retirement events; a thread numbers its own. */
static const char *retirement_counter(int which)
{
	return text("ctr%d", which + (!is_family("netburst") ? 0 :
				      is_threaded()	     ? 6 :
							       12));
}

static char *file_of(const char *cpu, int which, const char *file)
{
	return text("%s/%s/%s", cpu, retirement_counter(which), file);
}

TEST(a_loop_counts_true_through_sysfs, BOTH)
{
	PUT(file_of("all", 0, "config"), config_of("instructions:u"));
	spin(LOOP / 2);
	pin(1);
	spin(LOOP / 2);
	NEAR(get_number(file_of("all", 0, "value")), LOOP);
	WITHIN(get_number(file_of("cpu1", 0, "value")), LOOP / 2, LOOP / 1000);
}

/* On P5 and P6 the two counters share a register, or a bit of one. */
TEST(one_counter_outlives_the_other, DIRECT)
{
	for (int first = 0; first < 2; first++) {
		PUT(file_of("cpu0", first, "config"), config_of("branches:u"));
		PUT(file_of("cpu0", !first, "config"),
		    config_of("instructions:u"));
		spin(LOOP / 2);
		NEAR(get_number(file_of("cpu0", first, "value")) + LOOP,
		     LOOP / 8 + LOOP);
		PUT(file_of("cpu0", first, "event"), "off");
		spin(LOOP / 2);
		NEAR(get_number(file_of("cpu0", !first, "value")), LOOP);
		PUT(file_of("cpu0", !first, "event"), "off");
	}
}

TEST(a_loop_counts_true_through_a_set, BOTH)
{
	uint64_t counts[2];
	struct pctr_set *set;

	/* The watchdog has one of P6's two counters. */
	OK(pctr_open(&set, is_family("p6") && !under_direct() ?
				   "instructions:u,tsc" :
				   "instructions:u,branches:u"));
	pctr_begin(set);
	spin(LOOP / 2);
	pin(1);
	spin(LOOP / 2);
	pctr_end(set);
	EQUAL(pctr_read(set, counts), PCTR_SWITCHED | PCTR_MIGRATED);
	NEAR(counts[0], LOOP);
	if (!strcmp(pctr_name(set, 1), "branches:u"))
		NEAR(counts[1], LOOP / 4);
}

TEST_IF(samples_land_in_the_loop, BOTH, !is_family("p5"))
{
	unsigned int hits = 0;

	PUT(file_of("all", 0, "config"),
	    text("%s,period=%d", config_of("instructions:u"), PERIOD));
	spin(LOOP / 2);
	pin(1);
	spin(LOOP / 2);
	NEAR(get_number(file_of("all", 0, "value")), LOOP);
	for_each_line(line, slurp(DEBUGFS "samples"))
		hits += number_field(line, "ip") - (uintptr_t)spin <
			(uintptr_t)spin_end - (uintptr_t)spin;
	WITHIN(hits, LOOP / PERIOD, 4);
}

TEST_IF(a_storm_is_throttled_and_every_nmi_claimed, DIRECT | EMULATED,
	!is_family("p5"))
{
	uint64_t overflows = meter(METER_OVERFLOWS);
	unsigned int least = get_number("cpu0/min_period");

	PUT(PARAMETERS "max_rate", "1000");
	PUT(file_of("cpu0", 0, "config"),
	    text("%s,period=%u", config_of("instructions"), least));
	PUT(file_of("cpu0", 1, "config"),
	    text("%s,period=%u", config_of("branches"), least + 48));
	spin(LOOP / 4);
	CHECK(get_number(file_of("cpu0", 0, "value")) > LOOP / 4);
	PUT(file_of("cpu0", 0, "event"), "off");
	PUT(file_of("cpu0", 1, "event"), "off");
	CHECK(stat_of("throttled") > 0);
	EQUAL(stat_of("samples") + stat_of("lost"),
	      meter(METER_OVERFLOWS) - overflows);
}

TEST(totals_pass_the_hardwares_width, DIRECT | EMULATED)
{
	uint64_t wrap = 1ULL << get_number("cpu0/width");

	PUT(file_of("cpu0", 0, "config"),
	    is_family("netburst") ?
		    "event=43,umask=1,usr" :
		    text("event=%d,usr", is_family("p5") ? METER_FAST_P5_EVENT :
							   METER_FAST_EVENT));
	for (int step = 0; step < 12; step++) {
		spin(METER_WRAP_INSTRUCTIONS / 4);
		WITHIN(get_number(file_of("cpu0", 0, "value")) / (wrap / 400),
		       (step + 1) * 100, step + 1);
	}
}

TEST_IF(p5_has_clocks_and_cannot_sample, DIRECT | EMULATED, is_family("p5"))
{
	REFUSED("cpu0/ctr0/period", "10000", EOPNOTSUPP, "cannot sample");
	REFUSED("cpu0/ctr0/flags", "edge", EOPNOTSUPP, "no such flag");
	REFUSED("cpu0/ctr0/umask", "1", ERANGE, "limit of 0");
	REFUSED("cpu0/ctr0/event", "0x10", EOPNOTSUPP, "no counter");
	EQUAL(put("cpu0/ctr0/event", "0x2a"), chip_is("p5") ? ERANGE : 0);
	PUT("cpu0/ctr1/config", "event=0x16,usr,clocks");
	spin(LOOP);
	NEAR(get_number("cpu0/ctr1/value"), 2 * LOOP);
}

TEST_IF(p6_ties_events_to_counters_and_has_mesi, DIRECT | EMULATED,
	is_family("p6"))
{
	struct pctr_set *set;

	REFUSED("cpu0/ctr1/event", "0xc1", EOPNOTSUPP, "only on ctr0");
	REFUSED("cpu0/ctr0/event", "0x12", EOPNOTSUPP, "only on ctr1");
	REFUSED("cpu0/ctr0/period", "0x80000000", ERANGE, "2147483647");
	OK(pctr_open(&set, "P6_L2_LD:u,P6_FLOPS:u"));
	spin(LOOP);
	NEAR(total_of(set), LOOP / 256 * 32);
	pctr_close(set);
	EQUAL(try_open_on("P6_MUL,P6_DIV", PCTR_THIS_THREAD, 0, NULL), -ENOSPC);
	EQUAL(read_msr(0, 0x186), 0);
}

#define NETBURST(name) TEST_IF(name, DIRECT | EMULATED, is_family("netburst"))
#define NETBURST_ALONE(name)             \
	TEST_IF(name, DIRECT | EMULATED, \
		is_family("netburst") && !is_threaded())

/* The model counts nothing through a wrong ESCR, or on counter 1. */
NETBURST(each_event_counts_or_is_refused_on_each_counter)
{
	uint64_t counted = 0;

	PUT(PARAMETERS "driver", "direct");
	for (int cpu = 0; cpu < 2; cpu++) {
		struct counters all = counters_of(text("cpu%d", cpu), "");

		pin(cpu);
		for (unsigned int i = 0; i < all.count; i++) {
			char *dir = strdup(text("cpu%d/%s/", cpu, all.name[i]));

			for (int event = 0; event < 47; event++) {
				int error = put(
					text("%sconfig", dir),
					text("event=%d,umask=0xffff,usr%s",
					     event,
					     event == 37 ? ",replay=1" : ""));

				CHECK(!error || error == EOPNOTSUPP);
				/* execution_event counts only what another has tagged. */
				CHECK(error || event == 36 ||
				      get_number(text("%svalue", dir)) > 0);
				counted |= (uint64_t)!error << event;
			}
			PUT(text("%sevent", dir), "off");
		}
	}
	EQUAL(counted, (1ULL << 47) - 1);
}

NETBURST(masks_default_only_where_there_is_one)
{
	PUT("cpu0/ctr0/config", "event=24,usr");
	spin(LOOP);
	NEAR(get_number("cpu0/ctr0/value"), LOOP / 4 * 9);
	REFUSED(file_of("cpu0", 0, "event"), "38", EINVAL, "needs a umask");
	REFUSED(file_of("cpu0", 0, "event"), "47", ERANGE, "end at");
	REFUSED(file_of("cpu0", 0, "cmask"), "16", ERANGE, "limit of 15");
}

NETBURST(two_events_cannot_share_an_escr)
{
	PUT(file_of("cpu0", 0, "config"), "event=38,umask=3");
	REFUSED(file_of("cpu0", 1, "config"), "event=42", EBUSY, "same ESCR");
	PUT(file_of("cpu0", 0, "event"), "off");
	/* Without hyper-threads, the second side has another. */
	EQUAL(try_open_on("instructions,branch-misses", PCTR_THIS_THREAD, 0,
			  NULL),
	      is_threaded() ? -ENOSPC : 0);
}

static int64_t count_with(int which, const char *config)
{
	PUT(file_of("cpu0", which, "config"), text("%s,usr", config));
	spin(LOOP / 2);
	return (int64_t)get_number(file_of("cpu0", which, "value")) * 2;
}

NETBURST(qualifiers_reach_the_registers)
{
	NEAR(count_with(0, "event=38,umask=1,cmask=1"), LOOP / 2);
	NEAR(count_with(0, "event=38,umask=1,cmask=1,complement"),
	     LOOP / 8 * 3);
	NEAR(count_with(0, "event=38,umask=1,compare,edge"), LOOP / 4);
	NEAR(count_with(0, "event=38,umask=1,active=single"),
	     is_threaded() ? 0 : LOOP);
	NEAR(count_with(0, "event=38,umask=1,active=both"),
	     is_threaded() ? LOOP : 0);
	SAME_TEXT(get(file_of("cpu0", 0, "flags")), "usr active=both");
	NEAR(count_with(1, "event=37,umask=1,replay=5"),
	     LOOP / 256 * (4 + 8 * 3));
	REFUSED(file_of("cpu0", 1, "config"), "event=37,umask=1", EINVAL,
		"replay=");
}

NETBURST(tags_feed_execution_event)
{
	const char *tagger = is_threaded() ? "cpu0/ctr4/config" :
					     "cpu0/ctr8/config";

	PUT(tagger, "event=22,usr,tag=2");
	EQUAL(count_with(0, "event=36,umask=1"), 0);
	NEAR(count_with(0, "event=36,umask=2"), LOOP / 256 * (8 + 4 * 7));
	PUT(tagger, "event=46,umask=0x10,usr,tag=2");
	NEAR(count_with(0, "event=36,umask=2"),
	     LOOP / 256 * (8 + 0x2e * 7 % 120));
	PUT(tagger, "off");
	EQUAL(count_with(0, "event=36,umask=2"), 0);
}

NETBURST_ALONE(a_cascade_starts_at_its_partners_overflow)
{
	PUT("cpu0/ctr14/config", "event=38,umask=1,usr,cascade");
	PUT("cpu0/ctr12/config",
	    text("event=38,umask=1,usr,period=%d", LOOP / 4));
	spin(LOOP / 8);
	EQUAL(get_number("cpu0/ctr14/value"), 0);
	spin(LOOP / 2);
	PUT("cpu0/ctr14/enable", "0");
	PUT("cpu0/ctr14/enable", "1");
	spin(LOOP / 8 * 5);
	NEAR(get_number("cpu0/ctr14/value"), LOOP);
}

TEST_IF(only_direct_will_do_where_perf_will_not, AUTO,
	is_family("netburst") || is_family("p5"))
{
	const char *file = strdup(file_of("cpu0", 0, "config"));

	PUT(file, config_of("instructions"));
	SAME_TEXT(get("cpu0/driver"), "direct");
	CONTAINS(get("driver_reason"), "perf");
	PUT(file, "off");
	PUT(PARAMETERS "driver", "shared");
	REFUSED(file, config_of("instructions"), EOPNOTSUPP, "direct driver");
}
