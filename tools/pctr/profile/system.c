// SPDX-License-Identifier: MIT
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system.h"

static struct build_id make_build_id(const void *bytes, ssize_t size)
{
	struct build_id id = { .size = CLAMP(size, 0,
					     (ssize_t)sizeof(id.bytes)) };

	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

struct build_id build_id_of(Elf *elf)
{
	const void *bytes = NULL;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	return make_build_id(bytes, size);
}

struct build_id kernel_build_id(const char *module)
{
	g_autofree char *path =
		module ? g_strdup_printf(
				 "/sys/module/%s/notes/.note.gnu.build-id",
				 module) :
			 g_strdup("/sys/kernel/notes");
	g_autofree char *notes = NULL;
	size_t size = 0;

	g_file_get_contents(path, &notes, &size, NULL);
	for (size_t at = 0; at + sizeof(Elf32_Nhdr) <= size;) {
		const Elf32_Nhdr *note = (const Elf32_Nhdr *)(notes + at);
		const char *name = (const char *)(note + 1),
			   *bytes = name + (note->n_namesz + 3) / 4 * 4;

		at = bytes + (note->n_descsz + 3) / 4 * 4 - notes;
		if (at <= size && note->n_type == NT_GNU_BUILD_ID &&
		    note->n_namesz == 4 && !strcmp(name, "GNU"))
			return make_build_id(bytes, note->n_descsz);
	}
	return (struct build_id){ 0 };
}

/* Older files pad a short id with zeros, and do not give its size. */
bool same_build(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

int open_regular(const char *path)
{
	struct stat info;

	if (stat(path, &info) || !S_ISREG(info.st_mode))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

void each_kernel_symbol(bool (*visit)(const struct kernel_symbol *, void *),
			void *context)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[1024], buffer[16384];

	/* By default it would be read a kilobyte at a time. */
	if (file)
		setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	while (file && fgets_unlocked(line, sizeof(line), file)) {
		struct kernel_symbol symbol;
		char *rest;

		symbol.address = strtoull(line, &rest, 16);
		if (strlen(rest) < 4)
			continue;
		symbol.type = rest[1];
		rest += 3;
		symbol.name = strsep(&rest, "\t\n");
		symbol.module = rest && *rest == '[' ? strsep(&rest, "]") + 1 :
						       NULL;
		if (!visit(&symbol, context))
			break;
	}
	if (file)
		fclose(file);
}

static bool is_not_wanted(const struct kernel_symbol *symbol, void *context)
{
	struct kernel_symbol *wanted = context;

	if (strcmp(symbol->name, wanted->name) != 0)
		return true;
	wanted->address = symbol->address;
	return false;
}

uint64_t kernel_symbol_address(const char *name)
{
	struct kernel_symbol wanted = { .name = (char *)name };

	each_kernel_symbol(is_not_wanted, &wanted);
	return wanted.address;
}

void each_module(void (*visit)(const char *name, uint64_t start, uint64_t size,
			       void *),
		 void *context)
{
	FILE *file = fopen("/proc/modules", "re");
	g_autofree char *line = NULL;
	size_t room = 0;

	while (file && getline(&line, &room, file) > 0) {
		char *rest = line, *name = strsep(&rest, " "),
		     *address = rest ? strstr(rest, " 0x") : NULL;
		uint64_t start = address ? strtoull(address, NULL, 16) : 0;

		if (start)
			visit(name, start, strtoull(rest, NULL, 10), context);
	}
	if (file)
		fclose(file);
}
