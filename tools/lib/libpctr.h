/* SPDX-License-Identifier: MIT */
/*
 * libpctr: x86 performance counters by name. See libpctr(3).
 *
 *	struct pctr_set *set;
 *	uint64_t counts[2];
 *
 *	pctr_open(&set, "instructions,cycles");
 *	pctr_begin(set);
 *	work();
 *	pctr_end(set);
 *	pctr_read(set, counts);
 *	pctr_close(set);
 *
 * A function that fails returns a negative errno, and pctr_error() says why.
 * One thread at a time may use a handle.
 */
#ifndef LIBPCTR_H
#define LIBPCTR_H

#include <stddef.h>
#include <stdint.h>

#include <linux/pctr.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The reason for this thread's last failure: one line, without a newline. */
const char *pctr_error(void);

/* Measuring a region */

struct pctr_set;

/* Starts counting @events in the calling thread. */
int pctr_open(struct pctr_set **set, const char *events);
/* Accepts NULL. */
void pctr_close(struct pctr_set *set);

/* If either fails, so does the pctr_read() that follows. */
int pctr_begin(struct pctr_set *set);
int pctr_end(struct pctr_set *set);

/* The thread was switched out during the region; it even changed CPUs. */
#define PCTR_SWITCHED 0x1
#define PCTR_MIGRATED 0x2

/* Gives the last region's count of each event. Returns 0 or the bits above. */
int pctr_read(struct pctr_set *set, uint64_t *counts);
/* Measures empty regions, so that pctr_read() leaves their cost out. */
int pctr_calibrate(struct pctr_set *set);

/* Named regions, which do nothing unless "pctr stat --regions" asks for them */

#define PCTR_MAX_REGIONS 256 /* names in a thread */
#define PCTR_MAX_REGION_NAME 63 /* bytes */
#define PCTR_MAX_REGION_DEPTH 64

/* A call through the PLT would put the dynamic linker inside the first region. */
#if defined(__GNUC__) && !defined(__clang__)
#define PCTR_NO_PLT __attribute__((noplt))
#else
#define PCTR_NO_PLT
#endif

/* In any thread, and nested. An end names the thread's innermost region. */
PCTR_NO_PLT void pctr_region_begin(const char *name);
PCTR_NO_PLT void pctr_region_end(const char *name);

/* Events */

#define PCTR_MAX_SPEC 4096 /* bytes */
#define PCTR_MAX_LIST 64 /* events */

/* In an event's flags, for ":P": a set lowers PCTR_PRECISE until it can be had. */
#define PCTR_PRECISE_AT_MOST 0x80000000U

struct pctr_events;

/*
 * Appends the events of @spec to *@events, which starts as NULL, or changes
 * nothing. @pmu is a name such as "k8" or "skylake", or NULL for this machine.
 * On a hybrid, a name becomes an event for each core type that has it, unless
 * it is one of the portable names that they all count alike.
 */
int pctr_events_parse(struct pctr_events **events, const char *spec,
		      const char *pmu);
void pctr_events_free(struct pctr_events *events);
unsigned int pctr_events_count(const struct pctr_events *events);
const char *pctr_events_name(const struct pctr_events *events,
			     unsigned int index);
/*
 * The caller may change it, to give it a period for instance. NULL unless its
 * kind is PCTR_KIND_HARDWARE or PCTR_KIND_SOFTWARE.
 */
struct pctr_event *pctr_events_get(struct pctr_events *events,
				   unsigned int index);

/* A set counts the first three kinds. The others are for the caller to count. */
enum pctr_kind {
	PCTR_KIND_HARDWARE,
	PCTR_KIND_SOFTWARE,
	PCTR_KIND_TSC,
	PCTR_KIND_DURATION,
	PCTR_KIND_USER_TIME,
	PCTR_KIND_SYSTEM_TIME,
	PCTR_KIND_PERF, /* a tracepoint, or an event of another PMU */
};

/* What perf_event_open(2) needs. */
struct pctr_perf_event {
	uint32_t type;
	uint64_t config[4]; /* config, and config1 to config3 */
	/* NULL, or the CPUs to open it on, with pid -1: one for each package, say. */
	const char *cpus;
};

struct pctr_source {
	enum pctr_kind kind;
	/* Those of PCTR_USR, PCTR_OS, PCTR_GUEST and PCTR_HOST that were given. */
	uint32_t modifiers;
	/* A count times @scale is in @unit, such as "msec", "Joules" or "". */
	double scale;
	char unit[24];
	/* PCTR_KIND_PERF: the count is their sum. An uncore PMU has many boxes. */
	unsigned int perf_count;
	const struct pctr_perf_event *perf;
};

/* Where an event's count comes from. It lasts as long as the list. */
const struct pctr_source *pctr_events_source(const struct pctr_events *events,
					     unsigned int index);

struct pctr_event_info {
	const char *name;
	/* "alias", "software", "perf", "vendor", "libpmc", "l4", "pmu" or "tracepoint" */
	const char *source;
	const char *description;
};

/* Calls @visit for each name that @pmu knows, until it returns other than 0. */
int pctr_list(const char *pmu,
	      int (*visit)(const struct pctr_event_info *info, void *context),
	      void *context);
/* Writes a name for @event's number and mask, or returns -ENOENT. */
int pctr_name_of(const char *pmu, const struct pctr_event *event, char *name,
		 size_t size);
/* Writes @event as the sysfs file "config" takes it. */
int pctr_config_of(const struct pctr_event *event, char *config, size_t size);

struct pctr_field {
	const char *reg; /* "selector", "ESCR", "CCCR" or "perf" */
	const char *name; /* NULL for the register as a whole */
	unsigned int low_bit, high_bit;
	uint64_t value;
	const char *meaning;
};

/* Calls @visit for each register that @event sets, and then for its fields. */
int pctr_explain(const char *pmu, const struct pctr_event *event,
		 void (*visit)(const struct pctr_field *field, void *context),
		 void *context);
/* The name of this machine's PMU, or with an index, of each known one. */
const char *pctr_host_pmu(void);
const char *pctr_known_pmu(unsigned int index);
/* Linux's name for the table of @pmu's events, or NULL if pctr has none. */
const char *pctr_event_table(const char *pmu);
/* The config of a raw perf event that counts the same on this machine. */
uint64_t pctr_perf_config(const struct pctr_event *event);

/* Sets on other tasks, on CPUs and on cgroups */

struct pctr_target {
	size_t size; /* sizeof(struct pctr_target) */
	int pid; /* a task, PCTR_THIS_THREAD, PCTR_ON_CPUS or a cgroup's descriptor */
	unsigned int flags; /* PCTR_OPEN_* */
	const char *cpus; /* such as "0,2-5"; NULL for all, later ones too */
	unsigned int ring_kb; /* 0 for the default */
	/* Bit N picks event N of the list; 0 picks them all. */
	uint64_t only;
};

/*
 * The set is stopped. -ENOSPC means that the events do not fit together. An
 * event with no mode counts in both, or if the caller may not count the kernel
 * in user mode, and its name then ends in ":u".
 */
int pctr_open_on(struct pctr_set **set, const struct pctr_events *events,
		 const struct pctr_target *target);
/* Adds a task to a set with PCTR_OPEN_THREADS or PCTR_OPEN_INHERIT, or a cgroup to a cgroup's. */
int pctr_attach(struct pctr_set *set, int pid);
int pctr_start(struct pctr_set *set);
int pctr_stop(struct pctr_set *set);
/* The totals so far. A thread that counts itself makes no system call. */
int pctr_totals(struct pctr_set *set, uint64_t *totals);
int pctr_cpu_totals(struct pctr_set *set, unsigned int cpu, uint64_t *totals);
/* Those of the first @parts tasks that it was given, one after the other; or -EOPNOTSUPP. */
int pctr_part_totals(struct pctr_set *set, unsigned int parts,
		     uint64_t *totals);
/* Gives event @index another meaning. Its total restarts; the others go on. */
int pctr_program(struct pctr_set *set, unsigned int index,
		 const struct pctr_events *events, unsigned int which);

unsigned int pctr_count(const struct pctr_set *set);
const char *pctr_name(const struct pctr_set *set, unsigned int index);
/* How precise its samples are, from 0 to 3; see PCTR_PRECISE. */
unsigned int pctr_precision(const struct pctr_set *set, unsigned int index);
/* "direct" or "shared". */
const char *pctr_driver(const struct pctr_set *set);
/* How pctr_totals() reads: "rdpmc" or "ioctl". */
const char *pctr_method(const struct pctr_set *set);

/* Samples, from a set whose events have periods */

/* Polls as readable when there is something to drain. */
int pctr_fd(const struct pctr_set *set);
/*
 * Hands over the records that each CPU has, oldest first for each. If @visit
 * returns other than 0, that record stays and its result is returned.
 */
int pctr_drain(struct pctr_set *set,
	       int (*visit)(const struct pctr_record *record, void *context),
	       void *context);

/* The counters in sysfs, which outlive the process */

/* Returns how many counters are on, and their states for the caller to free. */
int pctr_snapshot(struct pctr_state **states);
/* Fills in @list, and gives its records for the caller to free; see PCTR_IOC_SHARES. */
int pctr_scopes(struct pctr_shares *list, struct pctr_share **shares);
/* All or nothing; see PCTR_IOC_APPLY. */
int pctr_apply(const struct pctr_state *states, unsigned int count,
	       unsigned int flags, enum pctr_driver_id driver);

#define PCTR_MAX_CPUS 8192

/*
 * Fills @cpus, which has room for PCTR_MAX_CPUS, from a list such as "0,2-5" or
 * for NULL with those that are online. Returns how many.
 */
int pctr_cpus(const char *list, uint16_t *cpus);

#ifdef __cplusplus
}

/* A named region that lasts as long as this object. So must @name. */
class pctr_region
{
      public:
	explicit pctr_region(const char *name) : name_(name)
	{
		pctr_region_begin(name);
	}
	~pctr_region()
	{
		pctr_region_end(name_);
	}
	pctr_region(const pctr_region &) = delete;
	pctr_region &operator=(const pctr_region &) = delete;

      private:
	const char *name_;
};
#endif

#endif
