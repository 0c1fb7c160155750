/* SPDX-License-Identifier: MIT */
/* What the subcommands share. */
#ifndef PCTR_CLI_H
#define PCTR_CLI_H

#include <getopt.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jansson.h>
#include <libpctr.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define EXIT_USAGE 2
#define FILTERED "may be filtered by the hypervisor"
#define NS_PER_MS 1000000ULL
#define NS_PER_SEC 1000000000ULL
#define OPTION_DIRECT 1 /* --direct has no letter */
#define SYSFS "/sys/class/pctr/"

struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *help;
};

extern const struct command show_command, list_command, explain_command,
	set_command, clear_command, apply_command, stat_command, doctor_command,
	record_command, report_command, annotate_command, diff_command,
	top_command;

int openbsd_main(int argc, char **argv);

/* Runs the one that argv[0] names and exits, or returns if there is none. */
void run_command(const struct command *const *commands, int argc, char **argv);
/* getopt_long(), with --help and the errors dealt with. */
int next_option(int argc, char **argv, const char *letters,
		const struct option *names);
void no_more_operands(int argc, char **argv);

/* Each prints one line to stderr, without control characters. */
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);
__attribute__((format(printf, 1, 2))) _Noreturn void die(const char *format,
							 ...);
__attribute__((format(printf, 1, 2))) _Noreturn void
die_usage(const char *format, ...);
/* Returns the result of a libpctr call, unless it failed. */
int must(int result);
/* The same for one that parses the user's words, where failure is misuse. */
int must_parse(int result);
void *allocate(size_t count, size_t size);

uint64_t number_option(const char *option, const char *text, uint64_t min,
		       uint64_t max);
/* Such as "2", "0.5" or "2%"; returned as a fraction. */
double percent_option(const char *option, const char *text);
struct description {
	struct description *next;
	struct pctr_event event;
	char name[256], config[256];
};

/* An event's name, and its text in sysfs. The result stays valid. */
const struct description *describe_event(const struct pctr_event *event);
/* "ctr2" or "fixed0", and back. */
const char *counter_name(unsigned int counter);
unsigned int counter_option(const char *text);

/* A file's first line, valid until the next call, or "" with errno set. */
__attribute__((format(printf, 1, 2))) const char *first_line(const char *format,
							     ...);
/* Returns 0 or an errno. */
int write_to(const char *file, const char *text);
uint64_t now_ns(void);
bool is_virtual(void);
/* Such as "GenuineIntel-6-5E", which is how Linux's tables name a processor. */
const char *cpu_model(void);
/* Replaces each control character with "?", and returns @text. */
char *defuse(char *text);
/* With "?" for each byte that is not printable ASCII. */
void print_text(FILE *out, const char *text);
/* With commas between thousands. Valid for the next seven calls. */
const char *grouped(uint64_t number);

/* JSON has no integers above 2^63; those become strings. */
json_t *json_count(uint64_t number);
/* Any bytes. If they are not UTF-8, those outside ASCII become "?". */
json_t *json_text(const char *text);
/* Prints it on one line, and frees it. */
void print_json(FILE *out, json_t *json);

/* Entries for pctr_apply(), for @cpus or if that is NULL for every CPU. */
struct entries {
	struct pctr_state *states;
	unsigned int count;
};

int add_entries(struct entries *entries, struct pctr_events *events,
		const char *cpus, unsigned int counter);

#endif
