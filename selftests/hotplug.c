// SPDX-License-Identifier: GPL-2.0
/* Settings, totals and rings outlive hotplug and suspend. */
#include "lib/harness.h"

#define PERIOD 500000
#define SAMPLING "event=0xc0,usr,period=500000"

static void spin_on(int cpu, uint64_t instructions)
{
	pin(cpu);
	spin(instructions);
	pin(0);
}

TEST(a_cpu_keeps_everything_while_offline, BOTH)
{
	uint64_t value;

	PUT("all/ctr0/config", SAMPLING);
	spin_on(1, LOOP / 2);
	set_online(1, false);
	SAME_TEXT(get("cpu1/ctr0/state"), "offline");
	SAME_TEXT(get("cpu1/ctr0/config"), SAMPLING);
	value = get_number("cpu1/ctr0/value");
	NEAR(value, LOOP / 2);
	CHECK(get_number("all/ctr0/value") > value);
	CONTAINS(slurp(DEBUGFS "samples"), "cpu=1");
	EQUAL(read_error("cpu1/tsc"), ENODATA);

	set_online(1, true);
	SAME_TEXT(get("cpu1/ctr0/state"), "running");
	spin_on(1, LOOP / 2);
	NEAR(get_number("cpu1/ctr0/value"), LOOP);
	WITHIN(strtol(get(DEBUGFS "cpu1/stats") + strlen("samples"), NULL, 10),
	       LOOP / PERIOD, 2);
}

TEST(writes_to_an_offline_cpu_take_effect_later, BOTH)
{
	PUT("cpu1/ctr1/config", "event=0xc0,usr");
	PUT("cpu1/ctr1/enable", "0");
	set_online(1, false);
	PUT("all/ctr0/config", "event=0xc0,usr");
	PUT("cpu1/ctr1/value", "7");
	EQUAL(get_number("cpu1/ctr0/value"), 0);
	set_online(1, true);
	spin_on(1, LOOP);
	NEAR(get_number("cpu1/ctr0/value"), LOOP);
	EQUAL(get_number("cpu1/ctr1/value"), 7);
}

static void load_without_cpu1(void)
{
	unload_module();
	set_online(1, false);
	load_module(text("driver=%s", test_driver));
	EQUAL(read_error("cpu1/pmu"), ENOENT);
}

TEST(all_reaches_a_cpu_that_comes_later, BOTH)
{
	load_without_cpu1();
	PUT("all/ctr0/flags", "usr");
	PUT("all/ctr0/event", "0xc0");
	PUT("cpu0/ctr1/event", "0xc0");
	set_online(1, true);
	SAME_TEXT(get("cpu1/ctr1/state"), "off");
	PUT("all/ctr0/value", "0");
	spin_on(1, LOOP);
	NEAR(get_number("all/ctr0/value"), LOOP);
	EQUAL(read_error(DEBUGFS "cpu1/stats"), 0);
}

TEST(a_cpu_that_cannot_be_programmed_makes_the_sum_an_error, DIRECT | EMULATED)
{
	PUT("all/ctr0/event", "0xc0");
	set_online(1, false);
	inject(FAULT_FROZEN, 1);
	set_online(1, true);
	inject(FAULT_FROZEN, 0);
	SAME_TEXT(get("cpu1/ctr0/state"), "inexact");
	EQUAL(read_error("all/ctr0/value"), EIO);
	EQUAL(read_error("cpu0/ctr0/value"), 0);
}

/* The E-core that comes later has no ctr7. */
TEST_IF(a_later_cpu_may_lack_the_counter, BOTH, chip_is("alderlake"))
{
	load_without_cpu1();
	PUT("all/ctr7/event", "0xc0");
	set_online(1, true);
	EQUAL(read_error("all/ctr7/value"), EIO);
	REFUSED("all/ctr7/event", "0xc0", EOPNOTSUPP,
		"cpu1 has no such counter");
	PUT("all/ctr7/event", "off");
	unload_module();
}

/*
 * On waking, SeaBIOS counts the CPUs in memory that it has write-protected, so
 * it waits for none, and they spin or run wild beside the resuming kernel.
 */
static void unprotect_firmware(void)
{
	const off_t i440fx_pam0 = 0x59;
	const uint8_t read_write = 0x30;
	int bridge = open("/sys/bus/pci/devices/0000:00:00.0/config", O_WRONLY);

	EQUAL(pwrite(bridge, &read_write, 1, i440fx_pam0), 1);
	close(bridge);
}

TEST(counting_and_sampling_survive_suspend, BOTH | EMULATED)
{
	PUT("all/ctr0/config", SAMPLING);
	make_cgroup("/");
	move_to_cgroup(0, "/");
	PUT("new_scope", "ours cgroup=" OUR_CGROUP);
	PUT("new_scope", text("me pid=%d", getpid()));
	spin_on(0, LOOP / 4);
	spin_on(1, LOOP / 4);
	unprotect_firmware();
	PUT("/sys/power/mem_sleep", "deep");
	PUT("/sys/class/rtc/rtc0/wakealarm", "0");
	PUT("/sys/class/rtc/rtc0/wakealarm", "+2");
	PUT("/sys/power/state", "mem");
	spin_on(0, LOOP / 4);
	spin_on(1, LOOP / 4);
	NEAR(get_number("all/ctr0/value"), LOOP);
	NEAR(get_number("scopes/ours/ctr0/value"), LOOP);
	NEAR(get_number("scopes/me/ctr0/value"), LOOP);
	WITHIN(stat_of("samples"), LOOP / PERIOD, 4);
}

/* The scheduler makes cross-calls too, so it takes a quiet moment. */
static void check_cross_calls(const char *path, const char *content,
			      uint64_t expected)
{
	uint64_t calls = UINT64_MAX;

	for (int attempt = 0; attempt < 100 && calls > expected; attempt++) {
		uint64_t before = interrupts_of("CAL", -1);

		EQUAL(content ? put(path, content) : read_error(path), 0);
		calls = interrupts_of("CAL", -1) - before;
	}
	EQUAL(calls, expected);
}

TEST(all_is_one_round_of_cross_calls, BOTH | EMULATED)
{
	PUT("all/ctr0/event", "0xc0");
	check_cross_calls("all/ctr0/event", "0xc0", cpu_count() - 1);
	check_cross_calls("all/ctr0/value", NULL, cpu_count() - 1);
	check_cross_calls("all/ctr0/value", "0", cpu_count() - 1);
	check_cross_calls("cpu0/ctr0/value", NULL, 0);
}
