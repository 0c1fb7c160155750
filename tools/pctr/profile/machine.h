/* SPDX-License-Identifier: MIT */
/* The history of a machine's processes: who had which name and which mappings. */
#ifndef PCTR_MACHINE_H
#define PCTR_MACHINE_H

#include "symbols.h"

struct machine;

struct frame {
	const char *object, *symbol;
	const char *line; /* NULL unless lines were asked for */
	bool in_kernel;
};

/* With NAMES_ONLY, all the nameless code of an object is one "[object]". */
enum detail { NAMES_ONLY, WITH_ADDRESSES, WITH_LINES };

/* A thread at one moment. */
struct view {
	const char *name;
	const struct space *space;
	unsigned int maps; /* how many of the space's were there by then */
};

/* @build_ids, by path, and @recorded say what the files were; either may be NULL. */
struct machine *machine_new(GHashTable *build_ids,
			    const struct timespec *recorded,
			    enum detail detail);
void machine_free(struct machine *machine);

/* A record_sink. The records take effect, in order of time, when settled. */
void machine_add(const struct perf_event_header *record, uint64_t time,
		 void *machine);
void machine_settle(struct machine *machine);

struct view machine_view(struct machine *machine, const struct sample *sample);
/* The same place always gives the same pointer. */
const struct frame *machine_frame(struct machine *machine,
				  const struct view *view, bool in_kernel,
				  uint64_t address);

#endif
