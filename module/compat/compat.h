/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Included ahead of every source file. The module is written for the newest
 * kernel; this gives older ones the same names. compat/probe says which of
 * them a kernel has, since distributions backport and versions do not tell.
 */
#ifndef PCTR_COMPAT_H
#define PCTR_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 10, 0)
#error "pctr needs Linux 5.10 or later"
#endif
#if !defined(CONFIG_PERF_EVENTS) || !defined(CONFIG_X86_LOCAL_APIC)
#error "pctr needs an x86 kernel with CONFIG_PERF_EVENTS and a local APIC"
#endif

#include <linux/device.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/mmu_context.h>
#include <linux/sched/coredump.h>
#include <asm/msr.h>
#include <asm/perf_event.h>

#include "probed.h"
#include "compat/linux-5.h"

#ifdef HAVE_HEX_H
#include <linux/hex.h>
#endif
#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

#ifndef HAVE_WRMSRQ
#define rdmsrq rdmsrl
#define wrmsrq wrmsrl
#define native_rdmsrq __rdmsr
#define native_wrmsrq native_wrmsrl
#define rdmsrq_safe rdmsrl_safe
#define wrmsrq_safe wrmsrl_safe
#endif

/* Before Linux 6.2 a task has an array of perf contexts, and since then one. */
#define TASK_PERF_CONTEXTS \
	(sizeof_field(struct task_struct, perf_event_ctxp) / sizeof(long))
#define task_perf_context(task, i)                                   \
	rcu_dereference(((struct perf_event_context __rcu **)&(task) \
				 ->perf_event_ctxp)[i])

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*fn)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fn;
}
#endif

/* Before Linux 6.11, perf has no second byte of unit mask. */
#ifndef ARCH_PERFMON_EVENTSEL_UMASK2
#define ARCH_PERFMON_EVENTSEL_UMASK2 0
#endif

#ifndef __uninitialized
#define __uninitialized __attribute__((uninitialized))
#endif

#ifndef HAVE_VM_FLAGS_SET
#define vm_flags_set(vma, flags) ((vma)->vm_flags |= (flags))
#define vm_flags_clear(vma, flags) ((vma)->vm_flags &= ~(flags))
#endif

#ifndef HAVE_VOID_LEAVE_MM
#undef leave_mm
#define leave_mm() leave_mm(0)
#endif

/* Whether a task's own user may look into it. The kernel's test is private. */
#ifdef HAVE_EXEC_STATE
#include <linux/sched/exec_state.h>

static inline bool task_is_dumpable(struct task_struct *task)
{
	guard(rcu)();
	return rcu_dereference(task->exec_state)->dumpable ==
	       TASK_DUMPABLE_OWNER;
}
#else
#include <linux/sched/task.h>

static inline bool mm_is_dumpable(struct mm_struct *mm)
{
	return mm && get_dumpable(mm) == SUID_DUMP_USER;
}

static inline bool task_is_dumpable(struct task_struct *task)
{
	bool dumpable;

	/* A task's own mm stays, and a tracepoint may not sleep on the lock. */
	if (task == current)
		return mm_is_dumpable(task->mm);
	task_lock(task);
	dumpable = mm_is_dumpable(task->mm);
	task_unlock(task);
	return dumpable;
}
#endif

#ifdef CONFIG_SMP
#define task_is_on_cpu(task) READ_ONCE((task)->on_cpu)
#else
#define task_is_on_cpu(...) true
#endif

/* What a user would call a mapped file of overlayfs. */
#ifndef HAVE_FILE_USER_PATH
#define file_user_path(file) (&(file)->f_path)
#endif
#ifndef HAVE_FILE_USER_INODE
#define file_user_inode(file) d_inode(file_user_path(file)->dentry)
#endif

#ifndef HAVE_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

/* The arguments of three tracepoints. */
#ifdef HAVE_EXIT_GROUP_DEAD
#define PROCESS_EXIT_ARGS struct task_struct *task, bool group_dead
#else
#define PROCESS_EXIT_ARGS struct task_struct *task
#endif

#ifdef HAVE_U64_CLONE_FLAGS
#define NEWTASK_ARGS struct task_struct *task, u64 clone_flags
#else
#define NEWTASK_ARGS struct task_struct *task, unsigned long clone_flags
#endif

/*
 * Only kCFI minds, as they are not used. No header declares this tracepoint, but
 * it gained its second argument along with kvm_x86_ops.vcpu_run().
 */
struct kvm_vcpu;
#ifdef HAVE_KVM_ENTRY_OF_ONE
#define KVM_ENTRY_ARGS struct kvm_vcpu *vcpu
#else
#define KVM_ENTRY_ARGS struct kvm_vcpu *vcpu, bool force_immediate_exit
#endif

/* Qualifies the arguments of a class attribute's callbacks. */
#ifdef HAVE_CONST_CLASS_ATTRIBUTE
#define class_const const
#else
#define class_const
#endif

#endif
