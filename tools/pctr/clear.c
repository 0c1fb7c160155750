// SPDX-License-Identifier: MIT
#include "cli.h"

static bool is_among(unsigned int cpu, const uint16_t *cpus, int count)
{
	while (count && cpus[count - 1] != cpu)
		count--;
	return count;
}

static void clear_some(const char *list, uint32_t counters)
{
	static uint16_t cpus[PCTR_MAX_CPUS];
	int listed = list ? must_parse(pctr_cpus(list, cpus)) : 0;
	struct pctr_state *states;
	int count = must(pctr_snapshot(&states));
	unsigned int chosen = 0;

	for (int i = 0; i < listed; i++)
		if (!*first_line(SYSFS "cpu%u/pmu", cpus[i]))
			die("cpu%u has never been online", cpus[i]);
	/* A counter that was named and is held is refused, not passed over. */
	for (int i = 0; i < count; i++)
		if ((counters ? counters >> states[i].counter & 1 :
				!states[i].owner) &&
		    (!list || is_among(states[i].cpu, cpus, listed)))
			states[chosen++] = (struct pctr_state){
				.cpu = states[i].cpu,
				.counter = states[i].counter
			};
	must(pctr_apply(states, chosen, 0, PCTR_DRIVER_IDLE));
	free(states);
}

static int clear(int argc, char **argv)
{
	static const struct option names[] = {
		{ "samples", no_argument, NULL, 's' },
		{ "cpu", required_argument, NULL, 'C' },
		{ NULL }
	};
	const char *cpus = NULL;
	uint32_t counters = 0;
	bool samples = false;
	int option, error;

	while ((option = next_option(argc, argv, "aC:", names)) != -1) {
		if (option == 'C')
			cpus = optarg;
		samples |= option == 's';
	}
	while (optind < argc)
		counters |= 1U << counter_option(argv[optind++]);

	if (cpus || counters)
		clear_some(cpus, counters);
	else
		must(pctr_apply(NULL, 0, PCTR_APPLY_REPLACE, PCTR_DRIVER_IDLE));
	error = samples ? write_to(SYSFS "clear_samples", "1") : 0;
	if (error)
		die(SYSFS "clear_samples: %s", strerror(error));
	return 0;
}

const struct command clear_command = {
	"clear", clear,
	" [-C CPUS] [--samples] [COUNTER...]\n"
	"Turns counters off: those named, such as ctr0, or all that no process holds.\n"
	"  --samples   also drop the samples in debugfs\n"
};
