// SPDX-License-Identifier: MIT
/* Gives a thread its set and its ledger, and takes them away at exit or fork. */
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "error.h"
#include "thread.h"

#define FILE_NAME "/" LEDGER_PREFIX "XXXXXX"

bool pctr_regions_wanted;
__thread struct thread *pctr_regions_thread;

static __thread bool has_given_up;
static __thread unsigned int inherited_regions;

static char *directory, *events, *metrics;
static pthread_key_t at_exit;
static bool has_key;

/* The read-only memory of the program, and of the libraries that it began with. */
static struct {
	uintptr_t start, size;
} constants[256];
static size_t constant_count;

static int add_constants(struct dl_phdr_info *object, size_t size, void *unused)
{
	for (int i = 0;
	     i < object->dlpi_phnum && constant_count < ARRAY_SIZE(constants);
	     i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type != PT_LOAD || segment->p_flags & PF_W)
			continue;
		constants[constant_count].start =
			object->dlpi_addr + segment->p_vaddr;
		constants[constant_count++].size = segment->p_memsz;
	}
	return 0;
}

bool pctr_regions_is_constant(const char *name)
{
	for (size_t i = 0; i < constant_count; i++)
		if ((uintptr_t)name - constants[i].start < constants[i].size)
			return true;
	return false;
}

static void drop_thread(void)
{
	struct thread *thread = pctr_regions_thread;

	pctr_regions_thread = NULL;
	pthread_setspecific(at_exit, NULL);
	munmap(thread->ledger, sizeof(struct ledger));
	pctr_close(thread->set);
	free(thread);
}

/* A program may make thousands of threads, so each gives back the unused room. */
static void finish_thread(void *argument)
{
	struct thread *thread = argument;
	int error = errno;

	(void)!truncate(thread->path,
			(off_t)LEDGER_SIZE(thread->ledger->regions));
	drop_thread();
	errno = error;
}

/* The ledger and the open regions stay the parent's. */
static void start_child(void)
{
	struct thread *thread = pctr_regions_thread;

	if (!thread)
		return;
	inherited_regions += thread->top - thread->frames;
	drop_thread();
}

bool pctr_regions_end_is_inherited(void)
{
	return inherited_regions && inherited_regions--;
}

void pctr_regions_give_up(const char *format, ...)
{
	struct thread *thread = pctr_regions_thread;
	va_list args;

	va_start(args, format);
	vsnprintf(thread->ledger->error, sizeof(thread->ledger->error), format,
		  args);
	va_end(args);
	has_given_up = true;
	finish_thread(thread);
}

/* The room is taken now, since a full disk would later kill the program. */
static struct ledger *create_ledger(char *path, size_t size)
{
	void *ledger = MAP_FAILED;
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return NULL;
	errno = posix_fallocate(fd, 0, (off_t)size);
	if (!errno)
		ledger = mmap(NULL, size, PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_POPULATE, fd, 0);
	close(fd);
	return ledger == MAP_FAILED ? NULL : ledger;
}

static void head_ledger(struct ledger *ledger, const struct thread *thread)
{
	ledger->pid = getpid();
	ledger->tid = gettid();
	ledger->events = thread->events;
	prctl(PR_GET_NAME, ledger->thread);
	for (unsigned int i = 0; i < thread->events; i++)
		snprintf(ledger->event[i], sizeof(*ledger->event), "%s",
			 pctr_name(thread->set, i));
	ledger->magic = LEDGER_MAGIC;
}

static void start_thread(void)
{
	size_t path_size = strlen(directory) + sizeof(FILE_NAME);
	struct thread *thread = calloc(1, sizeof(*thread) + path_size);
	int err = thread ? pctr_regions_open(&thread->set, events, metrics) : 0;

	if (thread) {
		snprintf(thread->path, path_size, "%s" FILE_NAME, directory);
		thread->events = err ? 0 : pctr_count(thread->set);
		thread->ledger =
			create_ledger(thread->path, sizeof(struct ledger));
	}
	/* With no ledger to hold the reason, the thread would be left out unseen. */
	if (!thread || !thread->ledger) {
		fprintf(stderr,
			"libpctr: thread %d has no room for its regions in $" LEDGER_DIRECTORY
			": %m\n",
			gettid());
		pctr_close(thread ? thread->set : NULL);
		free(thread);
		has_given_up = true;
		return;
	}
	head_ledger(thread->ledger, thread);
	thread->top = thread->frames;
	pctr_regions_thread = thread;
	pthread_setspecific(at_exit, thread);
	if (err)
		pctr_regions_give_up("%s", pctr_error());
	/* With no module, no other thread will fare better. */
	if (err == -ENODEV || err == -EACCES)
		pctr_regions_wanted = false;
}

void pctr_regions_start_thread(void)
{
	int error;

	if (has_given_up)
		return;
	error = errno;
	start_thread();
	errno = error;
}

/* Early, so that the program's own constructors can have regions. */
__attribute__((constructor(101))) static void read_environment(void)
{
	const char *asked = secure_getenv(LEDGER_DIRECTORY);

	if (!asked || !*asked)
		return;

	/* The program may change its directory later. */
	directory = realpath(asked, NULL) ?: strdup(asked);
	events = strdup(secure_getenv(LEDGER_EVENTS) ?: "");
	metrics = strdup(secure_getenv(LEDGER_METRICS) ?: "");
	dl_iterate_phdr(add_constants, NULL);
	has_key = !pthread_key_create(&at_exit, finish_thread);
	pctr_regions_wanted = directory && events && metrics && has_key &&
			      !pthread_atfork(NULL, NULL, start_child);
}

/* After dlclose(), a thread's exit must not call into the library. */
__attribute__((destructor(101))) static void forget_threads(void)
{
	if (has_key)
		pthread_key_delete(at_exit);
}
