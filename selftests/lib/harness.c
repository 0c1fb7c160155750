// SPDX-License-Identifier: GPL-2.0
#include <sys/prctl.h>
#include <sys/wait.h>

#include "harness.h"

#define TIME_LIMIT_SECONDS 120
#define KSFT_SKIP 4

const char *test_driver;

static struct test *tests, **last_test = &tests;
static unsigned int passed, failed, skipped;

void test_register(struct test *test)
{
	*last_test = test;
	last_test = &test->next;
}

void skip(const char *reason)
{
	printf("# %s\n", reason);
	exit(KSFT_SKIP);
}

static bool kernel_complained(int log)
{
	static const char *const complaints[] = {
		"WARNING:", "BUG:", "NMI received", "UBSAN:", "unchecked MSR"
	};
	bool complained = false, excused = false;
	char line[2048];
	ssize_t length;

	while ((length = read(log, line, sizeof(line) - 1)) > 0 ||
	       (length < 0 && errno == EPIPE)) {
		line[length > 0 ? length : 0] = '\0';
		excused |= !!strstr(line, EXPECT_UNKNOWN_NMI);
		if (excused && strstr(line, "NMI received")) {
			excused = false;
			continue;
		}
		for (size_t i = 0; i < ARRAY_SIZE(complaints); i++) {
			if (!strstr(line, complaints[i]))
				continue;
			printf("# kernel: %s", line);
			complained = true;
		}
	}
	return complained;
}

static void reset_machine(void)
{
	for (int cpu = 1; cpu < cpu_count(); cpu++)
		set_online(cpu, true);
	if (is_emulated()) {
		inject(FAULT_LATE_NMI, 0);
		inject(FAULT_FROZEN, 0);
		inject(FAULT_READS_ZERO, 0);
	}
	reset_module();
	remove_cgroups();
}

static void run_in_child(const struct test *test)
{
	uint64_t refused;

	setpgid(0, 0);
	alarm(TIME_LIMIT_SECONDS);
	if (geteuid())
		skip("needs root");
	if ((test->setup & EMULATED) && !is_emulated())
		skip("needs the test machine");
	if (cpu_count() < 2)
		skip("needs two CPUs");

	reset_machine();
	set_watchdog(!strcmp(test_driver, "shared"));
	PUT(PARAMETERS "driver", test_driver);
	refused = meter_sum(METER_REFUSED_MSRS);
	pin(0);
	test->run();
	if (!(test->setup & NO_PMU))
		EQUAL(meter_sum(METER_REFUSED_MSRS), refused);
	exit(0);
}

static void run(struct test *test, int log)
{
	pid_t child = fork();
	int status;

	if (!child)
		run_in_child(test);
	test->ran = true;
	waitpid(child, &status, 0);
	kill(-child, SIGKILL);
	while (wait(NULL) > 0)
		;
	if (WIFSIGNALED(status))
		printf("# %s\n", strsignal(WTERMSIG(status)));

	bool skips = WIFEXITED(status) && WEXITSTATUS(status) == KSFT_SKIP;
	bool fails = kernel_complained(log) || (status && !skips);

	*(fails ? &failed : skips ? &skipped : &passed) += 1;
	printf("%sok %u %s.%s%s\n", fails ? "not " : "",
	       passed + failed + skipped, test->name, test_driver,
	       skips ? " # SKIP" : "");
}

/* The test machine names its kernel, so that a missing feature fails there. */
static bool on_debug_kernel(void)
{
	return getenv("PCTR_KERNEL") ?
		       kernel_is("debug") :
		       !access("/sys/kernel/debug/kmemleak", F_OK);
}

static bool suits_this_machine(const struct test *test)
{
	/* KVM hides the meter and the faults from its guests. */
	if ((test->setup & EMULATED) && chip_is("kvm"))
		return false;
	if ((test->setup & DEBUG_KERNEL) && !on_debug_kernel())
		return false;
	return !(test->setup & NO_PMU) == has_pmu() && test->applies();
}

static bool is_named(const struct test *test, char **names)
{
	for (char **name = names; *name; name++)
		if (strstr(test->name, *name))
			return true;
	return !*names;
}

/* A name that was asked for must have run something. */
static void report_left_out(char **names)
{
	for (const struct test *test = tests; test; test = test->next)
		if (is_named(test, names) && !test->ran)
			printf("# %s: %s\n",
			       test->setup & DEBUG_KERNEL ?
				       "for the debug kernel" :
				       "left out here",
			       test->name);
	for (char **name = names; *name; name++) {
		const struct test *test = tests;

		while (test && !(test->ran && strstr(test->name, *name)))
			test = test->next;
		if (!test)
			printf("not ok %u no test named \"%s\" ran\n",
			       passed + ++failed + skipped, *name);
	}
}

/* Arguments pick the tests whose names contain them. */
int main(int argc, char **argv)
{
	static const char *const drivers[] = { "direct", "shared", "auto" };
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool watchdog = has_watchdog();

	setlinebuf(stdout);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	lseek(log, 0, SEEK_END);
	printf("TAP version 13\n");
	if (geteuid()) {
		printf("1..0 # SKIP needs root\n");
		return KSFT_SKIP;
	}
	load_module("");

	for (size_t i = !has_direct(); i < ARRAY_SIZE(drivers); i++) {
		test_driver = drivers[i];
		load_module("");
		/* Perf has no driver for the first, and miscounts on the second. */
		if (1 << i == SHARED && strstr("p5 netburst", get("cpu0/pmu")))
			continue;
		for (struct test *test = tests; test; test = test->next)
			if ((test->setup & 1 << i) &&
			    is_named(test, argv + 1) &&
			    suits_this_machine(test))
				run(test, log);
	}
	report_left_out(argv + 1);

	reset_machine();
	set_watchdog(watchdog);
	printf("1..%u\n# Totals: pass:%u fail:%u skip:%u\n",
	       passed + failed + skipped, passed, failed, skipped);
	return failed ? 1 : skipped && !passed ? KSFT_SKIP : 0;
}
