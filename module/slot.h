/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counters that sysfs shows, on one CPU or on all. Each call takes
 * pctr_lock, and returns a length, 0 or a negative errno.
 */
#ifndef PCTR_SLOT_H
#define PCTR_SLOT_H

#include "settings.h"

struct pctr_cpu;

#define PCTR_ALL_CPUS (-1)

struct pctr_slot {
	int cpu;
	unsigned int index;
};

int pctr_slot_edit(struct pctr_slot slot, const struct pctr_edit *edit,
		   struct pctr_why *why);
int pctr_slot_show(struct pctr_slot slot, enum pctr_field field, char *page);
int pctr_slot_show_state(struct pctr_slot slot, char *page);
int pctr_slot_get_value(struct pctr_slot slot, u64 *value,
			struct pctr_why *why);
int pctr_slot_set_value(struct pctr_slot slot, u64 value, struct pctr_why *why);

/* These need pctr_lock. */
void pctr_slots_inherit(struct pctr_cpu *cpu);
void pctr_slots_clear(const struct cpumask *cpus, unsigned long slots);

#endif
