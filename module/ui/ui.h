/* SPDX-License-Identifier: GPL-2.0 */
/* The interfaces to user space: they parse, authorise and call down. */
#ifndef PCTR_UI_H
#define PCTR_UI_H

#include "core/settings.h"

int pctr_sysfs_init(void);
void pctr_sysfs_exit(void);
int pctr_debugfs_init(void);
void pctr_debugfs_exit(void);
int pctr_dev_init(void);
void pctr_dev_exit(void);

/* text.c */
char *pctr_clean_text(const char *text, size_t size, struct pctr_why *why);
int pctr_parse_number(const char *text, u64 max, u64 *number,
		      struct pctr_why *why);
int pctr_edit_parse(struct pctr_edit *edit, enum pctr_field field,
		    unsigned int slot, char *text, struct pctr_why *why);
int pctr_settings_format(const struct pctr_settings *settings,
			 enum pctr_field field, char *page);

/* openbsd.c */
int pctr_openbsd_read(struct pctrst __user *to, struct pctr_why *why);
int pctr_openbsd_select(unsigned int index, const u32 __user *from,
			bool writable, struct pctr_why *why);

#endif
