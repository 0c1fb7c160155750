/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs each test in its own process, on a freshly reset module, and prints TAP.
 * A test fails if a check does, if it takes too long, if the kernel complains,
 * or if the test machine saw an access to the PMU fault.
 */
#ifndef SELFTESTS_HARNESS_H
#define SELFTESTS_HARNESS_H

#include "module.h"

enum test_setup {
	DIRECT = 1 << 0, /* with the NMI watchdog off */
	SHARED = 1 << 1, /* with the NMI watchdog on */
	AUTO = 1 << 2, /* with the NMI watchdog off */
	BOTH = DIRECT | SHARED,
	EMULATED = 1 << 3, /* needs the test machine; elsewhere a skip */
	NO_PMU = 1 << 4, /* for machines without one, and only those */
	DEBUG_KERNEL = 1 << 5, /* needs fault injection and kmemleak */
};

struct test {
	const char *name;
	void (*run)(void);
	bool (*applies)(void);
	unsigned int setup;
	struct test *next;
	bool ran;
};

void test_register(struct test *test);

/*
 * A test that is about some machines only. Others say that they left it out,
 * and "make test" fails if all of its machines did.
 */
#define TEST_IF(name, setup, condition)                                  \
	static void name(void);                                          \
	static bool name##_applies(void)                                 \
	{                                                                \
		return condition;                                        \
	}                                                                \
	__attribute__((constructor)) static void name##_register(void)   \
	{                                                                \
		static struct test test = { #name, name, name##_applies, \
					    setup, NULL };               \
		test_register(&test);                                    \
	}                                                                \
	static void name(void)

#define TEST(name, setup) TEST_IF(name, setup, true)

/* The driver parameter of the running test. */
extern const char *test_driver;

static inline bool under_direct(void)
{
	return !strcmp(test_driver, "direct");
}

/* Whether this is the test machine, booted with that kernel. */
static inline bool kernel_is(const char *name)
{
	return !strcmp(getenv("PCTR_KERNEL") ?: "", name);
}

/* Written to the kernel's log, this excuses the next unknown NMI. */
#define EXPECT_UNKNOWN_NMI "selftest: an unknown NMI follows"

_Noreturn void skip(const char *reason);

#endif
