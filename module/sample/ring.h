/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ring of records with one producer, the NMI of one CPU, and one consumer.
 * A record that starts near the end runs on into spare room behind it, so
 * none is ever split.
 */
#ifndef PCTR_RING_H
#define PCTR_RING_H

#include <linux/irq_work.h>
#include <linux/pctr.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#define PCTR_RING_DEFAULT_KB 512
#define PCTR_RING_MIN_KB 4
#define PCTR_RING_MAX_KB (256 * 1024)

struct pctr_ring {
	u8 *data;
	u32 size; /* a power of two */
	u32 spare; /* bytes behind those, for the longest record */
	u32 head, tail; /* bytes ever written and consumed */
	u32 wake_fill; /* with this many bytes in it, tell the consumer */
	u64 samples, throttled;
	atomic64_t lost;
	/* Losses that no record tells of yet, and when the last one was. */
	atomic_long_t unreported;
	u64 lost_time;
	/* The consumer's own record of losses that came after all the rest. */
	struct pctr_lost trailer;
	bool overdue; /* a record has waited long enough */
	unsigned int cpu;
	struct wait_queue_head *wait;
	struct irq_work notice;
	struct delayed_work wakeup;
};

struct pctr_ring *pctr_ring_create(unsigned int cpu, unsigned int kb, u32 spare,
				   struct wait_queue_head *wait);
struct pctr_ring *pctr_ring_clone(const struct pctr_ring *ring);
void pctr_ring_destroy(struct pctr_ring *ring);

void pctr_ring_lose(struct pctr_ring *ring, u64 time);
void pctr_ring_report_losses(struct pctr_ring *ring);
void pctr_ring_notify(struct pctr_ring *ring, u32 fill);

const struct pctr_record *pctr_ring_peek(struct pctr_ring *ring);
void pctr_ring_pop(struct pctr_ring *ring);
bool pctr_ring_poll(struct pctr_ring *ring);
bool pctr_ring_is_due(struct pctr_ring *ring);

struct vm_area_struct;

int pctr_ring_map(struct pctr_ring *ring, struct vm_area_struct *vma);
int pctr_ring_advance(struct pctr_ring *ring, struct pctr_ring_window *window);

static __always_inline void *pctr_ring_at(const struct pctr_ring *ring,
					  u32 position)
{
	return ring->data + (position & (ring->size - 1));
}

/* Whether a record of up to @size bytes can be written at the head. */
static __always_inline bool pctr_ring_reserve(struct pctr_ring *ring, u32 size)
{
	/* Pairs with pctr_ring_pop(): the consumer is done with these bytes. */
	u32 fill = ring->head - smp_load_acquire(&ring->tail);

	if (unlikely(fill + size + (u32)sizeof(struct pctr_lost) > ring->size))
		return false;
	if (unlikely(atomic_long_read(&ring->unreported)))
		pctr_ring_report_losses(ring);
	return true;
}

static __always_inline void pctr_ring_commit(struct pctr_ring *ring, u32 size)
{
	u32 head = ring->head + size, fill;

	/*
	 * Fully ordered: the record before the head, for pctr_ring_peek(), and
	 * the head before wake_fill, for pctr_ring_poll().
	 */
	xchg(&ring->head, head);
	fill = head - READ_ONCE(ring->tail);
	if (unlikely(fill >= READ_ONCE(ring->wake_fill)))
		pctr_ring_notify(ring, fill);
}

#endif
