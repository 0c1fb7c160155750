// SPDX-License-Identifier: MIT
#include <errno.h>
#include <glob.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "doctor.h"

#define WATCHDOG "/proc/sys/kernel/nmi_watchdog"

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
static void check_holder(bool anonymous)
{
	bool direct = !strcmp(first_line(SYSFS "cpu0/driver"), "direct");
	bool watchdog = *first_line(WATCHDOG) == '1';
	char users[160] = "";

	if (direct) {
		find(WARNING, "holder",
		     "\"pctr show\" lists the counters, and \"pctr clear\" frees them",
		     "pctr holds the PMU, so perf's hardware events fail");
	} else {
		if (!anonymous)
			list_perf_users(users, sizeof(users));
		find(FINE, "holder", NULL,
		     "the PMU is left to perf, and the NMI watchdog is %s%s",
		     watchdog ? "on" : "off", users);
	}
	if (watchdog)
		check_watchdog(direct);
}

/* Nothing here names a user, a process, a file or the machine. */
static void write_report(FILE *out, const char *path, json_t *results)
{
	struct utsname system;
	json_t *report;

	uname(&system);
	report = json_pack("{ss so ss sb}", "version", PCTR_VERSION, "kernel",
			   json_text(system.release), "cpu", cpu_model(),
			   "virtual", is_virtual());
	json_object_set_new(
		report, "microcode",
		json_text(first_line(
			"/sys/devices/system/cpu/cpu0/microcode/version")));
	json_object_set_new(report, "cpus",
			    json_integer(sysconf(_SC_NPROCESSORS_ONLN)));
	json_object_update(report, results);
	if (json_dumpf(report, out, JSON_INDENT(1)) || fputc('\n', out) < 0 ||
	    fclose(out))
		die("%s: %s", path, strerror(errno));
	json_decref(report);
	note("attach %s to a bug report; it holds no personal data", path);
}

static int doctor(int argc, char **argv)
{
	static const struct option names[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "report", optional_argument, NULL, 'r' },
		{ NULL }
	};
	const char *path = NULL;
	json_t *results;
	FILE *report;
	int option;

	while ((option = next_option(argc, argv, "", names)) != -1) {
		findings.quiet |= option == 'j';
		if (option == 'r')
			path = optarg ?:
				       optind < argc && *argv[optind] != '-' ?
				       argv[optind++] :
				       "pctr-report.json";
	}
	no_more_operands(argc, argv);
	report = path ? fopen(path, "we") : NULL;
	if (path && !report)
		die("%s: %s", path, strerror(errno));

	findings.list = json_array();
	if (check_module() && check_pmu() && check_rights()) {
		check_holder(report);
		check_each_core_type(report);
	}
	results = json_pack("{sb so}", "trusted", !findings.has_problem,
			    "findings", findings.list);
	if (findings.quiet)
		print_json(stdout, json_incref(results));
	else
		printf("\nThis machine's counts %s be trusted.\n",
		       findings.has_problem ? "cannot yet" : "can");
	fflush(stdout);
	if (report)
		write_report(report, path, results);
	json_decref(results);
	return findings.has_problem;
}

const struct command doctor_command = {
	"doctor", doctor,
	" [--json] [--report [FILE]]\n"
	"Tries counters, events and sampling on each core type, and says what to do if that fails.\n"
	"  --report   also measure skid, noise, and pctr beside perf, and write all of it\n"
	"             to FILE (pctr-report.json), for a bug report\n"
};
