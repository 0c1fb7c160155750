// SPDX-License-Identifier: GPL-2.0
/*
 * Schedules groups in and out, and charges them what their counters moved by.
 * A task switch calls this under the runqueue lock.
 *
 * Counters run on when a group leaves. If none has gone by the time that it
 * comes back, scheduling it in only reads them.
 */
#include <linux/slab.h>

#include "driver/driver.h"

#define RAN_GUEST \
	"a guest ran, which the direct driver cannot leave out; count both with :GH, or use shared"

DEFINE_PER_CPU(struct pctr_context, pctr_contexts);

#define for_each_group(group)                                                 \
	for (int list__ = 0; list__ < 2; list__++)                            \
		hlist_for_each_entry(                                         \
			group, &this_cpu_ptr(&pctr_contexts)->groups[list__], \
			in_context)

struct pctr_group *pctr_group_create(unsigned int cpu, unsigned int room)
{
	struct pctr_group *group =
		kzalloc(struct_size(group, member, room), GFP_KERNEL_ACCOUNT);

	if (group) {
		group->cpu = cpu;
		group->slot = PCTR_NO_SLOT;
	}
	return group;
}

/* The sink's label is the member's index. Returns 0 or -ENOMEM. */
int pctr_group_add(struct pctr_group *group, const struct pctr_checked *what,
		   struct pctr_sink sink)
{
	struct pctr_member *member = &group->member[group->count++];

	member->what = *what;
	member->index = sink.label;
	if (!what->event.period)
		return 0;
	group->stops_counters = true;
	member->sampler = kmalloc(sizeof(*member->sampler), GFP_KERNEL_ACCOUNT);
	if (!member->sampler)
		return -ENOMEM;
	pctr_sampler_init(member->sampler, group->cpu, what, sink);
	return 0;
}

void pctr_group_free(struct pctr_group *group)
{
	if (!group)
		return;
	for_each_member_of(member, group)
		kfree(member->sampler);
	kfree(group);
}

void pctr_group_spoil(struct pctr_group *group, const char *reason)
{
	for_each_member_of(member, group)
		pctr_total_spoil(&member->total, reason);
}

/* The page's sequence is odd while its thread must not use rdpmc. */
static void publish(struct pctr_group *group)
{
	struct pctr_page *page = group->page;
	struct pctr_page_counter *to = page->counter;
	unsigned long inexact = 0;

	for_each_member_of(member, group) {
		to->count = member->total.value;
		to->last = member->start;
		inexact |= (unsigned long)member->total.inexact;
		to++;
	}
	WRITE_ONCE(page->sequence, (page->sequence | 1) + (inexact ? 2 : 1));
}

static __always_inline void fold(struct pctr_group *group)
{
	for_each_member_of(member, group) {
		struct pctr_counter *counter = member->counter;
		u64 now = pctr_counter_read(counter);
		u64 events = (now - member->start) & counter->mask;

		member->start = now;
		WRITE_ONCE(member->total.value, member->total.value + events);
		if (unlikely(counter->inexact || events > counter->mask >> 1))
			pctr_total_spoil(&member->total,
					 counter->inexact ?: PCTR_TAMPERED);
	}
}

/* Brings the totals up to date, and takes the counters on trust. */
void pctr_group_update(struct pctr_group *group)
{
	if (!group->counting)
		return;
	fold(group);
	if (group->page)
		publish(group);
}

static noinline bool bind(struct pctr_group *group)
{
	const char *refusal;

	if (this_cpu_read(pctr_contexts.frozen))
		return false;
	refusal = group->driver->bind(group);
	pctr_group_spoil(group, refusal);
	group->generation = refusal || group->stops_counters ?
				    0 :
				    this_cpu_ptr(&pctr_contexts)->generation;
	if (refusal || !group->page)
		return !refusal;
	for_each_member_of(member, group) {
		group->page->counter[member->index].index =
			member->counter->reg.rdpmc;
		group->page->mask = member->counter->mask;
	}
	return true;
}

static __always_inline void start(struct pctr_group *group)
{
	if (unlikely(group->generation !=
		     this_cpu_ptr(&pctr_contexts)->generation) &&
	    !bind(group))
		return;
	for_each_member_of(member, group)
		member->start = pctr_counter_read(member->counter);
	WRITE_ONCE(group->counting, true);
	if (group->page)
		publish(group);
}

static __always_inline void stop(struct pctr_group *group)
{
	if (!group->counting)
		return;
	fold(group);
	if (group->page)
		group->page->sequence |= 1;
	/* A reader on another CPU who sees this must see the totals. */
	smp_store_release(&group->counting, false);
	if (group->stops_counters)
		group->driver->unbind(group);
}

/* It counts from the next pctr_groups_start(). */
void pctr_group_link(struct pctr_group *group)
{
	hlist_add_head(&group->in_context,
		       &this_cpu_ptr(&pctr_contexts)->groups[group->of_tasks]);
}

void pctr_group_sched_in(struct pctr_group *group)
{
	pctr_group_link(group);
	start(group);
}

void pctr_group_sched_out(struct pctr_group *group)
{
	stop(group);
	hlist_del_init(&group->in_context);
}

/* Takes a group off its counters, though it stays in the context. */
static noinline void unbind(struct pctr_group *group)
{
	stop(group);
	group->generation = 0;
}

/* Starts those that wait. Pinned ones go first, and move any that is in their way. */
void pctr_groups_start(void)
{
	struct pctr_group *group, *other;

	for (int pinned = 1; pinned >= 0; pinned--) {
		for_each_group(group) {
			if (group->counting || !!group->pinned != pinned)
				continue;
			for_each_group(other)
				if (!other->pinned &&
				    (other->parts & group->pinned))
					unbind(other);
			start(group);
		}
	}
}

static __always_inline void verify(struct pctr_group *group,
				   unsigned long *allowed)
{
	for_each_member_of(member, group)
		pctr_counter_verify(member->counter, allowed);
}

/* Sees that its counters still count their events, before it is scheduled out. */
void pctr_group_verify(struct pctr_group *group)
{
	if (group->counting)
		verify(group, &(unsigned long){ 0 });
}

/*
 * Verifies and updates the groups of @owner, or those with a name in @slots, or
 * for neither all of them.
 */
void pctr_groups_read(const void *owner, unsigned long slots)
{
	unsigned long allowed = 0;
	struct pctr_group *group;

	for_each_group(group) {
		if (!group->counting || (owner && group->owner != owner) ||
		    (slots && (group->slot == PCTR_NO_SLOT ||
			       !(slots & BIT(group->slot)))))
			continue;
		verify(group, &allowed);
		fold(group);
		if (group->page)
			publish(group);
	}
}

/* The parts that are counting for somebody. */
u64 pctr_groups_parts(void)
{
	struct pctr_group *group;
	u64 parts = 0;

	for_each_group(group)
		parts |= group->counting ? group->parts : 0;
	return parts;
}

/* Makes each group that is scheduled in from now on look for its counters. */
void pctr_groups_forget_counters(void)
{
	this_cpu_ptr(&pctr_contexts)->generation += nr_cpu_ids;
}

void pctr_groups_freeze(enum pctr_freeze reason)
{
	struct pctr_group *group;

	this_cpu_or(pctr_contexts.frozen, reason);
	for_each_group(group)
		unbind(group);
	pctr_groups_forget_counters();
}

void pctr_groups_thaw(enum pctr_freeze reason)
{
	this_cpu_and(pctr_contexts.frozen, ~reason);
	pctr_groups_start();
}

/* Under direct, whose counters cannot tell a guest's events from the host's. */
void pctr_groups_enter_guest(void)
{
	struct pctr_group *group;

	for_each_group(group) {
		if (!group->counting)
			continue;
		for_each_member_of(member, group)
			if (!(member->what.event.flags & PCTR_GUEST))
				pctr_total_spoil(&member->total, RAN_GUEST);
		if (group->page)
			publish(group);
	}
}

void pctr_groups_unthrottle(void)
{
	struct pctr_group *group;

	for_each_group(group)
		for_each_member_of(member, group)
			if (group->counting && member->sampler &&
			    READ_ONCE(member->sampler->throttled))
				group->driver->unthrottle(member->counter);
}

void pctr_contexts_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(pctr_contexts, cpu) =
			(struct pctr_context){ .generation = cpu + 1,
					       .frozen = PCTR_CPU_IS_DOWN };
}
