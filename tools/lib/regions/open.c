// SPDX-License-Identifier: MIT
/* The set that a thread's regions count with. */
#include "ledger.h"
#include "metrics/metrics.h"

int pctr_regions_open(struct pctr_set **set, const char *spec,
		      const char *groups)
{
	struct pctr_target target = { .size = sizeof(target) };
	struct pctr_events *events = NULL;
	struct metrics metrics = { 0 };
	int err = 0;

	*set = NULL;
	if (*spec || !*groups)
		err = pctr_events_parse(
			&events, *spec ? spec : "instructions,cycles", NULL);
	if (*groups && !err)
		err = pctr_metrics_parse(&metrics, &events, groups, NULL);
	/* A metric for each second does without its time; the group's others remain. */
	for (unsigned int i = 0; i < pctr_events_count(events); i++)
		if (!*groups ||
		    pctr_events_source(events, i)->kind != PCTR_KIND_DURATION)
			target.only |= 1ULL << i;
	err = err ?: pctr_open_on(set, events, &target);
	err = err ?: pctr_start(*set);
	pctr_metrics_free(&metrics);
	pctr_events_free(events);
	return err;
}
