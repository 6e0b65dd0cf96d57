/* synthesize capture|text EVENTS: writes a long run of six contexts on two slots to standard
 * output. */
#include <err.h>
#include <inttypes.h>

#include "capture/capture.h"
#include "drm_sched/drm_sched.h"

#define CONTEXTS 6
#define FIRST_PID 100
#define START_NS (100 * GS_SECOND)

static const char *const rings[] = { "fragment", "vertex-tiler" };

struct job {
	unsigned context, pid, slot;
	uint64_t seqno;
};

static void write_line(enum gs_sched_event event, const struct job *job, uint64_t time_ns)
{
	static const char *const names[] = { "queue", "run", "done" };

	printf("%16s-%-7u [000] ..... %5" PRIu64 ".%06" PRIu64 ": drm_sched_job_%s: ",
	       event ? "kworker/u8:1" : "app", event ? 30 : job->pid, time_ns / GS_SECOND,
	       time_ns % GS_SECOND / GS_US, names[event]);
	if (event == GS_SCHED_DONE)
		printf("fence=%u:%" PRIu64 " signaled\n", job->context, job->seqno);
	else
		printf("dev=ff9a0000.gpu, fence=%u:%" PRIu64
		       ", ring=%s, job count:0, hw job count:%d, client_id:%u\n",
		       job->context, job->seqno, rings[job->slot], event == GS_SCHED_RUN, job->pid);
}

static void write_input(struct gs_consumer *writer, enum gs_sched_event event,
			const struct job *job, uint64_t time_ns)
{
	struct gs_input input = { .kind = GS_INPUT_EVENT, .time_ns = time_ns };

	input.event = (struct gs_event){
		.type = &gs_drm_sched_family.events[event],
		.present = GS_NUMBER_BIT(GS_SCHED_CONTEXT) | GS_NUMBER_BIT(GS_SCHED_SEQNO),
		.has_task = event == GS_SCHED_QUEUE,
		.task = { job->pid, job->pid, 1000, "app" },
		.number = { job->context, job->seqno },
	};
	if (event != GS_SCHED_DONE) {
		input.event.present |= GS_TEXT_BIT(GS_SCHED_RING);
		GS_COPY_TEXT(input.event.text[GS_SCHED_RING], rings[job->slot]);
	}
	writer->take(writer, &input);
}

int main(int argc, char **argv)
{
	const struct gs_session session = { .clock = "monotonic",
					    .start_ns = START_NS,
					    .device_count = 1,
					    .devices = { { .driver = "panfrost" } } };
	uint64_t seqnos[CONTEXTS] = { 0 }, time_ns = START_NS, jobs;
	struct gs_consumer *writer = NULL;
	struct gs_error error;
	unsigned seed = 1;

	if (argc != 3)
		errx(2, "usage: synthesize capture|text EVENTS");
	jobs = strtoull(argv[2], NULL, 10) / 3;
	if (!strcmp(argv[1], "capture"))
		writer = gs_capture_writer(stdout, false);
	if (writer && writer->begin(writer, &session, &error))
		errx(1, "%s", error.text);
	for (uint64_t i = 0; i < jobs; i++) {
		const unsigned index = (unsigned)rand_r(&seed) % CONTEXTS;
		const struct job job = { 11 + 2 * index, FIRST_PID + index / 2, index % 2,
					 ++seqnos[index] };

		for (enum gs_sched_event event = GS_SCHED_QUEUE; event <= GS_SCHED_DONE; event++) {
			time_ns += 5 * GS_US + (uint64_t)rand_r(&seed) % (400 * GS_US);
			if (writer)
				write_input(writer, event, &job, time_ns);
			else
				write_line(event, &job, time_ns);
		}
		if (writer && i % 200 == 0)
			writer->take(writer, &(struct gs_input){ .kind = GS_INPUT_WATERMARK,
								 .time_ns = time_ns });
	}
	if (writer)
		writer->take(writer,
			     &(struct gs_input){ .kind = GS_INPUT_END, .time_ns = time_ns });
	return fflush(stdout) != 0;
}
