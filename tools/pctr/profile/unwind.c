// SPDX-License-Identifier: MIT
#include "cfi.h"
#include "files.h"
#include "unwind.h"

#define CALL_BYTES 5 /* of a direct one */
#define LONGEST_CALL 7

enum call { NO_CALL, CALL_TO_TABLES, OTHER_CALL };

/* The length of "call *operand", from its ModRM byte and the one after that. */
static unsigned int indirect_call_bytes(const uint8_t *modrm)
{
	unsigned int mod = *modrm >> 6, base = *modrm & 7;
	bool has_sib = mod != 3 && base == 4;

	base = has_sib ? modrm[1] & 7 : base;
	return 2 + has_sib +
	       (mod == 1			? 1 :
		mod == 2 || (!mod && base == 5) ? 4 :
						  0);
}

/* What comes before a would-be return address. JIT code cannot be read. */
static enum call call_before(const struct view *view, uint64_t address)
{
	struct place place = place_of(view, IN_USER, address - 1), target;
	uint8_t code[LONGEST_CALL + 1] = { 0 };
	const uint8_t *end = code + LONGEST_CALL;
	int32_t distance;

	if (!place.object)
		return NO_CALL;
	if (place.object->kind != FILE_OBJECT)
		return OTHER_CALL;
	if (!read_code(place, 1 - LONGEST_CALL, code, LONGEST_CALL))
		return NO_CALL;

	memcpy(&distance, end - sizeof(distance), sizeof(distance));
	target = place_of(view, IN_USER, address + distance);
	if (end[-CALL_BYTES] == 0xe8 && target.object)
		return cfi_covers(target) ? CALL_TO_TABLES : OTHER_CALL;
	for (const uint8_t *at = code; at + 1 < end; at++)
		if (*at == 0xff && (at[1] >> 3 & 7) == 2 &&
		    at + indirect_call_bytes(at + 1) == end)
			return OTHER_CALL;
	return NO_CALL;
}

/*
 * For code that has no table, as a JIT compiler's. If it keeps no frame pointer,
 * the register still points to some caller's frame, and following that would
 * silently skip a caller. So any sign of that fails the step.
 */
static enum step follow_frame_pointer(const struct view *view,
				      struct stack_frame *frame)
{
	uint64_t sp = frame->regs[frame->sp], bp = frame->regs[frame->bp];
	uint64_t top, outer_bp, address;

	if (!(frame->known >> frame->bp & 1) || bp < sp ||
	    !read_stack(frame, bp, &outer_bp) ||
	    !read_stack(frame, bp + frame->word, &address) ||
	    call_before(view, address) != OTHER_CALL)
		return STEP_FAILED;
	/* A return address on top, or under the pushed pointer: no frame is set up. */
	if (frame->interrupted && bp != sp && read_stack(frame, sp, &top) &&
	    (top == bp || call_before(view, top) != NO_CALL))
		return STEP_FAILED;

	frame->regs[frame->ip] = address;
	frame->regs[frame->bp] = outer_bp;
	frame->regs[frame->sp] = bp + 2UL * frame->word;
	frame->known = 1U << frame->ip | 1U << frame->bp | 1U << frame->sp;
	frame->interrupted = false;
	return STEP_TAKEN;
}

static enum step step(const struct view *view, struct stack_frame *frame,
		      struct place place)
{
	uint64_t sp = frame->regs[frame->sp];
	bool was_interrupted = frame->interrupted;
	enum step result = cfi_step(frame, place);

	if (result == STEP_NO_RULE)
		result = follow_frame_pointer(view, frame);
	if (result != STEP_TAKEN)
		return result;
	/* Callers lie higher up, but a signal may come from another stack. */
	if (!(frame->known >> frame->ip & 1) ||
	    (!frame->interrupted &&
	     frame->regs[frame->sp] + was_interrupted <= sp))
		return STEP_FAILED;
	return STEP_TAKEN;
}

void unwind(const struct view *view, struct sample *sample, uint64_t *chain)
{
	struct stack_frame frame = innermost_frame(sample->user);
	enum step result = STEP_TAKEN;
	size_t depth = 0;

	for (; depth < MIN(sample->depth, MAX_CHAIN / 2) &&
	       sample->stack[depth] != (uint64_t)PERF_CONTEXT_USER;
	     depth++)
		chain[depth] = sample->stack[depth];

	/* Each round adds two at most, and the last mark one. */
	while (result == STEP_TAKEN && depth + 3 <= MAX_CHAIN) {
		uint64_t ip = frame.regs[frame.ip];
		struct place place =
			place_of(view, IN_USER, ip - !frame.interrupted);

		if (is_mark(ip) || (!place.object && !frame.interrupted))
			break;
		if (frame.interrupted)
			chain[depth++] = PERF_CONTEXT_USER;
		chain[depth++] = ip;
		result = place.object ? step(view, &frame, place) : STEP_FAILED;
	}
	if (result != STEP_OUTERMOST)
		chain[depth++] = CUT_MARK;
	sample->stack = chain;
	sample->depth = depth;
	sample->user = NULL;
}
