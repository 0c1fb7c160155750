// SPDX-License-Identifier: MIT
#include "explain-metrics.h"

static void print_field(const struct pctr_field *field, void *unused)
{
	char bits[16];

	if (!field->name) {
		printf("  %-9s 0x%-16" PRIx64 " %s\n", field->reg, field->value,
		       field->meaning);
		return;
	}
	if (field->low_bit == field->high_bit)
		snprintf(bits, sizeof(bits), "%u", field->low_bit);
	else
		snprintf(bits, sizeof(bits), "%u-%u", field->low_bit,
			 field->high_bit);
	printf("    %-5s %-10s 0x%-7" PRIx64 " %s\n", bits, field->name,
	       field->value, field->meaning);
}

static void add_field(const struct pctr_field *field, void *registers)
{
	json_t *last =
		json_array_get(registers, json_array_size(registers) - 1);

	if (field->name)
		json_array_append_new(json_object_get(last, "fields"),
				      json_pack("{ss si si so ss}", "name",
						field->name, "low_bit",
						field->low_bit, "high_bit",
						field->high_bit, "value",
						json_count(field->value),
						"meaning", field->meaning));
	else
		json_array_append_new(
			registers,
			json_pack("{ss so s[]}", "register", field->reg,
				  "value",
				  json_sprintf("0x%" PRIx64, field->value),
				  "fields"));
}

static void explain_perf(const struct pctr_source *source, json_t *object)
{
	json_t *all = json_array();

	for (unsigned int i = 0; i < source->perf_count; i++) {
		const struct pctr_perf_event *event = &source->perf[i];
		json_t *one = json_pack("{sI ss?}", "type",
					(json_int_t)event->type, "cpus",
					event->cpus);

		if (!object)
			printf("  %-9s type=%u", "perf", event->type);
		for (int word = 0; word < 4; word++) {
			char key[16], value[24];

			snprintf(key, sizeof(key), "config%.0d", word);
			snprintf(value, sizeof(value), "0x%" PRIx64,
				 event->config[word]);
			json_object_set_new(one, key, json_string(value));
			if (!object && (!word || event->config[word]))
				printf(",%s=%s", key, value);
		}
		if (!object)
			printf("%s%s\n", event->cpus ? " on CPUs " : "",
			       event->cpus ?: "");
		json_array_append_new(all, one);
	}
	if (object)
		json_object_update_new(
			object, json_pack("{sO sf ss}", "perf", all, "scale",
					  source->scale, "unit", source->unit));
	else if (*source->unit)
		printf("  %-9s %.10g %s\n", "scale", source->scale,
		       source->unit);
	json_decref(all);
}

static void explain_event(const char *pmu, struct pctr_events *events,
			  unsigned int index, json_t *all)
{
	const struct pctr_source *source = pctr_events_source(events, index);
	const struct pctr_event *event = pctr_events_get(events, index);
	const char *spec = pctr_events_name(events, index);
	bool hardware = source->kind == PCTR_KIND_HARDWARE;
	char config[256] = "", name[256] = "";
	json_t *registers, *object;

	/* An event may have no name, or be one that sysfs does not take. */
	if (hardware) {
		pctr_config_of(event, config, sizeof(config));
		pctr_name_of(pmu, event, name, sizeof(name));
	}
	if (all) {
		registers = json_array();
		if (hardware)
			must(pctr_explain(pmu, event, add_field, registers));
		object = json_pack("{ss ss? ss? so}", "event", spec, "name",
				   *name ? name : NULL, "config",
				   *config ? config : NULL, "registers",
				   registers);
		if (source->kind == PCTR_KIND_PERF)
			explain_perf(source, object);
		json_array_append_new(all, object);
		return;
	}

	printf("%s, on %s\n", spec, pmu ? pmu : pctr_host_pmu());
	if (*name && strcasecmp(name, spec) != 0)
		printf("  %-9s %s\n", "name", name);
	if (*config)
		printf("  %-9s %s\n", "config", config);
	if (hardware)
		must(pctr_explain(pmu, event, print_field, NULL));
	else if (source->kind == PCTR_KIND_PERF)
		explain_perf(source, NULL);
	else
		puts("  a software event or a clock, which takes no counter");
}

static int explain(int argc, char **argv)
{
	static const struct option names[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "metrics", required_argument, NULL, 'M' },
		{ "pmu", required_argument, NULL, 'p' },
		{ NULL }
	};
	struct pctr_events *events = NULL;
	const char *pmu = NULL, *metrics = NULL;
	json_t *all = NULL;
	int option;

	while ((option = next_option(argc, argv, "M:", names)) != -1) {
		if (option == 'p')
			pmu = optarg;
		else if (option == 'M')
			metrics = optarg;
		else
			all = json_array();
	}
	if (optind == argc && !metrics)
		die_usage("explain needs an event, such as \"instructions:u\"");
	if (metrics)
		must_parse(explain_metrics(metrics, pmu, all));
	for (; optind < argc; optind++)
		/* Where it is neither, the reason is that of the event. */
		if (pctr_events_parse(&events, argv[optind], pmu) &&
		    (strchr(argv[optind], '=') ||
		     explain_metrics(argv[optind], pmu, all)))
			must_parse(
				pctr_events_parse(&events, argv[optind], pmu));

	for (unsigned int i = 0; i < pctr_events_count(events); i++)
		explain_event(pmu, events, i, all);
	if (all)
		print_json(stdout, all);
	pctr_events_free(events);
	return 0;
}

const struct command explain_command = {
	"explain", explain,
	" [--pmu NAME] [--json] [-M METRICS] [EVENTS]\n"
	"Prints each event's sysfs config, its registers and what their bits mean.\n"
	"For a metric or a group, prints each formula and its events. It needs no module.\n"
};
