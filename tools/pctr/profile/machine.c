// SPDX-License-Identifier: MIT
#include "machine.h"
#include "pool.h"
#include "system.h"

#define PAGE_CACHE_BITS 12
#define FRAME_CACHE_BITS 16
#define PAGE_SHIFT 12

struct map {
	uint64_t start, size, offset, time;
	struct object *object;
};

/* A process's address space, from a fork or an exec until the next. */
struct space {
	uint64_t since;
	struct space *older; /* of the same pid */
	/* After a fork, the first of the parent's maps are the child's too. */
	const struct space *parent;
	unsigned int parent_maps;
	GArray *maps; /* in order of time */
};

struct naming {
	uint64_t since;
	struct naming *older;
	const char *name;
};

struct pending {
	uint64_t time;
	size_t order;
	struct perf_event_header *record;
};

struct machine {
	GHashTable *build_ids;
	struct timespec recorded;
	enum detail detail;
	GArray *pending;
	GHashTable *spaces, *namings; /* the newest, by pid and by tid */
	GHashTable *objects, *frames;
	struct pool frame_pool;
	GPtrArray *owned;
	struct space *kernel;
	struct object *unknown[2]; /* in user mode, and in the kernel */

	/* Most samples are of the same thread as the last, and at a known address. */
	struct {
		uint32_t pid, tid;
		uint64_t from, until;
		struct view view;
	} last;
	struct cached_page {
		const struct space *space;
		unsigned int maps, index;
		uint64_t address;
		const struct space *owner; /* of map @index; NULL if unmapped */
	} pages[1 << PAGE_CACHE_BITS];
	/* By object, so that each new process finds what the last one left. */
	struct cached_frame {
		const struct object *object;
		uint64_t offset;
		const struct frame *frame;
	} places[1 << FRAME_CACHE_BITS];
};

static guint hash_frame(gconstpointer key)
{
	const struct frame *frame = key;

	return (guint)(((uintptr_t)frame->symbol * 31 +
			(uintptr_t)frame->line) *
			       31 +
		       (uintptr_t)frame->object) >>
	       3;
}

static gboolean same_frame(gconstpointer left, gconstpointer right)
{
	const struct frame *a = left, *b = right;

	return a->symbol == b->symbol && a->object == b->object &&
	       a->line == b->line && a->in_kernel == b->in_kernel;
}

static struct space *new_space(struct machine *machine, uint32_t pid,
			       uint64_t since)
{
	struct space *space = g_new0(struct space, 1);

	space->since = since;
	space->older =
		g_hash_table_lookup(machine->spaces, GUINT_TO_POINTER(pid));
	space->maps = g_array_new(false, false, sizeof(struct map));
	g_hash_table_insert(machine->spaces, GUINT_TO_POINTER(pid), space);
	g_ptr_array_add(machine->owned, space);
	return space;
}

static struct space *space_of(struct machine *machine, uint32_t pid)
{
	struct space *space =
		g_hash_table_lookup(machine->spaces, GUINT_TO_POINTER(pid));

	return space ? space : new_space(machine, pid, 0);
}

static void name_thread(struct machine *machine, uint32_t tid, const char *name,
			uint64_t since)
{
	struct naming *naming = g_new(struct naming, 1);

	*naming = (struct naming){ since,
				   g_hash_table_lookup(machine->namings,
						       GUINT_TO_POINTER(tid)),
				   name };
	g_hash_table_insert(machine->namings, GUINT_TO_POINTER(tid), naming);
}

/* "/lib/modules/.../snd-pcm.ko.xz" is the module "[snd_pcm]". */
static char *name_of_module(const char *path)
{
	const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 :
						path + (*path == '[');

	return g_strdelimit(g_strdup_printf("[%.*s]", (int)strcspn(base, ".]"),
					    base),
			    "-", '_');
}

static struct object *find_object(struct machine *machine, struct object wanted)
{
	const struct build_id *listed =
		machine->build_ids ?
			g_hash_table_lookup(machine->build_ids, wanted.path) :
			NULL;
	const char *slash = strrchr(wanted.path, '/');
	g_autofree char *module = wanted.kind == MODULE_OBJECT ?
					  name_of_module(wanted.path) :
					  NULL;
	g_autofree char *id = NULL;
	struct object *object;
	char *key;

	if (listed && !wanted.build_id.size)
		wanted.build_id = *listed;
	id = g_base64_encode(wanted.build_id.bytes, wanted.build_id.size);
	key = g_strdup_printf("%d %s %" PRIu64 " %s", wanted.kind, id,
			      wanted.inode, wanted.path);
	object = g_hash_table_lookup(machine->objects, key);
	if (object) {
		g_free(key);
		return object;
	}

	wanted.name = printable(module ? module :
				slash  ? slash + 1 :
					 wanted.path);
	wanted.path = g_intern_string(wanted.path);
	wanted.recorded = machine->recorded;
	object = g_memdup2(&wanted, sizeof(wanted));
	g_hash_table_insert(machine->objects, key, object);
	return object;
}

struct machine *machine_new(GHashTable *build_ids,
			    const struct timespec *recorded, enum detail detail)
{
	struct machine *machine = g_new0(struct machine, 1);

	machine->build_ids = build_ids;
	machine->recorded = recorded ? *recorded : (struct timespec){ 0 };
	machine->detail = detail;
	machine->pending = g_array_new(false, false, sizeof(struct pending));
	machine->spaces = g_hash_table_new(NULL, NULL);
	machine->namings = g_hash_table_new(NULL, NULL);
	machine->objects = g_hash_table_new_full(g_str_hash, g_str_equal,
						 g_free, object_free);
	machine->frames = g_hash_table_new(hash_frame, same_frame);
	machine->owned = g_ptr_array_new();
	machine->kernel = new_space(machine, KERNEL_PID, 0);
	/* The inode only tells the two apart. */
	for (size_t i = 0; i < ARRAY_SIZE(machine->unknown); i++)
		machine->unknown[i] = find_object(
			machine, (struct object){ .kind = NAMELESS_OBJECT,
						  .path = "[unknown]",
						  .inode = i });
	name_thread(machine, 0, g_intern_static_string("swapper"), 0);
	return machine;
}

static void free_namings(gpointer tid, gpointer newest, gpointer unused)
{
	for (struct naming *naming = newest, *older; naming; naming = older) {
		older = naming->older;
		g_free(naming);
	}
}

void machine_free(struct machine *machine)
{
	machine_settle(machine);
	for (unsigned int i = 0; i < machine->owned->len; i++) {
		struct space *space = machine->owned->pdata[i];

		g_array_unref(space->maps);
		g_free(space);
	}
	g_hash_table_foreach(machine->namings, free_namings, NULL);
	g_hash_table_destroy(machine->namings);
	g_hash_table_destroy(machine->spaces);
	g_hash_table_destroy(machine->objects);
	g_hash_table_destroy(machine->frames);
	pool_clear(&machine->frame_pool);
	g_ptr_array_unref(machine->owned);
	g_array_unref(machine->pending);
	g_free(machine);
}

static bool is_anonymous(const char *path)
{
	return !strcmp(path, "//anon") || !strcmp(path, "[heap]") ||
	       g_str_has_prefix(path, "[stack") ||
	       g_str_has_prefix(path, "[anon") ||
	       g_str_has_prefix(path, "/dev/zero") ||
	       g_str_has_prefix(path, "/memfd:") ||
	       g_str_has_prefix(path, "/anon_hugepage");
}

static void add_map(struct machine *machine, const struct mmap_record *record,
		    struct object wanted, uint64_t time)
{
	bool in_kernel =
		(record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
		PERF_RECORD_MISC_KERNEL;
	struct map map = { record->start, record->size, record->offset, time,
			   NULL };
	g_autofree char *jit_map =
		g_strdup_printf("/tmp/perf-%u.map", record->pid);

	if (in_kernel && g_str_has_prefix(wanted.path, KERNEL_MAP)) {
		/* Symbols count from _text, and the offset says where that was. */
		map.offset = map.start - record->offset;
		wanted.kind = KERNEL_OBJECT;
		wanted.path = KERNEL_MAP;
	} else if (in_kernel) {
		map.offset = 0;
		wanted.kind = MODULE_OBJECT;
	} else if (is_anonymous(wanted.path)) {
		map.offset = map.start;
		wanted = (struct object){ .kind = JIT_OBJECT, .path = jit_map };
	} else if (!strcmp(wanted.path, "[vdso]") && map.start > UINT32_MAX) {
		const struct build_id *then =
			machine->build_ids ?
				g_hash_table_lookup(machine->build_ids,
						    KERNEL_MAP) :
				NULL;
		struct build_id now = kernel_build_id(NULL);

		wanted.kind = !then || same_build(then, &now) ? VDSO_OBJECT :
								NAMELESS_OBJECT;
	} else {
		wanted.kind = *wanted.path == '/' ? FILE_OBJECT :
						    NAMELESS_OBJECT;
	}
	map.object = find_object(machine, wanted);
	g_array_append_val((in_kernel ? machine->kernel :
					space_of(machine, record->pid))
				   ->maps,
			   map);
}

static void add_mmap2(struct machine *machine,
		      const struct mmap2_record *record, uint64_t time)
{
	struct object wanted = { .path = record->path };

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		wanted.build_id.size = MIN(record->build_id.size,
					   sizeof(wanted.build_id.bytes));
		memcpy(wanted.build_id.bytes, record->build_id.bytes,
		       wanted.build_id.size);
	} else {
		wanted.inode = record->inode;
	}
	add_map(machine, (const struct mmap_record *)record, wanted, time);
}

static void add_fork(struct machine *machine, const struct fork_record *record,
		     uint64_t time)
{
	const struct naming *name = g_hash_table_lookup(
		machine->namings, GUINT_TO_POINTER(record->parent_tid));
	const struct space *parent;
	struct space *child;

	if (name)
		name_thread(machine, record->tid, name->name, time);
	if (record->pid == record->parent_pid)
		return;
	parent = space_of(machine, record->parent_pid);
	child = new_space(machine, record->pid, time);
	/* Perf marks so the forks that it made up for old processes. */
	if (record->header.misc & PERF_RECORD_MISC_FORK_EXEC)
		return;
	/* A parent with no maps of its own is skipped, which keeps chains short. */
	child->parent = parent->maps->len ? parent : parent->parent;
	child->parent_maps = parent->maps->len ? parent->maps->len :
						 parent->parent_maps;
}

static void apply(struct machine *machine, const void *record, uint64_t time)
{
	const struct mmap_record *mmap = record;
	const struct comm_record *comm = record;

	switch (comm->header.type) {
	case PERF_RECORD_MMAP:
		add_map(machine, mmap, (struct object){ .path = mmap->path },
			time);
		break;
	case PERF_RECORD_MMAP2:
		add_mmap2(machine, record, time);
		break;
	case PERF_RECORD_FORK:
		add_fork(machine, record, time);
		break;
	case PERF_RECORD_COMM:
		name_thread(machine, comm->tid, printable(comm->name), time);
		if (comm->header.misc & PERF_RECORD_MISC_COMM_EXEC)
			new_space(machine, comm->pid, time);
		break;
	}
}

void machine_add(const struct perf_event_header *record, uint64_t time,
		 void *context)
{
	struct machine *machine = context;
	/* The extra byte ends a name that the file left open. */
	struct pending pending = { time, machine->pending->len,
				   g_malloc0(record->size + 1) };

	memcpy(pending.record, record, record->size);
	g_array_append_val(machine->pending, pending);
}

static int by_time(const void *left, const void *right)
{
	const struct pending *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

void machine_settle(struct machine *machine)
{
	g_array_sort(machine->pending, by_time);
	for (unsigned int i = 0; i < machine->pending->len; i++) {
		struct pending *pending =
			&g_array_index(machine->pending, struct pending, i);

		apply(machine, pending->record, pending->time);
		g_free(pending->record);
	}
	g_array_set_size(machine->pending, 0);
	machine->last.until = 0;
}

/* Narrows the time for which the last view holds. */
static bool has_happened(struct machine *machine, uint64_t when, uint64_t now)
{
	if (when <= now)
		machine->last.from = MAX(machine->last.from, when);
	else
		machine->last.until = MIN(machine->last.until, when);
	return when <= now;
}

static void look_up(struct machine *machine, const struct sample *sample,
		    struct view *view)
{
	const struct naming *naming = g_hash_table_lookup(
		machine->namings, GUINT_TO_POINTER(sample->tid));
	const struct space *space = g_hash_table_lookup(
		machine->spaces, GUINT_TO_POINTER(sample->pid));
	unsigned int low = 0, high;
	char number[16];

	while (naming && !has_happened(machine, naming->since, sample->time))
		naming = naming->older;
	while (space && !has_happened(machine, space->since, sample->time))
		space = space->older;
	for (high = space ? space->maps->len : 0; low < high;) {
		unsigned int middle = low + (high - low) / 2;

		if (has_happened(
			    machine,
			    g_array_index(space->maps, struct map, middle).time,
			    sample->time))
			low = middle + 1;
		else
			high = middle;
	}

	if (!naming)
		snprintf(number, sizeof(number), ":%d", (int)sample->tid);
	*view = (struct view){ naming ? naming->name : g_intern_string(number),
			       space, low };
}

struct view machine_view(struct machine *machine, const struct sample *sample)
{
	if (sample->tid != machine->last.tid ||
	    sample->pid != machine->last.pid ||
	    sample->time < machine->last.from ||
	    sample->time >= machine->last.until) {
		machine->last.pid = sample->pid;
		machine->last.tid = sample->tid;
		machine->last.from = 0;
		machine->last.until = UINT64_MAX;
		look_up(machine, sample, &machine->last.view);
	}
	return machine->last.view;
}

static size_t slot_of(const void *pointer, uint64_t number, unsigned int bits)
{
	return ((uintptr_t)pointer * 4099 + number) * 0x9e3779b97f4a7c15 >>
	       (64 - bits);
}

static const struct map *map_if_holds(const struct space *space,
				      unsigned int index, uint64_t address)
{
	const struct map *map = &g_array_index(space->maps, struct map, index);

	return address - map->start < map->size ? map : NULL;
}

/* A later map hides an earlier one, by whole pages. */
static const struct map *find_map(struct machine *machine,
				  const struct space *space, unsigned int maps,
				  uint64_t address)
{
	uint64_t page = address >> PAGE_SHIFT;
	struct cached_page *cached =
		&machine->pages[slot_of(space, page, PAGE_CACHE_BITS)];
	const struct map *map = NULL;

	if (cached->space == space && cached->maps == maps &&
	    cached->address >> PAGE_SHIFT == page) {
		if (cached->owner)
			map = map_if_holds(cached->owner, cached->index,
					   address);
		if (map || cached->address == address)
			return map;
	}

	*cached = (struct cached_page){ space, maps, .address = address };
	for (; space; maps = space->parent_maps, space = space->parent) {
		while (maps--) {
			map = map_if_holds(space, maps, address);
			if (!map)
				continue;
			cached->owner = space;
			cached->index = maps;
			return map;
		}
	}
	return NULL;
}

static const char *as_number(uint64_t offset)
{
	char number[24];

	snprintf(number, sizeof(number), "0x%" PRIx64, offset);
	return g_intern_string(number);
}

static const char *in_brackets(const char *name)
{
	g_autofree char *text = g_strconcat("[", name, "]", NULL);

	return *name == '[' ? name : g_intern_string(text);
}

static const struct frame *resolve(struct machine *machine,
				   struct object *object, uint64_t offset,
				   bool in_kernel)
{
	struct frame frame = { object->name, object_symbol(object, offset),
			       machine->detail == WITH_LINES ?
				       object_line(object, offset) :
				       NULL,
			       in_kernel };
	struct frame *known;

	if (!frame.symbol)
		frame.symbol = machine->detail == NAMES_ONLY ?
				       in_brackets(object->name) :
				       as_number(offset);
	known = g_hash_table_lookup(machine->frames, &frame);
	if (!known) {
		known = pool_copy(&machine->frame_pool, &frame, sizeof(frame));
		g_hash_table_add(machine->frames, known);
	}
	return known;
}

const struct frame *machine_frame(struct machine *machine,
				  const struct view *view, bool in_kernel,
				  uint64_t address)
{
	const struct space *space = in_kernel ? machine->kernel : view->space;
	const struct map *map =
		find_map(machine, space,
			 in_kernel ? space->maps->len : view->maps, address);
	struct object *object = map ? map->object : machine->unknown[in_kernel];
	uint64_t offset = map ? address - map->start + map->offset : address;
	struct cached_frame *cached =
		&machine->places[slot_of(object, offset, FRAME_CACHE_BITS)];

	if (cached->object != object || cached->offset != offset)
		*cached = (struct cached_frame){ object, offset,
						 resolve(machine, object,
							 offset, in_kernel) };
	return cached->frame;
}
