// SPDX-License-Identifier: MIT
/* /dev/pctr, CPU lists, and the calls that need no set. */
#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "set.h"

#define DEVICE "/dev/pctr"

int pctr_open_device(void)
{
	int fd = open(DEVICE, O_RDWR | O_CLOEXEC), err = -errno;

	if (fd >= 0)
		return fd;
	if (err == -ENOENT || err == -ENODEV)
		return fail(
			-ENODEV,
			"the pctr module is not loaded; run \"modprobe pctr\"");
	if (err == -EACCES)
		return fail(err, "no right to open " DEVICE
				 "; be root, or in the group pctr");
	return fail(err, DEVICE ": %s", strerror(-err));
}

/* On a refusal, fetches the module's reason. */
int pctr_ioctl_failed(int fd)
{
	struct pctr_error error;
	int err = -errno;

	if (ioctl(fd, PCTR_IOC_ERROR, &error) || !*error.text)
		return fail(err, DEVICE ": %s", strerror(-err));
	return fail(err, "%.*s", (int)sizeof(error.text), error.text);
}

static bool next_cpu(const char **at, unsigned long *cpu)
{
	char *end;

	*at += strspn(*at, " \t");
	if (!isdigit((unsigned char)**at))
		return false;
	*cpu = strtoul(*at, &end, 10);
	*at = end + strspn(end, " \t\r\n");
	return true;
}

static int parse_cpus(const char *list, uint16_t *cpus)
{
	uint64_t chosen[PCTR_MAX_CPUS / 64] = { 0 };
	unsigned long first, last;
	const char *at = list;
	int count = 0;

	do {
		if (!next_cpu(&at, &first))
			goto malformed;
		last = first;
		if (*at == '-' && (at++, !next_cpu(&at, &last) || last < first))
			goto malformed;
		if (last >= PCTR_MAX_CPUS)
			return fail(-ERANGE, "CPU numbers end at %d",
				    PCTR_MAX_CPUS - 1);
		for (; first <= last; first++)
			chosen[first / 64] |= 1ULL << first % 64;
	} while (*at == ',' && at++);
	if (*at)
		goto malformed;

	for (size_t word = 0; word < ARRAY_SIZE(chosen); word++)
		for (uint64_t bits = chosen[word]; bits; bits &= bits - 1)
			cpus[count++] = word * 64 + __builtin_ctzll(bits);
	return count;

malformed:
	return fail(-EINVAL, "\"%.60s\" is not a list of CPUs such as 0,2-5",
		    list);
}

static int read_cpu_list(const char *path, uint16_t *cpus)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char list[4096] = "";
	int err = fd < 0 || read(fd, list, sizeof(list) - 1) < 0 ? -errno : 0;

	if (fd >= 0)
		close(fd);
	return err ? fail(err, "%s: %s", path, strerror(-err)) :
		     parse_cpus(list, cpus);
}

int pctr_cpus(const char *list, uint16_t *cpus)
{
	return list ? parse_cpus(list, cpus) :
		      read_cpu_list("/sys/devices/system/cpu/online", cpus);
}

int pctr_present_cpus(uint16_t *cpus)
{
	return read_cpu_list("/sys/devices/system/cpu/present", cpus);
}

int pctr_call_once(unsigned long command, void *argument)
{
	int fd = pctr_open_device(), err = fd;

	if (fd >= 0) {
		err = pctr_ioctl(fd, command, argument);
		close(fd);
	}
	return err;
}

/* Calls with ever more room, until *@units of @unit bytes are enough. */
static int fetch(unsigned long command, void *list, __u64 *address,
		 const __u32 *units, size_t unit, void **buffer)
{
	int err = -ENOSPC;

	for (*buffer = NULL; err == -ENOSPC;) {
		*buffer = malloc(*units * unit);
		*address = (uintptr_t)*buffer;
		err = *buffer ? pctr_call_once(command, list) :
				fail(-ENOMEM, "out of memory");
		if (err) {
			free(*buffer);
			*buffer = NULL;
		}
	}
	return err;
}

int pctr_snapshot(struct pctr_state **states)
{
	struct pctr_states list = { .count = 1024 };

	return fetch(PCTR_IOC_SNAPSHOT, &list, &list.states, &list.count, sizeof(**states), (void **)states) ?:
		       (int)list.count;
}

int pctr_scopes(struct pctr_shares *list, struct pctr_share **shares)
{
	list->size = 256 * 1024;
	return fetch(PCTR_IOC_SHARES, list, &list->shares, &list->size, 1,
		     (void **)shares);
}

int pctr_apply(const struct pctr_state *states, unsigned int count,
	       unsigned int flags, enum pctr_driver_id driver)
{
	return pctr_call_once(PCTR_IOC_APPLY,
			      &(struct pctr_states){ (uintptr_t)states, count,
						     flags, driver });
}
