// SPDX-License-Identifier: MIT
#include <math.h>

#include "live-metrics.h"

static void set_shown(struct live_metrics *live, unsigned int metric,
		      char *text)
{
	g_free(live->shown[metric]);
	live->shown[metric] = text;
}

static int reopen(struct live_metrics *live, const struct workload *workload,
		  uint64_t events)
{
	struct pctr_target target = workload_target(workload);

	for (unsigned int i = 0; i < pctr_events_count(live->events); i++)
		if (pctr_events_source(live->events, i)->kind !=
		    PCTR_KIND_DURATION)
			target.only |= events & 1ULL << i;
	pctr_close(live->set);
	live->in_set = target.only;
	return workload_open(workload, &live->set, live->events, &target);
}

void live_metrics_start(struct live_metrics *live,
			const struct workload *workload)
{
	uint64_t events = 0;

	live->counted = 0;
	for (unsigned int left = live->metrics.count; left; left--) {
		uint64_t more = events |
				live->metrics.metric[live->next].formula.events;

		if (!reopen(live, workload, more)) {
			events = more;
			live->counted |= 1ULL << live->next;
		} else if (events) {
			must(reopen(live, workload, events));
			break;
		} else {
			set_shown(live, live->next, g_strdup(pctr_error()));
		}
		live->next = (live->next + 1) % live->metrics.count;
	}
	if (live->set)
		must(pctr_start(live->set));
}

static void take_values(struct live_metrics *live, uint64_t elapsed)
{
	uint64_t totals[PCTR_MAX_EVENTS], *total = totals, zeros = 0;
	int err = pctr_totals(live->set, totals);
	double counts[PCTR_MAX_LIST];

	for (unsigned int i = 0; i < pctr_events_count(live->events) && !err;
	     i++) {
		counts[i] =
			(double)(live->in_set >> i & 1 ? *total++ : elapsed) *
			pctr_events_source(live->events, i)->scale;
		zeros |= counts[i] ? 0 : 1ULL << i;
	}
	for (unsigned int i = 0; i < live->metrics.count; i++) {
		const struct metric *metric = &live->metrics.metric[i];
		double value;

		if (!(live->counted >> i & 1))
			continue;
		value = err ? NAN :
			      pctr_formula_value(&metric->formula, counts);
		set_shown(live, i,
			  isnan(value) ?
				  g_strdup(err ? pctr_error() : "<undefined>") :
				  g_strdup_printf(
					  "%10.2f %s%s", value,
					  metric->definition.unit,
					  zeros & metric->formula.events &&
							  is_virtual() ?
						  "  (an event " FILTERED ")" :
						  ""));
	}
}

void live_metrics_show(struct live_metrics *live,
		       const struct workload *workload, GPtrArray *lines,
		       uint64_t elapsed)
{
	char name[METRIC_NAME_BYTES];

	if (live->set)
		take_values(live, elapsed);
	for (unsigned int i = 0; i < live->metrics.count; i++) {
		pctr_metric_name(&live->metrics.metric[i], name, sizeof(name));
		g_ptr_array_add(
			lines,
			g_strdup_printf(
				"%-36s %s%s", name,
				live->shown[i] ?: "waits for its turn",
				live->shown[i] && !(live->counted >> i & 1) &&
						live->shown[i][0] == ' ' ?
					"  (an earlier frame)" :
					""));
	}
	live_metrics_start(live, workload);
}
