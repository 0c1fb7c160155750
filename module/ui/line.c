// SPDX-License-Identifier: GPL-2.0
/* The lines of debugfs "samples". Each put_*() returns where it stopped writing. */
#include <linux/ctype.h>

#include "core/settings.h"
#include "ui/line.h"

/* Any byte that could be taken for the line's syntax, or upset a terminal, is escaped. */
static char *put_text(char *to, const char *text, size_t most)
{
	for (; most && *text; most--, text++) {
		if (isascii(*text) && isgraph(*text) && !strchr("\\,=", *text))
			*to++ = *text;
		else
			to += sprintf(to, "\\x%02x", (u8)*text);
	}
	return to;
}

static char *put_symbol(char *to, unsigned long address)
{
	sprint_symbol_no_offset(to, address);
	/* Leave out " [module]", which would read as another key. */
	return to + strcspn(to, " ");
}

static u64 offset_of(const struct pctr_mapping *mapping, u64 address)
{
	return address - mapping->range.start + mapping->offset;
}

static char *put_file(char *to, const struct pctr_line *line,
		      const struct pctr_sample *sample)
{
	const struct pctr_mapping *mapping =
		pctr_mapping_at(line->origin, sample->header.time, sample->ip);

	if (!mapping)
		return to;
	to = put_text(to + sprintf(to, " file="), mapping->path, SIZE_MAX);
	return to + sprintf(to, " offset=0x%llx%s%s",
			    offset_of(mapping, sample->ip),
			    *mapping->id ? " id=" : "", mapping->id);
}

static char *put_frames(char *to, struct pctr_line *line,
			const struct pctr_sample *sample)
{
	unsigned int i, file, files = 0;

	to += sprintf(to, " frames");
	/* A call may be the last instruction of its function. */
	for (i = 0; i < sample->kernel_frames; i++) {
		*to++ = i ? ',' : '=';
		to = put_symbol(to, sample->stack[i] - !!i);
	}
	for (; i < sample->kernel_frames + sample->user_frames; i++) {
		const struct pctr_mapping *mapping = pctr_mapping_at(
			line->origin, sample->header.time, sample->stack[i]);

		*to++ = i ? ',' : '=';
		if (!mapping) {
			*to++ = '-';
			continue;
		}
		line->files[files] = mapping;
		for (file = 0; line->files[file] != mapping;)
			file++;
		files += file == files;
		to += sprintf(to, "%u+0x%llx", file,
			      offset_of(mapping, sample->stack[i]));
	}
	for (file = 0; file < files; file++) {
		to += sprintf(to, "%s%s:", file ? "," : " files=",
			      line->files[file]->id);
		to = put_text(to, line->files[file]->path, SIZE_MAX);
	}
	return to;
}

static char *put_sample(char *to, struct pctr_line *line,
			const struct pctr_sample *sample)
{
	/* By enum pctr_mode. */
	static const char *const modes[] = { "os", "usr", "guest" };
	unsigned int frames = sample->kernel_frames + sample->user_frames;

	to += sprintf(
		to,
		"type=sample cpu=%u ctr=%s event=0x%x period=%llu time=%llu pid=%u tid=%u mode=%s ip=0x%llx",
		sample->header.cpu, pctr_slot_name(sample->header.counter).text,
		sample->code, sample->period, sample->header.time, sample->pid,
		sample->tid, modes[sample->header.mode], sample->ip);
	if (sample->header.mode == PCTR_MODE_OS && sample->ip)
		to = put_symbol(to + sprintf(to, " sym="), sample->ip);
	for (unsigned int i = 0; i < frames; i++)
		to += sprintf(to, "%s0x%llx",
			      i ? "," : " stack=", sample->stack[i]);
	to = put_text(to + sprintf(to, " comm="), line->origin->comm,
		      TASK_COMM_LEN);
	if (sample->header.mode == PCTR_MODE_USR)
		to = put_file(to, line, sample);
	if (frames)
		to = put_frames(to, line, sample);
	*to++ = '\n';
	return to;
}

size_t pctr_line_format(struct pctr_line *line,
			const struct pctr_record *record, char *to)
{
	switch (record->type) {
	case PCTR_RECORD_SAMPLE:
		return put_sample(to, line,
				  (const struct pctr_sample *)record) -
		       to;
	case PCTR_RECORD_LOST:
		return sprintf(to, "type=lost cpu=%u time=%llu count=%llu\n",
			       record->cpu, record->time,
			       ((const struct pctr_lost *)record)->count);
	default:
		return sprintf(to, "type=throttle cpu=%u ctr=%s time=%llu\n",
			       record->cpu,
			       pctr_slot_name(record->counter).text,
			       record->time);
	}
}
