/* SPDX-License-Identifier: MIT */
#ifndef LIBPCTR_ERROR_H
#define LIBPCTR_ERROR_H

#include <errno.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

/* Control characters and other bytes outside ASCII become "?". */
__attribute__((format(printf, 1, 2), cold)) void
pctr_set_error(const char *format, ...);

/* Sets what pctr_error() says, and evaluates to @error. */
#define fail(error, ...) (pctr_set_error(__VA_ARGS__), (error))

#endif
