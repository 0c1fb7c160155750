// SPDX-License-Identifier: MIT
/* What "explain" says of metrics. */
#include "explain-metrics.h"

#include "metrics/metrics.h"

/* Adds each $NAME of @formula to @terms, and those that they use in turn. */
static void add_terms(json_t *terms, const char *formula,
		      const struct metric_scope *scope)
{
	struct definition term;
	char name[sizeof(term.name)];

	for (const char *at = formula; (at = strchr(at, '$')); at++) {
		if (sscanf(at, "$%47[a-z0-9.-]", name) != 1 ||
		    json_object_get(terms, name) ||
		    !pctr_find_definition(name, scope, &term))
			continue;
		json_object_set_new(terms, name, json_string(term.formula));
		add_terms(terms, term.formula, scope);
	}
}

static json_t *describe(const struct metric *metric,
			const struct pctr_events *events)
{
	json_t *terms = json_object(), *names = json_array();
	char name[METRIC_NAME_BYTES];

	pctr_metric_name(metric, name, sizeof(name));
	add_terms(terms, metric->definition.formula, &metric->scope);
	for (unsigned int i = 0; i < pctr_events_count(events); i++)
		if (metric->formula.events >> i & 1)
			json_array_append_new(
				names,
				json_string(pctr_events_name(events, i)));
	return json_pack("{ss ss ss so so}", "metric", name, "unit",
			 metric->definition.unit, "formula",
			 metric->definition.formula, "terms", terms, "events",
			 names);
}

static const char *text_at(const json_t *json, const char *key)
{
	return json_string_value(json_object_get(json, key));
}

static void print_description(json_t *json, const char *pmu)
{
	const char *unit = text_at(json, "unit"), *name;
	json_t *value;
	size_t index;

	printf("%s%s%s%s, on %s\n", text_at(json, "metric"), *unit ? " (" : "",
	       unit, *unit ? ")" : "", pmu ?: pctr_host_pmu());
	printf("  %-9s %s\n", "formula", text_at(json, "formula"));
	json_object_foreach(json_object_get(json, "terms"), name, value)
		printf("  %-9s $%s = %s\n", "where", name,
		       json_string_value(value));
	json_array_foreach(json_object_get(json, "events"), index, value)
		printf("  %-9s %s\n", "event", json_string_value(value));
	json_decref(json);
}

int explain_metrics(const char *spec, const char *pmu, json_t *all)
{
	struct pctr_events *events = NULL;
	struct metrics metrics = { 0 };
	int err = pctr_metrics_parse(&metrics, &events, spec, pmu);

	for (unsigned int i = 0; i < metrics.count && !err; i++) {
		json_t *json = describe(&metrics.metric[i], events);

		if (all)
			json_array_append_new(all, json);
		else
			print_description(json, pmu);
	}
	pctr_metrics_free(&metrics);
	pctr_events_free(events);
	return err;
}
