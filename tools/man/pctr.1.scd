pctr(1)

# NAME

pctr - count and sample x86 performance events

# SYNOPSIS

*pctr* [*show*] [_options_]++
*pctr* *list*|*explain*|*set*|*clear*|*apply*|*doctor* [_options_] [_operands_]++
*pctr* *stat*|*record* [_options_] [_command_...]++
*pctr* *report*|*top* [_options_]++
*pctr* *annotate*|*diff* [_options_] [_operands_]++
*pctr* [_subcommand_] *--help*++
*pctr* *--version*

# DESCRIPTION

pctr drives the counters of the *pctr*(4) module. A count is exact or it is an
error: events are never multiplexed or scaled, unless you ask *stat* for an
estimate or for metrics. An option that *perf*(1) also has
means the same. *list*, *explain*, *report*, *annotate*, *diff* and
*apply --check* need no module.

Members of the group *pctr* may count and sample their own processes in user
mode. For them an event with no modifier counts in user mode, and is shown with
*:u*. Everything else needs root, or that group and CAP_PERFMON.

_CPUS_ is a list such as *0,2-5*. _PIDS_ are separated by commas, spaces or
newlines. The options of *pctr show* need the word *show*.

# EVENTS

_EVENTS_ is a list with commas between events, in any letter case, of at most 64
events and 4096 bytes. *-e* may be repeated.

_NAME_
	A name from *pctr list*: an alias, one of perf's (*L1-dcache-load-misses*,
	*stalled-cycles-frontend*, *slots*), a vendor's from Linux's tables
	(*inst_retired.any_p*), or a name of libpmc or L4. libpfm4's spellings work too.
	On a hybrid it becomes an event for each core type that has it, unless it is an
	alias that they all count alike.

*rHEX*
	A raw selector, as in perf: *r412e*.

*cpu/*_TERMS_*/*, _NAME_*/*_TERMS_*/*
	An event by its fields, or a named one with some of them changed. After *cpu/*
	the first term may be a _NAME_ or *rHEX*.

*cpu_core/*_TERMS_*/*, *cpu_atom/*_TERMS_*/*, *cpu_lowpower/*_TERMS_*/*
	The same, on one core type of a hybrid.

_SUBSYSTEM_*:*_NAME_
	A tracepoint, or with *\** and *?* all that match. For *stat*, as root.

_PMU_*/*_TERMS_*/*
	An event of another PMU in _/sys/bus/event_source/devices_, by its name or its
	fields: *power/energy-pkg/*. *uncore_imc* is the sum of each *uncore_imc\_*_N_.
	For *stat*, as root.

_EVENT_*:u*, _EVENT_*:k*, _EVENT_*:G*, _EVENT_*:H*
	Only in user mode, in the kernel, while a KVM guest runs, or while the host
	does. After a slash the colon is optional.

_EVENT_*:p*, _EVENT_*:pp*, _EVENT_*:ppp*, _EVENT_*:P*
	Sample the very instruction, through PEBS or IBS, at that level of perf's
	_precise_ip_. *P* takes the highest that can be had, which may be none.

*{*_EVENT_*,*_EVENT_*}:u*
	One modifier for several events.

A spec that begins with *p5-*, *p6-*, *p4-*, *k7-* or *k8-*, and has no slash or
colon, is one libpmc event with its qualifiers, commas and all.

The aliases mean the same on every processor that has them: *cycles*
(*cpu-cycles*, *unhalted-cycles*), *ref-cycles*, *instructions*, *branches*
(*branch-instructions*), *branch-misses* (*branch-mispredicts*),
*cache-references*, *cache-misses*, *dc-misses*, *ic-misses* and *interrupts*.

These need no PMU, and cannot be *set*: *cpu-clock*, *task-clock*, *page-faults*
(*faults*), *minor-faults*, *major-faults*, *context-switches* (*cs*),
*cgroup-switches*, *cpu-migrations* (*migrations*), *alignment-faults* and
*emulation-faults*. Nor do these, which cannot be sampled either: *tsc*, the
time-stamp counter, and *duration_time*, *user_time* and *system_time*.

_TERMS_ are separated by commas. One with no value is 1.

*event*, *umask*, *cmask* (*threshold*), *usr*, *os*, *edge*, *inv* (*complement*), *period*, *stack*
	As in *pctr*(4), and so are one family's *clocks*, *compare*, *cascade*,
	*tag*, *active* and *replay*.

*any* (*anythread*)
	Count both hyper-threads of the core. It needs CAP_PERFMON.

*extra* (*config1*, *offcore_rsp*, *frontend*)
	The event's second register.

*config*
	A raw selector. It must be the first term.

*freq*
	Samples a second, in place of *period*.

*name*
	What to call the event in the output.

# COMMANDS

## show [--json | --prometheus] [-I MS] [-o FILE]

Shows each counter that is on, each scope with its instructions per cycle, and
each CPU's TSC and idle time.

*-I* _MS_
	Again at this interval, with rates.

*-o*, *--output* _FILE_
	Replace this regular file, atomically.

*--prometheus*
	Print the counter *pctr_events_total* and the gauge *pctr_inexact*, with the
	labels *cpu*, *counter*, *event* and *config*. An inexact counter has the
	gauge at 1, and no total. Counters that a process holds are left out.
	Scopes have *pctr_scope_events_total* and *pctr_scope_inexact*, with *scope*,
	and *cgroup* or *pid*, in place of *cpu*.

## list [--pmu NAME] [--json] [PATTERN]

Lists the events whose name or description contains _PATTERN_, or whose name
matches it if it is a glob. *--pmu* lists those of another processor, and
*--pmus* lists the names that *--pmu* takes, among them those of Linux's event
tables. It says so if there is no table for the processor. The groups of metrics
come last, each after *-M*.

## explain [--pmu NAME] [--json] EVENTS

Prints each event's sysfs *config*, its registers and what their bits mean. For
a metric or group, it prints each formula and its events. *-M* (*--metrics*) takes
a list of those as *stat* does, also where an event has the same name.

## set [-C CPUS] [--counter COUNTER] [-c PERIOD [-g]] EVENTS

Starts counters in sysfs, all or none. They outlive the command.

*-C*, *--cpu* _CPUS_
	Only on these; by default, or with *-a*, on all.

*-e*, *--event* _EVENTS_
	The same as an operand.

*--counter* _COUNTER_
	Put the one event on this counter, such as *ctr0* or *fixed1*, whatever it
	counts now. Otherwise one that counts the event already, or a free one.

*-c* _PERIOD_, *-g*
	Log a sample to debugfs every _PERIOD_ events; with call stacks.

*--direct*
	Insist on the direct driver, which takes the PMU from perf; see *pctr*(4).

## clear [-C CPUS] [--samples] [COUNTER...]

Turns off the named counters, or all that no process holds. *-C* (*--cpu*)
limits it to those CPUs; *-a*, all of them, is the default. *--samples* also
drops the samples in debugfs.

## apply [--check] [FILE]

Makes the counters in sysfs those of _FILE_, or changes nothing; see
*pctr.conf*(5). The default is _/etc/pctr.conf_, and *-* is standard input.
*--check* only prints what the file asks for.

## stat [OPTIONS] [COMMAND...]

Counts events in a command and all that it starts, and prints to standard error.

*-e*, *--event* _EVENTS_
	By default *task-clock*, *context-switches*, *cpu-migrations*, *page-faults*,
	*instructions*, *cycles*, *branches* and *branch-misses*. Those that cannot be
	counted are left out, with the reason. In a virtual machine, a hardware event
	that stays at 0 is marked as one that the hypervisor may filter.

*-p*, *--pid* _PIDS_; *-t*, *--tid* _TIDS_
	Count these processes or threads instead, and all that they start, until they
	end or _COMMAND_ does.

*-a*, *--all-cpus*; *-C*, *--cpu* _CPUS_
	Count all CPUs instead, or these, until _COMMAND_ ends or an interrupt.

*-G*, *--cgroup* _CGROUPS_
	Count only what runs in this cgroup (v2) and below it. A list has one for each
	event, and an event with none counts on whole CPUs.

*--for-each-cgroup* _NAMES_
	Count every event in each of these, which may be regular expressions; at most
	4096 cgroups.

*--direct*
	As for *set*.

*--per-thread*; *-A*, *--no-aggr*; *--per-core*; *--per-socket*
	A line for each thread of *-p* or *-t*, with the tasks that it starts; or for
	each CPU, core or socket of *-a*, *-C* or *-G*.

*-I*, *--interval-print* _MS_
	Print each interval's counts. Not with more than one run.

*-D*, *--delay* _MS_
	Leave out this much of the start.

*-r*, *--repeat* _N_
	Run _N_ times, and print the mean and the standard deviation.

*--compare* _A_ _B_
	Run two shell commands in the order ABBA, 10 times each or as *-r* says, and
	print B/A with its 95% interval. _A_ and _B_ come after all options. A change
	under 0.1%, or under one run's standard deviation, is within the noise.

*--baseline* _FILE_
	The same for _COMMAND_, with A from an earlier *--json* of the same events on
	the same model of CPU.

*--fail-above* _PERCENT_
	Exit with 3 if, for an event of *-e* or else for instructions, the interval of
	B/A lies above this growth.

*--rerun*
	If the events do not fit together, run the command again for the rest.

*--estimate*
	Or let them take turns. Each such figure is marked, with the share of the
	instructions for which it was counted and a 95% interval. An event that never
	had two turns is an error. Not with *--per-thread*.

*-M*, *--metrics* _METRICS_
	Count the events of these metrics, and print their values. They take turns if
	they must, unless *--rerun* is given. _METRICS_ is a list of groups
	(*topdown*, *topdown2*, *branch*, *cache*, *tlb*, *flops*) and of single
	metrics, each with an optional *:u* or *:k*, and of _NAME_*=*_FORMULA_. A formula
	has numbers, events, *+ - \* /*, parentheses, *min*() and *max*(). Put a space
	before a minus, and braces around an event that has slashes.

*--topdown*; *--td-level* _LEVEL_
	The group *topdown*; for level 2, *topdown2*.

*-d*, *--detailed*
	The usual events, and the group *cache*. Given twice, *tlb* too.

*--tolerance* _PERCENT_
	By how much the user instructions of the runs may differ: by default 25, and
	2 for the passes of *--rerun*. Every run must also succeed. Standard input is
	rewound for each; a command that reads a pipe or terminal there is refused.

*--regions*
	Print the named regions that _COMMAND_ marks with *libpctr*(3): each one's
	calls, and each event's sum, mean and least. The events are those of *-e* and
	*-M*, or else of *$PCTR_EVENTS* and *$PCTR_METRICS*. *--per-thread* adds each thread's. With no _COMMAND_,
	print those that an earlier run left in *$PCTR_REGIONS*.

*-x*, *--field-separator* _SEPARATOR_
	Print perf's CSV columns, in perf's units; *\\t* is a tab. With *-r*, the
	percentage is the error of the mean, as in perf. The time is the elapsed time,
	and a remark may follow the last column.

*-j*, *--json*; *-o*, *--output* _FILE_
	Print JSON; print to this file. Unlike perf's, the JSON is one object for the
	whole result or interval, and each _count_ in its _events_ is an unscaled
	integer.

## record [OPTIONS] [COMMAND...]

Samples a command and all that it starts, into a file that perf can read too.
*-p*, *-a*, *-C* and *--direct* are as for *stat*.

*-e*, *--event* _EVENTS_
	By default *cycles:P*. Where that cannot be sampled, *cpu-clock*, with a notice.

*-G*, *--cgroup* _CGROUPS_
	Sample only what runs in these cgroups and below them. Several cgroups take
	one event.

*-F*, *--freq* _HZ_
	Samples a second, from 1 to 100000; by default 4000.

*-c*, *--count* _PERIOD_
	Or one sample every _PERIOD_ events.

*-g*, *--call-graph* _METHOD_
	With call stacks. *-g* is *dwarf*: user stacks are unwound while recording,
	and need no frame pointers. One that cannot be finished is marked as cut.
	*fp* follows frame pointers, which is cheaper.

*-o*, *--output* _FILE_
	By default _perf.data_. An old one becomes _FILE.old_.

*--ring-kb* _N_
	The size of each CPU's ring; by default 512, and with *-g* up to 8192.

The file has each event's total, and any gap in the recording. If the events were
not all counted, the exit status is 1. A copy of each sampled program and library
goes to _$XDG_CACHE_HOME/pctr/objects_, which holds at most 1 GiB.

## report [OPTIONS]

Shows where the samples fell, in a recording of pctr's or of perf's, or in the
lines of debugfs's _samples_ or _samples_pipe_; see *pctr*(4). The first line says
whether they were precise.

*-i*, *--input* _FILE_
	By default _perf.data_. It may be a pipe, or *-* for standard input.

*-s*, *--sort* _COLUMNS_
	A list of *process*, *pid*, *thread*, *cpu*, *object*, *symbol* and *line*.
	By default *process,object,symbol*.

*--lines*
	Add source lines.

*--total*, *--children*
	Order by a function's share together with all that it calls.

*--no-children*
	Leave that share out, which is quicker.

*--callers*, *--callees* _SYMBOL_
	A tree of the function's callers, or of what it calls. _SYMBOL_ may be a glob.

*--inline*, *--no-inline*
	Show inlined functions, or not. By default stacks have them and tables do not.

*--process*, *--object*, *--symbol* _GLOB_; *-p*, *--pid* _PIDS_; *--thread* _TIDS_; *-C*, *--cpu* _CPUS_; *-e*, *--event* _EVENT_
	Show only these.

*--json*, *--folded*, *--flamegraph* _FILE_
	Print JSON, print folded stacks, or write a flame graph as SVG.

*--stdio*; *-n*, *--show-nr-samples*; *-g*, *--call-graph* [_STYLE_]
	Perf's options, which change nothing here.

Files that are missing or stripped are sought on the servers in
*DEBUGINFOD_URLS*, if that is set.

## annotate [OPTIONS] [SYMBOL]

Shows a function's samples by source line and by instruction, through
*objdump*(1). _SYMBOL_ may be a glob, and by default is the hottest function.
*-i*, *--input*, *--object*, *--json* and *--stdio* are as for *report*.

*-e*, *--event* _EVENT_
	By default the first.

*-s*, *--symbol* _SYMBOL_
	The same as the operand.

## diff [OPTIONS] [BEFORE AFTER]

Shows how each function's share has changed between two recordings of one event,
by default _perf.data.old_ and _perf.data_. *-e*, *--event*, *--process*,
*--object*, *--symbol* and *--json* are as for *report*.

*-s*, *--sort* _COLUMNS_
	By default *symbol*.

*--flamegraph* _FILE_
	Write _AFTER_'s stacks as SVG: red where the share grew, blue where it shrank.

## top [OPTIONS]

Shows each CPU's rates and the hottest functions, live; *q* quits. Without a
terminal it prints plain text. *-e* (one event), *-F*, *-c*, *-a*, *-C*, *-G* and *-p*
are as for *record*. The default is all CPUs.

*--cgroups*[=_DEPTH_]
	Show each cgroup's rates in place of each CPU's, by default to 3 levels down.

*-g*, *--call-graph* _METHOD_
	As for *record*. Orders functions by their share with all that they call.

*-M*, *--metrics* _METRICS_
	Show these in place of the rates, as for *stat*. Each frame counts as many as
	fit, and the others keep their values from an earlier frame.

*-I* _MS_, *-n* _FRAMES_
	The time between frames, by default 1000; stop after this many.

## doctor [--json] [--report [FILE]]

Checks the module, the PMU, the caller's rights and the NMI watchdog. On each
core type it counts a known loop, and tries all free counters together, each
portable name, and sampling. It says what to do about each problem,
and exits with 1 if there is one.

*--report* [_FILE_]
	Also measure skid, the noise of a short region, and pctr beside perf in cycles,
	all on its own thread. Write everything to _FILE_, by default
	_pctr-report.json_, which holds no personal data.

# OPENBSD'S OPTIONS

*pctr -l*++
*pctr -s* _N_ [*-f* _EVENT_] [*-m* _UMASK_] [*-t* _THRESHOLD_] [*-AEIMSceiku*]++
*pctr -s* _N_ [*ecuk*] _EVENT_

*-l* lists events with their numbers. *-s* sets _ctrN_ on all CPUs, or without
an event turns it off. _EVENT_ and _UMASK_ are hexadecimal. *-u* and *-k* are the
modes, *-e* is edge, *-i* inverts, and *-c* counts a Pentium's clocks. On Intel's
P6 and its successors, *-M*, *-E*, *-S* and *-I* select cache states and *-A* any
bus agent. The last form is pctrctl's: events or clocks, user and kernel. Every
failure exits with 1.

# EXIT STATUS

0 on success, 1 on failure, 2 on wrong usage. *stat* and *record* pass on the
command's status, which is 128 plus the signal's number if one killed it. With
*--fail-above*, *stat* exits with 3 for growth, and with 1 if the command fails.

# EXAMPLES

```
pctr stat -e instructions,cycles ls /
pctr stat --compare 'gzip -1 <big >/dev/null' 'gzip -9 <big >/dev/null'
pctr record -g make && pctr report --flamegraph make.svg
pctr set instructions && pctr show -I 1000
```

# SEE ALSO

*libpctr*(3), *pctr*(4), *pctr.conf*(5), *perf*(1)
