// SPDX-License-Identifier: GPL-2.0
/*
 * Where a task was in user mode, for an NMI that finds it in the kernel.
 *
 * That is task_pt_regs(), except in the first instructions of a system call or
 * an exception. Those have yet to fill it, so it holds an earlier entry's.
 */
#include <linux/sched/task_stack.h>
#include <asm/cpu_entry_area.h>

#include "sample/sample.h"

/* An exception from user mode arrives on this small stack, and some returns use it. */
static unsigned long entry_stack_top(void)
{
	return this_cpu_read(cpu_tss_rw.x86_tss.sp0);
}

static bool on_entry_stack(unsigned long sp)
{
	return entry_stack_top() - sp <= sizeof(struct entry_stack);
}

/* Returns task_pt_regs(), or NULL in code that may be filling it. */
struct pt_regs *pctr_saved_regs(const struct pt_regs *regs)
{
	struct pt_regs *saved = task_pt_regs(current);

	/* SYSCALL and SYSRET leave the user's stack pointer in place. */
	if (regs->sp < PAGE_OFFSET || on_entry_stack(regs->sp) ||
	    (unsigned long)(saved + 1) - regs->sp < sizeof(*saved))
		return NULL;
	return saved;
}

/*
 * Where pctr_saved_regs() fails, this finds what an unwinder needs, and may put
 * that in @spare. Its ip is 0 if nothing is known.
 *
 * Only for those who may see the kernel: a task can make a system call with its
 * stack pointer on the entry stack, which has another task's registers.
 */
struct pt_regs *pctr_gather_regs(const struct pt_regs *regs,
				 struct pt_regs *spare)
{
	struct pt_regs *saved = task_pt_regs(current), *frame = saved;
	unsigned long sp = regs->sp;

	*spare = (struct pt_regs){ .cs = __USER_CS };
	if (on_entry_stack(sp)) {
		/* There a 32-bit frame has no fixed size. */
		if (IS_ENABLED(CONFIG_X86_32))
			return spare;
		frame = (struct pt_regs *)entry_stack_top() - 1;
	}
	/* With no frame, only a return has just loaded the saved ones; di is its scratch. */
	if (sp < PAGE_OFFSET || sp > (unsigned long)&frame->ip)
		return memcmp(regs, saved, offsetof(struct pt_regs, di)) ?
			       spare :
			       saved;

	/* What is not on the stack yet, or any more, is in its register. */
	spare->ip = frame->ip;
	spare->cs = frame->cs;
	spare->sp = frame->sp;
	spare->bx = sp > (unsigned long)&frame->bx ? regs->bx : frame->bx;
	spare->bp = sp > (unsigned long)&frame->bp ? regs->bp : frame->bp;
	return spare;
}
