// SPDX-License-Identifier: MIT
/* The module's sets on a workload, read as the rows of a table. */
#include <errno.h>

#include "stat.h"

void sets_close(struct sets *sets)
{
	while (sets->count)
		pctr_close(sets->set[--sets->count]);
	free(sets->set);
	free(sets->row_of_part);
	*sets = (struct sets){ 0 };
}

/* A thread that has ended since it was listed has nothing more to count. */
static bool has_ended(const struct job *job, int err)
{
	return err == -ESRCH && !job->workload.threads;
}

/* The threads after @index join its set, if that can keep them apart. */
static int attach_threads(struct sets *sets, const struct job *job,
			  unsigned int index)
{
	uint64_t values[PCTR_MAX_EVENTS];

	if (pctr_part_totals(sets->set[index], 1, values))
		return 0;
	sets->count = index + 1;
	sets->row_of_part = allocate(job->rows, sizeof(*sets->row_of_part));
	sets->row_of_part[sets->parts++] = index + 1;
	while (++index < job->part_count) {
		int err = pctr_attach(sets->set[sets->count - 1],
				      job->parts[index].id);

		if (!err)
			sets->row_of_part[sets->parts++] = index + 1;
		else if (!has_ended(job, err))
			return err;
	}
	return 0;
}

static int open_thread(struct sets *sets, const struct job *job,
		       struct pctr_target target, unsigned int index)
{
	int err;

	target.pid = job->parts[index].id;
	target.flags &= ~PCTR_OPEN_THREADS;
	err = pctr_open_on(&sets->set[index], job->events, &target);
	if (err)
		return has_ended(job, err) ? 0 : err;
	return attach_threads(sets, job, index);
}

/* The columns of set @index. */
static uint64_t mask_of(const struct sets *sets, const struct job *job,
			unsigned int index)
{
	const struct cgroups *cgroups = &job->workload.cgroups;

	return sets->mask & ~(cgroups->count ? cgroups->list[index].lacks : 0);
}

/* A set adds ":u" to the events that the caller may count only in user mode. */
static void take_names(const struct sets *sets, struct job *job)
{
	unsigned int first = 0, next = 0;

	while (first < sets->count && !sets->set[first])
		first++;
	if (first == sets->count)
		return;
	for_each_column(i, mask_of(sets, job, first)) {
		const char *name = pctr_name(sets->set[first], next++);

		if (!(job->every_mode & BIT(i)))
			stpncpy(job->columns[i].name, name,
				sizeof(job->columns[i].name) - 1);
	}
	if (sets->mask & job->from[HARDWARE])
		job->driver = pctr_driver(sets->set[first]);
}

static int open_one(struct sets *sets, const struct job *job,
		    unsigned int index)
{
	const struct workload *workload = &job->workload;
	struct pctr_target target = workload_target(workload);
	struct pctr_set **set = &sets->set[index];

	target.only = mask_of(sets, job, index);
	if (job->breakdown == PER_THREAD)
		return open_thread(sets, job, target, index);
	if (!workload->cgroups.count)
		return workload_open(workload, set, job->events, &target);
	target = cgroup_target(&workload->cgroups.list[index], target);
	return target.only ? pctr_open_on(set, job->events, &target) : 0;
}

int sets_open(struct sets *sets, struct job *job, uint64_t mask)
{
	int err = 0;

	if (!mask)
		return 0;
	sets->mask = mask;
	sets->count = job->breakdown == PER_THREAD ? job->rows - 1 :
		      job->workload.cgroups.count  ?:
						     1;
	sets->set = allocate(sets->count, sizeof(struct pctr_set *));
	for (unsigned int i = 0; i < sets->count && !err; i++)
		err = open_one(sets, job, i);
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

static int read_parts(const struct sets *sets, const struct job *job,
		      uint64_t *totals)
{
	struct pctr_set *set = sets->set[sets->count - 1];
	uint64_t *values =
		allocate(sets->parts, pctr_count(set) * sizeof(*values));
	const uint64_t *value = values;
	int err = pctr_part_totals(set, sets->parts, values);

	for (unsigned int part = 0; part < sets->parts && !err; part++)
		for_each_column(column, sets->mask)
			totals[cell(job, sets->row_of_part[part], column)] +=
				*value++;
	free(values);
	return err;
}

int sets_read(const struct sets *sets, const struct job *job, uint64_t *totals)
{
	bool by_cpu = job->breakdown >= PER_CPU;
	uint64_t values[PCTR_MAX_EVENTS];

	for (unsigned int i = 0; i < sets->count; i++) {
		if (sets->parts && i == sets->count - 1)
			return read_parts(sets, job, totals);
		for (unsigned int cpu = 0;
		     sets->set[i] && cpu < (by_cpu ? job->cpu_count : 1);
		     cpu++) {
			unsigned int row = by_cpu ? row_of(job, i, cpu) :
					   job->breakdown ? i + 1 :
							    0;
			const uint64_t *value = values;
			int err = by_cpu ? pctr_cpu_totals(sets->set[i],
							   job->cpus[cpu],
							   values) :
					   pctr_totals(sets->set[i], values);

			if (err)
				return err;
			for_each_column(column, mask_of(sets, job, i))
				totals[cell(job, row, column)] += *value++;
		}
	}
	return 0;
}
