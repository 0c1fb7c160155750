// SPDX-License-Identifier: GPL-2.0
/*
 * /sys/kernel/debug/pctr: the samples of the sysfs counters. Lockdown lets a
 * file be opened only if it is read-only and has no mmap or ioctl. An open
 * file holds the module, so removal never waits for a blocked reader.
 */
#include <linux/cpu.h>
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/security.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "core/slot.h"
#include "ui/line.h"
#include "ui/ui.h"

#define BUFFER_SIZE (16 * 1024)

struct reader {
	const struct cpumask *cpus;
	/* Private copies of the rings, by CPU, or NULL to consume them. */
	struct pctr_ring **snapshot;
	bool text;
	struct mutex lock; /* for the rest; taken before pctr_lock */
	size_t start, end;
	u64 record[PCTR_MAX_RECORD / sizeof(u64)];
	struct pctr_line line;
	char buffer[];
};

static struct dentry *root;
static enum cpuhp_state hotplug_state;
static struct cpumask has_dir;
/* The CPUs whose ring has a consumer; under pctr_lock. */
static struct cpumask consumed;

static struct pctr_ring *ring_of(const struct reader *reader, unsigned int cpu)
{
	if (reader->snapshot)
		return reader->snapshot[cpu];
	return pctr_cpu_ring(cpu);
}

#define for_each_ring(ring, cpu, reader)                        \
	for_each_cpu_and(cpu, (reader)->cpus, &pctr_known_cpus) \
		for ((ring) = ring_of(reader, cpu); (ring); (ring) = NULL)

/* Of the records from before @time. */
static struct pctr_ring *ring_with_oldest(const struct reader *reader, u64 time)
{
	struct pctr_ring *ring, *oldest = NULL;
	unsigned int cpu;

	for_each_ring(ring, cpu, reader) {
		const struct pctr_record *record = pctr_ring_peek(ring);

		if (record && record->time < time) {
			time = record->time;
			oldest = ring;
		}
	}
	return oldest;
}

/* Puts @record behind what the buffer holds, and returns its length there. */
static size_t render(struct reader *reader, const struct pctr_record *record,
		     bool hide_kernel)
{
	char *at = reader->buffer + reader->end;

	if (record->type == PCTR_RECORD_SAMPLE) {
		struct pctr_sample *sample = (void *)reader->record;
		size_t size = record->size - sizeof(struct pctr_origin);

		reader->line.origin = (const void *)record + size;
		record = memcpy(sample, record, size);
		sample->header.size = size;
		if (hide_kernel)
			pctr_stack_hide_kernel(sample);
	}
	if (reader->text)
		return pctr_line_format(&reader->line, record, at);
	memcpy(at, record, record->size);
	return record->size;
}

/*
 * Takes only records that fit in @wanted bytes, so that closing the file drops
 * none; but always one, for readers who take a byte at a time.
 */
static void fill_buffer(struct reader *reader, size_t wanted)
{
	bool hide_kernel = security_locked_down(LOCKDOWN_PERF);
	u64 settled = reader->text ? pctr_spaces_settle() : U64_MAX;
	struct pctr_ring *ring;

	reader->start = 0;
	reader->end = 0;
	mutex_lock(&pctr_lock);
	pctr_spaces_lock();
	while ((ring = ring_with_oldest(reader, reader->snapshot ? U64_MAX :
								   settled))) {
		size_t size = render(reader, pctr_ring_peek(ring), hide_kernel);

		if (reader->end &&
		    reader->end + size > min_t(size_t, wanted, BUFFER_SIZE))
			break;
		reader->end += size;
		pctr_ring_pop(ring);
	}
	pctr_spaces_unlock();
	mutex_unlock(&pctr_lock);
}

/* If there is no record, the next one wakes pctr_samples_wait. */
static bool has_records(const struct reader *reader)
{
	struct pctr_ring *ring;
	bool found = false;
	unsigned int cpu;

	mutex_lock(&pctr_lock);
	for_each_ring(ring, cpu, reader)
		found = found || pctr_ring_poll(ring);
	mutex_unlock(&pctr_lock);
	return found;
}

static int wait_for_records(const struct reader *reader, bool block)
{
	DEFINE_WAIT_FUNC(wait, woken_wake_function);
	int err = 0;

	add_wait_queue(&pctr_samples_wait, &wait);
	while (!err && !has_records(reader)) {
		if (!block)
			err = -EAGAIN;
		else if (signal_pending(current))
			err = -ERESTARTSYS;
		else
			wait_woken(&wait, TASK_INTERRUPTIBLE,
				   MAX_SCHEDULE_TIMEOUT);
	}
	remove_wait_queue(&pctr_samples_wait, &wait);
	return err;
}

static ssize_t reader_read(struct file *file, char __user *to, size_t size,
			   loff_t *position)
{
	struct reader *reader = file->private_data;
	ssize_t result = 0;

	if (!size)
		return 0;
	if (mutex_lock_interruptible(&reader->lock))
		return -ERESTARTSYS;

	while (!result && reader->start == reader->end) {
		fill_buffer(reader, size);
		if (reader->end || reader->snapshot)
			break;
		result =
			wait_for_records(reader, !(file->f_flags & O_NONBLOCK));
	}
	if (!result) {
		result = min(size, reader->end - reader->start);
		if (copy_to_user(to, reader->buffer + reader->start, result))
			result = -EFAULT;
		else
			reader->start += result;
	}

	mutex_unlock(&reader->lock);
	return result;
}

static __poll_t reader_poll(struct file *file, poll_table *table)
{
	struct reader *reader = file->private_data;

	poll_wait(file, &pctr_samples_wait, table);
	if (reader->snapshot ||
	    READ_ONCE(reader->start) != READ_ONCE(reader->end) ||
	    has_records(reader))
		return EPOLLIN | EPOLLRDNORM;
	return 0;
}

static void free_reader(struct reader *reader)
{
	for (unsigned int cpu = 0; reader->snapshot && cpu < nr_cpu_ids; cpu++)
		pctr_ring_destroy(reader->snapshot[cpu]);
	kfree(reader->snapshot);
	kvfree(reader);
}

static int take_snapshot(struct reader *reader)
{
	unsigned int cpu;

	reader->snapshot =
		kcalloc(nr_cpu_ids, sizeof(*reader->snapshot), GFP_KERNEL);
	if (!reader->snapshot)
		return -ENOMEM;
	for_each_cpu(cpu, &pctr_known_cpus) {
		struct pctr_ring *ring = pctr_cpu_ring(cpu);

		if (!ring || !pctr_ring_peek(ring))
			continue;
		reader->snapshot[cpu] = pctr_ring_clone(ring);
		if (!reader->snapshot[cpu])
			return -ENOMEM;
	}
	return 0;
}

static int become_consumer(struct reader *reader)
{
	if (cpumask_intersects(&consumed, reader->cpus))
		return -EBUSY;
	cpumask_or(&consumed, &consumed, reader->cpus);
	return 0;
}

/* A file's private data is the mask of the CPUs that it covers. */
static int open_reader(struct inode *inode, struct file *file, bool text,
		       int (*attach)(struct reader *reader))
{
	struct reader *reader =
		kvzalloc(struct_size(reader, buffer,
				     BUFFER_SIZE + (text ? PCTR_MAX_LINE :
							   PCTR_MAX_RECORD)),
			 GFP_KERNEL);
	int err;

	if (!reader)
		return -ENOMEM;
	reader->cpus = inode->i_private;
	reader->text = text;
	mutex_init(&reader->lock);

	mutex_lock(&pctr_lock);
	err = attach(reader);
	mutex_unlock(&pctr_lock);
	if (err) {
		free_reader(reader);
		return err;
	}
	file->private_data = reader;
	return stream_open(inode, file);
}

static int reader_release(struct inode *inode, struct file *file)
{
	struct reader *reader = file->private_data;

	if (!reader->snapshot) {
		mutex_lock(&pctr_lock);
		cpumask_andnot(&consumed, &consumed, reader->cpus);
		mutex_unlock(&pctr_lock);
	}
	free_reader(reader);
	return 0;
}

static int samples_open(struct inode *inode, struct file *file)
{
	return open_reader(inode, file, true, take_snapshot);
}

static int pipe_open(struct inode *inode, struct file *file)
{
	return open_reader(inode, file, true, become_consumer);
}

static int ring_open(struct inode *inode, struct file *file)
{
	return open_reader(inode, file, false, become_consumer);
}

#define READER_FOPS(name)                                   \
	static const struct file_operations name##_fops = { \
		.owner = THIS_MODULE,                       \
		.open = name##_open,                        \
		.read = reader_read,                        \
		.poll = reader_poll,                        \
		.release = reader_release,                  \
	}

READER_FOPS(samples);
READER_FOPS(pipe);
READER_FOPS(ring);

static int stats_show(struct seq_file *file, void *unused)
{
	u64 samples = 0, lost = 0, throttled = 0;
	const struct cpumask *cpus = file->private;
	unsigned int cpu;

	mutex_lock(&pctr_lock);
	for_each_cpu_and(cpu, cpus, &pctr_known_cpus) {
		struct pctr_ring *ring = pctr_cpu_ring(cpu);

		if (!ring)
			continue;
		samples += READ_ONCE(ring->samples);
		lost += atomic64_read(&ring->lost);
		throttled += READ_ONCE(ring->throttled);
	}
	mutex_unlock(&pctr_lock);
	seq_printf(file, "samples %llu\nlost %llu\nthrottled %llu\n", samples,
		   lost, throttled);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(stats);

static void add_file(const char *name, struct dentry *dir,
		     const struct cpumask *cpus,
		     const struct file_operations *fops)
{
	debugfs_create_file(name, 0400, dir, (void *)cpus, fops);
}

static int add_cpu_dir(unsigned int cpu)
{
	struct dentry *dir;
	char name[16];

	if (cpumask_test_and_set_cpu(cpu, &has_dir))
		return 0;
	snprintf(name, sizeof(name), "cpu%u", cpu);
	dir = debugfs_create_dir(name, root);
	add_file("ring", dir, cpumask_of(cpu), &ring_fops);
	add_file("stats", dir, cpumask_of(cpu), &stats_fops);
	return 0;
}

/* With debugfs absent or off, these calls do nothing and counting goes on. */
int pctr_debugfs_init(void)
{
	int state;

	root = debugfs_create_dir("pctr", NULL);
	add_file("samples", root, cpu_possible_mask, &samples_fops);
	add_file("samples_pipe", root, cpu_possible_mask, &pipe_fops);
	add_file("stats", root, cpu_possible_mask, &stats_fops);

	state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "pctr/debugfs:online",
				  add_cpu_dir, NULL);
	if (state < 0) {
		debugfs_remove_recursive(root);
		return state;
	}
	hotplug_state = state;
	return 0;
}

void pctr_debugfs_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	debugfs_remove_recursive(root);
}
