// SPDX-License-Identifier: MIT
#include <math.h>

#include "stat.h"

void series_add(struct series *series, uint64_t value)
{
	double step = (double)value - series->mean;

	series->last = value;
	series->mean += step / ++series->runs;
	series->squares += step * ((double)value - series->mean);
}

void series_add_margin(struct series *series, double margin, double share)
{
	series->margins += margin * margin;
	series->share += (share - series->share) / series->runs;
}

double series_margin(const struct series *series)
{
	return sqrt(series->margins) / series->runs;
}

uint64_t series_count(const struct series *series)
{
	return series->runs == 1 ? series->last :
				   (uint64_t)(series->mean + 0.5);
}

double series_deviation(const struct series *series)
{
	return series->runs > 1 ? sqrt(series->squares / (series->runs - 1)) :
				  0;
}

double series_spread(const struct series *series)
{
	return series->mean > 0 ? series_deviation(series) / series->mean : 0;
}

/* Past the table, within 0.2%. */
double student_t(unsigned int freedom)
{
	static const double table[] = { 12.706, 4.303, 3.182, 2.776, 2.571,
					2.447,	2.365, 2.306, 2.262, 2.228 };

	if (freedom <= ARRAY_SIZE(table))
		return table[freedom - 1];
	return 1.960 + 2.372 / freedom + 2.82 / freedom / freedom;
}
