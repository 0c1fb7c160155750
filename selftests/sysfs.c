// SPDX-License-Identifier: GPL-2.0
/* What the files accept, what they refuse, and who may use them. */
#include <ftw.h>
#include <sys/stat.h>
#include <x86intrin.h>

#include "lib/harness.h"

#define CTR "cpu0/ctr0/"

static const char *const settings[] = { "event", "umask",  "cmask",  "flags",
					"stack", "enable", "period", "config" };

static char *describe(const char *dir)
{
	char *all = get(text("%sstate", dir));

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		all = text("%s|%s", all, get(text("%s%s", dir, settings[i])));
	return strdup(all);
}

#define DEFAULTS "off|off|0x0|0|usr os|0|1|0|event=off,usr,os"

TEST(off_restores_every_default, BOTH)
{
	SAME_TEXT(describe(CTR), DEFAULTS);
	PUT(CTR "config",
	    "stack=1,inv,period=10000,usr,edge,cmask=2,umask=0,event=192");
	PUT(CTR "enable", "0");
	SAME_TEXT(
		describe(CTR),
		"paused|0xc0|0x0|2|usr edge inv|1|0|10000|event=0xc0,cmask=2,usr,edge,inv,period=10000,stack=1");
	PUT(CTR "event", "off");
	SAME_TEXT(describe(CTR), DEFAULTS);
	EQUAL(read_error(CTR "value"), ENODATA);
	SAME_TEXT(get("cpu0/driver"), "idle");
}

TEST(staged_settings_claim_nothing, AUTO)
{
	PUT(CTR "umask", "0x41");
	PUT(CTR "period", "10000");
	PUT(CTR "flags", "usr");
	SAME_TEXT(get("cpu0/driver"), "idle");
	PUT(CTR "event", "0x2e");
	SAME_TEXT(get(CTR "config"), "event=0x2e,umask=0x41,usr,period=10000");
	PUT("cpu1/ctr0/config", get(CTR "config"));
	SAME_TEXT(get("cpu1/ctr0/config"), get(CTR "config"));
}

TEST(input_may_be_typed_loosely, AUTO)
{
	static const char *const same[][2] = {
		{ "config", "event=0xc0,usr,period=10000" },
		{ "config", "  EVENT=0XC0, Usr, Period=10000,\r\n" },
		{ "config", "\xef\xbb\xbf"
			    "event = 192\tusr\nperiod = 0x2710\n" },
		{ "config", "0xc0 usr period=+10000" },
		{ "event", " 0xC0 \r\n" },
		{ "event", "0300" },
		{ "flags", "USR,usr\r\n" },
		{ "flags", "0x10000" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(same); i++) {
		PUT(CTR "config", "event=0xc0,os,period=10000");
		if (!strcmp(same[i][0], "event"))
			PUT(CTR "flags", "usr");
		PUT(text(CTR "%s", same[i][0]), same[i][1]);
		SAME_TEXT(get(CTR "config"), same[0][1]);
	}
	PUT(CTR "flags", "0x870000");
	SAME_TEXT(get(CTR "flags"), "usr os edge inv");
	PUT(CTR "flags", "edge");
	SAME_TEXT(get(CTR "flags"), "usr os edge");
	PUT(CTR "flags", "\n");
	SAME_TEXT(get(CTR "flags"), "usr os");
	PUT(CTR "event", "OFF\r\n");
	SAME_TEXT(describe(CTR), DEFAULTS);
}

static const struct refusal {
	const char *file, *content;
	int error;
	const char *reason;
} refusals[] = {
	{ "event", "\n", EINVAL, "not a number" },
	{ "event", "c0", EINVAL, "\"c0\" is not a number such as" },
	{ "event", "-1", EINVAL, "not a number" },
	{ "event", "0xc0 0xc4", EINVAL, "not a number" },
	{ "event", "on", EINVAL, "not a number" },
	{ "event", "\033[2J\n1", EINVAL, "\\x1b[2J\\x0a1" },
	{ "event", "0x1000", ERANGE, "event numbers end at" },
	{ "event", "0x4100c0", ERANGE, "limit" },
	{ "event", "99999999999999999999999", ERANGE, "limit" },
	{ "umask", "256", ERANGE, "limit of 255" },
	{ "umask", "1.5", EINVAL, "not a number" },
	{ "cmask", "0x100", ERANGE, "limit of 255" },
	{ "flags", "user", EINVAL, "\"user\" is not a flag" },
	{ "flags", "any", EINVAL, "not a flag" },
	{ "flags", "usr=1", EINVAL, "usr takes no value" },
	{ "flags", "tag", EINVAL, "needs a value" },
	{ "flags", "tag=1", EOPNOTSUPP, "no such flag" },
	{ "enable", "2", ERANGE, "limit of 1" },
	{ "enable", "maybe", EINVAL, "not a number" },
	{ "stack", "2", ERANGE, "limit of 1" },
	{ "period", "1", ERANGE, "period must be" },
	{ "period", "0x800000000000", ERANGE, "period must be" },
	{ "period", "10k", EINVAL, "not a number" },
	{ "period", "10,000", EINVAL, "not a number" },
	{ "value", "-5", EINVAL, "not a number" },
	{ "value", "18446744073709551616", ERANGE, "limit" },
	{ "config", "\n", EINVAL, "empty" },
	{ "config", "event=", EINVAL, "not a number" },
	{ "config", "=1", EINVAL, "not a key" },
	{ "config", "event=0xc0,event=0xc4", EINVAL, "event is given twice" },
	{ "config", "event=0xc0,period=10,000", EINVAL, "not a flag" },
	{ "config", "period=10,000", EINVAL, "not a flag" },
	{ "config", "event=0xc0,msr=0x1a6", EINVAL, "\"msr\" is not a key" },
	{ "config", "event=0xc0,umask=0x100", ERANGE, "limit of 255" },
	{ "config", "event=0xc0,period=1", ERANGE, "period must be" },
	{ "config", "event=0xc0,extra=1", EOPNOTSUPP, "extra=" },
};

TEST(bad_writes_are_refused_and_change_nothing, BOTH)
{
	static const char *const dirs[] = { CTR, "all/ctr0/" };

	PUT("all/ctr0/config", "event=0xc0,usr,period=10000000");
	for (size_t d = 0; d < ARRAY_SIZE(dirs); d++) {
		char *before = describe(dirs[d]);

		PUT(CTR "value", "1000000000000");
		for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
			REFUSED(text("%s%s", dirs[d], refusals[i].file),
				refusals[i].content, refusals[i].error,
				refusals[i].reason);
		SAME_TEXT(describe(dirs[d]), before);
		CHECK(get_number(CTR "value") > 1000000000000);
	}
	REFUSED("all/ctr0/value", "1", EINVAL, "only be set to 0");
	REFUSED("cpu0/ctr1/value", "0", ENODATA, "off");
}

TEST(a_nul_byte_or_a_long_write_is_refused, AUTO)
{
	int fd = open("/sys/class/pctr/" CTR "config", O_WRONLY);
	char blanks[8192];

	CHECK(write(fd, "0xc0\0,usr", 9) < 0 && errno == EINVAL);
	/* sysfs would hand over its first page, and then the rest. */
	memset(blanks, ' ', sizeof(blanks));
	memcpy(blanks, "0xc0", 4);
	CHECK(write(fd, blanks, sizeof(blanks)) < 0 && errno == EINVAL);
	SAME_TEXT(describe(CTR), DEFAULTS);
}

TEST(only_four_flag_bits_exist, AUTO)
{
	for (int bit = 0; bit < 64; bit++)
		EQUAL(put(CTR "flags", text("%llu", 1ULL << bit)),
		      0x870000ULL >> bit & 1 ? 0 : EINVAL);
}

TEST_IF(a_fixed_counter_takes_only_its_event, BOTH, has_fixed_counters())
{
	REFUSED("cpu0/fixed0/event", "0x3c", EOPNOTSUPP, "only event 0xc0");
	REFUSED("cpu0/fixed0/umask", "1", EOPNOTSUPP, "only event 0xc0");
	REFUSED("cpu0/fixed0/cmask", "1", EOPNOTSUPP, "cmask");
	REFUSED("cpu0/fixed0/flags", "edge", EOPNOTSUPP, "edge");
	REFUSED(CTR "config", "event=0,umask=3", EOPNOTSUPP, "only fixed2");
	REFUSED(CTR "event", "0", EOPNOTSUPP, "no counter");
	PUT("cpu0/fixed2/event", "on");
	SAME_TEXT(get("cpu0/fixed2/config"), "event=0x0,umask=0x3,usr,os");
}

TEST(all_shows_what_differs, BOTH)
{
	PUT("all/ctr0/event", "0xc0");
	PUT("cpu1/ctr0/flags", "usr");
	SAME_TEXT(describe("all/ctr0/"),
		  "running|0xc0|0x0|0|mixed|0|1|0|mixed");
	EQUAL(read_error("all/ctr0/value"), EIO);
	CONTAINS(get("last_error"), "different settings");
	PUT("all/ctr0/flags", "usr");
	EQUAL(read_error("all/ctr0/value"), 0);
	PUT("cpu1/ctr0/event", "off");
	SAME_TEXT(get("all/ctr0/event"), "mixed");
	SAME_TEXT(get("all/ctr0/state"), "mixed");
}

TEST(parameters_are_checked, AUTO)
{
	EQUAL(put(PARAMETERS "driver", "fast"), EINVAL);
	EQUAL(put(PARAMETERS "ring_kb", "3"), ERANGE);
	EQUAL(put(PARAMETERS "ring_kb", "262145"), ERANGE);
	EQUAL(put(PARAMETERS "max_rate", "0"), EINVAL);
	PUT(CTR "event", "0xc0");
	EQUAL(put(PARAMETERS "driver", "shared"), EBUSY);
	SAME_TEXT(get(PARAMETERS "driver"), "auto");
}

TEST(a_cpu_shows_its_clocks, AUTO)
{
	uint64_t before = __rdtsc(), idle = get_number("cpu1/idle_ns");
	uint64_t start = now_ns();

	BETWEEN(get_number("cpu0/tsc"), before, __rdtsc() + 1000000000);
	sleep_ms(200);
	idle = get_number("cpu1/idle_ns") - idle;
	BETWEEN(idle, 20000000, now_ns() - start + 100000000);
}

static int check_private(const char *path, const struct stat *info, int type,
			 struct FTW *where)
{
	if (type != FTW_F)
		return 0;
	EQUAL(put(path, "0"), EACCES);
	if (strstr(" value state tsc idle_ns ",
		   text(" %s ", path + where->base)))
		EQUAL(read_error(path), EACCES);
	return 0;
}

TEST(others_read_no_value_and_no_sample, BOTH)
{
	static const char *const files[] = { "samples", "samples_pipe", "stats",
					     "cpu0/ring", "cpu0/stats" };
	struct stat info;
	pid_t child;

	PUT("all/ctr0/config", "event=0xc0,period=1000000");
	/* The mount point keeps others out too, unless someone opens it up. */
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		CHECK(!stat(text(DEBUGFS "%s", files[i]), &info));
		EQUAL(info.st_mode & 07777, 0400);
	}
	child = fork();
	if (child) {
		join(child);
		return;
	}
	become(NOBODY, NOBODY);
	CHECK(!nftw("/sys/devices/virtual/pctr", check_private, 8, FTW_PHYS));
	EQUAL(read_error(CTR "value"), EACCES);
	EQUAL(put("clear_samples", "1"), EACCES);
	EQUAL(put(PARAMETERS "driver", "auto"), EACCES);
	EQUAL(read_error(DEBUGFS "samples"), EACCES);
	SAME_TEXT(get(CTR "event"), "0xc0");
	exit(0);
}

/* The harness fails this if any of it makes a register write fault. */
TEST(random_writes_take_effect_or_change_nothing, BOTH)
{
	static const char *const words[] = {
		"event=", "umask=", "cmask=", "period=", "extra=", "stack=",
		"0xc0",	  "0xfff",  "255",    "1",	 "0",	   "2147483648",
		"usr",	  "os",	    "edge",   "inv",	 "off",	   "on",
		",",	  ",",	    ",",      " ",	 "=",	   "\xff",
	};
	struct counters all = counters_of("cpu1", "");
	unsigned int accepted = 0;

	srandom(1);
	for (int round = 0; round < 150; round++) {
		char *dir = strdup(
			text("cpu1/%s/", all.name[random() % all.count]));
		char *before = describe(dir), *content = "";
		const char *file = settings[random() % ARRAY_SIZE(settings)];

		for (long n = random() % 3 ? 1 : random() % 8; n; n--)
			content = text("%s%s", content,
				       words[random() % ARRAY_SIZE(words)]);
		if (put(text("%s%s", dir, file), text("%s\n", content)))
			SAME_TEXT(describe(dir), before);
		else
			accepted++;
	}
	BETWEEN(accepted, 10, 140);
}

static int64_t unreclaimable_kb(void)
{
	static const char *const keys[] = { "SUnreclaim:", "VmallocUsed:",
					    "Percpu:" };
	int64_t kb = 0;

	sleep_ms(100);
	system("for s in /sys/kernel/slab/*/shrink; do echo 1 >$s; done");
	put("/proc/sys/vm/stat_refresh", "1");
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		kb += strtol(strstr(get("/proc/meminfo"), keys[i]) +
				     strlen(keys[i]),
			     NULL, 10);
	return kb;
}

/* With few CPUs the module's own text would hide what each of them costs. */
TEST_IF(an_idle_module_is_small, AUTO, cpu_count() >= 16)
{
	int64_t kb;

	unload_module();
	kb = unreclaimable_kb();
	load_module("");
	kb = (unreclaimable_kb() - kb) / cpu_count();
	printf("# %" PRId64 " KiB for each CPU, the module's text included\n",
	       kb);
	BETWEEN(kb, 1, 63);
}
