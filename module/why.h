/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PCTR_WHY_H
#define PCTR_WHY_H

#include <linux/kernel.h>
#include <linux/pctr.h>

/* The reason for a refusal, in words for the user. */
struct pctr_why {
	char text[sizeof(struct pctr_error)];
};

/* Evaluates to @error. */
#define pctr_refuse(why, error, ...) \
	(snprintf((why)->text, sizeof((why)->text), __VA_ARGS__), (error))

static inline int pctr_no_memory(struct pctr_why *why)
{
	return pctr_refuse(why, -ENOMEM, "out of memory");
}

static inline int pctr_bad_address(struct pctr_why *why)
{
	return pctr_refuse(why, -EFAULT, "bad address");
}

#endif
