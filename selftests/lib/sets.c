// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "sets.h"

struct pctr_events *events_of(const char *spec)
{
	struct pctr_events *events = NULL;

	OK(pctr_events_parse(&events, spec, NULL));
	return events;
}

static int open_set(struct pctr_set **set, const char *spec, int pid,
		    unsigned int flags, const char *cpus)
{
	struct pctr_target target = {
		.size = sizeof(target), .pid = pid, .flags = flags, .cpus = cpus
	};
	struct pctr_events *events = events_of(spec);
	int err = pctr_open_on(set, events, &target);

	pctr_events_free(events);
	return err;
}

struct pctr_set *open_on(const char *spec, int pid, unsigned int flags,
			 const char *cpus)
{
	struct pctr_set *set;

	OK(open_set(&set, spec, pid, flags, cpus));
	return set;
}

int try_open_on(const char *spec, int pid, unsigned int flags, const char *cpus)
{
	struct pctr_set *set;
	int err = open_set(&set, spec, pid, flags, cpus);

	pctr_close(set);
	return err;
}

uint64_t total_of(struct pctr_set *set)
{
	uint64_t totals[PCTR_MAX_EVENTS];

	OK(pctr_totals(set, totals));
	return totals[0];
}

struct pctr_set *open_self(const char *spec)
{
	struct pctr_set *set;

	OK(pctr_open(&set, spec));
	return set;
}

pid_t keep_busy(int cpu)
{
	pid_t child = fork();

	if (child)
		return child;
	pin(cpu);
	for (;;)
		spin(LOOP);
}

void as_member(void (*body)(void))
{
	pid_t member;

	CHECK(!chown("/dev/pctr", 0, NOBODY) && !chmod("/dev/pctr", 0660));
	member = fork();
	if (!member) {
		become(NOBODY, NOBODY);
		prctl(PR_SET_DUMPABLE, 1);
		body();
		exit(0);
	}
	join(member);
	CHECK(!chmod("/dev/pctr", 0600));
}

int fill_pmu(int cpu)
{
	uint64_t value;

	for (int last = -1;;) {
		int perf = perf_count(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, cpu);

		CHECK(perf >= 0);
		if (read(perf, &value, sizeof(value)) <= 0) {
			close(perf);
			return last;
		}
		last = perf;
	}
}

int count_record(const struct pctr_record *record, void *context)
{
	const struct pctr_sample *sample = (const struct pctr_sample *)record;
	struct tally *tally = context;

	if (record->type == PCTR_RECORD_LOST)
		tally->lost += ((const struct pctr_lost *)record)->count;
	tally->throttles += record->type == PCTR_RECORD_THROTTLE;
	if (record->type != PCTR_RECORD_SAMPLE)
		return 0;
	EQUAL(record->counter, 1);
	if (tally->pid != ANY_PID)
		EQUAL(sample->pid, tally->pid);
	tally->samples++;
	tally->periods += sample->period;
	tally->kernel += ((record->mode & ~PCTR_MODE_EXACT) != PCTR_MODE_USR &&
			  sample->ip) ||
			 is_kernel_address(sample->ip) || sample->kernel_frames;
	tally->in_spin += sample->ip >= (uintptr_t)spin &&
			  sample->ip < (uintptr_t)spin_end;
	return 0;
}

/* Changes a byte now and then, so that most calls get past the first check. */
static void *garble(void *argument, size_t size)
{
	while (random() % 4 == 0)
		((char *)argument)[random() % size] =
			(char)(random() % 3 ? 1 << random() % 8 : random());
	return random() % 40 ? argument : (void *)8;
}

#define CALL(fd, command, argument) \
	!ioctl(fd, command, garble(&(argument), sizeof(argument)))

static struct pctr_event random_event(void)
{
	static const uint32_t flags[] = {
		0,	    PCTR_USR,	    PCTR_USR,
		PCTR_STACK, PCTR_FREQUENCY, PCTR_CPU_CLOCK
	};
	struct pctr_event event = {
		.code = random() % 2 ? 0xc0 : random() % 256,
		.flags = flags[random() % ARRAY_SIZE(flags)]
	};

	event.period = event.flags & PCTR_FREQUENCY ? 500 :
		       random() % 3		    ? 0 :
						      2000000;
	event.code = event.flags & PCTR_CPU_CLOCK ? 0 : event.code;
	return event;
}

/* Counted in the kernel, the model's fast event drowns perf in its own NMIs. */
static void avoid_fast_event(struct pctr_event *event)
{
	event->code += event->code == METER_FAST_EVENT;
}

static bool random_call(int fd)
{
	static struct pctr_state *states;
	struct pctr_program program = { random() % 3, 0, random_event() };
	struct pctr_ring_window window = { .cpu = random() % 3,
					   .consumed = random() % 2 * 48 };
	struct pctr_values values = { .cpu = random() % 3 };
	struct pctr_states list;
	size_t size;
	void *argument, *map;

	states = states ?: calloc(256, sizeof(*states));
	list = (struct pctr_states){ (uintptr_t)states, 256 };
	switch (random() % 11) {
	case 0:
	case 1:
		return !ioctl(fd, random() % 3 ? PCTR_IOC_START : PCTR_IOC_STOP,
			      0);
	case 2:
		return CALL(fd,
			    random() % 2 ? PCTR_IOC_READ : PCTR_IOC_READ_CPU,
			    values);
	case 3:
		argument = garble(&program, sizeof(program));
		avoid_fast_event(&program.event);
		return !ioctl(fd, PCTR_IOC_PROGRAM, argument);
	case 4:
		return CALL(fd, PCTR_IOC_RING, window);
	case 5:
		list.count = random() % 257;
		return !ioctl(fd, PCTR_IOC_SNAPSHOT, &list);
	case 6:
		states[0] =
			(struct pctr_state){ PCTR_EVERY_CPU, PCTR_ANY_COUNTER,
					     PCTR_STATE_ON, 0, random_event() };
		garble(states, sizeof(*states));
		list = (struct pctr_states){ (uintptr_t)states, 1,
					     PCTR_APPLY_DRY_RUN, random() % 4 };
		return !ioctl(fd, PCTR_IOC_APPLY, &list);
	case 7:
		size = 4096 << random() % 2;
		map = mmap(NULL, size, PROT_READ, MAP_SHARED, fd,
			   random() % 3 * 4096);
		spin(20000);
		return map != MAP_FAILED && !munmap(map, size);
	case 8:
		return poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 0) >= 0;
	case 9:
		return !ioctl(fd, PCTR_IOC_READ_PARTS,
			      &(struct pctr_parts){ (uintptr_t)states,
						    random() % 3 });
	default:
		return !ioctl(fd, _IO('c', 0x50 + random() % 16), 0);
	}
}

unsigned int fuzz_device(void)
{
	static const int pids[] = { PCTR_THIS_THREAD, PCTR_THIS_THREAD,
				    PCTR_ON_CPUS, 1 };
	static uint64_t cpus[512];
	struct pctr_open request = { .pid = pids[random() % ARRAY_SIZE(pids)],
				     .cpus = (uintptr_t)cpus,
				     .cpus_size = 8,
				     .ring_kb = 4,
				     .count = 1 + random() % 3 };
	int fd = open("/dev/pctr", O_RDWR | O_CLOEXEC);
	unsigned int accepted;
	void *argument;

	if (fd < 0)
		return 0;
	cpus[0] = 1 + random() % 3;
	request.flags =
		request.pid == PCTR_ON_CPUS || random() % 2 ? 0 : random() % 8;
	if (random() % 8 == 0)
		request.flags = PCTR_OPEN_VIA_PERF;
	for (unsigned int i = 0; i < request.count; i++)
		request.events[i] = random_event();
	argument = garble(&request, offsetof(struct pctr_open, events[1]));
	for (unsigned int i = 0; i < ARRAY_SIZE(request.events); i++)
		avoid_fast_event(&request.events[i]);
	accepted = !ioctl(fd, PCTR_IOC_OPEN, argument);
	for (long calls = random() % 12; calls; calls--)
		accepted += random_call(fd);
	close(fd);
	return accepted;
}
