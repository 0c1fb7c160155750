// SPDX-License-Identifier: MIT
#include "recording.h"
#include "samples.h"
#include "text.h"

static void add_gap(struct recording *recording, char *text)
{
	g_ptr_array_add(recording->gaps, (char *)printable(text));
	g_free(text);
}

static void find_gaps(struct recording *recording)
{
	const struct reader *reader = &recording->reader;
	const json_t *gaps = json_object_get(reader->notes, "gaps");

	recording->gaps = g_ptr_array_new();
	if (reader->cut_short)
		add_gap(recording,
			g_strdup(
				"it was not closed by its recorder; this is what had been written"));
	if (reader->lost)
		add_gap(recording, g_strdup_printf("%s samples were lost",
						   grouped(reader->lost)));
	if (reader->throttled)
		add_gap(recording,
			g_strdup_printf("sampling was throttled %s times",
					grouped(reader->throttled)));
	for (size_t i = 0; i < json_array_size(gaps); i++)
		if (json_is_string(json_array_get(gaps, i)))
			add_gap(recording, g_strdup(json_string_value(
						   json_array_get(gaps, i))));
}

void recording_open(struct recording *recording, const char *path)
{
	struct reader *reader = &recording->reader;

	reader_open(reader, path);
	machine_init(&recording->machine,
		     (struct provenance){
			     reader->build_ids, reader->input.modified,
			     g_intern_string(json_string_value(
				     json_object_get(reader->notes, "id"))) });
	recording->lines = reader->is_text ?
				   lines_open(reader, &recording->machine) :
				   NULL;
	if (!reader->is_text)
		reader_read_mappings(reader, machine_add, &recording->machine);
	find_gaps(recording);
}

void recording_read_samples(struct recording *recording, sample_sink *sink,
			    void *context)
{
	if (recording->lines)
		lines_read_samples(recording->lines, sink, context);
	else
		read_samples(&recording->reader, sink, context);
}

const char *recording_event_name(const struct recording *recording,
				 unsigned int event)
{
	return printable(event_at(&recording->reader, event)->name);
}

/* "cycles" is also "cycles:u", unless the recording has both. */
bool recording_event_is(const struct recording *recording, unsigned int event,
			const char *name)
{
	const char *own = recording_event_name(recording, event);

	if (!name || !strcasecmp(own, name))
		return true;
	for (unsigned int i = 0; i < recording->reader.events->len; i++)
		if (!strcasecmp(event_at(&recording->reader, i)->name, name))
			return false;
	return !strncasecmp(own, name, strlen(name)) &&
	       own[strlen(name)] == ':';
}

bool recording_total(const struct recording *recording, unsigned int event,
		     uint64_t *total)
{
	const json_t *number = json_array_get(
		json_object_get(recording->reader.notes, "totals"), event);

	*total = json_is_string(number) ?
			 strtoull(json_string_value(number), NULL, 10) :
			 (uint64_t)json_integer_value(number);
	return number;
}

void recording_print_gaps(const struct recording *recording, FILE *out)
{
	for (unsigned int i = 0; i < recording->gaps->len; i++) {
		const char *path = printable(recording->reader.input.path),
			   *gap = recording->gaps->pdata[i];

		if (out)
			fprintf(out, "# %s has a gap: %s\n", path, gap);
		else
			note("%s has a gap: %s", path, gap);
	}
}

json_t *recording_add_gaps(const struct recording *recording, json_t *object)
{
	json_t *gaps = json_array();

	for (unsigned int i = 0; i < recording->gaps->len; i++)
		json_array_append_new(gaps,
				      json_string(recording->gaps->pdata[i]));
	json_object_set_new(object, "lost", json_count(recording->reader.lost));
	json_object_set_new(object, "throttled",
			    json_count(recording->reader.throttled));
	json_object_set_new(object, "gaps", gaps);
	return object;
}

void recording_lacks(const struct recording *recording, const char *event)
{
	recording_print_gaps(recording, NULL);
	die("%s has no samples%s%s", recording->reader.input.path,
	    event ? " of " : "", event ? event : "");
}
