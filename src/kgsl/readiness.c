/*
 * A sync object holds up all that its context queues after it. The driver announces each of its
 * points just before it queues the object, and again when the point is met.
 */
#include "kgsl/state.h"
#include "name_hash.h"

#define MOST_POINTS 512

static uint64_t key_of(const struct gs_event *event)
{
	const uint64_t fence = gs_event_number(event, GS_KGSL_FENCE);

	if (fence != GS_UNKNOWN)
		return fence;
	return (gs_event_number(event, GS_KGSL_ON_CONTEXT) + 1) << 32 |
	       (uint32_t)gs_event_number(event, GS_KGSL_TIMESTAMP);
}

/* A timestamp can be announced as met before its batch is reported retired, or after. */
static struct gs_job_name job_of(const struct gs_kgsl_decoder *self, const struct gs_event *event)
{
	const struct gs_kgsl_context *other =
		gs_kgsl_find_context(self, gs_event_number(event, GS_KGSL_ON_CONTEXT));
	const uint64_t timestamp = gs_event_number(event, GS_KGSL_TIMESTAMP);
	struct gs_job_name name = { .context = other ? other->context : NULL };
	const struct gs_kgsl_batch *batch;

	if (!other)
		return name;
	for (size_t i = 0; i < GS_KGSL_RECENT_JOBS; i++)
		if (other->recent_jobs[i].timestamp == timestamp)
			name.id = other->recent_jobs[i].id;
	TAILQ_FOREACH(batch, &other->batches, context_link)
		if (batch->job->seqno == timestamp && !batch->job->tentative)
			name.id = batch->job->id;
	return name;
}

static void add_point(struct gs_kgsl_context *context, struct gs_kgsl_point point)
{
	point.sync = context->syncs + 1;
	if (context->points.count < MOST_POINTS) {
		GS_PUSH(&context->points, point);
		return;
	}
	/* One that nothing will meet stands for those that do not fit. */
	context->points.items[MOST_POINTS - 1] =
		(struct gs_kgsl_point){ GS_UNKNOWN, point.sync, GS_UNKNOWN, { 0 } };
}

void gs_kgsl_note_point(struct gs_kgsl_decoder *self, struct gs_kgsl_context *context,
			const struct gs_event *event)
{
	struct gs_kgsl_point point = { .key = key_of(event), .met_ns = GS_UNKNOWN };

	if (event->type->id == GS_KGSL_POINT_ADDED) {
		add_point(context, context->early.met_ns && context->early.key == point.key ?
					   context->early :
					   point);
		context->early.met_ns = 0;
		return;
	}
	point.met_ns = self->timeline->now_ns;
	point.job = job_of(self, event);
	/* The driver's name for a fence that it finds signalled, and so never adds. */
	if (point.key == gs_name_hash("signaled")) {
		add_point(context, point);
		return;
	}
	GS_FOR_EACH(known, &context->points) {
		if (known->key == point.key && known->met_ns == GS_UNKNOWN) {
			known->met_ns = point.met_ns;
			known->job = point.job;
			return;
		}
	}
	context->early = point;
}

/* Forgets the points of the sync objects up to that one. False if any is unaccounted for. */
static bool take_points(struct gs_kgsl_context *context, uint64_t last_sync)
{
	uint64_t announced = context->syncs_passed;
	bool complete = true;
	size_t kept = 0;

	GS_FOR_EACH(point, &context->points) {
		if (point->sync > last_sync) {
			context->points.items[kept++] = *point;
			continue;
		}
		complete &= point->met_ns != GS_UNKNOWN && point->sync <= announced + 1;
		announced = point->sync;
		if (point->met_ns != GS_UNKNOWN && point->met_ns > context->last_met.met_ns)
			context->last_met = *point;
	}
	context->points.count = kept;
	context->syncs_passed = last_sync;
	return complete && announced == last_sync;
}

void gs_kgsl_pass_syncs(const struct gs_kgsl_decoder *self, struct gs_kgsl_batch *batch)
{
	struct gs_kgsl_context *context = batch->context;
	struct gs_job *job = batch->job;

	if (batch->syncs_before > context->syncs_passed &&
	    (!take_points(context, batch->syncs_before) ||
	     gs_timeline_lost_since(self->timeline, gs_min(context->passed_ns, job->submit_ns))))
		context->unsure_until_ns = self->timeline->now_ns;
	context->passed_ns = self->timeline->now_ns;
	if (job->submit_ns == GS_UNKNOWN || job->ready_ns != GS_UNKNOWN ||
	    job->submit_ns <= context->unsure_until_ns)
		return;
	job->ready_ns = gs_min(gs_max(job->submit_ns, context->last_met.met_ns), job->dispatch_ns);
	if (job->ready_ns > job->submit_ns)
		job->awaited = context->last_met.job;
}
