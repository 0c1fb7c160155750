/* SPDX-License-Identifier: MIT */
/* The tables of the old processors' events, and what reads them. */
#ifndef LIBPCTR_ANCESTORS_H
#define LIBPCTR_ANCESTORS_H

#include "events.h"

/*
 * A table is one string, six fields to a row. An array of pointers would have
 * to be relocated each time a program starts.
 *
 * @keywords is such as "m=8 e=4", in hexadecimal. @umask is the mask for a spec
 * that names none of them. It and @code must be plain numbers. @traits is any
 * of the letters below, side by side.
 */
/* clang-format off */
#define MASKED(code, name, description, keywords, umask, traits) \
	#code "\0" name "\0" description "\0" keywords "\0" #umask "\0" traits "\0"
/* clang-format on */
#define EVENT(code, name, description) \
	MASKED(code, name, description, "", 0, "")
/* L4 and libpmc spell it alike. */
#define BOTH(code, name, description) \
	MASKED(code, name, description, "", 0, L4_TOO)
#define L4(code, name, description) \
	MASKED(code, name, description, "", 0, L4_ONLY)
/* Another spelling of an event, which is accepted but not listed. */
#define SYNONYM(code, name) MASKED(code, name, "", "", 0, UNLISTED)

#define L4_TOO "l"
#define L4_ONLY "L"
#define UNLISTED "u"
/* The keywords exclude each other. */
#define ONE_KEYWORD "1"
/* A mask without a cache state would count nothing, so it gets all four. */
#define NEEDS_STATE "s"
/* It would be counted twice without edge detection. */
#define NEEDS_EDGE "e"
#define OWN_OR_OTHER "o"
#define TAKES_BUSREQTYPE "b"
#define TAKES_TAG "t"

extern const char pctr_p5_events[], pctr_p6_events[], pctr_p4_events[],
	pctr_k7_events[], pctr_k8_events[];

struct ancestor {
	const char *prefix; /* libpmc's class, such as "k8" */
	const char *name; /* what follows it */
	const char *description, *keywords, *traits;
	uint16_t code, umask;
};

bool pctr_has_trait(const struct ancestor *ancestor, const char *trait);
/* Whether @length bytes of @a are @b. Case and the kind of separator are free. */
bool pctr_is_spelled(const char *a, const char *b, size_t length);
/* As pctr_find_ancestor(), and gives the row too. */
int pctr_find_row(const struct pmu *pmu, const char *name,
		  struct ancestor *found, struct pctr_event *event);

#endif
