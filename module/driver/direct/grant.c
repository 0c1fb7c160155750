// SPDX-License-Identifier: GPL-2.0
/*
 * Lets a process use rdpmc for as long as it maps a set's page. CR4.PCE follows
 * a count in the mm, which perf keeps for the same purpose.
 */
#include <linux/mmu_context.h>
#include <linux/smp.h>

#include "driver/driver.h"

/* Perf adds 1 for each of its mappings. pctr's are kept apart, in the high bits. */
#define GRANT BIT(20)

/* A worker has the last mm loaded lazily. Dropping it forces a real switch. */
static int drop_lazy_mm(void *unused)
{
	preempt_disable();
	leave_mm();
	preempt_enable();
	return 0;
}

/* The kernel looks at the count only when it switches address spaces. */
static void refresh_cr4(struct mm_struct *mm)
{
	unsigned int cpu;

	/* Pairs with the barrier in switch_mm(): the count before the mask. */
	smp_mb__after_atomic();
	for_each_cpu(cpu, mm_cpumask(mm))
		smp_call_on_cpu(cpu, drop_lazy_mm, NULL, false);
}

static void grant_open(struct vm_area_struct *vma)
{
	atomic_add(GRANT, &vma->vm_mm->context.perf_rdpmc_allowed);
}

static void grant_close(struct vm_area_struct *vma)
{
	struct mm_struct *mm = vma->vm_mm;

	if (atomic_sub_and_test(GRANT, &mm->context.perf_rdpmc_allowed) &&
	    atomic_read(&mm->mm_users))
		refresh_cr4(mm);
}

static const struct vm_operations_struct grant_ops = {
	.open = grant_open,
	.close = grant_close,
};

int pctr_grant_rdpmc(struct vm_area_struct *vma, struct pctr_page *page)
{
	int err;

	/* rdpmc reads every counter of the CPU, whoever owns it. */
	if (!perfmon_capable())
		return -EPERM;
	if (vma_pages(vma) != 1)
		return -EINVAL;

	grant_open(vma);
	refresh_cr4(vma->vm_mm);
	/* Perf's "rdpmc" setting can forbid it, and the count does not show that. */
	err = pctr_hw_user_rdpmc() ?
		      vm_insert_page(vma, vma->vm_start, virt_to_page(page)) :
		      -EPERM;
	if (err) {
		grant_close(vma);
		return err;
	}
	/* VM_IO keeps MADV_DOFORK from undoing VM_DONTCOPY. */
	vm_flags_set(vma, VM_DONTCOPY | VM_IO);
	vma->vm_ops = &grant_ops;
	return 0;
}

/* Fork copies the count, though not the mappings that it stands for. */
void pctr_grant_not_inherited(struct task_struct *child)
{
	if (child->mm && child->mm != current->mm)
		atomic_and(GRANT - 1, &child->mm->context.perf_rdpmc_allowed);
}
