#include "timeline/blocking.h"

#include <string.h>

/* A job that waits on a fence for a minute must not keep a minute of everyone's spans. */
#define MOST_HOLDS 32768

/* A context had the engine to itself. */
struct gs_hold {
	struct gs_interval time;
	const struct gs_context *context;
};

struct gs_waiter {
	struct gs_context *context;
	int engine;
	struct gs_interval ready; /* until its end, as it may be preempted */
	uint64_t earliest_ns;	  /* that it can have been ready, which may not be known exactly */
	struct gs_slow_job job;
};

void gs_blocking_add_span(struct gs_blocking *blocking, const struct gs_span *span)
{
	const struct gs_hold hold = { { span->start_ns, span->end_ns }, span->context };
	__typeof__(*blocking->holds) *holds;
	size_t place;

	/* An upper bound does not say that anyone else was kept off. */
	if (!span->job || span->engine == GS_NO_ENGINE || span->timing == GS_UNTIMED ||
	    span->timing == GS_UPPER_BOUND)
		return;
	holds = &blocking->holds[span->engine];
	GS_PUSH(holds, hold);
	for (place = holds->count - 1;
	     place && holds->items[place - 1].time.end_ns > hold.time.end_ns; place--)
		holds->items[place] = holds->items[place - 1];
	holds->items[place] = hold;
}

void gs_blocking_add_job(struct gs_blocking *blocking, const struct gs_job *job)
{
	struct gs_waiter waiter;

	if (!job->context || job->status == GS_CANCELLED || job->status == GS_INCOMPLETE)
		return;
	waiter = (struct gs_waiter){
		.context = job->context,
		.engine = job->engine,
		.ready = { gs_min(job->ready_ns, job->dispatch_ns), job->end_ns },
		.earliest_ns = job->ready_ns == GS_UNKNOWN ?
				       gs_min(job->submit_ns, job->dispatch_ns) :
				       job->ready_ns,
		.job = { .name = { job->id, job->context },
			 .awaited = job->awaited,
			 .submit_ns = job->submit_ns,
			 .latency_ns = gs_between_ns(job->submit_ns, job->end_ns),
			 .gpu_ns = job->gpu_ns,
			 .timing = job->timing,
			 .hz = gs_frequency_mean_hz(&job->frequency) },
	};
	gs_job_waits(job, waiter.job.wait_ns);
	GS_PUSH(&blocking->waiters, waiter);
}

static size_t first_ending_after(const struct gs_blocking *blocking, int engine, uint64_t time_ns)
{
	size_t low = 0, high = blocking->holds[engine].count;

	while (low < high) {
		const size_t probe = (low + high) / 2;

		if (blocking->holds[engine].items[probe].time.end_ns > time_ns)
			high = probe;
		else
			low = probe + 1;
	}
	return low;
}

static void find_blockers(const struct gs_blocking *blocking, const struct gs_waiter *waiter,
			  struct gs_interval time, gs_blocker_list *blockers)
{
	if (waiter->engine == GS_NO_ENGINE)
		return;
	for (size_t i = first_ending_after(blocking, waiter->engine, time.start_ns);
	     i < blocking->holds[waiter->engine].count; i++) {
		const struct gs_hold *hold = &blocking->holds[waiter->engine].items[i];
		const uint64_t ns = gs_overlap_ns(hold->time, time);
		const struct gs_interval surely_ready = {
			gs_max(time.start_ns, waiter->ready.start_ns), time.end_ns
		};

		if (hold->time.start_ns >= time.end_ns)
			break;
		if (ns && hold->context != waiter->context)
			gs_blockers_add(
				blockers,
				(struct gs_blocker){ hold->context,
						     gs_overlap_ns(hold->time, surely_ready), ns });
	}
}

/* While several of a context's jobs are ready, the context waits only once. */
static void charge_context(const struct gs_blocking *blocking, const struct gs_waiter *waiter)
{
	struct gs_context *context = waiter->context;
	struct gs_interval rest = { waiter->earliest_ns, waiter->ready.end_ns }, whole = rest;
	size_t kept = 0;

	GS_FOR_EACH(known, &context->ready_times) {
		if (known->engine != waiter->engine || known->time.end_ns < whole.start_ns) {
			context->ready_times.items[kept++] = *known;
			continue;
		}
		find_blockers(blocking, waiter,
			      (struct gs_interval){ rest.start_ns,
						    gs_min(rest.end_ns, known->time.start_ns) },
			      &context->usage.blockers);
		rest.start_ns = gs_max(rest.start_ns, known->time.end_ns);
		whole.start_ns = gs_min(whole.start_ns, known->time.start_ns);
		whole.end_ns = gs_max(whole.end_ns, known->time.end_ns);
	}
	find_blockers(blocking, waiter, rest, &context->usage.blockers);
	if (kept == GS_MOST_READY_TIMES)
		memmove(context->ready_times.items, context->ready_times.items + 1,
			--kept * sizeof(*context->ready_times.items));
	context->ready_times.count = kept;
	GS_PUSH(&context->ready_times, ((struct gs_ready_time){ whole, waiter->engine }));
}

static void judge(const struct gs_blocking *blocking, struct gs_waiter *waiter)
{
	struct gs_usage *usage = &waiter->context->usage;
	gs_blocker_list blockers = { 0 };

	/* Where a job's own time on the engine is not known, nor is that of those in its way. */
	if (waiter->job.wait_ns[GS_WAIT_PREEMPTED] != GS_UNKNOWN &&
	    waiter->ready.start_ns <= waiter->ready.end_ns) {
		usage->blockers_known = true;
		charge_context(blocking, waiter);
	}
	if (waiter->job.latency_ns == GS_UNKNOWN ||
	    !gs_usage_would_keep(usage, waiter->job.latency_ns))
		return;
	find_blockers(blocking, waiter,
		      (struct gs_interval){ waiter->earliest_ns, waiter->ready.end_ns }, &blockers);
	GS_FOR_EACH(blocker, &blockers)
		if (blocker->max_ns > waiter->job.blocker.max_ns)
			waiter->job.blocker = *blocker;
	gs_usage_add_slow_job(usage, &waiter->job);
	free(blockers.items);
}

void gs_blocking_settle(struct gs_blocking *blocking, uint64_t settled_ns, uint64_t open_ns)
{
	size_t kept = 0;

	GS_FOR_EACH(waiter, &blocking->waiters) {
		if (waiter->ready.end_ns <= settled_ns) {
			judge(blocking, waiter);
			continue;
		}
		open_ns = gs_min(open_ns, waiter->earliest_ns);
		blocking->waiters.items[kept++] = *waiter;
	}
	blocking->waiters.count = kept;
	for (int engine = 0; engine < GS_MAX_ENGINES; engine++) {
		__typeof__(*blocking->holds) *holds = &blocking->holds[engine];
		const size_t old = gs_max(
			first_ending_after(blocking, engine, open_ns),
			gs_less(first_ending_after(blocking, engine, settled_ns), MOST_HOLDS));

		holds->count -= old;
		if (old)
			memmove(holds->items, holds->items + old,
				holds->count * sizeof(*holds->items));
	}
}

void gs_blocking_finish(struct gs_blocking *blocking)
{
	gs_blocking_settle(blocking, GS_UNKNOWN, GS_UNKNOWN);
	for (int engine = 0; engine < GS_MAX_ENGINES; engine++)
		free(blocking->holds[engine].items);
	free(blocking->waiters.items);
	*blocking = (struct gs_blocking){ 0 };
}
