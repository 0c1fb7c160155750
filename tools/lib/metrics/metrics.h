/* SPDX-License-Identifier: MIT */
/*
 * Metrics are formulas over events. The command and the named regions share
 * this; the shared library does not export it.
 */
#ifndef LIBPCTR_METRICS_H
#define LIBPCTR_METRICS_H

#include <stdbool.h>

#include "libpctr.h"

#define METRIC_STEPS 96
#define MAX_METRICS 64
#define METRIC_NAME_BYTES 80

/* A line of groups.txt, or a user's NAME=FORMULA. */
struct definition {
	char group[16], name[48], unit[24];
	char locator[64]; /* an event whose samples show where this arises, or "" */
	char formula[512];
};

/* A processor, or one of a hybrid's core types. */
struct metric_scope {
	const char *pmu; /* as for pctr_events_parse() */
	const char *table; /* pctr_event_table() of that */
	const char *core_type; /* such as "cpu_atom", or "" */
	char modifiers[8]; /* for each event */
};

/* A formula in postfix order. */
struct formula {
	uint64_t events; /* a mask of those in the list that it uses */
	unsigned int length;
	struct step {
		char operation; /* arithmetic, "<" for min, ">" for max, 'n' for the number, or 'e' for the sum of the events */
		union {
			double number;
			uint64_t events;
		};
	} step[METRIC_STEPS];
};

struct metric {
	struct definition definition;
	struct metric_scope scope;
	struct formula formula;
};

struct metrics {
	unsigned int count;
	struct metric *metric;
};

/* metrics.c */

/*
 * Appends the metrics of @spec, and the events that they need and *@events lacks.
 * It is a list of groups, metrics and NAME=FORMULA.
 */
int pctr_metrics_parse(struct metrics *metrics, struct pctr_events **events,
		       const char *spec, const char *pmu);
void pctr_metrics_free(struct metrics *metrics);
/* As pctr_list(), for the groups that @pmu has. Their source is "metrics". */
int pctr_list_metric_groups(const char *pmu,
			    int (*visit)(const struct pctr_event_info *,
					 void *),
			    void *context);
/* As it is printed: "retiring", or on a hybrid "cpu_core/retiring". */
void pctr_metric_name(const struct metric *metric, char *name, size_t size);

/* formula.c */

int pctr_formula_compile(struct formula *formula, const char *text,
			 const struct metric_scope *scope,
			 struct pctr_events **events);
/* @counts are in the order of the list. NAN for a division by 0. */
double pctr_formula_value(const struct formula *formula, const double *counts);
/* Writes @name as an event of @scope. */
void pctr_scoped_event(const struct metric_scope *scope, const char *name,
		       char *spec, size_t size);

/* groups.c */

/* *@place starts as NULL. */
bool pctr_next_definition(const char **place, const struct metric_scope *scope,
			  struct definition *definition);
bool pctr_find_definition(const char *name, const struct metric_scope *scope,
			  struct definition *definition);

#endif
