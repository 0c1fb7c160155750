// SPDX-License-Identifier: GPL-2.0
/* The call stack of interrupted code. */
#include <linux/nospec.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/unwind.h>

#include "sample/sample.h"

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

/*
 * Follows frame pointers of @word bytes. Code built without them keeps other
 * things in that register, so each frame must lie above the last, from @floor.
 */
static __always_inline unsigned int follow_frames(u64 *stack, unsigned int room,
						  unsigned long frame,
						  unsigned long floor,
						  unsigned int word)
{
	unsigned long limit = TASK_SIZE_MAX - 2 * word, address;
	u64 *next = stack, *end = stack + room;

	if (!user_read_access_begin((void __user *)0, limit + 2 * word))
		return 0;
	/* Without five-level paging it is a constant too wide for the mask's cmp. */
	OPTIMIZER_HIDE_VAR(limit);
	while (next != end && frame >= floor && IS_ALIGNED(frame, word)) {
		/* A frame in the kernel becomes NULL, even in speculation, and faults. */
		void __user *at =
			(void __user *)(frame &
					array_index_mask_nospec(frame, limit));

		floor = frame + 2 * word;
		if (word == sizeof(long)) {
			unsafe_get_user(address, (unsigned long __user *)at + 1,
					out);
			unsafe_get_user(frame, (unsigned long __user *)at, out);
		} else {
			unsafe_get_user(address, (u32 __user *)at + 1, out);
			unsafe_get_user(frame, (u32 __user *)at, out);
		}
		if (address - 1 >= limit)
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
		depth += follow_frames(stack + 1, room - 1, regs->bp, regs->sp,
				       8);
	else
		depth += follow_frames(stack + 1, room - 1, (u32)regs->bp,
				       (u32)regs->sp, 4);
	pagefault_enable();
	return depth;
}

/*
 * Where the stack at @sp ends, or 0 if that is not known. The first thread's ends
 * at its arguments, and the C library puts each other thread's own data on top.
 */
static unsigned long stack_top(unsigned long sp)
{
	unsigned long top = current->mm->start_stack;

#ifdef CONFIG_X86_64
	if (top - sp > _STK_LIM)
		top = current->thread.fsbase;
#endif
	return top - sp > _STK_LIM ? 0 : top;
}

/* For an unwinder in user space. Returns the size of @copy. */
static noinline u32 copy_user_stack(struct pctr_user_stack *copy,
				    struct pt_regs *regs)
{
	const u64 narrow[ARRAY_SIZE(copy->regs)] = {
		regs->ax, regs->cx, regs->dx, regs->bx, regs->sp,
		regs->bp, regs->si, regs->di, regs->ip
	};
	unsigned long top = stack_top(regs->sp);
	u32 most = top ? min_t(u32, top - regs->sp, PCTR_MAX_USER_STACK) :
			 PCTR_MAX_USER_STACK;
	u32 size = 0;

	memcpy(copy->regs, narrow, sizeof(narrow));
	copy->is_64bit = user_64bit_mode(regs);
#ifdef CONFIG_X86_64
	if (copy->is_64bit)
		memcpy(copy->regs,
		       ((const u64[]){ regs->ax, regs->dx, regs->cx, regs->bx,
				       regs->si, regs->di, regs->bp, regs->sp,
				       regs->r8, regs->r9, regs->r10, regs->r11,
				       regs->r12, regs->r13, regs->r14,
				       regs->r15, regs->ip }),
		       sizeof(copy->regs));
#endif
	while (size < most) {
		unsigned long from = regs->sp + size;
		u32 step = min_t(u32, PAGE_SIZE - offset_in_page(from),
				 most - size);

		if (copy_from_user_nmi(copy->bytes + size, (void __user *)from,
				       step)) {
			if (!top)
				break;
			/* A large frame may have pages that were never touched. */
			memset(copy->bytes + size, 0, step);
		}
		size += step;
	}
	copy->size = round_down(size, sizeof(u64));
	return sizeof(*copy) + copy->size;
}

/* @sample has room for the longest record that @flags allow. NMI context. */
void pctr_stack_capture(struct pctr_sample *sample, struct pt_regs *regs,
			u32 flags)
{
	unsigned int kernel = 0, user = 0;
	struct pt_regs spare;

	if (!user_mode(regs)) {
		kernel = kernel_stack(sample->stack, regs);
		regs = pctr_saved_regs(regs) ?: pctr_gather_regs(regs, &spare);
	}
	if (current->mm && !(current->flags & (PF_KTHREAD | PF_IO_WORKER)) &&
	    user_mode(regs)) {
		user = user_stack(sample->stack + kernel,
				  PCTR_MAX_FRAMES - kernel, regs);
		if (flags & PCTR_USER_STACK)
			sample->header.size += copy_user_stack(
				(void *)(sample->stack + kernel + user), regs);
	}
	sample->kernel_frames = kernel;
	sample->user_frames = user;
	sample->header.size += (kernel + user) * sizeof(*sample->stack);
}

/*
 * For a precise sample, perf hands over the NMI's registers with another ip. This
 * finds the NMI's own, or returns NULL.
 */
struct pt_regs *pctr_interrupted_regs(const struct pt_regs *precise)
{
	struct pt_regs *regs = task_pt_regs(current);
	struct unwind_state state;
	bool partial = false;

	if (user_mode(regs) && regs->sp == precise->sp)
		return regs;
	for (unwind_start(&state, current, NULL, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		regs = unwind_get_entry_regs(&state, &partial);
		if (regs)
			return partial ? NULL : regs;
	}
	return NULL;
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
