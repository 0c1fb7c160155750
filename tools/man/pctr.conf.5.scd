pctr.conf(5)

# NAME

pctr.conf - the performance counters to start at boot

# DESCRIPTION

*pctr apply* makes the counters in _/sys/class/pctr_ those that _/etc/pctr.conf_
names, or changes nothing. A counter whose event stays the same keeps its total.
Every other counter that no process holds is turned off, including those that
were started by hand, and every other scope is deleted. An error names its line.

*all* = _EVENTS_
	Count on every CPU, including those that come online later.

*cpu* _LIST_ = _EVENTS_
	Count on these CPUs, such as *0,2-5*. *cpus* is the same, and the space is
	optional: *cpu0*.

*cgroup* _NAME_ = _PATH_ [*depth=*_N_]
	Make a scope, which has this cgroup's share of the events in *all*; see
	*pctr*(4). With a depth, the cgroups down to that level get scopes too, as
	they come and go. The path must exist when the file is applied.

*driver* = *shared* | *direct* | *auto*
	The driver to insist on; see *pctr*(4). The default, *auto*, leaves the
	choice to the module, which keeps *perf*(1) working. The driver cannot change
	while a counter is on: run *pctr clear* first.

_EVENTS_ is a list as in *pctr*(1). *all* and *cpu* may be repeated, and add up.
Each event gets a counter that can count it; *pctr show* says which. The clocks
*tsc* and *cpu-clock* are refused.

A comment runs from *#* to the end of the line. Letter case is free except in
names and paths, tabs are spaces, and a value may be in quotes. Lines end in LF, CRLF or CR, and a UTF-8
byte order mark is ignored. Outside comments the text is ASCII. The file has at
most 65536 bytes.

# UNITS

*pctr.service*
	Runs *pctr apply* at boot, and on *systemctl reload pctr* or *restart*. It is
	enabled on installation. Stopping it leaves the counters on; *pctr clear*
	turns them off.

*pctr-textfile.timer*
	Every 15 seconds, has *pctr-textfile.service* write *pctr show --prometheus*
	to _/var/lib/prometheus/node-exporter/pctr.prom_, which Debian's
	node_exporter reads. Everyone may read that file, so the timer is off until
	*systemctl enable --now pctr-textfile.timer*. A run that fails removes the
	file. Stopping the timer does not.

The file's directory must exist. To write elsewhere, give
*systemctl edit pctr-textfile.service* these lines:

```
[Service]
Environment=TEXTFILE=/srv/metrics/pctr.prom
```

# EXAMPLE

```
all = instructions, cycles
cpu 0-1 = cache-misses:u    # user mode only
```

*pctr apply --check* prints what a file asks for, and needs no module.

# SEE ALSO

*pctr*(1), *pctr*(4)
