// SPDX-License-Identifier: GPL-2.0
/* The call stack of interrupted code. */
#include <linux/nospec.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/unwind.h>

#include "stack.h"

static noinline unsigned int kernel_stack(u64 *stack, struct pt_regs *regs)
{
	struct unwind_state state;
	unsigned int depth = 0;

	stack[depth++] = regs->ip;
	for (unwind_start(&state, current, regs, NULL);
	     !unwind_done(&state) && depth < PCTR_MAX_FRAMES;
	     unwind_next_frame(&state)) {
		unsigned long address = unwind_get_return_address(&state);

		if (!address)
			break;
		stack[depth++] = address;
	}
	return depth;
}

/* Follows frame pointers of @word bytes for as long as they are readable. */
static __always_inline unsigned int follow_frames(u64 *stack, unsigned int room,
						  unsigned long frame,
						  unsigned int word)
{
	unsigned long limit = TASK_SIZE_MAX - 2 * word, address;
	u64 *next = stack, *end = stack + room;

	if (!user_read_access_begin((void __user *)0, limit + 2 * word))
		return 0;
	/* Without five-level paging it is a constant too wide for the mask's cmp. */
	OPTIMIZER_HIDE_VAR(limit);
	while (next != end && IS_ALIGNED(frame, word)) {
		/* Not even in speculation may a frame lead into the kernel. */
		void __user *at =
			(void __user *)(frame &
					array_index_mask_nospec(frame, limit));

		if (!at)
			break;
		if (word == sizeof(long)) {
			unsafe_get_user(address, (unsigned long __user *)at + 1,
					out);
			unsafe_get_user(frame, (unsigned long __user *)at, out);
		} else {
			unsafe_get_user(address, (u32 __user *)at + 1, out);
			unsafe_get_user(frame, (u32 __user *)at, out);
		}
		if (!address)
			break;
		*next++ = address;
	}
out:
	user_read_access_end();
	return next - stack;
}

static unsigned int user_stack(u64 *stack, unsigned int room,
			       struct pt_regs *regs)
{
	unsigned int depth = 0;
	u8 probe;

	if (!room)
		return 0;
	stack[depth++] = regs->ip;
	/*
	 * The NMI may have come in the middle of an address-space switch. Only
	 * this function can tell, so it vouches for the loads that follow.
	 */
	if (!regs->bp || copy_from_user_nmi(&probe, (void __user *)regs->bp, 1))
		return depth;

	pagefault_disable();
	if (user_64bit_mode(regs))
		depth += follow_frames(stack + 1, room - 1, regs->bp, 8);
	else
		depth += follow_frames(stack + 1, room - 1, (u32)regs->bp, 4);
	pagefault_enable();
	return depth;
}

/* @sample has room for PCTR_MAX_FRAMES. NMI context. */
void pctr_stack_capture(struct pctr_sample *sample, struct pt_regs *regs)
{
	unsigned int kernel = 0, user = 0;

	if (!user_mode(regs)) {
		kernel = kernel_stack(sample->stack, regs);
		regs = task_pt_regs(current);
	}
	if (current->mm && !(current->flags & (PF_KTHREAD | PF_IO_WORKER)) &&
	    user_mode(regs))
		user = user_stack(sample->stack + kernel,
				  PCTR_MAX_FRAMES - kernel, regs);

	sample->kernel_frames = kernel;
	sample->user_frames = user;
	sample->header.size += (kernel + user) * sizeof(*sample->stack);
}

/* Takes every kernel address out of @sample, which may shrink. */
void pctr_stack_hide_kernel(struct pctr_sample *sample)
{
	if (sample->header.mode == PCTR_MODE_OS)
		sample->ip = 0;
	memmove(sample->stack, sample->stack + sample->kernel_frames,
		sample->user_frames * sizeof(*sample->stack));
	sample->header.size -= sample->kernel_frames * sizeof(*sample->stack);
	sample->kernel_frames = 0;
}
