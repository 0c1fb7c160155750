// SPDX-License-Identifier: MIT
/* Records for the kernel, and for processes that were there already. */
#include <sys/mman.h>
#include <unistd.h>

#include "capture.h"
#include "system.h"

/* On x86-64 the kernel's image ends where the modules begin. */
#define MODULES_START 0xffffffffc0000000

struct synthesizer {
	record_sink *sink;
	void *context;
	GHashTable *build_ids; /* by device, inode and path */
};

/* Sends @head, then @text, then an id whose time is before every sample's. */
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
	to->sink(record, 0, to->context);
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
static void emit_kernel(struct synthesizer *to)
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

static const struct build_id *find_build_id(struct synthesizer *to,
					    const struct mmap2_record *record,
					    const char *path)
{
	char *key = g_strdup_printf("%x:%x %" PRIu64 " %s", record->major,
				    record->minor, record->inode, path);
	struct build_id *id = g_hash_table_lookup(to->build_ids, key);
	g_autofree char *mapped = NULL;
	Elf *elf;
	int fd;

	if (id) {
		g_free(key);
		return id;
	}
	/* This reaches the very file, though it be deleted or in a container. */
	mapped = g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64,
				 record->pid, record->start,
				 record->start + record->size);
	fd = open_regular(mapped);
	fd = fd < 0 ? open_regular(path) : fd;
	elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
	id = g_new(struct build_id, 1);
	*id = build_id_of(elf);
	elf_end(elf);
	if (fd >= 0)
		close(fd);
	g_hash_table_insert(to->build_ids, key, id);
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

static void emit_process(struct synthesizer *to, uint32_t pid)
{
	g_autofree char *tasks = g_strdup_printf("/proc/%u/task", pid);
	g_autofree char *maps = g_strdup_printf("/proc/%u/maps", pid);
	g_autoptr(GDir) threads = g_dir_open(tasks, 0, NULL);
	g_autofree char *line = NULL;
	size_t room = 0;
	FILE *file;

	for (const char *tid; threads && (tid = g_dir_read_name(threads));) {
		struct comm_record record = { { PERF_RECORD_COMM, 0, 0 },
					      pid,
					      strtoul(tid, NULL, 10) };
		char name[16];

		snprintf(name, sizeof(name), "%.15s",
			 first_line("%s/%s/comm", tasks, tid));
		emit(to, &record, sizeof(record), name);
	}

	file = fopen(maps, "re");
	while (file && getline(&line, &room, file) > 0)
		emit_map(to, pid, line);
	if (file)
		fclose(file);
}

static bool samples_kernel(const struct capture *capture)
{
	for (unsigned int i = 0; i < pctr_events_count(capture->events); i++)
		if ((pctr_events_get(capture->events, i)->flags &
		     (PCTR_USR | PCTR_OS)) != PCTR_USR)
			return true;
	return false;
}

void synthesize(const struct capture *capture, record_sink *sink, void *context)
{
	struct synthesizer to = { sink, context,
				  g_hash_table_new_full(g_str_hash, g_str_equal,
							g_free, g_free) };
	const struct workload *workload = &capture->workload;
	g_autoptr(GDir)
		proc = workload->on_cpus ? g_dir_open("/proc", 0, NULL) : NULL;

	if (samples_kernel(capture))
		emit_kernel(&to);
	for (unsigned int i = 0; i < workload->pid_count; i++)
		emit_process(&to, workload->pids[i]);
	for (const char *name; proc && (name = g_dir_read_name(proc));)
		if (g_ascii_isdigit(*name))
			emit_process(&to, strtoul(name, NULL, 10));
	g_hash_table_destroy(to.build_ids);
}
