/* SPDX-License-Identifier: GPL-2.0 */
/* The machine under test, without pctr: CPUs, files, perf and known loops. */
#ifndef SELFTESTS_MACHINE_H
#define SELFTESTS_MACHINE_H

#include <linux/perf_event.h>

#include "../vm/meter.h"
#include "check.h"

#define LOOP 100000000 /* instructions in the standard loop */
#define NOBODY 65534

/* A string that lasts until 63 more have been made. */
__attribute__((format(printf, 1, 2))) char *text(const char *format, ...);

/* Relative paths start at /sys/class/pctr. These return 0 or an errno. */
int put(const char *path, const char *content);
int read_error(const char *path);
/* The file without its last newline, or "error N". */
char *get(const char *path);
uint64_t get_number(const char *path);
/* A whole file, to be freed. */
char *slurp(const char *path);

int cpu_count(void);
void pin(int cpu);
void unpin(void);
void set_online(int cpu, bool online);
bool has_watchdog(void);
void set_watchdog(bool on);
uint64_t now_ns(void);
/* A row of /proc/interrupts, such as "CAL", for @cpu or for -1 all. */
uint64_t interrupts_of(const char *kind, int cpu);
void sleep_ms(unsigned int ms);
uint64_t read_msr(int cpu, uint32_t msr);
void become(uid_t uid, gid_t gid);
/* Waits for a child, which must exit with 0. */
void join(pid_t child);

#define OUR_CGROUP "/pctr-tests"
#define CGROUPS "/sys/fs/cgroup" OUR_CGROUP

/* Paths start at CGROUPS, and with a slash. A pid of 0 is the caller. */
void make_cgroup(const char *path);
void move_to_cgroup(pid_t pid, const char *path);
void remove_cgroups(void);
/* Starts a child that runs that many instructions there. */
pid_t spin_in(const char *cgroup, int cpu, uint64_t instructions);

/* Runs that many user instructions, a quarter of them branches. */
void spin(uint64_t instructions);
extern const char spin_end[];
/* Runs mostly kernel code for about that long. */
void spin_in_kernel(unsigned int ms);

bool is_intel(void);
bool has_fixed_counters(void);
bool is_kernel_address(uint64_t address);
unsigned int cycles_event(void);
unsigned int branches_event(void);

/* Whether this is the test machine, and as which of its chips. */
bool is_emulated(void);
bool chip_is(const char *names);
uint64_t meter(enum meter_gauge gauge);
uint64_t meter_sum(enum meter_gauge gauge);
void inject(enum machine_fault fault, uint32_t argument);

int perf_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group);
/* A pinned, CPU-wide, user-mode generic event. Returns -1 with errno. */
int perf_count(uint64_t generic, int cpu);
uint64_t perf_value(int fd);
/* The file through which perf grants rdpmc. */
const char *rdpmc_setting(void);
/* The path of another of the tests' programs. */
const char *beside_us(const char *name);

#endif
