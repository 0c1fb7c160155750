/* SPDX-License-Identifier: MIT */
/* Facts about the running kernel and about ELF files. */
#ifndef PCTR_SYSTEM_H
#define PCTR_SYSTEM_H

#include <libelf.h>

#include "perfdata.h"

struct build_id build_id_of(Elf *elf);
/* @module is NULL for the kernel itself. */
struct build_id kernel_build_id(const char *module);
bool same_build(const struct build_id *a, const struct build_id *b);
/* Opens it for reading only if it is a regular file; a FIFO would hang. */
int open_regular(const char *path);

struct kernel_symbol {
	uint64_t address;
	char type;
	char *name, *module;
};

/* Visits /proc/kallsyms until @visit returns false. */
void each_kernel_symbol(bool (*visit)(const struct kernel_symbol *, void *),
			void *context);
/* 0 if the kernel hides it. */
uint64_t kernel_symbol_address(const char *name);
void each_module(void (*visit)(const char *name, uint64_t start, uint64_t size,
			       void *),
		 void *context);

#endif
