// SPDX-License-Identifier: MIT
#include <curses.h>
#include <locale.h>
#include <unistd.h>

#include "profile/capture.h"
#include "profile/profile.h"

#define KEY_POLL_NS (100 * NS_PER_MS)
#define PLAIN_ROWS 20
#define PROCESS_WIDTH 15
#define OBJECT_WIDTH 20
/* Dead processes are forgotten by starting afresh this often. */
#define FRAMES_PER_MACHINE 300

struct top {
	struct capture capture;
	struct pctr_set *counters; /* or NULL, with the reason in no_counters */
	char *no_counters;
	uint16_t cpus[PCTR_MAX_CPUS];
	int cpu_count;
	uint64_t (*before)[PCTR_MAX_EVENTS];
	struct machine *machine;
	struct profile profile;
	/* Samples whose mappings may not have been read yet. */
	GByteArray *waiting;
	uint64_t lost, interval, frames, since;
	bool curses;
};

static const struct recipe recipe = { .columns = 1 << PROCESS | 1 << OBJECT |
						 1 << SYMBOL };

static int keep_record(const struct pctr_record *record, void *context)
{
	struct top *top = context;

	if (record->type == PCTR_RECORD_LOST)
		top->lost += ((const struct pctr_lost *)record)->count;
	if (record->type == PCTR_RECORD_SAMPLE)
		g_byte_array_append(top->waiting, (const guint8 *)record,
				    sizeof(struct pctr_sample));
	return 0;
}

static void drain(struct top *top)
{
	capture_drain_samples(&top->capture, keep_record, top);
	capture_drain_mappings(&top->capture, machine_add, top->machine);
	machine_settle(top->machine);
	for (size_t at = 0; at < top->waiting->len;
	     at += sizeof(struct pctr_sample)) {
		const struct pctr_sample *from =
			(const struct pctr_sample *)(top->waiting->data + at);

		profile_add(&top->profile,
			    &(struct sample){ .pid = from->pid,
					      .tid = from->tid,
					      .cpu = from->header.cpu,
					      .in_kernel = from->header.mode ==
							   PCTR_MODE_OS,
					      .ip = from->ip,
					      .time = from->header.time,
					      .period = from->period });
	}
	g_byte_array_set_size(top->waiting, 0);
}

/* Takes as many of the usual events as fit beside the one that samples. */
static void open_counters(struct top *top)
{
	static const char *const usual[] = {
		"instructions,cycles,branch-misses,cache-misses",
		"instructions,cycles,branch-misses", "instructions,cycles",
		"instructions"
	};
	struct pctr_target target = workload_target(&top->capture.workload, 0);

	for (size_t i = 0; i < ARRAY_SIZE(usual) && !top->counters; i++) {
		struct pctr_events *events = NULL;

		if (!pctr_events_parse(&events, usual[i], NULL) &&
		    !pctr_open_on(&top->counters, events, &target) &&
		    pctr_start(top->counters)) {
			pctr_close(top->counters);
			top->counters = NULL;
		}
		pctr_events_free(events);
	}
	top->no_counters = g_strdup(pctr_error());
	top->cpu_count = top->capture.workload.on_cpus ?
				 must(pctr_cpus(target.cpus, top->cpus)) :
				 1;
	top->before = allocate(top->cpu_count, sizeof(*top->before));
}

static char *rates_of(struct top *top, int index, double seconds)
{
	bool on_cpus = top->capture.workload.on_cpus;
	uint64_t totals[PCTR_MAX_EVENTS], *before = top->before[index];
	GString *line = g_string_new("");

	if (on_cpus)
		g_string_printf(line, "%-5u", top->cpus[index]);
	else
		g_string_printf(line, "%-5s", "all");
	if (on_cpus ? pctr_cpu_totals(top->counters, top->cpus[index], totals) :
		      pctr_totals(top->counters, totals)) {
		g_string_append(line, pctr_error());
		return g_string_free(line, false);
	}
	for (unsigned int i = 0; i < pctr_count(top->counters); i++)
		g_string_append_printf(
			line, " %16s",
			grouped((uint64_t)((double)(totals[i] - before[i]) /
					   seconds)));
	if (pctr_count(top->counters) > 1 && totals[1] > before[1])
		g_string_append_printf(line, " %5.2f",
				       (double)(totals[0] - before[0]) /
					       (double)(totals[1] - before[1]));
	memcpy(before, totals, sizeof(totals));
	return g_string_free(line, false);
}

static void add_rates(struct top *top, GPtrArray *lines, double seconds,
		      int room)
{
	GString *heading;

	if (!top->counters) {
		g_ptr_array_add(lines, g_strdup_printf("No rates: %s",
						       top->no_counters));
		return;
	}
	heading = g_string_new("CPU  ");
	for (unsigned int i = 0; i < pctr_count(top->counters); i++)
		g_string_append_printf(heading, " %14s/s",
				       pctr_name(top->counters, i));
	g_string_append(heading, pctr_count(top->counters) > 1 ? "   IPC" : "");
	g_ptr_array_add(lines, g_string_free(heading, false));

	for (int i = 0; i < top->cpu_count; i++) {
		char *line = rates_of(top, i, seconds);

		if (i < room)
			g_ptr_array_add(lines, line);
		else
			g_free(line);
	}
	if (top->cpu_count > room)
		g_ptr_array_add(lines,
				g_strdup_printf("and %d more CPUs; -C chooses",
						top->cpu_count - room));
}

/* Pads the text to the width, or cuts it and ends it with a "~". */
static void add_cell(GString *line, const char *text, long width)
{
	g_autofree char *cell = g_strdup(text);
	bool cut = width_of(cell) > width;

	while (width_of(cell) + cut > width)
		*g_utf8_prev_char(cell + strlen(cell)) = '\0';
	g_string_append_printf(line, "%s%-*s ", cell,
			       (int)(width - width_of(cell)), cut ? "~" : "");
}

static char *row_line(const char *share, const struct row_key *key)
{
	GString *line = g_string_new("");

	g_string_printf(line, "%7s  ", share);
	add_cell(line, key->process, PROCESS_WIDTH);
	add_cell(line, key->object, OBJECT_WIDTH);
	return g_string_free(g_string_append(line, key->symbol), false);
}

static void show(struct top *top)
{
	static const struct row_key heading = { "process", "object", "symbol" };
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) rows = profile_rows(&top->profile, false);
	uint64_t now = now_ns();

	g_ptr_array_add(
		lines,
		g_strdup_printf(
			"pctr top: %s samples of %s, %s lost (%s driver)%s",
			grouped(top->profile.samples),
			pctr_name(top->capture.sets[0], 0), grouped(top->lost),
			pctr_driver(top->capture.sets[0]),
			top->curses ? "; q quits" : ""));
	g_ptr_array_add(lines, g_strdup(""));
	add_rates(top, lines, (double)(now - top->since) / NS_PER_SEC,
		  top->curses ? MAX(LINES / 2 - 4, 1) : INT_MAX);
	top->since = now;
	g_ptr_array_add(lines, g_strdup(""));
	g_ptr_array_add(lines, row_line("share", &heading));
	for (unsigned int i = 0;
	     i < MIN(rows->len, top->curses ? (unsigned int)LINES : PLAIN_ROWS);
	     i++) {
		const struct row *row = rows->pdata[i];
		char share[16];

		snprintf(share, sizeof(share), "%.2f%%",
			 percent(row->self, top->profile.events));
		g_ptr_array_add(lines, row_line(share, &row->key));
	}

	if (top->curses)
		erase();
	for (int i = 0; i < (int)lines->len; i++) {
		const char *line = lines->pdata[i];

		if (!top->curses) {
			puts(line);
			continue;
		}
		attrset(!i || g_str_has_prefix(line, "CPU") ||
					g_str_has_prefix(line, "  share") ?
				A_BOLD :
				A_NORMAL);
		/* Unlike adding, inserting stops at the edge of the screen. */
		mvinsstr(i, 0, line);
	}
	if (top->curses)
		refresh();
	else if (putchar('\n') < 0 || fflush(stdout))
		exit(EXIT_FAILURE);
}

static void leave_curses(void)
{
	endwin();
}

static void enter_curses(void)
{
	setlocale(LC_CTYPE, "");
	if (!newterm(NULL, stdout, stdin))
		die("cannot drive this terminal; check TERM, or pipe the output through cat");
	atexit(leave_curses);
	/* So that a last message comes out after the screen is put back. */
	setvbuf(stderr, NULL, _IOFBF, 0);
	cbreak();
	noecho();
	nodelay(stdscr, true);
	curs_set(0);
	symbols_quiet = true;
	addstr("pctr top: sampling; q quits");
	refresh();
}

/* Returns whether there should be another. */
static bool run_frame(struct top *top, uint64_t frame)
{
	uint64_t end = now_ns() + top->interval;
	bool goes_on = true;

	if (frame % FRAMES_PER_MACHINE == 0) {
		if (top->machine)
			machine_free(top->machine);
		top->machine = machine_new(NULL, NULL, WITH_ADDRESSES);
		synthesize(&top->capture, machine_add, top->machine);
	}
	profile_init(&top->profile, &recipe, top->machine);
	top->lost = 0;
	do {
		uint64_t soon = now_ns() + KEY_POLL_NS;

		goes_on = capture_wait(&top->capture, MIN(end, soon));
		drain(top);
		if (top->curses && getch() == 'q')
			goes_on = false;
	} while (goes_on && now_ns() < end);
	show(top);
	profile_clear(&top->profile);
	return goes_on;
}

static int top_main(int argc, char **argv)
{
	static const struct option names[] = {
		{ "direct", no_argument, NULL, OPTION_DIRECT }, { NULL }
	};
	static struct top top;
	struct workload *workload = &top.capture.workload;
	int option;

	top.interval = NS_PER_SEC;
	while ((option = next_option(argc, argv, "aC:c:e:F:I:n:p:", names)) !=
	       -1) {
		if (option == 'I')
			top.interval =
				number_option("-I", optarg, 10, 86400000) *
				NS_PER_MS;
		else if (option == 'n')
			top.frames = number_option("-n", optarg, 1, UINT32_MAX);
		else
			capture_option(&top.capture, option);
	}
	no_more_operands(argc, argv);
	workload->on_cpus |= !workload->pid_count;
	workload_operands(workload, argc, argv);
	if (pctr_events_count(top.capture.events) > 1 ||
	    workload->pid_count > 1)
		die_usage("top samples one event, of CPUs or of one process");

	capture_open(&top.capture);
	open_counters(&top);
	top.waiting = g_byte_array_new();
	top.curses = isatty(STDOUT_FILENO) && isatty(STDIN_FILENO);
	workload_start(workload);
	if (top.curses)
		enter_curses();
	capture_run(&top.capture, true);
	top.since = now_ns();
	for (uint64_t frame = 0;
	     run_frame(&top, frame) && frame + 1 != top.frames; frame++)
		;
	return 0;
}

const struct command top_command = {
	"top", top_main,
	" [OPTIONS]\n"
	"Shows each CPU's rates and the hottest functions, live; as plain text if piped.\n"
	"  -e EVENT, -F HZ, -c PERIOD   as for record\n"
	"  -C CPUS, -p PID              only these\n"
	"  -I MS                        between frames (default 1000)\n"
	"  --direct                     take the PMU from perf, and drive it directly\n"
	"  -n FRAMES                    stop after this many\n"
};
