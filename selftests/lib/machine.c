// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <ftw.h>
#include <grp.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "machine.h"

#define TEXT_SIZE 4096
#define WATCHDOG "/proc/sys/kernel/nmi_watchdog"

char *text(const char *format, ...)
{
	static char buffers[64][TEXT_SIZE];
	static unsigned int next;
	char *buffer = buffers[next++ % ARRAY_SIZE(buffers)];
	va_list args;

	va_start(args, format);
	vsnprintf(buffer, TEXT_SIZE, format, args);
	va_end(args);
	return buffer;
}

static int transfer(const char *path, int mode, char *buffer, size_t size)
{
	int fd = open(*path == '/' ? path : text("/sys/class/pctr/%s", path),
		      mode | O_CLOEXEC);
	ssize_t done;
	int error;

	if (fd < 0)
		return errno;
	done = mode == O_RDONLY ? read(fd, buffer, size) :
				  write(fd, buffer, size);
	error = done < 0 ? errno : 0;
	if (mode == O_RDONLY && done >= 0)
		buffer[done - (done && buffer[done - 1] == '\n')] = '\0';
	close(fd);
	return error;
}

int put(const char *path, const char *content)
{
	return transfer(path, O_WRONLY, (char *)content, strlen(content));
}

int read_error(const char *path)
{
	char buffer[TEXT_SIZE];

	return transfer(path, O_RDONLY, buffer, sizeof(buffer) - 1);
}

char *get(const char *path)
{
	char *buffer = text(" ");
	int error = transfer(path, O_RDONLY, buffer, TEXT_SIZE - 1);

	return error ? text("error %d", error) : buffer;
}

uint64_t get_number(const char *path)
{
	char *content = get(path), *end;
	uint64_t number = strtoull(content, &end, 0);

	if (end == content || *end)
		FAIL("%s reads \"%s\"; %s", path, content, get("last_error"));
	return number;
}

char *slurp(const char *path)
{
	FILE *file = fopen(path, "re");
	char *content = NULL;
	size_t size = 0;

	CHECK(file);
	if (getdelim(&content, &size, '\0', file) < 0) {
		CHECK(!ferror(file));
		*content = '\0';
	}
	fclose(file);
	return content;
}

int cpu_count(void)
{
	const char *present = get("/sys/devices/system/cpu/present");
	const char *last = strrchr(present, '-');

	return last ? (int)strtol(last + 1, NULL, 10) + 1 : 1;
}

void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	CHECK(!sched_setaffinity(0, sizeof(set), &set));
}

void unpin(void)
{
	cpu_set_t set;

	memset(&set, 0xff, sizeof(set));
	CHECK(!sched_setaffinity(0, sizeof(set), &set));
}

void set_online(int cpu, bool online)
{
	EQUAL(put(text("/sys/devices/system/cpu/cpu%d/online", cpu),
		  online ? "1" : "0"),
	      0);
}

bool has_watchdog(void)
{
	return !strcmp(get(WATCHDOG), "1");
}

/* Without a PMU there is no watchdog to set. */
void set_watchdog(bool on)
{
	if (on != has_watchdog())
		put(WATCHDOG, on ? "1" : "0");
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint64_t interrupts_of(const char *kind, int cpu)
{
	char *table = slurp("/proc/interrupts");
	char *at = strstr(table, text("%s:", kind)) + strlen(kind) + 1, *end;
	uint64_t sum = 0, count;

	for (int i = 0; count = strtoull(at, &end, 10), end != at;
	     at = end, i++)
		sum += cpu < 0 || cpu == i ? count : 0;
	free(table);
	return sum;
}

/* On a busy host a short sleep can be over before the task has left its CPU. */
void sleep_ms(unsigned int ms)
{
	struct rusage before, after;

	getrusage(RUSAGE_THREAD, &before);
	do {
		usleep(ms * 1000);
		getrusage(RUSAGE_THREAD, &after);
	} while (after.ru_nvcsw == before.ru_nvcsw);
}

uint64_t read_msr(int cpu, uint32_t msr)
{
	int fd = open(text("/dev/cpu/%d/msr", cpu), O_RDONLY);
	uint64_t value;

	CHECK(fd >= 0);
	EQUAL(pread(fd, &value, sizeof(value), msr), sizeof(value));
	close(fd);
	return value;
}

void become(uid_t uid, gid_t gid)
{
	CHECK(!setgroups(0, NULL) && !setgid(gid) && !setuid(uid));
}

void join(pid_t child)
{
	int status;

	EQUAL(waitpid(child, &status, 0), child);
	EQUAL(status, 0);
}

#ifdef __x86_64__
#define ENTER "push %rbp; mov %rsp, %rbp; mov %rdi, %rax; shr $2, %rax\n"
#define DECREMENT "dec %rax\n"
#else
#define ENTER \
	"push %ebp; mov %esp, %ebp; mov 8(%ebp), %eax; mov 12(%ebp), %edx; shrd $2, %edx, %eax\n"
#define DECREMENT "dec %eax\n"
#endif

/* clang-format off */
__asm__(".text\n"
	".globl spin, spin_end\n"
	".type spin, @function\n"
	"spin:	" ENTER
	"1:	nop\n"
	"	nop\n"
	"	" DECREMENT
	"	jnz 1b\n"
	"	leave\n"
	"	ret\n"
	"spin_end:\n"
	".size spin, . - spin\n");
/* clang-format on */

void spin_in_kernel(unsigned int ms)
{
	static char buffer[1 << 16];
	uint64_t end = now_ns() + ms * 1000000ULL;
	int fd = open("/dev/urandom", O_RDONLY);

	do
		CHECK(read(fd, buffer, sizeof(buffer)) > 0);
	while (now_ns() < end);
	close(fd);
}

bool is_intel(void)
{
	return __builtin_cpu_is("intel");
}

bool has_fixed_counters(void)
{
	return !access("/sys/class/pctr/cpu0/fixed0", F_OK);
}

bool is_kernel_address(uint64_t address)
{
	return address > UINT32_MAX ?
		       address >> 63 :
		       sizeof(long) == 4 && address >= 0xc0000000 &&
			       !strstr(get("/proc/sys/kernel/arch"), "64");
}

unsigned int cycles_event(void)
{
	return chip_is("p6") ? 0x79 : is_intel() ? 0x3c : 0x76;
}

unsigned int branches_event(void)
{
	return is_intel() ? 0xc4 : 0xc2;
}

bool is_emulated(void)
{
	uint32_t eax, ebx, ecx, edx;

	__cpuid_count(METER_LEAF, 0, eax, ebx, ecx, edx);
	return ebx == METER_LEAF;
}

/* @names has spaces between them. */
bool chip_is(const char *names)
{
	const char *chip = getenv("PCTR_CHIP");

	return chip && strstr(text(" %s ", names), text(" %s ", chip));
}

uint64_t meter(enum meter_gauge gauge)
{
	uint32_t low, leaf, unused, high;

	__cpuid_count(METER_LEAF, gauge, low, leaf, unused, high);
	return leaf == METER_LEAF ? (uint64_t)high << 32 | low : 0;
}

/* Over the CPUs that are online. */
uint64_t meter_sum(enum meter_gauge gauge)
{
	cpu_set_t before, one;
	uint64_t sum = 0;

	CHECK(!sched_getaffinity(0, sizeof(before), &before));
	for (int cpu = cpu_count() - 1; cpu >= 0; cpu--) {
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (!sched_setaffinity(0, sizeof(one), &one))
			sum += meter(gauge);
	}
	CHECK(!sched_setaffinity(0, sizeof(before), &before));
	return sum;
}

void inject(enum machine_fault fault, uint32_t argument)
{
	uint32_t leaf = FAULT_LEAF, which = fault;

	__asm__ volatile("cpuid"
			 : "+a"(leaf), "+b"(argument), "+c"(which)
			 :
			 : "edx", "memory");
}

int perf_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	attr->size = sizeof(*attr);
	return (int)syscall(SYS_perf_event_open, attr, pid, cpu, group,
			    PERF_FLAG_FD_CLOEXEC);
}

int perf_count(uint64_t generic, int cpu)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE,
					.config = generic,
					.pinned = 1,
					.exclude_kernel = 1 };

	return perf_open(&attr, -1, cpu, -1);
}

uint64_t perf_value(int fd)
{
	uint64_t value;

	EQUAL(read(fd, &value, sizeof(value)), sizeof(value));
	return value;
}

const char *rdpmc_setting(void)
{
	return access("/sys/devices/cpu", F_OK) ?
		       "/sys/devices/cpu_core/rdpmc" :
		       "/sys/devices/cpu/rdpmc";
}

const char *beside_us(const char *name)
{
	char self[1024] = "";

	CHECK(readlink("/proc/self/exe", self, sizeof(self) - 1) > 0);
	return text("%.*s/%s", (int)(strrchr(self, '/') - self), self, name);
}

void make_cgroup(const char *path)
{
	mkdir(CGROUPS, 0755);
	CHECK(!mkdir(text(CGROUPS "%s", path), 0755) || errno == EEXIST);
}

void move_to_cgroup(pid_t pid, const char *path)
{
	EQUAL(put(text(CGROUPS "%s/cgroup.procs", path), text("%d", pid)), 0);
}

static int remove_cgroup(const char *path, const struct stat *status, int type,
			 struct FTW *at)
{
	if (type == FTW_DP)
		rmdir(path);
	return 0;
}

void remove_cgroups(void)
{
	nftw(CGROUPS, remove_cgroup, 8, FTW_DEPTH | FTW_PHYS);
}

pid_t spin_in(const char *cgroup, int cpu, uint64_t instructions)
{
	pid_t child = fork();

	if (child)
		return child;
	pin(cpu);
	move_to_cgroup(0, cgroup);
	spin(instructions);
	_exit(0);
}
