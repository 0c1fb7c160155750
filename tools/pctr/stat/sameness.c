// SPDX-License-Identifier: MIT
/* Runs are combined only if they had the same input, succeeded and did the same. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stat.h"

/* Passes are added up as if they were one run; repeats are meant to vary. */
#define PASS_TOLERANCE 0.02
#define RUN_TOLERANCE 0.25
/* What the placing of a program in memory can change, however short it is. */
#define INSTRUCTION_SLACK 10000
#define FAULT_SLACK 50

static off_t input_start = -1;

/*
 * A file is rewound for each run. A pipe or a terminal cannot be, but most
 * commands never read theirs. So the runs get an empty file in its place, whose
 * access time tells if one did.
 */
void prepare_input(struct job *job)
{
	static const struct timespec never[2];
	int *input = &job->workload.input;

	if (fcntl(STDIN_FILENO, F_GETFD) != 0)
		return;
	input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	if (input_start >= 0)
		return;
	*input = memfd_create("empty", MFD_CLOEXEC);
	if (*input < 0 || futimens(*input, never))
		die("cannot make an input for the runs: %s", strerror(errno));
}

void rewind_input(const struct job *job)
{
	if (input_start >= 0 && lseek(STDIN_FILENO, input_start, SEEK_SET) < 0)
		die("cannot rewind the input: %s", strerror(errno));
}

void check_run(const struct job *job, const char *title)
{
	const struct workload *workload = &job->workload;
	struct stat input;

	if (workload->input != STDIN_FILENO &&
	    !fstat(workload->input, &input) && input.st_atime)
		die("\"%s\" reads its input, and a pipe or terminal cannot give each run the same; use <FILE or </dev/null",
		    title);
	if (!workload->status)
		return;
	note("\"%s\" exited with %d, and only runs that succeed are combined",
	     title, workload->status);
	/* The command's own 3 must not pass for the gate's. */
	exit(job->gated ? EXIT_FAILURE : workload->status);
}

/* @of is the command whose runs these are, or NULL for the passes of one run. */
void check_work(const struct job *job, struct work *work, uint64_t count,
		const char *of)
{
	double tolerance = job->tolerance >= 0 ? job->tolerance :
			   of		       ? RUN_TOLERANCE :
						 PASS_TOLERANCE;
	double slack = job->from[HARDWARE] & BIT(job->witness) ?
			       INSTRUCTION_SLACK :
			       FAULT_SLACK;

	if (!work->runs++ || count < work->least)
		work->least = count;
	if (count > work->most)
		work->most = count;
	if ((double)work->most > (double)work->least * (1 + tolerance) + slack)
		die("the %s%s%s did different work, from %s to %s %s; --tolerance allows more than %g%%",
		    of ? "runs of \"" : "passes", of ? of : "", of ? "\"" : "",
		    grouped(work->least), grouped(work->most),
		    job->columns[job->witness].name, 100 * tolerance);
}
