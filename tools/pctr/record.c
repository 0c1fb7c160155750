// SPDX-License-Identifier: MIT
#include <errno.h>
#include <unistd.h>

#include "profile/cache.h"
#include "profile/capture.h"
#include "profile/text.h"
#include "profile/writer.h"

/* How long a record may wait in the writer's buffer, and so be lost to a SIGKILL. */
#define FLUSH_NS (250 * NS_PER_MS)

struct recorder {
	struct capture capture;
	struct writer writer;
	bool stacks; /* every event's samples have a call chain, if any do */
	bool began;
};

struct sample_record {
	struct perf_event_header header;
	uint64_t id, ip;
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, reserved;
	uint64_t period;
};

static struct recorder recorder;

static void write_sample(const struct sample *sample, void *unused)
{
	static const uint16_t modes[MODES] = {
		[IN_USER] = PERF_RECORD_MISC_USER,
		[IN_KERNEL] = PERF_RECORD_MISC_KERNEL,
		[IN_GUEST] = PERF_RECORD_MISC_GUEST_KERNEL,
	};
	size_t size =
		sizeof(struct sample_record) +
		(recorder.stacks ? (1 + sample->depth) * sizeof(uint64_t) : 0);
	struct sample_record *record = writer_reserve(&recorder.writer, size);
	uint64_t *chain = (uint64_t *)(record + 1);

	*record = (struct sample_record){
		.header = { PERF_RECORD_SAMPLE,
			    modes[sample->mode] |
				    (sample->precise ?
					     PERF_RECORD_MISC_EXACT_IP :
					     0),
			    size },
		.id = sample->event + 1,
		.ip = sample->ip,
		.pid = sample->pid,
		.tid = sample->tid,
		.time = sample->time,
		.cpu = sample->cpu,
		.period = sample->period,
	};
	if (recorder.stacks)
		*chain++ = sample->depth;
	if (sample->depth)
		memcpy(chain, sample->stack, sample->depth * sizeof(*chain));
}

static void write_record(const struct perf_event_header *record, uint64_t time,
			 void *unused)
{
	memcpy(writer_reserve(&recorder.writer, record->size), record,
	       record->size);
}

static uint64_t bytes_so_far(void)
{
	return recorder.writer.header.data.size + recorder.writer.used;
}

/* Perf puts the records of two rounds in order at a time. */
static void end_round(uint64_t bytes_before)
{
	struct perf_event_header end = { RECORD_FINISHED_ROUND, 0,
					 sizeof(end) };

	if (bytes_so_far() != bytes_before)
		write_record(&end, 0, NULL);
}

static void describe_events(void)
{
	struct capture *capture = &recorder.capture;
	struct writer *writer = &recorder.writer;

	writer->count = pctr_events_count(capture->events);
	for (unsigned int i = 0; i < writer->count; i++)
		recorder.stacks |=
			!!(pctr_events_get(capture->events, i)->flags &
			   PCTR_STACK);

	for (unsigned int i = 0; i < writer->count; i++) {
		const struct pctr_event *event =
			pctr_events_get(capture->events, i);
		const char *name = pctr_name(capture->set, i);
		/* The library adds to the name when it leaves the kernel out. */
		uint32_t modes = strcmp(name, pctr_events_name(capture->events,
							       i)) != 0 ?
					 PCTR_USR :
					 event->flags & (PCTR_USR | PCTR_OS);
		bool software = event->flags & PCTR_SOFTWARE;

		writer->names[i] = name;
		writer->attrs[i] = (struct perf_event_attr){
			.type = software ? PERF_TYPE_SOFTWARE : PERF_TYPE_RAW,
			.size = sizeof(struct perf_event_attr),
			.config = pctr_perf_config(event),
			.config1 = event->extra,
			.sample_period = event->period,
			.freq = !!(event->flags & PCTR_FREQUENCY),
			.sample_type =
				SAMPLE_ID_TYPE | PERF_SAMPLE_IP |
				PERF_SAMPLE_PERIOD |
				(recorder.stacks ? PERF_SAMPLE_CALLCHAIN : 0),
			.exclude_user = modes == PCTR_OS,
			.exclude_kernel = modes == PCTR_USR,
			.exclude_guest = !(event->flags & PCTR_GUEST),
			.exclude_host =
				(event->flags & (PCTR_GUEST | PCTR_HOST)) ==
				PCTR_GUEST,
			.precise_ip = pctr_precision(capture->set, i),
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
	if (!recorder.began)
		writer_abandon(&recorder.writer);
}

static void run(void)
{
	struct capture *capture = &recorder.capture;
	struct writer *writer = &recorder.writer;
	uint64_t flush_at = now_ns() + FLUSH_NS;
	bool goes_on = true;

	capture_survey(capture);
	writer_flush(writer);
	if (writer->error)
		die("%s: %s", writer->path, strerror(writer->error));
	capture_start(capture);
	recorder.began = true;

	while (goes_on && !writer->error) {
		uint64_t bytes = bytes_so_far();

		goes_on = capture_poll(capture, flush_at);
		end_round(bytes);
		if (now_ns() < flush_at)
			continue;
		writer_flush(writer);
		flush_at = now_ns() + FLUSH_NS;
	}
	capture_stop(capture);
	/* With the disk full, the command is left to finish its own work. */
	while (goes_on && capture->workload.child)
		goes_on = workload_wait(&capture->workload, NULL, 0, 0);
}

/* @totals is NULL if they are not known. */
static json_t *notes_of(const GPtrArray *gaps, const uint64_t *totals)
{
	json_t *gap_list = json_array(), *total_list = json_array();

	for (unsigned int i = 0; i < gaps->len; i++)
		json_array_append_new(gap_list,
				      json_string(printable(gaps->pdata[i])));
	for (unsigned int i = 0; totals && i < recorder.writer.count; i++)
		json_array_append_new(total_list, json_count(totals[i]));
	return json_pack("{ss so so}", "id", recorder.capture.recording_id,
			 "totals", total_list, "gaps", gap_list);
}

static void print_closing_line(const uint64_t *totals)
{
	const struct capture *capture = &recorder.capture;
	const struct writer *writer = &recorder.writer;
	g_autoptr(GString) line = g_string_new("");

	g_string_printf(line, "%s samples in %s (%s lost, %s throttled",
			grouped(capture->samples), writer->path,
			grouped(capture->lost), grouped(capture->throttled));
	if (capture->user_stacks)
		g_string_append_printf(line, ", %.2f%% of user stacks cut",
				       100.0 * (double)capture->cut_stacks /
					       (double)capture->user_stacks);
	g_string_append_printf(line, "; %s driver)", pctr_driver(capture->set));
	for (unsigned int i = 0; totals && i < writer->count; i++)
		g_string_append_printf(line, "%s %s %s", i ? "," : " for",
				       grouped(totals[i]), writer->names[i]);
	note("%s", line->str);
}

/* Returns the exit status. */
static int finish(char **command_line)
{
	struct capture *capture = &recorder.capture;
	struct writer *writer = &recorder.writer;
	uint64_t totals[PCTR_MAX_LIST];
	bool exact;
	g_autoptr(GPtrArray) gaps = capture_gaps(capture, totals, &exact);
	json_t *notes = notes_of(gaps, exact ? totals : NULL);
	const char *not_kept;

	writer_close(writer, command_line, notes);
	json_decref(notes);
	machine_clear(&capture->machine);
	not_kept = cache_finish();
	if (writer->error)
		die("%s: %s; what came before that can be reported",
		    writer->path, strerror(writer->error));
	if (not_kept)
		note("report before the sampled files change, as no copy could be kept: %s",
		     not_kept);
	for (unsigned int i = 0; i < gaps->len; i++)
		note("%s has a gap: %s", writer->path, (char *)gaps->pdata[i]);
	print_closing_line(exact ? totals : NULL);
	return capture->workload.status ? capture->workload.status : !exact;
}

static int record(int argc, char **argv)
{
	static const struct option names[] = {
		{ "all-cpus", no_argument, NULL, 'a' },
		{ "call-graph", required_argument, NULL, OPTION_CALL_GRAPH },
		{ "cgroup", required_argument, NULL, 'G' },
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

	recorder.writer.path = "perf.data";
	while ((option = next_option(argc, argv, "+o:" CAPTURE_LETTERS,
				     names)) != -1) {
		if (option == 'o')
			recorder.writer.path = optarg;
		else if (option == 'm')
			recorder.capture.ring_kb =
				number_option("--ring-kb", optarg, 4, 262144);
		else
			capture_option(&recorder.capture, option);
	}
	workload_operands(&recorder.capture.workload, argc, argv);
	if (!strcmp(recorder.writer.path, "-"))
		die_usage("a recording must be a file, not a pipe");

	/* Nothing here reads /dev/urandom, which can take seconds just after a boot. */
	json_object_seed(getpid());
	recorder.capture.recording_id =
		g_strdup_printf("%" PRId64 "-%d", g_get_real_time(), getpid());
	recorder.capture.take_sample = write_sample;
	recorder.capture.take_record = write_record;
	capture_open(&recorder.capture);
	describe_events();
	writer_open(&recorder.writer);
	atexit(undo_if_not_begun);
	run();
	return finish(command_line);
}

const struct command record_command = {
	"record", record,
	" [OPTIONS] [COMMAND...]\n"
	"Samples a command and all that it starts, into a file that perf can read too.\n"
	"  -e EVENTS     by default cycles, or cpu-clock where there is no PMU\n"
	"  -F HZ         samples a second (default 4000)\n"
	"  -c PERIOD     or one every PERIOD events\n"
	"  -g            with call stacks, from the programs' unwind tables\n"
	"  --call-graph fp   or from frame pointers, which is cheaper\n"
	"  -p PIDS       these processes instead, until they end or COMMAND does\n"
	"  -a, -C CPUS   all CPUs instead, or these\n"
	"  -G CGROUPS    only these cgroups, and those below them\n"
	"  --direct      take the PMU from perf, and drive it directly\n"
	"  -o FILE       by default perf.data; an old one becomes FILE.old\n"
	"  --ring-kb N   the size of each CPU's ring (default 512; with -g, up to 8192)\n"
};
