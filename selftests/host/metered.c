// SPDX-License-Identifier: GPL-2.0
/*
 * usage: metered COMMAND...
 * In the test machine: runs the command in silence, and prints the instructions
 * that the whole machine ran meanwhile, and the command's peak memory in KiB.
 */
#include <cpuid.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../vm/meter.h"

static unsigned long long instructions(void)
{
	unsigned int low, leaf, unused, high;

	__cpuid_count(METER_LEAF, METER_MACHINE_INSTRUCTIONS, low, leaf, unused,
		      high);
	return (unsigned long long)high << 32 | low;
}

int main(int argc, char **argv)
{
	unsigned long long start = instructions();
	struct rusage usage;
	int status;

	if (!fork()) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		dup2(STDOUT_FILENO, STDERR_FILENO);
		_exit(execvp(argv[1], argv + 1));
	}
	if (wait3(&status, 0, &usage) < 0 || status) {
		fprintf(stderr, "%s failed\n", argv[1]);
		return EXIT_FAILURE;
	}
	printf("%llu %ld\n", instructions() - start, usage.ru_maxrss);
	return EXIT_SUCCESS;
}
