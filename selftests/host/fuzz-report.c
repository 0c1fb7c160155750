// SPDX-License-Identifier: GPL-2.0
/*
 * usage: fuzz-report cut|mutate ROUNDS FILE
 * Runs "pctr report" on damaged copies of a recording, each in a child. It must
 * give a report or an error. The last copy stays, as "damaged".
 */
#include <fcntl.h>
#include <libelf.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "profile/perfdata.h"
#include "random.h"

#define CPU_SECONDS 10

static char *formats[][4] = {
	{ "--total" },		 { "--json" },
	{ "--lines" },		 { "--folded" },
	{ "--flamegraph", "-" }, { "--sort", "pid,cpu,symbol" },
};

/* Each kind of record is as likely as any other, however few there are of it. */
static size_t some_record(const char *file)
{
	const struct file_header *header = (const void *)file;
	size_t seen[128] = { 0 }, chosen[128], type;
	const struct perf_event_header *record;

	for (size_t at = header->data.offset;
	     at < header->data.offset + header->data.size; at += record->size) {
		record = (const void *)(file + at);
		type = record->type % ARRAY_SIZE(seen);
		if (!below(++seen[type]))
			chosen[type] = at;
	}
	do
		type = below(below(4) ? PERF_RECORD_MAX : ARRAY_SIZE(seen));
	while (!seen[type]);
	return chosen[type];
}

static size_t some_place(const char *file, size_t size)
{
	const struct file_header *header = (const void *)file;
	size_t features = header->data.offset + header->data.size;

	switch (below(8)) {
	case 0:
		return below(sizeof(*header));
	case 1:
		return below(header->data.offset);
	case 2:
		return features + below(MIN(size - features, 1024));
	case 3:
		return below(size);
	case 4:
		return some_record(file) + below(8);
	default:
		return some_record(file) + below(96);
	}
}

static void mutate(char *copy, const char *file, size_t size)
{
	const uint64_t edges[] = { 0,	      1,	  3,
				   7,	      8,	  9,
				   10,	      16,	  0x7f,
				   0xfff8,    size,	  size - 8,
				   INT32_MAX, UINT32_MAX, INT64_MAX,
				   -8ULL,     UINT64_MAX, PERF_CONTEXT_KERNEL };
	size_t width = 1 << below(4),
	       at = MIN(some_place(file, size), size - width) & -width;

	if (!below(3))
		copy[at] ^= 1 << below(8);
	else if (!below(4))
		memcpy(copy + at, file + (below(size - width) & -width), width);
	else
		memcpy(copy + at, &PICK(edges), width);
}

static int run_report(char **format)
{
	static const struct command *const commands[] = { &report_command,
							  NULL };
	char *argv[] = { "report", "-i", "damaged", format[0], format[1], NULL };
	int status;

	fflush(stdout);
	if (!fork()) {
		dup2(creat("output", 0600), STDOUT_FILENO);
		dup2(creat("errors", 0600), STDERR_FILENO);
		setrlimit(RLIMIT_CPU,
			  &(struct rlimit){ CPU_SECONDS, CPU_SECONDS });
		alarm(6 * CPU_SECONDS);
		run_command(commands, format[1] ? 5 : 4, argv);
	}
	wait(&status);
	return status;
}

static bool is_clear(int status)
{
	g_autofree char *errors = NULL, *output = NULL;
	g_auto(GStrv) lines = NULL;
	size_t size;

	g_file_get_contents("errors", &errors, NULL, NULL);
	g_file_get_contents("output", &output, &size, NULL);
	lines = g_strsplit(errors, "\n", -1);
	for (char **line = lines; *line; line++)
		if (**line && !g_str_has_prefix(*line, "pctr: "))
			return false;
	if (!WIFEXITED(status) || !g_utf8_validate(output, size, NULL))
		return false;
	return status ? WEXITSTATUS(status) == 1 && *errors : size > 0;
}

int main(int argc, char **argv)
{
	bool cut = !strcmp(argv[1], "cut");
	long rounds = atol(argv[2]), refused = 0;
	g_autofree char *file = NULL, *copy = NULL;
	size_t size;

	seed_random();
	elf_version(EV_CURRENT);
	if (!g_file_get_contents(argv[3], &file, &size, NULL))
		die("cannot read %s", argv[3]);
	copy = g_malloc(size);

	for (long round = 0; round < rounds; round++) {
		size_t length = cut ? MIN(some_place(file, size), size - 1) :
				      size;
		char **format = PICK(formats);
		FILE *out = fopen("damaged", "w");
		int status;

		memcpy(copy, file, size);
		for (size_t n = cut ? 0 : 1 + below(4); n--;)
			mutate(copy, file, size);
		/* As a killed recorder leaves it. */
		if (!cut && !below(8)) {
			((struct file_header *)copy)->data.size = 0;
			length = MIN(some_place(file, size), size);
		}
		fwrite(copy, 1, length, out);
		fclose(out);

		status = run_report(format);
		refused += status != 0;
		if (!is_clear(status) || (cut && !status)) {
			printf("round %ld, %s, %zu bytes: wait status %#x\n",
			       round, *format, length, status);
			return EXIT_FAILURE;
		}
	}
	printf("%ld of %ld refused\n", refused, rounds);
	return !refused || (!cut && refused == rounds);
}
