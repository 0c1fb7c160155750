// SPDX-License-Identifier: GPL-2.0
/* This needs "run -N". It never returns: the next kernel gives the result. */
#include <sys/reboot.h>
#include <sys/syscall.h>

#include "lib/harness.h"

#ifdef SYS_kexec_file_load
TEST(the_next_kernels_perf_works, DIRECT | EMULATED)
{
	struct counters counters = counters_of("all", "");
	const char *options = strdup(get("/proc/cmdline"));

	EQUAL(system("next-kernel pack '! dmesg | grep -e Broken -e corrupted && run.sh perf.sh'"),
	      0);
	CHECK(!syscall(SYS_kexec_file_load, open("/next/vmlinuz", O_RDONLY),
		       open("/next/initrd", O_RDONLY), strlen(options) + 1,
		       options, 0));
	for (unsigned int i = 0; i < counters.count; i++)
		PUT(text("all/%s/event", counters.name[i]),
		    event_for(counters.name[i]));
	PUT("all/ctr0/period", "1000000");
	reboot(RB_KEXEC);
	FAIL("kexec returned: %m");
}
#endif
