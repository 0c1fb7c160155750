/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A PMU for QEMU's software emulation. It shares nothing with the module, and
 * is stricter than silicon: where a manual says "reserved" it faults, and
 * where a manual says "undefined" it miscounts.
 */
#ifndef PMU_H
#define PMU_H

#include "qemu/osdep.h"
#include "cpu.h"
#include "meter.h"

/* Counters are numbered as in Intel's global registers. */
#define PMU_FIXED 32
#define PMU_SLOTS (PMU_FIXED + 3)
#define PMU_COUNTERS 40
#define PMU_METRICS 8
#define GLOBAL_METRICS BIT_ULL(48)
#define GLOBAL_PEBS BIT_ULL(62)
/* With PEBS or IBS, every interrupt comes this many instructions late. */
#define PMU_SKID 9

#define for_each_counter(i, mask)              \
	for (int i = 0; i < PMU_COUNTERS; i++) \
		if ((mask) >> i & 1)

/* Event selector fields that both vendors share. */
#define SELECT_USR BIT_ULL(16)
#define SELECT_OS BIT_ULL(17)
#define SELECT_EDGE BIT_ULL(18)
#define SELECT_INT BIT_ULL(20)
#define SELECT_EN BIT_ULL(22)
#define SELECT_INV BIT_ULL(23)
#define SELECT_QUALIFIERS (SELECT_EDGE | SELECT_INV | 0xffULL << 24)

/* Events for each 256 instructions and for each 256 branches. */
struct rate {
	uint64_t instructions, branches;
};

#define RATE_NOTHING ((struct rate){ 0, 0 })
#define RATE_INSTRUCTIONS ((struct rate){ 256, 0 })
#define RATE_CYCLES ((struct rate){ 512, 256 })
#define RATE_REF_CYCLES ((struct rate){ 768, 0 })
#define RATE_BRANCHES ((struct rate){ 0, 256 })
#define RATE_BRANCH_MISSES ((struct rate){ 0, 16 })

enum quirk {
	FULL_WIDTH_WRITES = 1 << 0,
	STALE_EVENTS = 1 << 1, /* Nehalem miscounts until it is scrubbed */
	LEVEL_INTERRUPT = 1 << 2, /* unmasking with status set interrupts */
	TSX_FORCE_ABORT = 1 << 3, /* TSX uses counter 3 unless told not to */
	LEAF_23 = 1 << 4,
	CORE_COUNTERS = 1 << 5, /* AMD's six, from 0xc0010200 */
	MERGE_EVENT = 1 << 6,
	UNFLAGGED_OVERFLOWS = 1 << 7, /* every fourth sets no status */
	RAPL_CLIENT = 1 << 8,
	RAPL_SERVER = 1 << 9, /* only the package and its memory */
	RAPL_AMD = 1 << 10,
};

/* Events from @first to @last count only on @counters. */
struct restriction {
	unsigned int first, last;
	uint32_t counters;
};

struct chip {
	const char *name;
	const struct vendor *vendor;
	unsigned int family, model, version, width;
	uint32_t general, fixed;
	unsigned int quirks;
	const struct restriction *restrictions;
	const struct pipeline *pipeline; /* its top-down events */
	/* On a hybrid chip, the odd-numbered CPUs. */
	const struct chip *small_core;
};

struct counter {
	uint64_t *value; /* own_value, unless a sibling shares it */
	uint64_t own_value, select;
	/* Derived from the registers by the vendor's decode(). */
	struct rate rate[PMU_MODES];
	bool interrupts;
	bool merged; /* the next counter holds 16 more bits */
	/* For STALE_EVENTS. */
	unsigned int last_event;
	bool stale;
};

struct pmu {
	CPUX86State *env;
	const struct chip *package, *chip;
	uint64_t gauge[METER_GAUGES];
	QEMUTimer *timer;

	/* A reset or an INIT clears the rest. */
	struct {
	} volatile_state;
	struct counter counter[PMU_COUNTERS];
	uint64_t global_control, global_status, fixed_control;
	uint64_t offcore[2], load_latency, frontend, tsx_force_abort;
	struct {
		struct rate rate[PMU_MODES];
		uint64_t value; /* in slots */
	} metric[PMU_METRICS];
	struct {
		uint64_t area, groups;
		uint64_t written,
			enable; /* the register, and its bits for counters */
	} pebs;
	struct {
		uint64_t control, ip;
		uint64_t in_flight; /* as below */
		uint32_t lvt[4];
	} ibs;
	uint64_t tsc_deadline;
	bool svm_enabled; /* the host's EFER.SVME */
	struct pmu_tally seen[PMU_MODES];
	/* When each late interrupt arrives, in instructions; 0 if free. */
	uint64_t in_flight[PMU_COUNTERS];
};

/* Of the cores here, those with a slots counter have IA32_PERF_METRICS. */
static inline bool pmu_has_metrics(const struct pmu *pmu)
{
	return pmu->chip->fixed & BIT(PMU_SLOTS - PMU_FIXED);
}

enum access { NOT_PMU, DONE, REFUSED };

struct cpuid {
	uint32_t eax, ebx, ecx, edx;
};

struct vendor {
	const char *id;
	bool masks_lvt;
	/* These two are optional. */
	void (*reset)(struct pmu *pmu);
	void (*cpuid)(struct pmu *pmu, uint32_t leaf, uint32_t subleaf,
		      struct cpuid *out);
	enum access (*msr)(struct pmu *pmu, uint32_t msr, bool write,
			   uint64_t *value);
	/* The counter that rdpmc reads for @ecx, or -1. */
	int (*rdpmc)(struct pmu *pmu, uint32_t ecx);
	void (*decode)(struct pmu *pmu);
};

extern const struct vendor pmu_intel, pmu_amd, pmu_p5, pmu_p6, pmu_netburst;
extern const struct pipeline pmu_skylake, pmu_golden_cove, pmu_gracemont,
	pmu_zen5;

const struct chip *pmu_find_chip(const char *name);
uint64_t pmu_width_mask(const struct pmu *pmu);
struct rate pmu_other_rate(const struct pmu *pmu, unsigned int event,
			   unsigned int umask);
void pmu_program(struct pmu *pmu, int index, unsigned int event,
		 uint64_t select, struct rate rate);
enum access pmu_register(uint64_t *reg, uint64_t valid, bool write,
			 uint64_t *value);
enum access pmu_status_clear(struct pmu *pmu, uint64_t valid, bool write,
			     uint64_t *value);

uint64_t pmu_instructions(const struct pmu *pmu);
uint64_t pmu_new_events(const struct pmu *pmu, const struct rate *rate);

/* pebs.c and ibs.c */
void pmu_pebs_cpuid(struct pmu *pmu, uint32_t leaf, struct cpuid *out);
uint64_t pmu_pebs_capabilities(const struct pmu *pmu);
enum access pmu_pebs_msr(struct pmu *pmu, uint32_t msr, bool write,
			 uint64_t *value);
/* For a counter that has just overflowed. Returns whether to interrupt. */
bool pmu_pebs_record(struct pmu *pmu, int index);
void pmu_ibs_reset(struct pmu *pmu);
void pmu_ibs_cpuid(struct pmu *pmu, uint32_t leaf, struct cpuid *out);
enum access pmu_ibs_msr(struct pmu *pmu, uint32_t msr, bool write,
			uint64_t *value);
void pmu_ibs_advance(struct pmu *pmu, bool halting);
/* How many instructions can run before it has something to do. */
uint64_t pmu_ibs_distance(const struct pmu *pmu);

/* device.c */
struct device_access {
	bool locked;
	uint32_t can_do_io;
};

struct device_access pmu_begin_device_access(void);
void pmu_end_device_access(struct device_access before);
uint32_t *pmu_lvt(struct pmu *pmu, int entry);
void pmu_interrupt(struct pmu *pmu, uint32_t lvt);

/* clock.c and energy.c */
void pmu_clock_reset(struct pmu *pmu);
enum access pmu_clock_msr(struct pmu *pmu, uint32_t msr, bool write,
			  uint64_t *value);
enum access pmu_energy_msr(struct pmu *pmu, uint32_t msr, bool write,
			   uint64_t *value);

/* topdown.c */
bool pmu_topdown_rate(const struct pmu *pmu, int index, uint64_t select,
		      struct rate *rate);
void pmu_metrics_decode(struct pmu *pmu);
uint64_t pmu_metrics_read(const struct pmu *pmu);
void pmu_metrics_write(struct pmu *pmu, uint64_t value);

#endif
