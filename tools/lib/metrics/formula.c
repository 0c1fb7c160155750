// SPDX-License-Identifier: MIT
/*
 *	sum	product, with "+" or "-" between several
 *	product	value, with "*" or "/" between several
 *	value	NUMBER, EVENT, {EVENT}, $NAME, -value, (sum), min(sum, sum), max(sum, sum)
 */
#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "metrics.h"

#define MAX_NESTING 24
#define NAME_LETTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:-"

struct parser {
	const char *at;
	struct formula *formula;
	const struct metric_scope *scope;
	struct pctr_events **events;
	unsigned int nesting;
};

static int parse_sum(struct parser *parser);

static bool takes(struct parser *parser, const char *token)
{
	parser->at += strspn(parser->at, " \t\r\n");
	if (strncmp(parser->at, token, strlen(token)) != 0)
		return false;
	parser->at += strlen(token);
	return true;
}

static int refuse(const struct parser *parser, const char *wanted)
{
	if (!*parser->at)
		return fail(-EINVAL, "a formula ends where it needs %s",
			    wanted);
	return fail(-EINVAL, "a formula needs %s at \"%.40s\"", wanted,
		    parser->at);
}

static int expect(struct parser *parser, const char *token, const char *wanted)
{
	return takes(parser, token) ? 0 : refuse(parser, wanted);
}

static int emit(struct parser *parser, struct step step)
{
	struct formula *formula = parser->formula;

	if (formula->length == METRIC_STEPS)
		return fail(-E2BIG,
			    "a formula has at most %d values and operators",
			    METRIC_STEPS);
	formula->step[formula->length++] = step;
	formula->events |= step.operation == 'e' ? step.events : 0;
	return 0;
}

static int emit_operation(struct parser *parser, char operation)
{
	return emit(parser, (struct step){ operation });
}

void pctr_scoped_event(const struct metric_scope *scope, const char *name,
		       char *spec, size_t size)
{
	bool is_time = !strcmp(name, "duration_time");
	const char *modifiers = is_time ? "" : scope->modifiers;

	if (*scope->core_type && !is_time)
		snprintf(spec, size, "%s/%s/%s", scope->core_type, name,
			 modifiers);
	else
		snprintf(spec, size, "%s%s%s", name,
			 *modifiers && !strchr(name, '/') ? ":" : "",
			 modifiers);
}

/* A name that becomes several events, as on a hybrid, stands for their sum. */
static int emit_event(struct parser *parser, const char *name)
{
	unsigned int known = pctr_events_count(*parser->events);
	struct step step = { 'e', .events = 0 };
	char spec[256];
	int err;

	pctr_scoped_event(parser->scope, name, spec, sizeof(spec));
	for (unsigned int i = 0; i < known; i++)
		if (!strcasecmp(spec, pctr_events_name(*parser->events, i)))
			return emit(parser,
				    (struct step){ 'e', .events = 1ULL << i });
	err = pctr_events_parse(parser->events, spec, parser->scope->pmu);
	for (; known < pctr_events_count(*parser->events); known++)
		step.events |= 1ULL << known;
	return err ?: emit(parser, step);
}

static int parse_all(struct parser *parser)
{
	return parse_sum(parser)   ?:
		       *parser->at ? refuse(parser, "an operator") :
				     0;
}

static int emit_definition(const struct parser *outer, const char *name)
{
	struct definition definition;
	struct parser parser = *outer;

	if (!pctr_find_definition(name, parser.scope, &definition))
		return fail(-ENOENT, "this processor has no metric or term $%s",
			    name);
	parser.at = definition.formula;
	return parse_all(&parser);
}

static int parse_name(struct parser *parser)
{
	bool defined = takes(parser, "$"),
	     braced = !defined && takes(parser, "{");
	size_t length = braced ? strcspn(parser->at, "}") :
				 strspn(parser->at, NAME_LETTERS);
	char name[128];

	if (!length || length >= sizeof(name))
		return refuse(parser, "a number, an event or \"(\"");
	*(char *)mempcpy(name, parser->at, length) = '\0';
	parser->at += length;
	if (defined)
		return emit_definition(parser, name);
	return (braced ? expect(parser, "}", "\"}\"") : 0) ?:
		       emit_event(parser, name);
}

/* With a point, whatever the program's locale. */
static int parse_number(struct parser *parser)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	char *end;
	double number = strtod_l(parser->at, &end, plain);

	freelocale(plain);
	if (end == parser->at || !isfinite(number))
		return refuse(parser, "a finite number");
	parser->at = end;
	return emit(parser, (struct step){ 'n', .number = number });
}

static int parse_extreme(struct parser *parser, char operation)
{
	int err = parse_sum(parser) ?: expect(parser, ",", "\",\"");

	err = err ?: parse_sum(parser);
	err = err ?: expect(parser, ")", "\")\"");
	return err ?: emit_operation(parser, operation);
}

static int parse_value(struct parser *parser)
{
	int err;

	if (++parser->nesting > MAX_NESTING)
		return fail(-E2BIG, "a formula nests at most %d deep",
			    MAX_NESTING);
	if (takes(parser, "(")) {
		err = parse_sum(parser) ?: expect(parser, ")", "\")\"");
	} else if (takes(parser, "-")) {
		err = emit(parser, (struct step){ 'n', .number = 0 }) ?:
			      parse_value(parser);
		err = err ?: emit_operation(parser, '-');
	} else if (takes(parser, "min(")) {
		err = parse_extreme(parser, '<');
	} else if (takes(parser, "max(")) {
		err = parse_extreme(parser, '>');
	} else if (isdigit((unsigned char)*parser->at) || *parser->at == '.') {
		err = parse_number(parser);
	} else {
		err = parse_name(parser);
	}
	parser->nesting--;
	return err;
}

static int parse_chain(struct parser *parser, const char *first,
		       const char *second, int (*parse_link)(struct parser *))
{
	int err = parse_link(parser);

	while (!err && (takes(parser, first) || takes(parser, second))) {
		char operation = parser->at[-1];

		err = parse_link(parser) ?: emit_operation(parser, operation);
	}
	return err;
}

static int parse_product(struct parser *parser)
{
	return parse_chain(parser, "*", "/", parse_value);
}

static int parse_sum(struct parser *parser)
{
	return parse_chain(parser, "+", "-", parse_product);
}

int pctr_formula_compile(struct formula *formula, const char *text,
			 const struct metric_scope *scope,
			 struct pctr_events **events)
{
	formula->events = formula->length = 0;
	return parse_all(&(struct parser){ text, formula, scope, events });
}

static double apply(char operation, double a, double b)
{
	if (isnan(a) || isnan(b))
		return NAN;
	switch (operation) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return b != 0 ? a / b : NAN;
	case '<':
		return a < b ? a : b;
	default:
		return a > b ? a : b;
	}
}

static double sum_of(uint64_t events, const double *counts)
{
	double sum = 0;

	for (; events; events &= events - 1)
		sum += counts[__builtin_ctzll(events)];
	return sum;
}

double pctr_formula_value(const struct formula *formula, const double *counts)
{
	double stack[METRIC_STEPS] = { 0 };
	unsigned int depth = 0;

	for (const struct step *step = formula->step;
	     step < formula->step + formula->length; step++) {
		if (step->operation == 'n') {
			stack[depth++] = step->number;
		} else if (step->operation == 'e') {
			stack[depth++] = sum_of(step->events, counts);
		} else if (depth-- > 1) {
			stack[depth - 1] = apply(step->operation,
						 stack[depth - 1],
						 stack[depth]);
		}
	}
	return isfinite(stack[0]) ? stack[0] : NAN;
}
