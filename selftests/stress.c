// SPDX-License-Identifier: GPL-2.0
/*
 * Races every interface against the others, from a seed (PCTR_SEED) and for a
 * bounded time. PCTR_STRESS=N multiplies the work; "make stress" sets 100.
 */
#include <poll.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/harness.h"
#include "lib/sets.h"

#define WORKERS 4
#define SLOTS 3

/* A total may go back only if a write that restarts it began meanwhile. */
static struct {
	atomic_uint begun[SLOTS], finished[SLOTS];
	atomic_uint operations, comparisons, unloads, hotplugs;
	atomic_uint sets, scopes, accepted_calls;
} * shared;

static unsigned int setting(const char *name)
{
	return getenv(name) ? strtoul(getenv(name), NULL, 0) : 1;
}

static unsigned int scaled(unsigned int rounds)
{
	/* This is for hangs: a busy host makes the debug kernel several times slower. */
	alarm(600 * setting("PCTR_STRESS"));
	return rounds * setting("PCTR_STRESS");
}

#define PICK(array) ((array)[random() % ARRAY_SIZE(array)])

static char *counter_dir(int cpu, int slot)
{
	const char *name = slot == 2 && has_fixed_counters() ?
				   "fixed0" :
				   text("ctr%d", slot);

	return cpu == WORKERS ? text("all/%s", name) :
				text("cpu%d/%s", cpu, name);
}

static void announce(atomic_uint *marks, int slot)
{
	for (int i = 0; i < SLOTS; i++)
		marks[i] += slot < 0 || slot == i;
}

static void write_something(void)
{
	static const char *const writes[][2] = {
		{ "period", "0" },
		{ "period", "20000" },
		{ "period", "3000000" },
		{ "stack", "1" },
		{ "enable", "0" },
		{ "enable", "1" },
		{ "period", "1" },
		{ "event", "junk" },
		/* These restart the total. */
		{ "event", "0xc0" },
		{ "event", "0xc0" },
		{ "event", "off" },
		{ "flags", "usr" },
		{ "value", "0" },
		{ "config", "0xc0,period=500000,stack" },
	};
	size_t which = random() % ARRAY_SIZE(writes);
	int slot = (int)(random() % SLOTS);

	/* The first counter is mostly left running, for compare_totals(). */
	if (which >= 8 && !slot && random() % 8)
		which %= 8;
	if (which >= 8)
		announce(shared->begun, slot);
	put(text("%s/%s", counter_dir((int)(random() % (WORKERS + 1)), slot),
		 writes[which][0]),
	    writes[which][1]);
	if (which >= 8)
		announce(shared->finished, slot);
}

static void compare_totals(void)
{
	int slot = (int)(random() % SLOTS);
	unsigned int finished = shared->finished[slot];
	const char *path = text(
		"%s/value", counter_dir((int)(random() % (WORKERS + 1)), slot));
	const char *first = get(path), *second;

	if (!slot && !strcmp(first, text("error %d", ENODATA))) {
		announce(shared->begun, slot);
		put("all/ctr0/event", "0xc0");
		announce(shared->finished, slot);
	}
	spin(4 + random() % 50000);
	second = get(path);
	if (shared->begun[slot] != finished || *first == 'e' || *second == 'e')
		return;
	BETWEEN(strtoull(second, NULL, 0), strtoull(first, NULL, 0), 1LL << 42);
	shared->comparisons++;
}

static void read_samples(void)
{
	static const char *const files[] = { "samples", "samples_pipe",
					     "cpu1/ring", "cpu0/ring",
					     "stats" };
	struct pollfd file = { open(text(DEBUGFS "%s", PICK(files)),
				    O_RDONLY | O_NONBLOCK),
			       POLLIN, 0 };
	char buffer[3000];

	if (file.fd < 0)
		return;
	poll(&file, 1, (int)(random() % 2));
	read(file.fd, buffer, 1 + random() % sizeof(buffer));
	close(file.fd);
}

static void change_parameters(void)
{
	static const char *const drivers[] = { "auto", "direct", "shared" };

	put(PARAMETERS "driver", PICK(drivers));
	put(PARAMETERS "ring_kb", text("%ld", 4 + random() % 60));
	put("clear_samples", "1");
}

/* Lets the driver be chosen again. */
static void go_idle(void)
{
	announce(shared->begun, -1);
	for (int slot = 0; slot < SLOTS; slot++)
		put(text("%s/event", counter_dir(WORKERS, slot)), "off");
	announce(shared->finished, -1);
}

static void use_perf(void)
{
	int perf = perf_count(PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
			      (int)(random() % WORKERS));

	spin(10000);
	close(perf);
}

static void toggle_watchdog(void)
{
	set_watchdog(random() % 4 == 0);
}

static void toggle_cpu(void)
{
	const char *online = text("/sys/devices/system/cpu/cpu%ld/online",
				  1 + random() % (cpu_count() - 1));

	shared->hotplugs += !put(online, "0");
	compare_totals();
	put(online, "1");
}

static void reload(void)
{
	announce(shared->begun, -1);
	shared->unloads += !syscall(SYS_delete_module, "pctr", O_NONBLOCK);
	try_load_module("ring_kb=16 max_rate=2000");
	announce(shared->finished, -1);
}

static void use_device(void)
{
	shared->accepted_calls += fuzz_device();
}

/* Children are born, exec and die while the set opens, counts and closes. */
static void follow_children(void)
{
	struct pctr_target target = {
		sizeof(target), PCTR_THIS_THREAD, PCTR_OPEN_INHERIT, NULL, 4, 0
	};
	struct pctr_events *events =
		events_of(random() % 2 ? "instructions" :
					 "instructions/period=300000,stack/");
	uint64_t first, second;
	struct pctr_set *set;
	pid_t child;

	target.flags *= random() % 4 != 0;
	if (!pctr_open_on(&set, events, &target) && !pctr_start(set)) {
		child = fork();
		if (!child)
			execl(beside_us("spin"), "spin", "400000", NULL);
		if (!pctr_totals(set, &first) && !pctr_totals(set, &second)) {
			CHECK(second >= first);
			shared->sets++;
		}
		pctr_close(set);
		join(child);
	} else {
		pctr_close(set);
	}
	pctr_events_free(events);
}

/* Cgroups and scopes come and go, while workers move between them. */
static void change_scopes(void)
{
	static const char *const cgroups[] = { "/a", "/a/b", "/c" };
	const char *cgroup = text(CGROUPS "%s", PICK(cgroups));
	long name = random() % 4;

	mkdir(cgroup, 0755);
	put(text("%s/cgroup.procs", random() % 2 ? cgroup : CGROUPS), "0");
	if (random() % 4)
		put("new_scope",
		    text("%ld cgroup=%s depth=%ld", name,
			 random() % 3 ? cgroup : CGROUPS, random() % 3));
	else
		put("new_scope", text("%ld pid=%d", name, getpid()));
	rmdir(text(CGROUPS "%s", PICK(cgroups)));
	put("delete_scope", text("%ld", random() % 6));
}

static void sample_a_cgroup(void)
{
	int cgroup = open(random() % 2 ? CGROUPS "/a" : CGROUPS, O_RDONLY);
	struct pctr_target target = { sizeof(target), cgroup, PCTR_OPEN_CGROUP,
				      random() % 2 ? "0" : NULL, 16 };
	struct pctr_events *events = events_of(
		random() % 2 ? "instructions" : "instructions/period=300000/");
	struct pctr_set *set;
	uint64_t total;

	if (!pctr_open_on(&set, events, &target) && !pctr_start(set)) {
		change_scopes();
		if (!pctr_totals(set, &total))
			BETWEEN(total, 0, 1LL << 42);
	}
	pctr_close(set);
	pctr_events_free(events);
	close(cgroup);
}

static void read_scopes(void)
{
	struct pctr_share *shares;
	struct pctr_shares list;

	read_error(text("scopes/%ld/ctr0/value", random() % 4));
	if (pctr_scopes(&list, &shares))
		return;
	if (list.size && list.counters) {
		BETWEEN(shares->value[0], 0, 1LL << 42);
		shared->scopes++;
	}
	free(shares);
}

static const struct {
	void (*run)(void);
	unsigned int weight;
} operations[] = {
	{ write_something, 300 },  { compare_totals, 335 },
	{ sample_a_cgroup, 15 },   { change_scopes, 30 },
	{ read_scopes, 40 },	   { read_samples, 100 },
	{ use_device, 70 },	   { follow_children, 30 },
	{ change_parameters, 20 }, { go_idle, 15 },
	{ use_perf, 15 },	   { toggle_watchdog, 10 },
	{ toggle_cpu, 10 },	   { reload, 10 },
};

static bool all_kinds_succeeded(void)
{
	return shared->comparisons && shared->sets && shared->scopes &&
	       shared->accepted_calls;
}

static void work(unsigned int total)
{
	unpin();
	/* By chance, a short race may leave some kind with no success yet. */
	while (shared->operations < total * (all_kinds_succeeded() ? 1 : 5)) {
		long choice = random() % 1000;
		size_t i = 0;

		while ((choice -= operations[i].weight) >= 0)
			i++;
		operations[i].run();
		if (++shared->operations % 10000 == 0)
			printf("# %u operations\n", shared->operations);
	}
	exit(0);
}

TEST(random_operations_race, AUTO)
{
	unsigned int total = scaled(1000);
	pid_t workers[WORKERS];

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	PUT(PARAMETERS "max_rate", "2000");
	make_cgroup("/");
	for (int i = 0; i < WORKERS; i++) {
		srandom(setting("PCTR_SEED") * WORKERS + i);
		workers[i] = fork();
		if (!workers[i])
			work(total);
	}
	for (int i = 0; i < WORKERS; i++)
		join(workers[i]);
	printf("# seed %u: %u operations, %u totals compared, %u hotplugs, %u unloads\n",
	       setting("PCTR_SEED"), shared->operations, shared->comparisons,
	       shared->hotplugs, shared->unloads);
	printf("# %u sets and %u scopes read, %u random calls accepted\n",
	       shared->sets, shared->scopes, shared->accepted_calls);
	CHECK(shared->operations >= total && all_kinds_succeeded());
}

TEST(load_sample_and_unload, BOTH)
{
	for (unsigned int round = scaled(5); round; round--) {
		unload_module();
		load_module(text("driver=%s ring_kb=16 max_rate=2000",
				 test_driver));
		PUT("all/ctr0/config", "event=0xc0,period=200000,stack");
		spin(1000000);
		CHECK(stat_of("samples") > 0);
	}
}

TEST(hotplug_while_sampling, BOTH)
{
	uint64_t previous = 0;

	PUT(PARAMETERS "max_rate", "2000");
	PUT("all/ctr0/config", "event=0xc0,period=500000,stack");
	for (unsigned int round = scaled(10); round; round--) {
		int cpu = 1 + (int)(round % (cpu_count() - 1));

		set_online(cpu, false);
		set_online(cpu, true);
		CHECK(get_number("all/ctr0/value") > previous);
		previous = get_number("all/ctr0/value");
	}
}

#define FAILSLAB "/sys/kernel/debug/failslab/"
#define KMEMLEAK "/sys/kernel/debug/kmemleak"

#define FAIL_NTH "/proc/thread-self/fail-nth"

/* Fails each allocation of @attempt in turn, from @first until there are no more. */
static void fail_each_allocation(int first, int (*attempt)(void),
				 void (*undo)(int error))
{
	int control = open(FAIL_NTH, O_RDWR), failures = 0, error = 0;
	char left[16] = "0";

	for (int nth = first; *left == '0'; nth++) {
		CHECK(dprintf(control, "%d", nth) > 0);
		error = attempt();
		CHECK(pread(control, left, sizeof(left), 0) > 0);
		CHECK(dprintf(control, "0") > 0);
		failures += !!error;
		undo(error);
	}
	printf("# %d attempts failed\n", failures);
	CHECK(failures > 0);
	/* The last attempt had all its allocations. */
	EQUAL(error, 0);
}

static int start_sampling(void)
{
	return put("all/ctr0/config", "event=0xc0,period=5000000");
}

static void stop_sampling(int error)
{
	SAME_TEXT(get("all/ctr0/state"), error ? "off" : "running");
	if (error) {
		SAME_TEXT(get("cpu0/driver"), "idle");
		CHECK(!strstr(slurp("/proc/vmallocinfo"), "pctr_ring_create"));
	}
	PUT("all/ctr0/event", "off");
	PUT("clear_samples", "1");
}

static int use_rings(void)
{
	return read_error(DEBUGFS "samples") ?: put("clear_samples", "1");
}

static void check_still_sampling(int error)
{
	uint64_t samples = stat_of("samples");

	spin(12000000);
	CHECK(stat_of("samples") > samples);
}

static int open_sets(void)
{
	static struct pctr_events *events;
	struct pctr_target target = {
		sizeof(target), PCTR_THIS_THREAD, PCTR_OPEN_THREADS, "0-1", 4, 0
	};
	struct pctr_set *set;
	int err;

	events = events ?: events_of("instructions/period=9000000/");
	err = pctr_open_on(&set, events, &target);
	pctr_close(set);
	if (err)
		return err;
	target.pid = PCTR_ON_CPUS;
	target.flags = 0;
	err = pctr_open_on(&set, events, &target);
	pctr_close(set);
	return err;
}

static void check_idle(int error)
{
	SAME_TEXT(get("cpu0/driver"), "idle");
}

static int add_scopes(void)
{
	return put("new_scope", "a cgroup=" OUR_CGROUP " depth=1") ?:
		       put("new_scope", text("b pid=%d", getpid()));
}

static void remove_scopes(int error)
{
	EQUAL(put("delete_scope", "b"), error ? ENOENT : 0);
	put("delete_scope", "a");
	EQUAL(read_error("scopes/a:b/target"), ENOENT);
}

TEST(a_failed_scope_unwinds, AUTO | DEBUG_KERNEL)
{
	scaled(1);
	PUT(FAILSLAB "ignore-gfp-wait", "N");
	PUT(FAILSLAB "verbose", "0");
	make_cgroup("/b");
	/* This keeps the probes, which the kernel warns if it cannot add. */
	PUT("new_scope", "first cgroup=" OUR_CGROUP "/b depth=1");
	fail_each_allocation(1, add_scopes, remove_scopes);
}

TEST(failed_allocations_unwind, BOTH | DEBUG_KERNEL)
{
	scaled(1);
	PUT(FAILSLAB "ignore-gfp-wait", "N");
	PUT(FAILSLAB "verbose", "0");
	PUT("/sys/kernel/debug/fail_page_alloc/ignore-gfp-wait", "N");
	PUT("/sys/kernel/debug/fail_page_alloc/min-order", "0");
	PUT("/sys/kernel/debug/fail_page_alloc/verbose", "0");
	PUT(PARAMETERS "ring_kb", "4");
	fail_each_allocation(1, start_sampling, stop_sampling);
	EQUAL(start_sampling(), 0);
	fail_each_allocation(1, use_rings, check_still_sampling);
	reset_module();
	PUT(PARAMETERS "driver", test_driver);
	fail_each_allocation(1, open_sets, check_idle);
}

static int load(void)
{
	return try_load_module("");
}

static void unload(int error)
{
	CHECK(!error == !access("/sys/class/pctr", F_OK));
	if (!error)
		unload_module();
}

/* Much of loading runs in the hotplug threads, whose allocations fail here. */
TEST(a_failed_load_unwinds, AUTO | DEBUG_KERNEL)
{
	unsigned int failures = 0;
	const char *left = "0";
	int thread = 1;

	scaled(1);
	unload_module();
	PUT(FAILSLAB "ignore-gfp-wait", "N");
	PUT(FAILSLAB "verbose", "0");
	while (strcmp(get(text("/proc/%d/comm", thread)), "cpuhp/1") != 0)
		CHECK(++thread < 1000);
	for (int nth = 1; !strcmp(left, "0"); nth++) {
		int error;

		PUT(text("/proc/%d/fail-nth", thread), text("%d", nth));
		error = load();
		left = get(text("/proc/%d/fail-nth", thread));
		PUT(text("/proc/%d/fail-nth", thread), "0");
		failures += !!error;
		unload(error);
	}
	printf("# %u loads failed\n", failures);
	CHECK(failures > 0);
}

/*
 * The kernel warns if it cannot allocate for a module's static keys. That comes
 * before it refuses a bad parameter, which is well before pctr's own code.
 */
static int loaders_allocations(void)
{
	const int plenty = 1000000;
	int left;

	PUT(FAIL_NTH, text("%d", plenty));
	EQUAL(try_load_module("ring_kb=1"), ERANGE);
	left = (int)get_number(FAIL_NTH);
	PUT(FAIL_NTH, "0");
	return plenty - left;
}

TEST(a_failed_init_unwinds, AUTO | DEBUG_KERNEL)
{
	scaled(1);
	unload_module();
	/* One load for each allocation, and more CPUs only repeat the same. */
	for (int cpu = 1; cpu < cpu_count(); cpu++)
		set_online(cpu, false);
	PUT(FAILSLAB "ignore-gfp-wait", "N");
	PUT(FAILSLAB "verbose", "0");
	PUT("/sys/kernel/debug/fail_page_alloc/ignore-gfp-wait", "Y");
	fail_each_allocation(loaders_allocations(), load, unload);
}

TEST(nothing_leaked, AUTO | DEBUG_KERNEL)
{
	scaled(1);
	unload_module();
	/* It ignores objects younger than five seconds. */
	sleep_ms(6000);
	PUT(KMEMLEAK, "scan");
	PUT(KMEMLEAK, "scan");
	SAME_TEXT(slurp(KMEMLEAK), "");
}
