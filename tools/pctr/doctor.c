// SPDX-License-Identifier: MIT
#include <errno.h>
#include <glob.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli.h"

#define LOOP_INSTRUCTIONS 20000000
#define SAMPLES 20
#define MIXED_BYTES (4 << 20)
#define WATCHDOG "/proc/sys/kernel/nmi_watchdog"

enum verdict { FINE, WARNING, PROBLEM };

static json_t *findings;
static bool has_problem;

__attribute__((format(printf, 4, 5))) static void find(enum verdict verdict,
						       const char *topic,
						       const char *advice,
						       const char *format, ...)
{
	static const char *const words[] = { "ok", "warning", "problem" };
	char text[768];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	has_problem |= verdict == PROBLEM;
	if (findings) {
		json_array_append_new(
			findings, json_pack("{ss ss ss ss*}", "check", topic,
					    "verdict", words[verdict],
					    "finding", text, "advice", advice));
		return;
	}
	printf("%-8s %-9s %s\n", words[verdict], topic, text);
	if (advice)
		printf("%18s %s\n", "->", advice);
}

static bool check_module(void)
{
	const char *lockdown = first_line("/sys/kernel/security/lockdown");
	bool locked = *lockdown && !strstr(lockdown, "[none]");

	if (!access(SYSFS, F_OK)) {
		find(FINE, "module", NULL, "version %s is loaded",
		     first_line("/sys/module/pctr/version"));
		return true;
	}
	if (locked ||
	    *first_line("/sys/module/module/parameters/sig_enforce") == 'Y')
		find(PROBLEM, "module",
		     "enrol DKMS's key with \"mokutil --import /var/lib/dkms/mok.pub\", reboot, then \"modprobe pctr\"",
		     "not loaded, and this kernel rejects a module whose key it does not trust, as under Secure Boot");
	else
		find(PROBLEM, "module",
		     "\"modprobe pctr\"; if there is none, \"dkms status\" says why",
		     "not loaded");
	return false;
}

static bool check_rights(void)
{
	if (access("/dev/pctr", R_OK | W_OK)) {
		find(PROBLEM, "rights",
		     "run as root, or join the group pctr and log in again",
		     "/dev/pctr: %s", strerror(errno));
		return false;
	}
	if (pctr_apply(NULL, 0, PCTR_APPLY_DRY_RUN, PCTR_DRIVER_IDLE))
		find(WARNING, "rights",
		     "whole CPUs and the kernel need root or CAP_PERFMON",
		     "you can measure your own processes, in user mode");
	else
		find(FINE, "rights", NULL, "you can measure everything");
	return true;
}

static bool check_pmu(void)
{
	const char *pmu = first_line(SYSFS "cpu0/pmu");

	if (strcmp(pmu, "none") != 0) {
		find(FINE, "pmu", NULL, "%s, with the events of %s", pmu,
		     pctr_host_pmu());
		if (!pctr_event_table(NULL))
			find(FINE, "names", NULL,
			     "pctr has no table of this CPU's events; vendors' names work only if libpfm4 has them");
		return true;
	}
	if (is_virtual())
		find(PROBLEM, "pmu",
		     "give it one (QEMU: -cpu host); until then \"pctr record\" samples a timer",
		     "this virtual machine has no PMU");
	else
		find(PROBLEM, "pmu", "\"pctr record\" can still sample a timer",
		     "this CPU has no PMU that pctr can drive");
	return false;
}

/* The numbers of the first few processes that have perf events open. */
static void list_perf_users(char *list, size_t size)
{
	long previous = 0;
	glob_t links;

	*list = '\0';
	if (glob("/proc/[0-9]*/fd/*", 0, NULL, &links))
		return;
	for (size_t i = 0; i < links.gl_pathc && strlen(list) + 32 < size;
	     i++) {
		long pid =
			strtol(links.gl_pathv[i] + strlen("/proc/"), NULL, 10);
		char target[32] = "";

		if (pid == previous ||
		    readlink(links.gl_pathv[i], target, sizeof(target) - 1) <
			    0 ||
		    strcmp(target, "anon_inode:[perf_event]") != 0)
			continue;
		snprintf(list + strlen(list), size - strlen(list),
			 "; process %ld has perf events", pid);
		previous = pid;
	}
	globfree(&links);
}

/* A kernel may have a hard-lockup detector that needs no counter. */
static bool watchdog_needs_a_counter(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	bool buddy = false;
	char line[256];

	while (symbols && !buddy && fgets(line, sizeof(line), symbols))
		buddy = strstr(line, " watchdog_buddy_check_hardlockup");
	if (symbols)
		fclose(symbols);
	return !buddy;
}

static bool move_to(unsigned int cpu)
{
	cpu_set_t only[PCTR_MAX_CPUS / CPU_SETSIZE] = { 0 };

	CPU_SET_S(cpu, sizeof(only), only);
	return !sched_setaffinity(0, sizeof(only), only);
}

static int open_on_self(struct pctr_set **set, const struct pctr_events *events,
			uint64_t only, unsigned int flags)
{
	return pctr_open_on(
		set, events,
		&(struct pctr_target){ .size = sizeof(struct pctr_target),
				       .flags = flags,
				       .only = only });
}

/*
 * Appends an event that any general counter takes and no fixed one, and that
 * counts all the time: the cycles in which fewer than so many instructions end.
 * No two are the same, or they could share a counter.
 */
static int add_filler(struct pctr_events **events)
{
	char spec[48];

	snprintf(spec, sizeof(spec), "instructions/cmask=%u,inv/u",
		 16 + pctr_events_count(*events));
	return pctr_events_parse(events, spec, NULL);
}

static unsigned int general_counters(unsigned int cpu)
{
	return strtoul(first_line(SYSFS "cpu%u/counters", cpu), NULL, 10);
}

static bool has_fixed_counters(unsigned int cpu)
{
	return *first_line(SYSFS "cpu%u/fixed1/state", cpu);
}

/* How many of the counters that can count cycles pctr holds, at the least. */
static unsigned int held_by_pctr(const struct pctr_state *states, int count,
				 unsigned int cpu)
{
	unsigned int held = 0;

	for (int i = 0; i < count; i++) {
		const struct pctr_event *event = &states[i].event;
		bool own = states[i].cpu == cpu &&
			   states[i].state == PCTR_STATE_ON;

		/* Instructions, reference cycles and slots have fixed counters. */
		if (has_fixed_counters(cpu) &&
		    (!event->code || event->code == 0xc0))
			continue;
		for (int j = 0; j < i && own; j++)
			own = states[j].cpu != cpu ||
			      memcmp(&states[j].event, event, sizeof(*event)) !=
				      0;
		held += own;
	}
	return held;
}

/* A live watchdog holds one of the counters that can count cycles. */
static bool other_counters_are_free(unsigned int cpu, unsigned int held)
{
	struct pctr_events *events = NULL;
	struct pctr_set *set = NULL;
	uint64_t totals[PCTR_MAX_EVENTS];
	int err = has_fixed_counters(cpu) ?
			  pctr_events_parse(&events, "cycles:u", NULL) :
			  0;

	for (; held < general_counters(cpu) && !err; held++)
		err = add_filler(&events);
	err = err ?: open_on_self(&set, events, 0, 0);
	err = err ?: pctr_start(set) ?: pctr_totals(set, totals);
	pctr_close(set);
	pctr_events_free(events);
	return !err;
}

static void check_watchdog(bool direct)
{
	static uint16_t cpus[PCTR_MAX_CPUS];
	int count = pctr_cpus(first_line("/proc/sys/kernel/watchdog_cpumask"),
			      cpus);
	struct pctr_state *states;
	int on = pctr_snapshot(&states);

	for (int i = 0; i < count; i++) {
		if (!direct &&
		    !(move_to(cpus[i]) &&
		      other_counters_are_free(cpus[i], held_by_pctr(states, on,
								    cpus[i]))))
			continue;
		if (watchdog_needs_a_counter())
			find(WARNING, "watchdog",
			     "once pctr's direct driver is idle, write 0 and then 1 to " WATCHDOG,
			     "the NMI watchdog reads as on, but has no counter on cpu%u and is not running",
			     cpus[i]);
		break;
	}
	free(states);
}

/* Only a trial of the PMU's reservation could tell more, and that can harm its holder. */
static void check_holder(void)
{
	bool direct = !strcmp(first_line(SYSFS "cpu0/driver"), "direct");
	bool watchdog = *first_line(WATCHDOG) == '1';
	char users[160];

	if (direct) {
		find(WARNING, "holder",
		     "\"pctr show\" lists the counters, and \"pctr clear\" frees them",
		     "pctr holds the PMU, so perf's hardware events fail");
	} else {
		list_perf_users(users, sizeof(users));
		find(FINE, "holder", NULL,
		     "the PMU is left to perf, and the NMI watchdog is %s%s",
		     watchdog ? "on" : "off", users);
	}
	if (watchdog)
		check_watchdog(direct);
}

static void run_loop(void)
{
	unsigned long rounds = LOOP_INSTRUCTIONS / 2;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
}

/* Gives each portable event something to count: misses of every kind. */
static void run_mixed_work(void)
{
	volatile char *memory = mmap(NULL, MIXED_BYTES, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint32_t state = 1;

	if (memory == MAP_FAILED)
		die("out of memory");
	for (int i = 0; i < 20000; i++) {
		state = state * 1664525 + 1013904223;
		if (state >> 31)
			memory[state % MIXED_BYTES]++;
	}
	munmap((void *)memory, MIXED_BYTES);
	usleep(100);
}

/* Counts @work with the events that @only picks. */
static int measure(const struct pctr_events *events, uint64_t only,
		   void (*work)(void), uint64_t *counts)
{
	struct pctr_set *set;
	int err = open_on_self(&set, events, only, 0) ?: pctr_start(set);

	if (!err) {
		pctr_begin(set);
		work();
		pctr_end(set);
		err = pctr_read(set, counts);
	}
	pctr_close(set);
	return err < 0 ? err : 0;
}

static void find_failure(const char *topic, int err)
{
	const char *advice =
		"free a counter, or see the module's driver parameter";

	if (err == -EIO)
		advice = is_virtual() ?
				 "have the hypervisor pass the PMU through" :
				 "see the kernel's log";
	find(PROBLEM, topic, advice, "%s", pctr_error());
}

static bool check_loop(const struct pctr_events *instructions, unsigned int cpu)
{
	uint64_t count = 0;
	int err = measure(instructions, 0, run_loop, &count);
	bool right = llabs((long long)count - LOOP_INSTRUCTIONS) <=
		     LOOP_INSTRUCTIONS / 1000;

	if (err)
		find_failure("counting", err);
	else
		find(right ? FINE : PROBLEM, "counting",
		     right ? NULL : "do not rely on this machine's counts",
		     "cpu%u counts %s instructions as %s", cpu,
		     grouped(LOOP_INSTRUCTIONS), grouped(count));
	return !err;
}

/* A hypervisor may offer more counters than its host has left for it. */
static void check_all_counters(unsigned int cpu)
{
	uint64_t counts[PCTR_MAX_EVENTS] = { 0 };
	struct pctr_events *events = NULL;
	unsigned int count, dead = 0;
	int err = -ENOSPC;

	must(pctr_events_parse(&events, "instructions:u", NULL));
	pctr_events_parse(&events, "cycles:u", NULL);
	if (has_fixed_counters(cpu))
		pctr_events_parse(&events, "ref-cycles:u", NULL);
	for (unsigned int left = general_counters(cpu); left; left--)
		add_filler(&events);
	for (count = pctr_events_count(events); count; count--) {
		err = measure(events, (1ULL << count) - 1, run_loop, counts);
		if (err != -ENOSPC && err != -EOPNOTSUPP)
			break;
	}
	pctr_events_free(events);
	if (err)
		return find_failure("counters", err);

	for (unsigned int i = 0; i < count; i++)
		dead += counts[i] < LOOP_INSTRUCTIONS / 1000;
	if (dead)
		find(PROBLEM, "counters",
		     is_virtual() ?
			     "turn the host's NMI watchdog off, or count fewer events at once" :
			     "count fewer events at once",
		     "of %u free counters on cpu%u, %u stand still when all run",
		     count, cpu, dead);
	else
		find(FINE, "counters", NULL, "%u count together on cpu%u",
		     count, cpu);
}

struct names {
	unsigned int core_type, counted;
	char silent[320];
};

static int try_name(const struct pctr_event_info *info, void *context)
{
	struct pctr_events *events = NULL;
	struct names *names = context;
	const struct pctr_event *event;
	size_t used = strlen(names->silent);
	unsigned int index = 0;
	uint64_t count = 0;
	int err;

	/* The portable names are listed first. */
	if (strcmp(info->source, "alias") != 0)
		return 1;
	pctr_events_parse(&events, info->name, NULL);
	/* On a hybrid, a name may have an event for each core type. */
	while ((event = pctr_events_get(events, index)) && event->core_type &&
	       event->core_type != names->core_type)
		index++;
	if (event && !(event->flags & PCTR_SOFTWARE)) {
		err = measure(events, 1ULL << index, run_mixed_work, &count);
		if (err)
			find(err == -EIO ? PROBLEM : WARNING, "events", NULL,
			     "%s: %s", info->name, pctr_error());
		else if (!count && is_virtual())
			snprintf(names->silent + used,
				 sizeof(names->silent) - used, "%s%s",
				 used ? ", " : "", info->name);
		else
			names->counted++;
	}
	pctr_events_free(events);
	return 0;
}

static void check_names(unsigned int cpu, unsigned int core_type)
{
	struct names names = { core_type };

	pctr_list(NULL, try_name, &names);
	find(FINE, "events", NULL, "%u portable names count on cpu%u",
	     names.counted, cpu);
	if (*names.silent)
		find(WARNING, "events",
		     "ask the host's owner which events it allows",
		     "these stay at 0, and may be filtered by the hypervisor: %s",
		     names.silent);
}

static int count_sample(const struct pctr_record *record, void *context)
{
	*(unsigned int *)context += record->type == PCTR_RECORD_SAMPLE;
	return 0;
}

static void check_sampling(unsigned int cpu)
{
	struct pctr_events *events = NULL;
	unsigned int samples = 0;
	struct pctr_set *set;
	bool right;
	int err;

	must(pctr_events_parse(&events, "instructions:u", NULL));
	pctr_events_get(events, 0)->period = LOOP_INSTRUCTIONS / SAMPLES;
	err = open_on_self(&set, events, 0, 0) ?: pctr_start(set);
	if (!err) {
		run_loop();
		err = pctr_stop(set) ?: pctr_drain(set, count_sample, &samples);
	}
	right = abs((int)samples - SAMPLES) <= 1;
	if (err == -EOPNOTSUPP)
		find(WARNING, "sampling",
		     "\"pctr record\" samples a timer instead", "%s",
		     pctr_error());
	else if (err)
		find_failure("sampling", err);
	else
		find(right ? FINE : PROBLEM, "sampling",
		     right ? NULL : "sample with \"pctr record -e cpu-clock\"",
		     "cpu%u takes %u samples, where %u are due", cpu, samples,
		     SAMPLES);
	pctr_close(set);
	pctr_events_free(events);
}

/* The module has a reason only while it has a set. */
static void name_driver(const struct pctr_events *instructions)
{
	struct pctr_set *set;
	int err = open_on_self(&set, instructions, 0, PCTR_OPEN_INHERIT);

	if (err)
		return find_failure("driver", err);
	find(FINE, "driver",
	     strcmp(pctr_driver(set), "direct") != 0 ?
		     "the direct one costs less: with kernel.nmi_watchdog=0, use --direct, or driver=direct for the module" :
		     NULL,
	     "%s, because %s", pctr_driver(set),
	     first_line(SYSFS "driver_reason"));
	pctr_close(set);
}

static void check_each_core_type(void)
{
	static uint16_t cpus[PCTR_MAX_CPUS];
	int count = must(pctr_cpus(NULL, cpus));
	struct pctr_events *instructions = NULL;
	bool seen[256] = { false }, counts = false;

	must(pctr_events_parse(&instructions, "instructions:u", NULL));
	for (int i = 0; i < count; i++) {
		unsigned long type =
			strtoul(first_line(SYSFS "cpu%u/core_type", cpus[i]),
				NULL, 0) %
			256;

		if (seen[type] || !move_to(cpus[i]))
			continue;
		seen[type] = true;
		if (!check_loop(instructions, cpus[i]))
			continue;
		counts = true;
		check_all_counters(cpus[i]);
		check_names(cpus[i], type);
		check_sampling(cpus[i]);
	}
	if (counts)
		name_driver(instructions);
	pctr_events_free(instructions);
}

static int doctor(int argc, char **argv)
{
	static const struct option names[] = {
		{ "json", no_argument, NULL, 'j' }, { NULL }
	};

	while (next_option(argc, argv, "", names) != -1)
		findings = json_array();
	no_more_operands(argc, argv);

	if (check_module() && check_pmu() && check_rights()) {
		check_holder();
		check_each_core_type();
	}
	if (findings)
		print_json(stdout, json_pack("{sb so}", "trusted", !has_problem,
					     "findings", findings));
	else
		printf("\nThis machine's counts %s be trusted.\n",
		       has_problem ? "cannot yet" : "can");
	return has_problem;
}

const struct command doctor_command = {
	"doctor", doctor,
	" [--json]\n"
	"Tries counters, events and sampling on each core type, and says what to do if that fails.\n"
};
