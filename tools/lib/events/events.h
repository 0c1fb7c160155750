/* SPDX-License-Identifier: MIT */
/* How the files that know event names fit together. */
#ifndef LIBPCTR_EVENTS_H
#define LIBPCTR_EVENTS_H

#include <stdbool.h>

#include "error.h"
#include "libpctr.h"

#define PCTR_MODES (PCTR_USR | PCTR_OS)
#define PCTR_MODIFIERS (PCTR_MODES | PCTR_GUEST | PCTR_HOST)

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
		struct pctr_source source;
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

/* text.c */
char *pctr_trim(char *text);
/* Whether @text is not empty, and has only letters, digits and @punctuation. */
bool pctr_is_word(const char *text, const char *punctuation);
bool pctr_is_one_of(const char *word, const char *const *words);
#define IS(word, ...) \
	pctr_is_one_of(word, (const char *const[]){ __VA_ARGS__, NULL })
int pctr_parse_number(const char *key, const char *text, uint64_t max,
		      uint64_t *number);
/* rNNN. -ENOENT, with no reason, if @text is something else. */
int pctr_parse_raw(const char *text, uint64_t *raw);
/* Cuts the next KEY[=VALUE] off a list. *@value is NULL if there is none. */
bool pctr_next_term(char **rest, char **key, char **value);
int pctr_set_label(struct named_event *to, const char *label);

/* software.c */
int pctr_find_software(const char *name, struct named_event *found);
int pctr_list_software(name_visitor *visit, void *context);

/* foreign.c. Even after a failure, pctr_free_foreign() is due. */
int pctr_find_tracepoint(const char *name, struct named_event *found);
/* -ENOENT with a reason, if @name may be a tracepoint that is out of reach. */
int pctr_refuse_tracepoint(const char *name);
int pctr_list_tracepoints(name_visitor *visit, void *context);
/* -ENODEV, with no reason, if this machine has no such PMU. */
int pctr_find_foreign(const char *pmu, const char *terms,
		      struct named_event *to);
int pctr_list_foreign(name_visitor *visit, void *context);
void pctr_free_foreign(struct pctr_source *source);

/* spec.c. Refuses an entry that no set can count. */
int pctr_check_for_set(const struct named_event *entry);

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
