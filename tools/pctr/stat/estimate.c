// SPDX-License-Identifier: MIT
/*
 * Gives the work between two turns of an event the mean of their two rates. So a
 * steady phase is estimated exactly, and only a change of phase costs anything.
 * The variance comes from the differences of neighbours, as in a systematic sample.
 */
#include <math.h>

#include "estimate.h"
#include "series.h"

/* A turn that saw less than this part of a fair share is joined with the next. */
#define LEAST_SHARE 0.125

void estimator_add_work(struct estimator *estimator, uint64_t work)
{
	estimator->open.work += (double)work;
}

static double unseen(const struct stretch *stretch)
{
	return stretch->work > stretch->seen ? stretch->work - stretch->seen :
					       0;
}

static void close_stretch(struct estimator *estimator, double rate)
{
	struct stretch *open = &estimator->open, *last = &estimator->last;
	double step = estimator->stretches ? rate - last->count / last->seen :
					     0;

	estimator->total += open->count + (rate - step / 2) * unseen(open);
	estimator->variance += step * step * unseen(open) * open->work / 2;
	estimator->all.work += open->work;
	estimator->all.seen += open->seen;
	estimator->all.count += open->count;
}

void estimator_add_turn(struct estimator *estimator, uint64_t work,
			uint64_t count, unsigned int turns)
{
	struct stretch *open = &estimator->open;

	open->seen += (double)work;
	open->count += (double)count;
	if (open->seen <= 0 || open->seen < LEAST_SHARE * open->work / turns)
		return;
	close_stretch(estimator, open->count / open->seen);
	estimator->stretches++;
	estimator->last = *open;
	*open = (struct stretch){ 0 };
}

struct estimate estimator_take(struct estimator *estimator)
{
	const struct stretch *open = &estimator->open, *last = &estimator->last,
			     *all = &estimator->all;
	unsigned int stretches = estimator->stretches;
	struct estimate estimate = { 0 };

	if (stretches > 1) {
		double rate =
			(open->count + last->count) / (open->seen + last->seen);
		/* What no turn happened to meet leaves no trace in the variance. */
		double blind = rate * unseen(open);

		close_stretch(estimator, rate);
		blind += (estimator->total - all->count) / stretches;
		/* An event so rare that none was seen may still come three times in as much work. */
		blind += 3 * unseen(all) / all->seen;
		estimate.count = (uint64_t)(estimator->total + 0.5);
		estimate.margin = student_t(stretches - 1) *
					  sqrt(estimator->variance * stretches /
					       (stretches - 1)) +
				  blind;
		estimate.share = all->seen / (all->seen + unseen(all));
	} else if (open->work + all->work <= 0) {
		/* Nothing ran. */
		estimate.share = 1;
	}
	*estimator = (struct estimator){ 0 };
	return estimate;
}
