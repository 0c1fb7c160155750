// SPDX-License-Identifier: MIT
#include <cpuid.h>
#include <errno.h>
#include <glob.h>
#include <sched.h>
#include <stdarg.h>
#include <unistd.h>

#include "cli.h"

#define LOOP_INSTRUCTIONS 20000000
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

static bool is_virtual(void)
{
	unsigned int ecx, unused;

	__cpuid(1, unused, unused, ecx, unused);
	return ecx >> 31;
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

static void check_holder(void)
{
	bool watchdog = *first_line(WATCHDOG) == '1';
	char holder[16], users[160];

	snprintf(holder, sizeof(holder), "%s", first_line(SYSFS "holder"));
	if (!strcmp(holder, "perf")) {
		list_perf_users(users, sizeof(users));
		find(FINE, "holder",
		     watchdog ?
			     "for the faster direct driver, \"sysctl kernel.nmi_watchdog=0\"" :
			     NULL,
		     "perf holds the PMU%s%s",
		     watchdog ? ", for the NMI watchdog" : "", users);
		return;
	}
	if (!strcmp(holder, "pctr"))
		find(WARNING, "holder",
		     "\"pctr show\" lists the counters, and \"pctr clear\" frees them",
		     "pctr holds the PMU, so perf's hardware events fail");
	else if (!strcmp(holder, "nobody"))
		find(FINE, "holder", NULL, "nobody holds the PMU");
	else
		return;

	if (watchdog && watchdog_needs_a_counter())
		find(WARNING, "watchdog",
		     "once pctr is idle, write 0 and then 1 to " WATCHDOG,
		     "the NMI watchdog reads as on, but has no counter and is not running");
}

static void run_loop(void)
{
	unsigned long rounds = LOOP_INSTRUCTIONS / 2;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
}

static void check_loop(unsigned int cpu, bool name_driver)
{
	struct pctr_set *set;
	uint64_t count = 0;
	int err = pctr_open(&set, "instructions:u");

	if (!err) {
		pctr_begin(set);
		run_loop();
		pctr_end(set);
		err = pctr_read(set, &count);
	}
	if (err == -EIO)
		find(PROBLEM, "counting",
		     is_virtual() ? "have the hypervisor pass the PMU through" :
				    "see the kernel's log",
		     "%s", pctr_error());
	else if (err < 0)
		find(PROBLEM, "counting",
		     "free a counter, or see the module's driver parameter",
		     "%s", pctr_error());
	else if (llabs((long long)count - LOOP_INSTRUCTIONS) >
		 LOOP_INSTRUCTIONS / 1000)
		find(PROBLEM, "counting",
		     "do not rely on this machine's counts",
		     "cpu%u counts %s instructions as %s", cpu,
		     grouped(LOOP_INSTRUCTIONS), grouped(count));
	else
		find(FINE, "counting", NULL,
		     "cpu%u counts %s instructions as %s", cpu,
		     grouped(LOOP_INSTRUCTIONS), grouped(count));
	pctr_close(set);

	/* The module has a reason only while it has a set. */
	if (err >= 0 && name_driver) {
		struct pctr_events *events = NULL;

		must(pctr_events_parse(&events, "instructions:u", NULL));
		must(pctr_open_on(&set, events,
				  &(struct pctr_target){
					  .size = sizeof(struct pctr_target),
					  .flags = PCTR_OPEN_INHERIT }));
		find(FINE, "driver", NULL, "%s, because %s", pctr_driver(set),
		     first_line(SYSFS "driver_reason"));
		pctr_close(set);
		pctr_events_free(events);
	}
}

static void check_each_core_type(void)
{
	static uint16_t cpus[PCTR_MAX_CPUS];
	int count = must(pctr_cpus(NULL, cpus));
	bool seen[256] = { false }, first = true;

	for (int i = 0; i < count; i++) {
		unsigned long type =
			strtoul(first_line(SYSFS "cpu%u/core_type", cpus[i]),
				NULL, 0) %
			256;
		cpu_set_t only[PCTR_MAX_CPUS / CPU_SETSIZE] = { 0 };

		CPU_SET_S(cpus[i], sizeof(only), only);
		if (seen[type] || sched_setaffinity(0, sizeof(only), only))
			continue;
		seen[type] = true;
		check_loop(cpus[i], first);
		first = false;
	}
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
	"Counts a known loop on each core type, and says what to do if that fails.\n"
};
