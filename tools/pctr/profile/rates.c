// SPDX-License-Identifier: MIT
#include <errno.h>

#include "rates.h"
#include "text.h"

#define LABEL_WIDTH 5
#define WIDEST_LABEL 48

struct rate_row {
	const char *label;
	int cpu; /* or -1 for a set's sum */
	uint64_t cgroup; /* its id, if the row has a set of its own */
	struct pctr_set *set;
	const char *error;
	uint64_t totals[PCTR_MAX_EVENTS], growth[PCTR_MAX_EVENTS];
};

static void free_row(gpointer pointer)
{
	struct rate_row *row = pointer;

	if (row->cgroup)
		pctr_close(row->set);
	g_free(row);
}

static void add_row(struct rates *rates, struct rate_row row)
{
	g_ptr_array_add(rates->rows, g_memdup2(&row, sizeof(row)));
}

static void add_cgroup(struct rates *rates, const struct workload *workload,
		       const struct cgroup *cgroup)
{
	struct pctr_target target =
		cgroup_target(cgroup, workload_target(workload));
	struct rate_row row = { printable(cgroup->name), -1, cgroup->id };
	int err = pctr_open_on(&row.set, rates->events, &target) ?:
			  pctr_start(row.set);

	row.error = err ? printable(pctr_error()) : NULL;
	/* It may have just been removed. */
	if (err != -ENOENT)
		add_row(rates, row);
}

/* Gives a row to each new cgroup, and drops those of cgroups that have gone. */
static void follow_cgroups(struct rates *rates, const struct workload *workload)
{
	g_autoptr(GHashTable)
		unknown = g_hash_table_new(g_int64_hash, g_int64_equal);
	struct cgroups found = { 0 };

	for (unsigned int i = 0; i < MAX(workload->cgroups.count, 1); i++)
		cgroups_add_tree(&found,
				 workload->cgroups.count ?
					 workload->cgroups.list[i].name :
					 "/",
				 rates->depth);
	for (unsigned int i = 0; i < found.count; i++)
		g_hash_table_add(unknown, &found.list[i].id);
	for (unsigned int i = rates->rows->len; i--;) {
		const struct rate_row *row = rates->rows->pdata[i];

		if (!row->set || !g_hash_table_remove(unknown, &row->cgroup))
			g_ptr_array_remove_index_fast(rates->rows, i);
	}
	for (unsigned int i = 0; i < found.count; i++)
		if (g_hash_table_contains(unknown, &found.list[i].id))
			add_cgroup(rates, workload, &found.list[i]);
	cgroups_clear(&found);
}

/* Takes as many of the usual events as fit beside the one that samples. */
static void open_what_fits(struct rates *rates, const struct workload *workload)
{
	static const char *const usual[] = {
		"instructions,cycles,branch-misses,cache-misses",
		"instructions,cycles,branch-misses", "instructions,cycles",
		"instructions"
	};
	struct pctr_target target = workload_target(workload);

	for (size_t i = 0; i < ARRAY_SIZE(usual) && !rates->set; i++) {
		g_clear_pointer(&rates->events, pctr_events_free);
		if (!pctr_events_parse(&rates->events, usual[i], NULL) &&
		    !workload_open(workload, &rates->set, rates->events,
				   &target) &&
		    pctr_start(rates->set))
			g_clear_pointer(&rates->set, pctr_close);
	}
	rates->why_not = g_strdup(pctr_error());
}

void rates_open(struct rates *rates, const struct workload *workload)
{
	static uint16_t cpus[PCTR_MAX_CPUS];
	char label[8];

	open_what_fits(rates, workload);
	rates->rows = g_ptr_array_new_with_free_func(free_row);
	if (!rates->set)
		return;
	if (rates->depth)
		return follow_cgroups(rates, workload);
	if (!workload->on_cpus)
		return add_row(rates, (struct rate_row){ "all", -1,
							 .set = rates->set });
	for (int i = 0, count = must(pctr_cpus(workload->cpus, cpus));
	     i < count; i++) {
		snprintf(label, sizeof(label), "%u", cpus[i]);
		add_row(rates, (struct rate_row){ printable(label), cpus[i],
						  .set = rates->set });
	}
}

static void read_row(struct rate_row *row)
{
	uint64_t totals[PCTR_MAX_EVENTS] = { 0 };

	if (!row->set)
		return;
	if (row->cpu < 0 ? pctr_totals(row->set, totals) :
			   pctr_cpu_totals(row->set, row->cpu, totals))
		row->error = printable(pctr_error());
	for (unsigned int i = 0; i < PCTR_MAX_EVENTS && !row->error; i++) {
		row->growth[i] = totals[i] - row->totals[i];
		row->totals[i] = totals[i];
	}
}

static char *line_of(const struct rate_row *row, long width, double seconds)
{
	GString *line = g_string_new("");

	append_cell(line, row->label, width);
	if (row->error)
		return g_string_free(
			g_string_append(g_string_append_c(line, ' '),
					row->error),
			false);
	for (unsigned int i = 0; i < pctr_count(row->set); i++)
		g_string_append_printf(
			line, " %16s",
			grouped((uint64_t)((double)row->growth[i] / seconds)));
	if (row->growth[1])
		g_string_append_printf(line, " %5.2f",
				       (double)row->growth[0] /
					       (double)row->growth[1]);
	return g_string_free(line, false);
}

static char *heading_of(const struct rates *rates, long width)
{
	GString *line = g_string_new("");

	append_cell(line, rates->depth ? "CGROUP" : "CPU", width);
	for (unsigned int i = 0; i < pctr_count(rates->set); i++)
		g_string_append_printf(line, " %14s/s",
				       pctr_name(rates->set, i));
	g_string_append(line, pctr_count(rates->set) > 1 ? "   IPC" : "");
	return g_string_free(line, false);
}

/* By cycles if there are any, or else by instructions. */
static int busiest_first(gconstpointer left, gconstpointer right)
{
	const struct rate_row *a = *(struct rate_row *const *)left,
			      *b = *(struct rate_row *const *)right;

	for (int i = 1; i >= 0; i--)
		if (a->growth[i] != b->growth[i])
			return a->growth[i] < b->growth[i] ? 1 : -1;
	return strcmp(a->label, b->label);
}

void rates_show(struct rates *rates, const struct workload *workload,
		GPtrArray *lines, double seconds, int room)
{
	struct rate_row **rows = (struct rate_row **)rates->rows->pdata;
	int count = (int)rates->rows->len, shown = MIN(count, room);
	long width = LABEL_WIDTH + !!rates->depth;

	if (!rates->set)
		return g_ptr_array_add(lines, g_strdup_printf("No rates: %s",
							      rates->why_not));
	for (int i = 0; i < count; i++)
		read_row(rows[i]);
	if (rates->depth)
		g_ptr_array_sort(rates->rows, busiest_first);
	for (int i = 0; i < shown; i++)
		width = CLAMP(width_of(rows[i]->label), width, WIDEST_LABEL);

	g_ptr_array_add(lines, heading_of(rates, width));
	for (int i = 0; i < shown; i++)
		g_ptr_array_add(lines, line_of(rows[i], width, seconds));
	if (count > shown)
		g_ptr_array_add(lines,
				g_strdup_printf("and %d more %s chooses",
						count - shown,
						rates->depth ? "cgroups; -G" :
							       "CPUs; -C"));
	if (rates->depth)
		follow_cgroups(rates, workload);
}
