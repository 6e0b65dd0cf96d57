/* The command line. */
#ifndef GS_CLI_H
#define GS_CLI_H

#include "driver/pipeline.h"
#include "source/live.h"

enum { GS_EXIT_FAILURE = 1, GS_EXIT_USAGE = 2 };

enum gs_format { GS_FORMAT_TABLE, GS_FORMAT_JSONL, GS_FORMAT_CSV, GS_FORMAT_ADRENO_PIPE };

/* Bits, so that an option can say which commands take it. */
enum gs_verb {
	GS_STAT = 1,
	GS_TRACE = 2,
	GS_RECORD = 4,
	GS_REPORT = 8,
	GS_EXPORT = 16,
	GS_LIST = 32,
	GS_TOP = 64,
	GS_DOCTOR = 128,
	GS_PIN = 256,
	GS_UNPIN = 512
};

#define GS_LIVE_VERBS (GS_STAT | GS_TRACE | GS_RECORD | GS_TOP)
#define GS_FILE_VERBS (GS_REPORT | GS_EXPORT)

struct gs_options {
	enum gs_verb verb;
	bool help;
	struct gs_live_options live;
	struct gs_view view;
	enum gs_format format;
	const char *input_path, *output_path; /* "-" for the standard streams */
	struct gs_window_edge since, until;
	bool compress;
	uint64_t refresh_ns;
	uint32_t batch_count;	 /* GS_UNKNOWN_ID if -n is not given */
	const char *bundle_path; /* or NULL */
	bool show_pinned;
	char counters[16384]; /* every -e, joined */
};

/* arguments[0] is the command's name. */
int gs_parse_options(enum gs_verb verb, int count, char **arguments, struct gs_options *options,
		     struct gs_error *error);
void gs_print_options(FILE *file, enum gs_verb verb);

/* Fails if --device names none of that many. */
int gs_check_device(const struct gs_options *options, size_t device_count, struct gs_error *error);
/* Tells the user what --unlock did, and how to stop. */
void gs_announce(const struct gs_live *live, const struct gs_options *options);

/* Each gives the exit status, or -1 with the error set. */
int gs_run_live(const struct gs_options *options, struct gs_error *error);
int gs_run_record(const struct gs_options *options, struct gs_error *error);
int gs_run_file(const struct gs_options *options, struct gs_error *error);
int gs_run_list(const struct gs_options *options, struct gs_error *error);
int gs_run_top(const struct gs_options *options, struct gs_error *error);
int gs_run_doctor(const struct gs_options *options, struct gs_error *error);
int gs_run_pin(const struct gs_options *options, struct gs_error *error);
int gs_run_unpin(const struct gs_options *options, struct gs_error *error);

#endif
