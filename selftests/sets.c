// SPDX-License-Identifier: GPL-2.0
/* /dev/pctr and libpctr: sets on tasks and on CPUs, regions and samples. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/harness.h"
#include "lib/sets.h"

TEST(a_region_counts_true, BOTH)
{
	struct pctr_set *set = open_self("instructions:u,tsc,branches:u");
	uint64_t counts[3];

	SAME_TEXT(pctr_driver(set), test_driver);
	SAME_TEXT(pctr_method(set), BEST_METHOD);
	EQUAL(pctr_read(set, counts), -ENODATA);
	pctr_begin(set);
	spin(LOOP);
	pctr_end(set);
	OK(pctr_read(set, counts));
	NEAR(counts[0], LOOP);
	CHECK(counts[1] > LOOP / 100);
	NEAR(counts[2], LOOP / 4);
	SAME_TEXT(pctr_name(set, 1), "tsc");
	pctr_close(set);
	SAME_TEXT(get("cpu0/driver"), "idle");
}

TEST(calibration_leaves_only_the_region, BOTH | EMULATED)
{
	struct pctr_set *set = open_self("instructions:u");
	uint64_t count, least = UINT64_MAX;

	OK(pctr_calibrate(set));
	for (int round = 0; round < 10; round++) {
		pctr_begin(set);
		spin(400);
		pctr_end(set);
		OK(pctr_read(set, &count));
		least = count < least ? count : least;
	}
	/* The call, and spin()'s own first and last instructions. */
	BETWEEN(least, 400, 415);
}

TEST(a_disturbed_region_says_so, BOTH)
{
	struct pctr_set *set = open_self("instructions:u");
	int quiet = PCTR_SWITCHED;
	uint64_t count;

	for (int round = 0; round < 20 && quiet; round++) {
		pctr_begin(set);
		pctr_end(set);
		quiet = pctr_read(set, &count);
	}
	EQUAL(quiet, 0);
	pctr_begin(set);
	sleep_ms(2);
	pctr_end(set);
	EQUAL(pctr_read(set, &count), PCTR_SWITCHED);
	pctr_begin(set);
	pin(1);
	pctr_end(set);
	EQUAL(pctr_read(set, &count), PCTR_SWITCHED | PCTR_MIGRATED);
}

TEST_IF(a_thread_reads_itself_with_no_system_call, BOTH | EMULATED, HAS_PAGE)
{
	struct sock_filter only_exit[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_exit_group, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
	};
	struct pctr_set *set;
	pid_t child = fork();
	uint64_t counts[2];

	if (child) {
		join(child);
		return;
	}
	set = open_self("instructions:u,branches:u");
	CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		     &(struct sock_fprog){ ARRAY_SIZE(only_exit), only_exit }));
	pctr_begin(set);
	spin(LOOP / 10);
	pctr_end(set);
	_exit(pctr_read(set, counts) < 0 || counts[0] < LOOP / 10 ||
	      pctr_totals(set, counts));
}

TEST(stop_start_and_program, BOTH)
{
	uint64_t totals[2];

	for (int kind = 0; kind < 2; kind++) {
		struct pctr_set *set =
			open_on("instructions:u,branches:u",
				kind ? PCTR_ON_CPUS : PCTR_THIS_THREAD, 0, "0");

		OK(pctr_start(set));
		spin(LOOP / 2);
		OK(pctr_stop(set));
		spin(LOOP / 2);
		sleep_ms(1);
		OK(pctr_start(set));
		spin(LOOP / 2);
		OK(pctr_totals(set, totals));
		NEAR(totals[0], LOOP);

		OK(pctr_program(set, 1, events_of("instructions:u"), 0));
		spin(LOOP);
		OK(pctr_totals(set, totals));
		NEAR(totals[0], 2 * LOOP);
		NEAR(totals[1], LOOP);
		SAME_TEXT(pctr_name(set, 1), "instructions:u");
		EQUAL(pctr_program(set, 2, events_of("cycles"), 0), -EINVAL);
		pctr_close(set);
	}
}

/* The new event can have a counter only once the old one has gone. */
TEST(an_event_is_changed_on_a_full_pmu, BOTH)
{
	const char *spec = "branches:u";
	uint64_t totals[PCTR_MAX_EVENTS];
	struct pctr_set *set;

	while (!try_open_on(text("%s,branches:u", spec), PCTR_THIS_THREAD, 0,
			    NULL))
		spec = text("%s,branches:u", spec);
	set = open_self(spec);
	SAME_TEXT(pctr_method(set), BEST_METHOD);
	OK(pctr_program(set, 0, events_of("branches:uk"), 0));
	OK(pctr_program(set, 0, events_of("branches:u"), 0));
	spin(LOOP);
	OK(pctr_totals(set, totals));
	NEAR(totals[0], LOOP / 4);
	NEAR(totals[pctr_count(set) - 1], LOOP / 4);
}

static int open_by_ioctl(unsigned int flags)
{
	struct pctr_open request = {
		.flags = flags,
		.count = 1,
		.events = { *pctr_events_get(events_of("instructions:u"), 0) }
	};
	int fd = open("/dev/pctr", O_RDWR);

	CHECK(!ioctl(fd, PCTR_IOC_OPEN, &request));
	return fd;
}

/* Under direct the quick way cannot take a fault, and leaves it to the other. */
TEST(a_read_by_ioctl_reaches_any_memory, BOTH)
{
	struct pctr_values *fresh = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = open_by_ioctl(0);
	uint32_t switches;

	CHECK(!ioctl(fd, PCTR_IOC_START));
	spin(LOOP);
	CHECK(!ioctl(fd, PCTR_IOC_READ, fresh));
	NEAR(fresh->value[0], LOOP);
	switches = fresh->switches;
	sleep_ms(1);
	spin(LOOP);
	CHECK(!ioctl(fd, PCTR_IOC_READ, fresh));
	NEAR(fresh->value[0], 2 * LOOP);
	CHECK(fresh->switches > switches && !fresh->value[1]);

	CHECK(!mprotect(fresh, 4096, PROT_READ));
	CHECK(ioctl(fd, PCTR_IOC_READ, fresh) && errno == EFAULT);
	CHECK(ioctl(fd, PCTR_IOC_READ, -4096L) && errno == EFAULT);
}

TEST(a_set_for_perfs_pages_counts_only_under_direct, BOTH)
{
	int fd = open_by_ioctl(PCTR_OPEN_VIA_PERF);
	struct pctr_values values;

	SAME_TEXT(get("cpu0/driver"), under_direct() ? "direct" : "idle");
	EQUAL(ioctl(fd, PCTR_IOC_START) ? errno : 0,
	      under_direct() ? 0 : EOPNOTSUPP);
	EQUAL(ioctl(fd, PCTR_IOC_READ, &values) ? errno : 0,
	      under_direct() ? 0 : EOPNOTSUPP);
	EQUAL(try_open_on("instructions", PCTR_ON_CPUS, PCTR_OPEN_VIA_PERF,
			  NULL),
	      -EINVAL);
}

static void *spin_a_fifth(void *cpu)
{
	for (int turn = 0; turn < 4; turn++) {
		pin((int)(turn + (long)cpu) % 2);
		spin(LOOP / 20);
	}
	return NULL;
}

/* Five fifths: itself, a thread, a child, a grandchild and a new program. */
static void spin_as_a_family(void)
{
	pthread_t thread;
	pid_t child = fork();

	if (!child) {
		pid_t grandchild = fork();

		spin_a_fifth(NULL);
		if (!grandchild)
			execl(beside_us("spin"), "spin", text("%d", LOOP / 5),
			      NULL);
		join(grandchild);
		_exit(0);
	}
	CHECK(!pthread_create(&thread, NULL, spin_a_fifth, (void *)1));
	spin_a_fifth(NULL);
	pthread_join(thread, NULL);
	join(child);
}

TEST(threads_and_children_are_followed_among_neighbours, BOTH)
{
	struct pctr_set *set;

	keep_busy(0);
	keep_busy(1);
	set = open_on("instructions:u", PCTR_THIS_THREAD, PCTR_OPEN_INHERIT,
		      NULL);
	OK(pctr_start(set));
	spin_as_a_family();
	NEAR(total_of(set), LOOP);
	OK(pctr_stop(set));
	spin_as_a_family();
	NEAR(total_of(set), LOOP);
}

static int gate[2];

static void *spin_when_told(void *cpu)
{
	CHECK(read(gate[0], &(char){ 0 }, 1) == 1);
	return spin_a_fifth(cpu);
}

TEST(another_process_is_followed_with_its_threads, BOTH)
{
	struct pctr_set *set;
	pthread_t threads[4];
	pid_t child;

	CHECK(!pipe(gate));
	child = fork();
	if (!child) {
		for (long i = 0; i < 4; i++)
			pthread_create(&threads[i], NULL, spin_when_told,
				       (void *)i);
		spin_when_told(NULL);
		for (int i = 0; i < 4; i++)
			pthread_join(threads[i], NULL);
		_exit(0);
	}
	while (!strstr(get(text("/proc/%d/status", child)), "Threads:\t5"))
		sleep_ms(1);
	set = open_on("instructions:u", child, TREE, NULL);
	OK(pctr_start(set));
	EQUAL(write(gate[1], "12345", 5), 5);
	join(child);
	NEAR(total_of(set), LOOP);
	EQUAL(try_open_on("instructions:u", child, TREE, NULL), -ESRCH);
}

TEST(a_running_task_can_be_read_and_stopped, BOTH)
{
	struct pctr_set *set = open_on("instructions:u", keep_busy(1), 0, NULL);
	uint64_t total;

	OK(pctr_start(set));
	while (total_of(set) < LOOP / 10)
		sleep_ms(1);
	OK(pctr_stop(set));
	total = total_of(set);
	sleep_ms(20);
	EQUAL(total_of(set), total);
}

TEST(a_storm_of_forks_is_counted, BOTH)
{
	struct pctr_set *set = open_on("instructions:u", PCTR_THIS_THREAD,
				       PCTR_OPEN_INHERIT, NULL);
	pid_t child;

	OK(pctr_start(set));
	for (int i = 0; i < 600; i++) {
		child = vfork();
		if (!child) {
			spin(LOOP / 200);
			_exit(0);
		}
		join(child);
	}
	NEAR(total_of(set), 3 * LOOP);
}

/* Whatever takes counters beside it, moves it or changes its other event. */
TEST(reads_never_go_backwards, BOTH)
{
	struct pctr_set *set = open_self("instructions:u,branches:u");
	struct pctr_events *others = events_of("branches:u,instructions:u");
	uint64_t previous = 0, totals[2];
	unsigned int spare = counters_of("all", "").count > 5;

	for (int round = 0; round < 200; round++) {
		if (round % 5 == 0)
			pin(round / 5 % 2);
		if (round % 7 == 0)
			OK(pctr_program(set, 1, others, round % 2));
		if (round % 3 == 0 && spare)
			PUT("all/ctr0/config",
			    round % 2 ? "off" : "0xc0,period=30000");
		for (int i = 0; i < 200; i++) {
			spin(2500);
			OK(pctr_totals(set, totals));
			BETWEEN(totals[0], previous + 2500, previous + 1000000);
			previous = totals[0];
		}
	}
}

/*
 * The page's counts must carry on when the hardware wraps under them. The two
 * exceptions refuse the fast event on a task, as their counters differ.
 */
TEST_IF(reads_cross_hardware_wraps, BOTH | EMULATED,
	!chip_is("alderlake") &&
		!(chip_is("bulldozer") && !strcmp(test_driver, "shared")))
{
	struct pctr_set *set = open_self(text("r%x:u", METER_FAST_EVENT));
	uint64_t weight =
		(1ULL << get_number("cpu0/width")) / METER_WRAP_INSTRUCTIONS;
	uint64_t previous = 0, user = meter(METER_USER_INSTRUCTIONS);

	for (int round = 0; round < 200; round++) {
		spin(METER_WRAP_INSTRUCTIONS / 64);
		CHECK(total_of(set) > previous);
		previous = total_of(set);
		/* No real event is so fast that a second's poll would be late. */
		if (round % 4 == 0)
			sleep_ms(5);
	}
	NEAR(previous / weight, meter(METER_USER_INSTRUCTIONS) - user);
}

TEST(a_set_on_cpus_holds_its_counters, BOTH)
{
	struct pctr_set *set;
	uint64_t branches;

	PUT("cpu1/ctr0/period", "5000");
	set = open_on("branches:u", PCTR_ON_CPUS, 0, NULL);
	SAME_TEXT(get("all/ctr1/state"), text("held %d", getpid()));
	SAME_TEXT(get("cpu1/ctr0/period"), "5000");
	REFUSED("cpu0/ctr1/event", "off", EBUSY,
		text("process %d holds", getpid()));
	REFUSED("all/ctr1/value", "0", EBUSY, "holds");
	OK(pctr_start(set));
	spin(LOOP / 2);
	pin(1);
	spin(LOOP / 2);
	NEAR(total_of(set), LOOP / 4);
	OK(pctr_cpu_totals(set, 0, &branches));
	WITHIN(branches, LOOP / 8, LOOP / 4000);
	pctr_close(set);
	SAME_TEXT(get("all/ctr1/state"), "off");
}

TEST(too_many_events_claim_nothing, BOTH)
{
	const char *many =
		"branches,branches,branches,branches,branches,branches,branches,branches,branches";

	EQUAL(try_open_on(many, PCTR_THIS_THREAD, 0, NULL), -ENOSPC);
	CONTAINS(pctr_error(),
		 text("%u general",
		      counters_of("all", "ctr").count -
			      (chip_is("skylake-tsx") && under_direct())));
	EQUAL(try_open_on(many, PCTR_ON_CPUS, 0, NULL), -ENOSPC);
	SAME_TEXT(get("cpu0/driver"), "idle");
	set_online(1, false);
	EQUAL(try_open_on("branches", PCTR_ON_CPUS, 0, "1"), -ENODEV);
	CONTAINS(pctr_error(), "cpu1 is offline");
	EQUAL(try_open_on("branches", PCTR_ON_CPUS, 0, "8000"), -ENODEV);
}

TEST(losing_its_counters_makes_a_set_an_error, BOTH)
{
	struct pctr_set *sets[] = { open_self("branches:u"),
				    open_on("branches:u", PCTR_THIS_THREAD,
					    PCTR_OPEN_INHERIT, NULL) };
	struct counters all = counters_of("cpu0", "ctr");
	uint64_t total;

	OK(pctr_start(sets[1]));
	for (unsigned int i = 0; i < all.count; i++)
		put(text("cpu0/%s/config", all.name[i]),
		    text("event=%u,cmask=%u", branches_event(), i + 1));
	spin(LOOP / 10);
	for (int i = 0; i < 2; i++)
		EQUAL(pctr_totals(sets[i], &total), -EIO);
	CONTAINS(pctr_error(), "counters");
}

TEST(sigkill_leaves_nothing_claimed, BOTH)
{
	srandom(1);
	for (int round = 0; round < 12; round++) {
		pid_t child = fork();

		while (!child) {
			struct pctr_set *cpus =
				open_on("branches/period=100000/", PCTR_ON_CPUS,
					0, NULL);
			struct pctr_set *self = open_self("instructions");

			pctr_start(cpus);
			pctr_close(self);
			pctr_close(cpus);
		}
		usleep(random() % 60000);
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
		SAME_TEXT(get("cpu0/driver"), "idle");
	}
	unload_module();
}

TEST(a_set_samples_into_its_own_rings, BOTH)
{
	struct tally tally = { .pid = getpid() };
	struct pctr_set *set;

	keep_busy(0);
	set = open_on("branches:u,instructions/period=500000,stack/u",
		      PCTR_THIS_THREAD, 0, NULL);
	OK(pctr_start(set));
	for (int turn = 0; turn < 10; turn++) {
		pin(turn % 2);
		spin(LOOP / 10);
		OK(pctr_drain(set, count_record, &tally));
	}
	WITHIN(tally.in_spin, LOOP / 500000, 4);
	EQUAL(tally.lost + stat_of("samples"), 0);
	NEAR(total_of(set), LOOP / 4);
	CHECK(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, pctr_fd(set),
		   PCTR_RING_OFFSET(0)) == MAP_FAILED);
}

TEST(a_full_ring_reports_every_loss, BOTH)
{
	struct pctr_target target = {
		sizeof(target), PCTR_THIS_THREAD, 0, NULL, 4, 0
	};
	struct tally tally = { .pid = getpid() };
	struct pctr_set *set;

	OK(pctr_open_on(&set,
			events_of("branches:u,instructions/period=250000/u"),
			&target));
	OK(pctr_start(set));
	for (int turn = 0; turn < 2; turn++) {
		spin(LOOP / 2);
		OK(pctr_drain(set, count_record, &tally));
	}
	CHECK(tally.lost > 0);
	WITHIN(tally.samples + tally.lost, LOOP / 250000, 2);
}

/* How many samples came sooner after the last than the interval allows, or later. */
struct pace {
	struct tally tally;
	uint64_t interval, last, early, late;
};

static int note_pace(const struct pctr_record *record, void *context)
{
	struct pace *pace = context;

	pace->early += record->time - pace->last < pace->interval / 2;
	pace->late += record->time - pace->last > pace->interval * 3 / 2;
	pace->last = record->time;
	return count_record(record, &pace->tally);
}

TEST(a_frequency_keeps_its_pace_and_the_weights_true, BOTH)
{
	/* In an emulated KVM guest, taking a sample can itself last a millisecond. */
	int hertz = chip_is("kvm") ? 200 : 1000;
	struct pctr_set *set =
		open_on(text("branches:u,instructions/freq=%d/u", hertz),
			PCTR_THIS_THREAD, 0, NULL);
	struct pace pace = { .tally.pid = getpid(),
			     .interval = 1000000000 / hertz };

	OK(pctr_start(set));
	spin(5 * LOOP);
	OK(pctr_drain(set, note_pace, &pace));
	/* By the median, which a busy host's stalls do not move. */
	BETWEEN(pace.early, 1, pace.tally.samples / 2);
	BETWEEN(pace.late, 1, pace.tally.samples / 2);
	WITHIN(pace.tally.periods, 5 * LOOP, LOOP / 10);
}

TEST(random_ioctls_do_no_harm, BOTH)
{
	unsigned int accepted = 0;

	srandom(1);
	for (int round = 0; round < 150; round++)
		accepted += fuzz_device();
	CHECK(accepted > 100);
	reset_module();
	SAME_TEXT(get("cpu0/driver"), "idle");
}

TEST(a_timer_samples_without_a_pmu, AUTO | NO_PMU)
{
	struct pctr_set *set = open_on("cpu-clock,cpu-clock/period=1000000/",
				       PCTR_THIS_THREAD, 0, NULL);
	struct tally tally = { .pid = getpid() };

	EQUAL(try_open_on("instructions", PCTR_THIS_THREAD, 0, NULL),
	      -EOPNOTSUPP);
	OK(pctr_start(set));
	while (tally.in_spin < 20) {
		spin(LOOP / 10);
		OK(pctr_drain(set, count_record, &tally));
	}
	CHECK(total_of(set) >= 20000000);
}

/* Once it reads a byte, it has a child of its own spin, and ends. */
static pid_t spin_on_cue(int cue, unsigned long instructions)
{
	pid_t child = fork();
	char byte;

	CHECK(child >= 0);
	if (child)
		return child;
	if (read(cue, &byte, 1) == 1 && !fork())
		spin(instructions);
	wait(NULL);
	_exit(0);
}

TEST(each_attached_task_is_a_part_with_its_children, BOTH)
{
	uint64_t parts[3][2], sum[2];
	struct pctr_set *set;
	pid_t first, second;
	int cue[2];

	CHECK(!pipe(cue));
	first = spin_on_cue(cue[0], LOOP);
	second = spin_on_cue(cue[0], 2 * LOOP);
	set = open_on("instructions:u,branches:u", first, PCTR_OPEN_INHERIT,
		      NULL);
	EQUAL(pctr_attach(set, INT32_MAX), -ESRCH);
	OK(pctr_attach(set, second));
	OK(pctr_start(set));
	EQUAL(write(cue[1], "go", 2), 2);
	EQUAL(waitpid(first, NULL, 0), first);
	EQUAL(waitpid(second, NULL, 0), second);
	OK(pctr_totals(set, sum));
	if (!strcmp(test_driver, "direct")) {
		EQUAL(pctr_part_totals(set, 2, *parts), -EOPNOTSUPP);
		return;
	}
	EQUAL(pctr_part_totals(set, 3, *parts), -EINVAL);
	OK(pctr_part_totals(set, 2, *parts));
	NEAR(parts[0][0], LOOP);
	NEAR(parts[1][0], 2 * LOOP);
	EQUAL(parts[0][1] + parts[1][1], sum[1]);
	OK(pctr_stop(set));
	OK(pctr_part_totals(set, 1, parts[2]));
	EQUAL(parts[2][0], parts[0][0]);
}
