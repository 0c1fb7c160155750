/* SPDX-License-Identifier: MIT */
/* Steps from a frame to its caller's by DWARF's call frame information. */
#ifndef PCTR_CFI_H
#define PCTR_CFI_H

#include "object.h"
#include "stackframe.h"

enum step {
	STEP_TAKEN,
	STEP_OUTERMOST, /* it is the thread's first frame */
	STEP_NO_RULE, /* no table covers the place; the frame is unchanged */
	STEP_FAILED,
};

/* Makes @frame, whose code is at @place, its caller's. */
enum step cfi_step(struct stack_frame *frame, struct place place);
bool cfi_covers(struct place place);
void object_drop_tables(struct object *object);

#endif
