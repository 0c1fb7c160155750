// SPDX-License-Identifier: GPL-2.0
/*
 * usage: fuzz-report cut|mutate ROUNDS FILE
 *        fuzz-report lines ROUNDS FILE
 *        fuzz-report tables ROUNDS FILE PROGRAM
 * Runs "pctr report" and its kin on damaged copies of a recording, each in a child.
 * It must give a report or an error. The last copy stays, as "damaged". With
 * "tables" it is the unwind tables of PROGRAM that are damaged, in place. With
 * "lines" the file is a copy of debugfs "samples".
 */
#include <fcntl.h>
#include <gelf.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "profile/perfdata.h"
#include "random.h"

#define CPU_SECONDS 10

static char *formats[][4] = {
	{ "report", "--total" },
	{ "report", "--json" },
	{ "report", "--lines", "--inline" },
	{ "report", "--folded" },
	{ "report", "--flamegraph", "-" },
	{ "report", "--sort", "pid,thread,symbol" },
	{ "report", "--callers", "*" },
	{ "annotate" },
	{ "diff" },
};

static bool is_piped(const char *file)
{
	return ((const struct file_header *)file)->size == 16;
}

/* Each kind of record is as likely as any other, however few there are of it. */
static size_t some_record(const char *file, size_t size)
{
	const struct file_header *header = (const void *)file;
	size_t seen[128] = { 0 }, chosen[128], type;
	struct perf_event_header record;

	if (!is_piped(file))
		size = header->data.offset + header->data.size;
	for (size_t at = is_piped(file) ? header->size : header->data.offset;
	     at < size; at += record.size) {
		memcpy(&record, file + at, sizeof(record));
		type = record.type % ARRAY_SIZE(seen);
		if (!below(++seen[type]))
			chosen[type] = at;
	}
	do
		type = below(below(4) ? PERF_RECORD_MAX : ARRAY_SIZE(seen));
	while (!seen[type]);
	return chosen[type];
}

static size_t any_place(const char *file, size_t size)
{
	const struct file_header *header = (const void *)file;
	size_t features = header->data.offset + header->data.size;

	switch (is_piped(file) ? 3 + below(5) : below(8)) {
	case 0:
		return below(sizeof(*header));
	case 1:
		return below(header->data.offset);
	case 2:
		return features + below(MIN(size - features, 1024));
	case 3:
		return below(size);
	case 4:
		return some_record(file, size) + below(8);
	default:
		return some_record(file, size) + below(below(3) ? 96 : 512);
	}
}

/* With room for @width bytes. */
static size_t some_place(const char *file, size_t size, size_t width)
{
	size_t at = any_place(file, size);

	return MIN(at, size - width);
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
	       at = some_place(file, size, width) & -width;

	if (!below(3))
		copy[at] ^= 1 << below(8);
	else if (!below(4))
		memcpy(copy + at, file + (below(size - width) & -width), width);
	else
		memcpy(copy + at, &PICK(edges), width);
}

/* Puts some of the text, or of its syntax, over another part. */
static void mutate_text(char *copy, const char *file, size_t size)
{
	static const char syntax[] = "=,+:-\\x09f \n\033\377";
	size_t width = 1 + below(40);

	if (below(2))
		memcpy(copy + below(size - width), file + below(size - width),
		       width);
	else
		copy[below(size)] = PICK(syntax);
}

static int run_report(char **format)
{
	static const struct command *const commands[] = { &report_command,
							  &annotate_command,
							  &diff_command, NULL };
	bool is_diff = !strcmp(format[0], "diff");
	char *argv[] = { format[0], is_diff ? "damaged" : "-i",
			 "damaged", format[1],
			 format[2], NULL };
	int status;

	fflush(stdout);
	if (!fork()) {
		dup2(creat("output", 0600), STDOUT_FILENO);
		dup2(creat("errors", 0600), STDERR_FILENO);
		setrlimit(RLIMIT_CPU,
			  &(struct rlimit){ CPU_SECONDS, CPU_SECONDS });
		alarm(6 * CPU_SECONDS);
		run_command(commands, (int)g_strv_length(argv), argv);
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

static GElf_Shdr section_named(Elf *elf, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	elf_getshdrstrndx(elf, &names);
	while ((section = elf_nextscn(elf, section)))
		if (!strcmp(name,
			    elf_strptr(elf, names,
				       gelf_getshdr(section, &header)->sh_name)))
			return header;
	die("the program has no %s", name);
}

/* Every round must give a report, and some must have cut stacks. */
static int damage_tables(long rounds, const char *program)
{
	int fd = open(program, O_RDWR), cut = 0;
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	GElf_Shdr sections[] = { section_named(elf, ".eh_frame"),
				 section_named(elf, ".eh_frame"),
				 section_named(elf, ".eh_frame_hdr") };
	g_autofree char *whole = NULL;
	size_t size;

	g_file_get_contents(program, &whole, &size, NULL);
	for (long round = 0; round < rounds; round++) {
		g_autofree char *output = NULL;
		int status;

		pwrite(fd, whole, size, 0);
		for (size_t n = 1 + below(24); n--;) {
			GElf_Shdr section = PICK(sections);

			pwrite(fd, &(char){ (char)below(below(2) ? 256 : 24) },
			       1, section.sh_offset + below(section.sh_size));
		}
		status = run_report(
			(char *[]){ "report", "--folded", "--no-inline" });
		if (status || !is_clear(status)) {
			printf("round %ld: wait status %#x\n", round, status);
			return EXIT_FAILURE;
		}
		g_file_get_contents("output", &output, NULL, NULL);
		cut += !!strstr(output, "[cut]");
	}
	printf("%d of %ld had cut stacks\n", cut, rounds);
	return !cut;
}

int main(int argc, char **argv)
{
	bool cut = !strcmp(argv[1], "cut"), lines = !strcmp(argv[1], "lines");
	long rounds = atol(argv[2]), refused = 0;
	g_autofree char *file = NULL, *copy = NULL;
	size_t size;

	seed_random();
	elf_version(EV_CURRENT);
	if (!g_file_get_contents(argv[3], &file, &size, NULL))
		die("cannot read %s", argv[3]);
	if (!strcmp(argv[1], "tables"))
		return !g_file_set_contents("damaged", file, size, NULL) ||
		       damage_tables(rounds, argv[4]);
	copy = g_malloc(size);

	for (long round = 0; round < rounds; round++) {
		size_t length = cut ? some_place(file, size, 1) : size;
		char **format = PICK(formats);
		FILE *out = fopen("damaged", "w");
		int status;

		memcpy(copy, file, size);
		for (size_t n = cut ? 0 : 1 + below(4); n--;)
			(lines ? mutate_text : mutate)(copy, file, size);
		/* As a killed recorder leaves it. */
		if (!cut && !lines && !is_piped(file) && !below(8)) {
			((struct file_header *)copy)->data.size = 0;
			length = some_place(file, size, 0);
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
