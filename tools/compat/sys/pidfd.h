/* SPDX-License-Identifier: MIT */
/* glibc has this header from 2.36. */
#pragma GCC system_header
#if __has_include_next(<sys/pidfd.h>)
#include_next <sys/pidfd.h>
#else
#include <sys/syscall.h>
#include <unistd.h>

#define pidfd_open(pid, flags) ((int)syscall(SYS_pidfd_open, pid, flags))
#endif
