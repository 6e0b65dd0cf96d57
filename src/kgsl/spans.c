/* Turns a batch's two GPU stamps into the stretches for which it really had the engine. */
#include "kgsl/state.h"

#define SHORTEST_BASELINE_NS (10 * GS_MS)
/* One part in this many. Anchors that disagree by more were stamped late. */
#define WILDEST_DRIFT 2000

/* Nanoseconds after the batch's start. */
typedef GS_VECTOR(struct gs_interval) stretch_list;

static int64_t ns_between(uint64_t from_ticks, uint64_t to_ticks)
{
	return GS_KGSL_TICKS_TO_NS((int64_t)GS_KGSL_TICKS_BETWEEN(from_ticks, to_ticks));
}

void gs_kgsl_remember_run(struct gs_kgsl_decoder *self, struct gs_kgsl_run run)
{
	self->recent_runs[self->run_count++ % GS_KGSL_RECENT_RUNS] = run;
}

/*
 * Whatever began and ended inside this batch preempted it, and was reported before it. Going back
 * through those gives the stretches, last first. False if some may have been forgotten.
 */
static bool find_stretches(const struct gs_kgsl_decoder *self, const struct gs_kgsl_batch *batch,
			   int64_t until_ns, stretch_list *stretches)
{
	uint64_t age = 0;

	for (;
	     batch->job->engine == GS_KGSL_3D && age < gs_min(self->run_count, GS_KGSL_RECENT_RUNS);
	     age++) {
		const struct gs_kgsl_run *other =
			&self->recent_runs[(self->run_count - 1 - age) % GS_KGSL_RECENT_RUNS];
		const int64_t start_ns = ns_between(batch->run.start, other->start),
			      end_ns = ns_between(batch->run.start, other->retire);

		/* Ticks from before then may belong to another life of the counter. */
		if (other->reported_ns < batch->anchor_ns)
			break;
		if (start_ns < 0 || start_ns >= until_ns)
			continue;
		if (end_ns < until_ns)
			GS_PUSH(stretches,
				((struct gs_interval){
					(uint64_t)(end_ns < start_ns ? start_ns : end_ns),
					(uint64_t)until_ns }));
		until_ns = start_ns;
	}
	GS_PUSH(stretches, ((struct gs_interval){ 0, (uint64_t)until_ns }));
	return age < GS_KGSL_RECENT_RUNS;
}

/*
 * The time on our clock when the GPU's was so far past the batch's start: by the batch's own
 * anchor, and by the latest one to take out the drift of a long wait.
 */
static uint64_t on_our_clock(const struct gs_kgsl_decoder *self, const struct gs_kgsl_batch *batch,
			     uint64_t after_start_ns)
{
	const int64_t waited_ns =
		ns_between(batch->anchor_ticks, batch->run.start) + (int64_t)after_start_ns;
	const int64_t apart_ns = ns_between(batch->anchor_ticks, self->latest_anchor_ticks);
	const int64_t drift_ns = (int64_t)(self->latest_anchor_ns - batch->anchor_ns) - apart_ns;
	int64_t correction_ns = 0;

	if (apart_ns > (int64_t)SHORTEST_BASELINE_NS && llabs(drift_ns) < apart_ns / WILDEST_DRIFT)
		correction_ns = drift_ns * (waited_ns < apart_ns ? waited_ns : apart_ns) / apart_ns;
	return batch->anchor_ns + (uint64_t)(waited_ns + correction_ns);
}

uint64_t gs_kgsl_add_spans(struct gs_kgsl_decoder *self, struct gs_kgsl_batch *batch,
			   uint64_t active_ticks)
{
	struct gs_timeline *timeline = self->timeline;
	const uint64_t span_ticks = (uint32_t)(batch->run.retire - batch->run.start),
		       span_ns = GS_KGSL_TICKS_TO_NS(span_ticks);
	const uint64_t end_ns = on_our_clock(self, batch, span_ns);
	/* Old firmware reports the whole span as active. */
	const bool has_active = active_ticks && active_ticks < span_ticks;
	struct gs_span span = { .device = batch->job->device,
				.context = batch->job->context,
				.job = batch->job,
				.engine = batch->job->engine,
				.timing = GS_HARDWARE,
				.earliest_ns = gs_min(batch->job->dispatch_ns,
						      on_our_clock(self, batch, 0)),
				.latest_ns = gs_max(timeline->now_ns, end_ns) };
	stretch_list stretches = { 0 };
	const bool complete = find_stretches(self, batch, (int64_t)span_ns, &stretches) &&
			      !batch->may_hide_run &&
			      !gs_timeline_lost_since(timeline, batch->anchor_ns);
	uint64_t found_ns = 0, owed_ns;

	GS_FOR_EACH(stretch, &stretches)
		found_ns += stretch->end_ns - stretch->start_ns;
	batch->preempted = found_ns < span_ns || !complete;
	if (!has_active && batch->preempted)
		span.timing = complete ? GS_INFERRED : GS_UPPER_BOUND;
	/* `active` also leaves out the switching, so each stretch gives up its share of that. */
	owed_ns = has_active ? GS_KGSL_TICKS_TO_NS(active_ticks) : found_ns;
	while (stretches.count--) {
		const struct gs_interval stretch = stretches.items[stretches.count];
		const uint64_t length_ns = stretch.end_ns - stretch.start_ns;
		const uint64_t kept_ns =
			length_ns == found_ns ?
				owed_ns :
				gs_min(owed_ns, (uint64_t)((double)owed_ns * (double)length_ns /
							   (double)found_ns));

		span.start_ns = on_our_clock(self, batch, stretch.start_ns);
		span.end_ns = span.start_ns + kept_ns;
		gs_timeline_span(timeline, span);
		found_ns -= length_ns;
		owed_ns -= kept_ns;
	}
	free(stretches.items);
	return gs_max(end_ns, span.end_ns);
}
