// SPDX-License-Identifier: MIT
/* stat's command line. */
#include "stat.h"

#define MAX_RUNS 100000
#define COMPARE_RUNS 10
#define MAX_MS 86400000

enum {
	OPTION_BASELINE = 256,
	OPTION_COMPARE,
	OPTION_ESTIMATE,
	OPTION_FAIL_ABOVE,
	OPTION_FOR_EACH_CGROUP,
	OPTION_PER_CORE,
	OPTION_PER_SOCKET,
	OPTION_PER_THREAD,
	OPTION_REGIONS,
	OPTION_RERUN,
	OPTION_TOLERANCE,
	OPTION_TOPDOWN,
	OPTION_TOPDOWN_LEVEL,
};

static const struct option names[] = {
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "baseline", required_argument, NULL, OPTION_BASELINE },
	{ "cgroup", required_argument, NULL, 'G' },
	{ "compare", no_argument, NULL, OPTION_COMPARE },
	{ "cpu", required_argument, NULL, 'C' },
	{ "delay", required_argument, NULL, 'D' },
	{ "detailed", no_argument, NULL, 'd' },
	{ "direct", no_argument, NULL, OPTION_DIRECT },
	{ "estimate", no_argument, NULL, OPTION_ESTIMATE },
	{ "event", required_argument, NULL, 'e' },
	{ "fail-above", required_argument, NULL, OPTION_FAIL_ABOVE },
	{ "field-separator", required_argument, NULL, 'x' },
	{ "for-each-cgroup", required_argument, NULL, OPTION_FOR_EACH_CGROUP },
	{ "interval-print", required_argument, NULL, 'I' },
	{ "json", no_argument, NULL, 'j' },
	{ "metrics", required_argument, NULL, 'M' },
	{ "no-aggr", no_argument, NULL, 'A' },
	{ "output", required_argument, NULL, 'o' },
	{ "per-core", no_argument, NULL, OPTION_PER_CORE },
	{ "per-socket", no_argument, NULL, OPTION_PER_SOCKET },
	{ "per-thread", no_argument, NULL, OPTION_PER_THREAD },
	{ "pid", required_argument, NULL, 'p' },
	{ "regions", no_argument, NULL, OPTION_REGIONS },
	{ "repeat", required_argument, NULL, 'r' },
	{ "rerun", no_argument, NULL, OPTION_RERUN },
	{ "td-level", required_argument, NULL, OPTION_TOPDOWN_LEVEL },
	{ "tid", required_argument, NULL, 't' },
	{ "tolerance", required_argument, NULL, OPTION_TOLERANCE },
	{ "topdown", no_argument, NULL, OPTION_TOPDOWN },
	{ NULL }
};

static void break_down(struct job *job, enum breakdown breakdown)
{
	if (job->breakdown && job->breakdown != breakdown)
		die_usage(
			"choose one of --per-thread, -A, --per-core and --per-socket");
	job->breakdown = breakdown;
}

static void append(char **list, const char *item)
{
	char *before = *list;

	if (asprintf(list, "%s%s%s", before ?: "", before ? "," : "", item) < 0)
		die("out of memory");
	free(before);
}

static void take_option(struct job *job, int option)
{
	switch (option) {
	case 'A':
		return break_down(job, PER_CPU);
	case OPTION_PER_CORE:
		return break_down(job, PER_CORE);
	case OPTION_PER_SOCKET:
		return break_down(job, PER_SOCKET);
	case OPTION_PER_THREAD:
		return break_down(job, PER_THREAD);
	case 'D':
		job->delay = number_option("-D", optarg, 0, MAX_MS) * NS_PER_MS;
		break;
	case 'e':
		must_parse(pctr_events_parse(&job->events, optarg, NULL));
		return append(&job->spec, optarg);
	case 'd':
		return append(&job->metric_spec,
			      job->detail++ ? "tlb" : "cache");
	case 'G':
		return append(&job->cgroup_spec, optarg);
	case OPTION_FOR_EACH_CGROUP:
		return append(&job->each_cgroup_spec, optarg);
	case 'M':
		return append(&job->metric_spec, optarg);
	case OPTION_TOPDOWN:
		return append(&job->metric_spec, "topdown");
	case OPTION_TOPDOWN_LEVEL:
		return append(&job->metric_spec,
			      number_option("--td-level", optarg, 1, 2) == 1 ?
				      "topdown" :
				      "topdown2");
	case 'I':
		job->interval =
			number_option("-I", optarg, 1, MAX_MS) * NS_PER_MS;
		break;
	case 'j':
		job->json = true;
		break;
	case 'o':
		job->output = optarg;
		break;
	case 'r':
		job->runs = number_option("-r", optarg, 1, MAX_RUNS);
		break;
	case 'x':
		job->separator = strcmp(optarg, "\\t") != 0 ? optarg : "\t";
		break;
	case OPTION_BASELINE:
		job->baseline = optarg;
		break;
	case OPTION_COMPARE:
		job->compare = true;
		break;
	case OPTION_ESTIMATE:
		job->estimate = true;
		break;
	case OPTION_FAIL_ABOVE:
		job->fail_above = percent_option("--fail-above", optarg);
		job->gated = true;
		break;
	case OPTION_REGIONS:
		job->regions = true;
		break;
	case OPTION_RERUN:
		job->rerun = true;
		break;
	case OPTION_TOLERANCE:
		job->tolerance = percent_option("--tolerance", optarg);
		break;
	default:
		workload_option(&job->workload, option);
	}
}

static void refuse_if(bool wrong, const char *why)
{
	if (wrong)
		die_usage("%s", why);
}

/* As in perf, one cgroup is for all events, and several are for one event each. */
static void pair_with_events(struct job *job, char *names)
{
	struct cgroups *cgroups = &job->workload.cgroups;
	unsigned int count = pctr_events_count(job->events);

	if (!strchr(names, ',')) {
		cgroups_add(cgroups, names);
		return;
	}
	for (unsigned int i = 0; i < count; i++) {
		unsigned int before = cgroups->count;
		struct cgroup *cgroup =
			cgroups_add(cgroups, strsep(&names, ",") ?: "");

		if (cgroups->count > before)
			cgroup->lacks = UINT64_MAX >> (64 - count);
		cgroup->lacks &= ~BIT(i);
	}
	refuse_if(
		names,
		"-G has more cgroups than -e has events; --for-each-cgroup counts every event in each");
}

static void find_cgroups(struct job *job)
{
	refuse_if(job->cgroup_spec && job->each_cgroup_spec,
		  "choose -G or --for-each-cgroup");
	job->workload.on_cpus = true;
	job->breakdown = job->breakdown ?: PER_CGROUP;
	workload_raise_file_limit(&job->workload);
	if (job->cgroup_spec)
		pair_with_events(job, job->cgroup_spec);
	else
		cgroups_add_matching(&job->workload.cgroups,
				     job->each_cgroup_spec);
}

static void check_options(const struct job *job, int operands)
{
	const struct workload *workload = &job->workload;
	bool compares = job->compare || job->baseline;

	refuse_if(
		job->regions && (workload->on_cpus || workload->pid_count ||
				 workload->direct || job->runs > 1 ||
				 job->rerun || job->estimate || job->interval ||
				 job->delay || job->separator),
		"--regions goes only with -e, -M, --per-thread, --json and -o");
	refuse_if(
		job->compare && (operands != 2 || job->runs < 2),
		"--compare takes two commands, each in quotes, and at least two runs");
	refuse_if(
		job->baseline && (job->compare || job->runs < 2),
		"--baseline needs at least two runs, and does not go with --compare");
	refuse_if(job->estimate && job->rerun, "choose --estimate or --rerun");
	refuse_if(job->gated && !compares,
		  "--fail-above needs --compare or --baseline");
	refuse_if(
		(job->runs > 1 || job->rerun) &&
			(!workload->command || job->interval),
		"-r, --rerun, --compare and --baseline need a command, and do not go with -I");
	refuse_if(job->separator && (job->json || !*job->separator),
		  "-x needs a separator, and does not go with --json");
	refuse_if(job->breakdown == PER_THREAD && !workload->pid_count &&
			  !job->regions,
		  "--per-thread needs -p or -t");
	refuse_if(job->breakdown > PER_THREAD && !workload->on_cpus,
		  "-A, --per-core and --per-socket need -a or -C");
	refuse_if(
		(job->breakdown || job->metric_spec) && compares,
		"--compare and --baseline compare the totals of events, and take no breakdown, cgroups or metrics");
}

void parse_options(struct job *job, int argc, char **argv)
{
	int option;

	job->tolerance = -1;
	while ((option = next_option(argc, argv, "+AaC:D:de:G:I:jM:o:p:r:t:x:",
				     names)) != -1)
		take_option(job, option);
	if (job->cgroup_spec || job->each_cgroup_spec)
		find_cgroups(job);
	if (!job->regions || optind < argc)
		workload_operands(&job->workload, argc, argv);
	if (!job->runs)
		job->runs = job->compare || job->baseline ? COMPARE_RUNS : 1;
	check_options(job, argc - optind);
	job->estimate |= job->metric_spec && !job->rerun;
}
