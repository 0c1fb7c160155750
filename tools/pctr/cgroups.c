// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <mntent.h>
#include <regex.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroups.h"

#define REGEX_SIGNS "{}[]()|*+?^$"
#define OPEN_DIRECTORIES 32

static const char *mount_point(void)
{
	static char *path;
	FILE *mounts = path ? NULL : setmntent("/proc/mounts", "re");

	for (struct mntent *entry;
	     mounts && !path && (entry = getmntent(mounts));)
		if (!strcmp(entry->mnt_type, "cgroup2"))
			path = strdup(entry->mnt_dir);
	if (mounts)
		endmntent(mounts);
	if (!path)
		die("cgroup v2 is not mounted, and v1 cannot be counted");
	return path;
}

/* A name may also be the whole path of its directory. */
static void path_of(const char *name, char *path)
{
	size_t length = strlen(mount_point());

	if (!strncmp(name, mount_point(), length) && strchr("/", name[length]))
		name += length;
	if (snprintf(path, PATH_MAX, "%s/%s", mount_point(),
		     name + strspn(name, "/")) >= PATH_MAX)
		die_usage("a cgroup's name is too long");
}

/* Returns NULL, with errno, if it cannot be opened. */
static struct cgroup *try_to_add(struct cgroups *cgroups, const char *name)
{
	struct cgroup cgroup = { .fd = -1 };
	struct stat info = { 0 };
	char path[PATH_MAX];

	if (*name) {
		path_of(name, path);
		cgroup.fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (cgroup.fd < 0 || fstat(cgroup.fd, &info))
			return NULL;
	}
	for (unsigned int i = 0; i < cgroups->count; i++) {
		if (cgroups->list[i].id != info.st_ino)
			continue;
		close(cgroup.fd);
		return &cgroups->list[i];
	}
	if (cgroups->count == MAX_CGROUPS)
		die("that is more than %d cgroups", MAX_CGROUPS);
	if (!cgroups->list)
		cgroups->list = allocate(MAX_CGROUPS, sizeof(cgroup));
	cgroup.id = info.st_ino;
	cgroup.name = memcpy(allocate(strlen(name) + 1, 1), name, strlen(name));
	cgroups->list[cgroups->count] = cgroup;
	return &cgroups->list[cgroups->count++];
}

struct cgroup *cgroups_add(struct cgroups *cgroups, const char *name)
{
	struct cgroup *cgroup = try_to_add(cgroups, name);

	if (!cgroup && (errno == ENOENT || errno == ENOTDIR))
		die("there is no cgroup \"%s\" in %s", name, mount_point());
	if (!cgroup)
		die("cgroup %s: %s", name, strerror(errno));
	return cgroup;
}

/* nftw() passes no context. */
static struct walk {
	struct cgroups *cgroups;
	const regex_t *pattern; /* or NULL */
	unsigned int depth, found;
} walk;

static int visit(const char *path, const struct stat *info, int type,
		 struct FTW *place)
{
	const char *name = path + strlen(mount_point());

	if (type != FTW_D)
		return FTW_CONTINUE;
	name += strspn(name, "/");
	name = *name ? name : "/";
	if (!walk.pattern || !regexec(walk.pattern, name, 0, NULL, 0)) {
		/* One that has just been removed is not missed. */
		if (try_to_add(walk.cgroups, name))
			walk.found++;
		else if (errno != ENOENT)
			die("cgroup %s: %s", name, strerror(errno));
	}
	return (unsigned int)place->level < walk.depth ? FTW_CONTINUE :
							 FTW_SKIP_SUBTREE;
}

/* Returns how many it found. */
static unsigned int walk_from(const char *top, struct walk how)
{
	char path[PATH_MAX];

	walk = how;
	path_of(top, path);
	nftw(path, visit, OPEN_DIRECTORIES,
	     FTW_ACTIONRETVAL | FTW_PHYS | FTW_MOUNT);
	return walk.found;
}

void cgroups_add_tree(struct cgroups *cgroups, const char *top,
		      unsigned int depth)
{
	walk_from(top, (struct walk){ cgroups, NULL, depth });
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct cgroup *)a)->name,
			  ((const struct cgroup *)b)->name);
}

static void add_pattern(struct cgroups *cgroups, const char *text)
{
	unsigned int before = cgroups->count;
	regex_t pattern;
	char why[128];
	int err = regcomp(&pattern, text, REG_EXTENDED | REG_NOSUB);

	if (err) {
		regerror(err, &pattern, why, sizeof(why));
		die_usage("\"%s\" is no regular expression: %s", text, why);
	}
	if (!walk_from("/", (struct walk){ cgroups, &pattern, UINT_MAX }))
		die("no cgroup matches \"%s\"", text);
	regfree(&pattern);
	qsort(cgroups->list + before, cgroups->count - before,
	      sizeof(*cgroups->list), by_name);
}

void cgroups_add_matching(struct cgroups *cgroups, char *patterns)
{
	for (char *text; (text = strsep(&patterns, ","));) {
		if (strpbrk(text, REGEX_SIGNS))
			add_pattern(cgroups, text);
		else
			cgroups_add(cgroups, text);
	}
}

void cgroups_clear(struct cgroups *cgroups)
{
	while (cgroups->count--) {
		close(cgroups->list[cgroups->count].fd);
		free(cgroups->list[cgroups->count].name);
	}
	free(cgroups->list);
	*cgroups = (struct cgroups){ 0 };
}

struct pctr_target cgroup_target(const struct cgroup *cgroup,
				 struct pctr_target target)
{
	target.pid = cgroup->fd < 0 ? PCTR_ON_CPUS : cgroup->fd;
	target.flags &= ~PCTR_OPEN_CGROUP;
	target.flags |= cgroup->fd < 0 ? 0 : PCTR_OPEN_CGROUP;
	return target;
}
