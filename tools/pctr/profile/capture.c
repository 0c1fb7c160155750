// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture.h"

#define DEFAULT_FREQUENCY 4000
#define PAGE_BYTES 4096
#define BUFFER_BYTES (32 * PAGE_BYTES)

struct buffer {
	struct perf_event_mmap_page *page;
	int fd;
};

void capture_option(struct capture *capture, int option)
{
	if (option == 'e')
		must_parse(pctr_events_parse(&capture->events, optarg, NULL));
	else if (option == 'c')
		capture->period = number_option("-c", optarg, 1, INT64_MAX);
	else if (option == 'F')
		capture->frequency = number_option("-F", optarg, 1, 100000);
	else if (option == 'g')
		capture->stacks = true;
	else
		workload_option(&capture->workload, option);
	if (capture->period && capture->frequency)
		die_usage("-c does not go with -F");
}

static void give_periods(struct capture *capture)
{
	for (unsigned int i = 0; i < pctr_events_count(capture->events); i++) {
		struct pctr_event *event = pctr_events_get(capture->events, i);

		if (!event)
			die_usage("%s cannot be sampled; cpu-clock can",
				  pctr_events_name(capture->events, i));
		event->flags |= capture->stacks ? PCTR_STACK : 0;
		if (event->period)
			continue;
		event->flags |= capture->period ? 0 : PCTR_FREQUENCY;
		event->period = capture->period	   ? capture->period :
				capture->frequency ? capture->frequency :
						     DEFAULT_FREQUENCY;
	}
}

static int open_sets(struct capture *capture)
{
	int err = 0;

	give_periods(capture);
	for (unsigned int i = 0; i < workload_sets(&capture->workload) && !err;
	     i++) {
		struct pctr_target target =
			workload_target(&capture->workload, i);

		target.ring_kb = capture->ring_kb;
		err = pctr_open_on(&capture->sets[i], capture->events, &target);
		if (!err)
			g_array_append_vals(capture->fds,
					    &(int){ pctr_fd(capture->sets[i]) },
					    1);
	}
	return err;
}

/* The timer stands in only for an event that the user did not name. */
static void open_default_event(struct capture *capture)
{
	int err = pctr_events_parse(&capture->events, "cycles", NULL);

	err = err ? err : open_sets(capture);
	if ((err == -EOPNOTSUPP || err == -EIO) && !capture->sets[0]) {
		note("%s; sampling cpu-clock through the shared driver instead",
		     pctr_error());
		pctr_events_free(capture->events);
		capture->events = NULL;
		must(pctr_events_parse(&capture->events, "cpu-clock", NULL));
		err = open_sets(capture);
	}
	must(err);
}

static void open_dummy(struct capture *capture, pid_t task, unsigned int index,
		       int cpu)
{
	struct buffer *buffer =
		&g_array_index(capture->buffers, struct buffer, index);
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
	int fd = (int)syscall(SYS_perf_event_open, &attr, task, cpu, -1,
			      PERF_FLAG_FD_CLOEXEC);

	if (fd < 0 && errno == ESRCH)
		return;
	if (fd < 0)
		die("cannot follow mappings through perf: %s%s",
		    strerror(errno),
		    errno == EACCES ?
			    "; it needs root, or kernel.perf_event_paranoid at 2 or less" :
			    "");
	if (buffer->page) {
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, buffer->fd))
			die("cannot share perf's buffer: %s", strerror(errno));
		return;
	}

	buffer->fd = fd;
	buffer->page = mmap(NULL, PAGE_BYTES + BUFFER_BYTES,
			    PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (buffer->page == MAP_FAILED)
		die("cannot map perf's buffer: %s", strerror(errno));
	g_array_append_val(capture->fds, fd);
}

static void open_dummies_on(struct capture *capture, pid_t task)
{
	static uint16_t cpus[PCTR_MAX_CPUS];

	/* A process may map a file on one CPU and run it on another. */
	if (!capture->buffers->len)
		g_array_set_size(capture->buffers, must(pctr_cpus(NULL, cpus)));
	for (unsigned int i = 0; i < capture->buffers->len; i++)
		open_dummy(capture, task, i, cpus[i]);
}

static void open_dummies(struct capture *capture)
{
	const struct workload *workload = &capture->workload;
	struct rlimit files;

	if (!workload->pid_count) {
		open_dummies_on(capture, workload->on_cpus ? -1 : 0);
		return;
	}

	/* It takes a descriptor for each thread on each CPU. */
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	for (unsigned int i = 0; i < workload->pid_count; i++) {
		g_autofree char *path =
			g_strdup_printf("/proc/%d/task", workload->pids[i]);
		g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);

		for (const char *name;
		     threads && (name = g_dir_read_name(threads));)
			open_dummies_on(capture, (pid_t)strtol(name, NULL, 10));
	}
}

void capture_open(struct capture *capture)
{
	capture->fds = g_array_new(false, false, sizeof(int));
	capture->buffers = g_array_new(false, true, sizeof(struct buffer));
	if (capture->events)
		must(open_sets(capture));
	else
		open_default_event(capture);
	open_dummies(capture);
}

void capture_run(struct capture *capture, bool running)
{
	for (unsigned int i = 0; i < workload_sets(&capture->workload); i++)
		must((running ? pctr_start : pctr_stop)(capture->sets[i]));
}

bool capture_wait(struct capture *capture, uint64_t deadline)
{
	int *fds = (int *)capture->fds->data;

	/* A dummy whose task has gone is always ready; the others still use its buffer. */
	for (unsigned int i = 0;
	     capture->workload.pid_count && i < capture->fds->len; i++) {
		struct pollfd check = { fds[i], 0, 0 };

		if (poll(&check, 1, 0) > 0 && (check.revents & POLLHUP))
			fds[i] = -1;
	}
	return workload_wait(&capture->workload, fds, capture->fds->len,
			     deadline);
}

static void drain_buffer(struct capture *capture,
			 struct perf_event_mmap_page *page, record_sink *sink,
			 void *context)
{
	static uint64_t copy[(UINT16_MAX + 1) / sizeof(uint64_t)];
	const char *data = (const char *)page + PAGE_BYTES;
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE),
		 tail = page->data_tail;

	while (tail != head) {
		size_t at = tail % BUFFER_BYTES;
		size_t size =
			((const struct perf_event_header *)(data + at))->size;
		size_t first = MIN(size, BUFFER_BYTES - at);
		struct sample_id *id =
			(struct sample_id *)((char *)copy + size) - 1;
		struct lost_record *record = (struct lost_record *)copy;

		memcpy(copy, data + at, first);
		memcpy((char *)copy + first, data, size - first);
		tail += size;
		/* The dummy is not in the file, so its records go to the first event. */
		id->id = 1;
		if (record->header.type == PERF_RECORD_LOST)
			capture->lost_mappings += record->count;
		else
			sink(&record->header, id->time, context);
	}
	__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
}

void capture_drain_mappings(struct capture *capture, record_sink *sink,
			    void *context)
{
	for (unsigned int i = 0; i < capture->buffers->len; i++) {
		struct perf_event_mmap_page *page =
			g_array_index(capture->buffers, struct buffer, i).page;

		if (page)
			drain_buffer(capture, page, sink, context);
	}
}

void capture_drain_samples(struct capture *capture,
			   int (*visit)(const struct pctr_record *, void *),
			   void *context)
{
	for (unsigned int i = 0; i < workload_sets(&capture->workload); i++)
		must(pctr_drain(capture->sets[i], visit, context));
}
