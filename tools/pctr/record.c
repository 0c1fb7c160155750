// SPDX-License-Identifier: MIT
#include <errno.h>

#include "profile/capture.h"
#include "profile/writer.h"

/* How long a mapping may wait in perf's buffer, and so be lost to a SIGKILL. */
#define FLUSH_NS (250 * NS_PER_MS)

struct recording {
	struct capture capture;
	struct writer writer;
	bool stacks; /* every event's samples have a call chain, if any do */
	bool began;
	uint64_t samples, lost, throttled;
};

struct sample_record {
	struct perf_event_header header;
	uint64_t id, ip;
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, reserved;
	uint64_t period;
};

static struct recording recording;

static uint64_t *add_frames(uint64_t *to, uint64_t context, const __u64 *frames,
			    unsigned int count)
{
	if (!count)
		return to;
	*to++ = context;
	while (count--)
		*to++ = *frames++;
	return to;
}

static void write_sample(const struct pctr_sample *sample)
{
	unsigned int kernel = sample->kernel_frames, user = sample->user_frames;
	unsigned int chain = kernel + !!kernel + user + !!user;
	size_t size = sizeof(struct sample_record) +
		      (recording.stacks ? (1 + chain) * sizeof(uint64_t) : 0);
	struct sample_record *record = writer_reserve(&recording.writer, size);
	uint64_t *frames = (uint64_t *)(record + 1);

	*record =
		(struct sample_record){ { PERF_RECORD_SAMPLE,
					  sample->header.mode == PCTR_MODE_USR ?
						  PERF_RECORD_MISC_USER :
						  PERF_RECORD_MISC_KERNEL,
					  size },
					sample->header.counter + 1,
					sample->ip,
					sample->pid,
					sample->tid,
					sample->header.time,
					sample->header.cpu,
					0,
					sample->period };
	recording.samples++;
	if (!recording.stacks)
		return;
	*frames++ = chain;
	frames = add_frames(frames, PERF_CONTEXT_KERNEL, sample->stack, kernel);
	add_frames(frames, PERF_CONTEXT_USER, sample->stack + kernel, user);
}

static void write_with_id(const void *body, size_t size,
			  const struct pctr_record *from)
{
	struct perf_event_header *record = writer_reserve(
		&recording.writer, size + sizeof(struct sample_id));

	memcpy(record, body, size);
	record->size = size + sizeof(struct sample_id);
	*(struct sample_id *)((char *)record + size) =
		(struct sample_id){ UINT32_MAX, UINT32_MAX, from->time,
				    from->cpu,	0,	    from->counter + 1 };
}

static int write_ring_record(const struct pctr_record *record, void *unused)
{
	uint64_t id = record->counter + 1;

	if (record->type == PCTR_RECORD_SAMPLE) {
		write_sample((const struct pctr_sample *)record);
	} else if (record->type == PCTR_RECORD_LOST) {
		struct lost_record lost = {
			{ PERF_RECORD_LOST, 0, 0 },
			id,
			((const struct pctr_lost *)record)->count
		};

		recording.lost += lost.count;
		write_with_id(&lost, sizeof(lost), record);
	} else if (record->type == PCTR_RECORD_THROTTLE) {
		struct throttle_record throttle = {
			{ PERF_RECORD_THROTTLE, 0, 0 }, record->time, id, id
		};

		recording.throttled++;
		write_with_id(&throttle, sizeof(throttle), record);
	}
	return 0;
}

static void write_mapping(const struct perf_event_header *record, uint64_t time,
			  void *unused)
{
	memcpy(writer_reserve(&recording.writer, record->size), record,
	       record->size);
}

static void drain(void)
{
	struct writer *writer = &recording.writer;
	uint64_t before = writer->header.data.size + writer->used;

	/* Second, so that no sample is in the file without its mapping. */
	capture_drain_samples(&recording.capture, write_ring_record, NULL);
	capture_drain_mappings(&recording.capture, write_mapping, NULL);
	if (writer->header.data.size + writer->used != before)
		write_mapping(
			&(struct perf_event_header){
				RECORD_FINISHED_ROUND, 0,
				sizeof(struct perf_event_header) },
			0, NULL);
}

static void describe_events(void)
{
	struct capture *capture = &recording.capture;
	struct writer *writer = &recording.writer;

	writer->count = pctr_events_count(capture->events);
	for (unsigned int i = 0; i < writer->count; i++)
		recording.stacks |=
			!!(pctr_events_get(capture->events, i)->flags &
			   PCTR_STACK);

	for (unsigned int i = 0; i < writer->count; i++) {
		const struct pctr_event *event =
			pctr_events_get(capture->events, i);
		const char *name = pctr_name(capture->sets[0], i);
		/* The library adds to the name when it leaves the kernel out. */
		uint32_t modes = strcmp(name, pctr_events_name(capture->events,
							       i)) != 0 ?
					 PCTR_USR :
					 event->flags & (PCTR_USR | PCTR_OS);
		bool clock = event->flags & PCTR_CPU_CLOCK;

		writer->names[i] = name;
		writer->attrs[i] = (struct perf_event_attr){
			.type = clock ? PERF_TYPE_SOFTWARE : PERF_TYPE_RAW,
			.size = sizeof(struct perf_event_attr),
			.config = pctr_perf_config(event),
			.config1 = event->extra,
			.sample_period = event->period,
			.freq = !!(event->flags & PCTR_FREQUENCY),
			.sample_type =
				SAMPLE_ID_TYPE | PERF_SAMPLE_IP |
				PERF_SAMPLE_PERIOD |
				(recording.stacks ? PERF_SAMPLE_CALLCHAIN : 0),
			.exclude_user = modes == PCTR_OS,
			.exclude_kernel = modes == PCTR_USR,
			.sample_id_all = 1,
			.mmap = !i,
			.mmap2 = !i,
			.comm = !i,
			.comm_exec = !i,
			.task = !i,
			.use_clockid = 1,
			.clockid = CLOCK_MONOTONIC,
		};
	}
}

/* A command that could not be run must not cost the user the last recording. */
static void undo_if_not_begun(void)
{
	if (!recording.began)
		writer_abandon(&recording.writer);
}

static void run(void)
{
	struct capture *capture = &recording.capture;
	struct writer *writer = &recording.writer;
	uint64_t flush_at = now_ns() + FLUSH_NS;
	bool goes_on = true;

	synthesize(capture, write_mapping, NULL);
	writer_flush(writer);
	if (writer->error)
		die("%s: %s", writer->path, strerror(writer->error));
	capture_run(capture, true);
	workload_start(&capture->workload);
	recording.began = true;

	while (goes_on && !writer->error) {
		goes_on = capture_wait(capture, flush_at);
		drain();
		if (now_ns() < flush_at)
			continue;
		writer_flush(writer);
		flush_at = now_ns() + FLUSH_NS;
	}
	capture_run(capture, false);
	drain();
	/* With the disk full, the command is left to finish its own work. */
	while (goes_on && capture->workload.child)
		goes_on = workload_wait(&capture->workload, NULL, 0, 0);
}

static void report_end(void)
{
	const struct writer *writer = &recording.writer;
	uint64_t totals[PCTR_MAX_EVENTS];

	if (writer->error)
		die("%s: %s; what came before that can be reported",
		    writer->path, strerror(writer->error));
	if (recording.capture.lost_mappings)
		note("%s records of mappings were lost, so some samples may lack names",
		     grouped(recording.capture.lost_mappings));
	if (pctr_totals(recording.capture.sets[0], totals) == -EIO)
		note("the samples have gaps: %s", pctr_error());
	note("%s samples in %s (%s lost, %s throttled; %s driver)",
	     grouped(recording.samples), writer->path, grouped(recording.lost),
	     grouped(recording.throttled),
	     pctr_driver(recording.capture.sets[0]));
}

static int record(int argc, char **argv)
{
	static const struct option names[] = {
		{ "all-cpus", no_argument, NULL, 'a' },
		{ "count", required_argument, NULL, 'c' },
		{ "cpu", required_argument, NULL, 'C' },
		{ "direct", no_argument, NULL, OPTION_DIRECT },
		{ "event", required_argument, NULL, 'e' },
		{ "freq", required_argument, NULL, 'F' },
		{ "output", required_argument, NULL, 'o' },
		{ "pid", required_argument, NULL, 'p' },
		{ "ring-kb", required_argument, NULL, 'm' },
		{ NULL }
	};
	g_auto(GStrv) command_line = g_strdupv(argv);
	int option;

	recording.writer.path = "perf.data";
	while ((option = next_option(argc, argv, "+o:" CAPTURE_LETTERS,
				     names)) != -1) {
		if (option == 'o')
			recording.writer.path = optarg;
		else if (option == 'm')
			recording.capture.ring_kb =
				number_option("--ring-kb", optarg, 4, 262144);
		else
			capture_option(&recording.capture, option);
	}
	workload_operands(&recording.capture.workload, argc, argv);
	if (!strcmp(recording.writer.path, "-"))
		die_usage("a recording must be a file, not a pipe");

	capture_open(&recording.capture);
	describe_events();
	writer_open(&recording.writer);
	atexit(undo_if_not_begun);
	run();
	writer_close(&recording.writer, command_line);
	report_end();
	return recording.capture.workload.status;
}

const struct command record_command = {
	"record", record,
	" [OPTIONS] [COMMAND...]\n"
	"Samples a command and all that it starts, into a file that perf can read too.\n"
	"  -e EVENTS     by default cycles, or cpu-clock where there is no PMU\n"
	"  -F HZ         samples a second (default 4000)\n"
	"  -c PERIOD     or one every PERIOD events\n"
	"  -g            with call stacks, by frame pointers\n"
	"  -p PIDS       these processes instead, until they end or COMMAND does\n"
	"  -a, -C CPUS   all CPUs instead, or these\n"
	"  --direct      take the PMU from perf, and drive it directly\n"
	"  -o FILE       by default perf.data; an old one becomes FILE.old\n"
	"  --ring-kb N   the size of each CPU's ring (default 512)\n"
};
