// SPDX-License-Identifier: MIT
/* An event as register values, as perf's raw config and as a sysfs config. */
#include <inttypes.h>
#include <stdio.h>

#include "events.h"

/* Refuses what the core's registers have no room for. */
int pctr_check_limits(const struct pmu *pmu, const struct pctr_event *event)
{
	struct pctr_limits limits = pctr_limits_of(pmu->core);

	if (event->flags & PCTR_SOFTWARE)
		return 0;
	if (pmu->core == PCTR_NO_CORE)
		return fail(-EOPNOTSUPP, "pctr knows no events of this CPU");
	if (event->code > limits.code || event->umask > limits.umask ||
	    event->cmask > limits.cmask)
		return fail(
			-ERANGE,
			"on %s the limits are %#x for event, %#x for umask and %u for cmask",
			pmu->name, limits.code, limits.umask, limits.cmask);
	if ((event->flags & PCTR_QUALIFIERS & ~limits.qualifiers) ||
	    (event->extra && !pctr_is_architectural(pmu->core)))
		return fail(-EOPNOTSUPP, "%s has no such qualifier", pmu->name);
	if (pctr_get(PCTR_REPLAY, event->flags) > PCTR_NETBURST_REPLAYS)
		return fail(-ERANGE, "replay is from 1 to %d",
			    PCTR_NETBURST_REPLAYS);
	if (event->period && pmu->core == PCTR_P5)
		return fail(
			-EOPNOTSUPP,
			"p5 has no overflow interrupt, so it cannot sample");
	return 0;
}

static uint64_t encode_raw(const struct pmu *pmu,
			   const struct pctr_event *event)
{
	if (pmu->core == PCTR_NETBURST)
		return event->code < PCTR_NETBURST_EVENTS ?
			       pctr_netburst_config(event) :
			       0;
	return pmu->core == PCTR_P5 ? pctr_p5_config(event) :
				      pctr_selector_config(event);
}

uint64_t pctr_perf_config(const struct pctr_event *event)
{
	return event->flags & PCTR_SOFTWARE ?
		       event->code :
		       encode_raw(pctr_this_pmu(), event);
}

/* The enable and interrupt bits are the driver's; any other must mean something. */
int pctr_decode_raw(const struct pmu *pmu, uint64_t raw,
		    struct pctr_event *event)
{
	bool p5 = pmu->core == PCTR_P5;
	uint64_t stray;

	if (pmu->core == PCTR_NETBURST)
		return pctr_netburst_from_perf(raw, event);
	pctr_decode_selector(p5, raw, event);
	stray = raw &
		~(encode_raw(pmu, event) | pctr_selector_modes(p5, PCTR_MODES) |
		  pctr_if(!p5, PCTR_EN | SELECT_INT));
	/* AMD has its guest and host bits there. */
	if (!pctr_is_architectural(pmu->core))
		stray |= raw & SELECT_UMASK_HIGH;
	if (stray)
		return fail(-EOPNOTSUPP,
			    "pctr does not set bit %d of a selector",
			    __builtin_ctzll(stray));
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
	} words[] = {
		{ PCTR_USR, "usr" },	     { PCTR_OS, "os" },
		{ PCTR_EDGE, "edge" },	     { PCTR_INV, "inv" },
		{ PCTR_CLOCKS, "clocks" },   { PCTR_COMPARE, "compare" },
		{ PCTR_CASCADE, "cascade" }, { PCTR_ANY_THREAD, "anythread" }
	};
	uint32_t flags = with_modes(event->flags);
	FILE *out;

	if (flags & PCTR_SOFTWARE)
		return fail(
			-EOPNOTSUPP,
			"a counter in sysfs cannot be tsc, a software event, a tracepoint or another PMU's event");
	if (flags & (PCTR_FREQUENCY | PCTR_GUEST | PCTR_PRECISE))
		return fail(
			-EOPNOTSUPP,
			"a counter in sysfs cannot have a frequency, PEBS, IBS or the modifier G");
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

static const struct layout intel_high_layout[] = {
	{ "umask", 40, 47, "the unit mask's upper byte" }, { NULL }
};

static const struct layout any_thread_layout[] = {
	{ "any", 21, 21, "count for both hyper-threads of the core" }, { NULL }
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

static void explain_selector(const struct explainer *to, enum pctr_core core,
			     const struct pctr_event *event)
{
	uint64_t select = pctr_selector_config(event) | PCTR_EN |
			  pctr_selector_modes(false, event->flags) |
			  pctr_if(event->period, SELECT_INT);

	explain(to, "selector", select, "the event-select register",
		selector_layout);
	if (select & SELECT_ANY_THREAD)
		explain_fields(to, "selector", select, any_thread_layout);
	if (pctr_limits_of(core).code > UINT8_MAX)
		explain_fields(to, "selector", select, amd_high_layout);
	if (select & SELECT_UMASK_HIGH)
		explain_fields(to, "selector", select, intel_high_layout);
	if (event->extra)
		explain(to, "extra", event->extra,
			"the second register; perf's config1", NULL);
}

int pctr_explain(const char *pmu_name, const struct pctr_event *event,
		 void (*visit)(const struct pctr_field *field, void *context),
		 void *context)
{
	const struct explainer to = { visit, context };
	struct pctr_event full = *event;
	struct pmu pmu;
	int err = pctr_find_pmu(pmu_name, &pmu);

	err = err ?: pctr_check_limits(&pmu, event);
	if (err || (event->flags & PCTR_SOFTWARE))
		return err;
	full.flags = with_modes(full.flags);

	if (pmu.core == PCTR_P5) {
		explain(&to, "selector",
			pctr_p5_config(event) |
				pctr_selector_modes(true, full.flags),
			"counter 0's half of the CESR", p5_layout);
		return 0;
	}
	if (pmu.core == PCTR_NETBURST) {
		uint64_t both = pctr_netburst_registers(&full, 0) | CCCR_ENABLE;

		explain(&to, "ESCR", both >> 32, "selects the event",
			escr_layout);
		explain(&to, "CCCR", (uint32_t)both & ~CCCR_REPLAY,
			"controls the counter", cccr_layout);
		if (pctr_netburst_events[event->code].traits & NB_NOT_IN_PERF)
			return 0;
	} else {
		explain_selector(&to, pmu.core, &full);
	}
	explain(&to, "perf", encode_raw(&pmu, event), "perf's raw config",
		NULL);
	return 0;
}
