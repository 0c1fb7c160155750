// SPDX-License-Identifier: MIT
#include <curses.h>
#include <locale.h>
#include <unistd.h>

#include "profile/capture.h"
#include "profile/files.h"
#include "profile/live-metrics.h"
#include "profile/profile.h"
#include "profile/rates.h"
#include "profile/text.h"

#define PLAIN_ROWS 20
#define PROCESS_WIDTH 15
#define OBJECT_WIDTH 20
#define USUAL_DEPTH 3
#define OPTION_CGROUPS (OPTION_CALL_GRAPH + 1)

struct top {
	struct capture capture;
	struct rates rates;
	struct live_metrics live; /* with -M, in their place */
	struct recipe recipe;
	struct profile profile;
	unsigned int epoch; /* of the machine, as the profile knows it */
	uint64_t interval, frames, since;
	bool curses;
};

static void add_sample(const struct sample *sample, void *context)
{
	struct top *top = context;

	if (top->epoch != top->capture.machine.epoch)
		profile_forget_places(&top->profile);
	top->epoch = top->capture.machine.epoch;
	profile_add(&top->profile, &top->capture.machine, sample);
}

/* For a NULL @row, the headings. */
static char *row_line(const struct profile *profile, const struct row *row)
{
	static const struct row_key heading = { "process", "object", "symbol" };
	const struct row_key *key = row ? &row->key : &heading;
	GString *line = g_string_new(row ? "" : "  share  ");

	if (row)
		g_string_printf(line, "%6.2f%%  ",
				percent(row->now.self, profile->now.events));
	if (profile->recipe->shape == ROWS && row)
		g_string_append_printf(line, "%6.2f%%  ",
				       percent(row->now.total,
					       profile->now.events));
	else if (profile->recipe->shape == ROWS)
		g_string_append(line, "  total  ");
	append_cell(line, key->process, PROCESS_WIDTH);
	append_cell(g_string_append_c(line, ' '), key->object, OBJECT_WIDTH);
	g_string_append_printf(line, " %s", key->symbol);
	return g_string_free(line, false);
}

static void add_summary(struct top *top, GPtrArray *lines)
{
	struct capture *capture = &top->capture;
	const struct sums *sums = &top->profile.now;
	uint64_t totals[PCTR_MAX_LIST];
	bool exact;
	g_autoptr(GPtrArray) gaps = capture_gaps(capture, totals, &exact);

	g_ptr_array_add(
		lines,
		g_strdup_printf(
			"pctr top: %s samples of %s, %s lost (%s driver)%s",
			grouped(sums->samples), pctr_name(capture->set, 0),
			grouped(capture->lost), pctr_driver(capture->set),
			top->curses ? "; q quits" : ""));
	if (capture->throttled)
		g_ptr_array_add(
			lines,
			g_strdup_printf("Gap: sampling was throttled %s times",
					grouped(capture->throttled)));
	for (unsigned int i = 0; i < gaps->len; i++)
		g_ptr_array_add(lines,
				g_strconcat("Gap: ", printable(gaps->pdata[i]),
					    NULL));
	if (sums->user_stacks)
		g_ptr_array_add(lines,
				g_strdup_printf("%.2f%% of user stacks are cut",
						percent(sums->cut_stacks,
							sums->user_stacks)));
	/* What is lost belongs to one frame. */
	capture->lost = capture->throttled = 0;
	capture->missed_a_process = capture->sideband.overflowed = false;
}

static void show(struct top *top)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) rows = profile_rows(
		&top->profile, top->recipe.shape == ROWS ? BY_TOTAL : BY_SELF);
	uint64_t now = now_ns();

	add_summary(top, lines);
	g_ptr_array_add(lines, g_strdup(""));
	if (top->live.metrics.count)
		live_metrics_show(&top->live, &top->capture.workload, lines,
				  now - top->since);
	else
		rates_show(&top->rates, &top->capture.workload, lines,
			   (double)(now - top->since) / NS_PER_SEC,
			   top->curses ? MAX(LINES / 2 - 4, 1) : INT_MAX);
	top->since = now;
	g_ptr_array_add(lines, g_strdup(""));
	g_ptr_array_add(lines, row_line(&top->profile, NULL));
	for (unsigned int i = 0;
	     i < MIN(rows->len, top->curses ? (unsigned int)LINES : PLAIN_ROWS);
	     i++)
		g_ptr_array_add(lines, row_line(&top->profile, rows->pdata[i]));

	if (top->curses)
		erase();
	for (int i = 0; i < (int)lines->len; i++) {
		const char *line = lines->pdata[i];

		if (!top->curses) {
			puts(line);
			continue;
		}
		attrset(!i || strstr(line, " instructions/s") ||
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
	files_quiet = true;
	addstr("pctr top: sampling; q quits");
	refresh();
}

/* Returns whether there should be another. */
static bool run_frame(struct top *top)
{
	uint64_t end = now_ns() + top->interval;
	bool goes_on = true;

	profile_init(&top->profile, &top->recipe);
	do {
		goes_on = capture_poll(&top->capture, end);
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
		{ "call-graph", required_argument, NULL, OPTION_CALL_GRAPH },
		{ "cgroup", required_argument, NULL, 'G' },
		{ "cgroups", optional_argument, NULL, OPTION_CGROUPS },
		{ "direct", no_argument, NULL, OPTION_DIRECT },
		{ "metrics", required_argument, NULL, 'M' },
		{ NULL }
	};
	static struct top top;
	struct workload *workload = &top.capture.workload;
	int option;

	top.interval = NS_PER_SEC;
	while ((option = next_option(argc, argv, "I:M:n:" CAPTURE_LETTERS,
				     names)) != -1) {
		if (option == 'I')
			top.interval =
				number_option("-I", optarg, 10, 86400000) *
				NS_PER_MS;
		else if (option == 'M')
			must_parse(pctr_metrics_parse(&top.live.metrics,
						      &top.live.events, optarg,
						      NULL));
		else if (option == OPTION_CGROUPS)
			top.rates.depth = optarg ?
						  number_option("--cgroups",
								optarg, 1, 32) :
						  USUAL_DEPTH;
		else if (option == 'n')
			top.frames = number_option("-n", optarg, 1, UINT32_MAX);
		else
			capture_option(&top.capture, option);
	}
	no_more_operands(argc, argv);
	workload->on_cpus |= !workload->pid_count;
	workload_operands(workload, argc, argv);
	if (top.rates.depth && (workload->pid_count || top.live.metrics.count))
		die_usage("--cgroups does not go with -p or -M");
	if (pctr_events_count(top.capture.events) > 1)
		die_usage("top samples one event");

	top.recipe = (struct recipe){
		.shape = top.capture.call_graph ? ROWS : OWN_ROWS,
		.detail.addresses = !top.capture.call_graph,
		.columns = 1 << PROCESS | 1 << OBJECT | 1 << SYMBOL
	};
	top.capture.take_sample = add_sample;
	top.capture.context = &top;
	capture_open(&top.capture);
	if (!top.live.metrics.count)
		rates_open(&top.rates, workload);
	top.curses = isatty(STDOUT_FILENO) && isatty(STDIN_FILENO);
	capture_survey(&top.capture);
	capture_start(&top.capture);
	if (top.curses)
		enter_curses();
	live_metrics_start(&top.live, workload);
	top.since = now_ns();
	for (uint64_t frame = 0; run_frame(&top) && frame + 1 != top.frames;
	     frame++)
		;
	return 0;
}

const struct command top_command = {
	"top", top_main,
	" [OPTIONS]\n"
	"Shows each CPU's rates and the hottest functions, live; as plain text if piped.\n"
	"  -e EVENT, -F HZ, -c PERIOD   as for record\n"
	"  -g, --call-graph fp          order by the share with all that a function calls\n"
	"  -M METRICS                   these in place of the rates, as for stat\n"
	"  --cgroups[=DEPTH]            the rates of each cgroup, to 3 levels down\n"
	"  -C CPUS, -p PIDS, -G CGROUPS only these\n"
	"  -I MS                        between frames (default 1000)\n"
	"  --direct                     take the PMU from perf, and drive it directly\n"
	"  -n FRAMES                    stop after this many\n"
};
