// SPDX-License-Identifier: MIT
/* Which processor's events are meant: this machine's, or one that is named. */
#include <cpuid.h>
#include <pthread.h>

#include "events.h"

#define LEAF7_HYBRID (1 << 15)
#define MODEL_ARROW_LAKE_H 0xc5

/* clang-format off */
/* A core's name, its table in libpfm, and its table here unless the model has one. */
static const struct {
	char name[12], libpfm[24], table[16];
} cores[PCTR_CORES] = {
	[PCTR_NO_CORE] = { "none" },
	[PCTR_P5] = { "p5" },
	[PCTR_P6] = { "p6" },
	[PCTR_NETBURST] = { "netburst", "netburst_p" },
	[PCTR_K7] = { "k7", "amd64_k7" },
	[PCTR_K8] = { "k8", "amd64_k8_revg", "opteron" },
	[PCTR_K10] = { "k10", "amd64_fam10h_istanbul", "opteron" },
	[PCTR_BULLDOZER] = { "bulldozer", "amd64_fam15h_interlagos", "opteron" },
	[PCTR_ZEN] = { "zen", "amd64_fam17h_zen1", "amdzen1" },
	[PCTR_ZEN2] = { "zen2", "amd64_fam17h_zen2", "amdzen2" },
	[PCTR_ZEN3] = { "zen3", "amd64_fam19h_zen3", "amdzen3" },
	[PCTR_ZEN4] = { "zen4", "amd64_fam19h_zen4", "amdzen4" },
	[PCTR_ZEN5] = { "zen5", "amd64_fam1ah_zen5", "amdzen5" },
	[PCTR_ZEN6] = { "zen6", "", "amdzen6" },
	[PCTR_OTHER_AMD] = { "amd" },
	[PCTR_CORE2] = { "core2", "core", "core2" },
	[PCTR_NEHALEM] = { "nehalem", "nhm", "nehalem" },
	[PCTR_WESTMERE] = { "westmere", "wsm", "westmere" },
	[PCTR_SANDY_BRIDGE] = { "sandybridge", "snb", "sandybridge" },
	[PCTR_IVY_BRIDGE] = { "ivybridge", "ivb", "ivybridge" },
	[PCTR_HASWELL] = { "haswell", "hsw", "haswell" },
	[PCTR_BROADWELL] = { "broadwell", "bdw", "broadwell" },
	[PCTR_SKYLAKE] = { "skylake", "skl", "skylake" },
	[PCTR_ICE_LAKE] = { "icelake", "icl", "icelake" },
	[PCTR_GOLDEN_COVE] = { "sapphire", "spr", "sapphirerapids" },
	[PCTR_GRACEMONT] = { "alderlaken", "", "alderlaken" },
	[PCTR_OTHER_INTEL] = { "intel", "ix86arch" },
};
/* clang-format on */

static struct pmu pmu_of_core(enum pctr_core core)
{
	return (struct pmu){ .name = cores[core].name,
			     .core = core,
			     .libpfm = cores[core].libpfm,
			     .table = pctr_table_named(cores[core].table) };
}

/*
 * Some parts of a hybrid's model have only P-cores, and do not call themselves
 * hybrid. They take the P-cores' lines of its table.
 */
static struct pmu intel_pmu(struct signature cpu, const struct table *table)
{
	struct pmu pmu = pmu_of_core(pctr_intel_core(cpu.family, cpu.model, 0));

	pmu.signature = cpu;
	pmu.core_type = PCTR_P_CORE;
	/* libpfm's table for the core may not be right for this model's offcore. */
	if (table && table != pmu.table) {
		pmu.name = table->name;
		pmu.table = table;
		pmu.libpfm = "";
	}
	return pmu;
}

static void make_hybrid(struct pmu *pmu)
{
	bool three = pmu->signature.family == 6 &&
		     pmu->signature.model == MODEL_ARROW_LAKE_H;

	pmu->core_types = three ? 3 : 2;
	pmu->core_type = 0;
	pmu->core = PCTR_OTHER_INTEL;
}

struct pmu pctr_pmu_of_type(const struct pmu *hybrid, uint8_t core_type)
{
	struct pmu pmu = *hybrid;

	pmu.core_type = core_type;
	pmu.core = pctr_intel_core(pmu.signature.family, pmu.signature.model,
				   core_type);
	return pmu;
}

static struct pmu host;

static void find_host(void)
{
	unsigned int leaves, vendor, eax, edx = 0, unused;
	struct signature cpu;

	__cpuid(0, leaves, vendor, unused, unused);
	__cpuid(1, eax, unused, unused, unused);
	cpu.family = eax >> 8 & 0xf;
	cpu.family += cpu.family == 0xf ? eax >> 20 & 0xff : 0;
	cpu.model = (eax >> 4 & 0xf) | (eax >> 12 & 0xf0);
	cpu.stepping = eax & 0xf;

	if (vendor == signature_INTEL_ebx)
		host = intel_pmu(cpu, pctr_table_of(cpu));
	else if (vendor == signature_AMD_ebx || cpu.family == 0x18)
		host = pmu_of_core(pctr_amd_core(cpu.family, cpu.model));
	else
		host = pmu_of_core(PCTR_NO_CORE);
	if (host.core >= PCTR_GOLDEN_COVE && leaves >= 7)
		__cpuid_count(7, 0, unused, unused, unused, edx);
	if (edx & LEAF7_HYBRID)
		make_hybrid(&host);
	host.is_host = true;
}

const struct pmu *pctr_this_pmu(void)
{
	/* In a virtual machine each CPUID costs an exit. */
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_host);
	return &host;
}

int pctr_find_pmu(const char *name, struct pmu *pmu)
{
	const struct table *table;

	if (!name || !strcasecmp(name, pctr_this_pmu()->name)) {
		*pmu = *pctr_this_pmu();
		return 0;
	}
	table = pctr_table_named(name);
	if (table && !table->has_vendor_names)
		table = NULL;
	for (enum pctr_core core = 0; core < PCTR_CORES; core++) {
		*pmu = pmu_of_core(core);
		if (!strcasecmp(name, pmu->name) ||
		    (table && table == pmu->table))
			return 0;
	}
	if (!table)
		return fail(
			-EINVAL,
			"no PMU is called \"%.40s\"; \"pctr list --pmus\" has the names",
			name);
	*pmu = intel_pmu(pctr_signature_of(table), table);
	if (strstr(table->lines, "\tcpu_atom\t"))
		make_hybrid(pmu);
	return 0;
}

const char *pctr_host_pmu(void)
{
	return pctr_this_pmu()->name;
}

const char *pctr_event_table(const char *pmu_name)
{
	struct pmu pmu;

	if (pctr_find_pmu(pmu_name, &pmu) || !pctr_has_vendor_table(&pmu))
		return NULL;
	return pmu.table->name;
}

const char *pctr_known_pmu(unsigned int index)
{
	const struct table *table;

	if (index + 1 < PCTR_CORES)
		return cores[index + 1].name;
	index -= PCTR_CORES - 1;
	for (unsigned int i = 0; (table = pctr_table_at(i)); i++) {
		bool is_new = table->has_vendor_names;

		for (enum pctr_core core = 0; core < PCTR_CORES; core++)
			is_new &= strcmp(table->name, cores[core].name) != 0;
		if (is_new && !index--)
			return table->name;
	}
	return NULL;
}
