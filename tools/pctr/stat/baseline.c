// SPDX-License-Identifier: MIT
/* Reads the results that an earlier "stat --json" saved. */
#include <errno.h>
#include <sys/stat.h>

#include "stat.h"

#define MAX_BASELINE (1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static json_t *load(const char *path)
{
	char *text = allocate(MAX_BASELINE + 1, 1);
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(text, 1, MAX_BASELINE + 1, file) : 0;
	size_t skip = strncmp(text, BYTE_ORDER_MARK, 3) ? 0 : 3;
	json_error_t error;
	json_t *json;

	if (!file || ferror(file))
		die("%s: %s", path, strerror(errno));
	fclose(file);
	if (size > MAX_BASELINE)
		die("%s is over 1 MiB, and so no baseline", path);
	json = json_loadb(text + skip, size - skip,
			  JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES,
			  &error);
	if (!json)
		die("%s:%d: %s; a baseline is what \"pctr stat --json -o FILE\" writes",
		    path, error.line, error.text);
	free(text);
	return json;
}

static bool make_series(struct series *series, double runs, double mean,
			double deviation)
{
	if (runs < 1 || runs > UINT32_MAX || mean < 0 || mean > 0x1p63 ||
	    deviation < 0 || deviation > 0x1p63)
		return false;
	*series = (struct series){ (unsigned int)runs, (uint64_t)mean, mean,
				   deviation * deviation * (runs - 1) };
	return true;
}

static void read_events(const struct job *job, json_t *events, double runs,
			struct results *results)
{
	uint64_t wanted = job->shown & all_columns(job);
	json_t *event;
	size_t index;

	json_array_foreach(events, index, event) {
		double count, deviation = 0;
		struct series series;
		const char *name;
		int column = -1;

		if (json_unpack(event, runs > 1 ? "{ss sF sF}" : "{ss sF s?F}",
				"event", &name, "count", &count, "deviation",
				&deviation) ||
		    !make_series(&series, runs, count, deviation))
			die("%s: event %zu has no proper name, count and deviation",
			    job->baseline, index + 1);
		for_each_column(i, wanted)
			if (column < 0 &&
			    !strcasecmp(job->columns[i].name, name))
				column = (int)i;
		if (column < 0)
			die("%s is of other events: it has %s, which this run does not count",
			    job->baseline, name);
		if (json_object_get(event, "estimate") &&
		    !(job->estimated & BIT(column)))
			die("%s has only an estimate of %s, which this run counts exactly",
			    job->baseline, name);
		wanted &= ~BIT(column);
		results->counts[column] = series;
	}
	for_each_column(i, wanted)
		die("%s is of other events: it lacks %s", job->baseline,
		    job->columns[i].name);
}

void read_baseline(const struct job *job, struct results *results)
{
	json_t *json = load(job->baseline), *events;
	double runs, elapsed, deviation = 0;
	struct stat input, output;
	const char *cpu;

	if (job->output && !stat(job->baseline, &input) &&
	    !stat(job->output, &output) && input.st_dev == output.st_dev &&
	    input.st_ino == output.st_ino)
		die_usage("-o would overwrite the baseline");
	*results = new_results(job, job->baseline);
	if (json_unpack(json, "{ss sF sF s?F so}", "cpu", &cpu, "runs", &runs,
			"elapsed_ns", &elapsed, "elapsed_deviation", &deviation,
			"events", &events) ||
	    !json_is_array(events) || json_object_get(json, "time_ns") ||
	    !make_series(&results->elapsed, runs, elapsed, deviation))
		die("%s is no baseline; \"pctr stat --json -o FILE\" writes one",
		    job->baseline);
	if (strcmp(cpu, cpu_model()) != 0)
		die("%s is from another CPU: %s, where this is %s",
		    job->baseline, cpu, cpu_model());
	read_events(job, events, runs, results);
	json_decref(json);
}
