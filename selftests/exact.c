// SPDX-License-Identifier: GPL-2.0
/* Where counting could stop, start late or count something else, and nobody know. */
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "lib/harness.h"
#include "lib/sets.h"

#define SETGID_SPIN "/tmp/pctr-setgid-spin"
#define SHORT_THREADS 4000
#define SHORT_SPIN 50000

static struct pctr_set *start_on_family(const char *spec)
{
	struct pctr_set *set =
		open_on(spec, PCTR_THIS_THREAD, PCTR_OPEN_INHERIT, NULL);

	OK(pctr_start(set));
	return set;
}

/* Perf takes its events off such a program, even for root. */
TEST(a_set_id_program_is_counted_or_an_error, BOTH | EMULATED)
{
	struct pctr_set *set;
	uint64_t total;

	EQUAL(system(text("cp %s " SETGID_SPIN, beside_us("spin"))), 0);
	CHECK(!chown(SETGID_SPIN, 0, 5) && !chmod(SETGID_SPIN, 02755));
	set = start_on_family("instructions:u");
	EQUAL(system(text(SETGID_SPIN " %d", 5 * LOOP)), 0);
	if (under_direct()) {
		NEAR(total_of(set), 5 * LOOP);
		return;
	}
	EQUAL(pctr_totals(set, &total), -EIO);
	CONTAINS(pctr_error(), "set-id");
}

static void *fail_a_region(void *set)
{
	uint64_t count;

	EQUAL(pctr_begin(set), -EXDEV);
	spin(LOOP / 10);
	pctr_end(set);
	EQUAL(pctr_read(set, &count), -EXDEV);
	CONTAINS(pctr_error(), "another thread");
	return NULL;
}

TEST(a_region_is_its_own_threads_and_begins_once, BOTH)
{
	struct pctr_set *set = open_self("instructions:u");
	pid_t child = fork();
	pthread_t thread;
	uint64_t count;

	if (!child)
		exit(!!fail_a_region(set));
	join(child);
	CHECK(!pthread_create(&thread, NULL, fail_a_region, set));
	pthread_join(thread, NULL);

	OK(pctr_begin(set));
	spin(LOOP / 10);
	EQUAL(pctr_begin(set), -EALREADY);
	pctr_end(set);
	EQUAL(pctr_read(set, &count), -EALREADY);
	OK(pctr_begin(set));
	spin(LOOP / 10);
	OK(pctr_end(set));
	OK(pctr_read(set, &count));
	NEAR(count, LOOP / 10);
}

static int gate[2];

static void *spin_when_told(void *unused)
{
	CHECK(!read(gate[0], &(char){ 0 }, 1));
	spin(LOOP / 100);
	return NULL;
}

static volatile struct {
	int made;
	bool stop, stopped;
} * maker;

static void make_threads(void)
{
	pthread_t threads[200];

	close(gate[1]);
	while (!maker->stop && maker->made < (int)ARRAY_SIZE(threads)) {
		CHECK(!pthread_create(&threads[maker->made], NULL,
				      spin_when_told, NULL));
		maker->made++;
	}
	maker->stopped = true;
	for (int i = 0; i < maker->made; i++)
		pthread_join(threads[i], NULL);
	_exit(0);
}

/* With priority, and on the same CPU, the attach comes in the middle of a clone(). */
TEST(a_thread_born_during_the_attach_is_counted, BOTH)
{
	maker = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(!sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK,
				  &(struct sched_param){ 10 }));
	srandom(1);
	for (int round = 0; round < 80; round++) {
		struct pctr_set *set;
		pid_t child;

		maker->made = maker->stop = maker->stopped = 0;
		CHECK(!pipe(gate));
		child = fork();
		if (!child)
			make_threads();
		while (maker->made < 2)
			usleep(500);
		usleep(random() % 1000);
		set = open_on("instructions:u", child, TREE, NULL);
		for (maker->stop = true; !maker->stopped;)
			usleep(1000);
		OK(pctr_start(set));
		close(gate[0]);
		close(gate[1]);
		join(child);
		EQUAL(total_of(set) / (LOOP / 100), maker->made);
		pctr_close(set);
	}
}

static void *spin_briefly(void *unused)
{
	spin(SHORT_SPIN);
	return NULL;
}

static void run_short_threads(int count, struct pctr_set *sampled,
			      struct tally *tally)
{
	/* On PREEMPT_RT perf waits for RCU as each thread exits, so there they overlap. */
	int at_once = strstr(get("/proc/version"), "PREEMPT_RT") ? 50 : 1;
	pthread_t threads[50];

	for (int done = at_once; done <= count; done += at_once) {
		for (int i = 0; i < at_once; i++)
			CHECK(!pthread_create(&threads[i], NULL, spin_briefly,
					      NULL));
		for (int i = 0; i < at_once; i++)
			pthread_join(threads[i], NULL);
		if (sampled && done % 100 == 0)
			OK(pctr_drain(sampled, count_record, tally));
	}
}

TEST(short_threads_get_their_share_of_samples, BOTH)
{
	static const char *const specs[] = {
		"instructions:u,instructions/period=100000/u",
		"instructions:u,instructions/freq=4000/u"
	};

	unpin();
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++) {
		struct pctr_set *set = start_on_family(specs[i]);
		struct tally tally = { .pid = getpid() };
		uint64_t total;

		run_short_threads(SHORT_THREADS, set, &tally);
		total = total_of(set);
		printf("# %s: samples stand for %" PRIu64 " of %" PRIu64 "\n",
		       specs[i], tally.periods, total);
		WITHIN(total, SHORT_THREADS * SHORT_SPIN,
		       SHORT_THREADS * SHORT_SPIN / 10);
		WITHIN(tally.periods, total, total / 20);
		pctr_close(set);
	}
}

/* It leaves no time to any worker on its CPU. */
TEST(a_real_time_program_can_make_many_threads, BOTH)
{
	struct pctr_set *set = start_on_family("instructions:u");

	CHECK(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 }));
	run_short_threads(1000, NULL, NULL);
	WITHIN(total_of(set), 1000 * SHORT_SPIN, 1000 * SHORT_SPIN / 10);
}

static void check_cpu1_is_added(void)
{
	struct pctr_set *set =
		open_on("instructions:u,instructions/period=500000/u",
			PCTR_ON_CPUS, 0, NULL);
	struct tally tally = { .pid = ANY_PID };
	uint64_t totals[2];

	OK(pctr_start(set));
	set_online(1, true);
	pin(1);
	spin(LOOP);
	pin(0);
	OK(pctr_cpu_totals(set, 1, totals));
	NEAR(totals[0], LOOP);
	NEAR(total_of(set), LOOP);
	OK(pctr_drain(set, count_record, &tally));
	WITHIN(tally.in_spin, LOOP / 500000, 2);
	pctr_close(set);
}

TEST(a_cpu_that_comes_online_is_counted, BOTH)
{
	set_online(1, false);
	check_cpu1_is_added();
	/* And one that the module has never seen. */
	set_online(1, false);
	unload_module();
	load_module(text("driver=%s", test_driver));
	check_cpu1_is_added();
	unload_module();
}

TEST(so_is_its_time, AUTO)
{
	struct pctr_set *set = open_on("cpu-clock", PCTR_ON_CPUS, 0, "1");
	uint64_t before;

	OK(pctr_start(set));
	set_online(1, false);
	set_online(1, true);
	before = total_of(set);
	sleep_ms(50);
	BETWEEN(total_of(set) - before, 50000000, 50000000000);
}

/* The parent never meets the shortage, and the child exits in the midst of it. */
TEST(an_eviction_that_only_a_child_meets_is_an_error, SHARED)
{
	struct pctr_set *set = start_on_family("branches:u");
	uint64_t total;
	pid_t child;

	fill_pmu(1);
	for (int cpu = 0; cpu < 2; cpu++) {
		child = fork();
		if (!child) {
			pin(cpu);
			spin(LOOP / 10);
			_exit(0);
		}
		join(child);
		EQUAL(pctr_totals(set, &total), cpu ? -EIO : 0);
	}
}

TEST_IF(an_eviction_on_the_other_core_type_is_an_error, SHARED,
	chip_is("alderlake"))
{
	struct pctr_set *set = open_self("branches:u");
	uint64_t total;

	SAME_TEXT(pctr_method(set), "rdpmc");
	fill_pmu(1);
	pin(1);
	spin(LOOP / 10);
	pin(0);
	EQUAL(pctr_totals(set, &total), -EIO);
}

TEST_IF(a_move_between_core_types_adds_nothing_to_a_region, BOTH,
	chip_is("alderlake"))
{
	struct pctr_set *set = open_self("instructions:u,branches:u");
	uint64_t first[2] = { 0 }, counts[2];

	for (int move = 0; move < 20; move++) {
		int disturbed;

		do {
			pin(move % 2);
			pctr_begin(set);
			spin(1000);
			pctr_end(set);
			OK(disturbed = pctr_read(set, counts));
		} while (disturbed);
		if (!move)
			memcpy(first, counts, sizeof(first));
		EQUAL(counts[0], first[0]);
		EQUAL(counts[1], first[1]);
	}

	/* A total has what was counted on each type. */
	OK(pctr_totals(set, first));
	for (int move = 0; move < 4; move++) {
		pin(move % 2);
		spin(LOOP);
	}
	OK(pctr_totals(set, counts));
	NEAR(counts[0] - first[0], 4 * LOOP);
}

TEST_IF(an_event_of_one_core_type_counts_only_there, BOTH, chip_is("alderlake"))
{
	static const int pids[] = { PCTR_THIS_THREAD, PCTR_ON_CPUS };

	for (size_t i = 0; i < ARRAY_SIZE(pids); i++) {
		struct pctr_events *events = events_of("rc0:u,rc0:u");
		struct pctr_target target = { sizeof(target), pids[i] };
		struct pctr_set *set;
		uint64_t totals[2];

		for (int cpu = 0; cpu < 2; cpu++)
			pctr_events_get(events, cpu)->core_type =
				get_number(text("cpu%d/core_type", cpu));
		OK(pctr_open_on(&set, events, &target));
		OK(pctr_start(set));
		pin(1);
		spin(2 * LOOP);
		pin(0);
		spin(LOOP);
		OK(pctr_totals(set, totals));
		NEAR(totals[0], LOOP);
		NEAR(totals[1], 2 * LOOP);
		pctr_close(set);
	}
}

TEST_IF(fixed_counters_have_their_pseudo_codes, BOTH, has_fixed_counters())
{
	PUT("cpu0/fixed0/config", "event=0,umask=1,usr");
	PUT("cpu0/ctr0/config", "event=0,umask=2,usr");
	spin(LOOP);
	NEAR(get_number("cpu0/fixed0/value"), LOOP);
	CHECK(get_number("cpu0/ctr0/value") > LOOP / 8);
}

TEST(max_rate_holds_for_a_set_on_tasks, BOTH)
{
	struct tally tally = { .pid = getpid() };
	uint64_t start = now_ns();
	struct pctr_set *set;

	PUT(PARAMETERS "max_rate", "1000");
	set = start_on_family("branches:u,instructions/period=5000/u");
	spin(2 * LOOP);
	OK(pctr_drain(set, count_record, &tally));
	CHECK(tally.throttles > 0);
	/* The first window's budget was drawn at the old rate. */
	BETWEEN(tally.samples + tally.lost, 10,
		600 + (now_ns() - start) / 1000000 * 3 / 2);
	NEAR(total_of(set), LOOP / 2);
}

/* A recorder that woke for each sample would never sleep on many CPUs. */
TEST(poll_waits_for_half_a_ring_or_a_while, BOTH)
{
	struct pctr_target target = {
		sizeof(target), PCTR_THIS_THREAD, 0, NULL, 4, 0
	};
	struct tally tally = { .pid = getpid() };
	bool waited = false;
	struct pctr_set *set;
	struct pollfd ready;

	OK(pctr_open_on(&set,
			events_of("branches:u,instructions/period=100000/u"),
			&target));
	ready = (struct pollfd){ pctr_fd(set), POLLIN, 0 };
	/* On a busy host, the while can be over before the poll. */
	for (int round = 0; round < 10 && !waited; round++) {
		OK(pctr_start(set));
		spin(300000);
		OK(pctr_stop(set));
		waited = !poll(&ready, 1, 0);
		EQUAL(poll(&ready, 1, 20000), 1);
		OK(pctr_drain(set, count_record, &tally));
	}
	CHECK(waited && tally.samples > 0);
	OK(pctr_start(set));
	spin(LOOP / 10);
	EQUAL(poll(&ready, 1, 0), 1);
}

static int note_outsider(const struct pctr_record *record, void *count)
{
	const struct pctr_sample *sample = (const struct pctr_sample *)record;

	if (record->type == PCTR_RECORD_SAMPLE && record->cpu == 1)
		*(int *)count += sample->pid == PCTR_PID_OUTSIDE &&
				 sample->tid == PCTR_PID_OUTSIDE;
	return 0;
}

TEST(a_task_outside_the_pid_namespace_is_marked, BOTH)
{
	struct pctr_set *set;
	int outsiders = 0;
	pid_t child;

	keep_busy(1);
	CHECK(!unshare(CLONE_NEWPID));
	child = fork();
	if (child) {
		join(child);
		return;
	}
	set = open_on("instructions/period=500000/u", PCTR_ON_CPUS, 0, "1");
	OK(pctr_start(set));
	while (total_of(set) < LOOP / 10)
		sleep_ms(10);
	OK(pctr_drain(set, note_outsider, &outsiders));
	BETWEEN(outsiders, 15, INT32_MAX);
	exit(0);
}

/* A later program's structures are longer, and ask for nothing that is not here. */
TEST(open_and_read_may_grow, BOTH)
{
	struct {
		struct pctr_open known;
		uint64_t later;
	} request = { { .count = 1,
			.events = { { .code = 0xc0, .flags = PCTR_USR } } },
		      1 };
	struct {
		struct pctr_values known;
		uint64_t later;
	} values = { .later = 1 };
	int fd = open("/dev/pctr", O_RDWR);

	CHECK(ioctl(fd, _IOWR('c', _IOC_NR(PCTR_IOC_OPEN), request),
		    &request) &&
	      errno == E2BIG);
	request.later = 0;
	CHECK(!ioctl(fd, _IOWR('c', _IOC_NR(PCTR_IOC_OPEN), request),
		     &request));
	CHECK(!ioctl(fd, PCTR_IOC_START));
	spin(LOOP);
	CHECK(!ioctl(fd, _IOR('c', _IOC_NR(PCTR_IOC_READ), values), &values));
	NEAR(values.known.value[0], LOOP);
	EQUAL(values.later, 0);
}
