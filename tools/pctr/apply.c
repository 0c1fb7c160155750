// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>

#include "scopes.h"

#define DEFAULT_FILE "/etc/pctr.conf"
#define MAX_BYTES 65536
#define MAX_ENTRIES (PCTR_MAX_CPUS * PCTR_COUNTERS)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"

struct cgroup_line {
	char *name, *path; /* which may end in a depth */
	unsigned int line;
	enum { MISSING, KEPT, MADE, BLOCKED } state;
};

struct conf {
	const char *path;
	unsigned int line, driver_line;
	enum pctr_driver_id driver;
	struct entries entries;
	struct cgroup_line cgroups[MAX_BYTES / sizeof("cgroup a=/") + 1],
		*cgroups_end;
	/* How many entries there were after each line. */
	unsigned int entries_after[MAX_BYTES + 2];
};

/* By enum pctr_driver_id. */
static const char *const drivers[] = { "auto", "direct", "shared" };

#define for_each_cgroup(each, conf)                      \
	for (struct cgroup_line *each = (conf)->cgroups; \
	     (each) < (conf)->cgroups_end; (each)++)

#define die_at(conf, format, ...) \
	die("%s:%u: " format, (conf)->path, (conf)->line, ##__VA_ARGS__)

static char *trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && strchr(BLANKS, end[-1]))
		*--end = '\0';
	return text + strspn(text, BLANKS);
}

static char *unquote(char *value)
{
	size_t length = strlen(value);

	if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
		return value;
	value[length - 1] = '\0';
	return trim(value + 1);
}

static void parse_driver(struct conf *conf, const char *value)
{
	if (conf->driver_line)
		die_at(conf, "line %u has set the driver already",
		       conf->driver_line);
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
		if (strcasecmp(value, drivers[i]) != 0)
			continue;
		conf->driver = i;
		conf->driver_line = conf->line;
		return;
	}
	die_at(conf, "the driver is shared, direct or auto, not \"%.40s\"",
	       value);
}

static void parse_events(struct conf *conf, const char *cpus, const char *spec)
{
	struct pctr_events *events = NULL;

	if (pctr_events_parse(&events, spec, NULL) ||
	    add_entries(&conf->entries, events, cpus, PCTR_ANY_COUNTER))
		die_at(conf, "%s", pctr_error());
	if (conf->entries.count > MAX_ENTRIES)
		die_at(conf, "that is more counters than any machine has");
	pctr_events_free(events);
}

static void parse_cgroup(struct conf *conf, char *name, char *path)
{
	if (!*path || name[strcspn(name, BLANKS)])
		die_at(conf, "expected \"cgroup NAME = PATH\"");
	for_each_cgroup(other, conf)
		if (!strcmp(other->name, name))
			die_at(conf, "line %u has this name already",
			       other->line);
	*conf->cgroups_end++ = (struct cgroup_line){ name, path, conf->line };
}

static void parse_line(struct conf *conf, char *value)
{
	char *key;

	value[strcspn(value, "#")] = '\0';
	for (const char *at = value; *at; at++)
		if (!isascii(*at))
			die_at(conf,
			       "column %td is not ASCII; is it a curly quote or a no-break space?",
			       at - value + 1);
	key = trim(strsep(&value, "="));
	if (!*key && !value)
		return;

	if (value && !strcasecmp(key, "driver"))
		parse_driver(conf, unquote(trim(value)));
	else if (value && !strcasecmp(key, "all"))
		parse_events(conf, NULL, unquote(trim(value)));
	else if (value && strcspn(key, BLANKS) == 6 && key[6] &&
		 !strncasecmp(key, "cgroup", 6))
		parse_cgroup(conf, trim(key + 6), unquote(trim(value)));
	else if (value && !strncasecmp(key, "cpu", 3) && key[3] &&
		 !strchr(key, '/'))
		parse_events(conf, key + 3 + (tolower(key[3]) == 's'),
			     unquote(trim(value)));
	else
		die_at(conf,
		       "expected \"all = EVENTS\", \"cpu LIST = EVENTS\", \"cgroup NAME = PATH\" or \"driver = NAME\"");
}

static void parse_file(struct conf *conf)
{
	static char text[MAX_BYTES + 2];
	FILE *file = strcmp(conf->path, "-") != 0 ? fopen(conf->path, "re") :
						    stdin;
	size_t size = file ? fread(text, 1, MAX_BYTES + 1, file) : 0;
	char *at = text;

	if (!file || ferror(file))
		die("%s: %s", conf->path, strerror(errno));
	fclose(file);
	if (size > MAX_BYTES)
		die("%s is longer than %d bytes", conf->path, MAX_BYTES);
	if (strlen(text) != size)
		die("%s has NUL bytes; save it as UTF-8, not UTF-16",
		    conf->path);

	if (!strncmp(at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		at += strlen(BYTE_ORDER_MARK);
	while (*at) {
		char *line = at, *end = at + strcspn(at, "\r\n");

		at = end + (*end != '\0') + !strncmp(end, "\r\n", 2);
		*end = '\0';
		conf->line++;
		parse_line(conf, line);
		conf->entries_after[conf->line] = conf->entries.count;
	}
}

static int apply_first(const struct conf *conf, unsigned int count,
		       unsigned int flags)
{
	return pctr_apply(
		conf->entries.states, count, PCTR_APPLY_REPLACE | flags,
		flags & PCTR_APPLY_DRY_RUN ? PCTR_DRIVER_IDLE : conf->driver);
}

/* The module refuses the whole, so the line is found by trying ever more of it. */
static void check_lines(struct conf *conf)
{
	must(apply_first(conf, 0, PCTR_APPLY_DRY_RUN));
	if (!apply_first(conf, conf->entries.count, PCTR_APPLY_DRY_RUN))
		return;
	for (unsigned int lines = conf->line, line = 1; line <= lines; line++) {
		conf->line = line;
		if (conf->entries_after[line] !=
			    conf->entries_after[line - 1] &&
		    apply_first(conf, conf->entries_after[line],
				PCTR_APPLY_DRY_RUN))
			die_at(conf, "%s", pctr_error());
	}
}

static void unmake_scopes(struct conf *conf)
{
	for_each_cgroup(cgroup, conf)
		if (cgroup->state == MADE)
			write_to(SYSFS "delete_scope", cgroup->name);
}

static int make_scope(const struct cgroup_line *cgroup)
{
	static char text[MAX_BYTES + 16];

	snprintf(text, sizeof(text), "%s cgroup=%s", cgroup->name,
		 cgroup->path);
	return write_to(SYSFS "new_scope", text);
}

static _Noreturn void die_of_scope(struct conf *conf,
				   const struct cgroup_line *cgroup, int error)
{
	const char *reason = strchr(first_line(SYSFS "last_error"), ' ');

	unmake_scopes(conf);
	conf->line = cgroup->line;
	die_at(conf, "%s",
	       reason && error != EACCES ? reason + 1 : strerror(error));
}

/* The module looks for a clash last, so a scope that is only blocked is sound. */
static void make_scopes(struct conf *conf)
{
	for_each_cgroup(cgroup, conf) {
		int error = make_scope(cgroup);

		if (error && error != EALREADY && error != EEXIST)
			die_of_scope(conf, cgroup, error);
		cgroup->state = !error		  ? MADE :
				error == EALREADY ? KEPT :
						    BLOCKED;
	}
}

static bool is_wanted(struct conf *conf, const char *name)
{
	for_each_cgroup(cgroup, conf)
		if (!strcmp(cgroup->name, name))
			return cgroup->state != BLOCKED;
	return false;
}

/* This comes last, since a scope that has gone cannot be brought back. */
static void replace_old_scopes(struct conf *conf)
{
	struct scopes old;

	read_scopes(&old);
	for_each_share(share, &old) {
		int error = share->state & PCTR_SHARE_BELOW ||
					    is_wanted(conf, share_name(share)) ?
				    0 :
				    write_to(SYSFS "delete_scope",
					     share_name(share));

		if (error && error != ENOENT)
			die("cannot delete the scope %s: %s", share_name(share),
			    strerror(error));
	}
	free(old.shares);
	for_each_cgroup(cgroup, conf) {
		int error = cgroup->state == BLOCKED ? make_scope(cgroup) : 0;

		if (error)
			die_of_scope(conf, cgroup, error);
	}
}

static void print_entries(struct conf *conf)
{
	printf("driver %s\n", drivers[conf->driver]);
	for (unsigned int i = 0; i < conf->entries.count; i++) {
		const struct pctr_state *state = &conf->entries.states[i];
		char config[256];

		must(pctr_config_of(&state->event, config, sizeof(config)));
		if (state->cpu == PCTR_EVERY_CPU)
			printf("all %s\n", config);
		else
			printf("cpu%u %s\n", state->cpu, config);
	}
	for_each_cgroup(cgroup, conf)
		printf("cgroup %s %s\n", defuse(cgroup->name),
		       defuse(cgroup->path));
}

static int apply(int argc, char **argv)
{
	static const struct option names[] = {
		{ "check", no_argument, NULL, 'n' }, { NULL }
	};
	static struct conf conf;
	bool check = false;

	conf.cgroups_end = conf.cgroups;
	while (next_option(argc, argv, "", names) != -1)
		check = true;
	conf.path = optind < argc ? argv[optind++] : DEFAULT_FILE;
	no_more_operands(argc, argv);

	parse_file(&conf);
	if (check) {
		print_entries(&conf);
		return 0;
	}
	check_lines(&conf);
	make_scopes(&conf);
	if (apply_first(&conf, conf.entries.count, 0)) {
		unmake_scopes(&conf);
		die("%s: %s", conf.path, pctr_error());
	}
	replace_old_scopes(&conf);
	return 0;
}

const struct command apply_command = {
	"apply", apply,
	" [--check] [FILE]\n"
	"Makes the counters and scopes in sysfs those of FILE, by default " DEFAULT_FILE
	",\n"
	"or changes nothing. One that stays the same keeps its total. See pctr.conf(5).\n"
	"  --check   only print what FILE asks for; this needs no module\n"
};
