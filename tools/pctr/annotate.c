// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "profile/disassembly.h"
#include "profile/profile.h"
#include "profile/recording.h"
#include "profile/system.h"
#include "profile/text.h"

#define HOTTEST_LINES 10

/* A function that has samples. */
struct target {
	struct object *object;
	struct function function;
	struct weight weight;
	uint64_t precise; /* of its samples */
	GHashTable *hits; /* from an offset in it to a struct weight */
};

struct annotation {
	const char *input, *event_name, *symbol, *object;
	bool json;
	struct recording recording;
	unsigned int event;
	uint64_t samples; /* of the event, anywhere */
	uint64_t events;
	GHashTable *targets;
	GHashTable *sources; /* from a path to its lines, or to NULL */
};

/* An instruction, or all those of a source line. */
struct item {
	struct instruction instruction;
	struct source_line line;
	struct weight weight;
};

static guint hash_target(gconstpointer key)
{
	const struct target *target = key;

	return slot_of((uintptr_t)target->object, target->function.offset, 32);
}

static gboolean same_target(gconstpointer left, gconstpointer right)
{
	const struct target *a = left, *b = right;

	return a->object == b->object &&
	       a->function.offset == b->function.offset;
}

static void add_weight(struct weight *to, struct weight weight)
{
	to->samples += weight.samples;
	to->self += weight.self;
}

static void add_sample(const struct sample *sample, void *context)
{
	struct annotation *annotation = context;
	struct place place =
		place_of(machine_view(&annotation->recording.machine, sample),
			 sample->mode, sample->ip);
	struct weight weight = { 1, sample->period }, *hit;
	struct target key = { place.object }, *target;
	gpointer offset;

	if (sample->event != annotation->event)
		return;
	annotation->samples++;
	annotation->events += sample->period;
	if (!place.object || !(key.function = function_at(place)).name)
		return;

	target = g_hash_table_lookup(annotation->targets, &key);
	if (!target) {
		target = g_memdup2(&key, sizeof(key));
		target->hits = g_hash_table_new(NULL, NULL);
		g_hash_table_add(annotation->targets, target);
	}
	target->precise += sample->precise;
	offset = GUINT_TO_POINTER(place.offset - key.function.offset);
	hit = g_hash_table_lookup(target->hits, offset);
	if (!hit) {
		hit = g_new0(struct weight, 1);
		g_hash_table_insert(target->hits, offset, hit);
	}
	add_weight(hit, weight);
	add_weight(&target->weight, weight);
}

static int by_number(gconstpointer a, gconstpointer b)
{
	return (a > b) - (a < b);
}

/* Where there is no code to read, as for the kernel, the items are the sampled places. */
static GArray *items_of(const struct target *target)
{
	g_autoptr(GArray) code = disassemble(target->object, target->function);
	g_autoptr(GList) offsets =
		g_list_sort(g_hash_table_get_keys(target->hits), by_number);
	GArray *items = g_array_new(false, false, sizeof(struct item));
	GList *next = offsets;

	for (GList *at = code->len ? NULL : offsets; at; at = at->next)
		g_array_append_vals(
			code,
			&(struct instruction){ GPOINTER_TO_UINT(at->data), "" },
			1);
	for (unsigned int i = 0; i < code->len; i++) {
		const struct instruction *at =
			&g_array_index(code, struct instruction, i);
		struct item item = { *at, source_line_at((struct place){
						  target->object,
						  target->function.offset +
							  at->offset }) };

		for (; next && (i + 1 == code->len ||
				GPOINTER_TO_UINT(next->data) < at[1].offset);
		     next = next->next)
			add_weight(&item.weight,
				   *(struct weight *)g_hash_table_lookup(
					   target->hits, next->data));
		g_array_append_val(items, item);
	}
	return items;
}

static int by_line(const void *left, const void *right)
{
	const struct source_line *a = &((const struct item *)left)->line,
				 *b = &((const struct item *)right)->line;
	int order = g_strcmp0(a->file, b->file);

	return order ? order :
		       (a->number > b->number) - (a->number < b->number);
}

static int hottest_item_first(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	return (a->weight.self < b->weight.self) -
	       (a->weight.self > b->weight.self);
}

/* The source lines that have samples, hottest first. */
static GArray *lines_of(GArray *items)
{
	g_autoptr(GArray) sorted = g_array_copy(items);
	GArray *lines = g_array_new(false, false, sizeof(struct item));

	g_array_sort(sorted, by_line);
	for (unsigned int i = 0; i < sorted->len; i++) {
		struct item *item = &g_array_index(sorted, struct item, i);
		struct item *last = lines->len ?
					    &g_array_index(lines, struct item,
							   lines->len - 1) :
					    NULL;

		if (last && !by_line(last, item))
			add_weight(&last->weight, item->weight);
		else if (item->line.file && item->weight.samples)
			g_array_append_val(lines, *item);
	}
	g_array_sort(lines, hottest_item_first);
	return lines;
}

/* A source that was edited after the recording would show the wrong lines. */
static GPtrArray *read_source(const struct annotation *annotation,
			      const char *path)
{
	GPtrArray *lines = g_ptr_array_new();
	int fd = open_regular(path);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	g_autofree char *line = NULL;
	struct stat info;
	size_t room = 0;

	if (!file)
		return lines;
	if (fstat(fd, &info) ||
	    is_later(info.st_mtim, annotation->recording.reader.input.modified))
		note("%s has changed since the recording; leaving its text out",
		     path);
	else
		while (getline(&line, &room, file) > 0)
			g_ptr_array_add(lines, g_strdup(g_strstrip(g_strdelimit(
						       line, "\t", ' '))));
	fclose(file);
	return lines;
}

/* "" if it cannot be had. */
static const char *text_of(const struct annotation *annotation,
			   struct source_line line)
{
	g_autofree char *path = g_build_filename(
		*line.file != '/' && line.directory ? line.directory : "",
		line.file, NULL);
	GPtrArray *lines = g_hash_table_lookup(annotation->sources, path);

	if (!lines) {
		lines = read_source(annotation, path);
		g_hash_table_insert(annotation->sources, g_steal_pointer(&path),
				    lines);
	}
	return line.number - 1U < lines->len ?
		       printable(lines->pdata[line.number - 1]) :
		       "";
}

static void print_item(const struct target *target, struct weight weight,
		       char *text)
{
	g_autofree char *line =
		weight.samples ? g_strdup_printf("%6.2f%% %9" PRIu64 "  %s",
						 percent(weight.self,
							 target->weight.self),
						 weight.samples, text) :
				 g_strdup_printf("%19s%s", "", text);

	print_fitted(g_strchomp(line));
	g_free(text);
}

static char *describe_line(const struct annotation *annotation,
			   struct source_line line)
{
	g_autofree char *name = g_path_get_basename(line.file);

	return g_strdup_printf("%s:%d  %s", printable(name), line.number,
			       text_of(annotation, line));
}

static void print_target(const struct annotation *annotation,
			 const struct target *target)
{
	g_autoptr(GArray) items = items_of(target), lines = lines_of(items);

	printf("# %s in %s: %s samples, %.2f%% of %s; %s\n",
	       target->function.name, printable(target->object->name),
	       grouped(target->weight.samples),
	       percent(target->weight.self, annotation->events),
	       recording_event_name(&annotation->recording, annotation->event),
	       precision_text(target->precise, target->weight.samples));
	if (lines->len)
		printf("%7s %9s  line\n", "share", "samples");
	for (unsigned int i = 0; i < MIN(lines->len, HOTTEST_LINES); i++) {
		const struct item *line = &g_array_index(lines, struct item, i);

		print_item(target, line->weight,
			   describe_line(annotation, line->line));
	}
	printf("%s%7s %9s  instruction\n", lines->len ? "\n" : "", "share",
	       "samples");
	for (unsigned int i = 0; i < items->len; i++) {
		const struct item *item = &g_array_index(items, struct item, i);

		if (item->line.file && (!i || by_line(item - 1, item)))
			print_item(target, (struct weight){ 0 },
				   describe_line(annotation, item->line));
		print_item(target, item->weight,
			   g_strdup_printf("%8" PRIx64 ":  %s",
					   target->function.address +
						   item->instruction.offset,
					   item->instruction.text));
	}
}

static json_t *item_as_json(const struct target *target,
			    const struct item *item)
{
	return json_pack(
		"{ss? so? so so sf}", "file",
		item->line.file ? printable(item->line.file) : NULL, "line",
		item->line.file ? json_integer(item->line.number) : NULL,
		"samples", json_count(item->weight.samples), "count",
		json_count(item->weight.self), "percent",
		percent(item->weight.self, target->weight.self));
}

static json_t *target_as_json(const struct target *target)
{
	g_autoptr(GArray) items = items_of(target), lines = lines_of(items);
	json_t *line_list = json_array(), *code = json_array();

	for (unsigned int i = 0; i < lines->len; i++)
		json_array_append_new(
			line_list,
			item_as_json(target,
				     &g_array_index(lines, struct item, i)));
	for (unsigned int i = 0; i < items->len; i++) {
		const struct item *item = &g_array_index(items, struct item, i);
		json_t *json = item_as_json(target, item);

		json_object_set_new(
			json, "address",
			json_sprintf("0x%" PRIx64,
				     target->function.address +
					     item->instruction.offset));
		json_object_set_new(json, "text",
				    json_string(item->instruction.text));
		json_array_append_new(code, json);
	}
	return json_pack("{ss ss so so so so so}", "symbol",
			 target->function.name, "object",
			 printable(target->object->name), "samples",
			 json_count(target->weight.samples), "precise_samples",
			 json_count(target->precise), "count",
			 json_count(target->weight.self), "lines", line_list,
			 "instructions", code);
}

static int hottest_target_first(gconstpointer left, gconstpointer right)
{
	const struct target *a = left, *b = right;
	int order = (a->weight.self < b->weight.self) -
		    (a->weight.self > b->weight.self);

	return order ? order : strcmp(a->function.name, b->function.name);
}

static void print_targets(const struct annotation *annotation)
{
	g_autoptr(GList) targets =
		g_list_sort(g_hash_table_get_keys(annotation->targets),
			    hottest_target_first);
	json_t *functions = json_array();
	unsigned int shown = 0;

	for (GList *at = targets; at && (annotation->symbol || !shown);
	     at = at->next) {
		const struct target *target = at->data;

		if ((annotation->symbol &&
		     !matches(annotation->symbol, target->function.name)) ||
		    (annotation->object &&
		     !matches(annotation->object, target->object->name)))
			continue;
		if (!shown++)
			recording_print_gaps(&annotation->recording,
					     annotation->json ? NULL : stdout);
		else if (!annotation->json)
			putchar('\n');
		if (annotation->json)
			json_array_append_new(functions,
					      target_as_json(target));
		else
			print_target(annotation, target);
	}
	if (!shown && annotation->symbol)
		die("no sample is in a function \"%s\"; \"pctr report\" has their names",
		    annotation->symbol);
	if (!shown)
		die("no sample is in a function that has a name");
	if (annotation->json)
		print_json(stdout,
			   recording_add_gaps(
				   &annotation->recording,
				   json_pack("{ss sO}", "event",
					     recording_event_name(
						     &annotation->recording,
						     annotation->event),
					     "functions", functions)));
	json_decref(functions);
}

static void parse_options(struct annotation *annotation, int argc, char **argv)
{
	enum { OBJECT_OPTION = 256, JSON_OPTION, IGNORED };
	static const struct option names[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "event", required_argument, NULL, 'e' },
		{ "symbol", required_argument, NULL, 's' },
		{ "object", required_argument, NULL, OBJECT_OPTION },
		{ "json", no_argument, NULL, JSON_OPTION },
		{ "stdio", no_argument, NULL, IGNORED },
		{ NULL }
	};
	int option;

	while ((option = next_option(argc, argv, "e:i:s:", names)) != -1) {
		if (option == 'i')
			annotation->input = optarg;
		else if (option == 'e')
			annotation->event_name = optarg;
		else if (option == 's')
			annotation->symbol = optarg;
		else if (option == OBJECT_OPTION)
			annotation->object = optarg;
		annotation->json |= option == JSON_OPTION;
	}
	if (optind < argc && !annotation->symbol)
		annotation->symbol = argv[optind++];
	no_more_operands(argc, argv);
}

static int annotate(int argc, char **argv)
{
	static struct annotation annotation = { .input = "perf.data" };
	struct recording *recording = &annotation.recording;

	parse_options(&annotation, argc, argv);
	annotation.targets = g_hash_table_new(hash_target, same_target);
	annotation.sources = g_hash_table_new(g_str_hash, g_str_equal);
	recording_open(recording, annotation.input);
	for (; annotation.event < recording->reader.events->len;
	     annotation.event++) {
		if (recording_event_is(recording, annotation.event,
				       annotation.event_name))
			recording_read_samples(recording, add_sample,
					       &annotation);
		if (annotation.samples) {
			print_targets(&annotation);
			return 0;
		}
	}
	recording_lacks(recording, annotation.event_name);
}

const struct command annotate_command = {
	"annotate", annotate,
	" [OPTIONS] [SYMBOL]\n"
	"Shows a function's samples by source line and by instruction. SYMBOL may be a\n"
	"glob; by default it is the hottest function.\n"
	"  -i FILE         by default perf.data\n"
	"  -e EVENT        by default the first\n"
	"  --object GLOB   only functions of this file\n"
	"  --json\n"
};
