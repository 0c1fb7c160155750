// SPDX-License-Identifier: GPL-2.0
/* Event names, against libpfm4 and the ancestors' numbers. Needs no PMU. */
#include <errno.h>
#include <inttypes.h>
#include <perfmon/pfmlib.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libpctr.h"
#include "names-tables.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define TEXT(...) text_of((char[256]){ 0 }, __VA_ARGS__)
#define for_each_word(word, list) \
	for (char word[64], *rest = (char *)(list); next_word(&rest, word);)

static unsigned int tests, failed_tests, checks, failed_checks;

__attribute__((format(printf, 2, 3))) static char *
text_of(char *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(text, 256, format, args);
	va_end(args);
	return text;
}

static bool next_word(char **rest, char *word)
{
	int length;

	if (sscanf(*rest, "%63s%n", word, &length) != 1)
		return false;
	*rest += length;
	return true;
}

static void check(bool good, const char *complaint)
{
	checks++;
	failed_checks += !good;
	if (!good)
		printf("# %s\n", complaint);
}

static void same(const char *what, uint64_t got, uint64_t wanted)
{
	check(got == wanted && got != REFUSED,
	      TEXT("%s: %#" PRIx64 ", not %#" PRIx64 " %s", what, got, wanted,
		   got == REFUSED ? pctr_error() : ""));
}

/* Ends a test, which fails too if it checked nothing. */
static void report(const char *name)
{
	bool good = checks && !failed_checks;

	printf("%sok %u %s (%u checks)\n", good ? "" : "not ", ++tests, name,
	       checks);
	failed_tests += !good;
	checks = failed_checks = 0;
}

static int parse(const char *pmu, const char *spec, struct pctr_event *event)
{
	struct pctr_events *events = NULL;
	int err = pctr_events_parse(&events, spec, pmu);

	*event = err ? (struct pctr_event){ 0 } : *pctr_events_get(events, 0);
	pctr_events_free(events);
	return err;
}

struct registers {
	uint64_t hardware; /* the selector, or ESCR << 32 | CCCR */
	uint64_t perf;
};

static void keep_register(const struct pctr_field *field, void *context)
{
	struct registers *registers = context;

	if (field->name)
		return;
	if (!strcmp(field->reg, "perf"))
		registers->perf = field->value;
	else
		registers->hardware |= field->value
				       << (strcmp(field->reg, "ESCR") ? 0 : 32);
}

static struct registers explain(const char *pmu, const char *spec)
{
	struct registers registers = { 0 };
	struct pctr_event event;

	if (parse(pmu, spec, &event) ||
	    pctr_explain(pmu, &event, keep_register, &registers))
		return (struct registers){ REFUSED, REFUSED };
	return registers;
}

static void has_registers(const char *pmu, const char *spec, uint64_t wanted)
{
	same(TEXT("%s on %s", spec, pmu), explain(pmu, spec).hardware, wanted);
}

static const char *libpfm_table(const char *pmu)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		if (!strcmp(tables[i].pmu, pmu))
			return tables[i].libpfm;
	return "none";
}

/* What libpfm would write, for one thread and without interrupts. */
static uint64_t libpfm(const char *pmu, const char *name)
{
	uint64_t codes[4];
	pfm_pmu_encode_arg_t argument = { .codes = codes,
					  .count = ARRAY_SIZE(codes),
					  .size = sizeof(argument) };

	if (pfm_get_os_event_encoding(TEXT("%s::%s", libpfm_table(pmu), name),
				      PFM_PLM0 | PFM_PLM3, PFM_OS_NONE,
				      &argument) != PFM_SUCCESS)
		return REFUSED;
	if (!strcmp(pmu, "netburst"))
		return (codes[0] & ~ESCR_SECOND_THREAD) << 32 | codes[1];
	return codes[0] & ~SELECT_INTERRUPT;
}

/* The name of an event's mask number @n in libpfm, or NULL. */
static const char *libpfm_mask(const char *pmu, const char *event, int n)
{
	int index = pfm_find_event(TEXT("%s::%s", libpfm_table(pmu), event));
	pfm_event_attr_info_t mask = { .size = sizeof(mask) };

	if (pfm_get_event_attr_info(index, n, PFM_OS_NONE, &mask) !=
		    PFM_SUCCESS ||
	    mask.type != PFM_ATTR_UMASK)
		return NULL;
	return mask.name;
}

static void test_twins(const char *pmu, const char *qualifier,
		       const struct twin *twins, size_t count)
{
	for (const struct twin *twin = twins; twin < twins + count; twin++) {
		const char *name = TEXT("%s-%s", pmu, twin->libpmc);
		uint64_t with_all = libpfm(pmu, twin->libpfm) & ~0xff00;
		int n = 0;

		for_each_word(keyword, twin->keywords)
		{
			uint64_t wanted = libpfm(
				pmu, TEXT("%s:%s", twin->libpfm,
					  libpfm_mask(pmu, twin->libpfm, n++)));

			has_registers(
				pmu, TEXT("%s,%s=%s", name, qualifier, keyword),
				wanted);
			with_all |= wanted;
		}
		has_registers(pmu, name, with_all ^ twin->not_by_default << 8);
	}
	report(TEXT("libpmc's %s events, keywords and defaults match libpfm",
		    pmu));
}

static int match_vendor(const struct pctr_event_info *info, void *pmu)
{
	uint64_t wanted = libpfm(pmu, info->name);

	/* libpfm leaves a tag's event with no mask, with which it tags nothing. */
	if (!strcmp(pmu, "netburst") && strstr(info->name, "_uop.TAG"))
		wanted |= ESCR_MASK(0x8000);
	/* test_replay() has the masks that libpfm encodes as nothing. */
	if (!strcmp(info->source, "vendor") &&
	    wanted !=
		    (libpfm("netburst", "replay_event:NBOGUS") & ~ESCR_MASK(1)))
		has_registers(pmu, info->name, wanted);
	return 0;
}

static void test_vendor_names(const char *pmu)
{
	pctr_list(pmu, match_vendor, (void *)pmu);
	report(TEXT("each vendor name on %s has libpfm's registers", pmu));
}

static void test_netburst_numbers(void)
{
	unsigned int code = 0;

	for_each_word(name, netburst_order)
	{
		const char *mask;

		for (int n = 0; (mask = libpfm_mask("netburst", name, n));
		     n++) {
			const char *spec = TEXT("%s:%s", name, mask);
			struct registers named = explain("netburst", spec);

			same(spec, named.perf >> 57, code);
			has_registers("netburst", TEXT("r%" PRIx64, named.perf),
				      named.hardware);
		}
		code++;
	}
	same("events", code, 46);
	report("NetBurst events have perf's numbers and survive a raw config");
}

static bool is_in(const char *list, const char *word)
{
	return strstr(list, TEXT(" %s ", word));
}

/* libpmc's names are libpfm's with hyphens, but for those in unlike_libpfm. */
static void test_p4_names(void)
{
	for_each_word(name, netburst_order)
	{
		uint64_t edge =
			is_in(p4_with_edge, name) ? CCCR_EDGE_AND_COMPARE : 0;
		uint64_t with_all = 0;
		const char *mask;

		if (is_in(p4_unlike_libpfm, name))
			continue;
		for (int n = 0; (mask = libpfm_mask("netburst", name, n));
		     n++) {
			uint64_t wanted =
				libpfm("netburst", TEXT("%s:%s", name, mask)) |
				edge;

			if (!strncmp(mask, "TAG", 3) ||
			    !strncmp(mask, "TYPE_BIT", 8) ||
			    !(wanted & ESCR_MASK(0xffff)))
				continue;
			has_registers("netburst",
				      TEXT("p4-%s,mask=%s", name, mask),
				      wanted);
			with_all |= wanted;
		}
		if (!is_in(p4_with_own_default, name))
			has_registers("netburst", TEXT("p4-%s", name),
				      with_all);
	}
	report("libpmc's p4 events, keywords and defaults match libpfm");
}

static void test_replay(void)
{
	unsigned int metric = 0;

	for_each_word(mask, replay_order)
	{
		const char *spec = TEXT("replay_event:%s", mask);

		same(spec, explain("netburst", spec).perf,
		     0x4a00020000030000 | ++metric);
		has_registers("netburst", spec,
			      libpfm("netburst", "replay_event:NBOGUS"));
	}
	report("replay masks become perf's metrics");
}

static void test_numbers(const char *pmu, const char *prefix, const char *list,
			 const char *title)
{
	for_each_word(name, list)
	{
		char *number = strrchr(name, '=');

		*number++ = '\0';
		has_registers(pmu, TEXT("%s%s", prefix, name),
			      strtoul(number, NULL, 16) |
				      (strcmp(pmu, "p5") ? BOTH_MODES_ENABLED :
							   P5_BOTH_MODES));
	}
	report(title);
}

static void test_p6_keywords(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(p6_masks); i++) {
		for_each_word(name, p6_masks[i].events)
		{
			uint64_t plain =
				explain("p6", TEXT("p6-%s", name)).hardware &
				~0xff00;
			char *keywords = (char *)p6_masks[i].keywords,
			     keyword[64];

			while (next_word(&keywords, keyword)) {
				char *umask = strchr(keyword, '=');

				*umask++ = '\0';
				has_registers(
					"p6",
					TEXT("p6-%s,umask=%s", name, keyword),
					plain | strtoul(umask, NULL, 16) << 8);
			}
		}
	}
	report("libpmc's p6 mask keywords");
}

static void test_encoding(const struct encoding *row)
{
	uint64_t wanted = row->libpfm ? libpfm(row->pmu, row->libpfm) : 0;

	has_registers(row->pmu, row->spec, wanted ^ row->difference);
}

static void test_refusal(const struct refusal *row)
{
	struct pctr_event event;
	int err = parse(row->pmu, row->spec, &event);

	check(err == -row->error && strstr(pctr_error(), row->reason),
	      TEXT("%s: %d, %s", row->spec, err,
		   err ? pctr_error() : "accepted"));
}

static void test_config(const struct meaning *row)
{
	struct pctr_event event;
	char config[128] = "";

	check(!parse(row->pmu, row->spec, &event) &&
		      !pctr_config_of(&event, config, sizeof(config)) &&
		      !strcmp(config, row->text),
	      TEXT("%s: \"%s\", not \"%s\"", row->spec, config, row->text));
}

static void test_name(const struct meaning *row)
{
	struct pctr_event event;
	char name[128] = "";
	int err = parse(row->pmu, row->spec, &event);

	err = err ? err : pctr_name_of(row->pmu, &event, name, sizeof(name));
	check(err == (*row->text ? 0 : -ENOENT) && !strcmp(name, row->text),
	      TEXT("%s: \"%s\", not \"%s\"", row->spec, name, row->text));
}

#define RUN(test, rows, title)                                \
	do {                                                  \
		for (size_t i = 0; i < ARRAY_SIZE(rows); i++) \
			test(&(rows)[i]);                     \
		report(title);                                \
	} while (0)

struct census {
	const char *pmu;
	unsigned int libpmc, l4;
};

static int count_name(const struct pctr_event_info *info, void *context)
{
	struct census *census = context;
	bool libpmc = !strcmp(info->source, "libpmc"),
	     l4 = !strcmp(info->source, "l4");
	struct pctr_event event;

	census->libpmc += libpmc;
	census->l4 += l4;
	if (libpmc || l4)
		check(!parse(census->pmu, info->name, &event) &&
			      !(event.flags & (PCTR_USR | PCTR_OS)) &&
			      *info->description,
		      TEXT("%s is unknown, has a mode or lacks a description",
			   info->name));
	return 0;
}

static void test_lists(void)
{
	static const struct census wanted[] = {
		{ "p5", 38, 20 }, { "p6", 106, 68 }, { "netburst", 45, 0 },
		{ "k7", 23, 0 },  { "k8", 80, 0 },   { "k10", 0, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		struct census found = { .pmu = wanted[i].pmu };

		pctr_list(found.pmu, count_name, &found);
		same(TEXT("libpmc names of %s", found.pmu), found.libpmc,
		     wanted[i].libpmc);
		same(TEXT("L4 names of %s", found.pmu), found.l4, wanted[i].l4);
	}
	report("each PMU lists its own names, which parse and set no mode");
}

/* The first row for a PMU's alias is the one that counts. */
static int match_alias(const struct pctr_event_info *info, void *pmu)
{
	const struct alias *row = aliases, *end = row + ARRAY_SIZE(aliases);

	if (strcmp(info->source, "alias") != 0)
		return 1;
	while (row < end &&
	       !(is_in(row->pmus, pmu) && is_in(row->names, info->name)))
		row++;
	if (row == end)
		check(false,
		      TEXT("%s has nothing to be compared with", info->name));
	else
		test_encoding(&(struct encoding){ pmu, info->name, row->libpfm,
						  row->difference });
	return 0;
}

int main(void)
{
	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	if (pfm_initialize() != PFM_SUCCESS) {
		puts("Bail out! libpfm4 does not start");
		return 1;
	}

	test_twins("k7", "unitmask", k7_twins, ARRAY_SIZE(k7_twins));
	test_twins("k8", "mask", k8_twins, ARRAY_SIZE(k8_twins));
	test_p4_names();
	test_vendor_names("k7");
	test_vendor_names("k8");
	test_vendor_names("netburst");
	test_netburst_numbers();
	test_replay();
	test_numbers("p5", "p5-", p5_numbers,
		     "P5 events have OpenBSD's numbers");
	test_numbers("p5", "", l4_p5_numbers,
		     "L4's P5 names, with P5_WR_MISS put right");
	test_numbers("p6", "", l4_p6_numbers,
		     "L4's P6 names, with every cache state");
	test_numbers("p6", "p6-", p6_numbers,
		     "libpmc's other p6 events and defaults");
	test_p6_keywords();
	RUN(test_encoding, unlike_libpfm,
	    "events that libpmc and libpfm treat differently");
	RUN(test_encoding, qualified, "qualifiers reach the registers");
	RUN(test_config, spellings,
	    "letter case, spaces and separators are free");
	RUN(test_config, raw_configs, "perf's raw NetBurst configs");
	RUN(test_refusal, bad_raw_configs,
	    "NetBurst settings that would lose a bit are refused");
	RUN(test_refusal, bad_qualifiers,
	    "malformed and repeated qualifiers are refused");
	RUN(test_refusal, bad_masks, "bad masks are refused");
	RUN(test_refusal, unsupported,
	    "what a family or event lacks is refused");
	RUN(test_name, best_names, "a number gets its best name");
	test_lists();
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		pctr_list(tables[i].pmu, match_alias, (void *)tables[i].pmu);
		report(TEXT("aliases on %s match libpfm", tables[i].pmu));
	}
	RUN(test_name, old_aliases,
	    "aliases on P5 and P6 are the ancestors' events");

	printf("1..%u\n", tests);
	return failed_tests != 0;
}
