// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "scopes.h"

struct row {
	const struct pctr_state *state;
	const struct description *event;
	bool has_rate;
	double rate; /* a second, since the snapshot before */
};

struct clock {
	unsigned int cpu;
	uint64_t tsc, idle_ns;
};

struct view {
	struct pctr_state *states;
	struct row *rows;
	struct clock *clocks;
	struct scopes scopes;
	int count, cpus;
	uint64_t time;
};

static bool is_exact(const struct pctr_state *state)
{
	return !(state->state & PCTR_STATE_INEXACT);
}

static const char *state_name(const struct pctr_state *state)
{
	if (!is_exact(state))
		return "inexact";
	if (state->state & PCTR_STATE_OFFLINE)
		return "offline";
	if (state->owner)
		return "held";
	return state->state & PCTR_STATE_PAUSED ? "paused" : "running";
}

static int by_place(const void *left, const void *right)
{
	const struct pctr_state *a = left, *b = right;

	return a->cpu != b->cpu ? a->cpu - b->cpu : a->counter - b->counter;
}

static void find_rate(struct row *row, const struct view *before, uint64_t now)
{
	const struct pctr_state *state = row->state, *old = NULL;

	if (before->count)
		old = bsearch(state, before->states, before->count,
			      sizeof(*old), by_place);
	row->has_rate = old && is_exact(old) && is_exact(state) &&
			old->value <= state->value &&
			!memcmp(&old->event, &state->event, sizeof(old->event));
	if (row->has_rate)
		row->rate = (double)(state->value - old->value) * NS_PER_SEC /
			    (double)(now - before->time);
}

static struct view look(const struct view *before)
{
	static uint16_t cpus[PCTR_MAX_CPUS];
	struct view view = { 0 };
	int online = must(pctr_cpus(NULL, cpus));

	view.count = must(pctr_snapshot(&view.states));
	view.time = now_ns();
	view.rows = allocate(view.count, sizeof(*view.rows));
	for (int i = 0; i < view.count; i++) {
		view.rows[i].state = &view.states[i];
		view.rows[i].event = describe_event(&view.states[i].event);
		find_rate(&view.rows[i], before, view.time);
	}

	read_scopes(&view.scopes);

	view.clocks = allocate(online, sizeof(*view.clocks));
	for (int i = 0; i < online; i++) {
		struct clock *clock = &view.clocks[view.cpus];

		clock->cpu = cpus[i];
		clock->idle_ns = strtoull(
			first_line(SYSFS "cpu%u/idle_ns", cpus[i]), NULL, 10);
		clock->tsc = strtoull(first_line(SYSFS "cpu%u/tsc", cpus[i]),
				      NULL, 10);
		view.cpus += clock->tsc != 0;
	}
	return view;
}

static void forget(struct view *view)
{
	free(view->states);
	free(view->rows);
	free(view->clocks);
	free(view->scopes.shares);
}

static void print_table(FILE *out, const struct view *view)
{
	if (view->count)
		fprintf(out, "%-4s %-8s %-8s %22s  %s\n", "CPU", "COUNTER",
			"STATE", "VALUE", "EVENT");
	else
		fputs("No counter is on. \"pctr set instructions\" starts one.\n",
		      out);
	for (const struct row *row = view->rows; row < view->rows + view->count;
	     row++) {
		const struct pctr_state *state = row->state;

		fprintf(out, "%-4u %-8s %-8s %22s  %s (%s)", state->cpu,
			counter_name(state->counter), state_name(state),
			is_exact(state) ? grouped(state->value) : "-",
			row->event->name, row->event->config);
		if (row->has_rate)
			fprintf(out, "  %s/s", grouped((uint64_t)row->rate));
		fputc('\n', out);
	}

	print_scopes_table(out, &view->scopes);

	fprintf(out, "\n%-4s %26s %16s\n", "CPU", "TSC", "IDLE SECONDS");
	for (const struct clock *clock = view->clocks;
	     clock < view->clocks + view->cpus; clock++)
		fprintf(out, "%-4u %26s %16.3f\n", clock->cpu,
			grouped(clock->tsc),
			(double)clock->idle_ns / NS_PER_SEC);
}

static void print_as_json(FILE *out, const struct view *view)
{
	json_t *counters = json_array(), *cpus = json_array();

	for (const struct row *row = view->rows; row < view->rows + view->count;
	     row++) {
		const struct pctr_state *state = row->state;

		json_array_append_new(
			counters,
			json_pack("{si ss ss ss ss so so* so*}", "cpu",
				  state->cpu, "counter",
				  counter_name(state->counter), "state",
				  state_name(state), "event", row->event->name,
				  "config", row->event->config, "value",
				  is_exact(state) ? json_count(state->value) :
						    json_null(),
				  "owner",
				  state->owner ? json_integer(state->owner) :
						 NULL,
				  "rate",
				  row->has_rate ? json_real(row->rate) : NULL));
	}
	for (const struct clock *clock = view->clocks;
	     clock < view->clocks + view->cpus; clock++)
		json_array_append_new(
			cpus, json_pack("{si so so}", "cpu", clock->cpu, "tsc",
					json_count(clock->tsc), "idle_ns",
					json_count(clock->idle_ns)));
	print_json(out,
		   json_pack("{so so so}", "counters", counters, "cpus", cpus,
			     "scopes", scopes_as_json(&view->scopes)));
}

/* Every label comes from pctr's or libpfm's tables, so none needs escaping. */
static void print_metric(FILE *out, const char *metric, const struct row *row,
			 uint64_t value)
{
	fprintf(out,
		"%s{cpu=\"%u\",counter=\"%s\",event=\"%s\",config=\"%s\"} %" PRIu64
		"\n",
		metric, row->state->cpu, counter_name(row->state->counter),
		row->event->name, row->event->config, value);
}

static void print_for_prometheus(FILE *out, const struct view *view)
{
	const struct row *end = view->rows + view->count;

	/* A process's own counters come and go, and are its own business. */
	fputs("# HELP pctr_events_total Events since the counter was started.\n"
	      "# TYPE pctr_events_total counter\n",
	      out);
	for (const struct row *row = view->rows; row < end; row++)
		if (!row->state->owner && is_exact(row->state))
			print_metric(out, "pctr_events_total", row,
				     row->state->value);
	fputs("# HELP pctr_inexact 1 if the counter has lost events, and has no total.\n"
	      "# TYPE pctr_inexact gauge\n",
	      out);
	for (const struct row *row = view->rows; row < end; row++)
		if (!row->state->owner)
			print_metric(out, "pctr_inexact", row,
				     !is_exact(row->state));
	print_scopes_for_prometheus(out, &view->scopes);
}

/* Whoever reads the file sees the old text or the new, never a part. */
static void replace_file(const char *path, const struct view *view,
			 void (*print)(FILE *, const struct view *))
{
	char *temporary = allocate(strlen(path) + 8, 1);
	mode_t mask = umask(0);
	FILE *out;
	int fd;

	umask(mask);
	sprintf(temporary, "%s.XXXXXX", path);
	fd = mkstemp(temporary);
	out = fd < 0 ? NULL : fdopen(fd, "w");
	if (!out)
		die("%s: %s", path, strerror(errno));
	print(out, view);
	if (fchmod(fd, 0666 & ~mask) || fflush(out) || ferror(out) ||
	    fclose(out) || rename(temporary, path)) {
		int error = errno;

		unlink(temporary);
		die("%s: %s", path, strerror(error));
	}
	free(temporary);
}

static int show(int argc, char **argv)
{
	static const struct option names[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "prometheus", no_argument, NULL, 'P' },
		{ "output", required_argument, NULL, 'o' },
		{ NULL }
	};
	void (*print)(FILE *, const struct view *) = print_table;
	struct view before = { 0 };
	const char *path = NULL;
	uint64_t interval_ms = 0;
	struct stat info;
	int option;

	while ((option = next_option(argc, argv, "I:o:", names)) != -1) {
		if (option == 'I')
			interval_ms = number_option("-I", optarg, 1, 86400000);
		else if (option == 'o')
			path = optarg;
		else
			print = option == 'j' ? print_as_json :
						print_for_prometheus;
	}
	no_more_operands(argc, argv);
	if (path && !lstat(path, &info) && !S_ISREG(info.st_mode))
		die("%s is not a regular file, and -o would replace it", path);

	for (;;) {
		struct view view = look(&before);

		if (path)
			replace_file(path, &view, print);
		else
			print(stdout, &view);
		forget(&before);
		before = view;
		if (!interval_ms || fflush(stdout))
			break;
		nanosleep(&(struct timespec){ (time_t)(interval_ms / 1000),
					      (long)(interval_ms % 1000 *
						     NS_PER_MS) },
			  NULL);
		if (print == print_table && !path)
			putchar('\n');
	}
	forget(&before);
	return 0;
}

const struct command show_command = {
	"show", show,
	" [--json | --prometheus] [-I MS] [-o FILE]\n"
	"Shows every counter that is on, every scope, and each CPU's TSC and idle time.\n"
	"  -I MS     again every MS milliseconds, with rates\n"
	"  -o FILE   replace FILE, atomically\n"
};
