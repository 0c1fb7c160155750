// SPDX-License-Identifier: GPL-2.0
/*
 * KVM tells perf when a guest runs, so that it can leave the guest out. The
 * direct driver hears of it from a tracepoint of KVM's, which may be a module
 * that comes and goes. Guest time would not do: it is only sampled at ticks.
 */
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "driver/direct/direct.h"

/* Interrupts are off, and stay so until the guest runs. */
static void on_entry(void *unused, KVM_ENTRY_ARGS)
{
	if (this_direct()->running)
		pctr_groups_enter_guest();
}

static void attach(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "kvm_entry"))
		WARN_ON(tracepoint_probe_register(tracepoint, on_entry, NULL));
}

static void detach(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "kvm_entry"))
		tracepoint_probe_unregister(tracepoint, on_entry, NULL);
}

/* Registering and unregistering this calls it for the modules that are loaded. */
static int on_module(struct notifier_block *block, unsigned long state,
		     void *data)
{
	const struct module *module = ((struct tp_module *)data)->mod;

	for (unsigned int i = 0; i < module->num_tracepoints; i++) {
		struct tracepoint *tracepoint =
			tracepoint_ptr_deref(&module->tracepoints_ptrs[i]);

		if (state == MODULE_STATE_COMING)
			attach(tracepoint, NULL);
		else
			detach(tracepoint, NULL);
	}
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = on_module };

int pctr_guests_init(void)
{
	int err = register_tracepoint_module_notifier(&notifier);

	if (!err)
		for_each_kernel_tracepoint(attach, NULL);
	return err;
}

/* pctr_follow_exit() then waits for the probe to finish. */
void pctr_guests_exit(void)
{
	for_each_kernel_tracepoint(detach, NULL);
	unregister_tracepoint_module_notifier(&notifier);
}
