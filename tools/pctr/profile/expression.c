// SPDX-License-Identifier: MIT
/* It has what compilers and assembly authors use there, so no branches. */
#include <dwarf.h>

#include "expression.h"

#define MAX_OPERANDS 16

static bool read_register(const struct stack_frame *frame, uint64_t number,
			  uint64_t offset, uint64_t *value)
{
	if (number >= REGISTERS || !(frame->known >> number & 1))
		return false;
	*value = frame->regs[number] + offset;
	return true;
}

static bool is_between(unsigned int atom, unsigned int first, unsigned int last)
{
	return atom >= first && atom <= last;
}

/* Returns false unless @op pushes a value without taking one. */
static bool load(const Dwarf_Op *op, const struct stack_frame *frame,
		 uint64_t cfa, uint64_t *value)
{
	if (is_between(op->atom, DW_OP_breg0, DW_OP_breg31))
		return read_register(frame, op->atom - DW_OP_breg0, op->number,
				     value);
	if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
		return read_register(frame, op->number,
				     op->atom == DW_OP_bregx ? op->number2 : 0,
				     value);
	if (is_between(op->atom, DW_OP_lit0, DW_OP_lit31))
		*value = op->atom - DW_OP_lit0;
	else if (is_between(op->atom, DW_OP_const1u, DW_OP_consts))
		*value = op->number;
	else if (op->atom == DW_OP_call_frame_cfa)
		*value = cfa;
	else
		return false;
	return true;
}

static bool combine(unsigned int atom, uint64_t *a, uint64_t b)
{
	switch (atom) {
	case DW_OP_plus:
		*a += b;
		return true;
	case DW_OP_minus:
		*a -= b;
		return true;
	case DW_OP_mul:
		*a *= b;
		return true;
	case DW_OP_and:
		*a &= b;
		return true;
	case DW_OP_or:
		*a |= b;
		return true;
	case DW_OP_shl:
		*a = b < 64 ? *a << b : 0;
		return true;
	case DW_OP_shr:
		*a = b < 64 ? *a >> b : 0;
		return true;
	case DW_OP_ge:
		*a = (int64_t)*a >= (int64_t)b;
		return true;
	case DW_OP_lt:
		*a = (int64_t)*a < (int64_t)b;
		return true;
	default:
		return atom == DW_OP_drop;
	}
}

enum result evaluate(const Dwarf_Op *ops, size_t count,
		     const struct stack_frame *frame, uint64_t cfa,
		     uint64_t *result)
{
	uint64_t operands[MAX_OPERANDS];
	enum result kind = AN_ADDRESS;
	int top = -1;

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (op->atom == DW_OP_stack_value || op->atom == DW_OP_regx)
			kind = A_VALUE;
		if (top + 1 < MAX_OPERANDS &&
		    load(op, frame, cfa, &operands[top + 1]))
			top++;
		else if (top < 0)
			return NO_RESULT;
		else if (op->atom == DW_OP_plus_uconst)
			operands[top] += op->number;
		else if (top &&
			 combine(op->atom, &operands[top - 1], operands[top]))
			top--;
		else if (op->atom != DW_OP_stack_value &&
			 (op->atom != DW_OP_deref ||
			  !read_stack(frame, operands[top], &operands[top])))
			return NO_RESULT;
	}
	if (top < 0)
		return NO_RESULT;
	*result = frame->word == 8 ? operands[top] : (uint32_t)operands[top];
	return kind;
}
