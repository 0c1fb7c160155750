/* SPDX-License-Identifier: MIT */
/* Evaluates the DWARF expressions of unwind tables, as libdw has parsed them. */
#ifndef PCTR_EXPRESSION_H
#define PCTR_EXPRESSION_H

#include <elfutils/libdw.h>

#include "stackframe.h"

enum result { NO_RESULT, AN_ADDRESS, A_VALUE };

enum result evaluate(const Dwarf_Op *ops, size_t count,
		     const struct stack_frame *frame, uint64_t cfa,
		     uint64_t *result);

#endif
