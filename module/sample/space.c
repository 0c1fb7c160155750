// SPDX-License-Identifier: GPL-2.0
/*
 * Remembers which files the sampled address spaces had mapped, and when. An NMI
 * cannot look, so it only asks a worker to, if the space is new or its amount of
 * code has changed. An MMU notifier then tells when each mapping goes.
 *
 * A sample that came before the worker had looked gets a name only if the TLB
 * was not flushed in between. Code that was running cannot go without a flush.
 */
#include <linux/elf.h>
#include <linux/irq_work.h>
#include <linux/mmu_notifier.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "sample/space.h"

/* Past this many mappings, the oldest spaces are forgotten. */
#define MAX_MAPPINGS 65536
/*
 * After a look that found nothing new, the next waits about 50 times its work. The
 * clock cannot tell that work, as the worker may have lost its CPU meanwhile.
 */
#define QUIET_NS(areas) (((areas) + 100) * 5000ULL)

struct space {
	struct mmu_notifier notifier;
	struct kref users; /* the table, and the notifier */
	int watched; /* the notifier has yet to be put */
	u64 id;
	spinlock_t lock; /* for the notifier, which can take no mutex */
	struct rb_root_cached mappings; /* they change under both locks */
	unsigned int weight;
};

struct pctr_space_hint pctr_space_hints[PCTR_SPACE_HINTS];

/* Held by whoever changes anything here. It comes before any mmap lock. */
static DEFINE_MUTEX(change_lock);
static unsigned int total_weight;
/* Keeps changes out while samples are given names. It comes last. */
static DEFINE_MUTEX(table_lock);
static DEFINE_XARRAY(spaces);

static LLIST_HEAD(requests);
static atomic_t unanswered;
static DECLARE_WAIT_QUEUE_HEAD(all_answered);
static struct workqueue_struct *workqueue;

static struct space *space_of(struct mmu_notifier *notifier)
{
	return container_of(notifier, struct space, notifier);
}

#define for_each_mapping(mapping, space, first, last)                         \
	for (struct interval_tree_node *range__ = interval_tree_iter_first(   \
		     &(space)->mappings, first, last);                        \
	     range__ &&                                                       \
	     ((mapping) = container_of(range__, struct pctr_mapping, range)); \
	     range__ = interval_tree_iter_next(range__, first, last))

/* The next sample of this space will ask again. */
static void drop_hint(const struct space *space)
{
	struct pctr_space_hint *hint =
		&pctr_space_hints[space->id % PCTR_SPACE_HINTS];

	if (READ_ONCE(hint->space) == space->id)
		WRITE_ONCE(hint->space, 0);
}

static void free_space(struct kref *users)
{
	struct space *space = container_of(users, struct space, users);
	struct pctr_mapping *mapping, *next;

	rbtree_postorder_for_each_entry_safe(mapping, next,
					     &space->mappings.rb_root, range.rb)
		kfree(mapping);
	kfree(space);
}

static struct mmu_notifier *alloc_notifier(struct mm_struct *mm)
{
	struct space *space = kzalloc(sizeof(*space), GFP_KERNEL);

	if (!space)
		return ERR_PTR(-ENOMEM);
	kref_init(&space->users);
	spin_lock_init(&space->lock);
	space->id = mm->context.ctx_id;
	space->watched = true;
	return &space->notifier;
}

static void free_notifier(struct mmu_notifier *notifier)
{
	kref_put(&space_of(notifier)->users, free_space);
}

static void stop_watching(struct mmu_notifier *notifier, struct mm_struct *mm)
{
	if (xchg(&space_of(notifier)->watched, false))
		mmu_notifier_put(notifier);
}

static int before_unmapping(struct mmu_notifier *notifier,
			    const struct mmu_notifier_range *range)
{
	struct space *space = space_of(notifier);
	struct pctr_mapping *mapping;

	if (range->event != MMU_NOTIFY_UNMAP)
		return 0;
	spin_lock(&space->lock);
	for_each_mapping(mapping, space, range->start, range->end - 1) {
		if (mapping->until != U64_MAX)
			continue;
		WRITE_ONCE(mapping->until, ktime_get_mono_fast_ns());
		drop_hint(space);
	}
	spin_unlock(&space->lock);
	return 0;
}

static const struct mmu_notifier_ops notifier_ops = {
	.alloc_notifier = alloc_notifier,
	.free_notifier = free_notifier,
	.release = stop_watching,
	.invalidate_range_start = before_unmapping,
};

static void forget_down_to(unsigned int weight)
{
	struct space *space;
	unsigned long id;

	xa_for_each(&spaces, id, space) {
		if (total_weight <= weight)
			break;
		mutex_lock(&table_lock);
		xa_erase(&spaces, id);
		mutex_unlock(&table_lock);
		total_weight -= space->weight;
		drop_hint(space);
		stop_watching(&space->notifier, NULL);
		kref_put(&space->users, free_space);
	}
}

static struct space *find_or_watch(struct mm_struct *mm)
{
	struct space *space = xa_load(&spaces, mm->context.ctx_id);
	struct mmu_notifier *notifier;

	/* A 32-bit kernel's table has only half of the id. */
	if (space)
		return space->id == mm->context.ctx_id ? space : NULL;
	notifier = mmu_notifier_get(&notifier_ops, mm);
	if (IS_ERR(notifier))
		return NULL;
	space = space_of(notifier);
	if (xa_insert(&spaces, space->id, space, GFP_KERNEL)) {
		stop_watching(notifier, mm);
		return NULL;
	}
	kref_get(&space->users);
	space->weight = 1;
	total_weight++;
	return space;
}

/* Linkers put the build id's note in the first page. This never waits for a disk. */
static void identify(struct file *file, char *id)
{
	const struct {
		struct elf32_note header;
		char name[4];
	} note = { { sizeof("GNU"), PCTR_MAX_FILE_ID / 2, 3 }, "GNU" };
	const size_t size = sizeof(note) + note.header.n_descsz;
	struct page *page = find_get_page(file->f_mapping, 0);
	u8 *bytes;

	sprintf(id, "inode-%llu", (u64)file_user_inode(file)->i_ino);
	if (!page)
		return;
	bytes = kmap_local_page(page);
	for (size_t at = 0; at + size <= PAGE_SIZE && PageUptodate(page);
	     at += 4) {
		if (*(const u32 *)(bytes + at) != note.header.n_namesz ||
		    memcmp(bytes + at, &note, sizeof(note)))
			continue;
		*bin2hex(id, bytes + at + sizeof(note), note.header.n_descsz) =
			'\0';
		break;
	}
	kunmap_local(bytes);
	put_page(page);
}

static bool is_known(struct space *space, const struct vm_area_struct *vma)
{
	struct pctr_mapping *mapping;

	for_each_mapping(mapping, space, vma->vm_start, vma->vm_start)
		if (READ_ONCE(mapping->until) == U64_MAX &&
		    mapping->range.last >= vma->vm_end - 1)
			return true;
	return false;
}

static void add_mapping(struct space *space, struct vm_area_struct *vma)
{
	static char buffer[PCTR_MAX_PATH]; /* under change_lock */
	struct mm_struct *mm = vma->vm_mm;
	struct file *file = vma->vm_file;
	const char *path =
		file ? d_path(file_user_path(file), buffer, sizeof(buffer)) :
		       "[vdso]";
	struct pctr_mapping *mapping;

	mapping = IS_ERR(path) ?
			  NULL :
			  kzalloc(struct_size(mapping, path, strlen(path) + 1),
				  GFP_KERNEL);
	if (!mapping)
		return;
	mapping->range.start = vma->vm_start;
	mapping->range.last = vma->vm_end - 1;
	/* The program itself has been there since the exec. */
	if (!file || file != rcu_access_pointer(mm->exe_file))
		mapping->since = ktime_get_mono_fast_ns();
	mapping->until = U64_MAX;
	mapping->flushes = atomic64_read(&mm->context.tlb_gen);
	memcpy(mapping->path, path, strlen(path));
	if (file) {
		mapping->offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
		identify(file, mapping->id);
	}

	mutex_lock(&table_lock);
	spin_lock(&space->lock);
	interval_tree_insert(&mapping->range, &space->mappings);
	spin_unlock(&space->lock);
	mutex_unlock(&table_lock);
	space->weight++;
	total_weight++;
}

static void look_at(struct mm_struct *mm, struct pctr_space_hint *hint)
{
	struct space *space = find_or_watch(mm);
	unsigned int weight = total_weight;
	struct vm_area_struct *vma;

	mmap_read_lock(mm);
	WRITE_ONCE(hint->space, mm->context.ctx_id);
	WRITE_ONCE(hint->code_pages, mm->exec_vm);
	for (vma = find_vma(mm, 0); space && vma;
	     vma = find_vma(mm, vma->vm_end))
		if ((vma->vm_flags & VM_EXEC) &&
		    (vma->vm_file ||
		     vma->vm_start == (unsigned long)mm->context.vdso) &&
		    !is_known(space, vma))
			add_mapping(space, vma);
	mmap_read_unlock(mm);

	/* A JIT compiler changes its amount of code all the time. */
	if (total_weight == weight)
		WRITE_ONCE(hint->quiet_until,
			   ktime_get_mono_fast_ns() +
				   QUIET_NS(READ_ONCE(mm->map_count)));
}

static void answer_requests(struct work_struct *work)
{
	struct llist_node *all = llist_del_all(&requests);
	struct pctr_space_hint *hint, *next;

	llist_for_each_entry_safe(hint, next, all, request) {
		mutex_lock(&change_lock);
		look_at(hint->wanted, hint);
		forget_down_to(MAX_MAPPINGS);
		mutex_unlock(&change_lock);
		mmput(xchg(&hint->wanted, NULL));
		if (atomic_dec_and_test(&unanswered))
			wake_up(&all_answered);
	}
}

static DECLARE_WORK(answer_work, answer_requests);

static void wake_worker(struct irq_work *work)
{
	queue_work(workqueue, &answer_work);
}

static struct irq_work request_work;

/* The reference lets the worker see a process that has exited meanwhile. */
void pctr_space_request(struct pctr_space_hint *hint, struct mm_struct *mm)
{
	if (ktime_get_mono_fast_ns() < READ_ONCE(hint->quiet_until) ||
	    cmpxchg(&hint->wanted, NULL, mm))
		return;
	mmget(mm);
	atomic_inc(&unanswered);
	llist_add(&hint->request, &requests);
	irq_work_queue(&request_work);
}

/*
 * Returns a time such that the samples up to it have what names they will get.
 * A process that sits on its mmap lock must not hold the reader up for long.
 */
u64 pctr_spaces_settle(void)
{
	u64 now = ktime_get_mono_fast_ns();

	wait_event_killable_timeout(all_answered, !atomic_read(&unanswered),
				    HZ);
	return now;
}

void pctr_spaces_lock(void)
{
	mutex_lock(&table_lock);
}

void pctr_spaces_unlock(void)
{
	mutex_unlock(&table_lock);
}

/* What was at @address for a sample of @origin at @time, or NULL if that is not sure. */
const struct pctr_mapping *pctr_mapping_at(const struct pctr_origin *origin,
					   u64 time, u64 address)
{
	struct space *space = xa_load(&spaces, origin->space);
	struct pctr_mapping *mapping;

	if (!space || space->id != origin->space)
		return NULL;
	for_each_mapping(mapping, space, address, address)
		if (time < READ_ONCE(mapping->until) &&
		    (time >= mapping->since ||
		     origin->flushes == mapping->flushes))
			return mapping;
	return NULL;
}

void pctr_spaces_forget(void)
{
	mutex_lock(&change_lock);
	forget_down_to(0);
	mutex_unlock(&change_lock);
}

int pctr_spaces_init(void)
{
	init_irq_work(&request_work, wake_worker);
	/* The sooner it looks, the more of a short process's samples get names. */
	workqueue = alloc_workqueue("pctr", WQ_UNBOUND | WQ_HIGHPRI, 1);
	return workqueue ? 0 : -ENOMEM;
}

/* No counter may still sample. */
void pctr_spaces_exit(void)
{
	irq_work_sync(&request_work);
	destroy_workqueue(workqueue);
	pctr_spaces_forget();
	/* The first waits for the release of a space, and the second for what that put. */
	mmu_notifier_synchronize();
	mmu_notifier_synchronize();
}
