/* SPDX-License-Identifier: GPL-2.0 */
/* A slot is a counter as sysfs shows it: a name, settings and a total. */
#ifndef PCTR_SLOT_H
#define PCTR_SLOT_H

#include "core/settings.h"
#include "scope/account.h"
#include "scope/scope.h"

#define PCTR_ALL_CPUS (-1)

/* One slot on one CPU. pctr_lock guards it. */
struct pctr_slot {
	struct pctr_settings now;
	struct pctr_group *group; /* while it is on */
	u64 offset; /* from a write to "value" */
	pid_t owner; /* whose set has borrowed the name for its group, or 0 */
	u32 selector; /* the settings as OpenBSD's */
	u16 cpu;
	u8 index;
	/* Staged for pctr_slots_commit(). */
	bool restart;
	struct pctr_settings next;
	struct pctr_group *next_group;
	struct list_head staged;
};

struct pctr_cpu {
	bool online;
	/* The samples of this CPU's slots. */
	struct pctr_ring __rcu *ring;
	bool ring_is_new; /* allocated by the commit under way */
	unsigned long slots_on;
	struct pctr_slot slot[PCTR_COUNTERS];
};

extern struct pctr_cpu __percpu *pctr_cpus;

static inline struct pctr_cpu *pctr_cpu(unsigned int cpu)
{
	return per_cpu_ptr(pctr_cpus, cpu);
}

static inline struct pctr_ring *pctr_cpu_ring(unsigned int cpu)
{
	return rcu_dereference_protected(pctr_cpu(cpu)->ring,
					 lockdep_is_held(&pctr_lock));
}

/* A directory in sysfs: a slot on one CPU, or on PCTR_ALL_CPUS. */
struct pctr_address {
	int cpu;
	unsigned int index;
};

static inline const struct cpumask *
pctr_address_cpus(struct pctr_address address)
{
	return address.cpu == PCTR_ALL_CPUS ? &pctr_known_cpus :
					      cpumask_of(address.cpu);
}

/* The slot of @address that follows @slot, or for NULL the first. */
static inline struct pctr_slot *pctr_next_slot(struct pctr_address address,
					       const struct pctr_slot *slot)
{
	unsigned int cpu =
		cpumask_next(slot ? slot->cpu : -1, pctr_address_cpus(address));

	return cpu < nr_cpu_ids ? &pctr_cpu(cpu)->slot[address.index] : NULL;
}

#define for_each_slot_at(slot, address) \
	for ((slot) = NULL; ((slot) = pctr_next_slot(address, slot));)

/* slot.c. Each takes pctr_lock. */
int pctr_slot_edit(struct pctr_address address, const struct pctr_edit *edit,
		   struct pctr_why *why);
bool pctr_slot_settings(struct pctr_address address, enum pctr_field field,
			struct pctr_settings *settings);
const char *pctr_slot_state(struct pctr_address address, pid_t *owner);
int pctr_slot_get_value(struct pctr_address address, u64 *value,
			struct pctr_why *why);
int pctr_slot_get_share(const struct pctr_account *account, unsigned int index,
			u64 *value, struct pctr_why *why);
int pctr_slot_set_value(struct pctr_address address, u64 value,
			struct pctr_why *why);
int pctr_slots_snapshot(struct pctr_state *states, u32 *count);
/* These need it. */
struct pctr_settings pctr_slot_now(const struct pctr_slot *slot);
void pctr_slots_read_sums(struct pctr_shares *sums);
int pctr_slot_check_sum(struct pctr_address address, struct pctr_why *why);
int pctr_slot_value(const struct pctr_slot *slot, u64 *value,
		    struct pctr_why *why);

/* commit.c, under pctr_lock. */
int pctr_slot_stage(struct pctr_slot *slot, struct pctr_settings next,
		    bool restart, bool summed, struct pctr_why *why);
int pctr_slots_commit(struct pctr_why *why);
void pctr_slots_abort(void);
void pctr_slot_remember(unsigned int index, struct pctr_settings settings);
void pctr_slots_inherit(unsigned int cpu);
u64 pctr_slots_taken(unsigned int cpu, bool replacing);
void pctr_slot_lend(struct pctr_group *group);
void pctr_slot_take_back(struct pctr_group *group);
void pctr_slots_clear(void);
int pctr_slots_init(void);
void pctr_slots_exit(void);

/* apply.c */
int pctr_apply(const struct pctr_states *list, struct pctr_state *states,
	       struct pctr_why *why);

/* log.c: the rings of the slots. This is woken when any has something to read. */
extern struct wait_queue_head pctr_samples_wait;

int pctr_cpu_need_ring(unsigned int cpu, struct pctr_why *why);
void pctr_cpu_settle_ring(unsigned int cpu, bool keep);
int pctr_clear_samples(struct pctr_why *why);

/* hotplug.c */
int pctr_cpus_suspend(struct device *unused);
int pctr_cpus_resume(struct device *unused);
int pctr_hotplug_init(void);
void pctr_hotplug_exit(void);

#endif
