// SPDX-License-Identifier: GPL-2.0
/*
 * usage: report-rewrite compressed2|broken|deferred|branches|lbr|guest <FROM >TO
 * Gives a piped recording a form that this machine's perf cannot write. It must
 * be of one event with a fixed period, in user mode, and of nothing but -g more.
 */
#include <zstd.h>

#include "profile/perfdata.h"

/* Not a multiple of 8, so that records are split anywhere. */
#define PACKED_BYTES 1001

struct plain_sample {
	struct perf_event_header header;
	uint64_t ip, tid, time, id, depth, stack[];
};

static void put_word(uint64_t word)
{
	fwrite(&word, sizeof(word), 1, stdout);
}

static void put_header(uint32_t type, uint16_t misc, size_t words)
{
	struct perf_event_header header = { type, misc,
					    sizeof(header) + words * 8 };

	fwrite(&header, sizeof(header), 1, stdout);
}

static void compress(const char *records, size_t size, bool broken)
{
	size_t room = ZSTD_compressBound(size) + 8;
	g_autofree char *packed = g_malloc0(room);

	size = ZSTD_compress(packed, room, records, size, 1);
	*packed ^= broken;
	for (size_t at = 0; at < size; at += PACKED_BYTES) {
		size_t part = MIN(size - at, PACKED_BYTES),
		       words = (part + 7) / 8;

		put_header(RECORD_COMPRESSED2, 0, 1 + words);
		put_word(part);
		fwrite(packed + at, 8, words, stdout);
	}
}

static void put_start(const struct plain_sample *sample, size_t more_words)
{
	put_header(PERF_RECORD_SAMPLE, sample->header.misc, 4 + more_words);
	fwrite(&sample->ip, 8, 4, stdout);
}

/* The first word of a stack is PERF_CONTEXT_USER. */
static void defer(const struct plain_sample *sample)
{
	static uint64_t cookie;

	put_start(sample, 3);
	put_word(2);
	put_word(CONTEXT_USER_DEFERRED);
	put_word(++cookie);

	put_header(RECORD_CALLCHAIN_DEFERRED, 0, 2 + sample->depth - 1 + 3);
	put_word(cookie);
	put_word(sample->depth - 1);
	fwrite(sample->stack + 1, 8, sample->depth - 1, stdout);
	fwrite(&sample->tid, 8, 3, stdout);
}

/* With @lbr, the callers are only in the branches, as calls of five bytes. */
static void add_branches(const struct plain_sample *sample, bool lbr)
{
	uint64_t depth = lbr ? 0 : sample->depth, calls = sample->depth - 2;

	put_start(sample, 1 + depth + 2 + 3 * calls);
	put_word(depth);
	fwrite(sample->stack, 8, depth, stdout);
	put_word(calls);
	put_word(0); /* the hardware's index */
	for (uint64_t i = 0; i < calls; i++) {
		put_word(sample->stack[2 + i] - 5);
		put_word(sample->stack[1 + i]);
		put_word(0);
	}
}

int main(int argc, char **argv)
{
	bool lbr = !strcmp(argv[1], "lbr"),
	     branches = lbr || !strcmp(argv[1], "branches");
	size_t size, at = 16;
	char *file;

	if (!g_file_get_contents("/dev/stdin", &file, &size, NULL))
		return EXIT_FAILURE;
	fwrite(file, at, 1, stdout);
	for (struct plain_sample *record; at < size;
	     at += record->header.size) {
		struct perf_event_attr *attr = (void *)(file + at + 8);

		record = (void *)(file + at);
		if (record->header.type == RECORD_ATTR && branches) {
			attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
			attr->branch_sample_type =
				PERF_SAMPLE_BRANCH_HW_INDEX |
				(lbr ? PERF_SAMPLE_BRANCH_CALL_STACK :
				       PERF_SAMPLE_BRANCH_ANY);
		}
		if (record->header.type == PERF_RECORD_SAMPLE &&
		    !strcmp(argv[1], "guest"))
			record->header.misc = PERF_RECORD_MISC_GUEST_USER;
		if (record->header.type != PERF_RECORD_SAMPLE ||
		    !strcmp(argv[1], "guest"))
			fwrite(record, record->header.size, 1, stdout);
		else if (branches)
			add_branches(record, lbr);
		else if (!strcmp(argv[1], "deferred"))
			defer(record);
		else
			break;
	}
	if (at < size)
		compress(file + at, size - at, !strcmp(argv[1], "broken"));
	return fclose(stdout) != 0;
}
