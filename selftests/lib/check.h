/* SPDX-License-Identifier: GPL-2.0 */
/* Checks that end the process with a TAP diagnostic when they fail. */
#ifndef SELFTESTS_CHECK_H
#define SELFTESTS_CHECK_H

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

#define FAIL(...)                                        \
	do {                                             \
		printf("# %s:%d: ", __FILE__, __LINE__); \
		printf(__VA_ARGS__);                     \
		printf("\n");                            \
		exit(1);                                 \
	} while (0)

#define CHECK(condition)                                      \
	do {                                                  \
		if (!(condition))                             \
			FAIL("%s is false (%m)", #condition); \
	} while (0)

#define BETWEEN(actual, low, high)                                        \
	do {                                                              \
		int64_t actual_ = (actual), low_ = (low), high_ = (high); \
                                                                          \
		if (actual_ < low_ || actual_ > high_)                    \
			FAIL("%s is %" PRId64 ", not in %" PRId64         \
			     "..%" PRId64,                                \
			     #actual, actual_, low_, high_);              \
	} while (0)

#define WITHIN(actual, expected, margin)                                   \
	do {                                                               \
		int64_t expected_ = (expected), margin_ = (margin);        \
                                                                           \
		BETWEEN(actual, expected_ - margin_, expected_ + margin_); \
	} while (0)

#define EQUAL(actual, expected) WITHIN(actual, expected, 0)

/* Within 0.1%. */
#define NEAR(actual, expected)                           \
	do {                                             \
		int64_t target_ = (expected);            \
                                                         \
		WITHIN(actual, target_, target_ / 1000); \
	} while (0)

#define SAME_TEXT(actual, expected)                                        \
	do {                                                               \
		const char *actual_ = (actual), *expected_ = (expected);   \
                                                                           \
		if (strcmp(actual_, expected_) != 0)                       \
			FAIL("%s is \"%s\", not \"%s\"", #actual, actual_, \
			     expected_);                                   \
	} while (0)

#define CONTAINS(actual, part)                                                 \
	do {                                                                   \
		const char *actual_ = (actual), *part_ = (part);               \
                                                                               \
		if (!strstr(actual_, part_))                                   \
			FAIL("%s is \"%s\", without \"%s\"", #actual, actual_, \
			     part_);                                           \
	} while (0)

#endif
