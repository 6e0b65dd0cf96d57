/*
 * trace-and-record CAPTURE COUNTERS COMMAND...: `trace --samples --format jsonl` and `record` fed
 * by one live source, so that a replay can be compared with the very same run. COUNTERS may be
 * empty.
 */
#include <err.h>

#include "capture/capture.h"
#include "driver/pipeline.h"
#include "source/live.h"

static struct gs_consumer *consumers[2];

static int begin(struct gs_consumer *self, const struct gs_session *session, struct gs_error *error)
{
	(void)self;
	return consumers[0]->begin(consumers[0], session, error) ?:
		       consumers[1]->begin(consumers[1], session, error);
}

static void take(struct gs_consumer *self, const struct gs_input *input)
{
	(void)self;
	consumers[0]->take(consumers[0], input);
	consumers[1]->take(consumers[1], input);
}

int main(int argc, char **argv)
{
	const struct gs_view view = {
		.rows = GS_BY_JOB, .samples = true, .pid = GS_UNKNOWN_ID, .device = GS_UNKNOWN_ID
	};
	struct gs_live_options options = { .loader.ring_bytes = 1 << 20,
					   .interval_ns = GS_MS,
					   .duration_ns = GS_UNKNOWN,
					   .poller.unlock = true,
					   .command_stdout_to_stderr = true };
	struct gs_pipeline *pipeline = gs_pipeline_create(gs_jsonl_output(stdout, &view));
	FILE *capture = argc > 3 ? fopen(argv[1], "we") : NULL;
	struct gs_error error;
	struct gs_live *live;
	int status;

	if (!capture)
		errx(2, "usage: trace-and-record CAPTURE COUNTERS COMMAND...");
	options.counters = argv[2][0] ? argv[2] : NULL;
	options.command = argv + 3;
	consumers[0] = &pipeline->consumer;
	consumers[1] = gs_capture_writer(capture, false);
	live = gs_live_open(&options, &error);
	if (!live || gs_live_start(live, &error))
		errx(1, "%s", error.text);
	status = gs_live_run(live, &(struct gs_consumer){ .begin = begin, .take = take }, &error);
	if (status < 0)
		errx(1, "%s", error.text);
	gs_live_close(live);
	gs_pipeline_finish(pipeline);
	return fclose(capture) ? 1 : status;
}
