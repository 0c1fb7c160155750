/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Included ahead of every source file. The module is written for the newest
 * kernel; this gives older ones the same names. compat/probe says which of
 * them a kernel has, since distributions backport and versions do not tell.
 */
#ifndef PCTR_COMPAT_H
#define PCTR_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "pctr needs Linux 6.1 or later"
#endif
#if !defined(CONFIG_PERF_EVENTS) || !defined(CONFIG_X86_LOCAL_APIC)
#error "pctr needs an x86 kernel with CONFIG_PERF_EVENTS and a local APIC"
#endif

#include <linux/device.h>
#include <linux/hrtimer.h>
#include <asm/msr.h>

#include "probed.h"

#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

#ifndef HAVE_WRMSRQ
#define rdmsrq rdmsrl
#define wrmsrq wrmsrl
#define rdmsrq_safe rdmsrl_safe
#define wrmsrq_safe wrmsrl_safe
#endif

#ifndef HAVE_RDPMC_VALUE
#undef rdpmc
#define rdpmc(counter)                  \
	({                              \
		u64 value__;            \
		rdpmcl(counter, value__); \
		value__;                \
	})
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*fn)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fn;
}
#endif

/* Qualifies the arguments of a class attribute's callbacks. */
#ifdef HAVE_CONST_CLASS_ATTRIBUTE
#define class_const const
#else
#define class_const
#endif

#endif
