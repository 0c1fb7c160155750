// SPDX-License-Identifier: GPL-2.0
/* A file in sysfs can return only a number, so the reason is kept for last_error. */
#include <linux/sysfs.h>

#include "ui/ui.h"

static DEFINE_MUTEX(last_error_lock);
static char last_error[sizeof(struct pctr_why) + 96];

/* Returns @err. */
int pctr_note_error(int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	mutex_lock(&last_error_lock);
	vsnprintf(last_error, sizeof(last_error), format, args);
	mutex_unlock(&last_error_lock);
	va_end(args);
	return err;
}

int pctr_last_error_format(char *page)
{
	int length;

	mutex_lock(&last_error_lock);
	length = sysfs_emit(page, "%s", last_error);
	mutex_unlock(&last_error_lock);
	return length;
}
