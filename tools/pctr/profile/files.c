// SPDX-License-Identifier: MIT
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cache.h"
#include "files.h"
#include "system.h"
#include "text.h"

#define MAX_VDSO_BYTES 65536

struct source {
	int fd;
	struct stat info; /* when it was opened */
	const char *trouble; /* with the best file that was refused */
	bool searched, kept;
	/* For JIT code: its process's /tmp, and its pid in its own namespace. */
	int directory;
	uint32_t inner_pid;
};

bool files_quiet;

void distrust(const struct object *object, const char *why)
{
	if (!files_quiet)
		note("%s %s; showing addresses for it",
		     printable(object->kind == JIT_OBJECT ? object->name :
							    object->path),
		     why);
}

static struct source *source_of(struct object *object)
{
	if (!object->source) {
		object->source = g_new0(struct source, 1);
		object->source->fd = object->source->directory = -1;
	}
	return object->source;
}

static char *build_id_text(const struct build_id *id)
{
	GString *text = g_string_new("");

	for (unsigned int i = 0; i < id->size; i++)
		g_string_append_printf(text, "%02x", id->bytes[i]);
	return g_string_free(text, false);
}

/* Its build id, or else a name that holds for one recording; or else NULL. */
static char *name_in_cache(const struct object *object)
{
	g_autofree char *key = NULL;

	if (object->build_id.size)
		return build_id_text(&object->build_id);
	if (!object->provenance->recording_id)
		return NULL;
	key = g_strdup_printf("%s %" PRIu64 " %" PRIu64 " %s",
			      object->provenance->recording_id, object->number,
			      object->generation, object->path);
	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
}

static int kept_file(const struct object *object)
{
	g_autofree char *name = name_in_cache(object);

	return name ? cache_open(name) : -1;
}

/* Returns NULL if the file is the object's. */
static const char *trouble_with(const struct object *object, int fd,
				const struct stat *info)
{
	static const char changed[] = "has changed since it was recorded";
	struct timespec ended = object->provenance->ended;
	struct build_id id;

	/* Anyone can write to /tmp. */
	if (object->kind == JIT_OBJECT)
		return geteuid() && info->st_uid && info->st_uid != geteuid() ?
			       "is somebody else's" :
			       NULL;
	if (object->build_id.size) {
		id = build_id_of_file(fd);
		return same_build(&id, &object->build_id) ? NULL : changed;
	}
	/* With no build id to go by, it must be the same file, and no newer. */
	if (object->kind == FILE_OBJECT &&
	    ((object->number && object->number != info->st_ino) ||
	     (ended.tv_sec && is_later(info->st_mtim, ended))))
		return changed;
	return NULL;
}

/* Makes @fd the object's file if it is that, or else closes it. */
static bool take(struct object *object, int fd)
{
	struct source *source = object->source;

	if (fd < 0)
		return false;
	fstat(fd, &source->info);
	source->trouble = trouble_with(object, fd, &source->info);
	if (source->trouble)
		close(fd);
	else
		source->fd = fd;
	return !source->trouble;
}

static bool take_path(struct object *object, char *path)
{
	int fd = open_regular(path);

	g_free(path);
	return take(object, fd);
}

/* The last number of NSpid. */
static uint32_t inner_pid_of(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/status", pid);
	g_autofree char *status = NULL;
	char *line;

	g_file_get_contents(path, &status, NULL, NULL);
	line = status ? strstr(status, "\nNSpid:\t") : NULL;
	if (!line)
		return pid;
	*strchrnul(line + 1, '\n') = '\0';
	return strtoul(strrchr(line, '\t'), NULL, 10);
}

/* A JIT compiler may write its map long after it has mapped its code. */
static bool take_jit_map(struct object *object)
{
	struct source *source = object->source;
	char name[32];

	if (source->directory < 0) {
		source->inner_pid = inner_pid_of(object->number);
		source->directory = open_directory_of(object->number, "/tmp");
	}
	if (source->directory < 0)
		return take_path(object,
				 g_strconcat("/tmp/", object->name, NULL));
	snprintf(name, sizeof(name), "perf-%u.map", source->inner_pid);
	return take(object, open_regular_in(source->directory, name));
}

static int file_of_vdso(const void *bytes, ssize_t size)
{
	int fd = size > SELFMAG && !memcmp(bytes, ELFMAG, SELFMAG) ?
			 memfd_create("vdso", MFD_CLOEXEC) :
			 -1;

	if (fd >= 0 && write(fd, bytes, size) != size) {
		close(fd);
		return -1;
	}
	return fd;
}

static bool take_vdso_of(struct object *object, uint32_t pid, uint64_t start,
			 uint64_t end)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/mem", pid);
	int memory = open(path, O_RDONLY | O_CLOEXEC);
	char bytes[MAX_VDSO_BYTES];
	ssize_t size;

	if (memory < 0)
		return false;
	size = pread(memory, bytes, MIN(end - start, sizeof(bytes)),
		     (off_t)start);
	close(memory);
	return take(object, file_of_vdso(bytes, size));
}

/* Every process of one kernel and word size has the same one. */
static bool take_own_vdso(struct object *object)
{
	GHashTable *listed = object->provenance->build_ids;
	const struct build_id *then =
		listed ? g_hash_table_lookup(listed, KERNEL_MAP) : NULL;
	struct build_id now = kernel_build_id(NULL);
	const ElfW(Ehdr) *own = (const void *)getauxval(AT_SYSINFO_EHDR);

	return own && object->number == sizeof(long) &&
	       (!then || same_build(then, &now)) &&
	       take(object,
		    file_of_vdso(own, (ssize_t)own->e_shoff +
					      (ssize_t)own->e_shnum *
						      own->e_shentsize));
}

static bool take_perfs_copy(struct object *object)
{
	g_autofree char *id = build_id_text(&object->build_id);

	return *id &&
	       take_path(object,
			 g_strdup_printf("%s/.debug/.build-id/%.2s/%s/%s",
					 g_get_home_dir(), id, id + 2,
					 object->kind == VDSO_OBJECT ? "vdso" :
								       "elf"));
}

/* Libdw asks the servers that DEBUGINFOD_URLS names. */
static bool take_from_debuginfod(struct object *object)
{
	static const Dwfl_Callbacks none;
	g_autofree char *path = NULL;
	Dwfl_Module *module;
	Elf *elf = NULL;
	Dwfl *dwfl;
	int fd;

	if (!object->build_id.size || !has_debuginfod())
		return false;
	dwfl = dwfl_begin(&none);
	module = dwfl_report_module(dwfl, object->name, 0, 1);
	dwfl_module_report_build_id(module, object->build_id.bytes,
				    object->build_id.size, 0);
	fd = dwfl_build_id_find_elf(module, NULL, NULL, 0, &path, &elf);
	elf_end(elf);
	dwfl_end(dwfl);
	return take(object, fd);
}

static bool search(struct object *object)
{
	/* With no build id, only the copy is sure to be what was recorded. */
	if (!object->build_id.size &&
	    (object->source->fd = kept_file(object)) >= 0)
		return true;
	if (object->kind == JIT_OBJECT)
		return take_jit_map(object);
	return (object->kind == VDSO_OBJECT ?
			take_own_vdso(object) :
			take_path(object, g_strdup(object->path))) ||
	       take(object, kept_file(object)) ||
	       take(object, open_as_process(object->pid, object->path)) ||
	       take_perfs_copy(object) || take_from_debuginfod(object);
}

int object_file(struct object *object)
{
	struct source *source = source_of(object);

	if (source->fd < 0 && !source->searched && !search(object) &&
	    (source->trouble || object->kind == FILE_OBJECT))
		distrust(object,
			 source->trouble ? source->trouble : "cannot be read");
	source->searched = object->kind != JIT_OBJECT || source->trouble;
	return source->fd;
}

bool read_code(struct place place, int distance, void *to, size_t size)
{
	return pread(object_file(place.object), to, size,
		     (off_t)(place.offset + distance)) == (ssize_t)size;
}

bool object_catch(struct object *object, uint32_t pid, uint64_t start,
		  uint64_t end)
{
	struct source *source = source_of(object);

	if (source->fd >= 0)
		return true;
	/* No slower search, such as a download, may hold the recorder up. */
	source->searched = true;
	switch (object->kind) {
	case FILE_OBJECT:
		/* The last two reach even a file that has been deleted. */
		return take(object, open_as_process(pid, object->path)) ||
		       take_path(object, g_strdup(object->path)) ||
		       take_path(object,
				 g_strdup_printf("/proc/%u/map_files/%" PRIx64
						 "-%" PRIx64,
						 pid, start, end)) ||
		       take_path(object, g_strdup_printf("/proc/%u/exe", pid));
	case VDSO_OBJECT:
		return take_own_vdso(object) ||
		       take_vdso_of(object, pid, start, end);
	case JIT_OBJECT:
		source->searched = false;
		if (source->directory < 0)
			take_jit_map(object);
		return true;
	default:
		return true;
	}
}

bool object_was_overwritten(struct object *object)
{
	struct source *source = source_of(object);

	return object->kind == FILE_OBJECT && !object->build_id.size &&
	       source->fd >= 0 && has_changed(source->fd, &source->info);
}

static void copy_to_cache(const struct object *object, int fd)
{
	g_autofree char *name = fd < 0 ? NULL : name_in_cache(object);

	if (name)
		cache_add(name, fd, object->kind == JIT_OBJECT);
}

int kernel_symbols_file(const struct object *kernel)
{
	struct object running = { .build_id = kernel_build_id(NULL) };
	const struct object *wanted = kernel->build_id.size ? kernel : &running;
	int fd = wanted->build_id.size ? kept_file(wanted) : -1;

	if (fd >= 0 || !running.build_id.size ||
	    !same_build(&wanted->build_id, &running.build_id) ||
	    !kernel_symbol_address("_text"))
		return fd;
	/* KALLSYMS is slow to read, so the next report gets a copy too. */
	fd = open_regular(KALLSYMS);
	copy_to_cache(&running, fd);
	close(fd);
	cache_finish();
	return kept_file(&running);
}

/* A JIT map grows while its process runs, and reading KALLSYMS would show in the profile. */
static bool is_kept_last(const struct object *object)
{
	return object->kind == JIT_OBJECT || object->kind == KERNEL_OBJECT;
}

void object_keep(struct object *object)
{
	struct source *source = source_of(object);

	if (source->kept)
		return;
	if (object->kind == KERNEL_OBJECT)
		source->fd = open_regular(KALLSYMS);
	else if (object->kind == JIT_OBJECT)
		object_file(object);
	source->kept = source->fd >= 0 || is_kept_last(object);
	if (source->kept && !is_kept_last(object) &&
	    !has_changed(source->fd, &source->info))
		copy_to_cache(object, source->fd);
}

void object_drop_file(struct object *object)
{
	struct source *source = object->source;

	if (!source)
		return;
	if (source->kept && is_kept_last(object))
		copy_to_cache(object, object->kind == JIT_OBJECT ?
					      object_file(object) :
					      source->fd);
	if (source->fd >= 0)
		close(source->fd);
	if (source->directory >= 0)
		close(source->directory);
	g_clear_pointer(&object->source, g_free);
}
