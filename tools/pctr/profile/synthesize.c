// SPDX-License-Identifier: MIT
#include <sys/mman.h>
#include <unistd.h>

#include "synthesize.h"
#include "system.h"

/* On x86-64 the kernel's image ends where the modules begin. */
#define MODULES_START 0xffffffffc0000000

/* Sends @head, then @text, then an id. */
static void emit(const struct synthesizer *to, const void *head,
		 size_t head_size, const char *text)
{
	size_t text_size = strnlen(text, PATH_MAX - 1);
	size_t size =
		head_size + (text_size + 8) / 8 * 8 + sizeof(struct sample_id);
	g_autofree struct perf_event_header *record = g_malloc0(size);
	struct sample_id *id = (struct sample_id *)((char *)record + size) - 1;

	memcpy(record, head, head_size);
	memcpy((char *)record + head_size, text, text_size);
	record->size = size;
	id->id = 1;
	id->time = to->time;
	to->sink(record, to->time, to->context);
}

static void emit_kernel_map(const struct synthesizer *to, const char *name,
			    uint64_t start, uint64_t size, uint64_t offset)
{
	struct mmap_record record = { { PERF_RECORD_MMAP,
					PERF_RECORD_MISC_KERNEL, 0 },
				      KERNEL_PID,
				      0,
				      start,
				      size,
				      offset };

	emit(to, &record, sizeof(record), name);
}

static void emit_module(const char *name, uint64_t start, uint64_t size,
			void *to)
{
	g_autofree char *bracketed = g_strdup_printf("[%s]", name);

	emit_kernel_map(to, bracketed, start, size, 0);
}

/* The offset tells a reader on another boot where _text was on this one. */
void synthesize_kernel(struct synthesizer *to)
{
	uint64_t text = kernel_symbol_address("_text");

	if (!text)
		return;
	emit_kernel_map(to, KERNEL_MAP "_text", text,
			text > UINT32_MAX ?
				MODULES_START - text :
				kernel_symbol_address("_etext") - text,
			text);
	each_module(emit_module, to);
}

/* The first way reaches the very file, though it be deleted, but needs root. */
static int open_mapped(const struct mmap2_record *record, const char *path)
{
	g_autofree char *mapped = g_strdup_printf("/proc/%u/map_files/%" PRIx64
						  "-%" PRIx64,
						  record->pid, record->start,
						  record->start + record->size);
	int fd = open_regular(mapped);

	fd = fd < 0 ? open_as_process(record->pid, path) : fd;
	return fd < 0 ? open_regular(path) : fd;
}

static const struct build_id *find_build_id(struct synthesizer *to,
					    const struct mmap2_record *record,
					    const char *path)
{
	g_autofree char *key = g_strdup_printf("%x:%x %" PRIu64 " %s",
					       record->major, record->minor,
					       record->inode, path);
	struct build_id *id;
	int fd;

	if (!to->build_ids)
		to->build_ids = g_hash_table_new_full(g_str_hash, g_str_equal,
						      g_free, g_free);
	id = g_hash_table_lookup(to->build_ids, key);
	if (id)
		return id;
	id = g_new0(struct build_id, 1);
	fd = open_mapped(record, path);
	if (fd >= 0) {
		*id = build_id_of_file(fd);
		close(fd);
	}
	g_hash_table_insert(to->build_ids, g_steal_pointer(&key), id);
	return id;
}

static void emit_map(struct synthesizer *to, uint32_t pid, char *line)
{
	struct mmap2_record record = { .header = { PERF_RECORD_MMAP2,
						   PERF_RECORD_MISC_USER, 0 },
				       .pid = pid,
				       .tid = pid,
				       .protection = PROT_READ | PROT_EXEC,
				       .flags = MAP_PRIVATE };
	const struct build_id *id;
	char *at;

	record.start = strtoull(line, &at, 16);
	record.size = strtoull(at + 1, &at, 16) - record.start;
	if (strlen(at) < 6 || at[3] != 'x')
		return;
	record.offset = strtoull(at + 5, &at, 16);
	record.major = strtoul(at, &at, 16);
	record.minor = strtoul(at + 1, &at, 16);
	record.inode = strtoull(at, &at, 10);
	at += strspn(at, " ");
	at[strcspn(at, "\n")] = '\0';

	id = *at == '/' ? find_build_id(to, &record, at) : NULL;
	if (id && id->size) {
		record.header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		record.build_id = *id;
	}
	emit(to, &record, sizeof(record), *at ? at : "//anon");
}

void synthesize_name(const struct synthesizer *to, uint32_t pid, uint32_t tid,
		     const char *name)
{
	struct comm_record record = { { PERF_RECORD_COMM }, pid, tid };
	char as_the_kernels[16];

	g_strlcpy(as_the_kernels, name, sizeof(as_the_kernels));
	emit(to, &record, sizeof(record), as_the_kernels);
}

/* Returns false if the thread has none, as one that has exited. */
static bool emit_maps(struct synthesizer *to, uint32_t pid, const char *tid)
{
	g_autofree char *path =
		g_strdup_printf("/proc/%u/task/%s/maps", pid, tid);
	FILE *file = fopen(path, "re");
	g_autofree char *line = NULL;
	size_t room = 0;
	bool any = false;

	for (; file && getline(&line, &room, file) > 0; any = true)
		emit_map(to, pid, line);
	if (file)
		fclose(file);
	return any;
}

bool synthesize_process(struct synthesizer *to, uint32_t pid)
{
	g_autofree char *tasks = g_strdup_printf("/proc/%u/task", pid);
	g_autoptr(GDir) threads = g_dir_open(tasks, 0, NULL);
	bool has_maps = false;

	for (const char *tid; threads && (tid = g_dir_read_name(threads));) {
		const char *name = first_line("%s/%s/comm", tasks, tid);

		if (*name)
			synthesize_name(to, pid, strtoul(tid, NULL, 10), name);
		has_maps = has_maps || emit_maps(to, pid, tid);
	}
	/* A kernel thread has no mappings either. */
	return has_maps ||
	       (threads && !strstr(first_line("/proc/%u/stat", pid), ") Z "));
}

void synthesizer_clear(struct synthesizer *to)
{
	g_clear_pointer(&to->build_ids, g_hash_table_destroy);
}
