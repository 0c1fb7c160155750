/* SPDX-License-Identifier: MIT */
/* The bytes and records of a recording. A bad one ends the program with a reason. */
#ifndef PCTR_INPUT_H
#define PCTR_INPUT_H

#include "perfdata.h"

struct input {
	const char *path; /* for messages */
	int fd;
	uint64_t size;
	struct timespec modified;
	int directory; /* if the recording is one; else -1 */
	struct file_section records;
	/* The last record may be incomplete; and it was. */
	bool may_be_cut, was_cut;
};

#define corrupt(input, format, ...) \
	die("%s is corrupt: " format, (input)->path, ##__VA_ARGS__)
#define unsupported(input, what) \
	die("%s has %s, which pctr does not read", (input)->path, what)

#define HARDWARE_TRACE "a hardware trace (Intel PT or the like)"

/* Whether 8 bytes are the start of debugfs "samples", which then begins at *@offset. */
bool starts_a_line(const char *bytes, uint64_t *offset);
/* @path may be a pipe, or "-". The caller then says where the records are. */
void input_open(struct input *input, const char *path);
void input_read(const struct input *input, void *to, uint64_t size,
		uint64_t offset, const char *what);

typedef void record_visitor(const struct perf_event_header *record,
			    void *context);
/* Unpacks compressed records, and passes over those whose type is false in @types. */
void input_each_record(struct input *input, const bool *types,
		       record_visitor *visit, void *context);
#define RECORD_TYPES 128

/* Some bytes of the input, taken piece by piece. */
struct cursor {
	const struct input *input;
	const char *what;
	const char *at, *end;
};

static inline struct cursor body_of(const struct input *input,
				    const struct perf_event_header *record,
				    const char *what)
{
	return (struct cursor){ input, what, (const char *)(record + 1),
				(const char *)record + record->size };
}

static inline const void *take(struct cursor *cursor, uint64_t size)
{
	if (size > (uint64_t)(cursor->end - cursor->at))
		corrupt(cursor->input, "%s is too short", cursor->what);
	cursor->at += size;
	return cursor->at - size;
}

static inline const uint64_t *take_words(struct cursor *cursor, uint64_t count)
{
	return take(cursor, MIN(count, UINT32_MAX) * sizeof(uint64_t));
}

static inline uint32_t take_u32(struct cursor *cursor)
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

#endif
