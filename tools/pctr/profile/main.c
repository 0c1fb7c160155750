// SPDX-License-Identifier: MIT
/* pctr-profile, which pctr runs for these commands. */
#include <libelf.h>

#include "../cli.h"

int main(int argc, char **argv)
{
	static const struct command *const commands[] = {
		&record_command, &report_command, &annotate_command,
		&diff_command,	 &top_command,	  NULL
	};

	elf_version(EV_CURRENT);
	if (argc > 1)
		run_command(commands, argc - 1, argv + 1);
	die_usage("run this through pctr, as in \"pctr record\"");
}
