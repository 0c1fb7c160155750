// SPDX-License-Identifier: GPL-2.0
/* A sample in debugfs names its task and its file: rightly, or not at all. */
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "lib/harness.h"

#define SAMPLING "instructions,usr,period=100000,stack"
#define ROUNDS 60

static void copy(const char *name, const char *to)
{
	EQUAL(system(text("cp %s '%s'", beside_us(name), to)), 0);
}

/* In these files, code is as far from the start as it is in memory. */
static void check_offset(const char *line, const void *base)
{
	EQUAL((uintptr_t)base + number_field(line, "offset"),
	      number_field(line, "ip"));
}

static bool has(const char *line, const char *key, const char *value)
{
	return field(line, key) && !strcmp(field(line, key), value);
}

TEST(a_process_that_has_exited_keeps_its_names, BOTH)
{
	unsigned int before = 0, after = 0;
	Dl_info own;
	pid_t child;

	CHECK(dladdr(spin, &own));
	copy("split", "/tmp/a b,=\\\033");
	PUT("all/ctr0/config", SAMPLING);
	child = fork();
	if (!child) {
		prctl(PR_SET_NAME, "x y\n");
		spin(LOOP / 10);
		execl("/tmp/a b,=\\\033", "split", "10000000", NULL);
	}
	join(child);
	PUT("all/ctr0/event", "off");
	CHECK(!unlink("/tmp/a b,=\\\033"));

	for_each_line(line, slurp(DEBUGFS "samples")) {
		if (!has(line, "pid", text("%d", child)))
			continue;
		if (has(line, "file", beside_us("places"))) {
			check_offset(line, own.dli_fbase);
			EQUAL(strlen(field(line, "id")), 40);
			CONTAINS(field(line, "frames"),
				 text("0+%s,", field(line, "offset")));
			CONTAINS(field(line, "files"),
				 text("%s:%s", field(line, "id"),
				      beside_us("places")));
			EQUAL(after, 0);
			before += has(line, "comm", "x\\x20y\\x0a");
		}
		after +=
			has(line, "file", "/tmp/a\\x20b\\x2c\\x3d\\x5c\\x1b") &&
			has(line, "comm", "a\\x20b\\x2c\\x3d\\x5c\\x1b");
	}
	WITHIN(before, 100, 2);
	WITHIN(after, 100, 2);
}

static const char *const libraries[] = { "/tmp/one.so", "/tmp/two.so" };

/* Each takes the place of the last, and between them the amount of code stays the same. */
static void run_libraries(uint64_t instructions, uint64_t *ended, void **base)
{
	for (int round = 0; round < ROUNDS; round++) {
		void *library = dlopen(libraries[round % 2], RTLD_NOW);
		int (*run)(uintptr_t) = dlsym(library, "all_three");
		Dl_info info;

		CHECK(library && dladdr(run, &info));
		CHECK(!round || *base == info.dli_fbase);
		*base = info.dli_fbase;
		run(instructions);
		CHECK(!dlclose(library));
		ended[round] = now_ns();
	}
}

/* Fails on any wrong name, and returns how many samples had the right one. */
static unsigned int check_libraries(uint64_t instructions)
{
	unsigned int round = 0, named = 0;
	uint64_t ended[ROUNDS];
	void *base = NULL;

	PUT("clear_samples", "1");
	PUT("cpu0/ctr0/config", SAMPLING);
	run_libraries(instructions, ended, &base);
	PUT("cpu0/ctr0/event", "off");
	for_each_line(line, slurp(DEBUGFS "samples")) {
		while (round < ROUNDS - 1 &&
		       number_field(line, "time") > ended[round])
			round++;
		CHECK(!strstr(line, libraries[!(round % 2)]));
		if (!has(line, "file", libraries[round % 2]))
			continue;
		check_offset(line, base);
		named++;
	}
	CHECK(named <= ROUNDS * instructions / 100000 + ROUNDS);
	return named;
}

TEST(a_library_never_gets_the_name_of_the_last, BOTH)
{
	copy("split.so", libraries[0]);
	copy("split.so", libraries[1]);
	/* These may be gone before anything has looked. */
	check_libraries(100000);
	/* A busy host may keep the worker's CPU from running for a while. */
	for (int tries = 1; check_libraries(3000000) < ROUNDS * 30 / 4; tries++)
		CHECK(tries < 4);
}

TEST(freeing_memory_costs_no_names, SHARED)
{
	unsigned int own = 0, named = 0;
	uint64_t start;

	PUT("cpu0/ctr0/config", SAMPLING);
	spin(LOOP / 10);
	/* Reading waits for the first look. */
	slurp(DEBUGFS "samples");
	start = now_ns();
	for (int i = 0; i < 2000; i++) {
		char *page = mmap(NULL, 4096, PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		snprintf(page, 4096, "%0*d", 4000, 0);
		munmap(page, 4096);
	}
	PUT("cpu0/ctr0/event", "off");
	for_each_line(line, slurp(DEBUGFS "samples")) {
		if (number_field(line, "time") < start ||
		    !has(line, "pid", text("%d", getpid())) ||
		    !has(line, "mode", "usr"))
			continue;
		own++;
		named += !!field(line, "file");
	}
	CHECK(own > 10);
	EQUAL(named, own);
}

TEST(code_that_has_no_file_gets_none, SHARED)
{
	size_t size = spin_end - (const char *)spin;
	void (*twin)(uint64_t) = mmap(NULL, size, PROT_WRITE | PROT_EXEC,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	unsigned int found = 0;

	memcpy(twin, spin, size);
	PUT("cpu0/ctr0/config", SAMPLING);
	twin(LOOP / 10);
	for_each_line(line, slurp(DEBUGFS "samples")) {
		if (!has(line, "type", "sample") ||
		    number_field(line, "ip") - (uintptr_t)twin >= size)
			continue;
		CHECK(!field(line, "file") && field(line, "frames")[0] == '-');
		found++;
	}
	WITHIN(found, 100, 2);
}
