/* SPDX-License-Identifier: MIT */
/* Means and intervals. */
#ifndef PCTR_SERIES_H
#define PCTR_SERIES_H

#include <stdint.h>

/* Mean and variance, kept as in Welford's method. */
struct series {
	unsigned int runs;
	uint64_t last;
	double mean, squares;
	/* Of estimates: the sum of their squared margins, and the mean of their shares. */
	double margins, share;
};

void series_add(struct series *series, uint64_t value);
/* Tells how good the value that was added last is. */
void series_add_margin(struct series *series, double margin, double share);
/* Half the 95% interval that estimating gives the mean. */
double series_margin(const struct series *series);
/* The mean, rounded. One run's count is kept whole, which a double could not. */
uint64_t series_count(const struct series *series);
double series_deviation(const struct series *series);
/* The standard deviation as a fraction of the mean. */
double series_spread(const struct series *series);

/* Student's t for a two-sided 95% interval. */
double student_t(unsigned int freedom);

#endif
