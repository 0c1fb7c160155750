/* SPDX-License-Identifier: MIT */
/* What OpenBSD's <machine/pctr.h> offers, for Linux. See pctr(4). */
#ifndef PCTR_MACHINE_PCTR_H
#define PCTR_MACHINE_PCTR_H

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/types.h>

#include <linux/pctr.h>

typedef __u64 pctrval;

#define _PATH_PCTR "/dev/pctr"

/* Unit masks: the states of a cache line, and any agent on the bus. */
#define PCTR_UM_I (0x01 << PCTR_UM_SHIFT)
#define PCTR_UM_S (0x02 << PCTR_UM_SHIFT)
#define PCTR_UM_E (0x04 << PCTR_UM_SHIFT)
#define PCTR_UM_M (0x08 << PCTR_UM_SHIFT)
#define PCTR_UM_MESI (0x0f << PCTR_UM_SHIFT)
#define PCTR_UM_A (0x20 << PCTR_UM_SHIFT)

#define rdtsc() ((pctrval)__builtin_ia32_rdtsc())
/* The register itself, which does not start at 0: take differences. */
#define rdpmc(counter) ((pctrval)__builtin_ia32_rdpmc(counter))

/*
 * Lets this process use rdpmc() until it exits or execs; children may not. It
 * needs CAP_PERFMON and the direct driver. Returns 0, or -1 with errno set.
 */
static __inline__ int pctr_allow_rdpmc(int fd)
{
	struct pctr_open request;

	__builtin_memset(&request, 0, sizeof(request));
	request.flags = PCTR_OPEN_RDPMC;
	if (ioctl(fd, PCTR_IOC_OPEN, &request))
		return -1;
	if (mmap(0, 4096, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED)
		return -1;
	return 0;
}

#endif
