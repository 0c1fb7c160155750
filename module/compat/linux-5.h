/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of compat.h that only kernels before 6.1 need. Each name is tested
 * alone, since RHEL's 5.14 has most of them.
 */
#ifndef PCTR_COMPAT_LINUX_5_H
#define PCTR_COMPAT_LINUX_5_H

#include <linux/delay.h>
#include <linux/highmem.h>
#include <linux/irq_work.h>
#include <linux/perf_event.h>

#ifndef IRQ_WORK_INIT_HARD
#define IRQ_WORK_INIT_HARD(function)                                 \
	((struct irq_work){ .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), \
			    .func = (function) })
#endif

#ifndef kunmap_local
#define kmap_local_page kmap_atomic
#define kunmap_local kunmap_atomic
#endif

#ifndef lockdep_assert_not_held
#define lockdep_assert_not_held(lock) ((void)(lock))
#endif

#ifndef HAVE_CONST_KOBJ_TYPE
#define kobject_init(kobj, type) kobject_init(kobj, (void *)(type))
#define kobject_init_and_add(kobj, type, ...) \
	kobject_init_and_add(kobj, (void *)(type), __VA_ARGS__)
#endif

#ifndef HAVE_SIMPLE_PM_OPS
#undef DEFINE_SIMPLE_DEV_PM_OPS
#undef pm_sleep_ptr
#define DEFINE_SIMPLE_DEV_PM_OPS SIMPLE_DEV_PM_OPS
#define pm_sleep_ptr(ops) (ops)
#endif

#ifndef HAVE_FILE_OPEN_ROOT_MNT
#define file_open_root_mnt(mount, ...) \
	file_open_root((mount)->mnt_root, mount, __VA_ARGS__)
#endif

/* The module takes this for the last of perf's software events. */
#ifndef HAVE_CGROUP_SWITCHES
#define PERF_COUNT_SW_CGROUP_SWITCHES PERF_COUNT_SW_BPF_OUTPUT
#endif

/*
 * This perf adds an exiting child's count to its parent's, and only later takes
 * the child off the list that a read sums. In between it would count twice.
 */
#ifndef PERF_ATTACH_CHILD
static inline bool perf_child_is_exiting(struct perf_event *event)
{
	struct perf_event *child;
	bool exiting = false;

	mutex_lock(&event->child_mutex);
	list_for_each_entry(child, &event->child_list, child_list)
		exiting |= READ_ONCE(child->state) == PERF_EVENT_STATE_EXIT;
	mutex_unlock(&event->child_mutex);
	return exiting;
}

static inline u64 perf_read_between_exits(struct perf_event *event,
					  u64 *enabled, u64 *running)
{
	for (;; usleep_range(20, 100)) {
		u64 exited = atomic64_read_acquire(&event->child_count), value;

		if (perf_child_is_exiting(event))
			continue;
		value = perf_event_read_value(event, enabled, running);
		/* The read comes before the second look. */
		smp_rmb();
		if (atomic64_read(&event->child_count) == exited)
			return value;
	}
}

#define perf_event_read_value perf_read_between_exits
#endif

/* The arguments of the tracepoint sched_switch. */
#ifdef HAVE_SWITCH_PREV_STATE
#define SWITCH_ARGS                                                       \
	bool preempt, struct task_struct *prev, struct task_struct *next, \
		unsigned int prev_state
#else
#define SWITCH_ARGS \
	bool preempt, struct task_struct *prev, struct task_struct *next
#endif

/* Word 18 is all of CPUID leaf 7's EDX, whether or not the kernel names a bit. */
#ifndef X86_FEATURE_RTM_ALWAYS_ABORT
#define X86_FEATURE_RTM_ALWAYS_ABORT (18 * 32 + 11)
#endif

#ifndef X86_FEATURE_HYBRID_CPU
#define X86_FEATURE_HYBRID_CPU (18 * 32 + 15)

/* This perf takes all cores for one type, and would count another event on some. */
static inline bool perf_would_mix_cores(const struct perf_event_attr *attr)
{
	if (!boot_cpu_has(X86_FEATURE_HYBRID_CPU) ||
	    attr->type == PERF_TYPE_SOFTWARE)
		return false;
	pr_warn_once("on a hybrid CPU, the shared driver needs Linux 5.13\n");
	return true;
}

#define perf_event_create_kernel_counter(attr, ...) \
	(perf_would_mix_cores(attr) ?               \
		 ERR_PTR(-EOPNOTSUPP) :             \
		 perf_event_create_kernel_counter(attr, __VA_ARGS__))
#endif

/*
 * This perf needs AMD's global control left as reset made it, so pctr does not
 * use PerfMonV2 either: no AMD chip has the feature that stands in for it.
 */
#ifndef X86_FEATURE_PERFMON_V2
#define X86_FEATURE_PERFMON_V2 X86_FEATURE_CYRIX_ARR
#define EXT_PERFMON_DEBUG_FEATURES 0x80000022
#define MSR_AMD64_PERF_CNTR_GLOBAL_CTL 0xc0000301
#define MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR 0xc0000302
#endif

#endif
