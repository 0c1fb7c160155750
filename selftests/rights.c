// SPDX-License-Identifier: GPL-2.0
/* Who may use /dev/pctr for what, and the grant of rdpmc. */
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "lib/harness.h"
#include "lib/sets.h"

/* Before Linux 5.16, a fatal signal kills all who share the address space. */
static void give_up(int signal)
{
	_exit(1);
}

static bool rdpmc_works(void)
{
	pid_t child = vfork();
	int status;

	/* It shares the address space, and with it the right. */
	if (!child) {
		signal(SIGSEGV, give_up);
		_exit((int)(__builtin_ia32_rdpmc(0) & 0));
	}
	waitpid(child, &status, 0);
	return !status;
}

TEST_IF(rdpmc_lasts_as_long_as_the_mapping, DIRECT, HAS_PAGE)
{
	struct pctr_set *set;
	pid_t child;

	CHECK(!rdpmc_works());
	set = open_self("instructions:u");
	CHECK(rdpmc_works());
	pin(1);
	CHECK(rdpmc_works());

	child = fork();
	if (!child) {
		/* The handle still works here, by ioctl, and reads the parent. */
		CHECK(!rdpmc_works() && total_of(set) > 0);
		pctr_close(set);
		exit(0);
	}
	join(child);
	CHECK(rdpmc_works());
	pctr_close(set);
	CHECK(!rdpmc_works());
	pin(0);
	CHECK(!rdpmc_works());
}

/* Makes perf's next grant of rdpmc on @cpu zero every counter there. */
static void dirty_counters(int cpu)
{
	int events[8];

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		events[i] = perf_count(PERF_COUNT_HW_INSTRUCTIONS, cpu);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		close(events[i]);
}

static void check_grant_keeps_totals(void)
{
	struct pctr_set *set;

	PUT("all/ctr0/value", "0");
	spin(LOOP / 2);
	set = open_self("instructions:u");
	SAME_TEXT(pctr_method(set), BEST_METHOD);
	pin(1);
	spin(LOOP / 2);
	NEAR(get_number("all/ctr0/value"), LOOP);
	NEAR(total_of(set), LOOP / 2);
}

TEST(a_grant_after_perf_wipes_no_total, DIRECT)
{
	dirty_counters(0);
	dirty_counters(1);
	PUT("all/ctr0/config", "0xc0,usr,period=1000000");
	check_grant_keeps_totals();
}

TEST(nor_on_a_cpu_that_was_offline, DIRECT)
{
	dirty_counters(1);
	set_online(1, false);
	PUT("all/ctr0/config", "0xc0,usr");
	pctr_close(open_self("instructions:u"));
	set_online(1, true);
	check_grant_keeps_totals();
}

TEST(nor_if_rdpmc_was_forbidden_at_first, DIRECT)
{
	struct pctr_set *set;

	dirty_counters(0);
	dirty_counters(1);
	PUT(rdpmc_setting(), "0");
	PUT("all/ctr0/config", "0xc0,usr");
	set = open_self("instructions:u");
	PUT(rdpmc_setting(), "1");
	SAME_TEXT(pctr_method(set), "ioctl");
	pctr_close(set);
	check_grant_keeps_totals();
}

#define SETUID_SPIN "/tmp/pctr-setuid-spin"

static void act_as_a_member(pid_t stranger)
{
	struct tally tally = { .pid = getpid() };
	struct pctr_state *states;
	struct pctr_set *set;
	pid_t own;

	become(NOBODY, NOBODY);
	prctl(PR_SET_DUMPABLE, 1);
	set = open_self("instructions");
	SAME_TEXT(pctr_name(set, 0), "instructions:u");
	spin(LOOP);
	NEAR(total_of(set), LOOP);
	CHECK(!rdpmc_works());
	EQUAL(pctr_program(set, 0, events_of("instructions:k"), 0), -EPERM);
	pctr_close(set);

	EQUAL(try_open_on("instructions:k", PCTR_THIS_THREAD, 0, NULL), -EPERM);
	EQUAL(try_open_on("instructions:u", PCTR_ON_CPUS, 0, NULL), -EPERM);
	EQUAL(try_open_on("instructions:u", getppid(), 0, NULL), -EPERM);
	EQUAL(try_open_on("instructions:u", stranger, TREE, NULL), -EPERM);
	EQUAL(pctr_snapshot(&states), -EPERM);
	EQUAL(pctr_apply(NULL, 0, PCTR_APPLY_REPLACE, 0), -EPERM);

	own = keep_busy(1);
	EQUAL(try_open_on("instructions:u", own, TREE, NULL), 0);
	kill(own, SIGKILL);

	set = open_on("instructions:u", PCTR_THIS_THREAD, PCTR_OPEN_INHERIT,
		      NULL);
	OK(pctr_start(set));
	EQUAL(system(text(SETUID_SPIN " %d", LOOP)), 0);
	EQUAL(pctr_totals(set, &(uint64_t){ 0 }), -EIO);
	CONTAINS(pctr_error(), "set-id");
	pctr_close(set);

	/* Late interrupts land in the kernel, and must not show where. */
	set = open_on("branches,instructions/period=997,stack/",
		      PCTR_THIS_THREAD, 0, NULL);
	OK(pctr_start(set));
	for (int i = 0; i < 20000; i++)
		getppid();
	OK(pctr_drain(set, count_record, &tally));
	CHECK(tally.samples > 10);
	EQUAL(tally.kernel, 0);
	exit(0);
}

/* The packages give the device to the group pctr; here NOBODY stands for it. */
TEST(a_member_measures_only_their_own, BOTH | EMULATED)
{
	pid_t stranger = fork(), member;

	if (!stranger) {
		become(NOBODY - 1, NOBODY);
		prctl(PR_SET_DUMPABLE, 1);
		pause();
	}
	EQUAL(system(text("cp %s " SETUID_SPIN, beside_us("spin"))), 0);
	CHECK(!chmod(SETUID_SPIN, 04755));
	CHECK(!chown("/dev/pctr", 0, NOBODY) && !chmod("/dev/pctr", 0660));
	inject(FAULT_LATE_NMI, 40);
	member = fork();
	if (!member)
		act_as_a_member(stranger);
	join(member);
	unload_module();
}

TEST(others_cannot_open_the_device, AUTO)
{
	pid_t child = fork();

	if (child) {
		join(child);
		return;
	}
	become(NOBODY - 1, NOBODY - 1);
	EQUAL(try_open_on("instructions:u", PCTR_THIS_THREAD, 0, NULL),
	      -EACCES);
	CONTAINS(pctr_error(), "group pctr");
	exit(0);
}
