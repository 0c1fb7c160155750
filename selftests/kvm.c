// SPDX-License-Identifier: GPL-2.0
/* Counting on a KVM host, and in a guest whose host is short of counters. */
#include <linux/kvm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "lib/harness.h"
#include "lib/sets.h"

#define VALUE "cpu0/ctr0/value"
#define COUNTING "event=0xc0,usr"
#define PERIOD 1000000
#define AMD_COUNTERS 6

/* QEMU emulates AMD's virtualisation, and not Intel's. */
#define ON_HOST(name, setup) TEST_IF(name, (setup) | EMULATED, chip_is("zen5"))

static int make_vcpu(void)
{
	/* In real mode: "1: dec %ecx; jnz 1b; hlt". */
	static const uint8_t loop[] = { 0x66, 0x49, 0x75, 0xfc, 0xf4 };
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region memory = {
		.memory_size = 4096, .userspace_addr = (uintptr_t)page
	};
	struct kvm_sregs segments;
	int guest, vcpu;

	memcpy(page, loop, sizeof(loop));
	system("cd /modules; for m in irqbypass ccp kvm kvm-amd; do insmod $m.ko; done 2>/dev/null");
	guest = ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0);
	CHECK(!ioctl(guest, KVM_SET_USER_MEMORY_REGION, &memory));
	vcpu = ioctl(guest, KVM_CREATE_VCPU, 0);
	CHECK(!ioctl(vcpu, KVM_GET_SREGS, &segments));
	segments.cs.base = segments.cs.selector = 0;
	CHECK(!ioctl(vcpu, KVM_SET_SREGS, &segments));
	return vcpu;
}

/* The guest runs so many instructions in its kernel mode. */
static void spin_in_guest(int vcpu, uint64_t instructions)
{
	struct kvm_regs regs = { .rcx = instructions / 2, .rflags = 2 };

	CHECK(!ioctl(vcpu, KVM_SET_REGS, &regs));
	CHECK(!ioctl(vcpu, KVM_RUN, 0));
	CHECK(!ioctl(vcpu, KVM_GET_REGS, &regs));
	EQUAL(regs.rcx, 0);
}

static int perf_on_cpu0(uint32_t sides)
{
	struct perf_event_attr attr = {
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.pinned = 1,
		.exclude_guest = !(sides & PCTR_GUEST),
		.exclude_host = sides == PCTR_GUEST,
	};

	return perf_open(&attr, -1, 0, -1);
}

/* Starts instructions in both modes, on the sides asked for. */
static int start_set(struct pctr_set **set, int pid, unsigned int flags,
		     uint32_t sides, uint64_t period)
{
	struct pctr_target target = { sizeof(target), pid, flags,
				      pid == PCTR_ON_CPUS ? "0" : NULL };
	struct pctr_events *events = events_of("instructions");

	pctr_events_get(events, 0)->flags |= sides;
	pctr_events_get(events, 0)->period = period;
	return pctr_open_on(set, events, &target) ?: pctr_start(*set);
}

static const struct {
	int pid;
	unsigned int flags;
} scopes[] = { { PCTR_THIS_THREAD, 0 },
	       { PCTR_THIS_THREAD, TREE },
	       { PCTR_ON_CPUS, 0 } };

ON_HOST(a_host_counts_the_sides_that_perf_does, SHARED)
{
	static const uint32_t sides[] = { 0, PCTR_HOST, PCTR_GUEST,
					  PCTR_GUEST | PCTR_HOST };
	int vcpu = make_vcpu();

	for (size_t s = 0; s < ARRAY_SIZE(sides); s++) {
		struct pctr_set *sets[ARRAY_SIZE(scopes)];
		uint64_t before[ARRAY_SIZE(scopes)], expected;
		int perf = perf_on_cpu0(sides[s]);

		for (size_t i = 0; i < ARRAY_SIZE(scopes); i++)
			OK(start_set(&sets[i], scopes[i].pid, scopes[i].flags,
				     sides[s], 0));
		for (size_t i = 0; i < ARRAY_SIZE(scopes); i++)
			before[i] = total_of(sets[i]);
		expected = perf_value(perf);
		spin_in_guest(vcpu, LOOP);
		spin(LOOP / 2);
		expected = perf_value(perf) - expected;
		/* The rest is the host's interrupts, and whatever else ran. */
		WITHIN(expected,
		       (sides[s] & PCTR_GUEST ? LOOP : 0) +
			       (sides[s] != PCTR_GUEST ? LOOP / 2 : 0),
		       LOOP / 5);
		for (size_t i = 0; i < ARRAY_SIZE(scopes); i++)
			WITHIN(total_of(sets[i]) - before[i], expected,
			       LOOP / 20);
		for (size_t i = 0; i < ARRAY_SIZE(scopes); i++)
			pctr_close(sets[i]);
		close(perf);
	}
}

ON_HOST(a_sysfs_counter_leaves_out_the_guest, SHARED)
{
	int vcpu = make_vcpu();

	PUT("cpu0/ctr0/event", "0xc0");
	spin_in_guest(vcpu, LOOP);
	spin(LOOP / 2);
	BETWEEN(get_number(VALUE), LOOP / 2, LOOP * 7 / 10);
}

ON_HOST(direct_never_charges_a_guest_to_the_host, DIRECT)
{
	int vcpu = make_vcpu();

	for (size_t i = 0; i < ARRAY_SIZE(scopes); i++) {
		int pid = scopes[i].pid;
		struct pctr_set *set;
		uint64_t total;

		/* A guest that ran before the start does not matter. */
		OK(start_set(&set, pid, scopes[i].flags, 0, 0));
		OK(pctr_totals(set, &total));
		/* No tick is likely to fall in so short a turn. */
		spin_in_guest(vcpu, 2);
		CHECK(pctr_totals(set, &total) < 0);
		CONTAINS(pctr_error(), "guest");
		pctr_close(set);

		OK(start_set(&set, pid, scopes[i].flags, PCTR_GUEST | PCTR_HOST,
			     0));
		spin_in_guest(vcpu, LOOP);
		BETWEEN(total_of(set), LOOP, LOOP * 6 / 5);
		pctr_close(set);
	}
}

ON_HOST(direct_hears_of_a_guest_if_kvm_comes_later, DIRECT)
{
	int vcpu;

	system("rmmod kvm_amd kvm 2>/dev/null");
	CHECK(access("/sys/module/kvm", F_OK));
	PUT("cpu0/ctr0/event", "0xc0");
	vcpu = make_vcpu();
	CHECK(!read_error(VALUE));
	spin_in_guest(vcpu, 2);
	CHECK(read_error(VALUE));
}

static int count_modes(const struct pctr_record *record, void *counts)
{
	if (record->type != PCTR_RECORD_SAMPLE)
		return 0;
	if (record->mode == PCTR_MODE_GUEST)
		EQUAL(((const struct pctr_sample *)record)->ip, 0);
	((unsigned int *)counts)[record->mode]++;
	return 0;
}

ON_HOST(a_guests_samples_are_not_charged_to_kvm, BOTH)
{
	unsigned int counts[PCTR_MODE_GUEST + 1] = { 0 };
	int vcpu = make_vcpu();
	struct pctr_set *set;

	OK(start_set(&set, PCTR_ON_CPUS, 0, PCTR_GUEST | PCTR_HOST, PERIOD));
	spin_in_guest(vcpu, LOOP);
	OK(pctr_stop(set));
	OK(pctr_drain(set, count_modes, counts));
	WITHIN(counts[PCTR_MODE_GUEST], LOOP / PERIOD, LOOP / PERIOD / 5);
	BETWEEN(counts[PCTR_MODE_OS], 0, LOOP / PERIOD / 5);
}

static uint64_t pmi_count(void)
{
	return strtoull(strstr(slurp("/proc/interrupts"), "PMI:") + 4, NULL,
			10);
}

/* It needs "run -N". */
ON_HOST(by_default_everyone_else_can_start_later, AUTO)
{
	uint64_t before, end = now_ns() + 60000000000;
	int perf;

	/* KVM comes later too, and an earlier test has loaded it. */
	system("rmmod kvm_amd kvm 2>/dev/null");
	PUT("cpu0/ctr0/config", COUNTING);

	perf = perf_count(PERF_COUNT_HW_INSTRUCTIONS, 0);
	CHECK(perf >= 0);
	spin(LOOP);
	NEAR(perf_value(perf), LOOP);
	NEAR(get_number(VALUE), LOOP);

	before = pmi_count();
	set_watchdog(true);
	PUT("/proc/sys/kernel/watchdog_thresh", "1");
	while (pmi_count() == before && now_ns() < end)
		spin(LOOP);
	PUT("/proc/sys/kernel/watchdog_thresh", "10");
	CHECK(pmi_count() > before);

	unpin();
	close(perf);
	EQUAL(system("next-kernel kvm run.sh perf.sh </dev/null"), 0);

	pin(0);
	before = get_number(VALUE);
	spin(LOOP);
	NEAR(get_number(VALUE) - before, LOOP);
}

/*
 * These run in a guest whose host's watchdog keeps one of the six counters.
 * Equal events would share one, so each has its own umask, which the model ignores.
 */
#define IN_GUEST(name) TEST_IF(name, BOTH, chip_is("kvm"))

IN_GUEST(an_unbacked_sysfs_counter_is_an_error)
{
	unsigned int right = 0;

	set_watchdog(false);
	for (int i = 0; i < AMD_COUNTERS; i++)
		put(text("cpu0/ctr%d/config", i),
		    text(COUNTING ",umask=%d", i));
	spin(5 * LOOP);
	for (int i = 0; i < AMD_COUNTERS; i++) {
		const char *value = text("cpu0/ctr%d/value", i);

		if (read_error(value))
			continue;
		/* Starting the later counters took some instructions too. */
		NEAR(get_number(value), 5 * LOOP);
		right++;
	}
	EQUAL(right, AMD_COUNTERS - 1);
}

IN_GUEST(a_set_with_an_unbacked_counter_is_an_error)
{
	struct pctr_events *events = NULL;

	set_watchdog(false);
	for (int i = 0; i < AMD_COUNTERS; i++)
		OK(pctr_events_parse(&events, text("r%xc0:u", i), NULL));
	for (size_t i = 0; i < ARRAY_SIZE(scopes); i++) {
		struct pctr_target target = {
			sizeof(target), scopes[i].pid, scopes[i].flags,
			scopes[i].pid == PCTR_ON_CPUS ? "0" : NULL
		};
		uint64_t totals[AMD_COUNTERS];
		struct pctr_set *set = NULL;

		if (!pctr_open_on(&set, events, &target) && !pctr_start(set)) {
			spin(LOOP);
			CHECK(pctr_totals(set, totals) < 0);
		}
		pctr_close(set);

		/* Those that are backed still count. */
		target.only = (1 << (AMD_COUNTERS - 1)) - 1;
		OK(pctr_open_on(&set, events, &target));
		OK(pctr_start(set));
		spin(LOOP);
		OK(pctr_totals(set, totals));
		for (int event = 0; event < AMD_COUNTERS - 1; event++)
			NEAR(totals[event], LOOP);
		pctr_close(set);
	}
}
