// SPDX-License-Identifier: MIT
/* Reads a NetBurst event from perf's raw config, and from libpfm's registers. */
#include "events.h"

/* Other tools set these in a config, but the driver decides them. */
#define DRIVERS_BITS (CCCR_ENABLE | CCCR_ESCR | 3 * CCCR_INTERRUPT)
#define ESCR_MODES (ESCR_USR | ESCR_OS)
#define NOT_BOGUS 0x1

/* clang-format off */
/* libpfm's names, in perf's order. Neither has the last of pctr's events. */
static const char vendor_names[PCTR_NETBURST_EVENTS - 1][28] = {
	"TC_deliver_mode", "BPU_fetch_request", "ITLB_reference",
	"memory_cancel", "memory_complete", "load_port_replay",
	"store_port_replay", "MOB_load_replay", "page_walk_type",
	"BSQ_cache_reference", "IOQ_allocation", "IOQ_active_entries",
	"FSB_data_activity", "BSQ_allocation", "BSQ_active_entries",
	"SSE_input_assist", "packed_SP_uop", "packed_DP_uop", "scalar_SP_uop",
	"scalar_DP_uop", "64bit_MMX_uop", "128bit_MMX_uop", "x87_FP_uop",
	"TC_misc", "global_power_events", "tc_ms_xfer", "uop_queue_writes",
	"retired_mispred_branch_type", "retired_branch_type", "resource_stall",
	"WC_Buffer", "b2b_cycles", "bnr", "snoop", "response",
	"front_end_event", "execution_event", "replay_event", "instr_retired",
	"uops_retired", "uops_type", "branch_retired", "mispred_branch_retired",
	"x87_assist", "machine_clear", "instr_completed",
};

/* libpfm's masks for perf's metrics, from 1. */
static const char replay_masks[PCTR_NETBURST_REPLAYS][14] = {
	"L1_LD_MISS", "L2_LD_MISS", "DTLB_LD_MISS", "DTLB_ST_MISS",
	"DTLB_ALL_MISS", "BR_MSP", "MOB_LD_REPLAY", "SP_LD_RET", "SP_ST_RET",
};
/* clang-format on */

int pctr_netburst_from_perf(uint64_t config, struct pctr_event *event)
{
	/* Linux takes 0 for any, and most configs leave the field so. */
	static const uint8_t active[] = { PCTR_ACTIVE_ANY, PCTR_ACTIVE_SINGLE,
					  PCTR_ACTIVE_BOTH, PCTR_ACTIVE_ANY };
	uint64_t ignored = DRIVERS_BITS | CCCR_ACTIVE | ESCR_MODES, lost;

	event->code = pctr_get(ESCR_EVENT, config);
	if (event->code >= PCTR_NETBURST_EVENTS)
		return fail(-ERANGE,
			    "NetBurst events are numbered up to %d, not %u",
			    PCTR_NETBURST_EVENTS - 1, event->code);
	if (pctr_get(CCCR_REPLAY, config) > PCTR_NETBURST_REPLAYS)
		return fail(-ERANGE,
			    "replay metrics are numbered up to %d, not %llu",
			    PCTR_NETBURST_REPLAYS,
			    pctr_get(CCCR_REPLAY, config));
	event->umask = pctr_get(ESCR_MASK, config);
	event->cmask = pctr_get(CCCR_THRESHOLD, config);
	event->flags =
		pctr_if(config & ESCR_USR, PCTR_USR) |
		pctr_if(config & ESCR_OS, PCTR_OS) |
		pctr_if(config & CCCR_EDGE, PCTR_EDGE) |
		pctr_if(config & CCCR_COMPLEMENT, PCTR_INV) |
		pctr_if(config & CCCR_CASCADE, PCTR_CASCADE) |
		pctr_put(PCTR_TAG, pctr_get(ESCR_TAG, config)) |
		pctr_put(PCTR_REPLAY, pctr_get(CCCR_REPLAY, config)) |
		pctr_put(PCTR_ACTIVE, active[pctr_get(CCCR_ACTIVE, config)]);
	if ((config & CCCR_COMPARE) && !pctr_netburst_must_compare(event))
		event->flags |= PCTR_COMPARE;

	/* An event has the same modes on whichever thread it runs. */
	if (pctr_get(ESCR_T1_MODES, config) == pctr_get(ESCR_MODES, config))
		ignored |= ESCR_T1_MODES;
	/* A mask that is left out may get its default. */
	lost = (config ^ pctr_netburst_config(event)) & ~(ignored | ESCR_MASK);
	if (lost)
		return fail(-EOPNOTSUPP,
			    "pctr cannot leave bit %d of this config's %s %s",
			    __builtin_ctzll(lost) % 32,
			    (uint32_t)lost ? "CCCR" : "ESCR",
			    config & lost & -lost ? "set" : "clear");
	return 0;
}

/* libpfm accepts these masks but encodes all alike, so only the spec can tell. */
static int add_replay(const char *spec, struct pctr_event *event)
{
	for (const char *at = spec; (at = strpbrk(at, ":."));) {
		size_t length = strcspn(++at, ":.");

		for (size_t i = 0; i < ARRAY_SIZE(replay_masks); i++) {
			if (length != strlen(replay_masks[i]) ||
			    strncasecmp(at, replay_masks[i], length) != 0)
				continue;
			if (event->flags & PCTR_REPLAY)
				return fail(
					-EINVAL,
					"replay_event counts one kind of replay at a time");
			event->flags |= pctr_put(PCTR_REPLAY, i + 1);
			/* With neither NBOGUS nor BOGUS it would count nothing. */
			event->umask = event->umask ?: NOT_BOGUS;
		}
	}
	return 0;
}

int pctr_netburst_from_vendor(uint64_t registers, const char *name,
			      const char *spec, struct pctr_event *event)
{
	for (unsigned int code = 0; code < ARRAY_SIZE(vendor_names); code++)
		if (!strcasecmp(name, vendor_names[code]))
			return pctr_netburst_from_perf((registers & ~ESCR_EVENT) | pctr_put(ESCR_EVENT, code), event) ?:
				       add_replay(spec, event);
	return fail(-EOPNOTSUPP,
		    "Linux has no number for the NetBurst event %s", name);
}
