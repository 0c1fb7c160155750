/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counters that sysfs shows, on one CPU or on all. Each call takes
 * pctr_lock, and returns a length, 0 or a negative errno.
 */
#ifndef PCTR_SLOT_H
#define PCTR_SLOT_H

#include "cpu.h"

#define PCTR_ALL_CPUS (-1)

struct pctr_slot {
	int cpu;
	unsigned int index;
};

static inline const struct cpumask *pctr_slot_cpus(struct pctr_slot slot)
{
	return slot.cpu == PCTR_ALL_CPUS ? &pctr_known_cpus :
					   cpumask_of(slot.cpu);
}

#define for_each_counter_of(counter, slot) \
	for_each_counter(counter, pctr_slot_cpus(slot), BIT((slot).index))

int pctr_slot_edit(struct pctr_slot slot, const struct pctr_edit *edit,
		   struct pctr_why *why);
int pctr_slot_show(struct pctr_slot slot, enum pctr_field field, char *page);
int pctr_slot_show_state(struct pctr_slot slot, char *page);
int pctr_slot_get_value(struct pctr_slot slot, u64 *value,
			struct pctr_why *why);
int pctr_slot_set_value(struct pctr_slot slot, u64 value, struct pctr_why *why);

int pctr_slots_snapshot(struct pctr_state *states, u32 *count);

/* These need pctr_lock. */
int pctr_slot_check(struct pctr_slot slot, const struct pctr_counter *counter,
		    const struct pctr_settings *settings, struct pctr_why *why);
void pctr_slot_remember(unsigned int slot, struct pctr_settings settings);
void pctr_slots_inherit(struct pctr_cpu *cpu);
void pctr_slots_clear(const struct cpumask *cpus, unsigned long slots);

#endif
