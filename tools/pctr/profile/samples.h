/* SPDX-License-Identifier: MIT */
/* Parses the samples of a recording. */
#ifndef PCTR_SAMPLES_H
#define PCTR_SAMPLES_H

#include "reader.h"

/* After reader_read_mappings(). The samples come in the order of the file. */
void read_samples(struct reader *reader, sample_sink *sink, void *context);

#endif
