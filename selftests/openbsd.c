// SPDX-License-Identifier: GPL-2.0
/* OpenBSD's ioctls and macros, used as a program for that system would. */
#include <machine/pctr.h>

#include "lib/harness.h"

static bool is_p5(void)
{
	return !strcmp(get("cpu0/pmu"), "p5");
}

static bool has_selectors(void)
{
	return strcmp(get("cpu0/pmu"), "netburst") != 0;
}

static u_int user_instructions(void)
{
	return is_p5() ? 0x16 | P5CTR_U : 0xc0 | PCTR_U | PCTR_EN;
}

static int select_on(unsigned long command, u_int selector, int mode)
{
	int fd = open(_PATH_PCTR, mode),
	    error = ioctl(fd, command, &selector) ? errno : 0;

	close(fd);
	return error;
}

static struct pctrst read_state(void)
{
	int fd = open(_PATH_PCTR, O_RDONLY);
	struct pctrst state;

	CHECK(!ioctl(fd, PCIOCRD, &state));
	close(fd);
	return state;
}

TEST_IF(a_selector_programs_every_cpu_and_outlives_its_descriptor, BOTH,
	has_selectors())
{
	pctrval before = rdtsc();
	struct pctrst state;

	EQUAL(select_on(PCIOCS0, user_instructions(), O_WRONLY), 0);
	pin(1);
	spin(LOOP);
	/* The same selector again keeps the count. */
	EQUAL(select_on(PCIOCS0, user_instructions(), O_WRONLY), 0);
	state = read_state();
	NEAR(state.pctr_hwc[0], LOOP);
	EQUAL(state.pctr_fn[0], user_instructions());
	EQUAL(state.pctr_fn[1] + state.pctr_hwc[1], 0);
	BETWEEN(state.pctr_tsc, before, rdtsc());
	NEAR(get_number("all/ctr0/value"), LOOP);
	pin(0);
	BETWEEN(read_state().pctr_hwc[0], 1, LOOP / 100);

	EQUAL(select_on(PCIOCS0, 0, O_WRONLY), 0);
	SAME_TEXT(get("cpu0/driver"), "idle");
}

TEST_IF(a_selector_is_taken_literally, BOTH, has_selectors())
{
	u_int no_mode = user_instructions() & ~(is_p5() ? P5CTR_U : PCTR_U);

	EQUAL(select_on(PCIOCS1, no_mode, O_RDWR), 0);
	spin(LOOP / 10);
	EQUAL(read_state().pctr_hwc[1], 0);
	SAME_TEXT(get("all/ctr1/flags"), "nowhere");
	if (is_p5())
		return;
	EQUAL(select_on(PCIOCS0,
			0xc0 | PCTR_K | PCTR_E | PCTR_I | 3 << PCTR_CM_SHIFT,
			O_RDWR),
	      0);
	SAME_TEXT(get("all/ctr0/config"), "event=0xc0,cmask=3,os,edge,inv");
	SAME_TEXT(get("all/ctr0/state"), "paused");
	/* P6 alone has no enable bit for its second counter. */
	EQUAL(select_on(PCIOCS1, 0xc0 | PCTR_U, O_RDWR), 0);
	SAME_TEXT(get("all/ctr1/state"),
		  strcmp(get("cpu0/pmu"), "p6") ? "paused" : "running");
}

TEST(errors_are_openbsds, AUTO)
{
	int fd = open(_PATH_PCTR, O_RDWR);

	EQUAL(select_on(PCIOCS0, 0, O_RDONLY), EPERM);
	if (get_number("cpu0/counters") == 2)
		EQUAL(select_on(PCIOCS2, 0, O_RDONLY), EINVAL);
	for (int bit = 19; bit <= 21; bit++)
		EQUAL(select_on(PCIOCS0, user_instructions() | 1 << bit,
				O_RDWR),
		      has_selectors() ? EINVAL : EOPNOTSUPP);
	CHECK(ioctl(fd, _IO('c', 2)) && errno == EINVAL);
	SAME_TEXT(get("cpu0/driver"), "idle");
}

TEST_IF(rdpmc_works_after_one_call, DIRECT, has_selectors())
{
	int fd = open(_PATH_PCTR, O_RDWR);
	pctrval before;

	EQUAL(select_on(PCIOCS0, user_instructions(), O_RDWR), 0);
	if (chip_is("p5")) {
		CHECK(pctr_allow_rdpmc(fd) && errno == EOPNOTSUPP);
		return;
	}
	CHECK(!pctr_allow_rdpmc(fd));
	close(fd);
	before = rdpmc(0);
	spin(LOOP);
	NEAR(rdpmc(0) - before, LOOP);
}

TEST(without_a_pmu_only_the_tsc_is_read, AUTO | NO_PMU)
{
	CHECK(read_state().pctr_tsc > 0);
	EQUAL(select_on(PCIOCS0, 0, O_RDONLY), ENODEV);
}
