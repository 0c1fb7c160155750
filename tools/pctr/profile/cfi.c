// SPDX-License-Identifier: MIT
/*
 * Libdw parses the tables. Nearly every rule says only "the frame is at this
 * register plus so much, and these registers are saved at such offsets", and is
 * kept in that form. The rest are evaluated anew each time.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "cfi.h"
#include "expression.h"
#include "files.h"
#include "system.h"

#define RULE_CACHE_BITS 15
/* No ABI has its callees save more, with the return address. */
#define MAX_SAVED 8
/* How long an entry point without a table may be; ld.so's is about 60 bytes. */
#define ENTRY_BYTES 80

struct tables {
	uint64_t serial; /* unlike its address, never used again */
	Elf *elf;
	GArray *segments;
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf; /* for .debug_frame */
	bool has_debug_frame;
	uint64_t entry;
};

enum rule_kind { NO_RULE, OUTERMOST, PLAIN, COMPLEX, STUB, AFTER_CLONE };

struct rule {
	uint64_t serial, offset;
	int32_t cfa_offset;
	uint8_t kind, cfa_register, count;
	struct {
		int16_t offset;
		uint8_t number;
	} saved[MAX_SAVED];
};

static bool has_section(Elf *elf, const char *wanted, uint64_t address)
{
	Elf_Scn *section = NULL;
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(elf, &names);
	while ((section = elf_nextscn(elf, section))) {
		const char *name =
			gelf_getshdr(section, &header) ?
				elf_strptr(elf, names, header.sh_name) :
				NULL;

		if (name && g_str_has_prefix(name, wanted) &&
		    address - header.sh_addr < header.sh_size)
			return true;
	}
	return false;
}

static struct tables *tables_of(struct object *object)
{
	static uint64_t serial;
	struct tables *tables = object->tables;
	GElf_Ehdr header;
	int fd = -1;

	if (tables)
		return tables;
	tables = object->tables = g_new0(struct tables, 1);
	tables->serial = ++serial;
	if (object->kind == FILE_OBJECT || object->kind == VDSO_OBJECT)
		fd = object_file(object);
	/* Not mapped, for a file that is overwritten would then raise SIGBUS. */
	tables->elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	tables->segments = segments_of(tables->elf);
	if (!gelf_getehdr(tables->elf, &header))
		return tables;
	tables->entry = header.e_entry;
	tables->eh_frame = dwarf_getcfi_elf(tables->elf);
	tables->has_debug_frame = has_section(tables->elf, ".debug_frame", 0) ||
				  has_section(tables->elf, ".zdebug_frame", 0);
	return tables;
}

void object_drop_tables(struct object *object)
{
	struct tables *tables = object->tables;

	if (!tables)
		return;
	dwarf_cfi_end(tables->eh_frame);
	dwarf_end(tables->dwarf);
	elf_end(tables->elf);
	g_array_unref(tables->segments);
	g_clear_pointer(&object->tables, g_free);
}

/* The caller frees it. */
static Dwarf_Frame *row_at(struct tables *tables, uint64_t address)
{
	Dwarf_Frame *row;

	if (!dwarf_cfi_addrframe(tables->eh_frame, address, &row))
		return row;
	if (tables->has_debug_frame && !tables->dwarf)
		tables->dwarf =
			dwarf_begin_elf(tables->elf, DWARF_C_READ, NULL);
	tables->has_debug_frame = tables->dwarf;
	return dwarf_cfi_addrframe(dwarf_getcfi(tables->dwarf), address, &row) ?
		       NULL :
		       row;
}

/* Returns false if the rule for the register does not fit the short form. */
static bool add_saved(struct rule *rule, Dwarf_Frame *row, unsigned int number,
		      const struct stack_frame *frame)
{
	Dwarf_Op room[3], *ops;
	size_t count;
	int64_t offset;

	if (dwarf_frame_register(row, (int)number, room, &ops, &count))
		return false;
	/* Libdw 0.188 calls an untouched rbx undefined, so the two mean the same here. */
	if (!count)
		return number != frame->ip;
	if (ops[0].atom != DW_OP_call_frame_cfa)
		return false;
	if (number == frame->sp)
		return count == 2 && ops[1].atom == DW_OP_stack_value;
	offset = count == 2 ? (int64_t)ops[1].number : 0;
	if (count > 2 || (count == 2 && ops[1].atom != DW_OP_plus_uconst) ||
	    offset != (int16_t)offset || rule->count == MAX_SAVED)
		return false;
	rule->saved[rule->count].offset = (int16_t)offset;
	rule->saved[rule->count++].number = number;
	return true;
}

static enum rule_kind shorten(struct rule *rule, Dwarf_Frame *row,
			      const struct stack_frame *frame)
{
	Dwarf_Op room[3], *ops;
	bool is_signal;
	size_t count;

	if (dwarf_frame_info(row, NULL, NULL, &is_signal) != (int)frame->ip ||
	    dwarf_frame_register(row, (int)frame->ip, room, &ops, &count))
		return COMPLEX;
	if (!count && ops)
		return OUTERMOST;
	if (is_signal || dwarf_frame_cfa(row, &ops, &count) || count != 1 ||
	    ops->atom != DW_OP_bregx || ops->number >= REGISTERS ||
	    (int64_t)ops->number2 != (int32_t)ops->number2)
		return COMPLEX;
	rule->cfa_register = ops->number;
	rule->cfa_offset = (int32_t)ops->number2;
	for (unsigned int number = 0; number <= frame->ip; number++)
		if (!add_saved(rule, row, number, frame))
			return COMPLEX;
	return PLAIN;
}

/*
 * Some linkers write no table for the PLT. At a stub's jump through the GOT,
 * nothing has been pushed; but the first stub, for the lazy binder, has pushed.
 */
static bool is_at_stub(struct place place, uint64_t address)
{
	uint8_t code[10];
	const uint8_t *at = code + 6;

	if (!has_section(place.object->tables->elf, ".plt", address) &&
	    !has_section(place.object->tables->elf, ".iplt", address))
		return false;
	if (!read_code(place, -6, code, sizeof(code)) ||
	    !memcmp(code, "\xff\x35", 2) || !memcmp(code, "\xff\xb3", 2))
		return false;
	at += *at == 0xf2; /* bnd */
	return !memcmp(code + 6, "\xf3\x0f\x1e", 3) /* endbr */ ||
	       !memcmp(at, "\xff\x25", 2) || !memcmp(at, "\xff\xa3", 2);
}

/* Glibc ends clone()'s table at the system call, since two threads return from it. */
static bool is_after_clone(struct place place, uint64_t address)
{
	/* syscall; test %rax, %rax */
	static const uint8_t expected[] = { 0x0f, 0x05, 0x48, 0x85, 0xc0 };
	g_autofree Dwarf_Frame *before =
		row_at(place.object->tables, address - 3);
	uint8_t code[sizeof(expected)];

	return before && read_code(place, -2, code, sizeof(code)) &&
	       !memcmp(code, expected, sizeof(code));
}

static bool is_in_entry_point(struct tables *tables, uint64_t address)
{
	if (!tables->entry || address - tables->entry >= ENTRY_BYTES)
		return false;
	/* A function with a table, on the way there, would have ended it. */
	for (uint64_t at = tables->entry; at < address; at++) {
		g_autofree Dwarf_Frame *row = row_at(tables, at);

		if (row)
			return false;
	}
	return tables->eh_frame;
}

static void find_rule(struct rule *rule, struct place place,
		      const struct stack_frame *frame)
{
	struct tables *tables = place.object->tables;
	g_autofree Dwarf_Frame *row = NULL;
	uint64_t address;

	*rule = (struct rule){ tables->serial, place.offset };
	if (!address_in(tables->segments, place.offset, &address))
		return;
	row = row_at(tables, address);
	if (row)
		rule->kind = shorten(rule, row, frame);
	else if (is_at_stub(place, address))
		rule->kind = STUB;
	else if (is_after_clone(place, address))
		rule->kind = AFTER_CLONE;
	else if (is_in_entry_point(tables, address))
		rule->kind = OUTERMOST;
}

bool cfi_covers(struct place place)
{
	struct tables *tables = tables_of(place.object);
	g_autofree Dwarf_Frame *row = NULL;
	uint64_t address;

	if (address_in(tables->segments, place.offset, &address))
		row = row_at(tables, address);
	return row;
}

/*
 * Compilers do not note that an epilogue has popped a register. Its slot is then
 * below the stack pointer, and the register has the caller's value already.
 */
static void restore(struct stack_frame *caller, unsigned int number,
		    uint64_t slot, uint64_t sp)
{
	if (read_stack(caller, slot, &caller->regs[number]))
		caller->known |= 1U << number;
	else if (slot >= sp || number == caller->ip)
		caller->known &= ~(1U << number);
}

static enum step take_plain_step(struct stack_frame *frame,
				 const struct rule *rule)
{
	uint64_t cfa = frame->regs[rule->cfa_register] + rule->cfa_offset;

	if (!(frame->known >> rule->cfa_register & 1))
		return STEP_FAILED;
	for (unsigned int i = 0; i < rule->count; i++)
		restore(frame, rule->saved[i].number,
			cfa + rule->saved[i].offset, frame->regs[frame->sp]);
	frame->regs[frame->sp] = cfa;
	frame->interrupted = false;
	return STEP_TAKEN;
}

static enum step leave_frameless_code(struct stack_frame *frame)
{
	struct rule rule = { .cfa_register = frame->sp,
			     .cfa_offset = (int32_t)frame->word,
			     .count = 1,
			     .saved = {
				     { (int16_t)-frame->word, frame->ip } } };

	return take_plain_step(frame, &rule);
}

/* Signal frames, PLTs and functions that realign the stack. */
static enum step take_complex_step(struct stack_frame *frame,
				   struct place place)
{
	struct tables *tables = place.object->tables;
	struct stack_frame caller = *frame;
	g_autofree Dwarf_Frame *row = NULL;
	Dwarf_Op room[3], *ops;
	uint64_t address, cfa, value;
	size_t count;

	if (address_in(tables->segments, place.offset, &address))
		row = row_at(tables, address);
	if (!row ||
	    dwarf_frame_info(row, NULL, NULL, &caller.interrupted) !=
		    (int)frame->ip ||
	    dwarf_frame_cfa(row, &ops, &count) ||
	    evaluate(ops, count, frame, 0, &cfa) == NO_RESULT)
		return STEP_FAILED;

	caller.regs[caller.sp] = cfa;
	for (unsigned int number = 0; number <= frame->ip; number++) {
		enum result result;

		if (dwarf_frame_register(row, (int)number, room, &ops, &count))
			return STEP_FAILED;
		if (!count && number != frame->ip)
			continue;
		result = evaluate(ops, count, frame, cfa, &value);
		if (result == AN_ADDRESS) {
			restore(&caller, number, value, frame->regs[frame->sp]);
		} else if (result == A_VALUE) {
			caller.regs[number] = value;
			caller.known |= 1U << number;
		} else {
			caller.known &= ~(1U << number);
		}
	}
	*frame = caller;
	return STEP_TAKEN;
}

enum step cfi_step(struct stack_frame *frame, struct place place)
{
	static struct rule rules[1 << RULE_CACHE_BITS];
	uint64_t serial = tables_of(place.object)->serial;
	struct rule *rule =
		&rules[slot_of(serial, place.offset, RULE_CACHE_BITS)];

	if (rule->serial != serial || rule->offset != place.offset)
		find_rule(rule, place, frame);
	switch (rule->kind) {
	case PLAIN:
		return take_plain_step(frame, rule);
	case COMPLEX:
		return take_complex_step(frame, place);
	case STUB:
		return leave_frameless_code(frame);
	case AFTER_CLONE:
		/* The new thread has 0 in rax. */
		return frame->regs[0] ? leave_frameless_code(frame) :
					STEP_OUTERMOST;
	case OUTERMOST:
		return STEP_OUTERMOST;
	default:
		return STEP_NO_RULE;
	}
}
