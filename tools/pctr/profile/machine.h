/* SPDX-License-Identifier: MIT */
/* The history of a machine's processes: who had which name and which mappings. */
#ifndef PCTR_MACHINE_H
#define PCTR_MACHINE_H

#include "maps.h"

/* A thread, and if it was the first of its process, the process too. */
struct task {
	GArray *names, *spaces; /* of struct version, oldest first */
	uint32_t parent; /* the process that it was forked from, or 0 */
	uint64_t changed; /* the time of its last record */
	/* When all its mappings were last known: at an exec, or from /proc. */
	uint64_t known_at;
	bool gone;
};

/* A thread at one moment. */
struct view {
	const char *name;
	bool is_named; /* by a record */
	const struct task *process; /* or NULL */
	const struct map *maps[MODES];
};

struct machine {
	struct provenance provenance;
	/* The processes are running now, so files are opened as they are mapped. */
	bool live;
	/* A live file with no build id that was overwritten, or NULL. */
	const char *overwritten;
	GHashTable *tasks, *objects;
	struct map *kernel;
	/* Goes up when what was found for a place may no longer hold. */
	unsigned int epoch;

	/* Most samples are of the same thread as the last. */
	struct {
		uint32_t pid, tid;
		uint64_t from, until;
		struct view view;
	} last;
};

void machine_init(struct machine *machine, struct provenance provenance);
void machine_clear(struct machine *machine);
/* A record_sink. The records must come in order of time. */
void machine_add(const struct perf_event_header *record, uint64_t time,
		 void *machine);
void machine_note_read(struct machine *machine, uint32_t pid, uint64_t time);
/* Or NULL. */
struct task *machine_task(const struct machine *machine, uint32_t id);
/* Valid until the next call of any of these. */
const struct view *machine_view(struct machine *machine,
				const struct sample *sample);
/*
 * For a live machine: frees what only samples from before @time could need.
 * A task that has ended goes at the second call after that.
 */
void machine_forget(struct machine *machine, uint64_t time);

/* Where nothing is mapped, the object is NULL and the offset is the address. */
static inline struct place place_of(const struct view *view, enum mode mode,
				    uint64_t address)
{
	const struct map *map = maps_find(view->maps[mode], address);

	return (struct place){ map ? map->object : NULL,
			       map ? address - map->bias : address };
}

#endif
