// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <sys/syscall.h>

#include "module.h"

int try_load_module(const char *parameters)
{
	const char *path = getenv("PCTR_MODULE");
	int fd = open(path ? path : "pctr.ko", O_RDONLY | O_CLOEXEC), error;

	if (fd < 0 && errno == ENOENT)
		FAIL("set PCTR_MODULE to the path of pctr.ko");
	if (fd < 0)
		return errno;
	error = syscall(SYS_finit_module, fd, parameters, 0) ? errno : 0;
	close(fd);
	return error;
}

void load_module(const char *parameters)
{
	if (access("/sys/class/pctr", F_OK))
		EQUAL(try_load_module(parameters), 0);
}

void unload_module(void)
{
	CHECK(!syscall(SYS_delete_module, "pctr", O_NONBLOCK));
}

static void delete_scopes(void)
{
	glob_t found;

	if (glob("/sys/class/pctr/scopes/*/target", 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		*strrchr(found.gl_pathv[i], '/') = '\0';
		/* Those that a depth made go with their top. */
		if (!strchr(found.gl_pathv[i], ':'))
			PUT("delete_scope",
			    strrchr(found.gl_pathv[i], '/') + 1);
	}
	globfree(&found);
}

void reset_module(void)
{
	load_module("");
	for (int cpu = cpu_count() - 1; cpu >= 0; cpu--) {
		char dir[16];

		sprintf(dir, "cpu%d", cpu);
		struct counters counters = counters_of(dir, "");

		for (unsigned int i = 0; i < counters.count; i++)
			PUT(text("%s/%s/event", dir, counters.name[i]), "off");
	}
	delete_scopes();
	PUT("clear_samples", "1");
	PUT(PARAMETERS "driver", "auto");
	PUT(PARAMETERS "ring_kb", "1024");
	PUT(PARAMETERS "max_rate", "50000");
}

/* The test machine's chips are known, so the module is not asked about them. */
bool has_pmu(void)
{
	if (is_emulated())
		return !chip_is("none amd-none");
	return strcmp(get("cpu0/pmu"), "none") != 0;
}

bool has_direct(void)
{
	bool works;

	if (is_emulated())
		return has_pmu() && !chip_is("perfmon6");
	reset_module();
	PUT(PARAMETERS "driver", "direct");
	works = has_pmu() && put("cpu0/ctr0/event", "0xc0") != EOPNOTSUPP;
	reset_module();
	return works;
}

struct counters counters_of(const char *dir, const char *prefix)
{
	struct counters counters = { 0 };

	for (unsigned int i = 0; i < PCTR_COUNTERS; i++) {
		char *name = counters.name[counters.count];

		sprintf(name, "%s%u", i < PCTR_FIXED ? "ctr" : "fixed",
			i % PCTR_FIXED);
		if (!strncmp(name, prefix, strlen(prefix)) &&
		    !access(text("/sys/class/pctr/%s/%s", dir, name), F_OK))
			counters.count++;
	}
	return counters;
}

const char *event_for(const char *counter)
{
	return *counter == 'f' ? "on" : "0xc0";
}

uint64_t stat_of(const char *key)
{
	const char *line = strstr(get(DEBUGFS "stats"), key);

	CHECK(line);
	return strtoull(line + strlen(key), NULL, 10);
}

const char *field(const char *line, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = line; at; at = strchr(at, ' ')) {
		at += *at == ' ';
		if (!strncmp(at, key, length) && at[length] == '=')
			return text("%.*s",
				    (int)strcspn(at + length + 1, " \n"),
				    at + length + 1);
	}
	return NULL;
}

uint64_t number_field(const char *line, const char *key)
{
	const char *value = field(line, key);

	if (!value)
		FAIL("no %s in \"%s\"", key, line);
	return strtoull(value, NULL, 0);
}
