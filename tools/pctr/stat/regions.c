// SPDX-License-Identifier: MIT
/* --regions: asks a command's libpctr for its named regions, and prints them. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

#include "regions/ledger.h"
#include "stat.h"

/* One region of one thread. */
struct entry {
	const struct ledger *ledger;
	const struct ledger_region *region;
};

struct ledgers {
	struct entry *entry;
	size_t count;
	uint64_t has_counted; /* a mask of events */
	struct metrics metrics;
	struct pctr_events *events; /* of those */
};

/* The sum of some entries, without the library's overhead. */
struct tally {
	uint64_t calls, disturbed;
	uint64_t sum[PCTR_MAX_EVENTS], least[PCTR_MAX_EVENTS];
};

static char own_directory[PATH_MAX];

static void remove_own_directory(void)
{
	DIR *files = opendir(own_directory);

	if (!files)
		return;
	for (struct dirent *file; (file = readdir(files));)
		unlinkat(dirfd(files), file->d_name, 0);
	closedir(files);
	rmdir(own_directory);
}

static bool is_sound(struct ledger *ledger, size_t size)
{
	if (size < LEDGER_SIZE(0) || ledger->magic != LEDGER_MAGIC ||
	    ledger->events > PCTR_MAX_EVENTS ||
	    ledger->regions > PCTR_MAX_REGIONS ||
	    size < LEDGER_SIZE(ledger->regions))
		return false;
	ledger->thread[sizeof(ledger->thread) - 1] = '\0';
	ledger->error[sizeof(ledger->error) - 1] = '\0';
	for (unsigned int i = 0; i < ledger->events; i++) {
		ledger->event[i][sizeof(*ledger->event) - 1] = '\0';
		defuse(ledger->event[i]);
	}
	for (unsigned int i = 0; i < ledger->regions; i++)
		ledger->region[i].name[PCTR_MAX_REGION_NAME] = '\0';
	return true;
}

static struct ledger *read_ledger(DIR *files, const char *name)
{
	int fd = openat(dirfd(files), name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	static struct ledger whole;
	struct ledger *ledger = &whole;
	ssize_t size = fd < 0 ? -1 : read(fd, ledger, sizeof(*ledger));

	if (size < 0)
		die("%s: %s", name, strerror(errno));
	close(fd);
	if (!is_sound(ledger, size))
		die("%s does not hold a thread's regions; did the disk fill up?",
		    name);
	if (*ledger->error)
		die("thread %u (%s): %s", ledger->tid, ledger->thread,
		    ledger->error);
	return memcpy(allocate(1, LEDGER_SIZE(ledger->regions)), ledger,
		      LEDGER_SIZE(ledger->regions));
}

static void add_ledger(struct ledgers *all, struct ledger *ledger)
{
	if (!ledger->regions)
		return free(ledger);
	if (all->count && memcmp(ledger->event, all->entry->ledger->event,
				 sizeof(ledger->event)) != 0)
		die("threads %u and %u counted different events", ledger->tid,
		    all->entry->ledger->tid);
	all->entry = reallocarray(all->entry, all->count + ledger->regions,
				  sizeof(*all->entry));
	if (!all->entry)
		die("out of memory");
	for (unsigned int r = 0; r < ledger->regions; r++) {
		const struct ledger_region *region = &ledger->region[r];

		if (region->begun != region->calls || !region->calls)
			die("thread %u (%s): the region \"%s\" was begun but not ended",
			    ledger->tid, ledger->thread, region->name);
		all->entry[all->count++] = (struct entry){ ledger, region };
		for (unsigned int i = 0; i < ledger->events; i++)
			all->has_counted |= region->sum[i] ? BIT(i) : 0;
	}
}

static int by_name_and_thread(const void *first, const void *second)
{
	const struct entry *a = first, *b = second;

	return strcmp(a->region->name, b->region->name) ?:
		       (int)(a->ledger->tid - b->ledger->tid);
}

static void read_ledgers(struct ledgers *all, const char *directory)
{
	DIR *files = opendir(directory);

	if (!files)
		die("%s: %s", directory, strerror(errno));
	for (struct dirent *file; (file = readdir(files));)
		if (!strncmp(file->d_name, LEDGER_PREFIX,
			     strlen(LEDGER_PREFIX)))
			add_ledger(all, read_ledger(files, file->d_name));
	closedir(files);
	if (!all->count)
		die("no region was measured; a program marks them with pctr_region_begin() and pctr_region_end()");
	qsort(all->entry, all->count, sizeof(*all->entry), by_name_and_thread);
}

/* An event that varies, such as cycles, can come out below the calibration. */
static uint64_t less_overhead(int64_t count, int64_t overhead, uint64_t calls)
{
	int64_t rest = (int64_t)((uint64_t)count - (uint64_t)overhead * calls);

	return rest > 0 ? rest : 0;
}

static struct tally tally_of(const struct entry *entry, size_t count)
{
	struct tally tally = { 0 };

	memset(tally.least, 0xff, sizeof(tally.least));
	for (; count--; entry++) {
		const struct ledger_region *region = entry->region;

		tally.calls += region->calls;
		tally.disturbed += region->disturbed;
		for (unsigned int i = 0; i < entry->ledger->events; i++) {
			int64_t overhead = entry->ledger->overhead[i];
			uint64_t least =
				less_overhead(region->least[i], overhead, 1);

			tally.sum[i] += less_overhead(region->sum[i], overhead,
						      region->calls);
			tally.least[i] =
				least < tally.least[i] ? least : tally.least[i];
		}
	}
	return tally;
}

static bool is_silent(const struct ledgers *all, unsigned int event)
{
	struct pctr_events *parsed = NULL;
	bool silent = !(all->has_counted & BIT(event)) && is_virtual();

	if (silent &&
	    !pctr_events_parse(&parsed, all->entry->ledger->event[event], NULL))
		silent = pctr_events_source(parsed, 0)->kind ==
			 PCTR_KIND_HARDWARE;
	pctr_events_free(parsed);
	return silent;
}

/* Its value is NAN if the ledgers lack one of its events. */
static struct metric_value value_in(const struct ledgers *all,
				    const struct metric *metric,
				    const struct tally *tally)
{
	const struct ledger *ledger = all->entry->ledger;
	struct metric_value result = { 0 };
	double counts[PCTR_MAX_LIST] = { 0 };

	for_each_column(i, metric->formula.events) {
		const char *name = pctr_events_name(all->events, i);
		size_t length = strlen(name);

		counts[i] = NAN;
		for (unsigned int event = ledger->events; event--;) {
			const char *counted = ledger->event[event];

			/* A set adds ":u" for a user who may not count the kernel. */
			if (strncasecmp(counted, name, length) != 0 ||
			    counted[length + strspn(counted + length, ":u")] ||
			    (counted[length] && !isnan(counts[i])))
				continue;
			counts[i] = (double)tally->sum[event] *
				    pctr_events_source(all->events, i)->scale;
			result.filtered |= is_silent(all, event);
		}
	}
	result.value = pctr_formula_value(&metric->formula, counts);
	return result;
}

static json_t *tally_as_json(const struct ledgers *all,
			     const struct entry *entry, size_t count,
			     json_t *json)
{
	struct tally tally = tally_of(entry, count);
	json_t *events = json_array(),
	       *metrics = all->metrics.count ? json_array() : NULL;

	for (unsigned int i = 0; i < all->metrics.count; i++)
		json_array_append_new(
			metrics,
			metric_as_json(&all->metrics.metric[i],
				       value_in(all, &all->metrics.metric[i],
						&tally)));
	for (unsigned int i = 0; i < entry->ledger->events; i++)
		json_array_append_new(
			events,
			json_pack("{so so so so*}", "event",
				  json_text(entry->ledger->event[i]), "sum",
				  json_count(tally.sum[i]), "least",
				  json_count(tally.least[i]), "may_be_filtered",
				  is_silent(all, i) ? json_true() : NULL));
	json_object_update_new(json,
			       json_pack("{so so so so*}", "calls",
					 json_count(tally.calls), "disturbed",
					 json_count(tally.disturbed), "events",
					 events, "metrics", metrics));
	return json;
}

static json_t *region_as_json(const struct ledgers *all,
			      const struct entry *entry, size_t count)
{
	json_t *json = tally_as_json(all, entry, count,
				     json_pack("{so}", "region",
					       json_text(entry->region->name)));
	json_t *threads = json_array();

	for (; count--; entry++)
		json_array_append_new(
			threads,
			tally_as_json(
				all, entry, 1,
				json_pack("{si si so}", "pid",
					  entry->ledger->pid, "tid",
					  entry->ledger->tid, "name",
					  json_text(entry->ledger->thread))));
	json_object_set_new(json, "threads", threads);
	return json;
}

static void print_tally(const struct job *job, const struct ledgers *all,
			const struct entry *entry, size_t count)
{
	struct tally tally = tally_of(entry, count);
	const struct ledger *ledger = entry->ledger;
	char title[PCTR_MAX_REGION_NAME + 64];

	if (count == 1)
		snprintf(title, sizeof(title), "%s, in %s-%u",
			 entry->region->name, ledger->thread, ledger->tid);
	else
		snprintf(title, sizeof(title), "%s, in %zu threads",
			 entry->region->name, count);
	fprintf(job->out, "\n %s: %s call%s, %s disturbed\n", defuse(title),
		grouped(tally.calls), tally.calls == 1 ? "" : "s",
		grouped(tally.disturbed));
	for (unsigned int i = 0; i < ledger->events; i++)
		fprintf(job->out, "%20s %16.1f %16s  %s%s\n",
			grouped(tally.sum[i]),
			(double)tally.sum[i] / (double)tally.calls,
			grouped(tally.least[i]), ledger->event[i],
			is_silent(all, i) ? "  (" FILTERED ")" : "");
	for (unsigned int i = 0; i < all->metrics.count; i++)
		print_metric(job->out, &all->metrics.metric[i],
			     value_in(all, &all->metrics.metric[i], &tally));
}

static void print_regions(const struct job *job, const struct ledgers *all)
{
	json_t *regions = job->json ? json_array() : NULL;

	if (!regions)
		fprintf(job->out, "\n%20s %16s %16s\n", "sum", "mean", "least");
	for (size_t first = 0, count; first < all->count; first += count) {
		const struct entry *entry = &all->entry[first];

		for (count = 1;
		     first + count < all->count &&
		     !strcmp(entry->region->name, entry[count].region->name);)
			count++;
		if (regions)
			json_array_append_new(
				regions, region_as_json(all, entry, count));
		else
			print_tally(job, all, entry, count);
		for (size_t i = 0;
		     !regions && job->breakdown && count > 1 && i < count; i++)
			print_tally(job, all, &entry[i], 1);
	}
	if (regions)
		print_json(job->out, json_pack("{ss so}", "cpu", cpu_model(),
					       "regions", regions));
	else
		fputc('\n', job->out);
}

/* Events that no thread could count are refused before the command runs. */
static void ask_for_regions(void)
{
	const char *parent = getenv("TMPDIR");
	struct pctr_set *trial;
	int err = pctr_regions_open(&trial, getenv(LEDGER_EVENTS) ?: "",
				    getenv(LEDGER_METRICS) ?: "");

	if (err == -ENOSPC)
		die("%s; regions are counted exactly, so ask for fewer events or metrics",
		    pctr_error());
	must_parse(err);
	pctr_close(trial);
	snprintf(own_directory, sizeof(own_directory), "%s/pctr-XXXXXX",
		 parent && *parent ? parent : "/tmp");
	if (!mkdtemp(own_directory))
		die("%s: %s", own_directory, strerror(errno));
	atexit(remove_own_directory);
	if (setenv(LEDGER_DIRECTORY, own_directory, 1))
		die("out of memory");
}

int measure_regions(struct job *job)
{
	static struct ledgers all;
	struct workload *workload = &job->workload;
	const char *directory, *metrics;

	if ((job->spec || job->metric_spec) &&
	    (setenv(LEDGER_EVENTS, job->spec ?: "", 1) ||
	     setenv(LEDGER_METRICS, job->metric_spec ?: "", 1)))
		die("out of memory");
	metrics = getenv(LEDGER_METRICS);
	if (metrics && *metrics)
		must_parse(pctr_metrics_parse(&all.metrics, &all.events,
					      metrics, NULL));
	if (workload->command) {
		ask_for_regions();
		workload_start(workload);
		while (workload_wait(workload, NULL, 0, 0))
			;
	}
	directory = getenv(LEDGER_DIRECTORY);
	if (!directory || !*directory)
		die_usage("--regions needs a command, or $" LEDGER_DIRECTORY
			  " from an earlier run");
	read_ledgers(&all, directory);
	print_regions(job, &all);
	return workload->status;
}
