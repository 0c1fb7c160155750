// SPDX-License-Identifier: MIT
/* The figure that stands beside a count: a ratio to another event, or a rate. */
#include "stat.h"

#define CYCLES "cycles cpu-cycles unhalted-cycles"

static const struct ratio {
	const char *part, *whole, *unit;
	double scale;
} ratios[] = {
	{ "instructions", CYCLES, "insn per cycle", 1 },
	{ "branch-misses branch-mispredicts", "branches branch-instructions",
	  "% of all branches", 100 },
	{ "cache-misses", "cache-references", "% of all cache refs", 100 },
	{ "dc-misses ic-misses", "instructions", "per 1000 insn", 1000 },
	{ "stalled-cycles-frontend stalled-cycles-backend", CYCLES,
	  "% of all cycles", 100 },
	{ "L1-dcache-load-misses", "L1-dcache-loads",
	  "% of all L1-dcache accesses", 100 },
	{ "LLC-load-misses", "LLC-loads", "% of all LL-cache accesses", 100 },
	{ "dTLB-load-misses", "dTLB-loads", "% of all dTLB cache accesses",
	  100 },
};

static const char *modes_of(const struct column *column)
{
	return strchrnul(column->name, ':');
}

/* @aliases has spaces between them. The column may have any modifier. */
bool is_named(const struct column *column, const char *aliases)
{
	size_t length = modes_of(column) - column->name;

	for (const char *end;; aliases = end + 1) {
		end = strchrnul(aliases, ' ');
		if ((size_t)(end - aliases) == length &&
		    !strncasecmp(aliases, column->name, length))
			return true;
		if (!*end)
			return false;
	}
}

static void find_whole(struct job *job, struct column *column,
		       const struct ratio *ratio)
{
	for_each_column(i, job->shown) {
		const struct column *whole = &job->columns[i];

		if (!column->ratio && is_named(whole, ratio->whole) &&
		    !strcasecmp(modes_of(column), modes_of(whole))) {
			column->ratio = ratio;
			column->whole = i;
		}
	}
}

void find_ratios(struct job *job)
{
	for_each_column(i, job->shown & job->from[HARDWARE])
		for (size_t r = 0; r < ARRAY_SIZE(ratios); r++)
			if (is_named(&job->columns[i], ratios[r].part))
				find_whole(job, &job->columns[i], &ratios[r]);
}

/* A hypervisor takes an event that it forbids, and then counts nothing. */
bool may_be_filtered(const struct job *job, unsigned int column)
{
	bool slept = job->clock >= 0 && !job->columns[job->clock].missing &&
		     !(job->has_counted & BIT(job->clock));

	return job->from[HARDWARE] & ~job->has_counted & BIT(column) &&
	       !slept && is_virtual();
}

static struct derived rate_of(double per_second)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec",
					     "G/sec" };
	size_t unit = 0;

	for (; per_second >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		per_second /= 1000;
	return (struct derived){ per_second, units[unit] };
}

struct derived derive(const struct job *job, const struct series *row,
		      const struct series *elapsed, unsigned int index)
{
	const struct column *column = &job->columns[index];
	double count = row[index].mean, clock;

	/* An exact line carries no mark, so it gets no ratio to an estimate. */
	if (column->ratio && !job->columns[column->whole].missing &&
	    (job->estimated & BIT(index) ||
	     !(job->estimated & BIT(column->whole))) &&
	    row[column->whole].mean > 0)
		return (struct derived){ column->ratio->scale * count /
						 row[column->whole].mean,
					 column->ratio->unit };
	if (column->unit && job->every_mode & BIT(index))
		return (struct derived){ count / elapsed->mean,
					 "CPUs utilized" };

	if (column->unit && !strcmp(column->unit, "Joules"))
		return (struct derived){
			count * column->scale / elapsed->mean * NS_PER_SEC, "W"
		};

	clock = job->clock < 0 || job->columns[job->clock].missing ?
			0 :
			row[job->clock].mean;
	if (column->unit || clock <= 0 || job->from[TSC] & BIT(index))
		return (struct derived){ 0, NULL };
	/* The clock runs in both modes, so one mode's cycles give no frequency. */
	if (is_named(column, CYCLES) && !*modes_of(column))
		return (struct derived){ count / clock, "GHz" };
	return rate_of(count / clock * NS_PER_SEC);
}
