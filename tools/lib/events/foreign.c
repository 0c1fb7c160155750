// SPDX-License-Identifier: MIT
/*
 * Events that only perf counts: tracepoints, and those of PMUs other than the
 * cores'. The kernel describes the first in tracefs and the second in sysfs.
 */
#include <ctype.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "events.h"

#define PMUS "/sys/bus/event_source/devices/"
#define TRACING "/sys/kernel/tracing/"
#define FILE_BYTES 4096 /* the most that a file of sysfs holds */

/* Reads a file, without its newline, into FILE_BYTES of @text. */
__attribute__((format(printf, 2, 3))) static int
read_text(char *text, const char *format, ...)
{
	char path[PATH_MAX];
	ssize_t length;
	va_list args;
	int fd, err;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return errno == EACCES ? -EACCES : -ENOENT;
	length = read(fd, text, FILE_BYTES - 1);
	err = length < 0 ? -ENOENT : 0;
	close(fd);
	text[err ? 0 : length] = '\0';
	text[strcspn(text, "\n")] = '\0';
	return err;
}

static int add_perf_events(struct pctr_source *source, size_t count,
			   struct pctr_perf_event **events)
{
	*events = calloc(count, sizeof(**events));
	if (!*events)
		return fail(-ENOMEM, "out of memory");
	source->kind = PCTR_KIND_PERF;
	source->perf = *events;
	source->perf_count = count;
	return 0;
}

void pctr_free_foreign(struct pctr_source *source)
{
	for (unsigned int i = 0; i < source->perf_count; i++)
		free((void *)source->perf[i].cpus);
	free((void *)source->perf);
}

/* Tracepoints */

/* Turns SUBSYSTEM:NAME into the path of its id, if it has that form. */
static bool tracepoint_path(const char *name, char *path)
{
	const char *colon = strchr(name, ':');

	if (!pctr_is_word(name, ":_-*?") || !colon || colon == name ||
	    !colon[1] || strchr(colon + 1, ':'))
		return false;
	snprintf(path, PATH_MAX, TRACING "events/%.*s/%.255s/id",
		 (int)(colon - name), name, colon + 1);
	return true;
}

int pctr_find_tracepoint(const char *name, struct named_event *found)
{
	char path[PATH_MAX], id[FILE_BYTES];
	struct pctr_perf_event *event;
	int err;

	if (!tracepoint_path(name, path) || read_text(id, "%s", path))
		return -ENOENT;
	err = add_perf_events(&found->source, 1, &event);
	if (err)
		return err;
	event->type = PERF_TYPE_TRACEPOINT;
	event->config[0] = strtoull(id, NULL, 10);
	return 0;
}

int pctr_refuse_tracepoint(const char *name)
{
	char path[PATH_MAX];

	if (!tracepoint_path(name, path) || !islower((unsigned char)*name) ||
	    !faccessat(AT_FDCWD, TRACING "events", X_OK, AT_EACCESS))
		return 0;
	return fail(
		-ENOENT,
		"\"%.60s\" is no event of this CPU, and tracepoints need %s",
		name,
		errno == EACCES ? "root" :
				  "\"mount -t tracefs none " TRACING "\"");
}

int pctr_list_tracepoints(name_visitor *visit, void *context)
{
	FILE *names = fopen(TRACING "available_events", "re");
	char name[2 * NAME_MAX + 3];
	int result = 0;

	if (!names)
		return 0;
	while (!result && fgets(name, sizeof(name), names))
		result = visit(&(struct pctr_event_info){ pctr_trim(name),
							  "tracepoint",
							  "Tracepoint" },
			       context);
	fclose(names);
	return result;
}

/* Other PMUs */

/* Puts @number into the bits that a format such as "config:0-7,32-35" names. */
static int deposit(struct pctr_perf_event *event, const char *format,
		   const char *key, uint64_t number)
{
	unsigned int word = 0, low, high;
	const char *range = strchr(format, ':');
	uint64_t rest = number;

	sscanf(format, "config%u", &word);
	if (word >= ARRAY_SIZE(event->config))
		return fail(-EOPNOTSUPP, "pctr cannot set %.40s", key);
	for (; range; range = strchr(range + 1, ',')) {
		int fields = sscanf(range + 1, "%u-%u", &low, &high);

		for (unsigned int bit = low;
		     fields > 0 && bit <= (fields == 2 ? high : low) &&
		     bit < 64;
		     bit++, rest >>= 1) {
			event->config[word] &= ~(1ULL << bit);
			event->config[word] |= (rest & 1) << bit;
		}
	}
	return rest ? fail(-ERANGE, "%.40s=%#llx does not fit in %.40s", key,
			   (unsigned long long)number, format) :
		      0;
}

/* -ENOENT, with no reason, if the PMU in @dir has no such field. */
static int set_field(const char *dir, struct pctr_perf_event *event,
		     const char *key, const char *value)
{
	char format[FILE_BYTES];
	uint64_t number;
	int err;

	if (IS(key, "config", "config1", "config2", "config3"))
		snprintf(format, sizeof(format), "config%s:0-63", key + 6);
	else if (!pctr_is_word(key, "_") ||
		 read_text(format, "%s/format/%s", dir, key))
		return -ENOENT;
	err = pctr_parse_number(key, value ?: "1", UINT64_MAX, &number);
	return err ?: deposit(event, format, key, number);
}

/* The kernel writes a point, whatever the program's locale. */
static double parse_scale(const char *text)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	double scale = strtod_l(text, NULL, plain);

	freelocale(plain);
	return scale;
}

/*
 * Applies an event that the PMU names. @given are the user's terms, which must
 * have any field that the event leaves open with "?".
 */
static int set_named(const char *dir, struct pctr_perf_event *event,
		     const char *name, const char *given,
		     struct named_event *to)
{
	char text[FILE_BYTES], *rest = text, *key, *value;
	int err = 0;

	/* A name with a dot is a property of an event, such as its unit. */
	if (!pctr_is_word(name, "_-") ||
	    read_text(text, "%s/events/%s", dir, name))
		return -ENOENT;
	while (!err && pctr_next_term(&rest, &key, &value)) {
		if (!value || *value != '?')
			err = set_field(dir, event, key, value);
		else if (!strstr(given, key))
			err = fail(-EINVAL, "%.40s needs %.40s=", name, key);
	}
	if (!read_text(text, "%s/events/%s.scale", dir, name))
		to->source.scale = parse_scale(text);
	if (!read_text(text, "%s/events/%s.unit", dir, name))
		snprintf(to->source.unit, sizeof(to->source.unit), "%.23s",
			 text);
	return err;
}

static int set_terms(const char *dir, struct pctr_perf_event *event,
		     const char *terms, struct named_event *to)
{
	char text[PCTR_MAX_SPEC + 1], *rest = text, *key, *value;
	const char *pmu = dir + strlen(PMUS);
	bool chosen = false;

	snprintf(text, sizeof(text), "%s", terms);
	while (pctr_next_term(&rest, &key, &value)) {
		/* Coming later, a name would undo the fields before it. */
		bool named = !value && !chosen;
		int err;

		for (char *at = key; *at; at++)
			*at = (char)tolower((unsigned char)*at);
		if (IS(key, "name")) {
			err = pctr_set_label(to, value);
		} else {
			err = set_field(dir, event, key, value);
			if (err == -ENOENT && named)
				err = set_named(dir, event, key, terms, to);
			if (err == -ENOENT && named)
				err = pctr_parse_raw(key, event->config);
			chosen = true;
		}
		if (err == -ENOENT)
			return fail(err, "the PMU %.40s has no %s \"%.40s\"",
				    pmu, named ? "event" : "term", key);
		if (err)
			return err;
	}
	return chosen ? 0 : fail(-EINVAL, "%.40s// needs an event", pmu);
}

static int describe(const char *dir, struct pctr_perf_event *event,
		    const char *terms, struct named_event *to)
{
	char text[FILE_BYTES];

	if (read_text(text, "%s/type", dir))
		return fail(-EIO, "cannot read %.100s/type", dir);
	event->type = strtoul(text, NULL, 10);
	if (!read_text(text, "%s/cpumask", dir)) {
		event->cpus = strdup(text);
		if (!event->cpus)
			return fail(-ENOMEM, "out of memory");
	}
	return set_terms(dir, event, terms, to);
}

int pctr_find_foreign(const char *pmu, const char *terms,
		      struct named_event *to)
{
	struct pctr_perf_event *events;
	char pattern[PATH_MAX];
	glob_t boxes;
	int err;

	if (!pctr_is_word(pmu, "_-"))
		return -ENODEV;
	/* As in perf, "imc" and "uncore_imc" mean every uncore_imc_N. */
	snprintf(pattern, sizeof(pattern), PMUS "{,uncore_}%.255s{,_[0-9]*}",
		 pmu);
	for (char *at = pattern; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	if (glob(pattern, GLOB_BRACE, NULL, &boxes))
		return -ENODEV;
	err = add_perf_events(&to->source, boxes.gl_pathc, &events);
	for (size_t i = 0; i < boxes.gl_pathc && !err; i++)
		err = describe(boxes.gl_pathv[i], &events[i], terms, to);
	globfree(&boxes);
	return err;
}

/* The length of "uncore_imc" in "uncore_imc_3", or else of the whole name. */
static int without_box_number(const char *pmu)
{
	const char *last = strrchr(pmu, '_');

	return (int)(last && isdigit((unsigned char)last[1]) ?
			     (size_t)(last - pmu) :
			     strlen(pmu));
}

int pctr_list_foreign(name_visitor *visit, void *context)
{
	char name[2 * NAME_MAX + 3], first_box[NAME_MAX + 1] = "";
	char terms[FILE_BYTES];
	int result = 0;
	glob_t files;

	if (glob(PMUS "*/events/*", 0, NULL, &files))
		return 0;
	for (size_t i = 0; i < files.gl_pathc && !result; i++) {
		char *path = files.gl_pathv[i], *pmu = path + strlen(PMUS);
		const char *event = strrchr(path, '/') + 1;
		int length;

		if (strchr(event, '.') || !strncmp(pmu, "cpu", 3) ||
		    read_text(terms, "%s", path) || strchr(terms, '?'))
			continue;
		*strchr(pmu, '/') = '\0';
		length = without_box_number(pmu);
		/* The boxes of one kind are listed once. */
		if (length != without_box_number(first_box) ||
		    strncmp(pmu, first_box, length) != 0)
			snprintf(first_box, sizeof(first_box), "%s", pmu);
		if (strcmp(pmu, first_box) != 0)
			continue;
		snprintf(name, sizeof(name), "%.*s/%s/", length, pmu, event);
		result = visit(&(struct pctr_event_info){ name, "pmu", terms },
			       context);
	}
	globfree(&files);
	return result;
}
