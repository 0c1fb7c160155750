// SPDX-License-Identifier: GPL-2.0
/* The scheduler's tracepoints are not exported, so they are found by name. */
#include "scope/follow.h"

static void find_tracepoint(struct tracepoint *tracepoint, void *argument)
{
	struct pctr_probe *probe = argument;

	if (!strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

/* This takes the hotplug lock. */
int pctr_probe_register(struct pctr_probe *probe)
{
	int err = -EOPNOTSUPP;

	for_each_kernel_tracepoint(find_tracepoint, probe);
	if (probe->tracepoint)
		err = tracepoint_probe_register(probe->tracepoint,
						probe->function, NULL);
	if (err)
		probe->tracepoint = NULL;
	return err;
}

/* The probe may still run, until tracepoint_synchronize_unregister(). */
void pctr_probe_unregister(struct pctr_probe *probe)
{
	if (probe->tracepoint)
		tracepoint_probe_unregister(probe->tracepoint, probe->function,
					    NULL);
	probe->tracepoint = NULL;
}
