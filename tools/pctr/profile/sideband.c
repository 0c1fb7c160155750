// SPDX-License-Identifier: MIT
#include <errno.h>
#include <linux/netlink.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sideband.h"

#define PAGE_BYTES 4096
#define BUFFER_BYTES (32 * PAGE_BYTES)
#define LONGEST_RECORD (PATH_MAX + 256)
/* Following threads takes a descriptor for each of them on each CPU. */
#define FEW_DESCRIPTORS 512
#define ONLINE_UEVENT "online@/devices/system/cpu/cpu"

struct buffer {
	struct perf_event_mmap_page *page; /* or NULL */
	int fd; /* of the event that it is mapped from; others may write to it too */
	bool is_present; /* its CPU */
};

static struct buffer *buffer_of(const struct sideband *sideband,
				unsigned int cpu)
{
	return &g_array_index(sideband->buffers, struct buffer, cpu);
}

static int open_event(struct perf_event_attr *attr, pid_t task,
		      unsigned int cpu)
{
	return (int)syscall(SYS_perf_event_open, attr, task, cpu, -1,
			    PERF_FLAG_FD_CLOEXEC);
}

/* @task is -1 for all, or 0 for the command. Returns 0 or an errno. */
static int open_dummy(struct sideband *sideband, pid_t task, unsigned int cpu)
{
	struct buffer *buffer = buffer_of(sideband, cpu);
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = SAMPLE_ID_TYPE,
		.sample_id_all = 1,
		.exclude_kernel = 1,
		.inherit = task != -1,
		.disabled = !task,
		.enable_on_exec = !task,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = BUFFER_BYTES / 4,
	};
	int fd = open_event(&attr, task, cpu);

	/* Before Linux 5.12, a mapping's record cannot have the build ID. */
	if (fd < 0 && errno == EINVAL) {
		attr.build_id = 0;
		fd = open_event(&attr, task, cpu);
	}
	/* The thread has ended, or the CPU is offline. */
	if (fd < 0)
		return errno == ESRCH || errno == ENODEV ? 0 : errno;
	if (buffer->page)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, buffer->fd) ?
			       errno :
			       0;

	buffer->fd = fd;
	buffer->page = mmap(NULL, PAGE_BYTES + BUFFER_BYTES,
			    PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (buffer->page == MAP_FAILED)
		die("cannot map perf's buffer: %s%s", strerror(errno),
		    errno == EPERM ?
			    "; lower --ring-kb, or raise \"ulimit -l\"" :
			    "");
	g_array_append_val(sideband->fds, fd);
	return 0;
}

static void must_follow(int error)
{
	if (error)
		die("cannot follow mappings through perf: %s%s",
		    strerror(error),
		    error == EACCES ?
			    "; it needs root, or kernel.perf_event_paranoid at 2 or less" :
		    error == EMFILE ?
			    "; without CAP_PERFMON each thread takes a file on each CPU, so raise \"ulimit -Hn\"" :
			    "");
}

/* A process may map a file on one CPU and run it on another, so all are needed. */
static int open_dummies(struct sideband *sideband, pid_t task)
{
	int error = 0;

	for (unsigned int cpu = 0; cpu < sideband->buffers->len && !error;
	     cpu++)
		if (buffer_of(sideband, cpu)->is_present)
			error = open_dummy(sideband, task, cpu);
	return error;
}

static GArray *threads_of(const struct workload *workload)
{
	GArray *threads = g_array_new(false, false, sizeof(pid_t));

	for (unsigned int i = 0; i < workload->pid_count; i++) {
		g_autofree char *path =
			g_strdup_printf("/proc/%d/task", workload->pids[i]);
		g_autoptr(GDir) names = g_dir_open(path, 0, NULL);

		for (const char *name;
		     names && (name = g_dir_read_name(names));)
			g_array_append_vals(
				threads,
				&(pid_t){ (pid_t)strtol(name, NULL, 10) }, 1);
	}
	return threads;
}

static uint64_t time_asleep(void)
{
	struct timespec boot;
	uint64_t awake = now_ns();

	clock_gettime(CLOCK_BOOTTIME, &boot);
	return boot.tv_sec * NS_PER_SEC + boot.tv_nsec - awake;
}

/* An event on a CPU dies with it, and one on a task does not. */
static void listen_for_cpus(struct sideband *sideband)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK, .nl_groups = 1 };

	sideband->time_asleep = time_asleep();
	sideband->uevents = socket(AF_NETLINK,
				   SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
				   NETLINK_KOBJECT_UEVENT);
	if (sideband->uevents < 0 ||
	    bind(sideband->uevents, (struct sockaddr *)&kernel, sizeof(kernel)))
		die("cannot listen for CPUs that come online: %s",
		    strerror(errno));
	g_array_append_val(sideband->fds, sideband->uevents);
}

void sideband_open(struct sideband *sideband, const struct workload *workload)
{
	static uint16_t cpus[PCTR_MAX_CPUS];
	unsigned int count = must(
		pctr_cpus(first_line("/sys/devices/system/cpu/present"), cpus));
	g_autoptr(GArray) threads = threads_of(workload);

	sideband->blind_until = 1;
	sideband->fds = g_array_new(false, false, sizeof(int));
	sideband->buffers = g_array_new(false, true, sizeof(struct buffer));
	g_array_set_size(sideband->buffers, cpus[count - 1] + 1);
	for (unsigned int i = 0; i < count; i++)
		buffer_of(sideband, cpus[i])->is_present = true;

	if (workload->on_cpus || threads->len * count > FEW_DESCRIPTORS) {
		int error = open_dummies(sideband, -1);

		must_follow(error == EACCES && !workload->on_cpus ? 0 : error);
		sideband->on_cpus = !error;
	}
	if (sideband->on_cpus)
		listen_for_cpus(sideband);
	else if (!workload->pid_count)
		must_follow(open_dummies(sideband, 0));
	for (unsigned int i = 0; i < threads->len && !sideband->on_cpus; i++)
		must_follow(open_dummies(sideband,
					 g_array_index(threads, pid_t, i)));
}

static void drain_buffer(struct sideband *sideband, struct buffer *buffer)
{
	static uint64_t copy[(UINT16_MAX + 1) / sizeof(uint64_t)];
	struct perf_event_mmap_page *page = buffer->page;
	const char *data = (const char *)page + PAGE_BYTES;
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE),
		 start = page->data_tail;

	for (uint64_t tail = start; tail != head;) {
		size_t at = tail % BUFFER_BYTES;
		size_t size =
			((const struct perf_event_header *)(data + at))->size;
		size_t first = MIN(size, BUFFER_BYTES - at);
		struct sample_id *id =
			(struct sample_id *)((char *)copy + size) - 1;
		const struct comm_record *record = (struct comm_record *)copy;

		memcpy(copy, data + at, first);
		memcpy((char *)copy + first, data, size - first);
		tail += size;
		/* The dummy is not in the file, so its records go to the first event. */
		id->id = 1;
		/* Each kind starts with a pid, which is 0 outside the pid namespace. */
		if (record->header.type != PERF_RECORD_LOST &&
		    (int)record->pid > 0)
			queue_add(&sideband->queue, &record->header, id->time);
	}
	__atomic_store_n(&page->data_tail, head, __ATOMIC_SEQ_CST);
	/* Perf tells of a loss only before the next record, which may never come. */
	if (__atomic_load_n(&page->data_head, __ATOMIC_SEQ_CST) - start >
	    BUFFER_BYTES - LONGEST_RECORD) {
		sideband->overflowed = true;
		sideband->blind_until = now_ns();
	}
}

uint64_t sideband_drain(struct sideband *sideband, record_sink *sink,
			void *context)
{
	/* A later record could be here before an earlier one from another CPU. */
	uint64_t now = now_ns();

	for (unsigned int cpu = 0; cpu < sideband->buffers->len; cpu++)
		if (buffer_of(sideband, cpu)->page)
			drain_buffer(sideband, buffer_of(sideband, cpu));
	queue_flush(&sideband->queue, now, sink, context);
	return now;
}

static void stop_waiting_on(struct sideband *sideband, int fd)
{
	for (unsigned int i = 0; i < sideband->fds->len; i++)
		if (g_array_index(sideband->fds, int, i) == fd)
			g_array_remove_index_fast(sideband->fds, i);
}

static void reopen(struct sideband *sideband, unsigned int cpu)
{
	struct buffer *buffer, old;

	if (cpu >= sideband->buffers->len)
		g_array_set_size(sideband->buffers, cpu + 1);
	buffer = buffer_of(sideband, cpu);
	old = *buffer;
	*buffer = (struct buffer){ .is_present = true };
	must_follow(open_dummy(sideband, -1, cpu));
	sideband->blind_until = now_ns();
	sideband->cpu_came_online = true;

	if (old.page) {
		drain_buffer(sideband, &old);
		munmap(old.page, PAGE_BYTES + BUFFER_BYTES);
		stop_waiting_on(sideband, old.fd);
		close(old.fd);
	}
}

static void follow_cpus(struct sideband *sideband)
{
	/* A suspend takes CPUs offline and back with no uevent. */
	bool all = (int64_t)(time_asleep() - sideband->time_asleep) >
		   (int64_t)NS_PER_SEC / 4;
	char uevent[64] = "";

	while (recv(sideband->uevents, uevent, sizeof(uevent) - 1, 0) > 0 ||
	       errno == ENOBUFS) {
		unsigned long cpu =
			strtoul(uevent + strlen(ONLINE_UEVENT), NULL, 10);

		/* With none, some were lost. */
		all |= !*uevent;
		if (g_str_has_prefix(uevent, ONLINE_UEVENT) &&
		    cpu < PCTR_MAX_CPUS)
			reopen(sideband, cpu);
		memset(uevent, 0, sizeof(uevent));
	}
	for (unsigned int cpu = 0; all && cpu < sideband->buffers->len; cpu++)
		if (buffer_of(sideband, cpu)->is_present)
			reopen(sideband, cpu);
	if (all)
		sideband->time_asleep = time_asleep();
}

void sideband_tend(struct sideband *sideband)
{
	struct pollfd checks[sideband->fds->len + 1];
	unsigned int count = sideband->fds->len;

	if (sideband->on_cpus) {
		follow_cpus(sideband);
		return;
	}
	/* A dummy whose task has gone is always ready; the others still use its buffer. */
	for (unsigned int i = 0; i < count; i++)
		checks[i] =
			(struct pollfd){ g_array_index(sideband->fds, int, i) };
	poll(checks, count, 0);
	while (count--)
		if (checks[count].revents & POLLHUP)
			stop_waiting_on(sideband, checks[count].fd);
}
