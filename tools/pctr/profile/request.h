/* SPDX-License-Identifier: MIT */
/* The options that report and diff share, and the tables that they ask for. */
#ifndef PCTR_REQUEST_H
#define PCTR_REQUEST_H

#include "profile.h"
#include "recording.h"

enum format { TABLE, JSON, FOLDED, FLAMEGRAPH };

/* An option's value is one of these plus a column or a format. */
enum { OPTION_FILTER = 256, OPTION_FORMAT = 512, OPTION_OWN = 768 };

struct request {
	const char *event, *svg;
	enum format format;
	struct recipe recipe;
	enum column order[COLUMNS];
	unsigned int columns;
};

/* Takes -C, -e, -p, -s and those above. */
void request_option(struct request *request, int option);
void request_add_columns(struct request *request, const char *list);
/* Ends the program if the recording cannot give what is asked. */
void request_check(const struct request *request,
		   const struct recording *recording);

/* Writes the figures that go before a row's names, or for NULL their headings. */
typedef void figures_writer(GString *line, const struct profile *profile,
			    const struct row *row);
void print_rows(const struct request *request, const struct profile *profile,
		const GPtrArray *rows, figures_writer *write_figures);
/* Adds the row's columns to @object, and returns it. */
json_t *add_columns_to_json(const struct request *request,
			    const struct row *row, json_t *object);

#endif
