/* SPDX-License-Identifier: MIT */
/* Names from files and processes, made fit for a terminal. */
#ifndef PCTR_TEXT_H
#define PCTR_TEXT_H

#include <glib.h>

/* Valid UTF-8 with no control characters, interned. */
const char *printable(const char *text);
/* The same, of a symbol that may be mangled. */
const char *demangled(const char *symbol);
/* The columns of a terminal that a printable text takes. */
long width_of(const char *text);
/* Appends @text; if it is wider than @width, its start and a "~". */
void append_fitted(GString *line, const char *text, long width);
/* Appends @text, fitted and then padded to @width. */
void append_cell(GString *line, const char *text, long width);
/* Of standard output, or LONG_MAX if that is no terminal. */
long terminal_width(void);
/* Prints a line of a report, cut at the terminal's edge. */
void print_fitted(const char *line);

#endif
