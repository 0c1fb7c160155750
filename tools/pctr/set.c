// SPDX-License-Identifier: MIT
#include "cli.h"

/* Returns 0 or a libpctr error. */
int add_entries(struct entries *entries, struct pctr_events *events,
		const char *list, unsigned int counter)
{
	static const struct pctr_event clock = { .flags = PCTR_CPU_CLOCK };
	static uint16_t cpus[PCTR_MAX_CPUS];
	int count = list ? pctr_cpus(list, cpus) : 1;
	unsigned int total = pctr_events_count(events);

	if (count < 0)
		return count;
	entries->states = reallocarray(entries->states,
				       entries->count + (size_t)count * total,
				       sizeof(*entries->states));
	if (!entries->states)
		die("out of memory");

	for (unsigned int i = 0; i < total; i++) {
		const struct pctr_event *event = pctr_events_get(events, i) ?:
							 &clock;
		char config[256];
		/* Only what has a config can be in sysfs, and a clock has none. */
		int err = pctr_config_of(event, config, sizeof(config));

		if (err)
			return err;
		for (int n = 0; n < count; n++)
			entries->states[entries->count++] = (struct pctr_state){
				.cpu = list ? cpus[n] : PCTR_EVERY_CPU,
				.counter = counter,
				.state = PCTR_STATE_ON,
				.event = *event,
			};
	}
	return 0;
}

static int set(int argc, char **argv)
{
	static const struct option names[] = {
		{ "counter", required_argument, NULL, 'n' },
		{ "cpu", required_argument, NULL, 'C' },
		{ "direct", no_argument, NULL, OPTION_DIRECT },
		{ "event", required_argument, NULL, 'e' },
		{ NULL }
	};
	unsigned int counter = PCTR_ANY_COUNTER, flags = 0;
	enum pctr_driver_id driver = PCTR_DRIVER_IDLE;
	struct pctr_events *events = NULL;
	struct entries entries = { 0 };
	const char *cpus = NULL;
	uint64_t period = 0;
	int option;

	while ((option = next_option(argc, argv, "aC:c:e:g", names)) != -1) {
		if (option == 'C')
			cpus = optarg;
		else if (option == 'c')
			period = number_option("-c", optarg, 1, INT64_MAX);
		else if (option == 'e')
			must_parse(pctr_events_parse(&events, optarg, NULL));
		else if (option == 'g')
			flags = PCTR_STACK;
		else if (option == OPTION_DIRECT)
			driver = PCTR_DRIVER_DIRECT;
		else if (option == 'n')
			counter = counter_option(optarg);
	}
	while (optind < argc)
		must_parse(pctr_events_parse(&events, argv[optind++], NULL));
	if (!events)
		die_usage("set needs an event, such as \"instructions\"");
	if (counter != PCTR_ANY_COUNTER && pctr_events_count(events) > 1)
		die_usage("--counter takes one event");

	must_parse(add_entries(&entries, events, cpus, counter));
	for (unsigned int i = 0; i < entries.count; i++) {
		struct pctr_event *event = &entries.states[i].event;

		event->period = event->period ? event->period : period;
		event->flags |= flags;
	}
	must(pctr_apply(entries.states, entries.count, 0, driver));
	free(entries.states);
	pctr_events_free(events);
	return 0;
}

const struct command set_command = {
	"set", set,
	" [-C CPUS] [--counter ctrN] [-c PERIOD [-g]] EVENTS\n"
	"Starts counters in sysfs, which run until \"pctr clear\". All start or none do.\n"
	"  -C CPUS          only these, such as 0,2-5\n"
	"  --counter ctrN   this counter, whatever it counts now; otherwise a free one\n"
	"  -c PERIOD        log a sample to debugfs every PERIOD events\n"
	"  -g               with call stacks\n"
	"  --direct         take the PMU from perf, and drive it directly\n"
};
