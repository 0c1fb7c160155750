pctr(4)

# NAME

pctr - x86 performance counters in sysfs, debugfs and /dev/pctr

# SYNOPSIS

```
echo 0xc0 > /sys/class/pctr/cpu0/ctr0/event
cat /sys/class/pctr/cpu0/ctr0/value
```

# DESCRIPTION

The module keeps a 64-bit total for each counter, across hardware wrap,
throttling, suspend and hotplug. A total is exact, or reading it fails. An idle
module holds no counter. Without a PMU it loads, shows no counters and logs why.
*rmmod* releases the counters in sysfs; an open descriptor holds the module.

One of two drivers is chosen when the first counter starts, until the last is
released:

*shared*
	The default. Runs each counter as a kernel counter of perf's. _ctrN_ is then
	a name, and not hardware counter _N_.

*direct*
	Programs the registers and takes the NMI itself. Meanwhile perf's hardware
	events get EBUSY. It is refused while _kernel.nmi_watchdog_ is 1.

All who only count the same event on a CPU share one hardware counter.

# PARAMETERS

All can be changed in _/sys/module/pctr/parameters_.

*driver*
	*auto* (the default), *direct* or *shared*; EBUSY unless idle. *auto* takes
	direct only where perf cannot count: on the Pentium and NetBurst.

*ring_kb*
	KiB in each new debugfs ring, from 4 to 262144, rounded up to a power of two.
	The default is 1024. A ring that would take over half of the available memory
	is refused.

*max_rate*
	Samples a second on each CPU before it is throttled, from 1000 to 1000000.
	The default is 50000. A throttled counter still counts.

# SYSFS

_/sys/class/pctr_ has _cpuN_ for each CPU that has been online, and _all_. Each
holds the general counters _ctr0_... and, where the CPU has them, _fixed0_....
Only root may write, or read the files marked "root".

## A counter's files

_event_
	Writing a number starts the counter from 0, unpaused, with the other settings
	as they stand. *off* releases it and restores every default. _fixedN_ takes
	*on* or its own event.

_umask_, _cmask_
	The unit mask and the counter mask; by default 0.

_flags_
	Any of *usr*, *os*, *edge* and *inv*, separated by spaces or commas. Naming
	neither *usr* nor *os* means both. A number is read as OpenBSD's PCTR_U,
	PCTR_K, PCTR_E and PCTR_I bits. On a KVM host, *guest* counts only while a
	guest runs, and with *host* always; otherwise guests are left out.

_config_
	Everything in one write, which starts the counter from 0:
	*event=0x2e,umask=0x41,usr,period=10000*. It takes the flags and the keys
	*event*, *umask*, *cmask*, *period*, *stack* and *extra* (the second register
	of an event that has one). What is left out takes its default.

_value_ (root)
	The total, in decimal. Writing sets it. ENODATA while off, and EIO if it
	cannot be exact.

_enable_
	0 pauses and keeps the value; 1 goes on.

_period_
	0, the default, only counts. _N_ logs a sample every _N_ events.

_stack_
	1 adds call stacks to the samples.

_state_ (root)
	*off*, *running*, *paused*, *offline*, *inexact*, or *held* _PID_ when a
	descriptor owns the counter.

Settings written while a counter is off are staged, and claim nothing. Changing
_umask_, _cmask_ or _flags_ on a running counter restarts it from 0. Numbers are
as in C. Words are in any letter case.

A refused write changes nothing. It fails with EINVAL (malformed), ERANGE, EBUSY
(another has it), EOPNOTSUPP (this counter or CPU cannot) or ENOPKG (the kernel
was built without tracepoints or debugfs).

## all

A write reaches every CPU or none, and CPUs that come online later. _value_ is
the sum, offline CPUs included; only 0 may be written, and reading fails with EIO
while the CPUs' settings differ. A setting that differs reads *mixed*. On hybrid
processors _all_ takes only events that mean the same on both core types.

## A CPU's files

_pmu_, _core_type_
	The family, or *none*; a hybrid processor's type of core, or 0x0.

_driver_
	*idle*, *direct* or *shared*.

_counters_, _width_, _min_period_
	The number of general counters, their bits, and the shortest period.

_tsc_, _idle_ns_ (root)
	The time-stamp counter, or ENODATA while offline; the time spent idle.

## The top directory's files

The wording of the first three may change.

_last_error_
	The file and the reason of the last refusal.

_driver_reason_
	Why the driver in use was chosen.

_holder_
	Who has the PMU: *pctr*, *perf* or *unknown*.

_clear_samples_
	Any write empties and frees the debugfs rings.

_new_scope_
	Takes _NAME_ *cgroup=*_PATH_ [*depth=*_N_], or _NAME_ *pid=*_PID_, and makes
	_scopes/NAME_. It fails with EEXIST if the name is taken, with EALREADY if by
	just such a scope, and with ENOSPC past 4096 scopes.

_delete_scope_
	Takes a name, and removes that scope with those that its depth made.

## A scope's files

A scope has the share of each counter in _all_ that ran in a cgroup (v2) and its
descendants, or in a process with its threads and later children. With a depth,
each cgroup down to that level has a scope _NAME:A:B_ for as long as it exists.

_target_
	What was given to _new_scope_.

_state_ (root)
	*running*; *ended* once the target has gone; *full* if a cgroup within the
	depth has no scope; *inexact* if a new task could not be followed.

_ctrN/value_, _ctrN/state_ (root)
	As in _all_, but counted from the scope's creation if that was later.

## Families

From Nehalem to Skylake, the flag *anythread* counts both hyper-threads of a core.
Intel's _umask_ has 16 bits where the CPU and the kernel allow.

AMD's _event_ has 12 bits. The Pentium adds the flag *clocks*, for the clocks
that an event lasts, and cannot sample.

On NetBurst _event_ is an index in perf's list of 46 events, or 46 for
x87_SIMD_moves_uop. _umask_ is the 16-bit
event mask and _cmask_ the threshold. It adds the flags *compare*, *complement*
(*inv*), *cascade*, *tag=*0..15, *replay=*1..9 and
*active=any*|*single*|*both*|*none*. The module picks the ESCR, and each
hyper-thread shows only its own counters.

# DEBUGFS

_/sys/kernel/debug/pctr_ has the samples of the counters in sysfs. Its files are
root's, and open under lockdown.

_samples_
	A snapshot of all CPUs as text, in time order. It consumes nothing, and ends.

_samples_pipe_
	The same lines, consumed. It blocks and polls.

_cpuN/ring_
	The binary records of _<linux/pctr.h>_, consumed. It blocks and polls.

_stats_, _cpuN/stats_
	The lines *samples* _N_ (stored), *lost* _N_ and *throttled* _N_.

A ring is allocated when sampling first starts, has one consumer (a second gets
EBUSY), drops the newest sample when full, and keeps its samples after *off*.
Each record is one line. Ignore keys and types that you do not know.

```
type=sample cpu=0 ctr=ctr0 event=0xc0 period=10000 time=NS pid=7 tid=7
	mode=usr|os|guest ip=0x... [sym=NAME] [stack=0x...,0x...] comm=NAME
	[file=PATH offset=0x... id=ID] [frames=FRAME,... [files=ID:PATH,...]]
type=lost cpu=0 time=NS count=N
type=throttle cpu=0 ctr=ctr0 time=NS
```

Times are CLOCK_MONOTONIC. A stack has at most 127 frames, innermost first.
_file_ is what a user-mode _ip_ was in at the time, if that is known. An _ID_ is a
build id, or *inode-*_N_. Each _FRAME_ stands for an address of _stack_: a kernel
symbol, _N_*+*_OFFSET_ in file _N_ of _files_ (from 0), or *-*. Names and paths
have *\\x*_NN_ for a space, backslash, comma or equals sign, and for any byte that
is not printable ASCII. *pctr report* reads these lines.

# /DEV/PCTR

_<linux/pctr.h>_ declares and explains the structures, which are the same for
32-bit and 64-bit callers. Most programs want *libpctr*(3) instead.

A descriptor holds one set of up to 16 events, on CPUs, tasks or cgroups. Closing it
releases the set. A set on CPUs holds a name in sysfs for each event that they do
not count already. Sets on tasks hold none. A shortage of counters is an error, and
so is a task that could not be followed, as into a set-id program.

_struct pctr_open_ and _struct pctr_values_ may grow at their ends. The module takes
their size from the request's number: E2BIG if a longer request does not end in
zeros, and zeros at the end of a longer result.

*PCTR_IOC_OPEN*
	Claims the set's counters, all or none, and leaves them stopped. ENOSPC if
	they do not fit; EEXIST if the descriptor has a set; EDQUOT past a limit. With
	PCTR_ON_CPUS and no mask, CPUs that come online later count too.
	With PCTR_OPEN_CGROUP, _pid_ is the descriptor of a cgroup's directory.
	PCTR_OPEN_DIRECT insists on the direct driver. With PCTR_OPEN_VIA_PERF
	a set that gets the shared driver only checks its events, for a thread that
	then opens them through perf; starting or reading it fails with EOPNOTSUPP.

*PCTR_IOC_ATTACH*
	Adds a task to a set that follows threads or children, or a cgroup to a set on
	cgroups.

*PCTR_IOC_START*, *PCTR_IOC_STOP*
	Start and stop all of them.

*PCTR_IOC_READ*, *PCTR_IOC_READ_CPU*
	The sums, or one CPU's totals in a set on CPUs or cgroups. EIO if they cannot
	be exact.

*PCTR_IOC_READ_PARTS*
	The totals of each task that was opened or attached, with those that it has
	started. EOPNOTSUPP if the set uses the CPUs' counters, as all do under direct.

*PCTR_IOC_PROGRAM*
	Replaces one event, whose total restarts. For a set on CPUs, or one that
	counts only the calling thread.

*PCTR_IOC_RING*
	Gives back consumed bytes of a CPU's ring, and tells what is there now.

*PCTR_IOC_ERROR*
	The reason for this descriptor's last refusal.

*PCTR_IOC_SNAPSHOT*, *PCTR_IOC_APPLY*
	Read every counter in sysfs that is on; change many, all or none.

*PCTR_IOC_SHARES*
	Read every scope, with one interrupt of each CPU.

*PCIOCS0* to *PCIOCS3*, *PCIOCRD*
	OpenBSD's. *PCIOCSn* sets _all/ctrn_ from a selector, outlives the
	descriptor, and needs it open for writing. 0 releases the counter, and the
	same selector again keeps its count. The mode bits are taken literally: with
	neither, _flags_ reads *nowhere*. *PCIOCRD* reads the calling CPU.

The last two groups need no set. The others, but for *PCTR_IOC_ERROR*, fail with
EBADFD before *PCTR_IOC_OPEN*. An unknown request fails with EINVAL.

*mmap*(2) takes PROT_READ and MAP_SHARED. Offset 0 is a *struct pctr_page*, with
which a thread that counts only itself under the direct driver can use *rdpmc*.
*PCTR_RING_OFFSET*(_cpu_) is that CPU's ring. *poll*(2) reports when a ring is
half full, or a record has waited for 100 ms.

A program written for OpenBSD finds its _<machine/pctr.h>_ with
*-I/usr/include/pctr-openbsd*. Before *rdpmc*() it must call
*pctr_allow_rdpmc*(_fd_), which needs CAP_PERFMON and the direct driver, and lasts
until the process exits or execs.

# ACCESS

_/dev/pctr_ is root's. The packages and *make install* give it to the group
*pctr*, which starts empty. Whoever can open it may count and sample their own
processes in user mode. CAP_PERFMON is needed for kernel mode, sets on CPUs and cgroups, other
users' tasks, the *rdpmc* page, and the ioctls that reach the counters in sysfs.
Confidentiality lockdown withholds kernel addresses, and refuses sets that sample
in kernel mode. The module takes no register's number from user space.

Without CAP_PERFMON a user can have 1024 sets, and a task be in 64. Without
CAP_IPC_LOCK a user's rings can take _kernel.perf_event_mlock_kb_ for each CPU,
plus RLIMIT_MEMLOCK.

# SEE ALSO

*pctr*(1), *libpctr*(3), *pctr.conf*(5)
