// SPDX-License-Identifier: GPL-2.0
/* Hardware and firmware that misbehave. The test machine does so on demand. */
#include "lib/harness.h"
#include "lib/sets.h"

#define FIRMWARE_SELECT 0x4300c5
#define NMI_PANIC "/proc/sys/kernel/unknown_nmi_panic"

static uint32_t select0(void)
{
	return is_intel() ? 0x186 : 0xc0010000;
}

TEST_IF(a_counter_that_firmware_left_on_is_left_alone, DIRECT | EMULATED,
	!chip_is("nehalem"))
{
	inject(FAULT_FIRMWARE, FIRMWARE_SELECT);
	REFUSED("cpu0/ctr0/event", "0xc0", EBUSY, "firmware");
	REFUSED("all/ctr0/event", "0xc0", EBUSY, "firmware");
	SAME_TEXT(get("cpu1/ctr0/state"), "off");
	PUT("cpu0/ctr1/config", "event=0xc0,usr,period=1000000");
	spin(LOOP);
	NEAR(get_number("cpu0/ctr1/value"), LOOP);
	unload_module();
	EQUAL(read_msr(0, select0()), FIRMWARE_SELECT);
	inject(FAULT_FIRMWARE, 0);
}

/* Nehalem's erratum cannot be worked around without every counter. */
TEST_IF(firmware_on_nehalem_keeps_direct_out, DIRECT | EMULATED,
	chip_is("nehalem"))
{
	inject(FAULT_FIRMWARE, FIRMWARE_SELECT);
	REFUSED("cpu0/ctr1/event", "0xc0", EBUSY, "firmware");
	EQUAL(read_msr(0, select0()), FIRMWARE_SELECT);
	inject(FAULT_FIRMWARE, 0);
}

TEST(a_dead_pmu_is_reported, BOTH | AUTO | EMULATED)
{
	static const enum machine_fault deaths[] = { FAULT_FROZEN,
						     FAULT_READS_ZERO };

	/* A watchdog that reads zeros would confuse perf, not pctr. */
	set_watchdog(false);
	for (size_t i = 0; i < ARRAY_SIZE(deaths); i++) {
		inject(deaths[i], 1);
		REFUSED("cpu0/ctr0/event", "0xc0", EIO, "does not count");
		EQUAL(read_error("cpu0/ctr0/value"), ENODATA);
		EQUAL(try_open_on("instructions:u", PCTR_THIS_THREAD, 0, NULL),
		      -EIO);
		CONTAINS(pctr_error(), "does not count");
		EQUAL(system("pctr doctor | grep -q '^problem.*does not count'"),
		      0);
		SAME_TEXT(get("cpu0/driver"), "idle");
		inject(deaths[i], 0);
	}
	PUT("cpu0/ctr0/event", "0xc0");
}

TEST(a_selector_that_was_overwritten_is_an_error, DIRECT | EMULATED)
{
	PUT("cpu0/ctr0/event", "0xc0");
	inject(FAULT_FIRMWARE, FIRMWARE_SELECT);
	EQUAL(read_error("cpu0/ctr0/value"), EIO);
	SAME_TEXT(get("cpu0/ctr0/state"), "inexact");
}

/* Reads by rdpmc cannot tell, so it takes the next poll. */
TEST(so_is_one_that_a_task_was_using, DIRECT | EMULATED)
{
	struct pctr_set *set = open_self("branches:u");
	uint64_t total;

	inject(FAULT_FIRMWARE, FIRMWARE_SELECT);
	for (uint64_t end = now_ns() + 30000000000; !pctr_totals(set, &total);)
		CHECK(now_ns() < end);
	CONTAINS(pctr_error(), "someone else wrote");
}

/* The machine panics on an NMI that nobody claims. */
TEST(late_nmis_are_claimed_through_stop_and_unload, DIRECT | EMULATED)
{
	SAME_TEXT(get(NMI_PANIC), "1");
	for (unsigned int round = 0; round < 40; round++) {
		uint64_t overflows = meter(METER_OVERFLOWS);

		inject(FAULT_LATE_NMI, 500 << round % 10);
		PUT("cpu0/ctr0/config", "event=0xc0,period=3000");
		PUT("cpu0/ctr1/config", "event=0xc0,period=3100");
		spin(100000);
		if (round % 10 == 9) {
			unload_module();
			load_module("driver=direct");
			continue;
		}
		PUT("cpu0/ctr0/enable", "0");
		PUT("cpu0/ctr1/event", "off");
		PUT("cpu0/ctr0/event", "off");
		EQUAL(stat_of("samples") + stat_of("lost"),
		      meter(METER_OVERFLOWS) - overflows);
		PUT("clear_samples", "1");
	}
}

static int unknown_nmis_reported(void)
{
	FILE *log = popen("dmesg | grep -c 'unknown reason'", "r");
	char line[32] = "";

	CHECK(fgets(line, sizeof(line), log));
	pclose(log);
	return (int)strtol(line, NULL, 10);
}

static void check_foreign_nmi_is_reported(void)
{
	int before = unknown_nmis_reported();

	PUT(NMI_PANIC, "0");
	PUT("/dev/kmsg", "<4>" EXPECT_UNKNOWN_NMI "\n");
	inject(FAULT_FOREIGN_NMI, 0);
	sleep_ms(10);
	PUT(NMI_PANIC, "1");
	EQUAL(unknown_nmis_reported(), before + 1);
}

TEST(a_foreign_nmi_is_not_swallowed, DIRECT | EMULATED)
{
	sleep_ms(150);
	PUT("cpu0/ctr0/config", "event=0xc0,usr,period=100000");
	spin(LOOP / 10);
	/* On AMD, any NMI within 100 ms of an overflow may be that overflow's. */
	if (!is_intel()) {
		PUT("cpu0/ctr0/period", "2000000000");
		sleep_ms(150);
	}
	check_foreign_nmi_is_reported();
	PUT("cpu0/ctr0/event", "off");
	check_foreign_nmi_is_reported();
}
