/* SPDX-License-Identifier: MIT */
/* Adds samples up: into the rows of a table, or into a tree of call stacks. */
#ifndef PCTR_PROFILE_H
#define PCTR_PROFILE_H

#include "frames.h"
#include "machine.h"

enum column { PROCESS, PID, THREAD, CPU, OBJECT, SYMBOL, LINE, COLUMNS };

enum shape {
	OWN_ROWS, /* without a look at the stacks */
	ROWS,
	STACKS,
	/* Trees that start at the functions in focus. */
	CALLERS,
	CALLEES,
};

/* What a profile is told apart by, and what it leaves out. */
struct recipe {
	enum shape shape;
	struct detail detail;
	unsigned int columns; /* a bit for each */
	/* Globs for the text in a column, of which one must match; or NULL. */
	char **filters[COLUMNS];
	const char *focus; /* a glob */
	bool merges_processes; /* in STACKS */
};

struct weight {
	uint64_t samples, self, total; /* the last two in events */
};

struct row {
	/* Those that are not columns of the profile are NULL or 0. */
	struct row_key {
		const char *process, *object, *symbol, *line;
		uint32_t pid, tid, cpu, padding;
	} key;
	struct weight now, before; /* see profile_make_baseline() */
	uint64_t last_sample;
};

/* Stands for the callers that a cut stack lacks. */
#define CUT_NAME "[cut]"

/* For STACKS, below the root are processes, and below those their functions. */
struct node {
	const struct node *parent;
	const char *name;
	bool in_kernel;
	struct weight now, before;
	struct node *last_child; /* the one last looked up */
	GPtrArray *children; /* after profile_tree() */
};

struct sums {
	uint64_t samples, precise, events;
	uint64_t stacks, user_stacks, cut_stacks;
};

struct profile {
	const struct recipe *recipe;
	struct sums now, before;
	GHashTable *rows, *nodes;
	struct pool pool; /* of those, and of frames */
	struct node root;
	struct frames *frames;
};

void profile_init(struct profile *profile, const struct recipe *recipe);
void profile_clear(struct profile *profile);
void profile_add(struct profile *profile, struct machine *machine,
		 const struct sample *sample);
/* Moves what was added to "before", for samples of another machine to follow. */
void profile_make_baseline(struct profile *profile);
/* For when the machine's epoch has changed. */
void profile_forget_places(struct profile *profile);

enum order { BY_SELF, BY_TOTAL, BY_CHANGE };

/* Largest first. The caller frees the array. */
GPtrArray *profile_rows(const struct profile *profile, enum order order);
/* Links each node to its children: for STACKS by name, or else largest first. */
const struct node *profile_tree(struct profile *profile);
/* Valid until the next call. */
const char *row_text(const struct row_key *key, enum column column);
/* Whether @text is @pattern, or matches it as a glob. */
bool matches(const char *pattern, const char *text);

static inline double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* Says whether the samples are precise. Valid until the next call. */
const char *precision_text(uint64_t precise, uint64_t samples);

/* In points of percent. */
static inline double change_of(const struct profile *profile, uint64_t before,
			       uint64_t now)
{
	return percent(now, profile->now.events) -
	       percent(before, profile->before.events);
}

#endif
