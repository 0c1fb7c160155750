// SPDX-License-Identifier: GPL-2.0
/* Living beside perf, the NMI watchdog and KVM. */
#include <linux/kvm.h>
#include <sys/ioctl.h>

#include "lib/harness.h"
#include "lib/sets.h"

#define VALUE "cpu0/ctr0/value"
#define COUNTING "event=0xc0,usr"

static void check_perf_counts(void)
{
	int perf = perf_count(PERF_COUNT_HW_INSTRUCTIONS, 0);

	CHECK(perf >= 0);
	spin(LOOP / 2);
	NEAR(perf_value(perf), LOOP / 2);
	close(perf);
}

static void check_registers_are_clean(void)
{
	bool core = !strcmp(get("cpu0/pmu"), "amd-core");
	bool v2 = !strcmp(get("cpu0/pmu"), "amd-v2");

	for (int cpu = 0; cpu < 2; cpu++) {
		uint64_t count = get_number(text("cpu%d/counters", cpu));

		for (uint32_t i = 0; i < count; i++) {
			uint32_t select = is_intel() ? 0x186 + i :
					  core || v2 ? 0xc0010200 + 2 * i :
						       0xc0010000 + i;

			/* Perf leaves its events behind, disabled. */
			EQUAL(read_msr(cpu, select) & (i < 2 ? ~0ULL : 1 << 22),
			      0);
		}
		if (has_fixed_counters()) {
			EQUAL(read_msr(cpu, 0xc1), 0);
			EQUAL(read_msr(cpu, 0x38d), 0);
			EQUAL(read_msr(cpu, 0x38e), 0);
		}
		if (v2)
			EQUAL(read_msr(cpu, 0xc0000300), 0);
	}
}

static void start_a_storm(void)
{
	PUT("all/ctr0/config", "event=0xc0,period=2000");
	PUT("all/ctr1/config", "event=0xc0,period=3001,stack=1");
	if (has_fixed_counters())
		PUT("all/fixed0/config", "on,period=5000");
	spin(LOOP / 20);
}

TEST(the_last_off_leaves_the_pmu_clean, BOTH)
{
	start_a_storm();
	reset_module();
	SAME_TEXT(get("cpu0/driver"), "idle");
	if (under_direct())
		check_registers_are_clean();
	check_perf_counts();
}

TEST(rmmod_in_mid_sampling_leaves_the_pmu_clean, BOTH)
{
	start_a_storm();
	unload_module();
	load_module("");
	if (under_direct())
		check_registers_are_clean();
	check_perf_counts();
}

TEST(direct_names_the_watchdog, DIRECT)
{
	set_watchdog(true);
	REFUSED("cpu0/ctr0/event", "0xc0", EBUSY, "NMI watchdog");
	SAME_TEXT(get("cpu0/driver"), "idle");
	SAME_TEXT(get("cpu0/ctr0/state"), "off");
}

TEST(direct_gives_perf_a_refusal, DIRECT)
{
	PUT("cpu0/ctr0/config", COUNTING);
	SAME_TEXT(get("cpu0/driver"), "direct");
	CHECK(perf_count(PERF_COUNT_HW_INSTRUCTIONS, 1) < 0 && errno == EBUSY);
	/* The watchdog cannot start either, and must not disturb the count. */
	set_watchdog(true);
	spin(LOOP);
	NEAR(get_number(VALUE), LOOP);
	set_watchdog(false);
	PUT("cpu0/ctr0/event", "off");
	check_perf_counts();
}

TEST(perf_first_gives_pctr_the_shared_driver, AUTO)
{
	int perf = perf_count(PERF_COUNT_HW_INSTRUCTIONS, 0);

	PUT("cpu0/ctr0/config", COUNTING);
	SAME_TEXT(get("cpu0/driver"), "shared");
	spin(LOOP);
	NEAR(get_number(VALUE), LOOP);
	NEAR(perf_value(perf), LOOP);
}

TEST(a_stock_machine_simply_counts, AUTO)
{
	set_watchdog(true);
	PUT("cpu0/ctr0/config", COUNTING ",period=500000");
	SAME_TEXT(get("cpu0/driver"), "shared");
	CONTAINS(get("driver_reason"), "default");
	check_perf_counts();
	spin(LOOP / 2);
	NEAR(get_number(VALUE), LOOP);
	WITHIN(stat_of("samples"), LOOP / 500000, 1);
}

TEST(the_watchdog_still_fires, SHARED | EMULATED)
{
	uint64_t before, end = now_ns() + 60000000000;

	/* This event is too rare to interrupt for pctr's sake. */
	PUT("cpu0/ctr0/config", text("event=%u,usr", branches_event() + 1));
	PUT("/proc/sys/kernel/watchdog_thresh", "1");
	before = interrupts_of("PMI", -1);
	while (interrupts_of("PMI", -1) == before && now_ns() < end)
		spin(LOOP);
	PUT("/proc/sys/kernel/watchdog_thresh", "10");
	CHECK(interrupts_of("PMI", -1) > before);
	CHECK(get_number(VALUE) > 0);
}

TEST(a_counter_that_perf_cannot_place_is_refused, SHARED)
{
	const char *branches = strdup(text("event=%u,usr", branches_event()));
	int last = fill_pmu(1);

	REFUSED("all/ctr0/config", text("%s,period=9000", branches), EBUSY,
		"on cpu1, perf has no free counter");
	SAME_TEXT(get("all/ctr0/state"), "off");
	SAME_TEXT(get("cpu0/driver"), "idle");
	CHECK(!strstr(slurp("/proc/vmallocinfo"), "pctr_ring_create"));

	/* With the PMU full, a counter can still take its own place. */
	close(last);
	PUT("all/ctr0/config", branches);
	PUT("all/ctr0/config", branches);
	pin(1);
	spin(LOOP);
	NEAR(get_number("all/ctr0/value"), LOOP / 4);

	PUT("cpu1/ctr0/enable", "0");
	fill_pmu(1);
	REFUSED("cpu1/ctr0/enable", "1", EBUSY, "no free counter");
	SAME_TEXT(get("cpu1/ctr0/state"), "paused");
	NEAR(get_number("cpu1/ctr0/value"), LOOP / 4);
}

TEST(an_evicted_counter_is_an_error, SHARED)
{
	int older = perf_count(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0);
	int last = (ioctl(older, PERF_EVENT_IOC_DISABLE, 0), fill_pmu(0));

	close(last);
	PUT("cpu0/ctr0/config", text("event=%u,usr", branches_event()));
	/* Perf places pinned events by age, so pctr's is the one to go. */
	CHECK(!ioctl(older, PERF_EVENT_IOC_ENABLE, 0));
	close(older);
	EQUAL(read_error(VALUE), EIO);
	CONTAINS(get("last_error"), "another event");
	SAME_TEXT(get("cpu0/ctr0/state"), "inexact");
	PUT("cpu0/ctr0/config", COUNTING);
	EQUAL(read_error(VALUE), 0);
}

TEST(perfs_own_throttle_freezes_no_total, SHARED | EMULATED)
{
	const char *limit = "/proc/sys/kernel/perf_event_max_sample_rate";

	PUT("/proc/sys/kernel/perf_cpu_time_max_percent", "99");
	PUT(limit, "1");
	PUT("cpu0/ctr0/config", COUNTING ",period=5000");
	spin(LOOP);
	PUT(limit, "100000");
	PUT("/proc/sys/kernel/perf_cpu_time_max_percent", "0");
	/* Kernels differ in whether a single interrupt is already too many. */
	if (read_error(VALUE))
		CONTAINS(get("last_error"), "perf throttled it");
	else
		NEAR(get_number(VALUE), LOOP);
}

/* When perf lets a process use rdpmc, it zeroes the counters it once used. */
TEST_IF(a_counter_that_perf_zeroes_is_an_error, DIRECT, !kernel_is("5.10"))
{
	char *before = strdup(get(rdpmc_setting()));
	int perf = perf_count(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0);

	close(perf);
	PUT("cpu0/ctr0/config", COUNTING);
	PUT(rdpmc_setting(), "2");
	system("true");
	PUT(rdpmc_setting(), before);
	EQUAL(read_error(VALUE), EIO);
	CONTAINS(get("last_error"), "someone else wrote");
}

TEST(auto_shares_when_everyone_has_rdpmc, AUTO)
{
	char *before = strdup(get(rdpmc_setting()));

	PUT(rdpmc_setting(), "2");
	PUT("cpu0/ctr0/config", COUNTING);
	system("true");
	PUT(rdpmc_setting(), before);
	SAME_TEXT(get("cpu0/driver"), "shared");
	EQUAL(read_error(VALUE), 0);
}

static int start_a_guest(void)
{
	int kvm, guest;

	system("cd /modules; for m in irqbypass ccp kvm kvm-amd; do insmod $m.ko; done 2>/dev/null");
	kvm = open("/dev/kvm", O_RDWR);
	CHECK(kvm >= 0);
	guest = ioctl(kvm, KVM_CREATE_VM, 0);
	CHECK(guest >= 0);
	close(kvm);
	return guest;
}

static void stop_the_guest(int guest)
{
	close(guest);
	EQUAL(system("rmmod kvm_amd"), 0);
}

/* QEMU emulates AMD's virtualisation, and not Intel's. */
TEST_IF(auto_shares_on_a_kvm_host, AUTO | EMULATED, chip_is("zen5"))
{
	int guest = start_a_guest();

	PUT("cpu0/ctr0/config", COUNTING);
	SAME_TEXT(get("cpu0/driver"), "shared");
	stop_the_guest(guest);
}

TEST_IF(a_guest_starting_disturbs_no_counter, DIRECT | EMULATED,
	chip_is("zen5"))
{
	uint64_t paused, running;
	int guest;

	PUT("cpu0/ctr0/config", COUNTING);
	PUT("cpu0/ctr1/config", COUNTING);
	PUT("cpu0/ctr1/enable", "0");
	paused = get_number("cpu0/ctr1/value");
	guest = start_a_guest();
	running = get_number(VALUE);
	spin(LOOP);
	NEAR(get_number(VALUE) - running, LOOP);
	stop_the_guest(guest);
	PUT("cpu0/ctr1/enable", "1");
	WITHIN(get_number("cpu0/ctr1/value"), paused, 10000);
}
