// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader.h"

#define CHUNK_BYTES (256 * 1024)
#define MAX_EVENTS 1024
#define MAX_SECTION (64 << 20)
#define PIPE_HEADER_SIZE 16
#define IN_A_DIRECTORY "its data in a directory (--threads or --kcore)"

#define corrupt(reader, format, ...) \
	die("%s is corrupt: " format, (reader)->path, ##__VA_ARGS__)
#define unsupported(reader, what) \
	die("%s has %s, which pctr does not read", (reader)->path, what)

static void read_at(const struct reader *reader, void *to, uint64_t size,
		    uint64_t offset, const char *what)
{
	ssize_t done;

	if (offset > reader->size || size > reader->size - offset)
		die("%s is truncated: it ends before the end of %s",
		    reader->path, what);
	done = pread(reader->fd, to, size, (off_t)offset);
	if (done != (ssize_t)size)
		die("%s: %s", reader->path,
		    done < 0 ? strerror(errno) : "it shrank while it was read");
}

/* A part of the file, taken piece by piece. */
struct cursor {
	const struct reader *reader;
	const char *what;
	const char *at, *end;
};

static const void *take(struct cursor *cursor, uint64_t size)
{
	if (size > (uint64_t)(cursor->end - cursor->at))
		corrupt(cursor->reader, "%s is too short", cursor->what);
	cursor->at += size;
	return cursor->at - size;
}

static uint32_t take_u32(struct cursor *cursor)
{
	uint32_t number;

	memcpy(&number, take(cursor, sizeof(number)), sizeof(number));
	return number;
}

static inline uint64_t take_u64(struct cursor *cursor)
{
	uint64_t number;

	memcpy(&number, take(cursor, sizeof(number)), sizeof(number));
	return number;
}

/* Returns the memory, for the caller to free. */
static char *load(const struct reader *reader, struct file_section section,
		  const char *what, struct cursor *cursor)
{
	char *data;

	if (section.size > MAX_SECTION)
		corrupt(reader, "%s is larger than %d MiB", what,
			MAX_SECTION >> 20);
	data = g_malloc(MIN(section.size, reader->size) + 1);
	read_at(reader, data, section.size, section.offset, what);
	*cursor = (struct cursor){ reader, what, data, data + section.size };
	return data;
}

static struct recorded_event *event_at(const struct reader *reader,
				       unsigned int index)
{
	return &g_array_index(reader->events, struct recorded_event, index);
}

static char *guess_name(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_SOFTWARE &&
	    attr->config == PERF_COUNT_SW_CPU_CLOCK)
		return g_strdup("cpu-clock");
	if (attr->type == PERF_TYPE_RAW)
		return g_strdup_printf("r%llx", attr->config);
	return g_strdup_printf("type %u, config %#llx", attr->type,
			       attr->config);
}

static void check_attr(const struct reader *reader,
		       const struct perf_event_attr *attr)
{
	const struct perf_event_attr *first = &event_at(reader, 0)->attr;
	const uint64_t id_fields = SAMPLE_ID_TYPE | PERF_SAMPLE_ID |
				   PERF_SAMPLE_STREAM_ID;

	if (attr->sample_type & PERF_SAMPLE_READ)
		unsupported(reader, "counts in its samples (the :S modifier)");
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		unsupported(reader, "DWARF call graphs (--call-graph dwarf)");
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		unsupported(reader, "LBR call graphs (--call-graph lbr)");
	if (attr == first)
		return;
	if (attr->sample_id_all != first->sample_id_all ||
	    !(attr->sample_type & first->sample_type &
	      (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)) ||
	    (!(attr->sample_type & first->sample_type &
	       PERF_SAMPLE_IDENTIFIER) &&
	     ((attr->sample_type ^ first->sample_type) &
	      (id_fields | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR))))
		corrupt(reader, "its events cannot be told apart");
}

static void read_ids(struct reader *reader, struct file_section section,
		     unsigned int index)
{
	struct cursor ids;
	g_autofree char *data =
		load(reader, section, "a list of event ids", &ids);

	while (ids.at != ids.end) {
		uint64_t id = take_u64(&ids);

		g_hash_table_insert(reader->ids, g_memdup2(&id, sizeof(id)),
				    GUINT_TO_POINTER(index + 1));
	}
}

static void read_events(struct reader *reader)
{
	uint64_t each = reader->header.attr_size, id_bytes = 0;
	struct cursor attrs;
	g_autofree char *data = load(reader, reader->header.attrs,
				     "the list of events", &attrs);

	if (each < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section) ||
	    attrs.at == attrs.end)
		corrupt(reader, "it has no events");
	while (attrs.at != attrs.end) {
		size_t size = each - sizeof(struct file_section);
		struct recorded_event event = { 0 };
		struct file_section ids;

		if (reader->events->len == MAX_EVENTS)
			unsupported(reader, "more than " G_STRINGIFY(
						    MAX_EVENTS) " events");
		memcpy(&event.attr, take(&attrs, each - sizeof(ids)),
		       MIN(size, sizeof(event.attr)));
		memcpy(&ids, take(&attrs, sizeof(ids)), sizeof(ids));
		event.name = guess_name(&event.attr);
		g_array_append_val(reader->events, event);
		check_attr(reader,
			   &event_at(reader, reader->events->len - 1)->attr);
		read_ids(reader, ids, reader->events->len - 1);
		id_bytes += ids.size;
		if (id_bytes > reader->size)
			corrupt(reader, "its lists of event ids overlap");
	}
}

static void read_names(struct reader *reader, struct cursor *cursor)
{
	uint32_t count = take_u32(cursor), attr_size = take_u32(cursor);

	for (uint32_t i = 0; i < MIN(count, reader->events->len); i++) {
		uint32_t ids, size;
		const char *name;

		take(cursor, attr_size);
		ids = take_u32(cursor);
		size = take_u32(cursor);
		name = take(cursor, size);
		g_free(event_at(reader, i)->name);
		event_at(reader, i)->name = g_strndup(name, size);
		take(cursor, ids * (uint64_t)sizeof(uint64_t));
	}
}

static void read_build_ids(struct reader *reader, struct cursor *cursor)
{
	while (cursor->at != cursor->end) {
		struct build_id id = { 0 };
		struct build_id_record record;
		const char *path;

		memcpy(&record, take(cursor, sizeof(record)), sizeof(record));
		if (record.header.size < sizeof(record))
			corrupt(reader, "a build id is too short");
		path = take(cursor, record.header.size - sizeof(record));
		id.size = record.header.misc & BUILD_ID_HAS_SIZE ?
				  MIN(record.size, sizeof(id.bytes)) :
				  sizeof(id.bytes);
		memcpy(id.bytes, record.bytes, id.size);
		g_hash_table_insert(
			reader->build_ids,
			g_strndup(path, record.header.size - sizeof(record)),
			g_memdup2(&id, sizeof(id)));
	}
}

static void read_features(struct reader *reader)
{
	static const char *const refused[64] = {
		[FEATURE_AUXTRACE] = "a hardware trace (Intel PT or the like)",
		[FEATURE_STAT] = "the counts of \"perf stat record\"",
		[FEATURE_DIR_FORMAT] = IN_A_DIRECTORY,
		[FEATURE_COMPRESSED] = "compressed records (-z)",
	};
	uint64_t at = reader->header.data.offset + reader->header.data.size;

	for (unsigned int feature = 0; feature < ARRAY_SIZE(refused);
	     feature++) {
		struct file_section section;
		struct cursor cursor;
		char *data;

		if (!(reader->header.features[0] >> feature & 1))
			continue;
		if (refused[feature])
			unsupported(reader, refused[feature]);
		read_at(reader, &section, sizeof(section), at,
			"its list of features");
		at += sizeof(section);
		if (feature != FEATURE_BUILD_ID &&
		    feature != FEATURE_EVENT_DESC) {
			read_at(reader, &section, 0,
				section.offset + section.size, "a feature");
			continue;
		}
		data = load(reader, section, "a feature", &cursor);
		(feature == FEATURE_BUILD_ID ? read_build_ids :
					       read_names)(reader, &cursor);
		g_free(data);
	}
}

static void read_header(struct reader *reader)
{
	struct file_header *header = &reader->header;

	if (reader->size >= PIPE_HEADER_SIZE)
		read_at(reader, header, PIPE_HEADER_SIZE, 0, "its header");
	if (!memcmp(header->magic, "2ELIFREP", sizeof(header->magic)))
		unsupported(reader, "big-endian numbers");
	if (memcmp(header->magic, PERF_MAGIC, sizeof(header->magic)) != 0)
		die("%s is not a perf.data file", reader->path);
	if (header->size == PIPE_HEADER_SIZE)
		unsupported(reader, "the pipe format (-o -)");
	read_at(reader, header, sizeof(*header), 0, "its header");
	if (header->data.offset > reader->size ||
	    header->data.size > reader->size - header->data.offset)
		die("%s is truncated: it ends before the end of its records",
		    reader->path);
	/* Perf fills in the size last of all; pctr the features. */
	reader->cut_short = !header->data.size || !header->features[0];
	if (!header->data.size)
		header->data.size = reader->size - header->data.offset;
}

void reader_open(struct reader *reader, const char *path)
{
	struct stat info;

	*reader = (struct reader){
		.path = path,
		.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
		.events = g_array_new(false, false,
				      sizeof(struct recorded_event)),
		.ids = g_hash_table_new_full(g_int64_hash, g_int64_equal,
					     g_free, NULL),
		.build_ids = g_hash_table_new_full(g_str_hash, g_str_equal,
						   g_free, g_free),
	};
	if (reader->fd < 0 || fstat(reader->fd, &info))
		die("%s: %s", path, strerror(errno));
	if (S_ISDIR(info.st_mode) && !faccessat(reader->fd, "data", F_OK, 0))
		unsupported(reader, IN_A_DIRECTORY);
	if (!S_ISREG(info.st_mode))
		die("%s is not a regular file", path);
	reader->size = info.st_size;
	reader->modified = info.st_mtim;

	read_header(reader);
	read_events(reader);
	if (!reader->cut_short)
		read_features(reader);
}

void reader_close(struct reader *reader)
{
	for (unsigned int i = 0; i < reader->events->len; i++)
		g_free(event_at(reader, i)->name);
	g_array_free(reader->events, true);
	g_hash_table_destroy(reader->ids);
	g_hash_table_destroy(reader->build_ids);
	close(reader->fd);
}

typedef void raw_visitor(struct reader *reader,
			 const struct perf_event_header *record, void *context);

/* Through a small buffer, so that memory does not grow with the file. */
static inline __attribute__((always_inline)) void
each_record(struct reader *reader, raw_visitor *visit, void *context)
{
	static uint64_t chunk[CHUNK_BYTES / sizeof(uint64_t)];
	uint64_t offset = reader->header.data.offset,
		 end = offset + reader->header.data.size;

	while (offset < end) {
		size_t size = MIN(end - offset, sizeof(chunk)), at = 0;

		read_at(reader, chunk, size, offset, "its records");
		while (size - at >= sizeof(struct perf_event_header)) {
			const struct perf_event_header *record =
				(const void *)((char *)chunk + at);

			if (record->type == RECORD_COMPRESSED ||
			    record->type == RECORD_COMPRESSED2)
				unsupported(reader, "compressed records (-z)");
			if (record->size < sizeof(*record) ||
			    record->size % sizeof(uint64_t))
				corrupt(reader,
					"the record at byte %" PRIu64
					" has the size %u",
					offset + at, record->size);
			if (record->size > size - at)
				break;
			visit(reader, record, context);
			at += record->size;
		}
		if (!at && reader->cut_short)
			return;
		if (!at)
			corrupt(reader,
				"the record at byte %" PRIu64
				" runs past the end",
				offset);
		offset += at;
	}
}

/* Perf's own records carry the id 0. */
static unsigned int event_of(const struct reader *reader, uint64_t id)
{
	unsigned int found =
		GPOINTER_TO_UINT(g_hash_table_lookup(reader->ids, &id));

	if (!found && id)
		corrupt(reader, "no event has the id %" PRIu64, id);
	return found ? found - 1 : 0;
}

static uint64_t word_from_end(const struct reader *reader,
			      const struct perf_event_header *record,
			      unsigned int words)
{
	if (record->size < sizeof(*record) + words * sizeof(uint64_t))
		corrupt(reader, "a record is too short");
	return *((const uint64_t *)((const char *)record + record->size) -
		 words);
}

static uint64_t time_of(const struct reader *reader,
			const struct perf_event_header *record)
{
	const struct perf_event_attr *attr = &event_at(reader, 0)->attr;
	const uint64_t from_time = PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
				   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
				   PERF_SAMPLE_IDENTIFIER;

	if (!attr->sample_id_all)
		return 0;
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		attr = &event_at(reader,
				 event_of(reader,
					  word_from_end(reader, record, 1)))
				->attr;
	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		return 0;
	return word_from_end(reader, record,
			     __builtin_popcountll(attr->sample_type &
						  from_time));
}

struct mappings {
	record_sink *sink;
	void *context;
};

static void visit_mapping(struct reader *reader,
			  const struct perf_event_header *record, void *context)
{
	static const size_t fixed_sizes[] = {
		[PERF_RECORD_MMAP] = sizeof(struct mmap_record) + 8,
		[PERF_RECORD_MMAP2] = sizeof(struct mmap2_record) + 8,
		[PERF_RECORD_COMM] = sizeof(struct comm_record) + 8,
		[PERF_RECORD_FORK] = sizeof(struct fork_record),
		[PERF_RECORD_LOST] = sizeof(struct lost_record),
		[PERF_RECORD_THROTTLE] = sizeof(struct throttle_record),
	};
	const struct mappings *to = context;

	if (record->type >= ARRAY_SIZE(fixed_sizes) ||
	    !fixed_sizes[record->type])
		return;
	if (record->size < fixed_sizes[record->type])
		corrupt(reader, "a record is too short");
	if (record->type == PERF_RECORD_LOST)
		reader->lost += ((const struct lost_record *)record)->count;
	else if (record->type == PERF_RECORD_THROTTLE)
		reader->throttled++;
	else
		to->sink(record, time_of(reader, record), to->context);
}

void reader_read_mappings(struct reader *reader, record_sink *sink,
			  void *context)
{
	each_record(reader, visit_mapping, &(struct mappings){ sink, context });
}

struct samples {
	void (*visit)(const struct sample *, void *);
	void *context;
};

static unsigned int event_of_sample(const struct reader *reader,
				    struct cursor cursor)
{
	const uint64_t before_id = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				   PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	uint64_t type = event_at(reader, 0)->attr.sample_type;

	if (reader->events->len == 1)
		return 0;
	if (!(type & PERF_SAMPLE_IDENTIFIER))
		take(&cursor,
		     __builtin_popcountll(type & before_id) * sizeof(uint64_t));
	return event_of(reader, take_u64(&cursor));
}

/* The fields after the call chain are of no use here. */
static void visit_sample(struct reader *reader,
			 const struct perf_event_header *record, void *context)
{
	struct cursor cursor = { reader, "a sample", (const char *)(record + 1),
				 (const char *)record + record->size };
	const struct samples *to = context;
	const struct perf_event_attr *attr;
	struct sample sample = { 0 };
	uint64_t type, tid, depth;

	if (record->type != PERF_RECORD_SAMPLE)
		return;
	sample.event = event_of_sample(reader, cursor);
	attr = &event_at(reader, sample.event)->attr;
	type = attr->sample_type;

#define FIELD(bit, otherwise) \
	(type & PERF_SAMPLE_##bit ? take_u64(&cursor) : (otherwise))
	(void)FIELD(IDENTIFIER, 0);
	sample.ip = FIELD(IP, 0);
	tid = FIELD(TID, UINT64_MAX);
	sample.time = FIELD(TIME, UINT64_MAX);
	(void)FIELD(ADDR, 0);
	(void)FIELD(ID, 0);
	(void)FIELD(STREAM_ID, 0);
	sample.cpu = FIELD(CPU, UINT32_MAX);
	sample.period = FIELD(PERIOD, attr->freq ? 1 : attr->sample_period);
	depth = FIELD(CALLCHAIN, 0);
	sample.depth = MIN(depth, UINT16_MAX);
	sample.stack = take(&cursor, sample.depth * sizeof(uint64_t));

	sample.pid = tid;
	sample.tid = tid >> 32;
	sample.in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
			   PERF_RECORD_MISC_KERNEL;
	to->visit(&sample, to->context);
}

void reader_read_samples(struct reader *reader,
			 void (*visit)(const struct sample *, void *),
			 void *context)
{
	each_record(reader, visit_sample, &(struct samples){ visit, context });
}
