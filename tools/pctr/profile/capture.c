// SPDX-License-Identifier: MIT
#include <errno.h>
#include <unistd.h>

#include "capture.h"
#include "files.h"
#include "synthesize.h"
#include "unwind.h"

#define DEFAULT_FREQUENCY 4000
#define MANY_PERIODS 1000
/* A file may be deleted soon after it is mapped, and must be opened before that. */
#define POLL_NS (25 * NS_PER_MS)
#define FORGET_NS NS_PER_SEC
#define REREAD_NS (250 * NS_PER_MS)
/* A copy of a stack takes tens of kilobytes, so rings for those are larger. */
#define USUAL_RING_KB 512
#define LARGE_RING_KB 8192
#define ALL_RINGS_KB (256 * 1024)

static enum call_graph call_graph_option(const char *text)
{
	/* Perf's "dwarf,SIZE" gives a size that is not needed here. */
	g_autofree char *method = g_strndup(text, strcspn(text, ","));

	if (!strcasecmp(method, "fp"))
		return FRAME_POINTERS;
	if (!strcasecmp(method, "dwarf"))
		return UNWOUND;
	die_usage("--call-graph takes dwarf or fp, not \"%s\"", text);
}

void capture_option(struct capture *capture, int option)
{
	if (option == 'e')
		must_parse(pctr_events_parse(&capture->events, optarg, NULL));
	else if (option == 'c')
		capture->period = number_option("-c", optarg, 1, INT64_MAX);
	else if (option == 'F')
		capture->frequency = number_option("-F", optarg, 1, 100000);
	else if (option == 'g')
		capture->call_graph =
			capture->call_graph ? capture->call_graph : UNWOUND;
	else if (option == OPTION_CALL_GRAPH)
		capture->call_graph = call_graph_option(optarg);
	else
		workload_option(&capture->workload, option);
	if (capture->period && capture->frequency)
		die_usage("-c does not go with -F");
}

/* Returns the flags of all the events together. */
static uint32_t complete_events(struct capture *capture)
{
	uint32_t flags = 0;

	for (unsigned int i = 0; i < pctr_events_count(capture->events); i++) {
		struct pctr_event *event = pctr_events_get(capture->events, i);

		if (!event)
			die_usage("%s cannot be sampled; cpu-clock can",
				  pctr_events_name(capture->events, i));
		event->flags |= capture->call_graph ? PCTR_STACK : 0;
		if ((event->flags & PCTR_STACK) &&
		    capture->call_graph != FRAME_POINTERS)
			event->flags |= PCTR_USER_STACK;
		flags |= event->flags;
		if (event->period)
			continue;
		event->flags |= capture->period ? 0 : PCTR_FREQUENCY;
		event->period = capture->period	   ? capture->period :
				capture->frequency ? capture->frequency :
						     DEFAULT_FREQUENCY;
	}
	return flags;
}

static int open_set(struct capture *capture)
{
	struct pctr_target target = workload_target(&capture->workload);
	bool large = (complete_events(capture) & PCTR_USER_STACK) &&
		     !capture->ring_kb;
	int err;

	target.ring_kb = large ? LARGE_RING_KB : capture->ring_kb;
	while (large && target.ring_kb > 2 * USUAL_RING_KB &&
	       target.ring_kb * sysconf(_SC_NPROCESSORS_CONF) > ALL_RINGS_KB)
		target.ring_kb /= 2;
	/* Take the largest that the user's limit on locked memory allows. */
	do {
		err = workload_open(&capture->workload, &capture->set,
				    capture->events, &target);
		target.ring_kb /= 2;
	} while (large && (err == -ENOMEM || err == -EDQUOT) &&
		 target.ring_kb >= USUAL_RING_KB);
	return err;
}

/* The timer stands in only for an event that the user did not name. */
static void open_default_event(struct capture *capture)
{
	int err = pctr_events_parse(&capture->events, "cycles", NULL);

	if (!err)
		pctr_events_get(capture->events, 0)->flags |=
			PCTR_PRECISE | PCTR_PRECISE_AT_MOST;
	err = err ? err : open_set(capture);
	if (err == -EOPNOTSUPP || err == -EIO) {
		note("%s; sampling cpu-clock through the shared driver instead",
		     pctr_error());
		pctr_events_free(capture->events);
		capture->events = NULL;
		must(pctr_events_parse(&capture->events, "cpu-clock", NULL));
		err = open_set(capture);
	}
	must(err);
}

void capture_open(struct capture *capture)
{
	g_autofree char *self = g_file_read_link("/proc/self", NULL);

	if (capture->workload.cgroups.count > 1 &&
	    pctr_events_count(capture->events) > 1)
		die_usage(
			"perf would sample each event in one of these cgroups; give one event, or one cgroup");
	if (!self || strtol(self, NULL, 10) != getpid())
		die("/proc is of another pid namespace, so it would give wrong names; mount this one's");
	workload_raise_file_limit(&capture->workload);
	/* First, so that large rings leave it its share of locked memory. */
	sideband_open(&capture->sideband, &capture->workload);
	if (capture->events)
		must(open_set(capture));
	else
		open_default_event(capture);
	machine_init(&capture->machine,
		     (struct provenance){ .recording_id =
						  capture->recording_id });
	capture->machine.live = true;
}

static void add_record(const struct perf_event_header *record, uint64_t time,
		       void *context)
{
	struct capture *capture = context;

	machine_add(record, time, &capture->machine);
	if (capture->take_record)
		capture->take_record(record, time, capture->context);
}

static void add_if_followed(const struct perf_event_header *record,
			    uint64_t time, void *context)
{
	const struct fork_record *fork = (const void *)record;
	struct capture *capture = context;
	uint32_t pid = record->type == PERF_RECORD_FORK ? fork->parent_pid :
							  fork->pid;

	if (!capture->sideband.on_cpus || capture->workload.on_cpus ||
	    (pid && machine_task(&capture->machine, pid)))
		add_record(record, time, capture);
}

static bool read_process(struct capture *capture, struct synthesizer *to,
			 uint32_t pid)
{
	uint64_t now = now_ns();
	bool lives = synthesize_process(to, pid);

	machine_note_read(&capture->machine, pid, now);
	return lives;
}

static bool samples_kernel(const struct capture *capture)
{
	for (unsigned int i = 0; i < pctr_events_count(capture->events); i++)
		if ((pctr_events_get(capture->events, i)->flags &
		     (PCTR_USR | PCTR_OS)) != PCTR_USR)
			return true;
	return false;
}

void capture_survey(struct capture *capture)
{
	const struct workload *workload = &capture->workload;
	struct synthesizer to = { add_record, capture };
	g_autoptr(GDir)
		proc = workload->on_cpus ? g_dir_open("/proc", 0, NULL) : NULL;

	if (samples_kernel(capture))
		synthesize_kernel(&to);
	for (unsigned int i = 0; i < workload->pid_count; i++)
		read_process(capture, &to, workload->pids[i]);
	for (const char *name; proc && (name = g_dir_read_name(proc));)
		if (g_ascii_isdigit(*name))
			read_process(capture, &to, strtoul(name, NULL, 10));
	synthesizer_clear(&to);
}

void capture_start(struct capture *capture)
{
	struct workload *workload = &capture->workload;
	g_autofree char *name = NULL;

	capture->samples_until = now_ns();
	capture->forget_at = capture->samples_until + FORGET_NS;
	must(pctr_start(capture->set));
	workload_start(workload);
	if (workload->on_cpus || workload->pid_count)
		return;
	/* Samples begin during the exec, before the kernel has named the process. */
	name = g_path_get_basename(workload->command[0]);
	synthesize_name(&(struct synthesizer){ add_record, capture },
			workload->child, workload->child, name);
}

/* Reads a sampled process from /proc if the side-band has missed some of it. */
static const struct view *mended_view(struct capture *capture,
				      const struct sample *sample)
{
	struct machine *machine = &capture->machine;
	const struct view *view = machine_view(machine, sample);
	const struct task *process = view->process;
	bool was_blind = !process ||
			 process->known_at < capture->sideband.blind_until;
	struct synthesizer to = { add_record, capture, capture->samples_until };

	if ((int)sample->pid <= 0)
		return view;
	/* Perf has no record for mremap(), nor of a thread born during the attach. */
	if (!was_blind &&
	    ((view->is_named && (sample->mode != IN_USER ||
				 place_of(view, IN_USER, sample->ip).object)) ||
	     sample->time < process->known_at + REREAD_NS))
		return view;

	to.time = MAX(to.time, process ? process->changed : 0);
	capture->missed_a_process |= !read_process(capture, &to, sample->pid) &&
				     was_blind;
	synthesizer_clear(&to);
	return machine_view(machine, sample);
}

static size_t add_frames(uint64_t *chain, size_t depth, uint64_t mark,
			 const __u64 *frames, unsigned int count)
{
	if (count)
		chain[depth++] = mark;
	while (count--)
		chain[depth++] = *frames++;
	return depth;
}

static void add_stack(struct sample *sample, const struct pctr_sample *from,
		      const struct view *view, uint64_t *chain)
{
	const struct pctr_user_stack *copy =
		(const void *)(from->stack + from->kernel_frames +
			       from->user_frames);
	struct user_stack user = { .known = (1 << REGISTERS) - 1 };

	sample->stack = chain;
	sample->depth = add_frames(chain, 0, PERF_CONTEXT_KERNEL, from->stack,
				   from->kernel_frames);
	/* Nothing is known of what is mapped in a process outside the pid namespace. */
	if (sample->pid == PCTR_PID_OUTSIDE)
		return;
	if ((const char *)(copy + 1) > (const char *)from + from->header.size) {
		sample->depth = add_frames(chain, sample->depth,
					   PERF_CONTEXT_USER,
					   from->stack + from->kernel_frames,
					   from->user_frames);
		/* A sample that the module could not place has no frames. */
		if (!sample->depth ||
		    (from->user_frames &&
		     from->kernel_frames + from->user_frames ==
			     PCTR_MAX_FRAMES))
			chain[sample->depth++] = CUT_MARK;
		return;
	}
	memcpy(user.regs, copy->regs, sizeof(user.regs));
	user.is_64bit = copy->is_64bit;
	user.bytes = copy->bytes;
	user.size = copy->size;
	sample->user = &user;
	unwind(view, sample, chain);
}

/* Cuts the stack where it stops being one, and has its files kept. */
static void walk_stack(struct capture *capture, struct sample *sample,
		       const struct view *view, uint64_t *chain)
{
	struct walk walk = walk_start(view, sample);
	const struct object *last = NULL;

	do {
		if (walk.place.object && walk.place.object != last &&
		    capture->recording_id)
			object_keep(walk.place.object);
		last = walk.place.object;
	} while (walk_on(&walk));

	capture->user_stacks += sample->depth && walk.mode == IN_USER;
	capture->cut_stacks += walk.cut;
	if (walk.cut) {
		chain[walk.next] = CUT_MARK;
		sample->depth = walk.next + 1;
	}
}

static void add_sample(struct capture *capture, const struct pctr_sample *from)
{
	unsigned int mode = from->header.mode & ~PCTR_MODE_EXACT;
	struct sample sample = { .event = from->header.counter,
				 .pid = from->pid,
				 .tid = from->tid,
				 .cpu = from->header.cpu,
				 .mode = mode == PCTR_MODE_USR	 ? IN_USER :
					 mode == PCTR_MODE_GUEST ? IN_GUEST :
								   IN_KERNEL,
				 .precise = from->header.mode & PCTR_MODE_EXACT,
				 .ip = from->ip,
				 .time = from->header.time,
				 .period = from->period };
	const struct view *view;
	uint64_t chain[MAX_CHAIN];

	if (sample.time >= capture->mappings_until)
		capture->mappings_until = sideband_drain(
			&capture->sideband, add_if_followed, capture);
	view = mended_view(capture, &sample);
	if (from->header.size > sizeof(*from) ||
	    (capture->call_graph && sample.mode != IN_GUEST))
		add_stack(&sample, from, view, chain);
	walk_stack(capture, &sample, view, chain);
	capture->samples++;
	capture->sampled |= 1ULL << sample.event;
	capture->take_sample(&sample, capture->context);
}

/* Hands over @body, and after it the id of the ring's record @from. */
static void add_with_id(struct capture *capture, struct perf_event_header *body,
			size_t size, const struct pctr_record *from)
{
	uint64_t record[(sizeof(struct throttle_record) +
			 sizeof(struct sample_id)) /
			sizeof(uint64_t)];

	body->size = size + sizeof(struct sample_id);
	memcpy(record, body, size);
	*(struct sample_id *)((char *)record + size) =
		(struct sample_id){ UINT32_MAX, UINT32_MAX, from->time,
				    from->cpu,	0,	    from->counter + 1 };
	add_record((struct perf_event_header *)record, from->time, capture);
}

static int add_ring_record(const struct pctr_record *record, void *context)
{
	struct capture *capture = context;
	uint64_t id = record->counter + 1;

	if (record->type == PCTR_RECORD_SAMPLE) {
		add_sample(capture, (const struct pctr_sample *)record);
	} else if (record->type == PCTR_RECORD_LOST) {
		struct lost_record lost = {
			{ PERF_RECORD_LOST },
			id,
			((const struct pctr_lost *)record)->count
		};

		capture->lost += lost.count;
		add_with_id(capture, &lost.header, sizeof(lost), record);
	} else if (record->type == PCTR_RECORD_THROTTLE) {
		struct throttle_record throttle = {
			{ PERF_RECORD_THROTTLE }, record->time, id, id
		};

		capture->throttled++;
		add_with_id(capture, &throttle.header, sizeof(throttle),
			    record);
	}
	return 0;
}

static void drain(struct capture *capture)
{
	uint64_t now;

	sideband_tend(&capture->sideband);
	now = sideband_drain(&capture->sideband, add_if_followed, capture);
	capture->mappings_until = now;
	must(pctr_drain(capture->set, add_ring_record, capture));
	if (now >= capture->forget_at) {
		machine_forget(&capture->machine, capture->samples_until);
		capture->forget_at = now + FORGET_NS;
	}
	capture->samples_until = now;
}

bool capture_poll(struct capture *capture, uint64_t deadline)
{
	const GArray *others = capture->sideband.fds;
	uint64_t soon = now_ns() + POLL_NS;
	int fds[others->len + 1];
	bool goes_on;

	fds[0] = pctr_fd(capture->set);
	for (unsigned int i = 0; i < others->len; i++)
		fds[1 + i] = g_array_index(others, int, i);
	goes_on = workload_wait(&capture->workload, fds, others->len + 1,
				MIN(deadline, soon));
	drain(capture);
	return goes_on;
}

void capture_stop(struct capture *capture)
{
	must(pctr_stop(capture->set));
	drain(capture);
}

GPtrArray *capture_gaps(struct capture *capture, uint64_t *totals, bool *exact)
{
	GPtrArray *gaps = g_ptr_array_new_with_free_func(g_free);

	*exact = !pctr_totals(capture->set, totals);
	if (!*exact)
		g_ptr_array_add(gaps, g_strdup_printf("samples are missing: %s",
						      pctr_error()));
	/* Perf takes :p for any event, but PEBS has records only for some. */
	for (unsigned int i = 0; *exact && i < pctr_count(capture->set); i++)
		if (pctr_precision(capture->set, i) &&
		    !(capture->sampled >> i & 1) && !capture->lost &&
		    totals[i] >
			    MANY_PERIODS *
				    pctr_events_get(capture->events, i)->period)
			g_ptr_array_add(
				gaps,
				g_strdup_printf(
					"%s gave no samples, and may not be able to be precise",
					pctr_name(capture->set, i)));
	if (capture->sideband.overflowed)
		g_ptr_array_add(
			gaps,
			g_strdup(
				"the buffer for mappings filled up, so names may be missing or wrong"));
	if (capture->sideband.cpu_came_online && capture->missed_a_process)
		g_ptr_array_add(
			gaps,
			g_strdup(
				"a process ended just after a CPU came online, so its names may be missing or wrong"));
	if (capture->machine.overwritten)
		g_ptr_array_add(
			gaps,
			g_strdup_printf(
				"%s was overwritten and has no build id, so its names may be wrong",
				capture->machine.overwritten));
	return gaps;
}
