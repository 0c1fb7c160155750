/* SPDX-License-Identifier: MIT */
/* What the tools use that Debian 11's GLib lacks. */
#pragma GCC system_header
#include_next <glib.h>

#if !GLIB_CHECK_VERSION(2, 68, 0)
#define g_memdup2 g_memdup
#endif
