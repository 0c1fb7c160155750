// SPDX-License-Identifier: MIT
/*
 * The command lines of OpenBSD's pctr and of its forerunner, pctrctl. As there,
 * every failure exits with 1.
 */
#include <ctype.h>

#include "cli.h"

#define UMASK_ANY_AGENT 0x20

struct request {
	int counter;
	bool list, has_event;
	unsigned int states; /* MESI */
	bool any_agent;
	struct pctr_event event;
};

static unsigned int parse(const char *what, const char *text, int base,
			  unsigned long max)
{
	char *end;
	unsigned long number = strtoul(text, &end, base);

	if (!isxdigit((unsigned char)*text) || *end || number > max)
		die(base == 16 ? "%s must be hexadecimal, up to %lx" :
				 "%s must be decimal, up to %lu",
		    what, max);
	return number;
}

struct survey {
	const struct pctr_event *wanted;
	bool known, works_unmasked;
};

static bool encode(const char *name, struct pctr_event *event)
{
	struct pctr_events *events = NULL;
	const struct pctr_event *found =
		pctr_events_parse(&events, name, NULL) ?
			NULL :
			pctr_events_get(events, 0);
	bool usable = found && !(found->flags & PCTR_CPU_CLOCK);

	if (usable)
		*event = *found;
	pctr_events_free(events);
	return usable;
}

static int print_event(const struct pctr_event_info *info, void *unused)
{
	struct pctr_event event;

	if (encode(info->name, &event))
		printf("%3.2x %4.2x  %-40s %s\n", event.code, event.umask,
		       info->name, info->description);
	return 0;
}

static int compare_event(const struct pctr_event_info *info, void *context)
{
	struct survey *survey = context;
	struct pctr_event event;

	if (!encode(info->name, &event) || event.code != survey->wanted->code)
		return 0;
	survey->known = true;
	survey->works_unmasked |= !event.umask;
	return survey->works_unmasked || survey->wanted->umask;
}

static void check_listed(const struct pctr_event *event)
{
	struct survey survey = { .wanted = event };

	must(pctr_list(NULL, compare_event, &survey));
	if (!survey.known)
		die("this CPU has no event %02x; \"pctr -l\" lists them",
		    event->code);
	if (!survey.works_unmasked && !event->umask)
		die("event %02x needs a unit mask", event->code);
}

/* 1996: -s COUNTER [e|c][u][k] EVENT. */
static void parse_operands(struct request *request, int count, char **operands)
{
	if (request->has_event || request->counter < 0 || count > 2)
		die("\"%s\" is not expected here", operands[0]);
	request->has_event = true;
	request->event.code =
		parse("the event", operands[count - 1], 16, 0xfff);
	for (const char *letter = count == 2 ? operands[0] : ""; *letter;
	     letter++) {
		if (!strchr("ecuk", *letter))
			die("\"%s\" may only have the letters e, c, u and k",
			    operands[0]);
		if (*letter == 'e')
			request->event.flags &= ~PCTR_CLOCKS;
		else
			request->event.flags |= *letter == 'c' ? PCTR_CLOCKS :
						*letter == 'u' ? PCTR_USR :
								 PCTR_OS;
	}
}

static void parse_option(struct request *request, int option)
{
	static const char flag_letters[] = "ukeic", state_letters[] = "ISEM";
	static const uint32_t flags[] = { PCTR_USR, PCTR_OS, PCTR_EDGE,
					  PCTR_INV, PCTR_CLOCKS };

	if (strchr(flag_letters, option))
		request->event.flags |=
			flags[strchr(flag_letters, option) - flag_letters];
	else if (strchr(state_letters, option))
		request->states |=
			1U << (strchr(state_letters, option) - state_letters);
	else if (option == 'A')
		request->any_agent = true;
	else if (option == 'l')
		request->list = true;
	else if (option == 's')
		request->counter =
			(int)parse("the counter", optarg, 10, PCTR_FIXED - 1);
	else if (option == 'm')
		request->event.umask =
			parse("the unit mask", optarg, 16, 0xffff);
	else if (option == 't')
		request->event.cmask = parse("the threshold", optarg, 10, 0xff);
	else if (option == 'f')
		request->event.code = parse("the event", optarg, 16, 0xfff);
	else
		die("-%c is unknown or lacks its value; see \"pctr --help\"",
		    optopt);
	request->has_event |= option == 'f';
}

static void add_intel_masks(struct request *request)
{
	if (!request->states && !request->any_agent)
		return;
	if (!__builtin_cpu_is("intel") || !strcmp(pctr_host_pmu(), "p5") ||
	    !strcmp(pctr_host_pmu(), "netburst"))
		die("-M, -E, -S, -I and -A are for Intel's P6 and its successors");
	if (request->states && request->any_agent)
		die("-A does not go with -M, -E, -S or -I");
	request->event.umask |= request->any_agent ? UMASK_ANY_AGENT :
						     request->states;
}

int openbsd_main(int argc, char **argv)
{
	struct request request = { .counter = -1 };
	int option;

	opterr = 0;
	while ((option = getopt(argc, argv, "AEIMScef:iklm:s:t:u")) != -1)
		parse_option(&request, option);
	if (optind < argc)
		parse_operands(&request, argc - optind, argv + optind);

	if (request.list) {
		printf("%3s %4s  %s\n", "-f", "-m", "name");
		return must(pctr_list(NULL, print_event, NULL));
	}
	if (request.counter < 0)
		die("-s must say which counter");
	add_intel_masks(&request);
	if (request.has_event)
		check_listed(&request.event);

	return must(pctr_apply(
		&(struct pctr_state){
			.cpu = PCTR_EVERY_CPU,
			.counter = request.counter,
			.state = request.has_event ? PCTR_STATE_ON : 0,
			.event = request.event },
		1, 0, PCTR_DRIVER_IDLE));
}
