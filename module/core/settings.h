/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PCTR_SETTINGS_H
#define PCTR_SETTINGS_H

#include "hw/hw.h"

/* The flags that a counter in sysfs can have. */
#define PCTR_SLOT_FLAGS (PCTR_MEANING_FLAGS | PCTR_STACK)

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
	bool named; /* the event is not a number, but this on each CPU */
	enum pctr_portable meaning;
};

struct pctr_name {
	char text[12];
};

struct pctr_name pctr_slot_name(unsigned int slot);
struct pctr_settings pctr_settings_default(unsigned int slot);
u64 pctr_field_get(const struct pctr_settings *settings, enum pctr_field field);
void pctr_field_set(struct pctr_settings *settings, enum pctr_field field,
		    u64 number);
bool pctr_same_settings(const struct pctr_settings *a,
			const struct pctr_settings *b);
bool pctr_same_field(const struct pctr_settings *a,
		     const struct pctr_settings *b, enum pctr_field field);
bool pctr_edit_apply(const struct pctr_edit *edit,
		     struct pctr_settings *settings);

#endif
