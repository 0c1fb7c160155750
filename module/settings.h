/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PCTR_SETTINGS_H
#define PCTR_SETTINGS_H

#include "hw/hw.h"

/* The flags that a counter in sysfs can have. */
#define PCTR_SLOT_FLAGS (PCTR_MODES | PCTR_QUALIFIERS | PCTR_STACK)

/* All that a user can set on a counter, its value aside. */
struct pctr_settings {
	struct pctr_event event;
	bool on;
	bool paused;
};

/* Each is a sysfs file. Those before PCTR_ENABLE are keys of "config" too. */
enum pctr_field {
	PCTR_EVENT,
	PCTR_UMASK,
	PCTR_CMASK,
	PCTR_PERIOD,
	PCTR_STACKS,
	PCTR_EXTRA, /* a key only */
	PCTR_ENABLE,
	PCTR_FLAGS,
	PCTR_CONFIG,
	PCTR_SELECTOR, /* not a file: OpenBSD's, which restarts only if it differs */
};

/* A parsed write: @field takes its value from @to. */
struct pctr_edit {
	enum pctr_field field;
	struct pctr_settings to;
};

struct pctr_name {
	char text[12];
};

struct pctr_name pctr_slot_name(unsigned int slot);
struct pctr_settings pctr_settings_default(unsigned int slot);
bool pctr_same_meaning(const struct pctr_event *a, const struct pctr_event *b);
bool pctr_same_settings(const struct pctr_settings *a,
			const struct pctr_settings *b);
bool pctr_same_field(const struct pctr_settings *a,
		     const struct pctr_settings *b, enum pctr_field field);

char *pctr_clean_text(const char *text, size_t size, struct pctr_why *why);
int pctr_parse_number(const char *text, u64 max, u64 *number,
		      struct pctr_why *why);
int pctr_edit_parse(struct pctr_edit *edit, enum pctr_field field,
		    unsigned int slot, char *text, struct pctr_why *why);
bool pctr_edit_apply(const struct pctr_edit *edit,
		     struct pctr_settings *settings);
int pctr_settings_format(const struct pctr_settings *settings,
			 enum pctr_field field, char *page);

#endif
