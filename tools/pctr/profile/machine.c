// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>

#include "files.h"
#include "machine.h"
#include "objects.h"
#include "symbols.h"
#include "system.h"
#include "text.h"

/* How many ancestors are asked for the file of a process that has ended. */
#define MAX_ANCESTORS 8

/* A name, or a tree of maps. */
struct version {
	uint64_t since;
	const void *value;
};

static void drop_space(gpointer version)
{
	maps_drop((struct map *)((struct version *)version)->value);
}

static void free_task(gpointer pointer)
{
	struct task *task = pointer;

	g_array_unref(task->names);
	g_array_unref(task->spaces);
	g_free(task);
}

struct task *machine_task(const struct machine *machine, uint32_t id)
{
	return g_hash_table_lookup(machine->tasks, GUINT_TO_POINTER(id));
}

static struct task *changed_task(struct machine *machine, uint32_t id,
				 uint64_t time)
{
	struct task *task = machine_task(machine, id);

	if (!task) {
		task = g_new0(struct task, 1);
		task->names = g_array_new(false, false, sizeof(struct version));
		task->spaces =
			g_array_new(false, false, sizeof(struct version));
		g_array_set_clear_func(task->spaces, drop_space);
		g_hash_table_insert(machine->tasks, GUINT_TO_POINTER(id), task);
	}
	task->changed = MAX(task->changed, time);
	task->gone = false;
	return task;
}

static const void *newest(const GArray *history)
{
	return history->len ?
		       g_array_index(history, struct version, history->len - 1)
			       .value :
		       NULL;
}

static void add_version(GArray *history, uint64_t since, const void *value)
{
	struct version version = { since, value };
	const struct version *last =
		history->len ? &g_array_index(history, struct version,
					      history->len - 1) :
			       NULL;

	if (last && (last->since >= since || last->value == value)) {
		version.since = last->since;
		g_array_set_size(history, history->len - 1);
	}
	g_array_append_val(history, version);
}

/* How many of the versions had begun by @time. */
static unsigned int begun_by(const GArray *history, uint64_t time)
{
	unsigned int low = 0;

	for (unsigned int high = history->len; low < high;) {
		unsigned int middle = low + (high - low) / 2;

		if (g_array_index(history, struct version, middle).since <=
		    time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void machine_init(struct machine *machine, struct provenance provenance)
{
	*machine = (struct machine){
		.provenance = provenance,
		.tasks = g_hash_table_new_full(NULL, NULL, NULL, free_task),
		.objects = objects_new(),
	};
	add_version(changed_task(machine, 0, 0)->names, 0,
		    g_intern_static_string("swapper"));
}

void machine_clear(struct machine *machine)
{
	g_hash_table_destroy(machine->tasks);
	maps_drop(machine->kernel);
	g_hash_table_destroy(machine->objects);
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

static void add_kernel_map(struct machine *machine, struct map map,
			   struct object wanted, uint64_t offset)
{
	struct map *before = machine->kernel;

	wanted.kind = MODULE_OBJECT;
	map.bias = map.start;
	if (g_str_has_prefix(wanted.path, KERNEL_MAP)) {
		/* Symbols count from _text, and the offset says where that was. */
		map.bias = offset;
		wanted.kind = KERNEL_OBJECT;
		wanted.path = KERNEL_MAP;
		if (machine->live)
			wanted.build_id = kernel_build_id(NULL);
	}
	map.object = objects_find(machine->objects, wanted);
	machine->kernel = maps_add(before, map);
	maps_drop(before);
}

/* A short process in a container is gone by now, but its parent sees the same files. */
static void catch_file(struct machine *machine, const struct map *map,
		       uint32_t pid)
{
	if (object_was_overwritten(map->object))
		machine->overwritten = printable(map->object->path);
	for (int i = 0; pid && i < MAX_ANCESTORS &&
			!object_catch(map->object, pid, map->start, map->end);
	     i++) {
		const struct task *task = machine_task(machine, pid);

		pid = task ? task->parent : 0;
	}
}

static void add_user_map(struct machine *machine, struct map map,
			 struct object wanted, uint64_t time)
{
	GArray *spaces = changed_task(machine, wanted.pid, time)->spaces;
	/* A program that is run from memory has a build id, and JIT code none. */
	bool is_jit = !wanted.build_id.size && is_anonymous(wanted.path);

	wanted.kind = *wanted.path == '/' ? FILE_OBJECT : NAMELESS_OBJECT;
	if (is_jit) {
		map.bias = 0;
		wanted.kind = JIT_OBJECT;
		wanted.path = "//anon";
		wanted.number = wanted.pid;
		wanted.generation = 0;
	} else if (!strcmp(wanted.path, "[vdso]")) {
		wanted.kind = VDSO_OBJECT;
		wanted.number = map.start > UINT32_MAX ? 8 : 4;
	}
	map.object = objects_find(machine->objects, wanted);
	add_version(spaces, time, maps_add((struct map *)newest(spaces), map));
	if (machine->live)
		catch_file(machine, &map, wanted.pid);
}

static void add_map(struct machine *machine, const struct mmap_record *record,
		    struct object wanted, uint64_t time)
{
	unsigned int mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct map map = { record->start,
			   record->start + MIN(record->size, ~record->start),
			   record->start - record->offset };

	wanted.provenance = &machine->provenance;
	wanted.pid = record->pid;
	if (mode == PERF_RECORD_MISC_KERNEL)
		add_kernel_map(machine, map, wanted, record->offset);
	else if (mode < PERF_RECORD_MISC_HYPERVISOR &&
		 !(record->header.misc & PERF_RECORD_MISC_MMAP_DATA))
		add_user_map(machine, map, wanted, time);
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
		wanted.number = record->inode;
		wanted.generation = record->generation;
	}
	add_map(machine, (const struct mmap_record *)record, wanted, time);
}

static void add_fork(struct machine *machine, const struct fork_record *record,
		     uint64_t time)
{
	const struct task *thread = machine_task(machine, record->parent_tid),
			  *parent = machine_task(machine, record->parent_pid);
	struct task *child = changed_task(machine, record->tid, time);
	/* Perf marks so the forks that it made up for old processes. */
	bool made_up = record->header.misc & PERF_RECORD_MISC_FORK_EXEC;

	/* A parent outside the pid namespace has the id 0, but is not the idle task. */
	add_version(child->names, time,
		    thread && record->parent_tid ? newest(thread->names) :
						   NULL);
	if (record->pid == record->parent_pid)
		return;
	child->parent = record->parent_pid;
	child->known_at = parent && record->parent_pid ? parent->known_at : 0;
	add_version(child->spaces, time,
		    parent && !made_up ?
			    maps_hold((struct map *)newest(parent->spaces)) :
			    NULL);
}

static void add_comm(struct machine *machine, const struct comm_record *record,
		     uint64_t time)
{
	struct task *process = changed_task(machine, record->pid, time);

	add_version(changed_task(machine, record->tid, time)->names, time,
		    printable(record->name));
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		add_version(process->spaces, time, NULL);
		process->known_at = time;
	}
}

void machine_add(const struct perf_event_header *record, uint64_t time,
		 void *context)
{
	const struct mmap_record *mmap = (const void *)record;
	struct machine *machine = context;

	if (record->type == PERF_RECORD_MMAP)
		add_map(machine, mmap, (struct object){ .path = mmap->path },
			time);
	else if (record->type == PERF_RECORD_MMAP2)
		add_mmap2(machine, (const void *)record, time);
	else if (record->type == PERF_RECORD_FORK)
		add_fork(machine, (const void *)record, time);
	else if (record->type == PERF_RECORD_COMM)
		add_comm(machine, (const void *)record, time);
	machine->last.until = 0;
}

void machine_note_read(struct machine *machine, uint32_t pid, uint64_t time)
{
	changed_task(machine, pid, 0)->known_at = time;
	machine->last.until = 0;
}

/* Also narrows the time for which the last view holds. */
static const void *version_at(struct machine *machine, const GArray *history,
			      uint64_t time)
{
	const struct version *versions = (const void *)history->data;
	unsigned int begun = begun_by(history, time);

	if (begun < history->len)
		machine->last.until =
			MIN(machine->last.until, versions[begun].since);
	if (!begun)
		return NULL;
	machine->last.from = MAX(machine->last.from, versions[begun - 1].since);
	return versions[begun - 1].value;
}

static const char *name_without_record(uint32_t tid)
{
	char number[16];

	if (tid == PCTR_PID_OUTSIDE)
		return g_intern_static_string("[outside]");
	snprintf(number, sizeof(number), ":%d", (int)tid);
	return g_intern_string(number);
}

const struct view *machine_view(struct machine *machine,
				const struct sample *sample)
{
	struct view *view = &machine->last.view;
	const struct task *thread, *process;

	if (sample->tid == machine->last.tid &&
	    sample->pid == machine->last.pid &&
	    sample->time >= machine->last.from &&
	    sample->time < machine->last.until)
		return view;

	machine->last.pid = sample->pid;
	machine->last.tid = sample->tid;
	machine->last.from = 0;
	machine->last.until = UINT64_MAX;
	thread = machine_task(machine, sample->tid);
	process = machine_task(machine, sample->pid);
	view->name = thread ? version_at(machine, thread->names, sample->time) :
			      NULL;
	view->is_named = view->name;
	view->process = process;
	if (!view->name)
		view->name = name_without_record(sample->tid);
	view->maps[IN_USER] =
		process ? version_at(machine, process->spaces, sample->time) :
			  NULL;
	view->maps[IN_KERNEL] = machine->kernel;
	return view;
}

static void forget_versions(GArray *history, uint64_t time)
{
	unsigned int begun = begun_by(history, time);

	if (begun > 1)
		g_array_remove_range(history, 0, begun - 1);
}

/* An EXIT record would not do: it may be lost, and a process outlives its first thread. */
static gboolean forget_task(gpointer id, gpointer pointer, gpointer time)
{
	struct task *task = pointer;

	if (task->gone)
		return true;
	task->gone = id && kill((pid_t)GPOINTER_TO_UINT(id), 0) &&
		     errno == ESRCH;
	forget_versions(task->names, *(uint64_t *)time);
	forget_versions(task->spaces, *(uint64_t *)time);
	return false;
}

static void reread_symbols(gpointer object, gpointer same, gpointer machine)
{
	((struct machine *)machine)->epoch += object_reread_symbols(object);
}

void machine_forget(struct machine *machine, uint64_t time)
{
	g_hash_table_foreach_remove(machine->tasks, forget_task, &time);
	machine->epoch += objects_prune(machine->objects);
	g_hash_table_foreach(machine->objects, reread_symbols, machine);
	machine->last.until = 0;
}
