// SPDX-License-Identifier: MIT
#include <elfutils/libdwfl.h>
#include <libiberty/demangle.h>
#undef ARRAY_SIZE /* libiberty has one too */
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plt.h"
#include "symbols.h"
#include "system.h"

#define PAGE_BYTES 4096

/* The kernel alone has over 100,000. */
struct symbol {
	uint64_t start;
	const char *name;
	uint32_t size;
	uint8_t binding; /* 2 for global, 1 for local, 0 for weak */
	bool shown; /* the name is demangled and printable by now */
};

bool symbols_quiet;

const char *printable(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);

	for (char *at = valid, *next; *at; at = next) {
		next = g_utf8_next_char(at);
		if (!g_unichar_isprint(g_utf8_get_char(at)))
			memset(at, '?', next - at);
	}
	return g_intern_string(valid);
}

long width_of(const char *text)
{
	long width = 0;

	for (; *text; text = g_utf8_next_char(text)) {
		gunichar letter = *text & 0x80 ? g_utf8_get_char(text) : 0;

		width += !letter ? 1 :
			 g_unichar_iszerowidth(letter) ?
				   0 :
				   1 + g_unichar_iswide(letter);
	}
	return width;
}

static void distrust(const struct object *object, const char *why)
{
	if (!symbols_quiet)
		note("%s %s; showing addresses for it", printable(object->path),
		     why);
}

static void add_symbol(struct object *object, uint64_t start, uint64_t size,
		       const char *name, int binding)
{
	struct symbol symbol = { start, name, MIN(size, UINT32_MAX), binding };

	g_array_append_val(object->symbols, symbol);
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
static void sort_symbols(struct object *object)
{
	struct symbol *symbols = (struct symbol *)object->symbols->data;
	bool elf = object->kind == FILE_OBJECT || object->kind == VDSO_OBJECT;
	unsigned int kept = 0;

	if (elf || !is_sorted(object->symbols))
		g_array_sort(object->symbols,
			     elf ? by_address_then_merit : by_address);
	for (unsigned int i = 0; i < object->symbols->len; i++) {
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
	g_array_set_size(object->symbols, kept);
}

static void add_stub(GElf_Addr start, size_t size, const char *target,
		     void *context)
{
	struct object *object = context;
	g_autofree char *name = g_strconcat(target, "@plt", NULL);
	Dwarf_Addr bias = 0;

	dwfl_module_getelf(object->module, &bias);
	add_symbol(object, start + bias, size,
		   g_string_chunk_insert(object->strings, name), 0);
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

static void read_elf_symbols(struct object *object, Elf *elf, Dwarf_Addr bias)
{
	int count = dwfl_module_getsymtab(object->module);
	size_t segments = 0;

	elf_getphdrnum(elf, &segments);
	for (size_t i = 0; i < segments; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(elf, (int)i, &segment) ||
		    segment.p_type != PT_LOAD)
			continue;
		segment.p_vaddr += bias;
		g_array_append_val(object->segments, segment);
	}

	each_plt_stub(elf, add_stub, object);
	for (int i = 1; i < count; i++) {
		GElf_Addr address;
		GElf_Word section;
		GElf_Sym symbol;
		Elf *home;
		const char *name = dwfl_module_getsym_info(object->module, i,
							   &symbol, &address,
							   &section, &home,
							   NULL);
		int binding;

		if (!name || !*name || !names_code(&symbol, home, section))
			continue;
		binding = GELF_ST_BIND(symbol.st_info);
		add_symbol(object, address, symbol.st_size, name,
			   binding == STB_GLOBAL ? 2 : binding != STB_WEAK);
	}
}

/* With no build id to go by, a file must be the same one, and no newer. */
static bool is_as_recorded(const struct object *object, Elf *elf,
			   const struct stat *info)
{
	struct build_id id = build_id_of(elf);

	if (object->build_id.size)
		return same_build(&id, &object->build_id);
	if (object->kind == VDSO_OBJECT)
		return true;
	return (!object->inode || object->inode == info->st_ino) &&
	       (!object->recorded.tv_sec ||
		info->st_mtim.tv_sec < object->recorded.tv_sec ||
		(info->st_mtim.tv_sec == object->recorded.tv_sec &&
		 info->st_mtim.tv_nsec <= object->recorded.tv_nsec));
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
	const char *servers = getenv("DEBUGINFOD_URLS");
	bool full = (servers && *servers) || !path ||
		    (link && strchr(link, '/')) || has_linked_file(path, link);

	return (full ? dwfl_standard_find_debuginfo :
		       dwfl_build_id_find_debuginfo)(module, data, name, base,
						     path, link, crc, found);
}

/* Takes over @fd. */
static void load_elf(struct object *object, int fd)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_build_id_find_elf,
		.find_debuginfo = find_debuginfo,
		.section_address = dwfl_offline_section_address
	};
	Dwarf_Addr bias = 0;
	struct stat info;
	Elf *elf;

	if (fd < 0 || fstat(fd, &info)) {
		distrust(object, "cannot be read");
		return;
	}
	object->dwfl = dwfl_begin(&callbacks);
	object->module = dwfl_report_elf(object->dwfl, object->name,
					 object->path, fd, 0, false);
	dwfl_report_end(object->dwfl, NULL, NULL);
	elf = object->module ? dwfl_module_getelf(object->module, &bias) : NULL;
	if (!object->module)
		close(fd);

	if (elf && is_as_recorded(object, elf, &info)) {
		read_elf_symbols(object, elf, bias);
		return;
	}
	distrust(object, elf ? "has changed since it was recorded" :
			       "is not an ELF file");
	object->module = NULL;
}

/* Every process of one kernel and word size has the same one. */
static int copy_own_vdso(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(
		AT_SYSINFO_EHDR); /* NOLINT: an address */
	size_t size = header ? header->e_shoff + (size_t)header->e_shnum *
							 header->e_shentsize :
			       0;
	int fd = size && header->e_ident[EI_CLASS] == ELFCLASS64 ?
			 memfd_create("vdso", MFD_CLOEXEC) :
			 -1;

	if (fd >= 0 && write(fd, header, size) != (ssize_t)size) {
		close(fd);
		return -1;
	}
	return fd;
}

/* Lines of "START SIZE NAME". Anyone can write to /tmp, so the owner matters. */
static void load_jit_map(struct object *object)
{
	int fd = open_regular(object->path);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	g_autofree char *line = NULL;
	struct stat info;
	size_t room = 0;

	if (!file)
		return;
	if (fstat(fd, &info) ||
	    (geteuid() && info.st_uid && info.st_uid != geteuid())) {
		distrust(object, "is somebody else's");
		fclose(file);
		return;
	}
	while (getline(&line, &room, file) > 0) {
		char *at;
		uint64_t start = strtoull(line, &at, 16),
			 size = strtoull(at, &at, 16);

		if (size && *g_strstrip(at))
			add_symbol(object, start, size,
				   g_string_chunk_insert(object->strings, at),
				   0);
	}
	fclose(file);
}

/* /proc/kallsyms is slow, so it is read once for the kernel and all modules. */
struct kallsyms {
	GHashTable *objects; /* by module; "" is the kernel */
	GStringChunk *strings;
};

static bool add_kernel_symbol(const struct kernel_symbol *symbol, void *context)
{
	struct kallsyms *all = context;
	const char *module = symbol->module ? symbol->module : "";
	struct object *object;

	if (!symbol->address || !strchr("tTwW", symbol->type))
		return true;
	object = g_hash_table_lookup(all->objects, module);
	if (!object) {
		object = g_new0(struct object, 1);
		object->kind = KERNEL_OBJECT;
		object->symbols =
			g_array_new(false, false, sizeof(struct symbol));
		g_hash_table_insert(all->objects, g_strdup(module), object);
	}
	if (!symbol->module && !strcmp(symbol->name, "_text"))
		object->base = symbol->address;
	/* Padding before each function has a symbol too, but never a sample. */
	if (strncmp(symbol->name, "__pfx_", strlen("__pfx_")) != 0)
		add_symbol(object, symbol->address, 0,
			   g_string_chunk_insert(all->strings, symbol->name),
			   0);
	return true;
}

static void note_module_base(const char *name, uint64_t start, uint64_t size,
			     void *context)
{
	struct object *object = g_hash_table_lookup(
		((struct kallsyms *)context)->objects, name);

	if (object)
		object->base = start;
}

static void load_kernel(struct object *object)
{
	static struct kallsyms all;
	g_autofree char *module =
		object->kind == KERNEL_OBJECT ?
			NULL :
			g_strndup(object->name + 1, strlen(object->name) - 2);
	struct build_id running = kernel_build_id(module);
	struct object *known;

	if (object->build_id.size && !same_build(&running, &object->build_id)) {
		distrust(object, "is not the one that is running now");
		return;
	}
	if (!all.objects) {
		all = (struct kallsyms){ g_hash_table_new(g_str_hash,
							  g_str_equal),
					 g_string_chunk_new(1 << 16) };
		each_kernel_symbol(add_kernel_symbol, &all);
		each_module(note_module_base, &all);
	}
	known = g_hash_table_lookup(all.objects, module ? module : "");
	if (!known || !known->base) {
		distrust(object,
			 "has no symbols in /proc/kallsyms that you may read");
		return;
	}
	g_array_unref(object->symbols);
	object->symbols = g_array_ref(known->symbols);
	object->base = known->base;
}

static void load(struct object *object)
{
	object->loaded = true;
	object->symbols = g_array_new(false, false, sizeof(struct symbol));
	object->segments = g_array_new(false, false, sizeof(GElf_Phdr));
	object->strings = g_string_chunk_new(PAGE_BYTES);

	if (object->kind == FILE_OBJECT)
		load_elf(object, open_regular(object->path));
	else if (object->kind == VDSO_OBJECT)
		load_elf(object, copy_own_vdso());
	else if (object->kind == JIT_OBJECT)
		load_jit_map(object);
	else if (object->kind != NAMELESS_OBJECT)
		load_kernel(object);
	sort_symbols(object);
}

void object_free(void *pointer)
{
	struct object *object = pointer;

	if (object->loaded) {
		g_array_unref(object->symbols);
		g_array_unref(object->segments);
		g_string_chunk_free(object->strings);
		dwfl_end(object->dwfl);
	}
	g_free(object);
}

/* Returns false if no part of the file is loaded from there. */
static bool address_of(struct object *object, uint64_t offset,
		       uint64_t *address)
{
	if (!object->loaded)
		load(object);
	*address = object->base + offset;
	for (unsigned int i = 0; i < object->segments->len; i++) {
		const GElf_Phdr *segment =
			&g_array_index(object->segments, GElf_Phdr, i);

		if (offset - segment->p_offset < segment->p_filesz) {
			*address =
				offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return !object->segments->len;
}

const char *object_symbol(struct object *object, uint64_t offset)
{
	unsigned int low = 0, high;
	struct symbol *symbol;
	uint64_t address;

	high = address_of(object, offset, &address) ? object->symbols->len : 0;
	while (low < high) {
		unsigned int middle = low + (high - low) / 2;

		if (g_array_index(object->symbols, struct symbol, middle)
			    .start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	symbol = low ? &g_array_index(object->symbols, struct symbol, low - 1) :
		       NULL;
	if (!symbol || address - symbol->start >= symbol->size)
		return NULL;

	if (!symbol->shown) {
		char *demangled = cplus_demangle(symbol->name, DMGL_AUTO);

		symbol->name = printable(demangled ? demangled : symbol->name);
		symbol->shown = true;
		free(demangled);
	}
	return symbol->name;
}

const char *object_line(struct object *object, uint64_t offset)
{
	g_autofree char *text = NULL;
	const char *file = NULL;
	Dwfl_Line *line = NULL;
	uint64_t address;
	int number = 0;

	if (address_of(object, offset, &address) && object->module)
		line = dwfl_module_getsrc(object->module, address);
	if (line)
		file = dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL);
	if (!file)
		return g_intern_static_string("?");
	text = g_strdup_printf("%s:%d", file, number);
	return printable(text);
}
