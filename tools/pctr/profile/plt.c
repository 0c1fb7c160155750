// SPDX-License-Identifier: MIT
/* Names the stubs through which code calls other objects. They have no symbols. */
#include <glib.h>
#include <string.h>

#include "plt.h"

#define JUMP "\xff\x25" /* jmp *offset(%rip) */
#define JUMP_BYTES 6

static void add_slots(Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
		      GHashTable *slots)
{
	Elf_Scn *table = elf_getscn(elf, header->sh_link);
	Elf_Data *relocations = elf_getdata(section, NULL),
		 *symbols = elf_getdata(table, NULL);
	GElf_Shdr table_header;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!gelf_getshdr(table, &table_header))
		return;
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++)
		if (GELF_R_SYM(relocation.r_info) &&
		    gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info),
				&symbol))
			g_hash_table_insert(
				slots, GSIZE_TO_POINTER(relocation.r_offset),
				elf_strptr(elf, table_header.sh_link,
					   symbol.st_name));
}

static void visit_stubs(Elf_Data *code, const GElf_Shdr *header,
			GHashTable *slots, stub_visitor *visit, void *context)
{
	size_t size = header->sh_entsize == 8 ? 8 : 16;

	for (size_t at = 0; code && code->d_buf && at + size <= code->d_size;
	     at += size) {
		const char *stub = (const char *)code->d_buf + at,
			   *target = NULL;
		const char *jump = memmem(stub, size - sizeof(int32_t), JUMP,
					  strlen(JUMP));
		GElf_Addr start = header->sh_addr + at;
		int32_t offset;

		if (jump) {
			memcpy(&offset, jump + strlen(JUMP), sizeof(offset));
			target = g_hash_table_lookup(
				slots, GSIZE_TO_POINTER(start + (jump - stub) +
							JUMP_BYTES + offset));
		}
		visit(start, size, target ? target : "", context);
	}
}

void each_plt_stub(Elf *elf, stub_visitor *visit, void *context)
{
	/* Names, by their address in the GOT. */
	GHashTable *slots = g_hash_table_new(NULL, NULL);
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, &header) &&
		    header.sh_type == SHT_RELA)
			add_slots(elf, section, &header, slots);
	while ((section = elf_nextscn(elf, section))) {
		const char *name =
			gelf_getshdr(section, &header) ?
				elf_strptr(elf, names, header.sh_name) :
				NULL;

		if (name && g_str_has_prefix(name, ".plt"))
			visit_stubs(elf_getdata(section, NULL), &header, slots,
				    visit, context);
	}
	g_hash_table_unref(slots);
}
