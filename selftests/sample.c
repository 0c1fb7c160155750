// SPDX-License-Identifier: GPL-2.0
/* Samples, rings and the debugfs files. */
#include <linux/pctr.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "lib/harness.h"

#ifdef __x86_64__
#define FRAME_POINTER "%%rbp"
#else
#define FRAME_POINTER "%%ebp"
#endif

#define PERIOD 200000
#define SAMPLING "event=0xc0,usr,period=200000"

static bool in_spin(uint64_t ip)
{
	return ip >= (uintptr_t)spin && ip < (uintptr_t)spin_end;
}

static bool is_type(const char *line, const char *type)
{
	return !strcmp(field(line, "type"), type);
}

static void sample_a_loop(const char *config, uint64_t instructions)
{
	PUT("cpu0/ctr0/config", config);
	spin(instructions);
	PUT("cpu0/ctr0/event", "off");
}

TEST(samples_land_in_the_function, BOTH)
{
	uint64_t start = now_ns(), previous = start, hits = 0;

	sample_a_loop(SAMPLING, LOOP);
	WITHIN(stat_of("samples"), LOOP / PERIOD, 1);
	for_each_line(line, slurp(DEBUGFS "samples")) {
		CONTAINS(
			line,
			"type=sample cpu=0 ctr=ctr0 event=0xc0 period=200000 ");
		BETWEEN(number_field(line, "time"), previous, now_ns());
		previous = number_field(line, "time");
		if (!in_spin(number_field(line, "ip")))
			continue;
		EQUAL(number_field(line, "pid"), getpid());
		EQUAL(number_field(line, "tid"), gettid());
		SAME_TEXT(field(line, "mode"), "usr");
		hits++;
	}
	BETWEEN(hits, LOOP / PERIOD * 98 / 100, LOOP / PERIOD + 1);
}

TEST(each_counter_samples, BOTH)
{
	struct counters all = counters_of("cpu1", "");

	pin(1);
	for (unsigned int i = 0; i < all.count; i++) {
		const char *name = all.name[i];
		uint64_t expected, found = 0;

		if (i == 3 && chip_is("skylake-tsx") && under_direct())
			continue;
		PUT(text("cpu1/%s/config", name),
		    text("%s,usr,period=%d", event_for(name), PERIOD));
		spin(LOOP / 10);
		PUT(text("cpu1/%s/enable", name), "0");
		expected = get_number(text("cpu1/%s/value", name)) / PERIOD;
		PUT(text("cpu1/%s/event", name), "off");
		for_each_line(line, slurp(DEBUGFS "samples"))
			found += !!strstr(line, text("ctr=%s event", name));
		CHECK(expected > 0);
		WITHIN(found, expected, 1);
		PUT("clear_samples", "1");
	}
}

TEST(counters_that_overflow_together_both_sample, BOTH)
{
	PUT("cpu1/ctr0/config", SAMPLING);
	PUT("cpu1/ctr1/config", SAMPLING);
	pin(1);
	spin(LOOP);
	WITHIN(stat_of("samples"), 2 * LOOP / PERIOD, 2);
}

TEST(kernel_samples_have_symbols_and_both_stacks, BOTH)
{
	unsigned int named = 0, joined = 0, total = 0;

	/* Soon after a boot, the first random bytes have the kernel gather entropy. */
	spin_in_kernel(1);
	PUT("cpu0/ctr0/config", "event=0xc0,os,period=200000,stack=1");
	while (stat_of("samples") < 100)
		spin_in_kernel(20);
	PUT("cpu0/ctr0/event", "off");
	for_each_line(line, slurp(DEBUGFS "samples")) {
		const char *stack = field(line, "stack");

		total++;
		if (!stack || strcmp(field(line, "mode"), "os") != 0)
			continue;
		CHECK(is_kernel_address(number_field(line, "ip")));
		EQUAL(strtoull(stack, NULL, 0), number_field(line, "ip"));
		named += !!strstr(field(line, "sym"), "chacha");
		joined += is_kernel_address(strtoull(
				  strchr(stack, ',') ? strchr(stack, ',') + 1 :
						       "0",
				  NULL, 0)) &&
			  !is_kernel_address(
				  strtoull(strrchr(stack, ',') + 1, NULL, 0));
	}
	BETWEEN(named, total / 4, total);
	BETWEEN(joined, total * 3 / 4, total);
}

static uint64_t return_addresses[2];

__attribute__((noinline)) static void descend(int depth)
{
	return_addresses[!!depth] = (uintptr_t)__builtin_return_address(0);
	if (depth)
		descend(depth - 1);
	else
		spin(LOOP / 10);
	__asm__ volatile("");
}

static void check_stacks(int depth, int expected_repeats)
{
	const char *wanted;
	unsigned int good = 0;

	PUT("cpu0/ctr0/config", SAMPLING ",stack=1");
	descend(depth);
	PUT("cpu0/ctr0/event", "off");
	wanted = strdup(text(",0x%" PRIx64, return_addresses[0]));
	for_each_line(line, slurp(DEBUGFS "samples")) {
		int repeats = 0;

		for (const char *at = line; (at = strstr(at, wanted)); at++)
			repeats++;
		good += repeats == expected_repeats;
	}
	BETWEEN(good, LOOP / 10 / PERIOD - 3, LOOP / 10 / PERIOD + 1);
	PUT("clear_samples", "1");
}

TEST(user_stacks_follow_frame_pointers, BOTH)
{
	check_stacks(20, 20);
	/* Two frames go to spin() and to the call of it. */
	check_stacks(500, PCTR_MAX_FRAMES - 2);
}

TEST(wild_frame_pointers_do_no_harm, BOTH)
{
	unsigned int alone = 0;
	uintptr_t cycle[2] = { (uintptr_t)cycle, 0x1234 };
	uintptr_t frames[] = { (uintptr_t)cycle, (uintptr_t)0xffffffffc1000000,
			       ~(UINTPTR_MAX >> 1),
			       (uintptr_t)mmap(NULL, 4096, PROT_NONE,
					       MAP_PRIVATE | MAP_ANONYMOUS, -1,
					       0),
			       3 };

	PUT("cpu0/ctr0/config", SAMPLING ",stack=1");
	for (size_t i = 0; i < ARRAY_SIZE(frames); i++) {
		uintptr_t count = LOOP / 50;

		__asm__ volatile("xchg %1, " FRAME_POINTER
				 "; 1: dec %0; jnz 1b; xchg %1, " FRAME_POINTER
				 : "+c"(count), "+d"(frames[i])
				 :
				 : "memory");
	}
	PUT("cpu0/ctr0/event", "off");
	/* A frame that was read from the kernel would add to its stack. */
	for_each_line(line, slurp(DEBUGFS "samples")) {
		uint64_t ip = number_field(line, "ip");

		if (ip - (uintptr_t)wild_frame_pointers_do_no_harm < 1024 &&
		    !strchr(field(line, "stack"), ','))
			alone++;
	}
	BETWEEN(alone, 4 * 2 * LOOP / 50 / PERIOD - 5,
		4 * 2 * LOOP / 50 / PERIOD + 5);
	for_each_line(line, slurp(DEBUGFS "samples"))
		for (const char *at = field(line, "stack"); at;
		     at = strchr(at + 1, ','))
			CHECK(!is_kernel_address(
				strtoull(at + (*at == ','), NULL, 0)));
	/* A frame that points to itself is followed once. */
	CONTAINS(slurp(DEBUGFS "samples"), ",0x1234 comm=");
	CHECK(!strstr(slurp(DEBUGFS "samples"), ",0x1234,"));
}

static uint64_t count_lost(char *lines, uint64_t *stored)
{
	uint64_t lost = 0;

	for_each_line(line, lines) {
		*stored += is_type(line, "sample");
		lost += is_type(line, "lost") ? number_field(line, "count") : 0;
	}
	return lost;
}

TEST(a_stalled_reader_loses_samples_and_is_told, BOTH)
{
	int pipe = open(DEBUGFS "samples_pipe", O_RDONLY | O_NONBLOCK);
	uint64_t overflows = meter(METER_OVERFLOWS), stored = 0, lost = 0;
	static char lines[1 << 16];
	ssize_t size;

	PUT(PARAMETERS "ring_kb", "4");
	for (int round = 0; round < 2; round++) {
		sample_a_loop(SAMPLING, LOOP / 2);
		/* The second time, some room lets a record of the loss in. */
		size = read(pipe, lines, 2048);
		lines[size] = '\0';
		lost += count_lost(lines, &stored);
	}
	if (is_emulated() && under_direct())
		EQUAL(stat_of("samples") + stat_of("lost"),
		      meter(METER_OVERFLOWS) - overflows);
	WITHIN(stat_of("samples") + stat_of("lost"), LOOP / PERIOD, 2);
	/* In the ring each takes 80 bytes. */
	BETWEEN(stat_of("samples"), 50, 4096 / 80 + 20);

	size = read(pipe, lines, sizeof(lines) - 1);
	lines[size] = '\0';
	CONTAINS(strstr(lines, "type=lost"), "type=sample");
	lost += count_lost(lines, &stored);
	EQUAL(stored, stat_of("samples"));
	EQUAL(lost, stat_of("lost"));
}

/*
 * The totals are held against the meter. Each sample hides a few of the
 * handler's own instructions from them, and under shared all of perf's handler.
 */
TEST(the_shortest_period_cannot_take_over, BOTH)
{
	struct counters all = counters_of("cpu0", "");
	uint64_t overflows = meter(METER_OVERFLOWS), before, least, most,
		 samples;
	unsigned int started = 0;

	PUT("cpu0/ctr0/config",
	    text("0xc0,usr,period=%s", get("cpu0/min_period")));
	for (unsigned int i = 1; i < all.count; i++) {
		int error = put(text("cpu0/%s/config", all.name[i]),
				text("%s,period=%s", event_for(all.name[i]),
				     get("cpu0/min_period")));

		/* The watchdog or TSX may have one of them. */
		CHECK(!error || error == EBUSY || error == EOPNOTSUPP);
		started += !error;
	}
	BETWEEN(started, (int)all.count - 3, all.count);

	before = get_number("cpu0/ctr0/value");
	spin(LOOP);
	NEAR(get_number("cpu0/ctr0/value") - before, LOOP);

	samples = stat_of("samples") + stat_of("lost");
	most = meter(METER_INSTRUCTIONS);
	before = get_number("cpu0/ctr1/value");
	least = meter(METER_INSTRUCTIONS);
	spin(LOOP);
	spin_in_kernel(100);
	least = meter(METER_INSTRUCTIONS) - least;
	before = get_number("cpu0/ctr1/value") - before;
	most = meter(METER_INSTRUCTIONS) - most;
	samples = stat_of("samples") + stat_of("lost") - samples;
	least -= samples * (under_direct() ? 64 : 3000);
	if (is_emulated())
		BETWEEN(before, least - least / 1000, most);
	CHECK(before > LOOP);

	for (unsigned int i = 0; i < all.count; i++)
		PUT(text("cpu0/%s/event", all.name[i]), "off");
	CHECK(stat_of("throttled") > all.count);
	CONTAINS(slurp(DEBUGFS "samples"), "type=throttle cpu=0 ");
	if (is_emulated() && under_direct())
		EQUAL(stat_of("samples") + stat_of("lost"),
		      meter(METER_OVERFLOWS) - overflows);
}

TEST(sampling_resumes_after_a_throttle, BOTH)
{
	uint64_t samples;

	PUT(PARAMETERS "max_rate", "1000");
	PUT("cpu0/ctr0/config", "event=0xc0,usr,period=5000");
	spin(LOOP);
	NEAR(get_number("cpu0/ctr0/value"), LOOP);
	CHECK(stat_of("throttled") > 0);
	sleep_ms(100);
	samples = stat_of("samples");
	spin(LOOP / 100);
	CHECK(stat_of("samples") > samples);
}

TEST(the_binary_ring_holds_the_same_samples, BOTH)
{
	static struct pctr_sample samples[LOOP / PERIOD];
	struct pctr_sample *sample = samples;
	int ring = open(DEBUGFS "cpu0/ring", O_RDONLY | O_NONBLOCK);
	char *lines;

	sample_a_loop(SAMPLING, LOOP / 2);
	lines = slurp(DEBUGFS "samples");
	/* A record may be read in pieces. */
	EQUAL(read(ring, samples, 5), 5);
	EQUAL(read(ring, (char *)samples + 5, sizeof(samples) - 5),
	      sizeof(*samples) - 5);
	EQUAL(read(ring, samples + 1, sizeof(samples) - sizeof(*samples)),
	      (stat_of("samples") - 1) * sizeof(*samples));
	for_each_line(line, lines) {
		EQUAL(sample->header.type, PCTR_RECORD_SAMPLE);
		EQUAL(sample->header.size, sizeof(*sample));
		EQUAL(sample->header.time, number_field(line, "time"));
		EQUAL(sample->ip, number_field(line, "ip"));
		EQUAL(sample->period, PERIOD);
		sample++;
	}
	EQUAL(sample - samples, stat_of("samples"));
	CHECK(read(ring, samples, 1) < 0 && errno == EAGAIN);
	SAME_TEXT(slurp(DEBUGFS "samples"), "");
}

TEST(the_snapshot_merges_cpus_and_consumes_nothing, BOTH)
{
	uint64_t previous = 0, count = 0;
	char *first;

	PUT("all/ctr0/config", SAMPLING);
	for (int turn = 0; turn < 6; turn++) {
		pin(turn % 2);
		spin(LOOP / 50);
	}
	PUT("all/ctr0/event", "off");
	first = slurp(DEBUGFS "samples");
	CHECK(!strcmp(slurp(DEBUGFS "samples"), first));
	CHECK(strstr(strstr(first, "cpu=1"), "cpu=0"));
	for_each_line(line, first) {
		CHECK(number_field(line, "time") >= previous);
		previous = number_field(line, "time");
		count++;
	}
	EQUAL(count, stat_of("samples"));
	CONTAINS(get(DEBUGFS "cpu1/stats"), "\nlost 0\nthrottled 0");
}

TEST(the_pipe_blocks_and_polls, BOTH)
{
	struct pollfd pipe = { open(DEBUGFS "samples_pipe", O_RDONLY), POLLIN,
			       0 };
	char lines[4096];
	pid_t reader;

	EQUAL(poll(&pipe, 1, 30), 0);
	reader = fork();
	if (!reader)
		exit(read(pipe.fd, lines, sizeof(lines)) <= 0 ||
		     strncmp(lines, "type=sample ", 12) != 0);
	sleep_ms(30);
	sample_a_loop(SAMPLING, PERIOD * 3 / 2);
	join(reader);

	PUT("clear_samples", "1");
	EQUAL(poll(&pipe, 1, 0), 0);
	if (!fork()) {
		sleep_ms(50);
		sample_a_loop(SAMPLING, PERIOD * 3 / 2);
		exit(0);
	}
	EQUAL(poll(&pipe, 1, 20000), 1);
}

TEST(a_ring_has_one_consumer, AUTO)
{
	int first = open(DEBUGFS "cpu1/ring", O_RDONLY);

	CHECK(first >= 0);
	EQUAL(read_error(DEBUGFS "cpu1/ring"), EBUSY);
	EQUAL(read_error(DEBUGFS "samples_pipe"), EBUSY);
	EQUAL(read_error(DEBUGFS "samples"), 0);
	close(first);
	CHECK(open(DEBUGFS "samples_pipe", O_RDONLY) >= 0);
	EQUAL(read_error(DEBUGFS "cpu0/ring"), EBUSY);
}

static uint64_t ring_bytes(void)
{
	uint64_t bytes = 0;

	for_each_line(line, slurp("/proc/vmallocinfo"))
		if (strstr(line, "pctr_ring_create"))
			bytes += number_field(line, "pages") * 4096;
	return bytes;
}

/* A few of the largest would take all of the test machine's memory. */
TEST(rings_that_do_not_fit_are_refused, DIRECT | EMULATED)
{
	struct pctr_open request = { .count = 1,
				     .ring_kb = 262144,
				     .events = { { .code = 0xc0,
						   .period = PERIOD } } };
	int sets = 0;

	while (!ioctl(open("/dev/pctr", O_RDWR), PCTR_IOC_OPEN, &request))
		CHECK(++sets < 4);
	EQUAL(errno, ENOMEM);
}

TEST(a_ring_exists_from_sampling_until_cleared, BOTH)
{
	PUT(PARAMETERS "ring_kb", "100");
	PUT("all/ctr0/event", "0xc0");
	PUT("cpu0/ctr1/period", "100000");
	EQUAL(ring_bytes(), 0);
	sample_a_loop(SAMPLING, LOOP / 10);
	EQUAL(ring_bytes(), (128 + 4) * 1024);
	CHECK(stat_of("samples") > 0);
	PUT("clear_samples", "1");
	EQUAL(ring_bytes(), 0);
	EQUAL(stat_of("samples"), 0);

	PUT("cpu0/ctr0/config", SAMPLING);
	spin(LOOP / 10);
	PUT(PARAMETERS "ring_kb", "8");
	PUT("clear_samples", "1");
	spin(LOOP / 10);
	WITHIN(stat_of("samples"), LOOP / 10 / PERIOD, 1);
	EQUAL(ring_bytes(), (8 + 4) * 1024);
}
