/* SPDX-License-Identifier: MIT */
/* How the files that know event names fit together. */
#ifndef LIBPCTR_EVENTS_H
#define LIBPCTR_EVENTS_H

#include <stdbool.h>

#include "error.h"
#include "libpctr.h"

#define PCTR_MODES (PCTR_USR | PCTR_OS)

enum family { INTEL, AMD, P5, P6, K7, K8, NETBURST, NO_FAMILY };

enum alias {
	CYCLES,
	REF_CYCLES,
	INSTRUCTIONS,
	BRANCHES,
	BRANCH_MISSES,
	CACHE_REFERENCES,
	CACHE_MISSES,
	DC_MISSES,
	IC_MISSES,
	INTERRUPTS,
	ALIASES
};

struct pmu {
	const char *name;
	enum family family;
	const char *libpfm; /* its name there, or NULL */
	/* Event number, umask << 16 and replay metric << 12; 0 if it has none. */
	uint32_t aliases[ALIASES];
};

struct pctr_events {
	unsigned int count;
	struct named_event {
		/* No mode is set unless the spec gave one. */
		struct pctr_event event;
		bool is_tsc;
		char name[128];
	} entry[PCTR_MAX_LIST];
};

typedef int name_visitor(const struct pctr_event_info *info, void *context);

/*
 * A function that looks a name up returns 0, or -ENOENT with no reason if it
 * does not know the name, or another error with its reason. Names match in any
 * letter case. A function that lists returns the visitor's first result that
 * is not 0.
 */

/* pmu.c. NULL names this machine's; an unknown name gives NULL and a reason. */
const struct pmu *pctr_find_pmu(const char *name);
int pctr_find_alias(const struct pmu *pmu, const char *name,
		    struct named_event *found);
int pctr_list_aliases(const struct pmu *pmu, name_visitor *visit,
		      void *context);

/* names.c. This one gives a reason with -ENOENT too. */
int pctr_find_name(const struct pmu *pmu, const char *name,
		   struct named_event *found);

/* libpfm.c */
#define LIBPFM_CODES 4

struct vendor_encoding {
	char name[128]; /* the event's, as libpfm spells it, without masks */
	uint64_t code[LIBPFM_CODES];
	int count;
	uint8_t core_type;
};

int pctr_libpfm_encode(const struct pmu *pmu, const char *name,
		       struct vendor_encoding *encoding);
int pctr_find_vendor(const struct pmu *pmu, const char *name,
		     struct pctr_event *event);
int pctr_list_vendor(const struct pmu *pmu, name_visitor *visit, void *context);

/* registers.c. A selector, or on NetBurst perf's raw config. */
int pctr_decode_raw(const struct pmu *pmu, uint64_t raw,
		    struct pctr_event *event);
uint64_t pctr_encode_raw(const struct pmu *pmu, const struct pctr_event *event);
int pctr_check_family(const struct pmu *pmu, const struct pctr_event *event);

/* netburst.c */
#define NETBURST_EVENTS 47
/* This one follows perf's list, and libpfm lacks it too. */
#define NETBURST_SIMD_MOVES 46
#define NETBURST_REPLAYS 9

int pctr_netburst_from_vendor(const struct vendor_encoding *encoding,
			      struct pctr_event *event);
int pctr_netburst_from_perf(uint64_t config, struct pctr_event *event);
uint64_t pctr_netburst_to_perf(const struct pctr_event *event);
/* As written for the first hyper-thread, enabled. */
int pctr_netburst_registers(const struct pctr_event *event, uint32_t *escr,
			    uint32_t *cccr);

/* ancestors.c: names from OpenBSD's pctr, L4 and libpmc, without qualifiers. */
int pctr_find_ancestor(const struct pmu *pmu, const char *name,
		       struct pctr_event *event);
int pctr_list_ancestors(const struct pmu *pmu, name_visitor *visit,
			void *context);

/* libpmc.c: whether @spec begins with p5-, p6-, p4-, k7- or k8-, and its event. */
bool pctr_is_libpmc(const char *spec);
int pctr_parse_libpmc(const struct pmu *pmu, const char *spec,
		      struct pctr_event *event);

#endif
