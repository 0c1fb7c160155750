/* SPDX-License-Identifier: MIT */
/*
 * How an event becomes register bits, and which CPU has which core. The module
 * and libpctr both compile this, so it has only tables and pure functions.
 */
#ifndef PCTR_ENCODING_H
#define PCTR_ENCODING_H

#include <linux/pctr.h>
#ifdef __KERNEL__
#include <linux/string.h>
#else
#include <stdbool.h>
#include <string.h>
#include <strings.h>
#endif

#define PCTR_MODES (PCTR_USR | PCTR_OS)
#define PCTR_NETBURST_FLAGS \
	(PCTR_COMPARE | PCTR_CASCADE | PCTR_TAG | PCTR_ACTIVE | PCTR_REPLAY)
/* The flags that are part of what an event means. */
#define PCTR_QUALIFIERS                                         \
	(PCTR_EDGE | PCTR_INV | PCTR_ANY_THREAD | PCTR_CLOCKS | \
	 PCTR_NETBURST_FLAGS)

/* The value of the field @mask in @word, and the word that has only @value there. */
#define pctr_get(mask, word) (((word) & (mask)) >> __builtin_ctzll(mask))
#define pctr_put(mask, value) ((__u64)(value) << __builtin_ctzll(mask) & (mask))

static inline __u64 pctr_if(__u64 condition, __u64 bits)
{
	return condition ? bits : 0;
}

/* Cores */

/* A design of core, which decides what the event numbers mean. */
enum pctr_core {
	PCTR_NO_CORE,
	PCTR_P5,
	PCTR_P6,
	PCTR_NETBURST,
	PCTR_K7,
	PCTR_K8,
	PCTR_K10,
	PCTR_BULLDOZER,
	PCTR_ZEN,
	PCTR_ZEN2,
	PCTR_ZEN3,
	PCTR_ZEN4,
	PCTR_ZEN5,
	PCTR_ZEN6,
	PCTR_OTHER_AMD,
	PCTR_CORE2,
	PCTR_NEHALEM,
	PCTR_WESTMERE,
	PCTR_SANDY_BRIDGE,
	PCTR_IVY_BRIDGE,
	PCTR_HASWELL,
	PCTR_BROADWELL,
	PCTR_SKYLAKE,
	PCTR_ICE_LAKE,
	PCTR_GOLDEN_COVE,
	PCTR_GRACEMONT,
	PCTR_OTHER_INTEL,
	PCTR_CORES
};

/* Whether it has Intel's architectural performance monitoring. */
static inline bool pctr_is_architectural(enum pctr_core core)
{
	return core >= PCTR_CORE2;
}

/* @core_type tells a hybrid's cores apart, and is otherwise 0. */
static inline enum pctr_core
pctr_intel_core(unsigned int family, unsigned int model, unsigned int core_type)
{
	/* clang-format off */
	static const __u8 models[PCTR_CORES][12] = {
		[PCTR_CORE2] = { 0x0f, 0x16, 0x17, 0x1d },
		[PCTR_NEHALEM] = { 0x1a, 0x1e, 0x1f, 0x2e },
		[PCTR_WESTMERE] = { 0x25, 0x2c, 0x2f },
		[PCTR_SANDY_BRIDGE] = { 0x2a, 0x2d },
		[PCTR_IVY_BRIDGE] = { 0x3a, 0x3e },
		[PCTR_HASWELL] = { 0x3c, 0x3f, 0x45, 0x46 },
		[PCTR_BROADWELL] = { 0x3d, 0x47, 0x4f, 0x56 },
		/* Also Cascade Lake, Kaby Lake, Coffee Lake and Comet Lake */
		[PCTR_SKYLAKE] = { 0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 },
		/* Also Tiger Lake and Rocket Lake */
		[PCTR_ICE_LAKE] = { 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 },
		/* Sapphire Rapids, Emerald Rapids, Alder Lake and Raptor Lake */
		[PCTR_GOLDEN_COVE] = { 0x8f, 0xcf, 0x97, 0x9a, 0xb7, 0xba, 0xbf },
		/* Alder Lake-N */
		[PCTR_GRACEMONT] = { 0xbe },
	};
	/* clang-format on */

	if (family <= 5)
		return family == 5 ? PCTR_P5 : PCTR_NO_CORE;
	if (family != 6)
		return family == 15 ? PCTR_NETBURST : PCTR_OTHER_INTEL;
	if (model < 0x0e)
		return PCTR_P6;
	for (enum pctr_core core = PCTR_CORE2; core < PCTR_CORES; core++)
		if (memchr(models[core], (int)model, sizeof(*models)))
			return core_type == PCTR_E_CORE ? PCTR_GRACEMONT : core;
	return PCTR_OTHER_INTEL;
}

/* Hygon's family 0x18 is a Zen too. */
static inline enum pctr_core pctr_amd_core(unsigned int family,
					   unsigned int model)
{
	/* clang-format off */
	static const struct {
		__u8 family, first_model, last_model, core;
	} ranges[] = {
		{ 0x06, 0x00, 0xff, PCTR_K7 },   { 0x0f, 0x00, 0xff, PCTR_K8 },
		{ 0x10, 0x00, 0xff, PCTR_K10 },  { 0x15, 0x00, 0xff, PCTR_BULLDOZER },
		{ 0x17, 0x00, 0x2f, PCTR_ZEN },  { 0x17, 0x50, 0x5f, PCTR_ZEN },
		{ 0x17, 0x30, 0xff, PCTR_ZEN2 }, { 0x18, 0x00, 0xff, PCTR_ZEN },
		{ 0x19, 0x00, 0x0f, PCTR_ZEN3 }, { 0x19, 0x20, 0x5f, PCTR_ZEN3 },
		{ 0x19, 0x10, 0xff, PCTR_ZEN4 }, { 0x1a, 0x00, 0x2f, PCTR_ZEN5 },
		{ 0x1a, 0x40, 0x4f, PCTR_ZEN5 }, { 0x1a, 0x60, 0x7f, PCTR_ZEN5 },
		{ 0x1a, 0xd0, 0xd7, PCTR_ZEN5 }, { 0x1a, 0x30, 0xff, PCTR_ZEN6 },
		{ 0 }
	};
	/* clang-format on */

	/* The first range that matches decides. */
	for (unsigned int i = 0; ranges[i].family; i++)
		if (family == ranges[i].family &&
		    model >= ranges[i].first_model &&
		    model <= ranges[i].last_model)
			return (enum pctr_core)ranges[i].core;
	return family > 6 ? PCTR_OTHER_AMD : PCTR_NO_CORE;
}

/* Limits */

#define PCTR_NETBURST_EVENTS 47
#define PCTR_NETBURST_REPLAYS 9

/* What a core's registers have room for. CPUID may say that one CPU has less. */
struct pctr_limits {
	__u16 code, umask;
	__u8 cmask;
	__u32 qualifiers;
};

static inline struct pctr_limits pctr_limits_of(enum pctr_core core)
{
	struct pctr_limits limits = { 0xff, 0xff, 0xff, PCTR_EDGE | PCTR_INV };

	if (core == PCTR_P5)
		return (struct pctr_limits){ 0x3f, 0, 0, PCTR_CLOCKS };
	if (core == PCTR_NETBURST)
		return (struct pctr_limits){ PCTR_NETBURST_EVENTS - 1, 0xffff,
					     0xf,
					     limits.qualifiers |
						     PCTR_NETBURST_FLAGS };
	if (core >= PCTR_K10 && core <= PCTR_OTHER_AMD)
		limits.code = 0xfff;
	if ((core >= PCTR_NEHALEM && core <= PCTR_SKYLAKE) ||
	    core == PCTR_OTHER_INTEL)
		limits.qualifiers |= PCTR_ANY_THREAD;
	if (core == PCTR_OTHER_INTEL)
		limits.umask = 0xffff;
	return limits;
}

/* Selectors: the Pentium's, and the layout that P6, K7 and their successors share */

#define P5_EVENT 0x3fULL
#define SELECT_EVENT 0xffULL
#define SELECT_UMASK 0xff00ULL
#define SELECT_INT 0x100000ULL
#define SELECT_ANY_THREAD 0x200000ULL
#define SELECT_CMASK 0xff000000ULL
#define SELECT_EVENT_HIGH 0xf00000000ULL /* AMD */
#define SELECT_UMASK_HIGH 0xff0000000000ULL /* Intel, from version 6 */

/* These give the bits that say what to count. Perf's raw config is the same. */
static inline __u64 pctr_p5_config(const struct pctr_event *event)
{
	return event->code | pctr_if(event->flags & PCTR_CLOCKS, P5CTR_C);
}

static inline __u64 pctr_selector_config(const struct pctr_event *event)
{
	return pctr_put(SELECT_EVENT, event->code) |
	       pctr_put(SELECT_EVENT_HIGH, event->code >> 8) |
	       pctr_put(SELECT_UMASK, event->umask) |
	       pctr_put(SELECT_UMASK_HIGH, event->umask >> 8) |
	       pctr_put(SELECT_CMASK, event->cmask) |
	       pctr_if(event->flags & PCTR_EDGE, PCTR_E) |
	       pctr_if(event->flags & PCTR_ANY_THREAD, SELECT_ANY_THREAD) |
	       pctr_if(event->flags & PCTR_INV, PCTR_I);
}

static inline __u64 pctr_selector_modes(bool p5, __u32 flags)
{
	return pctr_if(flags & PCTR_USR, p5 ? P5CTR_U : PCTR_U) |
	       pctr_if(flags & PCTR_OS, p5 ? P5CTR_K : PCTR_K);
}

/* Sets @event's numbers and flags. Bits that say nothing of it are passed over. */
static inline void pctr_decode_selector(bool p5, __u64 selector,
					struct pctr_event *event)
{
	event->flags =
		pctr_if(selector & pctr_selector_modes(p5, PCTR_USR),
			PCTR_USR) |
		pctr_if(selector & pctr_selector_modes(p5, PCTR_OS), PCTR_OS);
	if (p5) {
		event->code = selector & P5_EVENT;
		event->flags |= pctr_if(selector & P5CTR_C, PCTR_CLOCKS);
		return;
	}
	event->code = pctr_get(SELECT_EVENT, selector) |
		      pctr_get(SELECT_EVENT_HIGH, selector) << 8;
	event->umask = pctr_get(SELECT_UMASK, selector) |
		       pctr_get(SELECT_UMASK_HIGH, selector) << 8;
	event->cmask = pctr_get(SELECT_CMASK, selector);
	event->flags |= pctr_if(selector & PCTR_E, PCTR_EDGE) |
			pctr_if(selector & SELECT_ANY_THREAD, PCTR_ANY_THREAD) |
			pctr_if(selector & PCTR_I, PCTR_INV);
}

/* NetBurst. An ESCR selects the event, and a CCCR controls the counter. */

/* Fields of ESCR << 32 | CCCR, which is also the layout of perf's config. */
#define ESCR_T1_MODES (0x3ULL << 32) /* those of the second hyper-thread */
#define ESCR_USR (0x4ULL << 32)
#define ESCR_OS (0x8ULL << 32)
#define ESCR_TAG_ENABLE (0x10ULL << 32)
#define ESCR_TAG (0x1e0ULL << 32)
#define ESCR_MASK (0x1fffe00ULL << 32)
#define ESCR_EVENT (0x7e000000ULL << 32)
#define CCCR_REPLAY 0xfULL /* perf's; the hardware reserves bits 0 to 11 */
#define CCCR_ENABLE 0x1000ULL
#define CCCR_ESCR 0xe000ULL
#define CCCR_ACTIVE 0x30000ULL
#define CCCR_COMPARE 0x40000ULL
#define CCCR_COMPLEMENT 0x80000ULL
#define CCCR_THRESHOLD 0xf00000ULL
#define CCCR_EDGE 0x1000000ULL
#define CCCR_INTERRUPT 0x4000000ULL /* the next bit is the second thread's */
#define CCCR_CASCADE 0x40000000ULL
#define CCCR_OVERFLOW 0x80000000ULL

/* clang-format off */
enum pctr_netburst_unit {
	NB_BPU, NB_BSU, NB_FSB, NB_ITLB, NB_MOB, NB_PMH, NB_MS, NB_TBPU, NB_TC,
	NB_DAC, NB_FIRM, NB_SAAT, NB_ALF, NB_CRU01, NB_CRU23, NB_RAT, NB_UNITS
};

enum pctr_netburst_trait {
	NB_FIRST_SIDE_ONLY = 0x01,
	NB_SECOND_SIDE_ONLY = 0x02,
	NB_BOTH_THREADS = 0x04, /* it cannot tell the hyper-threads apart */
	NB_PRESCOTT = 0x08, /* models 3, 4 and 6 */
	NB_REPLAYS = 0x10,
	NB_NOT_IN_PERF = 0x20,
};

/* In perf's order. */
static const struct pctr_netburst_event {
	__u8 unit, event_select, escr_select, traits;
	__u16 masks;
} pctr_netburst_events[PCTR_NETBURST_EVENTS] = {
	{ NB_TC,    0x01, 1, NB_BOTH_THREADS, 0x007f },	/* TC_deliver_mode */
	{ NB_BPU,   0x03, 0, 0, 0x0001 },			/* BPU_fetch_request */
	{ NB_ITLB,  0x18, 3, 0, 0x0007 },			/* ITLB_reference */
	{ NB_DAC,   0x02, 5, 0, 0x000c },			/* memory_cancel */
	{ NB_SAAT,  0x08, 2, 0, 0x0003 },			/* memory_complete */
	{ NB_SAAT,  0x04, 2, 0, 0x0002 },			/* load_port_replay */
	{ NB_SAAT,  0x05, 2, 0, 0x0002 },			/* store_port_replay */
	{ NB_MOB,   0x03, 2, 0, 0x003a },			/* MOB_load_replay */
	{ NB_PMH,   0x01, 4, NB_BOTH_THREADS, 0x0003 },	/* page_walk_type */
	{ NB_BSU,   0x0c, 7, 0, 0x073f },			/* BSQ_cache_reference */
	{ NB_FSB,   0x03, 6, 0, 0xefff },			/* IOQ_allocation */
	{ NB_FSB,   0x1a, 6, NB_SECOND_SIDE_ONLY, 0xefff },	/* IOQ_active_entries */
	{ NB_FSB,   0x17, 6, NB_BOTH_THREADS, 0x003f },	/* FSB_data_activity */
	{ NB_BSU,   0x05, 7, NB_FIRST_SIDE_ONLY, 0x3fef },	/* BSQ_allocation */
	{ NB_BSU,   0x06, 7, NB_SECOND_SIDE_ONLY, 0x3fef },	/* BSQ_active_entries */
	{ NB_FIRM,  0x34, 1, NB_BOTH_THREADS, 0x8000 },	/* SSE_input_assist */
	{ NB_FIRM,  0x08, 1, NB_BOTH_THREADS, 0x8000 },	/* packed_SP_uop */
	{ NB_FIRM,  0x0c, 1, NB_BOTH_THREADS, 0x8000 },	/* packed_DP_uop */
	{ NB_FIRM,  0x0a, 1, NB_BOTH_THREADS, 0x8000 },	/* scalar_SP_uop */
	{ NB_FIRM,  0x0e, 1, NB_BOTH_THREADS, 0x8000 },	/* scalar_DP_uop */
	{ NB_FIRM,  0x02, 1, NB_BOTH_THREADS, 0x8000 },	/* 64bit_MMX_uop */
	{ NB_FIRM,  0x1a, 1, NB_BOTH_THREADS, 0x8000 },	/* 128bit_MMX_uop */
	{ NB_FIRM,  0x04, 1, NB_BOTH_THREADS, 0x8000 },	/* x87_FP_uop */
	{ NB_TC,    0x06, 1, 0, 0x0010 },			/* TC_misc */
	{ NB_FSB,   0x13, 6, 0, 0x0001 },			/* global_power_events */
	{ NB_MS,    0x05, 0, 0, 0x0001 },			/* tc_ms_xfer */
	{ NB_MS,    0x09, 0, 0, 0x0007 },			/* uop_queue_writes */
	{ NB_TBPU,  0x05, 2, 0, 0x001e },			/* retired_mispred_branch_type */
	{ NB_TBPU,  0x04, 2, 0, 0x001e },			/* retired_branch_type */
	{ NB_ALF,   0x01, 1, 0, 0x0020 },			/* resource_stall */
	{ NB_DAC,   0x05, 5, NB_BOTH_THREADS, 0x0007 },	/* WC_Buffer */
	{ NB_FSB,   0x16, 3, 0, 0xffff },			/* b2b_cycles */
	{ NB_FSB,   0x08, 3, 0, 0xffff },			/* bnr */
	{ NB_FSB,   0x06, 3, 0, 0xffff },			/* snoop */
	{ NB_FSB,   0x04, 3, 0, 0xffff },			/* response */
	{ NB_CRU23, 0x08, 5, 0, 0x0003 },			/* front_end_event */
	{ NB_CRU23, 0x0c, 5, 0, 0x00ff },			/* execution_event */
	{ NB_CRU23, 0x09, 5, NB_REPLAYS, 0x0003 },		/* replay_event */
	{ NB_CRU01, 0x02, 4, 0, 0x000f },			/* instr_retired */
	{ NB_CRU01, 0x01, 4, 0, 0x0003 },			/* uops_retired */
	{ NB_RAT,   0x02, 2, 0, 0x0006 },			/* uop_type */
	{ NB_CRU23, 0x06, 5, 0, 0x000f },			/* branch_retired */
	{ NB_CRU01, 0x03, 4, 0, 0x0001 },			/* mispred_branch_retired */
	{ NB_CRU23, 0x03, 5, 0, 0x001f },			/* x87_assist */
	{ NB_CRU23, 0x02, 5, 0, 0x0047 },			/* machine_clear */
	{ NB_CRU01, 0x07, 4, NB_PRESCOTT, 0x0003 },		/* instr_completed */
	{ NB_FIRM,  0x2e, 1, NB_BOTH_THREADS | NB_NOT_IN_PERF, 0x0018 }, /* x87_SIMD_moves_uop */
};
/* clang-format on */

/* An event with only one mask bit has it by default. */
static inline __u16 pctr_netburst_mask(const struct pctr_event *event)
{
	__u16 masks = pctr_netburst_events[event->code].masks;

	return event->umask ?: pctr_if(!(masks & (masks - 1)), masks);
}

static inline bool pctr_netburst_must_compare(const struct pctr_event *event)
{
	return event->cmask || (event->flags & (PCTR_EDGE | PCTR_INV));
}

/* Perf's config has the event's index where the ESCR has its selector. */
static inline __u64 pctr_netburst_config(const struct pctr_event *event)
{
	static const __u8 active[] = { [PCTR_ACTIVE_NONE] = 0,
				       [PCTR_ACTIVE_SINGLE] = 1,
				       [PCTR_ACTIVE_BOTH] = 2,
				       [PCTR_ACTIVE_ANY] = 3 };
	__u32 flags = event->flags;

	return pctr_put(ESCR_EVENT, event->code) |
	       pctr_put(ESCR_MASK, pctr_netburst_mask(event)) |
	       pctr_put(ESCR_TAG, pctr_get(PCTR_TAG, flags)) |
	       pctr_if(flags & PCTR_TAG, ESCR_TAG_ENABLE) |
	       pctr_put(CCCR_ACTIVE, active[pctr_get(PCTR_ACTIVE, flags)]) |
	       pctr_put(CCCR_THRESHOLD, event->cmask) |
	       pctr_if((flags & PCTR_COMPARE) ||
			       pctr_netburst_must_compare(event),
		       CCCR_COMPARE) |
	       pctr_if(flags & PCTR_INV, CCCR_COMPLEMENT) |
	       pctr_if(flags & PCTR_EDGE, CCCR_EDGE) |
	       pctr_if(flags & PCTR_CASCADE, CCCR_CASCADE) |
	       pctr_put(CCCR_REPLAY, pctr_get(PCTR_REPLAY, flags));
}

/* Both registers for hyper-thread @thread, with CCCR_REPLAY and not enabled. */
static inline __u64 pctr_netburst_registers(const struct pctr_event *event,
					    unsigned int thread)
{
	const struct pctr_netburst_event *known =
		&pctr_netburst_events[event->code];
	__u64 modes = pctr_if(event->flags & PCTR_USR, ESCR_USR) |
		      pctr_if(event->flags & PCTR_OS, ESCR_OS);

	return (pctr_netburst_config(event) & ~ESCR_EVENT) |
	       pctr_put(ESCR_EVENT, known->event_select) |
	       pctr_put(CCCR_ESCR, known->escr_select) | modes >> 2 * thread |
	       pctr_if(event->period, CCCR_INTERRUPT << thread);
}

/* Portable names */

enum pctr_portable {
	PCTR_CYCLES,
	PCTR_REF_CYCLES,
	PCTR_INSTRUCTIONS,
	PCTR_BRANCHES,
	PCTR_BRANCH_MISSES,
	PCTR_CACHE_REFERENCES,
	PCTR_CACHE_MISSES,
	PCTR_DC_MISSES,
	PCTR_IC_MISSES,
	PCTR_INTERRUPTS,
	PCTR_PORTABLES
};

/* The first PCTR_PORTABLES are in the enum's order; synonyms follow. */
static const struct {
	char name[sizeof("branch-instructions")];
	__u8 meaning;
} pctr_portable_names[] = {
	{ "cycles", PCTR_CYCLES },
	{ "ref-cycles", PCTR_REF_CYCLES },
	{ "instructions", PCTR_INSTRUCTIONS },
	{ "branches", PCTR_BRANCHES },
	{ "branch-misses", PCTR_BRANCH_MISSES },
	{ "cache-references", PCTR_CACHE_REFERENCES },
	{ "cache-misses", PCTR_CACHE_MISSES },
	{ "dc-misses", PCTR_DC_MISSES },
	{ "ic-misses", PCTR_IC_MISSES },
	{ "interrupts", PCTR_INTERRUPTS },
	{ "branch-mispredicts", PCTR_BRANCH_MISSES },
	{ "branch-instructions", PCTR_BRANCHES },
	{ "cpu-cycles", PCTR_CYCLES },
	{ "unhalted-cycles", PCTR_CYCLES },
	{ "", PCTR_PORTABLES },
};

/* What @name means, in any letter case, or PCTR_PORTABLES if it is not one. */
static inline enum pctr_portable pctr_portable_named(const char *name)
{
	unsigned int i = 0;

	while (*pctr_portable_names[i].name &&
	       strcasecmp(name, pctr_portable_names[i].name) != 0)
		i++;
	return (enum pctr_portable)pctr_portable_names[i].meaning;
}

/*
 * Sets @event's code and umask, and on NetBurst its replay, to count @meaning.
 * Returns false, and changes nothing, if @core has no such event.
 */
static inline bool pctr_portable_event(enum pctr_core core,
				       enum pctr_portable meaning,
				       struct pctr_event *event)
{
	/* clang-format off */
#define MASKED(code, umask) ((umask) << 16 | (code))
#define INTEL(...) { 0x3c, MASKED(0, 0x03), 0xc0, 0xc4, 0xc5, \
	MASKED(0x2e, 0x4f), MASKED(0x2e, 0x41), __VA_ARGS__ }
#define BIG_CORE(...) INTEL(MASKED(0x51, 0x01), __VA_ARGS__)
#define OPTERON(dc_misses) { 0x76, 0, 0xc0, 0xc2, 0xc3, \
	MASKED(0x7d, 0x07), MASKED(0x7e, 0x07), dc_misses, 0x81, 0xcf }
	/* Zen counts a miss in either L1 as that cache's request to the L2. */
#define ZEN(ref_cycles) { 0x76, ref_cycles, 0xc0, 0xc2, 0xc3, MASKED(0x60, 0xff), \
	MASKED(0x64, 0x09), MASKED(0x60, 0xc8), MASKED(0x60, 0x10), 0x2c }
	/* In the enum's order. Bits 12 to 15 are NetBurst's replay. */
	static const __u32 events[PCTR_CORES][PCTR_PORTABLES] = {
		[PCTR_P5] = { 0, 0, 0x16, 0x12, 0, 0, 0, 0x29, 0x0e, 0x27 },
		[PCTR_P6] = { 0x79, 0, 0xc0, 0xc4, 0xc5, MASKED(0x2e, 0x0f), 0x24, 0x45,
			      0x81, 0xc8 },
		[PCTR_NETBURST] = { MASKED(24, 0x1), 0, MASKED(38, 0x3), MASKED(41, 0xf),
				    MASKED(42, 0x1), MASKED(9, 0x73f), MASKED(9, 0x700),
				    MASKED(37, 0x1) | 1 << 12, MASKED(1, 0x1) },
		[PCTR_K7] = { 0x76, 0, 0xc0, 0xc2, 0xc3, 0, 0, 0x41, 0x81, 0xcf },
		[PCTR_K8 ... PCTR_K10] = OPTERON(0x41),
		[PCTR_BULLDOZER] = OPTERON(MASKED(0x41, 0x01)),
		[PCTR_ZEN ... PCTR_ZEN3] = ZEN(0),
		[PCTR_ZEN4 ... PCTR_ZEN6] = ZEN(MASKED(0x120, 0x01)),
		[PCTR_OTHER_AMD] = { 0x76, 0, 0xc0, 0xc2, 0xc3 },
		[PCTR_CORE2] = INTEL(MASKED(0x45, 0x0f), 0x81, 0xc8),
		[PCTR_NEHALEM ... PCTR_BROADWELL] = BIG_CORE(MASKED(0x80, 0x02)),
		[PCTR_SKYLAKE] = BIG_CORE(MASKED(0x83, 0x02), MASKED(0xcb, 0x01)),
		[PCTR_ICE_LAKE] = BIG_CORE(MASKED(0x83, 0x02)),
		[PCTR_GOLDEN_COVE] = BIG_CORE(MASKED(0x24, 0xe4)),
		[PCTR_GRACEMONT] = INTEL(0, MASKED(0x80, 0x02)),
		[PCTR_OTHER_INTEL] = INTEL(0),
	};
#undef MASKED
#undef INTEL
#undef BIG_CORE
#undef OPTERON
#undef ZEN
	/* clang-format on */
	__u32 packed = meaning < PCTR_PORTABLES ? events[core][meaning] : 0;

	if (!packed)
		return false;
	event->code = packed & 0xfff;
	event->umask = packed >> 16;
	event->flags &= ~PCTR_REPLAY;
	event->flags |= pctr_put(PCTR_REPLAY, packed >> 12);
	return true;
}

#endif
