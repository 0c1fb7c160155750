// SPDX-License-Identifier: MIT
/* Lists of groups, metrics and formulas, as -M takes them. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/events.h"
#include "metrics.h"

static const struct {
	char names[3][12]; /* its own comes first */
	char description[72];
} groups[] = {
	{ { "topdown", "topdown1", "TopdownL1" },
	  "Metrics: what becomes of the pipeline's slots" },
	{ { "topdown2", "TopdownL2" },
	  "Metrics: the same, with each share in two parts" },
	{ { "branch", "branches" },
	  "Metrics: how often branches come, and are mispredicted" },
	{ { "cache", "caches" },
	  "Metrics: misses in the first and last caches" },
	{ { "tlb", "tlbs" }, "Metrics: misses in the TLBs" },
	{ { "flops" }, "Metrics: floating-point operations, and their rate" },
};

static const char *group_called(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		for (size_t j = 0; j < ARRAY_SIZE(groups->names); j++)
			if (*name && !strcasecmp(name, groups[i].names[j]))
				return groups[i].names[0];
	return NULL;
}

void pctr_metric_name(const struct metric *metric, char *name, size_t size)
{
	const struct metric_scope *scope = &metric->scope;

	snprintf(name, size, "%s%s%s%s%s", scope->core_type,
		 *scope->core_type ? "/" : "", metric->definition.name,
		 *scope->modifiers ? ":" : "", scope->modifiers);
}

static bool has_metric(const struct metrics *metrics, const char *name,
		       const struct metric_scope *scope)
{
	for (unsigned int i = 0; i < metrics->count; i++) {
		const struct metric *metric = &metrics->metric[i];

		if (!strcmp(metric->definition.name, name) &&
		    !strcmp(metric->scope.core_type, scope->core_type) &&
		    !strcmp(metric->scope.modifiers, scope->modifiers))
			return true;
	}
	return false;
}

/* A trial comes first, so that a metric which is refused leaves no events behind. */
static int add_metric(struct metrics *metrics, struct pctr_events **events,
		      const struct definition *definition,
		      const struct metric_scope *scope)
{
	struct metric metric = { *definition, *scope }, *grown;
	struct pctr_events *trial = NULL;
	int err = pctr_formula_compile(&metric.formula, definition->formula,
				       scope, &trial);

	pctr_events_free(trial);
	if (!err && !metric.formula.events)
		return fail(-EINVAL, "the formula of %s has no event",
			    definition->name);
	if (!err && metrics->count == MAX_METRICS)
		return fail(-E2BIG, "there can be at most %d metrics",
			    MAX_METRICS);
	err = err   ?:
		      pctr_formula_compile(&metric.formula, definition->formula,
					   scope, events);
	if (err)
		return err;
	grown = reallocarray(metrics->metric, metrics->count + 1,
			     sizeof(metric));
	if (!grown)
		return fail(-ENOMEM, "out of memory");
	metrics->metric = grown;
	grown[metrics->count++] = metric;
	return 0;
}

/* Returns how many metrics of that group or name @scope has, or an error. */
static int add_defined(struct metrics *metrics, struct pctr_events **events,
		       const char *name, const struct metric_scope *scope)
{
	const char *group = group_called(name), *place = NULL;
	struct definition definition;
	int found = 0;

	while (pctr_next_definition(&place, scope, &definition)) {
		int err = 0;

		/* topdown2 includes topdown. */
		if (!*definition.group ||
		    (group ? strncmp(group, definition.group,
				     strlen(definition.group)) :
			     strcasecmp(name, definition.name)) != 0)
			continue;
		if (!has_metric(metrics, definition.name, scope))
			err = add_metric(metrics, events, &definition, scope);
		if (err && err != -ENOENT && err != -EOPNOTSUPP)
			return err;
		found += !err;
	}
	return found;
}

/* A ratio across core types would mean nothing, so each has metrics of its own. */
static int add_named(struct metrics *metrics, struct pctr_events **events,
		     char *name, const char *pmu_name)
{
	struct metric_scope scope = { pmu_name, pctr_event_table(pmu_name),
				      "" };
	char *colon = strchr(name, ':');
	unsigned int type = 0;
	struct pmu pmu;
	int found = 0, result = pctr_find_pmu(pmu_name, &pmu);

	if (result)
		return result;
	if (colon) {
		*colon++ = '\0';
		if (!*colon || strlen(colon) >= sizeof(scope.modifiers) ||
		    colon[strspn(colon, "ukGH")])
			return fail(
				-EINVAL,
				"a metric's modifiers are u, k, G and H, not \"%.20s\"",
				colon);
		snprintf(scope.modifiers, sizeof(scope.modifiers), "%s", colon);
	}
	do {
		scope.core_type = pmu.core_types ? pctr_core_types[type].name :
						   "";
		result = add_defined(metrics, events, name, &scope);
		found += result;
	} while (result >= 0 && ++type < pmu.core_types);
	if (result < 0 || found)
		return result < 0 ? result : 0;
	if (group_called(name))
		return fail(-EOPNOTSUPP,
			    "pctr has no %s metrics for this CPU (%s)",
			    group_called(name), pmu.name);
	return fail(
		-ENOENT,
		"this CPU has no metric or group \"%.60s\"; \"pctr list metric\" has the groups",
		name);
}

/* It stops at the first metric, since "pctr list" has to be quick. */
static bool has_group(const char *group, const struct metric_scope *scope)
{
	struct definition definition;
	struct formula formula;
	int err = -ENOENT;

	for (const char *place = NULL;
	     err && pctr_next_definition(&place, scope, &definition);) {
		struct pctr_events *events = NULL;

		if (!strcmp(definition.group, group))
			err = pctr_formula_compile(&formula, definition.formula,
						   scope, &events);
		pctr_events_free(events);
	}
	return !err;
}

int pctr_list_metric_groups(const char *pmu_name, name_visitor *visit,
			    void *context)
{
	struct metric_scope scope = { pmu_name, pctr_event_table(pmu_name) };
	struct pmu pmu;
	int result = pctr_find_pmu(pmu_name, &pmu);

	/* A hybrid's first core type has every group that the others do. */
	scope.core_type = !result && pmu.core_types ? pctr_core_types[0].name :
						      "";
	for (size_t i = 0; i < ARRAY_SIZE(groups) && !result; i++)
		if (has_group(groups[i].names[0], &scope))
			result = visit(
				&(struct pctr_event_info){
					groups[i].names[0], "metrics",
					groups[i].description },
				context);
	return result;
}

static int add_formula(struct metrics *metrics, struct pctr_events **events,
		       char *text, const char *pmu)
{
	const char *name = pctr_trim(strsep(&text, "="));
	struct metric_scope scope = { pmu, pctr_event_table(pmu), "" };
	struct definition definition = { 0 };

	if (!isalpha((unsigned char)*name) || !pctr_is_word(name, "_-") ||
	    strlen(name) >= sizeof(definition.name))
		return fail(
			-EINVAL,
			"a metric's name is up to %zu letters, digits, \"_\" and \"-\", not \"%.60s\"",
			sizeof(definition.name) - 1, name);
	if (strlen(text) >= sizeof(definition.formula))
		return fail(-E2BIG, "a formula has at most %zu bytes",
			    sizeof(definition.formula) - 1);
	if (has_metric(metrics, name, &scope))
		return fail(-EINVAL, "there are two metrics called %s", name);
	snprintf(definition.name, sizeof(definition.name), "%s", name);
	snprintf(definition.formula, sizeof(definition.formula), "%s",
		 pctr_trim(text));
	return add_metric(metrics, events, &definition, &scope);
}

/* Cuts at the first comma that is outside brackets. */
static char *next_metric(char **rest)
{
	char *item = *rest, *at;
	int depth = 0;

	for (at = item; *at && (*at != ',' || depth > 0); at++)
		depth +=
			(*at == '(' || *at == '{') - (*at == ')' || *at == '}');
	*rest = *at ? at + 1 : NULL;
	*at = '\0';
	return pctr_trim(item);
}

int pctr_metrics_parse(struct metrics *metrics, struct pctr_events **events,
		       const char *spec, const char *pmu)
{
	char text[PCTR_MAX_SPEC + 1], *rest = text;
	int err = 0;

	if (snprintf(text, sizeof(text), "%s", spec) > PCTR_MAX_SPEC)
		return fail(-E2BIG, "a list of metrics has at most %d bytes",
			    PCTR_MAX_SPEC);
	while (rest && !err) {
		char *item = next_metric(&rest);

		err = (strchr(item, '=') ? add_formula : add_named)(
			metrics, events, item, pmu);
	}
	return err;
}

void pctr_metrics_free(struct metrics *metrics)
{
	free(metrics->metric);
	*metrics = (struct metrics){ 0 };
}
