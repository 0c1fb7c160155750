/* SPDX-License-Identifier: MIT */
/*
 * Estimates an event that was counted only in some turns. Work is measured in
 * instructions, which are counted all the time and in each turn too.
 */
#ifndef PCTR_ESTIMATE_H
#define PCTR_ESTIMATE_H

#include <stdint.h>

/* From one turn's end to the next's: the work, the part of it in the turn, and the count there. */
struct stretch {
	double work, seen, count;
};

/* Starts as zeros. */
struct estimator {
	struct stretch open, last, all;
	unsigned int stretches;
	double total, variance;
};

struct estimate {
	uint64_t count;
	double margin; /* half the 95% interval */
	double share; /* of the work, in which it was counted; 0 if it is unknown */
};

/* Work has been done, in the event's turn or not. */
void estimator_add_work(struct estimator *estimator, uint64_t work);
/* The last @work of it was in a turn of the event's, which is one of @turns. */
void estimator_add_turn(struct estimator *estimator, uint64_t work,
			uint64_t count, unsigned int turns);
/* Ends the estimate, and starts afresh. */
struct estimate estimator_take(struct estimator *estimator);

#endif
