/* record: the live source into a capture. */
#include <fcntl.h>
#include <unistd.h>

#include "capture/capture.h"
#include "cli/cli.h"
#include "cli/destination.h"
#include "cli/messages.h"
#include "output/text.h"

/* Stands between the source and the writer, to show progress. */
struct recorder {
	struct gs_consumer consumer;
	struct gs_consumer *writer;
	struct gs_destination *destination;
	bool quiet;
};

static struct gs_text describe(const struct gs_capture_totals *totals)
{
	struct gs_text result = { "" };

	gs_append(result.text, sizeof(result.text), "%s, %s events, %s lost, %sB",
		  gs_format_duration(totals->duration_ns).text,
		  gs_format_number(totals->events).text, gs_format_number(totals->lost_events).text,
		  gs_format_count(totals->bytes).text);
	return result;
}

static int begin(struct gs_consumer *consumer, const struct gs_session *session,
		 struct gs_error *error)
{
	const struct recorder *self = GS_CONTAINER_OF(consumer, struct recorder, consumer);

	/* An older capture gives way only once there is a new one to read. */
	return self->writer->begin(self->writer, session, error) ?:
		       gs_destination_commit(self->destination, error);
}

static void take(struct gs_consumer *consumer, const struct gs_input *input)
{
	const struct recorder *self = GS_CONTAINER_OF(consumer, struct recorder, consumer);

	self->writer->take(self->writer, input);
	consumer->stopped = self->writer->stopped;
	if (input->kind == GS_INPUT_WATERMARK && !self->quiet && gs_progress_is_due())
		gs_show_progress("recording: %s", describe(gs_capture_totals(self->writer)).text);
}

/* Under adb, standard error is the capture's stream too. Then only a failure to start may use it.
 */
static int start_with_clean_stream(struct gs_live *live, struct gs_error *error)
{
	int original, nowhere, result;

	if (!gs_same_file(STDOUT_FILENO, STDERR_FILENO))
		return gs_live_start(live, error);
	original = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	dup2(nowhere, STDERR_FILENO);
	result = gs_live_start(live, error);
	if (result)
		dup2(original, STDERR_FILENO);
	close(original);
	close(nowhere);
	return result;
}

static int record(struct gs_live *live, struct gs_destination *destination, bool compress,
		  struct gs_error *error)
{
	struct recorder recorder = { .consumer = { .begin = begin, .take = take },
				     .writer = gs_capture_writer(destination->file, compress),
				     .destination = destination,
				     .quiet = destination->file == stdout };
	const struct gs_capture_totals *totals = gs_capture_totals(recorder.writer);
	int result;

	result = (recorder.quiet ? start_with_clean_stream : gs_live_start)(live, error) ?:
			 gs_live_run(live, &recorder.consumer, error);
	if (result >= 0 && totals->write_errno)
		result = gs_fail(error,
				 "cannot write %s: %s. What was written until then can be read; "
				 "make room, or try -z",
				 destination->name, strerror(totals->write_errno));
	if (result >= 0 && !recorder.quiet) {
		gs_say("wrote %s: %s", destination->name, describe(totals).text);
		if (totals->lost_events)
			gs_say("warning: events were lost: record again with a larger --buffer");
	}
	gs_capture_writer_free(recorder.writer);
	return result;
}

int gs_run_record(const struct gs_options *options, struct gs_error *error)
{
	struct gs_live_options live_options = options->live;
	struct gs_destination destination;
	struct gs_live *live;
	int result = -1;

	if (gs_destination_open(&destination, options->output_path, GS_BINARY, error))
		return -1;
	live_options.command_stdout_to_stderr = destination.file == stdout;
	live = gs_live_open(&live_options, error);
	if (live) {
		if (destination.file != stdout)
			gs_announce(live, options);
		result = record(live, &destination, options->compress, error);
		gs_live_close(live);
	}
	return gs_destination_close(&destination, result, error);
}
