/* SPDX-License-Identifier: GPL-2.0 */
/* A record of the slots' rings as a line of text. */
#ifndef PCTR_LINE_H
#define PCTR_LINE_H

#include <linux/kallsyms.h>

#include "sample/sample.h"

/* The fixed keys, and the longest name for the ip and for each frame. */
#define PCTR_MAX_LINE (512 + (1 + PCTR_MAX_FRAMES) * (128 + 4 * PCTR_MAX_PATH))
static_assert(KSYM_SYMBOL_LEN <= 4 * PCTR_MAX_PATH);

struct pctr_line {
	const struct pctr_origin *origin; /* the caller sets it, for a sample */
	const struct pctr_mapping *files[PCTR_MAX_FRAMES];
};

/* Returns the length. The caller holds pctr_spaces_lock(). */
size_t pctr_line_format(struct pctr_line *line,
			const struct pctr_record *record, char *to);

#endif
