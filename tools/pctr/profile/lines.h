/* SPDX-License-Identifier: MIT */
/* Reads a copy of debugfs "samples". A bad line ends the program with a reason. */
#ifndef PCTR_LINES_H
#define PCTR_LINES_H

#include "machine.h"
#include "reader.h"

struct lines;

/* Gives @reader its events and losses, and @machine its names and files. */
struct lines *lines_open(struct reader *reader, struct machine *machine);
void lines_read_samples(struct lines *lines, sample_sink *sink, void *context);

#endif
