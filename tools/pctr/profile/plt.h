/* SPDX-License-Identifier: MIT */
#ifndef PLT_H
#define PLT_H

#include <gelf.h>

/* @target is the function that a stub jumps to, or "" if that is not known. */
typedef void stub_visitor(GElf_Addr start, size_t size, const char *target,
			  void *context);

void each_plt_stub(Elf *elf, stub_visitor *visit, void *context);

#endif
