// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "system.h"
#include "writer.h"

#define NAME_ALIGN 64

static bool moved_old;

/* Returns how much was written. */
static size_t write_at(struct writer *writer, const void *data, size_t size,
		       uint64_t offset)
{
	size_t done = 0;

	while (done < size && !writer->error) {
		ssize_t more = pwrite(writer->fd, (const char *)data + done,
				      size - done, (off_t)(offset + done));

		if (more < 0)
			writer->error = errno;
		else
			done += more;
	}
	return done;
}

static void write_header(struct writer *writer)
{
	int earlier = writer->error;

	/* It takes no new room, so it is worth trying on a full disk too. */
	writer->error = 0;
	write_at(writer, &writer->header, sizeof(writer->header), 0);
	writer->error = earlier ? earlier : writer->error;
}

static void append(GByteArray *to, const void *data, size_t size)
{
	g_byte_array_append(to, data, size);
}

static void append_u32(GByteArray *to, uint32_t number)
{
	append(to, &number, sizeof(number));
}

static void append_u64(GByteArray *to, uint64_t number)
{
	append(to, &number, sizeof(number));
}

static size_t padded_size(const char *text)
{
	return (strlen(text) + NAME_ALIGN) / NAME_ALIGN * NAME_ALIGN;
}

static void append_padded(GByteArray *to, const char *text)
{
	static const char zeros[NAME_ALIGN];

	append(to, text, strlen(text));
	append(to, zeros, padded_size(text) - strlen(text));
}

static void append_string(GByteArray *to, const char *text)
{
	append_u32(to, padded_size(text));
	append_padded(to, text);
}

/* A file that is never closed has no features, so the names go here too. */
static void write_name(struct writer *writer, unsigned int event)
{
	size_t size = sizeof(struct event_update_record) +
		      padded_size(writer->names[event]);
	struct event_update_record *record =
		memset(writer_reserve(writer, size), 0, size);

	record->header =
		(struct perf_event_header){ RECORD_EVENT_UPDATE, 0, size };
	record->what = EVENT_UPDATE_NAME;
	record->id = event + 1;
	memcpy(record->name, writer->names[event],
	       strlen(writer->names[event]));
}

void writer_open(struct writer *writer)
{
	g_autofree char *old = g_strconcat(writer->path, ".old", NULL);
	g_autoptr(GByteArray) start = g_byte_array_new();
	struct file_header *header = &writer->header;
	struct stat info;
	bool device = !stat(writer->path, &info) && !S_ISREG(info.st_mode);

	if (device && !S_ISCHR(info.st_mode))
		die("%s is not a regular file", writer->path);
	moved_old = !device && !rename(writer->path, old);
	if (!device && !moved_old && errno != ENOENT)
		die("cannot keep %s as %s: %s", writer->path, old,
		    strerror(errno));
	/* Samples show what other users, and the kernel, were doing. */
	writer->fd = open(
		writer->path,
		O_WRONLY | O_CLOEXEC | (device ? 0 : O_CREAT | O_EXCL), 0600);
	if (writer->fd < 0)
		die("%s: %s", writer->path, strerror(errno));

	memcpy(header->magic, PERF_MAGIC, sizeof(header->magic));
	header->size = sizeof(*header);
	header->attr_size =
		sizeof(struct perf_event_attr) + sizeof(struct file_section);
	for (unsigned int i = 0; i < writer->count; i++)
		append_u64(start, i + 1);
	header->attrs =
		(struct file_section){ sizeof(*header) + start->len,
				       writer->count * header->attr_size };
	for (unsigned int i = 0; i < writer->count; i++) {
		append(start, &writer->attrs[i], sizeof(writer->attrs[i]));
		append_u64(start, sizeof(*header) + i * sizeof(uint64_t));
		append_u64(start, sizeof(uint64_t));
	}
	header->data.offset = sizeof(*header) + start->len;
	write_at(writer, start->data, start->len, sizeof(*header));
	write_header(writer);
	for (unsigned int i = 0; i < writer->count; i++)
		write_name(writer, i);
}

void writer_abandon(struct writer *writer)
{
	g_autofree char *old = g_strconcat(writer->path, ".old", NULL);
	struct stat info;

	if (moved_old)
		rename(old, writer->path);
	else if (!fstat(writer->fd, &info) && S_ISREG(info.st_mode))
		unlink(writer->path);
}

/* The header names only whole records that are in the file. */
void writer_flush(struct writer *writer)
{
	struct file_section *data = &writer->header.data;
	const char *records = (const char *)writer->buffer;
	size_t written, whole = 0;

	if (!writer->used)
		return;
	written = write_at(writer, records, writer->used,
			   data->offset + data->size);
	for (size_t end = 0;
	     writer->error && end <= written && end < writer->used;
	     end += ((const struct perf_event_header *)(records + end))->size)
		whole = end;
	data->size += writer->error ? whole : written;
	writer->used = 0;
	write_header(writer);
}

static void append_build_id(GByteArray *to, const char *name,
			    struct build_id id)
{
	struct build_id_record record = {
		.header = { 0, PERF_RECORD_MISC_KERNEL | BUILD_ID_HAS_SIZE,
			    sizeof(record) + padded_size(name) },
		.pid = KERNEL_PID,
		.size = id.size
	};

	if (!id.size)
		return;
	memcpy(record.bytes, id.bytes, sizeof(record.bytes));
	append(to, &record, sizeof(record));
	append_padded(to, name);
}

static void append_module_id(const char *name, uint64_t start, uint64_t size,
			     void *to)
{
	g_autofree char *bracketed = g_strdup_printf("[%s]", name);

	append_build_id(to, bracketed, kernel_build_id(name));
}

static void append_events(const struct writer *writer, GByteArray *to)
{
	append_u32(to, writer->count);
	append_u32(to, sizeof(struct perf_event_attr));
	for (unsigned int i = 0; i < writer->count; i++) {
		append(to, &writer->attrs[i], sizeof(writer->attrs[i]));
		append_u32(to, 1);
		append_string(to, writer->names[i]);
		append_u64(to, i + 1);
	}
}

static void append_feature(const struct writer *writer, GByteArray *to,
			   int feature, char **argv, const json_t *notes)
{
	g_autofree char *text = NULL;
	struct utsname system;

	uname(&system);
	switch (feature) {
	case FEATURE_BUILD_ID:
		append_build_id(to, KERNEL_MAP, kernel_build_id(NULL));
		each_module(append_module_id, to);
		break;
	case FEATURE_NRCPUS:
		append_u32(to, sysconf(_SC_NPROCESSORS_CONF));
		append_u32(to, sysconf(_SC_NPROCESSORS_ONLN));
		break;
	case FEATURE_CMDLINE:
		append_u32(to, 1 + g_strv_length(argv));
		append_string(to, "pctr");
		while (*argv)
			append_string(to, *argv++);
		break;
	case FEATURE_EVENT_DESC:
		append_events(writer, to);
		break;
	case FEATURE_NOTES:
		text = json_dumps(notes, JSON_COMPACT);
		append(to, text, strlen(text));
		break;
	default:
		append_string(to,
			      feature == FEATURE_HOSTNAME  ? system.nodename :
			      feature == FEATURE_OSRELEASE ? system.release :
							     system.machine);
	}
}

void writer_close(struct writer *writer, char **argv, const json_t *notes)
{
	static const int features[] = { FEATURE_BUILD_ID,   FEATURE_HOSTNAME,
					FEATURE_OSRELEASE,  FEATURE_ARCH,
					FEATURE_NRCPUS,	    FEATURE_CMDLINE,
					FEATURE_EVENT_DESC, FEATURE_NOTES };
	struct file_section table[ARRAY_SIZE(features)];
	g_autoptr(GByteArray) body = g_byte_array_new();
	uint64_t end;

	writer_flush(writer);
	end = writer->header.data.offset + writer->header.data.size;
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		size_t start = body->len;

		append_feature(writer, body, features[i], argv, notes);
		table[i] = (struct file_section){ end + sizeof(table) + start,
						  body->len - start };
	}
	write_at(writer, table, sizeof(table), end);
	write_at(writer, body->data, body->len, end + sizeof(table));
	for (size_t i = 0; i < ARRAY_SIZE(features) && !writer->error; i++)
		writer->header.features[features[i] / 64] |=
			1ULL << features[i] % 64;
	write_header(writer);
	if (close(writer->fd) && !writer->error)
		writer->error = errno;
}
