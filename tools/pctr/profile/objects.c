// SPDX-License-Identifier: MIT
#include "cfi.h"
#include "files.h"
#include "objects.h"
#include "symbols.h"

/* A build runs the same few programs again and again, so some are spared. */
#define SPARE_OBJECTS 256

static guint hash_object(gconstpointer key)
{
	const struct object *object = key;

	return g_str_hash(object->path) + (guint)object->number +
	       g_int_hash(object->build_id.bytes);
}

static gboolean same_object(gconstpointer left, gconstpointer right)
{
	const struct object *a = left, *b = right;

	return a->kind == b->kind && a->number == b->number &&
	       a->generation == b->generation && !strcmp(a->path, b->path) &&
	       !memcmp(&a->build_id, &b->build_id, sizeof(a->build_id));
}

static void free_object(gpointer pointer)
{
	struct object *object = pointer;

	object_drop_tables(object);
	object_drop_symbols(object);
	object_drop_file(object);
	g_free((char *)object->path);
	g_free((char *)object->name);
	g_free(object);
}

GHashTable *objects_new(void)
{
	return g_hash_table_new_full(hash_object, same_object, free_object,
				     NULL);
}

static char *name_of(const struct object *object)
{
	const char *slash = strrchr(object->path, '/');
	const char *base = slash ? slash + 1 : object->path;

	if (object->kind == JIT_OBJECT)
		return g_strdup_printf("perf-%" PRIu64 ".map", object->number);
	if (object->kind != MODULE_OBJECT)
		return g_strdup(base);
	/* "/lib/modules/.../snd-pcm.ko.xz" is the module "[snd_pcm]". */
	base += *base == '[';
	return g_strdelimit(g_strdup_printf("[%.*s]", (int)strcspn(base, ".]"),
					    base),
			    "-", '_');
}

struct object *objects_find(GHashTable *objects, struct object wanted)
{
	GHashTable *listed = wanted.provenance->build_ids;
	const struct build_id *id =
		listed && !wanted.build_id.size ?
			g_hash_table_lookup(listed, wanted.path) :
			NULL;
	struct object *object;

	if (id)
		wanted.build_id = *id;
	object = g_hash_table_lookup(objects, &wanted);
	if (object)
		return object;

	object = g_memdup2(&wanted, sizeof(wanted));
	object->name = name_of(&wanted);
	object->path = g_strdup(wanted.path);
	g_hash_table_add(objects, object);
	return object;
}

static gboolean is_unused(gpointer object, gpointer same, gpointer count)
{
	bool unused = !((struct object *)object)->maps;

	*(unsigned int *)count += unused;
	return unused;
}

bool objects_prune(GHashTable *objects)
{
	unsigned int unused = 0;
	GHashTableIter each;
	gpointer object;

	for (g_hash_table_iter_init(&each, objects);
	     g_hash_table_iter_next(&each, &object, NULL);)
		is_unused(object, NULL, &unused);
	return unused > SPARE_OBJECTS &&
	       g_hash_table_foreach_remove(objects, is_unused, &unused);
}
