libpctr(3)

# NAME

libpctr - x86 performance counters by name

# SYNOPSIS

```
#include <libpctr.h>

struct pctr_set *set;
uint64_t counts[2];

if (pctr_open(&set, "instructions,cycles"))
	errx(1, "%s", pctr_error());
pctr_begin(set);
work();
pctr_end(set);
if (pctr_read(set, counts) < 0)
	errx(1, "%s", pctr_error());
pctr_close(set);
```

Build with *pkg-config --cflags --libs libpctr*.

# DESCRIPTION

Events are spelled as in *pctr*(1), and rights are as in *pctr*(4). A set has at
most PCTR_MAX_EVENTS (16) events; an array of counts has one element for each.
One thread at a time may use a handle. Vendors' event names that pctr's tables
lack need libpfm4, which is loaded when first wanted.

On a hybrid, *pctr_events_parse*() makes a name an event for each core type that
has it. *pctr_open*() refuses a name that would become two.

A function that returns *int* gives a negative errno on failure.

const char \**pctr_error*(void)
	The reason for this thread's last failure: one line, without a newline.

## Measuring a region

int *pctr_open*(struct pctr_set \*\*set, const char \*events)
	Starts counting in the calling thread. On failure \*_set_ is NULL.

void *pctr_close*(struct pctr_set \*set)
	Releases the set. It accepts NULL.

int *pctr_begin*(struct pctr_set \*set), int *pctr_end*(struct pctr_set \*set)
	Mark a region. If either fails, so does the *pctr_read*() that follows. A
	second *pctr_end*() makes the region longer. A second *pctr_begin*() before the
	end fails with EALREADY. A set that counts the thread that opened it has
	regions only there: in another thread, or after *fork*(2), they fail with
	EXDEV. Each edge is fenced, so out-of-order execution does not move it.

int *pctr_read*(struct pctr_set \*set, uint64_t \*counts)
	The last region's counts. It returns 0, or PCTR_SWITCHED if the thread was
	switched out in the region, with PCTR_MIGRATED if it also changed CPUs.

int *pctr_calibrate*(struct pctr_set \*set)
	Measures empty regions on a running set. *pctr_read*() then subtracts the
	cheapest, down to 0.

## Named regions

void *pctr_region_begin*(const char \*name), void *pctr_region_end*(const char \*name)
	Mark a region, in any thread and with no set-up. Regions nest, and an end names
	the thread's innermost one. They do nothing unless *pctr stat --regions* runs
	the program, or the environment asks; that command also reports any failure.
	They keep _errno_, and may not be called from a signal handler. A thread has at
	most PCTR_MAX_REGIONS (256) names of PCTR_MAX_REGION_NAME (63) bytes, nested
	PCTR_MAX_REGION_DEPTH (64) deep.

class *pctr_region*
	In C++, a region that lasts as long as the object: *pctr_region r("parse");*

*PCTR_REGIONS*
	In the environment: a directory, in which each thread keeps a file of totals.
	A set-id program ignores it.

*PCTR_EVENTS*, *PCTR_METRICS*
	In the environment: the events, and metrics as for *pctr stat -M*. With
	neither, *instructions,cycles*.

## Events

_pmu_ is a name such as "k8" or "skylake", or NULL for this machine.

int *pctr_events_parse*(struct pctr_events \*\*events, const char \*spec, const char \*pmu)
	Appends to \*_events_, which starts as NULL, or changes nothing. The limits
	are PCTR_MAX_SPEC (4096) bytes and PCTR_MAX_LIST (64) events.

void *pctr_events_free*(struct pctr_events \*events)
	Frees the list. It accepts NULL. A set does not need its list.

unsigned int *pctr_events_count*(const struct pctr_events \*events)
	How many there are; 0 for NULL.

const char \**pctr_events_name*(const struct pctr_events \*events, unsigned int index)
	The event as it was spelled, or NULL past the end.

struct pctr_event \**pctr_events_get*(struct pctr_events \*events, unsigned int index)
	The event's fields, which the caller may change. NULL past the end, and
	unless its kind is hardware or software.

const struct pctr_source \**pctr_events_source*(const struct pctr_events \*events, unsigned int index)
	Where the count comes from, or NULL past the end. A set counts the _kind_
	PCTR_KIND_HARDWARE, PCTR_KIND_SOFTWARE and PCTR_KIND_TSC. It refuses
	PCTR_KIND_DURATION, PCTR_KIND_USER_TIME, PCTR_KIND_SYSTEM_TIME and
	PCTR_KIND_PERF, which is a tracepoint or another PMU's event. That one is the
	sum of the _perf_count_ entries of _perf_, each with the _type_ and _config_
	words for *perf_event_open*(2), and with _cpus_ if it must be opened on those.
	A count times _scale_ is in _unit_. _modifiers_ has those of PCTR_USR, PCTR_OS,
	PCTR_GUEST and PCTR_HOST that were given.

int *pctr_list*(const char \*pmu, int (\*visit)(const struct pctr_event_info \*, void \*), void \*context)
	Visits each event's _name_, _source_ ("alias", "software", "perf", "vendor",
	"libpmc" or "l4", and for a NULL _pmu_ also "pmu" or "tracepoint")
	and _description_, until _visit_ returns other than 0.

int *pctr_name_of*(const char \*pmu, const struct pctr_event \*event, char \*name, size_t size)
	Writes a name for the event's number and mask, or returns -ENOENT.

int *pctr_config_of*(const struct pctr_event \*event, char \*config, size_t size)
	Writes the event as the sysfs file _config_ takes it.

int *pctr_explain*(const char \*pmu, const struct pctr_event \*event, void (\*visit)(const struct pctr_field \*, void \*), void \*context)
	Visits each register that the event sets, with a NULL _name_, and then its
	fields.

uint64_t *pctr_perf_config*(const struct pctr_event \*event)
	The config of a raw perf event that counts the same on this machine.

const char \**pctr_host_pmu*(void), const char \**pctr_known_pmu*(unsigned int index)
	The name of this machine's PMU; that of each known one, and then NULL.

const char \**pctr_event_table*(const char \*pmu)
	Linux's name for the table of that processor's events, or NULL if pctr has none.

## Sets on tasks and on CPUs

```
struct pctr_target {
	size_t size;          /* sizeof(struct pctr_target) */
	int pid;              /* a task, PCTR_THIS_THREAD or PCTR_ON_CPUS */
	unsigned int flags;   /* PCTR_OPEN_* */
	const char *cpus;     /* "0,2-5"; NULL for all that are online */
	unsigned int ring_kb; /* for each CPU; 0 for 512 */
	uint64_t only;        /* bit N picks event N; 0 picks all */
};
```

PCTR_OPEN_THREADS follows the process's other threads, and PCTR_OPEN_INHERIT new
threads and children. With PCTR_OPEN_ON_EXEC each task starts to count at its
next exec. PCTR_OPEN_DIRECT insists on the direct driver. With PCTR_OPEN_CGROUP,
_pid_ is the descriptor of a cgroup's directory, and the set counts what runs in
it and below it, on _cpus_.

int *pctr_open_on*(struct pctr_set \*\*set, const struct pctr_events \*events, const struct pctr_target \*target)
	Claims a set, stopped. An event with no mode counts in both, or if the caller
	may not count the kernel in user mode, and its name then says so.

int *pctr_attach*(struct pctr_set \*set, int pid)
	Adds a task to a set that has PCTR_OPEN_THREADS or PCTR_OPEN_INHERIT.
	The task shares the set's totals and rings. A set on a cgroup takes another's
	descriptor.

int *pctr_start*(struct pctr_set \*set), int *pctr_stop*(struct pctr_set \*set)
	Start and stop all the events. The totals are kept.

int *pctr_totals*(struct pctr_set \*set, uint64_t \*totals)
	The totals so far, summed over the set's tasks or CPUs.

int *pctr_cpu_totals*(struct pctr_set \*set, unsigned int cpu, uint64_t \*totals)
	One CPU's totals, in a set on CPUs or cgroups.

int *pctr_part_totals*(struct pctr_set \*set, unsigned int parts, uint64_t \*totals)
	Fills _parts_ times *pctr_count*() totals: those of the task that the set was
	opened on, and then of each that was attached. Each includes the tasks that it
	has started. A set that uses the CPUs' counters has only a sum, and fails with
	EOPNOTSUPP; open one for each task then.

int *pctr_program*(struct pctr_set \*set, unsigned int index, const struct pctr_events \*events, unsigned int which)
	Replaces event _index_ with event _which_ of the list. Its total restarts; the
	others go on. For a set on CPUs, or one that counts only the calling thread.

unsigned int *pctr_count*(const struct pctr_set \*set)
	How many events the set has.

const char \**pctr_name*(const struct pctr_set \*set, unsigned int index)
	One's name, or NULL past the end.

const char \**pctr_driver*(const struct pctr_set \*set)
	"direct" or "shared"; "none" for a set of only *tsc*.

const char \**pctr_method*(const struct pctr_set \*set)
	"rdpmc" if a thread that counts itself reads with no system call, else
	"ioctl".

## Samples

A set samples if one of its events has a _period_. _<linux/pctr.h>_ declares the
records.

unsigned int *pctr_precision*(const struct pctr_set \*set, unsigned int index)
	How precise that event's samples are, from 0 to 3; of use after *:P*.

int *pctr_fd*(const struct pctr_set \*set)
	A descriptor that polls as readable when there is something to drain. The set
	owns it.

int *pctr_drain*(struct pctr_set \*set, int (\*visit)(const struct pctr_record \*, void \*), void \*context)
	Visits and consumes each CPU's records, oldest first. A record is valid only
	during its visit. If _visit_ returns other than 0, that record stays and the
	result is returned.

## The counters in sysfs

int *pctr_scopes*(struct pctr_shares \*list, struct pctr_share \*\*shares)
	Reads every scope at once. _list_ gets the counters and their events, and
	_shares_ gets _list->size_ bytes of records, for the caller to *free*(3).
	Each *struct pctr_share* gives its own _size_.

int *pctr_snapshot*(struct pctr_state \*\*states)
	Returns how many counters are on, and their states for the caller to
	*free*(3).

int *pctr_apply*(const struct pctr_state \*states, unsigned int count, unsigned int flags, enum pctr_driver_id driver)
	Sets counters, all or none. One whose meaning stays the same keeps its total.
	An entry may name PCTR_EVERY_CPU and PCTR_ANY_COUNTER. PCTR_APPLY_REPLACE turns
	off the others that no set holds, and PCTR_APPLY_DRY_RUN only sees whether
	each entry finds a counter. _driver_ is the one to insist on, or
	PCTR_DRIVER_IDLE for either.

int *pctr_cpus*(const char \*list, uint16_t \*cpus)
	Fills an array of PCTR_MAX_CPUS from a list such as "0,2-5", or for NULL with
	the CPUs that are online. Returns how many.

# ERRORS

*EACCES*
	The caller may not open _/dev/pctr_.

*EBUSY*
	Another user has the counter or the PMU.

*EINVAL*, *ENOENT*, *ERANGE*, *E2BIG*
	A spec is malformed, names no known event, or is over a limit.

*EIO*
	A count cannot be exact.

*ELIBACC*
	The name needs libpfm4, which is not installed.

*ENODATA*
	No region has both begun and ended.

*ENODEV*
	The module is not loaded, or a CPU is offline or absent.

*ENOPKG*
	The kernel was built without tracepoints, so tasks cannot be followed.

*ENOSPC*
	The events do not fit on the counters that are free.

*EOPNOTSUPP*
	This processor or driver cannot count the event.

*EPERM*
	It needs CAP_PERFMON.

*ESRCH*
	There is no such process.

# SEE ALSO

*pctr*(1), *pctr*(4)
