// SPDX-License-Identifier: MIT
#include "queue.h"
#include "reader.h"

#define MAX_EVENTS 1024
#define MAX_SECTION (64 << 20)
#define PIPE_HEADER_SIZE 16
#define MISC_LOST_TO_A_FILTER (1 << 15)

/* Returns the memory, for the caller to free. */
static char *load(const struct input *input, struct file_section section,
		  const char *what, struct cursor *cursor)
{
	char *data;

	if (section.size > MAX_SECTION)
		corrupt(input, "%s is larger than %d MiB", what,
			MAX_SECTION >> 20);
	data = g_malloc(MIN(section.size, input->size) + 1);
	input_read(input, data, section.size, section.offset, what);
	*cursor = (struct cursor){ input, what, data, data + section.size };
	return data;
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

static bool can_be_told_apart(const struct perf_event_attr *a,
			      const struct perf_event_attr *b)
{
	const uint64_t before_id = SAMPLE_ID_TYPE | PERF_SAMPLE_ID |
				   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_IP |
				   PERF_SAMPLE_ADDR;
	uint64_t common = a->sample_type & b->sample_type;

	return a->sample_id_all == b->sample_id_all &&
	       ((common & PERF_SAMPLE_IDENTIFIER) ||
		((common & PERF_SAMPLE_ID) &&
		 !((a->sample_type ^ b->sample_type) & before_id)));
}

static void add_event(struct reader *reader, const void *attr, size_t size,
		      struct cursor ids)
{
	struct recorded_event event = { 0 };

	if (reader->events->len == MAX_EVENTS)
		unsupported(&reader->input,
			    "more than " G_STRINGIFY(MAX_EVENTS) " events");
	memcpy(&event.attr, attr, MIN(size, sizeof(event.attr)));
	if (reader->events->len &&
	    !can_be_told_apart(&event.attr, &event_at(reader, 0)->attr))
		corrupt(&reader->input, "its events cannot be told apart");
	event.name = guess_name(&event.attr);
	g_array_append_val(reader->events, event);

	while (ids.at != ids.end) {
		uint64_t id = take_u64(&ids);

		g_hash_table_insert(reader->ids, g_memdup2(&id, sizeof(id)),
				    GUINT_TO_POINTER(reader->events->len));
	}
}

static void read_events(struct reader *reader, const struct file_header *header)
{
	uint64_t size = header->attr_size - sizeof(struct file_section),
		 id_bytes = 0;
	struct cursor attrs, ids;
	g_autofree char *data = load(&reader->input, header->attrs,
				     "the list of events", &attrs);

	if (header->attr_size <
	    PERF_ATTR_SIZE_VER0 + sizeof(struct file_section))
		corrupt(&reader->input, "it has no events");
	while (attrs.at != attrs.end) {
		const void *attr = take(&attrs, size);
		struct file_section section;
		char *id_data;

		memcpy(&section, take(&attrs, sizeof(section)),
		       sizeof(section));
		id_data = load(&reader->input, section, "a list of event ids",
			       &ids);
		add_event(reader, attr, size, ids);
		g_free(id_data);
		id_bytes += section.size;
		if (id_bytes > reader->input.size)
			corrupt(&reader->input,
				"its lists of event ids overlap");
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
			corrupt(&reader->input, "a build id is too short");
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

static void read_architecture(struct reader *reader, struct cursor *cursor)
{
	uint32_t size = take_u32(cursor);
	g_autofree char *name = g_strndup(take(cursor, size), size);

	reader->is_foreign = !strstr(name, "86");
}

static void read_notes(struct reader *reader, struct cursor *cursor)
{
	json_decref(reader->notes);
	reader->notes =
		json_loadb(cursor->at, cursor->end - cursor->at, 0, NULL);
	if (!reader->notes)
		corrupt(&reader->input, "its list of gaps is not JSON");
}

static void refuse_traces(struct reader *reader, struct cursor *cursor)
{
	unsupported(&reader->input, HARDWARE_TRACE);
}

static void refuse_counts(struct reader *reader, struct cursor *cursor)
{
	unsupported(&reader->input, "the counts of \"perf stat record\"");
}

static void check_directory(struct reader *reader, struct cursor *cursor)
{
	if (reader->input.directory < 0)
		die("%s is only part of a recording; name its directory",
		    reader->input.path);
}

static void (*const feature_readers[FEATURES])(struct reader *,
					       struct cursor *) = {
	[FEATURE_BUILD_ID] = read_build_ids,
	[FEATURE_ARCH] = read_architecture,
	[FEATURE_EVENT_DESC] = read_names,
	[FEATURE_AUXTRACE] = refuse_traces,
	[FEATURE_STAT] = refuse_counts,
	[FEATURE_DIR_FORMAT] = check_directory,
	[FEATURE_NOTES] = read_notes,
};

static void read_features(struct reader *reader,
			  const struct file_header *header)
{
	const struct input *input = &reader->input;
	uint64_t at = header->data.offset + header->data.size;

	for (unsigned int feature = 0; feature < FEATURES; feature++) {
		struct file_section section;
		struct cursor cursor;
		char *data;

		if (!(header->features[feature / 64] >> feature % 64 & 1))
			continue;
		input_read(input, &section, sizeof(section), at,
			   "its list of features");
		at += sizeof(section);
		if (!feature_readers[feature]) {
			input_read(input, &section, 0,
				   section.offset + section.size, "a feature");
			continue;
		}
		data = load(input, section, "a feature", &cursor);
		feature_readers[feature](reader, &cursor);
		g_free(data);
	}
}

static void read_header(struct reader *reader)
{
	struct input *input = &reader->input;
	struct file_header header = { 0 };

	if (input->size >= PIPE_HEADER_SIZE)
		input_read(input, &header, PIPE_HEADER_SIZE, 0, "its header");
	reader->is_text = starts_a_line(header.magic, &input->records.offset);
	if (reader->is_text)
		return;
	if (!memcmp(header.magic, "2ELIFREP", sizeof(header.magic)))
		unsupported(input, "big-endian numbers");
	if (memcmp(header.magic, PERF_MAGIC, sizeof(header.magic)) != 0)
		die("%s is not a perf.data file, nor samples from debugfs",
		    input->path);
	/* In the pipe format, records stand in for the rest of the header. */
	if (header.size == PIPE_HEADER_SIZE) {
		input->records =
			(struct file_section){ header.size,
					       input->size - header.size };
		input->may_be_cut = true;
		return;
	}

	input_read(input, &header, sizeof(header), 0, "its header");
	if (header.data.offset > input->size ||
	    header.data.size > input->size - header.data.offset)
		die("%s is truncated: it ends before the end of its records",
		    input->path);
	/* Perf fills in the size last of all; pctr the features. */
	reader->cut_short = !header.features[0] ||
			    (!header.data.size && input->directory < 0);
	input->may_be_cut = reader->cut_short;
	input->records = header.data;
	if (reader->cut_short && !header.data.size)
		input->records.size = input->size - header.data.offset;
	read_events(reader, &header);
	if (!reader->cut_short)
		read_features(reader, &header);
}

void reader_open(struct reader *reader, const char *path)
{
	*reader = (struct reader){
		.events = g_array_new(false, false,
				      sizeof(struct recorded_event)),
		.ids = g_hash_table_new_full(g_int64_hash, g_int64_equal,
					     g_free, NULL),
		.build_ids = g_hash_table_new_full(g_str_hash, g_str_equal,
						   g_free, g_free),
		.deferred = g_hash_table_new_full(g_int64_hash, g_int64_equal,
						  NULL, g_free),
	};
	input_open(&reader->input, path);
	read_header(reader);
}

/* Perf's own records carry the id 0. */
unsigned int event_of(const struct reader *reader, uint64_t id)
{
	unsigned int found =
		GPOINTER_TO_UINT(g_hash_table_lookup(reader->ids, &id));

	if (!found && (id || !reader->events->len))
		corrupt(&reader->input, "no event has the id %" PRIu64, id);
	return found ? found - 1 : 0;
}

static uint64_t word_from_end(const struct reader *reader,
			      const struct perf_event_header *record,
			      unsigned int words)
{
	if (record->size < sizeof(*record) + words * sizeof(uint64_t) ||
	    record->size % sizeof(uint64_t))
		corrupt(&reader->input, "a record is too short");
	return *((const uint64_t *)((const char *)record + record->size) -
		 words);
}

static uint64_t time_of(const struct reader *reader,
			const struct perf_event_header *record)
{
	const struct perf_event_attr *attr =
		&event_at(reader, event_of(reader, 0))->attr;
	const uint64_t from_time = PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
				   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
				   PERF_SAMPLE_IDENTIFIER;

	if (!attr->sample_id_all)
		return 0;
	if (reader->events->len > 1 &&
	    (attr->sample_type & PERF_SAMPLE_IDENTIFIER))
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

static void read_attr_record(struct reader *reader, struct cursor body)
{
	struct cursor start = body;
	const void *attr;
	uint32_t size;

	take_u32(&start);
	size = take_u32(&start);
	size = MAX(size, PERF_ATTR_SIZE_VER0);
	attr = take(&body, size);
	add_event(reader, attr, size, body);
}

static void read_event_update(struct reader *reader, struct cursor body)
{
	uint64_t what = take_u64(&body), id = take_u64(&body);
	struct recorded_event *event;

	if (what != EVENT_UPDATE_NAME ||
	    !g_hash_table_contains(reader->ids, &id))
		return;
	event = event_at(reader, event_of(reader, id));
	g_free(event->name);
	event->name = g_strndup(body.at, body.end - body.at);
}

static void keep_deferred(struct reader *reader, struct cursor body)
{
	struct deferred_frames *frames;
	const void *start = body.at;

	take_u64(&body);
	take_words(&body, take_u64(&body));
	frames = g_memdup2(start, body.at - (const char *)start);
	g_hash_table_replace(reader->deferred, &frames->cookie, frames);
}

struct first_pass {
	struct reader *reader;
	struct queue queue;
	uint64_t lost_samples;
};

static void queue_if_whole(struct first_pass *pass,
			   const struct perf_event_header *record, size_t least)
{
	if (record->size < least)
		corrupt(&pass->reader->input, "a record is too short");
	queue_add(&pass->queue, record, time_of(pass->reader, record));
}

static void visit_record(const struct perf_event_header *record, void *context)
{
	struct first_pass *pass = context;
	struct reader *reader = pass->reader;
	struct cursor body = body_of(&reader->input, record, "a record");
	uint64_t feature;

	switch (record->type) {
	case PERF_RECORD_MMAP:
		return queue_if_whole(pass, record, sizeof(struct mmap_record));
	case PERF_RECORD_MMAP2:
		return queue_if_whole(pass, record,
				      sizeof(struct mmap2_record));
	case PERF_RECORD_COMM:
		return queue_if_whole(pass, record, sizeof(struct comm_record));
	case PERF_RECORD_FORK:
		return queue_if_whole(pass, record, sizeof(struct fork_record));
	case PERF_RECORD_LOST:
		take_u64(&body);
		reader->lost += take_u64(&body);
		return;
	case PERF_RECORD_LOST_SAMPLES:
		if (!(record->misc & MISC_LOST_TO_A_FILTER))
			pass->lost_samples += take_u64(&body);
		return;
	case PERF_RECORD_THROTTLE:
		reader->throttled++;
		return;
	case RECORD_CALLCHAIN_DEFERRED:
		return keep_deferred(reader, body);
	case RECORD_ATTR:
		return read_attr_record(reader, body);
	case RECORD_BUILD_ID:
		body.at = (const char *)record;
		return read_build_ids(reader, &body);
	case RECORD_EVENT_UPDATE:
		return read_event_update(reader, body);
	case RECORD_FEATURE:
		feature = take_u64(&body);
		/* The list ends with a number that has nothing after it. */
		if (feature < FEATURES && feature_readers[feature] &&
		    (body.at != body.end || feature == FEATURE_STAT))
			feature_readers[feature](reader, &body);
	}
}

void reader_read_mappings(struct reader *reader, record_sink *sink,
			  void *context)
{
	struct first_pass pass = { reader };
	bool types[RECORD_TYPES] = { [RECORD_ATTR] = true,
				     [RECORD_BUILD_ID] = true,
				     [RECORD_EVENT_UPDATE] = true,
				     [RECORD_FEATURE] = true };

	for (unsigned int type = 0; type < RECORD_ATTR; type++)
		types[type] = type != PERF_RECORD_SAMPLE;
	input_each_record(&reader->input, types, visit_record, &pass);
	if (!reader->events->len)
		corrupt(&reader->input, "it has no events");
	/* Perf ends with each event's sum of losses, most of which were told before. */
	reader->lost = MAX(reader->lost, pass.lost_samples);
	reader->cut_short |= reader->input.was_cut;
	queue_flush(&pass.queue, UINT64_MAX, sink, context);
}
