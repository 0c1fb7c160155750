// SPDX-License-Identifier: MIT
/* Which PMU this machine has, and what the portable aliases mean on each. */
#include <cpuid.h>
#include <string.h>
#include <strings.h>

#include "events.h"

#define EVENT(code, umask) ((umask) << 16 | (code))
#define REPLAY(metric) ((metric) << 12)

/* clang-format off */
#define ARCHITECTURAL \
	0x3c, EVENT(0, 0x03), 0xc0, 0xc4, 0xc5, EVENT(0x2e, 0x4f), EVENT(0x2e, 0x41)
#define L1D_REPLACEMENT EVENT(0x51, 0x01)
#define ICACHE_MISSES EVENT(0x80, 0x02)
#define ICACHE_TAG_MISSES EVENT(0x83, 0x02)
#define OPTERON(dc_misses) \
	0x76, 0, 0xc0, 0xc2, 0xc3, EVENT(0x7d, 0x07), EVENT(0x7e, 0x07), dc_misses, 0x81, 0xcf
/* Zen counts a miss in either L1 as that cache's request to the L2. */
#define ZEN(ref_cycles) \
	0x76, ref_cycles, 0xc0, 0xc2, 0xc3, EVENT(0x60, 0xff), EVENT(0x64, 0x09), \
	EVENT(0x60, 0xc8), EVENT(0x60, 0x10), 0x2c

/* The aliases are in the order of enum alias. */
static const struct pmu pmus[] = {
	{ "p5", P5, NULL, { 0, 0, 0x16, 0x12, 0, 0, 0, 0x29, 0x0e, 0x27 } },
	{ "p6", P6, NULL,
	  { 0x79, 0, 0xc0, 0xc4, 0xc5, EVENT(0x2e, 0x0f), 0x24, 0x45, 0x81, 0xc8 } },
	{ "netburst", NETBURST, "netburst_p",
	  { EVENT(24, 0x1), 0, EVENT(38, 0x3), EVENT(41, 0xf), EVENT(42, 0x1),
	    EVENT(9, 0x73f), EVENT(9, 0x700), EVENT(37, 0x1) | REPLAY(1), EVENT(1, 0x1) } },
	{ "core2", INTEL, "core", { ARCHITECTURAL, EVENT(0x45, 0x0f), 0x81, 0xc8 } },
	{ "nehalem", INTEL, "nhm", { ARCHITECTURAL, L1D_REPLACEMENT, ICACHE_MISSES } },
	{ "westmere", INTEL, "wsm", { ARCHITECTURAL, L1D_REPLACEMENT, ICACHE_MISSES } },
	{ "sandybridge", INTEL, "snb", { ARCHITECTURAL, L1D_REPLACEMENT, ICACHE_MISSES } },
	{ "ivybridge", INTEL, "ivb", { ARCHITECTURAL, L1D_REPLACEMENT, ICACHE_MISSES } },
	{ "haswell", INTEL, "hsw", { ARCHITECTURAL, L1D_REPLACEMENT, ICACHE_MISSES } },
	{ "broadwell", INTEL, "bdw", { ARCHITECTURAL, L1D_REPLACEMENT, ICACHE_MISSES } },
	{ "skylake", INTEL, "skl",
	  { ARCHITECTURAL, L1D_REPLACEMENT, ICACHE_TAG_MISSES, EVENT(0xcb, 0x01) } },
	{ "icelake", INTEL, "icl", { ARCHITECTURAL, L1D_REPLACEMENT, ICACHE_TAG_MISSES } },
	{ "sapphire", INTEL, "spr", { ARCHITECTURAL, L1D_REPLACEMENT, EVENT(0x24, 0xe4) } },
	{ "intel", INTEL, "ix86arch", { ARCHITECTURAL } },
	{ "k7", K7, "amd64_k7", { 0x76, 0, 0xc0, 0xc2, 0xc3, 0, 0, 0x41, 0x81, 0xcf } },
	{ "k8", K8, "amd64_k8_revg", { OPTERON(0x41) } },
	{ "k10", AMD, "amd64_fam10h_istanbul", { OPTERON(0x41) } },
	{ "bulldozer", AMD, "amd64_fam15h_interlagos", { OPTERON(EVENT(0x41, 0x01)) } },
	{ "zen", AMD, "amd64_fam17h_zen1", { ZEN(0) } },
	{ "zen2", AMD, "amd64_fam17h_zen2", { ZEN(0) } },
	{ "zen3", AMD, "amd64_fam19h_zen3", { ZEN(0) } },
	{ "zen4", AMD, "amd64_fam19h_zen4", { ZEN(EVENT(0x120, 0x01)) } },
	{ "zen5", AMD, "amd64_fam1ah_zen5", { ZEN(EVENT(0x120, 0x01)) } },
	{ "amd", AMD, NULL, { 0x76, 0, 0xc0, 0xc2, 0xc3 } },
	{ "none", NO_FAMILY, NULL, { 0 } },
};

/* Models of family 6. Hybrids are plain "intel": their cores differ. */
static const struct {
	const char *pmu;
	uint8_t models[11];
} intel_models[] = {
	{ "p6", { 0x01, 0x03, 0x05, 0x06, 0x07, 0x08, 0x09, 0x0a, 0x0b, 0x0d } },
	{ "core2", { 0x0f, 0x16, 0x17, 0x1d } },
	{ "nehalem", { 0x1a, 0x1e, 0x1f, 0x2e } },
	{ "westmere", { 0x25, 0x2c, 0x2f } },
	{ "sandybridge", { 0x2a, 0x2d } },
	{ "ivybridge", { 0x3a, 0x3e } },
	{ "haswell", { 0x3c, 0x3f, 0x45, 0x46 } },
	{ "broadwell", { 0x3d, 0x47, 0x4f, 0x56 } },
	{ "skylake", { 0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 } },
	{ "icelake", { 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 } },
	{ "sapphire", { 0x8f, 0xcf } },
};

static const struct {
	const char *name;
	enum alias alias;
	const char *description;
} aliases[] = {
	{ "cycles", CYCLES, "Core clock cycles while not halted" },
	{ "ref-cycles", REF_CYCLES, "Cycles at a constant rate while not halted" },
	{ "instructions", INSTRUCTIONS, "Instructions retired" },
	{ "branches", BRANCHES, "Branches retired, taken or not" },
	{ "branch-misses", BRANCH_MISSES, "Mispredicted branches retired" },
	{ "cache-references", CACHE_REFERENCES, "Requests to the core's last cache" },
	{ "cache-misses", CACHE_MISSES, "Misses in that cache" },
	{ "dc-misses", DC_MISSES, "Misses in the first-level data cache" },
	{ "ic-misses", IC_MISSES, "Misses in the instruction or trace cache" },
	{ "interrupts", INTERRUPTS, "Hardware interrupts taken" },
	{ "branch-mispredicts", BRANCH_MISSES, "The same as branch-misses" },
	{ "branch-instructions", BRANCHES, "The same as branches" },
	{ "cpu-cycles", CYCLES, "The same as cycles" },
	{ "unhalted-cycles", CYCLES, "The same as cycles" },
};
/* clang-format on */

static const char *intel_name(unsigned int family, unsigned int model)
{
	if (family == 5)
		return "p5";
	if (family == 15)
		return "netburst";
	for (size_t i = 0; family == 6 && model && i < ARRAY_SIZE(intel_models);
	     i++)
		if (memchr(intel_models[i].models, (int)model,
			   sizeof(intel_models[i].models)))
			return intel_models[i].pmu;
	return "intel";
}

static const char *amd_name(unsigned int family, unsigned int model)
{
	switch (family) {
	case 0x06:
		return "k7";
	case 0x0f:
		return "k8";
	case 0x10:
		return "k10";
	case 0x15:
		return "bulldozer";
	case 0x17:
	case 0x18:
		return model < 0x30 ? "zen" : "zen2";
	case 0x19:
		return model < 0x10 || (model >= 0x20 && model < 0x60) ?
			       "zen3" :
			       "zen4";
	case 0x1a:
		return "zen5";
	default:
		return family > 6 ? "amd" : "none";
	}
}

static const char *host_name(void)
{
	unsigned int signature, vendor, family, model, unused;

	__cpuid(0, unused, vendor, unused, unused);
	__cpuid(1, signature, unused, unused, unused);
	family = signature >> 8 & 0xf;
	model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);
	if (family == 0xf)
		family += signature >> 20 & 0xff;

	if (vendor == signature_INTEL_ebx)
		return intel_name(family, model);
	if (vendor == signature_AMD_ebx || family == 0x18)
		return amd_name(family, model);
	return "none";
}

const char *pctr_known_pmu(unsigned int index)
{
	return index < ARRAY_SIZE(pmus) - 1 ? pmus[index].name : NULL;
}

static const struct pmu *pmu_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(pmus); i++)
		if (!strcasecmp(name, pmus[i].name))
			return &pmus[i];
	return fail(
		NULL,
		"no PMU is called \"%.40s\"; \"pctr list --pmus\" has the names",
		name);
}

const struct pmu *pctr_find_pmu(const char *name)
{
	/* In a virtual machine each CPUID costs an exit. */
	static const struct pmu *_Atomic host;

	if (!name && !host)
		host = pmu_named(host_name());
	return name ? pmu_named(name) : host;
}

const char *pctr_host_pmu(void)
{
	return pctr_find_pmu(NULL)->name;
}

int pctr_find_alias(const struct pmu *pmu, const char *name,
		    struct named_event *found)
{
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
		uint32_t packed = pmu->aliases[aliases[i].alias];

		if (strcasecmp(name, aliases[i].name) != 0)
			continue;
		if (!packed)
			return fail(-EOPNOTSUPP,
				    "this CPU (%s) has no event for \"%s\"",
				    pmu->name, aliases[i].name);
		found->event.code = packed & 0xfff;
		found->event.umask = packed >> 16;
		found->event.flags = (packed >> 12 & 0xf) << PCTR_REPLAY_SHIFT;
		return 0;
	}
	return -ENOENT;
}

int pctr_list_aliases(const struct pmu *pmu, name_visitor *visit, void *context)
{
	int result = 0;

	for (size_t i = 0; i < ARRAY_SIZE(aliases) && !result; i++) {
		struct pctr_event_info info = { aliases[i].name, "alias",
						aliases[i].description };

		if (pmu->aliases[aliases[i].alias])
			result = visit(&info, context);
	}
	return result;
}
