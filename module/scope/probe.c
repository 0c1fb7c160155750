// SPDX-License-Identifier: GPL-2.0
/* The scheduler's tracepoints are not exported, so they are found by name. */
#include "scope/follow.h"

static void find_tracepoint(struct tracepoint *tracepoint, void *argument)
{
	struct pctr_probe *probe = argument;

	if (!strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

/* This takes the hotplug lock. It does nothing to a probe that is registered. */
int pctr_probe_register(struct pctr_probe *probe, struct pctr_why *why)
{
	if (probe->tracepoint)
		return 0;
	if (!IS_ENABLED(CONFIG_TRACEPOINTS))
		return pctr_refuse(why, -ENOPKG, PCTR_NO_TRACEPOINTS);
	for_each_kernel_tracepoint(find_tracepoint, probe);
	if (!probe->tracepoint)
		return pctr_refuse(why, -EOPNOTSUPP,
				   "this kernel has no tracepoint %s",
				   probe->name);
	if (!tracepoint_probe_register(probe->tracepoint, probe->function,
				       NULL))
		return 0;
	probe->tracepoint = NULL;
	return pctr_no_memory(why);
}

/* The probe may still run, until tracepoint_synchronize_unregister(). */
void pctr_probe_unregister(struct pctr_probe *probe)
{
	if (IS_ENABLED(CONFIG_TRACEPOINTS) && probe->tracepoint)
		tracepoint_probe_unregister(probe->tracepoint, probe->function,
					    NULL);
	probe->tracepoint = NULL;
}
