#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/values.h"

#define DEFAULT_RING_BYTES (4U << 20)
#define SHORTEST_INTERVAL_NS (100 * GS_US)
/* A 32-bit cycle counter is full after about four seconds. */
#define LONGEST_INTERVAL_NS (2 * GS_SECOND)
#define TABLE_VERBS (GS_STAT | GS_TRACE | GS_REPORT)

/* Options with no letter. */
enum {
	BY = UCHAR_MAX + 1,
	FORMAT,
	NAME,
	DEVICE,
	SAMPLES,
	PER_CORE,
	CORE_AVERAGE,
	BOUNDS,
	UNLOCK,
	SAMPLED,
	SOURCE,
	BUFFER,
	SINCE,
	UNTIL,
	WHY,
	REFRESH,
	BUNDLE,
	SHOW
};

static const struct option_entry {
	int key;
	unsigned verbs;
	const char *name, *value, *help;
} entries[] = {
	{ 'd', GS_LIVE_VERBS, "duration", "TIME", "stop after that long; CMD gets SIGTERM" },
	{ 'e', GS_LIVE_VERBS | GS_FILE_VERBS, "counters", "A,B",
	  "hardware counters by name, or default, or all" },
	{ 'i', GS_LIVE_VERBS, "interval", "TIME", "how often to read the counters (1ms)" },
	{ UNLOCK, GS_LIVE_VERBS, "unlock", NULL, "flip the driver's counter switch for this run" },
	{ SAMPLED, GS_LIVE_VERBS, "sampled", NULL,
	  "sample the counters even where the driver can measure each job" },
	{ SINCE, GS_FILE_VERBS, "since", "TIME",
	  "leave out what came earlier: 2s from the start, or @123.4" },
	{ UNTIL, GS_FILE_VERBS, "until", "TIME", "leave out what came later" },
	{ BY, GS_STAT | GS_REPORT | GS_TOP, "by", "context|process|job",
	  "what a row is (context)" },
	{ WHY, GS_STAT | GS_REPORT, "why", NULL, "explain each context's waiting" },
	{ REFRESH, GS_TOP, "refresh", "TIME", "how often to update (1s)" },
	{ 'n', GS_TOP, "count", "COUNT", "print that many batches, with no screen control" },
	{ BUNDLE, GS_DOCTOR, "bundle", "FILE", "also save what a bug report needs" },
	{ SHOW, GS_PIN, "show", NULL, "print the pinned maps" },
	{ 'p', TABLE_VERBS | GS_TOP | GS_EXPORT, "pid", "PID", "show only this process" },
	{ NAME, TABLE_VERBS | GS_TOP | GS_EXPORT, "name", "NAME",
	  "show only this program, process or thread name" },
	{ DEVICE, TABLE_VERBS | GS_TOP | GS_EXPORT | GS_LIST, "device", "N", "show only this GPU" },
	{ SAMPLES, TABLE_VERBS, "samples", NULL, "also give the GPU-wide counter samples" },
	{ PER_CORE, TABLE_VERBS, "per-core", NULL,
	  "give samples, with each core's and L2 slice's own value" },
	{ CORE_AVERAGE, TABLE_VERBS, "core-average", NULL,
	  "in tables, average the shader cores' counters" },
	{ BOUNDS, TABLE_VERBS, "bounds", NULL, "in tables, show the counters' hard bounds" },
	{ FORMAT, TABLE_VERBS | GS_LIST | GS_TOP | GS_DOCTOR | GS_PIN, "format",
	  "table|jsonl|csv|adreno-pipe", "(table)" },
	{ 'o', ~0U, "output", "FILE", "write to FILE; - is standard output" },
	{ 'z', GS_RECORD, "compress", NULL, "compress the capture with zlib" },
	{ SOURCE, GS_LIVE_VERBS | GS_PIN, "source", "bpf|bpf-tracefs",
	  "how to attach (the best that works)" },
	{ BUFFER, GS_LIVE_VERBS, "buffer", "SIZE", "size of the BPF ring (4M)" },
	{ 'v', GS_LIVE_VERBS | GS_PIN | GS_DOCTOR, "verbose", NULL, "show libbpf's messages" },
	{ 'h', ~0U, "help", NULL, "show this" },
};

void gs_print_options(FILE *file, enum gs_verb verb)
{
	for (const struct option_entry *entry = entries; entry < entries + GS_COUNT_OF(entries);
	     entry++) {
		char usage[64] = "    ";

		if (!(entry->verbs & verb))
			continue;
		if (entry->key <= UCHAR_MAX)
			snprintf(usage, sizeof(usage), "-%c, ", entry->key);
		gs_append(usage, sizeof(usage), "--%s %s", entry->name, entry->value ?: "");
		fprintf(file, "  %-29s %s\n", usage, entry->help);
	}
}

static int parse_edge(struct gs_argument argument, struct gs_window_edge *edge)
{
	*edge = (struct gs_window_edge){ .set = true, .absolute = argument.text[0] == '@' };
	argument.text += edge->absolute;
	return gs_parse_duration(argument, &edge->ns);
}

static int parse_interval(struct gs_argument argument, uint64_t *ns)
{
	if (gs_parse_duration(argument, ns))
		return -1;
	if (*ns < SHORTEST_INTERVAL_NS || *ns > LONGEST_INTERVAL_NS)
		return gs_fail_usage(argument.error,
				     "--interval must be from 100us to 2s, not '%s'",
				     argument.text);
	return 0;
}

static int apply_choice(struct gs_options *options, const struct option_entry *entry,
			struct gs_argument argument)
{
	const int choice = gs_parse_choice(argument, entry->value);

	if (choice < 0)
		return -1;
	if (entry->key == BY)
		options->view.rows = choice;
	else if (entry->key == FORMAT)
		options->format = choice;
	else
		options->live.loader.source = GS_SOURCE_BPF + choice;
	return 0;
}

static void apply_flag(struct gs_options *options, int key)
{
	options->help |= key == 'h';
	options->compress |= key == 'z';
	options->live.poller.unlock |= key == UNLOCK;
	options->live.poller.sampled |= key == SAMPLED || key == SAMPLES || key == PER_CORE;
	options->live.loader.verbose |= key == 'v';
	options->view.samples |= key == SAMPLES || key == PER_CORE;
	options->view.per_core |= key == PER_CORE;
	options->view.core_average |= key == CORE_AVERAGE;
	options->view.bounds |= key == BOUNDS;
	options->view.why |= key == WHY;
	options->show_pinned |= key == SHOW;
}

static int apply_value(struct gs_options *options, const struct option_entry *entry,
		       struct gs_argument argument)
{
	switch (entry->key) {
	case 'd':
		return gs_parse_duration(argument, &options->live.duration_ns);
	case 'i':
		return parse_interval(argument, &options->live.interval_ns);
	case 'p':
		return gs_parse_id(argument, &options->view.pid);
	case DEVICE:
		return gs_parse_id(argument, &options->view.device);
	case BUFFER:
		return gs_parse_buffer_size(argument, &options->live.loader.ring_bytes);
	case SINCE:
		return parse_edge(argument, &options->since);
	case UNTIL:
		return parse_edge(argument, &options->until);
	case 'e':
		gs_append(options->counters, sizeof(options->counters), "%s%s",
			  options->live.counters ? "," : "", argument.text);
		options->live.counters = options->counters;
		if (strlen(options->counters) + 1 == sizeof(options->counters))
			return gs_fail_usage(argument.error,
					     "the list of counters is too long: use -e all");
		return 0;
	case REFRESH:
		return gs_parse_duration(argument, &options->refresh_ns);
	case 'n':
		return gs_parse_id(argument, &options->batch_count);
	case BUNDLE:
		options->bundle_path = argument.text;
		return 0;
	case 'o':
		options->output_path = argument.text;
		return 0;
	case NAME:
		options->view.name = argument.text;
		return 0;
	default:
		return apply_choice(options, entry, argument);
	}
}

static int apply(struct gs_options *options, int key, char **arguments, struct gs_error *error)
{
	const struct option_entry *entry = entries;

	if (key == ':')
		return gs_fail_usage(error, "%s needs a value", arguments[optind - 1]);
	if (key == '?' && optopt > 0 && optopt <= UCHAR_MAX)
		return gs_fail_usage(error, "there is no option -%c", optopt);
	if (key == '?')
		return gs_fail_usage(error, "there is no option %s", arguments[optind - 1]);
	while (entry->key != key)
		entry++;
	if (!(entry->verbs & options->verb))
		return gs_fail_usage(error, "%s does not take --%s", arguments[0], entry->name);
	if (entry->value)
		return apply_value(options, entry,
				   (struct gs_argument){ entry->name, optarg, error });
	apply_flag(options, key);
	return 0;
}

static int take_operands(struct gs_options *options, const char *verb_name, char **operands,
			 struct gs_error *error)
{
	if (options->verb & GS_LIVE_VERBS) {
		options->live.command = *operands ? operands : NULL;
	} else {
		if (options->verb & GS_FILE_VERBS && !*operands)
			return gs_fail_usage(error,
					     "%s needs a file to read: a capture or ftrace text, "
					     "or - for standard input",
					     verb_name);
		if (options->verb & GS_FILE_VERBS)
			options->input_path = *operands++;
		if (*operands)
			return gs_fail_usage(error, "%s has no use for '%s'", verb_name, *operands);
	}
	if (options->verb & (GS_RECORD | GS_EXPORT) && !options->output_path)
		return gs_fail_usage(error, "%s needs -o FILE, or -o - for standard output",
				     verb_name);
	if (options->verb & GS_LIVE_VERBS && options->view.samples && !options->live.counters)
		return gs_fail_usage(error,
				     "there are no samples without counters: add -e default");
	if (options->verb == GS_LIST && options->format == GS_FORMAT_ADRENO_PIPE)
		return gs_fail_usage(error, "list writes table, jsonl or csv");
	options->output_path = options->output_path ?: "-";
	return 0;
}

int gs_parse_options(enum gs_verb verb, int count, char **arguments, struct gs_options *options,
		     struct gs_error *error)
{
	struct option long_options[GS_COUNT_OF(entries) + 1] = { 0 };
	char letters[2 * GS_COUNT_OF(entries) + 3];
	int key;

	*options = (struct gs_options){
		.verb = verb,
		.refresh_ns = GS_SECOND,
		.batch_count = GS_UNKNOWN_ID,
		.live = { .loader.ring_bytes = DEFAULT_RING_BYTES,
			  .interval_ns = GS_MS,
			  .duration_ns = GS_UNKNOWN },
		.view = { .rows = verb == GS_TRACE ? GS_BY_JOB : GS_BY_CONTEXT,
			  .pid = GS_UNKNOWN_ID,
			  .device = GS_UNKNOWN_ID },
	};
	/* "+" leaves the traced command's own options alone. */
	GS_COPY_TEXT(letters, verb & GS_LIVE_VERBS ? "+:" : ":");
	for (size_t i = 0; i < GS_COUNT_OF(entries); i++) {
		long_options[i] =
			(struct option){ entries[i].name,
					 entries[i].value ? required_argument : no_argument, NULL,
					 entries[i].key };
		if (entries[i].key <= UCHAR_MAX)
			gs_append(letters, sizeof(letters), "%c%s", entries[i].key,
				  entries[i].value ? ":" : "");
	}
	while ((key = getopt_long(count, arguments, letters, long_options, NULL)) != -1)
		if (apply(options, key, arguments, error))
			return -1;
	return options->help ? 0 : take_operands(options, arguments[0], arguments + optind, error);
}
