// SPDX-License-Identifier: GPL-2.0
/* What an event's name brings with it: its counters, its core type, its rights. */
#include <sys/stat.h>

#include "lib/harness.h"
#include "lib/sets.h"

TEST_IF(a_names_counters_are_obeyed, BOTH, chip_is("skylake"))
{
	struct pctr_events *events = events_of("branch-misses,branches");
	struct pctr_target target = { sizeof(target), PCTR_ON_CPUS };
	struct pctr_set *set;

	pctr_events_get(events, 0)->counters = 0x4;
	pctr_events_get(events, 1)->counters = 0x4;
	EQUAL(-pctr_open_on(&set, events, &target), ENOSPC);
	pctr_events_get(events, 1)->counters = 0x6;
	OK(pctr_open_on(&set, events, &target));
}

TEST_IF(any_thread_reaches_the_selector, BOTH, chip_is("skylake"))
{
	struct pctr_set *set = open_self("cpu/inst_retired.any,any/u");

	spin(LOOP);
	NEAR(total_of(set), LOOP);
	pctr_close(set);
	PUT("cpu0/ctr0/config", "event=0x3c,anythread");
	CONTAINS(get("cpu0/ctr0/config"), "anythread");
	if (under_direct())
		CHECK(read_msr(0, 0x186) & 1 << 21);
}

TEST_IF(any_thread_is_not_for_members, BOTH, chip_is("skylake"))
{
	CHECK(!chmod("/dev/pctr", 0666));
	become(NOBODY, NOBODY);
	pctr_close(open_self("cpu_clk_unhalted.thread:u"));
	CHECK(try_open_on("cpu_clk_unhalted.thread_any:u", PCTR_THIS_THREAD, 0,
			  NULL) < 0);
	CONTAINS(pctr_error(), "CAP_PERFMON");
}

/* Its caller has room for one count. */
TEST_IF(pctr_open_never_makes_two_events_of_one, SHARED, chip_is("alderlake"))
{
	struct pctr_set *set;

	EQUAL(-pctr_open(&set, "inst_retired.any"), EINVAL);
	CONTAINS(pctr_error(), "cpu_core/NAME/");
}

TEST(a_set_refuses_what_only_stat_counts, AUTO)
{
	struct pctr_set *set;

	EQUAL(-pctr_open(&set, "instructions,duration_time"), EOPNOTSUPP);
	CONTAINS(pctr_error(), "\"duration_time\"");
}
