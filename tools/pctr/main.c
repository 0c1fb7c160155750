// SPDX-License-Identifier: MIT
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "cli.h"

static const char help[] =
	"usage: pctr [COMMAND] [OPTIONS]\n"
	"\n"
	"  show      the counters that are on (the default)\n"
	"  list      event names\n"
	"  explain   what an event means to the hardware\n"
	"  set       start counters that outlive the command\n"
	"  clear     stop them\n"
	"  apply     set them from /etc/pctr.conf\n"
	"  stat      count the events of a command, a process or CPUs\n"
	"  record    sample them into perf.data\n"
	"  report    show where the samples fell\n"
	"  top       the same, live\n"
	"  annotate  show a function's samples by line and instruction\n"
	"  diff      compare two recordings\n"
	"  doctor    check that this machine's counts can be trusted\n"
	"\n"
	"\"pctr COMMAND --help\" has the options. OpenBSD's work too: -l, -s, -f.\n";

static const struct command *const commands[] = {
	&show_command, &list_command,	&explain_command,
	&set_command,  &clear_command,	&apply_command,
	&stat_command, &doctor_command, NULL,
};

/*
 * The profiler is a program of its own, since loading its libraries would take
 * longer than all of "pctr stat true".
 */
static _Noreturn void run_profiler(char **argv)
{
	char self[PATH_MAX] = "", path[PATH_MAX + 64];

	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
		die("/proc/self/exe: %s", strerror(errno));
	*strrchr(self, '/') = '\0';
	snprintf(path, sizeof(path), "%s/../libexec/pctr/pctr-profile", self);
	execv(path, argv);
	die("%s: %s", path, strerror(errno));
}

int main(int argc, char **argv)
{
	const char *word = argv[1];

	if (argc < 2)
		run_command(commands, 1, (char *[]){ "show", NULL });
	run_command(commands, argc - 1, argv + 1);

	if (!strcmp(word, "record") || !strcmp(word, "report") ||
	    !strcmp(word, "annotate") || !strcmp(word, "diff") ||
	    !strcmp(word, "top"))
		run_profiler(argv);
	if (!strcmp(word, "--help") || !strcmp(word, "-h") ||
	    !strcmp(word, "help"))
		return fputs(help, stdout) < 0;
	if (!strcmp(word, "--version"))
		return puts("pctr " PCTR_VERSION) < 0;
	if (word[0] == '-' && word[1] != '-')
		return openbsd_main(argc, argv);
	die_usage("there is no command \"%s\"; see \"pctr --help\"", word);
}
