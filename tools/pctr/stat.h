/* SPDX-License-Identifier: MIT */
/* stat.c measures, and statprint.c says what it found. */
#ifndef PCTR_STAT_H
#define PCTR_STAT_H

#include "cli.h"

/* Mean and variance, kept as in Welford's method. */
struct series {
	unsigned int runs;
	uint64_t last;
	double mean, squares;
};

struct results {
	const char *title;
	struct series events[PCTR_MAX_LIST];
	struct series elapsed; /* ns */
};

struct report {
	FILE *out;
	const char *separator; /* for CSV, or NULL */
	bool json;
	const char *driver;
	unsigned int count, passes;
	char names[PCTR_MAX_LIST][160];
};

void series_add(struct series *series, uint64_t value);
/* @time is since the start, for an interval, or 0 for the whole. */
void print_results(const struct report *report, const struct results *results,
		   uint64_t time);
void print_comparison(const struct report *report, const struct results *a,
		      const struct results *b);

#endif
