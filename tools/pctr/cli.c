// SPDX-License-Identifier: MIT
#include <cpuid.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

static const struct command *current;

char *defuse(char *text)
{
	/* In UTF-8, 0xc2 and then 0x80 to 0x9f is a control character too. */
	for (unsigned char *at = (unsigned char *)text; *at; at++) {
		if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
			at[0] = at[1] = '?';
		if (iscntrl(*at))
			*at = '?';
	}
	return text;
}

void print_text(FILE *out, const char *text)
{
	for (; *text; text++)
		fputc(isprint((unsigned char)*text) ? *text : '?', out);
}

static void say(const char *format, va_list args)
{
	char text[1024];

	vsnprintf(text, sizeof(text), format, args);
	fprintf(stderr, "pctr: %s\n", defuse(text));
}

#define SAY(format)                     \
	do {                            \
		va_list args;           \
                                        \
		va_start(args, format); \
		say(format, args);      \
		va_end(args);           \
	} while (0)

void note(const char *format, ...)
{
	SAY(format);
}

void die(const char *format, ...)
{
	SAY(format);
	exit(EXIT_FAILURE);
}

void die_usage(const char *format, ...)
{
	SAY(format);
	exit(EXIT_USAGE);
}

int must(int result)
{
	if (result < 0)
		die("%s", pctr_error());
	return result;
}

/* A spec that is well formed, but that this machine cannot honour, is no misuse. */
int must_parse(int result)
{
	if (result == -EINVAL || result == -ENOENT || result == -ERANGE ||
	    result == -E2BIG)
		die_usage("%s", pctr_error());
	return must(result);
}

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count ? count : 1, size);

	if (!memory)
		die("out of memory");
	return memory;
}

void run_command(const struct command *const *commands, int argc, char **argv)
{
	for (; *commands; commands++) {
		int status;

		if (strcmp((*commands)->name, argv[0]) != 0)
			continue;
		current = *commands;
		status = current->run(argc, argv);
		if (fflush(stdout) || ferror(stdout))
			die("cannot write the output: %s", strerror(errno));
		exit(status);
	}
}

int next_option(int argc, char **argv, const char *letters,
		const struct option *names)
{
	char all[64];
	int option;

	/* With "+", options end at the first operand: the command to run. */
	snprintf(all, sizeof(all), "%s:%s", *letters == '+' ? "+" : "",
		 letters + (*letters == '+'));
	opterr = 0;
	option = getopt_long(argc, argv, all, names, NULL);
	if (option == ':')
		die_usage("%s needs a value", argv[optind - 1]);
	if (option != '?')
		return option;

	if (optopt == 'h' || !strcmp(argv[optind - 1], "--help")) {
		printf("usage: pctr %s%s", current->name, current->help);
		exit(EXIT_SUCCESS);
	}
	if (optopt && isprint(optopt))
		die_usage("%s has no option -%c; see \"pctr %s --help\"",
			  current->name, optopt, current->name);
	die_usage("%s has no option %s; see \"pctr %s --help\"", current->name,
		  argv[optind - 1], current->name);
}

void no_more_operands(int argc, char **argv)
{
	if (optind < argc)
		die_usage("%s does not expect \"%s\"", current->name,
			  argv[optind]);
}

uint64_t number_option(const char *option, const char *text, uint64_t min,
		       uint64_t max)
{
	uint64_t number;
	char *end;

	errno = 0;
	number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno || number < min ||
	    number > max)
		die_usage("%s takes a number from %" PRIu64 " to %" PRIu64
			  ", not \"%s\"",
			  option, min, max, text);
	return number;
}

double percent_option(const char *option, const char *text)
{
	size_t digits = strspn(text, "0123456789.");
	char *end;
	double percent = strtod(text, &end);

	if (!digits || end != text + digits || end[*end == '%'] ||
	    percent > 1e6)
		die_usage("%s takes a percentage such as 2 or 0.5, not \"%s\"",
			  option, text);
	return percent / 100;
}

/* Finding a name goes through every event, and all CPUs tend to have the same. */
const struct description *describe_event(const struct pctr_event *event)
{
	static struct description *list;
	struct description *known = list;

	while (known && memcmp(&known->event, event, sizeof(*event)) != 0)
		known = known->next;
	if (known)
		return known;
	known = allocate(1, sizeof(*known));
	*known = (struct description){ .next = list, .event = *event };
	list = known;
	pctr_config_of(event, known->config, sizeof(known->config));
	if (pctr_name_of(NULL, event, known->name, sizeof(known->name)))
		snprintf(known->name, sizeof(known->name), "r%" PRIx64,
			 pctr_perf_config(event));
	return known;
}

const char *counter_name(unsigned int counter)
{
	static char name[16];

	snprintf(name, sizeof(name), "%s%u",
		 counter < PCTR_FIXED ? "ctr" : "fixed",
		 counter < PCTR_FIXED ? counter : counter - PCTR_FIXED);
	return name;
}

unsigned int counter_option(const char *text)
{
	for (unsigned int counter = 0; counter < PCTR_COUNTERS; counter++)
		if (!strcasecmp(text, counter_name(counter)))
			return counter;
	die_usage("\"%s\" is not a counter such as ctr0 or fixed1", text);
}

const char *first_line(const char *format, ...)
{
	static char line[512];
	char path[256];
	va_list args;
	FILE *file;
	int error;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	file = fopen(path, "re");
	if (!file)
		return "";
	if (!fgets(line, sizeof(line), file))
		*line = '\0';
	error = errno;
	fclose(file);
	errno = error;
	line[strcspn(line, "\n")] = '\0';
	return line;
}

int write_to(const char *file, const char *text)
{
	int fd = open(file, O_WRONLY | O_CLOEXEC);
	int error = fd < 0 || write(fd, text, strlen(text)) < 0 ? errno : 0;

	close(fd);
	return error;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SEC + now.tv_nsec;
}

bool is_virtual(void)
{
	unsigned int ecx, unused;

	__cpuid(1, unused, unused, ecx, unused);
	return ecx >> 31;
}

const char *cpu_model(void)
{
	unsigned int vendor[3], signature, family, unused;
	static char name[32];

	__cpuid(0, unused, vendor[0], vendor[2], vendor[1]);
	__cpuid(1, signature, unused, unused, unused);
	family = signature >> 8 & 0xf;
	family += family == 0xf ? signature >> 20 & 0xff : 0;
	snprintf(name, sizeof(name), "%.12s-%u-%X", (char *)vendor, family,
		 (signature >> 4 & 0xf) | (signature >> 12 & 0xf0));
	return name;
}

const char *grouped(uint64_t number)
{
	static char buffers[8][32];
	static unsigned int next;
	char *at = buffers[next++ % ARRAY_SIZE(buffers)] + sizeof(*buffers) - 1;

	for (int digits = 0; number || !digits; digits++, number /= 10) {
		if (digits && digits % 3 == 0)
			*--at = ',';
		*--at = (char)('0' + number % 10);
	}
	return at;
}

json_t *json_count(uint64_t number)
{
	return number <= INT64_MAX ? json_integer((json_int_t)number) :
				     json_sprintf("%" PRIu64, number);
}

json_t *json_text(const char *text)
{
	json_t *json = json_string(text);
	char *copy = json ? NULL : strdup(text);

	for (char *at = copy; at && *at; at++)
		if (!isascii(*at))
			*at = '?';
	json = json ?: json_string(copy);
	free(copy);
	return json;
}

void print_json(FILE *out, json_t *json)
{
	if (!json)
		die("out of memory");
	json_dumpf(json, out, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
	fputc('\n', out);
	json_decref(json);
}
