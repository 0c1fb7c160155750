// SPDX-License-Identifier: MIT
#include "frames.h"
#include "symbols.h"
#include "text.h"

static guint hash_frame(gconstpointer key)
{
	const struct frame *frame = key;

	return slot_of(
		(uintptr_t)frame->symbol + (uintptr_t)frame->line * 3,
		(uintptr_t)frame->object + (uintptr_t)frame->inlined_into, 32);
}

static gboolean same_frame(gconstpointer left, gconstpointer right)
{
	const struct frame *a = left, *b = right;

	return a->symbol == b->symbol && a->object == b->object &&
	       a->line == b->line && a->inlined_into == b->inlined_into &&
	       a->in_kernel == b->in_kernel;
}

struct frames *frames_new(struct detail detail, struct pool *pool)
{
	struct frames *frames = g_new0(struct frames, 1);

	frames->detail = detail;
	frames->pool = pool;
	frames->all = g_hash_table_new(hash_frame, same_frame);
	return frames;
}

void frames_free(struct frames *frames)
{
	g_hash_table_destroy(frames->all);
	g_free(frames);
}

/* Frees @text. */
static const char *interned(char *text)
{
	const char *result = printable(text);

	g_free(text);
	return result;
}

static const char *line_text(struct source_line line)
{
	return line.file ? interned(g_strdup_printf("%s:%d", line.file,
						    line.number)) :
			   g_intern_static_string("?");
}

static const char *name_for_nameless(const struct frames *frames,
				     const char *object, uint64_t offset)
{
	char number[24];

	if (!frames->detail.addresses)
		return g_str_has_prefix(object, "[") ?
			       object :
			       interned(g_strconcat("[", object, "]", NULL));
	snprintf(number, sizeof(number), "0x%" PRIx64, offset);
	return g_intern_string(number);
}

static const char *shown_name(struct object *object)
{
	if (!object->shown_name)
		object->shown_name = printable(object->name);
	return object->shown_name;
}

static struct frame *add_frame(struct frames *frames, struct frame frame)
{
	struct frame *known = g_hash_table_lookup(frames->all, &frame);

	if (!known) {
		known = pool_copy(frames->pool, &frame, sizeof(frame));
		g_hash_table_add(frames->all, known);
	}
	return known;
}

struct frame *frames_resolve(struct frames *frames, struct place place,
			     enum mode mode)
{
	struct frame frame = { .in_kernel = mode == IN_KERNEL };
	struct source_line line = { 0 };
	struct inlined calls[MAX_INLINED];
	unsigned int count = 0;

	if (place.object) {
		frame.object = shown_name(place.object);
		frame.symbol = function_at(place).name;
		count = frames->detail.inlined ? inlined_at(place, calls) : 0;
		line = frames->detail.lines ? source_line_at(place) : line;
	} else {
		frame.object = g_intern_static_string(
			mode == IN_GUEST ? "[guest]" : "[unknown]");
		/* The module gives 0 for an address that it does not know, or may not tell. */
		frame.symbol =
			mode == IN_GUEST || !place.offset ? frame.object : NULL;
	}
	if (!frame.symbol)
		frame.symbol =
			name_for_nameless(frames, frame.object, place.offset);

	while (count--) {
		if (frames->detail.lines)
			frame.line = line_text(calls[count].called_from);
		frame.inlined_into = add_frame(frames, frame);
		frame.symbol = interned(g_strconcat(
			demangled(calls[count].name), " (inlined)", NULL));
	}
	if (frames->detail.lines)
		frame.line = line_text(line);
	return add_frame(frames, frame);
}
