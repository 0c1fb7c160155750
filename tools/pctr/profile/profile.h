/* SPDX-License-Identifier: MIT */
/* Adds samples up: into the rows of a table, or into a tree of call stacks. */
#ifndef PCTR_PROFILE_H
#define PCTR_PROFILE_H

#include "machine.h"
#include "pool.h"

enum column { PROCESS, PID, CPU, OBJECT, SYMBOL, LINE, COLUMNS };

/* What a profile is told apart by, and what it leaves out. */
struct recipe {
	unsigned int columns; /* a bit for each */
	bool tree;
	/* Globs for the text in a column, of which one must match; or NULL. */
	char **filters[COLUMNS];
};

struct row {
	/* Those that are not columns of the profile are NULL or 0. */
	struct row_key {
		const char *process, *object, *symbol, *line;
		uint32_t pid, cpu;
	} key;
	uint64_t samples, self, total; /* the last two in events */
	uint64_t last_sample;
};

/* Below the root are processes, and below those their functions. */
struct node {
	const struct node *parent;
	const char *name;
	bool in_kernel;
	uint64_t samples, self, total;
	struct node *last_child; /* the one last looked up */
	GPtrArray *children; /* after profile_tree() */
};

struct profile {
	const struct recipe *recipe;
	struct machine *machine;
	uint64_t samples, events;
	bool has_stacks;
	GHashTable *rows, *nodes;
	struct pool pool; /* of both */
	struct node root;
	struct row_cache *cache;
};

void profile_init(struct profile *profile, const struct recipe *recipe,
		  struct machine *machine);
void profile_clear(struct profile *profile);
void profile_add(struct profile *profile, const struct sample *sample);
/* Largest first. The caller frees the array. */
GPtrArray *profile_rows(const struct profile *profile, bool by_total);
/* Links each node to its children, in order of name. */
const struct node *profile_tree(struct profile *profile);
/* Valid until the next call. */
const char *row_text(const struct row_key *key, enum column column);

static inline double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* flamegraph.c */
void write_flamegraph(FILE *out, const struct node *root, const char *title);

#endif
