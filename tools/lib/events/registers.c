// SPDX-License-Identifier: MIT
/* An event as register values, as perf's raw config and as a sysfs config. */
#include <inttypes.h>
#include <stdio.h>

#include "events.h"

#define SELECT_USR (1 << 16)
#define SELECT_OS (1 << 17)
#define SELECT_EDGE (1 << 18)
#define SELECT_INT (1 << 20)
#define SELECT_EN (1 << 22)
#define SELECT_INV (1 << 23)
#define P5_OS (1 << 6)
#define P5_USR (1 << 7)
#define P5_CLOCKS (1 << 8)

#define NETBURST_FLAGS \
	(PCTR_COMPARE | PCTR_CASCADE | PCTR_TAG | PCTR_ACTIVE | PCTR_REPLAY)

static uint32_t flag_if(uint64_t condition, uint32_t flag)
{
	return condition ? flag : 0;
}

/* Refuses what the family's registers have no room for. */
int pctr_check_family(const struct pmu *pmu, const struct pctr_event *event)
{
	static const struct {
		unsigned int code, umask, cmask;
		uint32_t lacks;
	} limits[] = {
		[INTEL] = { 0xff, 0xff, 0xff, PCTR_CLOCKS | NETBURST_FLAGS },
		[AMD] = { 0xfff, 0xff, 0xff, PCTR_CLOCKS | NETBURST_FLAGS },
		[P5] = { 0x3f, 0, 0, PCTR_EDGE | PCTR_INV | NETBURST_FLAGS },
		[P6] = { 0xff, 0xff, 0xff, PCTR_CLOCKS | NETBURST_FLAGS },
		[K7] = { 0xff, 0xff, 0xff, PCTR_CLOCKS | NETBURST_FLAGS },
		[K8] = { 0xff, 0xff, 0xff, PCTR_CLOCKS | NETBURST_FLAGS },
		[NETBURST] = { NETBURST_EVENTS - 1, 0xffff, 0xf, PCTR_CLOCKS },
	};

	if (event->flags & PCTR_SOFTWARE)
		return 0;
	if (pmu->family == NO_FAMILY)
		return fail(-EOPNOTSUPP, "pctr knows no events of this CPU");
	if (event->code > limits[pmu->family].code ||
	    event->umask > limits[pmu->family].umask ||
	    event->cmask > limits[pmu->family].cmask)
		return fail(
			-ERANGE,
			"on %s the limits are %#x for event, %#x for umask and %u for cmask",
			pmu->name, limits[pmu->family].code,
			limits[pmu->family].umask, limits[pmu->family].cmask);
	if ((event->flags & limits[pmu->family].lacks) ||
	    (event->extra && pmu->family != INTEL))
		return fail(-EOPNOTSUPP, "%s has no such qualifier", pmu->name);
	if ((event->flags & PCTR_REPLAY) > NETBURST_REPLAYS
						   << PCTR_REPLAY_SHIFT)
		return fail(-ERANGE, "replay is from 1 to %d",
			    NETBURST_REPLAYS);
	if (event->period && pmu->family == P5)
		return fail(
			-EOPNOTSUPP,
			"p5 has no overflow interrupt, so it cannot sample");
	return 0;
}

uint64_t pctr_encode_raw(const struct pmu *pmu, const struct pctr_event *event)
{
	if (pmu->family == NETBURST)
		return pctr_netburst_to_perf(event);
	if (pmu->family == P5)
		return event->code |
		       flag_if(event->flags & PCTR_CLOCKS, P5_CLOCKS);
	return (event->code & 0xff) | (uint64_t)(event->code >> 8) << 32 |
	       (uint64_t)event->umask << 8 | (uint64_t)event->cmask << 24 |
	       flag_if(event->flags & PCTR_EDGE, SELECT_EDGE) |
	       flag_if(event->flags & PCTR_INV, SELECT_INV);
}

uint64_t pctr_perf_config(const struct pctr_event *event)
{
	if (event->flags & PCTR_SOFTWARE)
		return event->code;
	return pctr_encode_raw(pctr_find_pmu(NULL), event);
}

static uint64_t mode_bits(const struct pmu *pmu, uint32_t flags)
{
	bool p5 = pmu->family == P5;

	return flag_if(flags & PCTR_USR, p5 ? P5_USR : SELECT_USR) |
	       flag_if(flags & PCTR_OS, p5 ? P5_OS : SELECT_OS);
}

/* The enable and interrupt bits are the driver's; any other must mean something. */
int pctr_decode_raw(const struct pmu *pmu, uint64_t raw,
		    struct pctr_event *event)
{
	uint64_t stray;

	if (pmu->family == NETBURST)
		return pctr_netburst_from_perf(raw, event);
	if (pmu->family == P5) {
		event->code = raw & 0x3f;
		event->flags = flag_if(raw & P5_CLOCKS, PCTR_CLOCKS);
	} else {
		raw &= ~(uint64_t)(SELECT_EN | SELECT_INT);
		event->code = (raw & 0xff) | (raw >> 24 & 0xf00);
		event->umask = raw >> 8 & 0xff;
		event->cmask = raw >> 24 & 0xff;
		event->flags = flag_if(raw & SELECT_EDGE, PCTR_EDGE) |
			       flag_if(raw & SELECT_INV, PCTR_INV);
	}
	event->flags |= flag_if(raw & mode_bits(pmu, PCTR_USR), PCTR_USR) |
			flag_if(raw & mode_bits(pmu, PCTR_OS), PCTR_OS);

	stray = raw &
		~(pctr_encode_raw(pmu, event) | mode_bits(pmu, PCTR_MODES));
	if (stray)
		return fail(-EOPNOTSUPP,
			    "pctr does not set bit %d of a selector%s",
			    __builtin_ctzll(stray),
			    stray == 1 << 21 ? " (AnyThread)" : "");
	return 0;
}

static uint32_t with_modes(uint32_t flags)
{
	return flags & PCTR_MODES ? flags : flags | PCTR_MODES;
}

int pctr_config_of(const struct pctr_event *event, char *config, size_t size)
{
	static const char *const active[] = { "any", "single", "both", "none" };
	static const struct {
		uint32_t flag;
		const char *word;
	} words[] = { { PCTR_USR, "usr" },	  { PCTR_OS, "os" },
		      { PCTR_EDGE, "edge" },	  { PCTR_INV, "inv" },
		      { PCTR_CLOCKS, "clocks" },  { PCTR_COMPARE, "compare" },
		      { PCTR_CASCADE, "cascade" } };
	uint32_t flags = with_modes(event->flags);
	FILE *out;

	if (flags & PCTR_SOFTWARE)
		return fail(
			-EOPNOTSUPP,
			"a counter in sysfs cannot be tsc, a software event, a tracepoint or another PMU's event");
	if (flags & (PCTR_FREQUENCY | PCTR_GUEST))
		return fail(
			-EOPNOTSUPP,
			"a counter in sysfs cannot have a frequency, or the modifier G");
	out = fmemopen(config, size, "w");
	if (!out)
		return fail(-ENOMEM, "out of memory");

	fprintf(out, "event=0x%x", event->code);
	if (event->umask)
		fprintf(out, ",umask=0x%x", event->umask);
	if (event->cmask)
		fprintf(out, ",cmask=%u", event->cmask);
	if (event->extra)
		fprintf(out, ",extra=0x%" PRIx64, (uint64_t)event->extra);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (flags & words[i].flag)
			fprintf(out, ",%s", words[i].word);
	if (flags & PCTR_TAG)
		fprintf(out, ",tag=%u", (flags & PCTR_TAG) >> PCTR_TAG_SHIFT);
	if (flags & PCTR_ACTIVE)
		fprintf(out, ",active=%s",
			active[(flags & PCTR_ACTIVE) >> PCTR_ACTIVE_SHIFT]);
	if (flags & PCTR_REPLAY)
		fprintf(out, ",replay=%u",
			(flags & PCTR_REPLAY) >> PCTR_REPLAY_SHIFT);
	if (event->period)
		fprintf(out, ",period=%" PRIu64, (uint64_t)event->period);
	if (flags & PCTR_STACK)
		fputs(",stack=1", out);
	fputc('\0', out);
	return fclose(out) ? fail(-ENOSPC, "the buffer is too short") : 0;
}

struct layout {
	const char *name;
	unsigned int low_bit, high_bit;
	const char *meaning;
};

static const struct layout selector_layout[] = {
	{ "event", 0, 7, "which event" },
	{ "umask", 8, 15, "which of its kinds" },
	{ "usr", 16, 16, "count in user mode" },
	{ "os", 17, 17, "count in kernel mode" },
	{ "edge", 18, 18, "count the times that the condition begins" },
	{ "int", 20, 20, "interrupt on overflow" },
	{ "en", 22, 22, "the counter is enabled" },
	{ "inv", 23, 23, "count the cycles below cmask instead" },
	{ "cmask", 24, 31,
	  "if not 0, count cycles with at least this many events" },
	{ NULL }
};

static const struct layout amd_high_layout[] = {
	{ "event", 32, 35, "the event's upper four bits" }, { NULL }
};

static const struct layout p5_layout[] = {
	{ "event", 0, 5, "which event; counter 1 has the same bits from 16" },
	{ "os", 6, 6, "count in kernel mode" },
	{ "usr", 7, 7, "count in user mode" },
	{ "clocks", 8, 8, "count the event's clocks, not its occurrences" },
	{ NULL }
};

static const struct layout escr_layout[] = {
	{ "usr", 2, 2, "count in user mode; bit 0 for the second thread" },
	{ "os", 3, 3, "count in kernel mode; bit 1 for the second thread" },
	{ "tag enable", 4, 4, "tag the uops that match" },
	{ "tag", 5, 8, "with this value" },
	{ "mask", 9, 24, "which of the event's kinds" },
	{ "event", 25, 30, "which of this ESCR's events" },
	{ NULL }
};

static const struct layout cccr_layout[] = {
	{ "enable", 12, 12, "the counter is enabled" },
	{ "escr", 13, 15, "which ESCR feeds the counter" },
	{ "active", 16, 17,
	  "count while no (0), one (1), both (2) or any (3) threads run" },
	{ "compare", 18, 18,
	  "count cycles with more events than the threshold" },
	{ "complement", 19, 19, "or with no more than the threshold" },
	{ "threshold", 20, 23, "what to compare with" },
	{ "edge", 24, 24, "count the times that the comparison turns true" },
	{ "interrupt", 26, 26, "on overflow; bit 27 for the second thread" },
	{ "cascade", 30, 30, "start when the paired counter overflows" },
	{ NULL }
};

struct explainer {
	void (*visit)(const struct pctr_field *field, void *context);
	void *context;
};

static void explain_fields(const struct explainer *to, const char *reg,
			   uint64_t value, const struct layout *field)
{
	for (; field && field->name; field++) {
		uint64_t mask =
			(2ULL << (field->high_bit - field->low_bit)) - 1;

		to->visit(&(struct pctr_field){ reg, field->name,
						field->low_bit, field->high_bit,
						value >> field->low_bit & mask,
						field->meaning },
			  to->context);
	}
}

static void explain(const struct explainer *to, const char *reg, uint64_t value,
		    const char *meaning, const struct layout *fields)
{
	to->visit(&(struct pctr_field){ reg, NULL, 0, 63, value, meaning },
		  to->context);
	explain_fields(to, reg, value, fields);
}

int pctr_explain(const char *pmu_name, const struct pctr_event *event,
		 void (*visit)(const struct pctr_field *field, void *context),
		 void *context)
{
	const struct pmu *pmu = pctr_find_pmu(pmu_name);
	const struct explainer to = { visit, context };
	struct pctr_event full = *event;
	uint32_t escr, cccr;
	uint64_t select;
	int err = pmu ? pctr_check_family(pmu, event) : -EINVAL;

	if (err || (event->flags & PCTR_SOFTWARE))
		return err;
	full.flags = with_modes(full.flags);
	select = pctr_encode_raw(pmu, event) | mode_bits(pmu, full.flags);

	if (pmu->family == P5) {
		explain(&to, "selector", select, "counter 0's half of the CESR",
			p5_layout);
		return 0;
	}
	if (pmu->family == NETBURST) {
		err = pctr_netburst_registers(&full, &escr, &cccr);
		if (err)
			return err;
		explain(&to, "ESCR", escr, "selects the event", escr_layout);
		explain(&to, "CCCR", cccr, "controls the counter", cccr_layout);
		if (event->code == NETBURST_SIMD_MOVES)
			return 0;
	} else {
		select |= SELECT_EN | flag_if(event->period, SELECT_INT);
		explain(&to, "selector", select, "the event-select register",
			selector_layout);
		explain_fields(&to, "selector", select,
			       pmu->family == AMD ? amd_high_layout : NULL);
	}
	if (event->extra)
		explain(&to, "extra", event->extra,
			"the second register; perf's config1", NULL);
	explain(&to, "perf", pctr_encode_raw(pmu, event), "perf's raw config",
		NULL);
	return 0;
}
