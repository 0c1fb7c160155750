// SPDX-License-Identifier: GPL-2.0
/*
 * usage: repeat SAMPLES <FROM >TO
 * Plays a recording again and again, later each time, until it has SAMPLES.
 * It must be perf's, of one event, with no CPU and no id in its samples.
 */
#include "profile/perfdata.h"

static uint64_t *time_of(struct perf_event_header *record)
{
	uint64_t *words = (uint64_t *)record;

	/* After the header, the ip and the tid; or last of all. */
	return record->type == PERF_RECORD_SAMPLE ?
		       &words[3] :
		       &words[record->size / sizeof(*words) - 1];
}

/* Records from before the start, which have no time, are written only once. */
static void play(char *data, size_t size, bool first, long *samples)
{
	const uint64_t an_hour = 3600 * NS_PER_SEC;
	struct perf_event_header *record;

	for (size_t at = 0; at < size && *samples; at += record->size) {
		bool timed;

		record = (void *)(data + at);
		timed = record->type < PERF_RECORD_MAX && *time_of(record);
		if (first || timed || record->type == RECORD_FINISHED_ROUND)
			fwrite(record, record->size, 1, stdout);
		if (timed)
			*time_of(record) += an_hour;
		*samples -= record->type == PERF_RECORD_SAMPLE;
	}
}

int main(int argc, char **argv)
{
	long wanted = atol(argv[1]), samples = wanted, shift;
	struct file_section *features;
	struct file_header *header;
	size_t size, end;
	int count = 0;
	char *file;

	if (!g_file_get_contents("/dev/stdin", &file, &size, NULL))
		return EXIT_FAILURE;
	header = (void *)file;
	end = header->data.offset + header->data.size;
	fseek(stdout, header->data.offset, SEEK_SET);
	do
		play(file + header->data.offset, header->data.size,
		     samples == wanted, &samples);
	while (samples && samples != wanted);

	shift = ftell(stdout) - end;
	header->data.size += shift;
	features = (void *)(file + end);
	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
		count += __builtin_popcountll(header->features[i]);
	while (count--)
		features[count].offset += shift;
	fwrite(features, size - end, 1, stdout);
	rewind(stdout);
	fwrite(file, header->data.offset, 1, stdout);
	return samples || ferror(stdout) || fclose(stdout);
}
