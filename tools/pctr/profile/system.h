/* SPDX-License-Identifier: MIT */
/* Facts about the running kernel and about ELF files. */
#ifndef PCTR_SYSTEM_H
#define PCTR_SYSTEM_H

#include <gelf.h>
#include <sys/stat.h>

#include "perfdata.h"

struct build_id build_id_of(Elf *elf);
struct build_id build_id_of_file(int fd);
/* An array of the GElf_Phdr of each loaded segment. */
GArray *segments_of(Elf *elf);
/* Returns false if no part of the file is loaded from @offset. */
bool address_in(const GArray *segments, uint64_t offset, uint64_t *address);
/* @module is NULL for the kernel itself. */
struct build_id kernel_build_id(const char *module);
bool same_build(const struct build_id *a, const struct build_id *b);
/* Opens it for reading only if it is a regular file; a FIFO would hang. */
int open_regular(const char *path);
/* The same, with links followed as if the directory @root were "/". */
int open_regular_in(int root, const char *path);
/* These two take a path as the process @pid would, whatever its mount namespace. */
int open_as_process(uint32_t pid, const char *path);
int open_directory_of(uint32_t pid, const char *path);
/* Writes all of @from to @to. Returns 0 or an errno. */
int copy_file(int to, int from);
bool has_debuginfod(void);
bool is_later(struct timespec a, struct timespec b);
/* Whether the file was written to since fstat() gave @before. */
bool has_changed(int fd, const struct stat *before);

struct kernel_symbol {
	uint64_t address;
	char type;
	char *name, *module;
};

#define KALLSYMS "/proc/kallsyms"

/* Visits KALLSYMS, or a copy, until @visit returns false. Closes @fd. */
void each_kernel_symbol(int fd,
			bool (*visit)(const struct kernel_symbol *, void *),
			void *context);
/* 0 if the kernel hides it. */
uint64_t kernel_symbol_address(const char *name);
void each_module(void (*visit)(const char *name, uint64_t start, uint64_t size,
			       void *),
		 void *context);

#endif
