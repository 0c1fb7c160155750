// SPDX-License-Identifier: MIT
#include "queue.h"

struct entry {
	uint64_t time;
	struct perf_event_header *record;
};

void queue_add(struct queue *queue, const struct perf_event_header *record,
	       uint64_t time)
{
	char *copy = memcpy(g_malloc(record->size + 1), record, record->size);
	struct entry entry = { time, (struct perf_event_header *)copy };

	/* This ends a name that the file left open. */
	copy[record->size] = '\0';
	if (!queue->entries)
		queue->entries = g_array_new(false, false, sizeof(entry));
	g_array_append_val(queue->entries, entry);
}

static int by_time(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

void queue_flush(struct queue *queue, uint64_t until, record_sink *sink,
		 void *context)
{
	unsigned int done = 0;

	if (!queue->entries)
		return;
	/* GLib's sort is stable. */
	g_array_sort(queue->entries, by_time);
	for (; done < queue->entries->len; done++) {
		struct entry *entry =
			&g_array_index(queue->entries, struct entry, done);

		if (entry->time > until)
			break;
		sink(entry->record, entry->time, context);
		g_free(entry->record);
	}
	g_array_remove_range(queue->entries, 0, done);
	if (!queue->entries->len)
		g_clear_pointer(&queue->entries, g_array_unref);
}
