// SPDX-License-Identifier: GPL-2.0
/* RAPL's energy counters. Each domain draws the steady power in meter.h. */
#include "pmu.h"
#include "qemu/timer.h"

#define INTEL_RAPL (RAPL_CLIENT | RAPL_SERVER)
/* Bits 12:8 say that one count is 2^-N joules. */
#define INTEL_UNITS 0xa0e03
#define AMD_UNITS 0xa1003

static const struct {
	uint32_t msr;
	unsigned int quirks, watts; /* no watts: the register of units */
} registers[] = {
	{ 0x606, INTEL_RAPL },
	{ 0x611, INTEL_RAPL, METER_PACKAGE_WATTS },
	{ 0x619, INTEL_RAPL, METER_MEMORY_WATTS },
	{ 0x639, RAPL_CLIENT, METER_CORES_WATTS },
	{ 0x641, RAPL_CLIENT, METER_GRAPHICS_WATTS },
	{ 0x64d, RAPL_CLIENT, METER_PLATFORM_WATTS },
	{ 0xc0010299, RAPL_AMD },
	{ 0xc001029a, RAPL_AMD, METER_ONE_CORE_WATTS },
	{ 0xc001029b, RAPL_AMD, METER_PACKAGE_WATTS },
};

/* A counter has 32 bits, and moves once a millisecond. */
static uint32_t energy(unsigned int watts, uint32_t units)
{
	struct device_access access = pmu_begin_device_access();
	uint64_t ms = qemu_clock_get_ms(QEMU_CLOCK_VIRTUAL);

	pmu_end_device_access(access);
	return (ms * watts << (units >> 8 & 0x1f)) / 1000;
}

enum access pmu_energy_msr(struct pmu *pmu, uint32_t msr, bool write,
			   uint64_t *value)
{
	unsigned int quirks = pmu->package->quirks;
	uint32_t units = quirks & RAPL_AMD ? AMD_UNITS : INTEL_UNITS;

	for (int i = 0; i < ARRAY_SIZE(registers); i++) {
		unsigned int watts = registers[i].watts;

		if (registers[i].msr != msr || !(registers[i].quirks & quirks))
			continue;
		*value = watts ? energy(watts, units) : units;
		return write ? REFUSED : DONE;
	}
	return NOT_PMU;
}
