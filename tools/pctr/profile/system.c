// SPDX-License-Identifier: MIT
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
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

struct build_id build_id_of_file(int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	struct build_id id = build_id_of(elf);

	elf_end(elf);
	return id;
}

GArray *segments_of(Elf *elf)
{
	GArray *segments = g_array_new(false, false, sizeof(GElf_Phdr));
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			g_array_append_val(segments, segment);
	return segments;
}

bool address_in(const GArray *segments, uint64_t offset, uint64_t *address)
{
	for (unsigned int i = 0; i < segments->len; i++) {
		const GElf_Phdr *segment =
			&g_array_index(segments, GElf_Phdr, i);

		if (offset - segment->p_offset < segment->p_filesz) {
			*address =
				offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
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

int open_regular_in(int root, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT };
	int found = (int)syscall(__NR_openat2, root, path, &how, sizeof(how));
	char link[32];
	int fd;

	if (found < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", found);
	fd = open_regular(link);
	close(found);
	return fd;
}

int open_directory_of(uint32_t pid, const char *path)
{
	g_autofree char *whole = g_strdup_printf("/proc/%u/root%s", pid, path);

	return open(whole, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int open_as_process(uint32_t pid, const char *path)
{
	int root = open_directory_of(pid, "/"), fd;

	if (root < 0)
		return -1;
	fd = open_regular_in(root, path);
	close(root);
	return fd;
}

/* Not sendfile(), which refuses the files in /proc. */
int copy_file(int to, int from)
{
	char buffer[65536];
	ssize_t size;

	for (off_t at = 0; (size = pread(from, buffer, sizeof(buffer), at)) > 0;
	     at += size) {
		size = write(to, buffer, size);
		if (size < 0)
			break;
	}
	return size ? errno : 0;
}

bool has_debuginfod(void)
{
	const char *servers = getenv("DEBUGINFOD_URLS");

	return servers && *servers;
}

bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec :
				      a.tv_nsec > b.tv_nsec;
}

bool has_changed(int fd, const struct stat *before)
{
	struct stat now;

	return fstat(fd, &now) || now.st_size != before->st_size ||
	       is_later(now.st_mtim, before->st_mtim);
}

void each_kernel_symbol(int fd,
			bool (*visit)(const struct kernel_symbol *, void *),
			void *context)
{
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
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

	each_kernel_symbol(open_regular(KALLSYMS), is_not_wanted, &wanted);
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
