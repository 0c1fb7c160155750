// SPDX-License-Identifier: MIT
/* The events that nothing has to count: times that the kernel keeps anyway. */
#include <fcntl.h>
#include <unistd.h>
#include <x86intrin.h>

#include "stat.h"

uint64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_SEC + time.tv_usec * 1000ULL;
}

static uint64_t ticks_ns(uint64_t ticks)
{
	return ticks * (NS_PER_SEC / sysconf(_SC_CLK_TCK));
}

/* A process's time includes its threads that ended, and children it waited for. */
static uint64_t task_time(pid_t pid, bool thread, bool user)
{
	const char *line =
		thread ? first_line("/proc/%d/task/%d/stat", pid, pid) :
			 first_line("/proc/%d/stat", pid);
	const char *name_end = strrchr(line, ')');
	uint64_t own[2], children[2];

	if (!name_end ||
	    sscanf(name_end,
		   ") %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNu64
		   " %" SCNu64 " %" SCNu64 " %" SCNu64,
		   &own[0], &own[1], &children[0], &children[1]) != 4)
		die("%d has ended, and its user and system times are gone; task-clock outlasts it",
		    pid);
	return ticks_ns(own[!user] + (thread ? 0 : children[!user]));
}

static uint64_t cpu_time(const struct job *job, unsigned int row, bool user)
{
	FILE *file = fopen("/proc/stat", "re");
	uint64_t sum = 0, normal, nice, system;
	unsigned int cpu, next = 0;
	char line[256];

	/* The first line is the sum of all. */
	if (!file || !fgets(line, sizeof(line), file))
		die("cannot read /proc/stat");
	while (next < job->cpu_count && fgets(line, sizeof(line), file) &&
	       sscanf(line, "cpu%u %" SCNu64 " %" SCNu64 " %" SCNu64, &cpu,
		      &normal, &nice, &system) == 4)
		if (cpu == job->cpus[next] && job->row_of_cpu[next++] == row)
			sum += user ? normal + nice : system;
	fclose(file);
	if (next < job->cpu_count)
		die("cpu%u is offline", job->cpus[next]);
	return ticks_ns(sum);
}

static uint64_t cgroup_time(const struct job *job, const struct cgroup *cgroup,
			    bool user)
{
	const char *key = user ? "\nuser_usec " : "\nsystem_usec ", *line;
	int fd = openat(cgroup->fd, "cpu.stat", O_RDONLY | O_CLOEXEC);
	char text[512] = "";

	if (job->workload.cpus || job->breakdown != PER_CGROUP ||
	    cgroup->fd < 0)
		die_usage(
			"user and system times are kept only for a cgroup as a whole");
	line = read(fd, text, sizeof(text) - 1) > 0 ? strstr(text, key) : NULL;
	if (!line)
		die("%s has gone, and so have its user and system times; cpu-clock outlasts it",
		    cgroup->name);
	close(fd);
	return strtoull(line + strlen(key), NULL, 10) * 1000;
}

uint64_t read_clock(const struct job *job, enum source source, unsigned int row)
{
	const struct workload *workload = &job->workload;
	bool user = source == USER_TIME;
	uint64_t sum = 0;

	if (source == TSC)
		return __rdtsc();
	if (source == DURATION)
		return now_ns();
	if (workload->cgroups.count)
		return cgroup_time(job, job->parts[row - 1].cgroup, user);
	if (workload->on_cpus)
		return cpu_time(job, row, user);
	if (row)
		return task_time(job->parts[row - 1].id, true, user);
	for (unsigned int i = 0; i < workload->pid_count; i++)
		sum += task_time(workload->pids[i], workload->threads, user);
	if (workload->pid_count)
		return sum;
	if (workload->child)
		return task_time(workload->child, false, user);
	return timeval_ns(user ? workload->usage.ru_utime :
				 workload->usage.ru_stime);
}
