/* SPDX-License-Identifier: GPL-2.0 */
/* Whose code a sample in debugfs was of: the task's name, and its files. */
#ifndef PCTR_SPACE_H
#define PCTR_SPACE_H

#include <linux/interval_tree.h>
#include <linux/llist.h>
#include <linux/sched.h>

#define PCTR_MAX_PATH 512 /* a file with a longer one gets no name */
#define PCTR_MAX_FILE_ID 40

/* Ends each sample in the slots' rings. User space never sees it. */
struct pctr_origin {
	char comm[TASK_COMM_LEN];
	u64 space; /* the id of its address space, or 0 */
	u64 flushes; /* of its TLB, so far */
};

/* A part of a file that was mapped to be run. Only @until ever changes. */
struct pctr_mapping {
	struct interval_tree_node range;
	u64 offset;
	u64 since,
		until; /* it is known to have been there between these times */
	u64 flushes; /* at @since */
	char id[PCTR_MAX_FILE_ID + 1];
	char path[];
};

/* What was last learnt of the address spaces with one hash. */
struct pctr_space_hint {
	u64 space;
	unsigned long code_pages;
	u64 quiet_until;
	struct mm_struct *wanted; /* with a reference, while @request is queued */
	struct llist_node request;
};

#define PCTR_SPACE_HINTS 1024

#ifdef CONFIG_MMU_NOTIFIER
extern struct pctr_space_hint pctr_space_hints[PCTR_SPACE_HINTS];

void pctr_space_request(struct pctr_space_hint *hint, struct mm_struct *mm);

/* NMI context. */
static __always_inline void pctr_origin_note_space(struct pctr_origin *origin,
						   struct mm_struct *mm)
{
	u64 space = mm->context.ctx_id;
	struct pctr_space_hint *hint =
		&pctr_space_hints[space % PCTR_SPACE_HINTS];

	origin->space = space;
	origin->flushes = atomic64_read(&mm->context.tlb_gen);
	if (unlikely(hint->space != space || hint->code_pages != mm->exec_vm))
		pctr_space_request(hint, mm);
}

/* These sleep. Mappings stay for as long as the lock is held, inside pctr_lock. */
u64 pctr_spaces_settle(void);
void pctr_spaces_lock(void);
const struct pctr_mapping *pctr_mapping_at(const struct pctr_origin *origin,
					   u64 time, u64 address);
void pctr_spaces_unlock(void);
void pctr_spaces_forget(void);
int pctr_spaces_init(void);
void pctr_spaces_exit(void);
#else
#define pctr_origin_note_space(origin, ...) ((origin)->space = 0)
#define pctr_spaces_settle() U64_MAX
#define pctr_spaces_lock() ((void)0)
#define pctr_mapping_at(...) NULL
#define pctr_spaces_unlock() ((void)0)
#define pctr_spaces_forget() ((void)0)
#define pctr_spaces_init NULL
#define pctr_spaces_exit NULL
#endif

#endif
