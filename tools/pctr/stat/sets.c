// SPDX-License-Identifier: MIT
/* The module's sets on a workload, read as the rows of a table. */
#include <errno.h>

#include "stat.h"

void sets_close(struct sets *sets)
{
	while (sets->count)
		pctr_close(sets->set[--sets->count]);
	free(sets->set);
	*sets = (struct sets){ 0 };
}

static int open_thread(const struct job *job, struct pctr_set **set,
		       struct pctr_target target, pid_t thread)
{
	int err;

	target.pid = thread;
	target.flags &= ~PCTR_OPEN_THREADS;
	err = pctr_open_on(set, job->events, &target);
	/* One that has ended since it was listed has nothing more to count. */
	return err == -ESRCH && !job->workload.threads ? 0 : err;
}

/* A set adds ":u" to the events that the caller may count only in user mode. */
static void take_names(const struct sets *sets, struct job *job)
{
	unsigned int first = 0, next = 0;

	while (first < sets->count && !sets->set[first])
		first++;
	if (first == sets->count)
		return;
	for_each_column(i, sets->mask) {
		const char *name = pctr_name(sets->set[first], next++);

		if (!(job->every_mode & BIT(i)))
			stpncpy(job->columns[i].name, name,
				sizeof(job->columns[i].name) - 1);
	}
	if (sets->mask & job->from[HARDWARE])
		job->driver = pctr_driver(sets->set[first]);
}

int sets_open(struct sets *sets, struct job *job, uint64_t mask)
{
	struct pctr_target target = workload_target(&job->workload);
	bool per_thread = job->breakdown == PER_THREAD;
	int err = 0;

	if (!mask)
		return 0;
	target.only = sets->mask = mask;
	sets->count = per_thread ? job->rows - 1 : 1;
	sets->set = allocate(sets->count, sizeof(struct pctr_set *));
	if (!per_thread)
		err = workload_open(&job->workload, sets->set, job->events,
				    &target);
	for (unsigned int i = 0; per_thread && i < sets->count && !err; i++)
		err = open_thread(job, &sets->set[i], target, job->parts[i].id);
	if (!err)
		take_names(sets, job);
	return err;
}

int sets_open_on_family(struct sets *sets, struct job *job, uint64_t mask,
			struct family *family)
{
	struct pctr_target target = workload_target(&job->workload);

	target.only = mask;
	*sets = (struct sets){ mask, allocate(1, sizeof(struct pctr_set *)),
			       1 };
	return family_open(family, sets->set, job->events, target);
}

int sets_run(const struct sets *sets, bool running)
{
	int err = 0;

	for (unsigned int i = 0; i < sets->count && !err; i++)
		if (sets->set[i])
			err = running ? pctr_start(sets->set[i]) :
					pctr_stop(sets->set[i]);
	return err;
}

static void add_values(uint64_t *row, uint64_t mask, const uint64_t *values)
{
	for_each_column(i, mask)
		row[i] += *values++;
}

int sets_read(const struct sets *sets, const struct job *job, uint64_t *totals)
{
	bool by_cpu = job->breakdown >= PER_CPU && sets->count;
	uint64_t values[PCTR_MAX_EVENTS];

	for (unsigned int i = 0; i < (by_cpu ? job->cpu_count : sets->count);
	     i++) {
		unsigned int row = by_cpu	  ? job->row_of_cpu[i] :
				   job->breakdown ? i + 1 :
						    0;
		int err;

		if (!by_cpu && !sets->set[i])
			continue;
		err = by_cpu ? pctr_cpu_totals(sets->set[0], job->cpus[i],
					       values) :
			       pctr_totals(sets->set[i], values);
		if (err)
			return err;
		add_values(totals + cell(job, row, 0), sets->mask, values);
	}
	return 0;
}
