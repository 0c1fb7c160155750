// SPDX-License-Identifier: MIT
/* A NetBurst event as perf's raw config, as libpfm has it and as registers. */
#include <string.h>
#include <strings.h>

#include "ancestors.h"

/* Fields of ESCR << 32 | CCCR, which is also the layout of perf's config. */
#define ESCR(mask) ((uint64_t)(mask) << 32)
#define T1_MODES ESCR(0x3)
#define T0_MODES ESCR(0xc)
#define T0_USR ESCR(0x4)
#define T0_OS ESCR(0x8)
#define TAG_ENABLE ESCR(0x10)
#define TAG_VALUE ESCR(0x1e0)
#define EVENT_MASK ESCR(0x1fffe00)
#define EVENT_SELECT ESCR(0x7e000000)
#define METRIC 0x3fULL /* perf's; the CCCR reserves these bits */
#define ENABLE 0x1000ULL
#define ESCR_SELECT 0xe000ULL
#define ACTIVE_THREAD 0x30000ULL
#define COMPARE 0x40000ULL
#define COMPLEMENT 0x80000ULL
#define THRESHOLD 0xf00000ULL
#define EDGE 0x1000000ULL
#define T0_INTERRUPT 0x4000000ULL
#define T1_INTERRUPT 0x8000000ULL
#define CASCADE 0x40000000ULL

/* Other tools set these in a config, but the driver decides them. */
#define DRIVERS_BITS (ENABLE | ESCR_SELECT | T0_INTERRUPT | T1_INTERRUPT)

#define NOT_BOGUS 0x1
#define SIMD_MOVES_SELECT 0x2e

/* clang-format off */
/* libpfm's names in perf's order, with a mask if libpfm insists on one. */
static const char vendor_names[NETBURST_EVENTS][36] = {
	"TC_deliver_mode:DD", "BPU_fetch_request", "ITLB_reference:HIT",
	"memory_cancel:64K_CONF", "memory_complete:LSC", "load_port_replay",
	"store_port_replay", "MOB_load_replay:NO_STA", "page_walk_type:DTMISS",
	"BSQ_cache_reference:RD_2ndL_HITS", "IOQ_allocation:OWN",
	"IOQ_active_entries:OWN", "FSB_data_activity:DRDY_DRV",
	"BSQ_allocation:REQ_LEN0", "BSQ_active_entries:REQ_LEN0",
	"SSE_input_assist", "packed_SP_uop", "packed_DP_uop", "scalar_SP_uop",
	"scalar_DP_uop", "64bit_MMX_uop", "128bit_MMX_uop", "x87_FP_uop",
	"TC_misc", "global_power_events", "tc_ms_xfer",
	"uop_queue_writes:FROM_ROM", "retired_mispred_branch_type:CALL",
	"retired_branch_type:CALL", "resource_stall", "WC_Buffer:WCB_EVICTS",
	"b2b_cycles:BIT1", "bnr:BIT1", "snoop:BIT2", "response:BIT1",
	"front_end_event:NBOGUS", "execution_event:NBOGUS0",
	"replay_event:NBOGUS", "instr_retired:NBOGUSTAG", "uops_retired:NBOGUS",
	"uops_type:TAGLOADS", "branch_retired:MMNP", "mispred_branch_retired",
	"x87_assist:FPSU", "machine_clear:CLEAR", "instr_completed:NBOGUS",
	/* The same unit, with another event select. */
	[NETBURST_SIMD_MOVES] = "x87_FP_uop",
};

/* libpfm's masks for perf's metrics, from 1. */
static const char replay_masks[][14] = {
	"L1_LD_MISS", "L2_LD_MISS", "DTLB_LD_MISS", "DTLB_ST_MISS",
	"DTLB_ALL_MISS", "BR_MSP", "MOB_LD_REPLAY", "SP_LD_RET", "SP_ST_RET",
};
/* clang-format on */

static const struct {
	uint32_t flag;
	uint32_t bit;
} cccr_flags[] = {
	{ PCTR_EDGE, EDGE },
	{ PCTR_INV, COMPLEMENT },
	{ PCTR_CASCADE, CASCADE },
};

static uint64_t put(uint64_t field, uint64_t value)
{
	return value << __builtin_ctzll(field) & field;
}

static uint32_t get(uint64_t field, uint64_t from)
{
	return (from & field) >> __builtin_ctzll(field);
}

static bool implies_compare(const struct pctr_event *event)
{
	return event->cmask || (event->flags & (PCTR_EDGE | PCTR_INV));
}

uint64_t pctr_netburst_to_perf(const struct pctr_event *event)
{
	static const uint8_t active_thread[] = {
		[PCTR_ACTIVE_NONE] = 0,
		[PCTR_ACTIVE_SINGLE] = 1,
		[PCTR_ACTIVE_BOTH] = 2,
		[PCTR_ACTIVE_ANY] = 3,
	};
	uint32_t flags = event->flags;
	uint64_t config =
		put(EVENT_SELECT, event->code) | put(EVENT_MASK, event->umask) |
		put(THRESHOLD, event->cmask) |
		put(METRIC, get(PCTR_REPLAY, flags)) |
		put(ACTIVE_THREAD, active_thread[get(PCTR_ACTIVE, flags)]);

	if (flags & PCTR_TAG)
		config |= TAG_ENABLE | put(TAG_VALUE, get(PCTR_TAG, flags));
	if ((flags & PCTR_COMPARE) || implies_compare(event))
		config |= COMPARE;
	for (size_t i = 0; i < ARRAY_SIZE(cccr_flags); i++)
		config |= flags & cccr_flags[i].flag ? cccr_flags[i].bit : 0;
	return config;
}

static int check_numbers(unsigned int code, unsigned int metric)
{
	if (code >= NETBURST_EVENTS)
		return fail(-ERANGE,
			    "NetBurst events are numbered up to %d, not %u",
			    NETBURST_EVENTS - 1, code);
	if (metric > ARRAY_SIZE(replay_masks))
		return fail(-ERANGE,
			    "replay metrics are numbered up to %zu, not %u",
			    ARRAY_SIZE(replay_masks), metric);
	return 0;
}

int pctr_netburst_from_perf(uint64_t config, struct pctr_event *event)
{
	/* Linux takes 0 for any, and most configs leave the field so. */
	static const uint8_t active[] = { PCTR_ACTIVE_ANY, PCTR_ACTIVE_SINGLE,
					  PCTR_ACTIVE_BOTH, PCTR_ACTIVE_ANY };
	uint64_t ignored = DRIVERS_BITS | ACTIVE_THREAD | T0_MODES, lost;
	int err = check_numbers(get(EVENT_SELECT, config), get(METRIC, config));

	if (err)
		return err;
	event->code = get(EVENT_SELECT, config);
	event->umask = get(EVENT_MASK, config);
	event->cmask = get(THRESHOLD, config);
	event->flags = put(PCTR_USR, get(T0_USR, config)) |
		       put(PCTR_OS, get(T0_OS, config)) |
		       put(PCTR_TAG, get(TAG_VALUE, config)) |
		       put(PCTR_REPLAY, get(METRIC, config)) |
		       put(PCTR_ACTIVE, active[get(ACTIVE_THREAD, config)]);
	for (size_t i = 0; i < ARRAY_SIZE(cccr_flags); i++)
		event->flags |=
			config & cccr_flags[i].bit ? cccr_flags[i].flag : 0;
	if ((config & COMPARE) && !implies_compare(event))
		event->flags |= PCTR_COMPARE;

	/* An event has the same modes on whichever thread it runs. */
	if (get(T1_MODES, config) == get(T0_MODES, config))
		ignored |= T1_MODES;
	lost = (config ^ pctr_netburst_to_perf(event)) & ~ignored;
	if (lost)
		return fail(-EOPNOTSUPP,
			    "pctr cannot leave bit %d of this config's %s %s",
			    __builtin_ctzll(lost) % 32,
			    (uint32_t)lost ? "CCCR" : "ESCR",
			    config & lost & -lost ? "set" : "clear");
	return 0;
}

static uint64_t registers_of(const struct vendor_encoding *encoding)
{
	return ESCR(encoding->code[0]) | encoding->code[1];
}

/* Whether @text is @word, up to the separator before a mask. */
static bool begins_with(const char *text, const char *word)
{
	size_t length = strcspn(text, ":.");

	return length == strlen(word) && !strncasecmp(text, word, length);
}

int pctr_netburst_from_vendor(const struct vendor_encoding *encoding,
			      struct pctr_event *event)
{
	uint64_t config = registers_of(encoding) & ~EVENT_SELECT;

	for (unsigned int code = 0; code < NETBURST_EVENTS; code++)
		if (begins_with(vendor_names[code], encoding->name))
			return pctr_netburst_from_perf(
				config | put(EVENT_SELECT, code), event);
	return fail(-EOPNOTSUPP,
		    "Linux has no number for the NetBurst event %s",
		    encoding->name);
}

/* libpfm accepts these masks but encodes all alike, so only the name can tell. */
int pctr_find_replay(const struct pmu *pmu, const char *name,
		     struct pctr_event *event)
{
	unsigned int metric = 0;
	int err;

	for (const char *at = name; (at = strpbrk(at, ":."));) {
		at++;
		for (size_t i = 0; i < ARRAY_SIZE(replay_masks); i++) {
			if (!begins_with(at, replay_masks[i]))
				continue;
			if (metric)
				return fail(
					-EINVAL,
					"replay_event counts one kind of replay at a time");
			metric = i + 1;
		}
	}
	err = metric ? pctr_find_vendor(pmu, name, event) : -ENOENT;
	if (err)
		return err;
	event->flags |= put(PCTR_REPLAY, metric);
	/* With neither NBOGUS nor BOGUS it would count nothing. */
	event->umask = event->umask ? event->umask : NOT_BOGUS;
	return 0;
}

int pctr_netburst_registers(const struct pctr_event *event, uint32_t *escr,
			    uint32_t *cccr)
{
	uint64_t both = pctr_netburst_to_perf(event) & ~(EVENT_SELECT | METRIC);
	int err = check_numbers(event->code, get(PCTR_REPLAY, event->flags));
	struct vendor_encoding encoding;

	if (!err)
		err = pctr_libpfm_encode(pctr_find_pmu("netburst"),
					 vendor_names[event->code], &encoding);
	if (err == -ENOENT)
		return fail(
			err,
			"libpfm4 does not know the registers of NetBurst event %u",
			event->code);
	if (err)
		return err;

	both |= (registers_of(&encoding) & (EVENT_SELECT | ESCR_SELECT)) |
		ENABLE | put(T0_USR, get(PCTR_USR, event->flags)) |
		put(T0_OS, get(PCTR_OS, event->flags)) |
		put(T0_INTERRUPT, event->period != 0);
	if (event->code == NETBURST_SIMD_MOVES)
		both = (both & ~EVENT_SELECT) |
		       put(EVENT_SELECT, SIMD_MOVES_SELECT);
	*escr = both >> 32;
	*cccr = both;
	return 0;
}
