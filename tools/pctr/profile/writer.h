/* SPDX-License-Identifier: MIT */
/* Writes perf.data so that, whenever it stops, what it flushed can be read. */
#ifndef PCTR_WRITER_H
#define PCTR_WRITER_H

#include "perfdata.h"

#define WRITER_BYTES (256 * 1024)

struct writer {
	const char *path;
	int fd;
	int error; /* the first errno; nothing is written after it */
	struct file_header header;
	unsigned int count;
	struct perf_event_attr attrs[PCTR_MAX_EVENTS];
	const char *names[PCTR_MAX_EVENTS];
	size_t used;
	uint64_t buffer[WRITER_BYTES / sizeof(uint64_t)];
};

/* The caller has set path, count, attrs and names. An old file becomes .old. */
void writer_open(struct writer *writer);
/* For a recording that never began: puts the old file back. */
void writer_abandon(struct writer *writer);
void writer_flush(struct writer *writer);
void writer_close(struct writer *writer, char **argv, const json_t *notes);

/* Room for a record of @size bytes. */
static inline void *writer_reserve(struct writer *writer, size_t size)
{
	if (writer->used + size > sizeof(writer->buffer))
		writer_flush(writer);
	writer->used += size;
	return (char *)writer->buffer + writer->used - size;
}

#endif
