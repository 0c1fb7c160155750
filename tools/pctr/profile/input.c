// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <zstd.h>

#include "input.h"

/* Records go through buffers of this size, so memory does not grow with the file. */
#define CHUNK_BYTES (256 * 1024)

struct chunk {
	size_t used;
	uint64_t bytes[CHUNK_BYTES / sizeof(uint64_t)];
	uint64_t aligned[(UINT16_MAX + 1) / sizeof(uint64_t)]; /* one record */
};

struct stream {
	struct input *input;
	const bool *types;
	record_visitor *visit;
	void *context;
	/* A file's compressed records are one stream, cut at any byte. */
	ZSTD_DStream *zstd;
	struct chunk packed, unpacked;
};

void input_read(const struct input *input, void *to, uint64_t size,
		uint64_t offset, const char *what)
{
	ssize_t done;

	if (offset > input->size || size > input->size - offset)
		die("%s is truncated: it ends before the end of %s",
		    input->path, what);
	done = pread(input->fd, to, size, (off_t)offset);
	if (done != (ssize_t)size)
		die("%s: %s", input->path,
		    done < 0 ? strerror(errno) : "it shrank while it was read");
}

bool starts_a_line(const char *bytes, uint64_t *offset)
{
	static const char mark[] = "\xef\xbb\xbf", key[] = "type=";

	*offset = memcmp(bytes, mark, strlen(mark)) != 0 ? 0 : strlen(mark);
	return !memcmp(bytes + *offset, key, strlen(key));
}

static void end_input(int signal)
{
}

/* A recording is read twice, so a pipe's goes to a file that has no name. */
static int spool(const char *path, int fd, bool has_writer)
{
	/* Ctrl-C ends the input, and not the report. A pipe's writer hears it too. */
	struct sigaction on_interrupt = { .sa_handler = end_input,
					  .sa_flags = SA_RESETHAND |
						      (has_writer ? SA_RESTART :
								    0) },
			 before;
	g_autofree char *name =
		g_build_filename(g_get_tmp_dir(), "pctr-XXXXXX", NULL);
	int copy = mkostemp(name, O_CLOEXEC);
	FILE *from = fdopen(fd, "r"),
	     *to = copy < 0 ? NULL : fdopen(dup(copy), "w");
	char bytes[65536];
	uint64_t start;

	if (!from || !to || unlink(name))
		die("%s: %s", name, strerror(errno));
	sigaction(SIGINT, &on_interrupt, &before);
	for (size_t size;
	     !ferror(from) && (size = fread(bytes, 1, sizeof(bytes), from));) {
		bool is_other = !ftello(to) && size == sizeof(bytes) &&
				!starts_a_line(bytes, &start) &&
				memcmp(bytes, PERF_MAGIC, strlen(PERF_MAGIC)) !=
					0;

		if (fwrite(bytes, 1, size, to) != size || is_other)
			break;
	}
	sigaction(SIGINT, &before, NULL);
	if ((ferror(from) && errno != EINTR) || ferror(to) || fclose(to))
		die("cannot copy %s to %s: %s", path, g_get_tmp_dir(),
		    strerror(errno));
	fclose(from);
	return copy;
}

static bool is_in_debugfs(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) && system.f_type == DEBUGFS_MAGIC;
}

static void take_file(struct input *input, int fd)
{
	struct stat info;

	if (fd < 0 || fstat(fd, &info))
		die("%s: %s", input->path, strerror(errno));
	if (S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode) ||
	    is_in_debugfs(fd)) {
		take_file(input,
			  spool(input->path, fd, !S_ISREG(info.st_mode)));
	} else if (S_ISDIR(info.st_mode) && input->directory < 0 &&
		   !faccessat(fd, "data", F_OK, 0)) {
		input->directory = fd;
		take_file(input, openat(fd, "data", O_RDONLY | O_CLOEXEC));
	} else if (S_ISREG(info.st_mode)) {
		input->fd = fd;
		input->size = info.st_size;
		input->modified = info.st_mtim;
	} else {
		die("%s is not a regular file or a pipe", input->path);
	}
}

void input_open(struct input *input, const char *path)
{
	bool is_stdin = !strcmp(path, "-");

	*input = (struct input){ .path = is_stdin ? "standard input" : path,
				 .directory = -1 };
	take_file(input, is_stdin ?
				 dup(STDIN_FILENO) :
				 open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY));
}

static uint64_t visit_chunk(struct stream *stream, struct chunk *chunk);

static void unpack(struct stream *stream,
		   const struct perf_event_header *record)
{
	struct cursor body =
		body_of(stream->input, record, "a compressed record");
	uint64_t size = record->type == RECORD_COMPRESSED2 ?
				take_u64(&body) :
				(uint64_t)(body.end - body.at);
	ZSTD_inBuffer from = { take(&body, size), size, 0 };
	ZSTD_outBuffer to = { stream->unpacked.bytes, CHUNK_BYTES, 0 };

	if (!stream->zstd)
		stream->zstd = ZSTD_createDStream();
	while (from.pos < from.size || to.pos == to.size) {
		size_t result;

		to.pos = stream->unpacked.used;
		result = ZSTD_decompressStream(stream->zstd, &to, &from);
		if (ZSTD_isError(result))
			corrupt(stream->input,
				"its records cannot be unpacked: %s",
				ZSTD_getErrorName(result));
		stream->unpacked.used = to.pos;
		visit_chunk(stream, &stream->unpacked);
	}
}

/* Returns the size of what follows a record that is not counted in its own. */
static uint64_t visit_special(struct stream *stream,
			      const struct perf_event_header *record)
{
	struct cursor body = body_of(stream->input, record, "a record");

	switch (record->type) {
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		unpack(stream, record);
		return 0;
	case RECORD_TRACING_DATA:
		return take_u32(&body);
	case RECORD_AUXTRACE:
		unsupported(stream->input, HARDWARE_TRACE);
	default:
		return 0;
	}
}

/*
 * Visits the whole records, and leaves the rest at the start of the chunk.
 * Returns how many bytes after the chunk are to be passed over.
 */
static uint64_t visit_chunk(struct stream *stream, struct chunk *chunk)
{
	char *bytes = (char *)chunk->bytes;
	struct perf_event_header header;
	uint64_t at = 0, beyond;

	while (at + sizeof(header) <= chunk->used) {
		const void *record = bytes + at;

		memcpy(&header, record, sizeof(header));
		if (header.size < sizeof(header))
			corrupt(stream->input, "a record has the size %u",
				header.size);
		if (at + header.size > chunk->used)
			break;
		/* Perf does not pad all of its own records. */
		if (at % sizeof(uint64_t))
			record = memcpy(chunk->aligned, record, header.size);
		at += header.size;
		if (header.type < RECORD_TYPES && stream->types[header.type])
			stream->visit(record, stream->context);
		else if (header.type >= RECORD_ATTR && chunk == &stream->packed)
			at += visit_special(stream, record);
	}
	beyond = at > chunk->used ? at - chunk->used : 0;
	chunk->used -= at - beyond;
	memmove(bytes, bytes + (at - beyond), chunk->used);
	return beyond;
}

static void visit_file(struct stream *stream, const struct input *file)
{
	uint64_t offset = file->records.offset,
		 end = offset + file->records.size;
	struct chunk *chunk = &stream->packed;

	chunk->used = stream->unpacked.used = 0;
	while (offset < end) {
		size_t size = MIN(end - offset, CHUNK_BYTES - chunk->used);

		input_read(file, (char *)chunk->bytes + chunk->used, size,
			   offset, "its records");
		chunk->used += size;
		offset += size + visit_chunk(stream, chunk);
	}
	ZSTD_freeDStream(g_steal_pointer(&stream->zstd));
	stream->input->was_cut |= offset > end || chunk->used ||
				  stream->unpacked.used;
	if (stream->input->was_cut && !stream->input->may_be_cut)
		corrupt(file, "its last record runs past the end");
}

void input_each_record(struct input *input, const bool *types,
		       record_visitor *visit, void *context)
{
	static struct stream stream;

	stream.input = input;
	stream.types = types;
	stream.visit = visit;
	stream.context = context;
	visit_file(&stream, input);

	/* Under "perf record --threads", each thread has written a file of records. */
	for (unsigned int i = 0; input->directory >= 0; i++) {
		g_autofree char *name = g_strdup_printf("data.%u", i);
		int fd = openat(input->directory, name, O_RDONLY | O_CLOEXEC);
		struct input part = { .path = input->path,
				      .directory = input->directory };

		if (fd < 0 && errno == ENOENT)
			break;
		take_file(&part, fd);
		part.records.size = part.size;
		visit_file(&stream, &part);
		close(part.fd);
	}
}
