// SPDX-License-Identifier: GPL-2.0
/*
 * usage: report-places FILE
 * Prints a line for each sample: its time, and each frame's offset in its file.
 */
#include <libelf.h>

#include "profile/recording.h"
#include "profile/samples.h"
#include "profile/unwind.h"

static void print_places(const struct sample *given, void *machine)
{
	const struct view *view = machine_view(machine, given);
	struct sample sample = *given;
	uint64_t chain[MAX_CHAIN];
	struct walk walk;

	unwind(view, &sample, chain);
	walk = walk_start(view, &sample);
	printf("%llu.%09llu:", sample.time / NS_PER_SEC,
	       sample.time % NS_PER_SEC);
	do
		printf(" %" PRIx64, walk.place.offset);
	while (walk_on(&walk));
	putchar('\n');
}

int main(int argc, char **argv)
{
	static struct recording recording;

	elf_version(EV_CURRENT);
	recording_open(&recording, argv[1]);
	read_samples(&recording.reader, print_places, &recording.machine);
	return 0;
}
