// SPDX-License-Identifier: GPL-2.0
/* /dev/pctr: copies arguments in and out, and checks the caller's rights. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "core/set.h"
#include "scope/follow.h"
#include "ui/ui.h"

struct handle {
	struct pctr_set *set; /* written once */
	/* Threads may garble each other's reason, but it is only ever text. */
	struct pctr_why why;
};

static struct pctr_set *set_of(const struct handle *handle)
{
	/* Pairs with open_set(). */
	return smp_load_acquire(&handle->set);
}

static int copy_cpus(const struct pctr_open *request, struct cpumask *cpus,
		     struct pctr_why *why)
{
	unsigned int cpu;
	int err;

	if (request->cpus_size > PAGE_SIZE)
		return pctr_refuse(why, -EINVAL, "the CPU mask is too long");
	err = copy_struct_from_user(cpus, sizeof(*cpus),
				    u64_to_user_ptr(request->cpus),
				    request->cpus_size);
	if (err == -EFAULT)
		return pctr_bad_address(why);

	cpu = find_next_bit(cpumask_bits(cpus), sizeof(*cpus) * BITS_PER_BYTE,
			    nr_cpu_ids);
	if (err || cpu < sizeof(*cpus) * BITS_PER_BYTE)
		return pctr_refuse(why, -ENODEV, "the last CPU is cpu%u",
				   nr_cpu_ids - 1);
	if (cpumask_empty(cpus))
		return pctr_refuse(why, -EINVAL, "the CPU mask is empty");
	for_each_cpu(cpu, cpus)
		if (!cpu_online(cpu))
			return pctr_refuse(why, -ENODEV, "cpu%u is offline",
					   cpu);
	return 0;
}

static struct pctr_set *open_on_cpus(const struct pctr_open *request,
				     struct pctr_why *why)
{
	int err = pctr_may_use_cpus(why);
	struct cpumask *cpus = NULL;
	struct pctr_set *set;

	if (!err && request->cpus) {
		cpus = kmalloc(sizeof(*cpus), GFP_KERNEL);
		err = cpus ? copy_cpus(request, cpus, why) :
			     pctr_no_memory(why);
	}
	set = err ? ERR_PTR(err) : pctr_set_open(request, NULL, cpus, why);
	kfree(cpus);
	return set;
}

/* The caller puts it. */
static struct task_struct *get_task(pid_t pid, struct pctr_why *why)
{
	struct task_struct *task;

	rcu_read_lock();
	task = get_pid_task(pid ? find_vpid(pid) : task_pid(current),
			    PIDTYPE_PID);
	rcu_read_unlock();
	return task  ?:
		       ERR_PTR(pctr_refuse(why, -ESRCH,
					   "there is no process %d", pid));
}

static struct pctr_set *open_on_task(const struct pctr_open *request,
				     struct pctr_why *why)
{
	struct task_struct *task = get_task(request->pid, why);
	struct pctr_set *set;

	if (IS_ERR(task))
		return ERR_CAST(task);
	set = pctr_set_open(request, task, NULL, why);
	put_task_struct(task);
	return set;
}

static noinline int open_set(struct handle *handle, struct pctr_open __user *to,
			     size_t size)
{
	struct pctr_why *why = &handle->why;
	struct pctr_open request;
	struct pctr_set *set;
	int err = copy_struct_from_user(&request, sizeof(request), to, size);

	if (err == -E2BIG)
		return pctr_refuse(why, err,
				   "the request needs a newer module");
	if (err)
		return pctr_bad_address(why);
	set = request.pid == PCTR_ON_CPUS ||
			      (request.flags & PCTR_OPEN_CGROUP) ?
		      open_on_cpus(&request, why) :
		      open_on_task(&request, why);
	if (IS_ERR(set))
		return PTR_ERR(set);

	if (put_user(set->scope.driver->id, &to->driver) ||
	    copy_to_user(to->perf_types, set->scope.pmus.type,
			 sizeof(to->perf_types)))
		err = pctr_bad_address(why);
	/* Fully ordered, for set_of(). */
	else if (cmpxchg(&handle->set, NULL, set))
		err = pctr_refuse(why, -EEXIST,
				  "this descriptor has a set already");
	if (err)
		pctr_set_close(set);
	return err;
}

static int read_set(struct pctr_scope *scope, unsigned int cpu,
		    struct pctr_values __user *to, struct pctr_why *why)
{
	struct pctr_total totals[PCTR_MAX_EVENTS] __uninitialized;
	struct pctr_total *total, *end = totals + scope->count;
	u64 __user *value = to->value;
	int err = scope->ops->read(scope, cpu, totals, why);

	for (total = totals; total != end && !err; total++)
		err = pctr_total_check(total, why);
	if (err)
		return err;
	if (!user_write_access_begin(to, sizeof(*to)))
		return pctr_bad_address(why);
	unsafe_put_user(current->nvcsw + current->nivcsw, &to->switches, fault);
	unsafe_put_user(current->se.nr_migrations, &to->migrations, fault);
	for (total = totals; total != end; total++)
		unsafe_put_user(total->value, value++, fault);
	user_write_access_end();
	return 0;

fault:
	user_write_access_end();
	return pctr_bad_address(why);
}

/*
 * For a thread that counts just itself but may not use rdpmc, this does it in its
 * place, at two thirds of read_set()'s cost. Returns false to leave it to that.
 */
static bool read_page(const struct pctr_scope *scope,
		      struct pctr_values __user *to)
{
	const struct pctr_page *page = scope->page;
	const struct pctr_page_counter *counter = page->counter;
	u64 __user *value = to->value;
	u64 __user *end = value + scope->count;
	bool done = false;

	/* No switch may make a value show, even for a moment, another task's count. */
	local_irq_disable();
	pagefault_disable();
	if (!(page->sequence & 1) && user_write_access_begin(to, sizeof(*to))) {
		unsafe_put_user(page->switches, &to->switches, out);
		unsafe_put_user(page->migrations, &to->migrations, out);
		for (; value != end; value++, counter++) {
			u64 events =
				(pctr_hw_read(counter->index) - counter->last) &
				page->mask;

			if (events > page->mask >> 1)
				goto out;
			unsafe_put_user(counter->count + events, value, out);
		}
		done = true;
out:
		user_write_access_end();
	}
	pagefault_enable();
	local_irq_enable();
	return done;
}

/* @size may be that of a later struct pctr_values. */
static int read_any(struct pctr_set *set, bool one_cpu,
		    struct pctr_values __user *to, size_t size,
		    struct pctr_why *why)
{
	u32 cpu = PCTR_EVERY_CPU;

	if ((one_cpu && get_user(cpu, &to->cpu)) ||
	    clear_user(to + 1, size - sizeof(*to)))
		return pctr_bad_address(why);
	if (one_cpu && !pctr_set_is_wide(set))
		return pctr_refuse(why, -EOPNOTSUPP,
				   "a set on tasks has only a sum");
	if (cpu != PCTR_EVERY_CPU &&
	    (cpu >= nr_cpu_ids || !cpumask_test_cpu(cpu, &set->cpus)))
		return pctr_refuse(why, -EINVAL, "the set is not on cpu%u",
				   cpu);
	return read_set(&set->scope, cpu, to, why);
}

static int read_parts(struct pctr_scope *scope, const void __user *from,
		      struct pctr_why *why)
{
	struct pctr_parts parts;
	size_t size;
	u64 *values;
	int err;

	if (copy_from_user(&parts, from, sizeof(parts)))
		return pctr_bad_address(why);
	if (!scope->ops->read_parts)
		return pctr_refuse(
			why, -EOPNOTSUPP,
			"this set uses the CPUs' counters, and has only a sum");
	if (parts.reserved || !parts.count ||
	    parts.count > min_t(u32, READ_ONCE(scope->follower->parts),
				PCTR_MAX_PARTS))
		return pctr_refuse(why, -EINVAL,
				   "the set has no %u parts to read",
				   parts.count);
	size = parts.count * scope->count * sizeof(*values);
	values = kvzalloc(size, GFP_KERNEL_ACCOUNT);
	if (!values)
		return pctr_no_memory(why);
	err = scope->ops->read_parts(scope, parts.count, values, why);
	if (!err && copy_to_user(u64_to_user_ptr(parts.values), values, size))
		err = pctr_bad_address(why);
	kvfree(values);
	return err;
}

static int program(struct pctr_set *set, const void __user *from,
		   struct pctr_why *why)
{
	struct pctr_program request;

	if (copy_from_user(&request, from, sizeof(request)))
		return pctr_bad_address(why);
	if (request.reserved)
		return pctr_refuse(why, -EINVAL, "a reserved field is not 0");
	return pctr_set_program(set, request.index, request.event, why);
}

static int attach(struct pctr_set *set, const s32 __user *from,
		  struct pctr_why *why)
{
	struct task_struct *task;
	int err;
	s32 pid;

	if (get_user(pid, from))
		return pctr_bad_address(why);
	if (set->scope.flags & PCTR_OPEN_CGROUP)
		return pctr_set_attach_cgroup(set, pid, why);
	task = get_task(pid, why);
	if (IS_ERR(task))
		return PTR_ERR(task);
	err = pctr_set_attach(set, task, why);
	put_task_struct(task);
	return err;
}

static int advance_ring(struct pctr_set *set, void __user *at,
			struct pctr_why *why)
{
	struct pctr_ring_window window;
	struct pctr_ring *ring;
	int err;

	if (copy_from_user(&window, at, sizeof(window)))
		return pctr_bad_address(why);
	ring = pctr_set_ring(set, window.cpu);
	if (!ring)
		return pctr_refuse(why, -ENODEV,
				   "the set has no ring for cpu%u", window.cpu);

	mutex_lock(&set->lock);
	err = pctr_ring_advance(ring, &window);
	mutex_unlock(&set->lock);
	if (err)
		return pctr_refuse(why, err,
				   "the ring holds less than was consumed");
	if (copy_to_user(at, &window, sizeof(window)))
		return pctr_bad_address(why);
	return 0;
}

static int copy_states_in(struct pctr_states *list, const void __user *from,
			  struct pctr_why *why)
{
	if (copy_from_user(list, from, sizeof(*list)))
		return pctr_bad_address(why);
	if ((list->flags & ~(PCTR_APPLY_REPLACE | PCTR_APPLY_DRY_RUN)) ||
	    list->driver > PCTR_DRIVER_SHARED)
		return pctr_refuse(why, -EINVAL, "unknown flags or driver");
	return pctr_may_use_cpus(why);
}

static int snapshot(struct pctr_states __user *at, struct pctr_why *why)
{
	struct pctr_state *states;
	struct pctr_states list;
	int err = copy_states_in(&list, at, why);

	if (err)
		return err;
	list.count = min(list.count, nr_cpu_ids * PCTR_COUNTERS);
	states = kvmalloc_array(list.count, sizeof(*states), GFP_KERNEL);
	if (!states)
		return pctr_no_memory(why);

	err = pctr_slots_snapshot(states, &list.count);
	if (err)
		err = pctr_refuse(why, err, "%u counters are on", list.count);
	else if (copy_to_user(u64_to_user_ptr(list.states), states,
			      list.count * sizeof(*states)))
		err = pctr_bad_address(why);
	kvfree(states);
	return put_user(list.count, &at->count) ? pctr_bad_address(why) : err;
}

/* Not inline, to keep its large structure off the stack of every other request. */
static noinline int snapshot_scopes(struct pctr_shares __user *at,
				    struct pctr_why *why)
{
	struct pctr_shares list = {};
	struct pctr_share *shares;
	int err = pctr_may_use_cpus(why);

	if (err)
		return err;
	if (copy_from_user(&list, at, offsetofend(struct pctr_shares, size)))
		return pctr_bad_address(why);
	shares = pctr_scopes_snapshot(&list, why);
	err = PTR_ERR_OR_ZERO(shares);
	if (!err) {
		if (copy_to_user(u64_to_user_ptr(list.shares), shares,
				 list.size))
			err = pctr_bad_address(why);
		kvfree(shares);
	}
	return copy_to_user(at, &list, sizeof(list)) ? pctr_bad_address(why) :
						       err;
}

static int apply(const void __user *from, struct pctr_why *why)
{
	unsigned int limit = 2 * (nr_cpu_ids + 1) * PCTR_COUNTERS;
	struct pctr_state *states;
	struct pctr_states list;
	int err = copy_states_in(&list, from, why);

	if (err)
		return err;
	if (list.count > limit)
		return pctr_refuse(why, -E2BIG, "the limit is %u entries",
				   limit);
	states = vmemdup_user(u64_to_user_ptr(list.states),
			      list.count * sizeof(*states));
	if (IS_ERR(states))
		return PTR_ERR(states) == -EFAULT ? pctr_bad_address(why) :
						    pctr_no_memory(why);
	err = pctr_apply(&list, states, why);
	kvfree(states);
	return err;
}

/* A request for a structure that has grown is the same request. */
static unsigned int known_request(unsigned int command)
{
	static const unsigned int growing[] = { PCTR_IOC_OPEN, PCTR_IOC_READ,
						PCTR_IOC_READ_CPU };

	for (unsigned int i = 0; i < ARRAY_SIZE(growing); i++)
		if (!((command ^ growing[i]) & ~IOCSIZE_MASK) &&
		    command > growing[i])
			return growing[i];
	return command;
}

static noinline long other_ioctl(struct file *file, unsigned int command,
				 void __user *argument)
{
	struct handle *handle = file->private_data;
	struct pctr_set *set = set_of(handle);
	struct pctr_why *why = &handle->why;
	size_t size = _IOC_SIZE(command);

	command = known_request(command);
	switch (command) {
	case PCTR_IOC_OPEN:
		return open_set(handle, argument, size);
	case PCTR_IOC_ERROR:
		return copy_to_user(argument, why->text, sizeof(why->text)) ?
			       -EFAULT :
			       0;
	case PCTR_IOC_SNAPSHOT:
		return snapshot(argument, why);
	case PCTR_IOC_SHARES:
		return snapshot_scopes(argument, why);
	case PCTR_IOC_APPLY:
		return apply(argument, why);
	case PCIOCRD:
		return pctr_openbsd_read(argument, why);
	case PCIOCS0:
	case PCIOCS1:
	case PCIOCS2:
	case PCIOCS3:
		return pctr_openbsd_select(_IOC_NR(command) - _IOC_NR(PCIOCS0),
					   argument, file->f_mode & FMODE_WRITE,
					   why);
	case PCTR_IOC_READ:
	case PCTR_IOC_READ_CPU:
		if (set && set->scope.ops)
			return read_any(set, command == PCTR_IOC_READ_CPU,
					argument, size, why);
		break;
	case PCTR_IOC_READ_PARTS:
		if (set && set->scope.ops)
			return read_parts(&set->scope, argument, why);
		break;
	case PCTR_IOC_PROGRAM:
		if (set)
			return program(set, argument, why);
		break;
	case PCTR_IOC_ATTACH:
		if (set)
			return attach(set, argument, why);
		break;
	case PCTR_IOC_RING:
		if (set)
			return advance_ring(set, argument, why);
		break;
	case PCTR_IOC_START:
	case PCTR_IOC_STOP:
		break;
	default:
		/* Not ENOTTY: this is what OpenBSD's callers expect. */
		return pctr_refuse(why, -EINVAL, "unknown ioctl %#x", command);
	}
	if (set)
		return pctr_refuse(why, -EOPNOTSUPP, "this set counts nothing");
	return pctr_refuse(why, -EBADFD, "this descriptor has no set");
}

/* The requests that fall inside what a program measures come first. */
static long dev_ioctl(struct file *file, unsigned int command,
		      unsigned long argument)
{
	struct handle *handle = file->private_data;
	struct pctr_set *set = set_of(handle);

	if (set && set->scope.ops) {
		if (command == PCTR_IOC_READ && set->scope.page &&
		    set->scope.thread == current &&
		    read_page(&set->scope, (void __user *)argument))
			return 0;
		if (command == PCTR_IOC_READ)
			return read_set(&set->scope, PCTR_EVERY_CPU,
					(void __user *)argument, &handle->why);
		if (command == PCTR_IOC_START || command == PCTR_IOC_STOP)
			return set->scope.ops->run(&set->scope,
						   command == PCTR_IOC_START,
						   &handle->why);
	}
	return other_ioctl(file, command, (void __user *)argument);
}

/* A mapping holds the file, and so the set. */
static int dev_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct pctr_set *set = set_of(file->private_data);
	struct pctr_ring *ring;

	if (!set || vma->vm_pgoff > nr_cpu_ids)
		return -ENODEV;
	if ((vma->vm_flags & (VM_WRITE | VM_EXEC)) ||
	    !(vma->vm_flags & VM_MAYSHARE))
		return -EACCES;
	vm_flags_clear(vma, VM_MAYWRITE | VM_MAYEXEC);
	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);

	if (!vma->vm_pgoff)
		return pctr_set_map_page(set, vma);
	ring = pctr_set_ring(set, vma->vm_pgoff - 1);
	return ring ? pctr_ring_map(ring, vma) : -ENODEV;
}

static __poll_t dev_poll(struct file *file, poll_table *table)
{
	struct pctr_set *set = set_of(file->private_data);
	bool ready = false;

	if (!set || !set->scope.rings)
		return EPOLLERR;
	poll_wait(file, &set->wait, table);
	mutex_lock(&set->lock);
	for (unsigned int cpu = 0; cpu < nr_cpu_ids && !ready; cpu++)
		ready = pctr_set_ring(set, cpu) &&
			pctr_ring_is_due(pctr_set_ring(set, cpu));
	mutex_unlock(&set->lock);
	return ready ? EPOLLIN | EPOLLRDNORM : 0;
}

static int dev_open(struct inode *inode, struct file *file)
{
	file->private_data = kzalloc(sizeof(struct handle), GFP_KERNEL_ACCOUNT);
	return file->private_data ? stream_open(inode, file) : -ENOMEM;
}

static int dev_release(struct inode *inode, struct file *file)
{
	struct handle *handle = file->private_data;

	if (handle->set)
		pctr_set_close(handle->set);
	kfree(handle);
	return 0;
}

static const struct file_operations dev_fops = {
	.owner = THIS_MODULE,
	.open = dev_open,
	.release = dev_release,
	.unlocked_ioctl = dev_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = dev_mmap,
	.poll = dev_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "pctr",
	.fops = &dev_fops,
	.mode = 0600,
};

int pctr_dev_init(void)
{
	return misc_register(&device);
}

void pctr_dev_exit(void)
{
	misc_deregister(&device);
}
