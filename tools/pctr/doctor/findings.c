// SPDX-License-Identifier: MIT
#include <stdarg.h>

#include "doctor.h"

struct findings findings;

void find(enum verdict verdict, const char *topic, const char *advice,
	  const char *format, ...)
{
	static const char *const words[] = { "ok", "warning", "problem" };
	char text[768];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	findings.has_problem |= verdict == PROBLEM;
	json_array_append_new(findings.list,
			      json_pack("{ss ss ss ss*}", "check", topic,
					"verdict", words[verdict], "finding",
					text, "advice", advice));
	if (findings.quiet)
		return;
	printf("%-8s %-9s %s\n", words[verdict], topic, text);
	if (advice)
		printf("%18s %s\n", "->", advice);
}
