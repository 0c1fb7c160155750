// SPDX-License-Identifier: MIT
#include "samples.h"

/* In the order of perf's bits, DWARF's number for each register, or -1. */
static const int8_t dwarf_numbers[2][24] = {
	{ 0,  3,  1,  2,  6,  7,  5,  4,  8,  -1, -1, -1,
	  -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1 },
	{ 0,  3,  2,  1,  4, 5, 6,  7,	16, -1, -1, -1,
	  -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15 },
};

struct parser {
	struct reader *reader;
	sample_sink *sink;
	void *context;
	GHashTable *counts; /* of struct count */
	struct user_stack user;
	uint64_t chain[MAX_CHAIN];
};

/* The last value that a counter was seen to have. */
struct count {
	uint64_t id, tid, value;
};

/* The counts in a sample: @number of them, each @stride words from the last. */
struct counts {
	const uint64_t *values, *ids;
	uint64_t number, stride;
};

static guint hash_count(gconstpointer key)
{
	const struct count *count = key;

	return slot_of(count->id, count->tid, 32);
}

static gboolean same_count(gconstpointer a, gconstpointer b)
{
	return !memcmp(a, b, offsetof(struct count, value));
}

static unsigned int event_of_sample(const struct reader *reader,
				    struct cursor cursor)
{
	const uint64_t before_id = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				   PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	uint64_t type = event_at(reader, 0)->attr.sample_type;

	if (reader->events->len == 1)
		return 0;
	if (!(type & PERF_SAMPLE_IDENTIFIER))
		take_words(&cursor, __builtin_popcountll(type & before_id));
	return event_of(reader, take_u64(&cursor));
}

static struct counts take_counts(struct cursor *cursor, uint64_t format)
{
	unsigned int times = !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
			     !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	struct counts counts = { .number = 1,
				 .stride = 1 + !!(format & PERF_FORMAT_ID) +
					   !!(format & PERF_FORMAT_LOST) };

	if (format & PERF_FORMAT_GROUP) {
		counts.number = take_u64(cursor);
		take_words(cursor, times);
		counts.values = take_words(
			cursor, MIN(counts.number, UINT16_MAX) * counts.stride);
		counts.ids = counts.values + 1;
	} else {
		counts.values = take_words(cursor, counts.stride + times);
		counts.ids = counts.values + 1 + times;
	}
	counts.number = format & PERF_FORMAT_ID ? counts.number : 0;
	return counts;
}

/* Copies the stack up to its user frames, and marks where those begin. */
static void restart_user_frames(struct parser *parser, struct sample *sample)
{
	size_t depth = 0;

	for (; depth < MIN(sample->depth, MAX_CHAIN / 2) &&
	       sample->stack[depth] != (uint64_t)PERF_CONTEXT_USER &&
	       sample->stack[depth] != CONTEXT_USER_DEFERRED;
	     depth++)
		parser->chain[depth] = sample->stack[depth];
	parser->chain[depth++] = PERF_CONTEXT_USER;
	sample->stack = parser->chain;
	sample->depth = depth;
}

static void add_frame(struct parser *parser, struct sample *sample,
		      uint64_t address)
{
	if (sample->depth < MAX_CHAIN)
		parser->chain[sample->depth++] = address;
	else
		parser->chain[MAX_CHAIN - 1] = CUT_MARK;
}

static void add_deferred_frames(struct parser *parser, struct sample *sample)
{
	const struct deferred_frames *frames = g_hash_table_lookup(
		parser->reader->deferred, &sample->stack[sample->depth - 1]);

	restart_user_frames(parser, sample);
	for (uint64_t i = 0; frames && i < frames->count; i++)
		if (!is_mark(frames->addresses[i]))
			add_frame(parser, sample, frames->addresses[i]);
}

static void take_branches(struct parser *parser, struct cursor *cursor,
			  uint64_t kinds, struct sample *sample)
{
	const uint64_t with_counters = 1 << 19; /* since Linux 6.8 */
	uint64_t count = take_u64(cursor);
	const struct perf_branch_entry *branches;

	count = MIN(count, UINT16_MAX);
	take_words(cursor, !!(kinds & PERF_SAMPLE_BRANCH_HW_INDEX));
	branches = take(cursor, count * sizeof(*branches));
	take_words(cursor, kinds & with_counters ? count : 0);
	if (!(kinds & PERF_SAMPLE_BRANCH_CALL_STACK) || !count)
		return;

	/* Under "--call-graph lbr" these are the calls that have not returned. */
	restart_user_frames(parser, sample);
	add_frame(parser, sample,
		  sample->mode == IN_USER ? sample->ip : branches->to);
	for (uint64_t i = 0; i < count; i++)
		add_frame(parser, sample, branches[i].from + 1);
}

static void take_user_stack(struct parser *parser, struct cursor *cursor,
			    uint64_t wanted, struct sample *sample)
{
	const uint64_t sp_and_ip = 3 << 7;
	struct user_stack *user = &parser->user;
	uint64_t abi = take_u64(cursor), size;

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	/* Another machine's registers, or vector ones of unknown size. */
	if (parser->reader->is_foreign || abi > PERF_SAMPLE_REGS_ABI_64 ||
	    (wanted & sp_and_ip) != sp_and_ip) {
		restart_user_frames(parser, sample);
		return;
	}
	*user = (struct user_stack){ .is_64bit = abi ==
						 PERF_SAMPLE_REGS_ABI_64 };
	for (; wanted; wanted &= wanted - 1) {
		unsigned int bit = __builtin_ctzll(wanted);
		uint64_t value = take_u64(cursor);
		int number = bit < ARRAY_SIZE(*dwarf_numbers) ?
				     dwarf_numbers[user->is_64bit][bit] :
				     -1;

		if (number < 0)
			continue;
		user->regs[number] = value;
		user->known |= 1U << number;
	}
	size = take_u64(cursor);
	user->bytes = take(cursor, size);
	/* How much of the room the kernel could fill. */
	user->size = size ? take_u64(cursor) : 0;
	user->size = MIN(user->size, size);
	sample->user = user;
}

/* Each counter that was read gets a sample, of what it counted since the last. */
static void send_for_each_count(struct parser *parser, struct sample *sample,
				struct counts counts, bool per_thread)
{
	for (uint64_t i = 0; i < counts.number; i++) {
		struct count key = { counts.ids[i * counts.stride],
				     per_thread ? sample->tid : 0 };
		struct count *last = g_hash_table_lookup(parser->counts, &key);
		uint64_t value = counts.values[i * counts.stride];

		if (!last) {
			last = g_memdup2(&key, sizeof(key));
			g_hash_table_add(parser->counts, last);
		}
		sample->event = event_of(parser->reader, key.id);
		/* A lower value is of a new thread with an old id. */
		sample->period =
			value - (value < last->value ? 0 : last->value);
		last->value = value;
		if (sample->period)
			parser->sink(sample, parser->context);
	}
}

static enum mode mode_of(const struct perf_event_header *record)
{
	switch (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_KERNEL:
		return IN_KERNEL;
	case PERF_RECORD_MISC_GUEST_KERNEL:
	case PERF_RECORD_MISC_GUEST_USER:
		return IN_GUEST;
	default:
		return IN_USER;
	}
}

/* The fields after the user stack are of no use here. */
static void visit_sample(const struct perf_event_header *record, void *context)
{
	const uint64_t copied = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	struct parser *parser = context;
	struct cursor cursor =
		body_of(&parser->reader->input, record, "a sample");
	struct sample sample = {
		.mode = mode_of(record),
		.precise = record->misc & PERF_RECORD_MISC_EXACT_IP,
		.event = event_of_sample(parser->reader, cursor)
	};
	const struct perf_event_attr *attr =
		&event_at(parser->reader, sample.event)->attr;
	uint64_t type = attr->sample_type, tid, depth;
	struct counts counts = { 0 };

#define FIELD(bit, otherwise) \
	(type & PERF_SAMPLE_##bit ? take_u64(&cursor) : (otherwise))
	(void)FIELD(IDENTIFIER, 0);
	sample.ip = FIELD(IP, 0);
	tid = FIELD(TID, UINT64_MAX);
	sample.pid = tid;
	sample.tid = tid >> 32;
	sample.time = FIELD(TIME, UINT64_MAX - 1);
	(void)FIELD(ADDR, 0);
	(void)FIELD(ID, 0);
	(void)FIELD(STREAM_ID, 0);
	sample.cpu = FIELD(CPU, UINT32_MAX);
	sample.period = FIELD(PERIOD, attr->freq ? 1 : attr->sample_period);
	if (type & PERF_SAMPLE_READ)
		counts = take_counts(&cursor, attr->read_format);
	depth = FIELD(CALLCHAIN, 0);
	sample.stack = take_words(&cursor, depth);
	sample.depth = depth;
	if (depth > 1 && sample.stack[depth - 2] == CONTEXT_USER_DEFERRED)
		add_deferred_frames(parser, &sample);
	/* With its size, raw data fills whole words. */
	if (type & PERF_SAMPLE_RAW)
		take(&cursor, take_u32(&cursor) / 8 * 8 + sizeof(uint32_t));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(parser, &cursor, attr->branch_sample_type,
			      &sample);
	if ((type & copied) == copied)
		take_user_stack(parser, &cursor, attr->sample_regs_user,
				&sample);

	if (counts.number)
		send_for_each_count(parser, &sample, counts,
				    attr->inherit && (type & PERF_SAMPLE_TID));
	else
		parser->sink(&sample, parser->context);
}

void read_samples(struct reader *reader, sample_sink *sink, void *context)
{
	static const bool types[RECORD_TYPES] = { [PERF_RECORD_SAMPLE] = true };
	struct parser parser = { reader, sink, context,
				 g_hash_table_new_full(hash_count, same_count,
						       g_free, NULL) };

	input_each_record(&reader->input, types, visit_sample, &parser);
	g_hash_table_destroy(parser.counts);
}
