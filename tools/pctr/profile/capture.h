/* SPDX-License-Identifier: MIT */
/*
 * Samples a workload through the module, and keeps track of its processes. Each
 * sample is handed over with its stack unwound, after the mappings that it needs.
 */
#ifndef PCTR_CAPTURE_H
#define PCTR_CAPTURE_H

#include "machine.h"
#include "sideband.h"

enum call_graph { NO_STACKS, FRAME_POINTERS, UNWOUND };

struct capture {
	/* The caller sets these. */
	struct workload workload;
	struct pctr_events *events;
	uint64_t period, frequency;
	enum call_graph call_graph;
	unsigned int ring_kb;
	const char *recording_id; /* if set, sampled files are kept for reports */
	sample_sink *take_sample;
	record_sink *take_record; /* all other records; may be NULL */
	void *context;

	struct pctr_set *set;
	struct machine machine;
	struct sideband sideband;
	/* When the side-band was last drained, and the rings before this time. */
	uint64_t mappings_until, samples_until;
	uint64_t forget_at;
	uint64_t samples, lost, throttled, user_stacks, cut_stacks;
	uint64_t sampled; /* a bit for each event that has a sample */
	/* A sampled process had ended before what was missed of it could be read. */
	bool missed_a_process;
};

#define CAPTURE_LETTERS "aC:c:e:F:G:gp:"
#define OPTION_CALL_GRAPH 256

void capture_option(struct capture *capture, int option);
void capture_open(struct capture *capture);
/* Describes what is running already. */
void capture_survey(struct capture *capture);
/* Starts to sample, and then the command if there is one. */
void capture_start(struct capture *capture);
/* Waits a moment, or until @deadline, and drains. Returns whether the workload goes on. */
bool capture_poll(struct capture *capture, uint64_t deadline);
void capture_stop(struct capture *capture);
/*
 * Returns sentences on what has been missed, besides lost and throttled samples.
 * Sets @exact if it has filled @totals; if not, the events were not all counted.
 */
GPtrArray *capture_gaps(struct capture *capture, uint64_t *totals, bool *exact);

#endif
