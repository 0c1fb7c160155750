// SPDX-License-Identifier: GPL-2.0
/* All who only count the same event on a CPU use one hardware counter. */
#include <sys/ioctl.h>

#include "lib/harness.h"
#include "lib/sets.h"

#define USERS 12

/* Gives every other slot an event of its own, until the PMU is full. */
static void fill_slots(unsigned int first)
{
	struct counters all = counters_of("all", "");

	for (unsigned int i = first; i < all.count; i++)
		put(text("all/%s/config", all.name[i]),
		    *all.name[i] == 'f' ?
			    "on,os" :
			    text("event=%u,cmask=%u", branches_event(), i + 1));
}

static void open_users(struct pctr_set **sets)
{
	for (int i = 0; i < USERS; i++) {
		sets[i] = i % 2 ? open_on("instructions:u", PCTR_ON_CPUS, 0,
					  NULL) :
				  open_on("instructions:u", PCTR_THIS_THREAD,
					  PCTR_OPEN_INHERIT, NULL);
		OK(pctr_start(sets[i]));
	}
}

static void spin_on_both(void)
{
	pin(1);
	spin(LOOP);
	pin(0);
	spin(LOOP);
}

TEST(sets_take_no_counter_for_what_is_counted, BOTH)
{
	struct pctr_set *sets[USERS];

	PUT("all/ctr0/config", "0xc0,usr");
	fill_slots(1);
	EQUAL(try_open_on("branches:u", PCTR_ON_CPUS, 0, NULL), -ENOSPC);
	open_users(sets);
	spin_on_both();
	for (int i = 0; i < USERS; i++)
		NEAR(total_of(sets[i]), 2 * LOOP);
	SAME_TEXT(get("all/ctr0/state"), "running");
	EQUAL(system(text(
		      "pctr stat -x, -e instructions:u %s %d 2>&1 | grep -q ^1000",
		      beside_us("spin"), LOOP)),
	      0);

	/*
	 * The counter cannot go to another event, and nothing is lost by asking.
	 * On a hybrid's larger core, perf has room for both.
	 */
	REFUSED("all/ctr0/config", "0xc0", EBUSY,
		chip_is("alderlake") && !under_direct() ? "on cpu1" :
							  "on cpu0");
	for (int i = 0; i < USERS; i++)
		pctr_close(sets[i]);
	WITHIN(get_number("all/ctr0/value"), 3 * LOOP, LOOP / 20);
	PUT("all/ctr0/config", "0xc0");
}

/* The PMU has room for the other event, but not for both of the set's. */
TEST(a_set_takes_counters_only_for_what_is_not_counted, SHARED)
{
	struct pctr_set *set;
	uint64_t totals[2];
	int last[2];

	PUT("all/ctr0/config", "0xc0,usr");
	for (int cpu = 0; cpu < 2; cpu++)
		last[cpu] = fill_pmu(cpu);
	close(last[0]);
	EQUAL(try_open_on("instructions:u,branches:u", PCTR_THIS_THREAD,
			  PCTR_OPEN_INHERIT, NULL),
	      -ENOSPC);
	CONTAINS(pctr_error(), "on cpu1");
	close(last[1]);
	set = open_on("instructions:u,branches:u", PCTR_THIS_THREAD,
		      PCTR_OPEN_INHERIT, NULL);
	OK(pctr_start(set));
	spin_on_both();
	OK(pctr_totals(set, totals));
	NEAR(totals[0], 2 * LOOP);
	NEAR(totals[1], LOOP / 2);
}

TEST(a_slot_can_change_under_those_who_share_it, BOTH)
{
	static const char *const writes[][2] = {
		{ "period", "1000000" }, { "period", "0" },
		{ "enable", "0" },	 { "enable", "1" },
		{ "config", "0xc0,os" }, { "event", "off" },
	};
	struct pctr_set *sets[USERS];

	PUT("all/ctr0/config", "0xc0,usr");
	open_users(sets);
	for (size_t i = 0; i < ARRAY_SIZE(writes); i++) {
		PUT(text("all/ctr0/%s", writes[i][0]), writes[i][1]);
		spin_on_both();
		if (i == 3)
			NEAR(get_number("all/ctr0/value"), 3 * 2 * LOOP);
	}
	for (int i = 0; i < USERS; i++)
		NEAR(total_of(sets[i]), ARRAY_SIZE(writes) * 2 * LOOP);
}

TEST(shared_counters_outlive_hotplug, BOTH)
{
	struct pctr_set *sets[USERS];

	PUT("all/ctr0/config", "0xc0,usr");
	set_online(1, false);
	open_users(sets);
	for (int round = 0; round < 2; round++) {
		set_online(1, true);
		spin_on_both();
		set_online(1, false);
	}
	for (int i = 0; i < USERS; i++)
		NEAR(total_of(sets[i]), 4 * LOOP);
}

TEST(a_task_is_charged_only_its_own_share, BOTH)
{
	struct pctr_set *set;

	PUT("all/ctr0/config", "0xc0,usr");
	keep_busy(0);
	keep_busy(1);
	set = open_on("instructions:u", PCTR_THIS_THREAD, PCTR_OPEN_INHERIT,
		      NULL);
	OK(pctr_start(set));
	spin_on_both();
	OK(pctr_stop(set));
	spin_on_both();
	NEAR(total_of(set), 2 * LOOP);
}

TEST(an_eviction_reaches_all_who_share, SHARED)
{
	int older = perf_count(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0);
	struct pctr_set *sets[2];
	uint64_t total;

	CHECK(!ioctl(older, PERF_EVENT_IOC_DISABLE, 0));
	close(fill_pmu(0));
	PUT("all/ctr0/config", text("event=%u,usr", branches_event()));
	sets[0] = open_on("branches:u", PCTR_THIS_THREAD, PCTR_OPEN_INHERIT,
			  NULL);
	sets[1] = open_on("branches:u", PCTR_ON_CPUS, 0, NULL);
	for (int i = 0; i < 2; i++)
		OK(pctr_start(sets[i]));
	CHECK(!ioctl(older, PERF_EVENT_IOC_ENABLE, 0));
	for (int i = 0; i < 2; i++) {
		EQUAL(pctr_totals(sets[i], &total), -EIO);
		CONTAINS(pctr_error(), "another event");
	}
}

/* Under shared a slot is only a name, and these take no counter. */
TEST(paused_slots_leave_room_for_sets, SHARED)
{
	struct counters all = counters_of("all", "ctr");

	for (unsigned int i = 0; i < all.count; i++) {
		PUT(text("all/%s/event", all.name[i]), "0xc0");
		PUT(text("all/%s/enable", all.name[i]), "0");
	}
	EQUAL(try_open_on("branches:u", PCTR_THIS_THREAD, PCTR_OPEN_INHERIT,
			  NULL),
	      0);
	EQUAL(try_open_on("branches:u", PCTR_ON_CPUS, 0, NULL), 0);
}

/* The greedy choice for the first would leave the last none. */
TEST_IF(apply_finds_a_placement_if_there_is_one, DIRECT, chip_is("bulldozer"))
{
	static const uint16_t codes[] = { 0x2e, 0x76, 0x76, 0x76 };
	struct pctr_state states[ARRAY_SIZE(codes)];

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		states[i] =
			(struct pctr_state){ PCTR_EVERY_CPU,
					     PCTR_ANY_COUNTER,
					     PCTR_STATE_ON,
					     0,
					     { .code = codes[i], .cmask = i } };
	OK(pctr_apply(states, ARRAY_SIZE(states), 0, PCTR_DRIVER_IDLE));
	SAME_TEXT(get("all/ctr3/event"), "0x2e");
}
