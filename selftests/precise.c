// SPDX-License-Identifier: GPL-2.0
/* Precise samples, on a machine whose interrupts skid; see "run -P". */
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "lib/harness.h"
#include "lib/sets.h"

#define HAS_SKID getenv("PCTR_PRECISE")
#define TRIALS 12

struct landing {
	unsigned int samples, exact;
	uint64_t ip, periods;
};

static int note_landing(const struct pctr_record *record, void *context)
{
	const struct pctr_sample *sample = (const void *)record;
	struct landing *landing = context;

	EQUAL(record->type, PCTR_RECORD_SAMPLE);
	landing->samples++;
	landing->exact += !!(record->mode & PCTR_MODE_EXACT);
	landing->ip = sample->ip;
	landing->periods += sample->period;
	return 0;
}

/* The loop is a period and a half long, at 2.25 cycles an instruction. */
static void spin_past(uint64_t period)
{
	spin(period * 2 / 3 / 4 * 4);
}

static uint64_t pctrs_landing(const char *modifiers, uint64_t period, int pid)
{
	struct pctr_set *set =
		open_on(text("cycles/period=%" PRIu64 "/%s", period, modifiers),
			pid, 0, pid ? "0" : NULL);
	struct landing landing = {};

	OK(pctr_start(set));
	spin_past(period);
	OK(pctr_stop(set));
	OK(pctr_drain(set, note_landing, &landing));
	if (!landing.samples)
		FAIL("no sample with :%s on %d", modifiers, pid);
	EQUAL(landing.exact, landing.samples);
	pctr_close(set);
	return landing.ip;
}

static uint64_t perfs_landing(unsigned int precision, uint64_t period)
{
	struct perf_event_attr attr = { .sample_period = period,
					.sample_type = PERF_SAMPLE_IP,
					.precise_ip = precision,
					.wakeup_events = 1,
					.disabled = 1 };
	int fd = perf_open(&attr, -1, 0, -1);
	struct perf_event_mmap_page *page =
		mmap(NULL, 2 * 4096, PROT_READ, MAP_SHARED, fd, 0);
	uint64_t ip;

	CHECK(page != MAP_FAILED && !ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	spin_past(period);
	CHECK(!ioctl(fd, PERF_EVENT_IOC_DISABLE, 0) && page->data_head);
	ip = *(uint64_t *)((char *)page + 4096 + page->data_head - sizeof(ip));
	munmap(page, 2 * 4096);
	close(fd);
	return ip;
}

/*
 * The meter has the last overflow. One that comes as the kernel stops the event
 * gets no sample, so that trial shows nothing; this returns 1 for it.
 */
static unsigned int check_landing(uint64_t ip)
{
	uint64_t raised_at = meter(METER_RAISED_AT);

	if (ip != raised_at && raised_at >> 63)
		return 1;
	EQUAL(ip, raised_at);
	return 0;
}

TEST_IF(precise_samples_land_on_their_cause, SHARED, HAS_SKID)
{
	uint64_t seen = 0, void_trials = 0;

	for (uint64_t trial = 0; trial < TRIALS; trial++) {
		uint64_t period = 3000000 + 16 * trial, ip;

		ip = pctrs_landing(trial % 2 ? "pp" : "P", period,
				   trial % 4 < 2 ? PCTR_THIS_THREAD :
						   PCTR_ON_CPUS);
		void_trials += check_landing(ip);
		seen |= 1ULL << ip % 64;
		void_trials += check_landing(perfs_landing(2, period));
	}
	BETWEEN(void_trials, 0, TRIALS / 4);
	/* More than the one address where an interrupt can come. */
	CHECK(seen & (seen - 1));
}

TEST_IF(a_precise_event_has_its_true_total, SHARED, HAS_SKID)
{
	struct pctr_set *set = open_on("cycles/period=100000/pp,cycles",
				       PCTR_THIS_THREAD, 0, NULL);
	struct landing landing = {};
	uint64_t totals[2];

	EQUAL(pctr_precision(set, 0), 2);
	EQUAL(pctr_precision(set, 1), 0);
	OK(pctr_start(set));
	spin(LOOP / 4);
	OK(pctr_stop(set));
	OK(pctr_totals(set, totals));
	NEAR(totals[0], totals[1]);
	OK(pctr_drain(set, note_landing, &landing));
	/* IBS stands still in its handler, which is slow here. */
	BETWEEN(landing.periods, totals[0] * 9 / 10, totals[0] + 100000);
}

static void sample_as_member(void)
{
	struct pctr_set *set =
		open_on("cycles/period=20000/P", PCTR_THIS_THREAD, 0, NULL);
	struct tally tally = { .pid = ANY_PID };

	/* IBS cannot leave the kernel out. */
	EQUAL(pctr_precision(set, 0), is_intel() ? 3 : 0);
	pctr_close(set);
	set = open_on("branches,cycles/period=20000,stack=1/P",
		      PCTR_THIS_THREAD, 0, NULL);
	OK(pctr_start(set));
	for (int i = 0; i < 100000; i++)
		getppid();
	OK(pctr_drain(set, count_record, &tally));
	CHECK(tally.samples > 20);
	EQUAL(tally.kernel, 0);
}

TEST_IF(a_member_sees_no_kernel_address, SHARED, HAS_SKID)
{
	as_member(sample_as_member);
}

TEST_IF(load_latency_counts_under_pebs, SHARED, HAS_SKID &&chip_is("skylake"))
{
	struct pctr_set *set =
		open_self("mem_trans_retired.load_latency_gt_4:u");

	spin(LOOP / 10);
	CHECK(total_of(set) > LOOP / 1000);
}

TEST(precision_that_cannot_be_had_is_refused_unless_it_is_a_wish, BOTH)
{
	bool can = HAS_SKID && !under_direct();
	struct pctr_set *set =
		open_on("cycles/period=100000/P", PCTR_ON_CPUS, 0, NULL);

	EQUAL(pctr_precision(set, 0), !can ? 0 : is_intel() ? 3 : 2);
	pctr_close(set);
	EQUAL(try_open_on("cycles/period=100000/pp", PCTR_ON_CPUS, 0, NULL),
	      can ? 0 : -EOPNOTSUPP);
	if (!can)
		CONTAINS(pctr_error(), "PEBS or IBS");
	/* It means nothing to a count. */
	EQUAL(try_open_on("cycles:ppp", PCTR_THIS_THREAD, 0, NULL), 0);
}
