// SPDX-License-Identifier: MIT
/* The rows of a breakdown: threads, CPUs, cores or sockets, and cgroups. */
#include <fcntl.h>
#include <unistd.h>

#include "stat.h"

void give_up(struct job *job, uint64_t columns, const char *reason)
{
	if (columns & ~job->usual)
		die("%s", reason);
	for_each_column(i, columns)
		job->columns[i].missing = strdup(reason);
	for (enum source source = 0; source < SOURCES; source++)
		job->from[source] &= ~columns;
	if (!all_columns(job))
		die("%s", reason);
}

static int by_id(const void *a, const void *b)
{
	return ((const struct part *)a)->id - ((const struct part *)b)->id;
}

static struct part *part_with(const struct part *parts, unsigned int count,
			      int id)
{
	return count ? bsearch(&(struct part){ .id = id }, parts, count,
			       sizeof(*parts), by_id) :
		       NULL;
}

static struct part *add_part(struct job *job, int id)
{
	unsigned int index = job->part_count++;

	if (!(index & (index + 1)))
		job->parts = reallocarray(job->parts, 2 * index + 1,
					  sizeof(*job->parts));
	if (!job->parts)
		die("out of memory");
	job->parts[index] = (struct part){ .id = id };
	return &job->parts[index];
}

DIR *open_threads(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return opendir(path);
}

pid_t next_thread(DIR *threads)
{
	for (struct dirent *entry; (entry = readdir(threads));)
		if (entry->d_name[0] != '.')
			return (pid_t)strtol(entry->d_name, NULL, 10);
	return 0;
}

/* @threads is the directory that listed it, where its name is quickest to find. */
static void add_thread(struct job *job, int threads, pid_t thread)
{
	struct part *part = add_part(job, thread);
	char path[32], name[21] = "";
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "%s%d/comm",
		 threads == AT_FDCWD ? "/proc/" : "", thread);
	fd = openat(threads, path, O_RDONLY | O_CLOEXEC);
	length = read(fd, name, sizeof(name) - 1);
	close(fd);
	snprintf(part->label, sizeof(part->label), "%.*s-%d",
		 length > 0 ? (int)strcspn(name, "\n") : 0, name, thread);
	defuse(part->label);
}

static void find_threads(struct job *job)
{
	const struct workload *workload = &job->workload;

	for (unsigned int i = 0; i < workload->pid_count; i++) {
		DIR *threads;

		if (workload->threads) {
			add_thread(job, AT_FDCWD, workload->pids[i]);
			continue;
		}
		threads = open_threads(workload->pids[i]);
		if (!threads)
			die("there is no process %d", workload->pids[i]);
		for (pid_t thread; (thread = next_thread(threads));)
			add_thread(job, dirfd(threads), thread);
		closedir(threads);
	}
	if (job->part_count)
		qsort(job->parts, job->part_count, sizeof(*job->parts), by_id);
}

bool has_new_threads(const struct job *job)
{
	const struct workload *workload = &job->workload;
	bool found = false;

	if (workload->threads || !job->part_count)
		return false;
	for (unsigned int i = 0; i < workload->pid_count; i++) {
		DIR *threads = open_threads(workload->pids[i]);

		if (!threads)
			continue;
		for (pid_t thread; (thread = next_thread(threads));)
			found |=
				!part_with(job->parts, job->part_count, thread);
		closedir(threads);
	}
	return found;
}

int topology(unsigned int cpu, const char *file)
{
	const char *line = first_line(
		"/sys/devices/system/cpu/cpu%u/topology/%s", cpu, file);

	if (!*line)
		die("cpu%u is offline", cpu);
	return (int)strtol(line, NULL, 10);
}

/* The labels are perf's. */
static struct part part_of_cpu(enum breakdown breakdown, unsigned int cpu)
{
	struct part part = { .id = (int)cpu };
	int socket, die, core;

	if (breakdown == PER_CGROUP)
		return part;
	if (breakdown == PER_CPU) {
		snprintf(part.label, sizeof(part.label), "CPU%u", cpu);
		return part;
	}
	socket = topology(cpu, "physical_package_id");
	if (breakdown == PER_SOCKET) {
		snprintf(part.label, sizeof(part.label), "S%d", socket);
		return part;
	}
	die = topology(cpu, "die_id");
	core = topology(cpu, "core_id");
	snprintf(part.label, sizeof(part.label), "S%d-D%d-C%d", socket,
		 die < 0 ? 0 : die, core);
	return part;
}

static void find_cpus(struct job *job)
{
	job->cpus = allocate(PCTR_MAX_CPUS, sizeof(*job->cpus));
	job->cpu_count = must(pctr_cpus(job->workload.cpus, job->cpus));
	job->row_of_cpu = allocate(job->cpu_count, sizeof(*job->row_of_cpu));

	for (unsigned int i = 0; i < job->cpu_count && job->breakdown; i++) {
		struct part part = part_of_cpu(job->breakdown, job->cpus[i]);
		unsigned int row = 1;

		while (row <= job->part_count &&
		       strcmp(job->parts[row - 1].label, part.label) != 0)
			row++;
		if (row > job->part_count)
			*add_part(job, part.id) = part;
		job->parts[row - 1].cpus++;
		job->row_of_cpu[i] = row;
	}
}

/* The parts so far are those of the first cgroup. */
static void repeat_for_cgroups(struct job *job)
{
	const struct cgroups *cgroups = &job->workload.cgroups;

	job->rows_per_cgroup = job->part_count;
	for (unsigned int i = 0; i < cgroups->count * job->rows_per_cgroup;
	     i++) {
		struct part part = job->parts[i % job->rows_per_cgroup];

		part.cgroup = &cgroups->list[i / job->rows_per_cgroup];
		part.lacks = part.cgroup->lacks;
		if ((int)strlen(part.cgroup->name) > job->cgroup_width)
			job->cgroup_width = (int)strlen(part.cgroup->name);
		*(i < job->rows_per_cgroup ? &job->parts[i] :
					     add_part(job, 0)) = part;
	}
}

int new_cpu(const struct job *job)
{
	static uint16_t online[PCTR_MAX_CPUS];
	unsigned int known = 0;
	int count;

	if (!job->workload.on_cpus || job->workload.cpus)
		return -1;
	count = must(pctr_cpus(NULL, online));
	for (int i = 0; i < count; i++) {
		while (known < job->cpu_count && job->cpus[known] < online[i])
			known++;
		if (known == job->cpu_count || job->cpus[known] != online[i])
			return online[i];
	}
	return -1;
}

void find_parts(struct job *job)
{
	job->part_count = 0;
	if (job->workload.on_cpus)
		find_cpus(job);
	else if (job->breakdown || job->from[PERF])
		find_threads(job);
	repeat_for_cgroups(job);
	job->rows = job->breakdown ? job->part_count + 1 : 1;
}
