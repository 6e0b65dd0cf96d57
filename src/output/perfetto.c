/* Lays a session out as a Perfetto trace: which tracks there are, and what goes on them. */
#include <inttypes.h>

#include "output/records.h"
#include "output/text.h"
#include "output/trace_packets.h"

#define NAME_WIDTH 64
/* A smaller change in the clocks' offset is the jitter of reading them, not a suspend. */
#define SUSPEND_NS GS_MS

/* Perfetto gives overlapping slices on one track wrong durations, so each gets a lane. */
typedef GS_VECTOR(struct lane) lane_list;

struct lane {
	uint64_t track;
	uint64_t free_ns;
};

struct device_tracks {
	uint64_t group, frequency;
	lane_list engines[GS_MAX_ENGINES + 1]; /* the last is for an unknown engine */
	uint64_t *counters;
	uint64_t sampled_until_ns;
};

/* A job's spans, held until its status and counters are known. */
struct held_job {
	struct gs_hash_node node;
	TAILQ_ENTRY(held_job) link;
	struct gs_owner owner;
	GS_VECTOR(struct gs_span) spans;
};

struct perfetto {
	struct gs_output output;
	struct gs_packets packets;
	uint64_t boot_offset_ns;
	struct device_tracks devices[GS_MAX_DEVICES];
	GS_VECTOR(uint64_t) processes; /* by id */
	GS_VECTOR(lane_list) contexts; /* by id */
	struct gs_hash held_by_id;
	TAILQ_HEAD(, held_job) held;
};

static struct perfetto *self_of(struct gs_output *output)
{
	return GS_CONTAINER_OF(output, struct perfetto, output);
}

static uint64_t group_track(struct perfetto *self, const struct gs_device *device)
{
	uint64_t *group = &self->devices[device->id].group;
	char name[96];

	if (!*group) {
		snprintf(name, sizeof(name), "GPU %u: %s", device->id,
			 device->model[0] ? device->model : device->driver);
		*group = gs_packets_track(&self->packets, &(struct gs_track){ .name = name });
	}
	return *group;
}

static uint64_t process_track(struct perfetto *self, const struct gs_context *context)
{
	const struct gs_process *process = context->owner.process;

	if (!process)
		return group_track(self, context->device);
	while (self->processes.count <= process->id)
		GS_PUSH(&self->processes, 0);
	if (!self->processes.items[process->id]) {
		const struct gs_text name =
			gs_format_name(gs_owner_label(&context->owner), NAME_WIDTH);
		const struct gs_track track = { .name = name.text,
						.pid = gs_owner_pid(&context->owner) };

		self->processes.items[process->id] = gs_packets_track(&self->packets, &track);
	}
	return self->processes.items[process->id];
}

static void write_on_lane(struct perfetto *self, lane_list *lanes, const struct gs_track *track,
			  struct gs_slice slice)
{
	size_t lane = 0;

	while (lane < lanes->count && lanes->items[lane].free_ns > slice.start_ns)
		lane++;
	if (lane == lanes->count)
		GS_PUSH(lanes, ((struct lane){ gs_packets_track(&self->packets, track), 0 }));
	lanes->items[lane].free_ns = slice.end_ns;
	slice.track = lanes->items[lane].track;
	gs_packets_slice(&self->packets, &slice);
}

static void annotate_job(struct perfetto *self, const struct gs_job *job)
{
	gs_packets_annotate_number(&self->packets, "job", job->id);
	gs_packets_annotate_number(&self->packets, "seqno", job->seqno);
	gs_packets_annotate_text(&self->packets, "status", gs_status_name(job->status));
}

static void write_wait(struct perfetto *self, const struct gs_job *job, bool ran)
{
	const struct gs_context *context = job->context;
	/* Where the start is not known, the slice must not pass for waiting time. */
	const bool waited = job->start_ns != GS_UNKNOWN || job->status == GS_CANCELLED;
	char name[64];

	while (self->contexts.count <= context->id)
		GS_PUSH(&self->contexts, (lane_list){ 0 });
	snprintf(name, sizeof(name), "GPU context %" PRIu64, context->id);
	annotate_job(self, job);
	if (job->ready_ns != GS_UNKNOWN)
		gs_packets_annotate_number(&self->packets, "dependency_wait_ns",
					   job->ready_ns - job->submit_ns);
	write_on_lane(self, &self->contexts.items[context->id],
		      &(struct gs_track){ .parent = process_track(self, context), .name = name },
		      (struct gs_slice){ .category = waited ? "gpu.wait" : "gpu.untimed",
					 .name = waited ? "waiting" : "submitted, start unknown",
					 .start_ns = job->submit_ns,
					 .end_ns = gs_max(job->submit_ns,
							  gs_min(job->start_ns, job->closed_ns)),
					 .flow = ran ? job->id : 0 });
}

static void write_run(struct perfetto *self, const struct gs_span *span,
		      const struct gs_owner *owner, uint64_t flow)
{
	const bool has_engine = span->engine != GS_NO_ENGINE;
	const struct gs_text name = gs_format_name(gs_owner_label(owner), NAME_WIDTH);

	gs_packets_annotate_number(&self->packets, "pid",
				   owner->process ? gs_owner_pid(owner) : GS_UNKNOWN);
	gs_packets_annotate_number(&self->packets, "context",
				   span->context ? span->context->id : GS_UNKNOWN);
	gs_packets_annotate_text(&self->packets, "timing", gs_timing_name(span->timing));
	write_on_lane(self,
		      &self->devices[span->device->id]
			       .engines[has_engine ? span->engine : GS_MAX_ENGINES],
		      &(struct gs_track){ .parent = group_track(self, span->device),
					  .name = has_engine ?
							  span->device->engines[span->engine].name :
							  "unknown engine" },
		      (struct gs_slice){ .category = "gpu.run",
					 .name = name.text,
					 .start_ns = span->start_ns,
					 .end_ns = span->end_ns,
					 .flow = flow,
					 .ends_flow = true });
}

/* The job is NULL if it ended outside the window. */
static void write_held(struct perfetto *self, struct held_job *held, const struct gs_job *job)
{
	GS_FOR_EACH(span, &held->spans) {
		const bool first = job && span == held->spans.items;

		if (job)
			annotate_job(self, job);
		for (size_t i = 0; first && i < job->device->counters.count; i++)
			gs_packets_annotate_number(&self->packets,
						   job->device->counters.items[i].name,
						   gs_job_estimate(job, i).value);
		write_run(self, span, &held->owner,
			  first && job->submit_ns != GS_UNKNOWN ? job->id : 0);
	}
	gs_hash_remove(&self->held_by_id, &held->node);
	TAILQ_REMOVE(&self->held, held, link);
	free(held->spans.items);
	free(held);
}

static void take_span(struct gs_output *output, const struct gs_span *span)
{
	const struct gs_owner *owner = gs_span_owner(span);
	const struct gs_interval window = output->report->model->window;
	struct perfetto *self = self_of(output);
	struct held_job *held;

	if (span->end_ns < window.start_ns || span->start_ns >= window.end_ns ||
	    !gs_view_shows(&output->view, span->device, owner))
		return;
	if (!span->job) {
		write_run(self, span, owner, 0);
		return;
	}
	held = GS_HASH_FIND(&self->held_by_id, span->job->id, struct held_job, node);
	if (!held) {
		held = GS_NEW(struct held_job);
		held->owner = *owner;
		gs_hash_put(&self->held_by_id, &held->node, span->job->id);
		TAILQ_INSERT_TAIL(&self->held, held, link);
	}
	GS_PUSH(&held->spans, *span);
}

static void take_job(struct gs_output *output, const struct gs_job *job)
{
	struct perfetto *self = self_of(output);
	struct held_job *held = GS_HASH_FIND(&self->held_by_id, job->id, struct held_job, node);

	if (job->context && job->submit_ns != GS_UNKNOWN &&
	    gs_view_shows(&output->view, job->device, gs_job_owner(job)))
		write_wait(self, job, held);
	if (held)
		write_held(self, held, job);
}

static uint64_t counter_track(struct perfetto *self, const struct gs_device *device,
			      const char *name, const char *unit)
{
	return gs_packets_track(&self->packets,
				&(struct gs_track){ .parent = group_track(self, device),
						    .name = name,
						    .unit = unit });
}

/* As rates: the counts themselves would jump with every late read. */
static void take_sample(struct gs_output *output, const struct gs_delta *delta)
{
	struct perfetto *self = self_of(output);
	const gs_counter_list *counters = &delta->device->counters;
	struct device_tracks *tracks = &self->devices[delta->device->id];
	const double seconds = (double)(delta->end_ns - delta->start_ns) / GS_SECOND;

	if (delta->end_ns <= delta->start_ns || !gs_view_shows_device(&output->view, delta->device))
		return;
	tracks->counters = tracks->counters ?: GS_NEW_ARRAY(uint64_t, counters->count);
	for (size_t i = 0; i < counters->count; i++) {
		if (!tracks->counters[i]) {
			char unit[sizeof(counters->items[i].unit) + 2];

			snprintf(unit, sizeof(unit), "%s/s", counters->items[i].unit);
			tracks->counters[i] =
				counter_track(self, delta->device, counters->items[i].name, unit);
		} else if (tracks->sampled_until_ns < delta->start_ns) {
			gs_packets_counter(&self->packets, tracks->counters[i],
					   tracks->sampled_until_ns, 0);
		}
		gs_packets_counter(&self->packets, tracks->counters[i], delta->start_ns,
				   (double)gs_delta_total(delta, i) / seconds);
	}
	tracks->sampled_until_ns = delta->end_ns;
}

static void take_gauge(struct gs_output *output, const struct gs_gauge *gauge)
{
	const struct gs_interval window = output->report->model->window;
	struct perfetto *self = self_of(output);
	uint64_t *track = &self->devices[gauge->device->id].frequency;

	if (gauge->kind != GS_GAUGE_FREQUENCY_HZ || gauge->time_ns >= window.end_ns ||
	    !gs_view_shows_device(&output->view, gauge->device))
		return;
	*track = *track ?: counter_track(self, gauge->device, "GPU frequency", "Hz");
	gs_packets_counter(&self->packets, *track, gs_max(gauge->time_ns, window.start_ns),
			   (double)gauge->value);
}

static void take_clocks(struct gs_output *output, uint64_t time_ns,
			const struct gs_clock_pair *clocks)
{
	struct perfetto *self = self_of(output);
	const uint64_t offset_ns = gs_less(clocks->boottime_ns, time_ns);

	if (!self->packets.on_monotonic_clock || offset_ns > self->boot_offset_ns + SUSPEND_NS)
		self->boot_offset_ns = offset_ns;
	gs_packets_clocks(
		&self->packets, time_ns,
		&(struct gs_clock_pair){ time_ns + self->boot_offset_ns, clocks->realtime_ns });
}

static void write_all_held(struct perfetto *self)
{
	for (struct held_job *held = TAILQ_FIRST(&self->held), *next; held; held = next) {
		next = TAILQ_NEXT(held, link);
		write_held(self, held, NULL);
	}
}

static void finish(struct gs_output *output)
{
	struct perfetto *self = self_of(output);
	const struct gs_model *model = output->report->model;

	write_all_held(self);
	for (unsigned id = 0; id < model->device_count; id++) {
		const struct device_tracks *tracks = &self->devices[id];

		for (size_t i = 0; tracks->counters && i < model->devices[id].counters.count; i++)
			gs_packets_counter(&self->packets, tracks->counters[i],
					   tracks->sampled_until_ns, 0);
	}
}

static void destroy(struct gs_output *output)
{
	struct perfetto *self = self_of(output);

	write_all_held(self);
	for (size_t id = 0; id < GS_MAX_DEVICES; id++) {
		for (size_t i = 0; i < GS_COUNT_OF(self->devices[id].engines); i++)
			free(self->devices[id].engines[i].items);
		free(self->devices[id].counters);
	}
	GS_FOR_EACH(lanes, &self->contexts)
		free(lanes->items);
	free(self->contexts.items);
	free(self->processes.items);
	gs_hash_free(&self->held_by_id);
	gs_packets_free(&self->packets);
	free(self);
}

struct gs_output *gs_perfetto_output(FILE *file, const struct gs_view *view)
{
	struct perfetto *self = GS_NEW(struct perfetto);

	self->output = (struct gs_output){ .job = take_job,
					   .span = take_span,
					   .sample = take_sample,
					   .gauge = take_gauge,
					   .clocks = take_clocks,
					   .finish = finish,
					   .destroy = destroy,
					   .file = file,
					   .view = *view };
	self->packets.file = file;
	TAILQ_INIT(&self->held);
	return &self->output;
}
