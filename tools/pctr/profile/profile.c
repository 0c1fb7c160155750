// SPDX-License-Identifier: MIT
#include <fnmatch.h>
#include <math.h>

#include "profile.h"
#include "unwind.h"

/* With inlined functions, a stack has more frames than addresses. */
#define MAX_DEPTH (4 * MAX_CHAIN)

/* Innermost first. */
struct stack {
	unsigned int depth;
	bool cut;
	struct frame *frames[MAX_DEPTH];
};

static guint hash_row(gconstpointer pointer)
{
	const struct row_key *key = pointer;

	return slot_of((uintptr_t)key->symbol + (uintptr_t)key->line * 3 +
			       (uintptr_t)key->object * 5,
		       (uintptr_t)key->process + key->pid * 31UL + key->tid +
			       key->cpu * 65537UL,
		       32);
}

static gboolean same_row(gconstpointer a, gconstpointer b)
{
	return !memcmp(a, b, sizeof(struct row_key));
}

static guint hash_node(gconstpointer pointer)
{
	const struct node *node = pointer;

	return slot_of((uintptr_t)node->parent, (uintptr_t)node->name, 32);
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

void profile_init(struct profile *profile, const struct recipe *recipe)
{
	*profile = (struct profile){
		.recipe = recipe,
		.rows = g_hash_table_new(hash_row, same_row),
		.nodes = g_hash_table_new_full(hash_node, same_node, free_node,
					       NULL),
		.root.name = "all"
	};
}

void profile_forget_places(struct profile *profile)
{
	g_clear_pointer(&profile->frames, frames_free);
}

void profile_clear(struct profile *profile)
{
	g_hash_table_destroy(profile->rows);
	g_hash_table_destroy(profile->nodes);
	free_node(&profile->root);
	pool_clear(&profile->pool);
	profile_forget_places(profile);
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
			 (int)(column == PID	? key->pid :
			       column == THREAD ? key->tid :
						  key->cpu));
		return number;
	}
}

const char *precision_text(uint64_t precise, uint64_t samples)
{
	static char text[32];

	if (!precise || precise == samples)
		return precise ? "precise" : "not precise";
	snprintf(text, sizeof(text), "%.1f%% precise",
		 MIN(percent(precise, samples), 99.9));
	return text;
}

/* An exact name comes first, since "[vdso]" is a glob too. */
bool matches(const char *pattern, const char *text)
{
	return !strcmp(pattern, text) || !fnmatch(pattern, text, 0);
}

static bool passes_filters(const struct recipe *recipe,
			   const struct row_key *key)
{
	for (enum column column = 0; column < COLUMNS; column++) {
		char **pattern = recipe->filters[column];

		while (pattern && *pattern &&
		       !matches(*pattern, row_text(key, column)))
			pattern++;
		if (pattern && !*pattern)
			return false;
	}
	return true;
}

static void find_row(struct profile *profile, struct frame *frame)
{
	const struct recipe *recipe = profile->recipe;
	const struct owner *owner = &frame->owner;
	struct row row = { .key = { owner->process, frame->object,
				    frame->symbol, frame->line, owner->pid,
				    owner->tid, owner->cpu } };

	frame->wanted = passes_filters(recipe, &row.key);
	frame->in_focus = recipe->focus &&
			  matches(recipe->focus, frame->symbol);
#define IF_SHOWN(column, member) \
	(recipe->columns >> (column)&1 ? row.key.member : 0)
	row.key = (struct row_key){
		IF_SHOWN(PROCESS, process), IF_SHOWN(OBJECT, object),
		IF_SHOWN(SYMBOL, symbol),   IF_SHOWN(LINE, line),
		IF_SHOWN(PID, pid),	    IF_SHOWN(THREAD, tid),
		IF_SHOWN(CPU, cpu)
	};
	frame->row = g_hash_table_lookup(profile->rows, &row);
	if (!frame->row) {
		frame->row = pool_copy(&profile->pool, &row, sizeof(row));
		g_hash_table_add(profile->rows, frame->row);
	}
}

/* Returns @frame, with its row and the recipe's verdicts for this owner. */
static inline const struct frame *owned_by(struct profile *profile,
					   const struct owner *owner,
					   struct frame *frame)
{
	if (frame->owner.process != owner->process ||
	    frame->owner.pid != owner->pid || frame->owner.tid != owner->tid ||
	    frame->owner.cpu != owner->cpu) {
		frame->owner = *owner;
		find_row(profile, frame);
	}
	return frame;
}

static void resolve_stack(struct profile *profile, const struct view *view,
			  const struct sample *sample, struct stack *stack)
{
	struct walk walk = walk_start(view, sample);
	bool has_user_frames = false;

	stack->depth = 0;
	do {
		for (struct frame *frame =
			     frame_at(profile->frames, walk.place, walk.mode);
		     frame && stack->depth < MAX_DEPTH;
		     frame = frame->inlined_into)
			stack->frames[stack->depth++] = frame;
		has_user_frames |= walk.mode == IN_USER;
	} while (walk_on(&walk));

	stack->cut = walk.cut || stack->depth == MAX_DEPTH;
	profile->now.stacks += sample->depth > 0;
	profile->now.user_stacks += sample->depth &&
				    (has_user_frames || stack->cut);
	profile->now.cut_stacks += stack->cut;
}

static struct node *descend(struct profile *profile, struct node *parent,
			    const char *name, bool in_kernel, uint64_t period)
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
	parent->last_child->now.total += period;
	return parent->last_child;
}

/* Of a function that calls itself, the outermost call is the one in focus. */
static void add_to_tree(struct profile *profile, const struct owner *owner,
			const struct stack *stack, uint64_t period)
{
	static const char cut[] = CUT_NAME;
	enum shape shape = profile->recipe->shape;
	struct node *node = &profile->root;
	int at = (int)stack->depth - 1;

	while (shape != STACKS && at >= 0 &&
	       !owned_by(profile, owner, stack->frames[at])->in_focus)
		at--;
	if (at < 0)
		return;

	node->now.total += period;
	if (shape == STACKS && !profile->recipe->merges_processes)
		node = descend(profile, node, owner->process, false, period);
	if (shape == STACKS && stack->cut)
		node = descend(profile, node, cut, false, period);
	for (; at >= 0 && at < (int)stack->depth;
	     at += shape == CALLERS ? 1 : -1)
		node = descend(profile, node, stack->frames[at]->symbol,
			       stack->frames[at]->in_kernel, period);
	if (shape == CALLERS && stack->cut)
		node = descend(profile, node, cut, false, period);
	node->now.self += period;
	node->now.samples++;
}

static bool is_used(const struct recipe *recipe, enum column column)
{
	return recipe->columns >> column & 1 || recipe->filters[column];
}

/* Shares are of all samples, so that a filter does not change them. */
void profile_add(struct profile *profile, struct machine *machine,
		 const struct sample *given)
{
	const struct recipe *recipe = profile->recipe;
	const struct view *view = machine_view(machine, given);
	struct owner owner = { view->name,
			       is_used(recipe, PID) ? given->pid : 0,
			       is_used(recipe, THREAD) ? given->tid : 0,
			       is_used(recipe, CPU) ? given->cpu : 0 };
	struct sample sample = *given;
	uint64_t chain[MAX_CHAIN];
	struct stack stack;

	if (!profile->frames)
		profile->frames = frames_new(recipe->detail, &profile->pool);
	profile->now.samples++;
	profile->now.precise += sample.precise;
	profile->now.events += sample.period;
	if (recipe->shape == OWN_ROWS)
		sample.depth = 0;
	else if (sample.user)
		unwind(view, &sample, chain);
	/* A call or a return may lie between a precise ip and its stack, which is true by itself. */
	if (sample.precise && recipe->shape >= STACKS && sample.depth > 1 &&
	    is_mark(sample.stack[0])) {
		sample.mode = sample.stack[0] == (uint64_t)PERF_CONTEXT_KERNEL ?
				      IN_KERNEL :
				      IN_USER;
		sample.ip = sample.stack[1];
	}
	resolve_stack(profile, view, &sample, &stack);

	for (unsigned int i = 0;
	     i < (recipe->shape == OWN_ROWS ? 1 : stack.depth); i++) {
		const struct frame *found =
			owned_by(profile, &owner, stack.frames[i]);
		struct row *row = found->row;

		if (!found->wanted)
			continue;
		if (recipe->shape >= STACKS) {
			add_to_tree(profile, &owner, &stack, sample.period);
			return;
		}
		row->now.samples += !i;
		row->now.self += i ? 0 : sample.period;
		/* A function that calls itself is still in the sample only once. */
		if (row->last_sample !=
		    profile->before.samples + profile->now.samples)
			row->now.total += sample.period;
		row->last_sample =
			profile->before.samples + profile->now.samples;
	}
}

static void age_row(gpointer pointer, gpointer same, gpointer unused)
{
	struct row *row = pointer;

	row->before = row->now;
	row->now = (struct weight){ 0 };
}

static void age_node(gpointer pointer, gpointer same, gpointer unused)
{
	struct node *node = pointer;

	node->before = node->now;
	node->now = (struct weight){ 0 };
}

void profile_make_baseline(struct profile *profile)
{
	g_hash_table_foreach(profile->rows, age_row, NULL);
	g_hash_table_foreach(profile->nodes, age_node, NULL);
	age_node(&profile->root, NULL, NULL);
	profile->before = profile->now;
	profile->now = (struct sums){ 0 };
	profile_forget_places(profile);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_key(const struct row_key *a, const struct row_key *b)
{
	int order = g_strcmp0(a->symbol, b->symbol);

	order = order ? order : g_strcmp0(a->object, b->object);
	order = order ? order : g_strcmp0(a->process, b->process);
	order = order ? order : g_strcmp0(a->line, b->line);
	order = order ? order : COMPARE(a->pid, b->pid);
	order = order ? order : COMPARE(a->tid, b->tid);
	return order ? order : COMPARE(a->cpu, b->cpu);
}

struct sorting {
	const struct profile *profile;
	enum order order;
};

static int by_weight(gconstpointer left, gconstpointer right, gpointer context)
{
	const struct row *a = *(const struct row **)left,
			 *b = *(const struct row **)right;
	const struct sorting *how = context;
	int order = 0;

	if (how->order == BY_CHANGE)
		order = COMPARE(fabs(change_of(how->profile, b->before.self,
					       b->now.self)),
				fabs(change_of(how->profile, a->before.self,
					       a->now.self)));
	else if (how->order == BY_TOTAL)
		order = COMPARE(b->now.total, a->now.total);
	order = order ? order : COMPARE(b->now.self, a->now.self);
	order = order ? order : COMPARE(b->now.total, a->now.total);
	return order ? order : by_key(&a->key, &b->key);
}

GPtrArray *profile_rows(const struct profile *profile, enum order order)
{
	GPtrArray *rows = g_ptr_array_new();
	GHashTableIter each;
	gpointer row;

	for (g_hash_table_iter_init(&each, profile->rows);
	     g_hash_table_iter_next(&each, &row, NULL);)
		if (((struct row *)row)->last_sample)
			g_ptr_array_add(rows, row);
	g_ptr_array_sort_with_data(rows, by_weight,
				   &(struct sorting){ profile, order });
	return rows;
}

static int by_name_or_size(gconstpointer left, gconstpointer right,
			   gpointer by_size)
{
	const struct node *a = *(const struct node **)left,
			  *b = *(const struct node **)right;
	int order = by_size ? COMPARE(b->now.total, a->now.total) : 0;

	order = order ? order : strcmp(a->name, b->name);
	return order ? order : a->in_kernel - b->in_kernel;
}

static void sort_children(struct node *node, bool by_size)
{
	if (!node->children)
		return;
	g_ptr_array_sort_with_data(node->children, by_name_or_size,
				   GINT_TO_POINTER(by_size));
	for (unsigned int i = 0; i < node->children->len; i++)
		sort_children(node->children->pdata[i], by_size);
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
	sort_children(&profile->root, profile->recipe->shape != STACKS);
	return &profile->root;
}
