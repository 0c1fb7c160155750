// SPDX-License-Identifier: GPL-2.0
/* The processors that the test machine can be. */
#include "pmu.h"

static const struct restriction p6_rules[] = { { 0x10, 0x10, 0x1 },
					       { 0x11, 0x13, 0x2 },
					       { 0x14, 0x14, 0x1 },
					       { 0xc1, 0xc1, 0x1 },
					       {} };

static const struct restriction core2_rules[] = {
	{ 0x10, 0x10, 0x1 }, { 0x11, 0x13, 0x2 }, { 0x14, 0x14, 0x1 },
	{ 0x18, 0x18, 0x1 }, { 0x19, 0x19, 0x2 }, { 0xa1, 0xa1, 0x1 },
	{ 0xc9, 0xc9, 0x1 }, { 0xcb, 0xcb, 0x1 }, {}
};

static const struct restriction nehalem_rules[] = {
	{ 0x40, 0x43, 0x3 }, { 0x48, 0x48, 0x3 }, { 0x4e, 0x4e, 0x3 },
	{ 0x51, 0x51, 0x3 }, { 0x63, 0x63, 0x3 }, {}
};

static const struct restriction golden_cove_rules[] = {
	{ 0x2e, 0x2e, 0xff }, { 0x3c, 0x3c, 0xff }, { 0x01, 0x8f, 0x0f },
	{ 0xce, 0xce, 0x01 }, { 0xd0, 0xdf, 0x0f }, {}
};

static const struct restriction bulldozer_rules[] = { { 0x003, 0x003, 0x08 },
						      { 0x00b, 0x00b, 0x08 },
						      { 0x00d, 0x00d, 0x08 },
						      { 0x000, 0x01f, 0x38 },
						      { 0x023, 0x023, 0x07 },
						      { 0x02d, 0x02d, 0x08 },
						      { 0x02e, 0x02e, 0x09 },
						      { 0x031, 0x031, 0x07 },
						      { 0x043, 0x043, 0x07 },
						      { 0x045, 0x046, 0x07 },
						      { 0x054, 0x055, 0x07 },
						      { 0x08f, 0x08f, 0x01 },
						      { 0x060, 0x09f, 0x07 },
						      { 0x0a0, 0x0bf, 0x00 },
						      { 0x0d0, 0x0da, 0x07 },
						      { 0x0e0, 0x0ff, 0x00 },
						      {} };

#define BIG_CORE (FULL_WIDTH_WRITES | LEVEL_INTERRUPT)

/* clang-format off */
static const struct chip gracemont = {
	"", &pmu_intel, 6, 0x97, 5, 48, 0x3f, 0x07, FULL_WIDTH_WRITES, NULL,
	&pmu_gracemont
};

static const struct chip chips[] = {
	/* name, vendor, family, model, version, width, general, fixed, quirks */
	{ "none",	&pmu_intel,    6, 0x5e, 0, 48, 0x00, 0x00 },
	{ "p5",		&pmu_p5,       5, 0x02, 0, 40, 0x03, 0x00 },
	{ "p5-mmx",	&pmu_p5,       5, 0x04, 0, 40, 0x03, 0x00 },
	{ "p6",		&pmu_p6,       6, 0x08, 0, 40, 0x03, 0x00, 0, p6_rules },
	{ "netburst",	&pmu_netburst, 15, 0x04, 0, 40, 0x3ffff, 0x00,
	  LEVEL_INTERRUPT | UNFLAGGED_OVERFLOWS },
	{ "core2",	&pmu_intel,    6, 0x17, 2, 40, 0x03, 0x07, 0,
	  core2_rules },
	{ "nehalem",	&pmu_intel,    6, 0x1a, 3, 48, 0x0f, 0x07, STALE_EVENTS,
	  nehalem_rules },
	{ "haswell",	&pmu_intel,    6, 0x3c, 3, 48, 0x0f, 0x07, BIG_CORE },
	{ "broadwell",	&pmu_intel,    6, 0x3d, 3, 48, 0x0f, 0x07, BIG_CORE },
	{ "skylake",	&pmu_intel,    6, 0x5e, 4, 48, 0x0f, 0x07,
	  BIG_CORE | RAPL_CLIENT, NULL, &pmu_skylake },
	{ "skylake-tsx", &pmu_intel,   6, 0x5e, 4, 48, 0x0f, 0x07,
	  BIG_CORE | RAPL_CLIENT | TSX_FORCE_ABORT, NULL, &pmu_skylake },
	{ "sapphire",	&pmu_intel,    6, 0x8f, 5, 48, 0xff, 0x0f,
	  BIG_CORE | RAPL_SERVER, golden_cove_rules, &pmu_golden_cove },
	{ "alderlake",	&pmu_intel,    6, 0x97, 5, 48, 0xff, 0x0f,
	  BIG_CORE | RAPL_CLIENT, golden_cove_rules, &pmu_golden_cove,
	  &gracemont },
	/* No such model exists: it stands for any that is newer than pctr. */
	{ "perfmon6",	&pmu_intel,    6, 0xfe, 6, 48, 0x6f, 0x77,
	  FULL_WIDTH_WRITES | LEAF_23 },
	{ "amd-none",	&pmu_amd,   0x10, 0x02, 0, 48, 0x00, 0x00 },
	{ "k7",		&pmu_amd,      6, 0x06, 1, 48, 0x0f, 0x00 },
	{ "k8",		&pmu_amd,   0x0f, 0x05, 1, 48, 0x0f, 0x00 },
	{ "k10",	&pmu_amd,   0x10, 0x02, 1, 48, 0x0f, 0x00 },
	{ "bulldozer",	&pmu_amd,   0x15, 0x01, 1, 48, 0x3f, 0x00, CORE_COUNTERS,
	  bulldozer_rules },
	{ "zen2",	&pmu_amd,   0x17, 0x31, 1, 48, 0x3f, 0x00,
	  CORE_COUNTERS | MERGE_EVENT | RAPL_AMD },
	{ "zen5",	&pmu_amd,   0x1a, 0x02, 2, 48, 0x3f, 0x00,
	  CORE_COUNTERS | MERGE_EVENT | RAPL_AMD, NULL, &pmu_zen5 },
};
/* clang-format on */

const struct chip *pmu_find_chip(const char *name)
{
	for (int i = 0; i < ARRAY_SIZE(chips); i++)
		if (!g_strcmp0(name, chips[i].name))
			return &chips[i];
	return NULL;
}
