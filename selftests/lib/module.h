/* SPDX-License-Identifier: GPL-2.0 */
/* The module, driven as a user would. */
#ifndef SELFTESTS_MODULE_H
#define SELFTESTS_MODULE_H

#include <linux/pctr.h>

#include "machine.h"

#define PARAMETERS "/sys/module/pctr/parameters/"
#define DEBUGFS "/sys/kernel/debug/pctr/"

#define PUT(path, content)                                         \
	do {                                                       \
		const char *path_ = (path), *content_ = (content); \
		int error_ = put(path_, content_);                 \
                                                                   \
		if (error_)                                        \
			FAIL("%s > %s: %s; %s", content_, path_,   \
			     strerror(error_), get("last_error")); \
	} while (0)

/* The write fails with @error, and last_error names the file and @reason. */
#define REFUSED(path, content, error, reason)        \
	do {                                         \
		const char *file_ = (path);          \
                                                     \
		EQUAL(put(file_, content), error);   \
		CONTAINS(get("last_error"), file_);  \
		CONTAINS(get("last_error"), reason); \
	} while (0)

/* Loads $PCTR_MODULE. Returns 0 or an errno. */
int try_load_module(const char *parameters);
/* Does nothing if it is loaded. */
void load_module(const char *parameters);
void unload_module(void);
/* Loaded, with every counter off, no ring and the default parameters. */
void reset_module(void);

bool has_pmu(void);
bool has_direct(void);

struct counters {
	unsigned int count;
	char name[PCTR_COUNTERS + 1][8];
};

/* The counters in "cpu0" or "all" whose names start with @prefix. */
struct counters counters_of(const char *dir, const char *prefix);
/* The event of a fixed counter, and instructions on any other. */
const char *event_for(const char *counter);

/* The number after "samples", "lost" or "throttled". */
uint64_t stat_of(const char *key);
/* The value of @key in a line of samples, or NULL. */
const char *field(const char *line, const char *key);
uint64_t number_field(const char *line, const char *key);

#define for_each_line(line, content)           \
	for (char *rest_ = (content), *(line); \
	     ((line) = strsep(&rest_, "\n")) && *(line);)

#endif
