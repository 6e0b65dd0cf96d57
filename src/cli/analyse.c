/* stat, trace, report and export: a source, the pipeline and an output. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/destination.h"
#include "cli/messages.h"
#include "output/text.h"
#include "source/replay.h"

static struct gs_pipeline *create_pipeline(const struct gs_options *options, FILE *file)
{
	static struct gs_output *(*const outputs[])(FILE *, const struct gs_view *) = {
		[GS_FORMAT_TABLE] = gs_table_output,
		[GS_FORMAT_JSONL] = gs_jsonl_output,
		[GS_FORMAT_CSV] = gs_csv_output,
		[GS_FORMAT_ADRENO_PIPE] = gs_adreno_pipe_output,
	};

	return gs_pipeline_create((options->verb == GS_EXPORT ?
					   gs_perfetto_output :
					   outputs[options->format])(file, &options->view));
}

static int check_format(const struct gs_options *options, const struct gs_session *session,
			struct gs_error *error)
{
	bool has_adreno = false;

	for (size_t i = 0; i < session->device_count; i++)
		has_adreno |= !strcmp(session->devices[i].driver, "kgsl");
	if (options->format == GS_FORMAT_ADRENO_PIPE && !(has_adreno && session->counters))
		return gs_fail_usage(
			error,
			"--format adreno-pipe needs an Adreno's counters: trace one with -e");
	if (options->verb == GS_EXPORT && !session->clock[0])
		return gs_fail(error, "it has no times to lay out: use `gpusnoop report`");
	return 0;
}

static void print_warnings(const struct gs_pipeline *pipeline)
{
	GS_FOR_EACH(warning, &pipeline->model.warnings)
		gs_say("warning: %s", *warning);
	if (pipeline->report.lost_events)
		gs_say("warning: lost events: %s",
		       gs_format_number(pipeline->report.lost_events).text);
}

/* Ends the output, unless `result` says that the source failed. */
static int conclude(struct gs_pipeline *pipeline, struct gs_destination *destination, int result,
		    struct gs_error *error)
{
	gs_clear_progress();
	if (result >= 0)
		gs_pipeline_finish(pipeline);
	destination->write_errno = pipeline->write_errno;
	if ((fflush(destination->file) || ferror(destination->file)) && !destination->write_errno)
		destination->write_errno = errno;
	print_warnings(pipeline);
	gs_pipeline_destroy(pipeline);
	return gs_destination_close(destination, result, error);
}

int gs_run_live(const struct gs_options *options, struct gs_error *error)
{
	struct gs_live_options live_options = options->live;
	struct gs_destination destination;
	struct gs_pipeline *pipeline;
	struct gs_live *live;
	int result;

	if (gs_destination_open(&destination, options->output_path, GS_PLAIN_TEXT, error))
		return -1;
	live_options.command_stdout_to_stderr =
		destination.file == stdout && options->format != GS_FORMAT_TABLE;
	live = gs_live_open(&live_options, error);
	if (!live)
		return gs_destination_close(&destination, -1, error);
	gs_announce(live, options);
	pipeline = create_pipeline(options, destination.file);
	pipeline->flush_at_watermarks = true;
	result = gs_check_device(options, gs_live_session(live)->device_count, error) ?:
			 check_format(options, gs_live_session(live), error)	      ?:
			 gs_live_start(live, error)				      ?:
			 gs_destination_commit(&destination, error)		      ?:
			 gs_live_run(live, &pipeline->consumer, error);
	gs_live_close(live);
	return conclude(pipeline, &destination, result, error);
}

static void show_progress(const struct gs_file *file)
{
	struct stat input;

	if (!gs_progress_is_due())
		return;
	if (!fstat(file->descriptor, &input) && S_ISREG(input.st_mode))
		gs_show_progress("reading: %s",
				 gs_format_percent(file->bytes_read, (uint64_t)input.st_size).text);
	else
		gs_show_progress("reading: %sB", gs_format_count(file->bytes_read).text);
}

static void carry_on(int signal_number)
{
	(void)signal_number;
}

static int open_input(const struct gs_options *options, struct gs_error *error)
{
	const int input = strcmp(options->input_path, "-") ?
				  open(options->input_path, O_RDONLY | O_CLOEXEC) :
				  dup(STDIN_FILENO);
	struct stat read_from, written_to;

	if (input < 0 || fstat(input, &read_from))
		return gs_fail(error, "cannot read %s: %s", options->input_path, strerror(errno));
	if (S_ISREG(read_from.st_mode) && !stat(options->output_path, &written_to) &&
	    read_from.st_dev == written_to.st_dev && read_from.st_ino == written_to.st_ino) {
		close(input);
		return gs_fail_usage(error, "-o names the file that is being read: choose another");
	}
	/* Ctrl-C stops whatever feeds the pipe; what it wrote is still worth a report. */
	if (S_ISFIFO(read_from.st_mode))
		sigaction(SIGINT,
			  &(struct sigaction){ .sa_handler = carry_on,
					       .sa_flags = (int)SA_RESETHAND },
			  NULL);
	return input;
}

static int check_file(const struct gs_options *options, const struct gs_pipeline *pipeline,
		      struct gs_error *error)
{
	if (!pipeline->model.device_count)
		return gs_fail(
			error,
			"it has no jobs of a GPU that gpusnoop supports; see the README for those");
	if (options->view.samples && !pipeline->session.counters)
		return gs_fail_usage(error,
				     "this file holds no counter samples: record again with -e");
	if (options->view.samples && pipeline->model.devices[0].counts_by_job)
		return gs_fail_usage(error, "this file holds each job's own counts, not samples: "
					    "record again with --sampled");
	return check_format(options, &pipeline->session, error) ?:
		       gs_check_device(options, pipeline->model.device_count, error);
}

int gs_run_file(const struct gs_options *options, struct gs_error *error)
{
	const bool streams_rows = options->view.rows == GS_BY_JOB || options->view.samples;
	const int input = open_input(options, error);
	struct gs_destination destination;
	struct gs_pipeline *pipeline;
	struct gs_file file;
	int result;

	if (input < 0 ||
	    gs_destination_open(&destination, options->output_path,
				options->verb == GS_EXPORT ? GS_BINARY : GS_PLAIN_TEXT, error))
		return -1;
	pipeline = create_pipeline(options, destination.file);
	pipeline->since = options->since;
	pipeline->until = options->until;
	pipeline->counters = options->live.counters;
	gs_file_init(&file, input);
	if (!streams_rows || !isatty(fileno(destination.file)))
		file.progress = show_progress;
	result = gs_replay(&file, &pipeline->consumer, error) ?:
								check_file(options, pipeline, error);
	if (result)
		gs_set_error(error, error->is_usage, "%s: %s", options->input_path, error->text);
	gs_file_free(&file);
	close(input);
	return conclude(pipeline, &destination, result, error);
}
