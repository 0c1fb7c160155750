/* SPDX-License-Identifier: MIT */
/* One frame of a user stack that was copied with a sample. */
#ifndef PCTR_STACKFRAME_H
#define PCTR_STACKFRAME_H

#include "perfdata.h"

struct stack_frame {
	const struct user_stack *stack;
	uint64_t regs[REGISTERS];
	uint32_t known; /* a bit for each register */
	/* The size of a word, and which registers these are in such a process. */
	unsigned int word, sp, bp, ip;
	/* The ip is where the code was stopped, and no return address. */
	bool interrupted;
};

static inline struct stack_frame innermost_frame(const struct user_stack *stack)
{
	bool wide = stack->is_64bit;
	struct stack_frame frame = { .stack = stack,
				     .known = stack->known,
				     .word = wide ? 8 : 4,
				     .sp = wide ? 7 : 4,
				     .bp = wide ? 6 : 5,
				     .ip = wide ? 16 : 8,
				     .interrupted = true };

	for (unsigned int i = 0; i < REGISTERS; i++)
		frame.regs[i] = wide ? stack->regs[i] :
				       (uint32_t)stack->regs[i];
	return frame;
}

/* Returns false if the word is not in the copy. */
static inline bool read_stack(const struct stack_frame *frame, uint64_t address,
			      uint64_t *word)
{
	const struct user_stack *stack = frame->stack;
	uint64_t at = address - stack->regs[frame->sp];
	uint32_t narrow;

	at = stack->is_64bit ? at : (uint32_t)at;
	if (at >= stack->size || stack->size - at < frame->word)
		return false;
	if (stack->is_64bit) {
		memcpy(word, stack->bytes + at, sizeof(*word));
	} else {
		memcpy(&narrow, stack->bytes + at, sizeof(narrow));
		*word = narrow;
	}
	return true;
}

#endif
