// SPDX-License-Identifier: MIT
/* Events that perf counts: tracepoints, other PMUs, and software events on CPUs. */
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stat.h"

struct perf_counter {
	int fd, cpu; /* the CPU on which it runs all the time, or -1 */
	unsigned int row, column;
};

struct perf_counters {
	struct perf_counter *counter;
	size_t count, room;
};

/* One of a column's events, on its way to being opened. */
struct opening {
	struct perf_counters *all;
	struct job *job;
	unsigned int column;
	struct perf_event_attr attr;
	bool on_cgroup; /* the pid is a cgroup's descriptor */
};

static int open_one(struct opening *opening, pid_t pid, int cpu,
		    unsigned int row)
{
	struct perf_counters *all = opening->all;
	int fd = (int)syscall(
		SYS_perf_event_open, &opening->attr, pid, cpu, -1,
		PERF_FLAG_FD_CLOEXEC |
			(opening->on_cgroup ? PERF_FLAG_PID_CGROUP : 0));

	if (fd < 0)
		return pid > 0 && errno == ESRCH &&
				       !opening->job->workload.threads ?
			       0 :
			       errno;
	if (all->count == all->room) {
		all->room = 2 * all->room + 8;
		all->counter = reallocarray(all->counter, all->room,
					    sizeof(*all->counter));
	}
	if (!all->counter)
		die("out of memory");
	all->counter[all->count++] =
		(struct perf_counter){ fd, opening->on_cgroup ? -1 : cpu, row,
				       opening->column };
	if (row)
		opening->job->parts[row - 1].lacks &= ~BIT(opening->column);
	return 0;
}

static bool share(unsigned int a, unsigned int b, const char *level)
{
	return a == b || topology(a, level) == topology(b, level);
}

/*
 * A PMU outside the cores names one CPU for each core or package that it
 * counts. Returns which of the job's CPUs lies in that of @named[@which], or -1.
 */
static int find_covered_cpu(const struct job *job, const uint16_t *named,
			    int count, int which)
{
	bool whole_package = true;

	for (unsigned int i = 0; i < job->cpu_count; i++)
		if (job->cpus[i] == named[which])
			return (int)i;
	for (int i = 0; i < count && whole_package; i++)
		whole_package = i == which || !share(named[i], named[which],
						     "physical_package_id");
	for (unsigned int i = 0; i < job->cpu_count; i++)
		if (share(job->cpus[i], named[which], "physical_package_id") &&
		    (whole_package ||
		     share(job->cpus[i], named[which], "core_id")))
			return (int)i;
	return -1;
}

/* Such an event knows no tasks, so beside a command it counts the whole machine. */
static int open_on_named_cpus(struct opening *opening, const char *list)
{
	static uint16_t named[PCTR_MAX_CPUS];
	const struct job *job = opening->job;
	int count = must(pctr_cpus(list, named)), err = 0, opened = 0;
	struct column *column = &opening->job->columns[opening->column];

	if (job->breakdown == PER_THREAD || job->workload.cgroups.count)
		die_usage(
			"%s is not counted for threads or cgroups, but only for the whole machine",
			column->name);
	column->whole_machine = !job->workload.on_cpus;
	for (int i = 0; i < count && !err; i++) {
		int covered = job->workload.on_cpus ?
				      find_covered_cpu(job, named, count, i) :
				      0;

		if (covered < 0)
			continue;
		err = open_one(
			opening, -1, named[i],
			job->workload.on_cpus ? job->row_of_cpu[covered] : 0);
		opened++;
	}
	return opened ? err : ENODEV;
}

static int open_on_cgroups(struct opening *opening, unsigned int cpu)
{
	const struct job *job = opening->job;
	const struct cgroups *cgroups = &job->workload.cgroups;
	struct opening witness = *opening;
	int err = 0;

	for (unsigned int i = 0; i < cgroups->count && !err; i++) {
		opening->on_cgroup = cgroups->list[i].fd >= 0;
		if (!(cgroups->list[i].lacks & BIT(opening->column)))
			err = open_one(opening, cgroups->list[i].fd,
				       job->cpus[cpu], row_of(job, i, cpu));
	}
	/* This one counts nothing, but shows if the CPU goes offline. */
	witness.on_cgroup = false;
	witness.attr.type = PERF_TYPE_SOFTWARE;
	witness.attr.config = PERF_COUNT_SW_DUMMY;
	return err ?: open_one(&witness, -1, job->cpus[cpu], 0);
}

static int open_on_workload(struct opening *opening)
{
	const struct job *job = opening->job;
	int err = 0;

	for (unsigned int i = 0; i < job->cpu_count && !err; i++)
		err = job->workload.cgroups.count ?
			      open_on_cgroups(opening, i) :
			      open_one(opening, -1, job->cpus[i],
				       job->row_of_cpu[i]);
	if (job->workload.on_cpus)
		return err;
	opening->attr.inherit = 1;
	for (unsigned int i = 0; i < job->part_count && !err; i++)
		err = open_one(opening, job->parts[i].id, -1,
			       job->breakdown ? i + 1 : 0);
	if (job->workload.pid_count)
		return err;
	opening->attr.disabled = opening->attr.enable_on_exec = 1;
	return open_one(opening, 0, -1, 0);
}

static struct perf_event_attr attr_of(const struct pctr_perf_event *event,
				      uint32_t modifiers)
{
	return (struct perf_event_attr){
		.type = event->type,
		.size = sizeof(struct perf_event_attr),
		.config = event->config[0],
		.config1 = event->config[1],
		.config2 = event->config[2],
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_user = (modifiers & (PCTR_USR | PCTR_OS)) == PCTR_OS,
		.exclude_kernel = (modifiers & (PCTR_USR | PCTR_OS)) ==
				  PCTR_USR,
		.exclude_host = (modifiers & (PCTR_GUEST | PCTR_HOST)) ==
				PCTR_GUEST,
		.exclude_guest = (modifiers & (PCTR_GUEST | PCTR_HOST)) ==
				 PCTR_HOST,
	};
}

/* Returns 0 or an errno. */
static int open_column(struct perf_counters *all, struct job *job,
		       unsigned int column)
{
	const struct pctr_source *source =
		pctr_events_source(job->events, column);
	const struct pctr_event *software =
		pctr_events_get(job->events, column);
	const struct pctr_perf_event *events =
		software ? &(struct pctr_perf_event){ PERF_TYPE_SOFTWARE,
						      { software->code } } :
			   source->perf;
	uint32_t modifiers = job->every_mode & BIT(column) ? 0 :
							     source->modifiers;
	int err = 0;

	for (unsigned int row = 1; row < job->rows; row++)
		job->parts[row - 1].lacks |= job->cpu_count ? BIT(column) : 0;
	for (unsigned int i = 0;
	     i < (software ? 1 : source->perf_count) && !err; i++) {
		struct opening opening = { all, job, column,
					   attr_of(&events[i], modifiers) };

		/* No PMU of x86 has a field there. */
		if (events[i].config[3])
			return EOPNOTSUPP;
		err = events[i].cpus ?
			      open_on_named_cpus(&opening, events[i].cpus) :
			      open_on_workload(&opening);
	}
	return err;
}

static void give_up_on(struct job *job, unsigned int column, const char *why)
{
	char reason[320];

	snprintf(reason, sizeof(reason), "%s%s%s",
		 job->usual & BIT(column) ? "" : job->columns[column].name,
		 job->usual & BIT(column) ? "" : ": ", why);
	give_up(job, BIT(column), reason);
}

struct perf_counters *perf_open(struct job *job, uint64_t mask)
{
	struct perf_counters *all = allocate(1, sizeof(*all));
	char why[96];

	for_each_column(i, mask) {
		int err = open_column(all, job, i);

		if (!err)
			continue;
		snprintf(why, sizeof(why), "perf cannot count it here: %s",
			 strerror(err));
		give_up_on(job, i,
			   err == EACCES || err == EPERM ?
				   "only root may count it" :
				   why);
	}
	return all;
}

struct perf_value {
	uint64_t count, enabled, running;
};

static bool read_value(int fd, struct perf_value *value)
{
	return read(fd, value, sizeof(*value)) == sizeof(*value);
}

void perf_read(const struct perf_counters *all, struct job *job,
	       uint64_t *totals)
{
	for (size_t i = 0; i < all->count; i++) {
		const struct perf_counter *counter = &all->counter[i];
		struct perf_value value, again;

		if (job->columns[counter->column].missing)
			continue;
		if (!read_value(counter->fd, &value) ||
		    value.running < value.enabled)
			give_up_on(
				job, counter->column,
				"its PMU ran short of counters, and left it out for a while");
		/* When a CPU goes offline its events stop for good, and their time too. */
		else if (counter->cpu >= 0 && read_value(counter->fd, &again) &&
			 again.enabled == value.enabled)
			give_up_on(job, counter->column, "a CPU went offline");
		else
			totals[cell(job, counter->row, counter->column)] +=
				value.count;
	}
}

void perf_close(struct perf_counters *all)
{
	if (!all)
		return;
	while (all->count)
		close(all->counter[--all->count].fd);
	free(all->counter);
	free(all);
}
