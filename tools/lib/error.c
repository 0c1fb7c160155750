// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "error.h"
#include "libpctr.h"

static __thread char reason[320];

void pctr_set_error(const char *format, ...)
{
	/* An argument may be the previous reason. */
	char text[sizeof(reason)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	for (char *at = text; *at; at++)
		if (*at < ' ' || *at > '~')
			*at = '?';
	memcpy(reason, text, sizeof(reason));
}

const char *pctr_error(void)
{
	return reason;
}
