/* SPDX-License-Identifier: MIT */
/*
 * How the files that know event names fit together. Each calls only those that
 * are declared above it here.
 */
#ifndef LIBPCTR_EVENTS_H
#define LIBPCTR_EVENTS_H

#include <stdbool.h>

#include "encoding.h"
#include "error.h"
#include "libpctr.h"

#define NAME_BYTES 128
#define PCTR_MODIFIERS (PCTR_MODES | PCTR_GUEST | PCTR_HOST)

/* What CPUID's leaf 1 says. */
struct signature {
	unsigned int family, model, stepping;
};

/* Linux's events for one processor; see tables.c. */
struct table {
	char name[20];
	bool has_vendor_names; /* or else only perf's generic ones */
	const char *lines, *end;
};

/* A processor, or one core type of a hybrid. */
struct pmu {
	const char *name;
	enum pctr_core core;
	const char *libpfm; /* its name there, or "" */
	const struct table *table; /* or NULL */
	struct signature signature; /* of a hybrid */
	/* How many of pctr_core_types[] a hybrid has; 0 for any other CPU. */
	uint8_t core_types;
	/* Whose lines of a hybrid's table apply; 0 for a hybrid as a whole. */
	uint8_t core_type;
	bool is_host;
};

static const struct {
	char name[sizeof("cpu_lowpower")]; /* perf's */
	uint8_t id;
} pctr_core_types[] = {
	{ "cpu_core", PCTR_P_CORE },
	{ "cpu_atom", PCTR_E_CORE },
	{ "cpu_lowpower", PCTR_LOW_POWER_CORE },
};

/* The core type whose name is @text's first word, or 0. */
static inline uint8_t pctr_core_type_named(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(pctr_core_types); i++) {
		size_t length = strlen(pctr_core_types[i].name);

		if (!strncasecmp(text, pctr_core_types[i].name, length) &&
		    text[length] && strchr("/\t", text[length]))
			return pctr_core_types[i].id;
	}
	return 0;
}

static inline const char *pctr_core_type_name(uint8_t core_type)
{
	for (size_t i = 0; i < ARRAY_SIZE(pctr_core_types); i++)
		if (core_type == pctr_core_types[i].id)
			return pctr_core_types[i].name;
	return "cpu";
}

static inline bool pctr_has_core_type(const struct pmu *pmu, uint8_t core_type)
{
	for (unsigned int i = 0; i < pmu->core_types && !pmu->core_type; i++)
		if (core_type == pctr_core_types[i].id)
			return true;
	return core_type == pmu->core_type;
}

static inline bool pctr_has_vendor_table(const struct pmu *pmu)
{
	return pmu->table && pmu->table->has_vendor_names;
}

struct pctr_events {
	unsigned int count;
	/* A name became an entry for each of several core types. */
	bool has_twins;
	struct named_event {
		/* No mode is set unless the spec gave one. */
		struct pctr_event event;
		struct pctr_source source;
		char name[NAME_BYTES];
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

/* tables.c */
struct row {
	char name[NAME_BYTES];
	struct pctr_event event;
	uint8_t core_type;
};

const struct table *pctr_table_at(unsigned int index);
const struct table *pctr_table_named(const char *name);
/* These two go between one of Intel's models and its table. */
const struct table *pctr_table_of(struct signature cpu);
struct signature pctr_signature_of(const struct table *table);
/* For any core type. @table may be NULL. */
bool pctr_table_has(const struct table *table, const char *name);
bool pctr_tables_have_word(const char *word);
int pctr_find_in_table(const struct pmu *pmu, const char *name,
		       struct pctr_event *event);
/* Visits the rows that @pmu can count. */
int pctr_walk_table(const struct pmu *pmu,
		    int (*visit)(const struct row *row, void *context),
		    void *context);

/* pmu.c. NULL names this machine's. */
const struct pmu *pctr_this_pmu(void);
int pctr_find_pmu(const char *name, struct pmu *pmu);
struct pmu pctr_pmu_of_type(const struct pmu *hybrid, uint8_t core_type);

/* aliases.c */
int pctr_list_aliases(const struct pmu *pmu, name_visitor *visit,
		      void *context);
/* Whether it is one of perf's generic names; if so, the tables have it as @usual. */
bool pctr_generic_name(const char *name, char *usual);

/* netburst.c */
int pctr_netburst_from_perf(uint64_t config, struct pctr_event *event);
/* From libpfm's ESCR << 32 | CCCR for @spec, whose event it calls @name. */
int pctr_netburst_from_vendor(uint64_t registers, const char *name,
			      const char *spec, struct pctr_event *event);

/* registers.c. A selector, or on NetBurst perf's raw config. */
int pctr_decode_raw(const struct pmu *pmu, uint64_t raw,
		    struct pctr_event *event);
int pctr_check_limits(const struct pmu *pmu, const struct pctr_event *event);

/* libpfm.c */
int pctr_find_vendor(const struct pmu *pmu, const char *name,
		     struct pctr_event *event);
int pctr_list_vendor(const struct pmu *pmu, name_visitor *visit, void *context);

/* ancestors.c: names from OpenBSD's pctr, L4 and libpmc, without qualifiers. */
int pctr_find_ancestor(const struct pmu *pmu, const char *name,
		       struct pctr_event *event);
int pctr_list_ancestors(const struct pmu *pmu, name_visitor *visit,
			void *context);
/* Whether @spec begins with p5-, p6-, p4-, k7- or k8-. */
bool pctr_is_libpmc(const char *spec);

/* names.c: every source above. A hybrid as a whole may have to ask each type. */
#define NEEDS_CORE_TYPE (-EXDEV)
int pctr_find_name(const struct pmu *pmu, const char *name,
		   struct named_event *found);
int pctr_list_names(const struct pmu *pmu, name_visitor *visit, void *context);
/* Whether it is a portable name or one of perf's generic ones. */
bool pctr_is_generic(const char *name);

/* suggest.c. Gives the error and the reason for a name that was not found. */
int pctr_refuse_name(const struct pmu *pmu, const char *name);

/* libpmc.c */
int pctr_parse_libpmc(const struct pmu *pmu, const char *spec,
		      struct pctr_event *event);

/* terms.c. Applies the KEY=VALUE terms between an event's slashes. */
int pctr_parse_terms(const struct pmu *pmu, struct named_event *to, char *terms,
		     bool needs_event);
bool pctr_is_flag_term(const char *word);

/* spec.c. Refuses an entry that no set can count. */
int pctr_check_for_set(const struct named_event *entry);

#endif
