// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "sample/ring.h"
#include "sample/space.h"

/* A waiting consumer is woken this long after a sample, or at half full. */
#define WAKE_DELAY_MS 100
#define WAKE_NEVER U32_MAX

static_assert(PCTR_MAX_RECORD + sizeof(struct pctr_origin) <= PCTR_RING_SPARE);

static void wake_consumer(struct work_struct *work)
{
	struct pctr_ring *ring =
		container_of(work, struct pctr_ring, wakeup.work);

	WRITE_ONCE(ring->overdue, true);
	wake_up_interruptible(ring->wait);
}

/* Not a hard irq_work, so on PREEMPT_RT it runs where it may wake a task. */
static void notice_fill(struct irq_work *work)
{
	struct pctr_ring *ring = container_of(work, struct pctr_ring, notice);

	if (READ_ONCE(ring->head) - READ_ONCE(ring->tail) >= ring->size / 2)
		wake_up_interruptible(ring->wait);
	else
		schedule_delayed_work(&ring->wakeup,
				      msecs_to_jiffies(WAKE_DELAY_MS));
}

struct pctr_ring *pctr_ring_create(unsigned int cpu, unsigned int kb, u32 spare,
				   struct wait_queue_head *wait)
{
	struct pctr_ring *ring;

	/* Rings that do not fit must be refused, not wake the OOM killer. */
	if (kb / (PAGE_SIZE / 1024) > si_mem_available() / 2)
		return NULL;
	ring = kzalloc_node(sizeof(*ring), GFP_KERNEL_ACCOUNT,
			    cpu_to_node(cpu));
	if (!ring)
		return NULL;
	ring->size = kb * 1024;
	ring->spare = spare;
	ring->data =
		__vmalloc(ring->size + spare, GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	if (!ring->data) {
		kfree(ring);
		return NULL;
	}
	ring->cpu = cpu;
	ring->wait = wait;
	/* A consumer may be waiting already. */
	ring->wake_fill = 1;
	init_irq_work(&ring->notice, notice_fill);
	INIT_DELAYED_WORK(&ring->wakeup, wake_consumer);
	return ring;
}

/* Copies what is in @ring now. The caller keeps its consumer out. */
struct pctr_ring *pctr_ring_clone(const struct pctr_ring *ring)
{
	struct pctr_ring *clone = pctr_ring_create(ring->cpu, ring->size / 1024,
						   ring->spare, NULL);

	if (!clone)
		return NULL;
	/* Pairs with pctr_ring_commit(). */
	clone->head = smp_load_acquire(&ring->head);
	clone->tail = ring->tail;
	clone->trailer = ring->trailer;
	clone->lost_time = READ_ONCE(ring->lost_time);
	atomic_long_set(&clone->unreported,
			atomic_long_read(&ring->unreported));
	memcpy(clone->data, ring->data, ring->size + ring->spare);
	return clone;
}

/* No counter may still reach @ring, which may be NULL. */
void pctr_ring_destroy(struct pctr_ring *ring)
{
	if (!ring)
		return;
	irq_work_sync(&ring->notice);
	cancel_delayed_work_sync(&ring->wakeup);
	vfree(ring->data);
	kfree(ring);
}

/* Counts a sample that was not stored. Any context on the ring's CPU. */
void pctr_ring_lose(struct pctr_ring *ring, u64 time)
{
	WRITE_ONCE(ring->lost_time, time);
	atomic64_inc(&ring->lost);
	atomic_long_inc(&ring->unreported);
}

/* Producer and consumer both call this, and each loss goes to one of them. */
static bool take_losses(struct pctr_ring *ring, struct pctr_lost *lost)
{
	*lost = (struct pctr_lost){
		.header.type = PCTR_RECORD_LOST,
		.header.size = sizeof(*lost),
		.header.cpu = ring->cpu,
		.header.time = READ_ONCE(ring->lost_time),
		.count = atomic_long_xchg(&ring->unreported, 0),
	};
	return lost->count;
}

void pctr_ring_report_losses(struct pctr_ring *ring)
{
	if (take_losses(ring, pctr_ring_at(ring, ring->head)))
		pctr_ring_commit(ring, sizeof(struct pctr_lost));
}

void pctr_ring_notify(struct pctr_ring *ring, u32 fill)
{
	WRITE_ONCE(ring->wake_fill,
		   fill < ring->size / 2 ? ring->size / 2 : WAKE_NEVER);
	irq_work_queue(&ring->notice);
}

/* The oldest record, which stays valid until it is popped, or NULL. */
const struct pctr_record *pctr_ring_peek(struct pctr_ring *ring)
{
	if (ring->trailer.count)
		return &ring->trailer.header;
	/* Pairs with pctr_ring_commit(). */
	if (smp_load_acquire(&ring->head) != ring->tail)
		return pctr_ring_at(ring, ring->tail);
	if (atomic_long_read(&ring->unreported) &&
	    take_losses(ring, &ring->trailer))
		return &ring->trailer.header;
	return NULL;
}

void pctr_ring_pop(struct pctr_ring *ring)
{
	const struct pctr_record *record = pctr_ring_at(ring, ring->tail);

	if (ring->trailer.count) {
		ring->trailer.count = 0;
		return;
	}
	/* Pairs with pctr_ring_reserve(). */
	smp_store_release(&ring->tail, ring->tail + record->size);
}

/* Whether there is a record. If not, the next one wakes the ring's queue. */
bool pctr_ring_poll(struct pctr_ring *ring)
{
	if (pctr_ring_peek(ring))
		return true;
	/* Pairs with pctr_ring_commit(): one side sees the other's store. */
	smp_store_mb(ring->wake_fill, 1);
	return pctr_ring_peek(ring);
}

/*
 * The same, for a consumer of many rings, who would never sleep if a single
 * record were reason enough: whether it is half full, or a record has waited.
 */
bool pctr_ring_is_due(struct pctr_ring *ring)
{
	if (!pctr_ring_poll(ring))
		return false;
	/* Pairs with pctr_ring_commit(), as above. */
	smp_store_mb(ring->wake_fill, ring->size / 2);
	if (READ_ONCE(ring->overdue) ||
	    READ_ONCE(ring->head) - ring->tail >= ring->size / 2)
		return true;
	schedule_delayed_work(&ring->wakeup, msecs_to_jiffies(WAKE_DELAY_MS));
	return false;
}

/* The mapping is read-only, so nothing in a ring comes from user space. */
int pctr_ring_map(struct pctr_ring *ring, struct vm_area_struct *vma)
{
	unsigned long size = vma->vm_end - vma->vm_start;
	int err = size == ring->size + ring->spare ? 0 : -EINVAL;

	for (unsigned long at = 0; !err && at < size; at += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + at,
				     vmalloc_to_page(ring->data + at));
	return err;
}

/* Pops and peeks for a consumer that reads the records through a mapping. */
int pctr_ring_advance(struct pctr_ring *ring, struct pctr_ring_window *window)
{
	/* Pairs with pctr_ring_commit(). */
	u32 fill = smp_load_acquire(&ring->head) - ring->tail;

	if (window->consumed > fill)
		return -EINVAL;
	/* Pairs with pctr_ring_reserve(). */
	smp_store_release(&ring->tail, ring->tail + window->consumed);

	WRITE_ONCE(ring->overdue, false);
	window->size = ring->size;
	window->spare = ring->spare;
	window->position = ring->tail;
	window->available = fill - window->consumed;
	window->lost = 0;
	if (pctr_ring_peek(ring) == &ring->trailer.header) {
		window->lost = ring->trailer.count;
		window->lost_time = ring->trailer.header.time;
		pctr_ring_pop(ring);
	}
	return 0;
}
