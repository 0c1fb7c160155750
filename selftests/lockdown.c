// SPDX-License-Identifier: GPL-2.0
/* Lockdown cannot be undone, so this runs last, and only in the test machine. */
#include <linux/pctr.h>

#include "lib/harness.h"

#define LOCKDOWN "/sys/kernel/security/lockdown"

static void raise_lockdown(const char *level)
{
	if (!strstr(get(LOCKDOWN), text("[%s]", level)))
		PUT(LOCKDOWN, level);
}

static void count_and_sample(void)
{
	PUT("cpu0/ctr0/config", "event=0xc0,usr");
	spin(LOOP);
	NEAR(get_number("cpu0/ctr0/value"), LOOP);
	PUT("cpu0/ctr0/config", "event=0xc0,os,period=200000,stack=1");
	spin_in_kernel(100);
	PUT("cpu0/ctr0/event", "off");
}

static bool has_debugfs(void)
{
	return !strstr(get("/proc/cmdline"), "debugfs=off");
}

TEST_IF(counting_needs_no_debugfs, BOTH | EMULATED, !has_debugfs())
{
	EQUAL(read_error(DEBUGFS "stats"), ENOENT);
	count_and_sample();
}

TEST_IF(integrity_allows_everything, BOTH | EMULATED, has_debugfs())
{
	raise_lockdown("integrity");
	count_and_sample();
	CONTAINS(slurp(DEBUGFS "samples"), "mode=os ip=0xffff");
	EQUAL(read_error(DEBUGFS "cpu0/ring"), 0);
	/* That read may have taken every sample, and the pipe would wait. */
	count_and_sample();
	EQUAL(read_error(DEBUGFS "samples_pipe"), 0);
}

/* That goes for samples taken before it was raised, too. */
TEST_IF(confidentiality_withholds_kernel_addresses, AUTO | EMULATED,
	has_debugfs())
{
	static uint64_t words[2048];
	ssize_t size;
	char *lines;
	int ring;

	count_and_sample();
	raise_lockdown("confidentiality");
	count_and_sample();
	lines = slurp(DEBUGFS "samples");
	CONTAINS(lines, "mode=os ip=0x0 stack=0x7");
	CHECK(!strstr(lines, "0xffff") && !strstr(lines, "sym="));

	ring = open(DEBUGFS "cpu0/ring", O_RDONLY | O_NONBLOCK);
	CHECK(read(ring, words, sizeof(struct pctr_sample) * 4) > 0);
	while ((size = read(ring, words, sizeof(words))) > 0)
		for (size_t i = 0; i < size / sizeof(*words); i++)
			CHECK(words[i] >> 48 != 0xffff);
}
