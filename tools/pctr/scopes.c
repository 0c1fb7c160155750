// SPDX-License-Identifier: MIT
#include "scopes.h"

#define for_each_counter(counter, bits)                                        \
	for (unsigned int counter = 0; (counter) < PCTR_COUNTERS; (counter)++) \
		if ((bits) >> (counter)&1)

void read_scopes(struct scopes *scopes)
{
	must(pctr_scopes(&scopes->list, &scopes->shares));
}

static const struct description *event_of(const struct scopes *scopes,
					  unsigned int counter)
{
	return describe_event(&scopes->list.events[counter]);
}

static bool is_exact(const struct scopes *scopes,
		     const struct pctr_share *share, unsigned int counter)
{
	return !(share->state & PCTR_SHARE_INEXACT) &&
	       !(scopes->list.inexact >> counter & 1);
}

static uint64_t value_of(const struct scopes *scopes,
			 const struct pctr_share *share, unsigned int counter)
{
	return share->value[__builtin_popcount(scopes->list.counters &
					       ((1U << counter) - 1))];
}

static const char *state_of(const struct pctr_share *share)
{
	if (share->state & PCTR_SHARE_INEXACT)
		return "inexact";
	if (share->state & PCTR_SHARE_ENDED)
		return "ended";
	return share->state & PCTR_SHARE_FULL ? "full" : "running";
}

static bool is_event(const struct scopes *scopes, unsigned int counter,
		     const char *name)
{
	const char *own = event_of(scopes, counter)->name;

	return strcspn(own, ":") == strlen(name) &&
	       !strncmp(own, name, strlen(name));
}

/* Finds instructions and cycles that are counted in the same modes. */
static bool find_ipc(const struct scopes *scopes, unsigned int pair[2])
{
	const struct pctr_event *events = scopes->list.events;

	for_each_counter(i, scopes->list.counters) {
		for_each_counter(c, scopes->list.counters) {
			pair[0] = i;
			pair[1] = c;
			if (is_event(scopes, i, "instructions") &&
			    is_event(scopes, c, "cycles") &&
			    !((events[i].flags ^ events[c].flags) &
			      ~PCTR_STACK))
				return true;
		}
	}
	return false;
}

void print_scopes_table(FILE *out, const struct scopes *scopes)
{
	unsigned int pair[2] = { 0 };
	bool has_ipc = find_ipc(scopes, pair);

	if (!scopes->list.size)
		return;
	fputc('\n', out);
	for_each_counter(i, scopes->list.counters)
		fprintf(out, "%22s ", event_of(scopes, i)->name);
	fprintf(out, "%s %-8s SCOPE\n", has_ipc ? "   IPC " : "", "STATE");
	for_each_share(share, scopes) {
		char target[4096];

		for_each_counter(i, scopes->list.counters)
			fprintf(out, "%22s ",
				is_exact(scopes, share, i) ?
					grouped(value_of(scopes, share, i)) :
					"-");
		if (has_ipc && is_exact(scopes, share, pair[0]) &&
		    value_of(scopes, share, pair[1]))
			fprintf(out, "%6.2f ",
				(double)value_of(scopes, share, pair[0]) /
					(double)value_of(scopes, share,
							 pair[1]));
		else if (has_ipc)
			fprintf(out, "%6s ", "-");
		snprintf(target, sizeof(target), "%s", share_target(share));
		fprintf(out, " %-8s %s (%s)\n", state_of(share),
			share_name(share), defuse(target));
	}
}

json_t *scopes_as_json(const struct scopes *scopes)
{
	json_t *all = json_array();

	for_each_share(share, scopes) {
		json_t *counters = json_array();

		for_each_counter(i, scopes->list.counters)
			json_array_append_new(
				counters,
				json_pack("{ss ss ss so}", "counter",
					  counter_name(i), "event",
					  event_of(scopes, i)->name, "config",
					  event_of(scopes, i)->config, "value",
					  is_exact(scopes, share, i) ?
						  json_count(value_of(
							  scopes, share, i)) :
						  json_null()));
		json_array_append_new(
			all, json_pack("{ss so ss so}", "name",
				       share_name(share), "target",
				       json_text(share_target(share)), "state",
				       state_of(share), "counters", counters));
	}
	return all;
}

/* Whoever made a cgroup chose the bytes of its name. */
static void print_label(FILE *out, const char *key, const char *value)
{
	json_t *valid = json_text(value);
	char *text = valid ? strdup(json_string_value(valid)) : NULL;

	if (!text)
		die("out of memory");
	fprintf(out, "%.*s=\"", (int)strcspn(key, "="), key);
	for (const char *at = defuse(text); *at; at++)
		fprintf(out, "%s%c", strchr("\\\"", *at) ? "\\" : "", *at);
	fputs("\",", out);
	free(text);
	json_decref(valid);
}

static void print_metric(FILE *out, const char *metric,
			 const struct scopes *scopes,
			 const struct pctr_share *share, unsigned int counter,
			 uint64_t value)
{
	const char *target = share_target(share);

	fprintf(out, "%s{", metric);
	print_label(out, "scope", share_name(share));
	print_label(out, target, strchr(target, '=') + 1);
	fprintf(out, "counter=\"%s\",event=\"%s\",config=\"%s\"} %" PRIu64 "\n",
		counter_name(counter), event_of(scopes, counter)->name,
		event_of(scopes, counter)->config, value);
}

void print_scopes_for_prometheus(FILE *out, const struct scopes *scopes)
{
	if (!scopes->list.size)
		return;
	fputs("# HELP pctr_scope_events_total Events in a cgroup and its descendants, or in a process.\n"
	      "# TYPE pctr_scope_events_total counter\n",
	      out);
	for_each_share(share, scopes)
		for_each_counter(i, scopes->list.counters)
			if (is_exact(scopes, share, i))
				print_metric(out, "pctr_scope_events_total",
					     scopes, share, i,
					     value_of(scopes, share, i));
	fputs("# HELP pctr_scope_inexact 1 if the scope has lost events, and has no total.\n"
	      "# TYPE pctr_scope_inexact gauge\n",
	      out);
	for_each_share(share, scopes)
		for_each_counter(i, scopes->list.counters)
			print_metric(out, "pctr_scope_inexact", scopes, share,
				     i, !is_exact(scopes, share, i));
}
