// SPDX-License-Identifier: MIT
/* Reads a set's samples from its mapped rings. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "set.h"

struct rings {
	unsigned int count;
	struct ring {
		const char *data;
		struct pctr_ring_window window;
	} ring[];
};

int pctr_rings_map(struct pctr_set *set)
{
	uint16_t cpus[PCTR_MAX_CPUS];
	int count = pctr_present_cpus(cpus);

	if (count < 0)
		return count;
	set->rings =
		calloc(1, sizeof(*set->rings) + count * sizeof(struct ring));
	if (!set->rings)
		return fail(-ENOMEM, "out of memory");

	for (int i = 0; i < count; i++) {
		struct ring *ring = &set->rings->ring[set->rings->count];
		int err;

		ring->window.cpu = cpus[i];
		err = pctr_ioctl(set->fd, PCTR_IOC_RING, &ring->window);
		if (err == -ENODEV)
			continue;
		if (err)
			return err;
		ring->data = mmap(NULL, ring->window.size + ring->window.spare,
				  PROT_READ, MAP_SHARED, set->fd,
				  (off_t)PCTR_RING_OFFSET(cpus[i]));
		if (ring->data == MAP_FAILED)
			return fail(-errno, "cannot map a ring: %s",
				    strerror(errno));
		set->rings->count++;
	}
	return 0;
}

void pctr_rings_unmap(struct pctr_set *set)
{
	for (unsigned int i = 0; set->rings && i < set->rings->count; i++) {
		const struct ring *ring = &set->rings->ring[i];

		munmap((void *)ring->data,
		       ring->window.size + ring->window.spare);
	}
	free(set->rings);
}

typedef int record_visitor(const struct pctr_record *record, void *context);

/* Losses that the kernel has handed over wait in the window until visited. */
static int visit_losses(struct pctr_ring_window *window, record_visitor *visit,
			void *context)
{
	struct pctr_lost lost = { .header = { .type = PCTR_RECORD_LOST,
					      .size = sizeof(lost),
					      .cpu = window->cpu,
					      .time = window->lost_time },
				  .count = window->lost };
	int result = lost.count ? visit(&lost.header, context) : 0;

	if (!result)
		window->lost = 0;
	return result;
}

/* Gives back what was consumed, and sees what is there now. */
static int advance(int fd, struct pctr_ring_window *window)
{
	int err = pctr_ioctl(fd, PCTR_IOC_RING, window);

	if (!err)
		window->consumed = 0;
	return err;
}

static int drain_ring(int fd, struct ring *ring, record_visitor *visit,
		      void *context)
{
	struct pctr_ring_window *window = &ring->window;
	int result = visit_losses(window, visit, context), err;

	result = result ? result : advance(fd, window);
	result = result ? result : visit_losses(window, visit, context);
	while (!result && window->consumed < window->available) {
		uint32_t at = (window->position + window->consumed) &
			      (window->size - 1);
		const struct pctr_record *record =
			(const void *)(ring->data + at);

		result = visit(record, context);
		window->consumed += result ? 0 : record->size;
	}
	if (!window->consumed)
		return result;
	err = advance(fd, window);
	result = result ? result : err;
	return result ? result : visit_losses(window, visit, context);
}

int pctr_drain(struct pctr_set *set, record_visitor *visit, void *context)
{
	int result = 0;

	if (!set->rings)
		return fail(-EINVAL, "no event of the set has a period");
	for (unsigned int i = 0; i < set->rings->count && !result; i++)
		result = drain_ring(set->fd, &set->rings->ring[i], visit,
				    context);
	return result;
}
