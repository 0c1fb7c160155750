// SPDX-License-Identifier: MIT
/*
 * Each line names its own files, and says nothing of where they were mapped. So
 * every file gets one range of made-up addresses, where no CPU has any, and so
 * does each of the kernel's symbols. The first pass tells the machine of them.
 */
#include <errno.h>
#include <unistd.h>

#include "lines.h"
#include "symbols.h"

#define FILE_BITS 40
#define FILES_START (1ULL << 62)
#define KERNEL_START (FILES_START - (1ULL << FILE_BITS))
#define MAX_FILES (1 << 20)
#define MAX_EVENTS 1024

struct lines {
	struct reader *reader;
	struct machine *machine; /* in the first pass */
	/* From a text to its number, plus one. */
	GHashTable *events, *files, *symbols;
	GHashTable *mapped; /* of pid << 32 | file */
	GHashTable *names; /* from a tid to the latest */
	uint64_t number; /* of the line */
};

enum key {
	TYPE,
	CPU,
	CTR,
	EVENT,
	PERIOD,
	TIME,
	PID,
	TID,
	MODE,
	IP,
	SYM,
	STACK,
	COMM,
	PATH,
	OFFSET,
	ID,
	FRAMES,
	FILES,
	COUNT,
	KEYS
};

static const char *const keys[KEYS] = { "type",	  "cpu",   "ctr",    "event",
					"period", "time",  "pid",    "tid",
					"mode",	  "ip",	   "sym",    "stack",
					"comm",	  "file",  "offset", "id",
					"frames", "files", "count" };

#define bad_line(lines, format, ...)                                \
	die("%s:%" PRIu64 ": " format, (lines)->reader->input.path, \
	    (lines)->number, ##__VA_ARGS__)

/* Keys that are not known are passed over. */
static void split(char *line, char **values)
{
	unsigned int key = 0;

	for (char *value; (value = strsep(&line, " \t\r\n"));) {
		const char *name = strsep(&value, "=");

		/* They mostly come in order. */
		for (unsigned int tries = KEYS; value && tries--;
		     key = (key + 1) % KEYS) {
			if (strcmp(name, keys[key]) != 0)
				continue;
			values[key] = value;
			break;
		}
	}
}

static uint64_t number_in(const struct lines *lines, const char *text,
			  enum key key)
{
	uint64_t number;
	char *end;

	if (!text)
		bad_line(lines, "it has no %s=", keys[key]);
	errno = 0;
	number = strtoull(text, &end, 0);
	if (!g_ascii_isdigit(*text) || *end || errno)
		bad_line(lines, "\"%.40s\" in %s= is not a number", text,
			 keys[key]);
	return number;
}

static char *unescape(char *text)
{
	char *to = text;

	for (const char *at = text; *at; to++) {
		bool escaped = at[0] == '\\' && at[1] == 'x' &&
			       g_ascii_isxdigit(at[2]) &&
			       g_ascii_isxdigit(at[3]);

		*to = (char)(escaped ? g_ascii_xdigit_value(at[2]) << 4 |
					       g_ascii_xdigit_value(at[3]) :
				       *at);
		at += escaped ? 4 : 1;
	}
	*to = '\0';
	return text;
}

static unsigned int number_for(GHashTable *table, const char *text)
{
	unsigned int number =
		GPOINTER_TO_UINT(g_hash_table_lookup(table, text));

	if (!number) {
		number = g_hash_table_size(table) + 1;
		g_hash_table_insert(table, g_strdup(text),
				    GUINT_TO_POINTER(number));
	}
	return number - 1;
}

/* @head is the start of a record that ends in @text. */
static void tell_machine(struct lines *lines, const void *head, size_t size,
			 const char *text, uint64_t time)
{
	char *record = g_malloc(size + strlen(text) + 1);

	memcpy(record, head, size);
	memcpy(record + size, text, strlen(text) + 1);
	machine_add((struct perf_event_header *)record, time, lines->machine);
	g_free(record);
}

/* @id is a build id, "inode-" and a number, or "". */
static void map_file(struct lines *lines, uint32_t pid, uint64_t start,
		     const char *id, const char *path)
{
	struct mmap2_record record = { { PERF_RECORD_MMAP2,
					 PERF_RECORD_MISC_USER },
				       pid,
				       pid,
				       start,
				       1ULL << FILE_BITS };
	g_autofree char *plain = unescape(g_strdup(path));

	if (g_str_has_prefix(id, "inode-")) {
		record.inode = number_in(lines, id + strlen("inode-"), ID);
	} else if (*id) {
		if (strlen(id) != 2 * sizeof(record.build_id.bytes) ||
		    id[strspn(id, "0123456789abcdef")])
			bad_line(lines, "\"%.60s\" is not a file's id", id);
		record.header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		for (; *id; id += 2)
			record.build_id.bytes[record.build_id.size++] =
				g_ascii_xdigit_value(id[0]) << 4 |
				g_ascii_xdigit_value(id[1]);
	}
	/* With no id, nothing says that this machine's vDSO is the same. */
	tell_machine(lines, &record, sizeof(record),
		     strcmp(plain, "[vdso]") != 0 ? plain : "[vDSO]", 0);
}

/* @file is "ID:PATH". */
static uint64_t file_address(struct lines *lines, uint32_t pid,
			     const char *file, uint64_t offset)
{
	uint64_t number = number_for(lines->files, file),
		 key = (uint64_t)pid << 32 | number;
	uint64_t start = FILES_START + (number << FILE_BITS);
	const char *colon = strchr(file, ':');

	if (!colon || number >= MAX_FILES || offset >> FILE_BITS)
		bad_line(lines, "\"%.60s\" is no file, or has no such offset",
			 file);
	if (lines->machine &&
	    g_hash_table_add(lines->mapped, g_memdup2(&key, sizeof(key)))) {
		g_autofree char *id = g_strndup(file, colon - file);

		map_file(lines, pid, start, id, colon + 1);
	}
	return start + offset;
}

/* A return address is looked up one byte earlier, so each symbol has two. */
static uint64_t symbol_address(struct lines *lines, const char *name)
{
	return KERNEL_START + 2ULL * number_for(lines->symbols, name) + 1;
}

/* A frame is a kernel symbol, "FILE+OFFSET", or "-" for user code that has no file. */
static size_t take_stack(struct lines *lines, char **values, uint32_t pid,
			 uint64_t *chain)
{
	const char *files[PCTR_MAX_FRAMES];
	size_t depth = 0, file_count = 0, frames = 0;
	uint64_t mode = 0;

	while (values[FILES] && file_count < ARRAY_SIZE(files))
		files[file_count++] = strsep(&values[FILES], ",");
	for (char *text; (text = strsep(&values[STACK], ","));) {
		uint64_t address = number_in(lines, text, STACK), file;
		char *offset = strsep(&values[FRAMES], ","),
		     *frame = strsep(&offset, "+");
		bool in_kernel = frame ? !offset && strcmp(frame, "-") != 0 :
					 address >> 63;

		if (++frames > PCTR_MAX_FRAMES)
			bad_line(lines, "it has more than %d frames",
				 PCTR_MAX_FRAMES);
		if (offset) {
			file = number_in(lines, frame, FRAMES);
			if (file >= file_count)
				bad_line(lines, "files= has no file %s", frame);
			address =
				file_address(lines, pid, files[file],
					     number_in(lines, offset, FRAMES));
		} else if (frame && in_kernel) {
			address = symbol_address(lines, frame);
		}
		if (mode !=
		    (in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER))
			chain[depth++] = mode = in_kernel ?
							PERF_CONTEXT_KERNEL :
							PERF_CONTEXT_USER;
		chain[depth++] = address;
	}
	if (frames == PCTR_MAX_FRAMES)
		chain[depth++] = CUT_MARK;
	return depth;
}

/* A line does not give the whole event, so each counter's samples are kept apart. */
static unsigned int event_in(struct lines *lines, char **values)
{
	struct recorded_event event = { .attr.sample_type = PERF_SAMPLE_CPU };
	GArray *events = lines->reader->events;
	unsigned int number;
	char name[64];

	snprintf(name, sizeof(name), "%.16s:%#" PRIx64, values[CTR] ?: "",
		 number_in(lines, values[EVENT], EVENT));
	number = number_for(lines->events, name);
	if (number == events->len && (!lines->machine || number == MAX_EVENTS))
		bad_line(lines, "there are too many events");
	if (number == events->len) {
		event.name = g_strdup(name);
		g_array_append_val(events, event);
	}
	event_at(lines->reader, number)->attr.sample_type |=
		values[STACK] ? PERF_SAMPLE_CALLCHAIN : 0;
	return number;
}

static void take_name(struct lines *lines, const struct sample *sample,
		      char *comm)
{
	const char *name = g_intern_string(unescape(comm));
	struct comm_record record = { { PERF_RECORD_COMM },
				      sample->pid,
				      sample->tid };
	gpointer tid = GUINT_TO_POINTER(sample->tid);

	if (g_hash_table_lookup(lines->names, tid) == name)
		return;
	g_hash_table_insert(lines->names, tid, (char *)name);
	tell_machine(lines, &record, sizeof(record), name, sample->time);
}

static void take_sample(struct lines *lines, char **values, sample_sink *sink,
			void *context)
{
	uint64_t chain[2 * PCTR_MAX_FRAMES + 1];
	/* Lines may have been sorted or joined, so their order stands in for time. */
	struct sample sample = {
		.event = event_in(lines, values),
		.pid = number_in(lines, values[PID], PID),
		.tid = number_in(lines, values[TID], TID),
		.cpu = number_in(lines, values[CPU], CPU),
		.mode = !g_strcmp0(values[MODE], "usr") ? IN_USER :
			!g_strcmp0(values[MODE], "os")	? IN_KERNEL :
							  IN_GUEST,
		.ip = number_in(lines, values[IP], IP),
		.time = lines->number,
		.period = number_in(lines, values[PERIOD], PERIOD),
		.stack = chain,
	};

	if (values[PATH]) {
		g_autofree char *file =
			g_strconcat(values[ID] ?: "", ":", values[PATH], NULL);

		sample.ip =
			file_address(lines, sample.pid, file,
				     number_in(lines, values[OFFSET], OFFSET));
	} else if (values[SYM]) {
		sample.ip = symbol_address(lines, values[SYM]);
	}
	sample.depth = take_stack(lines, values, sample.pid, chain);
	if (sink)
		sink(&sample, context);
	else if (values[COMM])
		take_name(lines, &sample, values[COMM]);
}

void lines_read_samples(struct lines *lines, sample_sink *sink, void *context)
{
	struct reader *reader = lines->reader;
	FILE *file = fdopen(dup(reader->input.fd), "r");
	g_autofree char *line = NULL;
	size_t room = 0;

	if (!file ||
	    fseeko(file, (off_t)reader->input.records.offset, SEEK_SET))
		die("%s: %s", reader->input.path, strerror(errno));
	lines->number = 0;
	for (ssize_t length; (length = getline(&line, &room, file)) > 0;) {
		char *values[KEYS] = { NULL };

		lines->number++;
		/* A reader of the pipe was stopped, and any key may be cut short. */
		if (line[length - 1] != '\n') {
			reader->cut_short = true;
			break;
		}
		if (!line[strspn(line, " \t\r\n")])
			continue;
		split(line, values);
		if (!values[TYPE])
			bad_line(lines, "it has no type=");
		if (!strcmp(values[TYPE], "sample"))
			take_sample(lines, values, sink, context);
		else if (lines->machine && !strcmp(values[TYPE], "lost"))
			reader->lost += number_in(lines, values[COUNT], COUNT);
		else if (lines->machine)
			reader->throttled += !strcmp(values[TYPE], "throttle");
	}
	if (ferror(file) || fclose(file))
		die("%s: %s", reader->input.path, strerror(errno));
}

static void name_kernel_symbols(struct lines *lines)
{
	struct mmap_record record = { { PERF_RECORD_MMAP,
					PERF_RECORD_MISC_KERNEL },
				      KERNEL_PID,
				      0,
				      KERNEL_START,
				      1ULL << FILE_BITS,
				      KERNEL_START };
	g_autofree const char **names =
		g_new0(const char *, g_hash_table_size(lines->symbols) + 1);
	gpointer name, number;
	GHashTableIter each;

	for (g_hash_table_iter_init(&each, lines->symbols);
	     g_hash_table_iter_next(&each, &name, &number);)
		names[GPOINTER_TO_UINT(number) - 1] = name;
	tell_machine(lines, &record, sizeof(record), KERNEL_MAP, 0);
	object_name_symbols(lines->machine->kernel->object, names, 2);
}

/* Older GLibs hash only the low half. */
static guint hash_pair(gconstpointer key)
{
	return slot_of(0, *(const uint64_t *)key, 32);
}

struct lines *lines_open(struct reader *reader, struct machine *machine)
{
	struct lines *lines = g_new(struct lines, 1);

	*lines = (struct lines){
		reader,
		machine,
		.events = g_hash_table_new(g_str_hash, g_str_equal),
		.files = g_hash_table_new(g_str_hash, g_str_equal),
		.symbols = g_hash_table_new(g_str_hash, g_str_equal),
		.mapped = g_hash_table_new_full(hash_pair, g_int64_equal,
						g_free, NULL),
		.names = g_hash_table_new(NULL, NULL),
	};
	lines_read_samples(lines, NULL, NULL);
	name_kernel_symbols(lines);
	lines->machine = NULL;
	return lines;
}
