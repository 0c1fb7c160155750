// SPDX-License-Identifier: MIT
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <unistd.h>

#include "files.h"
#include "inlines.h"
#include "plt.h"
#include "symbols.h"
#include "system.h"
#include "text.h"

#define PAGE_BYTES 4096

/* The kernel alone has over 100,000. */
struct symbol {
	uint64_t start;
	const char *name;
	uint32_t size;
	uint8_t binding; /* 2 for global, 1 for local, 0 for weak */
	bool shown; /* the name is demangled and printable by now */
};

struct symbols {
	GArray *list; /* of struct symbol, by address */
	GStringChunk *strings;
	uint64_t base; /* of the kernel or the module, in its list of symbols */
	off_t map_bytes; /* how much of a JIT map has been read */
	/* For an ELF file that could be read; else NULL. */
	GArray *segments;
	Dwfl *dwfl;
	Dwfl_Module *module;
	Dwarf_Addr bias; /* that libdwfl adds to the file's addresses */
	struct inlines *inlines;
};

static void add_symbol(struct symbols *symbols, uint64_t start, uint64_t size,
		       const char *name, int binding)
{
	struct symbol symbol = { start, name, MIN(size, UINT32_MAX), binding };

	g_array_append_val(symbols->list, symbol);
}

/* Of several names for one address, this is the one that perf would show. */
static int by_address_then_merit(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	size_t underscores_a, underscores_b;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (!a->size != !b->size)
		return a->size ? -1 : 1;
	if (a->binding != b->binding)
		return b->binding - a->binding;
	underscores_a = strspn(a->name, "_");
	underscores_b = strspn(b->name, "_");
	if (underscores_a != underscores_b)
		return underscores_a < underscores_b ? -1 : 1;
	if (strlen(a->name) != strlen(b->name))
		return strlen(a->name) > strlen(b->name) ? -1 : 1;
	return 0;
}

static int by_address(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static bool is_sorted(const GArray *symbols)
{
	for (unsigned int i = 1; i < symbols->len; i++)
		if (by_address(&g_array_index(symbols, struct symbol, i - 1),
			       &g_array_index(symbols, struct symbol, i)) > 0)
			return false;
	return true;
}

/*
 * One with no size reaches to the next, unless it is a label within a function.
 * Outside ELF files, the last name given for an address counts; GLib's sort is
 * stable.
 */
static void sort_symbols(GArray *list, bool elf)
{
	struct symbol *symbols = (struct symbol *)list->data;
	unsigned int kept = 0;

	if (elf || !is_sorted(list))
		g_array_sort(list, elf ? by_address_then_merit : by_address);
	for (unsigned int i = 0; i < list->len; i++) {
		struct symbol *last = kept ? &symbols[kept - 1] : NULL;

		if (last && symbols[i].start == last->start) {
			*last = elf ? *last : symbols[i];
			continue;
		}
		if (last && !symbols[i].size &&
		    symbols[i].start - last->start < last->size)
			continue;
		if (last && !last->size)
			last->size =
				MIN(symbols[i].start - last->start, UINT32_MAX);
		symbols[kept++] = symbols[i];
	}
	if (kept && !symbols[kept - 1].size)
		symbols[kept - 1].size =
			PAGE_BYTES - symbols[kept - 1].start % PAGE_BYTES;
	g_array_set_size(list, kept);
}

static void add_stub(GElf_Addr start, size_t size, const char *target,
		     void *context)
{
	struct symbols *symbols = context;
	g_autofree char *name = g_strconcat(target, "@plt", NULL);

	add_symbol(symbols, start + symbols->bias, size,
		   g_string_chunk_insert(symbols->strings, name), 0);
}

/* Assembly often gives its entry points no type, as ld.so does _start. */
static bool names_code(const GElf_Sym *symbol, Elf *elf, GElf_Word section)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	GElf_Shdr header;

	if (type != STT_NOTYPE)
		return section != SHN_UNDEF &&
		       (type == STT_FUNC || type == STT_GNU_IFUNC);
	return gelf_getshdr(elf_getscn(elf, section), &header) &&
	       (header.sh_flags & SHF_EXECINSTR);
}

static void read_elf_symbols(struct symbols *symbols, Elf *elf)
{
	int count = dwfl_module_getsymtab(symbols->module);

	symbols->segments = segments_of(elf);
	each_plt_stub(elf, add_stub, symbols);
	for (int i = 1; i < count; i++) {
		GElf_Addr address;
		GElf_Word section;
		GElf_Sym symbol;
		Elf *home;
		const char *name = dwfl_module_getsym_info(symbols->module, i,
							   &symbol, &address,
							   &section, &home,
							   NULL);
		int binding;

		if (!name || !*name || !names_code(&symbol, home, section))
			continue;
		binding = GELF_ST_BIND(symbol.st_info);
		add_symbol(symbols, address, symbol.st_size, name,
			   binding == STB_GLOBAL ? 2 : binding != STB_WEAK);
	}
}

static bool has_linked_file(const char *path, const char *link)
{
	static const char *const places[][2] = { { "", "" },
						 { "", ".debug" },
						 { "/usr/lib/debug", "" } };
	g_autofree char *directory = g_path_get_dirname(path),
			*base = g_path_get_basename(path),
			*usual = g_strconcat(base, ".debug", NULL);

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		g_autofree char *file =
			g_build_filename(places[i][0], directory, places[i][1],
					 link ? link : usual, NULL);

		if (!access(file, F_OK))
			return true;
	}
	return false;
}

/*
 * When libdw's full search finds nothing it loads the debuginfod client, and
 * with it curl and two TLS libraries, even if there is no server to ask.
 */
static int find_debuginfo(Dwfl_Module *module, void **data, const char *name,
			  Dwarf_Addr base, const char *path, const char *link,
			  GElf_Word crc, char **found)
{
	bool full = has_debuginfod() || !path || (link && strchr(link, '/')) ||
		    has_linked_file(path, link);

	return (full ? dwfl_standard_find_debuginfo :
		       dwfl_build_id_find_debuginfo)(module, data, name, base,
						     path, link, crc, found);
}

static void load_elf(struct object *object, struct symbols *symbols)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_build_id_find_elf,
		.find_debuginfo = find_debuginfo,
		.section_address = dwfl_offline_section_address
	};
	int fd = object_file(object);
	Elf *elf = NULL;

	if (fd < 0)
		return;
	/* Libdwfl takes the descriptor over, if it succeeds. */
	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	symbols->dwfl = dwfl_begin(&callbacks);
	symbols->module = dwfl_report_elf(symbols->dwfl, object->name,
					  object->path, fd, 0, false);
	dwfl_report_end(symbols->dwfl, NULL, NULL);
	if (symbols->module)
		elf = dwfl_module_getelf(symbols->module, &symbols->bias);
	else
		close(fd);

	if (elf)
		read_elf_symbols(symbols, elf);
	else
		distrust(object, "is not an ELF file");
}

/* Reads the lines, of "START SIZE NAME", that are new. Returns whether any were. */
static bool read_jit_map(struct object *object, struct symbols *symbols)
{
	int fd = object_file(object);
	FILE *file = fd < 0 ? NULL : fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "r");
	unsigned int before = symbols->list->len;
	g_autofree char *line = NULL;
	size_t room = 0;

	if (!file)
		return false;
	fseeko(file, symbols->map_bytes, SEEK_SET);
	for (ssize_t length; (length = getline(&line, &room, file)) > 0;) {
		char *at;
		uint64_t start = strtoull(line, &at, 16),
			 size = strtoull(at, &at, 16);

		/* A line with no end yet is read again next time. */
		symbols->map_bytes += line[length - 1] == '\n' ? length : 0;
		if (size && *g_strstrip(at))
			add_symbol(symbols, start, size,
				   g_string_chunk_insert(symbols->strings, at),
				   0);
	}
	fclose(file);
	return symbols->list->len != before;
}

static struct symbols *new_symbols(void)
{
	struct symbols *symbols = g_new0(struct symbols, 1);

	symbols->list = g_array_new(false, false, sizeof(struct symbol));
	symbols->strings = g_string_chunk_new(PAGE_BYTES);
	return symbols;
}

static void add_text_symbol(struct symbols *symbols,
			    const struct kernel_symbol *symbol)
{
	if (!symbol->address || !strchr("tTwW", symbol->type))
		return;
	if (!symbol->module && !strcmp(symbol->name, "_text"))
		symbols->base = symbol->address;
	/* Padding before each function has a symbol too, but never a sample. */
	if (strncmp(symbol->name, "__pfx_", strlen("__pfx_")) != 0)
		add_symbol(symbols, symbol->address, 0,
			   g_string_chunk_insert(symbols->strings,
						 symbol->name),
			   0);
}

static bool add_if_the_kernels(const struct kernel_symbol *symbol,
			       void *symbols)
{
	if (!symbol->module)
		add_text_symbol(symbols, symbol);
	return true;
}

static bool add_by_module(const struct kernel_symbol *symbol, void *modules)
{
	const char *module = symbol->module ? symbol->module : "";
	struct symbols *symbols = g_hash_table_lookup(modules, module);

	if (!symbols) {
		symbols = new_symbols();
		g_hash_table_insert(modules, g_strdup(module), symbols);
	}
	add_text_symbol(symbols, symbol);
	return true;
}

static void note_module_base(const char *name, uint64_t start, uint64_t size,
			     void *modules)
{
	struct symbols *symbols = g_hash_table_lookup(modules, name);

	if (symbols)
		symbols->base = start;
}

static void load_running_kernel(struct object *object, struct symbols *symbols)
{
	/* KALLSYMS is slow, so it is read once for the kernel ("") and all modules. */
	static GHashTable *modules;
	g_autofree char *module =
		object->kind == KERNEL_OBJECT ?
			NULL :
			g_strndup(object->name + 1, strlen(object->name) - 2);
	struct build_id running = kernel_build_id(module);
	struct symbols *known;

	if (object->build_id.size && !same_build(&running, &object->build_id)) {
		distrust(object, "is not the one that is running now");
		return;
	}
	if (!modules) {
		modules = g_hash_table_new(g_str_hash, g_str_equal);
		each_kernel_symbol(open_regular(KALLSYMS), add_by_module,
				   modules);
		each_module(note_module_base, modules);
	}
	known = g_hash_table_lookup(modules, module ? module : "");
	if (!known || !known->base) {
		distrust(object,
			 "has no symbols in " KALLSYMS " that you may read");
		return;
	}
	g_array_unref(symbols->list);
	symbols->list = g_array_ref(known->list);
	symbols->base = known->base;
}

static struct symbols *symbols_of(struct object *object)
{
	bool elf = object->kind == FILE_OBJECT || object->kind == VDSO_OBJECT;
	struct symbols *symbols = object->symbols;

	if (symbols)
		return symbols;
	symbols = object->symbols = new_symbols();
	if (object->kind == KERNEL_OBJECT)
		each_kernel_symbol(kernel_symbols_file(object),
				   add_if_the_kernels, symbols);
	if (elf)
		load_elf(object, symbols);
	else if (object->kind == JIT_OBJECT)
		read_jit_map(object, symbols);
	else if (object->kind != NAMELESS_OBJECT && !symbols->base)
		load_running_kernel(object, symbols);
	sort_symbols(symbols->list, elf);
	return symbols;
}

void object_name_symbols(struct object *object, const char *const *names,
			 unsigned int size)
{
	object->symbols = new_symbols();
	for (uint64_t i = 0; names[i]; i++)
		add_symbol(object->symbols, i * size, size, names[i], 0);
}

bool object_reread_symbols(struct object *object)
{
	if (object->kind != JIT_OBJECT || !object->symbols ||
	    !read_jit_map(object, object->symbols))
		return false;
	sort_symbols(object->symbols->list, false);
	return true;
}

void object_drop_symbols(struct object *object)
{
	struct symbols *symbols = object->symbols;

	if (!symbols)
		return;
	g_array_unref(symbols->list);
	g_string_chunk_free(symbols->strings);
	g_clear_pointer(&symbols->segments, g_array_unref);
	g_clear_pointer(&symbols->inlines, inlines_free);
	dwfl_end(symbols->dwfl);
	g_clear_pointer(&object->symbols, g_free);
}

/* As the list of symbols has it. Returns false if no code is loaded from there. */
static bool address_of(struct place place, uint64_t *address)
{
	const struct symbols *symbols = symbols_of(place.object);

	*address = symbols->base + place.offset;
	if (!symbols->segments)
		return true;
	if (!address_in(symbols->segments, place.offset, address))
		return false;
	*address += symbols->bias;
	return true;
}

struct function function_at(struct place place)
{
	GArray *list = symbols_of(place.object)->list;
	unsigned int low = 0, high;
	struct symbol *symbol;
	uint64_t address;

	high = address_of(place, &address) ? list->len : 0;
	while (low < high) {
		unsigned int middle = low + (high - low) / 2;

		if (g_array_index(list, struct symbol, middle).start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	symbol = low ? &g_array_index(list, struct symbol, low - 1) : NULL;
	if (!symbol || address - symbol->start >= symbol->size)
		return (struct function){ 0 };

	if (!symbol->shown)
		symbol->name = demangled(symbol->name);
	symbol->shown = true;
	return (struct function){ symbol->name,
				  place.offset - (address - symbol->start),
				  symbol->start - place.object->symbols->bias,
				  symbol->size };
}

struct source_line source_line_at(struct place place)
{
	struct source_line found = { 0 };
	Dwfl_Line *line = NULL;
	uint64_t address;

	if (address_of(place, &address) && place.object->symbols->segments)
		line = dwfl_module_getsrc(place.object->symbols->module,
					  address);
	if (line) {
		found.file = dwfl_lineinfo(line, NULL, &found.number, NULL,
					   NULL, NULL);
		found.directory = dwfl_line_comp_dir(line);
	}
	return found;
}

unsigned int inlined_at(struct place place, struct inlined *calls)
{
	struct symbols *symbols = symbols_of(place.object);
	uint64_t address;

	if (!symbols->segments || !address_of(place, &address))
		return 0;
	if (!symbols->inlines)
		symbols->inlines = inlines_new(symbols->module);
	return inlines_find(symbols->inlines, address, calls);
}
