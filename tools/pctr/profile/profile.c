// SPDX-License-Identifier: MIT
#include <fnmatch.h>

#include "profile.h"

#define CACHE_BITS 14
/* Perf's own limit is a sysctl, by default 127. */
#define MAX_DEPTH 1024

/* Remembers the row of a frame, and whether the filters let it through. */
struct row_cache {
	const struct frame *frame;
	const char *process;
	uint32_t pid, cpu;
	struct row *row;
	bool wanted;
};

static guint mix(uintptr_t a, uintptr_t b)
{
	return (guint)((((uint64_t)a * 0x9e3779b97f4a7c15) ^ b) *
			       0x9e3779b97f4a7c15 >>
		       32);
}

static guint hash_row(gconstpointer pointer)
{
	const struct row_key *key = pointer;

	return mix((uintptr_t)key->symbol + (uintptr_t)key->line * 3 +
			   (uintptr_t)key->object * 5,
		   (uintptr_t)key->process + key->pid * 31UL +
			   key->cpu * 65537UL);
}

static gboolean same_row(gconstpointer a, gconstpointer b)
{
	return !memcmp(a, b, sizeof(struct row_key));
}

static guint hash_node(gconstpointer pointer)
{
	const struct node *node = pointer;

	return mix((uintptr_t)node->parent, (uintptr_t)node->name);
}

static gboolean same_node(gconstpointer left, gconstpointer right)
{
	const struct node *a = left, *b = right;

	return a->parent == b->parent && a->name == b->name &&
	       a->in_kernel == b->in_kernel;
}

static void free_node(gpointer pointer)
{
	struct node *node = pointer;

	if (node->children)
		g_ptr_array_unref(node->children);
}

void profile_init(struct profile *profile, const struct recipe *recipe,
		  struct machine *machine)
{
	*profile = (struct profile){
		.recipe = recipe,
		.machine = machine,
		.rows = g_hash_table_new(hash_row, same_row),
		.nodes = g_hash_table_new_full(hash_node, same_node, free_node,
					       NULL),
		.root.name = "all"
	};
}

void profile_clear(struct profile *profile)
{
	g_hash_table_destroy(profile->rows);
	g_hash_table_destroy(profile->nodes);
	if (profile->root.children)
		g_ptr_array_unref(profile->root.children);
	pool_clear(&profile->pool);
	g_free(profile->cache);
}

const char *row_text(const struct row_key *key, enum column column)
{
	static char number[16];

	switch (column) {
	case PROCESS:
		return key->process;
	case OBJECT:
		return key->object;
	case SYMBOL:
		return key->symbol;
	case LINE:
		return key->line;
	default:
		snprintf(number, sizeof(number), "%d",
			 (int)(column == PID ? key->pid : key->cpu));
		return number;
	}
}

static bool passes_filters(const struct recipe *recipe,
			   const struct row_key *key)
{
	for (enum column column = 0; column < COLUMNS; column++) {
		char **pattern = recipe->filters[column];

		/* An exact name comes first, since "[vdso]" is a glob too. */
		while (pattern && *pattern &&
		       strcmp(*pattern, row_text(key, column)) != 0 &&
		       fnmatch(*pattern, row_text(key, column), 0))
			pattern++;
		if (pattern && !*pattern)
			return false;
	}
	return true;
}

static void fill_cache(struct profile *profile, struct row_cache *entry)
{
	const struct frame *frame = entry->frame;
	unsigned int columns = profile->recipe->columns;
	struct row row = { .key = { entry->process, frame->object,
				    frame->symbol, frame->line, entry->pid,
				    entry->cpu } };

	entry->wanted = passes_filters(profile->recipe, &row.key);
	row.key =
		(struct row_key){ columns >> PROCESS & 1 ? row.key.process :
							   NULL,
				  columns >> OBJECT & 1 ? row.key.object : NULL,
				  columns >> SYMBOL & 1 ? row.key.symbol : NULL,
				  columns >> LINE & 1 ? row.key.line : NULL,
				  columns >> PID & 1 ? row.key.pid : 0,
				  columns >> CPU & 1 ? row.key.cpu : 0 };
	entry->row = g_hash_table_lookup(profile->rows, &row);
	if (!entry->row) {
		entry->row = pool_copy(&profile->pool, &row, sizeof(row));
		g_hash_table_add(profile->rows, entry->row);
	}
}

static inline const struct row_cache *find_row(struct profile *profile,
					       const struct row_cache *of,
					       const struct frame *frame)
{
	struct row_cache *entry =
		&profile->cache[mix((uintptr_t)frame, (uintptr_t)of->process +
							      of->pid * 64UL +
							      of->cpu) >>
				(32 - CACHE_BITS)];

	if (entry->frame != frame || entry->process != of->process ||
	    entry->pid != of->pid || entry->cpu != of->cpu) {
		*entry = *of;
		entry->frame = frame;
		fill_cache(profile, entry);
	}
	return entry;
}

/* Fills @frames, innermost first, and returns how many. The first is at the ip. */
static unsigned int resolve_stack(struct profile *profile,
				  const struct view *view,
				  const struct sample *sample,
				  const struct frame **frames)
{
	bool in_kernel = sample->in_kernel, is_return = false, first = true;
	unsigned int depth = 0;

	frames[depth++] =
		machine_frame(profile->machine, view, in_kernel, sample->ip);
	for (size_t i = 0; i < sample->depth && depth < MAX_DEPTH; i++) {
		uint64_t address = sample->stack[i];

		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			in_kernel = address == (uint64_t)PERF_CONTEXT_KERNEL;
			is_return = false;
			continue;
		}
		/* A call may be the last instruction of its function, or of its line. */
		if (!first || address != sample->ip)
			frames[depth++] =
				machine_frame(profile->machine, view, in_kernel,
					      address - (is_return && address));
		first = false;
		is_return = true;
	}
	return depth;
}

static struct node *descend(struct profile *profile, struct node *parent,
			    const char *name, bool in_kernel)
{
	struct node wanted = { .parent = parent,
			       .name = name,
			       .in_kernel = in_kernel };

	if (!parent->last_child || !same_node(parent->last_child, &wanted))
		parent->last_child =
			g_hash_table_lookup(profile->nodes, &wanted);
	if (!parent->last_child) {
		parent->last_child =
			pool_copy(&profile->pool, &wanted, sizeof(wanted));
		g_hash_table_add(profile->nodes, parent->last_child);
	}
	return parent->last_child;
}

static void add_to_tree(struct profile *profile, const char *process,
			const struct frame **frames, unsigned int depth,
			uint64_t period)
{
	struct node *node = descend(profile, &profile->root, process, false);

	profile->root.total += period;
	node->total += period;
	while (depth--) {
		node = descend(profile, node, frames[depth]->symbol,
			       frames[depth]->in_kernel);
		node->total += period;
	}
	node->self += period;
	node->samples++;
}

static bool is_used(const struct recipe *recipe, enum column column)
{
	return recipe->columns >> column & 1 || recipe->filters[column];
}

/* Shares are of all samples, so that a filter does not change them. */
void profile_add(struct profile *profile, const struct sample *sample)
{
	struct view view = machine_view(profile->machine, sample);
	struct row_cache of = {
		.process = view.name,
		.pid = is_used(profile->recipe, PID) ? sample->pid : 0,
		.cpu = is_used(profile->recipe, CPU) ? sample->cpu : 0
	};
	const struct frame *frames[MAX_DEPTH];
	unsigned int depth = resolve_stack(profile, &view, sample, frames);

	if (!profile->cache)
		profile->cache = g_new0(struct row_cache, 1 << CACHE_BITS);
	profile->samples++;
	profile->events += sample->period;
	profile->has_stacks |= sample->depth > 0;

	for (unsigned int i = 0; i < depth; i++) {
		const struct row_cache *found =
			find_row(profile, &of, frames[i]);
		struct row *row = found->row;

		if (!found->wanted)
			continue;
		if (profile->recipe->tree) {
			add_to_tree(profile, view.name, frames, depth,
				    sample->period);
			return;
		}
		row->samples += !i;
		row->self += i ? 0 : sample->period;
		/* A function that calls itself is still in the sample only once. */
		row->total += row->last_sample != profile->samples ?
				      sample->period :
				      0;
		row->last_sample = profile->samples;
	}
}

static int by_weight(gconstpointer left, gconstpointer right, gpointer by_total)
{
	const struct row *a = *(const struct row **)left,
			 *b = *(const struct row **)right;
	int order = 0;

	if (a->total != b->total && (by_total || a->self == b->self))
		return a->total > b->total ? -1 : 1;
	if (a->self != b->self)
		return a->self > b->self ? -1 : 1;
	order = g_strcmp0(a->key.symbol, b->key.symbol);
	order = order ? order : g_strcmp0(a->key.object, b->key.object);
	order = order ? order : g_strcmp0(a->key.process, b->key.process);
	order = order ? order : g_strcmp0(a->key.line, b->key.line);
	order = order ? order :
			(a->key.pid > b->key.pid) - (a->key.pid < b->key.pid);
	return order ? order :
		       (a->key.cpu > b->key.cpu) - (a->key.cpu < b->key.cpu);
}

GPtrArray *profile_rows(const struct profile *profile, bool by_total)
{
	GPtrArray *rows = g_ptr_array_new();
	GHashTableIter each;
	gpointer row;

	for (g_hash_table_iter_init(&each, profile->rows);
	     g_hash_table_iter_next(&each, &row, NULL);)
		if (((struct row *)row)->last_sample)
			g_ptr_array_add(rows, row);
	g_ptr_array_sort_with_data(rows, by_weight, by_total ? rows : NULL);
	return rows;
}

static int by_name(gconstpointer left, gconstpointer right)
{
	const struct node *a = *(const struct node **)left,
			  *b = *(const struct node **)right;
	int order = strcmp(a->name, b->name);

	return order ? order : a->in_kernel - b->in_kernel;
}

static void sort_children(struct node *node)
{
	if (!node->children)
		return;
	g_ptr_array_sort(node->children, by_name);
	for (unsigned int i = 0; i < node->children->len; i++)
		sort_children(node->children->pdata[i]);
}

const struct node *profile_tree(struct profile *profile)
{
	GHashTableIter each;
	gpointer node;

	for (g_hash_table_iter_init(&each, profile->nodes);
	     g_hash_table_iter_next(&each, &node, NULL);) {
		struct node *parent =
			(struct node *)((struct node *)node)->parent;

		if (!parent->children)
			parent->children = g_ptr_array_new();
		g_ptr_array_add(parent->children, node);
	}
	sort_children(&profile->root);
	return &profile->root;
}
