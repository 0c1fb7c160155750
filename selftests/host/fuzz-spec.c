// SPDX-License-Identifier: GPL-2.0
/*
 * usage: fuzz-spec events|cpus ROUNDS
 * Mutates good input, and checks what the parsers promise of any input.
 */
#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "libpctr.h"
#include "random.h"

#define ROOM (2 * PCTR_MAX_SPEC)

static const struct {
	const char *pmu, *spec;
} specs[] = {
	{ "skylake", "instructions:u,cycles:k,tsc,cpu-clock" },
	{ "skylake", "cpu/event=0xc0,umask=1,cmask=2,edge,inv,name=a.b/uk" },
	{ "skylake", "{branches,branch-misses/period=1000/}:u, r5301c2" },
	{ "skylake", "INST_RETIRED:ANY_P:c=1:i,mem_load_retired.l1_miss:u" },
	{ "haswell",
	  "OFFCORE_RESPONSE_0:DMND_DATA_RD,cpu/config=0x1b7,extra=9/" },
	{ "zen2", "RETIRED_INSTRUCTIONS/freq=99/,r1000000c0" },
	{ "skylake",
	  "L1-dcache-load-misses:G,d-tlb-write-miss,cpu/r8d1,any/H" },
	{ "skylake",
	  "task-clock,cs:u,duration_time,faults/period=9/,cpu/LLC/" },
	{ "skylake", "software/config=2,name=x/k,tracepoint/r1,config1=2/" },
	{ "sapphire",
	  "{slots,TOPDOWN:BAD_SPEC_SLOTS}:u,cpu/ocr.demand_data_rd.dram/" },
	{ "alderlake",
	  "inst_retired.any/cmask=1/u,cpu_atom/dTLB-loads/,{cpu_core/r3c/,dc-misses}:k" },
	{ "arrowlake", "cpu_lowpower/event=0xc4,umask=0x151/,branch-loads:uG" },
	{ "zen5",
	  "ex_ret_instr:H,stalled-cycles-frontend,cpu/ls_dispatch.all,edge/" },
	{ "skylake",
	  "cycles:ppp,cpu/event=0xc4,period=9/upp,{branches,r3c}:P" },
	{ "zen5", "cycles:p,rc1:P" },
	{ "k7", "k7-dc-refills-from-l2,unitmask=mo,count=2,edge" },
	{ "k8", "k8-dc-refill-from-l2,mask=shared+owner,usr" },
	{ "p5", "p5-data-read,os" },
	{ "p5", "cpu/event=0x16,clocks/,P5_WR_MISS" },
	{ "p6", "p6-l2-ld,umask=m+e,cmask=3,inv" },
	{ "netburst",
	  "p4-branch-retired,mask=mmtp+mmnm,active=any,threshold=1" },
	{ "netburst",
	  "cpu/event=37,umask=1,replay=2,tag=3,compare,active=both/" },
	{ "netburst", "instr_retired:NBOGUSNTAG,r4c00020000030000" },
};

static const char *const cpu_lists[] = { "0", "0,1", "0-1", "1,0-1" };

static const char *const pieces[] = {
	",",
	"/",
	":",
	"=",
	"{",
	"}",
	"+",
	"-",
	".",
	" ",
	"\t",
	"\n",
	"\033[2J",
	"\xff",
	"%s%n",
	"::",
	"0",
	"1",
	"0x",
	"255",
	"256",
	"8191",
	"8192",
	"65536",
	"4294967296",
	"18446744073709551615",
	"18446744073709551616",
	"r",
	"u",
	"cpu/",
	"tsc",
	"name=",
	"config=",
	"mask=",
	"p4-",
	"k8-",
	"cpu_core/",
	"cpu_atom/",
	"G",
	"p",
	"P",
	"*",
	"sched:",
	"-misses",
	"l1d-",
	"../",
};

static const char *input, *pmu;

static void require(bool good, const char *promise)
{
	if (good)
		return;
	printf("broken: %s\npmu: %s\ninput: %s\nreason: %s\n", promise,
	       pmu ? pmu : "none", input, pctr_error());
	exit(EXIT_FAILURE);
}

static void insert(char *text, size_t at, const char *piece, size_t size)
{
	if (strlen(text) + size >= ROOM)
		return;
	memmove(text + at + size, text + at, strlen(text + at) + 1);
	memcpy(text + at, piece, size);
}

/* The copy has no slack, so that reading past its end is caught. */
static char *mutate(const char *good)
{
	char text[ROOM];

	strcpy(text, good);
	for (size_t changes = 1 + below(3); changes--;) {
		size_t length = strlen(text), at = below(length + 1),
		       size = below(length - at + 1);
		const char *piece = below(3) ? PICK(pieces) : PICK(specs).spec;
		char part[ROOM];

		switch (below(6)) {
		case 0:
			memmove(text + at, text + at + size,
				length - at - size + 1);
			break;
		case 1:
			if (at < length)
				text[at] = (char)below(256);
			break;
		case 2:
			memcpy(part, text + at, size);
			for (size_t n = below(8) ? 1 : below(600); n--;)
				insert(text, at, part, size);
			break;
		default:
			insert(text, at, piece, strlen(piece));
		}
	}
	return strdup(text);
}

static bool is_one_line(const char *text)
{
	const char *at = text;

	while (*at && !iscntrl((unsigned char)*at))
		at++;
	return at != text && !*at;
}

/* Leaves a known reason, so that a failure that gives none shows. */
static void forget_reason(void)
{
	struct pctr_events *none = NULL;

	pctr_events_parse(&none, "", "forgotten");
}

static void require_reason(void)
{
	require(is_one_line(pctr_error()) && !strstr(pctr_error(), "forgotten"),
		"a refusal has a reason of one line");
}

static void ignore_field(const struct pctr_field *field, void *context)
{
}

static bool try_events(void)
{
	struct pctr_events *events = NULL;
	char text[256];
	int err;

	require(!pctr_events_parse(&events, "tsc", pmu), "tsc parses");
	err = pctr_events_parse(&events, input, pmu);
	if (err)
		require_reason();
	require(!err == (pctr_events_count(events) > 1),
		"success adds events, and failure none");
	require(err || (pctr_events_count(events) <= PCTR_MAX_LIST &&
			strlen(input) <= PCTR_MAX_SPEC),
		"the limits hold");
	for (unsigned int i = 1; i < pctr_events_count(events); i++) {
		const struct pctr_event *event = pctr_events_get(events, i);

		require(is_one_line(pctr_events_name(events, i)),
			"a name is one line");
		require(!event == (pctr_events_source(events, i)->kind >
				   PCTR_KIND_SOFTWARE),
			"only what the module counts has an event");
		if (!event)
			continue;
		require(pctr_config_of(event, text, sizeof(text)) < 0 ||
				is_one_line(text),
			"a config is one line");
		pctr_name_of(pmu, event, text, sizeof(text));
		pctr_explain(pmu, event, ignore_field, NULL);
	}
	pctr_events_free(events);
	return !err;
}

static bool try_cpus(void)
{
	static uint16_t cpus[PCTR_MAX_CPUS];
	int count = pctr_cpus(input, cpus);

	if (count < 0)
		require_reason();
	require(count != 0, "a list has a CPU");
	for (int i = 0; i < count; i++)
		require(cpus[i] < PCTR_MAX_CPUS &&
				(!i || cpus[i] > cpus[i - 1]),
			"CPUs are in range, in order and distinct");
	return count > 0;
}

int main(int argc, char **argv)
{
	bool events = !strcmp(argv[1], "events");
	long rounds = atol(argv[2]), accepted = 0;

	seed_random();
	for (size_t i = 0; events && i < sizeof(specs) / sizeof(*specs); i++) {
		pmu = specs[i].pmu;
		input = specs[i].spec;
		require(try_events(), "the starting points parse");
	}
	for (long round = 0; round < rounds; round++) {
		const typeof(*specs) *from = &PICK(specs);
		char *text = mutate(events ? from->spec : PICK(cpu_lists));

		input = text;
		pmu = below(8) ? from->pmu : PICK(specs).pmu;
		forget_reason();
		accepted += events ? try_events() : try_cpus();
		free(text);
	}
	printf("%ld of %ld accepted\n", accepted, rounds);
	return !accepted || accepted == rounds;
}
