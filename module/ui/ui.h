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

/* scopes.c */
#define PCTR_SCOPE_USAGE "write \"NAME cgroup=PATH\" or \"NAME pid=PID\""

void pctr_scopes_init(struct device *dev, unsigned long slots);
void pctr_scopes_exit(void);
int pctr_scope_new(char *text, struct pctr_why *why);
int pctr_scope_delete(char *name, struct pctr_why *why);
struct pctr_share *pctr_scopes_snapshot(struct pctr_shares *list,
					struct pctr_why *why);

/* error.c */
__printf(2, 3) int pctr_note_error(int err, const char *format, ...);
int pctr_last_error_format(char *page);

/* text.c */
char *pctr_clean_text(const char *text, size_t size, struct pctr_why *why);
int pctr_parse_number(const char *text, u64 max, u64 *number,
		      struct pctr_why *why);
int pctr_edit_parse(struct pctr_edit *edit, enum pctr_field field,
		    unsigned int slot, char *text, struct pctr_why *why);
int pctr_settings_format(const struct pctr_settings *settings,
			 enum pctr_field field, char *page);
int pctr_state_format(const char *state, pid_t owner, char *page);

/* openbsd.c */
int pctr_openbsd_read(struct pctrst __user *to, struct pctr_why *why);
int pctr_openbsd_select(unsigned int index, const u32 __user *from,
			bool writable, struct pctr_why *why);

#endif
