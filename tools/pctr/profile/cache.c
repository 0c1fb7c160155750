// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cache.h"
#include "system.h"

#define CACHE_BYTES (1LL << 30)
#define CACHE_FILES 4096

struct copy {
	char *path;
	int from;
	bool must_not_change;
};

struct entry {
	char name[NAME_MAX + 1];
	struct stat info;
};

/* One thread, so that the recorder goes on draining while a large file is copied. */
static GThreadPool *copier;
static char *failure;

static char *path_of(const char *name)
{
	return g_build_filename(g_get_user_cache_dir(), "pctr", "objects", name,
				NULL);
}

int cache_open(const char *name)
{
	g_autofree char *path = path_of(name);
	int fd = open_regular(path);

	if (fd >= 0)
		futimens(fd, NULL);
	return fd;
}

static int newest_first(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return is_later(b->info.st_mtim, a->info.st_mtim) -
	       is_later(a->info.st_mtim, b->info.st_mtim);
}

static void make_room(const char *directory, off_t bytes)
{
	g_autoptr(GArray)
		entries = g_array_new(false, false, sizeof(struct entry));
	DIR *listing = opendir(directory);
	struct entry entry;

	if (!listing)
		return;
	for (struct dirent *file; (file = readdir(listing));) {
		g_strlcpy(entry.name, file->d_name, sizeof(entry.name));
		if (!fstatat(dirfd(listing), entry.name, &entry.info,
			     AT_SYMLINK_NOFOLLOW) &&
		    S_ISREG(entry.info.st_mode))
			g_array_append_val(entries, entry);
	}
	g_array_sort(entries, newest_first);
	for (unsigned int i = 0; i < entries->len; i++) {
		struct entry *old = &g_array_index(entries, struct entry, i);

		bytes += old->info.st_size;
		if (bytes > CACHE_BYTES || i + 1 >= CACHE_FILES)
			unlinkat(dirfd(listing), old->name, 0);
	}
	closedir(listing);
}

/* Returns 0 or an errno. No reader ever sees half a file. */
static int write_copy(const struct copy *copy)
{
	g_autofree char *directory = g_path_get_dirname(copy->path);
	g_autofree char *draft = g_strconcat(copy->path, ".XXXXXX", NULL);
	struct stat info;
	int to, error;

	if (fstat(copy->from, &info) || g_mkdir_with_parents(directory, 0700))
		return errno;
	if (info.st_size > CACHE_BYTES)
		return EFBIG;
	make_room(directory, info.st_size);
	to = mkostemp(draft, O_CLOEXEC);
	if (to < 0)
		return errno;
	error = copy_file(to, copy->from);
	if (close(to) && !error)
		error = errno;
	if (!error && copy->must_not_change && has_changed(copy->from, &info))
		error = ESTALE;
	if (!error && rename(draft, copy->path))
		error = errno;
	if (error)
		unlink(draft);
	return error;
}

static void run_copy(gpointer pointer, gpointer unused)
{
	struct copy *copy = pointer;
	int error = write_copy(copy);

	if (error && !failure)
		failure = g_strdup_printf("%s: %s", copy->path,
					  g_strerror(error));
	close(copy->from);
	g_free(copy->path);
	g_free(copy);
}

void cache_add(const char *name, int fd, bool may_grow)
{
	struct copy copy = { path_of(name), .must_not_change = !may_grow };

	if (!may_grow && !utimensat(AT_FDCWD, copy.path, NULL, 0)) {
		g_free(copy.path);
		return;
	}
	copy.from = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (!copier)
		copier = g_thread_pool_new(run_copy, NULL, 1, true, NULL);
	g_thread_pool_push(copier, g_memdup2(&copy, sizeof(copy)), NULL);
}

const char *cache_finish(void)
{
	if (copier)
		g_thread_pool_free(g_steal_pointer(&copier), false, true);
	return failure;
}
